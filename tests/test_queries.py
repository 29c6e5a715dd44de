"Many distances at once: `distances_between`, `hilbert query`, and the picture of error by distance."

import csv
import gzip
import io
import json
import pickle

import matplotlib.pyplot as plt
import networkx as nx
import numpy as np
import pandas as pd
import pytest

import hilbert_nbdev as hb
from hilbert_nbdev._base.arguments import spelled, spelling_flags
from hilbert_nbdev._cli.options import parse
from hilbert_nbdev._plot.diagnostics import error_by_distance
from hilbert_nbdev.cli import main
from hilbert_nbdev.errors import InputError
from hilbert_nbdev.geometry._spaces.registry import GEOMETRIES, Space


def placed(coords, labels, geometry="euclidean", scale=1.0, pieces=None, loss="stress"):
    "An embedding that needs no fit."
    space, coords = GEOMETRIES.get(geometry, geometry), np.array(coords, float)
    dim = coords.shape[1] - (space.model != "plain")
    return hb.Embedding(coords, tuple(labels), scale, dim, loss, (), space, {}, pieces)


def on_a_line(labels, **options):
    "The point in row i lies at i²."
    return placed(np.arange(len(labels))[:, None] ** 2, labels, **options)


@pytest.mark.parametrize("dim", [1, 6, 63])
@pytest.mark.parametrize("geometry", GEOMETRIES)
def test_agrees_with_distance(geometry, dim):
    rng, space = np.random.default_rng(0), GEOMETRIES[geometry]
    coords = np.asfortranarray(space.chart(rng.normal(size=(30, space.n_parameters(dim)))))
    labels = rng.integers(-(2**62), 2**62, 30)
    fit = placed(coords, labels.tolist(), geometry, 2.5, (np.arange(30) > 25).astype(np.int64))
    sources, targets = rng.choice(labels, (200, 2)).T
    found = fit.distances_between(sources, targets)
    assert found.dtype == np.float64 and np.isinf(found).any() and (found == 0).any()
    np.testing.assert_allclose(found, list(map(fit.distance, sources, targets)), rtol=1e-12)


@pytest.mark.parametrize("geometry", ["funk", Space("uphill", lambda x, y: (y - x).clip(0).sum(-1))])
def test_a_long_list_is_cut_and_joined_in_order(geometry):
    rng = np.random.default_rng(0)
    fit = placed(rng.normal(size=(500, 5)), (labels := rng.permutation(500) << 32).tolist(), geometry, 3.0)
    a, b = rng.integers(500, size=(2, 300_000))
    np.testing.assert_allclose(fit.distances_between(labels[a], labels[b]), fit.pairwise()[a, b], rtol=1e-12)


def test_a_geometry_of_ones_own():
    fit = hb.embed([3, 4, 5], lambda x, y: (y - x).relu().sum(-1), dim=2, effort=0.02)
    np.testing.assert_allclose(
        fit.distances_between([0, 2], [2, 0]), [fit.distance(0, 2), fit.distance(2, 0)]
    )


LABELS = {
    "integers": [70, -1, 3],
    "huge": [2**70, 2**63, 1],
    "text": ["Lyon", "007", "7"],
    "tuples": [(0, 0), (0, 1), (1, 0)],
    "floats": [0.5, 2.0, 2.5],
    "mixed": [7, "7", b"7"],
    "times": list(pd.date_range("2020-01-01", periods=3, unit="ns")),
}


@pytest.mark.parametrize("holder", [list, tuple, iter, pd.Index, lambda own: pd.Series(own, [2, 0, 1])])
@pytest.mark.parametrize("kind", LABELS)
def test_labels_in_any_holder(kind, holder):
    fit = on_a_line(labels := LABELS[kind])
    a, b, c = labels
    assert fit.distances_between(holder([c, a, b]), holder([a, a, c])).tolist() == [4, 0, 3]
    assert fit.distances_between(b, holder(labels)).tolist() == [1, 0, 3]
    assert fit.distances_between(holder(labels), c).tolist() == [4, 3, 0]
    assert fit.distances_between(a, c).tolist() == [4]
    assert fit.distances_between(a, []).shape == fit.distances_between([], []).shape == (0,)


@pytest.mark.parametrize("dtype", [np.int8, np.uint64, ">i4", float, object])
def test_arrays_of_any_type_are_left_unchanged(dtype):
    sources = np.array([3, 70], dtype)
    assert on_a_line([70, -1, 3]).distances_between(sources, np.array(-1)).tolist() == [3, 1]
    assert sources.tolist() == [3, 70]


def test_rows_of_an_array_are_tuple_labels():
    assert on_a_line(LABELS["tuples"]).distances_between(np.array([[0, 1], [1, 0]]), (0, 0)).tolist() == [
        1,
        4,
    ]


@pytest.mark.parametrize("labels", [["5", "-2", "9"], ["5", "depot", "9"], [5, "5", "9"]])
def test_an_integer_finds_the_text_that_spells_it(labels):
    fit = on_a_line(labels)
    assert fit.distances_between(np.array([5, 9]), [9, 9]).tolist() == [4, 0]
    assert pickle.loads(pickle.dumps(fit)).distances_between(5, "9").tolist() == [4]


