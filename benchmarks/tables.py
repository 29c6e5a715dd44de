"""Large tables and lists of pairs, from Python and the command line, beside other tools."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from measuring import Row, report, timed
from scipy.spatial import KDTree
from scipy.spatial.distance import pdist

import hilbert_nbdev as hb

HILBERT = str(Path(sys.executable).with_name("hilbert"))
PCA = """
import numpy as np
from sklearn.decomposition import PCA
np.save("out.npy", PCA(10).fit_transform(np.load("table.npy")))
"""
ISOMAP = """
import numpy as np, scipy.sparse
from sklearn.manifold import Isomap
a, b, distances = np.loadtxt("pairs.csv", delimiter=",", skiprows=1).T
n = int(a.max()) + 1
ends = [np.r_[end, :n].astype(int) for end in (a, b)]
graph = scipy.sparse.csr_matrix((np.r_[distances, np.zeros(n)], ends))
np.save("out.npy", Isomap(n_neighbors=10, metric="precomputed").fit_transform(graph))
"""


def clusters(n: int, seed: int = 0) -> Any:
    "Twenty Gaussian clusters in 50 columns."
    rng = np.random.default_rng(seed)
    return rng.normal(size=(20, 50))[rng.integers(20, size=n)] + rng.normal(0, 0.5, (n, 50))


def process(folder: str, *command: str) -> Row:
    "The time and the peak memory of a whole process. A child's peak starts from its parent's."
    start = time.perf_counter()
    _, status, usage = os.wait4(subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL).pid, 0)
    assert status == 0, command
    return {"seconds": time.perf_counter() - start, "MB": usage.ru_maxrss * 1024 / 1e6}


def python(folder: str, code: str) -> Row:
    return process(folder, sys.executable, "-c", code)


def warm_up(folder: str) -> None:
    python(folder, "import hilbert_nbdev as hb; hb.embed([[1], [2], [4]], kind='features', sampled=True)")
    path = [(0, 1, 1), (1, 2, 1), (2, 3, 1), (3, 4, 2)]
    python(folder, f"import hilbert_nbdev as hb; hb.embed({path}, kind='pairs', sampled=True)")


def result(folder: str, name: str) -> tuple[Any, bool]:
    "The coordinates in the order of the labels, and whether they are Hilbert's."
    if name.endswith(".npy"):
        return np.load(Path(folder, name)), False
    fit = hb.load(Path(folder, name))
    return fit.coords[np.argsort(np.array(fit.labels, int))], fit.geometry == "hilbert"


def table(_: Any) -> Iterator[Row]:
    values = clusters(100_000)
    a, b = np.random.default_rng(1).integers(len(values), size=(2, 50_000))
    true = np.linalg.norm(values[a] - values[b], axis=1)
    call = "import numpy as np, hilbert_nbdev as hb; hb.embed(np.load('table.npy'), {}).save('out.npz')"
    with TemporaryDirectory() as folder:
        np.save(Path(folder, "table.npy"), values)
        pd.DataFrame(values).add_prefix("x").to_csv(
            Path(folder, "table.csv"), index=False, float_format="%.6g"
        )
        warm_up(folder)
        for way, output, command in (
            ("Python", "out.npz", (sys.executable, "-c", call.format("kind='features'"))),
            (
                "command line, CSV",
                "out.npz",
                (HILBERT, "embed", "table.csv", "--kind", "features", "-o", "out.npz"),
            ),
            ("scikit-learn's PCA", "out.npy", (sys.executable, "-c", PCA)),
        ):
            cost = process(folder, *command)
            coords, is_hilbert = result(folder, output)
            gaps = coords[a] - coords[b]
            fitted = np.ptp(gaps, axis=1) if is_hilbert else np.linalg.norm(gaps, axis=1)
            yield {"way": way, "stress": float(np.mean((fitted - true) ** 2))} | cost


def pairs(_: Any) -> Iterator[Row]:
    call = "import hilbert_nbdev as hb; hb.embed('pairs.csv', 'euclidean', 2, kind='pairs').save('out.npz')"
    flags = ["--kind=pairs", "--geometry=euclidean", "--dim=2", "--output=out.npz"]
    for n in (2000, 10_000, 100_000):
        points = np.random.default_rng(0).random((n, 2))
        distances, others = KDTree(points).query(points, k=range(2, 12))
        frame = pd.DataFrame(
            {"a": np.arange(n).repeat(10), "b": others.ravel(), "distance": distances.ravel()}
        )
        with TemporaryDirectory() as folder:
            frame.to_csv(Path(folder, "pairs.csv"), index=False)
            warm_up(folder)
            for way, output, command in (
                ("Python", "out.npz", (sys.executable, "-c", call)),
                ("command line", "out.npz", (HILBERT, "embed", "pairs.csv", *flags)),
                ("scikit-learn's Isomap", "out.npy", (sys.executable, "-c", ISOMAP)),
            )[: 3 if n <= 10_000 else 2]:
                cost = process(folder, *command)
                fitted, true = pdist(result(folder, output)[0][:2000]), pdist(points[:2000])
                quality = {
                    "correlation": np.corrcoef(fitted, true)[0, 1],
                    "distortion": np.mean(abs(fitted / true - 1)),
                }
                yield {"n": n, "way": way} | quality | cost


def sampling(_: Any) -> Iterator[Row]:
    "Stress over all pairs, on tables that are small enough for both ways."
    for n in (2000, 8000):
        for kind, values in (("features", clusters(n)), ("compositions", np.exp(clusters(n, seed=1)))):
            data, row = hb.Dataset(values, kind), {"n": n, "kind": kind}
            for way in ("dense", "sampled"):
                fit, row[f"{way} seconds"] = timed(
                    partial(hb.embed, data, sampled=way == "sampled", progress=False)
                )
                row[way] = float(np.mean((fit.pairwise() - data.distances()) ** 2))
            yield row


if __name__ == "__main__":
    report(__doc__, {"table": table, "pairs": pairs, "sampling": sampling}, "scikit-learn")
