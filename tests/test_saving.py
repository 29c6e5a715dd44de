"""What we write reads back whole, and a failed write loses nothing."""

import csv
import io
import json

import matplotlib.pyplot as plt
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from conftest import ROOT, quick
from gensim.models import KeyedVectors
from hypothesis import assume, example, given
from hypothesis import strategies as st

import hilbert_nbdev as hb
from hilbert_nbdev._runs import tabulate
from hilbert_nbdev.cli import main
from hilbert_nbdev.geometry._spaces.registry import GEOMETRIES

FIXTURE = ROOT / "tests/fixtures/format-1.npz"
ATOMS = st.text() | st.integers() | st.floats(allow_nan=False) | st.none() | st.binary() | st.dates()
LABELS = st.recursive(ATOMS, lambda inner: st.lists(inner, max_size=3).map(tuple), max_leaves=4)


@pytest.fixture(scope="module")
def fit():
    return hb.embed(nx.path_graph(["007", "Le Mans", "<b>é", "=1+1"]), dim=2, effort=0.1)


@pytest.mark.parametrize("geometry", GEOMETRIES)
def test_everything_is_restored(tmp_path, geometry):
    labels = [np.int64(1), "1", (1, "a"), pd.Timestamp("2020-01-01", tz="UTC"), np.str_("x")]
    with pytest.warns(hb.InputWarning, match="pieces"):
        fit = hb.embed(hb.Dataset(nx.Graph([(0, 1), (1, 2), (3, 4)]), labels=labels), geometry, 2, effort=0.1)
    fit.save(tmp_path / "fit.npz")
    again = hb.load(tmp_path / "fit.npz")
    for name in ("labels", "geometry", "dim", "loss", "scale", "scores", "history"):
        assert getattr(again, name) == getattr(fit, name)
    assert list(map(type, again.labels)) == list(map(type, labels)) and not again.coords.flags.writeable
    assert np.array_equal(again.pairwise(), fit.pairwise()) and np.array_equal(again.coords, fit.coords)


@quick(40)
@given(st.lists(LABELS, min_size=2, max_size=2, unique=True))
def test_labels_round_trip(tmp_path_factory, labels):
    path = tmp_path_factory.getbasetemp() / "labels.npz"
    hb.embed(hb.Dataset([2], labels=labels), dim=1, effort=0.001).save(path)
    assert repr(hb.load(path).labels) == repr(tuple(labels))


PARTS = [*"ab7é中😀,;\t\r\n \"'\\#=-<&%\x85\xa0\u2028\ufeff", "\r\n", "NA", "007", "1.5", "]]>", "&amp;"]
AWKWARD = st.lists(
    st.lists(st.sampled_from(PARTS), max_size=4).map("".join), min_size=3, max_size=3, unique=True
)


def fit_of(labels):
    graph = nx.Graph([(labels[0], labels[1], {"weight": 0.1}), (labels[1], labels[2], {"weight": 2.0})])
    return hb.embed(graph, "euclidean", 2, effort=0.001), graph


@quick(60)
@given(AWKWARD, st.sampled_from([("a.csv", ","), ("a.tsv", "\t")]))
@example(["a\rb", "c\r", "\r\n"], ("a.csv", ","))
@example(["#a", "%b", " #c"], ("a.tsv", "\t"))
def test_tables_read_back(tmp_path_factory, labels, form):
    (fit, _), path = fit_of(labels), tmp_path_factory.getbasetemp() / form[0]
    fit.save(path, raw_labels=True)
    with path.open(encoding="utf-8", newline="") as stream:
        _, *rows = csv.reader(stream, delimiter=form[1])
    assert [[row[0], *map(float, row[1:])] for row in rows] == fit.to_frame().reset_index().values.tolist()
    assert pd.read_csv(path, sep=form[1], dtype=str, na_filter=False).label.tolist() == labels


@quick(60)
@given(AWKWARD, st.sampled_from(["a.csv", "a.tsv"]))
@example(["#a", "%b", " #c"], "a.csv")
@example(["a\n# b\n\n% c", " a ", "a\r\n"], "a.tsv")
@example(["```", "|--|", "a\r"], "a.csv")
def test_our_reader_takes_our_tables(tmp_path_factory, labels, name):
    (fit, _), path = fit_of(labels), tmp_path_factory.getbasetemp() / name
    assume(not any(label.startswith("'") for label in labels))  # it could be the guard of a formula
    fit.save(path)
    table = hb.read(path, kind="features")
    assert list(table.labels) == labels
    assert np.allclose(table.distances(), fit.pairwise())


