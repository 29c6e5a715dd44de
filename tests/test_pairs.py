"""Lists of measured pairs, and matrices that are mostly unknown."""

import json
import tracemalloc

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial import KDTree
from scipy.spatial.distance import pdist, squareform

import hilbert_nbdev as hb
from hilbert_nbdev.cli import main
from hilbert_nbdev.geometry._spaces.registry import GEOMETRIES

TRIANGLE = [("a", "b", 3.0), ("b", "c", 4.0), ("a", "c", 5.0)]
either_way = pytest.mark.parametrize("sampled", [False, True])


def nearest(n, seed=0, k=10):
    "Points in the plane, and each one's distances to its `k` nearest."
    points = np.random.default_rng(seed).random((n, 2))
    distances, others = KDTree(points).query(points, k=range(2, k + 2))
    return points, np.c_[np.arange(n).repeat(k), others.ravel(), distances.ravel()]


def correlation(fit, points):
    return np.corrcoef(squareform(fit.pairwise(), checks=False), pdist(points))[0, 1]


@pytest.mark.parametrize("loss", ["stress", "distortion"])
def test_ten_neighbours_unfold_the_plane(loss):
    points, pairs = nearest(2000, seed=1)
    fit = hb.embed(pairs, "euclidean", 2, loss, kind="pairs")
    assert correlation(fit, points) > 0.999 and fit.estimated_from is None
    a, b = pairs[:, :2].T.astype(int)
    assert np.mean(abs(fit.pairwise()[a, b] / pairs[:, 2] - 1)) < 0.005


@either_way
def test_a_matrix_that_is_mostly_nan_unfolds_too(sampled):
    points, pairs = nearest(600)
    matrix = np.where(np.eye(600), 0, np.nan)
    a, b = pairs[:, :2].T.astype(int)
    matrix[a, b] = matrix[b, a] = pairs[:, 2]
    assert correlation(hb.embed(matrix, "euclidean", 2, sampled=sampled, effort=0.3), points) > 0.99


def test_a_random_few_pairs_are_not_misled_by_their_paths():
    points = (rng := np.random.default_rng(1)).normal(size=(300, 3))
    a, b = np.triu(rng.random((300, 300)) < 0.05, 1).nonzero()
    fit = hb.embed(np.c_[a, b, np.linalg.norm(points[a] - points[b], axis=1)], "euclidean", 3, kind="pairs")
    assert correlation(fit, points) > 0.9999


def test_memory_follows_the_pairs():
    hb.embed(nearest(1200)[1], dim=2, kind="pairs", effort=0.01)  # so that compiling is not counted
    pairs = nearest(n := 9000)[1]
    tracemalloc.start()
    hb.embed(pairs, dim=2, kind="pairs", effort=0.01)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < n**2 * 2


def test_every_form_gives_the_same_distances(write):
    frame = pd.DataFrame(TRIANGLE, columns=["from", "to", "distance"])
    forms = [
        TRIANGLE,
        iter(TRIANGLE),
        frame,
        frame[["distance", "from", "to"]],
        [*TRIANGLE, ("b", "a", 3), ("a", "b", 3), ("c", "c", 0)],
        nx.from_pandas_edgelist(frame.rename(columns={"distance": "weight"}), "from", "to", "weight"),
        sparse.csr_array([[0, 3, 5], [0, 0, 4], [0, 0, 0]]),
    ]
    datasets = [hb.Dataset(form, "pairs") for form in forms]
    for data in [*datasets, hb.read(write(frame.to_csv(index=False), "pairs.csv"), kind="pairs")]:
        assert data.distances().tolist() == [[0, 3, 5], [3, 0, 4], [5, 4, 0]] and not data.notes


@either_way
def test_a_stated_distance_is_not_cut_short_by_a_path(sampled):
    sides = [("a", "b", 1), ("b", "c", 1), ("a", "c", 5)]
    fit = hb.embed(sides, "euclidean", 1, kind="pairs", sampled=sampled)
    assert fit.distance("a", "c") == pytest.approx(4, abs=0.02)  # each side is off by 1


@either_way
def test_weights_decide_between_contradictions(sampled):
    sides = [("a", "b", 1, 1), ("b", "c", 1, 1), ("a", "c", 5, 0.1)]
    fit = hb.embed(sides, "euclidean", 2, kind="pairs", sampled=sampled)
    assert fit.distance("a", "c") == pytest.approx(2.5, abs=0.02)  # 2 (x/2 - 1)² + 0.1 (x - 5)² is least


