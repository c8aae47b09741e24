"""A forecast for people: in the data's units and dates, with bands, and with the end of skill."""

import csv
import io
from dataclasses import dataclass

import numpy as np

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
            cells = ["" if value != value else repr(value) for value in row]
            writer.writerow([time, *cells, step < self.skilful_steps if known else ""])
        return text.getvalue()


def outlook(run: Run, steps: int, history: Series | None = None) -> Outlook:
    """Continue `history`, which has been `matched`, or else the series that the run was made on."""
    protocol, first = run.metrics["protocol"], 0
    if history is None:
        history, first = run.tail, run.metrics["data"]["rows"] - len(run.tail)
    values = run.forecast(history.values, steps)
    widths = run.samples["half_widths"].astype(float)[
        np.minimum(range(steps), protocol["horizon"] - 1)
    ]
    end = run.metrics["skill_time"]
    if end["censored"]:  # errors were still growing where the test stopped
        widths[protocol["horizon"] :] = np.nan
    skilful = round(end["time"] / protocol["dt"]) - (not end["censored"])
    return Outlook(history, first, values, widths, skilful, end["censored"])
