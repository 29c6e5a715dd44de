"""A non-metric fit keeps the order of the dissimilarities, and restarts say how far to trust any fit."""

import pickle

import networkx as nx
import numpy as np
import pytest
from conftest import vegan
from scipy.optimize import minimize
from scipy.spatial.distance import pdist, squareform
from sklearn.isotonic import IsotonicRegression

import hilbert_nbdev as hb
from hilbert_nbdev.data._sources.pair_list import dense_ranks, ranked
from hilbert_nbdev.data._sources.source import Matrix
from hilbert_nbdev.fit._losses.nonmetric import disparities
from hilbert_nbdev.fit._losses.registry import LOSSES
from hilbert_nbdev.fit._problem import Problem, Solution, Start
from hilbert_nbdev.fit._scores import held_out_stress
from hilbert_nbdev.fit._starts import verdict
from hilbert_nbdev.geometry._spaces.registry import GEOMETRIES

SYMMETRIC = [name for name, space in GEOMETRIES.items() if space.symmetric]
BRAY = squareform(pdist(vegan("counts", 14), "braycurtis"))


def nmds(data, geometry="euclidean", dim=2, **options):
    return hb.embed(data, geometry, dim, "nonmetric", **options)


def planted(name, n, dim=2):
    space = GEOMETRIES[name]
    points = space.chart(np.random.default_rng(0).normal(size=(n, space.n_parameters(dim))))
    return space.distance(points[:, None], points)


def cloud(n, dim=5):
    return squareform(pdist(np.random.default_rng(0).normal(size=(n, dim))))


def stress1(fit, matrix, weights=None):
    "By the definition, with scikit-learn's regression."
    known = np.triu(np.isfinite(matrix), 1)
    order = np.lexsort((fit.pairwise()[known], matrix[known].round(12)))
    fitted, weights = (
        fit.pairwise()[known][order],
        np.ones(len(order)) if weights is None else weights[known][order],
    )
    steps = IsotonicRegression().fit_transform(np.arange(len(order)), fitted, sample_weight=weights)
    return np.sqrt(weights @ (fitted - steps) ** 2 / (weights @ fitted**2))


def test_the_stress_is_vegans_with_ties_and_a_duplicate_site():
    fit = nmds(BRAY)
    assert len(np.unique(BRAY)) < 30 and BRAY[2, 13] == 0
    assert fit.scores["stress1"] == pytest.approx(vegan("stress")[0], abs=2e-5)
    assert fit.scores["stress1"] == fit.scores["nonmetric"] == pytest.approx(stress1(fit, BRAY))
    assert fit.distance(2, 13) < 0.02 * fit.pairwise().mean()


def test_the_stress_is_vegans_with_missing_pairs():
    (values := squareform(BRAY))[vegan("missing")] = np.nan
    assert nmds(values).scores["stress1"] == pytest.approx(vegan("stress")[1], abs=2e-5)


@pytest.mark.parametrize("weighted", [False, True])
def test_disparities_solve_their_least_squares_problem(weighted):
    rng = np.random.default_rng(1)
    ranks, distances = dense_ranks(np.sort(rng.integers(1, 5, 12)) / 7), rng.random(12)
    weights = rng.random(12) + 0.1 if weighted else np.ones(12)
    lower, higher = np.nonzero(ranks[:, None] < ranks)
    rising = {"type": "ineq", "fun": lambda x: x[higher] - x[lower]}
    best = minimize(lambda x: weights @ (x - distances) ** 2, distances, constraints=rising, tol=1e-14).x
    assert np.allclose(disparities(ranks, distances, weights if weighted else None), best, atol=1e-5)


@pytest.mark.parametrize("n", [40, 150])
@pytest.mark.parametrize("name", SYMMETRIC)
def test_planted_points_are_recovered_through_a_curve(name, n):
    true = planted(name, n)
    fit = nmds(1 - np.exp(-true), name, restarts=6)
    assert fit.scores["stress1"] < 0.002 and np.corrcoef(fit.pairwise().ravel(), true.ravel())[0, 1] > 0.999


def test_only_the_order_matters():
    first, second = (nmds(each, restarts=2).coords for each in (cloud(25), 1e6 * cloud(25) ** 3))
    assert np.allclose(first / first.std(), second / second.std(), atol=1e-3)


def test_the_hyperboloid_does_not_bend_until_all_distances_are_alike():
    distances = squareform((fit := nmds(cloud(40), "hyperboloid")).pairwise(), checks=False)
    assert distances.std() > 0.25 * distances.mean() and fit.scores["stress1"] > 0.1


def test_more_starts_do_not_buy_a_lower_stress_with_curvature():
    few, many = (nmds(BRAY, "hyperboloid", restarts=count) for count in (2, 40))
    assert many.scale == pytest.approx(few.scale, rel=0.03)


