"""Link prediction and node classification, in every geometry and beside DeepWalk."""

import multiprocessing
import os
import resource
import subprocess
from collections.abc import Iterator
from functools import partial
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from measuring import Row, report, timed
from scipy import sparse

import hilbert_nbdev as hb
from hilbert_nbdev.fit._links import (
    NO_SIDES,
    RULES,
    Exam,
    Network,
    _hops,
    as_network,
    auc,
    random_false,
    set_exam,
)

GEOMETRIES = ("hilbert", "euclidean", "l1", "linf", "hyperboloid", "sphere", "funk")
SPLITS, HIDDEN = range(10), 0.15
SCORES = ["auc", "precision", "near_auc", "reversed_auc"]


def graph(data: Path, name: str) -> hb.Dataset:
    return hb.read(data / "links" / f"{name}.edgelist")


def network_of(dataset: hb.Dataset) -> Network:
    return as_network(dataset._form.edges, "strength", directed=False, bipartite=False)


def held_out(dataset: hb.Dataset, geometry: str, with_rules: bool) -> Iterator[Row]:
    fits = (hb.embed_links(dataset, geometry, holdout=HIDDEN, seed=seed) for seed in SPLITS)
    scores = pd.DataFrame(dict(fit.scores) for fit in fits)
    for method, prefix in [(geometry, ""), *((rule, f"{rule}_") for rule in RULES if with_rules)]:
        means = {name: scores[prefix + name].mean() for name in SCORES if name in scores}
        yield {"method": method.replace("_", " "), "deviation": scores[prefix + "auc"].std()} | means


def links(data: Path | None) -> Iterator[Row]:
    for name, geometry in product(("cora", "airport", "pubmed") if data else (), GEOMETRIES):
        rows = held_out(graph(data, name), geometry, with_rules=geometry == GEOMETRIES[-1])
        yield from ({"input": name} | row for row in rows)


def direction(data: Path | None) -> Iterator[Row]:
    if data:
        cited, citing = np.loadtxt(data / "links" / "cora.cites", int).T
        arcs = hb.Dataset(pd.DataFrame({"source": citing, "target": cited}), "graph", directed=True)
        yield from held_out(arcs, "funk", with_rules=True)


def by_gensim(lengths: sparse.csr_array, dim: int) -> np.ndarray:
    "DeepWalk as node2vec sets it: ten walks of 80 steps from each node, a window of 10, and one epoch."
    from gensim.models import Word2Vec

    rng, n = np.random.default_rng(0), lengths.shape[0]
    walks = [rng.permutation(np.tile(np.flatnonzero(np.diff(lengths.indptr)), 10))]
    while len(walks) < 80:
        walks.append(_hops(lengths, walks[-1], rng))
    sentences = np.transpose(walks).tolist()
    model = Word2Vec(sentences, vector_size=dim, window=10, min_count=0, sg=1, workers=2, epochs=1)
    vectors = np.zeros((n, dim))
    vectors[model.wv.index_to_key] = model.wv.vectors
    return vectors


def by_pecanpy(lengths: sparse.csr_array, dim: int) -> tuple[np.ndarray, float]:
    "Its defaults are the same. It has an environment of its own, and times itself once it is warm."
    with TemporaryDirectory() as folder:
        edges, found = Path(folder, "edges.tsv"), Path(folder, "found.npz")
        np.savetxt(edges, np.transpose(sparse.triu(lengths).nonzero()), "%d", "\t")
        worker = Path(__file__).with_name("pecanpy_worker.py")
        subprocess.run([os.environ["PECANPY_PYTHON"], worker, edges, str(dim), found], check=True)
        saved, vectors = np.load(found), np.zeros((lengths.shape[0], dim))
        vectors[saved["nodes"]] = saved["vectors"]
        return vectors, float(saved["seconds"])


def best_auc(vectors: np.ndarray, exam: Exam) -> float:
    "By the dot product or the cosine, centred or not, whichever does best."
    forms = [vectors, (vectors - vectors.mean(0)) * vectors.any(1, keepdims=True)]
    forms += [each / np.linalg.norm(each, axis=1, keepdims=True).clip(1e-12) for each in forms]
    return max(auc(*((x[a] * x[b]).sum(1) for a, b in (exam.hidden, exam.random))) for x in forms)


