"""Large graphs for the benchmarks, and the landmark bound to compare embeddings with."""

import networkx as nx
import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import dijkstra, minimum_spanning_tree
from scipy.spatial import Delaunay

from hilbert_nbdev.data._graphs import Paths

LANDMARKS = 16


def barabasi_albert(n: int, seed: int = 0) -> sparse.csr_array:
    return nx.to_scipy_sparse_array(nx.barabasi_albert_graph(n, 2, seed=seed), dtype=float)


def roads(n: int) -> sparse.csr_array:
    """Random towns in a square. Of their Delaunay edges we keep a spanning tree and a quarter of the rest.

    A road is 1 to 1.5 times as long as the straight line.
    """
    rng = np.random.default_rng(0)
    towns = rng.random((n, 2))
    starts, ends = Delaunay(towns).vertex_neighbor_vertices
    edges = sparse.triu(sparse.csr_array((np.ones(len(ends)), ends, starts))).tocoo()
    edges.data = np.linalg.norm(towns[edges.row] - towns[edges.col], axis=1) * rng.uniform(1, 1.5, edges.nnz)
    tree = minimum_spanning_tree(edges)
    edges.data *= rng.random(edges.nnz) < 0.25
    kept = sparse.csr_array(tree.maximum(edges))
    return kept.maximum(kept.T)


def baselines(lengths: sparse.csr_array, sources: np.ndarray) -> dict[str, float]:
    "The distortion, on the rows of `sources`, of guessing the median and of min d(u, l) + d(l, v)."
    farthest = [int(np.diff(lengths.indptr).argmax())]
    while len(farthest) < LANDMARKS:
        farthest.append(int(dijkstra(lengths, indices=farthest, min_only=True).argmax()))
    choices = {
        "hubs": np.argsort(-np.diff(lengths.indptr), kind="stable")[:LANDMARKS],
        "random": np.random.default_rng(0).choice(lengths.shape[0], LANDMARKS, replace=False),
        "farthest": np.array(farthest),
    }
    tables = {f"landmarks, {name}": dijkstra(lengths, indices=nodes) for name, nodes in choices.items()}
    median, errors = np.median(tables["landmarks, random"]), []
    paths = Paths(lengths)
    for source in sources:
        true = paths.fill(np.array([source]), np.empty((1, lengths.shape[0])))[0]
        guesses = [(table[:, [source]] + table).min(0)[true > 0] for table in tables.values()]
        errors.append([np.mean(abs(guess / true[true > 0] - 1)) for guess in (*guesses, median)])
    return dict(zip([*tables, "the median"], np.mean(errors, 0).tolist(), strict=True))
