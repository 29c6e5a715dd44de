"""`compare` is fair, names the right geometry, and says how sure it is."""

import json
import pickle

import matplotlib.pyplot as plt
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from conftest import ROOT

import hilbert_nbdev as hb
from hilbert_nbdev.cli import main
from hilbert_nbdev.data._graphs import shortest_paths
from hilbert_nbdev.geometry._spaces.registry import GEOMETRIES


def compare(data, *arguments, **options):
    return hb.compare(data, *arguments, **{"jobs": 1} | options)


def known_space(name, dim, n=100):
    geometry = GEOMETRIES[name]
    x = geometry.chart(np.random.default_rng(dim).normal(size=(n, geometry.n_parameters(dim))))
    return geometry.distance(x[:, None], x)


@pytest.mark.parametrize("dim", [3, 4, 10])
@pytest.mark.parametrize("name", ["hilbert", "l1", "linf"])
def test_it_names_the_space_that_the_distances_came_from(name, dim):
    result = compare(
        known_space(name, dim), seeds=3 if dim == 10 else 1, dims=[10] if dim == 10 else [3, 5, 10]
    )
    assert result.best.geometry == name and result.verdict.startswith(f"{name} fits best")


def test_the_same_space_under_two_names_is_a_tie():
    assert compare(known_space("l1", 2), dims=2, seeds=1).verdict.startswith("A tie: l")
    flat = compare(known_space("euclidean", 3), ["aitchison", "hyperboloid", "euclidean", "l1"], 3, seeds=1)
    assert flat.best.geometry == "euclidean" and "same space" in flat.verdict


@pytest.mark.parametrize("loss", ["stress", "distortion", "kl"])
def test_each_row_is_the_fit_that_embed_makes(club, loss):
    result = compare(club, dims=[3, 2], loss=loss, seeds=[4, 7], effort=0.1)
    assert len(result.table) == 28 and list(result.table)[:3] == ["geometry", "dim", "seed"]
    for row in result.table[::5].itertuples():
        assert (
            getattr(row, loss)
            == hb.embed(club, row.geometry, row.dim, loss, seed=row.seed, effort=0.1).scores[loss]
        )
    assert result.best.scores[loss] == result.table[loss].min() == result.summary.min(axis=None)
    assert result.best.labels == tuple(club) and pickle.loads(pickle.dumps(result)).verdict == result.verdict


def test_shortest_paths_are_computed_once(club, monkeypatch):
    calls, original = [], shortest_paths
    monkeypatch.setattr(
        "hilbert_nbdev.data._kinds.relations.shortest_paths", lambda *a: calls.append(1) or original(*a)
    )
    hb.embed([[0, 2], [2, 0]])
    compare(club, effort=0.01, holdout=0.1)
    assert calls == [1]


def test_held_out_pairs_show_overfitting():
    noise = np.triu(np.random.default_rng(0).normal(0, 0.2, (40, 40)), 1)
    noisy = abs(known_space("euclidean", 2, n=40) + noise + noise.T)
    fitted, held = (compare(noisy, "linf", [2, 5, 20], seeds=1, holdout=share) for share in (None, 0.2))
    assert fitted.best.dim == 5 and "No winner is named in dimension 20" in fitted.verdict
    assert held.best.dim < 20 and "Overfitting: linf" in held.verdict
    assert held.table.stress.is_monotonic_decreasing and held.table.held_out.iloc[-1] > 0.04
    assert held.best.scores == hb.embed(noisy, "linf", held.best.dim).scores  # fitted to all pairs


@pytest.mark.parametrize("loss", ["stress", "distortion", "kl"])
def test_held_out_pairs_are_predicted_if_the_geometry_is_right(loss):
    distances = known_space("l1", 3)
    data, kind = (np.exp(-(distances**2) / 9), "similarities") if loss == "kl" else (distances, None)
    right, wrong = compare(data, ["l1", "linf"], 3, loss, 1, holdout=0.2, kind=kind).table.held_out
    assert right < wrong / 20


def test_no_point_loses_all_its_pairs():
    chain = np.full((60, 60), np.nan)
    np.fill_diagonal(chain, 0)
    chain[:30, :30] = known_space("l1", 2, n=30)
    chain[range(30), range(30, 60)] = chain[range(30, 60), range(30)] = 1  # each hangs by one pair
    assert compare(chain, "l1", 2, seeds=1, holdout=0.3).table.held_out.item() < 0.01


def test_directed_data_is_scored_alike_in_all_geometries():
    ring = nx.cycle_graph(6, nx.DiGraph)
    distances = nx.floyd_warshall_numpy(ring)
    for data in (ring, distances):
        with pytest.warns(hb.InputWarning, match="directed"):
            result = compare(data, ["linf", "funk"], 10, seeds=1)
        assert result.best.geometry == "funk"
        assert result.summary.loc["linf", 10] == pytest.approx(
            np.mean((distances - distances.T) ** 2) / 4, rel=0.01
        )


def test_a_failed_fit_is_a_row(club):
    def planar(x, y):
        if x.shape[-1] > 2:
            raise RuntimeError("only the plane")
        return (x - y).abs().sum(-1)

    planar.__name__ = "_$own"
    with pytest.warns(hb.InputWarning, match="1 of 4 fits failed"):
        result = compare(club, ["l1", planar], [2, 3], seeds=1, effort=0.02)
    assert result.table.stress.isna().tolist() == [False, False, False, True]
    assert "only the plane" in result.table.error[3] and "1 of 4 fits failed" in repr(result)
    ax = result.plot()
    ax.figure.canvas.draw()
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["l1", "_$own"]
    plt.close(ax.figure)


