"""Predicting links: what is learnt, what stays hidden, and what a result can do."""

import json
import pickle

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from conftest import ROOT
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, roc_auc_score

import hilbert_nbdev as hb
from hilbert_nbdev.cli import main
from hilbert_nbdev.fit._links import as_link_list, as_network, auc, average_precision, set_exam
from hilbert_nbdev.geometry._spaces.registry import GEOMETRIES


@pytest.fixture(scope="module")
def towns():
    "Six communities of 40; node i is in number i // 40."
    return nx.Graph(nx.planted_partition_graph(6, 40, 0.2, 0.004, seed=0).edges)


@pytest.fixture(scope="module")
def fit(towns):
    return hb.embed_links(towns)


@pytest.fixture(scope="module")
def ratings():
    "Users like the items of their own taste, which is the id modulo 4."
    rng = np.random.default_rng(0)
    users, items = rng.integers(120, size=900), rng.integers(15, size=900)
    return pd.DataFrame({"user": users, "item": 4 * items + users % 4}).drop_duplicates()


def network_of(graph, directed=False):
    return as_network(as_link_list(graph)[0], "strength", directed, None)


@pytest.mark.parametrize("geometry", GEOMETRIES)
def test_every_geometry_beats_the_rules_on_communities(towns, geometry):
    fit = hb.embed_links(towns, geometry, holdout=0.15)
    assert fit.scores["auc"] > 0.82
    assert fit.scores["auc"] > 0.05 + max(
        fit.scores["adamic_adar_auc"], fit.scores["preferential_attachment_auc"]
    )
    assert fit.score(0, 5) == pytest.approx(fit.score(5, 0))
    best, score = fit.suggest(0, 1)[0]
    assert fit.score(0, best)[0] == pytest.approx(score)


def test_nothing_is_found_in_a_random_graph():
    assert abs(hb.embed_links(nx.gnm_random_graph(400, 4000, seed=0), holdout=0.2).scores["auc"] - 0.5) < 0.05


def test_a_score_is_the_overlap_of_two_balls(fit):
    a, b = fit.labels[3], fit.labels[200]
    assert fit.score(a, b)[0] == pytest.approx(fit.radii[3] + fit.radii[200] - fit.embedding.distance(a, b))


@pytest.mark.parametrize("directed", [False, True])
def test_hidden_links_do_not_reach_the_fit(directed):
    graph, geometry = (
        nx.gnm_random_graph(60, 400, seed=0, directed=directed),
        "funk" if directed else "hilbert",
    )
    rest, exam = set_exam(network_of(graph, directed), 0.2, seed=3)
    assert not rest.undirected()[exam.hidden[0], exam.hidden[1]].any()
    without = hb.embed_links(rest.lengths, geometry, seed=3)
    hidden = hb.embed_links(graph, geometry, holdout=0.2, seed=3)
    assert np.array_equal(hidden.embedding.coords, without.embedding.coords)
    assert not any(
        graph.to_undirected(as_view=True).has_edge(*pair) for pair in np.c_[exam.random, exam.near[1]].T
    )
    assert all(
        {label for label, _ in hidden.suggest(node, 99)} == set(graph) - {node, *graph[node]}
        for node in graph
    )


def test_the_scores_are_scikit_learns_with_ties():
    true, false = np.random.default_rng(0).integers(6, size=(2, 50)) + np.array([[1.0], [0]])
    truth, scores = np.repeat([1, 0], 50), np.r_[true, false]
    assert auc(true, false) == pytest.approx(roc_auc_score(truth, scores))
    assert average_precision(true, false) == pytest.approx(average_precision_score(truth, scores))


def test_threads_do_not_change_the_result():
    graph = nx.barabasi_albert_graph(600, 2, seed=0)
    one, two = (hb.embed_links(graph, effort=0.1, threads=threads) for threads in (1, 2))
    assert np.array_equal(one.embedding.coords, two.embedding.coords) and np.array_equal(one.radii, two.radii)


def test_features_suit_a_linear_model(fit):
    features = fit.features()
    classes = features.index // 40
    assert features.shape == (240, 16) and tuple(features.index) == fit.labels
    assert LogisticRegression().fit(features[::5], classes[::5]).score(features, classes) > 0.95


