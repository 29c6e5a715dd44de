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

from hilbert_nbdev.data._sources.source import Batch
from hilbert_nbdev.data._sources.streamed import ShortestPaths
from hilbert_nbdev.fit._batches import Dealt, WholeRows
from hilbert_nbdev.fit._compiled.rows import RowEngine
from hilbert_nbdev.fit._compiled.step import BatchEngine
from hilbert_nbdev.fit._losses.loss import steps_at
from hilbert_nbdev.fit._losses.registry import LOSSES
from hilbert_nbdev.fit._problem import Problem, State
from hilbert_nbdev.fit._settings import ROUND_ROWS
from hilbert_nbdev.geometry._spaces.registry import GEOMETRIES

DIM = 16


def stepper(problem: Problem, threads: int, count: int, gathered: bool = False) -> Any:
    "Takes `count` whole steps, with the loss and Adam, on rows that were searched for already."
    rng, rows = np.random.default_rng(0), WholeRows(problem, 16)
    rows.table.fill(np.arange(ROUND_ROWS))
    picks = rng.integers(ROUND_ROWS, size=(count, 16))
    steps = steps_at(np.full(count, 0.5), problem.loss, problem.situation, 0.2, 1)
    state = State(rng.normal(0, 0.2, (problem.n, DIM + 1)), np.ones(1))
    if gathered:  # the same pairs by the general step, in lines of 16 runs
        lines = (ROUND_ROWS * problem.n // 256, 256)
        anchors = np.arange(ROUND_ROWS, dtype=np.int32).repeat(problem.n // 256)[:, None]
        partners = np.resize(np.arange(problem.n, dtype=np.int32), lines)
        batch = Batch(
            anchors, partners, rows.table.targets.reshape(lines), np.ones(lines, np.float32), own=256
        )
        general = BatchEngine(problem.model, Dealt(batch, ROUND_ROWS // 16), threads)
        general.load(state)
        return partial(general.advance, steps, np.arange(count) % (ROUND_ROWS // 16))
    engine = RowEngine(problem.model, rows, threads)
    engine.load(state)
    return partial(engine.take, steps, picks, picks)


def costs(n: int) -> Iterator[dict[str, Any]]:
    problem = Problem(GEOMETRIES["hilbert"], DIM, LOSSES["stress"], ShortestPaths(barabasi_albert(n)))
    count = 2_000_000 // n
    one, other, both = (stepper(problem, threads, count) for threads in (1, 1, 2))
    with ThreadPoolExecutor(2) as pool:
        ways = {
            "one thread": one,
            "two threads": both,
            "one thread, not fused": stepper(problem, 1, count, gathered=True),
            "two separate fits": lambda: list(pool.map(lambda run: run(), (one, other))),
        }
        turns = [[timed(way)[1] for way in ways.values()] for _ in range(21)]  # in turn, as the speed drifts
    for way, seconds, fits in zip(ways, zip(*turns, strict=True), (1, 1, 1, 2), strict=True):
        yield {"n": n, "way": way, "ns": 1e9 * median(seconds) / (fits * count * 16 * n * (DIM + 1))}


def assembly() -> dict[str, Any]:
    "The float32 instructions of each width. Cached code has no listing, so we compile afresh."
    code = (
        "import hilbert_nbdev as hb; from hilbert_nbdev._base.jit import _KEPT;"
        "hb.embed([[0, 2], [2, 0]]); print(*(each.library.get_asm_str() for each in _KEPT))"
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
    report(__doc__, {"costs": lambda _: [*costs(2048), *costs(102_400)], "assembly": lambda _: [assembly()]})