@pytest.mark.parametrize("name", ["euclidean", "aitchison"])
def test_an_ordination_lies_on_its_principal_axes_in_the_datas_units(name):
    fit = nmds(matrix := 100 * cloud(30), name, 3)
    spread = np.cov(fit.to_skbio().samples.T if name == "aitchison" else fit.coords.T)
    assert np.allclose(fit.coords.mean(0), 0) and np.allclose(
        spread, np.diag(np.sort(spread.diagonal())[::-1])
    )
    assert ((fit.pairwise() - matrix) * fit.pairwise()).sum() == pytest.approx(0, abs=1e-4)


def test_weights_count_in_the_fit_and_in_the_score():
    matrix, weights = cloud(20), squareform(np.random.default_rng(2).random(190) ** 4)
    fit = nmds(matrix, pair_weights=weights)
    assert fit.scores["stress1"] == pytest.approx(stress1(fit, matrix, weights))
    assert fit.scores["stress1"] < 0.9 * stress1(nmds(matrix), matrix, weights)


def test_hop_counts_are_long_runs_of_ties():
    grid = nx.grid_2d_graph(12, 12)
    assert (fit := nmds(grid, "l1")).scores["stress1"] < 1e-3 and fit.scores["map"] > 0.99


@pytest.mark.parametrize(
    "options", [{"sampled": True}, {"solver": "torch", "restarts": 1, "effort": 0.5}], ids=str
)
def test_other_sources_and_solvers_reach_the_same_stress(options):
    matrix = np.sqrt(planted("euclidean", 120) + 0.1 * cloud(120))
    assert stress1(nmds(matrix, **options), matrix) < 1.1 * nmds(matrix).scores["stress1"]


def test_sampled_rows_do_not_gather_inside_a_ring_of_the_other_points():
    points = np.random.default_rng(0).normal(size=(12_000, 2))
    fit = nmds(points, kind="features", restarts=1, effort=0.4)
    assert fit.estimated_from and fit.scores["stress1"] < 0.05


def test_a_thin_list_of_pairs_recovers_the_pairs_that_it_lacks():
    true, (a, b) = planted("euclidean", 400), np.random.default_rng(0).integers(400, size=(2, 7000))
    fit = nmds(list(zip(a.tolist(), b.tolist(), np.sqrt(true[a, b]), strict=True)), kind="pairs")
    assert np.corrcoef(fit.pairwise().ravel(), true[np.ix_(fit.labels, fit.labels)].ravel())[0, 1] > 0.999


def test_a_new_point_goes_through_the_regression(tmp_path):
    matrix = 1 - np.exp(-(true := planted("euclidean", 60)))
    nmds(matrix[1:, 1:]).save(tmp_path / "fit.npz")
    fit = hb.load(tmp_path / "fit.npz")
    found = fit.distances_from(fit.transform(matrix[0, 1:])) * true[1, 2] / fit.distance(0, 1)
    assert np.median(abs(found / true[0, 1:] - 1)) < 0.02


def test_a_held_out_pair_is_judged_by_the_fitted_regression():
    fitted, unseen = squareform([1, np.nan, 3]), squareform([np.nan, 2, np.nan])
    problem = Problem(GEOMETRIES["euclidean"], 1, LOSSES["nonmetric"], Matrix(fitted))
    line = Solution(np.array([[0.0], [1], [4]]), 1.0)  # its distance is 4, and should be from 1 to 3
    assert held_out_stress(problem, line, Matrix(unseen)) == pytest.approx(1 / 4)


def test_compare_leaves_out_funk_and_names_the_stress():
    result = hb.compare(
        np.sqrt(planted("l1", 25)), dims=2, loss="nonmetric", seeds=1, restarts=3, holdout=0.2, jobs=1
    )
    assert result.table.geometry.tolist() == SYMMETRIC[:-1] and result.best.geometry in ("l1", "linf")
    assert "Held-out stress-1" in repr(result) and len(result.best.restarts) == 3


def test_a_win_of_the_hyperboloid_is_checked_by_stress_2():
    result = hb.compare(
        planted("hyperboloid", 25) + 0.1 * cloud(25), ["hyperboloid", "l1"], 2, "nonmetric", 1, jobs=1
    )
    distances, scores = squareform(result.best.pairwise(), checks=False), result.best.scores
    assert scores["stress2"] == pytest.approx(
        scores["stress1"] * np.mean(distances**2) ** 0.5 / distances.std()
    )
    assert f"does not: hyperboloid {scores['stress2']:.4f}, then l1" in result.verdict


def test_values_that_differ_in_their_last_bits_are_put_in_order():
    values = 1 + np.random.default_rng(0).permutation(4950) * 2e-15
    assert np.array_equal(ranked(Matrix(squareform(values))).values, np.sort(values))


