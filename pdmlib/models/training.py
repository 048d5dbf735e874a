"""Levenberg-Marquardt training of a decoder together with the code of every example.

An example's code touches only its own residual, so the codes are eliminated from the normal
equations (a Schur complement, as in bundle adjustment) and only the weights are left to solve for.
Weight decay follows MacKay's evidence rule, separately for each output: one that the neurons
predict well is left free, and one that is mostly noise falls back to the linear model.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dposv, dtrtri

from .network import Network

FIRST_DECAY = 1e-3  # targets have a total variance of 1
DECAY_RANGE = (1e-9, 1e4)
LEAST_NOISE = 1e-10
REVIEW_EVERY = 3  # steps between applications of the evidence rule
SETTLED = 0.1  # stop when a round of steps gains less than this share of one example's error
TINY = 1e-10


class Training(NamedTuple):
    """Where training has got to."""

    network: Network
    codes: np.ndarray  # the network's inputs, (N, m)
    decay: np.ndarray  # of the weights from the neurons to each output, (t,)
    noise: float  # variance of a residual coordinate
    freedom: float = 0.0  # the effective number of weights
    damping: float = 1e-4
    losses: tuple[float, ...] = ()  # mean squared error after each step


def begin(hidden: np.ndarray, codes: np.ndarray, targets: np.ndarray, cyclic: bool) -> Training:
    """Fit the output layer alone, from codes (N, m) to targets (N, t)."""
    network = Network(hidden, np.empty(0), cyclic)
    decay = np.full(targets.shape[1], FIRST_DECAY)
    return refit_output(Training(network, codes, decay, 0.0), targets)


def refit_output(state: Training, targets: np.ndarray) -> Training:
    """Give the output layer its best weights, by ridge regression."""
    features = state.network.features(state.codes)
    output = np.linalg.solve(output_hessians(state, features), (targets.T @ features)[..., None])
    noise = np.mean((targets - features @ output[..., 0].T) ** 2)
    network = state.network._replace(output=output[..., 0])
    return state._replace(network=network, noise=state.noise or max(noise, LEAST_NOISE))


def output_hessians(state: Training, features: np.ndarray) -> np.ndarray:
    """The curvature of the cost in each output's own weights, (t, F, F)."""
    is_neuron = np.arange(features.shape[1]) >= state.network.n_direct
    ridge = state.decay[:, None, None] * np.diag(is_neuron) + TINY * np.eye(len(is_neuron))
    return features.T @ features + ridge


def train(state: Training, targets: np.ndarray, steps: int, free_codes: bool = True) -> Training:
    """Take up to `steps` steps. Without `free_codes` this is plain regression, as for an encoder."""
    system, reviewed = Equations(state, targets, free_codes), np.inf
    for step in range(1, steps + 1):
        trial = system.improved()
        if trial is None:
            break
        state, system = trial, Equations(trial, targets, free_codes)
        if step % REVIEW_EVERY == 0 or step == steps:
            error = state.losses[-1]
            state = system.review()
            if abs(reviewed - error) < SETTLED * error / min(len(targets), 10) + LEAST_NOISE:
                break
            reviewed = error
    return state


