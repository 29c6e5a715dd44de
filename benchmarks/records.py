"""Quality on the published benchmark graphs: dimension 10, all pairs, the median of three seeds."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

from measuring import Row, report, timed

import hilbert_nbdev as hb
from hilbert_nbdev.geometry._spaces.registry import USUAL

GRAPHS, EFFORT = ("csphd", "facebook", "power", "usca312"), 8


def case(data: Path, name: str, geometry: str, effort: float, score: str, **options: Any) -> Row:
    hb.embed(hb.gaussian_distances(10), effort=0.01, loss="distortion")  # so that no time includes compiling
    graph = hb.read(data / f"{name}.edgelist")
    runs = [
        timed(partial(hb.embed, graph, geometry, 10, effort=effort, seed=seed, progress=False, **options))
        for seed in range(3)
    ]
    values = [fit.scores[score] for fit, _ in runs]
    facts = {"input": name, "geometry": geometry, "effort": effort, "value": median(values), "values": values}
    return facts | {"seconds": max(seconds for _, seconds in runs)}


def distortion(data: Path | None) -> Iterator[Row]:
    for name in GRAPHS if data else ():
        for geometry in USUAL:
            for effort in (1, EFFORT) if geometry in ("hilbert", "linf") or name == "usca312" else (1,):
                if geometry in ("hilbert", "linf", "hyperboloid") or name == "usca312":
                    yield case(data, name, geometry, effort, "distortion", loss="distortion", near=0)


def default_near(data: Path | None) -> Iterator[Row]:
    for name in GRAPHS if data else ():
        for geometry in ("hilbert", "linf"):
            yield case(data, name, geometry, 1, "distortion", loss="distortion")


def ranking(data: Path | None) -> Iterator[Row]:
    for name in GRAPHS[:3] if data else ():
        for effort in (1, EFFORT):
            yield case(data, name, "hilbert", effort, "map", loss="kl", walk_steps=1)


if __name__ == "__main__":
    report(__doc__, {"distortion": distortion, "default_near": default_near, "ranking": ranking})
