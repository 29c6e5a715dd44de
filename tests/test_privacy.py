"""A file or a page holds only what was asked for, and the fitted data is recognised when it returns."""

import json
import re

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from conftest import ROOT, in_page
from scipy import sparse

import hilbert_nbdev as hb
from hilbert_nbdev._plot.points import direct_links
from hilbert_nbdev._result import record
from hilbert_nbdev.cli import main

RNG = np.random.default_rng(0)
TABLE = pd.DataFrame(
    RNG.integers(1, 99, (24, 4)) / 7, [f"p{n}" for n in range(24)], ["salary", "age", "x", "y"]
)
OLD, NEW = TABLE[:20], TABLE[20:]
ROADS = nx.relabel_nodes(nx.wheel_graph(12), str)
nx.set_edge_attributes(ROADS, dict(zip(ROADS.edges, RNG.random(22) + 1, strict=True)), "weight")
PAIRS = list(ROADS.edges(data="weight"))
MATRIX = pd.DataFrame(hb.Dataset(OLD, "features").distances(), OLD.index, OLD.index)


def one_cell_off(table):
    wrong = table.copy()
    wrong.iloc[3, 1] = wrong.iloc[1, 3] = table.iloc[3, 1] * 1.001
    return wrong


def graph_of(edges, kind=nx.Graph):
    graph = kind()
    graph.add_weighted_edges_from(edges)
    return graph


BACKWARDS = [(b, a, weight) for a, b, weight in PAIRS[::-1]]
OFF = [(*PAIRS[0][:2], 1.5), *PAIRS[1:]]
ARCS = PAIRS + [(a, b, 2 * weight) for a, b, weight in BACKWARDS]
# The data, the options, the same data in another order, other data, and new points.
CASES = {
    "features": (OLD, {"kind": "features"}, TABLE.iloc[::-1, ::-1], one_cell_off(OLD), NEW),
    "counts": (OLD, {"kind": "compositions", "metric": "braycurtis"}, OLD[::-1], one_cell_off(OLD), NEW),
    "matrix": (MATRIX, {}, MATRIX.iloc[::-1, ::-1], one_cell_off(MATRIX), MATRIX[:1] + 1),
    "graph": (ROADS, {}, graph_of(BACKWARDS), graph_of(OFF), {"3": 1.0}),
    "strengths": (ROADS, {"edge_weights": "strength"}, graph_of(BACKWARDS), graph_of(OFF), [("3", "new")]),
    "directed": (
        graph_of(ARCS, nx.DiGraph),
        {"geometry": "funk"},
        graph_of(ARCS[::-1], nx.DiGraph),
        graph_of(ARCS, nx.DiGraph).reverse(),
        [("new", "3", 1), ("4", "new", 2)],
    ),
    "pairs": (PAIRS, {"kind": "pairs"}, BACKWARDS, OFF, [("3", "new", 1), ("4", "new", 1)]),
}


def saved(fit, folder, **options):
    fit.save(folder / "fit.npz", **options)
    return hb.load(folder / "fit.npz")


def colourings(html):
    return [each["name"] for each in in_page(html)["colourings"]]


@pytest.mark.parametrize("case", CASES)
def test_a_file_holds_no_data_and_recognises_it(case, tmp_path):
    data, options, reordered, other, new = CASES[case]
    fit = hb.embed(data, dim=2, effort=0.2, **options)
    bare, errors = saved(fit, tmp_path), fit.distortion_by_node()
    with np.load(tmp_path / "fit.npz") as file:
        assert set(file) == {"header", "coords", "history"} and b"salary" not in file["header"].tobytes()

    np.testing.assert_allclose(bare.transform(new, data=reordered), fit.transform(new), atol=1e-4)
    np.testing.assert_allclose(bare.distortion_by_node(reordered), errors)
    np.testing.assert_allclose(hb.load(tmp_path / "fit.npz", data=reordered).distortion_by_node(), errors)
    np.testing.assert_allclose(saved(fit, tmp_path, keep_data=True).distortion_by_node(), errors)

    for diagnose in (
        bare.plot_shepard,
        bare.plot_distortion,
        bare.plot_error_by_distance,
        bare.distortion_by_node,
    ):
        with pytest.raises(hb.InputError, match=r"data=.*keep_data=True"):
            diagnose()
        with pytest.raises(hb.InputError, match="not the data that was fitted"):
            diagnose(other)
    for each in (fit, bare):
        with pytest.raises(hb.InputError, match="not the data that was fitted"):
            each.transform(new, data=other)
        with pytest.raises(hb.InputError, match="not the data that was fitted"):
            each.explore(data=other)


