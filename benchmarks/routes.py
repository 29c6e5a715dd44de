"""Exact routes: the bounds beside landmarks, and the search beside SciPy, networkx and pandana."""

import multiprocessing
import resource
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

import graphs
import networkx as nx
import numpy as np
import pandas as pd
from measuring import Row, report, timed
from scipy import sparse
from scipy.sparse.csgraph import dijkstra

import hilbert_nbdev as hb
from hilbert_nbdev.data._potentials import AStar, as_streets, landmarks, lower_bounds, repaired, rounded

QUERIES = 5000
TOWNS = {
    "Manhattan": "manhattan.csv",
    "Bremen": "bremen.csv.gz",
    "Jinan": "jinan.csv",
    "lak503d": "lak503d.map",
}


def game_map(path: Path) -> nx.Graph:
    "A diagonal step may not cut a corner."
    rows = path.read_text().splitlines()[4:]
    free = {(x, y) for y, row in enumerate(rows) for x, cell in enumerate(row) if cell == "."}
    return nx.Graph(
        ((x, y), (x + right, y + down), {"weight": np.hypot(right, down)})
        for x, y in sorted(free)
        for right, down in [(1, 0), (0, 1), (1, 1), (1, -1)]
        if {(x + right, y), (x, y + down), (x + right, y + down)} <= free
    )


@cache
def town(data: Path, name: str) -> sparse.csr_array:
    "The lengths in its largest strong component."
    path = data / "roads" / TOWNS[name]
    weight = "time" if name == "Bremen" else None
    graph = (
        hb.Dataset(game_map(path)) if path.suffix == ".map" else hb.read(path, directed=True, weight=weight)
    )
    return as_streets(graph.largest_component(strong=True)).lengths


@cache
def built(data: Path, name: str, dim: int) -> tuple[hb.Routes, float]:
    hb.embed_routes(graphs.roads(300), effort=0.01)
    return timed(partial(hb.embed_routes, town(data, name), dim, progress=False))


def trips(n: int, count: int = QUERIES) -> np.ndarray:
    return np.random.default_rng(12345).integers(n, size=(2, count))


def measured(search: AStar, count: int = QUERIES) -> Row:
    pairs = trips(search.lengths.shape[0], count)
    true, expanded = search.search(*pairs, threads=2)
    gaps = 1 - lower_bounds(search.potentials, *pairs)[true > 0] / true[true > 0]
    assert gaps.min() >= 0
    return {"expanded": expanded.mean(), "gap": gaps.mean()}


def farthest(lengths: sparse.csr_array, count: int) -> np.ndarray:
    "The distances from and to `count` nodes, each the farthest from those before."
    nodes = [int(dijkstra(lengths, indices=0).argmax())]
    while len(nodes) < count:
        nodes.append(int(dijkstra(lengths, indices=nodes, min_only=True).argmax()))
    return np.vstack([dijkstra(lengths, indices=nodes), -dijkstra(lengths.T, indices=nodes)]).T


def guided(lengths: sparse.csr_array, coords: np.ndarray) -> AStar:
    return AStar(lengths, repaired(rounded(coords), lengths))


def greedy(lengths: sparse.csr_array, dim: int) -> np.ndarray:
    return landmarks(lengths, dim, np.random.default_rng(0), threads=2)


def both_ways(lengths: sparse.csr_array, dim: int) -> np.ndarray:
    return np.kron(greedy(lengths, dim), [1, -1])


