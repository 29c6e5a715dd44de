"""Large graphs in dimension 16: quality, time and memory. Each fit has a process of its own."""

import multiprocessing
import os
import resource
import signal
import sys
import threading
import time
from collections.abc import Iterator
from functools import cache
from typing import Any

import graphs
import numpy as np
from measuring import Row, report, timed
from scipy import sparse

import hilbert_nbdev as hb
from hilbert_nbdev.data._sources.streamed import ShortestPaths

DIM, MAKERS = 16, {"BA": graphs.barabasi_albert, "roads": graphs.roads}
LARGE = (("BA", 100_000), ("BA", 1_000_000), ("roads", 250_000))


@cache
def graph(name: str, n: int) -> sparse.csr_array:
    return MAKERS[name](n)


def warm_up(loss: str) -> None:
    for name in MAKERS:
        hb.embed(graph(name, 100), loss=loss, kind="graph", sampled=True, effort=0.01)


def fitted(lengths: sparse.csr_array, geometry: str, loss: str) -> Row:
    warm_up(loss)
    options: Any = {"kind": "graph", "progress": False, "near": 0 if loss == "distortion" else None}
    fit, seconds = timed(lambda: hb.embed(lengths, geometry, DIM, loss, **options))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return {
        "value": fit.scores[loss],
        "map": fit.scores["map"],
        "estimated": bool(fit.estimated_from),
        "seconds": seconds,
        "MB": peak / 1e6,
    }


def alone(name: str, n: int, geometry: str = "hilbert", loss: str = "distortion") -> Row:
    # The server was started while this process was small: a child's peak starts from its parent's size.
    with multiprocessing.get_context("forkserver").Pool(1) as pool:
        return {"input": name, "n": n, "geometry": geometry, "loss": loss} | pool.apply(
            fitted, (graph(name, n), geometry, loss)
        )


def fits(_: Any) -> Iterator[Row]:
    yield from (alone("BA", n) for n in (1000, 3000, 10_000, 10_001, 30_000))
    yield from (alone(*case) for case in LARGE)
    yield alone("BA", 100_000, "linf")
    yield alone("BA", 100_000, loss="kl")


def baselines(data: Any) -> Iterator[Row]:
    "On the sources that score our fits."
    cases = {case: graph(*case) for case in LARGE}
    if data:
        cases["power", 4941] = sparse.csr_array(
            hb.read(data / "power.edgelist").distances() == 1, dtype=float
        )
    for (name, n), lengths in cases.items():
        yield {"input": name, "n": n} | graphs.baselines(lengths, ShortestPaths(lengths).held_out)


def draws(_: Any) -> Iterator[Row]:
    "How well hubs serve as landmarks depends on the draw of the graph."
    for seed in (1, 2, 3):
        lengths = graphs.barabasi_albert(100_000, seed)
        rivals = graphs.baselines(lengths, ShortestPaths(lengths).held_out)
        ours = {
            geometry: fitted(lengths, geometry, "distortion")["value"] for geometry in ("hilbert", "linf")
        }
        yield {"seed": seed, "landmarks, hubs": rivals["landmarks, hubs"]} | ours


def interrupts(_: Any) -> Iterator[Row]:
    "How long Ctrl-C takes, when it comes at a few moments of the training."
    for (name, n), loss in ((LARGE[1], "distortion"), (LARGE[2], "distortion"), (LARGE[0], "kl")):
        warm_up(loss)
        dataset, waits = hb.Dataset(graph(name, n), "graph"), []
        for delay in np.linspace(9, 11, 3):
            threading.Timer(delay, os.kill, (os.getpid(), signal.SIGINT)).start()
            start = time.perf_counter()
            try:
                hb.embed(dataset, dim=DIM, loss=loss, progress=False)
            except KeyboardInterrupt:
                waits.append(time.perf_counter() - start - delay)
        yield {"input": name, "n": n, "loss": loss, "seconds": max(waits)}


if __name__ == "__main__":
    report(__doc__, {"fits": fits, "baselines": baselines, "draws": draws, "interrupts": interrupts})
