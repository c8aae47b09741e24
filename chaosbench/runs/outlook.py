"""A forecast for people: in the data's units and dates, with bands, and with the end of skill."""

import csv
import io
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np

from chaosbench.components import checked
from chaosbench.data.series import Series
from chaosbench.evaluation.bands import COVERAGE, band
from chaosbench.runs import familiarity
from chaosbench.runs.files import spreadsheet_text
from chaosbench.runs.lagging import head_start
from chaosbench.runs.run import Run
from chaosbench.runs.starts import Starts
from chaosbench.typedefs import Array, Count, Flags, Indices

_LARGEST = 1e290
_FURTHEST = 4  # times a run's horizon, to which a band is the ensemble's
_MISFIT = "The model forecasts the end of this history worse"


@dataclass(frozen=True, eq=False)
class Outlook:
    """`values`, `low` and `high` are [steps, dim], and follow the `history`.
    The band is NaN where no held-out error speaks for it.

    Each variable's skill lasts `skilful_steps` [dim], a lower bound where it `outlasts_test`.
    `doubts` are sentences on what is amiss with this forecast.

    From this start, half of the ensemble's members stay valid for `horizon` steps, which is a lower
    bound if it is all that were `tried`. The band was `widened` if the ensemble's had failed the
    held-out test.
    """

    history: Series
    values: Array
    low: Array
    high: Array
    skilful_steps: Indices
    outlasts_test: Flags
    doubts: list[str]
    horizon: int | None = None
    tried: int = 0
    widened: bool = False

    def to_csv(self) -> str:
        history, text = self.history, io.StringIO()
        names = [f"{name}{end}" for name in history.names for end in ("", "_low", "_high")]
        each = [f"{name}_skilful" for name in history.names] * (history.dim > 1)
        writer = csv.writer(text, lineterminator="\n")
        writer.writerow(map(spreadsheet_text, [history.clock.name, *names, "skilful", *each]))
        times = history.clock.labels(len(history), len(self.values), history.dt)
        rows = np.stack([self.values, self.low, self.high], axis=2).reshape(len(times), -1).tolist()
        ends = list(zip(self.skilful_steps.tolist(), self.outlasts_test.tolist(), strict=True))
        for step, (time, row) in enumerate(zip(times, rows, strict=True)):
            flags = [step < end or ("" if unknown else False) for end, unknown in ends]
            scored = list(compress(flags, history.targets))
            whole = False if False in scored else "" if "" in scored else True
            cells = ["" if value != value else repr(value) for value in row]
            writer.writerow([time, *cells, whole, *flags[: len(each)]])
        return text.getvalue()


