"""The sphere and products beside their peers; anchors; and how often planted points are found."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from geoopt_fit import geoopt_distortion
from measuring import Row, report, timed
from scipy.spatial import KDTree

import hilbert_nbdev as hb
from hilbert_nbdev.geometry._spaces.registry import GEOMETRIES

SEEDS = range(8)  # the data takes others, or a fit would start at its answer
SIGNATURES = ("hyperboloid:5 x sphere:5", "hyperboloid:5 x hyperboloid:5", "hilbert:5 x hilbert:5")


def fitted(*given: Any, **options: Any) -> tuple[hb.Embedding, float]:
    return timed(partial(hb.embed, *given, progress=False, **options))


def arcs(seed: int, *shape: int) -> Any:
    "The distances between random points on a unit sphere; the last size is their number."
    places = np.random.default_rng(100 + seed).normal(size=(*shape, 3))
    places /= np.linalg.norm(places, axis=-1, keepdims=True)
    return GEOMETRIES["sphere"].distance(places[..., :, None, :], places[..., None, :, :])


def globe(_: Any) -> Iterator[Row]:
    for loss, seed in product(("stress", "distortion"), SEEDS):
        fit = fitted(6371 * arcs(seed, 300), "sphere", 2, loss, seed=seed)[0]
        yield {"loss": loss, "distortion": fit.scores["distortion"], "radius": abs(fit.scale / 6371 - 1)}


def products(data: Path | None) -> Iterator[Row]:
    fitted([3, 4, 5], SIGNATURES[0], loss="distortion", near=0)
    for name, signature in product(("csphd", "facebook", "power", "usca312") if data else (), SIGNATURES):
        fit, seconds = fitted(hb.read(data / f"{name}.edgelist"), signature, loss="distortion", near=0)
        yield {"input": name, "geometry": signature, "value": fit.scores["distortion"], "seconds": seconds}


def geoopt(data: Path | None) -> Iterator[Row]:
    "Its best of three rates. The search's cost is left out."
    for name in ("csphd",) if data else ():
        distances = hb.read(data / f"{name}.edgelist").distances()
        value, seconds = min(
            timed(partial(geoopt_distortion, distances, 5, rate, 0.4, 5)) for rate in (0.03, 0.1, 0.3)
        )
        for effort in (0.03, 0.1, 0.3, 1, 3):
            fit, ours = fitted(distances, SIGNATURES[0], loss="distortion", near=0, effort=effort)
            if fit.scores["distortion"] <= value:
                break
        yield {
            "input": name,
            "value": value,
            "seconds": seconds,
            "our value": fit.scores["distortion"],
            "our seconds": ours,
        }


def anchors(_: Any) -> Iterator[Row]:
    for seed in SEEDS:
        places = np.random.default_rng(100 + seed).random((1000, 2))
        lengths, nearest = KDTree(places).query(places, 11)
        pairs = [
            (a, int(b), d) for a in range(1000) for b, d in zip(nearest[a, 1:], lengths[a, 1:], strict=True)
        ]
        fit, seconds = fitted(
            pairs, "euclidean", 2, kind="pairs", fixed=dict(enumerate(places[:10])), seed=seed
        )
        errors = np.linalg.norm(fit.to_frame().sort_index() - places, axis=1)
        yield {"mean": errors.mean(), "worst": errors.max(), "seconds": seconds}


def planted(_: Any) -> Iterator[Row]:
    cases = [("hilbert", dim, prunes) for dim in (5, 10, 20) for prunes in (False, True)] + [
        ("funk", 2, False)
    ]
    for (name, dim, prunes), loss in product(cases, ("stress", "distortion")):
        space, runs = replace(GEOMETRIES[name], prunes=prunes), []
        for seed in SEEDS:
            points = np.random.default_rng(100 + seed).normal(size=(200, dim + 1))
            runs.append(fitted(space.distance(points[:, None], points), space, dim, loss, seed=seed))
        found = sum(fit.scores["distortion"] < 0.005 for fit, _ in runs)
        seconds = float(np.median([seconds for _, seconds in runs]))
        yield {
            "geometry": name,
            "dim": dim,
            "loss": loss,
            "pruning": prunes,
            "found": found,
            "seconds": seconds,
        }


def two_spheres(_: Any) -> Iterator[Row]:
    for ratio, loss in product((1, 1.5, 3), ("stress", "distortion")):
        found = 0
        for seed in SEEDS:
            small, large = arcs(seed, 2, 200)
            fit = fitted(np.hypot(small, ratio * large), "sphere:2 x sphere:2", loss=loss, seed=seed)[0]
            found += fit.scores["distortion"] < 0.005
        yield {"ratio of the radii": ratio, "loss": loss, "found": found}


if __name__ == "__main__":
    parts = (globe, products, geoopt, anchors, planted, two_spheres)
    report(__doc__, {part.__name__: part for part in parts}, "geoopt")
