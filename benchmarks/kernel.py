"""The cost of the fused loop for each pair and coordinate, and whether it was vectorised.

Two separate one-thread fits at once show what this machine's two cores can give at best.
"""

import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from statistics import median
from typing import Any

import numpy as np
from graphs import barabasi_albert
from measuring import report, timed

from hilbert_nbdev.data._sources.paths import ShortestPaths
from hilbert_nbdev.fit._annealing import State
from hilbert_nbdev.fit._losses.registry import LOSSES
from hilbert_nbdev.fit._numba.streaming import StreamingEngine
from hilbert_nbdev.fit._problem import Problem
from hilbert_nbdev.fit._schedule import ROUND_ROWS, settings
from hilbert_nbdev.geometry._spaces.registry import GEOMETRIES

DIM = 16


def stepper(problem: Problem, threads: int, count: int) -> Any:
    "Takes `count` whole steps, with the loss and Adam, on rows that were searched for already."
    rng, engine = np.random.default_rng(0), StreamingEngine(problem, threads)
    engine.load(State(rng.normal(0, 0.2, (problem.n, DIM + 1)), 1.0))
    problem.source.fill(np.arange(ROUND_ROWS), engine.task.targets, problem.unit)
    steps = settings(problem, 0.2, 1, np.full(count, 0.5), rng.integers(ROUND_ROWS, size=(count, 16)))
    return partial(engine._run, steps, steps.rows)


def costs(n: int) -> Iterator[dict[str, Any]]:
    problem = Problem(GEOMETRIES["hilbert"], DIM, LOSSES["stress"], ShortestPaths(barabasi_albert(n)))
    count = 2_000_000 // n
    one, other, both = (stepper(problem, threads, count) for threads in (1, 1, 2))
    with ThreadPoolExecutor(2) as pool:
        ways = {
            "one thread": one,
            "two threads": both,
            "two separate fits": lambda: list(pool.map(lambda run: run(), (one, other))),
        }
        turns = [[timed(way)[1] for way in ways.values()] for _ in range(21)]  # in turn, as the speed drifts
    for way, seconds, fits in zip(ways, zip(*turns, strict=True), (1, 1, 2), strict=True):
        yield {"n": n, "way": way, "ns": 1e9 * median(seconds) / (fits * count * 16 * n * (DIM + 1))}


def assembly() -> dict[str, Any]:
    "The float32 instructions of each width. Cached code has no listing, so we compile afresh."
    code = (
        "import hilbert_nbdev as hb; from hilbert_nbdev.fit._numba.loop import take_steps as f;"
        "hb.embed([[0, 2], [2, 0]]); print(f.inspect_asm(f.signatures[0]))"
    )
    with tempfile.TemporaryDirectory() as folder:
        text = subprocess.check_output(
            [sys.executable, "-c", code], env=os.environ | {"NUMBA_CACHE_DIR": folder}, text=True
        )
    found = re.findall(r"v(?:add|sub|mul|div|max|min|fn?m(?:add|sub)\d+)([ps])s\s.*%([xyz])mm", text)
    return {
        "512-bit": found.count(("p", "z")),
        "256-bit": found.count(("p", "y")),
        "128-bit": found.count(("p", "x")),
        "scalar": found.count(("s", "x")),
    }


if __name__ == "__main__":
    report(__doc__, {"costs": lambda _: [*costs(2000), *costs(100_000)], "assembly": lambda _: [assembly()]})
