"""A small case of each job, on this tree and on an earlier commit, side by side.

Each tree runs in a process of its own, and the two take turns, so that both meet the same noise. A case
passes if its loss is within 3% or the seeds' spread, its warm time within 10%, and its memory no higher.
"""

import argparse
import io
import json
import os
import subprocess
import sys
import tarfile
import time
import tracemalloc
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import networkx as nx
import numpy as np
from scipy.spatial import KDTree

ROOT = Path(__file__).parents[1]
MORE_LOSS, MORE_TIME = 1.03, 1.10
MEMORY_NOISE = 1.0  # MB: how much the threads' timing moves a peak
EXACT = 1e-6  # a loss below this is rounding

Case = Callable[[int], float]  # from a seed to a loss
Ask = Callable[..., Any]


def cases() -> dict[str, Case]:
    "They use only released names, so that they run on any commit."
    import hilbert_nbdev as hb

    def fit(data: Any, *arguments: Any, **options: Any) -> Case:
        def case(seed: int) -> float:
            found = hb.embed(data, *arguments, seed=seed, progress=False, **options)
            return float(found.scores[found.loss])

        return case

    rng = np.random.default_rng(0)
    hubs, roads = nx.barabasi_albert_graph(1500, 2, seed=0), nx.grid_2d_graph(30, 30)
    large, tree = nx.barabasi_albert_graph(12_000, 2, seed=0), nx.balanced_tree(4, 5, nx.DiGraph).reverse()
    one_way = nx.DiGraph([*nx.cycle_graph(400, nx.DiGraph).edges, *rng.integers(400, size=(400, 2)).tolist()])
    table = rng.normal(size=(12_000, 20)) * np.geomspace(1, 0.1, 20) + rng.integers(3, size=(12_000, 1))
    counts = rng.poisson(30 * np.exp(-(((rng.random((300, 1, 2)) - rng.random((60, 2))) / 0.4) ** 2).sum(-1)))
    places = rng.random((3000, 3))
    lengths, nearest = KDTree(places).query(places, 11)
    pairs = [(a, int(b), d) for a in range(3000) for b, d in zip(nearest[a, 1:], lengths[a, 1:], strict=True)]
    islands = nx.disjoint_union_all([nx.path_graph(3)] * 400)

    def new_points(seed: int) -> float:
        old = hb.embed(table[:500], dim=5, kind="features", seed=seed)
        true = np.linalg.norm(table[500:800, None] - table[:500], axis=-1)
        return float(np.mean((old.distances_from(old.transform(table[500:800])) - true) ** 2))

    return {
        "stress": fit(hubs),
        "stress, hyperboloid": fit(hubs, "hyperboloid", 5),
        "stress, product": fit(roads, "hyperboloid:2 x sphere:2"),
        "distortion, hubs": fit(hubs, loss="distortion"),
        "distortion, roads": fit(roads, loss="distortion"),
        "one-way": fit(one_way, "funk", 5),
        "many pieces": fit(islands, dim=2),
        "fixed points": fit(places[:600], "euclidean", 3, kind="features", fixed=dict(enumerate(places[:8]))),
        "kl": fit(hubs, loss="kl"),
        "kl, sampled": fit(large, loss="kl", effort=0.3),
        "sampled graph": fit(large, effort=0.3),
        "sampled table": fit(table, kind="features", effort=0.3),
        "pair list": fit(pairs, dim=3, kind="pairs"),
        "map": fit(table[:5000], dim=2, loss="neighbors", kind="features"),
        "ordination": fit(counts, "euclidean", 2, "nonmetric", kind="compositions", metric="braycurtis"),
        "torch": fit(nx.barabasi_albert_graph(200, 2, seed=0), solver="torch", effort=0.3),
        "new points": new_points,
        "hierarchy": lambda seed: 1 - hb.embed_hierarchy(tree, seed=seed, progress=False).scores["f1"],
    }


def serve() -> None:
    "Answer each line of standard input with one measurement."
    warnings.simplefilter("ignore")
    known = cases()
    for line in sys.stdin:
        name, seed, traced = json.loads(line)
        if traced:
            tracemalloc.start()
        start = time.perf_counter()
        loss = known[name](seed)
        seconds, megabytes = time.perf_counter() - start, tracemalloc.get_traced_memory()[1] / 1e6
        tracemalloc.stop()
        print(json.dumps({"loss": loss, "seconds": seconds, "MB": megabytes}), flush=True)


@contextmanager
def worker(tree: Path, **environment: str) -> Iterator[Ask]:
    command, environment = (
        [sys.executable, __file__, "--serve"],
        {**os.environ, "PYTHONPATH": str(tree), **environment},
    )
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=environment
    ) as process:

        def ask(name: str, seed: int = 0, traced: bool = False) -> Any:
            print(json.dumps([name, seed, traced]), file=process.stdin, flush=True)
            return json.loads(process.stdout.readline())

        yield ask


def compared(name: str, before: Ask, after: Ask, seeds: int) -> str:
    "A line of the report."
    before(name), after(name)  # so that no time includes compiling
    old, new = zip(*((before(name, seed), after(name, seed)) for seed in range(seeds)), strict=True)
    old_losses, new_losses = ([run["loss"] for run in runs] for runs in (old, new))
    old_time, new_time = (min(run["seconds"] for run in runs) for runs in (old, new))
    old_memory, new_memory = (ask(name, traced=True)["MB"] for ask in (before, after))
    allowed = max(MORE_LOSS * np.mean(old_losses), np.mean(old_losses) + np.ptp(old_losses), EXACT)
    faults = {
        "loss": np.mean(new_losses) > allowed,
        "time": new_time > MORE_TIME * old_time,
        "memory": new_memory > old_memory + MEMORY_NOISE,
    }
    worse = ", ".join(what for what, is_worse in faults.items() if is_worse)
    return (
        f"{name:20} loss {np.mean(old_losses):9.4g} -> {np.mean(new_losses):<9.4g} "
        f"seconds {old_time:5.2f} -> {new_time:<5.2f} MB {old_memory:5.1f} -> {new_memory:<5.1f} "
        + (f"WORSE: {worse}" if worse else "ok")
    )


def first_fit(tree: Path) -> float:
    "The seconds that it takes with nothing compiled."
    with TemporaryDirectory() as cache, worker(tree, NUMBA_CACHE_DIR=cache) as ask:
        return float(ask("stress")["seconds"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commit")
    parser.add_argument("--cases", nargs="+", choices=cases(), default=cases())
    parser.add_argument("--seeds", type=int, default=5)
    options, lines = parser.parse_args(), []
    archive = subprocess.check_output(["git", "archive", options.commit, "hilbert_nbdev"], cwd=ROOT)
    with TemporaryDirectory() as folder:
        tarfile.open(fileobj=io.BytesIO(archive)).extractall(folder, filter="data")  # noqa: SIM115
        with worker(Path(folder)) as before, worker(ROOT) as after:
            for name in options.cases:
                lines.append(compared(name, before, after, options.seeds))
                print(lines[-1], flush=True)
        print(f"{'first fit':20} seconds {first_fit(Path(folder)):.1f} -> {first_fit(ROOT):.1f}")
    sys.exit(any("WORSE" in line for line in lines))


if __name__ == "__main__":
    serve() if sys.argv[1:] == ["--serve"] else main()
