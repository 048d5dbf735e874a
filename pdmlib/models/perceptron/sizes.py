"""Train a decoder of the right size: enough inputs, the fewest modes, and no idle neurons."""

from typing import NamedTuple

import numpy as np

from ..neighbours import squared_distances
from .equations import Equations, Training
from .network import spread_neurons
from .starts import propose_codes
from .training import (
    begin,
    description_length,
    even_pace,
    even_weight,
    refit_output,
    regress,
    train,
)

CURVED_MODES = 5  # modes up to this are tried one by one; any more are added all at once
FREE_MODES = 2  # with more, the codes are tied to their start, and other starts must win clearly
SMALL_MODE = 0.001  # least share of the variance that earns one of the former
LARGE_MODE = 0.01  # and one of the latter
FEW_BLOCKS = 10  # a recording with so few halves its small variances; tuned on the dance
COARSENESS = 2.5  # the right modes, fitted to n shapes, may leave a share of (COARSENESS / n)^3
STEPS = 30
SHARPNESS = (1, 3)  # of the first neurons: a lone curve may wind too much for gentle ones
TRIAL_STEPS = 6  # for each start, before the best goes on
TRIAL_SHAPES = 300
CLEAR_GAIN = 0.3  # of the first start's noise: with tied codes, a smaller gain is luck


class Plan(NamedTuple):
    """The user's settings; None leaves a size to the data."""

    n_modes: int | None
    n_neurons: int | None
    n_inputs: int | None
    cyclic: bool
    steps: int


class Sample(NamedTuple):
    """The examples to train on, shuffled."""

    scores: np.ndarray  # principal scores (N, r), of total variance 1
    n_directions: int  # in which the shapes could vary
    times: np.ndarray | None  # if they are frames: when each was, in blocks of time

    def overlap(self, n: int) -> float:
        """How many of the first n are worth one independent example."""
        return 1.0 if self.times is None else max(n / (np.ptp(self.times) + 1), 1.0)


def train_decoder(sample: Sample, plan: Plan, rng: np.random.Generator) -> Training:
    """Add modes until what they leave has no direction that stands out from the noise."""
    scores, size = sample.scores, sample.n_directions
    variances = np.mean(scores**2, axis=0)
    signal = _above_noise(variances, len(scores) - 1, size)
    most = (plan.n_inputs or len(variances)) - plan.cyclic
    small = np.clip((COARSENESS / len(scores)) ** 3, SMALL_MODE, LARGE_MODE)
    m = plan.n_modes or 1
    while True:
        t = plan.n_inputs or _count_inputs(variances, len(signal), m, plan.cyclic)
        inputs = scores[:, :t]
        enough = 0.0 if plan.n_inputs else signal[t:].sum() / 2  # beside what the inputs omit
        state = _best_start(sample, m, t, plan, rng)
        settled = plan.n_modes or m > CURVED_MODES or m == most
        large = 0 if settled else int(np.sum(_left_over(state, sample)[1] > LARGE_MODE))
        if not large:  # otherwise no amount of training would make these modes enough
            if state.network.hidden.any() or plan.cyclic or sample.times is None:
                state = train(state, inputs, plan.steps, enough)
            if settled:
                break
            left, unshared = _left_over(state, sample)
            large = int(np.sum(left > LARGE_MODE))
            if not large and unshared.sum() < small:
                break
        more = m + 1 if m < CURVED_MODES else m + large
        if m == CURVED_MODES and sample.times is not None:  # a surface fitted to a path flatters
            understated = 1 + FEW_BLOCKS / (np.ptp(sample.times) + 1)
            more = max(more, int(np.count_nonzero(understated * variances > LARGE_MODE)))
        if more == m:
            break
        m = min(more, most)

    if m == 1 and state.network.hidden.any():
        state = even_pace(state, inputs)
    pruned = state if plan.n_neurons else _prune(state, inputs)
    if pruned.network.n_neurons < state.network.n_neurons:
        state = regress(pruned, inputs, min(plan.steps, 3))
    if m == 1 and plan.cyclic and not state.network.hidden.any():
        state = even_weight(state, inputs)
    return state


