"""Every function on points takes arrays, tables and tensors alike, and names bad input."""

import sys
import tracemalloc
from decimal import Decimal
from functools import partial

import numpy as np
import pandas as pd
import pytest
import torch
from conftest import run
from scipy import sparse

import hilbert_nbdev as hb
from hilbert_nbdev.geometry._inputs import log_ratios

CUBE = hb.Polytope(np.vstack([np.eye(3), -np.eye(3)]), np.ones(6))
BALL = hb.Ellipsoid(np.zeros(3), np.diag([1, 2, 3]))
BODY = hb.ConvexBody(lambda x: (x**4).sum(1) < 1, vectorized=True)
ON_COMPOSITIONS = {
    "hilbert": hb.hilbert_distance,
    "funk": hb.funk_distance,
    "aitchison": hb.aitchison_distance,
    "smooth hilbert": partial(hb.smooth_hilbert_distance, T=3),
    "smooth funk": partial(hb.smooth_funk_distance, T=3),
    "lse bound": lambda p, q: hb.lse_bounds(p, q, 3)[1],
    "aitchison bound": lambda p, q: hb.aitchison_bounds(p, q)[1],
    "geodesic": partial(hb.geodesic, t=0.3),
}
ON_PAIRS = ON_COMPOSITIONS | {
    "polytope": CUBE.hilbert_distance,
    "ellipsoid": BALL.funk_distance,
    "body": BODY.hilbert_distance,
    "chord": lambda p, q: BALL.chord(p, q)[0],
    "geodesic in a cube": partial(hb.geodesic, t=0.3, domain=CUBE),
    **{model: partial(hb.hyperbolic_distance, model=model) for model in ("klein", "poincare", "half_space")},
}
ON_ONE = {
    "clr": hb.clr,
    "clr_inverse": hb.clr_inverse,
    "variation": hb.variation_norm,
    "linf": hb.linf_to_clr,
    "zeros": partial(hb.replace_zeros, method="multiplicative", amount=0.01),
    "convert": partial(hb.convert_hyperbolic, source="half_space", target="hyperboloid"),
    "table": hb.pairwise_distances,
    "smooth table": partial(hb.pairwise_distances, distance="funk", T=2),
}
ON_ARRAYS = ON_PAIRS | {name: lambda p, q, f=f: f(p * q) for name, f in ON_ONE.items()} | {
    "merge": lambda p, q: hb.merge_parts(p * q, [[0, 2], [1]]),
    "birkhoff": lambda p, q: hb.birkhoff_coefficient(p * q),
    "matrices": lambda p, q: hb.positive_definite_distance(p.T @ p, q.T @ q),
}  # fmt: skip
P, Q = np.random.default_rng(0).uniform(0.05, 0.55, (2, 4, 3))
P.flags.writeable = Q.flags.writeable = False


def each(functions):
    return pytest.mark.parametrize("function", functions.values(), ids=functions)


def frame(values):
    return pd.DataFrame(values, list("wxyz"), ["sand", "silt", "clay"])


@each(ON_ARRAYS)
def test_the_float_type_is_kept(function):
    expected = function(P, Q)
    assert expected.dtype == np.float64
    for convert in (np.float32, partial(torch.tensor, dtype=torch.float32), torch.tensor):
        result = function(convert(P), convert(Q))
        assert result.dtype == convert(P).dtype
        np.testing.assert_allclose(result, expected, rtol=1e-3, atol=1e-6)


@each(ON_COMPOSITIONS)
def test_other_types(function):
    counts = np.array([[3, 1, 2], [1, 5, 2]])
    assert function(*counts).dtype == function(*counts.tolist()).dtype == np.float64
    assert function(*torch.tensor(counts)).dtype == torch.get_default_dtype()
    assert function(counts[0].astype(np.float16), [1.0, 5, 2]).dtype == np.float16
    assert function(P, torch.tensor(Q, dtype=torch.bfloat16)).dtype == torch.bfloat16
    for other in (sparse.csr_array(counts), pd.DataFrame(counts, dtype="Int64"), counts.astype(object)):
        np.testing.assert_allclose(function(other, counts[1]), function(counts, counts[1]))
    assert len(function(np.ones((0, 3)), counts[0])) == 0


@pytest.mark.parametrize(
    "device",
    ["meta", pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU"))],
)
def test_the_device_is_kept(device):
    q = torch.tensor(Q, device=device)
    for name in [*ON_COMPOSITIONS, "polytope", "ellipsoid", "klein", "half_space"]:
        assert ON_PAIRS[name](P, q).device.type == device
    for name in ON_ONE.keys() - {"smooth table"}:
        assert ON_ONE[name](q).device.type == device
    with pytest.raises(hb.InputError, match="one device"):
        hb.hilbert_distance(torch.tensor(P), q)


@each(ON_ARRAYS)
def test_tensors_need_no_frexp(function, monkeypatch):
    "Apple's GPUs have no kernel for it."
    for owner in (torch, torch.Tensor):
        monkeypatch.setattr(owner, "frexp", lambda *_: pytest.fail("frexp was called"))
    np.testing.assert_allclose(function(torch.tensor(P), torch.tensor(Q)), function(P, Q), atol=1e-12)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])  # the second is all that Apple's GPUs have
