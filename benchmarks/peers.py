"""Measure our fits beside the paper's recipe, scikit-learn, PyMDE, s_gd2 and geoopt, in one run.

All times are warm, and every method is scored by the same formula. Run nothing else meanwhile.
PYMDE_PYTHON names the python of an environment that has PyMDE; `make benchmark` sets it up.
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np
import s_gd2
from geoopt_fit import geoopt_distortion
from measuring import Row, report, timed
from scipy.spatial.distance import cdist, squareform
from sklearn.manifold import MDS

import hilbert_nbdev as hb

PAPER_RATES = (0.003, 0.01, 0.03, 0.1, 0.3)
EFFORTS = (0.01, 0.03, 0.1, 0.3, 1, 3, 10)
HILBERT, PYMDE_PYTHON = Path(sys.executable).with_name("hilbert"), os.environ.get("PYMDE_PYTHON")


def ours(data: Any, geometry: str, dim: int, loss: str, repeats: int = 3, **options: Any) -> Row:
    fit, seconds = timed(partial(hb.embed, data, geometry, dim, loss, progress=False, **options), repeats)
    return {"value": fit.scores[loss], "seconds": seconds}


def paper(_: Any) -> Iterator[Row]:
    made = {
        "BA": nx.barabasi_albert_graph(200, 2, seed=0),
        "ER": nx.gnp_random_graph(200, 0.2, seed=0),
        "points": hb.gaussian_distances(),
    }
    for solver in ("numba", hb.PaperRecipe(0.1, epochs=1)):  # warm up
        hb.embed(made["BA"], solver=solver, progress=False)
    for name, data in made.items():
        for rate in PAPER_RATES:
            yield {"input": name, "method": f"paper's recipe, rate {rate}"} | ours(
                data, "hilbert", 10, "stress", 1, solver=hb.PaperRecipe(rate)
            )
        yield {"input": name, "method": "ours"} | ours(data, "hilbert", 10, "stress", 9)


def to_equal(value: float, *fit: Any, **options: Any) -> Row:
    "Our fit at the least effort that is as good as `value`; failing that, at the greatest."
    for effort in EFFORTS:
        if (run := ours(*fit, repeats=3 if effort <= 1 else 1, effort=effort, **options))["value"] <= value:
            break
    return {"our effort": effort, "our value": run["value"], "our seconds": run["seconds"]}


def pymde(distances: np.ndarray, dim: int) -> tuple[np.ndarray, float]:
    with tempfile.TemporaryDirectory() as folder:
        given, answer = Path(folder, "distances.npy"), Path(folder, "answer.npz")
        np.save(given, distances)
        worker = Path(__file__).with_name("pymde_worker.py")
        subprocess.run([PYMDE_PYTHON, worker, given, str(dim), answer], check=True)
        with np.load(answer) as result:
            return result["coords"], float(result["seconds"])


def scikit_learn(distances: np.ndarray, dim: int) -> tuple[np.ndarray, float]:
    model = MDS(dim, metric="precomputed", init="classical_mds", n_init=1, random_state=0)
    return timed(partial(model.fit_transform, distances))


def stochastic(distances: np.ndarray, dim: int) -> tuple[np.ndarray, float]:
    pairs = squareform(distances)
    return timed(
        partial(
            s_gd2.mds_direct, len(distances), pairs, np.ones_like(pairs), num_dimensions=dim, random_seed=0
        )
    )


def race(data: Path | None, cases: list[tuple[str, Any, str, int]]) -> Iterator[Row]:
    "Every method starts from the same matrix. Our time includes checking it and scoring the result."
    for method, peer, name, dim in cases if data else ():
        coords, seconds = peer(distances := hb.read(data / f"{name}.edgelist").distances(), dim)
        value = float(np.mean((cdist(coords, coords) - distances) ** 2))
        row = {"method": method, "input": name, "dim": dim, "value": value, "seconds": seconds}
        yield row | to_equal(value, distances, "euclidean", dim, "stress")


def stress(data: Path | None) -> Iterator[Row]:
    cases = [("scikit-learn", scikit_learn, *case) for case in product(("csphd", "facebook"), (2, 10))]
    return race(
        data, cases + [("s_gd2", stochastic, name, 2) for name in ("csphd", "euroroad", "facebook", "power")]
    )


def stress_of_pymde(data: Path | None) -> Iterator[Row]:
    cases = [*product(("csphd", "euroroad"), (2, 10)), ("facebook", 10)] if PYMDE_PYTHON else []
    return race(data, [("PyMDE", pymde, *case) for case in cases])


def hyperboloid(data: Path | None) -> Iterator[Row]:
    "The best of a grid of rates and first scales. The search's cost is left out."
    for name in ("csphd", "diseasome") if data else ():
        distances = hb.read(data / f"{name}.edgelist").distances()
        runs = {
            options: timed(partial(geoopt_distortion, distances, 10, *options))
            for options in product((0.03, 0.1, 0.3), (0.4, 1.0, 2.5))
        }
        (rate, first_scale), (value, seconds) = min(
            runs.items(), key=lambda run: np.nan_to_num(run[1][0], nan=np.inf)
        )
        row = {"input": name, "rate": rate, "first scale": first_scale, "value": value, "seconds": seconds}
        yield row | to_equal(value, distances, "hyperboloid", 10, "distortion", near=0)


def peak_megabytes(*arguments: str | Path) -> float:
    # A fresh launcher, because a child's peak starts from the size of the process that forked it.
    launcher = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, capture_output=True);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    peak = int(subprocess.check_output([sys.executable, "-c", launcher, HILBERT, *arguments]))
    return peak * (1 if sys.platform == "darwin" else 1024) / 1e6


def command_line(data: Path | None) -> Iterator[Row]:
    def seconds(*arguments: str | Path, repeats: int = 5, **environment: str) -> float:
        options = {"check": True, "capture_output": True, "env": os.environ | environment}
        return timed(partial(subprocess.run, [HILBERT, *arguments], **options), repeats)[1]

    with tempfile.TemporaryDirectory() as folder:
        small = Path(folder, "miserables.edgelist")
        nx.write_edgelist(nx.les_miserables_graph(), small, data=False)
        costs = {
            "hilbert --help, seconds": seconds("--help"),
            "first hilbert embed of 77 nodes, seconds": seconds(
                "embed", small, repeats=1, NUMBA_CACHE_DIR=folder
            ),
            "later hilbert embed of 77 nodes, seconds": seconds("embed", small, NUMBA_CACHE_DIR=folder),
        }
    for loss in ("distortion", "kl") if data else ():
        peak = peak_megabytes("embed", data / "facebook.edgelist", "--loss", loss)
        costs[f"hilbert embed of facebook by {loss}, peak MB"] = peak
    yield costs


if __name__ == "__main__":
    parts = (paper, stress, stress_of_pymde, hyperboloid, command_line)
    report(__doc__, {part.__name__: part for part in parts}, "torch", "scikit-learn", "s_gd2", "geoopt")
