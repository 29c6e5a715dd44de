"""The neighbour loss, for every kind of data and both solvers."""

import os

import networkx as nx
import numpy as np
import pytest
import torch
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.datasets import load_digits
from sklearn.manifold import trustworthiness

import hilbert_nbdev as hb
from hilbert_nbdev.data._kinds.form import Request
from hilbert_nbdev.data._sources import neighbours
from hilbert_nbdev.data._sources.source import GROUP
from hilbert_nbdev.geometry._spaces.registry import GEOMETRIES

GROUPS = np.arange(160) % 4
ROWS = 4 * np.eye(4, 6)[GROUPS] + np.random.default_rng(0).normal(0, 0.5, (160, 6))
DISTANCES = cdist(ROWS, ROWS)


def mapped(data, geometry="hilbert", dim=2, effort=0.2, **options):
    return hb.embed(data, geometry, dim, "neighbors", effort=effort, **options)


def targets(data, kind, count=5, **options):
    return hb.Dataset(data, kind, **options)._form.neighbours(Request(n_neighbors=count)).rows(slice(None))


def shares(distances, count=5):
    ranks = (distances + np.diag(np.full(len(distances), np.inf))).argsort(1).argsort(1) + 1
    weights = np.where(ranks <= count, ranks**-0.5, 0)
    return (weights + weights.T) / (weights + weights.T).sum(1, keepdims=True)


def test_every_kind_of_data_gives_the_same_lists(tmp_path):
    np.save(tmp_path / "distances.npy", DISTANCES)
    complete = nx.from_numpy_array(DISTANCES)
    for data, kind, options in [
        (ROWS, "features", {}),
        (sparse.csr_array(ROWS), "features", {}),
        (ROWS, "features", {"metric": lambda x, y: np.sqrt((x - y) @ (x - y))}),
        (DISTANCES, "distances", {}),
        (np.where(np.tri(160), DISTANCES, np.nan), "distances", {}),
        (np.load(tmp_path / "distances.npy", mmap_mode="r"), "distances", {}),
        (1 / (1 + DISTANCES), "similarities", {}),
        (list(complete.edges(data="weight")), "pairs", {}),
        (complete, "graph", {}),
    ]:
        np.testing.assert_allclose(targets(data, kind, **options), shares(DISTANCES), err_msg=kind)
    ranges = np.ptp(ROWS[:, None] - ROWS, axis=2)
    np.testing.assert_allclose(targets(np.exp(ROWS), "compositions"), shares(ranges))


def test_sparse_similarities_stay_sparse_and_scores_become_estimates():
    n = 12_000
    bands = sparse.diags_array([1.0, 2, 3, 3, 2, 1], offsets=[-3, -2, -1, 1, 2, 3], shape=(n, n))
    source = hb.Dataset(bands.tocsr(), "similarities")._form.neighbours(Request(n_neighbors=2))
    assert source.rows(np.array([500]))[0].nonzero()[0].tolist() == [499, 501]
    assert source.estimated_from == 256


@pytest.mark.parametrize(("metric", "columns"), [("euclidean", 3), ("cosine", 12), ("correlation", 12)])
def test_the_search_by_products_is_exact(monkeypatch, metric, columns):
    monkeypatch.setattr(neighbours, "_FEW_ROWS", 0)
    rows = 3 + np.random.default_rng(0).normal(size=(300, columns))
    np.testing.assert_allclose(targets(rows, "features", metric=metric), shares(cdist(rows, rows, metric)))
    if metric == "cosine":
        rows[299] = 0
        with pytest.raises(hb.InputError, match="from 299 is not defined"):
            targets(rows, "features", metric=metric)


def test_ties_fall_the_same_way_on_any_number_of_threads():
    form = hb.Dataset(np.random.default_rng(0).integers(2, size=(4200, 10)), "features")._form
    one, three = (form.neighbours(Request(threads=threads)).graph for threads in (1, 3))
    assert (one != three).nnz == 0 and not one.diagonal().any()


