"""The torch layers."""

import copy

import networkx as nx
import numpy as np
import pytest
import reference
import torch
from torch.autograd import gradcheck

import hilbert_nbdev as hb
from hilbert_nbdev.geometry._spaces.registry import GEOMETRIES

nn = hb.nn
LAYERS = [(nn.PairwiseDistances, name) for name in GEOMETRIES]
LAYERS += [(nn.SmoothPairwiseDistances, name) for name in ("hilbert", "funk")]
LOSSES = {"stress": nn.StressLoss, "distortion": nn.DistortionLoss, "kl": nn.KLLoss}
each_layer = pytest.mark.parametrize(("layer", "geometry"), LAYERS)


def noise(*shape, seed=0):
    return torch.tensor(np.random.default_rng(seed).normal(size=shape), requires_grad=True)


def model(layer, geometry, seed=0):
    table = nn.EmbeddingTable(6, 3, geometry, generator=torch.Generator().manual_seed(seed))
    return torch.nn.Sequential(table, layer(geometry, scale=2 + seed, learn_scale=bool(seed)))


@each_layer
def test_gradcheck(layer, geometry):
    chart, distances = nn.Chart(3, geometry), layer(geometry).double()
    x, y = noise(4, chart.in_features), noise(3, chart.in_features, seed=1)
    assert gradcheck(lambda x, y: distances(chart(x), chart(y)), (x, y))
    assert gradcheck(lambda x: distances(chart(x)), (x,))


@each_layer
@pytest.mark.parametrize("loss", LOSSES.values())
@pytest.mark.parametrize("value", [0.0, 0.7])
def test_gradients_are_finite_at_coincident_points(layer, geometry, loss, value):
    net = model(layer, geometry, seed=1)
    torch.nn.init.constant_(net[0].weight, value)
    loss()(net(torch.arange(6)), 1 - torch.eye(6)).backward()
    assert all(parameter.grad.isfinite().all() for parameter in net.parameters())


@each_layer
def test_layers_follow_to_and_state_dict(layer, geometry):
    first, second, items = model(layer, geometry), model(layer, geometry, seed=1), torch.arange(6)
    second.load_state_dict(first.state_dict())
    assert torch.equal(first(items), second(items)) and torch.equal(first(items), copy.deepcopy(first)(items))
    devices = ["cpu"] + ["cuda"] * torch.cuda.is_available()
    for device in devices:
        table = first.to(device, torch.float64)(items.to(device))
        assert (table.dtype, table.device.type) == (torch.float64, device)
    assert all(tensor.is_meta for tensor in first.to("meta").state_dict().values())


@pytest.mark.parametrize("geometry", GEOMETRIES)
def test_exact_layers_equal_an_independent_formula(geometry):
    points = (chart := nn.Chart(4, geometry))(noise(2, 520, chart.in_features))
    expected = reference.DISTANCES[geometry](points[1].detach().numpy())
    for table in (nn.PairwiseDistances(geometry)(points)[1], nn.PairwiseDistances(geometry)(points[1])):
        np.testing.assert_allclose(table.detach(), expected, atol=1e-6)
    np.testing.assert_allclose(
        nn.Distance(geometry)(points[1, 0], points[1]).detach(), expected[0], atol=1e-6
    )


@pytest.mark.parametrize("T", [2, 400], ids=["product", "would underflow"])
@pytest.mark.parametrize("geometry", ["hilbert", "funk"])
def test_smooth_layers_equal_the_direct_form(geometry, T):
    x, direct = noise(9, 5), getattr(hb, f"smooth_{geometry}_distance")
    for y in (None, noise(4, 5, seed=1)):
        expected = direct(x.exp()[:, None], (x if y is None else y).exp(), T)
        assert torch.allclose(nn.SmoothPairwiseDistances(geometry, T)(x, y), expected)


@pytest.mark.parametrize("name", LOSSES)
def test_losses_are_the_scores(name):
    hops = nx.floyd_warshall_numpy(nx.cycle_graph(9))
    hops[0, 4] = hops[4, 0] = np.nan
    target, kind = (np.exp(-hops), "similarities") if name == "kl" else (hops, "distances")
    fit = hb.embed(target, dim=2, loss=name, kind=kind, effort=0.1)
    loss, target = LOSSES[name](), torch.tensor(target)
    assert loss(torch.tensor(fit.pairwise()), target).item() == pytest.approx(fit.scores[name])
    assert gradcheck(lambda x: loss(x.abs(), target), (noise(9, 9),))


def test_bad_input_names_its_cause():
    for call, cause in [
        (lambda: nn.EmbeddingTable(3, 2, "hilbret"), "Did you mean"),
        (lambda: nn.SmoothPairwiseDistances("l1"), "hilbert, funk"),
        (lambda: nn.Chart(3)(noise(2, 3)), "needs 4"),
        (lambda: nn.PairwiseDistances()(noise(2, 3), noise(2, 4)), "3 coordinates"),
        (lambda: nn.StressLoss()(noise(2, 2), noise(2)), "shape"),
        (lambda: nn.KLLoss()(noise(2, 3), noise(2, 3)), "drop_diagonal"),
    ]:
        with pytest.raises(hb.InputError, match=cause):
            call()
