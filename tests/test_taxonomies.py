"""Each form of a taxonomy gives its own links, from a file or from memory."""

import networkx as nx
import pandas as pd
import polars as pl
import pytest
from conftest import FILES

import hilbert_nbdev as hb
from hilbert_nbdev.data._parents import as_links


def ancestors(given, node, **options):
    "Nearest first."
    edges = as_links(given, **options)
    labels = list(map(str, edges.labels))
    graph = nx.DiGraph((labels[a], labels[b]) for a, b in zip(edges.sources, edges.targets, strict=True))
    return list(nx.bfs_tree(graph, node))[1:]


@pytest.mark.parametrize(
    ("name", "node", "expected"),
    [
        ("parents_is_active.csv", "4", ["2", "1"]),
        ("parents_child_count.csv", "4", ["2", "1"]),
        ("parents_by_name.csv", "dog", ["mammal", "animal"]),
        ("parents_name_and_id.csv", "4", ["2", "1"]),
        ("parent-by-name.csv", "Jigsaws", ["Saws", "Tools", "Goods"]),
        ("lineages.tsv", "f3", ["d__Alba; p__Dora; c__Fela; g__uncultured", "c__Fela", "p__Dora", "d__Alba"]),
        ("ranks.csv", "ASV3", ["Alba; Dora; Dora", "Alba; Dora", "Alba"]),
        ("ranks.csv", "ASV4", ["Umba; Vora; Wela; Gela", "Wela", "Vora", "Umba"]),
    ],
)
def test_a_table_means_the_same_however_it_is_held(name, node, expected):
    path, gap = FILES / name, "\t" if name.endswith("tsv") else ","
    forms = [path, pd.read_csv(path, sep=gap), pl.read_csv(path, separator=gap)]
    for given in (
        forms if name.startswith("parents_name") else [*forms, pd.read_csv(path, sep=gap, index_col=0)]
    ):
        assert ancestors(given, node) == expected, type(given)


@pytest.mark.parametrize(
    ("name", "options", "node", "expected", "count"),
    [
        ("paths.txt", {}, "Pots, Pans & Lids", ["Kitchen", "Home & Yard"], 8),
        ("nodes.dmp", {}, "57", ["44", "31", "20", "1"], 6),
        ("taxids.nwk", {}, "9606", ["9604", "314146"], 7),
        ("spaces_before_comment.obo", {}, "T:3", ["T:2", "T:1"], 3),
        ("foreign_target.obo", {"names": "name"}, "arm", ["limb", "body"], 3),
        ("shared-name.obo", {"names": "name"}, "oil gland", ["gland", "organ"], 5),
        ("escapes.obo", {"names": "name"}, "bis{2-[methyl]ethyl}amine", ["compound"], 3),
        ("parents_child_count.csv", {"names": "name"}, "dog", ["mammal", "animal"], 4),
    ],
)
@pytest.mark.filterwarnings("ignore:.*(no branch lengths|share one)")
def test_files(name, options, node, expected, count):
    assert ancestors(FILES / name, node, **options) == expected
    assert len(as_links(FILES / name, **options).labels) == count


@pytest.mark.parametrize(
    "text",
    [
        "x\tk__A; p__B; c__\ny\tk__A; p__C; c__D\nz\tk__A\n",
        "id,lineage\nx,k__A;p__B\ny,k__A;p__C;c__D\n",
        "OTU,Phylum,Kingdom\nx,p__B,k__A\ny,p__C,k__A\n",
        '"Kingdom"\t"Phylum"\n"x"\t"k__A"\t"p__B"\n"y"\t"k__A"\tNA\n',
        "sku,L2,L1\nx,p__B,k__A\ny,,k__A\n",
        "k__A|p__B|x\nk__A|p__C\n",
        "1 - k__A\n2 - k__A > p__B\n3 - k__A > p__B > x\n",
    ],
)
def test_lineages_as_other_programs_write_them(write, text):
    assert ancestors(write(text), "x") == ["p__B", "k__A"]


@pytest.mark.parametrize("given", [["A > B > x", "A > C"], {"x": "A > B", "y": "A > C"}])
def test_paths_in_a_list_or_a_mapping(given):
    assert ancestors(given, "x") == ["B", "A"]


def test_links_that_look_reversed_need_an_answer_unless_they_are_titled():
    tags = [("dog", tag) for tag in ("pet", "mammal", "hunter")]
    with pytest.raises(hb.InputError, match=r"look reversed.*reverse=True.*reverse=False"):
        as_links(tags)
    assert ancestors(tags, "pet", reverse=True) == ["dog"]
    assert len(ancestors(tags, "dog", reverse=False)) == 3
    assert len(ancestors(pd.DataFrame(tags, columns=["child", "parent"]), "dog")) == 3


@pytest.mark.filterwarnings("ignore:Line 1 was taken for a title")
@pytest.mark.parametrize("titles", [("employee_id", "name", "manager_id"), ("staff", "name", "reports to")])
def test_a_column_that_refers_to_the_first_holds_the_parents(titles, tmp_path):
    frame = pd.DataFrame(dict(zip(titles, ([1, 2, 3, 4], list("wxyz"), [None, 1, 1, 2]), strict=True)))
    frame.to_csv(path := tmp_path / "staff.csv", index=False)
    assert ancestors(frame, "4") == ancestors(path, "4") == ["2", "1"]
    path.write_text("Staff,,\n" + frame.to_csv(index=False))
    assert (
        ancestors(path, "4")
        == ancestors(frame.iloc[:, ::-1].rename(columns={"staff": "id"}), "4")
        == ["2", "1"]
    )


def test_qualified_names_are_no_paths(tmp_path):
    links = [
        ("std::io::Eof", "std::io::Error"),
        ("std::io::Error", "std::Error"),
        ("std::fmt::Error", "std::Error"),
    ]
    (path := tmp_path / "types.csv").write_text("\n".join(map(",".join, links)))
    for given in (path, links, dict(links), pd.DataFrame(links)):
        assert ancestors(given, "std::io::Eof") == ["std::io::Error", "std::Error"]
