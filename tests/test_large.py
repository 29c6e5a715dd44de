"""Graphs that are fitted on samples of their rows, and fits that stop and go on."""

import json
import os
import shutil
import signal
import tracemalloc
from dataclasses import replace
from functools import partial

import networkx as nx
import numpy as np
import pytest
from conftest import ROOT, quick
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.sparse.csgraph import dijkstra

import hilbert_nbdev as hb
from hilbert_nbdev.cli import main
from hilbert_nbdev.data._graphs import Paths
from hilbert_nbdev.data._sources.source import MOST_DENSE
from hilbert_nbdev.fit import _plan, progress
from hilbert_nbdev.geometry._spaces.registry import GEOMETRIES

WEB = nx.barabasi_albert_graph(600, 2, seed=0)
ROADS = nx.grid_2d_graph(20, 25)
nx.set_edge_attributes(ROADS, {edge: 1 + number % 7 / 3 for number, edge in enumerate(ROADS.edges)}, "weight")


@quick(60)
@given(n=st.integers(1, 140), degree=st.floats(0, 6), weighted=st.booleans(), seed=st.integers(0, 99))
def test_searches_agree_with_scipy(n, degree, weighted, seed):
    rng = np.random.default_rng(seed)
    graph = sparse.csr_array(rng.random((n, n)) < degree / n, dtype=float)
    graph.data = rng.integers(0, 4, graph.nnz) / 2 if weighted else 2.5 * graph.data
    sources = rng.integers(n, size=70)
    rows = Paths(graph, threads=2).fill(sources, np.empty((70, n + 3), np.float32), unit=2, unreached=-1)
    assert np.array_equal(rows[:, :n], np.nan_to_num(dijkstra(graph)[sources] / 2, posinf=-1))
    assert (rows[:, n:] == -1).all()


