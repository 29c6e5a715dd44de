"""The definitions once more, written plainly and sharing no code with the package."""

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import log_softmax, rel_entr, softmax


def _ratios(coords):
    shares = softmax(coords, axis=1)
    return shares[:, None] / shares[None]


def _aitchison(coords):
    logs = np.log(_ratios(coords))
    return np.sqrt(((logs[..., :, None] - logs[..., None, :]) ** 2).sum((-1, -2)) / (2 * coords.shape[1]))


def _hyperboloid(coords):
    product = np.outer(coords[:, 0], coords[:, 0]) - coords[:, 1:] @ coords[:, 1:].T
    return np.arccosh(np.maximum(product, 1)) * (1 - np.eye(len(coords)))


DISTANCES = {
    "hilbert": lambda coords: np.log(_ratios(coords).max(-1) / _ratios(coords).min(-1)),
    "funk": lambda coords: np.log(_ratios(coords).max(-1)),
    "aitchison": _aitchison,
    "euclidean": lambda coords: cdist(coords, coords),
    "l1": lambda coords: cdist(coords, coords, "cityblock"),
    "linf": lambda coords: cdist(coords, coords, "chebyshev"),
    "hyperboloid": _hyperboloid,
    "sphere": lambda coords: np.arccos((coords @ coords.T).clip(-1, 1)) * (1 - np.eye(len(coords))),
}


def of_product(name, coords):
    "The first curved factor has size 1, and the others carry theirs."
    squares = 0
    for factor, dim in (part.split(":") for part in name.split(" x ")):
        own, coords = np.hsplit(coords, [int(dim) + (factor not in ("euclidean", "l1", "linf"))])
        size = 1
        if factor == "funk":
            size = np.exp(own.mean())
        elif factor in ("sphere", "hyperboloid"):
            size = np.sqrt(own[0, 0] ** 2 + (own[0, 1:] ** 2).sum() * (1 if factor == "sphere" else -1))
            own = own / size
        squares += (size * DISTANCES[factor](own)) ** 2
    return np.sqrt(squares)


def distances(name, coords):
    return DISTANCES[name](coords) if name in DISTANCES else of_product(name, coords)


def modelled(embedding):
    return embedding.scale * distances(embedding.geometry, embedding.coords)


def stress(fitted, target, weights=None):
    known = np.isfinite(target)
    return np.average(
        (fitted[known] - target[known]) ** 2, weights=None if weights is None else weights[known]
    )


def distortion(fitted, target, weights=None):
    known = np.isfinite(target) & (target > 0)
    errors = abs(fitted[known] - target[known]) / target[known]
    return np.average(errors, weights=None if weights is None else weights[known])


def kl(fitted, similarities):
    others = ~np.eye(len(fitted), dtype=bool)
    p, energy = (matrix[others].reshape(len(fitted), -1) for matrix in (similarities, fitted**2))
    p = p / p.sum(1, keepdims=True)
    return (rel_entr(p, 1) - p * log_softmax(-energy, axis=1)).sum(1).mean()


def walk(adjacency, steps):
    return np.linalg.matrix_power(adjacency / adjacency.sum(1, keepdims=True), steps)


def mean_average_precision(fitted, adjacency):
    by_node = []
    for node, (distances, linked) in enumerate(zip(fitted, adjacency > 0, strict=True)):
        balls = [(distances <= radius) & (np.arange(len(fitted)) != node) for radius in distances[linked]]
        by_node.append(np.mean([linked[ball].mean() for ball in balls]))
    return np.mean(by_node)


def neighbors(fitted, adjacency, tail):
    losses = []
    for point, (affinities, links) in enumerate(zip((1 + fitted**2) ** -tail, adjacency > 0, strict=True)):
        others = sum(affinities[other] for other in np.flatnonzero(~links) if other != point)
        losses.append(-np.log(affinities[links] / (affinities[links] + others)).mean())
    return np.mean(losses)


def near_scores(fitted, true):
    def mean_of_ten_least(values, keys):
        tenth = np.sort(keys)[9]
        shares = (keys < tenth) + (keys == tenth) * (10 - (keys < tenth).sum()) / (keys == tenth).sum()
        return shares @ values / 10

    rows = [(np.delete(fitted[i], i), np.delete(true[i], i)) for i in range(len(true))]
    return {
        "near_distortion": np.mean([mean_of_ten_least(abs(f / t - 1), t) for f, t in rows]),
        "recall": np.mean([mean_of_ten_least(t <= np.sort(t)[9], f) for f, t in rows]),
    }