def test_funk_geometry_learns_direction(towns):
    rank = np.random.default_rng(0).random(240)
    upward = nx.DiGraph(sorted(edge, key=rank.__getitem__) for edge in towns.edges)
    scores = hb.embed_links(upward, "funk", holdout=0.15).scores
    assert scores["auc"] > 0.8 and scores["reversed_auc"] > 0.8 and scores["adamic_adar_reversed_auc"] == 0.5
    with pytest.warns(hb.InputWarning, match="direction is lost"):
        assert "reversed_auc" not in hb.embed_links(upward, holdout=0.15, effort=0.1).scores


@pytest.mark.parametrize(("title", "side"), [("weight", 0), ("count", 0), ("distance", 1)])
@pytest.mark.filterwarnings("ignore:.*taken for lengths")
def test_weights_are_strengths_unless_titled_as_lengths(title, side):
    links = [(a, b, 1) for a, b in nx.caveman_graph(2, 8).edges] + [(99, 0, 50), (99, 8, 0.02)]
    fit = hb.embed_links(pd.DataFrame(links, columns=["source", "target", title]))
    assert np.argmax([fit.score(99, range(1, 8)).mean(), fit.score(99, range(9, 16)).mean()]) == side


def test_pieces_and_isolated_nodes_get_finite_scores():
    graph = nx.disjoint_union_all([nx.star_graph(20), nx.cycle_graph(5), nx.path_graph(2), nx.empty_graph(3)])
    fit = hb.embed_links(graph)
    assert np.isfinite(fit.score(*np.indices((31, 31)).reshape(2, -1))).all()
    assert fit.suggest(30, 1)[0][0] == 0  # a node of which nothing is known gets the hub
    assert {label for label, _ in fit.suggest(21, 2)} == {23, 24}


@pytest.mark.parametrize("header", ["user,item", "Product ID,Customer ID", "author,paper"])
def test_titles_of_people_and_things_are_no_link(write, header):
    data = hb.read(write(f"{header}\nann,tea\nann,jam\nbob,tea\n", "likes.csv"))
    assert data.labels == ("ann", "tea", "jam", "bob") and not data.notes


def test_such_words_are_nodes_if_they_come_up_again(write):
    assert "student" in hb.read(write("student,course\ncourse,teacher\nteacher,student\n", "a.csv")).labels


def test_users_and_items_with_the_same_ids_stay_apart(ratings, tmp_path):
    ratings.to_csv(path := tmp_path / "ratings.csv", index=False)
    for data in (ratings, path):
        fit = hb.embed_links(data, holdout=0.1)
        assert len(fit) == 120 + 60 and fit.scores["auc"] > 0.8 and fit.scores["adamic_adar_auc"] > 0.8
        assert all(label.startswith("item:") for label, _ in fit.suggest("user:1", 500))
        assert [int(label[5:]) % 4 for label, _ in fit.suggest("user:1", 3)] == [1, 1, 1]
    more = fit.extended(pd.DataFrame({"user": [500] * 3, "item": [2, 6, 10]}))
    assert more.labels[-1] == "user:500" and int(more.suggest("user:500", 1)[0][0][5:]) % 4 == 2


def test_sides_are_found_in_each_form(ratings):
    pairs = [(f"u{user}", f"i{item}") for user, item in ratings.to_numpy()]
    declared = nx.Graph([("u0", "i0"), ("i0", "u1"), ("u1", "i1")])
    declared.add_node("i9")
    nx.set_node_attributes(declared, {node: int(node[0] == "i") for node in declared}, "bipartite")
    for graph in (pairs, nx.Graph(pairs), declared):
        labels, network = as_link_list(graph)[0].labels, network_of(graph)
        assert network.sides.tolist() == [int(label[0] == "i") for label in labels]
    _, exam = set_exam(network := network_of(pairs), 0.2, seed=0)
    assert (network.sides[np.c_[exam.random, exam.near[1]]].sum(0) == 1).all()
    assert not len(network_of(nx.random_labeled_tree(50, seed=0)).sides)
    matrix = sparse.csr_array((np.ones(len(ratings)), tuple(ratings.to_numpy().T)))
    assert int(hb.embed_links(matrix).suggest("row:2", 1)[0][0].removeprefix("column:")) % 4 == 2


