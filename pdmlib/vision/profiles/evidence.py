"""Evidence from grey-level profiles, for faces (Lanitis, Taylor and Cootes, 1993, section 6.3)."""

from collections.abc import Iterable
from numbers import Integral, Real
from typing import NamedTuple, Self

import numpy as np
from sklearn.base import clone

from ...models.base import ShapeModel
from ...models.linear import LinearPDM
from ...shapes.parts import Parts, as_parts
from ...shapes.paths import as_complex, as_points, normals
from ...shapes.procrustes import align
from ..asm import ActiveShapeModel
from ..evidence import Evidence, Hint, Proposal, Search, start_at
from ..fits import Fit, Fits
from ..images import Images, check_image, each
from ..pooling import pooled_moments, whitening
from ..search import search
from ..sites import laid_on, normalised, radius
from .grey_levels import Layer, distances, layers, lowest, profiles
from .likeness import Lattice, Likeness, lattice, learn_likeness, part_members, terms_by_part
from .locator import complete, train_locator

# Tuned by cross-validation in ORL's training images, as are the settings.
MOST_LEVELS = 4  # a coarser profile is longer than the object
POOLED_VARIANCE = 0.99  # that a model keeps: a stiffer one misplaces the true class too
STAR_PITCH = 0.2  # radii between the stars that "likeness" compares

CHOICES = {"start": ("located", "mean"), "measure": ("likeness", "capped", "parts", "mean")}


class Settings(NamedTuple):
    """The constants of a search. A trained model keeps its own."""

    spacing: float = 1 / 28  # radii between the samples of a profile, at the finest level
    reach: int = 3  # samples searched on each side of a point
    rounds: int = 4  # steps at each level, from the mean shape; a located start needs one
    noise: float = 1.0  # variance of a proposed point, in squared spacings
    cap: float = 2.0  # times the distance that a point is expected to have
    rays: int = 3  # profiles in a star
    ray_spacing: float = 0.04  # radii between their samples
    shortlist: int = 5  # classes fitted, of those most alike at the start
    faint: float = 0.1  # profiles weaker than this share of the average are not stretched further


class Scene(NamedTuple):
    """One image at each level, finest first, and where its search starts (n,), as x + iy."""

    layers: list[Layer]
    start: np.ndarray


