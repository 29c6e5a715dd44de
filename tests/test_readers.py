"""A file saved in any ordinary way reads the same; one that cannot be read says why."""

import csv
import gzip
import io

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import hilbert_nbdev as hb

LINE = [[0, 1.5, 3.5], [1.5, 0, 2], [3.5, 2, 0]]
EDGES = "007 7 1.5\n7 Nîmes 2\n"


@pytest.mark.parametrize(
    "content",
    [
        EDGES,
        EDGES.encode("utf-8-sig"),
        EDGES.encode("utf-16"),
        EDGES.encode("cp1252"),
        gzip.compress(EDGES.encode(), mtime=0),
        "   007    7   1.5\r\n\r\n   7   Nîmes  2",
        "# roads\n% km\n007 7 1.5 # by hand\r7 Nîmes 2\r",
        "007 7 1,5\n7 Nîmes 2,0",
        "007 7\t1.5\n7 Nîmes\t2",
        '"007","7","1,5"\n"7","Nîmes","2"',
        "sep=;\n007;7;1,5;\n;;;\n7;Nîmes;2;",
        "007 7 {'weight': 1.5, 'name': 'a, b'}\n7 Nîmes {'weight': np.float64(2.0), 'name': ''}",
        "Roads\n\nID,weight,TARGET,Source\n1,1.5,7,007\n2,2,Nîmes,7",
        ",source,target,weight\n0,007,7,1.5\n1,7,Nîmes,2",
        "one\tother\tkm\n007\t7\t1.5\n7\tNîmes\t2",
        EDGES + "7 007 1.5\n7 7 9\n",
    ],
    ids=repr,
)
def test_spellings_of_an_edge_list(write, content):
    dataset = hb.read(write(content))
    assert (dataset.kind, dataset.labels) == ("graph", ("007", "7", "Nîmes"))
    assert dataset.distances().tolist() == LINE


@pytest.mark.parametrize(
    ("content", "labels"),
    [
        ("0 1\n2 0", ("0", "1", "2")),
        ("NA null\nnull a_b", ("NA", "null", "a_b")),
        ("source a\na target\nsource target", ("source", "a", "target")),
        ("New York,Le Mans\nLe Mans,Rome", ("New York", "Le Mans", "Rome")),
        ('"New York" Rome\nRome Oslo', ("New York", "Rome", "Oslo")),
        ("#rain #wet\n#wet #cold", ("#rain", "#wet", "#cold")),
    ],
)
def test_names_stay_as_written(write, content, labels):
    assert hb.read(write(content)).labels == labels


def test_a_guessed_header_warns_and_can_be_overruled(write):
    path = write("u v\n1 2\n2 3")
    with pytest.warns(hb.InputWarning, match="header"):
        assert len(hb.read(path)) == 3
    assert len(hb.read(path, header=False)) == 5
    assert len(hb.read(write("who whom\na b"), header=True)) == 2


def test_an_unused_column_of_numbers_warns(write):
    with pytest.warns(hb.InputWarning, match="'year' was not used"):
        assert hb.read(write("from,to,year\na,b,7")).distances()[0, 1] == 1


@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize("labels", [list("abcde"), [10, 20, 30, 40, 50], list(range(5))], ids=str)
@pytest.mark.parametrize("size", [3, 5])
def test_a_labelled_matrix_as_pandas_writes_it(write, hops, delimiter, labels, size):
    matrix, labels = 1.5 * hops[-size:, -size:], labels[:size]
    text = pd.DataFrame(matrix, labels, labels).iloc[:, ::-1].to_csv(sep=delimiter)
    dataset = hb.read(write(text))
    assert (dataset.kind, dataset.labels) == ("distances", tuple(map(str, labels)))
    assert np.array_equal(dataset.distances(), matrix)


@pytest.mark.parametrize("save", [np.savetxt, np.save])
def test_a_bare_matrix_as_numpy_writes_it(write, hops, save):
    save(buffer := io.BytesIO(), hops)
    assert np.array_equal(hb.read(write(buffer.getvalue())).distances(), hops)


def test_an_empty_cell_is_a_missing_pair(write):
    assert np.isnan(hb.read(write(",a,b,c\na,0,2,\nb,2,0,3\nc,NA,3,0")).distances()).sum() == 2


