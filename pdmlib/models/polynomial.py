"""The polynomial regression PDM (Sozou, Cootes and Taylor, 1994)."""

import numpy as np
from numpy.polynomial.polynomial import polyder, polyvander

from .base import check_count
from .curved import CurvedModel
from .pca import NEGLIGIBLE, count_modes, pca


class PolynomialPDM(CurvedModel):
    """Modes that move the landmarks along polynomial curves.

    Each mode is the first principal direction of what the earlier ones left, bent by regressing
    those residuals on powers of the score up to `degree`. `n_modes` is a count or a share of the
    variance. Use `align=False` for shapes that already share a frame.
    """

    directions_: np.ndarray  # of each mode at its middle, in scores, (n_modes_, t)
    coefficients_: np.ndarray  # (n_modes_, degree + 1, t), for parameters in standard deviations

    def __init__(self, n_modes: float = 0.95, degree: int = 2, align: bool = True) -> None:
        self.n_modes = n_modes
        self.degree = degree
        self.align = align

    def _fit(self, centred: np.ndarray) -> None:
        check_count("degree", self.degree)
        if len(centred) <= self.degree:
            raise ValueError(
                f"Too few shapes for degree {self.degree}: at least {self.degree + 1} are needed, "
                f"not {len(centred)}. Lower the degree."
            )
        variances, basis, residual = pca(centred)
        most = count_modes(self.n_modes, variances)  # curves never need more modes than lines
        check_count("n_modes", most)
        enough = 1.0 if isinstance(self.n_modes, int | np.integer) else self.n_modes

        total, left = np.sum(residual**2), [1.0]
        directions, params = [], []
        curves: list[np.ndarray] = []
        while len(curves) < most and left[-1] > 1 - enough + NEGLIGIBLE:
            _, direction, score = pca(residual, 1)
            powers = polyvander(score[:, 0] / score.std(ddof=1), self.degree)
            curves.append(np.linalg.lstsq(powers, residual)[0])
            residual = residual - powers @ curves[-1]
            directions.append(direction[0])
            params.append(score[:, 0])
            left.append(np.sum(residual**2) / total)

        # The curves span few directions, and every later solve is cheaper in just those.
        span = np.linalg.qr(np.vstack(curves).T)[0]
        self.components_ = span.T @ basis
        self.directions_ = np.array(directions) @ span
        self.coefficients_ = np.array(curves) @ span
        self.explained_variance_ratio_ = -np.diff(left)
        self._keep(np.column_stack(params))

    def _surface(self, params: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        spread = np.sqrt(self.explained_variance_)
        powers = polyvander(params / spread, self.coefficients_.shape[1] - 1)
        rates = polyder(self.coefficients_, axis=1) / spread[:, None, None]
        slopes = powers[..., :-1].transpose(1, 0, 2) @ rates
        return np.tensordot(powers, self.coefficients_), slopes.transpose(1, 0, 2)

    def _encode(self, scores: np.ndarray) -> np.ndarray:
        params = []
        for direction, curve, variance in zip(
            self.directions_, self.coefficients_, self.explained_variance_, strict=True
        ):
            params.append(scores @ direction)
            scores = scores - polyvander(params[-1] / np.sqrt(variance), len(curve) - 1) @ curve
        return np.column_stack(params)
