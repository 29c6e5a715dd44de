"""A graph means the same in a file and in memory, however it is held."""

import types

import igraph
import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest
import torch
from conftest import FILES, between, quick
from hypothesis import given
from hypothesis import strategies as st

import hilbert_nbdev as hb
from hilbert_nbdev.cli import main

pytestmark = pytest.mark.filterwarnings("ignore:The columns?.*(taken for the nodes|not used)")
EDGES = st.dictionaries(
    st.tuples(st.integers(0, 7), st.integers(0, 7)).filter(lambda ends: ends[0] < ends[1]),
    st.integers(1, 900),
    min_size=4,
    max_size=12,
)


def by_label(dataset):
    labels = list(map(str, dataset.labels))
    order = np.argsort(labels)
    return sorted(labels), dataset.distances()[np.ix_(order, order)].tolist()


@quick(25)
@given(EDGES, st.booleans(), st.booleans())
def test_each_form_in_memory_equals_its_file(tmp_path_factory, lengths, is_weighted, directed):
    rows = [(a, b, length)[: 2 + is_weighted] for (a, b), length in lengths.items()]
    frame = pd.DataFrame(rows, columns=["source", "target", "length"][: 2 + is_weighted])
    frame.to_csv(path := tmp_path_factory.mktemp("edges") / "edges.csv", index=False)
    graph = nx.from_pandas_edgelist(
        frame, edge_attr=is_weighted or None, create_using=nx.DiGraph if directed else nx.Graph
    )
    forms = [
        rows,
        iter(rows),
        np.array(rows),
        frame,
        frame.iloc[:, ::-1],
        pl.read_csv(path),
        pl.scan_csv(path),
    ]
    forms += [graph, graph.edges(data=True), igraph.Graph.from_networkx(graph)]
    forms += [] if is_weighted else [np.array(rows).T, graph.edges]
    expected = by_label(hb.read(path, directed=directed))
    for form in forms:
        assert by_label(hb.Dataset(form, directed=directed)) == expected, type(form)


def test_an_edge_index_keeps_its_numbering():
    index = torch.tensor([[3, 0, 1], [1, 1, 0]])
    assert hb.Dataset(index).labels == (0, 1, 2, 3) and hb.Dataset(index).distances()[0, 3] == 2
    data = types.SimpleNamespace(edge_index=index, edge_weight=torch.tensor([5.0, 2, 2]), num_nodes=6)
    assert len(hb.Dataset(data)) == 6 and hb.Dataset(data).distances()[0, 3] == 7


@pytest.mark.parametrize(
    "table", [np.random.default_rng(0).random((5, 2)), pd.DataFrame(np.full((5, 3), 0.5))]
)
def test_points_do_not_pass_for_edges(table):
    with pytest.raises(hb.InputError, match="not square"):
        hb.Dataset(table)


def test_whole_numbers_that_may_be_points_draw_a_warning():
    with pytest.warns(hb.InputWarning, match="taken for edges.*kind='features'"):
        hb.embed(np.array([[1, 2, 5], [2, 3, 1], [3, 4, 1], [4, 5, 2]]), dim=2, effort=0.01)


@pytest.fixture
def streets():
    table = pd.read_csv(FILES / "streets.csv").assign(minutes=2.0)
    return nx.from_pandas_edgelist(table, "u", "v", ["length", "minutes", "osmid"], nx.MultiDiGraph)


@pytest.mark.filterwarnings("ignore:The weights are the attribute")
def test_a_street_graph_is_measured_in_metres(streets):
    assert between(hb.Dataset(streets), 101, 103) == 200.5
    assert between(hb.Dataset(streets, weight="minutes"), 101, 103) == 4
    assert between(hb.Dataset(streets, directed=False), 102, 101) == 120.5
    assert hb.heat_kernel_similarities(streets, weight="minutes", directed=False)[0, 1] > 0
    with pytest.raises(hb.InputError, match="Did you mean 'minutes'"):
        hb.compare(streets, weight="minute")


