"""A fitted law as a forecaster: a filter finds its state, and it runs on from there."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from chaosbench.data.series import Series
from chaosbench.data.task import Split, Task, Yardstick, possible_starts
from chaosbench.dynamics.draws import Draws
from chaosbench.dynamics.forecaster import Predictor, in_context
from chaosbench.dynamics.rollout import State, rollout
from chaosbench.equations.law import Law
from chaosbench.errors import ChaosbenchError
from chaosbench.estimation.analogues import Analogues
from chaosbench.estimation.annealing import annealed, rebalanced
from chaosbench.estimation.calibration import (
    Calibration,
    judged,
)
from chaosbench.estimation.ensemble import Filter
from chaosbench.estimation.linearised import noise_share
from chaosbench.estimation.outliers import FAR
from chaosbench.estimation.record import Prior, Record, as_viewed
from chaosbench.estimation.starting import guessed, with_hidden_states
from chaosbench.estimation.tuning import tuned
from chaosbench.runtime.machine import require_memory
from chaosbench.runtime.progress import reporting
from chaosbench.runtime.threads import thread_limit
from chaosbench.typedefs import Array, Arrays, part, prefixed

_MEMBERS = 40
_STEPS, _LYAPUNOV_TIMES = (100, 400), 9  # that the filter reads
_FILTER_WORK = 1.5e4  # steps times states
_FRUGAL = 16, 120  # members and steps, for a law that is slow
_CLEAN_STEPS = 40  # where every state is measured without noise, and only gaps are left to close
_STARTS = 24


@dataclass(frozen=True, eq=False)
class Tracked(Predictor):
    """Forecasts by the law of the `view`, from the state that the `filter` finds in a history.
    `scale` [size] is how much each state varies."""

    view: Analogues
    filter: Filter
    scale: Array

    batched = True

    @classmethod
    def of(
        cls,
        found: Calibration,
        train: Series,
        exponent: float | None,
        thorough: bool = False,
        gated: bool = False,
    ) -> Self:
        """The filter reads as far back as errors grow, by the law's largest `exponent`. It tries
        several passes if it is `thorough`, and leaves out outliers if it is `gated`."""
        record, estimate, law = found.fit.record, rebalanced(found.fit), found.law
        steps = _LYAPUNOV_TIMES / (exponent * law.dt) if exponent and exponent > 0 else np.inf
        steps = int(min(np.clip(steps, *_STEPS), _FILTER_WORK / law.size))
        steps = _CLEAN_STEPS if found.residuals.negligible and not law.hidden.any() else steps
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
        thorough = thorough and not law.is_slow
        chosen = tuned(first, law, view, record.series, law.memory, unit, thorough)
        return cls(view, replace(chosen, gate=FAR if gated else np.inf), estimate.scale)

    @property
    def law(self) -> Law:
        return self.view.law

    @property
    def context(self) -> int:
        return self.filter.steps

    @property
    def least_history(self) -> int:
        return self.law.memory + 1

    @property
    def needs(self) -> Collection[str]:
        return self.law.needs

    def close_gaps(self, history: Array, drive: Array) -> Array:
        return history

    def forecast(self, history: Array, steps: int, drive: Array | None = None) -> Array:
        law, (history, drive) = self.law, in_context(self, history, steps, drive)
        with np.errstate(all="ignore"):
            window = self._analysis(history, drive).mean(axis=1)
            states = rollout(law, State(window), drive[:, -steps - law.memory :])
            return law.columns(states, drive[:, -steps:])

    def sampled(self, history: Array, steps: int, drive: Array | None, draws: Draws) -> Array:
        law, (history, drive) = self.law, in_context(self, history, steps, drive)
        start, error = State(draws.around(self._analysis(history, drive))), self.filter.error
        states = draws.rollout(law, start, drive[:, -steps - law.memory :], np.diag(error))
        seen = draws.measured(law.observe(states, drive[:, None, -steps:]), self.filter.noise)
        return np.exp(seen, where=law.logged, out=seen)

    def _analysis(self, history: Array, drive: Array) -> Array:
        law = self.law
        return self.filter.estimate(law, self.view, as_viewed(history, law), drive, law.memory)

    def estimate(self, series: Series) -> Array:
        """The states behind a `series`, by the smoother: [time, size]."""
        law = self.law
        if len(series) <= law.memory + 1:
            raise ChaosbenchError(f"the record has {len(series)} samples.\nGive a longer one.")
        needed = 40 * len(series) * law.size**2 * (law.memory + 1)
        require_memory(needed, "the smoother", "Give a shorter record.")
        record = replace(Record.of(series, law), known_spread=self.view.spread)
        middle = self.view.known.mean(axis=(0, 1))
        prior = Prior.holding(law)
        with np.errstate(all="ignore"), thread_limit(1):
            first = replace(guessed(record, law, middle), scale=self.scale)
            fit = annealed(record, with_hidden_states(record, first), prior)
            return judged(fit, prior).fit.estimate.states

    def with_error(self, share: float) -> Self:
        return replace(self, filter=replace(self.filter, error=share * self.filter.error))

    def error_on(self, train: Series, horizon: int) -> float:
        """The mean squared error of forecasts from all over `train`, to which it was fitted. That
        is a fair test between two fits of the same few parameters."""
        split = Split([slice(0, len(train))], train.spans)
        spans = split.forecastable(train)
        steps = max(1, min(horizon, max(span.stop - span.start for span in spans) // 2))
        if not len(rows := possible_starts(train, spans, steps)):
            return np.inf
        starts = rows[np.unique(np.linspace(0, len(rows) - 1, _STARTS).astype(int))]
        task = Task(train, train, split, starts, steps, Yardstick.of(train, "variable"))
        with reporting(None):
            forecast = self.forecast(task.histories(self.context), steps, task.drive(self.context))
        return float(np.nanmean(np.minimum(task.squared_errors(forecast), 2)))

    def state(self) -> Arrays:
        law = self.law
        own = {"values": law.values, "substeps": np.array(law.substeps), "tolerance": law.tolerance}
        parts = prefixed("view.", self.view.state()) | prefixed("filter.", self.filter.state())
        return own | {"scale": self.scale} | parts

    @classmethod
    def restored(cls, state: Arrays, law: Law) -> Self:
        law = replace(
            law.at(state["values"]), substeps=int(state["substeps"]), tolerance=state["tolerance"]
        )
        view = Analogues(law, **part(state, "view."))
        return cls(view, Filter.restored(part(state, "filter.")), state["scale"])
