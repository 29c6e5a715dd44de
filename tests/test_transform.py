"""New points among old ones, and fits that go on from an earlier one."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import hilbert_nbdev as hb
from hilbert_nbdev.geometry._spaces.registry import GEOMETRIES

GRAPH = nx.barabasi_albert_graph(220, 2, seed=1)
HOPS = nx.floyd_warshall_numpy(GRAPH)
NEW = np.arange(220) % 11 == 10
OLD, ROWS = HOPS[~NEW][:, ~NEW], HOPS[NEW][:, ~NEW]


def manhattan(x, y):
    return (x - y).abs().sum(-1)


@pytest.fixture(scope="module")
def fit():
    return hb.embed(hb.Dataset(OLD, labels=[f"n{i}" for i in range(200)]), dim=5)


@pytest.mark.parametrize("geometry", [*GEOMETRIES, manhattan])
@pytest.mark.parametrize("loss", ["stress", "distortion"])
def test_new_points_fit_nearly_as_well_as_old_ones(geometry, loss):
    fit = hb.embed(OLD, geometry, 5, loss, effort=0.3)
    before, rows = fit.coords.copy(), ROWS[: 20 if isinstance(geometry, str) else 6]
    coords = fit.transform(rows)
    for direction in ("out", "in"):
        errors = abs(fit.distances_from(coords, direction=direction) - rows) / rows
        assert errors.mean() < 1.5 * fit.scores["distortion"]
    assert np.array_equal(fit.coords, before)
    assert np.array_equal(fit.transform(rows[[4, 1]]), coords[[4, 1]])
    assert np.array_equal(fit.transform(rows[2]), coords[2])


@pytest.mark.parametrize("geometry", GEOMETRIES.values(), ids=GEOMETRIES)
def test_a_few_known_distances_are_enough(geometry):
    rng = np.random.default_rng(0)
    cloud = geometry.chart(rng.normal(size=(61, geometry.n_parameters(2))))
    table = geometry.distance(cloud[:, None], cloud[None])
    fit = hb.embed(table[1:, 1:], geometry.name, 2, scale=1, init=cloud[1:])
    place = fit.transform(np.where(np.arange(60) < 15, table[0, 1:], np.nan))
    assert np.abs(fit.distances_from(place) - table[0, 1:]).mean() < 0.02


def test_every_form_of_the_distances_gives_the_same_place(fit):
    row = np.where(np.arange(200) % 3, np.nan, ROWS[0])
    series = pd.Series(row, fit.labels).dropna()[::-1]
    expected = fit.transform(row)
    for single in (series, series.to_dict(), np.nan_to_num(row, nan=np.inf)):
        assert np.array_equal(fit.transform(single), expected)
    for table in (
        series.to_frame().T,
        [series.to_dict()],
        sparse.coo_matrix(np.nan_to_num(row)),
        pd.DataFrame([row]),
    ):
        assert np.array_equal(fit.transform(table), [expected])
    assert fit.transform(np.empty((0, 200))).shape == (0, 6)


def test_processes_give_what_one_does(fit):
    assert np.array_equal(fit.transform(ROWS, jobs=2), fit.transform(ROWS))


def test_a_dask_cluster_gives_what_one_process_does(fit):
    from distributed import LocalCluster

    with LocalCluster(n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        assert np.array_equal(fit.transform(ROWS, scheduler=cluster.scheduler_address), fit.transform(ROWS))


@pytest.mark.parametrize("geometry", ["hilbert", "funk", "hyperboloid", manhattan])
def test_under_kl_a_new_node_lands_by_its_neighbours(geometry):
    ring = nx.cycle_graph(30)
    fit = hb.embed(ring, geometry, 4, "kl", walk_steps=1, effort=0.3)
    by_links = fit.transform({9: 1, 11: 1}, kind="similarities")
    by_hops = fit.transform({node: 1 + min(abs(node - 9), abs(node - 11)) for node in range(20)})
    for place in (by_links, by_hops):
        nearest = dict(fit.neighbors_at(place, 4))
        assert {9, 11} <= set(nearest) and nearest[9] < 3 * fit.distance(10, 9)


def test_a_heat_kernel_survives_saving(tmp_path):
    fit = hb.embed(OLD, "euclidean", 3, "kl")
    fit.save(tmp_path / "fit.npz")
    again = np.where(OLD[:9] == 0, np.nan, OLD[:9])
    places = hb.load(tmp_path / "fit.npz").transform(again)
    assert np.array_equal(places, fit.transform(again))
    assert np.median(np.linalg.norm(places - fit.coords[:9], axis=1)) < 0.25 * fit.pairwise().mean()


def test_a_new_point_joins_one_piece():
    with pytest.warns(hb.InputWarning, match="2 pieces"):
        fit = hb.embed(nx.Graph(["ab", "bc", "xy"]), dim=2)
    assert fit.extended({"a": 1}, ["new"]).distance("new", "x") == np.inf
    with pytest.raises(hb.InputError, match="fitted apart"):
        fit.transform({"a": 1, "x": 1})


@pytest.mark.parametrize(
    ("given", "options", "cause"),
    [
        (ROWS[:, :5], {}, "column for each of the 200"),
        (ROWS[None], {}, "shape is"),
        (-ROWS, {}, "negative"),
        ([ROWS[0], np.nan * ROWS[0]], {}, "row 1"),
        ({"n1 ": 1}, {}, "Did you mean 'n1'"),
        (["a", "b"], {}, "real numbers"),
        ("abc", {}, "No such file"),
        (ROWS, {"kind": "similarities"}, "needs distances"),
        (ROWS, {"incoming": ROWS}, "only to funk"),
        (ROWS, {"effort": 0}, "effort"),
        (ROWS, {"jobs": 0}, "jobs"),
    ],
)
def test_bad_input_names_its_cause(fit, given, options, cause):
    with pytest.raises(hb.InputError, match=cause):
        fit.transform(given, **options)


@pytest.mark.parametrize("geometry", ["hilbert", "funk", "hyperboloid"])
@pytest.mark.parametrize("sampled", [False, True])
def test_a_grown_graph_goes_on_from_the_old_fit(geometry, sampled):
    old = hb.embed(GRAPH.subgraph(range(200)), geometry, 5)
    grown = nx.Graph(list(GRAPH.edges)[::-1])
    warm, cold = (
        hb.embed(grown, geometry, 5, init=init, seed=1, sampled=sampled, effort=0.3) for init in (old, None)
    )
    assert warm.scores["stress"] < 1.2 * cold.scores["stress"]
    moved = [
        np.median(old.distances_from(each.to_frame().loc[list(old.labels)]).diagonal())
        for each in (warm, cold)
    ]
    assert moved[0] < moved[1] / 2
