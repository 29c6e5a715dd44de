"""What every geometry and loss in the registries must obey."""

import numpy as np
import pytest
import reference
import torch
from conftest import quick
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from hilbert_nbdev.data._sources.matrix import Matrix
from hilbert_nbdev.fit._annealing import State
from hilbert_nbdev.fit._losses.registry import LOSSES
from hilbert_nbdev.fit._numba import loop
from hilbert_nbdev.fit._problem import Problem
from hilbert_nbdev.fit._schedule import MOMENTUM, Steps, curvature_of
from hilbert_nbdev.fit._solve import Solver
from hilbert_nbdev.fit._torch.trainer import batch_distances, retract
from hilbert_nbdev.geometry._spaces.products import named, scales_of, with_scales
from hilbert_nbdev.geometry._spaces.registry import GEOMETRIES

PRODUCTS = [
    named("hilbert:2 x l1:2"),
    with_scales(named("hyperboloid:2 x linf:1 x sphere:2 x funk:2"), [1, 2, 0.5]),
]
each_geometry = pytest.mark.parametrize(
    "geometry", [*GEOMETRIES.values(), *PRODUCTS], ids=lambda space: space.name
)
BY_ROWS = {name: loss for name, loss in LOSSES.items() if not (loss.is_contrastive or loss.is_ordinal)}
each_loss = pytest.mark.parametrize("loss", BY_ROWS.values(), ids=BY_ROWS)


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


@each_geometry
def test_gradient_is_finite_where_points_coincide(geometry):
    parameters = torch.zeros(2, geometry.n_parameters(3), requires_grad=True)
    scales = torch.ones(3) if geometry.factors else None
    batch_distances(geometry, parameters, scales, torch.arange(2), temperature=0.1).sum().backward()
    assert parameters.grad.isfinite().all()


def awkward_problem(geometry, loss, rng):
    "Several chunks and a ragged last tile; asymmetric targets, with gaps and weights."
    n = 150
    targets = np.where(rng.random((n, n)) < 0.1, np.nan, rng.uniform(0.5, 3, (n, n)))
    np.fill_diagonal(targets, 0)
    if loss.name == "kl":
        return Problem(
            geometry, 4, loss, Matrix(targets / np.nansum(targets, 1, keepdims=True), are_probabilities=True)
        )
    return Problem(geometry, 4, loss, Matrix(targets, rng.random((n, n)), directed=True))


@each_geometry
@each_loss
@pytest.mark.parametrize("temperature", [0.0, 0.2], ids=["exact", "rounded"])
def test_kernel_agrees_with_autograd(geometry, loss, temperature):
    rng = np.random.default_rng(1)
    problem, huber = awkward_problem(geometry, loss, rng), 0.05
    start, rows = rng.normal(0, 0.4, (problem.n, geometry.n_parameters(4))), rng.integers(problem.n, size=16)

    scales = scales_of(geometry, 0.7) if geometry.factors and geometry.has_scale else 0.7
    retract(geometry, torch.from_numpy(start), scales)
    engine = Solver(threads=2).engine(problem)
    engine.load(State(start, curvature_of(scales)))
    still = dict(rate=0.0, memory=0.9, temperature=temperature, huber=huber, scale_rate=0.0, fade=0.0)
    value = engine.advance(Steps(rows[None], **{name: np.array([x]) for name, x in still.items()}))
    gradient = np.vstack(engine.memory()["first_moments"].swapaxes(1, 2))[: problem.n] / (1 - MOMENTUM)

    parameters, scale = (torch.tensor(np.array(x), requires_grad=True) for x in (start, scales))
    fitted = batch_distances(
        geometry,
        parameters,
        scale if geometry.has_scale else None,
        torch.tensor(rows),
        temperature,
        problem.two_way,
    )
    targets, weights = (
        torch.tensor(np.vstack([matrix[rows[:8]], (matrix.T if problem.two_way else matrix)[rows[8:]]]))
        for matrix in problem.source.block(slice(0, problem.n))[1:3]
    )
    sums, counts = loss.rows(problem.unit * fitted, targets, weights)
    unit = problem.unit**loss.unit_power
    in_solver_units = (
        (problem.unit * fitted, targets) if loss.name == "kl" else (fitted, targets / problem.unit)
    )
    loss.rows(*in_solver_units, weights, huber)[0].sum().backward()

    assert value == pytest.approx((sums.sum() / counts.sum()).item() / unit, rel=1e-4)
    expected = parameters.grad.numpy()
    np.testing.assert_allclose(gradient, expected, atol=1e-4 * abs(expected).max())
    if geometry.has_scale:
        by_log_scale = engine.memory()["scales" if geometry.factors else "scalars"][
            ..., loop.SCALE_GRADIENT
        ].sum(-1)
        assert by_log_scale == pytest.approx(scales * scale.grad.numpy(), rel=1e-3)
