"""Non-metric MDS beside vegan and scikit-learn: three real species tables, and 2,000 generated sites."""

import os
import subprocess
import warnings
from collections.abc import Iterator
from functools import partial
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from measuring import Row, report, timed
from scipy.spatial.distance import pdist, squareform
from sklearn.manifold import MDS

import hilbert_nbdev as hb
from hilbert_nbdev.fit._losses.registry import LOSSES

TABLES = ("dune", "varespec", "bci")


def vegan(*arguments: object) -> list[str]:
    command = [os.environ.get("RSCRIPT", "Rscript"), Path(__file__).with_name("vegan.R"), *arguments]
    return subprocess.run(list(map(str, command)), check=True, capture_output=True, text=True).stdout.split()


def bray_curtis(path: Path) -> hb.Dataset:
    "Measured once, as every method is timed from its dissimilarities."
    table = hb.read(path, kind="compositions", metric="braycurtis")
    return hb.Dataset(table.distances(), "distances", table.labels)


def by_scikit_learn(data: hb.Dataset, dim: int, method: str, **options: object) -> Row:
    "Scored by the same stress-1 as the others."
    model = MDS(dim, metric_mds=False, metric="precomputed", random_state=0, **options)
    coords, seconds = timed(partial(model.fit_transform, matrix := data.distances()))
    stress = LOSSES["nonmetric"].value(pdist(coords), values := squareform(matrix), np.ones(len(values)))
    return {
        "method": f"scikit-learn, {method}",
        "stress": stress,
        "seconds": seconds,
    }


def by_us(data: hb.Dataset, dim: int, seeds: int, method: str = "ours", **options: int) -> Row:
    "The worst stress and the median time, over several seeds."
    fit = partial(hb.embed, data, "euclidean", dim, "nonmetric", **options)
    fit(effort=0.1)
    fits, seconds = zip(*(timed(partial(fit, seed=seed)) for seed in range(seeds)), strict=True)
    return {
        "method": method,
        "stress": max(each.scores["stress1"] for each in fits),
        "seconds": np.median(seconds),
    }


def tables(folder: Path | None) -> Iterator[Row]:
    for name, dim in product(TABLES if folder else (), (2, 3)):
        data, case = bray_curtis(path := folder / f"{name}.csv"), {"input": name, "dim": dim}
        stress, seconds = map(float, vegan("restarts", path, dim))
        yield case | {"method": "vegan, 100 starts", "stress": stress, "seconds": seconds}
        yield case | by_us(data, dim, seeds=10)
        yield case | by_scikit_learn(data, dim, "4 starts", n_init=4, init="random")


def community(sites: int, gradients: int, width: float) -> pd.DataFrame:
    "200 species with Gaussian responses to some gradients, each 0.7 times as long as the one before."
    rng, lengths = np.random.default_rng(sites + gradients), 0.7 ** np.arange(gradients)
    gaps = lengths * (rng.random((sites, 1, gradients)) - rng.uniform(-0.1, 1.1, (200, gradients)))
    vigour = (
        rng.lognormal(0, 1, 200)
        * np.exp(-((gaps / width) ** 2).sum(-1) / 2)
        * rng.lognormal(0, 0.7, (sites, 200))
    )
    counts = rng.multinomial(rng.integers(200, 600, sites), vigour / vigour.sum(1, keepdims=True))
    return pd.DataFrame(counts).add_prefix("species").add_prefix("site", axis=0)


def large(_: Path | None) -> Iterator[Row]:
    for name, gradients, width in (("two long gradients", 2, 0.1), ("four short gradients", 4, 0.25)):
        with TemporaryDirectory() as folder:
            community(2000, gradients, width).to_csv(path := Path(folder, "counts.csv"))
            data, case = bray_curtis(path), {"input": name, "dim": 2}
            for task, start in (("pcoa", "from principal coordinates"), ("random", "at random")):
                stress, seconds = map(float, vegan(task, path, 2))
                yield case | {"method": f"vegan, 1 start {start}", "stress": stress, "seconds": seconds}
        yield case | by_us(data, 2, seeds=3)
        yield case | by_us(data, 2, seeds=3, method="ours, 1 start", restarts=1)
        yield case | by_scikit_learn(
            data, 2, "1 start, cut at 30 steps", n_init=1, init="classical_mds", max_iter=30
        )


def variables(folder: Path | None) -> Iterator[Row]:
    for name in TABLES[:2] if folder else ():
        path, metadata = folder / f"{name}.csv", folder / f"{name}-env.csv"
        words = vegan("envfit", path, 2, metadata)
        theirs = pd.Series(list(map(float, words[1::2])), words[::2])
        ours = hb.embed(bray_curtis(path), "euclidean", 2, "nonmetric").fit_variables(metadata).r2
        gap = (ours - theirs).abs().max(skipna=False)
        yield {
            "input": name,
            "variables": len(ours),
            "largest gap": gap,
            "vegan": vegan("version", path, 2)[0],
        }


def geometries(folder: Path | None) -> Iterator[Row]:
    "Held-out pairs are few, so their stress is a mean over five different fifths."
    for name in TABLES if folder else ():
        matrix = bray_curtis(folder / f"{name}.csv").distances()
        compare = partial(hb.compare, dims=[2, 3], loss="nonmetric", seeds=1, kind="distances")
        orders = (np.random.default_rng(seed).permutation(len(matrix)) for seed in range(5))
        hidden = np.array(
            [compare(matrix[np.ix_(order, order)], holdout=0.2).table.held_out for order in orders]
        )
        fits = (
            compare(matrix).table[["geometry", "dim", "stress1", "stress2"]].assign(held_out=hidden.mean(0))
        )
        yield from ({"input": name} | row for row in fits[fits.geometry != "aitchison"].to_dict("records"))


if __name__ == "__main__":
    warnings.simplefilter("ignore", FutureWarning)
    parts = {"tables": tables, "large": large, "variables": variables, "geometries": geometries}
    report(__doc__, parts, "scikit-learn")