@pytest.mark.parametrize("load", [hb.read, lambda path: hb.Dataset(pd.read_csv(path))])
def test_a_column_says_which_streets_are_one_way(load, write):
    assert between(load(FILES / "streets.csv"), 102, 101) == 385.25
    for ways in (["yes", "-1", "no"], ["F", "T", "B"]):
        text = "from,to,oneway\n" + "".join(
            f"{a},{b},{way}\n" for a, b, way in zip("acc", "bbd", ways, strict=True)
        )
        assert load(write(text)).distances()[[0, 3, 2], [3, 2, 1]].tolist() == [3, 1, np.inf]
    with pytest.raises(hb.InputError, match=r"'often'.*drop=\['oneway'\]"):
        load(write("from,to,oneway\na,b,often"))


@pytest.mark.filterwarnings("ignore:The graph's direction is lost")
def test_one_way_streets_get_funk_unless_a_geometry_is_named():
    ring, fast = nx.cycle_graph(6, nx.DiGraph), {"dim": 2, "effort": 0.01}
    earlier = hb.embed(ring, "hilbert", **fast)
    assert (
        hb.embed(ring, **fast).geometry == "funk"
        and hb.embed(ring, init=earlier, **fast).geometry == "hilbert"
    )
    for other in (nx.path_graph(6, nx.DiGraph), nx.cycle_graph(6).to_directed()):
        assert hb.embed(other, **fast).geometry == "hilbert"
    assert hb.embed(ring, directed=False, **fast).geometry == "hilbert"


def test_a_fit_remembers_its_weight(tmp_path):
    def road(*nodes):
        return nx.Graph((a, a + 1, {"length": 500, "minutes": 2}) for a in nodes)

    hb.embed(road(0, 1, 2), "euclidean", 1, weight="minutes").save(tmp_path / "road.npz")
    longer = hb.load(tmp_path / "road.npz", data=road(0, 1, 2)).extended(road(3))
    assert longer.distance(0, 4) == pytest.approx(8, rel=0.01)


def test_an_absent_weight_is_1_only_beside_weights_like_it(write):
    for weight in (900, 2):
        graph = nx.Graph([("a", "b", {"weight": weight}), ("b", "c")])
        for dataset in (hb.Dataset(graph), hb.read(write("\n".join(nx.generate_edgelist(graph))))):
            if weight == 2:
                assert dataset.distances()[0, 2] == 3 and "count as 1" in dataset.notes[0]
            else:
                with pytest.raises(hb.InputError, match=r"from 'b' to 'c' is missing.*edge_weights='ignore'"):
                    dataset.distances()


def test_the_length_in_a_written_dictionary_is_used(write):
    assert hb.read(write("a b {'length': 80, 'lanes': 2}\nb c {'length': 20}")).distances()[0, 2] == 100


@pytest.mark.parametrize(
    ("text", "said", "guessed", "as_lengths"),
    [
        ("a,b,count\nx,y,4\ny,z,2", "strengths", 0.75, 6),
        ("protein1,protein2,combined_score\nx,y,4\ny,z,2", "strengths", 0.75, 6),
        ("a,b,t\nx,y,1082040961\ny,z,1082155839", "times", 2, 2164196800),
    ],
)
def test_strengths_and_times_are_no_lengths(write, text, said, guessed, as_lengths):
    for dataset in (hb.read(write(text)), hb.Dataset(pd.read_csv(write(text)))):
        with pytest.warns(hb.InputWarning, match=f"{said}.*edge_weights='length'"):
            assert dataset.distances()[0, 2] == guessed
        assert dataset.distances("length")[0, 2] == as_lengths and said in dataset.info()["notes"][-1]


def test_a_fourth_column_that_may_be_p_values_must_be_explained(write):
    path = write("a b 1 0.03\nb c 2 0.2\na c 5 0.5")
    with pytest.raises(hb.InputError, match=r"p-values.*drop=\['4'\]"):
        hb.read(path, kind="pairs")
    assert [hb.read(path, kind="pairs", drop=drop).info()["weighted"] for drop in ([4], [])] == [False, True]
    frame = pd.DataFrame({"a": ["x", "y"], "b": ["y", "z"], "distance": [1, 2], "p": [0.5, 0.1]})
    assert not hb.Dataset(frame, "pairs").info()["weighted"]


