"""Fit the hyperboloid, or its product with a sphere, by distortion with geoopt's Riemannian Adam,
learned scales and a falling rate.
"""

import geoopt
import numpy as np
import torch

STEPS, BATCH = 1500, 64


def geoopt_distortion(
    distances: np.ndarray, dim: int, rate: float, first_scale: float, sphere_dim: int = 0
) -> float:
    "`first_scale` is in mean distances."
    rng, space = torch.Generator().manual_seed(0), geoopt.Lorentz()
    targets = torch.tensor(distances / distances.mean())
    tangents = torch.nn.functional.pad(
        0.1 * torch.randn(len(targets), dim, generator=rng, dtype=torch.float64), (1, 0)
    )
    points = geoopt.ManifoldParameter(space.projx(tangents), manifold=space)
    log_scale = torch.nn.Parameter(torch.tensor(first_scale, dtype=torch.float64).log())
    groups = [{"params": [points], "lr": rate}, {"params": [log_scale], "lr": 0.003}]
    if sphere_dim:
        sphere, log_radius = geoopt.Sphere(), torch.nn.Parameter(torch.tensor(0.0, dtype=torch.float64))
        near_pole = 0.1 * torch.randn(len(targets), sphere_dim, generator=rng, dtype=torch.float64)
        on_sphere = geoopt.ManifoldParameter(
            sphere.projx(torch.nn.functional.pad(near_pole, (1, 0), value=1)), manifold=sphere
        )
        groups += [{"params": [on_sphere], "lr": rate}, {"params": [log_radius], "lr": 0.003}]
    optimiser = geoopt.optim.RiemannianAdam(groups, stabilize=10)
    cooling = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, STEPS)

    def distortion(rows: torch.Tensor) -> torch.Tensor:
        fitted, true = log_scale.exp() * space.dist(points[rows, None], points[None]), targets[rows]
        if sphere_dim:
            fitted = fitted.hypot(log_radius.exp() * sphere.dist(on_sphere[rows, None], on_sphere[None]))
        return (fitted[true > 0] / true[true > 0] - 1).abs().mean()

    for _ in range(STEPS):
        optimiser.zero_grad()
        distortion(torch.randperm(len(targets), generator=rng)[:BATCH]).backward()
        optimiser.step()
        cooling.step()
    return distortion(torch.arange(len(targets))).item()
