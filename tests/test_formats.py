"""Each format, as the ecosystem's writers make it, gives the data that went in."""

import bz2
import gzip
import io
import json
import lzma
import subprocess
import zipfile
from contextlib import nullcontext

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from conftest import quick, tool
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.io import mmwrite
from scipy.spatial.distance import pdist, squareform

import hilbert_nbdev as hb
from hilbert_nbdev._base import limits
from hilbert_nbdev.cli import main
from hilbert_nbdev.data._formats.edgelists import parse_edges
from hilbert_nbdev.data._formats.text import chunks, split_rows
from hilbert_nbdev.data._roles.columns import Options

NAMES = ("007", "7", "NA", "Le Mans", "Nîmes")
MATRIX = squareform(np.arange(10) / 2 + 5)
TABLE = pd.DataFrame([[1.5, 2, 3], [4, 5, 6.5], [7, 8, 9], [2, 2, 1]], list(NAMES[:4]), list("xyz"))
OTU = "# Made by biom\n#OTU ID\t007\t7\tNA\ttaxonomy\n1\t5.0\t0.0\t2\tk__A; p__B\n2\t1.0\t3.0\t2\tk__A\n"


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("formats") / "data"

    def read(content, **options):
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return hb.read(path, **options)

    return read


def written(writer, *data, **options):
    writer(*data, buffer := io.BytesIO(), **options)
    return buffer.getvalue()


def resaved(raw):
    "The same text, as other programs would save it."
    text = raw.decode()
    crlf = text.replace("\n", "\r\n")
    return [
        raw,
        text.encode("utf-8-sig"),
        crlf.encode("utf-16"),
        crlf.encode("cp1252"),
        gzip.compress(b"\n" + raw),
    ]


def roads(kind=nx.Graph):
    graph = nx.empty_graph(NAMES, kind)
    graph.add_weighted_edges_from([("007", "7", 1.5), ("7", "NA", 0.0), ("Nîmes", "NA", 2.0)])
    return graph


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph])
@pytest.mark.parametrize("writer", [nx.write_graphml, nx.write_gml, nx.write_gexf, nx.write_pajek])
def test_graph_files(read, writer, kind):
    for raw in resaved(written(writer, roads(kind))):
        dataset = read(raw)
        assert dataset.labels == NAMES and dataset.info()["directed"] == (kind is nx.DiGraph)
        assert np.array_equal(dataset.distances(), nx.floyd_warshall_numpy(roads(kind)))


def test_the_quirks_of_graph_files(read):
    gml = (
        'Creator "igraph"\nVersion 1\ngraph\n[\n node [ id 3 ] node [ id 1 ]\n'
        + "edge [ source 3 target 1 value 2 ]" * 2
    )
    assert read(gml + "]").labels == (3, 1) and read(gml + "]").distances()[0, 1] == 2
    graphml = """<graphml xmlns="http://graphml.graphdrawing.org/xmlns">
    <key id="a" for="node" attr.name="name" attr.type="string"/>
    <key id="b" for="edge" attr.name="Weight" attr.type="double"><default>4</default></key>
    <graph edgedefault="undirected"><node id="n0"><data key="a">x</data></node>
    <node id="n1"><data key="a">y</data></node><edge source="n0" target="n1"/></graph></graphml>"""
    assert read(graphml).labels == ("x", "y") and read(graphml).distances()[0, 1] == 4
    raw = written(nx.write_graphml, nx.Graph([("a", "b", {"toll": 7.0})]))
    with pytest.warns(hb.InputWarning, match="weight='toll'"):
        assert read(raw).distances()[0, 1] == 1
    assert read(raw, weight="toll").distances()[0, 1] == 7
    for body in ("*Edgeslist\n2 1 3", "*Edges\n1 2 c Red\n2 3 1 c Blue", "*Matrix\n0 1 0\n1 0 1\n0 1 0"):
        assert read("% roads\n*Vertices 3\n" + body).distances()[2].tolist() == [2, 1, 0]


