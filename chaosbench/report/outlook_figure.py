"""A forecast past the end of the data, with its band."""

from pathlib import Path

import numpy as np

from chaosbench.evaluation.bands import COVERAGE
from chaosbench.report import style
from chaosbench.runs.outlook import Outlook

_MOST_PANELS = 4


def draw_outlook(path: Path, outlook: Outlook, model: str) -> None:
    """Of many variables, a few evenly spaced ones are shown."""
    history, steps, colour = outlook.history, len(outlook.values), style.colour(model)
    past = history.values[-max(2 * steps, 60) :]
    first = outlook.first + len(history) - len(past)
    times = history.clock.times(first, len(past) + steps, history.dt)
    before, after = times[: len(past)], times[len(past) :]
    shown = np.arange(history.dim)
    if history.dim > _MOST_PANELS:
        shown = np.linspace(0, history.dim, 2 * _MOST_PANELS + 1).astype(int)[1::2]
    with style.figure(path, 10, 1.8 + 1.6 * len(shown), f"Forecast by {model}") as canvas:
        panels = canvas.subplots(len(shown), sharex=True, squeeze=False)[:, 0]
        for axes, column in zip(panels, shown, strict=True):
            reach = 3 * (np.ptp(history.values[:, column]) or 1)
            limits = past[:, column].min() - reach, past[:, column].max() + reach
            values, width = outlook.values[:, column], outlook.half_widths[:, column]
            band = np.clip([values - width, values + width], *limits)
            axes.plot(before, past[:, column], color=style.TRUTH, linewidth=1, label="data")
            marker = "." if steps <= 30 else ""
            axes.plot(
                after, np.clip(values, *limits), color=colour, marker=marker, label="forecast"
            )
            axes.fill_between(
                after, *band, color=colour, alpha=0.2, lw=0, label=f"{COVERAGE:.0%} band"
            )
            if outlook.skilful_steps < steps:
                end = "the test ends" if outlook.skill_outlasts_test else "skill ends"
                axes.axvline(after[outlook.skilful_steps], color="#CC3311", ls="--", label=end)
            axes.set_ylabel(style.plain(history.names[column]))
        style.time_axis(axes, history)
        style.legend_below(canvas, axes)
