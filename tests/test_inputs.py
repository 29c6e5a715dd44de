"""Every form of data is understood, and bad input is refused by its cause."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import reference
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

import hilbert_nbdev as hb
from hilbert_nbdev.fit._losses.registry import LOSSES
from hilbert_nbdev.geometry._spaces.registry import GEOMETRIES

LINE = np.array([[0, 2, 5], [2, 0, 3], [5, 3, 0.0]])


def read_only(matrix):
    matrix.flags.writeable = False
    return matrix


@pytest.mark.parametrize(
    "convert",
    [
        np.ndarray.tolist,
        np.asfortranarray,
        read_only,
        pd.DataFrame,
        sparse.csr_array,
        sparse.coo_matrix,
        lambda matrix: matrix.astype(np.uint8),
        lambda matrix: pd.DataFrame(matrix).astype("Int64"),
        lambda matrix: torch.tensor(matrix, dtype=torch.bfloat16, requires_grad=True),
        hb.Dataset,
    ],
)
def test_every_form_of_matrix_gives_the_same_fit(hops, convert):
    assert np.array_equal(
        hb.embed(convert(hops.copy()), effort=0.05).coords, hb.embed(hops, effort=0.05).coords
    )


@pytest.mark.parametrize("convert", [np.asarray, np.triu, sparse.csr_array, sparse.lil_matrix, torch.tensor])
def test_an_adjacency_matrix_is_its_graph(club, hops, convert):
    assert np.array_equal(hb.Dataset(convert(nx.to_numpy_array(club)), kind="graph").distances(), hops)


@pytest.mark.parametrize("kind", ["graph", "distances", "similarities"])
def test_the_callers_matrix_is_not_changed(kind):
    matrix = LINE + 1e-9 * np.eye(3)
    hb.embed(matrix, kind=kind, effort=0.01)
    assert np.array_equal(matrix, LINE + 1e-9 * np.eye(3)) and matrix.flags.writeable


def test_labels_keep_their_order_and_types():
    labels = ("b", 3, (1, 2), "a")
    assert hb.embed(nx.path_graph(labels), effort=0.01).labels == labels
    frame = pd.DataFrame(LINE, index=list("zyx"), columns=list("zyx"))
    assert hb.embed(frame[list("xyz")]).distance("z", "x") == pytest.approx(5, rel=1e-3)


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(st.integers(1, 140), st.floats(0, 3), st.booleans(), st.sampled_from([[1], [2.5], [0, 1, 2.5]]))
def test_shortest_paths_agree_with_networkx(n, degree, directed, lengths):
    graph = nx.gnp_random_graph(n, degree / n, seed=n, directed=directed)
    for number, (_, _, attributes) in enumerate(graph.edges(data=True)):
        attributes["weight"] = lengths[number % len(lengths)]
    expected = np.full((n, n), np.inf)
    for source, reached in nx.all_pairs_dijkstra_path_length(graph):
        expected[source, list(reached)] = list(reached.values())
    assert np.array_equal(hb.Dataset(graph).distances(), expected)


@pytest.mark.filterwarnings("ignore:1 point.s. have no nearest neighbours")
@pytest.mark.parametrize("geometry", GEOMETRIES)
@pytest.mark.parametrize("loss", [name for name in LOSSES if name != "nonmetric"])
def test_one_point_two_points_and_identical_points(geometry, loss):
    assert hb.embed([[0]], geometry, 1, loss).pairwise().tolist() == [[0]]
    limit = 0.2 if loss == "neighbors" else 2e-3  # which is 0 only with strangers infinitely far
    for matrix in ([[0, 3], [3, 0]], [[0, 0, 2], [0, 0, 2], [2, 2, 0]]):
        assert hb.embed(matrix, geometry, 2, loss, effort=0.3).scores[loss] < limit
    assert not hb.embed(np.zeros((3, 3)), geometry, 2, loss, effort=0.3).pairwise().any()


@pytest.mark.parametrize("loss", [name for name in LOSSES if name != "nonmetric"])
@pytest.mark.parametrize("solver", ["numba", "torch"])
def test_a_graph_in_pieces(loss, solver):
    graph = nx.disjoint_union_all([nx.cycle_graph(5), nx.path_graph(4), nx.empty_graph(1)])
    with pytest.warns(hb.InputWarning, match="3 pieces.*Nothing is known of 9") as caught:
        fit = hb.embed(graph, loss=loss, solver=solver, effort=0.2)
    assert caught[0].filename == __file__
    assert np.array_equal(np.isinf(fit.pairwise()), np.isinf(nx.floyd_warshall_numpy(graph)))
    assert {label for label, _ in fit.neighbors(5, k=9)} == {6, 7, 8}
    assert fit.scores[loss] < 0.15


@pytest.mark.parametrize("missing", [np.nan, np.inf])
def test_missing_pairs_are_left_out(hops, missing):
    hops[hops == 3] = missing
    fit = hb.embed(hops, effort=0.2)
    assert fit.scores["stress"] == pytest.approx(reference.stress(fit.pairwise(), hops))


def test_gaps_in_sparse_and_masked_distances_are_missing():
    gappy = np.where(LINE == 5, 0, LINE)
    for data in (sparse.csr_array(gappy), np.ma.masked_equal(LINE, 5)):
        assert np.isnan(hb.Dataset(data, kind="distances").distances()).sum() == 2


def test_funk_keeps_direction_and_the_others_warn():
    ring = nx.cycle_graph(4, create_using=nx.DiGraph)
    fit = hb.embed(ring, "funk")
    assert (fit.distance(0, 1), fit.distance(1, 0)) == pytest.approx((1, 3), abs=0.05)
    with pytest.warns(hb.InputWarning, match="direction is lost"):
        assert hb.embed(ring, "hilbert").distance(1, 0) == pytest.approx(1, abs=0.05)


def test_similarities_may_have_any_size():
    plain, huge = (hb.embed(size / (1 + LINE), kind="similarities", effort=0.1) for size in (1, 2.0**1023))
    assert plain.scores == huge.scores


def twins(gap):
    points = np.random.default_rng(0).normal(size=(120, 3))
    points[:20] = points[20:40] + gap
    return reference.DISTANCES["euclidean"](points)


@pytest.mark.parametrize("geometry", ["euclidean", "hyperboloid"])
@pytest.mark.parametrize("gap", [0, 1e-4])
def test_very_near_pairs_do_not_drown_out_the_others(geometry, gap):
    assert hb.embed(twins(gap), geometry, 3, "distortion").scores["distortion"] < 1e-3


def test_pairs_too_near_to_resolve_warn():
    with pytest.warns(hb.InputWarning, match="40 distances are below a millionth"):
        hb.embed(twins(1e-9), loss="distortion", effort=0.01)


def test_rounding_noise_is_forgiven():
    noise = 1e-10 * np.random.default_rng(0).normal(size=(3, 3))
    assert hb.embed(LINE + noise).scores["distortion"] < 1e-3


@pytest.mark.parametrize(
    ("data", "options", "cause"),
    [
        (np.zeros((2, 3)), {}, "not square"),
        (np.ones(4), {}, "not square"),
        (sparse.csr_array((2, 3)), {"kind": "graph"}, "not square"),
        ([[0, 1], [1]], {}, "cannot be read as real numbers"),
        ([["a", "b"], ["c", "d"]], {"kind": "distances"}, "cannot be read as real numbers"),
        (LINE * 1j, {}, "complex"),
        ({"a": 1}, {}, "not dict"),
        (np.zeros((0, 0)), {}, "empty"),
        ([], {}, "empty"),
        (nx.Graph(), {}, "empty"),
        (nx.empty_graph(3), {}, "no edges"),
        (np.full((3, 3), np.nan), {}, "nothing to fit"),
        (np.eye(3), {"kind": "similarities"}, "nothing to fit"),
        (-LINE, {}, "negative, but row 0, column 1 holds -2"),
        (-LINE, {"kind": "similarities"}, "negative"),
        (np.where(LINE == 5, -1, np.where(LINE == 3, 1e9, LINE)), {}, "negative"),
        (nx.Graph([(0, 1, {"weight": -1})]), {}, "from 0 to 1 is negative"),
        (nx.Graph([(0, 1, {"weight": "far"})]), {}, "not a number"),
        (LINE + np.eye(3), {}, "zero diagonal.*similarities"),
        (LINE + np.triu(LINE), {}, "not symmetric.*funk"),
        (np.triu(LINE), {}, "one triangle"),
        (1e200 * LINE, {}, "Rescale"),
        (1 - np.eye(3), {}, "ambiguous"),
        (sparse.csr_array(np.where(LINE == 5, 0, LINE)), {}, "ambiguous"),
        (pd.DataFrame(LINE, list("aab"), list("aab")), {}, "'a' is used for more than one"),
        (pd.DataFrame(LINE, list("abc"), list("abd")), {}, "No column is labelled 'c'"),
        (nx.path_graph(3), {"kind": "distances"}, "is a graph"),
        (nx.path_graph(2), {"loss": "kl", "walk_steps": 2}, "No walk of 2 steps"),
        (hb.Dataset(LINE), {"kind": "graph"}, "of kind 'distances'"),
        (LINE, {"kind": "similarities", "loss": "stress"}, "needs distances"),
        (LINE, {"kind": "table"}, "Unknown kind"),
        (LINE, {"geometry": "hilbret"}, "Unknown geometry 'hilbret'.*Did you mean 'hilbert'"),
        (LINE, {"geometry": lambda x, y: (x - y).norm()}, r"\(5, 5\) tensor"),
        (LINE, {"geometry": lambda x: x}, "distance failed"),
        (LINE, {"geometry": lambda x, y: (x - y).log().sum(-1)}, "not finite"),
        (LINE, {"geometry": lambda x, y: (x - y).norm(dim=-1), "solver": "numba"}, "built-in"),
        (LINE, {"loss": "mse"}, "Unknown loss"),
        (LINE, {"solver": "jax"}, "Unknown solver"),
        (LINE, {"device": "abacus"}, "device 'abacus'"),
        (LINE, {"edge_weights": "big"}, "Unknown edge_weights"),
        (LINE, {"dim": 0}, "dim must be"),
        (LINE, {"dim": 2.5}, "dim must be"),
        (LINE, {"seed": -1}, "seed must be"),
        (LINE, {"effort": 0}, "effort must be"),
        (LINE, {"threads": 0}, "threads must be"),
        (LINE, {"walk_steps": 0}, "walk_steps must be"),
        (LINE, {"callback": 3}, "callback must be"),
        (LINE, {"scale": 2}, "is a norm"),
        (LINE, {"scale": -1, "geometry": "funk"}, "scale must be"),
        (LINE, {"pair_weights": np.ones((2, 2))}, "pair_weights needs"),
        (LINE, {"pair_weights": np.ones(3)}, "pair_weights is not square"),
        (LINE, {"pair_weights": -np.ones((3, 3))}, "negative"),
        (LINE, {"pair_weights": np.zeros((3, 3))}, "nothing to fit"),
        (LINE, {"pair_weights": np.ones((3, 3)), "loss": "kl"}, "not to kl"),
        (LINE, {"init": np.zeros((3, 10))}, r"shape \(3, 11\)"),
        (LINE, {"init": np.full((3, 11), np.nan)}, "init must be finite"),
    ],
)
def test_bad_input_is_refused_by_its_cause(data, options, cause):
    with pytest.raises(hb.InputError, match=cause):
        hb.embed(data, **options)
