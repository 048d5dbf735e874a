"""How far each point is from where the other points of its own frame put it."""

from typing import Self

import numpy as np

from .filling import first_draft, straight_lines
from .gaussian import most_likely
from .timeline import lengths
from .views import Draft, View

# A point is too far at FAR times its usual distance plus SLACK radii. Tuned as in `views`.
FAR, SLACK = 3.0, 0.15
ODD = 0.7  # of too far
N_FOLDS, N_BLOCKS = 5, 30
MAX_ASIDE = 8  # points of one frame


class Judge:
    """Linear shape models of a draft, each for the frames that it never saw.

    A model that had seen a fault would take it for a mode.
    """

    def __init__(self, view: View, draft: Draft) -> None:
        self.view, self.draft = view, draft
        block = draft.lively.sum() // N_BLOCKS + 1 if draft.history.any() else 1
        self.folds = draft.lively.cumsum() // block % N_FOLDS
        clean = view.centred(draft, draft.points)
        some = draft.sample
        others = (some[self.folds[some] != fold] for fold in range(N_FOLDS))
        self.precisions = [view.learn(draft, clean, rows) for rows in others]
        scores, offsets = self._left_out(clean[some], draft.unknown[some], self.folds[some])
        ignored = draft.unknown[some] | ~draft.lively[some, None]
        self.usual_scores = _medians(scores, ignored)
        self.usual_miss = _medians(lengths(offsets), ignored).mean()

    @classmethod
    def of(cls, points: np.ndarray, suspect: np.ndarray, history: np.ndarray) -> Self:
        """Learn from points (T, n, d) less the suspects, in the animal's frame or the camera's."""
        unknown = np.isnan(points[..., 0]) | suspect
        draft = first_draft(*straight_lines(points, unknown, history), unknown, history)
        judges = cls(View("body", 0), draft), cls(View("fixed", 0), draft)
        return min(judges, key=lambda judge: judge.usual_miss)

    def misfit(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each point's distance (T, n) as a multiple of too far, and its offset (T, n, d)."""
        missing = np.isnan(points)
        seen = self.view.centred(self.draft, np.where(missing, self.draft.points, points))
        aside = missing[..., 0]
        scores, offsets = self._left_out(seen, aside, self.folds)
        ratios = self._ratios(scores, offsets)

        # The worst point makes its neighbours look wrong too, so judge them again without it.
        rows = np.arange(len(seen))
        for _ in range(min(seen.shape[1] // 3, MAX_ASIDE)):
            odd = (ratios[rows] > ODD) & ~aside[rows]
            worst = np.argmax(odd * scores[rows], axis=1)[odd.any(axis=1)]
            rows = rows[odd.any(axis=1)]
            aside[rows, worst] = True
            scores[rows], moved = self._left_out(seen[rows], aside[rows], self.folds[rows])
            ratios[rows] = np.where(aside[rows], ratios[rows], self._ratios(scores[rows], moved))
        return ratios, offsets

    def _ratios(self, scores: np.ndarray, offsets: np.ndarray) -> np.ndarray:
        """Each offset as a multiple of FAR times the usual one in its direction, plus SLACK."""
        return 1 / (FAR * self.usual_scores / (scores + 1e-12) + SLACK / (lengths(offsets) + 1e-12))

    def _left_out(
        self, centred: np.ndarray, unknown: np.ndarray, folds: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each known point's Mahalanobis distance and offset from where the other ones put it."""
        _, n, d = centred.shape
        pulls, offsets = np.empty_like(centred), np.empty_like(centred)
        for fold, precisions in enumerate(self.precisions):
            rows = folds == fold
            no_history = np.zeros(rows.sum(), int)
            filled = most_likely(centred[rows], unknown[rows], no_history, precisions)
            pulls[rows] = (filled.reshape(-1, n * d) @ precisions[0]).reshape(-1, n, d)
            spreads = np.linalg.inv(np.einsum("ndne->nde", precisions[0].reshape(n, d, n, d)))
            offsets[rows] = (pulls[rows].swapaxes(0, 1) @ spreads).swapaxes(0, 1)
        return np.sqrt(np.abs(np.einsum("tnd,tnd->tn", pulls, offsets))), offsets


def _medians(values: np.ndarray, unknown: np.ndarray) -> np.ndarray:
    """The median (n,) of each landmark's known values (T, n)."""
    return np.ma.median(np.ma.array(values, mask=unknown), axis=0).filled(1.0)
