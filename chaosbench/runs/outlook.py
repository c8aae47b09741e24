"""A forecast for people: in the data's units and dates, with bands, and with the end of skill."""

import csv
import io
from dataclasses import dataclass

import numpy as np

from chaosbench.evaluation.bands import band
from chaosbench.runs.files import spreadsheet_text
from chaosbench.runs.run import Run
from chaosbench.series import Series
from chaosbench.typedefs import Array, Flags, Indices

_RECENT = 4  # samples that say where a series is, at the least
_FAR = 0.25  # of the training range: how far beyond it a history claims no skill
_ROUNDING = 1e-12  # of a value
_TRIALS = 16  # forecasts of one step, at the end of a history
_ROUGHER = 2.0  # times the band's first half-width, which their median error may reach


@dataclass(frozen=True, eq=False)
class Outlook:
    """`values`, `low` and `high` are [steps, dim], and follow the `history`, whose first sample is
    number `first` of its clock. The band is NaN where no held-out error speaks for it.

    Each variable's skill lasts `skilful_steps` [dim], a lower bound where it `outlasts_test`.
    `doubts` are sentences on what is amiss with this forecast.
    """

    history: Series
    first: int
    values: Array
    low: Array
    high: Array
    skilful_steps: Indices
    outlasts_test: Flags
    doubts: list[str]

    def to_csv(self) -> str:
        history, text = self.history, io.StringIO()
        names = [f"{name}{end}" for name in history.names for end in ("", "_low", "_high")]
        each = [f"{name}_skilful" for name in history.names] * (history.dim > 1)
        writer = csv.writer(text, lineterminator="\n")
        writer.writerow(map(spreadsheet_text, [history.clock.name, *names, "skilful", *each]))
        times = history.clock.labels(self.first + len(history), len(self.values), history.dt)
        rows = np.stack([self.values, self.low, self.high], axis=2).reshape(len(times), -1).tolist()
        ends = list(zip(self.skilful_steps.tolist(), self.outlasts_test.tolist(), strict=True))
        for step, (time, row) in enumerate(zip(times, rows, strict=True)):
            flags = [step < end or ("" if unknown else False) for end, unknown in ends]
            whole = False if False in flags else "" if "" in flags else True
            cells = ["" if value != value else repr(value) for value in row]
            writer.writerow([time, *cells, whole, *flags[: len(each)]])
        return text.getvalue()


def outlook(run: Run, steps: int, history: Series | None = None) -> Outlook:
    """Continue `history`, which has been `matched`, or else the series that the run was made on."""
    metrics, first, own = run.metrics, 0, history is None
    if history is None:
        history, first = run.tail, metrics["data"]["rows"] - len(run.tail)
    past, horizon = history.values[None], metrics["protocol"]["horizon"]
    forecasts, doubts = run.guarded_forecasts(past, steps), []
    ends = [metrics["skill_times"][name] for name in history.names]
    outlasts = np.array([end["censored"] for end in ends])
    skilful = np.array([round(end["time"] / metrics["protocol"]["dt"]) for end in ends]) - ~outlasts

    strange, untested = _unfamiliar(run, past)
    replaced = bool(forecasts.replaced[0])
    lost = 0 if own or replaced or untested else _head_start(run, past)
    leads, kind = np.arange(steps) + lost, "fallback_half_widths" if replaced else "half_widths"
    widths = run.samples.get(kind, run.samples["half_widths"])[np.minimum(leads, horizon - 1)]
    # Errors were still growing where the test stopped.
    widths[(leads >= horizon)[:, None] & (outlasts | run.guard.drift.drifts)] = np.nan
    if lost:
        skilful = np.maximum(skilful - lost, 0)
        doubts.append(
            "The model fits this history less well than the data that it was scored on: one step "
            f"errs as much as {lost + 1} did there. The band and the skill allow for that."
        )
    if strange.any():
        skilful[:], outlasts[:] = 0, False
        doubts.append(_where(run, history, strange))
    if replaced:
        doubts.append("The model fails there, so a simple autoregression forecasts in its place.")
    if untested or lost >= horizon or kind not in run.samples:
        widths[:] = np.nan
        doubts.append("There is no band, since no held-out forecast was like this one.")
    if (sound := int(forecasts.sound[0])) < steps:
        outlasts &= False
        skilful, widths[sound:] = np.minimum(skilful, sound), np.nan
        doubts.append(
            f"The model diverged at step {sound + 1}. From there a simple autoregression forecasts "
            "in its place, with no band."
        )
    values = forecasts.values[0]
    low, high = band(values, widths, run.guard.drift)
    never_negative = np.minimum(run.samples["extent"][0], history.values.min(axis=0)) >= 0
    low = np.where(never_negative, np.maximum(low, 0), low)
    return Outlook(history, first, values, low, high, skilful, outlasts, doubts)


def _unfamiliar(run: Run, past: Array) -> tuple[Flags, bool]:
    """Which variables of a history [1, time, dim] are unlike the training part, and whether any is
    unlike the held-out part too.

    A variable that drifts is expected to leave its range, though not by more than that range.
    """
    guard, recent = run.guard, past[0, -max(_RECENT, min(run.model.context, 4 * _RECENT)) :]
    drifts, seen = guard.drift.drifts, run.samples["extent"]

    def outside(extent: Array, margin: float) -> Flags:
        (low, high), values = guard.drift.lift(extent), guard.drift.lift(recent)
        room = margin * (high - low) + _ROUNDING * np.maximum(-low, high)
        return np.asarray(((values < low - room) | (values > high + room)).any(axis=0))

    far = np.where(drifts, outside(seen, 1.0), outside(guard.extent, _FAR))
    return far | guard.moved(past)[0][0], bool((outside(seen, _FAR) & ~drifts).any())


def _head_start(run: Run, past: Array) -> int:
    """By how many steps a forecast from this history starts out behind the held-out ones, because
    the history is noisier or rounder than they were, or follows another law.

    The model forecasts each of its last samples. If their median error is well over the band's
    first half-width, it is looked up among the later ones.
    """
    context, widths = run.model.context, run.samples["half_widths"]
    ends = range(max(context, past.shape[1] - _TRIALS), past.shape[1])
    if not ends:
        return 0
    trials = run.guarded_forecasts(np.vstack([past[:, end - context : end] for end in ends]), 1)
    lift = run.guard.drift.lift
    errors = np.abs(lift(trials.values[:, 0]) - lift(past[0, ends.start :]))
    rougher = (
        np.median(errors, axis=0) > _ROUGHER * widths[0] + _ROUNDING * np.abs(past).max(axis=1)[0]
    )
    if not rougher.any():
        return 0
    covered = (widths >= errors.max(axis=0))[:, rougher].all(axis=1)
    return int(covered.argmax()) if covered.any() else len(widths)


def _where(run: Run, history: Series, strange: Flags) -> str:
    at, others = int(strange.argmax()), int(strange.sum()) - 1
    (low, high), recent = run.guard.extent[:, at], history.values[-4 * _RECENT :, at]
    more = f", and so it is for {others} more" * (others > 0)
    return (
        f"No skill is claimed, since the history is outside what the model was trained on: "
        f"{history.names[at]} lies from {recent.min():.4g} to {recent.max():.4g}, where the "
        f"training range was {low:.4g} to {high:.4g}{more}."
    )
