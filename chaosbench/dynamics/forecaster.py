"""The interface of a model, and how any model is fitted and asked for forecasts."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator
from contextlib import nullcontext
from copy import copy
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from chaosbench.data.gaps import interpolated
from chaosbench.data.series import Series
from chaosbench.dynamics.draws import Draws
from chaosbench.dynamics.rollout import Hidden, State, no_drive, rollout
from chaosbench.errors import ChaosbenchError
from chaosbench.runtime.progress import reporting, track
from chaosbench.typedefs import Array, Arrays

Step = Callable[..., Array]

TIME, INPUTS = "time", "inputs"
RUN_UP = 32  # samples before a model's context, over which it can close gaps by its own steps

_FAR = 2  # times a history's range: beyond it, a model's value for a gap is not taken


@dataclass
class FitRecord:
    """What a fit leaves for the run directory: rows of training.csv, facts for metrics.json,
    rows of aicg.csv, the text of equations.yaml, and `samples` of the fit for a figure. A fit that
    is not to be used says what its `failure` is."""

    training: list[dict[str, float]] = field(default_factory=list)
    facts: dict[str, Any] = field(default_factory=dict)
    candidates: list[dict[str, Any]] = field(default_factory=list)
    equations: str | None = None
    samples: Arrays = field(default_factory=dict)
    failure: str | None = None


class Predictor(ABC):
    """Forecasts from histories. It never sees their futures."""

    if TYPE_CHECKING:

        @property
        def context(self) -> int:
            """How many past samples `forecast` is given."""
            return 100

        @property
        def needs(self) -> Collection[str]:
            """Which of TIME and INPUTS it reads. With any, `forecast` is also given the `drive`
            [starts, context + steps, 1 + inputs]."""
            return ()

    else:  # so that a model may assign them, as well as compute them
        context, needs = 100, ()

    # Whether `forecast` may be given many starts at once. A later history holds an earlier one's
    # future, so each row of the result must then depend on that row of the histories alone.
    batched = False

    # Whether the guard may replace a forecast from a level at which the model is seen to fail.
    yields_to_fallback = False

    # Whether a history of `least_history` samples will do, where the context is longer.
    reads_short_histories = False

    # The largest Lyapunov exponent, where the fit has found it.
    known_exponent: float | None = None

    @abstractmethod
    def forecast(self, history: Array, steps: int) -> Array:
        """[starts, time, dim] -> [starts, steps, dim], in physical units."""

    @property
    def least_history(self) -> int:
        """How much of the context must be true samples. The rest only warms the model up."""
        return self.context

    def close_gaps(self, history: Array, drive: Array) -> Array:
        """A `history` [starts, time, dim] that has NaN, as `forecast` is to be given it."""
        return interpolated(history)

    def sampled(
        self, history: Array, steps: int, drive: Array | None, draws: Draws
    ) -> Array | None:
        """Its own ensemble [starts, members, steps, dim], if it has one. A user's class supplies
        that as `ensemble(history, steps, members)`, with the drive last if it `needs` one."""
        if not callable(own := getattr(type(self), "ensemble", None)):
            return None
        members = np.asarray(
            own(self, history, steps, draws.members, *[drive] * (drive is not None))
        )
        if members.shape != (expected := (len(history), draws.members, steps, history.shape[2])):
            raise ChaosbenchError(
                f"the model's ensemble has the shape {members.shape}.\n"
                f"It must be [starts, members, steps, dim], here {expected}."
            )
        return members.astype(float)


class Forecaster(Predictor):
    """Learns from the training part, and then forecasts."""

    # Whether the training part may have NaN. Otherwise its gaps are interpolated.
    reads_gaps = False

    def check(self, train: Series) -> None:
        """Raise ChaosbenchError, before any work, if this model cannot be fitted to `train`."""

    def choose_settings(self, train: Series) -> None:
        """Choose any settings that are left open, for this and for later fits."""

    @abstractmethod
    def fit(self, train: Series) -> FitRecord | None: ...

    def rehearsals(self, train: Series) -> int:
        """On how many quarters of `train` its ensemble is calibrated by a fit to the other three.
        With 0 the fit to all of it will do, since that errs there as it does anywhere."""
        return 1

    def state(self) -> Arrays:
        """What the fit learned: by default, every attribute that is a number or an array."""
        kinds = np.ndarray | np.generic | float | int
        found = {key: np.asarray(v) for key, v in vars(self).items() if isinstance(v, kinds)}
        return {key: value for key, value in found.items() if value.dtype.kind in "biuf"}

    def restore(self, state: Arrays) -> None:
        """Take on a saved `state` in place of a fit."""
        vars(self).update({key: v if v.ndim else v.item() for key, v in state.items()})


class Stepper(Forecaster):
    """A user's model that predicts one sample at a time and is fed its own predictions."""

    @property
    def memory(self) -> int:
        """How many of the latest samples one step reads."""
        return self.context

    @abstractmethod
    def begin(self, history: Array) -> Step:
        """Warm up on `history`, and return the step [starts, memory, dim] -> [starts, dim]. If
        the model `needs` a drive, the step is also given that of those samples and the next."""

    def forecast(self, history: Array, steps: int, drive: Array | None = None) -> Array:
        with np.errstate(all="ignore"):
            step, window = self.begin(history[:, -self.context :]), history[:, -self.memory :]
            length = window.shape[1] + steps
            known = no_drive(len(history), length) if drive is None else drive[:, -length:]
            return rollout(_Steps(step, drive is not None), State(window), known)