@quick(60)
@given(AWKWARD)
def test_graphml_reads_back(tmp_path_factory, labels):
    (fit, graph), path = fit_of(labels), tmp_path_factory.getbasetemp() / "a.graphml"
    fit.save(path, graph=graph)
    again, ours = nx.read_graphml(path), hb.read(path)
    assert list(again.edges(data="weight")) == list(graph.edges(data="weight"))
    assert [list(again.nodes[label].values())[:-2] for label in labels] == fit.coords.tolist()
    assert ours.labels == fit.labels and np.array_equal(ours.distances(), hb.Dataset(graph).distances())


@pytest.mark.filterwarnings("ignore:word2vec")
@quick(40)
@given(AWKWARD)
def test_word2vec_reads_back(tmp_path_factory, labels):
    labels = [
        f"{label}{number}{label}" for number, label in enumerate(labels)
    ]  # distinct without white space
    (fit, _), path = fit_of(labels), tmp_path_factory.getbasetemp() / "a.vec"
    fit.save(path)
    vectors = KeyedVectors.load_word2vec_format(path, datatype=np.float64)
    assert vectors.index_to_key == ["".join("_" if c.isspace() else c for c in label) for label in labels]
    assert np.array_equal(vectors.vectors, fit.coords)
    assert list(hb.read(path).labels) == vectors.index_to_key


def test_labels_that_were_guarded_from_spreadsheets_read_back(tmp_path):
    fit_of(labels := ["=1+1", "@ann", "-1.5"])[0].save(path := tmp_path / "a.csv")
    assert "'=1+1" in path.read_text() and list(hb.read(path).labels) == labels


def test_other_tables_quote_a_carriage_return(tmp_path, capsys):
    fit_of(["a\rb", "c", "d"])[0].save(tmp_path / "fit.npz")
    assert main(["neighbors", str(tmp_path / "fit.npz"), "-k", "1"]) == 0
    rows = csv.reader(io.StringIO(capsys.readouterr().out, newline=""), delimiter="\t")
    assert [row[0] for row in rows] == ["label", "a\rb", "c", "d"]
    tabulate([{"dim": 2, "stress": np.nan, "seconds": 0.1, "error": "a\rb"}], tmp_path / "fits.csv")
    assert pd.read_csv(tmp_path / "fits.csv").fillna(-1).values.tolist() == [[2, -1, 0.1, "a\rb"]]


@pytest.mark.filterwarnings("ignore:Some edges are listed")
@pytest.mark.parametrize(("edge_weights", "used"), [("length", 2), ("strength", 8)])
@pytest.mark.parametrize(("kind", "geometry"), [(nx.MultiGraph, "l1"), (nx.MultiDiGraph, "funk")])
def test_graphml_keeps_the_repeated_edge_that_was_fitted(tmp_path, kind, geometry, edge_weights, used):
    graph = kind([(*ends, {"weight": weight}) for weight in (4, 2, 8, 5) for ends in ("ab", "ba")])
    hb.embed(graph, geometry, 1, edge_weights=edge_weights, effort=0.01).save(
        tmp_path / "a.graphml", graph=graph
    )
    assert {weight for *_, weight in nx.read_graphml(tmp_path / "a.graphml").edges(data="weight")} == {used}
    assert np.array_equal(
        hb.read(tmp_path / "a.graphml").distances(edge_weights), hb.Dataset(graph).distances(edge_weights)
    )


def test_format_1_opens():
    old = hb.load(FIXTURE)
    assert old.labels == ("007", 7, ("Nîmes", 2), "island") and (old.geometry, old.dim) == ("hyperboloid", 2)
    assert (
        old.distance("007", ("Nîmes", 2)) == pytest.approx(5, rel=1e-3)
        and old.distance(7, "island") == np.inf
    )
    assert old.scores["map"] == 1 and len(old.history) == 50


def test_a_geometry_of_your_own(tmp_path):
    def l1(x, y):
        return 2 * (x - y).abs().sum(-1)

    (fit := hb.embed([3, 4, 5], l1, 2, effort=0.02)).save(path := tmp_path / "own.npz")
    assert np.array_equal(hb.load(path, geometry=l1).pairwise(), fit.pairwise())
    assert np.array_equal(hb.load(path).coords, fit.coords)
    with pytest.raises(hb.InputError, match="pass geometry="):
        hb.load(path).distance(0, 1)


def altered(coords=None, **changes):
    arrays = dict(np.load(FIXTURE))
    header = json.dumps(json.loads(arrays["header"].tobytes()) | changes).encode()
    arrays |= {"header": np.frombuffer(header, np.uint8)} | ({} if coords is None else {"coords": coords})
    np.savez(buffer := io.BytesIO(), **arrays)
    return buffer.getvalue()


