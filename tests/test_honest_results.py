"""A result says how it was made, and gives no answer that its data cannot support."""

import json

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import reference
import torch
from conftest import ROOT
from sklearn.datasets import load_wine
from sklearn.preprocessing import scale

import hilbert_nbdev as hb
from hilbert_nbdev.cli import main
from hilbert_nbdev.geometry._spaces.registry import GEOMETRIES

COUNTS = pd.DataFrame(np.random.default_rng(5).poisson(3, (20, 8)), columns=list("abcdefgh"))
WEB = nx.DiGraph([(0, 1), (1, 2), (2, 0), (2, 3), (4, 0), (3, 5)])


def test_the_record_is_saved_and_shown(tmp_path):
    fit = hb.embed(COUNTS, "aitchison", 2, kind="compositions", zeros="pseudocount=0.5")
    fit.save(tmp_path / "fit.npz")
    again = hb.load(tmp_path / "fit.npz")
    assert again.record == fit.record
    expected = {
        "kind": "compositions",
        "metric": "hilbert",
        "zeros": "pseudocount=0.5",
        "loss": "stress",
        "directed": False,
        "known_share": 1,
    }
    assert expected.items() <= dict(again.record).items()
    for text in (
        repr(again),
        again._repr_html_(),
        again.plot().get_title(),
        again.plot_ordination().get_title(),
    ):
        assert "hilbert" in text.lower() and "aitchison" in text.lower()
    pairs = hb.embed([(0, 1, 1), (1, 2, 1)], kind="pairs", dim=1)
    assert pairs.record["known_share"] == pytest.approx(2 / 3)


def test_a_released_file_has_an_unknown_record():
    old = hb.load(ROOT / "tests/fixtures/format-1.npz")
    assert old.record["kind"] is old.record["directed"] is old.record["known_share"] is None
    with pytest.raises(hb.InputError, match="older file"):
        old.transform(nx.path_graph(3))


def test_pairs_with_no_path_are_infinitely_far(tmp_path):
    with pytest.warns(hb.InputWarning, match="40% of the ordered pairs have no path"):
        hb.embed(WEB, "funk", 3).save(tmp_path / "web.npz")
    fit, true = hb.load(tmp_path / "web.npz"), nx.floyd_warshall_numpy(WEB)
    assert np.array_equal(np.isinf(fit.pairwise()), np.isinf(true))
    assert np.array_equal(np.isinf(fit.distances_between([0, 5, 4], [5, 0, 3])), [False, True, False])
    assert fit.neighbors(5) == [] == fit.neighbors(4, direction="in") and fit.distance(3, 0) == np.inf
    assert hb.Dataset(WEB).info()["strong components"] == 4
    larger = hb.load(tmp_path / "web.npz", data=WEB).extended([(5, 6)])
    assert larger.distance(0, 6) < np.inf == larger.distance(6, 5)


def test_too_many_numbers_name_no_winner():
    data = hb.Dataset(COUNTS, "compositions", metric="braycurtis")
    alone, both = (hb.compare(data, ["l1", "hilbert"], dims, seeds=1, jobs=1) for dims in (10, [2, 10]))
    assert alone.verdict.startswith("No winner is named in dimension 10: 200 numbers for 190 pairs")
    assert "100 numbers" in hb.compare(data, ["l1"], [5, 10], seeds=1, jobs=1).verdict
    assert both.best.dim == 2 and "exact" not in both.verdict and "braycurtis" in repr(both)
    assert (
        "fits best: held-out" in hb.compare(data, ["l1", "hilbert"], 10, seeds=1, jobs=1, holdout=0.2).verdict
    )


def test_zeros_in_shares():
    shares = COUNTS.div(COUNTS.sum(axis=1), axis=0)
    for call in (
        lambda: hb.Dataset(shares, "compositions", zeros="pseudocount=0.5"),
        lambda: hb.replace_zeros(shares, "pseudocount", 0.5),
    ):
        with pytest.raises(hb.InputError, match="shrink every distance"):
            call()
    with pytest.raises(hb.InputError, match=r"below 1/4, such as 0\.003"):
        hb.replace_zeros([[1, 0, 0, 1, 1], [0, 0, 0, 0, 2]], "multiplicative", 0.65)


def test_shares_in_place_of_logarithms():
    p, q = np.array([0.1, 0.3, 0.6]), np.array([0.5, 0.3, 0.2])
    for call in (
        lambda: hb.metric_of("hilbert")(p, q),
        lambda: hb.nn.Distance("funk")(torch.tensor(p), torch.tensor(q)),
    ):
        with pytest.raises(hb.InputError, match="look like shares"):
            call()
    assert hb.metric_of("hilbert")(hb.clr(p), hb.clr(q)) == pytest.approx(np.log(15))