def test_log_ratios_of_tensors_are_accurate_at_every_size(dtype):
    limits = np.finfo(dtype)
    powers = np.arange(limits.minexp - limits.nmant, limits.maxexp)
    sizes = np.ldexp(dtype(1), powers)
    q = np.concatenate([sizes, np.nextafter(sizes[1:], 0), [limits.max]], dtype=dtype)[:, None]
    for p in (q, np.roll(q, 1), np.roll(q, len(sizes)), q[::-1].copy()):
        ratios, shared = log_ratios(torch.tensor(p), torch.tensor(q))
        exact = [float((Decimal(float(a)) / Decimal(float(b))).ln()) for a, b in np.hstack([p, q])]
        np.testing.assert_allclose(ratios[:, 0] + shared, exact, rtol=2 * limits.eps, atol=2 * limits.eps)


@each(ON_ARRAYS)
def test_gradients(function):
    assert torch.autograd.gradcheck(function, [torch.tensor(x, requires_grad=True) for x in (P, Q)])


@each({name: function for name, function in ON_PAIRS.items() if name != "chord"})
def test_gradients_are_finite_where_points_coincide(function):
    p = torch.tensor(P, requires_grad=True)
    assert torch.autograd.grad(function(p, P).sum(), p)[0].isfinite().all()


@pytest.mark.parametrize("function", [BALL.hilbert_distance, hb.hyperbolic_distance])
def test_gradients_at_the_centre(function):
    assert torch.autograd.gradcheck(lambda p: function(p, Q), torch.zeros(3, dtype=float, requires_grad=True))


@each(ON_PAIRS)
def test_broadcasting(function):
    np.testing.assert_allclose(function(P[:, None], Q), [[function(p, q) for q in Q] for p in P])


@each(ON_PAIRS)
def test_pandas_parts_are_matched_by_name_and_labels_are_kept(function):
    shuffled = frame(Q)[["clay", "sand", "silt"]]
    for q, plain in ((shuffled, Q), (shuffled.loc["y"], Q[2]), (Q, Q)):
        result = function(frame(P), q)
        assert list(result.index) == list("wxyz")
        np.testing.assert_allclose(result, function(P, plain))
    np.testing.assert_allclose(function(frame(P).loc["w"], shuffled.loc["y"]), function(P[0], Q[2]))


@each(ON_ONE)
def test_pandas_rows_keep_their_labels(function):
    assert list(function(frame(P)).index) == list("wxyz")
    np.testing.assert_allclose(function(frame(P)), function(P))


def test_labelled_matrices_are_matched_by_name():
    first, second, order = frame(P).cov(), frame(Q).cov(), ["clay", "sand", "silt"]
    expected = hb.positive_definite_distance(first.to_numpy(), second.to_numpy())
    for other in (second.loc[order, order], second[order], second.loc[order]):
        assert np.isclose(hb.positive_definite_distance(first, other), expected)
    table = hb.pairwise_distances(frame(P))
    assert hb.metric_to_clr(table.iloc[::-1]).equals(hb.metric_to_clr(table))


