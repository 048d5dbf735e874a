"""Where on a shape patches are read, and which way each is turned. Shapes here are complex."""

from typing import NamedTuple

import numpy as np

from ..compiling import njit
from ..models.neighbours import far_apart
from ..shapes.paths import as_complex, as_points
from .bending import bell
from .gradients import Pyramids, describe

PATCH_SIDE = 3  # cells across a patch, which says what a regression's inputs are
N_KNOTS = 64  # landmarks that stand for all in bends and joints, which keeps training linear
# Set by trials on ORL's training people, hands and drawn objects. Lengths are in radii.
N_SITES = 24  # more patches than this overlap so much that they add only time
TRIAL_CELL = 0.15  # cell size at which patches are compared between images
SHORTEST_LEVER = 0.25  # the direction between nearer landmarks is too unsteady
JOINT_GAIN = 0.85  # a patch follows a joint only if that leaves this share of its variance
JOINT_SWAY = 0.12  # radians, s.d.: a direction that swings less than this has no joint
LIMB_SWEEP = 0.25  # s.d. that the tip of a limb must sweep
N_LIMBS = 4  # at most
AROUND = 0.7  # from a landmark to the patches round it, where landmarks are few
BEND_WIDTH = 0.4  # over which a shape bends
ROAMING = 0.5  # s.d. of the heading, beyond which those patches only misled in the open field


class Sites(NamedTuple):
    """How to lay patches on any shape of one kind."""

    mean: np.ndarray  # (n,), centred, of radius 1
    spread_out: np.ndarray  # (P,), the landmarks that stand for the whole object
    aside: np.ndarray  # (P,), how far from each the patch lies, in the patch's own frame
    anchor: np.ndarray  # (n,), the landmark that each patch points at; itself to stay upright
    bearing: np.ndarray  # (n,), the turn from that direction to the patch's own

    @njit(cache=True, fastmath=True, nogil=True)
    def axes(self, shapes: np.ndarray) -> np.ndarray:
        """For shapes (B, n), each patch's direction (B, n), as long as the shape's radius."""
        axes, n = np.empty(shapes.shape, np.complex128), len(self.mean)
        for b, shape in enumerate(shapes):
            variance, upright, centre = 0.0, 0j, shape.mean()
            for i in range(n):
                z = shape[i] - centre
                variance += (z.real**2 + z.imag**2) / n
                upright += z * self.mean[i].conjugate()
            for i, anchor in enumerate(self.anchor):
                z = upright if anchor == i else (shape[anchor] - shape[i]) * self.bearing[i]
                axes[b, i] = z * np.sqrt(variance / (z.real**2 + z.imag**2 + 1e-30))
        return axes

    @njit(cache=True, nogil=True)
    def lay(self, shapes: np.ndarray, axes: np.ndarray, cell: float) -> tuple[np.ndarray, ...]:
        """The centres and axes (B, P) of the patches that stand for the whole object."""
        centres = np.empty((len(shapes), len(self.aside)), np.complex128)
        steps = np.empty_like(centres)
        for b in range(len(shapes)):
            for p, i in enumerate(self.spread_out):
                centres[b, p] = shapes[b, i] + self.aside[p] * axes[b, i]
                steps[b, p] = cell * axes[b, i]
        return centres, steps

    def read(
        self, maps: Pyramids, scene: np.ndarray, shapes: np.ndarray, axes: np.ndarray, cell: float
    ) -> np.ndarray:
        """Those patches, as one row for each shape."""
        centres, steps = self.lay(shapes, axes, cell)
        return describe(maps, scene, centres, steps, PATCH_SIDE).reshape(len(shapes), -1)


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


def heading_spread(shapes: np.ndarray, mean: np.ndarray) -> float:
    """The s.d. of the ways that shapes (B, n) face: in radians if it is small, and at most 1."""
    return np.exp(1j * np.angle(shapes @ mean.conj())).std()


def spread_out(shapes: np.ndarray, count: int) -> np.ndarray:
    """Up to `count` landmarks, in order, that are spread evenly over shapes (B, n)."""
    return np.sort(far_apart(as_points(shapes.T).reshape(shapes.shape[1], -1), count))


