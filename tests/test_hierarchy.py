"""Hierarchies: the order that a fit keeps, what it takes as input, and its files."""

import json
import tracemalloc

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from conftest import ROOT, quick
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure

import hilbert_nbdev as hb
from hilbert_nbdev.cli import main
from hilbert_nbdev.data._parents import as_links
from hilbert_nbdev.fit._hierarchy import closure_of

PETS = [("dog", "mammal"), ("dog", "pet"), ("cat", "mammal"), ("mammal", "animal"), ("owl", "animal")]
GEOMETRIES = ("hilbert", "funk", "aitchison", "euclidean", "l1", "linf", "hyperboloid")


def random_tree(n):
    rng = np.random.default_rng(0)
    return nx.DiGraph((child, int(rng.integers(child))) for child in range(1, n))


def answers(fit):
    n, labels = len(fit), list(fit.labels)
    return fit.is_a([a for a in labels for _ in labels], labels * n).reshape(n, n)


def truth(graph, labels):
    return nx.to_numpy_array(nx.transitive_closure(graph, reflexive=True), labels, dtype=bool, weight=None)


def links_of(given, **options):
    edges = as_links(given, **options)
    return sorted(
        (edges.labels[a], edges.labels[b]) for a, b in zip(edges.sources, edges.targets, strict=True)
    )


@pytest.mark.parametrize("geometry", GEOMETRIES)
def test_a_tree_is_kept_in_every_geometry(geometry):
    fit = hb.embed_hierarchy(tree := random_tree(60), geometry, 4)
    assert (answers(fit) == truth(tree, fit.labels)).all() and fit.scores["f1"] == 1


@pytest.mark.parametrize("geometry", GEOMETRIES)
def test_even_a_poor_fit_is_transitive_keeps_all_links_and_knows_its_score(geometry):
    fit = hb.embed_hierarchy(tree := random_tree(60), geometry, 2, effort=0.005)
    said, true = answers(fit), truth(tree, fit.labels)
    assert said[true].all() and (said @ said == said).all()
    assert fit.scores["precision"] == pytest.approx((true.sum() - 60) / (said.sum() - 60)) != 1


@pytest.mark.parametrize("geometry", ["funk", "hyperboloid"])
def test_ancestors_rank_first_and_map_is_that_of_scikit_learn(geometry):
    from sklearn.metrics import average_precision_score

    for effort, least in ((0.01, 0), (1, 0.9)):
        fit = hb.embed_hierarchy(tree := random_tree(150), geometry, 5, objective="rank", effort=effort)
        rows = zip(truth(tree, fit.labels), fit.embedding.pairwise(), ~np.eye(150, dtype=bool), strict=True)
        precisions = [average_precision_score(t[other], -d[other]) for t, d, other in rows if t.sum() > 1]
        assert fit.scores["map"] == pytest.approx(np.mean(precisions), abs=1e-3) and fit.scores["map"] > least


def test_threads_do_not_change_the_result():
    one, two = (hb.embed_hierarchy(random_tree(1200), effort=0.03, threads=count) for count in (1, 2))
    assert np.array_equal(one.embedding.coords, two.embedding.coords) and np.array_equal(one.radii, two.radii)


@quick()
@given(
    st.sets(
        st.tuples(st.integers(0, 14), st.integers(0, 14)).filter(lambda link: link[0] > link[1]), min_size=1
    )
)
def test_the_closure_is_that_of_networkx(links):
    closed = closure_of(edges := as_links(sorted(links), reverse=False))
    graph, labels = nx.DiGraph(list(links)), np.array(edges.labels)
    by_number = labels[np.argsort(closed.numbers)]
    for number, label in enumerate(by_number):
        assert set(by_number[closed.ancestry.ancestors(number)]) == nx.descendants(graph, label)
    assert set(map(tuple, labels[closed.links].tolist())) == set(nx.transitive_reduction(graph).edges)


def test_a_deep_chain_is_closed_without_listing_its_links():
    edges = as_links([(node + 1, node) for node in range(5000)])
    tracemalloc.start()
    counts = closure_of(edges).ancestry.counts
    peak, _ = tracemalloc.get_traced_memory()[1], tracemalloc.stop()
    assert counts.sum() == 5000 * 5001 // 2 > peak


