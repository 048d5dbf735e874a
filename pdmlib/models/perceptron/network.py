"""Half of the five-layer perceptron: one layer of sigmoid neurons between two linear ones."""

from typing import NamedTuple

import numpy as np

from ..descent import MARGIN, MAX_STEPS, Quadratic, descend
from ..neighbours import CHUNK, squared_distances


class Network(NamedTuple):
    """outputs = output @ [u, 1, tanh(hidden @ [u, 1])], where u is the input.

    The weights from u straight to the outputs are a linear PDM, which the neurons only have to
    bend; in the paper's network they are zero. With `cyclic`, the first input is an angle, and u
    holds its cosine and sine (Kirby and Miranda's circular bottleneck).
    """

    hidden: np.ndarray  # (n_neurons, len(u) + 1)
    output: np.ndarray  # (n_outputs, len(u) + 1 + n_neurons)
    cyclic: bool = False

    @property
    def n_neurons(self) -> int:
        return len(self.hidden)

    @property
    def bends(self) -> bool:
        """False if the neurons are silent, which leaves a flat model or an ellipse."""
        return bool(self.hidden.any())

    @property
    def is_flat(self) -> bool:
        return not (self.bends or self.cyclic)

    @property
    def n_direct(self) -> int:
        """How many features come before the neurons."""
        return self.hidden.shape[1]

    @property
    def weights(self) -> np.ndarray:
        """All weights as one vector, those of the output layer first."""
        return np.concatenate([self.output.ravel(), self.hidden.ravel()])

    def moved(self, step: np.ndarray) -> "Network":
        """The network with `step` added to its `weights`."""
        output = self.output + step[: self.output.size].reshape(self.output.shape)
        hidden = self.hidden + step[self.output.size :].reshape(self.hidden.shape)
        return Network(hidden, output, self.cyclic)

    def features(self, inputs: np.ndarray) -> np.ndarray:
        """What the output layer sees, (B, n_direct + n_neurons), for inputs (B, m)."""
        direct = direct_features(inputs, self.cyclic)
        return np.concatenate([direct, np.tanh(direct @ self.hidden.T)], axis=1)

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        return self.features(inputs) @ self.output.T

    def slopes(self, features: np.ndarray) -> np.ndarray:
        """The derivative of each output by each input, (B, m, n_outputs)."""
        q = self.n_direct - 1
        paths = self.hidden[:, :q, None] * self.output.T[q + 1 :, None]
        slopes = (1 - features[:, q + 1 :] ** 2) @ paths.reshape(self.n_neurons, -1)
        slopes = slopes.reshape(len(features), q, -1) + self.output.T[:q]
        if self.cyclic:
            slopes[:, 1] = features[:, :1] * slopes[:, 1] - features[:, 1:2] * slopes[:, 0]
            return slopes[:, 1:]
        return slopes

    def linearised(self, inputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The outputs and their slopes."""
        features = self.features(inputs)
        return features @ self.output.T, self.slopes(features)

    def backpropagate(self, features: np.ndarray, residual: np.ndarray) -> np.ndarray:
        """The direction in `weights` that lowers the squared residual (B, n_outputs) fastest."""
        q = self.n_direct
        blame = (residual @ self.output[:, q:]) * (1 - features[:, q:] ** 2)
        by_output = residual.T @ features
        by_hidden = blame.T @ features[:, :q]
        return np.concatenate([by_output.ravel(), by_hidden.ravel()])

    def project(self, targets: np.ndarray, known: np.ndarray, steps: int = MAX_STEPS) -> np.ndarray:
        """The inputs whose outputs are nearest targets (N, t), from the best of `known` (A, m)."""
        outputs = self(known)
        variances = np.ones(known.shape[1])
        found = []
        margin = MARGIN * np.ptp(known, axis=0)
        margin[0] = np.inf if self.cyclic else margin[0]
        low, high = known.min(axis=0) - margin, known.max(axis=0) + margin

        def confine(inputs: np.ndarray, metric: np.ndarray) -> np.ndarray:
            return np.clip(inputs, low, high)

        for chunk in np.array_split(targets, 1 + len(targets) // CHUNK):
            guesses = known[squared_distances(chunk, outputs).argmin(axis=1)]
            problem = Quadratic(None, chunk, np.zeros_like(guesses))
            found.append(descend(problem, self.linearised, [guesses], confine, variances, steps))
        return np.concatenate(found)


def direct_features(inputs: np.ndarray, cyclic: bool) -> np.ndarray:
    """[u, 1] for inputs (B, m)."""
    columns = [np.cos(inputs[:, :1]), np.sin(inputs[:, :1]), inputs[:, 1:]] if cyclic else [inputs]
    return np.concatenate([*columns, np.ones((len(inputs), 1))], axis=1)


def spread_neurons(
    inputs: np.ndarray, n_neurons: int, cyclic: bool, rng: np.random.Generator
) -> np.ndarray:
    """Hidden weights that face every way, with their thresholds spread through the inputs."""
    u = direct_features(inputs, cyclic)[:, :-1]
    directions = rng.normal(size=(n_neurons, u.shape[1]))
    directions *= np.sign(directions[:, :1])  # so that, on a line, no two thresholds coincide
    along = np.sort(u @ directions.T, axis=0)
    neurons = np.arange(n_neurons)
    thresholds = along[((neurons + 0.5) / n_neurons * len(u)).astype(int), neurons]
    return np.column_stack([directions, -thresholds]) / (along.std(axis=0)[:, None] + 1e-12)
