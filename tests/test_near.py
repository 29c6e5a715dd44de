"""Near pairs: their scores, and the solver that attends to them."""

import networkx as nx
import numpy as np
import pytest
import torch
from conftest import quick
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import KDTree

import hilbert_nbdev as hb
from hilbert_nbdev.data._graphs import nearby
from hilbert_nbdev.data._sources.streamed import Streamed
from hilbert_nbdev.geometry._spaces.registry import GEOMETRIES


def town(side, kind=nx.Graph):
    graph, rng = kind(nx.grid_2d_graph(side, side)), np.random.default_rng(0)
    nx.set_edge_attributes(graph, {street: rng.lognormal(0, 0.7) for street in graph.edges}, "weight")
    return graph


TOWN, VILLAGE = hb.Dataset(town(30)), hb.Dataset(town(14))


def by_sorting(modelled, true):
    "Both scores, straight from their definitions, for distances without ties."
    modelled, true = (np.where(np.isfinite(true), each, np.inf) for each in (modelled, true))
    np.fill_diagonal(modelled, np.inf), np.fill_diagonal(true, np.inf)
    errors, hits = [], []
    for found, real in zip(modelled, true, strict=True):
        nearest = real.argsort()[: min(10, np.isfinite(real).sum())]
        errors.append(np.mean(abs(found[nearest] / real[nearest] - 1)))
        hits.append(np.mean(real[found.argsort()[: len(nearest)]] <= real[nearest[-1]]))
    return np.mean(errors), np.mean(hits)


@pytest.mark.parametrize(
    ("n", "known", "kind"), [(80, 1, None), (6, 1, None), (80, 0.3, None), (80, 0.3, "pairs")]
)
def test_the_scores_are_what_they_are_said_to_be(n, known, kind):
    rng = np.random.default_rng(0)
    true, kept = (
        hb.Dataset(rng.random((n, 4)), "features").distances(),
        np.triu(rng.random((n, n)) < known, 1),
    )
    true[~(kept | kept.T)] = np.nan
    data = np.c_[(*kept.nonzero(), true[kept])] if kind else true
    fit = hb.embed(data, dim=2, kind=kind, sampled=bool(kind), effort=0.05)
    assert (fit.scores["near_distortion"], fit.scores["recall"]) == pytest.approx(
        by_sorting(fit.pairwise(), true)
    )


def test_ties_and_twins_do_not_cost_an_exact_fit_anything():
    places = np.r_[np.mgrid[:6, :6].reshape(2, -1).T, [[0, 0]] * 12]
    fit = hb.embed(places, "l1", 2, kind="features", metric="cityblock")
    assert fit.scores["near_distortion"] < 1e-3 and fit.scores["recall"] == 1


@quick(40)
@given(n=st.integers(1, 60), degree=st.floats(0, 8), most=st.integers(1, 70), seed=st.integers(0, 99))
def test_the_nearest_nodes_agree_with_scipy(n, degree, most, seed):
    rng = np.random.default_rng(seed)
    graph = sparse.csr_array(rng.random((n, n)) < degree / n, dtype=float)
    graph.data = rng.integers(0, 4, graph.nnz) / 2
    found, distances = nearby(graph, most)(np.arange(n))
    assert np.array_equal(distances[:, :n], np.sort(whole := dijkstra(graph))[:, :most])
    assert np.array_equal(
        np.take_along_axis(whole, found, 1)[distances < np.inf], distances[distances < np.inf]
    )


def test_many_streamed_points_find_near_partners_in_a_sample():
    class Line(Streamed):
        identity = None

        def rows(self, rows):
            return abs(np.arange(self.n)[rows, None] - np.arange(self.n, dtype=float))

    found, distances = Line(17_000).nearby(100)(points := np.arange(100, 200))
    assert np.allclose(distances, abs(found - points[:, None]), rtol=1e-5)
    assert (np.diff(distances) >= 0).all() and distances.min() > 0 and distances.max() < 70


@pytest.mark.parametrize("sampled", [False, True])
def test_more_dimensions_help_at_every_scale(sampled):
    few, many = (
        hb.embed(TOWN, dim=dim, loss="distortion", effort=0.3, sampled=sampled).scores for dim in (7, 31)
    )
    assert many["distortion"] < few["distortion"] / 2 and many["recall"] > few["recall"]
    assert many["near_distortion"] < min(0.04, few["near_distortion"] / 2)