@quick(40)
@given(st.lists(st.text("ab 7é%*'", min_size=1), min_size=2, max_size=6, unique=True), st.integers(0, 999))
def test_pajek_round_trip(read, names, seed):
    graph = nx.gnp_random_graph(len(names), 0.5, seed, directed=bool(seed % 2))
    lines = [f"*Vertices {len(names)}", *(f'{i} "{name}"' for i, name in enumerate(names, 1))]
    lines += ["*Arcs" if seed % 2 else "*Edges", *(f"{a + 1} {b + 1} {seed}" for a, b in graph.edges)]
    nx.set_edge_attributes(graph, seed, "weight")
    dataset = read("\n".join(lines))
    assert dataset.labels == tuple(names) and np.array_equal(
        dataset.distances(), nx.floyd_warshall_numpy(graph)
    )


@pytest.mark.parametrize("banner", [b"%%", b"%"])
@pytest.mark.parametrize(
    "options", [{"symmetry": "general"}, {"symmetry": "symmetric"}, {"field": "pattern"}]
)
def test_matrix_market(read, club, hops, banner, options):
    mmwrite(buffer := io.BytesIO(), nx.to_scipy_sparse_array(club, dtype=float), **options)
    for raw in resaved(banner + buffer.getvalue()[2:]):
        dataset = read(raw)
        assert dataset.labels == tuple(range(1, 35)) and np.array_equal(dataset.distances(), hops)
        assert dataset.info()["edges"] == 78 and not dataset.info()["directed"]


def test_other_matrix_market_files(read):
    mmwrite(buffer := io.BytesIO(), MATRIX)
    assert np.array_equal(read(buffer.getvalue()).distances(), MATRIX)
    ring = read("%%MatrixMarket matrix coordinate real general\n3 3 3\n1 2 0\n2 3 1\n3 1 1\n")
    assert ring.distances().tolist() == [[0, 0, 1], [2, 0, 1], [1, 1, 0]]


@quick(60)
@given(
    st.lists(st.text("ab_ 7é'(:,;[]", min_size=1), min_size=2, max_size=7, unique=True), st.integers(0, 999)
)
def test_newick_round_trip(read, names, seed):
    rng, graph = np.random.default_rng(seed), nx.Graph()
    forest = [(name, "'" + name.replace("'", "''") + "'") for name in names]
    while len(forest) > 1:
        children, lengths = [forest.pop(rng.integers(len(forest))) for _ in range(2)], rng.random(2).tolist()
        graph.add_weighted_edges_from(
            (len(forest), node, x) for (node, _), x in zip(children, lengths, strict=True)
        )
        inner = " ,\n".join(
            f"{text}[a, (comment)]:{x}" for (_, text), x in zip(children, lengths, strict=True)
        )
        forest.append((len(forest), f"({inner})0.95"))
    dataset = read(forest[0][1] + ";\n")
    assert set(dataset.labels) == set(names) and len(read(forest[0][1], nodes="all")) == len(graph)
    expected = [
        [nx.shortest_path_length(graph, a, b, "weight") for b in dataset.labels] for a in dataset.labels
    ]
    np.testing.assert_allclose(dataset.distances(), expected)


def test_the_quirks_of_newick(read):
    assert read("((a_b,007)x,7)root;").distances().tolist() == [[0, 2, 3], [2, 0, 3], [3, 3, 0]]
    assert read("((a_b,007)x,)90;", nodes="all").labels == ("node 0", "x", "a_b", "007", "node 4")
    for text, fault in (
        ("(a:1,b);", "no length"),
        ("(a:1,b:-0.1);", "negative"),
        ("(a:1,b:0);\n(a,b);", "first tree"),
    ):
        with pytest.warns(hb.InputWarning, match=fault):
            assert read(text).distances()[0, 1] == 1


def test_a_newick_tree_50000_deep(read):
    assert read("(" * 50_000 + "a:1" + "):1" * 49_999 + ",b:1);").distances()[0, 1] == 50_001
    comb = read("(" * 50_000 + "x:1" + "".join(f",t{i}:1):1" for i in range(50_000)) + ";")
    assert comb.info()["nodes"] == 50_001


