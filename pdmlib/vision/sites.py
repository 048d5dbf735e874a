"""Where on a shape patches are read, and which way each is turned. Shapes here are complex."""

from typing import NamedTuple

import numpy as np

from ..compiling import njit
from ..shapes.paths import as_complex, as_points
from .bending import bell
from .gradients import Pyramids, describe
from .pixels import DIRECTIONS

N_SITES = 24  # more patches than this overlap so much that they add only time
TRIAL_CELL = 0.15  # cell size, in radii, at which patches are compared between images
SHORTEST_LEVER = 0.25  # radii; the direction between nearer landmarks is too unsteady
CLEAR_GAIN = 0.85  # a patch follows a joint only if that leaves this share of its variance
JOINT = 0.12  # radians, s.d.: a direction that swings less than this has no joint
WIDE_SWEEP, N_LIMBS = 0.25, 4  # radii, s.d., that a limb's tip must sweep; the most limbs
AROUND = 0.7  # radii from a landmark to the patches round it, where landmarks are few
BEND, JITTER = 0.4, 0.22  # radii over which a shape bends; each point's own move, beside a bend's
N_KNOTS = 64  # landmarks that stand for all in bends and joints, which keeps training linear
LOPSIDED = 0.06  # radii, RMS: a mean shape further from its mirror image is not symmetric


