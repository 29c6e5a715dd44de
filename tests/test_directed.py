"""Direction, which only Funk geometry keeps."""

import json

import networkx as nx
import numpy as np
import pytest

import hilbert_nbdev as hb
from hilbert_nbdev.cli import main

LINKS = hb.Dataset(nx.gnp_random_graph(500, 0.012, seed=0, directed=True)).largest_component(strong=True)


@pytest.mark.parametrize("options", [{}, {"sampled": True, "effort": 0.5}])
def test_funk_beats_the_floor_of_symmetric_models(options):
    hops = LINKS.distances()
    fitted = hb.embed(LINKS, "funk", **options).pairwise()
    assert np.mean((fitted - hops) ** 2) < np.mean((hops - hops.T) ** 2) / 4 + hops.var() / 3
    assert np.corrcoef((fitted - fitted.T).ravel(), (hops - hops.T).ravel())[0, 1] > 0.4


@pytest.mark.parametrize("solver", ["numba", "torch"])
def test_distances_from_a_point_count_as_much_as_those_to_it(solver):
    rng = np.random.default_rng(0)
    leaving, arriving = rng.uniform(1, 2, (2, 600))
    table = (leaving[:, None] + arriving) * (1 - np.eye(600))
    errors = hb.embed(table, "funk", 3, solver=solver, effort=0.3).pairwise() - table
    assert 0.6 < errors.mean(1).std() / errors.mean(0).std() < 1.6


def test_a_one_way_ring_has_two_kinds_of_neighbour():
    fit = hb.embed(nx.cycle_graph(6, nx.DiGraph), "funk", 6)
    assert [fit.neighbors(0, 1, direction=way)[0][0] for way in ("out", "in")] == [1, 5]
    with pytest.raises(hb.InputError, match="direction"):
        fit.neighbors(0, direction="up")


@pytest.mark.parametrize("gap", [np.nan, np.inf])
def test_unreachable_pairs_are_missing(gap):
    chain = nx.floyd_warshall_numpy(nx.path_graph(5, nx.DiGraph))
    fit = hb.embed(np.where(np.isinf(chain), gap, chain), "funk", 3)
    assert fit.scores["distortion"] < 0.01 and fit.distance(0, 4) == pytest.approx(4, rel=0.02)


def test_a_new_point_can_have_both_directions():
    hops = LINKS.distances()
    fit, (out, back) = hb.embed(hops[20:, 20:], "funk"), (hops[:20, 20:], hops[20:, :20].T)
    places = fit.transform(out, incoming=back)
    for direction, true in (("out", out), ("in", back)):
        assert (
            np.mean((fit.distances_from(places, direction=direction) - true) ** 2)
            < 1.5 * fit.scores["stress"]
        )


def test_the_strong_component_is_networkx_s():
    graph = nx.gnp_random_graph(60, 0.03, seed=1, directed=True)
    expected = max(nx.strongly_connected_components(graph), key=len)
    for data in (graph, nx.floyd_warshall_numpy(graph)):
        kept = hb.Dataset(data).largest_component(strong=True)
        assert set(kept.labels) == expected and np.isfinite(kept.distances()).all()


def test_the_command_line_keeps_direction_or_warns(write, capsys):
    command = ["embed", str(write("a b\nb c\nc a\nc end")), "--directed", "--json"]
    assert main([*command, "--geometry", "funk", "--strong-component"]) == 0
    printed = json.loads(capsys.readouterr().out)
    assert printed["points"] == 3 and printed["scores"]["distortion"] < 0.01
    with pytest.warns(hb.InputWarning, match="direction is lost"):
        hb.embed(nx.DiGraph(["ab", "bc"]))
