"""One Levenberg-Marquardt step for a decoder together with the code of every example.

An example's code touches only its own residual, so the codes are eliminated from the normal
equations (a Schur complement, as in bundle adjustment) and only the weights are left to solve for.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dposv, dtrtri

from .network import Network

DECAY_RANGE = (1e-9, 1e4)  # targets have a total variance of 1
TINY = 1e-10
TIE = 0.25  # noise variances that a code one s.d. from home costs, for two modes; tuned on tracks


class Training(NamedTuple):
    """Where training has got to."""

    network: Network
    codes: np.ndarray  # the network's inputs, (N, m)
    decay: np.ndarray  # of the weights from the neurons to each output, (t,)
    noise: float  # variance of a residual coordinate
    freedom: float = 0.0  # the effective number of weights
    damping: float = 1e-4
    losses: tuple[float, ...] = ()  # the `error` after each step
    overlap: float = 1.0  # how many examples, being neighbouring frames, are worth one
    home: np.ndarray | None = None  # the first codes, if the codes are tied to them

    def error(self, targets: np.ndarray) -> float:
        """The mean squared distance of targets (N, t) from the outputs at their codes."""
        residual = targets - self.network(self.codes)
        return float(np.vdot(residual, residual)) / len(targets)

    @property
    def suppleness(self) -> float:
        """The prior size of a neuron's squared weights. Few examples support only gentle bends."""
        return min(len(self.codes) / self.overlap / 15, 2) ** 2

    def weight_decay(self) -> np.ndarray:
        """The decay of each weight. The linear path has none."""
        output = np.zeros_like(self.network.output)
        output[:, self.network.n_direct :] = self.decay[:, None]
        hidden = self.overlap * self.noise * self.codes.shape[1] / self.suppleness
        return np.concatenate([output.ravel(), np.full(self.network.hidden.size, hidden)])

    def strayed(self, codes: np.ndarray) -> np.ndarray:
        """How far codes (N, m) are from where their decay draws them."""
        return codes if self.home is None else codes - self.home

    def code_decay(self) -> np.ndarray:
        """Just enough to stop the codes from growing so that the hidden weights can shrink.

        Tied codes have more, or their surface would wind in another way for each seed.
        """
        n, m = self.codes.shape
        decay = np.full(m, self.noise * self.network.n_neurons / (n * self.suppleness))
        if self.home is not None:
            decay += TIE * (m - 1) ** 2 * self.noise
        decay[0] *= not self.network.cyclic
        return decay


def evidence_rule(network: Network, noise: np.ndarray, determined: np.ndarray) -> np.ndarray:
    """MacKay's weight decay for each output, given its noise (t,).

    `determined` (t, n_features) is how far the data and not the prior sets each weight, 0 to 1.
    An output that the neurons predict well is left free; one that is mostly noise becomes linear.
    """
    bending = np.maximum(determined[:, network.n_direct :].sum(axis=1), TINY)
    size = (network.output[:, network.n_direct :] ** 2).sum(axis=1)
    return np.clip(noise * bending / (size + 1e-200), *DECAY_RANGE)


