"""Fits are right: true scores, known answers, and the same result every time."""

import random
from concurrent.futures import ThreadPoolExecutor

import networkx as nx
import numpy as np
import pytest
import reference
import torch

import hilbert_nbdev as hb
from hilbert_nbdev.fit._losses.registry import LOSSES
from hilbert_nbdev.geometry._spaces.registry import GEOMETRIES

each_geometry = pytest.mark.parametrize("geometry", GEOMETRIES)
each_loss = pytest.mark.parametrize("loss", [name for name in LOSSES if name != "nonmetric"])
each_solver = pytest.mark.parametrize("solver", ["numba", "torch"])


def known_distances(name, n, dim, seed=0):
    geometry = GEOMETRIES[name]
    parameters = np.random.default_rng(seed).normal(size=(n, geometry.n_parameters(dim)))
    return reference.DISTANCES[name](geometry.chart(parameters))


@each_geometry
@each_loss
@each_solver
def test_scores_are_those_of_the_coordinates(club, hops, geometry, loss, solver):
    fit = hb.embed(club, geometry, 4, loss, solver=solver, effort=0.1)
    fitted, adjacency = reference.modelled(fit), nx.to_numpy_array(club)

    def scores(fitted):
        if loss == "neighbors":
            return {"neighbors": reference.neighbors(fitted, adjacency, tail=3)}
        if loss == "kl":
            return {"kl": reference.kl(fitted, reference.walk(adjacency, 5))}
        plain = {"stress": reference.stress(fitted, hops), "distortion": reference.distortion(fitted, hops)}
        return plain | reference.near_scores(fit.pairwise(), hops)

    # Members with the same friends can land within rounding of each other, which moves their ranks.
    ranking = reference.mean_average_precision(fit.pairwise(), adjacency)
    assert dict(fit.scores) == pytest.approx(scores(fitted) | {"map": ranking}, rel=1e-5)
    assert fit.scores[loss] < 0.5 * scores(0 * fitted)[loss]
    assert fit.history[-1] == pytest.approx(fit.scores[loss], rel=0.25)
    assert fit.coords.dtype == np.float64 and fit.coords.shape == (34, GEOMETRIES[geometry].n_coordinates(4))
    assert fit.scale == 1 or geometry in ("funk", "hyperboloid", "sphere")
    if GEOMETRIES[geometry].model == "simplex":
        np.testing.assert_allclose(fit.coords.sum(1), 0, atol=1e-9)
    if geometry == "hyperboloid":
        np.testing.assert_allclose(fit.coords[:, 0] ** 2, 1 + (fit.coords[:, 1:] ** 2).sum(1))


@each_geometry
@pytest.mark.parametrize("dim", [2, 5])
@pytest.mark.parametrize("loss", ["stress", "distortion"])
def test_points_of_a_geometry_are_recovered_in_it(geometry, dim, loss):
    fit = hb.embed(known_distances(geometry, 60, dim), geometry, dim, loss)
    assert fit.scores["distortion"] < 1e-3
    assert fit.scale == pytest.approx(1, rel=0.02)


@each_geometry
def test_the_torch_trainer_recovers_them_too(geometry):
    fit = hb.embed(known_distances(geometry, 30, 3), geometry, 3, solver="torch", effort=0.5)
    assert fit.scores["distortion"] < 5e-3


@each_geometry
def test_similarities_of_known_points_are_recovered(geometry):
    distances = known_distances(geometry, 40, 3)
    fit = hb.embed(np.exp(-((distances / distances.mean()) ** 2)), geometry, 3, kind="similarities")
    assert fit.loss == "kl" and fit.scores["kl"] < 1e-3


@each_loss
@each_solver
def test_aitchison_and_euclidean_reach_the_same_loss(club, loss, solver):
    fits = [hb.embed(club, name, 6, loss, solver=solver, effort=0.2) for name in ("aitchison", "euclidean")]
    assert fits[0].scores[loss] == pytest.approx(fits[1].scores[loss], rel=1e-2)