@pytest.mark.parametrize("geometry", GEOMETRIES)
@pytest.mark.parametrize(
    ("graph", "loss", "slack"), [(WEB, "stress", 1.15), (ROADS, "distortion", 2), (WEB, "kl", 1.5)]
)
def test_sampling_comes_close_to_all_pairs_on_any_number_of_threads(geometry, graph, loss, slack):
    fit = partial(hb.embed, graph, geometry, 6, loss)
    dense, sampled = (fit(effort=0.3, sampled=each, threads=1) for each in (False, True))
    assert sampled.scores[loss] < slack * dense.scores[loss]
    assert (dense.estimated_from, sampled.estimated_from) == (None, len(graph) // 20)

    alone, together = (fit(effort=0.03, sampled=True, threads=threads) for threads in (1, 3))
    assert np.array_equal(alone.coords, together.coords) and alone.scores == together.scores


@pytest.mark.filterwarnings("ignore:.*have no path")
@pytest.mark.parametrize("loss", ["stress", "kl"])
def test_torch_samples_too(loss):
    graph = nx.gnp_random_graph(150, 0.04, seed=0, directed=True)
    fits = [
        hb.embed(graph, "funk", 4, loss, sampled=True, effort=0.3, solver=solver)
        for solver in ("numba", "torch")
    ]
    assert fits[1].scores[loss] < 1.4 * fits[0].scores[loss]


def test_scores_come_from_sources_that_training_never_used(monkeypatch):
    used, fill, score = [], Paths.fill, _plan.with_loss
    monkeypatch.setattr(
        Paths, "fill", lambda self, sources, *a, **k: used[-1].update(sources) or fill(self, sources, *a, **k)
    )
    monkeypatch.setattr(_plan, "with_loss", lambda *a: used.append(set()) or score(*a))
    used.append(set())
    fit = hb.embed(WEB, sampled=True, effort=0.1)
    training, scoring = used
    assert not training & scoring and len(training | scoring) == len(WEB)
    rows = sorted(scoring)
    assert fit.scores["stress"] == pytest.approx(
        np.mean((fit.pairwise() - nx.floyd_warshall_numpy(WEB))[rows] ** 2)
    )


@pytest.mark.parametrize("loss", ["stress", "kl"])
def test_both_sides_of_the_size_switch(loss):
    peaks = {}
    for n in (MOST_DENSE + 1, MOST_DENSE)[: 1 + (loss == "stress")]:
        hb.embed(WEB, loss=loss, sampled=True, effort=0.01)  # so that compiling is not counted
        tree = hb.Dataset(nx.random_labeled_tree(n, seed=0))
        tracemalloc.start()
        fit = hb.embed(tree, dim=2, loss=loss, effort=0.02)
        peaks[n] = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert fit.estimated_from == (256 if n > MOST_DENSE else None)
    assert peaks[MOST_DENSE + 1] < 2 * MOST_DENSE**2


@pytest.mark.parametrize("geometry", ["hilbert", "hyperboloid"])
def test_small_pieces_and_lone_nodes_beside_a_large_piece(geometry):
    graph = nx.disjoint_union_all([WEB, nx.empty_graph(3), *[nx.path_graph(4)] * 90])
    with pytest.warns(hb.InputWarning, match="94 pieces"):
        fit = hb.embed(graph, geometry, sampled=True, effort=0.1)
    assert np.allclose([fit.distance(start, start + 3) for start in range(603, 963, 4)], 3, atol=0.15)
    assert fit.distance(0, 603) == np.inf
    with pytest.warns(hb.InputWarning, match="94 pieces"):
        again = hb.embed(graph, geometry, sampled=True, effort=0.1, init=fit, seed=1)
    assert np.median(fit.distances_from(again.coords).diagonal()[603:]) < 0.5


def test_tiny_and_empty_graphs_can_be_sampled():
    assert hb.embed(nx.path_graph(3), sampled=True, effort=0.1).distance(0, 2) == pytest.approx(2, rel=0.05)
    with pytest.raises(hb.InputError, match="nothing to fit"):
        hb.embed(nx.empty_graph(MOST_DENSE + 1))
    for options in ({"pair_weights": np.ones((600, 600))}, {"solver": hb.PaperRecipe(0.1)}):
        with pytest.raises(hb.InputError, match="cannot be sampled"):
            hb.embed(WEB, sampled=True, **options)


def test_estimates_say_so_everywhere(write, tmp_path, capsys):
    command = [
        "embed",
        str(write("\n".join(nx.generate_edgelist(WEB, data=False)))),
        "--sampled",
        "--effort",
        "0.1",
    ]
    assert main([*command, "-o", str(tmp_path / "fit.npz")]) == 0
    assert "estimates, from 30 sources" in capsys.readouterr().out
    assert main([*command, "--json"]) == 0 and json.loads(capsys.readouterr().out)["estimated_from"] == 30
    fit = hb.load(tmp_path / "fit.npz")
    assert "estimates" in repr(fit) and "estimates" in fit._repr_html_()


@pytest.mark.parametrize("share", [0.2, 0.7, 1])
@pytest.mark.parametrize(
    ("graph", "options"),
    [
        (nx.path_graph(40), {"dim": 2}),
        (ROADS, {"geometry": "hyperboloid", "dim": 3, "sampled": True}),
        (WEB, {"geometry": "funk", "loss": "kl", "sampled": True}),
        (nx.path_graph(40), {"geometry": "hyperboloid", "dim": 2, "solver": "torch"}),
    ],
    ids=["several starts", "sampled paths", "sampled walks", "torch"],
)
def test_a_resumed_fit_ends_as_an_unbroken_one(tmp_path, graph, options, share):
    options = options | {"effort": 0.1}
    whole, path, steps = hb.embed(graph, **options), tmp_path / "state.npz", []
    hb.embed(
        graph,
        **options,
        checkpoint=path,
        callback=lambda now: steps.append(now.step) or now.step > share * now.steps,
    )
    later = []
    resumed = hb.embed(
        graph, **options, checkpoint=path, threads=1, callback=lambda now: later.append(now.step)
    )
    assert np.array_equal(resumed.coords, whole.coords) and resumed.history == whole.history
    assert steps[-1] not in later


def test_a_checkpoint_is_only_for_its_own_fit(tmp_path, club):
    hb.embed(club, checkpoint=(path := tmp_path / "state.npz"), effort=0.1).save(
        other := tmp_path / "fit.npz"
    )
    (cut := tmp_path / "cut.npz").write_bytes((before := path.read_bytes())[:500])
    for data, options, cause in [
        (club, {"checkpoint": path, "seed": 1}, "differs in its seed"),
        (nx.path_graph(34), {"checkpoint": path}, "differs in its data"),
        (club, {"checkpoint": other}, "not a checkpoint"),
        (club, {"checkpoint": cut}, "not a readable checkpoint"),
        (club, {"checkpoint": True}, "name of a .npz"),
    ]:
        with pytest.raises(hb.InputError, match=cause):
            hb.embed(data, effort=0.1, **options)
    assert path.read_bytes() == before


LINE, RING = abs(np.arange(100.0)[:, None] - np.arange(100)), nx.cycle_graph(40)
TAGS = (np.random.default_rng(0).random((80, 30)) < 0.06) + sum(np.eye(80, 30, -k) for k in (0, 30, 60))
RELEASED_FITS = {
    "": {"data": nx.cycle_graph(120), "geometry": "euclidean", "dim": 2},
    "-gaps": {"data": np.where(LINE < 9, LINE, np.nan), "dim": 2},
    "-features": {"data": np.arange(200.0).reshape(100, 2) % 13, "kind": "features", "dim": 2},
    "-distortion": {"data": nx.cycle_graph(120), "loss": "distortion", "dim": 2},
    "-sampled": {"data": nx.cycle_graph(120), "loss": "distortion", "sampled": True, "dim": 2},
    "-curved": {"data": RING, "geometry": "hyperboloid", "dim": 2},
    "-product": {"data": RING, "geometry": "sphere:2 x hyperboloid:2"},
    "-sweeps": {"data": RING, "geometry": "sphere:2 x hyperboloid:2", "loss": "distortion"},
    "-torch": {"data": RING, "geometry": "funk", "dim": 2, "solver": "torch", "effort": 0.2},
    "-ties": {"data": TAGS, "kind": "features", "metric": "jaccard", "loss": "neighbors", "dim": 2},
}


@pytest.mark.filterwarnings("ignore:.*no nearest neighbours")
@pytest.mark.parametrize("name", RELEASED_FITS)
def test_the_points_of_a_checkpoint_of_format_1_become_the_start(tmp_path, name):
    options, path = (
        RELEASED_FITS[name],
        shutil.copy(ROOT / f"tests/fixtures/checkpoint-1{name}.npz", tmp_path),
    )
    with pytest.raises(hb.InputError, match="differs in its seed"):
        hb.embed(**options, checkpoint=path, seed=1)
    stopped = hb.embed(**options, checkpoint=path, callback=lambda _: True)
    with np.load(path) as file:
        inherited = replace(stopped, coords=file["inherited"])
    if name == "-gaps":  # its points are tangled, so the start from shortest paths beats them
        known = LINE < 9
        assert np.mean((inherited.pairwise() - LINE)[known] ** 2) < 0.15  # the file's own history says 0.125
    else:
        assert np.corrcoef(inherited.pairwise()[0, 1:], stopped.pairwise()[0, 1:])[0, 1] > 0.8

    resumed, fresh = hb.embed(**options, checkpoint=path), hb.embed(**options)
    assert resumed.scores[fresh.loss] < 1.1 * fresh.scores[fresh.loss] + 1e-4
    if name in ("-curved", "-product", "-sweeps", "-torch"):  # these were nearly finished
        np.testing.assert_allclose(inherited.pairwise().mean(), fresh.pairwise().mean(), rtol=0.02)


def test_a_checkpoint_of_format_1_refuses_other_data(tmp_path):
    path = shutil.copy(ROOT / "tests/fixtures/checkpoint-1.npz", tmp_path)
    with pytest.raises(hb.InputError, match="differs in its data"):
        hb.embed(nx.path_graph(120), "euclidean", 2, checkpoint=path)


def test_ctrl_c_stops_a_long_fit_and_leaves_its_checkpoint(tmp_path, monkeypatch):
    def interrupt(now):
        if now.step > now.steps / 3:
            os.kill(os.getpid(), signal.SIGINT)

    monkeypatch.setattr(progress, "_SECONDS", 0)
    options, steps = {"sampled": True, "effort": 0.2, "checkpoint": tmp_path / "state.npz"}, []
    with pytest.raises(KeyboardInterrupt):
        hb.embed(WEB, callback=interrupt, **options)
    hb.embed(WEB, callback=lambda now: steps.append(now.step / now.steps), **options)
    assert 0.3 < min(steps) < 0.4
