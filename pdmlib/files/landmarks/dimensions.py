"""Telling 2-D from 3-D in rows of coordinates that do not say which they are."""

import numpy as np

CENTRED = 1e-3  # a centroid this near zero, against the shape's extent, is no accident


def split_points(values: np.ndarray, n_dims: int | None, where: str) -> np.ndarray:
    """Rows (n_shapes, n_values) of x1 y1 [z1] x2 ... as shapes, if the data leaves no doubt."""
    n_shapes, n_values = values.shape
    possible = [d for d in ([n_dims] if n_dims else [2, 3]) if n_values % d == 0]
    if not possible:
        points = f"{n_dims}-D" if n_dims else "2-D or 3-D"
        raise ValueError(
            f"{where} {n_values} coordinates to a specimen do not make {points} points."
        )
    if len(possible) == 2:  # Procrustes coordinates are centred in one reading only
        possible = [d for d in possible if _centred(values.reshape(n_shapes, -1, d))]
    if len(possible) != 1:
        raise ValueError(
            f"{where} {n_values} coordinates could be {n_values // 2} landmarks in 2-D or "
            f"{n_values // 3} in 3-D. Say which with n_dims (--n-dims on the command line)."
        )
    return values.reshape(n_shapes, -1, possible[0])


def _centred(shapes: np.ndarray) -> bool:
    whole = shapes[~np.isnan(shapes).any(axis=(1, 2))]
    offsets = np.abs(whole.mean(axis=1)).max(axis=1)
    return len(whole) > 0 and bool(np.all(offsets < CENTRED * np.abs(whole).max(axis=(1, 2))))


def looks_stacked(shapes: np.ndarray) -> bool:
    """Whether the rows behind `shapes` were really all x, then all y.

    Specimens shift as wholes, so in the true reading the values of one axis rise and fall together.
    """
    n_dims = shapes.shape[2]
    whole = shapes[~np.isnan(shapes).any(axis=(1, 2))]
    if len(whole) < 5:
        return False
    stacked = whole.reshape(len(whole), n_dims, -1).transpose(0, 2, 1)
    if _centred(whole) or _centred(stacked):
        return not _centred(whole)
    as_read, other = ((s - s.mean(axis=0)).var(axis=1).mean() for s in (whole, stacked))
    return bool(other < 0.5 * as_read)