SLOW = pytest.mark.skipif("HILBERT_SLOW_TESTS" not in os.environ, reason="pynndescent compiles for minutes")


@pytest.mark.parametrize(
    ("convert", "kind", "metric"),
    [
        (lambda rows: 1e40 * rows, "features", "cityblock"),
        (lambda rows: 1e9 + rows, "features", "euclidean"),
        (np.exp, "features", "correlation"),
        (np.exp, "features", "chebyshev"),
        (np.exp, "compositions", "braycurtis"),
        (np.exp, "compositions", "hellinger"),
        pytest.param(np.exp, "compositions", "hilbert", marks=SLOW),
        pytest.param(sparse.csr_array, "features", "cosine", marks=SLOW),
    ],
)
def test_the_approximate_search_finds_the_nearest(monkeypatch, convert, kind, metric):
    data = convert(np.random.default_rng(0).normal(size=(2000, 10)))
    exact = targets(data, kind, metric=metric) > 0
    monkeypatch.setattr(neighbours, "_FEW_ROWS", 0)
    monkeypatch.setattr(neighbours, "_MOST_BY_ROWS", 0)
    monkeypatch.setattr(neighbours, "_MOST_BY_PRODUCTS", 0)
    monkeypatch.setattr(neighbours, "nearest_in", None)
    first, second = (targets(data, kind, metric=metric) for _ in range(2))
    assert np.mean(first[exact] > 0) > 0.98 and np.array_equal(first, second)


def test_the_index_ranks_by_jaccard_on_any_number_of_threads():
    rows = 3.0 * (np.random.default_rng(0).random((5000, 24)) < 0.4)
    one, three = (neighbours._by_hnsw(rows, "jaccard", 6, threads) for threads in (1, 3))
    true = cdist(rows[:300], rows, "jaccard")
    assert np.mean(np.take_along_axis(true, one[:300], 1) == np.sort(true)[:, :6]) > 0.95
    assert np.array_equal(one, three)


def test_a_graph_with_hubs_is_ranked_in_ten_dimensions():
    fit = mapped(nx.barabasi_albert_graph(500, 2, seed=0), dim=10, effort=0.5)
    assert fit.scores["map"] > 0.99 and fit.estimated_from is None


@pytest.mark.filterwarnings("ignore:.*have no path")
def test_funk_keeps_the_direction_of_links():
    graph = nx.gnm_random_graph(60, 180, seed=0, directed=True)
    distances, (a, b) = mapped(graph, "funk", 10).pairwise(), np.array(graph.edges).T
    assert np.mean(distances[a, b] < distances[b, a]) > 0.9


def test_digits_keep_their_neighbours_and_new_ones_join_them():
    rows, digits = load_digits(return_X_y=True)
    model = hb.Embedder(loss="neighbors", effort=0.5).fit(rows[:900])
    fitted = model.result_.pairwise()
    assert trustworthiness(rows[:900], model.embedding_) > 0.98
    assert np.mean(digits[fitted.argsort(1)[:, 1]] == digits[:900]) > 0.97
    new = model.result_.distances_from(model.transform(rows[900:1000]))
    assert np.mean(digits[new.argmin(1)] == digits[900:1000]) > 0.9
    assert np.array_equal(model.transform(rows[:5]), model.embedding_[:5])


