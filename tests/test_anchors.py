"""Points that are fixed stay exactly where they are, and the rest are fitted around them."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import reference
from scipy.spatial import KDTree

import hilbert_nbdev as hb
from hilbert_nbdev.cli import main
from hilbert_nbdev.geometry._spaces.frames import named, with_scales
from hilbert_nbdev.geometry._spaces.registry import GEOMETRIES


def cloud(name, n=60):
    space = with_scales(named(name), [1, 2])
    coords = space.chart(
        np.random.default_rng(100).normal(size=(n, space.n_parameters(4 if ":" in name else 3)))
    )
    return coords, reference.distances(name, coords) * (5 if space.has_scale else 1)


@pytest.mark.parametrize("name", [*GEOMETRIES, "hyperboloid:2 x sphere:2"])
@pytest.mark.parametrize("count", [10, 60], ids=["some", "all"])
def test_the_rest_return_to_their_places(name, count):
    coords, distances = cloud(name)
    fit = hb.embed(distances, name, 4 if ":" in name else 3, fixed=dict(enumerate(coords[:count])))
    assert np.array_equal(fit.coords[:count], coords[:count])
    assert reference.distortion(reference.modelled(fit), distances) < 0.005
    assert named(name).distance(fit.coords, coords).mean() < 0.02


@pytest.mark.parametrize(
    "options",
    [
        {"loss": "distortion"},
        {"loss": "nonmetric"},
        {"sampled": True},
        {"restarts": 3},
        {"solver": "torch", "loss": "distortion", "effort": 0.15},
        {"geometry": lambda x, y: (x - y).norm(dim=-1), "effort": 0.3},
    ],
    ids=lambda options: str(list(options)),
)
def test_every_engine_respects_anchors(options):
    coords, distances = cloud("euclidean", 300 if "sampled" in options else 60)
    fit = hb.embed(distances, dim=3, fixed=pd.DataFrame(coords[:20]), **{"geometry": "euclidean"} | options)
    assert np.array_equal(fit.coords[:20], coords[:20]) and abs(fit.coords - coords).mean() < 0.03


def test_sensors_are_located_in_survey_coordinates():
    places = 100 * np.random.default_rng(3).random((1000, 2)) + [5e5, 5e6]
    lengths, nearest = KDTree(places).query(places, 11)
    pairs = [(a, int(b), d) for a in range(1000) for b, d in zip(nearest[a, 1:], lengths[a, 1:], strict=True)]
    fit = hb.embed(pairs, "euclidean", 2, kind="pairs", fixed=dict(enumerate(places[:10])))
    found = fit.to_frame().sort_index().to_numpy()
    assert np.array_equal(found[:10], places[:10]) and np.linalg.norm(found - places, axis=1).mean() < 1


@pytest.mark.parametrize(
    ("geometry", "loss"), [("hilbert", "stress"), ("hyperboloid", "stress"), ("l1", "neighbors")]
)
def test_a_map_grows_without_moving(geometry, loss):
    tree = nx.random_labeled_tree(80, seed=0)
    old = hb.embed(tree.subgraph(list(nx.bfs_tree(tree, 0))[:60]), geometry, 6, loss)
    new = hb.embed(tree, geometry, 6, loss, fixed=old)
    assert np.array_equal(new.to_frame().loc[list(old.labels)], old.coords) and new.scale == old.scale
    assert new.scores["map"] > 0.9


def test_anchors_join_pieces():
    with pytest.warns(hb.InputWarning, match="pieces"):
        fit = hb.embed(nx.Graph([(0, 1), (2, 3), (4, 5)]), "l1", 1, fixed={0: 0, 2: 7})
    assert fit.distance(0, 2) == 7 and fit.distance(0, 4) == np.inf
    assert fit.distance(2, 3) == pytest.approx(1, abs=0.01)


def test_anchors_from_a_table_and_in_scikit_learn(write, tmp_path):
    pairs, known = write("a b 3\nb c 4\na c 5\n"), write("name;x;y\na;10,5;0\nb;13,5;0\n", "known.csv")
    words = f"embed {pairs} --geometry euclidean --dim 2 --fixed {known} -o {tmp_path}/fit.npz"
    assert main(words.split()) == 0
    np.testing.assert_allclose(
        abs(hb.load(tmp_path / "fit.npz").coords), [[10.5, 0], [13.5, 0], [13.5, 4]], atol=0.01
    )
    model = hb.Embedder(1, "euclidean", fixed={0: [5], 2: [1]})
    assert model.fit_transform([[0], [1], [4]]).ravel() == pytest.approx([5, 4, 1], abs=0.01)


@pytest.mark.parametrize(
    ("geometry", "fixed", "cause"),
    [
        ("l1", {9: [0, 0]}, "labelled 9"),
        ("hilbert", {0: [0, 0]}, "has 3 finite coordinates"),
        ("l1", {0: [0, np.nan]}, "finite"),
        ("sphere", {0: [2, 0, 0]}, "no point of sphere"),
        ("hyperboloid", {0: [0, 1, 0]}, "no point of hyperboloid"),
        ("l1", np.zeros((3, 2)), "must map labels"),
    ],
)
def test_bad_anchors_are_refused(geometry, fixed, cause):
    with pytest.raises(hb.InputError, match=cause):
        hb.embed([3, 4, 5], geometry, 2, fixed=fixed)
