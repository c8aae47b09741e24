"""A model that learns the square root or the logarithm of what is never negative."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from chaosbench.data.scaling import Scaler
from chaosbench.data.series import Series
from chaosbench.data.usable import well_preceded
from chaosbench.dynamics.forecaster import FitRecord
from chaosbench.models.wrappers import Wrapper
from chaosbench.runtime.progress import reporting
from chaosbench.training.evidence import Scales
from chaosbench.typedefs import Array, Arrays

_POWERS = (1.0, 0.5, 0.0)
_OFFSET = 0.05  # of the mean, which keeps the logarithm of 0 finite
_ROWS, _VALUES, _LAGS = 400, 24, 8  # of the Gaussian process that judges them
_MOST_VARIABLES = 24
_CLEAR = 12.0  # a fall in -2 ln of the evidence


@dataclass(frozen=True, eq=False)
class Power:
    """x becomes (x + offset)^power, or for a power of 0 its logarithm (Box and Cox 1964). Both are
    [dim], and a variable that stays as it is has 0 and 1. Below 0 the curve goes on as its tangent,
    so that a later value there is not lost."""

    powers: Array
    offsets: Array

    @classmethod
    def of(cls, power: float, train: Series) -> Self:
        """For the variables that are never negative, and fall below half of their greatest."""
        low, high = np.fmin.reduce(train.values), np.fmax.reduce(train.values)
        own = (low >= 0) & (2 * low < high) & (power != 1)
        room = _OFFSET * Scaler.fit(train.values).mean
        offsets = np.maximum(room - low, room / 5)
        return cls(np.where(own, power, 1.0), np.where(own, offsets, 0))

    @classmethod
    def best(cls, train: Series) -> Self:
        """That under which a small Gaussian process finds the next samples likeliest."""
        options = [cls.of(power, train) for power in _POWERS]
        if (options[-1].powers == 1).all() or train.dim > _MOST_VARIABLES or len(train) < 50:
            return options[0]
        lags = max(1, min(_LAGS, _VALUES // train.dim, train.shortest_history))
        rows = np.flatnonzero(well_preceded(train, lags, lags))
        rows, closed = np.random.default_rng(0).permutation(rows)[:_ROWS], train.interpolated()
        inputs = train.drive_around(rows, lags, 1)[..., 1:].reshape(len(rows), -1)

        def score(option: Power) -> float:
            past = option.lift(closed.histories(rows, lags)).reshape(len(rows), -1)
            past, labels = np.hstack([past, inputs]), option.lift(closed.values[rows])
            own, scaler = option.powers, Scaler.fit(labels)
            if not scaler.spread[options[-1].powers != 1].all():
                return np.inf
            with reporting(None):
                fit = Scales.fit(Scaler.fit(past).scale(past), scaler.scale(labels))
            slopes = option.slopes(closed.values[rows])
            sizes = np.log(np.where(scaler.spread > 0, scaler.spread, 1) / slopes).sum()
            return float(fit.score * labels.size + 2 * sizes + _CLEAR * (own != 1).any())

        return min(options, key=score)

    def lift(self, values: Array) -> Array:
        lifted = np.array(values)
        for at in np.flatnonzero(self.powers != 1):
            own, power = values[..., at], self.powers[at]
            shifted = np.maximum(own, 0) + self.offsets[at]
            curve = shifted**power if power else np.log(shifted)
            lifted[..., at] = curve + np.minimum(own, 0) * self.slopes(0)[at]
        return lifted

    def lower(self, lifted: Array) -> Array:
        values, zeros = np.array(lifted), self.lift(np.zeros(len(self.powers)))
        for at in np.flatnonzero(self.powers != 1):
            own, power = np.maximum(lifted[..., at], zeros[at]), self.powers[at]
            curve = (own ** (1 / power) if power else np.exp(own)) - self.offsets[at]
            values[..., at] = curve + (lifted[..., at] - own) / self.slopes(0)[at]
        return values

    def slopes(self, values: Array | float) -> Array:
        """Of `lift`, at `values` that are not negative."""
        bases = np.where(self.powers == 1, 1, values + self.offsets)
        return np.where(self.powers, self.powers, 1) * bases ** (self.powers - 1)


@dataclass
class Powered(Wrapper):
    """Where no `power` is given, the best is chosen on the first series that it gets."""

    power: float | None
    transform: Power | None = None

    def transformed(self, train: Series) -> Series:
        if self.transform is None:
            self.transform = (
                Power.best(train) if self.power is None else Power.of(self.power, train)
            )
        return replace(train, values=self.transform.lift(train.values))

    def check(self, train: Series) -> None:
        self.model.check(train)

    def inward(self, history: Array) -> Array:
        assert self.transform
        return self.transform.lift(history)

    def outward(self, history: Array, forecast: Array) -> Array:
        assert self.transform
        return self.transform.lower(forecast)

    def fit(self, train: Series) -> FitRecord:
        record = super().fit(train)
        assert self.transform
        pairs = zip(train.names, self.transform.powers.tolist(), strict=True)
        record.facts["powers"] = {name: power for name, power in pairs if power != 1}
        return record

    def close_gaps(self, history: Array, drive: Array) -> Array:
        closed = self.outward(history, self.model.close_gaps(self.inward(history), drive))
        return np.where(np.isnan(history), closed, history)

    def state(self) -> Arrays:
        assert self.transform
        return super().state() | {
            "power": np.array([self.transform.powers, self.transform.offsets])
        }

    def restore(self, state: Arrays) -> None:
        self.transform = Power(*state["power"])
        super().restore(state)
