"""Turn what a user gives into a set of shapes, or say what is wrong with it."""

import numpy as np
from numpy.typing import ArrayLike


def as_floats(values: ArrayLike) -> np.ndarray:
    """Real numbers as floats, with NaN for any that a masked array hides."""
    if isinstance(values, list | tuple) and any(map(np.ma.isMaskedArray, values)):
        values = np.ma.stack(values)
    array = np.asarray(values).astype(float, order="C", casting="same_kind", copy=False)
    return np.where(np.ma.getmask(values), np.nan, array) if np.ma.is_masked(values) else array


def as_shapes(shapes: ArrayLike, like: np.ndarray | None = None) -> np.ndarray:
    """Give floats (n_shapes, n_landmarks, n_dims), each shape the size of `like` if given."""
    if getattr(shapes, "dtype", None) == np.dtype(object):  # such as a pandas Series of arrays
        shapes = np.asarray(shapes).tolist()
    if isinstance(shapes, list | tuple):
        for i, shape in enumerate(shapes):
            if np.shape(shape) != np.shape(shapes[0]):
                raise ValueError(
                    f"Shape {i} has the size {np.shape(shape)}, but shape 0 has "
                    f"{np.shape(shapes[0])}. All shapes need the same landmarks."
                )
    try:
        array = as_floats(shapes)
    except (TypeError, ValueError):
        raise ValueError("Shapes must be real numbers, with NaN for a missing landmark.") from None
    if array.ndim != 3 or array.shape[2] not in (2, 3) or array.size == 0:
        hint = " For a single shape, pass [shape]." if array.shape[1:] in ((2,), (3,)) else ""
        raise ValueError(
            "Shapes must be an array (n_shapes, n_landmarks, n_dims) with 2 or 3 dimensions, "
            f"not {array.shape}.{hint}"
        )
    if like is not None and array.shape[1:] != like.shape:
        raise ValueError(
            f"These shapes have {array.shape[1]} landmarks in {array.shape[2]}-D, but the model "
            f"was fitted to {like.shape[0]} landmarks in {like.shape[1]}-D."
        )
    return array


def check_shapes(shapes: ArrayLike, like: np.ndarray | None = None) -> np.ndarray:
    """As `as_shapes`, but refuse infinities, and make a half-missing landmark wholly NaN."""
    array = as_shapes(shapes, like)
    if np.isfinite(array).all():
        return array
    check_not_infinite(array)
    missing = np.isnan(array).any(axis=2, keepdims=True)
    if missing.all(axis=1).any():
        raise ValueError(f"Shape {missing.all(axis=1).argmax()} has only missing (NaN) landmarks.")
    return np.where(missing, np.nan, array)


def check_not_infinite(shapes: np.ndarray) -> None:
    """Refuse an infinite coordinate, and say where it is."""
    if np.isinf(shapes).any():
        i, landmark, _ = np.argwhere(np.isinf(shapes))[0]
        raise ValueError(f"Shape {i}, landmark {landmark} is infinite. Use NaN if it is missing.")


def check_training_shapes(shapes: ArrayLike, at_least: int = 2) -> np.ndarray:
    """As `check_shapes`, for a set to learn from: enough shapes, and each landmark seen."""
    array = check_shapes(shapes)
    if len(array) < at_least:
        raise ValueError(f"Too few shapes: at least {at_least} are needed, not {len(array)}.")
    never = np.isnan(array[..., 0]).all(axis=0)
    if never.any():
        raise ValueError(f"Landmark {never.argmax()} is missing from every shape. Leave it out.")
    return array
