"""The multi-layer perceptron PDM (Sozou, Cootes, Taylor and Di Mauro, 1995)."""

from typing import Literal

import numpy as np

from ..base import check_count
from ..curved import CurvedModel
from ..pca import pca
from .equations import Training
from .network import Network, direct_features, spread_neurons
from .sizes import FREE_MODES, SAMPLE, STEPS, Examples, Plan, train_decoder
from .training import begin, refine, regress

Size = int | Literal["auto"]
_Trained = tuple[Network, Network, np.ndarray, np.ndarray]  # encoder, decoder, codes and losses

MIN_SHAPES = 4
EPOCHS = 100_000  # of the delta rule, as in the paper
ENCODER_STEPS = 6
STEPS_BEFORE_BATCHES = 9  # the first-order stage then makes up for the rest; tuned on worms
SIZING_SEED = 0  # the number of modes is sought with this one, so that it belongs to the data
FRAMES_MARGIN = 1.0  # for `transform`: a recording goes on to poses far beyond those so far


class MLPPDM(CurvedModel):
    """Non-linear modes of shape, from a five-layer perceptron with a bottleneck.

    `n_inputs` principal scores go through `n_neurons` sigmoid neurons to `n_modes` codes, and back
    through as many more. Each size is a count, or "auto" to let the data choose. With `cyclic`,
    the first mode is a closed loop. `solver` is "lm" (Levenberg-Marquardt) or the paper's "delta"
    rule; `max_iter` limits the steps of the one or sets the epochs of the other. Use `align=False`
    for shapes that already share a frame.

    After `fit`, the sizes are `n_inputs_`, `n_neurons_` and `n_modes_`, and the two halves are
    `encoder_` and `decoder_`. `loss_curve_` has the share of the inputs' variance left unexplained
    after each of the `n_iter_` steps or epochs.
    """

    encoder_: Network  # from scores, in units of `unit_`, to codes
    decoder_: Network  # from codes to scores
    unit_: float
    code_mean_: np.ndarray
    mixing_: np.ndarray  # from centred codes to parameters, (n_modes_, n_modes_)
    n_inputs_: int
    n_neurons_: int
    n_iter_: int
    loss_curve_: np.ndarray

    def __init__(
        self,
        n_modes: Size = "auto",
        n_neurons: Size = "auto",
        n_inputs: Size = "auto",
        cyclic: bool = False,
        solver: Literal["lm", "delta"] = "lm",
        max_iter: int | None = None,
        align: bool = True,
        random_state: int | None = 0,
    ) -> None:
        self.n_modes = n_modes
        self.n_neurons = n_neurons
        self.n_inputs = n_inputs
        self.cyclic = cyclic
        self.solver = solver
        self.max_iter = max_iter
        self.align = align
        self.random_state = random_state

    def _fit(self, centred: np.ndarray) -> None:
        variances, basis, scores = pca(centred)  # steps (i) and (ii)
        plan = self._plan(*scores.shape)
        unit = np.sqrt(variances.sum())
        scores /= unit
        still = np.count_nonzero(np.ptp(centred, axis=0) == 0)
        examples = Examples.of(scores, max(self._n_directions - int(still), len(variances)))

        if plan.n_modes is None and self.random_state != SIZING_SEED:
            rng = np.random.default_rng(SIZING_SEED)
            sized = train_decoder(examples.split(rng)[0], plan, rng)
            plan = plan._replace(n_modes=sized.codes.shape[1])
        trainer = _train_delta if self.solver == "delta" else _train_lm
        rng = np.random.default_rng(self.random_state)
        self.encoder_, decoder, codes, self.loss_curve_ = trainer(examples, plan, rng)

        self.n_inputs_ = len(decoder.output)
        self.n_neurons_ = decoder.n_neurons
        self.n_iter_ = len(self.loss_curve_)
        self.unit_ = float(unit)
        self.components_ = basis[: self.n_inputs_]
        self.decoder_ = decoder._replace(output=decoder.output * unit)
        self._choose_params(codes, scores[:, : self.n_inputs_])  # step (vii)
        if self.solver == "lm" and examples.times is not None:
            self.region_ = self.region_._replace(margin=FRAMES_MARGIN)
        self.explained_variance_ratio_ = self.explained_variance_ / variances.sum()

    def _plan(self, n_shapes: int, rank: int) -> Plan:
        """Check the settings. Like a linear model, take no more modes than the shapes have."""
        if self.solver not in ("lm", "delta"):
            raise ValueError(f'solver must be "lm" or "delta", not {self.solver!r}.')
        if not isinstance(self.cyclic, bool | np.bool_):
            raise ValueError(f"cyclic must be True or False, not {self.cyclic!r}.")
        if self.cyclic and self.solver == "delta":
            raise ValueError('The paper\'s network has no loop: use solver="lm" with cyclic=True.')
        if self.max_iter is not None:
            check_count("max_iter", self.max_iter, "None or ")
        sizes = {"n_modes": self.n_modes, "n_neurons": self.n_neurons, "n_inputs": self.n_inputs}
        n_modes, n_neurons, n_inputs = (
            None if value == "auto" else check_count(name, value, '"auto" or ')
            for name, value in sizes.items()
        )
        if n_shapes < MIN_SHAPES:
            raise ValueError(
                f"Too few shapes: a perceptron needs at least {MIN_SHAPES}, not {n_shapes}. "
                "Use LinearPDM."
            )
        least = (n_modes or 1) + self.cyclic
        if n_inputs and n_inputs < least:
            raise ValueError(f"n_inputs is {n_inputs}, but these modes need at least {least}.")
        if self.cyclic and rank < 2:
            raise ValueError("The shapes vary along one straight line, so they make no loop.")
        steps = self.max_iter if self.max_iter and self.solver == "lm" else STEPS
        n_modes = n_modes and min(n_modes, rank - self.cyclic)
        n_inputs = n_inputs and min(n_inputs, rank)
        return Plan(n_modes, n_neurons, n_inputs, bool(self.cyclic), steps, self.max_iter or EPOCHS)

    def _choose_params(self, codes: np.ndarray, inputs: np.ndarray) -> None:
        """Centre the codes and make them uncorrelated, in units of the distance that shapes move.

        A loop stays as the first parameter, and is opened at its widest gap.
        """
        codes, first = codes.copy(), int(self.decoder_.cyclic)
        if first:
            angles = np.sort(codes[:, 0] % (2 * np.pi))
            gaps = np.diff(angles, append=angles[0] + 2 * np.pi)
            opening = angles[gaps.argmax()] + gaps.max() / 2
            codes[:, 0] = opening + (codes[:, 0] - opening) % (2 * np.pi)
        self.code_mean_ = codes.mean(axis=0)
        codes -= self.code_mean_
        slopes = self.decoder_.linearised(codes[:SAMPLE] + self.code_mean_)[1]
        metric = (slopes @ slopes.mT).mean(axis=0)
        metric += 1e-12 * np.trace(metric) * np.eye(len(metric))
        if self.solver == "delta":  # the paper only turns the codes
            metric = np.trace(metric) / len(metric) * np.eye(len(metric))
        metric[:first, first:] = metric[first:, :first] = 0
        self.mixing_ = np.linalg.cholesky(metric)
        rest = (codes @ self.mixing_)[:, first:]
        self.mixing_[:, first:] @= np.linalg.eigh(rest.T @ rest)[1][:, ::-1]
        likeness = inputs.T @ codes @ self.mixing_  # each runs the way of the score most like it
        most_like = likeness[np.abs(likeness).argmax(axis=0), np.arange(len(metric))]
        self.mixing_ *= np.where(most_like < 0, -1, 1)
        loop = None
        if first:
            ends = opening - self.code_mean_[0] + np.array([0, 2 * np.pi])
            loop = np.sort(ends * self.mixing_[0, 0])
        self._keep(codes @ self.mixing_, loop)

    def _codes(self, params: np.ndarray) -> np.ndarray:
        return params @ np.linalg.inv(self.mixing_) + self.code_mean_

    def _scores(self, params: np.ndarray) -> np.ndarray:
        return self.decoder_(self._codes(params))

    def _surface(self, params: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        scores, slopes = self.decoder_.linearised(self._codes(params))
        return scores, np.linalg.inv(self.mixing_) @ slopes

    def _encode(self, scores: np.ndarray) -> np.ndarray:
        codes = self.encoder_(scores / self.unit_)
        if self.decoder_.cyclic:
            codes = np.column_stack([np.arctan2(codes[:, 1], codes[:, 0]), codes[:, 2:]])
        return (codes - self.code_mean_) @ self.mixing_


def _train_lm(examples: Examples, plan: Plan, rng: np.random.Generator) -> _Trained:
    sample, rest = examples.split(rng)
    if len(rest) > 4 * SAMPLE and (plan.n_modes or 0) > FREE_MODES:  # the costly cases
        plan = plan._replace(steps=min(plan.steps, STEPS_BEFORE_BATCHES))
    state = train_decoder(sample, plan, rng)
    t = len(state.network.output)
    if len(rest) and not state.network.is_flat:
        state = refine(state, np.vstack([sample.scores[:, :t], rest[:, :t]]))
    encoder = _train_encoder(state, sample.scores[:, :t], rng)
    inputs = examples.scores[:, :t]
    losses = np.array(state.losses) / inputs.var(axis=0).sum()
    return encoder, state.network, state.network.project(inputs, state.codes), losses


def _train_delta(examples: Examples, plan: Plan, rng: np.random.Generator) -> _Trained:
    """Steps (iii) to (vi)."""
    from .delta import train_delta  # Numba is slow to import

    m, n_neurons, t = plan.n_modes, plan.n_neurons, plan.n_inputs
    if not (m and n_neurons and t):
        sized = train_decoder(examples.split(rng)[0], plan, rng)
        m, t = sized.codes.shape[1], len(sized.network.output)
        n_neurons = n_neurons or max(sized.network.n_neurons, 4 + 2 * m)  # no linear path here
    inputs = examples.scores[:, :t]
    encoder, decoder, losses = train_delta(inputs, m, n_neurons, plan.epochs, rng)
    encoded = encoder(inputs)
    codes = decoder.project(inputs, encoded[:SAMPLE])
    # Past its encoder's codes this decoder soon goes flat, and a projection would run away.
    return encoder, decoder, np.clip(codes, encoded.min(axis=0), encoded.max(axis=0)), losses


def _train_encoder(state: Training, inputs: np.ndarray, rng: np.random.Generator) -> Network:
    """Teach the first half of the perceptron to give the codes that the decoder settled on."""
    wanted = direct_features(state.codes, state.network.cyclic)[:, :-1]
    hidden = spread_neurons(inputs, state.network.n_neurons, False, rng)
    return regress(begin(hidden, inputs, wanted, False), wanted, ENCODER_STEPS).network