@pytest.mark.parametrize("name", ["points.csv", "points.vec"])
def test_an_export_gives_the_distances_back(club, tmp_path, name):
    (fit := hb.embed(club, "funk", 3)).save(tmp_path / name)
    facts, coords = json.loads((tmp_path / f"{name}.json").read_text()), hb.read(tmp_path / name)._form.values
    np.testing.assert_allclose(
        facts["scale"] * reference.distances(facts["geometry"], coords), fit.pairwise(), atol=1e-9
    )
    hb.embed(club, "l1", 3).save(tmp_path / name)
    assert json.loads((tmp_path / f"{name}.json").read_text())["scale"] == 1


def test_graphml_has_a_layout(club, tmp_path):
    (fit := hb.embed(club, "euclidean", 2)).save(tmp_path / "club.graphml")
    places = [(own["x"], own["y"]) for own in nx.read_graphml(tmp_path / "club.graphml").nodes.values()]
    assert np.corrcoef(np.ravel(places), (fit.coords - fit.coords.mean(0)).ravel())[0, 1] > 0.9999


def test_an_island_gets_no_cluster():
    with pytest.warns(hb.InputWarning):
        found = hb.k_means(hb.embed(nx.disjoint_union(nx.barbell_graph(15, 0), nx.path_graph(2)), dim=3), 2)
    assert found.to_frame().cluster.value_counts().to_dict() == {0: 15, 1: 15, -1: 2}


def test_init_brings_its_loss(club):
    first = hb.embed(club, dim=3, loss="distortion", near=1)
    assert hb.embed(club, dim=3, init=first).record == first.record
    assert hb.embed(club, dim=3, loss="stress", init=first).loss == "stress"


@pytest.mark.parametrize("geometry", [*GEOMETRIES, "sphere:1 x hyperboloid:2"])
@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
def test_a_chart_is_finite_for_any_finite_input(geometry, dtype):
    chart = hb.nn.Chart(3, geometry)
    signs = torch.tensor([[1, 1, 1, 1], [-1, 1, -1, 0], [-1, 0, 0, 0]], dtype=dtype)[:, : chart.in_features]
    vectors = torch.cat([size * signs for size in (1, 1e3, torch.finfo(dtype).max)]).requires_grad_()
    points = chart(vectors)
    assert points.isfinite().all()
    (distances := hb.nn.PairwiseDistances(geometry)(points)).sum().backward()
    assert distances.isfinite().all() and vectors.grad.isfinite().all()


def test_the_chart_of_the_sphere_sends_its_centre_to_the_pole():
    vectors = torch.tensor([[-1.0, 0, 0], [-1, 1e-25, 0]], requires_grad=True)
    (points := hb.nn.Chart(2, "sphere")(vectors)).sum().backward()
    assert np.allclose(points.detach(), [1, 0, 0]) and np.allclose(vectors.grad, [0, 1, 1])


def test_an_annealed_layer_ends_exact():
    layer, x = hb.nn.PairwiseDistances(anneal=2), torch.tensor([[3.0, 0, -3], [0, 0, 0]])
    assert [round(layer(x)[0, 1].item(), 2) for _ in range(3)] == [4.24, 5.82, 6]
    assert hb.nn.PairwiseDistances(anneal=2).eval()(x)[0, 1] == 6


@pytest.mark.parametrize("loss", ["stress", "neighbors"])
def test_the_last_digit_does_not_move_a_point(loss):
    model = hb.Embedder(4, loss=loss).fit(wine := scale(load_wine().data))
    assert abs(model.transform(wine.astype(np.float32)) - model.embedding_).max() < 1e-3


@pytest.mark.parametrize(
    "options",
    [
        {"kind": "features", "metric": "cityblock"},
        {"kind": "compositions", "zeros": "pseudocount=1"},
        {"kind": "compositions", "metric": "braycurtis"},
    ],
    ids=str,
)
def test_new_rows_equal_their_distances(options, tmp_path):
    hb.embed(COUNTS[:15], dim=3, **options).save(tmp_path / "fit.npz", keep_data=True)
    fit, new = hb.load(tmp_path / "fit.npz"), COUNTS[15:]
    expected = fit.transform(hb.Dataset(COUNTS, **options).distances()[15:, :15])
    for given in (new, new.iloc[:, ::-1], new.to_numpy(), hb.Dataset(new, **options)):
        np.testing.assert_allclose(fit.transform(given), expected, atol=1e-3)
    np.testing.assert_allclose(fit.transform(new.iloc[0]), expected[0], atol=1e-3)
    assert fit.extended(new).labels == tuple(range(20)) and fit.plot_shepard(COUNTS[:15]).has_data()
    if options["kind"] == "features":
        with pytest.raises(hb.InputError, match="labelled 'h'"):
            fit.transform(new.drop(columns="h"))
    else:
        np.testing.assert_allclose(fit.transform(new.drop(columns="h")), fit.transform(new.assign(h=0)))


