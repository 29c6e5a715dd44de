"""Copies, sequencing depth, rows that share nothing, and fits that collapse."""

import json

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.linalg import block_diag
from scipy.spatial.distance import cdist, pdist, squareform

import hilbert_nbdev as hb
from hilbert_nbdev.cli import main
from hilbert_nbdev.data._sources import neighbours
from hilbert_nbdev.fit._losses.registry import LOSSES

RNG = np.random.default_rng(0)
ROWS = RNG.random((12, 5)) + 0.1
GROUP = np.r_[np.arange(12), np.arange(3).repeat(40)]
ARE_COPIES = GROUP[:, None] == GROUP


def relative(modelled, target):
    return (modelled - target) ** 2 * (target > 0)


def assert_copies_together(fit):
    distances = fit.pairwise()
    assert distances[ARE_COPIES].max() < 1e-7 < distances[~ARE_COPIES].min()


@pytest.mark.parametrize("loss", [*LOSSES, relative])
@pytest.mark.parametrize("sampled", [None, True])
def test_identical_rows_share_one_place(loss, sampled):
    assert_copies_together(
        hb.embed(ROWS[GROUP], dim=3, loss=loss, kind="features", sampled=sampled, effort=0.2)
    )


def test_three_rows_keep_their_distances():
    fit = hb.embed(ROWS[:3].repeat(40, 0), loss="distortion", kind="features")
    np.testing.assert_allclose(fit.pairwise(), squareform(pdist(ROWS[:3].repeat(40, 0))), rtol=0.005)


def linked_by_zeros():
    graph = nx.cycle_graph(12)
    graph.add_weighted_edges_from((point, own, 0) for point, own in enumerate(GROUP.tolist()) if point > 11)
    return graph


SCALED = ROWS[GROUP] * RNG.uniform(1, 9, (len(GROUP), 1))
AT_ZERO = {
    "matrix": (squareform(pdist(ROWS[GROUP])), {"kind": "distances"}),
    "cosine": (SCALED, {"kind": "features", "metric": "cosine"}),
    "sparse cosine": (sparse.csr_array(SCALED), {"kind": "features", "metric": "cosine"}),
    "correlation": (SCALED + 3, {"kind": "features", "metric": "correlation"}),
    "shares": (SCALED, {"kind": "compositions"}),
    "graph": (linked_by_zeros(), {}),
    "pairs": (list(linked_by_zeros().edges(data="weight", default=1)), {"kind": "pairs", "sampled": True}),
}


@pytest.mark.parametrize("loss", ["distortion", "neighbors"])
@pytest.mark.parametrize("case", AT_ZERO)
def test_so_do_all_points_at_distance_zero(case, loss):
    data, options = AT_ZERO[case]
    assert_copies_together(hb.embed(data, dim=3, loss=loss, effort=0.2, **options))


@pytest.mark.parametrize("solver", ["numba", "torch"])
@pytest.mark.parametrize("sampled", [False, True])
def test_distortion_holds_a_zero_pair_together_whose_other_pairs_differ(solver, sampled):
    pairs = [(0, 1, 0), (0, 2, 1), (2, 3, 1), (0, 3, 1), (1, 4, 1), (4, 5, 1), (1, 5, 1)]
    pairs += [(0, 6, 1), (1, 6, 1.01)]  # so that they are not taken for copies
    fit = hb.embed(
        pairs, "euclidean", 2, "distortion", kind="pairs", solver=solver, sampled=sampled, effort=0.5
    )
    assert fit.distance(0, 1) < 0.02 and fit.scores["distortion"] < 0.02


def test_copies_join_a_fixed_point():
    fit = hb.embed(ROWS[GROUP], "euclidean", 2, "distortion", kind="features", fixed={30: [5, 5]}, effort=0.2)
    assert fit.coords[0].tolist() == fit.coords[30].tolist() == [5, 5]


@pytest.fixture
def ordinate(write, capsys):
    def ordinate(text, *words):
        assert main(["ordinate", str(write(text, "counts.txt")), "--json", *map(str, words)]) == 0
        return json.loads(capsys.readouterr().out)

    return ordinate


DEPTHS = np.repeat([2000, 20000], 15)
READS = (
    pd.DataFrame(RNG.multinomial(DEPTHS, RNG.dirichlet(np.ones(60)))).rename("s{}".format).add_prefix("otu")
)


def test_reads_from_one_community_do_not_differ_by_depth(ordinate, write, tmp_path):
    runs = write(
        pd.DataFrame({"run": ["a"] * 15 + ["b"] * 15}, READS.index).to_csv(index_label="id"), "runs.csv"
    )
    shares = ordinate(READS.to_csv(), "--metadata", runs, "-o", tmp_path / "fit.npz")
    assert shares["variables"][0]["r2"] < 0.1 and shares["variables"][0]["p"] > 0.05
    fit = hb.load(tmp_path / "fit.npz")
    assert (
        "relative abundances" in fit.plot_ordination().get_title()
        and "relative abundances" in fit._repr_html_()
    )
    with pytest.warns(hb.InputWarning, match="collapsed"):
        raw = hb.embed(READS, "euclidean", 2, "nonmetric", kind="compositions", metric="braycurtis")
    assert raw.fit_variables(runs).r2.iloc[0] > 0.8


