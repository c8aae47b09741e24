"""What the models that fit equations share: a fitted law, and the filter that starts it."""

import json
from abc import abstractmethod
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from chaosbench.data.series import Series
from chaosbench.data.task import Split, Task, Yardstick, possible_starts
from chaosbench.dynamics.forecaster import FitRecord, Forecaster, Predictor, forecast_apart
from chaosbench.dynamics.rollout import State, no_drive, rollout
from chaosbench.equations.binding import bind
from chaosbench.equations.law import Law
from chaosbench.equations.text import as_text, from_text
from chaosbench.errors import ChaosbenchError, UnsuitableError
from chaosbench.estimation.analogues import Analogues
from chaosbench.estimation.annealing import annealed, rebalanced
from chaosbench.estimation.calibration import (
    Calibration,
    judged,
    restarted,
    taken_as_exact,
)
from chaosbench.estimation.ensemble import Filter
from chaosbench.estimation.findings import Findings, recorded
from chaosbench.estimation.outliers import FAR, without_outliers
from chaosbench.estimation.record import Prior, Record, as_viewed
from chaosbench.estimation.smoother import noise_share
from chaosbench.estimation.spectrum import lyapunov_spectrum
from chaosbench.estimation.starting import guessed
from chaosbench.estimation.tuning import tuned
from chaosbench.runtime.machine import require_memory
from chaosbench.runtime.progress import reporting
from chaosbench.runtime.threads import thread_limit
from chaosbench.typedefs import Array, Arrays, part, prefixed

_WIDEST = 320  # states in a window and the sample after it
_MEMBERS = 40
_STEPS, _LYAPUNOV_TIMES = (100, 400), 9  # that the filter reads
_FILTER_WORK = 1.5e4  # steps times states
_FRUGAL = 16, 120  # members and steps, for a law that is slow
_STARTS, _CLEANINGS = 24, 2


@dataclass(frozen=True, eq=False)
class Tracked(Predictor):
    """Forecasts by the law of the `view`, from the state that the `filter` finds in a history.
    `scale` [size] is how much each state varies."""

    view: Analogues
    filter: Filter
    scale: Array

    batched = True

    @classmethod
    def of(cls, found: Calibration, train: Series, exponent: float | None, thorough: bool) -> Self:
        """The filter reads as far back as errors grow, by the law's largest `exponent`."""
        record, estimate, law = found.fit.record, rebalanced(found.fit), found.law
        steps = _LYAPUNOV_TIMES / (exponent * law.dt) if exponent and exponent > 0 else np.inf
        steps = int(min(np.clip(steps, *_STEPS), _FILTER_WORK / law.size))
        members, steps = _FRUGAL if law.is_slow else (_MEMBERS, steps)
        first = Filter(
            steps=max(law.memory + 1, min(max(steps, 3 * law.memory), len(train) - 2)),
            noise=estimate.noise,
            error=estimate.error,
            members=max(members, law.size + 1),
            inflation=1.0,
            passes=1,
        )
        view, unit = Analogues.of(record, estimate), noise_share(record, estimate) * estimate.scale
        chosen = tuned(
            first,
            law,
            view,
            record.series,
            law.memory,
            unit,
            passes=thorough and not law.is_slow,
        )
        return cls(view, chosen, estimate.scale)

    @property
    def law(self) -> Law:
        return self.view.law

    @property
    def context(self) -> int:
        return self.filter.steps

    @property
    def needs(self) -> Collection[str]:
        return self.law.needs

    def close_gaps(self, history: Array, drive: Array) -> Array:
        return history

    def forecast(self, history: Array, steps: int, drive: Array | None = None) -> Array:
        law, history = self.law, history[:, -self.context :]
        length = history.shape[1]
        drive = no_drive(len(history), length + steps) if drive is None else drive
        drive = drive[:, -length - steps :]
        with np.errstate(all="ignore"):
            window = self.filter.estimate(
                law, self.view, as_viewed(history, law), drive, law.memory
            )
            states = rollout(law, State(window), drive[:, length - law.memory :])
            return law.columns(states, drive[:, length:])

    def estimate(self, series: Series) -> Array:
        """The states behind a `series`, by the smoother: [time, size]."""
        law = self.law
        if len(series) <= law.memory + 1:
            raise ChaosbenchError(f"the record has {len(series)} samples.\nGive a longer one.")
        needed = 40 * len(series) * law.size**2 * (law.memory + 1)
        require_memory(needed, "the smoother", "Give a shorter record.")
        record, middle = Record.of(series, law), self.view.known.mean(axis=(0, 1))
        record.__dict__["spread"] = self.view.spread
        prior = Prior.of(law, np.ones(len(law.values))).held()
        with np.errstate(all="ignore"), thread_limit(1):
            first = replace(guessed(record, law, middle), scale=self.scale)
            fit = annealed(record, restarted(record, first, middle), prior)
            return judged(fit, prior).fit.estimate.states


