"""A forecast past the end of the data, with its band."""

from pathlib import Path
from textwrap import fill

import numpy as np

from chaosbench.evaluation.bands import COVERAGE
from chaosbench.report import style
from chaosbench.runs.outlook import Outlook

_MOST_PANELS = 4


def draw_outlook(path: Path, outlook: Outlook, model: str) -> None:
    """Of many targets, a few evenly spaced ones are shown."""
    history, steps, colour = outlook.history, len(outlook.values), style.colour(model)
    past = history.as_written(history.values[-max(2 * steps, 60) :])
    first = len(history) - len(past)
    times = history.clock.times(first, len(past) + steps, history.dt)
    before, after = times[: len(past)], times[len(past) :]
    shown, dots = np.flatnonzero(history.targets), "." if np.isnan(past).mean() > 0.2 else ""
    if len(shown) > _MOST_PANELS:
        shown = shown[np.linspace(0, len(shown), 2 * _MOST_PANELS + 1).astype(int)[1::2]]
    part = f": {len(shown)} of the {history.dim} variables" * (len(shown) < history.dim)
    title = "\n".join(
        [f"Forecast by {model}{part}", *(fill(doubt, 130) for doubt in outlook.doubts)]
    )
    height = 1.6 + 0.2 * len(title.splitlines()) + 1.6 * len(shown)
    with style.figure(path, 10, height, title) as canvas:
        panels = canvas.subplots(len(shown), sharex=True, squeeze=False)[:, 0]
        for axes, column in zip(panels, shown, strict=True):
            axes.plot(
                before, past[:, column], color=style.TRUTH, linewidth=1, marker=dots, label="data"
            )
            marker = "." if steps <= 30 else ""
            axes.plot(
                after, outlook.values[:, column], color=colour, marker=marker, label="forecast"
            )
            if np.isfinite(outlook.low[:, column]).any():
                band = outlook.low[:, column], outlook.high[:, column]
                label = f"{COVERAGE:.0%} band"
                axes.fill_between(after, *band, color=colour, alpha=0.2, lw=0, label=label)
            if (skilful := outlook.skilful_steps[column]) < steps:
                end, dashes = (
                    ("the test ends", ":")
                    if outlook.outlasts_test[column]
                    else ("skill ends", "--")
                )
                axes.axvline(after[skilful], color="#CC3311", ls=dashes, label=end)
            if outlook.horizon and outlook.horizon < min(steps, outlook.tried):
                label = "horizon from this start"
                axes.axvline(after[outlook.horizon], color=style.TRUTH, ls="-.", lw=1, label=label)
            axes.set_ylabel(style.plain(history.names[column]))
        style.time_axis(axes, history)
        keys = {
            label: key
            for axes in panels
            for key, label in zip(*axes.get_legend_handles_labels(), strict=True)
        }
        canvas.legend(list(keys.values()), list(keys), loc="outside lower center", ncols=len(keys))
