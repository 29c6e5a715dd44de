"""A user's own loss and geometry, and the options that `compare` shares with `embed`."""

import json
import shutil
import sys

import networkx as nx
import numpy as np
import pytest
import torch
from conftest import ROOT, run

import hilbert_nbdev as hb
from hilbert_nbdev.fit._losses.registry import as_loss


def sammon(modelled, target):
    return (modelled - target) ** 2 / target


def angle(x, y):
    return 2 * torch.atan2((x - y).norm(dim=-1), (x + y).norm(dim=-1))


SPHERE = hb.Geometry(
    "sphere", angle, n_coordinates=lambda dim: dim + 1, chart=lambda x: x / x.norm(dim=-1, keepdim=True)
)
PLACES = torch.nn.functional.normalize(torch.tensor(np.random.default_rng(0).normal(size=(41, 3))))
ARCS = 50 * angle(PLACES[:, None], PLACES).numpy()


def test_an_own_loss_is_scored_by_its_name_over_the_pairs(hops):
    fit = hb.embed(hops, dim=4, loss=sammon, effort=0.2)
    apart = hops > 0
    assert fit.loss == "sammon"
    assert fit.scores["sammon"] == pytest.approx(sammon(fit.pairwise()[apart], hops[apart]).mean())


def test_squared_error_by_hand_fits_as_stress_does(hops):
    own = hb.embed(hops, "euclidean", 3, lambda modelled, target: (modelled - target) ** 2, effort=0.3)
    assert own.scores["stress"] == pytest.approx(hb.embed(hops, "euclidean", 3).scores["stress"], rel=0.05)


@pytest.mark.parametrize("sampled", [False, True])
@pytest.mark.parametrize(
    ("data", "kind"),
    [([("a", "b", 900)], "pairs"), ([[0], [900]], "features"), (nx.Graph([(0, 1, {"weight": 900})]), None)],
)
def test_an_own_loss_sees_the_units_of_the_data(data, kind, sampled):
    def longer(modelled, target):
        return (modelled - target - 100) ** 2

    fit = hb.embed(data, "euclidean", 2, longer, kind=kind, sampled=sampled, effort=0.1)
    assert fit.pairwise()[0, 1] == pytest.approx(1000, rel=0.01)


@pytest.mark.parametrize(
    ("loss", "message"),
    [
        (lambda modelled, target: ((modelled - target) ** 2).sum(), "each pair's loss"),
        (lambda modelled, target: (modelled > target).float(), "differentiable"),
        (lambda modelled: modelled, "failed on two tensors"),
        (lambda modelled, target: (target - modelled).log(), "not finite"),
    ],
)
def test_a_bad_loss_is_explained(hops, loss, message):
    with pytest.raises(hb.InputError, match=message):
        hb.embed(hops, loss=loss)


def test_the_compiled_solver_refuses_a_loss_that_it_does_not_know(hops):
    with pytest.raises(hb.InputError, match="solver='torch'"):
        hb.embed(hops, loss=sammon, solver="numba")
    with pytest.raises(hb.InputError, match="does not know the loss 'sammon'"):
        as_loss(sammon).address()


def test_a_fit_by_an_own_loss_opens_without_it(hops, tmp_path):
    fit = hb.embed(hops[1:, 1:], dim=4, loss=sammon, effort=0.1)
    fit.save(path := tmp_path / "fit.npz")
    assert hb.load(path).scores == fit.scores and np.array_equal(hb.load(path).pairwise(), fit.pairwise())
    with pytest.raises(hb.InputError, match="loss="):
        hb.load(path).transform(hops[0, 1:])
    assert np.array_equal(hb.load(path, loss=sammon).transform(hops[0, 1:]), fit.transform(hops[0, 1:]))


def test_the_two_sphere_has_three_coordinates_and_a_radius(tmp_path):
    fit = hb.embed(ARCS[1:, 1:], SPHERE, 2, effort=0.5)
    assert (fit.geometry, fit.dim, fit.coords.shape) == ("sphere", 2, (40, 3))
    assert fit.scale == pytest.approx(50, rel=0.005) and np.allclose(np.linalg.norm(fit.coords, axis=1), 1)
    assert fit.neighbors(0, k=1)[0][0] == ARCS[1, 2:].argmin() + 1

    fit.save(tmp_path / "fit.npz")
    loaded = hb.load(tmp_path / "fit.npz", geometry=SPHERE)
    assert np.allclose(loaded.distances_from(loaded.transform(ARCS[0, 1:])), ARCS[0, 1:], atol=1)
    assert hb.embed(ARCS[1:, 1:], SPHERE, 2, effort=0.05, init=loaded).scores["distortion"] < 0.02


