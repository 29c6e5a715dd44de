"""The compiled step against torch's autograd, for every geometry, loss and kind of batch."""

import math

import networkx as nx
import numpy as np
import pytest
import torch

import hilbert_nbdev as hb
from hilbert_nbdev._base.lanes import aligned_zeros
from hilbert_nbdev.data._kinds.form import Request
from hilbert_nbdev.data._sources.pair_list import Cells, PairList
from hilbert_nbdev.data._sources.source import Matrix
from hilbert_nbdev.data._sources.streamed import Walks
from hilbert_nbdev.fit._annealing import Solver
from hilbert_nbdev.fit._batches import Table, batches_for
from hilbert_nbdev.fit._compiled.rows import Sweeps
from hilbert_nbdev.fit._compiled.step import in_rows
from hilbert_nbdev.fit._losses.loss import Pointwise, steps_at
from hilbert_nbdev.fit._losses.registry import LOSSES
from hilbert_nbdev.fit._problem import Problem, State
from hilbert_nbdev.fit._settings import MOMENTUM, new_steps
from hilbert_nbdev.fit._sweeps import near_partners
from hilbert_nbdev.fit._torch import Lines, line_distances, retract
from hilbert_nbdev.geometry._spaces.frames import named, scales_of, with_scales
from hilbert_nbdev.geometry._spaces.registry import GEOMETRIES

PRODUCTS = [
    named("hilbert:2 x l1:2"),
    with_scales(named("hyperboloid:2 x linf:1 x sphere:2 x funk:2"), [1, 2, 0.5]),
]
each_geometry = pytest.mark.parametrize("geometry", [*GEOMETRIES.values(), *PRODUCTS], ids=lambda x: x.name)
POINTWISE = [name for name, loss in LOSSES.items() if isinstance(loss, Pointwise)]

# Several chunks and a ragged last tile; asymmetric targets, with gaps and weights.
N, RNG = 300, np.random.default_rng(1)
TARGETS = np.where(RNG.random((N, N)) < 0.1, np.nan, RNG.uniform(0.5, 3, (N, N))) * (1 - np.eye(N))
np.fill_diagonal(TARGETS, 0)
ROWS = Matrix(TARGETS, RNG.random((N, N)), directed=True)
SHARES = TARGETS / np.nansum(TARGETS, 1, keepdims=True)
KNOWN = np.nonzero(TARGETS > 2.4)
LIST = PairList(Cells(*KNOWN, TARGETS[KNOWN], RNG.random(len(KNOWN[0]))), N, directed=True)
ARCS = nx.to_scipy_sparse_array(nx.gnp_random_graph(N, 0.01, seed=0, directed=True), dtype=float)
LINKS = hb.Dataset(nx.barabasi_albert_graph(N, 3, seed=0))._form.neighbours(Request())
CASES = {
    **{f"{name} on rows": (name, ROWS) for name in POINTWISE},
    **{f"{name} on a list": (name, LIST) for name in POINTWISE},
    "kl on rows": ("kl", Matrix(SHARES, are_probabilities=True)),
    "kl on rows with sinks": ("kl", Matrix(SHARES * (np.arange(N) % 7 > 0)[:, None], are_probabilities=True)),
    "kl on walks": ("kl", Walks(nx.to_scipy_sparse_array(nx.wheel_graph(N), dtype=float), 2)),
    "kl on walks with sinks": ("kl", Walks(ARCS, 2)),
    "neighbors": ("neighbors", LINKS),
    "nonmetric": ("nonmetric", Matrix(np.fmin(TARGETS, TARGETS.T).round(1))),
}


def some_state(geometry, dim, n, deviation):
    parameters = np.random.default_rng(0).normal(0, deviation, (n, geometry.n_parameters(dim)))
    scales = scales_of(geometry, 0.7) if geometry.has_scale else np.ones(1)
    retract(geometry, torch.from_numpy(parameters), scales)
    return State(parameters, scales)


