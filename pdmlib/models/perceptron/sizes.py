"""Train a decoder of the right size: enough inputs, the fewest modes, and no idle neurons."""

from typing import NamedTuple, Self

import numpy as np

from ...shapes.kinship import with_frames
from ..neighbours import squared_distances
from .equations import Equations, Training
from .network import Network, spread_neurons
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

# Tuned on synthetic mechanisms other than the benchmarks', and on cross-validated hands and wings.
CURVED_MODES = 5  # modes up to this are tried one by one; any more are added all at once
SMALL_MODE = 0.001  # least share of the variance that earns one of the former
LARGE_MODE = 0.01  # and one of the latter
COARSENESS = 2.5  # the right modes, fitted to n shapes, may leave a share of (COARSENESS / n)^3
STEPS = 30
SHARPNESS = (1, 3)  # of the first neurons: a lone curve may wind too much for gentle ones
TRIAL_STEPS = 6  # for each start, before the best goes on
TRIAL_SHAPES = 300
SAMPLE = 600  # shapes for the second-order trainer; a first-order stage learns from the rest
# Tuned on three seeds and held-out blocks of the fish, the mouse and the dance.
FEW_BLOCKS = 10  # a recording with so few halves its small variances
FREE_MODES = 2  # with more, the codes are tied to their start
CLEAR_GAIN = 0.6  # of the first start's noise: with tied codes, less is luck; also tuned on worms


class Plan(NamedTuple):
    """The user's settings; None leaves a size to the data."""

    n_modes: int | None
    n_neurons: int | None
    n_inputs: int | None
    cyclic: bool
    steps: int
    epochs: int


class Examples(NamedTuple):
    """What there is to train on."""

    scores: np.ndarray  # principal scores (N, r), of total variance 1
    n_directions: int  # in which the shapes could vary
    times: np.ndarray | None  # if they are frames: when each was, in blocks of time
    jitter: float  # the most that the noise's variance can be, going by successive frames

    @classmethod
    def of(cls, scores: np.ndarray, n_directions: int) -> Self:
        """Rows in the order in which they came, which shows whether they are frames."""
        rows = np.arange(len(scores))
        kin = with_frames(scores, rows)
        if not kin.frames:
            return cls(scores, n_directions, None, np.inf)
        jitter = np.median(np.mean(np.diff(scores, axis=0) ** 2, axis=0)) / 2
        return cls(scores, n_directions, rows / np.count_nonzero(kin.groups == 0), float(jitter))

    @property
    def n_independent(self) -> float:
        """How many independent examples they are worth."""
        return len(self.scores) if self.times is None else np.ptp(self.times) + 1

    def split(self, rng: np.random.Generator) -> tuple[Self, np.ndarray]:
        """A shuffled sample for the second-order trainer, and scores for the first-order one."""
        if self.times is None:  # sorted first, so that the order they came in does not matter
            shuffled = rng.permutation(self.scores[self.scores[:, 0].argsort()])
            return self._replace(scores=shuffled[:SAMPLE]), shuffled[SAMPLE:]
        # A few hundred frames, spread through time, say all that a recording does.
        spread = np.linspace(0, len(self.times) - 1, TRIAL_SHAPES).astype(int)
        rows = rng.permutation(np.unique(spread))
        return self._replace(scores=self.scores[rows], times=self.times[rows]), self.scores[:0]


def train_decoder(sample: Examples, plan: Plan, rng: np.random.Generator) -> Training:
    """Find the modes, then even out a lone one and drop the idle neurons."""
    state = _with_enough_modes(sample, plan, rng)
    inputs = sample.scores[:, : len(state.network.output)]
    lone = state.codes.shape[1] == 1
    if state.network.is_flat:
        return _principal(state, inputs, plan.n_neurons or 1)
    if lone and state.network.bends:
        state = even_pace(state, inputs)
    pruned = state if plan.n_neurons else _prune(state, inputs)
    if pruned.network.n_neurons < state.network.n_neurons:
        state = regress(pruned, inputs, min(plan.steps, 3))
    if lone and not state.network.bends:
        state = even_weight(state, inputs)
    return state