@pytest.mark.parametrize("geometry", ["hilbert", "hyperboloid", "sphere"])
def test_new_nodes_join_their_community_and_move_nothing(towns, geometry):
    late = list(range(0, 240, 12))
    old = hb.embed_links(towns.subgraph(set(towns) - set(late)), geometry)
    more = old.extended(list(towns.edges(late)))
    assert more.labels[:220] == old.labels and np.array_equal(more.radii[:220], old.radii)
    assert np.array_equal(more.embedding.coords[:220], old.embedding.coords)
    assert np.allclose(more.features()[:220], old.features())
    assert np.mean([more.suggest(node, 1)[0][0] // 40 == node // 40 for node in late]) >= 0.9
    assert abs(more.radii[220:].mean() - old.radii.mean()) < 0.3
    assert not {label for label, _ in more.suggest(0, 500)} & set(towns[0])


def test_a_file_holds_the_links_only_on_request(towns, fit, tmp_path):
    fit.save(path := tmp_path / "fit.npz")
    assert not any(name.startswith("kept") for name in np.load(path))
    loaded = hb.load(path)
    assert np.array_equal(loaded.score(0, range(240)), fit.score(0, range(240)))
    assert loaded.features().equals(fit.features()) and loaded.plan == fit.plan
    for ask in (lambda: loaded.suggest(0), lambda: loaded.extended([(0, "new")])):
        with pytest.raises(hb.InputError, match="keep_data=True"):
            ask()
    with pytest.raises(hb.InputError, match="not the data that was fitted"):
        loaded.suggest(0, data=nx.path_graph(240))
    assert (
        loaded.suggest(0, data=list(towns.edges)[::-1])
        == hb.load(path, data=towns).suggest(0)
        == fit.suggest(0)
    )
    fit.save(path, keep_data=True)
    assert hb.load(path).suggest(0) == pickle.loads(pickle.dumps(fit)).suggest(0) == fit.suggest(0)


def test_the_first_format_keeps_opening():
    saved = hb.load(ROOT / "tests/fixtures/links-1.npz")
    assert saved.labels == ("user:1", "user:2", "user:3", "item:1", "item:2")
    assert [label for label, _ in saved.suggest("user:3")] == ["item:2"]


def test_pictures(fit):
    assert len(fit.plot(color=np.array(fit.labels) // 40).get_legend().get_texts()) == 6
    assert "240 points" in fit.explore(color="radius").html


@pytest.mark.parametrize(
    ("graph", "options", "message"),
    [
        (nx.empty_graph(3), {}, "no link"),
        (nx.path_graph(3), {"holdout": 0.1}, "hides 0 of the 2"),
        (nx.complete_graph(9), {"holdout": 0.2}, "Nearly every pair"),
        (nx.cycle_graph(5), {"bipartite": True}, "odd length"),
        ([("a", "b", -1), ("b", "c", 1)], {}, "negative"),
        (nx.path_graph(3), {"dim": 10**9}, "memory|GB|TB"),
        (nx.path_graph(3), {"geometry": "hilbret"}, "Did you mean 'hilbert'"),
    ],
)
def test_bad_input(graph, options, message):
    with pytest.raises(hb.InputError, match=message):
        hb.embed_links(graph, **options)


def test_the_command(towns, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    nx.write_edgelist(towns, "towns.txt", data=False)
    assert (
        main(
            [
                "links",
                "towns.txt",
                "--holdout",
                "0.1",
                "--json",
                "-o",
                "fit.npz",
                "--features",
                "nodes.csv",
                "--plot",
                "fit.png",
            ]
        )
        == 0
    )
    fit = hb.embed_links("towns.txt", holdout=0.1)
    assert json.loads(capsys.readouterr().out)["scores"] == dict(fit.scores)
    assert np.allclose(pd.read_csv("nodes.csv", index_col=0), fit.features())
    assert main(["links", "fit.npz", "--suggest", "0"]) == 2 and "--data" in capsys.readouterr().err
    assert main(["links", "fit.npz", "--data", "towns.txt", "--suggest", "-k", "2", "-o", "new.csv"]) == 0
    found = pd.read_csv("new.csv", dtype=str)
    assert len(found) == 480 and found.target[0] == fit.suggest(found.source[0])[0][0]
    (tmp_path / "more.txt").write_text("=new 0\n=new 1\n")
    assert (
        main(
            [
                "links",
                "fit.npz",
                "--data",
                "towns.txt",
                "--extend",
                "more.txt",
                "-o",
                "more.npz",
                "--keep-data",
            ]
        )
        == 0
    )
    capsys.readouterr()
    assert main(["links", "more.npz", "more.txt"]) == 0
    assert capsys.readouterr().out.splitlines()[1].startswith("'=new\t0\t")
    assert main(["explore", "more.npz"]) == main(["plot", "more.npz", "-o", "more.png"]) == 0
