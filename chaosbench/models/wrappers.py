"""Models that learn in other coordinates: without a drift, or with angles on a circle."""

from abc import abstractmethod
from collections.abc import Collection
from copy import copy
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from chaosbench.data.angles import unwrapped, wrapped
from chaosbench.data.gaps import interpolated
from chaosbench.data.scaling import Scaler
from chaosbench.data.series import Series
from chaosbench.dynamics.draws import Draws
from chaosbench.dynamics.forecaster import FitRecord, Forecaster, called, recorded_fit
from chaosbench.dynamics.physics import Physics
from chaosbench.estimation.drift import Drift
from chaosbench.typedefs import Array, Arrays, Flags


@dataclass
class Wrapper(Forecaster):
    """A `model` that is fitted to the `transformed` record. It is given each history `inward`, and
    its forecast is taken `outward` again."""

    model: Forecaster

    batched = reads_gaps = True

    @abstractmethod
    def transformed(self, train: Series) -> Series: ...

    @abstractmethod
    def inward(self, history: Array) -> Array: ...

    @abstractmethod
    def outward(self, history: Array, forecast: Array) -> Array: ...

    def __post_init__(self) -> None:
        self.yields_to_fallback |= self.model.yields_to_fallback
        self.reads_short_histories = self.model.reads_short_histories

    def __copy__(self) -> Self:
        """A fit of the copy must not reach this one's model."""
        return replace(self, model=copy(self.model))

    @property
    def context(self) -> int:
        return self.model.context

    @property
    def least_history(self) -> int:
        return self.model.least_history + self.context - self.model.context

    @property
    def needs(self) -> Collection[str]:
        return self.model.needs

    def check(self, train: Series) -> None:
        self.model.check(self.transformed(train))

    def choose_settings(self, train: Series) -> None:
        self.model.choose_settings(self.transformed(train))

    def fit(self, train: Series) -> FitRecord:
        return recorded_fit(self.model, self.transformed(train))

    def rehearsals(self, train: Series) -> int:
        return self.model.rehearsals(train)

    def forecast(self, history: Array, steps: int, drive: Array | None = None) -> Array:
        with np.errstate(all="ignore"):
            return self.outward(history, called(self.model, self.inward(history), steps, drive))

    def sampled(
        self, history: Array, steps: int, drive: Array | None, draws: Draws
    ) -> Array | None:
        inner = self.inward(history)
        drive = None if drive is None else drive[:, -inner.shape[1] - steps :]
        if (members := self.model.sampled(inner, steps, drive, draws)) is None:
            return None
        flat = members.reshape(-1, *members.shape[2:])
        flat = self.outward(history.repeat(draws.members, axis=0), flat)
        return flat.reshape(*members.shape[:3], -1)

    def state(self) -> Arrays:
        return self.model.state()

    def restore(self, state: Arrays) -> None:
        self.model.restore(state)


@dataclass
class Detrended(Wrapper):
    """Learns and forecasts the departures of a `drift`. Those of a straight line are a `constant`,
    which leaves the model nothing to learn."""

    drift: Drift
    constant: Array | None = None

    yields_to_fallback = True

    @property
    def context(self) -> int:
        return self.model.context + self.drift.window

    @property
    def least_history(self) -> int:
        return super().least_history if self.constant is None else self.context

    @property
    def needs(self) -> Collection[str]:
        return self.model.needs if self.constant is None else ()

    def transformed(self, train: Series) -> Series:
        return self.drift.departures_of(train)

    def inward(self, history: Array) -> Array:
        return self.drift.departures(history)

    def outward(self, history: Array, forecast: Array) -> Array:
        return self.drift.levels(history, forecast)

    def choose_settings(self, train: Series) -> None:
        if Scaler.fit(self.transformed(train).values).spread.any():
            super().choose_settings(train)

    def fit(self, train: Series) -> FitRecord:
        departures = self.transformed(train)
        if not Scaler.fit(departures.values).spread.any():
            self.constant = departures.interpolated().values[-1]
            return FitRecord()
        record = recorded_fit(self.model, departures)
        record.facts["detrended"] = {
            "variables": [train.names[at] for at in np.flatnonzero(self.drift.drifts)],
            "logged": [train.names[at] for at in np.flatnonzero(self.drift.logged)],
            "window": self.drift.window,
        }
        return record

    def forecast(self, history: Array, steps: int, drive: Array | None = None) -> Array:
        if self.constant is None:
            return super().forecast(history, steps, drive)
        with np.errstate(all="ignore"):
            return self.outward(history, np.tile(self.constant, (len(history), steps, 1)))

    def sampled(
        self, history: Array, steps: int, drive: Array | None, draws: Draws
    ) -> Array | None:
        return super().sampled(history, steps, drive, draws) if self.constant is None else None

    def state(self) -> Arrays:
        return super().state() if self.constant is None else {"constant": self.constant}

    def restore(self, state: Arrays) -> None:
        if "constant" in state:
            self.constant = state["constant"]
        else:
            super().restore(state)


@dataclass(frozen=True, eq=False)
class Circle:
    """Each of the `angles` [dim] becomes its sine, and its cosine is added after the variables."""

    angles: Flags

    def embed(self, values: Array) -> Array:
        sines = np.where(self.angles, np.sin(values), values)
        return np.concatenate([sines, np.cos(values[..., self.angles])], axis=-1)

    def project(self, embedded: Array) -> Array:
        values, cosines = np.split(embedded, [len(self.angles)], axis=-1)
        values = values.copy()
        values[..., self.angles] = np.arctan2(values[..., self.angles], cosines)
        return values

    def carry(self, physics: Physics) -> Physics:
        """The same equations, in these coordinates."""

        def step(history: Array, drive: Array) -> Array:
            return self.embed(physics.step(unwrapped(self.project(history), self.angles), drive))

        return replace(physics, function=step)


@dataclass
class OnCircle(Wrapper):
    """Learns angles on the `circle`, where a whole turn changes nothing."""

    circle: Circle

    def transformed(self, train: Series) -> Series:
        added = {name: f"cos({name})" for name in train.names if name in train.roles.angles}
        targets = train.roles.targets
        targets += tuple(cosine for name, cosine in added.items() if name in targets)
        return replace(
            train,
            values=self.circle.embed(train.values),
            names=(*train.names, *added.values()),
            grid=None,
            roles=replace(train.roles, angles=(), targets=targets),
        )

    def inward(self, history: Array) -> Array:
        return self.circle.embed(history)

    def outward(self, history: Array, forecast: Array) -> Array:
        path = [interpolated(history)[:, -1:], self.circle.project(forecast)]
        return unwrapped(np.concatenate(path, axis=1), self.circle.angles)[:, 1:]

    def close_gaps(self, history: Array, drive: Array) -> Array:
        near = interpolated(history)
        closed = self.circle.project(self.model.close_gaps(self.circle.embed(history), drive))
        closed = wrapped(closed, self.circle.angles, near - np.pi)
        return np.where(np.isnan(history), closed, history)