@pytest.mark.parametrize(
    ("labels", "sources", "targets", "message"),
    [
        ([1, 2], np.array([1, 3]), [1, 2], "No point is labelled 3"),
        ([1, 2], [1, 2.5], [1, 2], "No point is labelled 2.5"),
        ([1, 2], pd.Series([1, None], dtype="Int64"), [1, 2], "No point is labelled (nan|<NA>)"),
        ([1, -1], np.array([2**64 - 1], np.uint64), 1, "No point is labelled 18446744073709551615"),
        (["007", "8"], [7], [8], "No point is labelled 7"),
        (["Lyon", "Aix"], ["Lyons"], "Aix", "Did you mean 'Lyon'"),
        ([(0, 0), (0, 1)], (9, 9), [(0, 0)], r"No point is labelled \(9, 9\)"),
        ([1, 2], [[1], [2]], [1, 2], r"No point is labelled \[1\]"),
        ([1, 2], [1], [1, 2], "1 sources but 2 targets"),
        ([1, 2], {1, 2}, [1, 2], "no order"),
        ([1, 2], [1, 2], pd.DataFrame({1: [1, 2]}), r"targets .* shape is \(2, 1\)"),
        ([0, 1, (0, 1)], (0, 1), [0, 1], "and so are its parts"),
    ],
)
def test_bad_queries(labels, sources, targets, message):
    with pytest.raises(InputError, match=message):
        on_a_line(labels).distances_between(sources, targets)


@pytest.fixture
def ask(tmp_path, write, capsys):
    "Runs `hilbert query` against points on a line, and returns its status, output and messages."

    def ask(content, *flags, labels=(10, 20, 30), **options):
        on_a_line(labels, **options).save(saved := tmp_path / "line.npz")
        status = main(["query", str(saved), str(content if content == "-" else write(content)), *flags])
        return status, *capsys.readouterr()

    return ask


ANSWER = "source\ttarget\tdistance\n30\t10\t4.0\n10\t20\t1.0\n30\t10\t4.0\n"


@pytest.mark.parametrize(
    "content",
    [
        "30 10\n10 20\n30 10",
        "# trips\r\n30,10\r\n\r\n10,20\r\n% again\r\n30,10\r\n",
        "to;from\n10;30\n20;10\n10;30\n",
        "s|t\n30|10\n10|20\n30|10\n",
        ",0,1\n0,30,10\n1,10,20\n2,30,10\n",
        "# target source\n10 30\n20 10\n10 30\n",
        "30 10 bus\n10 20 car\n30 10 bus\n",
        "3.000e+01 1.000e+01\n1.000e+01 2.000e+01\n30.0 10.0\n",
        gzip.compress("30\t10\n10\t20\n30\t10\n".encode("utf-16")),
    ],
)
def test_query_keeps_order_and_repeats(ask, content):
    status, out, err = ask(content)
    assert (status, out) == (0, ANSWER) and "relative error" not in err


@pytest.mark.parametrize(
    ("content", "flags"),
    [
        ("# Format: source,target,distance\n30,10,5.0\n10,20,1.0\n30,10,NA\n", []),
        ("distance;source;target\n5,0;30;10\n1;10;20\n;30;10\n", []),
        ("a b km\n30 10 5\n10 20 1\n30 10 0\n", []),
        ("from,to,minutes,km\n30,10,9,5\n10,20,9,1\n30,10,9,\n", ["--weight", "km"]),
    ],
)
def test_query_scores_true_distances(ask, content, flags):
    status, out, err = ask(content, *flags)
    assert (status, out) == (0, ANSWER)
    assert "mean relative error 10.00%, 99th percentile 19.80%, over 2 pair" in err


@pytest.mark.filterwarnings("default")
def test_query_as_json_from_standard_input(ask, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"10 20 2\n10 30 4\n")))
    _, out, err = ask("-", "--json", pieces=np.array([0, 0, 1]))
    errors = {"scored": 1, "mean_relative_error": 0.5, "p99_relative_error": 0.5}
    assert json.loads(out) == {"geometry": "euclidean", "pairs": 2, "distances": [1, None], **errors}
    assert "1 pair(s) are infinitely far" in err