def test_an_own_distance_does_as_well_as_its_built_in_twin():
    novel = nx.Graph(nx.les_miserables_graph().edges)
    own = hb.embed(novel, lambda x, y: (x - y).abs().amax(-1), 5)
    assert own.scores["stress"] < 1.2 * hb.embed(novel, "linf", 5).scores["stress"]


def example(notebook, marker):
    cells = json.loads((ROOT / f"nbs/{notebook}.ipynb").read_text("utf-8"))["cells"]
    (text,) = (text for cell in cells if marker in (text := "".join(cell["source"])))
    return f"\n{text}\n"


def edit(path, old, new):
    text = path.read_text("utf-8")
    assert text.count(old) == 1
    path.write_text(text.replace(old, new), "utf-8")


def test_the_documented_steps_add_a_loss_and_a_geometry(tmp_path):
    package = shutil.copytree(ROOT / "hilbert_nbdev", tmp_path / "hilbert_nbdev")
    (package / "fit/_losses/absolute.py").write_text(example("fit/losses/loss", "class Absolute"), "utf-8")
    listed = "from .absolute import ABSOLUTE\n_BUILT_IN = [ABSOLUTE, "
    edit(package / "fit/_losses/registry.py", "_BUILT_IN = [", listed)
    edit(package / "_base/arguments.py", 'Literal["stress",', 'Literal["absolute", "stress",')
    with (package / "fit/_compiled/kernels.py").open("a", encoding="utf-8") as kernels:
        kernels.write(example("fit/compiled/kernels", "def _l4_back"))
    registry = package / "geometry/_spaces/registry.py"
    edit(registry, '"hilbert", "funk",', '"l4", "hilbert", "funk",')
    edit(registry, "_RECORDS = [", example("fit/compiled/kernels", "L4 = Space") + "_RECORDS = [L4,")
    program = """
import numpy as np, hilbert_nbdev as hb
fit = hb.embed([3, 4, 10], "euclidean", 1, "absolute", solver="numba", near=0.5)
fit.save("fit.npz")
assert np.isclose(hb.load("fit.npz").scores["absolute"], 2 * 3 / 9, rtol=0.01)  # 3 + 4 falls 3 short
assert "absolute error" in fit._repr_html_()

points = np.random.default_rng(0).normal(size=(41, 2))
true = np.linalg.norm(points[:, None] - points, 4, axis=-1)
fit = hb.embed(true[1:, 1:], "l4", 2, "absolute", solver="numba")
fit.save("fit.npz")
fit = hb.load("fit.npz")
assert np.allclose(fit.distances_from(fit.transform(true[0, 1:])), true[0, 1:], atol=0.05)
assert hb.compare(true, ["l4", "euclidean"], 2, seeds=1, jobs=1).best.geometry == "l4"
print(fit.scores["distortion"])
"""
    assert float(run(sys.executable, "-c", program, cwd=tmp_path)) < 0.01


def test_a_geometry_goes_wherever_a_name_does():
    result = hb.compare(ARCS, [SPHERE, "euclidean"], 2, sammon, seeds=1, effort=0.2, jobs=2)
    assert (result.best.geometry, result.loss) == ("sphere", "sammon")
    model = hb.Embedder(2, geometry=SPHERE, metric="precomputed", effort=0.05)
    assert model.fit_transform(ARCS).shape == (41, 3)
    assert torch.allclose(hb.nn.Distance(SPHERE)(PLACES[:-1], PLACES[1:]), angle(PLACES[:-1], PLACES[1:]))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: hb.Geometry(angle, "sphere"), "first argument is its name"),
        (lambda: hb.Geometry("sphere", "angle"), "must be functions"),
        (lambda: hb.Geometry("sphere", angle, n_coordinates=7, chart=lambda x: x[..., :1]), "chart"),
    ],
)
def test_a_bad_geometry_is_explained(make, message):
    with pytest.raises(hb.InputError, match=message):
        hb.embed(ARCS, make(), 2)


@pytest.mark.parametrize("options", [{"solver": "torch"}, {"scale": 3.0}, {"sampled": True}], ids=str)
def test_compare_fits_as_embed_does(club, options):
    best = hb.compare(club, "hyperboloid", 2, seeds=1, effort=0.05, jobs=1, **options).best
    assert np.array_equal(best.coords, hb.embed(club, "hyperboloid", 2, effort=0.05, **options).coords)
    assert not np.array_equal(best.coords, hb.embed(club, "hyperboloid", 2, effort=0.05).coords)