def speed(data: Path | None) -> Iterator[Row]:
    if data:
        rest, exam = set_exam(network_of(graph(data, "pubmed")), HIDDEN, seed=0)
        fit, seconds = timed(partial(hb.embed_links, rest.lengths), repeats=3)
        yield {"method": "ours", "auc": exam.scores(fit.score)["auc"], "seconds": seconds}
        vectors, seconds = timed(partial(by_gensim, rest.lengths, 16))
        yield {"method": "gensim", "auc": best_auc(vectors, exam), "seconds": seconds}
        vectors, seconds = by_pecanpy(rest.lengths, 16)
        yield {"method": "PecanPy", "auc": best_auc(vectors, exam), "seconds": seconds}


def accuracy(features: np.ndarray, classes: np.ndarray) -> float:
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import ShuffleSplit, cross_val_score

    tenths = ShuffleSplit(len(SPLITS), train_size=0.1, random_state=0)
    return cross_val_score(LogisticRegression(max_iter=1000), features, classes, cv=tenths).mean()


def classes(data: Path | None) -> Iterator[Row]:
    for name in ("cora", "pubmed") if data else ():
        dataset, table = graph(data, name), pd.read_csv(data / "links" / f"{name}-labels.csv", dtype=str)
        labels = table.set_index("node").label[list(dataset.labels)].to_numpy()
        for geometry in GEOMETRIES:
            fit, seconds = timed(partial(hb.embed_links, dataset, geometry, 64))
            found = accuracy(fit.features().to_numpy(), labels)
            yield {"input": name, "method": geometry, "accuracy": found, "seconds": seconds}
        vectors, seconds = timed(partial(by_gensim, network_of(dataset).lengths, 64))
        yield {"input": name, "method": "DeepWalk", "accuracy": accuracy(vectors, labels), "seconds": seconds}


def _newcomers(whole: sparse.csr_array, seed: int) -> Iterator[Row]:
    "A tenth of the nodes come late, with half of their links; the other half is to be found."
    rng, n = np.random.default_rng(seed), whole.shape[0]
    order, old = rng.permutation(n), n - n // 10
    whole = whole[order][:, order]
    ends = np.array(sparse.triu(whole).nonzero())
    is_hidden = (ends[1] >= old) & (rng.random(ends.shape[1]) < 0.5)
    known = sparse.csr_array((np.ones((~is_hidden).sum()), tuple(ends[:, ~is_hidden])), (n, n))
    true = ends[:, is_hidden]
    false = random_false(Network(whole, False, NO_SIDES), whole, np.tile(true, 10), rng)
    false = false[:, false.max(0) >= old]
    first = hb.embed_links(known[:old, :old], seed=seed)
    for method, work in {"extended": first.extended, "fitted again": hb.embed_links}.items():
        fit, seconds = timed(partial(work, known, seed=seed))
        yield {"method": method, "auc": auc(fit.score(*true), fit.score(*false)), "seconds": seconds}


def newcomers(data: Path | None) -> Iterator[Row]:
    for name in ("cora", "airport", "pubmed") if data else ():
        whole = network_of(graph(data, name)).lengths
        rows = pd.DataFrame(row for seed in range(3) for row in _newcomers(whole, seed))
        yield from rows.groupby("method").mean().reset_index().assign(input=name).to_dict("records")


def social(n: int, count: int) -> sparse.csr_array:
    "Communities of 200, with skewed degrees; a fifth of the links leave theirs. The nodes are shuffled."
    rng = np.random.default_rng(0)
    popularity = np.cumsum(1 + rng.pareto(2.5, n))
    sources, anywhere = popularity.searchsorted(rng.uniform(0, popularity[-1], (2, count)))
    targets = np.where(
        rng.random(count) < 0.2, anywhere, sources // 200 * 200 + rng.integers(200, size=count)
    )
    names = rng.permutation(n).astype(np.int32)
    ends = np.sort([names[sources], names[targets]], axis=0)
    return sparse.csr_array((np.ones(count, bool), tuple(ends)), (n, n))


def _large() -> Row:
    hb.embed_links(social(1000, 10_000), effort=0.1)
    links = social(10**6, 10_700_000)
    fit, seconds = timed(partial(hb.embed_links, links, holdout=0.002, progress=False))
    cost = {"seconds": seconds, "MB": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6}
    scores = {name: fit.scores[name] for name in ("auc", *(f"{rule}_auc" for rule in RULES))}
    return {"nodes": len(fit), "links": fit.embedding._kept.values.nnz // 2} | scores | cost


def large(_: Any) -> Iterator[Row]:
    with multiprocessing.get_context("forkserver").Pool(1) as pool:
        yield pool.apply(_large)


if __name__ == "__main__":
    parts = [large, speed, classes, direction, newcomers, links]
    report(__doc__, {part.__name__: part for part in parts}, "gensim")