def test_a_bad_file_is_refused_by_its_cause(write):
    raw, foreign = FIXTURE.read_bytes(), io.BytesIO()
    np.savez(foreign, x=[1])
    cases = [(raw[:size], "cut short") for size in (10, len(raw) // 2, len(raw) - 5)]
    cases += [(b"", "not a saved"), (b"label,x0\n", "not a saved"), (foreign.getvalue(), "not a saved")]
    cases += [(altered(version=2), "newer release"), (altered(labels=["a"]), "do not match")]
    cases += [(altered(coords=np.array([{}])), "pickle"), (raw.replace(b"island", b"islanc"), "CRC")]
    for content, cause in cases:
        with pytest.raises(hb.InputError, match=cause):
            hb.load(write(content, "fit.npz"))


def test_gensim_loads_word2vec(fit, tmp_path):
    with pytest.warns(hb.InputWarning, match="Le_Mans"):
        fit.save(tmp_path / "fit.vec")
    vectors = KeyedVectors.load_word2vec_format(tmp_path / "fit.vec", datatype=np.float64)
    assert vectors.index_to_key == ["007", "Le_Mans", "<b>é", "=1+1"] and np.array_equal(
        vectors.vectors, fit.coords
    )


@pytest.mark.parametrize(
    ("labels", "name"),
    [
        ([7, "7"], "a.csv"),
        (["a b", "a_b"], "a.vec"),
        (["\x01", "b"], "a.graphml"),
        ([len, 1], "a.npz"),
        (["=1", "'=1"], "a.csv"),
        (["\uffff", "b"], "a.graphml"),
        (["\udc80", "b"], "a.tsv"),
        (["\udc80", "b"], "a.vec"),
    ],
)
def test_labels_that_a_format_cannot_hold(tmp_path, labels, name):
    with pytest.raises(hb.InputError, match="label"):
        hb.embed(hb.Dataset([2], labels=labels), effort=0.001).save(tmp_path / name)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("labels", [[7, "7"], ["\udc80", "b"]])
def test_to_csv_refuses_such_labels_too(tmp_path, labels):
    with pytest.raises(hb.InputError, match="label"):
        hb.embed(hb.Dataset([2], labels=labels), effort=0.001).to_csv(tmp_path / "a.csv")


@pytest.mark.filterwarnings("ignore:word2vec")
@pytest.mark.parametrize("name", ["a.npz", "a.vec", "a.graphml", "a.tsv"])
def test_a_full_disk_leaves_the_old_file_whole(fit, write, monkeypatch, name):
    def full(_):
        raise OSError("No space left on device")

    path = write("old", name)
    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(OSError, match="No space"):
        fit.save(path)
    assert path.read_text() == "old" and list(path.parent.iterdir()) == [path]


def test_the_command_picks_the_format_by_name(write, tmp_path):
    path = write("a b 2\nb <c> 3\nx y 1", "roads.txt")
    for name in ("fit.npz", "fit.graphml"):
        assert (
            main(
                [
                    "embed",
                    str(path),
                    "--largest-component",
                    "--dim",
                    "2",
                    "-o",
                    str(tmp_path / name),
                    "--keep-data",
                ]
            )
            == 0
        )
    fit, graph = hb.load(tmp_path / "fit.npz"), nx.read_graphml(tmp_path / "fit.graphml")
    assert list(graph.edges(data="weight")) == [("a", "b", 2), ("b", "<c>", 3)] and graph.graph["scale"] == 1
    assert [list(graph.nodes[label].values())[:-2] for label in fit.labels] == fit.coords.tolist()
    assert main(["embed", str(path), "-o", str(path)]) == 2 and path.read_text().startswith("a b 2")


@pytest.mark.parametrize("geometry", ["euclidean", "hyperboloid"])
def test_pieces_stay_apart_in_a_picture(geometry):
    with pytest.warns(hb.InputWarning, match="pieces"):
        fit = hb.embed(nx.disjoint_union_all(5 * [nx.cycle_graph(6)]), geometry, 2, effort=0.1)
    ax = fit.plot()
    pieces = np.reshape(ax.collections[-1].get_offsets(), (5, 6, 2))
    low, high = pieces.min(1), pieces.max(1)
    assert ((low[:, None] < high) & (high[:, None] > low)).all(-1).sum() == 5  # each box meets only itself
    plt.close(ax.figure)


def test_a_label_is_no_markup_in_a_notebook(fit):
    assert "&lt;b&gt;é" in fit.to_frame()._repr_html_()