@dataclass(frozen=True)
class _Steps:
    step: Step
    driven: bool

    def advance(self, state: State, drive: Array) -> tuple[Array, Hidden]:
        return self.step(state.window, *[drive] * self.driven), None


class Dynamical(Predictor):
    """A Predictor that is a Dynamics: it forecasts by a rollout, and closes a gap in a history with
    the sample that it would have forecast there."""

    batched = True

    @abstractmethod
    def advance(self, state: State, drive: Array) -> tuple[Array, Hidden]: ...

    def start(self, history: Array, drive: Array) -> State:
        """The state at the end of a `history` [starts, context, dim] with that `drive`."""
        return State(history)

    def forecast(self, history: Array, steps: int, drive: Array | None = None) -> Array:
        history, drive = in_context(self, history, steps, drive)
        with np.errstate(all="ignore"):
            state = self.start(history, drive[:, :-steps])
            return rollout(self, state, drive[:, -state.window.shape[1] - steps :])

    def close_gaps(self, history: Array, drive: Array) -> Array:
        closed, context = interpolated(history).copy(), self.context
        low, high = closed.min(axis=1), closed.max(axis=1)
        low, high = low - _FAR * (high - low), high + _FAR * (high - low)
        if not np.isnan(history[:, context:]).any():
            return closed
        with np.errstate(all="ignore"):
            window, hidden = self.start(closed[:, :context], drive[:, :context])
            for now in range(context, history.shape[1]):
                first = now - window.shape[1]
                state = State(closed[:, first:now], hidden)
                own, hidden = self.advance(state, drive[:, first : now + 1])
                taken = np.isnan(history[:, now]) & (own >= low) & (own <= high)
                closed[:, now] = np.where(taken, own, closed[:, now])
        return closed


def in_context(
    model: Predictor, history: Array, steps: int, drive: Array | None
) -> tuple[Array, Array]:
    """As much of both as the `model` reads, to forecast that many `steps`."""
    history = history[:, -model.context :]
    length = history.shape[1] + steps
    return history, no_drive(len(history), length) if drive is None else drive[:, -length:]


def as_shown(model: Forecaster, train: Series) -> Series:
    """A copy of the training part that the `model` can read, and may change."""
    own = train.head(len(train))
    return own if model.reads_gaps else own.interpolated()


def is_built_in(model: Predictor) -> bool:
    return type(model).__module__.startswith("chaosbench.")