class Profiles(Evidence):
    """Move each landmark to where the grey levels across it look most like its class's own.

    Args:
        length: derivatives in a profile.
        pooled: share the covariances of profiles and of shape among the classes.
        ridge: share of the mean variance that is added to each profile's covariance.
        prior: trust a proposed point only so far; otherwise only the limits restrain the shape.
        start: "located" by one model of all classes, or at the "mean" training shape.
        measure: how a fit is scored. "mean" is the mean Mahalanobis distance of the profiles;
            "parts" first drops each part 2 s.d. from the others; "capped" limits each point's
            say; "likeness" compares stars of profiles all over the object (with only one class,
            it is "capped").
        locator: the `ActiveShapeModel` behind a located start; see `GenericModelClassifier`.
    """

    settings_: Settings
    usual_: np.ndarray  # the mean shape where it usually lies, in sides of the frame
    locator_: ActiveShapeModel | None
    n_levels_: int
    means_: list[np.ndarray]  # for each level, (K, n, L)
    whiten_: list[np.ndarray]  # and (K or 1, n, L, L)
    lattice_: Lattice | None
    likeness_: Likeness | None

    def __init__(
        self,
        length: int = 15,
        pooled: bool = True,
        ridge: float = 0.05,
        prior: bool = True,
        start: str = "located",
        measure: str = "likeness",
        locator: ActiveShapeModel | None = None,
    ) -> None:
        self.length = length
        self.pooled = pooled
        self.ridge = ridge
        self.prior = prior
        self.start = start
        self.measure = measure
        self.locator = locator

    @classmethod
    def paper(cls) -> Self:
        """The method of the paper: every class on its own, and disguised parts dropped."""
        return cls(length=9, pooled=False, ridge=0.01, prior=False, start="mean", measure="parts")

    def fit(
        self,
        images: Images,
        labels: np.ndarray,
        shapes: np.ndarray | None = None,
        parts: Parts | None = None,
        model: ShapeModel | None = None,
    ) -> Self:
        """Learn each class's shape and profiles from landmarks (n_images, n_landmarks, 2)."""
        shapes = complete(shapes, "Profiles")
        self._check(labels, own_models=model is not None)
        self.settings_ = Settings()
        self.parts_ = [as_parts(parts, shapes)] * (labels.max() + 1)
        aligned = align(shapes)
        self.models_ = self._shape_models(aligned, labels, model)
        self._learn_start(images, shapes, aligned.mean(axis=0))
        scenes = self.prepare(images)
        self._learn_profiles(scenes, labels, as_complex(shapes))
        self.lattice_ = self.likeness_ = None
        if self.measure == "likeness" and labels.any():
            self._learn_likeness(scenes, labels, shapes)
        return self

    def refit(
        self,
        images: Images,
        labels: np.ndarray,
        shapes: np.ndarray | None,
        parts: Parts | None,
        model: ShapeModel | None,
        rows: np.ndarray,
    ) -> Self:
        """Learn again from some of the images. The locator knows no labels, so it is kept."""
        from sklearn.frozen import FrozenEstimator

        kept = self.locator_ and FrozenEstimator(self.locator_)
        return clone(self).set_params(locator=kept).fit(images, labels, shapes, parts, model)

    def prepare(self, images: Images) -> list[Scene]:
        """Find each image's start, and smooth it to suit an object of that size."""
        if self.locator_ is None:
            centres, sides = _frames(images)
            starts = centres + sides * self.usual_
        else:
            starts = as_complex(self.locator_.predict(images))
        return each(lambda pair: self._scene(*pair), zip(images, starts, strict=True))

    def shortlist(self, scenes: list[Scene]) -> np.ndarray | None:
        """The classes that look most alike at a located start."""
        if self.likeness_ is None or self.locator_ is None:
            return None
        stars = self._stars(scenes, range(len(scenes)), np.array([s.start for s in scenes]))
        ranks = self.likeness_.costs(stars).sum(axis=0).argsort().argsort()
        return ranks < self.settings_.shortlist

    def starts(self, scenes: list[Scene], label: int, which: np.ndarray) -> Fits:
        """The located shape, or else the class's mean where training shapes usually lie."""
        starts = np.array([scenes[index].start for index in which])
        if self.locator_ is None:
            starts = laid_on(as_complex(self.models_[label].mean_), starts)
        return Fits(label, which, as_points(starts))

    def locate(self, images: Images, search: Search, hint: Hint | None = None) -> list[Fit]:
        """A hint is the start or, with a located start, where the locator looks."""
        if hint is None:
            return super().locate(images, search)
        shape = hint.shape
        if self.locator_ is not None:
            shape = self.locator_.search(images[0], start=shape).shape
        scenes = each(lambda image: self._scene(image, as_complex(shape)), images)
        return search(scenes, start_at(shape))

    def schedule(self) -> Iterable[int]:
        """The level of each step, coarse to fine."""
        rounds = self.settings_.rounds if self.locator_ is None else 1
        return [level for level in reversed(range(self.n_levels_)) for _ in range(rounds)]

    def propose(self, scenes: list[Scene], fits: Fits, stage: int) -> Proposal:
        """The best match along each point's normal."""
        costs, steps = self._distances(scenes, fits, stage, self.settings_.reach)
        spacing = self.settings_.spacing * 2**stage * radius(as_complex(fits.shape))
        noise = self.settings_.noise * spacing**2 if self.prior else 0.0
        return Proposal(fits.shape + as_points(lowest(costs) * steps), None, noise)

    def terms(self, scenes: list[Scene], fits: Fits) -> dict[str, np.ndarray]:
        """Each part's share of the measure. A dropped part has none."""
        parts = self.parts_[fits.label]
        if self.likeness_ is not None and self.lattice_ is not None:
            stars = self._stars(scenes, fits.scene, as_complex(fits.shape))
            costs = self.likeness_.costs(stars, slice(fits.label, fits.label + 1))[..., 0]
            return terms_by_part(costs, parts, self.lattice_)
        costs = self._distances(scenes, fits, 0, 0)[0][..., 0].astype(float)
        if self.measure in ("capped", "likeness"):
            costs = np.minimum(costs, self.settings_.cap * self.length)
        members = part_members(parts, costs.shape[1])
        sizes = np.array([[own.sum()] for own in members.values()])
        means = np.array([costs[:, own].mean(axis=1) for own in members.values()])
        if self.measure == "parts":
            sizes = sizes * (np.abs(means - means.mean(axis=0)) <= 2 * means.std(axis=0))
        return dict(zip(members, means * sizes / sizes.sum(axis=0), strict=True))

    def _check(self, labels: np.ndarray, own_models: bool) -> None:
        for name, choices in CHOICES.items():
            if getattr(self, name) not in choices:
                raise ValueError(f"{name} must be one of {choices}, not {getattr(self, name)!r}.")
        if not isinstance(self.length, Integral) or self.length < 2:
            raise ValueError(f"length must be a whole number from 2 up, not {self.length!r}.")
        if not isinstance(self.ridge, Real) or not 0 < self.ridge < np.inf:
            raise ValueError(f"ridge must be a positive number, not {self.ridge!r}.")
        alone = np.bincount(labels)[labels] < 2
        if alone.any() and (own_models or not self.pooled):
            raise ValueError(
                f"Image {alone.argmax()} is the only one of its class, which is too few for a "
                "model of its own. Add another, or use pooled=True and model=None."
            )

    def _shape_models(
        self, aligned: np.ndarray, labels: np.ndarray, model: ShapeModel | None
    ) -> list[ShapeModel]:
        if model is not None or not self.pooled or not labels.any():
            model = LinearPDM(POOLED_VARIANCE if self.pooled else 0.95) if model is None else model
            return [clone(model).fit(aligned[labels == k]) for k in range(labels.max() + 1)]
        rows = aligned.reshape(len(aligned), -1)
        means, within = pooled_moments(rows, labels)
        # A few images do not show all that a class can do, so it borrows what any shape does.
        covariance = within + np.cov(rows.T)
        return [
            LinearPDM.from_moments(mean.reshape(-1, 2), covariance, POOLED_VARIANCE)
            for mean in means
        ]

    def _learn_start(self, images: Images, shapes: np.ndarray, mean: np.ndarray) -> None:
        """A locator; or else enough levels for the coarsest to reach a typical training shape."""
        centres, sides = _frames(images)
        placed = (as_complex(shapes) - centres) / sides
        self.usual_ = placed.mean() + radius(placed).mean() * normalised(as_complex(mean))
        self.locator_, self.n_levels_ = None, 1
        if self.start == "located":
            self.locator_ = train_locator(self.locator, images, shapes, self.parts_[0])
            return
        reach = self.settings_.spacing * self.settings_.reach * radius(self.usual_)
        miss = np.abs(placed - self.usual_).mean() / reach
        self.n_levels_ = min(1 + int(np.ceil(np.log2(max(miss, 1)))), MOST_LEVELS)

    def _learn_profiles(self, scenes: list[Scene], labels: np.ndarray, shapes: np.ndarray) -> None:
        self.means_, self.whiten_ = [], []
        for level in range(self.n_levels_):
            slopes, _ = self._across(scenes, np.arange(len(scenes)), shapes, level, 0)
            seen = profiles(slopes, self.settings_.faint).swapaxes(0, 1)
            means, pooled = pooled_moments(seen, labels)
            covariances = [pooled]
            if not self.pooled:
                classes = (labels == label for label in range(len(self.models_)))
                covariances = [pooled_moments(seen[:, own], 0 * labels[own])[1] for own in classes]
            self.means_.append(means.swapaxes(0, 1).copy())
            self.whiten_.append(whitening(np.array(covariances), self.ridge))

    def _learn_likeness(self, scenes: list[Scene], labels: np.ndarray, shapes: np.ndarray) -> None:
        """Stars are learned where the search ends up, so that its habits cancel out."""
        ends = np.empty_like(shapes)
        for label in range(len(self.models_)):
            rows = np.flatnonzero(labels == label)
            ends[rows] = search(self, scenes, self.starts(scenes, label, rows)).shape
        self.lattice_ = lattice(shapes, STAR_PITCH)
        stars = self._stars(scenes, range(len(scenes)), as_complex(ends))
        self.likeness_ = learn_likeness(stars, labels)

    def _scene(self, image: np.ndarray, start: np.ndarray) -> Scene:
        return Scene(layers(image, self.settings_.spacing * radius(start), self.n_levels_), start)

    def _across(
        self, scenes: list[Scene], which: np.ndarray, shapes: np.ndarray, level: int, reach: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """Derivatives (B, n, length + 2 reach) along the normals, and the steps (B, n) taken."""
        spacing = self.settings_.spacing * 2**level * radius(shapes)[:, None]
        steps = spacing * as_complex(normals(as_points(shapes), self.parts_[0]))
        return _read(scenes, which, level, shapes, steps, self.length + 2 * reach), steps

    def _distances(
        self, scenes: list[Scene], fits: Fits, level: int, reach: int
    ) -> tuple[np.ndarray, np.ndarray]:
        slopes, steps = self._across(scenes, fits.scene, as_complex(fits.shape), level, reach)
        whiten = self.whiten_[level][0 if self.pooled else fits.label]
        means = self.means_[level][fits.label]
        return distances(slopes, means, whiten, self.settings_.faint), steps

    def _stars(self, scenes: list[Scene], which: Iterable[int], shapes: np.ndarray) -> np.ndarray:
        """At each site, profiles that cross in several directions: (B, n_sites, rays * length)."""
        assert self.lattice_ is not None  # stars are read only for the likeness
        sites, axes = self.lattice_.place(shapes)
        rays = self.settings_.rays
        directions = np.exp(1j * np.pi * np.arange(rays) / rays)
        steps = np.kron(axes, self.settings_.ray_spacing * directions)
        slopes = _read(scenes, which, 0, sites.repeat(rays, axis=1), steps, self.length)
        return profiles(slopes.reshape(*sites.shape, -1), self.settings_.faint)


def _read(
    scenes: list[Scene],
    which: Iterable[int],
    level: int,
    centres: np.ndarray,
    steps: np.ndarray,
    count: int,
) -> np.ndarray:
    lines = zip(which, centres, steps, strict=True)
    return np.array([scenes[i].layers[level].slopes(at, step, count) for i, at, step in lines])


def _frames(images: Images) -> tuple[np.ndarray, np.ndarray]:
    """Each image's centre and mean side, both (B, 1)."""
    height, width = np.array(each(lambda image: check_image(image).shape[:2], images)).T[..., None]
    return (width - 1 + 1j * (height - 1)) / 2, np.sqrt(width * height)