class Equations:
    """The Gauss-Newton equations at one state. Without `free_codes`, those of plain regression."""

    def __init__(self, state: Training, targets: np.ndarray, free_codes: bool = True) -> None:
        self.state = state
        self.targets = targets
        self.free_codes = free_codes
        network, (n, m) = state.network, state.codes.shape
        q, (t, f) = network.n_direct, network.output.shape
        features = network.features(state.codes)
        self.residual = unexplained = targets - features @ network.output.T

        # A hidden weight moves the outputs by its `response` times its neuron's `fan`.
        response = ((1 - features[:, q:, None] ** 2) * features[:, None, :q]).reshape(n, -1)
        fan = np.repeat(network.output[:, q:], q, axis=1)
        self.hessian = np.zeros((t * f + response.shape[1],) * 2)  # its upper triangle
        gram = features.T @ features
        for start in range(0, t * f, f):
            self.hessian[start : start + f, start : start + f] = gram
        self.hessian[: t * f, t * f :] = (fan[:, None] * (features.T @ response)).reshape(t * f, -1)
        self.hessian[t * f :, t * f :] = (fan.T @ fan) * (response.T @ response)

        if free_codes:  # whatever a change of code can undo is no work for the weights
            slopes = network.slopes(features)
            self.tangents, self.whiten, self.pull = _code_equations(state, slopes, self.residual)
            unexplained = self.residual - (self.pull * self.tangents).sum(axis=1)
            by_output = (self.tangents[..., None] * features[:, None, None]).reshape(n * m, -1)
            by_hidden = ((self.tangents @ fan) * response[:, None]).reshape(n * m, -1)
            self.coupling = np.concatenate([by_output, by_hidden], axis=1)
            self.hessian -= self.coupling.T @ self.coupling
        self.gradient = network.backpropagate(features, unexplained)

    def solve(self, gradient: np.ndarray, damping: float) -> tuple[np.ndarray, np.ndarray, bool]:
        """The lower Cholesky factor, the step down `gradient`, and whether both could be found."""
        hessian = self.hessian.copy()
        ridge = self.state.weight_decay() + (damping + TINY) * len(self.targets)
        hessian.flat[:: len(hessian) + 1] += ridge
        factor, step, failed = dposv(hessian.T, gradient, lower=True, overwrite_a=True)
        return factor, step, not failed

    def improved(self) -> Training | None:
        """The state after the least damped step that lowers the cost, if there is one."""
        state, n = self.state, len(self.targets)
        decay, code_decay = state.weight_decay(), state.code_decay()

        def penalty(trial: Training) -> float:
            of_codes = state.strayed(trial.codes) ** 2 @ code_decay
            return decay @ trial.network.weights**2 + of_codes.sum()

        cost = np.vdot(self.residual, self.residual) + penalty(state)
        damping = state.damping
        while damping < 1e3:
            _, step, found = self.solve(self.gradient - decay * state.network.weights, damping)
            if found:
                trial = self._after(step)
                error = trial.error(self.targets)
                if n * error + penalty(trial) < cost:
                    return trial._replace(damping=damping / 5, losses=(*state.losses, error))
            damping = max(damping * 8, TINY)
        return None

    def review(self) -> Training:
        """Estimate the noise, allowing for all that has been fitted, and set the decays by it."""
        network, n = self.state.network, len(self.targets)
        factor, _, found = self.solve(self.gradient, 0.0)
        if not found:
            return self.state
        uncertainty = (np.tril(dtrtri(factor, lower=True)[0]) ** 2).sum(axis=0)
        determined = 1 - (self.state.weight_decay() + TINY * n) * uncertainty
        errors = (self.residual**2).sum(axis=0)
        spare = n - (self.tangents**2).sum(axis=(0, 1))  # degrees of freedom that the codes leave
        spare *= max(1 - determined.sum() / max(spare.sum(), 1), 1 / n)  # and then the weights
        noise = max(errors.sum() / max(spare.sum(), 1), TINY)
        noises = self.state.overlap * np.maximum(errors / np.maximum(spare, TINY), noise)
        of_outputs = determined[: network.output.size].reshape(network.output.shape)
        decay = evidence_rule(network, noises, of_outputs)
        self.state = self.state._replace(decay=decay, noise=noise, freedom=determined.sum())
        return self.state

    def _after(self, step: np.ndarray) -> Training:
        """Move the weights, and the codes with them; then let each code take a step of its own."""
        state = self.state._replace(network=self.state.network.moved(step))
        if not self.free_codes:
            return state
        pull = self.pull - (self.coupling @ step).reshape(self.pull.shape)
        state = state._replace(codes=state.codes + (pull * self.whiten).sum(axis=1))

        outputs, slopes = state.network.linearised(state.codes)
        _, whiten, pull = _code_equations(state, slopes, self.targets - outputs)
        codes = state.codes + (pull * whiten).sum(axis=1)
        before, after = self.targets - outputs, self.targets - state.network(codes)
        gain = np.vecdot(before, before) - np.vecdot(after, after)
        gain += (state.strayed(state.codes) ** 2 - state.strayed(codes) ** 2) @ state.code_decay()
        return state._replace(codes=np.where(gain[:, None] > 0, codes, state.codes))


def _code_equations(
    state: Training, slopes: np.ndarray, residual: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Make each example's slopes (N, m, t) orthonormal, decay included, by Gram-Schmidt.

    Gives the tangents (N, m, t), which are `whiten` (N, m, m) times the slopes, and the `pull`
    along each (N, m, 1). The best step in the code is whiten.T @ pull.
    """
    (n, m, t), decay = slopes.shape, state.code_decay()
    weight = np.concatenate([np.ones(t), decay + 1e-6])
    rows = np.empty((m, n, t + m))
    rows[..., :t], rows[..., t:] = slopes.transpose(1, 0, 2), np.eye(m)[:, None]
    for i, row in enumerate(rows):
        for earlier in rows[:i]:
            row -= ((row * earlier) @ weight)[:, None] * earlier
        row /= np.sqrt(row**2 @ weight)[:, None]
    rows = rows.transpose(1, 0, 2)
    pull = rows @ np.concatenate([residual, -decay * state.strayed(state.codes)], axis=1)[..., None]
    return rows[..., :t], rows[..., t:], pull