@pytest.mark.filterwarnings("ignore::hilbert_nbdev.InputWarning")
@pytest.mark.parametrize(
    ("text", "words", "steps"),
    [
        (READS.to_csv(), [], ["relative"]),
        (READS.to_csv(), ["--transform", "none"], []),
        (READS.to_csv(), ["--transform", "sqrt"], ["sqrt"]),
        (READS.to_csv(), ["--metric", "hilbert", "--zeros", "pseudocount=0.5"], []),
        ((READS // 50).to_csv(), [], []),
        ((READS + 0.5).to_csv(), [], []),
        ((READS // 50).T.to_csv(sep="\t", index_label="#OTU ID"), [], ["relative"]),
    ],
    ids=["reads", "none", "sqrt", "ratios", "a field table", "biomass", "by format"],
)
def test_only_reads_become_relative_abundances(ordinate, text, words, steps):
    assert ordinate(text, "--restarts", 2, *words)["record"]["transforms"] == steps


def test_relative_abundances_stay_sparse():
    dataset = hb.Dataset(sparse.csr_array([[1, 3, 0], [0, 0, 2]]), "compositions", metric="braycurtis")
    assert dataset.transformed("relative")._form.values.toarray().tolist() == [[0.25, 0.75, 0], [0, 0, 1]]


TAGS = block_diag(*(RNG.random((40, 20)) < 0.35 for _ in range(3)), np.eye(7)).astype(float)


def assert_outside(places, others):
    among = cdist(others, others) + np.diag(np.full(len(others), np.inf))
    assert cdist(places, others).min() > 3 * among.min(1).max()


@pytest.mark.parametrize("geometry", ["hilbert", "euclidean"])
@pytest.mark.parametrize(
    "options",
    [
        {"data": TAGS, "kind": "features", "metric": "jaccard"},
        {"data": sparse.csr_array(TAGS), "kind": "features", "metric": "cosine"},
        {"data": TAGS, "kind": "compositions", "metric": "hellinger"},
        {"data": squareform(pdist(TAGS, "jaccard")), "kind": "distances"},
    ],
    ids=["jaccard", "cosine", "hellinger", "matrix"],
)
def test_rows_that_share_nothing_are_set_apart(options, geometry):
    with pytest.warns(hb.InputWarning, match="7 point.s. have no nearest"):
        fit = hb.embed(geometry=geometry, dim=2, loss="neighbors", **options)
    assert_outside(fit.coords[120:], fit.coords[:120])
    assert fit.neighbors(120) == [] and fit.distance(0, 119) < np.inf


def test_the_quick_search_finds_the_same_loners(monkeypatch):
    monkeypatch.setattr(neighbours, "_FEW_ROWS", 10)
    with pytest.warns(hb.InputWarning, match="7 point.s. have no nearest"):
        hb.embed(TAGS, dim=2, loss="neighbors", kind="features", metric="cosine", effort=0.1)


def test_a_new_row_that_shares_nothing_is_set_apart():
    fit = hb.embed(TAGS[:119], "euclidean", 2, "neighbors", kind="features", metric="jaccard")
    larger = fit.extended(TAGS[119:121])
    assert_outside(larger.coords[120:], larger.coords[:120])
    assert larger.neighbors(120) == [] and 80 <= larger.neighbors(119, k=1)[0][0] < 119


WRONG = {
    "plus for minus": lambda modelled, target: (modelled + target) ** 2,
    "no target": lambda modelled, target: modelled.abs(),
    "wrong gradient": lambda modelled, target: (
        ((modelled - target) ** 2).detach() + modelled - modelled.detach()
    ),
}


@pytest.mark.parametrize("geometry", ["hilbert", "euclidean", "hyperboloid", "funk"])
@pytest.mark.parametrize("mistake", WRONG)
def test_a_fit_that_collapses_is_a_failure(mistake, geometry, club):
    with pytest.raises(hb.DivergenceError, match="collapsed"):
        hb.embed(club, geometry, 3, WRONG[mistake], effort=0.2)


def test_an_outlier_does_not_squeeze_an_ordination_into_a_dot():
    cloud = RNG.normal(size=(30, 3)) * [3, 2, 1]
    matrix = squareform(pdist(np.vstack([cloud, [0, 0, 30]])))
    with pytest.warns(hb.InputWarning, match="values of the dissimilarities were fitted"):
        fit = hb.embed(matrix, "euclidean", 2, "nonmetric")
    assert np.corrcoef(pdist(fit.coords[:30]), pdist(cloud))[0, 1] > 0.8
    assert np.mean(pdist(fit.coords[:30])) > 0.6 * np.mean(pdist(cloud))
    assert fit.plot_ordination().get_xlabel() == "MDS1" and fit.to_skbio().short_method_name == "MDS"


def test_an_earlier_fit_to_other_lengths_is_refused(write, tmp_path):
    graph = nx.Graph([("a", "b", {"weight": 4}), ("b", "c", {"weight": 2})])
    earlier = hb.embed(graph, dim=2, edge_weights="strength")
    for argument in ("init", "fixed"):
        with pytest.raises(hb.InputError, match="edge_weights='strength'"):
            hb.embed(graph, dim=2, **{argument: earlier})
    earlier.save(path := str(tmp_path / "fit.npz"))
    assert main(["embed", str(write("a b 4\nb c 2\nc d 1")), "--fixed", path, "-o", path]) == 0
    assert hb.load(path).distance("a", "d") == pytest.approx(1.75, rel=0.01)


@pytest.mark.filterwarnings("default::hilbert_nbdev.InputWarning")
def test_a_map_is_not_scored_against_true_distances(club, write, tmp_path, capsys):
    hb.embed(club, dim=2, loss="neighbors").save(tmp_path / "map.npz")
    assert main(["query", str(tmp_path / "map.npz"), str(write("0 1 1\n0 33 2")), "--json"]) == 0
    assert set(json.loads(capsys.readouterr().out)) == {"geometry", "pairs", "distances"}
