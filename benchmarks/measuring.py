"""A clock for the benchmarks, and the frame that they share."""

import argparse
import json
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from statistics import median
from typing import Any

from hilbert_nbdev._runs import machine

Row = dict[str, Any]


def timed(work: Callable[[], Any], repeats: int = 1) -> tuple[Any, float]:
    "The result of `work`, and its median time."
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - start)
    return result, median(seconds)


def report(
    description: str, parts: dict[str, Callable[[Path | None], Iterable[Row]]], *packages: str
) -> None:
    "Run each part with the folder of real data, and print its rows as they come."
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(
        "--data", type=Path, help="a folder of real data, as the results page says; some parts need it"
    )
    parser.add_argument("--output", type=Path, help="write all figures to this JSON file")
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts, help="rerun only these")
    options = parser.parse_args()
    results = json.loads(options.output.read_text()) if options.output and options.output.exists() else {}
    results["machine"] = machine(*packages)
    for name in options.parts:
        results[name] = []
        for row in parts[name](options.data):
            results[name].append(row)
            print(
                name,
                *(
                    f"{key}={value:.4g}" if isinstance(value, float) else f"{key}={value}"
                    for key, value in row.items()
                ),
                flush=True,
            )
        if not results[name]:
            print(f"{name}: skipped, as it needs --data.")
        if options.output:
            options.output.write_text(json.dumps(results, indent=1) + "\n")