@each(ON_COMPOSITIONS | {"table": hb.pairwise_distances})
@pytest.mark.parametrize("bad", [0, -1, np.nan, np.inf])
def test_a_bad_part_is_named(function, bad):
    q = Q.copy()
    q[2, 1] = bad
    for convert, entry in ((np.array, "2, 1"), (torch.tensor, "2, 1"), (frame, "'y', 'silt'")):
        with pytest.raises(hb.InputError, match=rf"q\[{entry}\] is {bad}"):
            function(P, convert(q))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: hb.hilbert_distance([1, 2, 3], [1]), "p has 3 entries .* q has 1"),
        (lambda: hb.hilbert_distance(P, Q[:3]), "do not broadcast"),
        (lambda: hb.hilbert_distance(1, 2), "p needs entries"),
        (lambda: hb.clr([]), "p needs entries"),
        (lambda: hb.clr(["1", "2"]), "text"),
        (lambda: hb.clr(frame(P).reset_index()), "the text 'w'"),
        (lambda: hb.clr([1, 2j]), "real numbers"),
        (lambda: hb.clr([[1, 2], [3]]), "real numbers"),
        (lambda: hb.clr([1, None]), r"p\[1\] is nan"),
        (lambda: hb.clr(np.ma.array([1, 2], mask=[0, 1])), r"p\[1\] is nan"),
        (lambda: hb.clr(pd.DataFrame({"a": [1, None], "b": 1}, dtype="Int64")), r"p\[1, 'a'\] is nan"),
        (lambda: hb.funk_distance(frame(P), frame(Q).rename(columns={"silt": "mud"})), "only one .* 'mud'"),
        (lambda: hb.funk_distance(frame(P), frame(Q)[::-1]), "same rows in different orders"),
        (lambda: hb.smooth_hilbert_distance(P, Q, 0), "T must be"),
        (lambda: hb.lse_bounds(P, Q, np.inf), "T must be"),
        (lambda: hb.geodesic(P, Q, [0, 1.5, 0, 0]), r"t\[1\] is 1.5"),
        (lambda: hb.geodesic(P, Q, [0, 1]), "t has shape"),
        (lambda: hb.pairwise_distances(P, "funk"), "distance='funk'"),
        (lambda: hb.pairwise_distances(P[0]), "a row for each"),
        (lambda: hb.pairwise_distances(P, distance="aitchison", T=1), "T applies"),
        (lambda: hb.replace_zeros([1, 0], "bayes", 1), "Unknown method"),
        (lambda: hb.replace_zeros([[1, 0], [0, 0]], "pseudocount", 1), r"p\[1\] is \[0, 0\]"),
        (lambda: hb.replace_zeros([1, 0, 0], "multiplicative", 0.5), "whole total"),
        (lambda: hb.replace_zeros(np.float32([1, 0]), "pseudocount", 1e-60), "too small"),
        (lambda: hb.merge_parts(P, [[0, 1]]), "2 is in none"),
        (lambda: hb.merge_parts(P, [[0, 1], [1, 2]]), "1 twice"),
        (lambda: hb.merge_parts(frame(P), [["sand", "mud"]]), "'mud', but p does not"),
        (lambda: hb.merge_parts(P, [0, 0, 1]), "Each block"),
        (lambda: hb.monotonicity_counterexample(lambda p, q: p - q), "one number"),
        (lambda: hb.monotonicity_counterexample(lambda p, q: np.nan), "gave nan"),
        (lambda: hb.birkhoff_coefficient([[1, -2], [1, 1]]), r"A\[0, 1\] is -2"),
        (lambda: hb.birkhoff_coefficient(np.zeros((2, 2))), "a positive entry"),
        (lambda: hb.metric_to_clr([[0, 1, 5], [1, 0, 1], [5, 1, 0]]), r"D\[0, 2\] = 5 exceeds D\[0, 1\]"),
        (lambda: hb.metric_to_clr([[0, 1], [2, 0]]), "mirror image"),
        (lambda: hb.metric_to_clr([[1, 1], [1, 1]]), "diagonal"),
        (lambda: hb.positive_definite_distance(np.eye(2), np.eye(3)), "do not broadcast"),
        (lambda: hb.positive_definite_distance([[1]], np.eye(3)), "1 entries"),
        (lambda: hb.positive_definite_distance([[1, 0.5], [0, 1]], np.eye(2)), r"P\[0, 1\] is 0.5"),
        (
            lambda: hb.positive_definite_distance(np.eye(2), [np.eye(2), np.ones((2, 2))]),
            r"Q\[1\] .* definite",
        ),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(hb.InputError, match=message):
        call()


def test_shares_that_underflow_draw_a_warning():
    with pytest.warns(hb.InputWarning, match="became 0"):
        hb.clr_inverse([0, 800])


@pytest.mark.parametrize("decades", [1, 300])
@pytest.mark.parametrize(
    ("distance", "T"),
    [("hilbert", None), ("funk", None), ("aitchison", None), ("hilbert", 2), ("funk", 2), ("hilbert", 1e6)],
)
def test_large_tables_equal_the_function_for_one_pair(distance, T, decades):
    p, q = (10 ** np.random.default_rng(n).uniform(-decades, decades, (n, 5)) for n in (530, 521))
    function = getattr(hb, f"{distance}_distance")
    function = partial(getattr(hb, f"smooth_{distance}_distance"), T=T) if T else function
    table = partial(hb.pairwise_distances, distance=distance, T=T)
    for other, expected in ((None, function(p[:, None], p)), (q, function(p[:, None], q))):
        for given in (p, torch.tensor(p), torch.tensor(p, requires_grad=True)):
            np.testing.assert_allclose(table(given, other).tolist(), expected, rtol=1e-12, atol=1e-12)
    assert np.array_equal(table(p, threads=1), table(p, threads=3))


@pytest.mark.parametrize("T", [None, 1e6])
def test_a_table_never_holds_all_the_gaps(T):
    p = np.random.default_rng(0).dirichlet(np.ones(60), 600).astype(np.float32)
    hb.pairwise_distances(p)  # loads the compiler
    tracemalloc.start()
    table = hb.pairwise_distances(p, T=T)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert table.dtype == np.float32 and peak < table.nbytes * 60 / 5


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak memory as Linux reports it")
def test_gradients_of_a_table_never_hold_all_the_gaps():
    code = """
import re, torch, hilbert_nbdev as hb
def peak_after(n):
    hb.pairwise_distances(torch.rand(n, 100, dtype=float).add(0.1).requires_grad_()).sum().backward()
    return 1024 * int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
print(-peak_after(200) + peak_after(1000))
"""
    assert int(run(sys.executable, "-c", code)) < 8 * 1000 * 1000 * 100 / 5