@pytest.mark.parametrize(
    ("data", "kind", "new"),
    [
        (OLD, "features", NEW),
        (OLD, "features", NEW.to_numpy()),
        (OLD.to_numpy(), "features", pd.DataFrame(NEW.to_numpy())),  # its columns pass for four old points
        (ROADS, None, {"3": 1.0}),  # a link, which passes for a lone distance
        (ROADS, None, [("3", "new")]),
    ],
)
def test_new_points_are_never_misread_for_lack_of_the_data(data, kind, new, tmp_path):
    fit = hb.embed(data, dim=2, kind=kind, effort=0.1)
    with pytest.raises(hb.InputError, match="data="):
        saved(fit, tmp_path).transform(new)
    distances = fit.pairwise()[0] + 0.1
    assert np.array_equal(saved(fit, tmp_path).transform(distances), fit.transform(distances))


def test_data_is_recognised_in_a_file_and_as_a_sparse_matrix(tmp_path, write):
    bare = saved(fit := hb.embed(OLD, dim=2, kind="features", effort=0.1), tmp_path)
    path = write(OLD.to_csv(float_format="%.13g"), "old.csv")
    np.testing.assert_allclose(bare.transform(NEW, data=path), fit.transform(NEW), atol=1e-4)
    table = np.eye(5) + np.eye(5, k=1)
    bare = saved(fit := hb.embed(sparse.csr_array(table), dim=2, kind="features", effort=0.1), tmp_path)
    np.testing.assert_allclose(bare.distortion_by_node(table), fit.distortion_by_node())


def test_a_grown_fit_recognises_the_grown_data(tmp_path):
    larger = hb.embed(OLD, dim=2, kind="features", effort=0.1).extended(NEW[:2])
    assert np.array_equal(saved(larger, tmp_path).transform(NEW[2:], data=TABLE), larger.transform(NEW[2:]))


def test_data_that_is_asked_for_is_kept_or_refused(tmp_path, write, monkeypatch):
    monkeypatch.setattr(record, "_MOST_MATRIX_POINTS", 5)
    fit = hb.embed(MATRIX, dim=2, effort=0.1)
    for name, cause in (("fit.npz", "does not hold its data"), ("fit.csv", r"needs a \.npz")):
        with pytest.raises(hb.InputError, match=cause):
            fit.save(tmp_path / name, keep_data=True)
    assert (
        main(["embed", str(write(MATRIX.to_csv(), "m.csv")), "-o", str(tmp_path / "m.npz"), "--keep-data"])
        == 0
    )
    np.testing.assert_allclose(hb.load(tmp_path / "m.npz")._kept.values, MATRIX)


def test_released_files_open_with_their_data_and_can_shed_it(tmp_path):
    table = pd.DataFrame(np.arange(24).reshape(8, 3) ** 2 % 11 + 1.0, list("abcdefgh"), ["x", "y", "z"])
    for name, data, new in (("table", table, table[:1] + 1), ("graph", nx.path_graph("abcdef"), {"f": 1})):
        old = hb.load(ROOT / f"tests/fixtures/format-1-{name}.npz")
        assert old.distortion_by_node().mean() == pytest.approx(old.scores["distortion"])
        assert np.array_equal(saved(old, tmp_path).transform(new, data=data), old.transform(new))
        with pytest.raises(hb.InputError, match="data="):
            saved(old, tmp_path).transform(new)


def test_a_map_of_a_graph_keeps_lengths_and_not_shares():
    star = nx.star_graph(5)
    for fit in (
        hb.load(ROOT / "tests/fixtures/format-1-map.npz"),
        hb.embed(star, "euclidean", 2, "neighbors"),
    ):
        assert in_page(fit.explore().html)["true"][0][:5] == [1] * 5


def test_a_graph_without_cycles_does_not_leave_as_who_reaches_whom(tmp_path):
    citations = nx.DiGraph((new, old) for new in range(8) for old in range(new))
    with pytest.warns(hb.InputWarning, match="no path"):
        fit = hb.embed(citations, "funk", 2, effort=0.1)
    assert np.array_equal(saved(fit, tmp_path).pairwise(), fit.pairwise())
    with np.load(tmp_path / "fit.npz") as file:
        assert len(file["arcs"]) == 7 < len(citations.edges)
    fit.save(tmp_path / "fit.csv")
    assert "arcs" not in json.loads((tmp_path / "fit.csv.json").read_text())


@pytest.mark.parametrize(("geometry", "objective"), [("hilbert", "order"), ("funk", "rank")])
def test_a_hierarchy_reads_its_links_off_its_balls(geometry, objective, tmp_path):
    links = [("pug", "dog"), ("dog", "pet"), ("dog", "mammal"), ("cat", "mammal"), ("mammal", "animal")]
    fit = hb.embed_hierarchy(links, geometry, objective=objective)
    bare = saved(fit, tmp_path)
    with np.load(tmp_path / "fit.npz") as file:
        assert "links" not in file
    found = direct_links(bare.embedding, bare._nesting)
    assert {(fit.labels[a], fit.labels[b]) for a, b in found} == set(links)
    assert in_page(bare.explore().html)["parents"][0] == [1]
    assert {text.get_text() for text in bare.plot(root="dog", labels=True).texts} == {"dog", "pug"}
    assert np.array_equal(saved(fit, tmp_path, keep_data=True)._nesting.links, fit._nesting.links)