@pytest.mark.parametrize("geometry", GEOMETRIES)
def test_near_moves_the_balance_on_any_number_of_threads(geometry):
    plain, usual, near, again = (
        hb.embed(VILLAGE, geometry, 4, "distortion", near=near, effort=0.2, threads=threads)
        for near, threads in ((0, 1), (None, 1), (1, 1), (1, 3))
    )
    assert np.array_equal(near.coords, again.coords)
    assert near.scores["near_distortion"] < 0.9 * plain.scores["near_distortion"]
    assert usual.scores["distortion"] < 1.1 * plain.scores["distortion"]


def test_near_applies_to_one_way_streets_pair_lists_and_an_own_geometry():
    points = np.random.default_rng(0).random((300, 4))
    distances, others = KDTree(points).query(points, k=range(2, 42))
    pairs = np.c_[np.arange(300).repeat(40), others.ravel(), distances.ravel()]
    for options in (
        {"data": town(14, nx.DiGraph), "geometry": "funk"},
        {"data": pairs, "kind": "pairs", "sampled": True},
        {"data": VILLAGE, "geometry": lambda x, y: torch.linalg.vector_norm(x - y, dim=-1)},
    ):
        plain, near = (
            hb.embed(**options, dim=3, loss="distortion", near=each, effort=0.2) for each in (0, 1)
        )
        assert near.scores["near_distortion"] < 0.97 * plain.scores["near_distortion"]


def test_a_fine_fit_is_not_spoiled_by_refitting_it():
    fine = hb.embed(TOWN, dim=31, loss="distortion", effort=0.3)
    again = hb.embed(TOWN, dim=31, loss="distortion", effort=0.002, init=fine).scores
    assert all(again[name] < 1.1 * fine.scores[name] for name in ("distortion", "near_distortion"))


@pytest.mark.parametrize("share", [0.1, 0.6, 0.97, 1])
@pytest.mark.parametrize("data", [TOWN, VILLAGE], ids=["from noise", "refined"])
def test_either_stage_resumes_to_the_same_digits(tmp_path, data, share):
    options, reports = dict(data=data, dim=31, loss="distortion", effort=0.1), []
    whole = hb.embed(**options, callback=reports.append)
    assert len({now.steps for now in reports}) == 1 and reports[-1].step == reports[-1].steps
    hb.embed(
        **options,
        checkpoint=(path := tmp_path / "state.npz"),
        callback=lambda now: now.step >= share * now.steps,
    )
    resumed = hb.embed(**options, checkpoint=path)
    assert np.array_equal(resumed.coords, whole.coords) and resumed.history == whole.history
    with pytest.raises(hb.InputError, match="differs in its near"):
        hb.embed(**options, checkpoint=path, near=1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        *(({"loss": "distortion", "near": bad}, "from 0 to 1") for bad in (-0.1, 2, np.nan, "0.5", True)),
        ({"loss": "kl", "near": 0.5}, "only to stress, distortion"),
    ],
)
@pytest.mark.parametrize("call", [hb.embed, hb.compare])
def test_a_bad_near_is_refused(club, call, options, message):
    with pytest.raises(hb.InputError, match=message):
        call(club, **options)


def test_compare_and_the_estimator_take_near():
    fit = hb.embed(VILLAGE, dim=3, loss="distortion", near=1, effort=0.1)
    result = hb.compare(VILLAGE, "hilbert", 3, "distortion", 1, near=1, effort=0.1, jobs=1)
    assert result.table[list(fit.scores)].iloc[0].to_dict() == dict(fit.scores)
    assert "near_distortion" in repr(result)
    model = hb.Embedder(3, loss="distortion", metric="precomputed", near=1, effort=0.1)
    assert np.array_equal(model.fit_transform(VILLAGE.distances()), fit.coords)


def test_a_short_trial_does_not_leave_flat_data_in_a_curved_space():
    points = np.random.default_rng(0).random((300, 2))
    assert (
        hb.embed(points, "hyperboloid", 10, "distortion", kind="features", near=0).scores["distortion"] < 2e-4
    )
