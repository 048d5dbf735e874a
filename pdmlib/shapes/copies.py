"""Find rows that are copies: far nearer to each other than chance would put different things.

Join the rows by their shortest links, into one tree. Links between different things have a usual
length, and its spread says how often one is short by chance. We cut the tree where the links
below the cut most outnumber those that chance would give.
"""

from collections.abc import Callable

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree
from scipy.spatial import KDTree

# The bounds below were chosen on wings, hands, faces, seeds and drawn shapes, alone and repeated.
NEARER = 0.5  # a copy lies within this share of the usual link
CERTAIN = 0.1  # within this share of that and of `widest`, it is one however few or large the sets
ODDS = 15  # true copies to be found for each pair that may be joined by chance
FEWEST_SETS = 8  # fewer tight sets are more likely species than specimens
MOST_REPEATS = 6  # and so are larger ones, unless they are the exception among
CROWD = 20  # this many sets; a population and its few blunders would look the same
JITTER = 2.5  # a crowd that differs by noise alone may be this much wider than other sets
N_AXES = 10  # principal axes along which near rows are looked for
N_LINKS = 6  # tried from each row

Measure = Callable[[np.ndarray, np.ndarray], np.ndarray]


def distances(rows: np.ndarray, others: np.ndarray) -> np.ndarray:
    """From each row to its partner, as if what they lack differed like what they share."""
    squares = (rows - others) ** 2
    shared = np.count_nonzero(~np.isnan(squares), axis=1)
    total = np.nansum(squares, axis=1) * rows.shape[1] / np.maximum(shared, 1)
    return np.sqrt(np.where(4 * shared > rows.shape[1], total, np.inf))


def find_copies(rows: np.ndarray, widest: float, measure: Measure = distances) -> np.ndarray:
    """Number the sets of copies among rows (N, D), which may hold NaN.

    A set whose RMS distance from its centre is over `widest` is a species, and is searched again.
    """
    places = _places(rows)
    first, second, lengths = _tree(rows, places, measure)
    short = lengths <= max(_cut(np.sort(lengths)[::-1], places, widest), 1e-4 * widest)
    sets = linked(first[short], second[short], len(rows))
    sizes = np.bincount(sets)
    offsets = np.nansum((rows - _centres(rows, sets)[sets]) ** 2, axis=1)
    scatter = np.sqrt(np.bincount(sets, offsets) / sizes)
    inner_links = distances(rows[first[short]], rows[second[short]])
    link = np.bincount(sets[first[short]], inner_links, len(sizes)) / sizes
    jitters = (sizes > CROWD) & (link > 0.9 * scatter)  # no member is much nearer than the others
    for wide in np.flatnonzero(scatter > np.where(jitters, JITTER, 1) * widest):
        members = np.flatnonzero(sets == wide)
        inner = find_copies(rows[members], widest, measure) if len(sizes) > 1 else members
        sets[members] = sets.max() + 1 + inner
    return renumbered(sets)


def linked(first: np.ndarray, second: np.ndarray, n_rows: int) -> np.ndarray:
    """Number the sets of rows that these links join."""
    graph = coo_array((np.ones(len(first)), (first, second)), (n_rows, n_rows))
    return connected_components(graph, directed=False)[1]


def renumbered(keys: np.ndarray) -> np.ndarray:
    """Equal keys as equal numbers, from 0, in the order in which they first come."""
    _, firsts, numbers = np.unique(keys, return_index=True, return_inverse=True)
    return firsts.argsort().argsort()[numbers]


def _cut(lengths: np.ndarray, places: np.ndarray, widest: float) -> float:
    """The longest link between copies, given all links, longest first; or 0."""
    n_rows = len(places)
    kept = np.arange(2, len(lengths))  # how many links lie above each possible cut
    if not kept.size:
        return 0.0
    n_sets = n_rows - len(lengths) + kept
    ratio = lengths[kept] / lengths[kept // 2]
    # In d dimensions the quartiles of a link differ by exp(1.57 / d), and P(ratio < r) is near r^d.
    dimension = 1.57 / np.maximum(np.log(lengths[kept // 4] / lengths[3 * kept // 4]), 0.1)
    variances = np.sort(places.var(axis=0))[::-1].cumsum()
    n_axes = 1 + np.searchsorted(variances, 0.95 * variances[-1])
    dimension = np.maximum(np.minimum(dimension, n_axes) - 1, 1)  # both overstate it
    just_above = kept - np.searchsorted(-lengths, -1.2 * lengths[kept])  # few, if there is a gap
    by_chance = np.log(2) * n_sets * ratio**dimension + just_above / 3
    small_sets = (n_sets >= FEWEST_SETS) & (n_rows <= MOST_REPEATS * n_sets)
    n_clear = np.searchsorted(-lengths, -lengths[kept] / NEARER)  # links well above the cut
    believable = small_sets | (n_clear >= CROWD)
    certain = (ratio < CERTAIN) & (lengths[kept] < CERTAIN * widest)
    allowed = certain | (believable & (ratio < NEARER))
    gain = np.where(allowed, n_rows - n_sets - ODDS * by_chance, 0)
    return float(lengths[kept[gain.argmax()]]) if gain.max() > 0 else 0.0


def _tree(
    rows: np.ndarray, places: np.ndarray, measure: Measure
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The ends and lengths of the shortest links that join the rows, in near linear time.

    Near rows are sought among all, then among a quarter, and so on, which links whole crowds.
    """
    ends, lengths = [], []
    among = np.random.default_rng(0).permutation(len(rows))
    while True:
        ranks = range(1, min(N_LINKS + 1, len(among)) + 1)
        nearest = KDTree(places[among]).query(places[among], ranks, eps=1)[1]
        for partners in among[nearest.T]:
            ends.append(np.stack([among, partners]))
            whole = measure(rows[among], rows[partners])
            # Things differ most along the main axes, and noise in every direction alike.
            main = np.linalg.norm(places[among] - places[partners], axis=1)
            lengths.append(np.sqrt(whole * np.clip(main, 1e-50, whole)))
        among = among[: len(among) // 4]
        if len(among) < 2:
            break
    pairs, once = np.unique(np.hstack(ends).T @ (len(rows), 1), return_index=True)
    weights = np.concatenate(lengths)[once] + 1e-100  # a graph takes 0 for no link
    usable = np.isfinite(weights)
    graph = coo_array((weights[usable], np.divmod(pairs[usable], len(rows))), (len(rows),) * 2)
    tree = minimum_spanning_tree(graph).tocoo()
    return tree.row, tree.col, tree.data


def _places(rows: np.ndarray) -> np.ndarray:
    """The rows along roughly their first principal axes."""
    centred = np.nan_to_num(rows - _centres(rows, np.zeros(len(rows), dtype=int)))
    axes = np.random.default_rng(0).normal(size=(rows.shape[1], N_AXES))
    for _ in range(2):
        axes = np.linalg.qr(centred.T @ (centred @ axes))[0]
    return centred @ axes


def _centres(rows: np.ndarray, sets: np.ndarray) -> np.ndarray:
    """The mean of what is known of each set."""
    members = coo_array((np.ones(len(rows)), (sets, np.arange(len(rows))))).tocsr()
    return members @ np.nan_to_num(rows) / np.maximum(members @ ~np.isnan(rows), 1)