def test_a_trip_number_is_no_source(tmp_path, write, capsys):
    hb.embed(FILES / "line.csv", "euclidean", 1).save(saved := str(tmp_path / "line.npz"))
    bare = str(write("1,2,5\n2,3,9\n3,8,4"))
    assert main(["query", saved, bare]) == 2 and "--drop" in capsys.readouterr().err
    for words in (
        [str(FILES / "trips.csv")],
        [bare, "--drop", "1"],
        [str(write("t1,2,5\nt2,3,9\nt3,8,4", "t"))],
    ):
        assert main(["query", saved, *words, "-o", str(tmp_path / "far.csv")]) == 0
        assert np.allclose(pd.read_csv(tmp_path / "far.csv").distance, [300, 600, 400], rtol=0.01)


def test_a_label_that_looks_like_an_argument_stays_as_it_is(write, capsys):
    assert main(["embed", str(write("kind='x',b,-1\nb,c,2"))]) == 2
    error = capsys.readouterr().err
    assert "kind='x'" in error and "--edge-weights ignore" in error


ROADS = pd.DataFrame({"u": [1, 2, 3], "v": [2, 3, 4], "key": 0, "length": [10.0, 20.0, 40.0]})
TITLED = ROADS.drop(columns="key").set_axis(["source", "target", "length"], axis=1)


@pytest.mark.parametrize(
    "held",
    [
        ROADS.set_index(["u", "v", "key"]),
        ROADS.set_index(["u", "v"]).length,
        ROADS.set_index(["u", "v"]).length.rename(None).rename_axis([None, None]),
        TITLED.to_dict("records"),
        TITLED.to_records(index=False),
        set(TITLED.itertuples(index=False, name=None)),
    ],
)
def test_ends_may_be_in_an_index_in_records_or_in_a_set(held):
    assert hb.Dataset(held).distances()[0].tolist() == [0, 10, 30, 70]


def test_a_matrix_with_two_levels_of_labels_stays_a_matrix():
    labels = pd.MultiIndex.from_tuples([("bog", 1), ("bog", 2), ("fen", 1)])
    matrix = [[0, 2, 3], [2, 0, 4], [3, 4, 0]]
    assert hb.Dataset(pd.DataFrame(matrix, labels, labels)).distances().tolist() == matrix


@pytest.mark.parametrize(
    "times",
    [(1289241911.7, 1289243140.3), (20200131, 20211201), (1_700_000_000_000_000, 1_700_000_360_000_000)],
)
def test_times_in_any_usual_unit_are_no_lengths(times, tmp_path):
    (path := tmp_path / "calls.txt").write_text(f"a b {times[0]}\nb c {times[1]}\n")
    with pytest.warns(UserWarning, match="taken for times"):
        assert hb.read(path).distances()[0].tolist() == [0, 1, 2]


@pytest.mark.parametrize("lengths", [(4.5e8 + 0.5, 3.5e9), (2e10, 3e10), (20201331, 20211201)])
def test_other_large_numbers_are_lengths(lengths):
    edges = [("a", "b", lengths[0]), ("b", "c", lengths[1])]
    assert hb.Dataset(edges).distances()[0, 2] == sum(lengths)


@pytest.mark.parametrize(
    "names", [["Child1", "Count", "Child2", "Judge"], ["source", "pump", "target", "tank"]]
)
def test_points_may_be_named_like_columns_of_edges(names, tmp_path):
    line = abs(np.arange(4.0)[:, None] - np.arange(4)) * 2
    (frame := pd.DataFrame(line, names, names)).to_csv(path := tmp_path / "matrix.csv")
    assert hb.Dataset(frame).distances().tolist() == hb.read(path).distances().tolist() == line.tolist()
    fit = hb.embed(nx.path_graph(names), "euclidean", 1)
    place = fit.transform(pd.DataFrame([[4, 3, 2, 1]], ["new"], names))
    assert np.allclose(fit.distances_from(place), [4, 3, 2, 1], atol=0.05)
