"""A doubtful answer is a fit that costs more than held-out fits did."""

import numpy as np

FALSE_ALARMS = 0.02  # the share of good fits that the limit is meant to flag
TOWARDS_BAD = 0.55, 0.7  # of the way to bad fits; tuned on wings, mice, hands and faces


def cost_limit(good: np.ndarray, bad: np.ndarray | None = None) -> float:
    """The cost above which to doubt a fit, from the costs of held-out fits that were `good`.

    It is a prediction bound for one more good fit, so it is wider when there are few. With fewer
    than two it is infinite. `bad` holds costs of fits known to be wrong, as to a picture without
    the object: the limit then lies well between the two kinds.
    """
    from scipy.special import stdtrit

    good = good[np.isfinite(good)]
    if not len(good):
        return np.inf
    usual, limit = np.median(good), np.inf
    if len(good) > 1:
        # Costs have a long upper tail, so only that side measures the spread.
        spread = np.sqrt(2 * np.mean(np.maximum(good - usual, 0) ** 2))
        widening = stdtrit(len(good) - 1, 1 - FALSE_ALARMS) * np.sqrt(1 + 1 / len(good))
        limit = max(usual + widening * spread, np.quantile(good, 1 - FALSE_ALARMS))
    if bad is not None and len(bad) and (gap := np.median(bad) - usual) > 0:
        limit = np.clip(limit, usual + TOWARDS_BAD[0] * gap, usual + TOWARDS_BAD[1] * gap)
    return float(limit)
