"""WordNet as ranked neighbours and as nested balls, in every geometry, and beside gensim's Poincaré model."""

import multiprocessing
import resource
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from measuring import Row, report, timed
from sklearn.metrics import f1_score, precision_recall_curve

import hilbert_nbdev as hb
from hilbert_nbdev.data._parents import as_links
from hilbert_nbdev.fit._hierarchy import closure_of, link_scores

GEOMETRIES = ("hilbert", "funk", "euclidean", "l1", "linf", "hyperboloid")  # aitchison is euclidean here
EFFORTS = {"mammal": 1, "noun": 0.2}  # of the tables that compare geometries


def links(data: Path, name: str, part: str) -> np.ndarray:
    "Rows of (child, parent)."
    (path,) = data.glob(f"wordnet/{name}.{part}.tsv*")
    return pd.read_csv(path, sep="\t", header=None).to_numpy()[:, ::-1]


def implied(direct: np.ndarray) -> np.ndarray:
    closed = closure_of(edges := as_links(direct))
    labels = np.array(edges.labels)[np.argsort(closed.numbers)]
    above = [closed.ancestry.ancestors(node) for node in range(len(labels))]
    return np.column_stack([labels.repeat(closed.ancestry.counts), labels[np.concatenate(above)]])


def training_links(data: Path, name: str, percent: int) -> np.ndarray:
    "If the 50% split is not there, the 25% split is filled up with implied links that are not held out."
    if any(data.glob(f"wordnet/{name}.train_{percent}percent.tsv*")):
        return links(data, name, f"train_{percent}percent")
    direct, quarter = links(data, name, "train_0percent"), links(data, name, "train_25percent")
    used = np.concatenate([quarter, links(data, name, "valid"), links(data, name, "test")])
    free = (whole := implied(direct))[~np.isin(whole @ [2**32, 1], used @ [2**32, 1])]
    return np.r_[quarter, np.random.default_rng(0).permutation(free)[: len(quarter) - len(direct)]]


def fitted(given: Any, geometry: str, dim: int, **options: Any) -> tuple[hb.Hierarchy, Row]:
    hb.embed_hierarchy([(0, 1)], geometry, dim, effort=0.01)  # so that no time includes compiling
    fit, seconds = timed(partial(hb.embed_hierarchy, given, geometry, dim, progress=False, **options))
    return fit, {"geometry": geometry, "effort": options.get("effort", 1), "seconds": seconds, **fit.scores}


def predicted(fit: hb.Hierarchy, data: Path, name: str) -> Row:
    "F1 on the test links against their false ones: of `is_a`, and at the best threshold for validation."

    def judged(part: str) -> tuple[np.ndarray, np.ndarray]:
        true, false = links(data, name, part), links(data, name, f"{part}_neg")
        return np.arange(len(true) + len(false)) < len(true), -fit.violation(*np.r_[true, false].T)

    precision, recall, thresholds = precision_recall_curve(*judged("valid"))
    best = thresholds[(precision * recall / (precision + recall + 1e-12))[:-1].argmax()]
    is_true, likeliness = judged("test")
    return {"test f1": f1_score(is_true, likeliness >= 0), "tuned f1": f1_score(is_true, likeliness >= best)}


def _case(data: Path, name: str, objective: str, geometry: str, effort: float) -> Row:
    if objective == "order":
        fit, row = fitted(links(data, name, "train_0percent"), geometry, 9, effort=effort)
        return {"input": name} | row | predicted(fit, data, name)
    given = data / "wordnet/mammal_closure.tsv" if name == "mammal" else rooted_nouns(data)
    dim = 5 if name == "mammal" else 10
    return {"input": name} | fitted(given, geometry, dim, objective="rank", effort=effort)[1]


def rooted_nouns(data: Path) -> np.ndarray:
    "The split leaves out the root, *entity*, which the papers on reconstruction have."
    direct = links(data, "noun", "train_0percent")
    tops = np.setdiff1d(direct[:, 1], direct[:, 0])
    return np.r_[direct, np.column_stack([tops, np.full(len(tops), -1)])]


def _with_memory(*case: Any) -> Row:
    return _case(*case) | {"MB": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6}


def table(objective: str, best: str, data: Path | None) -> Iterator[Row]:
    if not data:
        return
    for name, effort in EFFORTS.items():
        yield from (_case(data, name, objective, geometry, effort) for geometry in GEOMETRIES)
    with multiprocessing.get_context("forkserver").Pool(1) as pool:
        yield pool.apply(_with_memory, (data, "noun", objective, best, 1))


def splits(data: Path | None) -> Iterator[Row]:
    for name, effort in EFFORTS.items() if data else ():
        for percent in (10, 25, 50):
            given = training_links(data, name, percent)
            for geometry in GEOMETRIES:
                fit, row = fitted(given, geometry, 4 if name == "mammal" else 9, effort=effort, closure=False)
                yield {"input": name, "percent": percent} | row | predicted(fit, data, name)


class _PoincareTable:
    "What `link_scores` asks of an index, so that both tools are scored alike."

    def __init__(self, points: np.ndarray) -> None:
        self.points = points

    def table(self, rows: np.ndarray) -> np.ndarray:
        room = (1 - (rows**2).sum(1))[:, None] * (1 - (self.points**2).sum(1))
        return np.arccosh(1 + 2 * ((rows[:, None] - self.points) ** 2).sum(2) / room)


def gensim(data: Path | None) -> Iterator[Row]:
    if not data:
        return
    from gensim.models.poincare import PoincareModel

    pairs = pd.read_csv(data / "wordnet/mammal_closure.tsv", sep="\t", header=None).to_numpy().tolist()
    closed = closure_of(edges := as_links(pairs))
    model, epochs = PoincareModel(pairs, size=5, seed=0), 50
    seconds = timed(partial(model.train, epochs))[1]
    points = model.kv[list(edges.labels)]
    theirs = link_scores(_PoincareTable(points), points, np.zeros(len(points)), closed, False)["map"]
    for effort in 2.0 ** np.arange(-7, 2):
        if (ours := fitted(pairs, "funk", 5, objective="rank", effort=effort)[1])["map"] >= theirs:
            break
    facts = {"negatives": model.negative, "epochs": epochs, "map": theirs, "seconds": seconds}
    yield facts | {f"our {name}": ours[name] for name in ("effort", "map", "seconds")}


if __name__ == "__main__":
    parts = {"rank": partial(table, "rank", "funk"), "order": partial(table, "order", "hilbert")}
    report(__doc__, parts | {"splits": splits, "gensim": gensim}, "gensim")