@pytest.mark.parametrize(
    ("pairs", "message"),
    [
        ([*TRIANGLE, ("a", "c", 6)], r"\('a', 'c'\) is 5, but \('a', 'c'\) is 6"),
        ([*TRIANGLE, ("c", "a", 6)], r"\('a', 'c'\) is 5, but \('c', 'a'\) is 6"),
        ([*TRIANGLE, ("c", "d", -1)], r"negative.*\('c', 'd'\) has -1"),
        ([*TRIANGLE, ("c", "d", 1, -2)], r"weight.*\('c', 'd'\) has -2"),
        ([*TRIANGLE, ("c", "c", 1)], "distance 0 from itself"),
        ([*TRIANGLE, ("c", None, 1)], "two labels"),
        ([*TRIANGLE, ("c", "d")], "entry 3"),
        ([*TRIANGLE, ("c", "d", "far")], "far"),
        ([("a", "b", np.nan)], "nothing to fit"),
        ([], "empty"),
    ],
)
@either_way
def test_bad_pairs_are_refused_by_name(pairs, message, sampled):
    with pytest.raises(hb.InputError, match=message):
        hb.embed(pairs, kind="pairs", sampled=sampled)


@either_way
def test_separate_pieces_are_said_to_be_and_stay_apart(sampled):
    with pytest.warns(hb.InputWarning, match="2 pieces"):
        fit = hb.embed([*TRIANGLE, ("x", "y", 2)], dim=2, kind="pairs", sampled=sampled)
    assert fit.distance("a", "x") == np.inf and fit.distance("x", "y") == pytest.approx(2, rel=0.01)
    assert hb.Dataset([*TRIANGLE, ("x", "y", 2)], "pairs").largest_component().labels == ("a", "b", "c")


@either_way
def test_funk_keeps_both_directions(sampled):
    fit = hb.embed([("foot", "top", 30), ("top", "foot", 10)], "funk", 2, kind="pairs", sampled=sampled)
    assert [fit.distance("foot", "top"), fit.distance("top", "foot")] == pytest.approx([30, 10], rel=0.02)


@pytest.mark.parametrize("geometry", GEOMETRIES)
def test_any_number_of_threads_gives_the_same_fit(geometry):
    pairs = nearest(400)[1]
    alone, together = (hb.embed(pairs, geometry, 4, kind="pairs", effort=0.1, threads=t) for t in (1, 3))
    assert np.array_equal(alone.coords, together.coords) and alone.scores["distortion"] < 0.2


@pytest.mark.parametrize("share", [0.3, 0.7])
@pytest.mark.parametrize("n", [100, 900])
def test_a_checkpoint_resumes_to_the_same_digits(tmp_path, n, share):
    options = dict(data=nearest(n)[1], dim=3, kind="pairs", effort=0.1)
    hb.embed(**options, checkpoint=tmp_path / "state.npz", callback=lambda now: now.step > share * now.steps)
    assert np.array_equal(
        hb.embed(**options, checkpoint=tmp_path / "state.npz").coords, hb.embed(**options).coords
    )


def test_held_out_pairs_pick_the_plane():
    result = hb.compare(nearest(400)[1], ["euclidean", "l1"], 2, seeds=1, kind="pairs", holdout=0.1, jobs=1)
    flat, blocks = result.table.held_out
    assert flat < blocks / 10 and result.best.geometry == "euclidean"


def test_a_pair_file_from_the_command_line(write, tmp_path, capsys):
    path = write("".join(f"{a}\t{b}\t{d}\n" for a, b, d in TRIANGLE), "pairs.tsv")
    assert not main(["embed", str(path), "--kind", "pairs", "--dim", "2", "-o", str(tmp_path / "fit.npz")])
    fit = hb.load(tmp_path / "fit.npz")
    assert fit.distance("a", "c") == pytest.approx(5, rel=0.01)
    assert fit.distances_from(fit.transform({"a": 1, "b": 2, "c": 5})) == pytest.approx([1, 2, 5], abs=0.1)
    capsys.readouterr()
    assert not main(["info", str(path), "--kind", "pairs", "--json"])
    assert json.loads(capsys.readouterr().out)["pairs"] == 3