def twin(model: Forecaster, make: Callable[[], Forecaster]) -> Forecaster:
    """One to fit anew, which leaves the `model` as it is. Ours keep the settings that they chose.
    A user's may hold anything, so `make` builds another."""
    return copy(model) if is_built_in(model) else make()


def recorded_fit(model: Forecaster, train: Series) -> FitRecord:
    """A user's `fit` may return anything, such as the model itself."""
    record: object = model.fit(train if model.reads_gaps else train.interpolated())
    return record if isinstance(record, FitRecord) else FitRecord()


def called(model: Predictor, histories: Array, steps: int, drive: Array | None) -> Array:
    """The model's forecast, given the `drive` if it needs one. That ends with the last step."""
    known = _needed(model, drive, histories.shape[1] + steps)
    return np.asarray(
        model.forecast(histories.copy(), steps, *[known] * (known is not None)), dtype=float
    )


def _needed(model: Predictor, drive: Array | None, length: int) -> Array | None:
    if isinstance(model.needs, str) or not set(model.needs) <= {TIME, INPUTS}:
        raise ChaosbenchError(
            f"the model needs {model.needs!r}.\nWrite ({INPUTS!r},), ({TIME!r},) or both."
        )
    return drive[:, -length:].copy() if model.needs and drive is not None else None


def without_gaps(model: Predictor, histories: Array, drive: Array | None = None) -> Array:
    """The `histories`, with any gaps closed by the model. The `drive` begins where they do."""
    length = histories.shape[1]
    if not np.isnan(histories).any():
        return histories
    drive = no_drive(len(histories), length) if drive is None else drive[:, :length]
    return model.close_gaps(histories, drive)


def forecast_apart(
    model: Predictor, histories: Array, steps: int, drive: Array | None = None
) -> Array:
    """The forecasts [starts, steps, dim] from copies of `histories` [starts, time, dim], which may
    have gaps. The `drive` begins where they do.

    A model that is not `batched` gets them one at a time. If they are in the order of time, nothing
    that it has been given so far is later than the start that it is forecasting.
    """
    forecasts = []
    for batch, known in _batches(model, histories, steps, drive):
        with nullcontext() if model.batched else reporting(None):
            forecast = called(model, batch, steps, known)
        if forecast.shape != (expected := (len(batch), steps, batch.shape[2])):
            raise ChaosbenchError(
                f"the model's forecast has the shape {forecast.shape}.\n"
                f"It must be [starts, steps, dim], here {expected}."
            )
        forecasts.append(forecast if model.batched else forecast.copy())  # it may reuse its array
    return forecasts[0] if model.batched else np.concatenate(forecasts)


def sampled_apart(
    model: Predictor, histories: Array, steps: int, drive: Array | None, draws: Draws
) -> Array | None:
    """The same for its own ensemble [starts, members, steps, dim], if it has one."""
    found = []
    with reporting(None), np.errstate(all="ignore"):
        for batch, known in _batches(model, histories, steps, drive):
            known = _needed(model, known, batch.shape[1] + steps)
            if (members := model.sampled(batch.copy(), steps, known, draws)) is None:
                return None
            found.append(members)
    return found[0] if model.batched else np.concatenate(found)


def _batches(
    model: Predictor, histories: Array, steps: int, drive: Array | None
) -> Iterator[tuple[Array, Array | None]]:
    length = histories.shape[1]
    first = length - context_of(model, length)
    if np.isnan(histories[:, first:]).any():
        histories = without_gaps(model, histories, drive)
    each = [slice(at, at + 1) for at in range(len(histories))]
    for rows in [slice(None)] if model.batched else track(each, "starts"):
        yield histories[rows, first:], None if drive is None else drive[rows, : length + steps]


def context_of(model: Predictor, available: int) -> int:
    """The model's context, which it may have changed at any time, if there is that much past."""
    context = model.context
    if not isinstance(context, int | np.integer) or not 0 < context <= available:
        raise ChaosbenchError(
            f"the model's context is {context}, and {available} past samples are there to read.\n"
            f"Give it a longer series, or a context from 1 to {available}."
        )
    return int(context)