@pytest.mark.parametrize("content", [",1.5,3.5\n1.5,,2\n3.5,2,", "-\t1.5\t3.5\n1.5\t-\t2\n3.5\t2\t-"])
def test_a_blank_diagonal_is_no_row_of_labels(write, content):
    assert hb.read(write(content)).distances().tolist() == LINE


def test_columns_match_rows_despite_case_and_unicode_form(write):
    dataset = hb.read(
        write("town;NI\u0302MES;LYON;AIX\nAix;1\xa0500,5;2;0\nLyon;3;0;2\nNîmes;0;3;1\xa0500,5")
    )
    assert dataset.labels == ("Aix", "Lyon", "Nîmes") and dataset.distances()[0].tolist() == [0, 2, 1500.5]


def test_names_that_only_look_alike_warn(write):
    with pytest.warns(hb.InputWarning, match="look alike"):
        assert len(hb.read(write("Nîmes Lyon\nLyon Ni\u0302mes"))) == 3


NAMES = st.text("ab 7,;'\"é=", min_size=1, max_size=4).map(str.strip).filter(bool)


@settings(
    max_examples=150, derandomize=True, database=None, suppress_health_check=list(HealthCheck), deadline=None
)
@given(st.lists(NAMES, min_size=2, max_size=6, unique=True), st.floats(1e-9, 1e9), st.sampled_from(",;\t"))
def test_edge_lists_round_trip(write, names, weight, delimiter):
    graph = nx.Graph((a, b, {"weight": weight}) for a, b in nx.path_graph(names).edges)
    writer = csv.writer(buffer := io.StringIO(), delimiter=delimiter)
    writer.writerows([("source", "target", "weight"), *graph.edges(data="weight")])
    dataset = hb.read(write(buffer.getvalue()))
    assert dataset.labels == tuple(names)
    assert np.array_equal(dataset.distances(), hb.Dataset(graph).distances())


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        ("", {}, "empty"),
        ("# nothing\n", {}, "empty"),
        (",,\n,,\n", {}, "empty"),
        ('""\n', {}, "empty"),
        ("source,target\n", {}, "no edges"),
        (b"\x89PNG\r\n\x1a\n\0\0", {}, "not a text file"),
        (gzip.compress(b"a b", mtime=0)[:-5], {}, "cannot be read"),
        (b"\x93NUMPY\x01", {}, "npy"),
        ("a b\nc\n", {}, "Line 2 has 1 cell"),
        ("Source,Weight\na,1\nb,2", {}, "needs two nodes"),
        ("town,a,b,c\na,0,2,2\nb,2,0,2\nc,2,2,0\ntotal,4,4,4", {}, "not square"),
        ("a,b\nc,\n", {}, "Line 2 lacks"),
        ("a b 1\nb c\n", {}, "from 'b' to 'c' is missing"),
        ("a b 1\nb c far\nc d 2", {}, "from 'b' to 'c' is missing or not a number"),
        ("a;b;1,500\nb;c;2", {}, "1,500 is ambiguous"),
        ('a,b\n"c,d\ne,f\ng,h', {}, "quote"),
        ("0 1 2 3\n1 0 2 3\n", {}, "not square"),
        ("0 1 2 3\n1 0 1 2\n2 1 0 1", {}, "not square"),
        ("0 1 2\n1 0 2\n", {"kind": "distances"}, "not square"),
        ("0,2,2,2\n2,0,2\n2,2,0,2\n2,2,2,0", {}, "Line 2 has 3 cells"),
        ("0 2 2 2\n2 0 x 2\n2 2 0 2\n2 2 2 0", {}, "Line 2 holds 'x'"),
        ("0 -2 2\n-2 0 2\n2 2 0", {}, "negative"),
        ("1 .5 .2\n.5 1 .3\n.2 .3 1", {}, "similarities"),
    ],
)
def test_a_bad_file_is_refused_by_its_cause(write, content, options, cause):
    with pytest.raises(hb.InputError, match=cause):
        hb.embed(write(content), **options)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(hb.InputError, match=r"nowhere\.csv.*No such file"):
        hb.read(tmp_path / "nowhere.csv")
