"""Exact routes: the guarantee, the searches, changing weights, files and the command."""

import json
import pickle
from concurrent.futures import ThreadPoolExecutor

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from conftest import ROOT, quick
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import hilbert_nbdev as hb
from hilbert_nbdev.cli import main

WEIGHTS = st.sampled_from([0, 1, 2, 0.1, 1 / 3, 1e-9, 1e9]) | st.floats(0.001, 100)


@st.composite
def multigraphs(draw):
    n = draw(st.integers(1, 14))
    node = st.integers(0, n - 1)
    graph = nx.empty_graph(n, nx.MultiDiGraph)
    graph.add_weighted_edges_from(draw(st.lists(st.tuples(node, node, WEIGHTS), max_size=40)))
    return graph


def one_way_town(side=15, seed=0):
    rng, grid = np.random.default_rng(seed), nx.grid_2d_graph(side, side).to_directed()
    town = nx.DiGraph((a, b, {"weight": rng.uniform(1, 9)}) for a, b in grid.edges if rng.random() < 0.7)
    return nx.convert_node_labels_to_integers(town)


def all_pairs(graph, weight="weight"):
    found = dict(nx.all_pairs_dijkstra_path_length(graph, weight=weight))
    pairs = [(a, b, found[a].get(b, np.inf)) for a in graph for b in graph]
    return [list(column) for column in zip(*pairs, strict=True)]


def assert_exact(routes, graph, weight="weight"):
    sources, targets, true = all_pairs(graph, weight)
    assert (routes.lower_bound(sources, targets) <= true).all()
    np.testing.assert_allclose(routes.distance(sources, targets), true, rtol=1e-12)


@pytest.fixture(scope="module")
def town():
    return one_way_town()


@pytest.fixture(scope="module")
def routes(town):
    return hb.embed_routes(town, effort=0.2)


@quick(120)
@given(multigraphs(), st.sampled_from([1, 2, 5, 17]))
def test_bounds_hold_and_searches_are_exact(graph, dim):
    routes = hb.embed_routes(graph, dim, effort=0.01)
    assert routes.coords.shape == (len(graph), dim)
    assert_exact(routes, graph)
    for a, b, true in zip(*all_pairs(graph), strict=True):
        path = routes.path(a, b)
        if true == np.inf:
            assert path == []
        else:
            assert (path[0], path[-1]) == (a, b)
            assert nx.path_weight(graph, path, "weight") == pytest.approx(true, rel=1e-12)


@quick(60)
@given(multigraphs(), multigraphs())
def test_any_new_weights_leave_it_exact(first, second):
    first.add_nodes_from(second)
    again = hb.embed_routes(first, 3, effort=0.01).reweighted(second)
    second.add_nodes_from(first)
    assert_exact(again, second)


@quick(60)
@given(multigraphs(), st.sets(st.integers(0, 13)), st.integers(1, 5))
def test_nearest_is_the_true_nearest(graph, places, k):
    places &= set(graph)
    true = nx.single_source_dijkstra_path_length(graph, 0)
    found = hb.embed_routes(graph, 2, effort=0.01).nearest(0, places, k)
    assert [length for _, length in found] == pytest.approx(sorted(true[p] for p in places if p in true)[:k])
    assert all(place in places and true[place] == pytest.approx(length) for place, length in found)


def test_many_targets_and_many_places_get_the_same_answers():
    routes = hb.embed_routes(town := one_way_town(20), effort=0.02)
    true = nx.single_source_dijkstra_path_length(town, 200)
    assert routes.distance(200, list(town)) == pytest.approx([true.get(node, np.inf) for node in town])
    assert dict(routes.nearest(200, town, k=1000)) == pytest.approx(true)


def test_the_bound_is_the_funk_distance_of_the_coordinates_and_guides_networkx(town, routes):
    rises = (routes.coords - routes.coords[0]).max(1).clip(0)
    assert routes.lower_bound(0, town).tolist() == rises.tolist() == [routes.heuristic(0, b) for b in town]
    assert nx.astar_path(town, 30, 190, routes.heuristic) == routes.path(30, 190)


def test_the_descent_beats_the_landmarks_that_it_starts_from(town, routes):
    assert [stage.name for stage in routes.plan] == ["landmarks", "descent", "repair"]
    assert routes.scores["gap"] < 0.7 * hb.embed_routes(town, effort=1e-4).scores["gap"]


def test_threads_change_nothing():
    town = one_way_town(100)
    one, two = (hb.embed_routes(town, effort=0.02, threads=threads) for threads in (1, 3))
    assert np.array_equal(one.coords, two.coords)
    pairs = np.random.default_rng(0).integers(len(town), size=(8, 2, 300))
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda pair: two.distance(*pair), pairs))
    assert np.array_equal(together, [one.distance(*pair) for pair in pairs])


def test_slower_and_closed_streets_keep_the_bounds(town, routes):
    jam, arcs = town.copy(), list(town.edges)
    jam.remove_edges_from(arcs[::20])
    for _, _, street in list(jam.edges(data=True))[::7]:
        street["weight"] *= 3
    later = routes.reweighted(jam)
    assert np.array_equal(later.coords, routes.coords)
    assert_exact(later, jam)
    assert_exact(routes, town)


def test_reweighting_remembers_the_weight_and_the_direction():
    table = pd.DataFrame({"from": list("abc"), "to": list("bca"), "length": 1, "minutes": [2, 3, 4]})
    routes = hb.embed_routes(table, weight="minutes", directed=True)
    assert routes.reweighted(table.assign(minutes=[1, 1, np.inf])[::-1]).distance(
        ["a", "c"], ["c", "a"]
    ).tolist() == [2, np.inf]
    assert routes.reweighted(table, weight="length").distance("b", "a") == 2
    with pytest.raises(hb.InputError, match="negative"):  # and it does not fall back on the lengths
        routes.reweighted(table.assign(minutes=-1))
    with pytest.raises(hb.InputError, match="'z' is new"):
        routes.reweighted(table.assign(to=list("bcz")))