@pytest.mark.parametrize("raw", [False, True])
def test_query_writes_labels_that_read_back(ask, tmp_path, raw):
    labels, table = ["=1+1", 'Тверь, "old"', (0, 1), "#tag"], tmp_path / "out.csv"
    content = '"Тверь, ""old""",=1+1\n"#tag","(0, 1)"\n'.encode("cp1251")
    flags = ["-o", str(table), "--encoding", "cp1251", *["--raw-labels"] * raw]
    assert ask(content, *flags, labels=labels)[:2] == (0, "")
    text = table.read_text("utf-8")
    rows = [[labels[1], "=1+1" if raw else "'=1+1", "1.0"], ["#tag", "(0, 1)", "5.0"]]
    assert list(csv.reader(io.StringIO(text)))[1:] == rows
    status, out, err = ask(text, "-o", "-", *["--raw-labels"] * raw, labels=labels)
    assert (status, out) == (0, text) and "mean relative error 0.00%" in err


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("10 99\n10 20\n", "Line 1: No point is labelled '99'"),
        ("x y\n", "Line 1: No point is labelled 'x'"),
        ("# trips\nfrom,to\n10,20\n\n20,030\n", "Line 5: No point is labelled '030'"),
        pytest.param("a,b\n" + "10,20\n" * 60_000 + "#\na,b\n20,7\n", "Line 60004: No point", id="long"),
        ("10 20 1\n10 30 far\n", "Line 2 holds 'far'"),
        ("10 20 1\n10 30 -4\n", "Line 2 holds '-4'"),
        ("10 20\n30\n", "Line 2 has one cell"),
        ("source,target\n", "no pairs"),
        ("", "empty"),
    ],
)
def test_query_names_the_bad_line(ask, content, message):
    status, out, err = ask(content)
    assert (status, out) == (2, "") and message in err and "data.txt" in err


def test_query_refuses_clashing_outputs(ask, write, tmp_path):
    assert ask("10 20", "-o", "-", "--json")[0] == 2
    pairs = str(write("10,20\n", "pairs.csv"))
    assert main(["query", str(tmp_path / "line.npz"), pairs, "-o", pairs]) == 2


@pytest.mark.parametrize("command", ["embed", "compare"])
def test_flags_for_near_pairs(command):
    given = parse([command, "roads.csv", "--near", "0.5", "--n-neighbors", "7"])
    assert (given["near"], given["n_neighbors"]) == (0.5, 7)
    with spelling_flags():
        assert [spelled(near=0.5), spelled(n_neighbors=7)] == ["--near 0.5", "--n-neighbors 7"]


def test_error_by_distance_finds_the_nearest_pairs_of_a_large_graph():
    "Every other node of a long path is moved by a half, so a pair an odd way apart is off by that much."
    n = 12_000
    fit = placed((np.arange(n) + np.arange(n) % 2 / 2)[:, None], range(n))
    distances, means, worst = error_by_distance(fit, nx.path_graph(n))
    np.testing.assert_allclose([distances[:3], means[:3], worst[:3]], [[1, 2, 3], *[[1 / 2, 0, 1 / 6]] * 2])
    assert distances[-1] > n / 2 and worst[-1] < 1e-4


def test_error_by_distance_of_a_table_matches_all_pairs():
    table = np.random.default_rng(0).normal(size=(700, 3))
    fit, data = placed(table[:, :2], range(700)), hb.Dataset(table, kind="features")
    true, fitted = (own[~np.eye(700, dtype=bool)] for own in (data.distances(), fit.pairwise()))
    distances, means, worst = error_by_distance(fit, data)
    for distance, mean, high in np.c_[distances, means, worst][-6:-1]:
        errors = abs(fitted / true - 1)[abs(true / distance - 1) < 0.1]
        np.testing.assert_allclose([mean, high], [errors.mean(), np.quantile(errors, 0.99)], rtol=0.1)


def test_several_fits_share_one_axes():
    pairs = hb.Dataset([("a", "b", 2), ("b", "c", 3)], kind="pairs")
    ax = on_a_line("abc").plot_error_by_distance(pairs, label="$1 or $2")
    assert on_a_line("cba").plot_error_by_distance(pairs, ax) is ax and ax.get_xscale() == "log"
    texts = ax.get_legend().get_texts()
    assert [text.get_text() for text in texts[:2]] == ["$1 or $2", "euclidean, dimension 1"]
    assert not texts[0].get_parse_math() and ax.lines[0].get_xydata().tolist() == [[2, 50], [3, 0]]
    plt.close(ax.figure)
    with pytest.raises(InputError, match="does not model distances"):
        on_a_line("abc", loss="kl").plot_error_by_distance(pairs)


def test_error_by_distance_from_the_command_line(tmp_path, write):
    on_a_line("abc").save(saved := tmp_path / "line.npz")
    words = ["plot", str(saved), "--view", "error-by-distance", "-o", str(picture := tmp_path / "errors.svg")]
    assert main(words) == 2
    assert main([*words, "--data", str(write("a b 2\nb c 3\n"))]) == 0
    assert "99th percentile" in picture.read_text()


def test_an_accent_may_be_a_character_of_its_own(tmp_path):
    on_a_line(["M\u00e1laga", "Rome", "Nimes"]).save(saved := str(tmp_path / "line.npz"))
    (asked := tmp_path / "asked.csv").write_text("from,to\nMa\u0301laga,Nimes\n", "utf-8")
    assert main(["query", saved, str(asked), "-o", str(tmp_path / "far.csv")]) == 0
    assert pd.read_csv(tmp_path / "far.csv").distance.tolist() == [4]
