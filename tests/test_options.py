"""The arguments of `embed` do what they say."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import reference
import torch

import hilbert_nbdev as hb
from hilbert_nbdev.geometry._spaces.registry import GEOMETRIES

each_solver = pytest.mark.parametrize(
    "solver", ["numba", "torch", hb.PaperRecipe(0.05, epochs=1000)], ids=str
)


@pytest.mark.parametrize(("meaning", "expected"), [("length", 4), ("strength", 0.25), ("ignore", 1)])
def test_edge_weights(meaning, expected):
    fit = hb.embed(nx.Graph([("a", "b", {"weight": 4}), ("b", "c", {"weight": 1})]), edge_weights=meaning)
    assert fit.distance("a", "b") == pytest.approx(expected, rel=1e-2)


@pytest.mark.parametrize("steps", [1, 2, 5])
def test_a_walk_follows_the_strengths(steps):
    graph = nx.karate_club_graph()
    fit = hb.embed(graph, loss="kl", edge_weights="strength", walk_steps=steps, effort=0.1)
    walk = reference.walk(nx.to_numpy_array(graph), steps)
    assert fit.scores["kl"] == pytest.approx(reference.kl(fit.pairwise(), walk))


def test_kl_on_distances_uses_their_heat_kernel(hops):
    fit = hb.embed(hops, loss="kl", dim=2, effort=0.1)
    kernel = np.exp(-(hops**2) / (hops[hops > 0] ** 2).mean())
    assert fit.scores["kl"] == pytest.approx(reference.kl(fit.pairwise(), kernel))


@each_solver
def test_pair_weights_steer_the_fit_and_weight_the_scores(hops, solver):
    weights = np.where(hops == 1, 30.0, 1.0)
    plain, weighted = (
        hb.embed(hops, dim=2, pair_weights=w, solver=solver, effort=0.1) for w in (None, weights)
    )
    assert weighted.scores["stress"] == pytest.approx(reference.stress(weighted.pairwise(), hops, weights))
    assert weighted.scores["distortion"] == pytest.approx(
        reference.distortion(weighted.pairwise(), hops, weights)
    )
    assert weighted.scores["stress"] < 0.9 * reference.stress(plain.pairwise(), hops, weights)


def test_equal_pair_weights_are_no_weights(hops):
    plain, weighted = (hb.embed(hops, pair_weights=w, effort=0.1) for w in (None, np.full_like(hops, 7)))
    assert np.array_equal(plain.coords, weighted.coords) and plain.scores == weighted.scores


def test_labelled_pair_weights_are_matched_by_label(club):
    weights = pd.DataFrame(np.random.default_rng(0).random((34, 34)), index=list(club), columns=list(club))
    in_order = weights.sort_index().sort_index(axis=1)  # its labels then read 0, 1, 2, ...
    fits = [
        hb.embed(club, pair_weights=w, effort=0.1) for w in (weights.to_numpy(), in_order, weights.iloc[::-1])
    ]
    assert fits[0].scores == fits[1].scores == fits[2].scores


@each_solver
@pytest.mark.parametrize("geometry", ["funk", "hyperboloid"])
def test_a_given_scale_is_kept(hops, geometry, solver):
    fit = hb.embed(hops, geometry, 5, scale=2, solver=solver, effort=0.2)
    assert fit.scale == 2
    assert fit.history[-1] == pytest.approx(reference.stress(reference.modelled(fit), hops), rel=0.2)


@pytest.mark.parametrize("solver", ["numba", "torch"])
def test_a_scale_too_small_for_the_hyperboloid_warns_and_stays_finite(hops, solver):
    with pytest.warns(hb.InputWarning, match="Raise the scale"):
        fit = hb.embed(1000 * hops, "hyperboloid", scale=1, solver=solver, effort=0.1)
    assert np.isfinite(fit.coords).all()


def test_effort_multiplies_the_steps(club):
    seen = {effort: [] for effort in (1, 0.5)}
    for effort, reports in seen.items():
        hb.embed(club, effort=effort, callback=reports.append)
    assert seen[1][-1].step == seen[1][-1].steps == 2 * seen[0.5][-1].steps


@each_solver
def test_a_callback_can_stop_the_fit(club, hops, solver):
    fit = hb.embed(club, dim=2, solver=solver, callback=lambda progress: True)
    assert len(fit.history) == 1 and fit.coords.shape == (34, 3)
    assert fit.scores["stress"] == pytest.approx(reference.stress(reference.modelled(fit), hops))


@pytest.mark.parametrize("progress", [True, False, None])
def test_the_progress_bar_goes_to_standard_error(club, capsys, progress):
    hb.embed(club, progress=progress)
    printed = capsys.readouterr()
    assert printed.out == "" and ("100%" in printed.err) == bool(progress)


@pytest.mark.parametrize("geometry", GEOMETRIES)
def test_init_continues_from_an_embedding_whatever_the_order(club, geometry):
    first = hb.embed(club, geometry, 3)
    reordered = nx.Graph()
    reordered.add_nodes_from(reversed(list(club)))
    reordered.add_edges_from([*club.edges, (0, "newcomer")])
    second = hb.embed(reordered, geometry, 3, init=first, effort=0.1)
    assert np.corrcoef(first.coords[:, -1], second.coords[33::-1, -1])[0, 1] > 0.9
    assert second.scores["stress"] < 1.3 * first.scores["stress"]


def test_init_takes_an_array_even_of_equal_points(hops):
    assert hb.embed(hops, "euclidean", 4, init=np.zeros((34, 4))).scores["distortion"] < 0.2


def sphere(x, y):
    x, y = (v / v.norm(dim=-1, keepdim=True) for v in (x, y))
    return 2 * torch.atan2((x - y).norm(dim=-1), (x + y).norm(dim=-1))


def test_a_geometry_of_ones_own_gets_a_scale_if_it_is_curved():
    fit = hb.embed(nx.cycle_graph(12), sphere, dim=3, effort=0.5)
    assert fit.geometry == "sphere" and fit.scores["distortion"] < 0.02
    assert fit.scale == pytest.approx(12 / (2 * np.pi), rel=0.05)
    assert fit.distance(0, 6) == pytest.approx(6, rel=0.05)


def test_a_norm_of_ones_own_fits_like_the_built_in_one(club):
    own = hb.embed(club, lambda x, y: (x - y).norm(dim=-1), effort=0.3)
    assert own.scale == 1
    assert own.scores["stress"] == pytest.approx(hb.embed(club, "euclidean").scores["stress"], rel=0.02)


def test_torch_fits_inside_no_grad(club):
    with torch.no_grad():
        assert hb.embed(club, solver="torch", device="cpu", effort=0.1).scores["distortion"] < 0.1


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
@pytest.mark.parametrize("geometry", GEOMETRIES)
def test_a_gpu_fits_like_the_cpu(club, geometry):
    on_gpu, on_cpu = (hb.embed(club, geometry, solver="torch", device=d, effort=0.3) for d in ("cuda", "cpu"))
    assert on_gpu.scores["stress"] == pytest.approx(on_cpu.scores["stress"], rel=0.3)


def test_the_papers_recipe_is_plain_adam(hops):
    fit = hb.embed(hops, "hilbert", 3, solver=hb.PaperRecipe(0.05, epochs=5), seed=3)
    rng, target = np.random.default_rng(3), torch.tensor(hops)
    x = torch.tensor(rng.normal(0, 0.5, (34, 4)), requires_grad=True)  # four variances of 1/4
    adam = torch.optim.Adam([x], lr=0.05)
    for _ in range(5):
        for rows in torch.tensor(rng.permutation(34)).split(16):
            adam.zero_grad()
            gaps = x[rows, None] - x
            ((gaps.amax(-1) - gaps.amin(-1) - target[rows]) ** 2).mean().backward()
            adam.step()
    np.testing.assert_allclose(fit.coords, (x - x.mean(1, keepdim=True)).detach(), atol=1e-4)


@pytest.mark.parametrize("geometry", GEOMETRIES)
@pytest.mark.parametrize("loss", ["stress", "kl"])
def test_the_papers_recipe_fits_every_geometry_at_scale_1(club, geometry, loss):
    fit = hb.embed(club, geometry, 5, loss, solver=hb.PaperRecipe(0.05, epochs=40))
    assert fit.scale == 1 and fit.scores[loss] < 0.7 * fit.history[0]


def test_the_papers_recipe_stops_early(club):
    history = hb.embed(club, solver=hb.PaperRecipe(0.3, patience=5)).history
    assert np.argmin(history) == len(history) - 6


@pytest.mark.parametrize("rate", [1e3, 1e30])
@pytest.mark.parametrize("geometry", ["hilbert", "hyperboloid"])
def test_a_run_that_diverges_says_so(club, geometry, rate):
    with pytest.raises(hb.DivergenceError, match="diverged"):
        hb.embed(club, geometry, solver=hb.PaperRecipe(rate, epochs=20))


def test_a_distance_with_no_gradient_at_zero_works(club):
    fit = hb.embed(club, lambda x, y: ((x - y) ** 2).sum(-1).sqrt(), effort=0.1)
    assert fit.scores["stress"] == pytest.approx(hb.embed(club, "euclidean").scores["stress"], rel=0.05)
    assert fit.distance(0, 0) == 0


def test_a_distance_with_a_nan_gradient_diverges(club):
    with pytest.raises(hb.DivergenceError, match="diverged"):
        hb.embed(club, lambda x, y: ((x - y).abs() + (0 * x).sqrt()).sum(-1), effort=0.1)