def test_a_sparse_matrix_is_read_as_scipy_reads_it():
    matrix = sparse.csr_array(([0, 1, 1e9, 1e9], ([0, 1, 2, 0], [1, 2, 0, 2])))
    assert hb.embed_routes(matrix).distance([0, 1], [2, 0]).tolist() == [1, 1e9 + 1]
    with pytest.raises(hb.InputError, match=r"one triangle.*directed=True"):
        hb.embed_routes(sparse.triu(matrix))


@pytest.mark.filterwarnings("ignore::hilbert_nbdev.InputWarning")
@pytest.mark.parametrize(
    ("graph", "options", "message"),
    [
        ([("a", "b", -1), ("b", "c", 2)], {}, "'a' to 'b' is negative"),
        ([("a", "b", np.nan), ("b", "c", 2)], {}, "missing or not a number"),
        ([("a", "b", 1), ("b", "a", 1), ("b", "c", 2)], {}, "directed=True"),
        ([("a", "b", 1), ("b", "a", 5)], {}, "directed=True"),
        (nx.DiGraph([("a", "b", {"time": 3})]), {}, "weight='time'"),
        (nx.path_graph(3), {"dim": 0}, "dim must be"),
        (nx.path_graph(3), {"dim": 10**9}, "GB of memory"),
        (nx.DiGraph(), {}, "empty"),
    ],
)
def test_bad_input_is_refused_by_its_cause(graph, options, message):
    with pytest.raises(hb.InputError, match=message):
        hb.embed_routes(graph, **options)


def test_a_saved_or_pickled_one_is_whole(town, routes, tmp_path):
    routes.save(tmp_path / "town.npz")
    for again in (hb.load(tmp_path / "town.npz"), pickle.loads(pickle.dumps(routes))):
        assert (again.labels, again.scores, again.plan) == (routes.labels, routes.scores, routes.plan)
        assert np.array_equal(again.coords, routes.coords)
        assert_exact(again, town)


def test_format_1_opens():
    routes = hb.load(ROOT / "tests/fixtures/routes-1.npz")
    assert routes.path("b", 7) == ["b", ("c", 1), 7] and routes.distance(7, "b") == 2.5
    assert routes.lower_bound("b", 7) <= routes.distance("b", 7) == 4


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("kept_values", lambda lengths: lengths / 2, "damaged.*longer than that arc"),
        ("kept_values", lambda lengths: -lengths, "damaged"),
        ("kept_values", lambda lengths: lengths * np.nan, "damaged"),
        ("coords", lambda coords: coords * 0.9999, "whole ticks"),
    ],
)
def test_a_file_that_breaks_the_promise_is_refused(routes, tmp_path, name, change, message):
    routes.save(path := tmp_path / "town.npz")
    arrays = dict(np.load(path))
    np.savez(path, **arrays | {name: change(arrays[name])})
    with pytest.raises(hb.InputError, match=message):
        hb.load(path)


@pytest.fixture
def folder(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "streets.csv").write_text('from,to,time\nmill,"inn, old",3\n"inn, old",=sum,2\nmill,=sum,9\n')
    (tmp_path / "jam.csv").write_text('from,to,time\nmill,"inn, old",30\n"inn, old",=sum,2\nmill,=sum,9\n')
    (tmp_path / "trips.csv").write_text("from,to\nmill,=sum\n=sum,mill\n")
    assert main(["routes", "streets.csv", "--weight", "time", "--directed", "-o", "town.npz"]) == 0
    assert "holds the whole graph" in capsys.readouterr().err
    return tmp_path


def test_the_command_answers_with_distances_and_paths(folder, capsys):
    assert main(["routes", "town.npz", "--paths", "trips.csv", "-o", "answers.csv"]) == 0
    table = pd.read_csv("answers.csv")
    assert table.distance.tolist() == [5, np.inf] and table.target.tolist() == ["'=sum", "mill"]
    assert list(map(json.loads, table.path)) == [["mill", "inn, old", "=sum"], []]

    assert main(["routes", "town.npz", "trips.csv", "--reweight", "jam.csv", "--json", "--paths"]) == 0
    found = json.loads(capsys.readouterr().out)
    assert (found["distances"], found["paths"][0], found["nodes"]) == ([9, None], ["mill", "=sum"], 3)

    assert main(["routes", "streets.csv", "trips.csv", "--weight", "time", "--raw-labels"]) == 0
    assert capsys.readouterr().out == "source\ttarget\tdistance\nmill\t=sum\t5.0\n=sum\tmill\t5.0\n"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("routes streets.csv", "--weight time"),
        ("routes town.npz -o answers.csv", "PAIRS"),
        ("routes town.npz trips.csv --dim 4", "--dim does not apply"),
        ("routes town.npz trips.csv -o trips.csv", "is the input"),
        ("routes streets.csv --reweight jam.csv", "saved routes"),
        ("query town.npz trips.csv", "hilbert routes town.npz PAIRS"),
        ("explore town.npz", "holds routes"),
        ("hierarchy town.npz", "not a hierarchy"),
    ],
)
@pytest.mark.filterwarnings("ignore::hilbert_nbdev.InputWarning")
def test_the_command_names_what_is_wrong(folder, capsys, words, message):
    assert main(words.split()) == 2
    assert message in capsys.readouterr().err