def test_anchors_that_share_strangers_come_from_all_over_a_sorted_table():
    source = hb.Dataset(nx.ring_of_cliques(8, 64))._form.neighbours(Request())
    anchors = np.concatenate([draw().anchors[:, 0] for draw in source.batches(seed=0, size=128)])
    assert sorted(anchors) == list(range(512))
    assert all(len(set(group // 64)) == 8 for group in anchors.reshape(-1, GROUP))


def test_clusters_stay_whole_and_in_one_piece():
    fit = mapped(ROWS, kind="features", n_neighbors=5)
    assert np.isfinite(distances := fit.pairwise()).all()
    assert np.mean(GROUPS[distances.argsort(1)[:, :20]] == GROUPS[:, None]) > 0.95


def chebyshev(x, y):
    return torch.amax((x - y).abs(), dim=-1)


@pytest.mark.parametrize("geometry", [*GEOMETRIES, chebyshev])
def test_new_rows_land_in_their_cluster(geometry):
    fit = mapped(DISTANCES[:-4, :-4], geometry, n_neighbors=8)
    new = DISTANCES[-4:, :-4]
    points = fit.transform(new)
    assert (GROUPS[fit.distances_from(points).argmin(1)] == GROUPS[-4:]).all()
    assert np.array_equal(fit.transform(1 / new, kind="similarities"), points)


def test_a_new_node_lands_by_its_links():
    graph = nx.grid_2d_graph(8, 8)
    links, hops = set(graph[3, 3]), nx.single_source_shortest_path_length(graph, (3, 3))
    graph.remove_node((3, 3))
    point = (fit := mapped(graph, dim=10)).transform(dict.fromkeys(links, 1))
    assert {fit.labels[row] for row in fit.distances_from(point[None])[0].argsort()[:4]} == links
    assert np.array_equal(fit.transform({node: hops[node] for node in graph}), point)


def test_a_saved_map_remembers_how_many_neighbours(tmp_path):
    fit = mapped(DISTANCES[1:, 1:], n_neighbors=np.int64(4))
    fit.save(tmp_path / "map.npz")
    row = DISTANCES[0, 1:]
    only_four = np.where(row <= np.sort(row)[3], row, np.nan)
    assert np.array_equal(hb.load(tmp_path / "map.npz").transform(row), fit.transform(only_four))


@pytest.mark.parametrize("share", [0.1, 0.6])
def test_a_stopped_fit_resumes_exactly(tmp_path, share):
    path, whole = tmp_path / "state.npz", mapped(DISTANCES)
    mapped(DISTANCES, checkpoint=path, callback=lambda progress: progress.step > share * progress.steps)
    resumed = mapped(DISTANCES, checkpoint=path)
    assert np.array_equal(resumed.coords, whole.coords) and resumed.scores == whole.scores
    with pytest.raises(hb.InputError, match="n_neighbors"):
        mapped(DISTANCES, checkpoint=path, n_neighbors=3)


def test_held_out_links_are_hidden_both_ways_and_scored_against_strangers(club):
    train, test = hb.Dataset(club)._form.neighbours(Request()).split(0.2)
    seen, (_, hidden, weights, _) = train.rows(slice(None)) > 0, test.block(slice(None))
    assert np.array_equal(seen ^ (hidden > 0), nx.to_numpy_array(club) > 0) and (seen == seen.T).all()
    assert hidden.any() and not weights[seen].any()


def test_compare_scores_each_dimension_as_embed_does():
    options = dict(loss="neighbors", kind="features", n_neighbors=6, effort=0.1)
    result = hb.compare(ROWS, ["l1"], [2, 5], seeds=1, jobs=1, **options)
    assert result.table.neighbors[1] == hb.embed(ROWS, "l1", 5, **options).scores["neighbors"]
    table = hb.compare(ROWS, ["l1"], 5, seeds=1, jobs=1, holdout=0.1, **options).table
    assert table.neighbors[0] < table.held_out[0] < np.log(160)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_neighbors": 159}, "no other points among 160"),
        ({"n_neighbors": 0}, "n_neighbors"),
        ({"n_neighbors": 5, "loss": "stress"}, "applies to loss='neighbors'"),
        ({"pair_weights": DISTANCES}, "need all pairs"),
        ({"solver": hb.PaperRecipe(0.1)}, "need all pairs"),
        ({"data": [(0, 1, 1, 1), (1, 2, 1, 0.5)], "kind": "pairs"}, "weights of pairs"),
    ],
)
def test_what_does_not_apply_is_refused(options, message):
    with pytest.raises(hb.InputError, match=message):
        hb.embed(**{"data": DISTANCES, "loss": "neighbors"} | options)
