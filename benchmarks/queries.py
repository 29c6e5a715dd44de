"""What comes after a fit: new points, neighbours, pictures, direction and the torch layers."""

import io
import shutil
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import graphs
import matplotlib.pyplot as plt
import numpy as np
import torch
from measuring import Row, report, timed
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split
from sklearn.neighbors import NearestNeighbors

import hilbert_nbdev as hb
from hilbert_nbdev.geometry._spaces.registry import GEOMETRIES

N, DIM, T = 100_000, 16, 5.0


def new_points(data: Path | None) -> Iterator[Row]:
    for name in ("csphd", "diseasome") if data else ():
        hops = hb.read(data / f"{name}.edgelist").distances()
        for geometry in GEOMETRIES:
            for split in range(3):
                new, old = np.split(np.random.default_rng(split).permutation(len(hops)), [len(hops) // 10])
                fit, rows = (
                    hb.embed(hops[np.ix_(old, old)], geometry, loss="distortion", near=0),
                    hops[np.ix_(new, old)],
                )
                fit.transform(rows[0])
                places, seconds = timed(partial(fit.transform, rows))
                errors = {
                    "old": fit.scores["distortion"],
                    "new": np.mean(abs(fit.distances_from(places) / rows - 1)),
                }
                yield {
                    "input": name,
                    "geometry": geometry,
                    "split": split,
                    **errors,
                    "ms": 1000 * seconds / len(new),
                }


def neighbours(_: Any) -> Iterator[Row]:
    "Beside scikit-learn's exact search, for the metrics that it has."
    for name, geometry in GEOMETRIES.items():
        coords = geometry.chart(np.random.default_rng(0).normal(size=(N, geometry.n_parameters(DIM))))
        fit = replace(hb.embed([[0, 2], [2, 0]], name, DIM), coords=coords, labels=tuple(range(N)))
        row = {"geometry": name, "first": 1000 * timed(partial(fit.neighbors, 0, 10))[1]}
        row["single"] = 1000 * timed(partial(fit.neighbors, 1, 10), 51)[1]
        row["batch"] = 10 * timed(partial(fit.neighbors, range(100), 10), 5)[1]
        if metric := {"euclidean": "euclidean", "l1": "manhattan", "linf": "chebyshev"}.get(name):
            peer = NearestNeighbors(n_neighbors=11, algorithm="brute", metric=metric).fit(coords)
            row["scikit-learn, batch"] = 10 * timed(partial(peer.kneighbors, coords[:100]), 5)[1]
        yield row


def pictures(_: Any) -> Iterator[Row]:
    graph = hb.Dataset(graphs.barabasi_albert(N), "graph")
    fit = hb.embed(graph, dim=DIM, effort=0.1, progress=False)
    drawings = {
        "plot, with edges and colours": partial(fit.plot, graph=graph, color="degree"),
        "plot_shepard": partial(fit.plot_shepard, graph),
        "plot_distortion": partial(fit.plot_distortion, graph),
    }
    for name, draw in drawings.items():
        yield {"picture": name, "seconds": timed(lambda draw=draw: draw().figure.savefig(io.BytesIO()), 3)[1]}
        plt.close("all")


def explorer(_: Any) -> Iterator[Row]:
    from playwright.sync_api import sync_playwright

    fit = hb.embed(hb.Dataset(graphs.barabasi_albert(N), "graph"), dim=DIM, effort=0.1, progress=False)
    with TemporaryDirectory() as folder, sync_playwright() as driver:
        writing = timed(partial(fit.explore, path := Path(folder, "page.html")))[1]
        page = driver.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-gpu"]
        ).new_page()

        def open_and_draw() -> None:
            page.goto(path.as_uri())
            page.wait_for_selector("body[data-ready]")
            page.screenshot()

        yield {
            "n": N,
            "writing (s)": writing,
            "file (MB)": path.stat().st_size / 1e6,
            "opening (s)": timed(open_and_draw, 3)[1],
        }


def direction(data: Path | None) -> Iterator[Row]:
    if data:
        links = hb.read(data / "polblogs.edgelist", directed=True).largest_component(strong=True)
        hops = links.distances()
        yield {"model": "floor of symmetric models", "stress": np.mean((hops - hops.T) ** 2) / 4}
        table = hb.compare(links, ["funk", "hilbert", "linf", "euclidean"], 10, progress=False).table
        for name, fits in table.groupby("geometry", sort=False):
            yield {"model": name, "stress": fits.stress.median(), "worst seed": fits.stress.max()}


def layers(_: Any) -> Iterator[Row]:
    "Forward and backward, on 1,000 points in float32."

    def broadcast(x: torch.Tensor) -> torch.Tensor:
        gaps = T * (x[:, None] - x)
        return (gaps.logsumexp(-1) + (-gaps).logsumexp(-1)) / T

    def both_ways(layer: Any, x: torch.Tensor) -> torch.Tensor:
        return torch.autograd.grad(layer(x), x, upstream)[0]

    rng = torch.Generator().manual_seed(0)
    upstream = torch.rand(1000, 1000, generator=rng)
    for parts in (11, 51):
        x = torch.randn(1000, parts, generator=rng).requires_grad_()
        ways = {
            "broadcast": (broadcast, 9),
            "smooth": (hb.nn.SmoothPairwiseDistances(T=T), 101),
            "exact": (hb.nn.PairwiseDistances(), 5),
        }
        runs = {name: timed(partial(both_ways, layer, x), repeats) for name, (layer, repeats) in ways.items()}
        assert torch.allclose(runs["smooth"][0], runs["broadcast"][0], atol=0.02)
        yield {"parts": parts} | {name: 1000 * seconds for name, (_, seconds) in runs.items()}


def _head(geometry: str, anneal: int, seed: int, X: Any, y: Any) -> Any:
    "The tutorial's network and training."
    torch.manual_seed(seed)
    chart, nn = hb.nn.Chart(8, geometry), torch.nn
    body = nn.Sequential(nn.Linear(64, 64), nn.ReLU(), nn.Linear(64, chart.in_features), chart)
    prototypes = hb.nn.EmbeddingTable(10, 8, geometry)
    distances = hb.nn.PairwiseDistances(geometry, 5 if geometry == "sphere" else 1, anneal=anneal)
    optimiser = torch.optim.Adam([*body.parameters(), *prototypes.parameters()], lr=0.02, weight_decay=1e-3)
    cooling = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, 200)
    for _ in range(200):
        optimiser.zero_grad()
        nn.functional.cross_entropy(-distances(body(X + 2 * torch.randn_like(X)), prototypes()), y).backward()
        optimiser.step()
        cooling.step()
    return lambda images: distances.eval()(body(images), prototypes()).argmin(1)


def heads(_: Any) -> Iterator[Row]:
    pixels, digits = load_digits(return_X_y=True)
    X, X_test, y, y_test = map(
        torch.tensor, train_test_split(pixels.astype("float32"), digits, test_size=0.3, random_state=0)
    )
    for geometry, anneal in [("hilbert", 0), *((name, 200) for name in GEOMETRIES)]:
        models = [_head(geometry, anneal, seed, X, y) for seed in range(8)]
        train, test = (
            [(model(a) == b).float().mean().item() for model in models] for a, b in ((X, y), (X_test, y_test))
        )
        name = geometry if anneal else f"{geometry}, not annealed"
        yield {
            "head": name,
            "worst on training": min(train),
            "worst on test": min(test),
            "median on test": float(np.median(test)),
        }


if __name__ == "__main__":
    parts = (new_points, neighbours, pictures, explorer, direction, layers, heads)
    report(__doc__, {part.__name__: part for part in parts}, "torch", "scikit-learn")
