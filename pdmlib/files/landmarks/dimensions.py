"""What the points say of a table that does not name its dimensions or its layout."""

import numpy as np

CENTRED = 1e-3  # a centroid this near zero, against the shape's extent, is no accident
# Of 15 real data sets, most have an `unlikeness` under 1/2. Three, of scattered animals, pass 2.
CLEARLY = 2
TINY = 1e-9
N_COMPARED = 30  # specimens and landmarks: enough to tell where a landmark belongs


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


def other_layout(shapes: np.ndarray) -> str:
    """What the unnamed columns behind `shapes` seem to hold, if not x1, y1, x2, ...; else ""."""
    _, n_landmarks, n_dims = shapes.shape
    whole = shapes[~np.isnan(shapes).any(axis=(1, 2))]
    if n_landmarks < 3 or not len(whole) or _centred(whole):
        return ""
    stacked = whole.reshape(len(whole), n_dims, -1).transpose(0, 2, 1)
    # In the true reading, the values of one axis lie together, and shift together between rows.
    apart = _spread(stacked) < _spread(whole) / 2
    shifts = _spread(stacked - stacked.mean(axis=0)) < _spread(whole - whole.mean(axis=0)) / 2
    if _centred(stacked) or (n_landmarks > 3 and apart) or (len(whole) > 2 and shifts):
        return "all x and then all y"
    if unlikeness(whole) > CLEARLY:
        return "a specimen each, with a landmark to a row"
    return ""


def unlikeness(shapes: np.ndarray) -> float:
    """How much the shapes differ, against how much they would with specimens for landmarks."""
    if len(shapes) < 3 or shapes.shape[1] < 2:
        return 0
    points = np.ma.masked_invalid(shapes)
    exchanged = points.swapaxes(0, 1)
    with np.errstate(all="ignore"):
        ratio = np.sqrt(_spread(exchanged) / _spread(points))
        if min(shapes.shape[:2]) > 4:  # with fewer points, any two shapes are much alike
            ratio *= (_misfit(points) + TINY) / (_misfit(exchanged) + TINY)
    return float(np.ma.filled(ratio, 0))


def _misfit(shapes: np.ndarray) -> float:
    """How much the distances between a shape's points differ among shapes, apart from size."""
    few = some(shapes)[:, some(np.arange(shapes.shape[1]))]
    distances = ((few[:, :, None] - few[:, None]) ** 2).sum(axis=3) ** 0.5
    usual = distances.mean(axis=0)
    sizes = distances.mean(axis=(1, 2), keepdims=True) / usual.mean()
    return np.abs(distances - sizes * usual).mean()


def some(items: np.ndarray) -> np.ndarray:
    """Evenly spaced items, enough to compare by."""
    return items[:: len(items) // N_COMPARED + 1]


def _spread(shapes: np.ndarray) -> float:
    return shapes.var(axis=1).mean()