@each_geometry
@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("temperature", [0.0, 0.2], ids=["exact", "rounded"])
def test_the_compiled_step_agrees_with_autograd(geometry, case, temperature):
    name, source = CASES[case]
    if name == "nonmetric" and not geometry.symmetric:
        pytest.skip("It needs a symmetric geometry.")
    problem = Problem(geometry, 4, LOSSES[name], source)
    batches, state = batches_for(problem, rows=16), some_state(geometry, 4, N, 0.4)
    step = steps_at(np.array([0.25]), problem.loss, problem.situation, coordinate=1, boost=0)
    step["temperature"], step["rough_above"] = temperature, np.inf
    picks = batches.order(np.random.default_rng(0))(1)

    ours, theirs = (Solver(choice, threads=2).engine(problem.model, batches) for choice in ("numba", "torch"))
    ours.load(state), theirs.load(state)
    loss, expected_loss = ours.advance(step, picks), theirs.advance(step, picks)
    if "sinks" not in case:  # the compiled running mean leaves out points that pick nobody
        assert loss == pytest.approx(expected_loss, rel=1e-4)
    gradient, expected = in_rows(ours.cloud.drifts)[:N] / (1 - MOMENTUM), theirs.parameters.grad.numpy()
    # Not entry by entry: where two gaps tie to within rounding, either may get the slope.
    assert np.linalg.norm(gradient - expected) < 2e-3 * np.linalg.norm(expected)
    if geometry.has_scale:
        factors = ours.task.factors
        by_log_scale = factors["last_slope"].sum(0)[factors["has_scale"][0]]
        assert -(1 + state.scales) * by_log_scale == pytest.approx(theirs.curvature.grad.numpy(), rel=1e-2)


@pytest.mark.parametrize("name", POINTWISE)
def test_a_slope_is_the_derivative_of_its_cost(name):
    loss, target = LOSSES[name], torch.tensor([0.5, 0.5, 3, 3], dtype=torch.float64)
    fitted = torch.tensor([0.1, 2, 1, 3.5], dtype=torch.float64, requires_grad=True)
    (expected,) = torch.autograd.grad(loss.cost(fitted, target).sum(), fitted)
    assert torch.allclose(loss.slope(fitted, target, new_steps(1, huber=1e-6)[0]), expected)


@each_geometry
def test_gradient_is_finite_where_points_coincide(geometry):
    parameters = torch.zeros(2, geometry.n_parameters(3), requires_grad=True)
    lines = Lines(torch.arange(2)[:, None], None, None, None)
    line_distances(geometry, parameters, torch.ones(3), lines, temperature=0.1).sum().backward()
    assert parameters.grad.isfinite().all()


@each_geometry
@pytest.mark.parametrize("name", POINTWISE)
def test_a_compiled_sweep_agrees_with_autograd(geometry, name):
    problem, state = Problem(geometry, 20, LOSSES[name], ROWS), some_state(geometry, 20, N, 0.1)
    near, table = near_partners(problem, 1), Table(problem, 8)
    table.fill(np.arange(8))
    table.weights[table.targets <= 0] = 0
    sweep = Sweeps(np.arange(8)[None], np.array([[3, 4]]), np.arange(8), table.targets, table.weights)
    step = new_steps(1, rate=0.002, near_rate=0.001, temperature=1e-4, huber=0.1)
    engines = [Solver(choice).sweep_engine(problem.model, near) for choice in ("numba", "torch")]
    for engine in engines:
        engine.load(state)
    ours, theirs = (engine.advance(step, sweep) for engine in engines)
    assert ours == pytest.approx(theirs, rel=1e-3)
    ours, theirs = (engine.state().parameters - state.parameters for engine in engines)
    assert np.linalg.norm(ours - theirs) < 0.05 * np.linalg.norm(theirs)


@pytest.mark.parametrize("geometry", ["hilbert", "funk", "hyperboloid:2 x linf:3"])
@pytest.mark.parametrize("case", CASES)
def test_a_step_writes_only_within_its_arrays(monkeypatch, geometry, case):
    "Compiled code checks no bounds. An engine is loaded again with more coordinates if a descent has spares."
    name, source = CASES[case]
    if name == "nonmetric" and geometry == "funk":
        pytest.skip("It needs a symmetric geometry.")
    margins = []

    def fenced(*shape):
        inside, margin = np.split(aligned_zeros(math.prod(shape) + 4096), [math.prod(shape)])
        margin[:] = 7
        margins.append(margin)
        return inside.reshape(shape)

    for module in ("factors", "rows", "step"):
        monkeypatch.setattr(f"hilbert_nbdev.fit._compiled.{module}.aligned_zeros", fenced)
    space = GEOMETRIES.get(geometry) or named(geometry)
    problem = Problem(space, 5, LOSSES[name], source)
    engine = Solver().engine_for(problem)
    steps = steps_at(np.array([0.25]), problem.loss, problem.situation, coordinate=1, boost=1)
    for dim in (5,) if space.factors else (5, 7):
        engine.load(some_state(space, dim, N, 0.4))
        engine.advance(steps, engine.batches.order(np.random.default_rng(0))(1))
    assert margins and all((margin == 7).all() for margin in margins)