@each_geometry
@pytest.mark.parametrize("factor", [1000, 1e-30])
def test_units_do_not_matter(hops, geometry, factor):
    plain, scaled = (hb.embed(matrix, geometry, 3, "distortion") for matrix in (hops, factor * hops))
    assert scaled.scores["distortion"] == pytest.approx(plain.scores["distortion"], rel=1e-6)


@each_geometry
@each_loss
def test_the_thread_count_does_not_matter(geometry, loss):
    graph = nx.barabasi_albert_graph(600, 2, seed=0)
    one, two, three = (hb.embed(graph, geometry, 3, loss, effort=0.03, threads=n) for n in (1, 2, 3))
    assert np.array_equal(one.coords, two.coords) and np.array_equal(one.coords, three.coords)
    assert (one.scale, one.history) == (two.scale, two.history)


@pytest.mark.parametrize("geometry", ["hilbert", "hyperboloid"])
def test_the_thread_count_does_not_matter_to_torch(geometry):
    graph, before, fits = nx.barabasi_albert_graph(600, 2, seed=0), torch.get_num_threads(), []
    try:
        for threads in (1, 2):
            torch.set_num_threads(threads)
            fits.append(hb.embed(graph, geometry, solver="torch", effort=0.02))
    finally:
        torch.set_num_threads(before)
    assert np.array_equal(fits[0].coords, fits[1].coords)


def test_fits_in_parallel_threads_do_not_disturb_each_other():
    graph = nx.barabasi_albert_graph(300, 2, seed=0)
    with ThreadPoolExecutor(4) as pool:
        fits = list(pool.map(lambda seed: hb.embed(graph, seed=seed, effort=0.1), [0, 1, 0, 1]))
    assert np.array_equal(fits[0].coords, fits[2].coords) and np.array_equal(fits[1].coords, fits[3].coords)
    assert not np.allclose(fits[0].coords, fits[1].coords)


@pytest.mark.parametrize("solver", ["numba", "torch", hb.PaperRecipe(0.1)])
def test_no_global_generator_is_touched(club, solver):
    def states():
        legacy = np.random.get_state()  # noqa: NPY002
        return random.getstate(), legacy[1].tolist(), legacy[2], torch.get_rng_state().tolist()

    before = states()
    hb.embed(club, solver=solver, effort=0.01)
    assert states() == before


BA, ER = nx.barabasi_albert_graph(200, 2, seed=0), nx.gnp_random_graph(200, 0.2, seed=0)
POINTS = reference.DISTANCES["euclidean"](np.random.default_rng(0).normal(size=(100, 100)))


@pytest.mark.parametrize(
    ("geometry", "loss", "limits"),
    [
        ("hilbert", "stress", {"BA": 0.118, "ER": 0.115, "points": 0.25}),
        ("hilbert", "kl", {"BA": 0.20, "ER": 0.00032}),
        ("l1", "stress", {"BA": 0.100}),
        ("hyperboloid", "stress", {"BA": 0.135, "ER": 0.130, "points": 0.28}),
    ],
)
def test_the_defaults_keep_their_quality(geometry, loss, limits):
    for name, limit in limits.items():
        assert (
            hb.embed({"BA": BA, "ER": ER, "points": POINTS}[name], geometry, 10, loss).scores[loss] <= limit
        )


@pytest.mark.parametrize("geometry", ["hilbert", "aitchison", "l1"])
def test_a_normed_embedding_is_centred(club, geometry):
    np.testing.assert_allclose(hb.embed(club, geometry).coords.mean(0), 0, atol=1e-12)


def test_a_hyperboloid_with_a_fitted_scale_can_be_flat():
    grid = nx.grid_2d_graph(12, 12)
    curved, flat = (hb.embed(grid, name, 2).scores["stress"] for name in ("hyperboloid", "euclidean"))
    assert curved <= 1.001 * flat


def test_a_fit_to_few_pairs_gets_more_steps():
    distances = known_distances("euclidean", 300, 3)
    kept = np.triu(np.random.default_rng(0).random((300, 300)) < 0.05)
    reports = []
    fit = hb.embed(np.where(kept | kept.T, distances, np.nan), "euclidean", 3, callback=reports.append)
    assert reports[-1].steps > 6000
    assert reference.distortion(fit.pairwise(), distances) < 0.01