def outlook(
    run: Run, steps: int, history: Series | None = None, timed: bool = True, inputs: Any = None
) -> Outlook:
    """Continue `history`, which has been `matched`, or else the series that the run was made on.
    `inputs` is the future of those that the run has."""
    history, results, drift = run.tail if history is None else history, run.results, run.guard.drift
    horizon, doubts = results.protocol.horizon, []
    ends = [results.skill_times[name] for name in history.names]
    outlasts = np.array([end.censored for end in ends])
    skilful = np.array([round(end.time / results.protocol.dt) for end in ends]) - ~outlasts
    # As far as skill may last, so that what is claimed does not depend on the steps asked for.
    length = max(checked("steps", steps, Count), 0 if inputs is not None else int(skilful.max()))
    starts = Starts.of_series(run.tail, history, timed, inputs)
    forecasts = run.guarded_forecasts(starts, length)
    drive = starts.drive(length, run.model.needs)[0]
    values, replaced = forecasts.values[0], bool(forecasts.replaced[0])
    # The step from which each variable has no band. Errors may still grow where the test stopped.
    unknown = np.where(outlasts | drift.drifts, horizon, np.inf)

    def end_claims(step: Any, reason: str, band_too: bool = True) -> None:
        outlasts[step <= skilful] = False
        skilful[:] = np.minimum(skilful, step)
        unknown[:] = np.minimum(unknown, step if band_too else np.inf)
        doubts.append(reason)

    closed = history.interpolated()
    strange, untested = familiarity.unfamiliar(run, history.values)
    lost, tested = 0, (run.samples["half_widths"], run.samples["worst_step"], history.targets)
    if not (replaced or untested.all()):
        lost = head_start(run.model, run.guard, history.values, drive, *tested)
    if beyond := familiarity.unfamiliar_input(run, drive[len(history) - 1 :, 1:]):
        end_claims(*beyond)
    if strange.any():
        reason = familiarity.described(run, closed, strange)
        # A variable that never varied has no part in the forecast of the others.
        strange |= (strange & (np.ptp(run.guard.extent, axis=0) > 0)).any()
        end_claims(np.where(strange, 0, np.inf), reason, band_too=False)
    if replaced:
        doubts.append("The model fails there, so a simple forecast takes its place.")
    kind = "fallback_half_widths" if replaced else "half_widths"
    if (untested := untested | (kind not in run.samples)).any():
        reason = "There is no band, since no held-out forecast was like this one."
        end_claims(np.where(untested, 0, np.inf), reason)
    if lost >= horizon:
        end_claims(0, f"{_MISFIT} than it ever did in its test, so there is no band and no skill.")
    elif lost:
        skilful, unknown = np.maximum(skilful - lost, 0), unknown - lost
        doubts.append(f"{_MISFIT} than in its test. The band and the skill begin {lost} steps on.")
    if (sound := int(forecasts.sound[0])) < length:
        end_claims(
            sound,
            f"The model diverges at step {sound + 1}. From there a simple forecast takes its "
            "place, with no band.",
        )
    never_negative = np.minimum(run.samples["extent"][0], closed.values.min(axis=0)) >= 0
    for held, reason in (
        (
            never_negative & (drift.slope < 0) & (values == 0),
            "was never negative, and is held at 0",
        ),
        (values > _LARGEST, "has outgrown what a number can hold, and is cut off"),
    ):
        if held.any():
            step, at = np.argwhere(held)[0]
            limits = np.where(held.any(axis=0), held.argmax(axis=0), np.inf)
            end_claims(limits, f"{history.names[at]} {reason} from step {step + 1}, with no band.")

    written, leads = history.as_written(values), np.minimum(np.arange(steps) + lost, horizon - 1)
    values, turns = written[:steps], written - values
    low, high = band(values, run.samples.get(kind, run.samples["half_widths"])[leads], drift)
    if (plain := run.samples.get("plain_half_widths")) is not None:
        low, high = np.fmin(low, values - plain[leads]), np.fmax(high, values + plain[leads])
    own_horizon, tried, widened = None, 0, False
    if results.ensemble and not (replaced or lost):
        tried = min(steps if inputs is not None else max(steps, horizon), _FURTHEST * horizon)
        fan, count = run.fan(starts, tried, COVERAGE), min(steps, tried)
        ends_of_fan = np.array([fan.low[0], fan.high[0]])[:, :count] + turns[:count]
        # Where the held-out part showed the fan too narrow, its own errors have the last word.
        narrow = run.samples["too_narrow"][leads[:count]]
        wider = np.fmin(ends_of_fan[0], low[:count]), np.fmax(ends_of_fan[1], high[:count])
        low[:count], high[:count] = np.where(narrow, wider, ends_of_fan)
        widened = bool((narrow & history.targets).any())
        # A drifting variable has outgrown the spread that validity is measured by.
        lasts = np.where(outlasts, tried, skilful)[history.targets].max()
        if fan.horizons is not None and lasts and not (doubts or drift.drifts.any()):
            own_horizon = int(fan.horizons[0])
    low = np.where(never_negative, np.maximum(low, 0), low)
    low, high = np.where(np.arange(steps)[:, None] < unknown, [low, high], np.nan)
    return Outlook(
        history, values, low, high, skilful, outlasts, doubts, own_horizon, tried, widened
    )