def test_a_standardised_row_is_measured_like_the_old_ones():
    fit = hb.embed(
        hb.Dataset(COUNTS, "compositions", metric="braycurtis").transformed("sqrt", "wisconsin"), dim=2
    )
    np.testing.assert_allclose(fit.transform(COUNTS[3:5]), fit.coords[3:5], atol=1e-6)


def test_new_nodes_equal_their_paths():
    tree = nx.balanced_tree(2, 4)
    fit = hb.embed(tree.subgraph(range(30)), loss="distortion")
    expected = fit.transform(nx.floyd_warshall_numpy(tree)[30, :30])
    for given in ({14: 1}, [(30, 14)], tree, hb.Dataset(tree)):
        np.testing.assert_allclose(fit.transform(given).ravel(), expected)
    with pytest.raises(hb.InputError, match="new point 'x'"):
        fit.transform([("x", "y")])
    with pytest.raises(hb.InputError, match="called 3 already"):
        fit.extended({14: 1}, [3])


def test_transform_and_cluster_on_the_command_line(write, tmp_path, capsys):
    table, fit = COUNTS.rename(index="site {}".format), str(tmp_path / "fit.npz")
    old, new = write(table[:15].to_csv(), "old.csv"), write(table[15:].to_csv(sep=";"), "new.csv")
    assert main(["embed", str(old), "--kind", "features", "--dim", "2", "-o", fit, "--keep-data"]) == 0
    assert main(["transform", fit, str(new), "-o", fit]) == 0 and hb.load(fit).labels == tuple(table.index)
    assert np.array_equal(hb.load(fit)._kept.values, table)
    capsys.readouterr()
    assert main(["cluster", fit, "-k", "3", "--json"]) == 0
    found = json.loads(capsys.readouterr().out)["points"]
    assert [row["cluster"] for row in found] == hb.k_means(hb.load(fit), 3).assignments.tolist()


def test_a_dataset_goes_wherever_a_table_does():
    data = hb.Dataset(COUNTS, "compositions", zeros="pseudocount=1")
    assert np.array_equal(hb.k_means(data, 2).assignments, hb.k_means(COUNTS + 1, 2).assignments)
    np.testing.assert_allclose(hb.pairwise_distances(data), hb.pairwise_distances(COUNTS + 1))
    np.testing.assert_allclose(hb.clr(data), hb.clr(COUNTS + 1))
    assert hb.k_center(hb.Dataset([[0], [1], [9]], "features"), 2).cost == pytest.approx(0.5, abs=0.01)
    assert hb.embed_tree(hb.Dataset(nx.path_graph(3))).distance(0, 2) == pytest.approx(2)
    assert hb.Embedder().fit_transform(data).shape == (20, 3)
    with pytest.raises(hb.InputError, match=r"Cluster hb\.embed"):
        hb.k_means(hb.Dataset(WEB), 2)


def test_figures_for_a_paper(club):
    fit = hb.embed(club, dim=2)
    dots = fit.plot(color="red", size=40, alpha=0.5).collections[-1]
    assert dots.get_sizes() == [40] and dots.get_facecolor()[0].tolist() == [1, 0, 0, 0.5]
    assert len(fit.plot(color=np.arange(34) % 14, view="normed").get_legend().get_texts()) == 14
    boxes = [text.get_window_extent() for text in fit.plot(labels=True).texts]
    assert len(boxes) > 25 and all(box.count_overlaps(boxes) == 1 for box in boxes)
    named = hb.plot_voronoi(pd.DataFrame([[1, 2, 3], [3, 1, 1]], index=["bog", "$dune$"]), view="plane")
    assert [text.get_text() for text in named.texts] == ["bog", "$dune$"]


def test_a_polytope_from_its_corners():
    cube = hb.Polytope.from_corners([[x, y, z] for x in (0, 2) for y in (0, 2) for z in (0, 2)] + [[1, 1, 1]])
    assert len(cube.b) == 6 and cube.hilbert_distance([1, 1, 1], [1.5, 1, 1]) == pytest.approx(np.log(3))
    with pytest.raises(hb.InputError, match="line or a plane"):
        hb.Polytope.from_corners([[0, 0], [1, 1], [2, 2]])
