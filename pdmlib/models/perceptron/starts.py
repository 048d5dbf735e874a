"""First codes for training, which follow the data's own order.

From random weights a network explains the variance yet opens a loop in the wrong place, or folds
a sheet over. So each way of ordering the examples is proposed here, and training picks the best.
"""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
from numpy.polynomial.legendre import legder, legvander
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra, minimum_spanning_tree

from ..neighbours import far_apart, squared_distances
from ..pca import skew_signs
from .network import direct_features

STOPS = 40  # on a tour: enough to follow a curve, too few to follow its noise
DEGREE = 7  # of the curves by which orders are compared
LENGTH_WEIGHT = 3  # 1 is the likelihood's; more stops a lucky fit from bridging an open arc's gap
NEIGHBOURS = 7  # of each example, in the graph that Isomap measures along


def propose_codes(scores: np.ndarray, n_modes: int, cyclic: bool) -> Iterator[np.ndarray]:
    """Codes (N, n_modes) for principal scores (N, t), the likeliest first.

    With `cyclic`, column 0 is an angle.
    """
    if n_modes > 1 and not cyclic:
        yield _standard(scores[:, :n_modes])
        unrolled = _isomap(scores, n_modes)
        yield unrolled
        # Isomap gives its later coordinates to a large mode's curvature rather than a small mode.
        for trusted in sorted({1, n_modes - 1}):
            yield _completed(unrolled[:, :trusted], scores, n_modes, cyclic)
    stops = _stops(scores)
    toured = _along(_tour(stops, closed=True), scores) % 1
    turns = _smoothest_first(np.array([*_angles(scores), toured]), scores, closed=True)
    if cyclic:
        for turn in turns:
            yield _completed(2 * np.pi * turn, scores, n_modes, cyclic)
    elif n_modes > 1:
        yield _completed(_standard(_cut_open(turns[0], scores)), scores, n_modes, cyclic)
    else:
        orders = [_cut_open(turn, scores) for turn in np.unique([turns[0], toured], axis=0)]
        orders += [_along(_tour(stops, closed=False), scores), scores[:, 0]]
        for order in _smoothest_first(np.array(orders), scores, closed=False)[:3]:
            yield _standard(order[:, None])
        yield _isomap(scores, n_modes)


def _standard(columns: np.ndarray) -> np.ndarray:
    """Mean 0, variance 1, and a sign that does not depend on rounding."""
    columns = (columns - columns.mean(axis=0)) / (columns.std(axis=0) + 1e-300)
    return columns * skew_signs(columns)


def _angles(scores: np.ndarray) -> list[np.ndarray]:
    """Orders round a loop, as shares of one turn: in planes of the scores, and round a circle."""
    if scores.shape[1] < 2:
        return []
    planes = list(combinations(_standard(scores[:, :3]).T, 2))
    points = scores[:, :2]  # the mean of a lopsided sample is not its circle's centre
    design = np.column_stack([2 * points, np.ones(len(points))])
    centre = np.linalg.lstsq(design, np.vecdot(points, points))[0][:2]
    return [np.arctan2(y, x) / (2 * np.pi) % 1 for x, y in (*planes, (points - centre).T)]