@pytest.mark.parametrize(
    "given",
    [
        nx.DiGraph(PETS),
        np.array(PETS),
        pd.DataFrame(PETS),
        pd.DataFrame(PETS, columns=["child", "parent"])[["parent", "child"]],
        {"dog": ["mammal", "pet"], "cat": "mammal", "mammal": "animal", "owl": "animal", "animal": None},
        PETS * 2,
    ],
)
def test_links_come_in_many_forms(given):
    assert links_of(given) == sorted(PETS)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("plain.tsv", "".join(f"{a}\t{b}\n" for a, b in PETS)),
        ("excel.csv", "\ufeffparent;child\r\n;animal\r\n" + "".join(f"{b};{a}\r\n" for a, b in PETS)),
        ("r.csv", '"","id","parent_id"\n' + "".join(f'"{i}","{a}","{b}"\n' for i, (a, b) in enumerate(PETS))),
        (
            "terms.obo",
            "format-version: 1.2\n"
            + "".join(
                f"\n[Term]\nid: {term}\n" + "".join(f"is_a: {b} ! note\n" for a, b in PETS if a == term)
                for term in nx.DiGraph(PETS)
            )
            + "relationship: part_of dog\n\n[Term]\nid: old\nis_a: dog\nis_obsolete: true\n",
        ),
    ],
)
def test_files(write, name, content):
    assert links_of(write(content, name)) == sorted(PETS)


def test_a_newick_tree_leads_to_its_root(write):
    fit = hb.embed_hierarchy(write("((dog:1,cat:1)mammal:2,owl:3)animal;", "tree.nwk"))
    assert fit.ancestors("dog") == ["mammal", "animal"]


@pytest.mark.parametrize(
    ("links", "options", "message"),
    [
        ([*PETS, ("animal", "dog")], {}, "cycle.*'dog' → 'mammal' → 'animal' → 'dog'"),
        (nx.path_graph(3), {}, "needs a directed graph"),
        ([("a", "b", "c")], {}, "A link is a pair"),
        ([], {}, "no links"),
        (PETS, {"objective": "stress"}, "objective"),
        (PETS, {"dim": 0}, "dim"),
        (PETS, {"header": True}, "only to a file"),
    ],
)
def test_bad_input_is_named(links, options, message):
    with pytest.raises(hb.InputError, match=message):
        hb.embed_hierarchy(links, **options)


def test_reversed_links_are_refused_and_can_be_turned():
    downward = nx.balanced_tree(3, 2, nx.DiGraph)
    with pytest.raises(hb.InputError, match="look reversed"):
        hb.embed_hierarchy(downward, effort=0.01)
    assert hb.embed_hierarchy(downward, reverse=True).ancestors(12) == [3, 0]


@pytest.mark.parametrize(("geometry", "objective"), [("hilbert", "order"), ("hyperboloid", "rank")])
def test_a_saved_hierarchy_is_whole(tmp_path, geometry, objective):
    fit = hb.embed_hierarchy([*PETS, (("a", 1), "dog"), (7, "cat")], geometry, 2, objective=objective)
    fit.save(tmp_path / "fit.npz")
    back = hb.load(tmp_path / "fit.npz")
    assert (back.labels, back.objective, back.scores) == (fit.labels, objective, fit.scores)
    assert back.to_frame().equals(fit.to_frame()) and (answers(back) == answers(fit)).all()
    assert back.plot(Figure().subplots()).collections


def test_a_file_of_format_1_opens():
    assert hb.load(ROOT / "tests/fixtures/hierarchy-1.npz").ancestors("cat") == ["mammal", "animal"]


@pytest.mark.parametrize("damage", [{"radii": np.ones(2)}, {"links": np.array([[0, 99]])}])
def test_a_damaged_file_is_refused(tmp_path, damage):
    np.savez(tmp_path / "bad.npz", **dict(np.load(ROOT / "tests/fixtures/hierarchy-1.npz")) | damage)
    with pytest.raises(hb.InputError, match=r"bad\.npz"):
        hb.load(tmp_path / "bad.npz")


def test_the_command_fits_saves_draws_and_answers(write, tmp_path, capsys):
    file, saved = write("".join(f"{a},{b}\n" for a, b in PETS), "pets.csv"), str(tmp_path / "pets.npz")
    main(["hierarchy", str(file), "--dim", "2", "-o", saved, "--plot", str(tmp_path / "pets.svg")])
    capsys.readouterr()
    main(["hierarchy", saved, "--is-a", "cat", "pet", "--ancestors", "cat", "--json"])
    said = json.loads(capsys.readouterr().out)
    assert said["ancestors"] == {"cat": ["mammal", "animal"]} and not said["is_a"][0]["holds"]
    assert "<svg" in (tmp_path / "pets.svg").read_text()