@quick(150)
@given(
    st.integers(4, 8),
    st.booleans(),
    st.booleans(),
    st.sampled_from(["bare", "side", "top", "both"]),
    st.sampled_from(" ,\t;"),
    st.booleans(),
)
def test_triangles_round_trip(read, n, is_lower, has_diagonal, labelled, gap, padded):
    matrix, names = (
        squareform(np.random.default_rng(n).uniform(1, 9, n * (n - 1) // 2)),
        [f"p{i}" for i in range(n)],
    )
    shown = np.tri(n, k=has_diagonal - 1, dtype=bool)
    cells = np.where(shown if is_lower else shown.T, matrix.astype(str), "").tolist()
    rows = cells if padded and gap != " " else [list(filter(None, row)) for row in cells]
    if labelled in ("side", "both"):
        rows = [[name, *row] for name, row in zip(names, rows, strict=True)]
    rows = [[""] * (labelled == "both") + names, *rows] if labelled in ("top", "both") else rows
    dataset = read("\n".join(gap.join(row) for row in rows), kind="distances")
    assert dataset.labels == tuple(range(n) if labelled == "bare" else names)
    assert np.array_equal(dataset.distances(), matrix)


@quick(80)
@given(st.sampled_from(["square", "lower", "upper", "lower with diagonal"]), st.booleans(), st.integers(1, 9))
def test_phylip_round_trip(read, layout, is_strict, per_line):
    names = (
        ["E. coli", "B.subtilis", "007", "NA", "7"]
        if is_strict
        else ["Escherichia_coli", "b", "007", "NA", "7"]
    )
    lines = ["    5"]
    for i, name in enumerate(names):
        row = MATRIX[
            i, {"square": np.s_[:], "lower": np.s_[:i], "upper": np.s_[i + 1 :]}.get(layout, np.s_[: i + 1])
        ]
        wrapped = "\n ".join(" ".join(map(str, row[j : j + per_line])) for j in range(0, len(row), per_line))
        lines.append(f"{name:10}{'' if is_strict else ' '}{wrapped}")
    for raw in resaved("\n".join(lines).encode()):
        assert read(raw).labels == tuple(names) and np.array_equal(read(raw).distances(), MATRIX)


def test_matrices_as_other_programs_write_them(read):
    frame = pd.DataFrame(MATRIX, NAMES, NAMES)
    lower = frame.where(np.tri(5, dtype=bool))
    labelled = [
        frame.to_csv(sep="\t"),
        lower.to_csv(),
        lower.T.to_csv(),
        lower.fillna(0).to_csv(),
        "km,,\n" + lower.to_csv(),
    ]
    labelled += [written(table.to_excel, startrow=1, startcol=2) for table in (frame.iloc[:, ::-1], lower)]
    labelled += [compress(frame.to_csv().encode()) for compress in (bz2.compress, lzma.compress)]
    for content in labelled:
        assert read(content).labels == NAMES and np.array_equal(read(content).distances(), MATRIX)
    bare = [written(frame.to_excel, header=False, index=False), " ".join(map(str, squareform(MATRIX)))]
    for save in (np.save, np.savetxt):
        for array in (squareform(MATRIX), np.triu(MATRIX)):
            save(buffer := io.BytesIO(), array)
            bare.append(buffer.getvalue())
    assert all(np.array_equal(read(content).distances(), MATRIX) for content in bare)
    assert (
        read("3\n4\n5\n").distances()[0].tolist()
        == hb.Dataset([3, 4, 5]).distances()[0].tolist()
        == [0, 3, 4]
    )


def test_workbooks(read):
    with pd.ExcelWriter(buffer := io.BytesIO()) as book:
        pd.DataFrame({"Source": ["007"], "Target": [7], "Weight": [2.5]}).to_excel(book, sheet_name="roads")
        TABLE.to_excel(book, sheet_name="soil")
    with pytest.warns(hb.InputWarning, match="sheet='soil'"):
        assert read(buffer.getvalue()).labels == ("007", "7")
    assert read(buffer.getvalue(), sheet="soil", kind="features").labels == NAMES[:4]
    with pytest.raises(hb.InputError, match="never computed"):
        read(written(pd.DataFrame([[0, "=1+1"], [2, 0]]).to_excel))


@quick(60)
@given(
    st.sampled_from(",;\t"),
    st.booleans(),
    st.booleans(),
    st.sampled_from(["euclidean", "cityblock", "cosine"]),
)
def test_tables_round_trip(read, gap, header, index, metric):
    text = TABLE.to_csv(
        sep=gap, header=header, index=index, decimal="," if gap == ";" else ".", index_label="id"
    )
    with pytest.warns(hb.InputWarning, match="taken for names") if index and not header else nullcontext():
        dataset = read(text, kind="features", metric=metric)
    assert dataset.labels == (NAMES[:4] if index else (0, 1, 2, 3))
    np.testing.assert_allclose(dataset.distances(), squareform(pdist(TABLE, metric)))


def test_tables_of_features_and_compositions(read):
    with pytest.warns(hb.InputWarning, match="'species' was dropped"):
        assert read(TABLE.assign(species="iris").to_csv(), kind="features").info()["columns"] == 3
    assert read(TABLE.T.to_csv(), kind="features", samples="columns").labels == NAMES[:4]
    fit = hb.embed(TABLE, "hilbert", 2, kind="compositions")
    assert fit.labels == NAMES[:4] and np.allclose(fit.pairwise(), hb.pairwise_distances(TABLE), atol=1e-3)
    assert hb.embed(TABLE, "l1", 3, kind="features", metric="manhattan").scores["distortion"] < 1e-3
    for raw in resaved(OTU.encode()):
        dataset = read(raw, zeros="pseudocount=1")
        assert (dataset.kind, dataset.labels) == ("compositions", NAMES[:3])
        assert np.isclose(dataset.distances()[0, 1], np.log(12))
    assert read(OTU).info()["zeros"] == 1


LINES = st.sampled_from(
    [
        "a~b~1",
        "b~c~2.5",
        "12345678~123456789~1",
        "123456789é1234567~b~1",
        "",
        "# note",
        '"x y"~a~3',
        " c~ d~1e3 ",
        "source~target~weight",
    ]
)


@quick(150)
@given(st.lists(LINES, max_size=25), st.sampled_from(" ,\t"), st.integers(25, 60))
def test_an_edge_list_reads_the_same_in_pieces(lines, gap, size):
    text = "\n".join(["source~target~weight", "a~b~1", *lines]).replace("~", gap)
    pieces = chunks(text, size)
    whole, pieced = (
        parse_edges(split_rows(text), Options()),
        parse_edges(next(pieces).rows(), Options(), rest=pieces),
    )
    assert whole.labels == pieced.labels
    assert all(
        np.array_equal(getattr(whole, name), getattr(pieced, name))
        for name in ("sources", "targets", "weights")
    )


@pytest.mark.parametrize("tail", ["", " {}", " {'weight': 1.0}"])
def test_a_long_edge_list(read, tail):
    text = "".join(f"{10**15 + i} {10**15 + i + 1}{tail}\n" for i in range(70_000))
    facts = read(text).info()
    assert (facts["edges"], facts["components"]) == (70_000, 1) and facts["weights"].startswith("none")
    with pytest.raises(hb.InputError, match="Line 70001 has 1 cell"):
        read(text + "x\n1 2 3\n")


def test_a_title_above_edges_with_no_header(read):
    for text in ("Roads,\na,b\nb,c", "The roads of France\na b\nb c"):
        with pytest.warns(hb.InputWarning, match="title"):
            assert read(text).labels == ("a", "b", "c")


def npy_claiming(shape):
    np.lib.format.write_array_header_1_0(
        buffer := io.BytesIO(), {"descr": "<f8", "fortran_order": False, "shape": shape}
    )
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        (
            "%%MatrixMarket matrix coordinate pattern general\n1000000000000 1000000000000 1\n1 2",
            {},
            "claims",
        ),
        ("%%MatrixMarket matrix coordinate pattern general\n5 5 1000000000000\n1 2", {}, "claims"),
        ("%%MatrixMarket matrix coordinate pattern general\n5 5 3\n1 2", {}, "Matrix Market"),
        ("%%MatrixMarket matrix coordinate real general\n2 2 1\n1 2 1,5", {}, "commas"),
        ("*Vertices 1000000000000\n*Edges\n1 2", {}, "claims"),
        ("*Vertices 2\n*Edges\n1 3", {}, "line 3.*only 2 vertices"),
        ("1000000000000\na 0\n", {}, "PHYLIP"),
        ("3\na 0 1 2\nb 1 0 3\nc 2 3\n", {}, "PHYLIP"),
        (npy_claiming((10**6, 10**6)), {}, "too short"),
        ('<!DOCTYPE g [<!ENTITY a "aaaa">]><graphml></graphml>', {}, "entities"),
        ("<graphml><graph>", {}, "graphml"),
        ("graph [ node [ id 0 ", {}, "gml"),
        ("((a,b),c;", {}, "Newick"),
        ("(a:x,b:1);", {}, "Newick"),
        ("(a:inf,b:1);", {}, "Newick"),
        ("('a,b);", {}, "not matched"),
        ("(a,a);", {}, "'a' is used more than once"),
        ("#NEXUS\nbegin trees;", {}, "NEXUS"),
        ("digraph {\n a -> b\n}", {}, "Graphviz"),
        (written(lambda stream: np.savez(stream, coords=[1])), {}, "hb.load"),
        (TABLE.to_csv(), {}, "kind='features'"),
        (TABLE.to_csv().replace(",8,", ",eight,"), {"kind": "features"}, "Line 4 holds 'eight'"),
        (TABLE.to_csv().replace(",8,", ",,"), {"kind": "features"}, "'NA' has nan for 'y'"),
        (TABLE.to_csv(), {"kind": "features", "metric": "nonsense"}, "nonsense"),
        ("0,0\n1,2\n3,1", {"kind": "features", "metric": "cosine"}, "from 0 is not defined"),
        (OTU, {}, "'7' has 0 for '1'.*zeros="),
        (OTU, {"zeros": "pseudocount"}, "an amount"),
        ("a b", {"metric": "cosine"}, "metric is for"),
        ("a b", {"format": "xml"}, "Unknown format"),
        ("source,target,km\na,b,1", {"weight": "kms"}, "Did you mean 'km'"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_bad_file_is_refused_by_its_cause(read, content, options, cause):
    with pytest.raises(hb.InputError, match=cause):
        read(content, **options).distances()


def test_runaway_expansion_is_refused(read, monkeypatch):
    monkeypatch.setattr(limits, "_memory", lambda: 4e6)
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/workbook.xml", bytes(2_000_000))
    for raw in (gzip.compress(bytes(2_000_000)), buffer.getvalue()):
        with pytest.raises(hb.InputError, match="expands to more than 1 MB"):
            read(raw)


def test_a_job_too_large_for_memory_is_refused_first():
    graph = hb.Dataset(sparse.eye_array(2_000_000, k=1), "graph")
    for call in (
        graph.distances,
        lambda: hb.embed(graph, sampled=False),
        lambda: hb.compare(graph),
        lambda: hb.embed([3], dim=10**12),
    ):
        with pytest.raises(hb.InputError, match="GB of memory"):
            call()


def test_info_says_what_was_dropped_or_merged(write, capsys):
    path = write("Roads\nTarget,Source,Weight,Kind\na,b,1,x\nb,a,2,x\na,a,1,x\nb,c,1,x\nx,y,0,x")
    assert main(["info", str(path), "--json"]) == 0
    facts = json.loads(capsys.readouterr().out)
    counts = ("nodes", "edges", "self-loops dropped", "repeats merged", "conflicting weights", "components")
    assert [facts[name] for name in counts] == [5, 3, 1, 1, 1, 2]
    assert "'Kind' was not used" in facts["notes"][-1]
    assert main(["info", str(path), "--directed", "--largest-component", "--edge-weights", "strength"]) == 0
    text = " ".join(capsys.readouterr().out.split())
    assert (
        "nodes 3" in text
        and "edges 3 directed yes" in text
        and "closer" in text
        and "2 points outside" in text
    )


def test_standard_input_and_symmetrising():
    command = [tool("hilbert"), "embed", "-", "--dim", "1", "-o", "-"]
    raw = gzip.compress(b",a,b,c\na,0,2,5\nb,4,0,2\nc,5,2,0")
    refused, done = (
        subprocess.run(command + more, input=raw, capture_output=True) for more in ([], ["--symmetrize"])
    )
    assert (
        refused.returncode == 2 and b"--symmetrize" in refused.stderr and b"--geometry funk" in refused.stderr
    )
    coords = pd.read_csv(io.BytesIO(done.stdout), index_col=0)
    assert np.ptp(coords.loc["a"] - coords.loc["b"]) == pytest.approx(3, abs=1e-3)


def test_names_need_not_be_the_first_column(read):
    frame = pd.DataFrame(MATRIX, list("abcde"), list("abcde"))
    for table in (frame, frame.where(np.tri(5, dtype=bool))):
        moved = read(
            table.assign(town=frame.index).iloc[:, ::-1].iloc[:, [1, 2, 0, 3, 4, 5]].to_csv(index=False)
        )
        assert moved.labels == tuple("abcde") and np.array_equal(moved.distances(), MATRIX)
        with pytest.warns(hb.InputWarning, match="'remarks' was dropped"):
            assert np.array_equal(read(table.assign(remarks="ok").to_csv()).distances(), MATRIX)
    assert read("x,town,y\n1,a,2\n3,b,5", kind="features").labels == ("a", "b")
    assert read("Counts\n\nS1\t#OTU ID\tS2\n5\t1\t2\n1\t2\t3").labels == ("S1", "S2")


def test_a_triangle_must_agree_with_its_header(read):
    assert read(",a,b,c\na,0.00E+00,,\nb,2E+00,0.00E+00,\nc,3,4,0.00E+00").distances()[0].tolist() == [
        0,
        2,
        3,
    ]
    with pytest.raises(hb.InputError, match="No column is labelled 'x'"):
        read(",a,b,c\na,0,,\nx,2,0,\nc,3,4,0")


def test_a_point_that_may_mark_thousands_draws_a_warning(read):
    with pytest.warns(hb.InputWarning, match="thousands"):
        read("id,x,y\na,1,2\nb,3,4\nc,1.200,6", kind="compositions")


def test_files_that_would_be_misread_silently(read):
    gml = (
        'Creator "x" graph [ node [ id 0 label 007 ] node [ id 1 label 7 ] '
        + "edge [ source 0 target 1 weight 1e-3 ] " * 2
    )
    assert read(gml + "]").labels == ("007", "7") and read(gml + "]").distances()[0, 1] == 0.001
    grid = nx.grid_2d_graph(2, 2)
    assert set(read(written(nx.write_edgelist, grid)).labels) == set(map(str, grid))
    assert read("Source,Target,Type\na,b,Directed").info()["directed"]


def test_files_that_start_like_another_format(read):
    assert read("0\n1.5 0\n2 3 0").distances()[0].tolist() == [0, 1.5, 2]
    assert read("1\n.5 1\n.2 .3 1", kind="similarities").info()["values"] == "0.2 to 0.5"
    assert read("id,a,b,c\na,0,1,2\nb,1,0,3\nc,2,3,0", header=True).kind == "distances"
    assert read("(a) b\nb c").labels == ("(a)", "b", "c")


def test_a_weighted_adjacency_matrix_does_not_pass_for_distances(read):
    one_way = np.diag([2.0, 3, 4, 5], k=1)
    for matrix in (one_way, one_way + one_way.T):
        with pytest.warns(hb.InputWarning, match="kind='graph'"):
            dataset = read(pd.DataFrame(matrix).to_csv())
        assert np.array_equal(dataset.distances(), matrix)
