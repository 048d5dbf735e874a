"""From the costs of fits to probabilities and doubt, both learned from held-out fits."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..shapes.kinship import Kinship
from .doubt import cost_limit

# Checked on validation draws of seeds, leaves, characters and faces, with 1 to 14 examples a class.
TRUSTED = 30  # held-out fits: with fewer, one mistake sways the temperature, so `guess` steadies it
NEARER = 0.85  # the limit, since a fold learns from fewer examples than the whole model
GROSS = 5  # times the usual excess of a poor fit: such an example, say a touching pair, is a slip
LEAD_SHARES = (0.001, 0.15)  # bounds on a guessed temperature: wrong fits may agree by chance
STRANGE_SHARE = 0.25  # of the runners-up that a guessed limit rejects; 2% of true objects go too


class Answers(NamedTuple):
    """What a classifier says of n images."""

    labels: np.ndarray  # (n,); it means nothing for a blank
    probabilities: np.ndarray  # (n, n_classes)
    doubtful: np.ndarray  # (n,)
    blank: np.ndarray  # (n,)
    costs: np.ndarray  # (n,), of the best fits


class Calibration(NamedTuple):
    """A class that costs one `temperature` more than another is e times less likely.

    `reserve` is the probability kept for surprises, such as a fit that fails or is never tried.
    Held-out fits cost about `usual`, and one that costs over `limit` is doubtful. With a
    small `tail`, as some saved models have, wide gaps count for less, as in Student's t.
    """

    temperature: float
    reserve: float
    usual: float = 0.0
    limit: float | None = None
    tail: float = 1e9

    def probabilities(self, costs: np.ndarray) -> np.ndarray:
        """Probabilities (n_images, n_classes), in the order of the costs, which may be infinite."""
        gaps = (costs - costs.min(axis=1, keepdims=True)) / self.temperature
        surprise = 0.5 + 0.5 / (1 + gaps)  # falls slowly, so that hopeless classes keep their order
        likelihoods = np.exp(-self.tail * np.log1p(gaps / self.tail))
        weights = likelihoods + self.reserve * surprise / costs.shape[1]
        return weights / weights.sum(axis=1, keepdims=True)

    def strangeness(self, costs: np.ndarray) -> np.ndarray:
        """The costs of best fits, on a scale where 0 is usual and over 1 is doubtful."""
        if self.limit is None:
            return np.zeros_like(costs)
        return (costs - self.usual) / max(self.limit - self.usual, 1e-12)

    def answers(self, classes: np.ndarray, costs: np.ndarray, flawed: np.ndarray) -> Answers:
        """The answers for costs (n, n_classes), which are all infinite for a blank."""
        least = costs.min(axis=1)
        blank = np.isinf(least)
        doubtful = flawed | blank | (self.strangeness(least) > 1)
        shares = self.probabilities(np.where(blank[:, None], 0, costs))
        shares = damped(shares, doubtful)
        return Answers(classes[costs.argmin(axis=1)], shares, doubtful, blank, least)


def damped(probabilities: np.ndarray, doubtful: np.ndarray) -> np.ndarray:
    """Probabilities (n, n_classes), with the doubtful rows mostly spread evenly, in their order."""
    even = 1 / probabilities.shape[1]
    return np.where(doubtful[:, None], even + (probabilities - even) / 4, probabilities)


def learn_calibration(
    costs: list[np.ndarray],
    truth: list[np.ndarray],
    own_costs: Callable[[], np.ndarray],
    labels: np.ndarray,
) -> Calibration:
    """Learn from each fold's held-out costs and true classes.

    Where they are few, the training images' `own_costs` and `labels` have a say too.
    """
    count = sum(map(len, truth))
    if count < 2:
        return guess(own_costs(), labels)
    found = calibrate(np.concatenate(costs), np.concatenate(truth))
    if count >= TRUSTED:
        return found
    guessed, trust = guess(own_costs(), labels), count / TRUSTED
    return found._replace(temperature=found.temperature**trust * guessed.temperature ** (1 - trust))


def calibrate(costs: np.ndarray, truth: np.ndarray) -> Calibration:
    """The calibration under which the true classes (n,) are likeliest, given costs (n, n_classes).

    The closest correct call counts once more, as a mistake. Otherwise a few fits that all happen
    to be right would ask for certainty.
    """
    untried = np.isinf(costs[np.arange(len(truth)), truth]).sum()
    reserve = (untried + 1) / (len(truth) + 2)  # Laplace's rule of succession
    plain = Calibration(1.0, float(reserve), *_usual_and_limit(costs))
    order = costs.argsort(axis=1, kind="stable")
    margins = np.diff(np.take_along_axis(costs, order[:, :2], axis=1))[:, 0]
    decided = np.isfinite(margins) & (margins > 0)
    if not decided.any():
        return plain
    closest = np.where(decided & (order[:, 0] == truth), margins, np.inf).argmin()
    costs = np.vstack([costs, costs[closest]])
    truth = np.append(truth, order[closest, 1])
    temperatures = np.median(margins[decided]) * np.geomspace(1e-3, 1e2, 61)
    return max(
        (plain._replace(temperature=temperature) for temperature in temperatures.tolist()),
        key=lambda tried: np.log(tried.probabilities(costs)[np.arange(len(truth)), truth]).sum(),
    )


def _usual_and_limit(costs: np.ndarray) -> tuple[float, float]:
    """From held-out costs (n, n_classes): the usual cost of a best fit, and the most to accept."""
    best = costs.min(axis=1)
    usual = np.median(best)
    best = best[best <= usual + GROSS * (np.quantile(best, 0.85) - usual)]
    limit = usual + NEARER * (cost_limit(best) - usual)
    if len(best) >= TRUSTED / 2:  # some costs level off, so stay below a hopeless fit's
        hopeless = np.median(costs.max(axis=1, where=np.isfinite(costs), initial=usual))
        limit = min(limit, max(best.max(), usual + (hopeless - usual) * 2 / 3))
    return float(usual), float(limit)


def guess(costs: np.ndarray, truth: np.ndarray) -> Calibration:
    """A calibration from the training images' own costs, for when few or none can be held out.

    An image fits its own model far better than a new one will, so the winner's lead can be much
    too wide a scale. The gap between two wrong fits has no such bias.
    """
    ranked = np.sort(costs)[:, :3]
    runners_up = ranked[np.isfinite(ranked[:, 1]), 1]  # they fit as a stranger's best class would
    limit = float(np.quantile(runners_up, 1 - STRANGE_SHARE)) if len(runners_up) else None
    cautious = calibrate(costs, truth)._replace(limit=limit)
    ranked = ranked[np.isfinite(ranked).all(axis=1)]
    if len(ranked) < 2 or not (lead := np.median(ranked[:, 1] - ranked[:, 0])):
        return cautious
    # Of two classes only one is wrong, so its fits to different images are compared.
    gaps = np.abs(np.diff(ranked[:, 1:] if costs.shape[1] > 2 else ranked[:, 1]))
    least, most = lead * np.array(LEAD_SHARES)
    return cautious._replace(temperature=float(np.clip(gaps.mean(), least, most)))


def held_out(
    kinship: Kinship, labels: np.ndarray, groups: ArrayLike | None = None, n_folds: int = 3
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Rows to learn from and rows to hold out. Every class is always among the first.

    Kin stay together. So do rows with equal `groups`, unless their class has no other group.
    """
    if groups is not None:
        keys = np.unique(groups, return_inverse=True)[1]
        for label in np.unique(labels):
            members = np.flatnonzero(labels == label)
            if np.ptp(keys[members]) == 0:
                keys[members] = len(keys) + members
        kinship = kinship.joined(keys)
    folds = kinship.folds(n_folds, labels)
    for fold in np.unique(folds):
        test = (folds == fold) & np.isin(labels, labels[folds != fold])
        if test.any():
            yield np.flatnonzero(~test), np.flatnonzero(test)
