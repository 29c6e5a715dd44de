"""Neighbours and clusters, in the embedding's own geometry."""

import json
import tracemalloc
from dataclasses import replace

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import reference

import hilbert_nbdev as hb
from hilbert_nbdev.cli import main
from hilbert_nbdev.geometry._spaces.registry import GEOMETRIES

METHODS = pytest.mark.parametrize("method", [hb.k_means, hb.k_center])


def cloud(name, n, dim):
    geometry = GEOMETRIES[name]
    coords = geometry.chart(np.random.default_rng(0).normal(size=(n, geometry.n_parameters(dim))))
    return replace(hb.embed([[0, 2], [2, 0]], name, dim, effort=0.01), coords=coords, labels=tuple(range(n)))


@pytest.mark.parametrize("geometry", GEOMETRIES)
@pytest.mark.parametrize("direction", ["out", "in"])
def test_batches_are_exact(geometry, direction):
    fit = cloud(geometry, 1100, 3)
    table = reference.modelled(fit) + np.diag(np.full(1100, np.inf))
    table = table.T if direction == "in" else table
    found = np.array(fit.neighbors(range(1100), 4, direction=direction))
    assert np.array_equal(found[..., 0], table.argsort(1)[:, :4])
    np.testing.assert_allclose(found[..., 1], np.sort(table)[:, :4], rtol=1e-6)
    assert fit.neighbors_at(fit.coords[7], 5, direction=direction)[1:] == fit.neighbors(
        7, 4, direction=direction
    )


def test_no_matrix_of_all_pairs_is_built():
    fit = cloud("hilbert", 30_000, 4)
    tracemalloc.start()
    found = fit.neighbors(list(range(600)), 3)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(found) == 600 and peak < 8 * 600 * 30_000 / 4


def test_a_tuple_is_a_label_and_a_list_is_a_batch():
    fit = hb.embed(nx.grid_2d_graph(3, 3), "l1", 2)
    assert fit.neighbors([(0, 0)], 2) == [fit.neighbors((0, 0), 2)]
    assert fit.neighbors([]) == [] and len(fit.neighbors((0, 0), 99)) == 8
    with pytest.raises(hb.InputError, match=r"No point is labelled \(0, 7\)"):
        fit.neighbors((0, 7))


def test_the_command(tmp_path, capsys):
    hb.embed(nx.path_graph([7, "=b", "Éponine", "d"]), dim=2).save(path := str(tmp_path / "fit.npz"))
    assert main(["neighbors", path, "7", "-k", "2"]) == 0
    rows = [line.split("\t") for line in capsys.readouterr().out.splitlines()]
    assert [row[:2] for row in rows] == [["label", "neighbor"], ["7", "'=b"], ["7", "Éponine"]]
    assert main(["neighbors", path, "-k", "1", "d", "7"]) == 0
    assert [line.split("\t")[0] for line in capsys.readouterr().out.splitlines()] == ["label", "d", "7"]
    with pytest.raises(SystemExit):
        main(["neighbors", path, "--nearest", "d"])
    assert main(["neighbors", path, "--json", "-k", "1"]) == 0
    found = json.loads(capsys.readouterr().out)["neighbors"]
    assert len(found) == 4 and found["d"] == [{"label": "Éponine", "distance": pytest.approx(1, abs=0.01)}]
    assert main(["neighbors", path, "Eponine"]) == 2
    assert "Did you mean 'Éponine'" in capsys.readouterr().err


@METHODS
@pytest.mark.parametrize("distance", ["hilbert", "funk", "aitchison"])
def test_histograms_join_their_nearest_centre(method, distance):
    counts = pd.DataFrame(np.random.default_rng(0).integers(1, 99, (80, 6))).rename(index="s{}".format)
    result, seeded = (method(counts, 4, distance, rounds=rounds) for rounds in (30, 0))
    table = hb.pairwise_distances(counts.to_numpy(), result.centers, distance)
    assert np.array_equal(result.assignments, table.argmin(1)) and np.allclose(result.centers.sum(1), 1)
    assert result.cost == pytest.approx(
        (table.min(1) ** 2).sum() if method is hb.k_means else table.min(1).max()
    )
    assert result.cost < 0.95 * seeded.cost
    assert sorted(label for cluster in range(4) for label in result.members(cluster)) == sorted(counts.index)
    assert np.array_equal(method(counts, 4, distance).centers, result.centers)


@METHODS
@pytest.mark.parametrize("geometry", GEOMETRIES)
def test_clusters_of_an_embedding_are_its_communities(method, geometry):
    fit = hb.embed(nx.barbell_graph(12, 0), geometry, 10)
    result = method(fit, 2)
    assert sorted(map(sorted, map(result.members, (0, 1)))) == [list(range(12)), list(range(12, 24))]
    assert np.allclose(result.distances, fit.distances_from(result.centers, direction="in").min(0))


@METHODS
def test_no_cluster_spans_two_pieces(method):
    with pytest.warns(hb.InputWarning, match="3 pieces"):
        fit = hb.embed(nx.Graph(["ab", "bc", "pq", "xy"]), dim=2)
    assert sorted("".join(sorted(method(fit, 3).members(c))) for c in range(3)) == ["abc", "pq", "xy"]
    with pytest.raises(hb.InputError, match="more pieces"):
        method(fit, 2)


@METHODS
def test_bad_clusterings_name_their_cause(method):
    for data, k, distance, cause in [
        ([[1, 2], [1, 2], [3, 1]], 3, None, "only 2 different"),
        ([[1, 0], [1, 2]], 1, None, "pseudocount"),
        ([[1, 2]], 0, None, "k must"),
        ([[1, 2]], 1, "hilbret", "Did you mean"),
        (cloud("l1", 5, 2), 2, "funk", "simplex"),
    ]:
        with pytest.raises(hb.InputError, match=cause):
            method(data, k, distance)
    assert method([[1, 0], [1, 2]], 2, zeros="pseudocount=0.5").cost == pytest.approx(0)