def _with_enough_modes(sample: Examples, plan: Plan, rng: np.random.Generator) -> Training:
    """Add modes until what they leave has no direction that stands out from the noise."""
    scores, n_directions, times, jitter = sample
    variances = np.mean(scores**2, axis=0)
    signal = _above_noise(variances, len(scores) - 1, n_directions, jitter)
    most = (plan.n_inputs or len(variances)) - plan.cyclic
    small = np.clip((COARSENESS / len(scores)) ** 3, SMALL_MODE, LARGE_MODE)
    m = plan.n_modes or 1
    while True:
        t = plan.n_inputs or _count_inputs(variances, len(signal), m, plan.cyclic)
        enough = 0.0 if plan.n_inputs else signal[t:].sum() / 2  # beside what the inputs omit
        state = _best_start(sample, m, t, plan, rng)
        final = plan.n_modes or m > CURVED_MODES or m == most
        n_large = 0 if final else np.count_nonzero(_left_over(state, sample)[1] > LARGE_MODE)
        if not n_large:  # otherwise no amount of training would make these modes enough
            if not state.network.is_flat:
                state = train(state, scores[:, :t], plan.steps, enough)
            if final:
                return state
            left, unshared = _left_over(state, sample)
            n_large = np.count_nonzero(left > LARGE_MODE)
            if not n_large and unshared.sum() < small:
                return state
        wanted = m + 1 if m < CURVED_MODES else m + n_large
        if m == CURVED_MODES and times is not None:  # a surface fitted to one path flatters it
            understated = 1 + FEW_BLOCKS / sample.n_independent
            wanted = max(wanted, np.count_nonzero(understated * variances > LARGE_MODE))
        if wanted == m:
            return state
        m = int(min(wanted, most))