class Sites(NamedTuple):
    """How to lay patches on any shape of one kind."""

    mean: np.ndarray  # (n,), centred, of radius 1
    spread_out: np.ndarray  # (P,), the landmarks that stand for the whole object
    aside: np.ndarray  # (P,), how far from each the patch lies, in the patch's own frame
    anchor: np.ndarray  # (n,), the landmark that each patch points at; itself to stay upright
    bearing: np.ndarray  # (n,), the turn from that direction to the patch's own

    def axes(self, shapes: np.ndarray) -> np.ndarray:
        """For shapes (B, n), each patch's direction (B, n), as long as the shape's radius."""
        return _axes(shapes, self.mean, self.anchor, self.bearing)

    def lay(
        self, shapes: np.ndarray, axes: np.ndarray, cell: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """The centres and axes (B, P) of the patches that stand for the whole object."""
        return _lay(shapes, axes, self.spread_out, self.aside, cell)

    def read(
        self, maps: Pyramids, scene: np.ndarray, shapes: np.ndarray, axes: np.ndarray, cell: float
    ) -> np.ndarray:
        """Those patches, as one row for each shape."""
        return describe(maps, scene, *self.lay(shapes, axes, cell)).reshape(len(shapes), -1)


def radius(shapes: np.ndarray) -> np.ndarray:
    """The RMS distance of the landmarks (..., n) from their centre: the unit of all lengths."""
    return shapes.std(axis=-1)


def normalised(shapes: np.ndarray) -> np.ndarray:
    """Centred and of radius 1, but not turned."""
    return (shapes - shapes.mean(axis=-1, keepdims=True)) / radius(shapes)[..., None]


def laid_on(shapes: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Move, turn and scale shapes (..., n) to have the targets' centre, angle and radius."""
    shapes = normalised(shapes)
    turn = np.exp(1j * np.angle(np.vecdot(shapes, targets))) * radius(targets)
    return shapes * turn[..., None] + targets.mean(axis=-1, keepdims=True)


def far_apart(shapes: np.ndarray, count: int) -> np.ndarray:
    """Up to `count` landmarks, in order, that are spread evenly over shapes (B, n)."""

    def distances(points: np.ndarray) -> np.ndarray:
        return np.abs(shapes - points[:, None]).mean(axis=0)

    chosen, gaps = list[int](), distances(shapes.mean(axis=1))
    for _ in range(min(count, shapes.shape[1])):
        landmark = int(gaps.argmax())
        gaps = np.minimum(gaps if chosen else np.inf, distances(shapes[:, landmark]))
        gaps[landmark] = -1
        chosen.append(landmark)
    return np.sort(chosen)


def complex_noise(rng: np.random.Generator, *size: int) -> np.ndarray:
    """Complex numbers whose two parts are standard normal."""
    return as_complex(rng.normal(size=(*size, 2)))


def random_bends(mean: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Moves (count, n) of s.d. 1, in which neighbours on a shape of radius 1 go nearly together."""
    points = as_points(mean)
    knots = points[far_apart(mean[None], N_KNOTS)]
    variances, axes = np.linalg.eigh(bell(knots, knots, BEND))
    waves = (axes / np.sqrt(variances + 1e-6)).T @ bell(knots, points, BEND)
    jitter = JITTER * complex_noise(rng, count, len(mean))
    return complex_noise(rng, count, len(knots)) @ waves + jitter


def choose_sites(maps: Pyramids, shapes: np.ndarray, mean: np.ndarray) -> Sites:
    """Learn from one shape (B, n) in each image of `maps`.

    A patch turns with the whole object, unless it looks clearly steadier when it points at
    another landmark, as the tip of a finger or of a watch's hand does.
    """
    n, unit = len(mean), normalised(shapes)
    landmarks = far_apart(unit, N_SITES)
    aside, levers = np.zeros(len(landmarks)), far_apart(unit, N_KNOTS)
    apart = np.column_stack([np.abs(unit - unit[:, [i]]).mean(axis=0) for i in levers])
    sites = Sites(mean, landmarks, aside, np.arange(n), np.ones(n, dtype=complex))

    def variance(axes: np.ndarray) -> np.ndarray:
        return _patches(maps, shapes, axes).var(axis=0).sum(axis=1)

    upright = sites.axes(shapes)
    least, sweep = CLEAR_GAIN * variance(upright), np.zeros(n)
    nearest = np.argsort(np.where(apart < SHORTEST_LEVER, np.inf, apart), axis=1)
    length = np.zeros(n)
    for column in nearest.T[:N_SITES]:
        other = levers[column]
        swing = np.exp(1j * np.angle((shapes[:, other] - shapes) / upright))
        level = np.exp(-1j * np.angle(swing.sum(axis=0)))  # on average, upright too
        trial = variance(upright * swing * level)
        lever, sway = apart[np.arange(n), column], swing.std(axis=0)
        for i in np.flatnonzero((trial < least) & (lever >= SHORTEST_LEVER) & (sway > JOINT)):
            least[i], length[i], sweep[i] = trial[i], lever[i], lever[i] * sway[i]
            sites.anchor[i], sites.bearing[i] = other[i], level[i]
    # A limb that sweeps over other things is best known by its length, not only by its tip.
    limbs = np.argsort(-sweep)[: min(N_LIMBS, np.sum(sweep > WIDE_SWEEP))]
    lengths = length[limbs] / sites.bearing[limbs]
    landmarks, aside = np.r_[landmarks, limbs, limbs], np.r_[aside, lengths / 3, lengths * 2 / 3]
    if 2 * n < N_SITES:  # a handful of landmarks is known better with what lies round them
        laps, extra = np.divmod(np.arange(min(N_SITES - n, 4 * n)), n)
        landmarks, aside = np.r_[landmarks, extra], np.r_[aside, AROUND * 1j ** (laps + extra)]
    return sites._replace(spread_out=landmarks, aside=aside)


def mirror_order(shapes: np.ndarray, mean: np.ndarray) -> np.ndarray | None:
    """Each landmark's twin, if the mean of shapes (B, n) is its own mirror image."""
    from scipy.optimize import linear_sum_assignment

    def gaps(turn: complex, points: np.ndarray) -> np.ndarray:
        return np.abs(points[:, None] - turn * mean.conj()) ** 2

    turns = np.exp(1j * np.radians(np.arange(0, 360, 2)))
    knots = mean[far_apart(mean[None], N_KNOTS)]
    turn = min(turns, key=lambda turn: gaps(turn, knots).min(axis=1).sum())
    order = linear_sum_assignment(gaps(turn, mean))[1]
    misfit = radius(laid_on(mean.conj()[order], mean) - mean)
    chance = 3 * radius(laid_on(shapes, mean) - mean).mean() / np.sqrt(len(shapes))
    paired = np.all(order[order] == np.arange(len(mean)))
    return order if paired and misfit < min(LOPSIDED + chance, 3 * LOPSIDED) else None


def looks_symmetric(
    maps: Pyramids, shapes: np.ndarray, mean: np.ndarray, order: np.ndarray
) -> bool:
    """Whether each landmark looks more like its twin's mirror image than two examples do."""
    turn = mean @ mean[order]
    # Patches that point along the mirror line: a twin's is the same, read from the other side.
    angle = np.angle(shapes @ mean.conj()) + np.angle(turn) / 2
    axes = np.outer(radius(shapes) * np.exp(1j * angle), np.ones(len(mean)))
    patches = _patches(maps, shapes, axes).reshape(*shapes.shape, 3, 3, DIRECTIONS)
    usual = patches.mean(axis=0)
    twins = usual[order, ::-1][..., -np.arange(DIRECTIONS)]
    variance = (1 + 1 / len(shapes)) * patches.var(axis=0).sum()  # with the mean's own error
    return bool(np.sum((usual - twins) ** 2) < variance)


def _patches(maps: Pyramids, shapes: np.ndarray, axes: np.ndarray) -> np.ndarray:
    return describe(maps, np.arange(len(shapes)), shapes, TRIAL_CELL * axes)


@njit(cache=True, fastmath=True, nogil=True)
def _axes(
    shapes: np.ndarray, mean: np.ndarray, anchor: np.ndarray, bearing: np.ndarray
) -> np.ndarray:
    axes, n = np.empty(shapes.shape, np.complex128), len(mean)
    for b in range(len(shapes)):
        shape, total, squares, upright = shapes[b], 0j, 0.0, 0j
        for i in range(n):
            z = shape[i] - shape[0]
            total, squares = total + z, squares + z.real**2 + z.imag**2
            upright += z * mean[i].conjugate()
        variance = max(squares / n - abs(total / n) ** 2, 0.0)
        for i in range(n):
            z = upright if anchor[i] == i else (shape[anchor[i]] - shape[i]) * bearing[i]
            axes[b, i] = z * np.sqrt(variance / (z.real**2 + z.imag**2 + 1e-30))
    return axes


@njit(cache=True, nogil=True)
def _lay(
    shapes: np.ndarray, axes: np.ndarray, landmarks: np.ndarray, aside: np.ndarray, cell: float
) -> tuple[np.ndarray, np.ndarray]:
    laid = np.empty((2, len(shapes), len(landmarks)), np.complex128)
    for b in range(len(shapes)):
        for p in range(len(landmarks)):
            i = landmarks[p]
            laid[0, b, p] = shapes[b, i] + aside[p] * axes[b, i]
            laid[1, b, p] = cell * axes[b, i]
    return laid[0], laid[1]
