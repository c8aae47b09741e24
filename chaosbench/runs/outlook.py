"""A forecast for people: in the data's units and dates, with bands, and with the end of skill."""

import csv
import io
from dataclasses import dataclass, replace

import numpy as np

from chaosbench.clock import Clock
from chaosbench.errors import ChaosbenchError
from chaosbench.runs.files import spreadsheet_text
from chaosbench.runs.run import Run
from chaosbench.series import Series
from chaosbench.typedefs import Array


@dataclass(frozen=True, eq=False)
class Outlook:
    """`values` and `half_widths` are [steps, dim], and follow the `history`, whose first sample
    is number `first` of its clock.

    Skill lasts `skilful_steps`, which is a lower bound if `skill_outlasts_test`. Widths are NaN
    where no held-out error speaks for them.
    """

    history: Series
    first: int
    values: Array
    half_widths: Array
    skilful_steps: int
    skill_outlasts_test: bool

    def to_csv(self) -> str:
        history, text = self.history, io.StringIO()
        names = [f"{name}{end}" for name in history.names for end in ("", "_low", "_high")]
        writer = csv.writer(text, lineterminator="\n")
        writer.writerow(map(spreadsheet_text, [history.clock.name, *names, "skilful"]))
        times = history.clock.labels(self.first + len(history), len(self.values), history.dt)
        columns = self.values, self.values - self.half_widths, self.values + self.half_widths
        rows = np.stack(columns, axis=2).reshape(len(times), -1).tolist()
        for step, (time, row) in enumerate(zip(times, rows, strict=True)):
            known = step < self.skilful_steps or not self.skill_outlasts_test
            cells = ["" if value != value else f"{value:.12g}" for value in row]
            writer.writerow([time, *cells, step < self.skilful_steps if known else ""])
        return text.getvalue()


def outlook(run: Run, steps: int, history: Series | None = None) -> Outlook:
    """Continue `history`, or else the series that the run was made on."""
    data, protocol, first = run.metrics["data"], run.metrics["protocol"], 0
    own = Series(
        run.samples["history"],
        protocol["dt"],
        tuple(data["names"]),
        grid=data["grid"] and np.array(data["grid"]),
        unit=data["unit"],
        clock=Clock(**data["clock"]),
    )
    if history is None:
        history, first = own, data["rows"] - len(own)
    else:
        history = _matched(history, own)
    values = run.forecast(history.values, steps)
    widths = run.samples["half_widths"].astype(float)[
        np.minimum(range(steps), protocol["horizon"] - 1)
    ]
    end = run.metrics["acc_time"]
    if end["censored"]:  # errors were still growing where the test stopped
        widths[protocol["horizon"] :] = np.nan
    skilful = round(end["time"] / protocol["dt"]) - (not end["censored"])
    return Outlook(history, first, values, widths, skilful, end["censored"])


def _matched(history: Series, own: Series) -> Series:
    """`history` with the run's variables in the run's order, if it has them and the run's step."""
    folded = [name.casefold() for name in history.names]
    if all(name.casefold() in folded for name in own.names):
        order = [folded.index(name.casefold()) for name in own.names]
    elif history.dim == own.dim and (_unnamed(history) or _unnamed(own)):
        order = list(range(own.dim))
    else:
        raise ChaosbenchError(
            f"the history has the variables {', '.join(history.names[:10])}, and the run needs "
            f"{', '.join(own.names[:10])}.\nName the columns alike, or choose them with --column."
        )
    history = replace(history, values=history.values[:, order], names=own.names, grid=own.grid)
    if history.clock == Clock() and history.dt == 1:  # it has no times of its own
        return replace(history, dt=own.dt, unit=own.unit)
    other_unit = history.unit != own.unit and Series.unit not in (history.unit, own.unit)
    if other_unit or not np.isclose(history.dt, own.dt, rtol=1e-3, atol=0):
        raise ChaosbenchError(
            f"the history has a step of {history.dt:g} ({history.unit}), and the run one of "
            f"{own.dt:g} ({own.unit}).\nGive a history sampled like the training data."
        )
    return history


def _unnamed(series: Series) -> bool:
    return all(name.removeprefix("column ").isdecimal() for name in series.names)
