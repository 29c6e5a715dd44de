"""Distance queries and near pairs: errors, time and memory, beside landmarks and Dijkstra's search."""

import multiprocessing
import resource
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import graphs
import numpy as np
import pandas as pd
from measuring import Row, report, timed
from scipy import sparse
from scipy.sparse.csgraph import dijkstra

import hilbert_nbdev as hb
from hilbert_nbdev.data._kinds.form import Request

SCORES = ("distortion", "near_distortion", "recall")


def fitted(data: Any, dim: int, **options: Any) -> tuple[hb.Embedding, Row]:
    hb.embed(graphs.roads(300), loss="distortion", kind="graph", sampled=True, effort=0.01)
    fit, seconds = timed(partial(hb.embed, data, dim=dim, loss="distortion", progress=False, **options))
    return fit, {name: fit.scores[name] for name in SCORES} | {"seconds": seconds}


def city(data: Path) -> tuple[hb.Dataset, sparse.csr_array, np.ndarray, np.ndarray]:
    "The streets, their lengths, and the queries' rows and true distances."
    streets = hb.read(data / "roads/jinan.csv")
    queries = pd.read_csv(data / "roads/jinan-queries.csv.gz", comment="#", header=None)
    queries = queries[queries[2] > 0]
    ends = np.array([pd.Index(streets.labels).astype(int).get_indexer(queries[end]) for end in (0, 1)])
    return streets, streets._form.sampled(Request()).graph, ends, queries[2].to_numpy()


def landmarks(lengths: sparse.csr_array, count: int) -> np.ndarray:
    "Each node's distances to `count` landmarks, each the farthest from those before."
    rows = [dijkstra(lengths, indices=0)]
    for _ in range(count):
        rows.append(dijkstra(lengths, indices=int(np.min(rows[1:] or rows, axis=0).argmax())))
    return np.transpose(rows[1:])


def jinan(data: Path | None) -> Iterator[Row]:
    if not data:
        return
    streets, lengths, queries, true = city(data)
    whole, labels = streets.distances(), np.array(streets.labels)
    nearest = np.array([row.argsort()[1:11] for row in whole]).ravel()
    samples = {
        "all pairs": np.random.default_rng(0).integers(len(whole), size=(2, 200_000)),
        "10 nearest": np.array([np.arange(len(whole)).repeat(10), nearest]),
    }

    def errors(answer: Callable[[Any, Any], np.ndarray]) -> Row:
        wrong = abs(answer(*queries) / true - 1)
        row = {"queries": wrong.mean(), "queries, 99%": np.quantile(wrong, 0.99)}
        for name, (a, b) in samples.items():
            a, b = a[whole[a, b] > 0], b[whole[a, b] > 0]
            row[name] = np.mean(abs(answer(a, b) / whole[a, b] - 1))
        return row

    for count in (16, 64, 128):
        fit, row = fitted(streets, count - 1)
        yield (
            {"numbers": count, "method": "hilbert"}
            | errors(lambda a, b, fit=fit: fit.distances_between(labels[a], labels[b]))
            | {"seconds": row["seconds"], "scores": row}
        )
        table, seconds = timed(partial(landmarks, lengths, count))
        bounds = {
            "landmarks, lower bound": lambda a, b, table=table: abs(table[a] - table[b]).max(1),
            "landmarks, upper bound": lambda a, b, table=table: (table[a] + table[b]).min(1),
        }
        for method, bound in bounds.items():
            yield {"numbers": count, "method": method} | errors(bound) | {"seconds": seconds}


def balance(data: Path | None) -> Iterator[Row]:
    for near in (0, 0.3, 0.5, 1) if data else ():
        yield {"near": near} | fitted(hb.read(data / "power.edgelist"), 16, near=near)[1]


def _large() -> Row:
    row = fitted(graphs.roads(250_000), 63, kind="graph")[1]
    return row | {"MB": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6}


def large(_: Any) -> Iterator[Row]:
    with multiprocessing.get_context("forkserver").Pool(1) as pool:
        yield pool.apply(_large)


def speed(_: Any) -> Iterator[Row]:
    "Nanoseconds for a query. The speed does not depend on how good the fit is."
    for n in (9000, 250_000):
        fit = hb.embed(
            lengths := graphs.roads(n), dim=63, kind="graph", sampled=True, effort=0.001, progress=False
        )
        a, b = np.random.default_rng(0).integers(n, size=(2, 10**6))
        ways = {
            "distances_between": (partial(fit.distances_between, a, b), 10**6),
            "NumPy's gather and ptp": (lambda x=fit.coords, a=a, b=b: np.ptp(x[a] - x[b], axis=1), 10**6),
            "SciPy's Dijkstra": (partial(dijkstra, lengths, indices=a[:10]), 10),
        }
        yield {"n": n} | {way: 1e9 * timed(work, 3)[1] / count for way, (work, count) in ways.items()}


if __name__ == "__main__":
    report(__doc__, {"large": large, "jinan": jinan, "balance": balance, "speed": speed})
