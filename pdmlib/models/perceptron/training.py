"""Train a decoder from given codes: by Levenberg-Marquardt, then by gradients if data is left."""

import numpy as np
from scipy.linalg import cho_solve

from .equations import TINY, Equations, Training, evidence_rule
from .network import Network

FIRST_DECAY = 1e-3
REVIEW_EVERY = 3  # steps between applications of the evidence rule
LEAST_GAIN = 0.005  # stop when a review shortens the description by less than this per output
BATCH = 500  # of the first-order stage
MOST_BATCHES = 20  # by then the error is that of the network's size, not of the sample
BATCH_DAMPING = 1e-4


def begin(
    hidden: np.ndarray, codes: np.ndarray, targets: np.ndarray, cyclic: bool, overlap: float = 1.0
) -> Training:
    """Fit the output layer alone, from codes (N, m) to targets (N, t).

    The decay is first set while the codes are fixed, when they cannot help the neurons to overfit.
    If the examples are frames, `overlap` of them are worth one.
    """
    decay = np.full(targets.shape[1], FIRST_DECAY)
    state = Training(Network(hidden, np.empty(0), cyclic), codes, decay, 0.0, overlap=overlap)
    for _ in range(3 if hidden.any() else 0):
        state, uncertainty = refit_output(state, targets)
        determined = 1 - state.decay[:, None] * uncertainty
        determined[:, : state.network.n_direct] = 1
        errors = ((targets - state.network(codes)) ** 2).sum(axis=0)
        noise = errors / np.maximum(len(codes) - determined.sum(axis=1), 1)
        noise = overlap * np.maximum(noise, noise.mean())
        state = state._replace(decay=evidence_rule(state.network, noise, determined))
    state, _ = refit_output(state, targets)
    return state._replace(noise=max(state.error(targets) / targets.shape[1], TINY))


def refit_output(state: Training, targets: np.ndarray) -> tuple[Training, np.ndarray]:
    """Set the output layer by ridge regression. Also give each weight's variance per unit noise."""
    features = state.network.features(state.codes)
    is_neuron = np.arange(features.shape[1]) >= state.network.n_direct
    ridge = state.decay[:, None, None] * np.diag(is_neuron) + TINY * np.eye(len(is_neuron))
    hessians = features.T @ features + ridge
    output = np.linalg.solve(hessians, (targets.T @ features)[..., None])[..., 0]
    uncertainty = np.einsum("tff->tf", np.linalg.inv(hessians))
    return state._replace(network=state.network._replace(output=output)), uncertainty


def train(state: Training, targets: np.ndarray, steps: int, enough: float = 0.0) -> Training:
    """Move weights and codes until the description stops shortening or the error is `enough`."""
    system = Equations(state, targets)
    best = state
    shortest = np.inf
    for step in range(1, steps + 1):
        trial = system.improved()
        if trial is not None:
            system = Equations(trial, targets)
        last = trial is None or step == steps or trial.losses[-1] < enough
        if last or step % REVIEW_EVERY == 0:
            state = system.review()
            length = description_length(state)
            if last or length > shortest - LEAST_GAIN * targets.shape[1]:
                return best if length > shortest else state
            best, shortest = state, length
    return best


def regress(state: Training, targets: np.ndarray, steps: int) -> Training:
    """Move the weights alone."""
    for _ in range(steps):
        state = Equations(state, targets, free_codes=False).improved() or state
    return state


def description_length(state: Training) -> float:
    """Nats per example to say where it is on the surface, how far off, and what the weights are.

    The error alone would favour a surface crumpled up to pass near everything; that has more area.
    """
    (n, m), t = state.codes.shape, len(state.network.output)
    even = state.codes.copy()  # so that a detour between two examples counts too
    span = 2 * np.pi if state.network.cyclic else np.ptp(even[:, 0])
    even[even[:, 0].argsort(), 0] = even[:, 0].min() + span * (np.arange(n) + 0.5) / n
    slopes = state.network.slopes(state.network.features(even))
    even -= even.mean(axis=0)
    stretch = slopes @ slopes.mT @ (even.T @ even / n) + state.noise * np.eye(m)
    area = np.sqrt(np.abs(np.linalg.det(stretch))).mean()
    return (t - m) / 2 * np.log(state.noise) + np.log(area + 1e-300) + state.freedom / n


def even_pace(state: Training, targets: np.ndarray) -> Training:
    """Make a single code measure distance along its curve, as in a principal curve.

    Nothing else says how wide a gap between two examples is, and so how far the curve bulges there.
    """
    even, cyclic = state, state.network.cyclic
    for _ in range(3):
        codes = even.codes % (2 * np.pi) if cyclic else even.codes
        low, high = (0, 2 * np.pi) if cyclic else (codes.min(), codes.max())
        grid = np.linspace(low, high, 200)
        legs = np.linalg.norm(np.diff(even.network(grid[:, None]), axis=0), axis=1)
        travelled = grid[0] + np.ptp(grid) * np.r_[0, np.cumsum(legs)] / legs.sum()
        even, _ = refit_output(even._replace(codes=np.interp(codes, grid, travelled)), targets)
        even = regress(even, targets, 2)
    even = even._replace(codes=even.network.project(targets, even.codes, steps=2))
    # At a sharp turn a curve needs to slow down, and an even pace would round it off.
    return even if even.error(targets) < 1.5 * state.error(targets) + 1e-6 else state


def even_weight(state: Training, targets: np.ndarray) -> Training:
    """Refit a plain ellipse so that each stretch of it counts alike, however sparse it is."""
    angles = state.codes[:, 0] % (2 * np.pi)
    gaps = np.diff(np.sort(angles), append=angles.min() + 2 * np.pi)
    root = np.sqrt(gaps + np.roll(gaps, 1))[angles.argsort().argsort(), None]
    output = np.linalg.lstsq(root * state.network.features(state.codes), root * targets)[0].T
    return state._replace(network=state.network._replace(output=output))


def refine(state: Training, targets: np.ndarray) -> Training:
    """The first-order stage: descend the gradient of each batch of shuffled targets (N, t).

    `state` was trained on the first of them. Their curvature is factorised once and scales every
    gradient, which makes one pass enough.
    """
    network = state.network
    codes = state.codes
    seen = len(state.codes)
    system = Equations(state, targets[:seen])
    factor, _, found = system.solve(system.gradient, BATCH_DAMPING)
    losses = list(state.losses)
    batches = np.array_split(targets[seen:], max((len(targets) - seen) // BATCH, 1))
    for batch in batches[: MOST_BATCHES if found else 0]:
        before = state._replace(network=network, codes=network.project(batch, codes, steps=3))
        features = network.features(before.codes)
        gradient = network.backpropagate(features, batch - features @ network.output.T)
        seen += len(batch)
        trial = network.moved(cho_solve((factor, True), gradient) * np.sqrt(len(codes) / seen))
        after = state._replace(network=trial, codes=trial.project(batch, before.codes, steps=1))
        losses.append(before.error(batch))
        if after.error(batch) < losses[-1]:
            network = trial
    codes = network.project(targets[: len(codes)], codes)
    return state._replace(network=network, codes=codes, losses=tuple(losses))