def _cut_open(turn: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """An order round a loop, begun where that gives the smoothest open curve."""
    cuts = np.sort(turn)[:: 1 + len(turn) // (2 * STOPS)]
    return _smoothest_first((turn - cuts[:, None]) % 1, scores, closed=False)[0]


def _stops(scores: np.ndarray) -> np.ndarray:
    """Up to STOPS points spread through the data, each the mean of the examples nearest it."""
    seeds = scores[far_apart(scores, STOPS)]
    members = squared_distances(seeds, scores).argmin(axis=0) == np.arange(len(seeds))[:, None]
    members = members[members.any(axis=1)]
    return members @ scores / members.sum(axis=1, keepdims=True)


def _tour(points: np.ndarray, closed: bool) -> np.ndarray:
    """The points along a short path or loop: go to the nearest, then undo crossings (2-opt)."""
    distance = np.sqrt(squared_distances(points, points))
    if not closed:  # an open path is a loop through one more point, which is next to all others
        distance = np.pad(distance, (0, 1))
    order, left = [len(distance) - 1], distance.copy()
    for _ in range(len(distance) - 1):
        left[:, order[-1]] = np.inf
        order.append(int(left[order[-1]].argmin()))
    tour = np.array([*order, order[0]])
    while True:
        between = distance[tour][:, tour]
        legs = between.diagonal(1)
        gain = np.triu(legs[:, None] + legs - between[:-1, :-1] - between[1:, 1:], 2)
        i, j = divmod(gain.argmax(), len(gain))
        if gain[i, j] <= 1e-9:
            return points[tour if closed else tour[1:-1]]
        tour[i + 1 : j + 1] = tour[j:i:-1].copy()


def _along(path: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """How far along a polygonal path each example lies, as a share of its length."""
    legs = np.diff(path, axis=0)
    lengths = np.linalg.norm(legs, axis=1) + 1e-12
    offsets = scores[:, None] - path[:-1]
    share = np.clip(np.einsum("nkt,kt->nk", offsets, legs) / lengths**2, 0, 1)
    leg = ((offsets - share[..., None] * legs) ** 2).sum(axis=2).argmin(axis=1)
    travelled = np.cumsum(lengths) - (1 - share) * lengths
    return travelled[np.arange(len(scores)), leg] / lengths.sum()


def _smoothest_first(orders: np.ndarray, scores: np.ndarray, closed: bool) -> np.ndarray:
    """Orders (K, N), sorted by how short and close a smooth curve along each one is."""
    degree = int(np.clip(len(scores) // 2 - 1, 1, DEGREE))
    if closed:  # an order is then a share of one turn
        rates = 2j * np.pi * np.arange(max(degree // 3, 1) + 1)
        waves = np.exp(orders[..., None] * rates)
        basis = waves.view(float)
        slope = (waves * rates).view(float)
    else:
        low = orders.min(axis=1, keepdims=True)
        span = np.ptp(orders, axis=1, keepdims=True)
        basis = legvander(2 * (orders - low) / (span + 1e-300) - 1, degree)
        slope = basis[..., :-1] @ legder(np.eye(degree + 1), scl=2)
    gram = basis.mT @ basis + 1e-8 * np.eye(basis.shape[2])
    coefficients = np.linalg.solve(gram, basis.mT @ scores)
    residual = scores - basis @ coefficients
    velocity = slope @ coefficients
    speed = np.sqrt(np.vecdot(velocity, velocity)) + 1e-12
    across = np.vecdot(residual, residual) - (np.vecdot(residual, velocity) / speed) ** 2
    error = np.maximum(across.mean(axis=1), 1e-12)
    costs = (scores.shape[1] - 1) / 2 * np.log(error) + LENGTH_WEIGHT * np.log(speed.mean(axis=1))
    return orders[costs.argsort()]


def _completed(first: np.ndarray, scores: np.ndarray, n_modes: int, cyclic: bool) -> np.ndarray:
    """Add codes to the first ones: each is the main way of leaving what the others predict.

    That way may turn as the others change, as a forearm's swing turns with the shoulder, so it is
    found among neighbours and its sign is passed from one to the next.
    """
    codes = first.reshape(len(first), -1)
    while codes.shape[1] < n_modes:
        u = direct_features(codes, cyclic)
        kernel = np.exp(-squared_distances(u, u) / codes.shape[1])
        inverse = np.linalg.inv(kernel + u @ u.T + 0.1 * np.eye(len(u)))
        residual = inverse @ scores / np.sqrt(inverse.diagonal())[:, None]  # of kernel regression
        near = kernel**5
        root = np.sqrt(near.sum(axis=1))
        agreement = near * (residual @ residual.T) / np.outer(root, root)
        code = np.linalg.svd(residual, full_matrices=False)[0][:, 0]
        for _ in range(20):  # towards the leading eigenvector
            code = agreement @ code
            code /= np.linalg.norm(code)
        way = (near * code) @ residual
        code = np.vecdot(residual, way) / (np.linalg.norm(way, axis=1) + 1e-300)
        codes = np.column_stack([codes, _standard(code)])
    return codes


def _isomap(scores: np.ndarray, n_modes: int) -> np.ndarray:
    """Coordinates that keep distances measured through the data, from a few of its points."""
    distance = np.sqrt(squared_distances(scores, scores)) + 1e-6
    k = min(NEIGHBOURS, len(scores) - 1)
    near = distance <= np.partition(distance, k, axis=1)[:, k : k + 1]
    beacons = far_apart(scores, max(STOPS, n_modes + 1))
    through = dijkstra(csr_array(distance * near), directed=False, indices=beacons)
    if np.isinf(through).any():  # join the islands by their shortest bridges
        near |= minimum_spanning_tree(distance).toarray() > 0
        through = dijkstra(csr_array(distance * near), directed=False, indices=beacons)
    squared = through**2 - (through**2).mean(axis=0)
    squared -= squared.mean(axis=1, keepdims=True)
    axes = np.linalg.eigh(squared @ squared.T)[1][:, ::-1]
    return _standard(squared.T @ axes[:, :n_modes])
