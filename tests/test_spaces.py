"""The sphere and products, wherever a geometry goes; and planted points that must be found again."""

import pickle

import networkx as nx
import numpy as np
import pytest
import reference

import hilbert_nbdev as hb
from hilbert_nbdev.cli import main
from hilbert_nbdev.geometry._spaces.frames import named, with_scales

MIXED = "hyperboloid:2 x sphere:2"


def planted(name, dim=0, n=200, seed=0, scales=(1, 1.5)):
    space = with_scales(named(name), scales)
    coords = space.chart(np.random.default_rng(100 + seed).normal(size=(n, space.n_parameters(dim))))
    return reference.distances(space.name, coords)


@pytest.mark.parametrize("loss", ["stress", "distortion"])
@pytest.mark.parametrize("bunching", [0, 2], ids=["globe", "continent"])
def test_great_circles_give_the_globe(loss, bunching):
    places = np.random.default_rng(1).normal(size=(300, 3)) + bunching
    kilometres = 6371 * reference.distances("sphere", places / np.linalg.norm(places, axis=1, keepdims=True))
    fit = hb.embed(kilometres, "sphere", 2, loss)
    assert reference.distortion(reference.modelled(fit), kilometres) < 0.001
    assert fit.scale == pytest.approx(6371, rel=0.001)


@pytest.mark.parametrize(("geometry", "dim"), [("hilbert", 5), ("hilbert", 10), ("hilbert", 20), ("funk", 2)])
def test_planted_points_are_found(geometry, dim):
    fits = (hb.embed(planted(geometry, dim, seed=seed), geometry, dim, seed=seed) for seed in range(8))
    assert sum(fit.scores["distortion"] < 0.005 for fit in fits) >= 7


@pytest.mark.parametrize("radii", [(1, 1), (1, 3)], ids=str)
def test_two_planted_spheres_are_found(radii):
    name = "sphere:2 x sphere:2"
    fits = (hb.embed(planted(name, n=120, seed=seed, scales=radii), name, seed=seed) for seed in range(8))
    assert sum(fit.scores["distortion"] < 0.005 for fit in fits) >= 7


@pytest.fixture(scope="module")
def mixed():
    return hb.embed(3 * planted(MIXED), hb.product(("hyperboloid", 2), ("sphere", 2)))


def test_each_factor_finds_its_own_scale(mixed):
    assert (mixed.geometry, mixed.dim, mixed.coords.shape) == (MIXED, 4, (200, 6))
    assert [factor.scale for factor in mixed.factors] == pytest.approx([3, 4.5], rel=0.005)
    for found in (
        mixed.pairwise(),
        reference.modelled(mixed),
        np.hypot(*(f.pairwise() for f in mixed.factors)),
    ):
        np.testing.assert_allclose(found, 3 * planted(MIXED), atol=0.02)


def test_a_product_after_the_fit(mixed, tmp_path):
    table = mixed.pairwise()
    mixed.save(tmp_path / "fit.npz")
    for again in (hb.load(tmp_path / "fit.npz"), pickle.loads(pickle.dumps(mixed)), hb.align(mixed, mixed)):
        np.testing.assert_allclose(again.pairwise(), table, atol=1e-6)
    assert [label for label, _ in mixed.neighbors(0, 3)] == table[0].argsort()[1:4].tolist()
    np.testing.assert_allclose(mixed.distances_between(0, [5, 6]), table[0, 5:7])
    place = mixed.transform(np.r_[np.nan, table[0, 1:]])
    assert mixed.distances_from(place)[0] < 0.02
    assert "projected" in mixed.plot().get_title() and "radii" in mixed._repr_html_()


@pytest.mark.parametrize(
    "options",
    [{"loss": "distortion"}, {"sampled": True}, {"solver": "torch", "loss": "distortion", "effort": 0.15}],
    ids=str,
)
def test_other_engines_fit_a_product(options):
    distances = planted(MIXED, n=300 if "sampled" in options else 60)
    fit = hb.embed(distances, MIXED, **options)
    assert reference.distortion(reference.modelled(fit), distances) < 0.02


def test_a_product_resumes_and_ignores_the_threads(tmp_path):
    distances, options = planted(MIXED), {"geometry": MIXED, "effort": 0.2, "loss": "distortion"}
    whole = hb.embed(distances, threads=1, **options)
    for share in (0.5, 0.95):
        hb.embed(
            distances,
            checkpoint=tmp_path / "c.npz",
            callback=lambda p, s=share: p.step > s * p.steps,
            **options,
        )
    assert np.array_equal(
        hb.embed(distances, checkpoint=tmp_path / "c.npz", threads=2, **options).coords, whole.coords
    )


def test_compare_finds_the_product():
    result = hb.compare(planted(MIXED, n=60), ["hyperboloid", "sphere"], 4, seeds=1, products=4, jobs=1)
    assert result.best.geometry == MIXED and len(result.table) == 5 and result.verdict.startswith(MIXED)


def test_a_product_on_the_command_line_and_in_scikit_learn(tmp_path, capsys):
    nx.write_edgelist(nx.cycle_graph(12), path := tmp_path / "ring.txt", data=False)
    assert main(["embed", str(path), "--geometry", "sphere:1xlinf:1", "--json"]) == 0
    assert '"geometry": "sphere:1 x linf:1", "dim": 2' in capsys.readouterr().out
    model = hb.Embedder(geometry=hb.product(("l1", 2), ("hilbert", 2)), effort=0.1)
    assert model.fit_transform(np.eye(6)).shape == (6, 5)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: hb.product(("sphere", 2)), "two factors"),
        (lambda: hb.product("sphere", 2), "a name and a dimension"),
        (lambda: hb.product(("spere", 2), ("l1", 1)), "sphere"),
        (lambda: hb.product(("sphere", 0), ("l1", 1)), "dimension of sphere"),
        (lambda: hb.embed([3, 4, 5], "sphere:2 + l1:1"), "is written like"),
        (lambda: hb.embed([3, 4, 5], MIXED, dim=3), "has dimension 4, not 3"),
        (lambda: hb.embed([3, 4, 5], "funk:2 x l1:1", loss="nonmetric"), "symmetric"),
        (lambda: hb.embed_hierarchy([(0, 1)], "sphere"), "sphere"),
    ],
)
def test_bad_products_are_refused(call, cause):
    with pytest.raises(hb.InputError, match=cause):
        call()
