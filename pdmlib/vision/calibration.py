"""From the costs of fits to probabilities, with a temperature chosen on held-out fits."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

FOLDS = 3
FEW = 30  # held-out fits: with fewer, one mistake sways the temperature, so `guess` steadies it
ENOUGH = 200  # held-out fits: more hardly move two numbers, and each fold costs a training
LEAD_SHARES = (0.001, 0.15)  # bounds on a guessed temperature: wrong fits may agree by chance


class Calibration(NamedTuple):
    """A class that costs one `temperature` more than another is e times less likely.

    `doubt` is the probability kept for surprises, such as a fit that fails or is never tried.
    """

    temperature: float
    doubt: float

    def probabilities(self, costs: np.ndarray) -> np.ndarray:
        """Probabilities (n_images, n_classes), in the order of the costs, which may be infinite."""
        gaps = (costs - costs.min(axis=1, keepdims=True)) / self.temperature
        surprise = 0.5 + 0.5 / (1 + gaps)  # falls slowly, so that hopeless classes keep their order
        weights = np.exp(-gaps) + self.doubt * surprise / costs.shape[1]
        return weights / weights.sum(axis=1, keepdims=True)


def calibrate(costs: np.ndarray, truth: np.ndarray) -> Calibration:
    """The calibration under which the true classes (n,) are likeliest, given costs (n, n_classes).

    The closest correct call counts once more, as a mistake. Otherwise a few fits that all happen
    to be right would ask for certainty.
    """
    doubt = (np.isinf(costs[np.arange(len(truth)), truth]).sum() + 1) / (len(truth) + 2)
    order = costs.argsort(axis=1, kind="stable")
    margins = np.diff(np.take_along_axis(costs, order[:, :2], axis=1))[:, 0]
    decided = np.isfinite(margins) & (margins > 0)
    if not decided.any():
        return Calibration(1.0, float(doubt))
    closest = np.where(decided & (order[:, 0] == truth), margins, np.inf).argmin()
    costs, truth = np.vstack([costs, costs[closest]]), np.append(truth, order[closest, 1])
    temperatures = np.median(margins[decided]) * np.geomspace(1e-3, 1e2, 101)
    return max(
        (Calibration(float(temperature), float(doubt)) for temperature in temperatures),
        key=lambda tried: np.log(tried.probabilities(costs)[np.arange(len(truth)), truth]).sum(),
    )


def guess(costs: np.ndarray, truth: np.ndarray) -> Calibration:
    """A calibration from the training images' own costs, for when few or none can be held out.

    An image fits its own model far better than a new one will, so the winner's lead can be much
    too wide a scale. The gap between two wrong fits has no such bias.
    """
    cautious, ranked = calibrate(costs, truth), np.sort(costs)[:, :3]
    ranked = ranked[np.isfinite(ranked).all(axis=1)]
    if len(ranked) < 2 or not (lead := np.median(ranked[:, 1] - ranked[:, 0])):
        return cautious
    # Of two classes only one is wrong, so its fits to different images are compared.
    gaps = np.abs(np.diff(ranked[:, 1:] if costs.shape[1] > 2 else ranked[:, 1]))
    least, most = lead * np.array(LEAD_SHARES)
    if (costs.argmin(axis=1) != truth).any():  # mistakes show the scale better than any lead
        most = cautious.temperature
    return cautious._replace(temperature=float(np.clip(1.5 * gaps.mean(), least, most)))


def folds(labels: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Rows to learn from and rows to hold out. Every class is always among the first."""
    fold = np.full(len(labels), -1)
    for label in np.flatnonzero(np.bincount(labels) > 1):
        members = np.flatnonzero(labels == label)
        fold[members] = (label + np.arange(len(members))) % FOLDS
    for number in range(FOLDS):
        held_out = np.flatnonzero(fold == number)
        if len(held_out) and np.isin(fold, range(number)).sum() < ENOUGH:
            yield np.flatnonzero(fold != number), held_out
