"""What a fit plans, what it says that it ran, and what the stages are for."""

import networkx as nx
import numpy as np
import pytest
from conftest import ROOT

import hilbert_nbdev as hb

GRID = nx.grid_2d_graph(18, 18)
CHAIN = [(a, b, b - a) for a in range(60) for b in (a + 1, a + 2)]


def names(fit):
    return [stage.name for stage in fit.plan]


@pytest.mark.parametrize(
    ("data", "options", "expected"),
    [
        (GRID, {}, ["descent", "scores"]),
        (nx.path_graph(40), {}, [*["descent"] * 4, "scores"]),
        (GRID, {"near": 1, "dim": 2}, ["descent", "sweeps", "scores"]),
        (GRID, {"loss": "distortion", "near": 0, "dim": 2}, ["descent", "scores"]),
        (GRID, {"geometry": "funk"}, ["descent", "strays", "scores"]),
        (GRID, {"loss": "kl", "sampled": True}, ["descent", "stretch", "scores"]),
        (GRID, {"restarts": 2}, ["restarts", "descent", "scores"]),
        (
            GRID,
            {"dim": 1, "geometry": "l1", "fixed": {(0, 0): [0]}},
            ["free fit", "descent", "descent", "scores"],
        ),
        (CHAIN, {"kind": "pairs"}, ["shortest paths", "descent", "scores"]),
        (np.zeros((3, 3)), {}, ["origin", "scores"]),
    ],
)
def test_the_result_names_its_stages(data, options, expected):
    fit = hb.embed(data, effort=0.05, **options)
    assert names(fit) == expected
    assert all(stage.reason.endswith(".") for stage in fit.plan)
    assert [line.split("  ")[0] for line in repr(fit.plan).splitlines()] == expected


@pytest.mark.parametrize("share", [0.4, 1])
def test_the_steps_are_those_that_were_taken(share):
    reports = []

    def watch(now):
        reports.append(now.step)
        return now.step >= share * now.steps

    fit = hb.embed(GRID, dim=2, loss="distortion", effort=0.1, callback=watch)
    assert sum(stage.steps for stage in fit.plan) == reports[-1]
    assert ("sweeps" in names(fit)) == (share == 1)


def test_the_plan_is_saved(tmp_path):
    for fit in (
        hb.embed(GRID, loss="distortion", effort=0.05),
        hb.embed_hierarchy([(1, 0), (2, 0)], effort=0.01),
    ):
        fit.save(tmp_path / "fit.npz")
        before, after = (
            getattr(each, "embedding", each).plan for each in (fit, hb.load(tmp_path / "fit.npz"))
        )
        assert before == after and after[0].steps > 0
    assert hb.load(ROOT / "tests/fixtures/format-1.npz").plan == ()


@pytest.mark.parametrize("loss", ["stress", lambda fitted, true: (fitted - true) ** 2], ids=["stress", "own"])
def test_near_helps_the_near_pairs_under_any_pointwise_loss(loss):
    cloud = np.random.default_rng(0).random((150, 3))
    plain, careful = (
        hb.embed(cloud, "l1", 4, loss, kind="features", effort=0.3, near=near) for near in (None, 1)
    )
    assert careful.scores["near_distortion"] < plain.scores["near_distortion"]
    assert careful.scores["stress"] < 1.2 * plain.scores["stress"] and careful.record["near"] == 1


@pytest.mark.filterwarnings("ignore:.*pieces")
@pytest.mark.parametrize("piece", [nx.path_graph(3), nx.cycle_graph(5), nx.star_graph(6)], ids=len)
def test_many_tiny_pieces_are_listed_and_fit_as_well_as_one(piece):
    many = hb.embed(nx.disjoint_union_all([piece] * 100), "euclidean", 2)
    assert "listed pairs" in many.plan[0].reason
    assert many.scores["stress"] < 1.1 * hb.embed(piece, "euclidean", 2).scores["stress"] + 1e-6
