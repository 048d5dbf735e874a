"""How far each point is from where the other points of its own frame put it."""

from typing import NamedTuple

import numpy as np

from .filling import first_guess
from .gaussian import most_likely
from .timeline import lengths, lively, sample_of
from .views import View, aligned, even_weights

# A point is too far at FAR times its usual distance plus SLACK radii. Tuned as in `views`.
FAR, SLACK = 3.0, 0.15
N_FOLDS, N_BLOCKS = 5, 30
MAX_ASIDE = 8  # points of one frame


class Misfit(NamedTuple):
    """Each point's distance (T, n) as a multiple of too far, and its offset (T, n, d) in radii."""

    ratios: np.ndarray
    offsets: np.ndarray


class Judge:
    """Linear shape models of points (T, n, d) less the suspects, each for frames that it never saw.

    A model that had seen a fault would take it for a mode.
    """

    def __init__(self, points: np.ndarray, suspect: np.ndarray, history: np.ndarray) -> None:
        self.missing, self.suspect = np.isnan(points[..., 0]), suspect
        unknown = self.missing | suspect
        self.guess, line, _ = first_guess(points, unknown, history)
        self.body = aligned(self.guess, even_weights(unknown), scale=not history.any())
        self.lively = lively(line, history)
        block = self.lively.sum() // N_BLOCKS + 1 if history.any() else 1
        self.folds = self.lively.cumsum() // block % N_FOLDS
        some = sample_of(self.lively)
        trials = []
        for self.view in (View("body", 0), View("fixed", 0)):
            clean, centre = self.view.centred(self.guess, self.body)
            self.precisions = [
                self.view.learn(clean, centre, unknown, history, some[self.folds[some] != fold])
                for fold in range(N_FOLDS)
            ]
            scores, offsets = self._left_out(clean[some], unknown[some], self.folds[some])
            ignored = unknown[some] | ~self.lively[some, None]
            miss = _medians(lengths(offsets), ignored).mean()
            trials.append((miss, self.view, self.precisions, _medians(scores, ignored)))
        _, self.view, self.precisions, self.score = min(trials, key=lambda trial: trial[0])

    def misfit(self, points: np.ndarray) -> Misfit:
        """The misfit of these points, which may differ from those learned from at the suspects."""
        seen = np.where(self.missing[..., None], self.guess, points)
        seen, _ = self.view.centred(seen, self.body._replace(points=self.body.pose.undo(seen)))
        scores, offsets = self._left_out(seen, self.missing, self.folds)
        ratios = self._ratios(scores, offsets)

        # The worst point makes its neighbours look wrong too, so judge them again without it.
        rows, aside = np.arange(len(seen)), self.missing.copy()
        for _ in range(min(seen.shape[1] // 3, MAX_ASIDE)):
            odd = (ratios[rows] > 0.7) & ~aside[rows]
            blame = odd * scores[rows] * np.where(self.suspect[rows], 1.5, 1)
            rows, worst = rows[odd.any(axis=1)], blame[odd.any(axis=1)].argmax(axis=1)
            aside[rows, worst] = True
            scores[rows], moved = self._left_out(seen[rows], aside[rows], self.folds[rows])
            ratios[rows] = np.where(aside[rows], ratios[rows], self._ratios(scores[rows], moved))
        return Misfit(ratios, offsets)

    def _ratios(self, scores: np.ndarray, offsets: np.ndarray) -> np.ndarray:
        """Each offset as a multiple of FAR times the usual one in its direction, plus SLACK."""
        return 1 / (FAR * self.score / (scores + 1e-12) + SLACK / (lengths(offsets) + 1e-12))

    def _left_out(
        self, centred: np.ndarray, unknown: np.ndarray, folds: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each known point's Mahalanobis distance and offset from where the other ones put it."""
        _, n, d = centred.shape
        pulls, offsets = np.empty_like(centred), np.empty_like(centred)
        for fold, precisions in enumerate(self.precisions):
            rows = folds == fold
            filled = most_likely(
                centred[rows], unknown[rows], np.zeros(rows.sum(), int), precisions
            )
            pulls[rows] = (filled.reshape(-1, n * d) @ precisions[0]).reshape(-1, n, d)
            spreads = np.linalg.inv(np.einsum("ndne->nde", precisions[0].reshape(n, d, n, d)))
            offsets[rows] = (pulls[rows].swapaxes(0, 1) @ spreads).swapaxes(0, 1)
        return np.sqrt(np.abs(np.einsum("tnd,tnd->tn", pulls, offsets))), offsets


def _medians(values: np.ndarray, unknown: np.ndarray) -> np.ndarray:
    """The median (n,) of each landmark's known values (T, n)."""
    return np.ma.median(np.ma.array(values, mask=unknown), axis=0).filled(1.0)
