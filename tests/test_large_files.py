"""Pair lists, long tables and large arrays are read without an n × n array, or a needless copy."""

import io
import tracemalloc

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.io import mmwrite

import hilbert_nbdev as hb
from hilbert_nbdev.cli import main, parse
from hilbert_nbdev.data import readers
from hilbert_nbdev.data._formats import text


@pytest.fixture
def handed(monkeypatch):
    "Reads a file, and returns what the reader hands to the kinds of data."
    given = []

    def record(data, *_, **__):
        given.append(data.data)
        return hb.Dataset([1.5])._form

    def handed(path, **options):
        hb.read(path, **options)
        return given.pop()

    monkeypatch.setattr(readers, "as_form", record)
    return handed


def lines(pairs):
    ends = zip(pairs.sources, pairs.targets, pairs.weights.tolist(), strict=True)
    return [f"{pairs.labels[a]} {pairs.labels[b]} {distance:g}" for a, b, distance in ends]


def workbook(frame):
    frame.to_excel(buffer := io.BytesIO())
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("content", "options", "weights"),
    [
        ("a b 1.5\nb a 2\nc c 0\na c NA", {}, None),
        ("a;b;1,5;3\nb;a;2;1\nc;c;0;1\na;c;;2", {}, [3, 1, 1, 2]),
        ("a b 1.5 0 9/9\nb a 2 0 8/9\nc c 0 0 9/9\na c NA 1 0/9", {}, None),
        ("Weight,Dist,To,From\n3,1.5,b,a\n1,2,a,b\n1,0,c,c\n2,,c,a", {}, [3, 1, 1, 2]),
        ("i j d w\na b 1.5 3\nb a 2 1\nc c 0 1\na c nan 2", {}, [3, 1, 1, 2]),
        ("source,target,weight\na,b,1.5\nb,a,2\nc,c,0\na,c,", {}, None),
        ("one,two,p,km\na,b,9,1.5\nb,a,9,2\nc,c,9,0\na,c,9,", {"weight": "km"}, None),
        ('"Var1" "Var2" "value"\n"1" a b 1.5\n"2" b a 2\n"3" c c 0\n"4" a c NA', {}, None),
        (workbook(pd.DataFrame({"x": [*"abca"], "y": [*"bacc"], "distance": [1.5, 2, 0, None]})), {}, None),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_every_pair_is_handed_on_as_stated(write, handed, content, options, weights):
    pairs = handed(write(content), kind="pairs", **options)
    assert lines(pairs) == ["a b 1.5", "b a 2", "c c 0", "a c nan"]
    np.testing.assert_equal(pairs.pair_weights, weights)


def test_pairs_in_graph_files(write, handed):
    graph = nx.Graph([("a", "b", {"weight": 9.0, "distance": 1.5}), ("b", "c", {"weight": 9.0})])
    for writer in (nx.write_graphml, nx.write_gml):
        writer(graph, path := write(""))
        assert lines(handed(path, kind="pairs")) == ["a b 1.5", "b c nan"]
    stored = write("%%MatrixMarket matrix coordinate real symmetric\n3 3 2\n2 1 0\n3 2 2.5\n")
    assert lines(handed(stored, kind="pairs")) == ["2 1 0", "3 2 2.5"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("a b\nb c", "no distances"),
        ("from,to\na,b", "no distances"),
        ("graph [ node [ id 0 ] node [ id 1 ] edge [ source 0 target 1 ] ]", "no distances"),
        ("a b 1\nb c far\nc d 2", "'b' to 'c' is 'far'"),
    ],
)
def test_pairs_need_distances(write, content, cause):
    with pytest.raises(hb.InputError, match=cause):
        hb.read(write(content), kind="pairs")


def test_a_long_list_of_pairs(write, handed):
    pairs = handed(write("".join(f"p{i},p{i + 1},{i},2\n" for i in range(40_000))), kind="pairs")
    assert np.array_equal(pairs.weights, np.arange(40_000)) and pairs.pair_weights.sum() == 80_000


def test_pairs_end_to_end(write, capsys):
    path = write("a.fna\tb.fna\t0.01\nb.fna\tc.fna\t0.02\na.fna\tc.fna\t0.05\nc.fna\td.fna\t0.02")
    dataset = hb.read(path, kind="pairs")
    assert dataset.kind == "pairs" and dataset.distances()[0, 2] == 0.05
    assert np.isnan(dataset.distances()[0, 3])
    assert main(["embed", str(path), "--kind", "pairs", "--dim", "2", "--json"]) == 0
    assert '"points": 4' in capsys.readouterr().out


@pytest.mark.parametrize(
    "options", [{}, {"header": False, "index": False}, {"sep": ";", "decimal": ","}, {"quoting": 2}], ids=str
)
def test_a_long_table_is_read_exactly(write, handed, options):
    frame = pd.DataFrame(np.random.default_rng(0).random((6000, 8)), columns=[*"abcdefgh"])
    frame.index = [f"s{i}" for i in frame.index]
    table = handed(write(frame.to_csv(**options)), kind="features")
    assert np.array_equal(table, frame) and table.index[-1] == ("s5999" if "index" not in options else 5999)


@pytest.mark.parametrize(("last", "cause"), [("z,1,two", "holds 'two'"), ("z,1", "has 2 cells")])
def test_a_fault_far_down_a_table_has_its_line(write, last, cause):
    text = "id,x,y\n" + "".join(f"s{i},{i}.25,{i}.5\n" for i in range(30_000)) + last
    with pytest.raises(hb.InputError, match=f"Line 30002 {cause}"):
        hb.read(write(text), kind="features")


@pytest.mark.parametrize("kind", ["features", "distances"])
def test_a_large_array_is_mapped_and_not_copied(tmp_path, handed, monkeypatch, kind):
    monkeypatch.setattr(text, "MAPPED_FROM", 10**6)
    np.save(path := tmp_path / "large.npy", array := 1 - np.eye(1000))
    tracemalloc.start()
    mapped, (_, peak) = handed(path, kind=kind), tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert isinstance(mapped, np.memmap) and np.array_equal(mapped, array) and peak < array.nbytes / 10
    path.with_name("cut.npy").write_bytes(path.read_bytes()[:-8])
    with pytest.raises(hb.InputError, match="npy"):
        hb.read(path.with_name("cut.npy"))


@pytest.mark.parametrize(("samples", "shape"), [(None, (30_000, 900)), ("columns", (900, 30_000))])
def test_a_sparse_table_stays_sparse(write, handed, samples, shape):
    mmwrite(buffer := io.BytesIO(), sparse.eye_array(30_000, 900))
    table = handed(write(buffer.getvalue()), kind="compositions", samples=samples)
    assert sparse.issparse(table) and table.shape == shape


def test_compare_takes_the_options_of_a_fit():
    given = parse(["compare", "FILE", "--solver", "torch", "--scale", "2", "--no-sampled"])
    assert given == {"command": "compare", "file": "FILE", "solver": "torch", "scale": 2, "sampled": False}


def test_compare_options_end_to_end(write, capsys):
    command = ["compare", str(write("a b\nb c\nc d")), "--geometries", "hyperboloid", "--dims", "2", "--json"]
    assert (
        main([*command, "--seeds", "1", "--jobs", "1", "--scale", "2", "--solver", "numba", "--no-sampled"])
        == 0
    )
    assert '"scale": 2.0' in capsys.readouterr().out