def complex_noise(rng: np.random.Generator, *size: int) -> np.ndarray:
    """Complex numbers whose two parts are standard normal."""
    return as_complex(rng.normal(size=(*size, 2)))


def random_bends(mean: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Moves (count, n) of s.d. 1, in which neighbours on a shape of radius 1 go nearly together."""
    points = as_points(mean)
    knots = points[spread_out(mean[None], N_KNOTS)]
    variances, axes = np.linalg.eigh(bell(knots, knots, BEND_WIDTH))
    waves = (axes / np.sqrt(variances + 1e-6)).T @ bell(knots, points, BEND_WIDTH)
    return complex_noise(rng, count, len(knots)) @ waves


def choose_sites(maps: Pyramids, shapes: np.ndarray, mean: np.ndarray) -> Sites:
    """Learn from one shape (B, n) in each image of `maps`."""
    n = len(mean)
    landmarks = spread_out(normalised(shapes), N_SITES)
    aside = np.zeros(len(landmarks))
    upright = Sites(mean, landmarks, aside, np.arange(n), np.ones(n, dtype=complex))
    anchor, bearing, lever, sway = _joints(maps, shapes, upright.axes(shapes))

    # A limb that sweeps over other things is best known by its length, not only by its tip.
    limbs = np.argsort(-lever * sway)[:N_LIMBS]
    limbs = limbs[(lever * sway)[limbs] > LIMB_SWEEP]
    lengths = lever[limbs] / bearing[limbs]
    landmarks = np.r_[landmarks, limbs, limbs]
    aside = np.r_[aside, lengths / 3, lengths * 2 / 3]
    # A handful of landmarks is known better with what lies round them, unless that is just ground.
    if 2 * n < N_SITES and heading_spread(shapes, mean) < ROAMING:
        laps, extra = np.divmod(np.arange(min(N_SITES - n, 4 * n)), n)
        landmarks = np.r_[landmarks, extra]
        aside = np.r_[aside, AROUND * 1j ** (laps + extra)]
    return Sites(mean, landmarks, aside, anchor, bearing)


def _joints(maps: Pyramids, shapes: np.ndarray, upright: np.ndarray) -> tuple[np.ndarray, ...]:
    """Each landmark's anchor and bearing, how far off that anchor is, and the s.d. of its angle.

    A patch turns with the whole object, unless it looks clearly steadier when it points at
    another landmark, as the tip of a finger or of a watch's hand does.
    """

    def variance(axes: np.ndarray) -> np.ndarray:
        return trial_patches(maps, shapes, axes).var(axis=0).sum(axis=1)

    n, unit = shapes.shape[1], normalised(shapes)
    knots = spread_out(unit, N_KNOTS)
    apart = np.array([np.abs(unit - unit[:, [knot]]).mean(axis=0) for knot in knots])
    apart[apart < SHORTEST_LEVER] = np.inf
    best = np.arange(n), np.ones(n, dtype=complex), np.zeros(n), np.zeros(n)
    least = JOINT_GAIN * variance(upright)
    for nearest in np.argsort(apart, axis=0)[:N_SITES]:
        anchor, lever = knots[nearest], apart[nearest, np.arange(n)]
        swing = np.exp(1j * np.angle((shapes[:, anchor] - shapes) / upright))
        bearing = np.exp(-1j * np.angle(swing.sum(axis=0)))  # on average, upright too
        sway, trial = swing.std(axis=0), variance(upright * swing * bearing)
        better = (trial < least) & np.isfinite(lever) & (sway > JOINT_SWAY)
        for kept, tried in zip((*best, least), (anchor, bearing, lever, sway, trial), strict=True):
            kept[better] = tried[better]
    return best


def trial_patches(maps: Pyramids, shapes: np.ndarray, axes: np.ndarray) -> np.ndarray:
    """Each landmark's patch (B, n, n_features), for one shape in each image of `maps`."""
    return describe(maps, np.arange(len(shapes)), shapes, TRIAL_CELL * axes, PATCH_SIDE)