def test_when_every_fit_fails(club, monkeypatch):
    def fail(*_):
        raise MemoryError("too large")

    monkeypatch.setattr("hilbert_nbdev.comparison._scores", fail)
    with pytest.warns(hb.InputWarning):
        result = compare(club, dims=2, seeds=1, holdout=0.1)
    assert result.best is None and len(result.table) == 7 and "MemoryError: too large" in repr(result)


@pytest.mark.parametrize("data", [[[0]], [[0, 2], [2, 0]], np.zeros((3, 3))])
def test_tiny_data(data):
    assert compare(data, dims=2, seeds=1, kind="distances").verdict.startswith("No winner")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"geometries": ["hilbret"]}, "Did you mean 'hilbert'"),
        ({"geometries": []}, "geometries is empty"),
        (
            {"geometries": [lambda x, y: (x - y).abs().sum(-1), lambda x, y: (x - y).norm(dim=-1)]},
            "different names",
        ),
        ({"dims": [2, 0]}, "Each of dims"),
        ({"seeds": 0}, "seeds must be"),
        ({"holdout": 10}, "a share of the pairs"),
        ({"holdout": 1e-9}, "no pair to score"),
        ({"loss": ""}, "Unknown loss"),
        ({"jobs": 0}, "jobs must be"),
        ({"scheduler": "tcp://127.0.0.1:1"}, "cannot be combined"),
        ({"output": "no/such/folder/table.csv"}, "does not exist"),
    ],
)
def test_bad_input(club, options, message):
    with pytest.raises(hb.InputError, match=message):
        compare(club, **options)


def test_the_command(club, tmp_path, capsys):
    nx.write_edgelist(club, file := tmp_path / "club.csv", data=False)
    table, plot, best = (tmp_path / name for name in ("fits.tsv", "fits.png", "best.csv"))
    command = [
        "compare",
        str(file),
        "--dims",
        "2,3",
        "5",
        "--geometries",
        "l1,linf",
        "--seeds",
        "2",
        "--jobs",
        "1",
    ]
    assert main([*command, "-o", str(table), "--plot", str(plot), "--best", str(best), "--json"]) == 0
    printed = json.loads(capsys.readouterr().out)
    written = pd.read_csv(table, sep="\t", converters={"stress": float})
    assert len(written) == 12 and written.stress.tolist() == [row["stress"] for row in printed["table"]]
    assert printed["scores"]["stress"] == written.stress.min() and printed["geometry"] in printed["verdict"]
    assert plt.imread(plot).std() > 0 and pd.read_csv(best).shape == (34, printed["dim"] + 1)
    assert main(command) == 0 and printed["verdict"].splitlines()[0] in capsys.readouterr().out

    for bad in (
        ["-o", file],
        ["--best", file],
        ["-o", best, "--best", best],
        ["--plot", "x.doc"],
        ["--dims", "two"],
    ):
        assert main([*command, *map(str, bad)]) == 2
    assert len(hb.read(file)) == 34


def test_generators():
    assert nx.utils.graphs_equal(hb.erdos_renyi(50, 0.07, seed=3), hb.erdos_renyi(50, 0.07, seed=3))
    assert all(nx.is_connected(hb.erdos_renyi(50, 0.07, seed)) for seed in range(5))
    assert nx.is_tree(hb.barabasi_albert(m=1)) and hb.gaussian_distances(1).tolist() == [[0]]
    graph = hb.barabasi_albert(30)
    for data, similarities in (
        (graph, hb.random_walk_similarities),
        (hb.gaussian_distances(30), hb.heat_kernel_similarities),
    ):
        direct, by_hand = hb.embed(data, loss="kl", effort=0.01), similarities(data)
        fitted = -(direct.pairwise() ** 2) - 1e30 * np.eye(30)
        log_q = fitted - np.log(np.exp(fitted).sum(1, keepdims=True))
        assert direct.scores["kl"] == pytest.approx(
            (by_hand * (np.log(by_hand + (by_hand == 0)) - log_q)).sum() / 30
        )
    for call in (
        lambda: hb.erdos_renyi(50, 0.001),
        lambda: hb.erdos_renyi(p=2),
        lambda: hb.barabasi_albert(2, 2),
    ):
        with pytest.raises(hb.InputError):
            call()


@pytest.mark.parametrize("geometry", ["hilbert", "linf", "funk"])
def test_kl_keeps_falling_in_high_dimensions(geometry):
    middle, high = (hb.embed(hb.gaussian_distances(), geometry, dim, "kl").scores["kl"] for dim in (20, 50))
    assert high < middle


def test_kl_finds_the_deep_minimum_of_a_dense_graph():
    trials = pd.read_csv(ROOT / "nbs/results/study-recipe.csv")
    recipe = trials.query("data == 'ER 0.2' and loss == 'kl' and geometry == 'funk'").value.min()
    assert hb.embed(hb.erdos_renyi(), "funk", 10, "kl", scale=1).scores["kl"] < recipe
