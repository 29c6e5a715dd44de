"""Tests of groups beside vegan, their false alarms, a large sparse table, and three metrics side by side."""

import os
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from measuring import Row, report, timed
from ordination import community
from scipy import sparse

import hilbert_nbdev as hb
from hilbert_nbdev.data._metadata import read_metadata

VEGANS_GROUPS = {"dune": ["Management", "Use", "Moisture"], "mite": ["Topo", "Shrub"], "BCI": ["Habitat"]}


def in_r(*arguments: object) -> list[str]:
    command = [os.environ.get("RSCRIPT", "Rscript"), Path(__file__).with_name("groups.R"), *arguments]
    return subprocess.run(list(map(str, command)), check=True, capture_output=True, text=True).stdout.split()


def vegans_tables() -> Iterator[tuple[str, pd.DataFrame, pd.Series]]:
    for name, columns in VEGANS_GROUPS.items():
        with TemporaryDirectory() as folder:
            in_r("export", name, *(paths := [Path(folder, "counts.csv"), Path(folder, "sites.csv")]))
            counts, sites = (pd.read_csv(path, index_col=0, keep_default_na=False) for path in paths)
        yield from ((name, counts, sites[column]) for column in columns)


def by_vegan(counts: pd.DataFrame, groups: pd.Series) -> tuple[np.ndarray, str]:
    "F, R², the dispersion's F and the two times; and its version."
    with TemporaryDirectory() as folder:
        counts.to_csv(Path(folder, "counts.csv"))
        groups.to_csv(Path(folder, "groups.csv"))
        *figures, version = in_r("test", Path(folder, "counts.csv"), Path(folder, "groups.csv"))
    return np.array(figures, float), version


def bray_curtis(counts: Any) -> hb.Dataset:
    return hb.Dataset(counts, "compositions", metric="braycurtis")


def figures_of(tests: pd.DataFrame) -> np.ndarray:
    return np.array([tests.F["permanova"], tests.r2["permanova"], tests.F["dispersion"]])


def agreement(_: Any) -> Iterator[Row]:
    for name, counts, groups in vegans_tables():
        ours, (theirs, version) = (
            figures_of(hb.compare_groups(bray_curtis(counts), groups)),
            by_vegan(counts, groups),
        )
        found = dict(zip(("F", "r2", "dispersion F"), ours, strict=True))
        gap = abs(ours / theirs[:3] - 1).max()
        yield {"input": name, "groups": groups.name, **found, "largest gap": gap, "vegan": version}


def speed(_: Any) -> Iterator[Row]:
    counts = community(2000, gradients=4, width=0.25)
    groups = pd.Series(np.random.default_rng(0).choice(list("abcd"), len(counts)), counts.index)
    distances = hb.Dataset(bray_curtis(counts).distances(), "distances", counts.index)
    hb.compare_groups(distances, groups, permutations=9)
    tests, seconds = timed(partial(hb.compare_groups, distances, groups), repeats=3)
    yield {"method": "ours, both tests", "F": tests.F["permanova"], "seconds": seconds}
    theirs, _ = by_vegan(counts, groups)
    yield {"method": "adonis2", "F": theirs[0], "seconds": theirs[3]}
    yield {"method": "betadisper and permutest", "seconds": theirs[4]}


def study(rng: np.random.Generator, subjects: np.ndarray) -> hb.Dataset:
    "Each subject has a community of its own, and no group has any effect."
    logs = rng.normal(0, 1.5, 60) + rng.normal(0, 1, (subjects.max() + 1, 60))[subjects]
    amounts = np.exp(logs + rng.normal(0, 0.7, logs.shape))
    return bray_curtis(rng.multinomial(2000, amounts / amounts.sum(1, keepdims=True)))


def false_alarms(_: Any) -> Iterator[Row]:
    designs = {  # how many subjects are in each group, and the most samples of one
        "15 and 15 samples": ((15, 15), 1),
        "5 and 25 samples": ((5, 25), 1),
        "12 and 12 subjects": ((12, 12), 12),
        "5 and 19 subjects": ((5, 19), 12),
        "both groups in each of 12 subjects": ((12,), 12),
    }
    for design, (sizes, most) in designs.items():
        rng, found = np.random.default_rng(1), []
        for seed in range(1000):
            subjects = np.arange(sum(sizes)).repeat(rng.integers(min(2, most), most + 1, sum(sizes)))
            groups = np.repeat([0, 1], sizes)[subjects] if sizes[1:] else rng.random(len(subjects)) < 0.3
            test = partial(hb.compare_groups, study(rng, subjects), groups, permutations=99, seed=seed)
            found.append([*test(subjects=subjects).p, test().p["permanova"]])
        shares = np.mean(np.array(found) <= 0.05, axis=0)
        yield {"design": design} | dict(
            zip(("permanova", "dispersion", "subjects ignored"), shares, strict=True)
        )


