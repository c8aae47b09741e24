"""Nonlinear vector autoregression: a readout of polynomial terms (Gauthier et al. 2021)."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Annotated, Any, Literal

import numpy as np
from annotated_types import Interval

from chaosbench.models import filtering
from chaosbench.models.base import FitRecord, rollout
from chaosbench.models.encoding import Encoded, Examples
from chaosbench.models.learner import Predictor, part, prefixed
from chaosbench.models.polynomial import Polynomial
from chaosbench.models.readout import Readout
from chaosbench.models.validation import Validation
from chaosbench.progress import reporting
from chaosbench.series import Series
from chaosbench.training.ridge import LeastSquares
from chaosbench.typedefs import Array, Arrays, Count, Natural, NonNegative

_MOST_STAGES = 10
_STAGE_ROWS = 6000
_STAGE_RIDGE = 1e-11
_STAGE_SLACK = 3  # times the largest δ in training
_FILTER_TRIAL_STEPS = 400


@dataclass(kw_only=True)
class NVAR(Readout):
    """The terms are of the samples in the delay vector and, in a hybrid, of the physics' forecast.

    With a whole `reach`, a term multiplies variables of the latest sample, or of that forecast,
    at most that far apart; older samples give powers of each variable alone.
    With `all` it multiplies any of them, or any of as many principal components as keep the terms
    within `mixed_features`.

    `stages` rough forecasts of the next sample come first, as in a Runge-Kutta step. Each refines
    the one before by some δ, and gives the later ones δ times the state, δ times its forecast and,
    in a hybrid, the physics' response to half of δ. That reaches high degrees with few terms. Each
    stage would magnify a wild δ of the one before, so δ is held within 3 times its largest in
    training.

    With a `model_error` above 0 the series is taken as noisy: the fit is to a smoothed copy, and
    each forecast starts from a Kalman filter's estimate (see filtering.py).
    """

    degree: Annotated[int, Interval(ge=1, le=200)] | None
    reach: Natural | Literal["all"] | None
    stages: Annotated[int, Interval(ge=0, le=_MOST_STAGES)] | None
    model_error: NonNegative | None
    model_errors: list[NonNegative]
    most_features: Count
    mixed_features: Count

    def __post_init__(self) -> None:
        super().__post_init__()
        self.noise, self.filter_steps = np.zeros(0), 0
        self.stage_weights: list[Array] = []
        self.stage_scales: list[float] = []
        self.stage_bounds = np.full(_MOST_STAGES, np.inf)

    @property
    def context(self) -> int:
        return self.memory + self.filter_steps

    @property
    def unsettled(self) -> bool:
        return super().unsettled or self.model_error is None

    def width(self, dim: int) -> int:
        return self.touchy(dim).stop + sum(part.count for part in self._library(dim))

    def touchy(self, dim: int) -> range:
        """The stages' products."""
        first = 1 + self._samples * dim
        return range(first, first + (self.stages or 0) * (2 + bool(self.physics)) * dim)

    def worth_trying(self, train: Series) -> bool:
        affordable = self.width(train.dim) <= min(self.most_features, len(train) // 3)
        return affordable and super().worth_trying(train)

    def identity(self, dim: int) -> tuple[Any, ...]:
        library, delay = self._library(dim), self.delay if self.dimension != 1 else 1
        return (
            self.dimension,
            delay,
            self.stages,
            self.jitter,
            self.degree,
            *(p.count for p in library),
        )

    def choose_settings(self, train: Series) -> None:
        if self.model_error is None:
            self.model_error = 0.0
            if level := filtering.noise_level(train.values):
                self._choose_filter(train, level)
        super().choose_settings(self._denoised(train) if self.unsettled else train)

    def fit(self, train: Series) -> FitRecord:
        self.settle(train)
        self.filter_steps = 0
        record = super().fit(self._denoised(train))
        if self.model_error:
            self._start_filter(train)
        return record

    def forecast(self, history: Array, steps: int) -> Array:
        with np.errstate(all="ignore"):
            step, window = self.begin(history[:, -self.memory :]), history[:, -self.context :]
            if self.filter_steps:
                window = filtering.assimilate(
                    step, window, self.memory, self.noise, self.model_error or 0
                )
            return rollout(step, window, steps)

    def prepare(self, examples: Examples) -> None:
        low, high = examples.following.min(axis=0), examples.following.max(axis=0)
        self.centre, self.radius = (high + low) / 2, np.where(high > low, (high - low) / 2, np.inf)
        sample, labels = examples[:: max(1, len(examples) // _STAGE_ROWS)]
        self._find_components(self._variables(sample))
        self.stage_weights, self.stage_scales = [], []
        cascade = self._cascade(sample)
        for _ in range(self.stages or 0):
            self.stage_weights.append(LeastSquares.of(next(cascade).T, labels).solve(_STAGE_RIDGE))
        next(cascade)  # measures the last stage's scale

    def features(self, examples: Examples, stride: int) -> Iterator[tuple[Array, Array]]:
        return ((self._terms(encoded), labels) for encoded, labels in examples.blocks(stride))

    def featuriser(self, earlier: Array) -> Predictor:
        return self._terms

    def state(self) -> Arrays:
        stages = {str(stage): weights for stage, weights in enumerate(self.stage_weights)}
        own = {"scales": np.array(self.stage_scales), "mixed": np.array(self.reach == "all")}
        return super().state() | prefixed("stage.", stages | own)

    def restore(self, state: Arrays) -> None:
        super().restore(state)
        stages = part(state, "stage.")
        self.stage_scales = stages["scales"].tolist()
        self.stage_weights = [stages[str(stage)] for stage in range(self.stages or 0)]
        if stages["mixed"]:
            self.reach = "all"

    @property
    def _samples(self) -> int:
        return (self.dimension or 1) + bool(self.physics)

    def _library(self, dim: int) -> list[Polynomial]:
        """The terms of consecutive groups of the variables."""
        degree, recent = self.degree or 2, 1 + bool(self.physics)
        if self.reach != "all":
            if not self.reach or dim == 1:
                return [_polynomial(self._samples, dim, degree, 0)]
            older = _polynomial(self._samples - recent, dim, degree, 0)
            return [older, _polynomial(recent, dim, degree, self.reach)]
        count = self._samples * dim
        while count > 1 and Polynomial(1, count, degree, count).count > self.mixed_features:
            count -= 1
        return [_polynomial(1, count, degree, count)]

    def _variables(self, encoded: Encoded) -> Array:
        """Each sample and the physics' forecast, within ±1: [samples * dim, batch]."""
        samples = self.encoding.embedding.vector(encoded.window)
        if encoded.predicted is not None:
            samples = np.hstack([samples, encoded.predicted])
        scaled = (samples.reshape(len(samples), -1, len(self.centre)) - self.centre) / self.radius
        return np.ascontiguousarray(scaled.reshape(len(samples), -1).T)

    def _find_components(self, variables: Array) -> None:
        self.components, self.component_centre = np.zeros((0, 0)), variables.mean(axis=1)[:, None]
        if self.reach == "all":
            centred = variables - self.component_centre
            count = self._library(len(self.centre))[0].dim
            axes = np.linalg.svd(np.linalg.qr(centred.T, mode="r"))[2][:count]
            extents = np.abs(axes @ centred).max(axis=1, keepdims=True)
            self.components = axes.copy("C") / np.maximum(extents, 1e-9 * extents.max())

    def _terms(self, encoded: Encoded) -> Array:
        *_, terms = self._cascade(encoded)
        return terms.T

    def _cascade(self, encoded: Encoded) -> Iterator[Array]:
        """The features [width, batch] of each stage, and then those of the readout."""
        dim, variables, stages = len(self.centre), self._variables(encoded), self.stages or 0
        recent = 1 + bool(self.physics)  # the latest sample, and the physics' forecast
        latest, newest = encoded.window[:, -1], variables[-recent * dim :]
        reach = self.reach if isinstance(self.reach, int) else 0
        rough = _polynomial(recent, dim, 2, reach)
        # Rows: 1, the inputs, each stage's products, and then the library.
        inputs, added = 1 + encoded.inputs.shape[1], (1 + recent) * dim
        terms = np.empty((self.width(dim), len(latest)))
        terms[0], terms[1:inputs] = 1, encoded.inputs.T
        forecast = latest if encoded.predicted is None else encoded.predicted
        for stage in range(stages):
            filled = inputs + stage * added
            features = np.vstack([terms[:1], terms[inputs - recent * dim : filled]])
            if stage or not self.physics:  # a hybrid's first correction is linear
                squares = np.empty((rough.count, len(latest)))
                rough.write(newest, squares)
                features = np.vstack([features, squares])
            yield features
            refined = self.encoding.decode(encoded, features.T @ self.stage_weights[stage])
            if stage == len(self.stage_scales):
                seen = (refined - forecast) / self.radius
                self.stage_scales.append(float(np.std(seen)) or 1.0)
                self.stage_bounds[stage] = _STAGE_SLACK * np.abs(seen).max() or np.inf
            bound = self.stage_bounds[stage] * self.radius
            refined = np.clip(refined, forecast - bound, forecast + bound)
            change, forecast = refined - forecast, refined
            unit = self.radius * self.stage_scales[stage]
            products = [change / unit * (v - self.centre) / self.radius for v in (latest, forecast)]
            if encoded.predicted is not None:
                nudged = encoded.window.copy()
                nudged[:, -1] += change / 2
                products.append((self.encoding.predict(nudged) - encoded.predicted) / unit)
            terms[filled : filled + added] = np.hstack(products).T
        if self.reach == "all":
            variables = self.components @ (variables - self.component_centre)
        rows = terms[inputs + stages * added :]
        for group in self._library(dim):
            group.write(variables[: group.samples * group.dim], rows[: group.count])
            variables, rows = variables[group.samples * group.dim :], rows[group.count :]
        yield terms

    def _denoised(self, train: Series) -> Series:
        if not self.model_error:
            return train
        return replace(train, values=filtering.smooth(train.values), filled=None)

    def _start_filter(self, train: Series) -> None:
        self.noise = filtering.noise_level(train.values) * train.values.std(axis=0)
        self.filter_steps = filtering.filter_length(train) if self.noise.any() else 0

    def _choose_filter(self, train: Series, level: float) -> None:
        """Tune one model on the series as it is and one on a smoothed copy, and keep the better."""
        validation = Validation(train, min(self.horizon, _FILTER_TRIAL_STEPS), effort=40_000)
        search = self.search | {
            "work": self.searcher.work / 8,
            "patience": self.searcher.patience // 2 + 1,
        }
        most, outcomes = min(self.most_features, len(train) // 20), []  # noise limits the weights
        for errors in ([0.0], self.model_errors):
            model = replace(self, model_error=errors[0], search=search, most_features=most)
            # Smoothing lets each sample know a little of the next, which must earn nothing.
            model.error_floor = level
            model.settle(train)
            with reporting(None):
                model.fit(validation.fit)
            for model.model_error in errors:
                outcomes.append((validation.losses(model)[0], model.model_error, model))
        _, error, best = min(outcomes, key=lambda outcome: outcome[0])
        vars(self).update(best.reasons.get("chosen", {}), ridge=best.ridge, model_error=error)
        self.reasons |= best.reasons | {"model_error": error}


_polynomial = lru_cache(maxsize=16)(Polynomial)
