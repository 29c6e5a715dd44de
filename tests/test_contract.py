"""What every geometry in the registry must obey."""

import numpy as np
import pytest
import reference
import torch
from conftest import quick
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from hilbert_nbdev.geometry._spaces.frames import named, with_scales
from hilbert_nbdev.geometry._spaces.registry import GEOMETRIES

PRODUCTS = [
    named("hilbert:2 x l1:2"),
    with_scales(named("hyperboloid:2 x linf:1 x sphere:2 x funk:2"), [1, 2, 0.5]),
]
each_geometry = pytest.mark.parametrize(
    "geometry", [*GEOMETRIES.values(), *PRODUCTS], ids=lambda space: space.name
)


@each_geometry
@quick(40)
@given(parameters=arrays(float, (4, 12), elements=st.floats(-3, 3)))
def test_metric_laws(geometry, parameters):
    coords = geometry.chart(parameters[:, : geometry.n_parameters(3)] + 1e-3)
    d = geometry.distance(coords[:, None], coords[None])
    assert (d >= -1e-12).all() and not d.diagonal().any()
    assert (d[:, None] <= d[:, :, None] + d[None] + 1e-9).all()
    assert np.allclose(d, d.T) or not geometry.symmetric


@each_geometry
def test_distance_equals_an_independent_formula(geometry):
    coords = geometry.chart(np.random.default_rng(0).normal(size=(20, geometry.n_parameters(4))))
    expected = reference.distances(geometry.name, coords)
    assert np.allclose(expected, expected.T) == geometry.symmetric
    for x in (coords, torch.tensor(coords)):
        np.testing.assert_allclose(geometry.distance(x[:, None], x[None]), expected, atol=1e-9)
    np.testing.assert_allclose(geometry.chart(geometry.unchart(coords)), coords, atol=1e-9)