def _above_noise(variances: np.ndarray, n: int, size: int) -> np.ndarray:
    """Those variances of an n x size matrix that white noise would not give (Gavish and Donoho)."""
    short, long = sorted([max(n, 1), max(size, 1)])
    aspect = short / long
    spectrum = np.concatenate([variances, np.zeros(short)])[:short]
    # With few landmarks even the median is signal, but noise cannot spread far below its median.
    low = spectrum[-1 - (short - 1) // 5] / (1.001 - np.sqrt(aspect)) ** 2
    bulk = min(float(np.median(spectrum)), low)
    return variances[variances > np.polyval([0.56, -0.95, 1.82, 1.43], aspect) ** 2 * bulk]


def _count_inputs(variances: np.ndarray, n_signal: int, n_modes: int, cyclic: bool) -> int:
    """The components above noise, or two a mode for bends that are faint; but none that is idle."""
    nearly_all = int(np.searchsorted(np.cumsum(variances), 0.9999 * variances.sum())) + 1
    count = min(max(n_signal, 2 * n_modes + 2), nearly_all, n_modes + 10)
    return min(max(count, n_modes + 1 + cyclic), len(variances))


def _left_over(state: Training, sample: Sample) -> tuple[np.ndarray, np.ndarray]:
    """The residual's variances above noise; and how much of each is between neighbours in code.

    A poor fit leaves the same residual at neighbouring codes; only a missing mode does not.
    """
    scores, size, times = sample
    (n, m), t = state.codes.shape, len(state.network.output)
    residual, fitted = scores.copy(), state.network(state.codes)
    residual[:, :t] -= fitted
    variances, axes = np.linalg.eigh(residual.T @ residual / n)
    count = len(_above_noise(variances[::-1], n - 1 - m, size - m))
    distances = squared_distances(fitted, fitted)
    np.fill_diagonal(distances, np.inf)
    if times is not None:  # the next frame has the same residual, whatever its cause
        distances[np.abs(times - times[:, None]) < 1] = np.inf
    differences = (residual - residual[distances.argmin(axis=1)]) @ axes[:, ::-1][:, :count]
    flattered = max(1 - state.freedom / max(n * (t - m), 1), 0.1)  # fresh shapes would leave more
    # For a normal variable 80% of the squares are below 1.64 variances. A few jumps do not count.
    unshared = np.quantile(differences**2, 0.8, axis=0) / (2 * 1.64 * flattered)
    return variances[::-1][:count], unshared


def _best_start(sample: Sample, m: int, t: int, plan: Plan, rng: np.random.Generator) -> Training:
    """Train m modes on t inputs briefly from each start, until one gets down to the noise.

    Silent neurons stay silent, so they give the plain rival: a flat model, or an ellipse.
    """
    scores, size = sample.scores, sample.n_directions
    inputs, steps = scores[:TRIAL_SHAPES, :t], min(plan.steps, TRIAL_STEPS)
    n, flat = len(inputs), inputs[:, :m] / inputs[:, :m].std(axis=0)
    surplus = min(max(6 + 4 * m, 14), 24, 2 + len(scores) // (2 * m))
    noise = np.sum(scores[:, t:] ** 2) / max((len(scores) - t) * (size - t), 1)
    overlap, tied = sample.overlap(n), m > (FREE_MODES if sample.times is None else 1)
    orderly = m <= CURVED_MODES or plan.cyclic
    trials, ellipses, seed = [], [], rng.integers(2**32)
    starts = propose_codes(inputs, m, plan.cyclic) if orderly else [flat]
    for codes, sharpness in ((c, s) for c in starts for s in SHARPNESS[: 2 if m == 1 else 1]):
        same_rng = np.random.default_rng(seed)
        hidden = sharpness * spread_neurons(codes, plan.n_neurons or surplus, plan.cyclic, same_rng)
        state = begin(hidden, codes, inputs, plan.cyclic, overlap)
        trials.append(train(state._replace(home=codes if tied else None), inputs, steps))
        if plan.cyclic and sharpness == 1:
            ellipses.append(train(begin(0 * hidden, codes, inputs, True), inputs, steps))
        if trials[-1].noise < 2 * noise:
            break
    best = min(trials, key=description_length)
    if tied and best.noise > CLEAR_GAIN * trials[0].noise:
        best = trials[0]

    if plan.cyclic:  # a loop has no ends to leave its gaps at, and small bends go astray in them
        plain = min(ellipses, key=lambda state: state.error(inputs))
        unresolved = plain.error(inputs) < best.error(inputs) + (2 / n) ** 3
    else:
        plain = Equations(begin(0 * hidden, flat, inputs, False, overlap), inputs).review()
        unresolved = False
    threading = 2 * best.freedom / n if m == 1 else 0  # a curve can be led through any few points
    if unresolved or description_length(plain) < description_length(best) + threading:
        best = plain
    if len(scores) > n:
        codes = best.network.project(scores[:, :t], best.codes)
        home = None if best.home is None else np.vstack([best.home, codes[n:]])
        best = best._replace(codes=codes, home=home)
    return best


def _prune(state: Training, inputs: np.ndarray) -> Training:
    """Drop each neuron whose work the others can take over for less than its weights' noise."""
    while state.network.n_neurons > 1:
        refitted, uncertainty = refit_output(state, inputs)
        network = refitted.network
        loss = (network.output**2 / uncertainty).sum(axis=0)[network.n_direct :]
        if loss.min() > state.overlap * state.noise * (network.n_direct + len(network.output)):
            break
        smaller = network._replace(hidden=np.delete(network.hidden, loss.argmin(), axis=0))
        state, _ = refit_output(state._replace(network=smaller), inputs)
    return state
