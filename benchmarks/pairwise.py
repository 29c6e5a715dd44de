"""Measure `pairwise_distances` beside NumPy broadcasting in blocks. Run nothing else meanwhile."""

import argparse
import json
import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from measuring import timed

import hilbert_nbdev as hb
from hilbert_nbdev._runs import machine

POINTS, PARTS, T = 5000, 50, 5.0


def soft_maximum(gaps: np.ndarray, axis: int) -> np.ndarray:
    top = gaps.max(axis, keepdims=True)
    return top.squeeze(axis) + np.log(np.exp(T * (gaps - top)).sum(axis)) / T


REDUCTIONS: dict[str, Callable[[np.ndarray, int], np.ndarray]] = {
    "hilbert": np.ptp,
    "funk": np.max,
    "aitchison": lambda gaps, axis: np.sqrt(np.square(gaps, out=gaps).sum(axis)),
    "smooth hilbert": lambda gaps, axis: soft_maximum(gaps, axis) + soft_maximum(-gaps, axis),
}


def in_blocks(p: np.ndarray, name: str, height: int, parts_last: bool, rows: int) -> np.ndarray:
    logs = np.log(p)
    if name == "aitchison":
        logs -= logs.mean(1, keepdims=True)
    columns, table = np.ascontiguousarray(logs.T), np.empty((rows, len(p)))
    for start in range(0, rows, height):
        block = logs[start : min(rows, start + height)]
        gaps = block[:, None] - logs if parts_last else block[:, :, None] - columns
        table[start : start + height] = REDUCTIONS[name](gaps, 2 if parts_last else 1)
    return table


def peak_megabytes(work: Callable[[], Any]) -> float:
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def rows_for(p: np.ndarray, name: str) -> Iterator[dict[str, Any]]:
    options = {"distance": name.split()[-1], "T": T if "smooth" in name else None}
    expected = hb.pairwise_distances(p, **options)  # also warms up
    for parts_last, method in ((True, "NumPy, parts last"), (False, "NumPy, points last")):
        peer = partial(in_blocks, p, name, parts_last=parts_last)
        height = min((1, 4, 16, 64), key=lambda height: timed(partial(peer, height, rows=128), 3)[1])
        table, seconds = timed(partial(peer, height, rows=len(p)), 1 if "smooth" in name else 3)
        assert np.allclose(table, expected)
        yield {"distance": name, "method": method, "seconds": seconds, "block rows": height}
    for threads, method in ((1, "ours, one thread"), (None, "ours")):
        ours = partial(hb.pairwise_distances, p, threads=threads, **options)
        yield {"distance": name, "method": method, "seconds": timed(ours, 7)[1], "MB": peak_megabytes(ours)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, help="write all figures to this JSON file")
    output = parser.parse_args().output
    p, rows = np.random.default_rng(0).dirichlet(np.ones(PARTS), POINTS), []
    for name in REDUCTIONS:
        for row in rows_for(p, name):
            rows.append(row)
            print("{distance:16}{method:22}{seconds:8.3f} s".format(**row), flush=True)
    if output:
        output.write_text(json.dumps({"machine": machine(), "tables": rows}, indent=1) + "\n")


if __name__ == "__main__":
    main()