@pytest.fixture
def staff():
    graph = nx.path_graph("abcdef")
    for name in ("email", "team", "degree"):
        nx.set_node_attributes(graph, {node: f"secret {name} {node}" for node in graph}, name)
    table = pd.DataFrame({"name": [f"secret {node}" for node in graph], "site": list("xxxyyy")}, list(graph))
    return hb.embed(graph, dim=2, effort=0.1), graph, table.assign(age=range(6))


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, ["name", "site", "age"]),
        ({"color": "error"}, ["name", "site", "age"]),
        ({"color": "site"}, ["site"]),
        ({"color": "team"}, ["team"]),
        ({"columns": ["age", "team"], "color": "site"}, ["site", "age", "team"]),
        ({"columns": "age"}, ["age"]),
        ({"columns": []}, []),
        ({"metadata": None}, []),
    ],
    ids=str,
)
def test_a_page_holds_only_the_named_columns(staff, options, expected):
    fit, graph, table = staff
    html = fit.explore(**{"metadata": table, "data": graph} | options).html
    assert [name for name in colourings(html) if name not in ("error (%)", "degree")] == expected
    assert not re.search("secret (email|degree)", json.dumps(in_page(html)))


def test_the_command_says_what_went_into_the_page(staff, write, tmp_path, capsys):
    fit, graph, table = staff
    fit.save(path := tmp_path / "fit.npz")
    explore = ["explore", str(path), "--metadata", str(write(table.to_csv(index_label="id"), "staff.csv"))]
    assert main([*explore, "--columns", "site,age"]) == 0
    out, err = capsys.readouterr()
    assert "the columns 'site', 'age'\n" in out and "links" not in out and "--data FILE" in err
    assert main([*explore, "--color", "error"]) == 2 and "--data FILE" in capsys.readouterr().err
    assert main([*explore, "--columns", "nmae"]) == 2 and "Did you mean 'name'" in capsys.readouterr().err
    nx.write_graphml(graph, tmp_path / "staff.graphml")
    assert main([*explore, "--color", "site", "--data", str(tmp_path / "staff.graphml")]) == 0
    assert "5 links" in capsys.readouterr().out
    assert colourings((tmp_path / "fit.html").read_text("utf-8")) == ["site", "error (%)", "degree"]


def test_arrows_do_not_bring_in_other_columns(write, tmp_path):
    hb.embed(OLD, "euclidean", 2, "nonmetric", kind="features").save(fit := tmp_path / "fit.npz")
    explore = ["explore", str(fit), "--metadata", str(write(OLD.to_csv(index_label="id"), "sites.csv"))]
    for more, arrows in (([], {"salary", "age", "x", "y"}), (["--color", "age"], {"age"})):
        assert main(explore + more) == 0
        assert set(in_page((tmp_path / "fit.html").read_text("utf-8"))["arrows"]["names"]) == arrows


@pytest.mark.parametrize(
    "command", [["embed", "-o"], ["compare", "--seeds=1", "--dims=2", "--jobs=1", "--best"]]
)
def test_graphml_has_edges_only_on_request(command, write, tmp_path):
    words = [
        command[0],
        str(write("a b 2\nb c 3")),
        "--effort=0.05",
        *command[1:],
        str(tmp_path / "fit.graphml"),
    ]
    for more, edges in (([], 0), (["--keep-data"], 2)):
        assert main(words + more) == 0 and len(nx.read_graphml(tmp_path / "fit.graphml").edges) == edges


def test_the_commands_take_the_data_again(write, tmp_path, capsys):
    old, new = (str(write(table.to_csv(), name)) for table, name in ((OLD, "old.csv"), (NEW, "new.csv")))
    fit, picture = str(tmp_path / "fit.npz"), str(tmp_path / "fit.png")
    assert main(["embed", old, "--kind", "features", "--metric", "cosine", "--dim", "2", "-o", fit]) == 0
    wrong = str(write(one_cell_off(OLD).to_csv(), "wrong.csv"))
    for words in (["transform", fit, new], ["plot", fit, "--view", "shepard", "-o", picture]):
        assert main(words) == 2 and re.search("--data FILE.*--keep-data", capsys.readouterr().err)
        assert main([*words, "--data", wrong]) == 2 and "not the data" in capsys.readouterr().err
        assert main([*words, "--data", old]) == 0 == main([*words, "--data", old, "--header"])