@dataclass(kw_only=True)
class Mechanistic(Forecaster):
    """Fits a law to the training part with the smoother. Equations that are text are saved with the
    model, and any others must be given again as the `law`."""

    law: Law | None
    horizon: int

    _tracked: Tracked | None = field(default=None, init=False)
    _bound_to: dict[str, Any] = field(default_factory=dict, init=False)

    batched = reads_gaps = reads_short_histories = True

    @abstractmethod
    def calibration(self, train: Series) -> tuple[Calibration, list[str] | None]:
        """The fit and, if terms were sought, the parameters of those that were found."""

    @property
    def tracked(self) -> Tracked:
        assert self._tracked is not None, "the model has been neither fitted nor restored"
        return self._tracked

    @property
    def context(self) -> int:
        return self._tracked.context if self._tracked else 1

    @property
    def least_history(self) -> int:
        return self.tracked.law.memory + 1

    @property
    def needs(self) -> Collection[str]:
        return self.tracked.needs

    def check(self, train: Series) -> None:
        if not (law := self.law):
            return
        if (width := law.size * (law.memory + 1)) > _WIDEST:
            raise UnsuitableError(
                f"a step of the equations joins {width:,} values, and the smoother's limit is "
                f"{_WIDEST}.\nGive fewer states or a shorter delay, or use model=hybrid_nvar."
            )
        if (longest := len(train.longest_trial())) < 2 * law.memory + 3:
            raise ChaosbenchError(
                f"the equations read {law.memory} samples, and the longest trial has {longest} to "
                "train on.\nGive longer trials."
            )
        for at in np.flatnonzero(law.logged & (train.values <= 0).any(axis=0)):
            raise ChaosbenchError(
                f"{train.names[at]} is not always positive, so its errors cannot be relative.\n"
                "Leave it out of `relative`."
            )

    def fit(self, train: Series) -> FitRecord | None:
        # The smoother's matrices are small, and a second thread only slows them.
        with np.errstate(all="ignore"), thread_limit(1):
            (found, terms), gaps = self.calibration(train), np.isnan(train.values).sum()
            for _ in range(_CLEANINGS):  # the largest outliers may hide smaller ones
                if (cleaner := without_outliers(train, found)) is None:
                    break
                train, (found, terms) = cleaner, self.calibration(cleaner)
            outliers = int(np.isnan(train.values).sum() - gaps)
            spectrum = lyapunov_spectrum(found.fit.record, found.fit.estimate)
            exponent = spectrum.exponents[0] if spectrum else None
            self._follow(found, train, exponent)
            if found.residuals.outcome != "fitted" and (exact := taken_as_exact(found)):
                other = Tracked.of(exact, train, exponent, thorough=False)
                if _error(other, train, self.horizon) < _error(
                    self.tracked, train, self.horizon
                ) or (found.residuals.outcome == "failed"):
                    found, self._tracked = exact, other
                    spectrum = lyapunov_spectrum(exact.fit.record, exact.fit.estimate)
            findings = Findings.of(found, terms, not self.law, spectrum, len(train))
            findings = replace(findings, outliers=outliers)
            if outliers or found.settled:
                self._tracked = replace(self.tracked, filter=replace(self.tracked.filter, gate=FAR))
        self.known_exponent = spectrum.exponents[0] if spectrum else None
        return recorded(findings, found)

    def forecast(self, history: Array, steps: int, drive: Array | None = None) -> Array:
        return self.tracked.forecast(history, steps, drive)

    def close_gaps(self, history: Array, drive: Array) -> Array:
        return history

    def state(self) -> Arrays:
        tracked, law = self.tracked, self.tracked.law
        statement = law.statement.with_values(law.values.tolist())
        text = {"equations": as_text(statement) if statement.is_text else None}
        own = {
            "law": np.frombuffer(json.dumps(self._bound_to | text).encode(), np.uint8),
            "values": law.values,
            "substeps": np.array(law.substeps),
            "tolerance": law.tolerance,
            "scale": tracked.scale,
        }
        view = prefixed("view.", tracked.view.state())
        return own | view | prefixed("filter.", tracked.filter.state())

    def restore(self, state: Arrays) -> None:
        self._bound_to = json.loads(state["law"].tobytes())
        text = self._bound_to.pop("equations")
        law = bind(from_text(text), **self._bound_to) if text else self.law
        assert law is not None, "its equations were not given"
        stepping = {"substeps": int(state["substeps"]), "tolerance": state["tolerance"]}
        law = replace(law, values=state["values"], **stepping)  # type: ignore[arg-type]
        view = Analogues(law, **part(state, "view."))
        self._tracked = Tracked(view, Filter.restored(part(state, "filter.")), state["scale"])

    def _follow(
        self, found: Calibration, train: Series, exponent: float | None, thorough: bool = True
    ) -> None:
        self._bound_to = {"columns": train.names, "inputs": train.roles.inputs, "dt": train.dt}
        with reporting(None):
            self._tracked = Tracked.of(found, train, exponent, thorough)


def _error(model: Tracked, train: Series, horizon: int) -> float:
    """The mean squared error of forecasts from all over the training part. Both rivals have the
    same few parameters, so none of it need be held back."""
    split, series = Split([slice(0, len(train))], train.spans), train
    spans = split.forecastable(series)
    steps = max(1, min(horizon, max(span.stop - span.start for span in spans) // 2))
    if not len(rows := possible_starts(series, spans, steps)):
        return np.inf
    starts = rows[np.unique(np.linspace(0, len(rows) - 1, _STARTS).astype(int))]
    task = Task(series, series, split, starts, steps, Yardstick.of(series, "variable"))
    with reporting(None):
        forecast = forecast_apart(
            model, task.histories(model.context), steps, task.drive(model.context)
        )
    return float(np.nanmean(np.minimum(task.squared_errors(forecast), 2)))
