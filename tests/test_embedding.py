"""The result: its queries, its files and its picture."""

import pickle

import matplotlib.pyplot as plt
import networkx as nx
import numpy as np
import pandas as pd
import pytest
import reference

import hilbert_nbdev as hb
from hilbert_nbdev._result import exports
from hilbert_nbdev.geometry._spaces.registry import GEOMETRIES

AWKWARD = ["=1+1", "007", "a,b", 'say "hi"', "$\\frac$", "Éponine", "-3"]


@pytest.fixture(scope="module")
def fit():
    return hb.embed(nx.path_graph(AWKWARD), dim=2)


@pytest.mark.parametrize("geometry", GEOMETRIES)
def test_queries_agree_with_the_coordinates(geometry):
    fit = hb.embed(nx.florentine_families_graph(), geometry, 3, effort=0.1)
    expected, row = reference.modelled(fit), fit.labels.index("Medici")
    np.testing.assert_allclose(fit.pairwise(), expected, atol=1e-6)
    assert fit.distance("Medici", fit.labels[4]) == pytest.approx(expected[row, 4])
    labels, distances = zip(*fit.neighbors("Medici", k=4), strict=True)
    assert labels == tuple(fit.labels[other] for other in np.argsort(expected[row])[1:5])
    assert distances == pytest.approx(np.sort(expected[row])[1:5])


def test_an_unknown_label_suggests_close_ones(fit):
    with pytest.raises(hb.InputError, match="Did you mean 'Éponine'"):
        fit.neighbors("Eponine")


def test_only_simplex_points_have_shares(fit):
    assert np.allclose(fit.to_simplex().sum(1), 1) and (fit.to_simplex() > 0).all()
    with pytest.raises(hb.InputError, match="not l1"):
        hb.embed(nx.path_graph(3), "l1").to_simplex()
    with pytest.raises(hb.InputError, match="too small"):
        hb.embed([[0, 1e4], [1e4, 0]], dim=1).to_simplex()


def test_it_is_immutable_even_after_pickling(fit):
    for each in (fit, pickle.loads(pickle.dumps(fit))):
        assert np.array_equal(each.coords, fit.coords) and each.scores == fit.scores
        with pytest.raises(ValueError, match="read-only"):
            each.coords[0, 0] = 1
        with pytest.raises(TypeError):
            each.scores["stress"] = 0
        with pytest.raises(AttributeError):
            each.dim = 3


@pytest.mark.parametrize(("name", "delimiter"), [("out.csv", ","), ("out.TSV", "\t")])
@pytest.mark.parametrize("raw", [False, True])
def test_a_table_reads_back_exactly(fit, tmp_path, name, delimiter, raw):
    fit.to_csv(tmp_path / name, raw_labels=raw)
    table = pd.read_csv(tmp_path / name, sep=delimiter, index_col="label", dtype=str)
    assert list(table.index) == ["=1+1" if raw else "'=1+1", *AWKWARD[1:]]
    assert np.array_equal(table.map(float), fit.coords)


def test_a_failed_write_leaves_the_old_file_whole(fit, write, monkeypatch):
    def fill_the_disk(embedding, stream, *_):
        stream.write("half")
        raise OSError("No space left on device")

    path = write("old", "out.csv")
    monkeypatch.setattr(exports, "write_rows", fill_the_disk)
    with pytest.raises(OSError, match="No space"):
        fit.to_csv(path)
    assert path.read_text() == "old" and list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize("geometry", ["hilbert", "l1", "hyperboloid"])
@pytest.mark.parametrize("dim", [1, 2, 5])
def test_a_picture_shows_every_point_and_keeps_labels_as_text(geometry, dim):
    graph = nx.path_graph(AWKWARD)
    ax = hb.embed(graph, geometry, dim, effort=0.1).plot(edges=graph.edges, labels=True)
    ax.figure.canvas.draw()  # `$\frac$` would not parse as mathematics
    assert [text.get_text() for text in ax.texts] == AWKWARD
    assert ax.collections[-1].get_offsets().shape == (7, 2)
    assert ("projected" in ax.get_title()) == (dim > 2)
    plt.close(ax.figure)