class Equations:
    """The Gauss-Newton equations for a step in the weights, with the codes eliminated."""

    def __init__(self, state: Training, targets: np.ndarray, free_codes: bool = True) -> None:
        self.state, self.targets, self.free_codes = state, targets, free_codes
        network, n = state.network, len(targets)
        q, (t, f) = network.n_direct, network.output.shape
        features = network.features(state.codes)
        self.residual = targets - features @ network.output.T
        outgoing = network.output[:, q:]
        # How each neuron responds to each of its weights, (N, n_neurons, q).
        response = (1 - features[:, q:, None] ** 2) * features[:, None, :q]
        flat = response.reshape(n, -1)
        fan = np.repeat(outgoing, q, axis=1)

        self.hessian = np.zeros((network.weights.size,) * 2)
        for k, block in enumerate([features.T @ features] * t):
            self.hessian[k * f : (k + 1) * f, k * f : (k + 1) * f] = block
        self.hessian[: t * f, t * f :] = (fan[:, None] * (features.T @ flat)).reshape(t * f, -1)
        self.hessian[t * f :, t * f :] = (fan.T @ fan) * (flat.T @ flat)  # upper triangle only

        unexplained, self.absorbed = self.residual, np.zeros(t)
        if free_codes:
            slopes = network.slopes(features)
            self.tangents, self.whiten = _orthonormal(slopes, _code_decay(state))
            self.pull = self.tangents @ self.residual[..., None]
            self.pull -= self.whiten @ (_code_decay(state) * state.codes)[..., None]
            unexplained = self.residual - (self.pull * self.tangents).sum(axis=1)
            self.absorbed = (self.tangents**2).sum(axis=(0, 1))
            m = slopes.shape[1]
            coupling = [
                (self.tangents[..., None] * features[:, None, None]).reshape(n * m, -1),
                ((self.tangents @ fan) * flat[:, None]).reshape(n * m, -1),
            ]
            self.coupling = np.concatenate(coupling, axis=1)
            self.hessian -= self.coupling.T @ self.coupling
        self.gradient = weight_gradient(network, features, unexplained)

    def solve(self, gradient: np.ndarray, damping: float) -> tuple[np.ndarray, np.ndarray, bool]:
        """The Cholesky factor, the step down `gradient`, and whether both could be found."""
        ridge = weight_decay(self.state) + (damping + TINY) * len(self.targets)
        factor, step, failed = dposv((self.hessian + np.diag(ridge)).T, gradient, lower=True)
        return factor, step, not failed

    def improved(self) -> Training | None:
        """The state after the least damped step that lowers the cost, if there is one."""
        state, decay = self.state, weight_decay(self.state)
        cost = np.vdot(self.residual, self.residual) + _penalty(state, decay)
        damping = state.damping
        while damping < 1e3:
            _, step, found = self.solve(self.gradient - decay * state.network.weights, damping)
            trial = state._replace(network=state.network.moved(step), damping=damping / 5)
            if found and self.free_codes:
                pull = self.pull - (self.coupling @ step).reshape(self.pull.shape)
                trial = trial._replace(codes=state.codes + (pull * self.whiten).sum(axis=1))
                trial = _settle_codes(trial, self.targets)
            error = np.sum((self.targets - trial.network(trial.codes)) ** 2)
            if found and error + _penalty(trial, decay) < cost:
                return trial._replace(losses=(*state.losses, float(error) / len(self.targets)))
            damping = max(damping * 8, TINY)
        return None

    def review(self) -> Training:
        """Set the decays and the noise by the evidence rule."""
        network, n = self.state.network, len(self.targets)
        factor, _, found = self.solve(self.gradient, 0.0)
        if not found:
            return self.state
        uncertainty = (np.tril(dtrtri(factor, lower=True)[0]) ** 2).sum(axis=0)
        determined = 1 - (weight_decay(self.state) + TINY * n) * uncertainty
        by_output = determined[: network.output.size].reshape(network.output.shape)
        bending = np.maximum(by_output[:, network.n_direct :].sum(axis=1), TINY)
        errors = (self.residual**2).sum(axis=0)
        spare = n - self.absorbed
        left = max(1 - determined.sum() / max(spare.sum(), 1), 1 / n)
        noise = max(errors.sum() / max(spare.sum() * left, 1), LEAST_NOISE)
        own_noise = errors / np.maximum(spare * left, TINY)
        own_noise = np.maximum(own_noise, noise)
        size = (network.output[:, network.n_direct :] ** 2).sum(axis=1)
        decay = np.clip(own_noise * bending / (size + 1e-300), *DECAY_RANGE)
        self.state = self.state._replace(decay=decay, noise=noise, freedom=determined.sum())
        return self.state


def weight_gradient(network: Network, features: np.ndarray, residual: np.ndarray) -> np.ndarray:
    """Back-propagation: the direction in `weights` that lowers the squared residual (N, t)."""
    q = network.n_direct
    blame = (residual @ network.output[:, q:]) * (1 - features[:, q:] ** 2)
    return np.concatenate([(residual.T @ features).ravel(), (blame.T @ features[:, :q]).ravel()])


def weight_decay(state: Training) -> np.ndarray:
    """The decay of each weight: none on the linear path, and a unit prior on the hidden layer."""
    output = np.zeros_like(state.network.output)
    output[:, state.network.n_direct :] = state.decay[:, None]
    return np.concatenate([output.ravel(), np.full(state.network.hidden.size, state.noise)])


def _code_decay(state: Training) -> np.ndarray:
    """Just enough to stop the codes from growing so that the hidden weights can shrink."""
    decay = np.full(state.codes.shape[1], state.noise * state.network.n_neurons / state.codes.size)
    decay[0] *= not state.network.cyclic
    return decay


def _penalty(state: Training, decay: np.ndarray) -> float:
    return decay @ state.network.weights**2 + (state.codes**2 @ _code_decay(state)).sum()


def _orthonormal(slopes: np.ndarray, decay: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Gram-Schmidt on slopes (N, m, t) with their decay: tangents, and W with tangents = W @ slopes."""
    n, m, t = slopes.shape
    weight = np.concatenate([np.ones(t), decay + 1e-6])
    rows = np.empty((m, n, t + m))
    rows[..., :t], rows[..., t:] = slopes.transpose(1, 0, 2), np.eye(m)[:, None]
    for i, row in enumerate(rows):
        row /= np.sqrt(row**2 @ weight)[:, None]
        rows[i + 1 :] -= ((rows[i + 1 :] * row) @ weight)[..., None] * row
    rows = rows.transpose(1, 0, 2)
    return rows[..., :t], rows[..., t:]


def _settle_codes(state: Training, targets: np.ndarray) -> Training:
    """One Gauss-Newton step in the codes alone, for each example that gains by it."""
    outputs, slopes = state.network.linearised(state.codes)
    decay = _code_decay(state)
    tangents, whiten = _orthonormal(slopes, decay)
    pull = tangents @ (targets - outputs)[..., None] - whiten @ (decay * state.codes)[..., None]
    codes = state.codes + (pull * whiten).sum(axis=1)
    before = ((targets - outputs) ** 2).sum(axis=1) + state.codes**2 @ decay
    after = ((targets - state.network(codes)) ** 2).sum(axis=1) + codes**2 @ decay
    return state._replace(codes=np.where((after < before)[:, None], codes, state.codes))