def bounds(data: Path | None) -> Iterator[Row]:
    for name, dim in [(name, 16) for name in TOWNS] + [("Manhattan", 64)] if data else ():
        lengths, (routes, seconds) = town(data, name), built(data, name, dim)
        rivals = {
            "no bound": partial(np.zeros, (len(routes), 1)),
            "farthest landmarks": partial(farthest, lengths, dim // 2),
            "greedy landmarks": partial(greedy, lengths, dim),
        }
        if not (lengths != lengths.T).nnz:  # then one number serves as two potentials
            rivals["greedy landmarks, read both ways"] = partial(both_ways, lengths, dim)
        case = {"input": name, "numbers": dim}
        for method, choose in rivals.items():
            coords, own = timed(choose)
            yield case | {"method": method} | measured(guided(lengths, coords)) | {"seconds": own}
        yield case | {"method": "ours"} | measured(routes._search) | {"seconds": seconds}


def contraction_hierarchy(lengths: sparse.csr_array) -> Callable[[Any, Any], np.ndarray]:
    import pandana

    unit = max(1, lengths.data.mean() / 100)  # it counts thousandths of a unit, in 32 bits
    arcs, places = lengths.tocoo(), pd.Series(np.arange(lengths.shape[0], dtype=float))
    tails, heads = pd.Series(arcs.row.astype(int)), pd.Series(arcs.col.astype(int))
    weights = pd.DataFrame({"length": arcs.data / unit})
    network = pandana.Network(places, places, tails, heads, weights, twoway=False)
    return lambda a, b: unit * np.array(network.shortest_path_lengths(a, b))


_FEW = 200  # queries, for the slow searches


def _speeds(lengths: sparse.csr_array, routes: hb.Routes, seconds: float) -> Iterator[Row]:
    (a, b), graph = trips(len(routes), 20_000), nx.from_scipy_sparse_array(lengths, create_using=nx.DiGraph)
    few = list(zip(a[:_FEW].tolist(), b[:_FEW].tolist(), strict=True))
    hierarchy, own_seconds = timed(partial(contraction_hierarchy, lengths))
    true = dijkstra(lengths, indices=a[:_FEW])[np.arange(_FEW), b[:_FEW]]
    ways = {
        "ours, two cores": (partial(routes.distance, a, b), seconds),
        "ours, one core": (partial(routes._search.distances, a, b), seconds),
        "pandana, two cores": (partial(hierarchy, a, b), own_seconds),
        "SciPy's Dijkstra": (lambda: [dijkstra(lengths, indices=s)[t] for s, t in few], 0),
        "networkx, bidirectional": (lambda: [nx.bidirectional_dijkstra(graph, *pair)[0] for pair in few], 0),
    }
    for method, (work, building) in ways.items():
        found, own = timed(work, 3)
        error = abs(np.array(found[:_FEW]) - true).max() / true.mean()
        yield {"method": method, "microseconds": 1e6 * own / len(found), "seconds": building, "error": error}


def speed(data: Path | None) -> Iterator[Row]:
    for name in ("Manhattan", "Bremen") if data else ():
        yield from ({"input": name} | row for row in _speeds(town(data, name), *built(data, name, 16)))


def traffic(data: Path | None) -> Iterator[Row]:
    "A random tenth of the arcs takes three times as long, or a third."
    for name in ("Manhattan", "Bremen") if data else ():
        lengths, (routes, _) = town(data, name), built(data, name, 16)
        for change, factor in {"slower": 3, "faster": 1 / 3}.items():
            changed = lengths.copy()
            changed.data[np.random.default_rng(1).random(changed.nnz) < 0.1] *= factor
            ways = {
                "reweighted": partial(routes.reweighted, changed),
                "built again": partial(hb.embed_routes, changed, progress=False),
            }
            case = {"input": name, "change": change}
            for method, work in ways.items():
                found, seconds = timed(work)
                yield case | {"method": method} | measured(found._search) | {"seconds": seconds}
            old = AStar(changed, repaired(rounded(greedy(lengths, 16)), changed))
            yield case | {"method": "the old greedy landmarks"} | measured(old)


def _large() -> list[Row]:
    hb.embed_routes(graphs.roads(300), effort=0.01)
    lengths = graphs.roads(10**6)
    routes, seconds = timed(partial(hb.embed_routes, lengths, progress=False))
    cost = {"seconds": seconds, "MB": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6}
    coords, own = timed(partial(greedy, lengths, 16))
    return [
        {"method": "greedy landmarks"} | measured(guided(lengths, coords), 1000) | {"seconds": own},
        {"method": "ours"} | measured(routes._search, 1000) | cost,
    ]


def large(_: Any) -> Iterator[Row]:
    with multiprocessing.get_context("forkserver").Pool(1) as pool:
        yield from pool.apply(_large)


if __name__ == "__main__":
    report(__doc__, {"large": large, "bounds": bounds, "speed": speed, "traffic": traffic}, "pandana")