def _above_noise(variances: np.ndarray, n: int, size: int, jitter: float) -> np.ndarray:
    """Those variances of an n x size matrix that white noise would not give (Gavish and Donoho)."""
    short, long = sorted([max(n, 1), max(size, 1)])
    aspect = short / long
    spectrum = np.concatenate([variances, np.zeros(short)])[:short]
    # With few landmarks even the median is signal, but noise cannot spread far below its median.
    low = spectrum[-1 - (short - 1) // 5] / (1.001 - np.sqrt(aspect)) ** 2
    bulk = min(float(np.median(spectrum)), low, jitter)
    return variances[variances > np.polyval([0.56, -0.95, 1.82, 1.43], aspect) ** 2 * bulk]


def _count_inputs(variances: np.ndarray, n_signal: int, n_modes: int, cyclic: bool) -> int:
    """The components above noise, or two a mode for bends that are faint; but none that is idle."""
    nearly_all = int(np.searchsorted(np.cumsum(variances), 0.9999 * variances.sum())) + 1
    count = min(max(n_signal, 2 * n_modes + 2), nearly_all, n_modes + 10)
    return min(max(count, n_modes + 1 + cyclic), len(variances))


def _left_over(state: Training, sample: Examples) -> tuple[np.ndarray, np.ndarray]:
    """The residual's variances above noise; and how much of each is between neighbours in code.

    A poor fit leaves the same residual at neighbouring codes; only a missing mode does not.
    """
    scores, n_directions, times, jitter = sample
    (n, m), t = state.codes.shape, len(state.network.output)
    residual, fitted = scores.copy(), state.network(state.codes)
    residual[:, :t] -= fitted
    variances, axes = np.linalg.eigh(residual.T @ residual / n)
    count = len(_above_noise(variances[::-1], n - 1 - m, n_directions - m, jitter))
    distances = squared_distances(fitted, fitted)
    np.fill_diagonal(distances, np.inf)
    if times is not None:  # the next frame has the same residual, whatever its cause
        distances[np.abs(times - times[:, None]) < 1] = np.inf
    differences = (residual - residual[distances.argmin(axis=1)]) @ axes[:, ::-1][:, :count]
    flattered = max(1 - state.freedom / max(n * (t - m), 1), 0.1)  # fresh shapes would leave more
    # For a normal variable 80% of the squares are below 1.64 variances. A few jumps do not count.
    unshared = np.quantile(differences**2, 0.8, axis=0) / (2 * 1.64 * flattered)
    return variances[::-1][:count], unshared


def _best_start(sample: Examples, m: int, t: int, plan: Plan, rng: np.random.Generator) -> Training:
    """Train m modes on t inputs briefly from each start, until one gets down to the noise."""
    scores, n_directions, times, _ = sample
    inputs = scores[:TRIAL_SHAPES, :t]
    steps = min(plan.steps, TRIAL_STEPS)
    n = len(inputs)
    flat = inputs[:, :m] / inputs[:, :m].std(axis=0)
    surplus = np.clip(6 + 4 * m, 14, 24)
    n_neurons = plan.n_neurons or min(surplus, 2 + len(scores) // (2 * m))
    noise = np.sum(scores[:, t:] ** 2) / max((len(scores) - t) * (n_directions - t), 1)
    overlap = max(n / sample.n_independent, 1)
    tied = m > (FREE_MODES if times is None else 1)  # even two can wind along a path
    orderly = m <= CURVED_MODES or plan.cyclic
    starts = propose_codes(inputs, m, plan.cyclic) if orderly else [flat]
    sharpnesses = SHARPNESS if m == 1 else SHARPNESS[:1]

    # Silent neurons stay silent, so they give the plain rivals: ellipses, or a flat model.
    trials, rivals, seed = [], [], rng.integers(2**32)
    for codes, sharpness in ((codes, each) for codes in starts for each in sharpnesses):
        hidden = spread_neurons(codes, n_neurons, plan.cyclic, np.random.default_rng(seed))
        state = begin(sharpness * hidden, codes, inputs, plan.cyclic, overlap)
        trials.append(train(state._replace(home=codes if tied else None), inputs, steps))
        if plan.cyclic and sharpness == 1:
            rivals.append(train(begin(0 * hidden, codes, inputs, True), inputs, steps))
        if trials[-1].noise < 2 * noise:
            break
    if not plan.cyclic:
        rivals.append(Equations(begin(0 * hidden, flat, inputs, False, overlap), inputs).review())
    best = _winner(trials, rivals, inputs)
    if len(scores) == n:
        return best
    codes = best.network.project(scores[:, :t], best.codes)
    home = None if best.home is None else np.vstack([best.home, codes[n:]])
    return best._replace(codes=codes, home=home)


def _winner(trials: list[Training], rivals: list[Training], inputs: np.ndarray) -> Training:
    """The trial with the shortest description, unless a plain rival does as well."""
    best = min(trials, key=description_length)
    if best.home is not None and best.noise > CLEAR_GAIN * trials[0].noise:
        best = trials[0]
    plain = min(rivals, key=lambda state: state.error(inputs))
    n, m = best.codes.shape
    # A loop has no ends to leave its gaps at, and small bends go astray in them.
    if best.network.cyclic and plain.error(inputs) < best.error(inputs) + (2 / n) ** 3:
        return plain
    threading = 2 * best.freedom / n if m == 1 else 0  # a curve can be led through any few points
    return plain if description_length(plain) < description_length(best) + threading else best


def _principal(state: Training, inputs: np.ndarray, n_neurons: int) -> Training:
    """The best flat decoder is known exactly: its codes are the first scores."""
    m, t = state.codes.shape[1], inputs.shape[1]
    output = np.hstack([np.eye(t, m), np.zeros((t, 1 + n_neurons))])
    network = Network(np.zeros((n_neurons, m + 1)), output)
    state = state._replace(network=network, codes=inputs[:, :m])
    return state._replace(losses=(state.error(inputs),))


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
