"""A run's typical forecast against the truth."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure

from chaosbench.data.scaling import Scaler
from chaosbench.report import style
from chaosbench.report.off_scale import limit_values
from chaosbench.report.skill_figures import lead_label
from chaosbench.report.table import number
from chaosbench.runs.run import Run
from chaosbench.typedefs import Array

_MOST_ERROR = 30  # thresholds
_MOST_LINES = 4  # more variables than this are drawn as a field


def panel_count(run: Run) -> int:
    dim = len(run.results.data.targets)
    return 1 + (dim if dim <= _MOST_LINES else 3)


def draw_typical(canvas: Figure | SubFigure, run: Run) -> None:
    """The forecast with the median valid time and its error, until well after it is lost."""
    truth, forecast, error = (run.samples[f"typical.{k}"] for k in ("truth", "forecast", "error"))
    truth, forecast = (run.tail.as_written(v)[:, run.tail.targets] for v in (truth, forecast))
    protocol, model = run.results.protocol, run.results.model
    time = np.arange(1, len(truth) + 1) * protocol.dt
    count = panel_count(run)
    *panels, last = canvas.subplots(count, sharex=True, height_ratios=[1] * (count - 1) + [0.6])
    if truth.shape[1] <= _MOST_LINES:
        _draw_lines(panels, time, truth, forecast, run)
    else:
        _draw_fields(canvas, panels, time, truth, forecast, run)
    threshold = protocol.threshold
    last.plot(
        time[measured := ~np.isnan(error)],
        np.minimum(error[measured], 1e6 * threshold),
        color=style.colour(model),
    )
    last.axhline(threshold, **style.GUIDE)
    last.set(xlabel=lead_label(run.results), ylabel="normalised\nerror")
    last.set_xlim(0, time[-1])
    limit_values(
        last, 0, min(1.05 * max(np.nanmax(error, initial=0), threshold), _MOST_ERROR * threshold)
    )
    outcome = "valid to the end"
    if (error >= threshold).any():
        lost = time[np.argmax(error >= threshold)]
        outcome = f"valid until {number(lost)}"
        for axes in (*panels, last):
            axes.axvline(lost, color=style.TRUTH, linewidth=0.9, linestyle="--")
    title = f"{run.title}: the median forecast, {outcome}"
    canvas.suptitle(style.plain(title), x=0.01, ha="left")


def _draw_lines(panels: list[Axes], time: Array, truth: Array, forecast: Array, run: Run) -> None:
    marker = "." if len(time) <= 100 or np.isnan(truth).mean() > 0.2 else ""
    colour = style.colour(run.results.model)
    for column, (axes, name) in enumerate(zip(panels, run.results.data.targets, strict=True)):
        low, high = (np.nan_to_num(f.reduce(truth[:, column])) for f in (np.fmin, np.fmax))
        reach = 3 * ((high - low) or 1.0)
        shown = np.clip(forecast[:, column], low - 1e3 * reach, high + 1e3 * reach)
        axes.plot(time, truth[:, column], color=style.TRUTH, lw=1, marker=marker, label="truth")
        axes.plot(time, shown, color=colour, lw=1.1, marker=marker, label="forecast")
        bottom, top = axes.get_ylim()
        limit_values(axes, max(bottom, low - reach), min(top, high + reach))
        axes.set_ylabel(style.plain(name))
    panels[0].legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=2, borderaxespad=0)


def _draw_fields(
    canvas: Figure | SubFigure,
    panels: list[Axes],
    time: Array,
    truth: Array,
    forecast: Array,
    run: Run,
) -> None:
    grid, quantity = None if run.tail.roles.targets else run.results.data.grid, "u"
    if grid is None:  # separate variables, perhaps in different units
        scaler = Scaler.fit(truth)
        mean, spread = scaler.mean, np.where(scaler.spread > 0, scaler.spread, 1)
        truth, forecast = (truth - mean) / spread, (forecast - mean) / spread
        quantity = "standardised value"
    bottom, top = (grid[0], grid[-1]) if grid else (0.5, truth.shape[1] + 0.5)
    limit = np.nanmax(np.abs(truth), initial=0)
    fields = {"truth": truth, "forecast": forecast, "error": forecast - truth}
    for axes, (name, field) in zip(panels, fields.items(), strict=True):
        image = axes.imshow(
            np.clip(field, -2 * limit, 2 * limit).T,
            cmap=style.FIELD,
            vmin=-limit,
            vmax=limit,
            origin="lower",
            aspect="auto",
            extent=(0, time[-1], bottom, top),
            interpolation="bilinear" if grid else "nearest",
        )
        axes.set(title=name, ylabel="x" if grid else "variable", facecolor="#BBBBBB")
    beyond = (
        "both" if any((np.abs(field) > limit).any() for field in fields.values()) else "neither"
    )
    canvas.colorbar(image, ax=panels, label=quantity, aspect=35, pad=0.015, extend=beyond)
