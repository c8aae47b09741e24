"""Nonlinear vector autoregression (Gauthier et al. 2021): a linear map of polynomial terms."""

from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal, Self, cast

from annotated_types import Interval

from chaosbench.data.scaling import Scaler
from chaosbench.data.series import Series
from chaosbench.estimation.ensemble import Filter
from chaosbench.estimation.noise import denoised, filter_for, noise_level
from chaosbench.models.encoding import Encoding, Layout
from chaosbench.models.examples import Examples
from chaosbench.models.features.library import Library
from chaosbench.models.features.terms import Terms, parameter_order
from chaosbench.models.method import Fit
from chaosbench.models.noisy import Stages, can_smooth, check_smoothing, smoothed_fit
from chaosbench.models.readout import Readout
from chaosbench.models.regressors.linear_map import LinearMap
from chaosbench.runtime.progress import past_soft_limit, reporting
from chaosbench.selection.search import GAIN, search
from chaosbench.selection.validation import SHORT, Validation
from chaosbench.typedefs import Arrays, Count, Natural, NonNegative

_FILTER_TRIAL_STEPS, _FILTER_EFFORT = 400, 40_000
_STAGES = 2  # of smoothing, beyond which a polynomial fits its own errors
_NOISY_WORK = 1 / 8  # of a search's, for each of the two on a noisy series
_ROWS_FOR_A_WEIGHT, _NOISY_ROWS_FOR_A_WEIGHT = 3, 20


@dataclass(frozen=True, kw_only=True)
class NVAR(Readout):
    """A linear map of a Library, whose Terms say what `degree`, `reach`, `stages` and `coupling`
    mean.

    With a `model_error` above 0 the series is taken as noisy: the fit is to a smoothed copy, and
    each forecast starts from the ensemble filter's estimate, with that error for each step
    as a share of the noise. That many stages of `smoothing` (noisy.py) may then follow.
    """

    degree: Annotated[int, Interval(ge=1, le=200)] | None
    reach: Natural | Literal["all"] | None
    stages: Annotated[int, Interval(ge=0, le=10)] | None
    coupling: Annotated[int, Interval(ge=0, le=3)] | None
    model_error: NonNegative | None
    model_errors: list[NonNegative]
    most_features: Count
    mixed_features: Count
    smoothing: Stages | None = 0

    @property
    def is_open(self) -> bool:
        return super().is_open or self.model_error is None or self.smoothing is None

    def suited_to(self, train: Series) -> Self:
        method = super().suited_to(train)
        return method if method.season or train.roles.inputs else replace(method, coupling=0)

    def check(self, train: Series) -> None:
        super().check(train)
        check_smoothing(self.smoothing, train, self.layout.memory)

    def terms(self, train: Series, layout: Layout | None = None) -> Terms:
        parameters = train.parameters if self.input_dimension else train.parameters[:0]
        return Terms(
            layout or self.layout,
            train.dim,
            self.degree or 2,
            self.reach or 0,
            self.stages or 0,
            self.mixed_features,
            self.coupling or 0,
            tuple(parameters.tolist()),
            parameter_order(train) if parameters.any() else 0,
        )

    def width(self, train: Series) -> int:
        return self.terms(train).width

    def touchy(self, train: Series) -> range:
        return self.terms(train).staged

    def worth_trying(self, train: Series) -> bool:
        most = min(self.most_features, len(train) // _ROWS_FOR_A_WEIGHT)
        return self.width(train) <= most and super().worth_trying(train)

    def identity(self, train: Series) -> tuple[Any, ...]:
        terms, delay = self.terms(train), self.delay if self.dimension != 1 else 1
        counts = (group.count for group in terms.groups)
        driven = self.input_dimension, len(terms.products)
        return self.dimension, delay, self.stages, self.jitter, self.degree, *driven, *counts

    def features(self, examples: Examples) -> Library:
        return Library.fit(self.terms(examples.train, examples.encoding.layout), examples)

    def parts(
        self, encoding: Encoding, features: Arrays, regressor: Arrays
    ) -> tuple[Library, LinearMap]:
        return Library.restored(features, encoding), LinearMap.restored(regressor)

    def with_settings(self, train: Series) -> Self:
        method = self
        if self.model_error is None:
            level = noise_level(train)
            method = self._with_filter(train, level) if level else replace(self, model_error=0.0)
        plain = replace(method, smoothing=0)
        plain = Readout.with_settings(plain, plain._denoised(train)) if plain.is_open else plain
        stages = plain._best_smoothing(train) if self.smoothing is None else self.smoothing
        return replace(plain, smoothing=stages)

    def fit(self, train: Series) -> Fit:
        fit = super().fit(self._denoised(train))
        if self.model_error:
            found = _filter(train, self.model_error, fit.fitted.least_history)
            fit = fit._replace(fitted=replace(fit.fitted, filter=found))
        return smoothed_fit(fit.method, fit, train, self.smoothing or 0)

    def _best_smoothing(self, train: Series) -> int:
        if self.physics or past_soft_limit() or len(train) >= SHORT:
            return 0
        if not can_smooth(train, self.layout.memory):
            return 0
        validation = Validation(train, min(self.horizon, _FILTER_TRIAL_STEPS))
        with reporting(None):
            first = self.fit(validation.fit)
            later = smoothed_fit(first.method, first, validation.fit, _STAGES)
        return _STAGES * (validation.loss(later.fitted) < GAIN * validation.loss(first.fitted))

    def _denoised(self, train: Series) -> Series:
        return denoised(train) if self.model_error else train

    def _with_filter(self, train: Series, level: float) -> Self:
        """Tune one model on the series as it is and one on a smoothed copy, and keep the better."""
        validation = Validation(train, min(self.horizon, _FILTER_TRIAL_STEPS), _FILTER_EFFORT)
        brief = {
            "work": self.ladders.work * _NOISY_WORK,
            "patience": self.ladders.patience // 2 + 1,
        }
        # Smoothing lets each sample know a little of the next, which must earn nothing.
        trial = replace(
            self,
            search=self.search | brief,
            most_features=min(self.most_features, len(train) // _NOISY_ROWS_FOR_A_WEIGHT),
            error_floor=level,
        )
        options = []
        for errors in ([0.0], self.model_errors):
            method = replace(trial, model_error=errors[0], smoothing=0).with_settings(train)
            with reporting(None):
                fit = method.fit(validation.fit)
            options += [(error, fit) for error in errors]

        def loss(option: tuple[float, Fit]) -> float:
            error, (_, fitted, _) = option
            filtered = fitted.filter and replace(fitted.filter, error=error * fitted.filter.noise)
            return validation.loss(replace(fitted, filter=filtered))

        error, fit = search(options, loss, "filter", len(options), all_of_them=True)[0][1]
        best = cast(Readout, fit.method)
        chosen = best.reasons.get("chosen", {})
        method = replace(self, **chosen, chosen_ridge=best.ridge, model_error=error)
        return method.noting(**best.reasons, model_error=error)


def _filter(train: Series, model_error: float, memory: int) -> Filter | None:
    """None for a series without noise."""
    noise = noise_level(train) * Scaler.fit(train.values).spread
    return filter_for(train, noise, model_error * noise, memory) if noise.any() else None