def two_groups():
    return cloud(24) + 20 * (np.arange(24)[:, None] // 12 != np.arange(24) // 12)


@pytest.mark.parametrize(
    ("matrix", "dim", "cause"),
    [
        (two_groups(), 2, "collapsed"),
        (cloud(6), 3, "6 points in dimension 3"),
        (1 - np.eye(9), 2, "are equal"),
    ],
)
def test_a_stress_near_zero_that_means_nothing_is_explained(matrix, dim, cause):
    with pytest.warns(hb.InputWarning, match=cause):
        assert cause in nmds(matrix, dim=dim, kind="distances").verdict


@pytest.mark.parametrize("name", ["hilbert", "euclidean", "hyperboloid"])
def test_one_point_two_points_and_identical_points(name):
    assert nmds([[0]], name).scores["stress1"] == 0
    assert nmds([3], name).distance(0, 1) == pytest.approx(3)
    with pytest.warns(hb.InputWarning, match="are equal"):
        assert not nmds(np.zeros((3, 3)), name).pairwise().any()


def test_pieces_share_one_regression():
    (matrix := np.full((60, 60), np.inf))[:30, :30] = np.sqrt(planted("euclidean", 30))
    matrix[30:, 30:] = matrix[:30, :30]
    with pytest.warns(hb.InputWarning, match="2 pieces"):
        distances = (fit := nmds(matrix)).pairwise()
    assert (
        np.allclose(distances[:30, :30], distances[30:, 30:], atol=0.03) and fit.restarts.found_best.sum() > 1
    )


def test_tight_groups_that_are_real_get_no_warning():
    points = np.random.default_rng(0).normal(size=(40, 2))
    points[:, 0] += np.repeat([0, 3], 20)
    assert nmds(points, kind="features").scores["stress1"] < 1e-3


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: nmds(BRAY, "funk"), "symmetric geometry"),
        (lambda: nmds(BRAY, restarts=0), "restarts must be a whole number"),
        (lambda: nmds(BRAY, restarts=10**9), "at most 10,000"),
        (lambda: nmds(BRAY, restarts=2, checkpoint="fit.npz"), "holds one start"),
    ],
)
def test_bad_arguments_are_named(call, cause):
    with pytest.raises(hb.InputError, match=cause):
        call()


def test_a_checkpoint_resumes_to_the_same_digits(tmp_path):
    matrix, path = cloud(130), tmp_path / "fit.npz"
    nmds(matrix, checkpoint=path, callback=lambda progress: progress.step > 300)
    assert np.array_equal(nmds(matrix, checkpoint=path).coords, nmds(matrix, restarts=1).coords)


@pytest.mark.parametrize("loss", LOSSES)
def test_restarts_keep_the_best_on_any_number_of_threads(loss):
    one, two = (hb.embed(cloud(30), "hilbert", 2, loss, restarts=4, effort=0.1, threads=n) for n in (1, 2))
    table, single = one.restarts, hb.embed(cloud(30), "hilbert", 2, loss, restarts=1, effort=0.1)
    assert np.array_equal(one.coords, two.coords) and table.equals(two.restarts) and table.loss.nunique() == 4
    assert (
        one.scores[loss] == table.loss.min()
        and table.loss[0] == single.scores[loss] == single.restarts.loss[0]
    )
    assert table.agreement[table.loss.idxmin()] == pytest.approx(1)


def test_agreement_tells_one_minimum_from_another():
    table = (fit := nmds(cloud(20), restarts=40)).restarts
    assert table.found_best.equals(table.loss < table.loss.min() + 1e-4) and 1 < table.found_best.sum() < 40
    assert f"found again by {table.found_best.sum() - 1} of the other 39" in fit.verdict


def test_a_geometry_of_your_own_agrees_by_its_distances():
    fit = hb.embed([3, 4, 5], lambda x, y: (x - y).norm(dim=-1), 2, restarts=2, effort=0.1)
    assert fit.restarts.found_best.all()


def test_the_verdict_says_what_to_do_if_no_start_agrees():
    best = Start(0.1, 1.0, True)
    assert "A better one may exist: try restarts=8" in verdict((best, Start(0.2, 0.5, False)))
    assert "1 of the others fit as well" in verdict((best, Start(0.1, 0.5, True)))


def test_a_callback_counts_all_starts_and_stops_them():
    seen = []
    fit = nmds(BRAY, restarts=5, callback=lambda progress: seen.append(progress) or progress.step > 450)
    assert len(fit.restarts) == 3 and {each.steps for each in seen} == {1000}


def test_restarts_survive_a_file_and_a_pickle(tmp_path):
    (fit := nmds(vegan("counts", 14), kind="compositions", metric="hellinger")).save(tmp_path / "fit.npz")
    for copy in (hb.load(tmp_path / "fit.npz"), pickle.loads(pickle.dumps(fit))):
        assert (
            copy._origin == fit._origin and copy.restarts.equals(fit.restarts) and copy.verdict == fit.verdict
        )


def test_the_estimator_passes_restarts_and_a_count_metric():
    model = hb.Embedder(2, "euclidean", "nonmetric", "hellinger", restarts=3).fit(
        counts := vegan("counts", 14)
    )
    assert len(model.result_.restarts) == 3 and np.allclose(model.transform(counts), model.embedding_)
