"""Neighbour maps of tables beside UMAP and openTSNE, and of graphs beside published figures."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import networkx as nx
import numpy as np
from measuring import Row, report, timed
from scipy.spatial.distance import cdist
from sklearn.datasets import load_digits

import hilbert_nbdev as hb

K = 10


def hilbert(values: Any, seed: int) -> Any:
    return hb.embed(values, "hilbert", 2, "neighbors", kind="features", seed=seed, progress=False).coords


def umap(values: Any, seed: int) -> Any:
    "Without a seed, which would hold it to one thread."
    from umap import UMAP

    return UMAP().fit_transform(values)


def open_tsne(values: Any, seed: int) -> Any:
    from openTSNE import TSNE

    return np.asarray(TSNE(n_jobs=-1, random_state=seed).fit(values))


def quality(values: Any, classes: Any, coords: Any) -> Row:
    "Leave-one-out accuracy, trustworthiness and recall of the 10 nearest, over up to 2,000 rows."
    n, found = len(values), []
    if coords.shape[1] == 3:  # Hilbert's distance is the largest gap between two coordinates' differences
        coords, metric = coords - np.roll(coords, 1, axis=1), "chebyshev"
    else:
        metric = "euclidean"
    for rows in np.array_split(np.random.default_rng(0).permutation(n)[:2000], 20):
        true, fitted = cdist(values[rows], values), cdist(coords[rows], coords, metric)
        for row, true_row, fitted_row in zip(rows, true, fitted, strict=True):
            true_row[row] = fitted_row[row] = np.inf
            nearest = np.argpartition(fitted_row, K)[:K]
            ranks = 1 + (true_row < true_row[nearest, None]).sum(1)
            trust = 1 - 2 * (ranks - K).clip(0).mean() / (2 * n - 3 * K - 1)
            found.append((np.bincount(classes[nearest]).argmax() == classes[row], trust, (ranks <= K).mean()))
    return dict(zip(("accuracy", "trustworthiness", "recall"), np.mean(found, 0).tolist(), strict=True))


def measured(method: Callable[[Any, int], Any], values: Any, classes: Any, seeds: int) -> Row:
    "The mean over the seeds."
    rows = []
    for seed in range(seeds):
        start = time.process_time()
        coords, seconds = timed(partial(method, values, seed))
        cost = {"seconds": seconds, "CPU seconds": time.process_time() - start}
        rows.append(quality(values, classes, coords) | cost)
    return {name: float(np.mean([row[name] for row in rows])) for name in rows[0]}


def digits(_: Any) -> Iterator[Row]:
    values, classes = load_digits(return_X_y=True)
    for name, method, seeds in (("Hilbert", hilbert, 3), ("UMAP", umap, 3), ("openTSNE", open_tsne, 1)):
        method(values[:200], 0)  # so that no time includes compiling
        yield {"method": name} | measured(method, values, classes, seeds)


def curved_classes(n: int) -> tuple[Any, Any]:
    "Ten classes in 50 columns, each a bent sheet of six dimensions, with noise."
    rng = np.random.default_rng(0)
    classes, hidden = rng.integers(10, size=n), rng.normal(size=(n, 6)) * np.geomspace(1, 0.3, 6)
    values = rng.normal(0, 0.3, (n, 50))
    for number in range(10):
        values[classes == number] += np.sin(hidden[classes == number] @ rng.normal(0, 0.5, (6, 50)))
        values[classes == number] += rng.normal(0, 0.15, 50)
    return values, classes


def table(_: Any) -> Iterator[Row]:
    values, classes = curved_classes(70_000)
    for name, method in (("Hilbert", hilbert), ("UMAP", umap)):
        method(values[:4200], 0)
        yield {"method": name} | measured(method, values, classes, 1)


def first_run(_: Any) -> Iterator[Row]:
    "The same map twice, each in a new process. The first finds nothing compiled."
    script = (
        "import maps; print(maps.timed(maps.partial(maps.hilbert, maps.curved_classes(70_000)[0], 0))[1])"
    )
    with TemporaryDirectory() as cache:
        for run in ("first", "second"):
            place = {"cwd": Path(__file__).parent, "env": os.environ | {"NUMBA_CACHE_DIR": cache}}
            yield {
                "run": run,
                "seconds": float(subprocess.check_output([sys.executable, "-c", script], **place)),
            }


def ranked(name: str, graph: Any, dim: int) -> Row:
    hb.embed(nx.path_graph(5), loss="neighbors")
    start = time.process_time()
    fit, seconds = timed(partial(hb.embed, graph, "hilbert", dim, "neighbors", progress=False))
    cost, sources = (
        {"seconds": seconds, "CPU seconds": time.process_time() - start},
        fit.estimated_from or len(fit),
    )
    return {"graph": name, "dim": dim, "map": fit.scores["map"], "nodes scored": sources} | cost


def graphs(data: Path | None) -> Iterator[Row]:
    for name in ("csphd", "power", "facebook") if data else ():
        yield ranked(name, hb.read(data / f"{name}.edgelist"), 10)


def large_graph(_: Any) -> Iterator[Row]:
    yield ranked("Barabási–Albert (100,000, 2)", hb.Dataset(nx.barabasi_albert_graph(100_000, 2, seed=0)), 16)


if __name__ == "__main__":
    parts = {
        "digits": digits,
        "table": table,
        "first_run": first_run,
        "graphs": graphs,
        "large_graph": large_graph,
    }
    report(__doc__, parts, "scikit-learn", "faiss-cpu", "umap-learn", "openTSNE")