def reads(samples: int, species: int) -> tuple[sparse.csr_array, np.ndarray]:
    "Five habitats, with a few common species and a long tail of rare ones."
    rng = np.random.default_rng(0)
    habitats, logs = rng.integers(5, size=samples), rng.normal(0, 3, species)
    own, gradients = logs + rng.normal(0, 1, (5, species)), rng.normal(0, 0.7, (2, species))
    rows = []
    for habitat in habitats:
        amounts = np.exp(own[habitat] + rng.normal(size=2) @ gradients + rng.normal(0, 1.5, species))
        rows.append(
            sparse.csr_array(rng.multinomial(rng.integers(2000, 20000), amounts / amounts.sum())[None])
        )
    return sparse.vstack(rows, "csr"), habitats


def random_tree(names: list[str]) -> str:
    rng, clades = np.random.default_rng(0), list(names)
    while len(clades) > 1:
        pair = [f"{clades.pop(rng.integers(len(clades)))}:{rng.exponential(0.02):.5f}" for _ in range(2)]
        clades.append(f"({','.join(pair)})")
    return clades[0] + ";"


def large(_: Any) -> Iterator[Row]:
    import biom
    import h5py

    counts, habitats = reads(5000, 50_000)
    samples, species = (
        [f"{mark}{n}" for n in range(size)] for mark, size in zip("sf", counts.shape, strict=True)
    )
    with TemporaryDirectory() as folder:
        with h5py.File(Path(folder, "table.biom"), "w") as file:
            biom.Table(sparse.csr_matrix(counts.T), species, samples).to_hdf5(file, "benchmark")
        pd.DataFrame({"id": samples, "habitat": habitats}).to_csv(Path(folder, "sites.csv"), index=False)
        Path(folder, "tree.nwk").write_text(random_tree(species))
        command = [Path(sys.executable).with_name("hilbert"), "ordinate", "table.biom", "--plot", "nmds.png"]
        command += ["--metadata", "sites.csv", "--groups", "habitat"]
        cases = {"to warm up": [], "braycurtis": [], "unweighted_unifrac": ["--tree", "tree.nwk"]}
        for metric, more in cases.items():
            process = subprocess.Popen(
                [*command, *more, *["--metric", metric] * bool(more)], cwd=folder, stdout=subprocess.DEVNULL
            )
            (_, status, usage), seconds = timed(partial(os.wait4, process.pid, 0))
            assert status == 0
            if metric != "to warm up":
                yield {
                    "metric": metric,
                    "entries": counts.nnz,
                    "seconds": seconds,
                    "MB": usage.ru_maxrss * 1024 / 1e6,
                }


def held_out(distances: np.ndarray, groups: np.ndarray) -> Row:
    "Each sample is hidden in turn, and gets the group of the nearest other, or of the nearest centroid."
    hits = []
    for hidden, own in enumerate(groups):
        others = np.arange(len(groups)) != hidden
        members = {group: others & (groups == group) for group in set(groups[others])}
        to_centroids = {
            group: np.mean(distances[hidden, rows] ** 2) - np.mean(distances[np.ix_(rows, rows)] ** 2) / 2
            for group, rows in members.items()
        }
        nearest = groups[others][distances[hidden, others] == distances[hidden, others].min()]
        hits.append([np.mean(nearest == own), min(to_centroids, key=to_centroids.get) == own])
    return dict(zip(("nearest sample", "nearest centroid"), np.mean(hits, axis=0), strict=True))


def metrics(data: Path | None) -> Iterator[Row]:
    cases = list(vegans_tables())
    if data:
        counts = hb.read(data / "microbiome" / "table.qza")._as_frame()
        sites = read_metadata(data / "microbiome" / "sample-metadata.tsv").loc[counts.index]
        cases += [("Moving Pictures", counts, sites[column]) for column in ("BodySite", "Subject")]
    for name, counts, groups in cases:
        tables = {"Bray–Curtis": bray_curtis(counts).transformed("relative")}
        tables |= {
            metric.title(): hb.Dataset(counts, "compositions", metric=metric, zeros="pseudocount=0.5")
            for metric in ("hilbert", "aitchison")
        }
        case = {"input": name, "groups": groups.name, "samples": len(groups)}
        case["commonest"] = groups.value_counts(normalize=True).max()
        for metric, table in tables.items():
            yield case | {"metric": metric} | held_out(table.distances(), groups.to_numpy(str))


if __name__ == "__main__":
    parts = [agreement, speed, false_alarms, large, metrics]
    report(__doc__, {part.__name__: part for part in parts}, "scipy")
