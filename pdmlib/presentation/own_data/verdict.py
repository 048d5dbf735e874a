"""Will a linear model do? Compare the models fairly, and say what the numbers say."""

from typing import NamedTuple

import numpy as np
from sklearn.model_selection import PredefinedSplit

from ...metrics.dependence import LEVEL, Dependence
from ...metrics.quality import Curve, generalisation
from ...models.base import ShapeModel
from ...models.linear import LinearPDM
from ...shapes.kinship import Kinship

NEGLIGIBLE = 0.01  # of the variance: no reason to prefer one model to another
WORTH_A_LOOK = 0.85  # a curved model must leave less than this share of the linear model's error
CLEAR = 0.5  # and to win, less than this
BEYOND_CONTROL = 1.5  # and gain this many times what it gains on Gaussian shapes, on a log scale
N_CONTROLS = 3  # draws: on a Gaussian cloud the perceptron sometimes winds and sometimes does not


class Contest(NamedTuple):
    """A curved model against the linear one, with as many modes. Errors are shares of variance."""

    name: str
    n_modes: int
    curved: float
    linear: float
    standard_error: float  # of their difference
    one_more_mode: float  # the linear model's error with one more

    @property
    def ratio(self) -> float:
        """The share of the linear model's error that the curved model leaves."""
        return self.curved / max(self.linear, NEGLIGIBLE**2)

    @property
    def gains(self) -> bool:
        """Whether the curved model is enough better to deserve a control."""
        return self.ratio < WORTH_A_LOOK and self.linear - self.curved > NEGLIGIBLE

    def objection(self, control: float = 1.0) -> str:
        """Why the gain is no clear win, given the `ratio` on Gaussian shapes; "" if it is one."""
        if self.ratio > control**BEYOND_CONTROL:
            return "it gains nearly as much on Gaussian shapes, in which nothing bends"
        if self.linear - self.curved < 2 * self.standard_error:
            return "the folds disagree too much to tell"
        if self.ratio > CLEAR:
            return "it does not halve the error"
        if self.curved > self.one_more_mode + NEGLIGIBLE:
            return "a linear model with one more mode does better still"
        return ""


def sample(shapes: np.ndarray, kin: Kinship, order: np.ndarray, most: int, seed: int) -> np.ndarray:
    """Up to `most` different specimens: frames evenly and in time order, others at random."""
    rows = order[np.isin(order, kin.distinct)]
    whole = ~np.isnan(shapes[rows]).any(axis=(1, 2))
    if whole.sum() > max(len(rows) / 2, most / 4):  # learning from gaps takes several times as long
        rows = rows[whole]
    if kin.frames:
        return rows[:: -(-len(rows) // most)]
    return np.sort(np.random.default_rng(seed).permutation(rows)[:most])


def compare(
    models: dict[str, ShapeModel], shapes: np.ndarray, fold: np.ndarray, n_modes: int
) -> tuple[dict[str, Curve], list[str]]:
    """Each model's cross-validated error, and why any could not be measured on these shapes."""
    results, reasons = {}, []
    for name, model in models.items():
        most = n_modes + (name == "linear")  # to see whether a curved model saves a mode
        try:
            results[name] = generalisation(model, shapes, most, cv=PredefinedSplit(fold))
        except ValueError as error:
            reasons.append(f"The {name} model could not be cross-validated. {error}")
    return results, reasons


def best_contest(results: dict[str, Curve]) -> Contest | None:
    """The curved model and number of modes with the best case against the linear model."""
    contests = []
    for name, curve in results.items():
        if name == "linear" or "linear" not in results:
            continue
        linear = results["linear"]
        errors = np.hypot(linear.errors[:-1], curve.errors)
        rows = zip(
            curve.n_modes, curve.values, linear.values[:-1], errors, linear.values[1:], strict=True
        )
        contests += [Contest(name, int(count), *numbers) for count, *numbers in rows]
    return min(contests, key=lambda c: (not c.gains, bool(c.objection()), c.ratio), default=None)


def gaussian_control(
    contest: Contest, model: ShapeModel, whole: np.ndarray, fold: np.ndarray
) -> float:
    """The contest's lowest `ratio` on shapes with the same covariance, in which nothing bends."""
    full = LinearPDM(1.0).fit(whole)
    spread = np.sqrt(full.explained_variance_)
    rng = np.random.default_rng(0)
    cv = PredefinedSplit(fold)
    lowest = 1.0
    for _ in range(N_CONTROLS):
        shapes = full.inverse_transform(rng.normal(0, spread, (len(whole), full.n_modes_)))
        curved, linear = (
            generalisation(each, shapes, [contest.n_modes], cv=cv).values[0]
            for each in (model, LinearPDM())
        )
        lowest = min(lowest, curved / max(linear, NEGLIGIBLE**2))
        if contest.objection(lowest):
            break
    return float(lowest)


def about_contest(contest: Contest, control: float) -> str:
    """The verdict, with the numbers that it rests on."""
    modes = "1 mode" if contest.n_modes == 1 else f"{contest.n_modes} modes"
    numbers = (
        f"With {modes}, the {contest.name} model leaves {contest.curved:.1%} of held-out variance "
        f"unexplained, and the linear model {contest.linear:.1%}."
    )
    if not contest.gains:
        return f"A linear model will do: no curved model gains much on it. {numbers}"
    numbers += (
        f" That is a gain of {1 - contest.ratio:.0%}, against {1 - control:.0%} on Gaussian shapes "
        "with the same covariance."
    )
    if objection := contest.objection(control):
        return f"The {contest.name} model fits better, but not clearly: {objection}. {numbers}"
    return f"The {contest.name} model is clearly better. {numbers}"


def about_dependence(test: Dependence) -> str:
    """The dependence test's result, in words that fit its p-value."""
    first, second = np.add(test.pair, 1)
    numbers = (
        f"The strongest relation, between modes {first} and {second}, has a strength of "
        f"{test.strength:.2f} out of 1; shuffles typically reach {np.median(test.null):.2f} "
        f"(p = {test.p_value:.3f})."
    )
    if test.p_value <= LEVEL:
        return f"The parameters depend on each other. {numbers}"
    if test.p_value <= 10 * LEVEL:
        return f"The parameters may depend on each other, but the evidence is weak. {numbers}"
    return f"These specimens show no more dependence than chance would. {numbers}"
