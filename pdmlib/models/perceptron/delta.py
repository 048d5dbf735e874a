"""The paper's trainer: steps (iii) to (v), with the sequential delta rule and momentum."""

import numpy as np

from ...compiling import njit
from .network import Network

GAINS = (0.08, 0.04, 0.02, 0.01)  # of layers two to five
MOMENTUM = 0.9
VARIANCE, SHIFT = 0.15, 0.5  # of the scaled inputs: all components together, and each one's mean
FIRST_WEIGHTS = 0.5  # drawn evenly within this of zero; the paper does not say
BURST = 500_000  # presentations between returns to Python, so that Ctrl-C is heard


def train_delta(
    scores: np.ndarray, n_modes: int, n_neurons: int, epochs: int, rng: np.random.Generator
) -> tuple[Network, Network, np.ndarray]:
    """The encoder and decoder for scores (N, t), and each epoch's share of variance unexplained."""
    n, t = scores.shape
    factor = np.sqrt(VARIANCE / scores.var(axis=0).sum())
    inputs = factor * scores + SHIFT
    sizes = np.array([t, n_neurons, n_modes, n_neurons, t])
    weights = rng.uniform(-FIRST_WEIGHTS, FIRST_WEIGHTS, (4, sizes.max(), sizes.max() + 1))
    velocity, errors = np.zeros_like(weights), np.empty(epochs)
    for burst in np.array_split(errors, 1 + epochs * n // BURST):
        _present(inputs, sizes, weights, velocity, burst)

    if not np.isfinite(errors[-1]):
        raise ValueError('The delta rule diverged on these shapes. Use solver="lm".')

    mapping, bottleneck, demapping, output = (
        weights[i, : sizes[i + 1], : sizes[i] + 1] for i in range(4)
    )
    mapping[:, -1] += SHIFT * mapping[:, :-1].sum(axis=1)  # take the scaling into the weights
    mapping[:, :-1] *= factor
    output[:, -1] -= SHIFT
    halves = _as_network(mapping, bottleneck), _as_network(demapping, output / factor)
    return *halves, errors / (n * VARIANCE)


def _as_network(first: np.ndarray, second: np.ndarray) -> Network:
    """The same two layers in terms of tanh, since logistic(x) = (1 + tanh(x / 2)) / 2."""
    outgoing = second[:, :-1] / 2
    no_direct_path = np.zeros((len(second), first.shape[1] - 1))
    bias = second[:, -1] + outgoing.sum(axis=1)
    return Network(first / 2, np.column_stack([no_direct_path, bias, outgoing]))


@njit(cache=True)
def _present(
    inputs: np.ndarray,
    sizes: np.ndarray,
    weights: np.ndarray,
    velocity: np.ndarray,
    errors: np.ndarray,
) -> None:
    """Run one epoch for each entry of `errors`. A layer's biases follow its other weights."""
    signal = np.ones((5, weights.shape[2]))
    delta = np.zeros((5, weights.shape[2]))
    for epoch in range(len(errors)):
        errors[epoch] = 0.0
        for example in range(len(inputs)):
            for j in range(sizes[0]):
                signal[0, j] = inputs[example, j]
            for layer in range(4):
                for j in range(sizes[layer + 1]):
                    total = 0.0
                    for i in range(sizes[layer] + 1):
                        total += weights[layer, j, i] * signal[layer, i]
                    signal[layer + 1, j] = total if layer % 2 else 1 / (1 + np.exp(-total))
            for j in range(sizes[4]):
                delta[4, j] = signal[0, j] - signal[4, j]
                errors[epoch] += delta[4, j] ** 2
            for layer in range(3, 0, -1):
                for i in range(sizes[layer]):
                    total = 0.0
                    for j in range(sizes[layer + 1]):
                        total += weights[layer, j, i] * delta[layer + 1, j]
                    slope = signal[layer, i] * (1 - signal[layer, i]) if layer % 2 else 1.0
                    delta[layer, i] = total * slope
            for layer in range(4):
                for j in range(sizes[layer + 1]):
                    push = GAINS[layer] * delta[layer + 1, j]
                    for i in range(sizes[layer] + 1):
                        change = MOMENTUM * velocity[layer, j, i] + push * signal[layer, i]
                        velocity[layer, j, i] = change
                        weights[layer, j, i] += change
