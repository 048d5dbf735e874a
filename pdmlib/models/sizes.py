"""Train a decoder of the right size: enough inputs, the fewest modes, and no idle neurons."""

from typing import NamedTuple

import numpy as np

from .network import spread_neurons
from .starts import propose_codes
from .training import Training, begin, output_hessians, refit_output, train

WORTH_A_MODE = 0.005  # share of the variance that a direction left unexplained must hold
CURVED_MODES = 6  # modes past these are added all at once
TRIAL_STEPS = 6  # for each start, before the best goes on
STEPS = 45


class Plan(NamedTuple):
    """The user's settings; None leaves a size to the data."""

    n_modes: int | None
    n_neurons: int | None
    n_inputs: int | None
    cyclic: bool
    steps: int


def train_decoder(scores: np.ndarray, size: int, plan: Plan, rng: np.random.Generator) -> Training:
    """Fit all principal scores (N, r), of total variance 1, of shapes with `size` coordinates.

    Modes are added until what they leave has no direction that stands out from the noise.
    """
    most = plan.n_inputs or scores.shape[1]
    n_modes = plan.n_modes or 1
    while True:
        inputs = scores[:, : plan.n_inputs or _count_inputs(scores, size, n_modes, plan.cyclic)]
        state = _best_start(inputs, n_modes, plan, rng)
        if plan.n_modes is None:
            wanted = _modes_wanted(state, scores, size)
        state = train(state, inputs, plan.steps)
        wanted = 0 if plan.n_modes else _modes_wanted(state, scores, size)
        if not wanted or n_modes >= min(most - plan.cyclic, CURVED_MODES + 1):
            break
        n_modes = min(n_modes + (1 if n_modes < CURVED_MODES else wanted), most - plan.cyclic)
    if plan.n_neurons is None:
        pruned = _prune(state, inputs)
        if pruned is not state:
            state = train(pruned, inputs, plan.steps // 3)
    return state


def _above_noise(variances: np.ndarray, n: int, size: int) -> np.ndarray:
    """Which variances of an n x size matrix white noise would not give (Gavish and Donoho, 2014)."""
    short, long = sorted([max(n, 1), max(size, 1)])
    ratio = np.polyval([0.56, -0.95, 1.82, 1.43], short / long)
    return variances > ratio**2 * np.median(np.pad(variances, (0, short))[:short])


def _count_inputs(scores: np.ndarray, size: int, n_modes: int, cyclic: bool) -> int:
    variances = np.mean(scores**2, axis=0)
    signal = _above_noise(variances, len(scores) - 1, size).sum()
    needed = np.searchsorted(np.cumsum(variances), 0.9998 * variances.sum()) + 1
    count = max(min(max(signal, 2 * n_modes + 2), needed, 16 + n_modes), n_modes + 1 + cyclic)
    return int(min(count, len(variances)))


def _modes_wanted(state: Training, scores: np.ndarray, size: int) -> int:
    """How many directions of the residual are worth a mode."""
    (n, m), t = state.codes.shape, len(state.network.output)
    residual = scores.copy()
    residual[:, :t] -= state.network(state.codes)
    flattered = max(1 - state.freedom / max(n * (t - m), 1), 0.1)  # fresh shapes would leave more
    variances = np.linalg.svd(residual, compute_uv=False) ** 2 / n
    return int(
        np.sum(
            _above_noise(variances, n - 1 - m, size - m) & (variances > WORTH_A_MODE * flattered)
        )
    )


def _best_start(inputs: np.ndarray, n_modes: int, plan: Plan, rng: np.random.Generator) -> Training:
    n_neurons = plan.n_neurons or min(4 + 6 * n_modes, 2 + len(inputs) // 3, 28)
    seed = rng.integers(2**32)
    trials = []
    for codes in propose_codes(inputs, n_modes, plan.cyclic):
        hidden = spread_neurons(codes, n_neurons, plan.cyclic, np.random.default_rng(seed))
        trials.append(train(begin(hidden, codes, inputs, plan.cyclic), inputs, TRIAL_STEPS))
    return min(trials, key=_description_length)


def _description_length(state: Training) -> float:
    """Per example: where it is on the surface, and how far off. A folded surface is a large one."""
    network, codes = state.network, state.codes
    (n, m), t = codes.shape, len(network.output)
    slopes = network.linearised(codes)[1]
    spread = np.atleast_2d(np.cov(codes.T))
    if network.cyclic:
        spread[0], spread[:, 0], spread[0, 0] = 0, 0, np.pi**2 / 3
    area = np.sqrt(np.abs(np.linalg.det(slopes @ slopes.mT @ spread + state.noise * np.eye(m))))
    return (t - m) / 2 * np.log(state.noise) + np.log(area.mean()) + state.freedom / n


def _prune(state: Training, inputs: np.ndarray) -> Training:
    """Drop the neurons whose work the others can take over (optimal brain surgeon)."""
    while state.network.n_neurons > 1:
        network = state.network
        inverse = np.linalg.inv(output_hessians(state, network.features(state.codes)))
        output = refit_output(state, inputs).network.output
        loss = (output**2 / np.einsum("tff->tf", inverse)).sum(axis=0)[network.n_direct :]
        if loss.min() > state.noise * (network.n_direct + len(output)):
            break
        smaller = network._replace(hidden=np.delete(network.hidden, loss.argmin(), axis=0))
        state = refit_output(state._replace(network=smaller), inputs)
    return state
