"""Skill against lead time, and the spread of valid times, for several models on one task."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator

from chaosbench.evaluation.skill import USEFUL_ACC
from chaosbench.report import style
from chaosbench.report.off_scale import limit_values
from chaosbench.runs import files
from chaosbench.runs.metrics import Metrics
from chaosbench.runs.run import Run
from chaosbench.typedefs import Array

Curves = Mapping[str, Array]

_EXPLODED = 4
_LABELS = {"normalised_error": "mean normalised error", "rmse": "RMSE", "acc": "ACC"}


def own_curves(run: Run) -> Curves:
    return run.columns(files.CURVES) | {"valid_times": run.columns(files.VALID_TIMES)["valid_time"]}


def baseline_curves(run: Run, name: str) -> Curves:
    return {key: run.samples[f"{name}.{key}"] for key in (*_LABELS, "valid_times")}


def lead_label(metrics: Metrics) -> str:
    return f"lead time ({style.plain(metrics.data.unit)})"


def curve_panels(canvas: Figure) -> dict[str, Axes]:
    return dict(zip(_LABELS, canvas.subplots(1, len(_LABELS)), strict=True))


def draw_curves(
    panels: Mapping[str, Axes], models: Mapping[str, Curves], metrics: Metrics, until: float
) -> None:
    """A panel for each of normalised_error, rmse and acc that is named, up to the time `until`."""
    protocol = metrics.protocol
    steps = int(np.clip(until / protocol.dt, min(24, protocol.horizon), protocol.horizon))
    time = np.arange(1, steps + 1) * protocol.dt
    for key, axes in panels.items():
        shown = {name: curves[key][:steps] for name, curves in models.items()}
        axes.set(xlabel=lead_label(metrics), ylabel=_LABELS[key], xlim=(0, time[-1]))
        # Room for errors that saturate, and none for those that explode.
        tame = (
            curves[key][:steps][curves["normalised_error"][:steps] < _EXPLODED]
            for curves in models.values()
        )
        ceiling = 1.05 * max(np.nanmax(curve, initial=0) for curve in tame) or 1.0
        for rank, (curve, line) in enumerate(
            zip(shown.values(), style.lines(list(shown)), strict=True)
        ):
            axes.plot(*_measured(time, np.minimum(curve, 100 * ceiling)), zorder=50 - rank, **line)
        if key == "acc":
            axes.axhline(USEFUL_ACC, **style.GUIDE)
            axes.set_ylim(min(0, *(np.nanmin(c, initial=0) for c in shown.values())) - 0.05, 1.05)
        elif key == "rmse":
            limit_values(axes, 0, ceiling)
        else:
            axes.axhline(protocol.threshold, **style.GUIDE)
            lowest = min(
                protocol.threshold, *(np.nanmin(curve, initial=np.inf) for curve in shown.values())
            )
            axes.set_yscale("log")
            limit_values(axes, max(lowest / 1.5, 1e-17), 1.5 * max(ceiling, protocol.threshold))
            axes.yaxis.set_major_formatter("{x:g}")
            if axes.get_ylim()[1] < 50 * axes.get_ylim()[0]:  # too few powers of ten to read by
                axes.yaxis.set_minor_locator(LogLocator(subs=(2, 5)))
                axes.yaxis.set_minor_formatter("{x:g}")


def draw_targets(canvas: Figure, run: Run, labels: list[str], rows: int) -> Axes:
    """A panel for each target's RMSE, with a line for the model and each baseline. Returns one."""
    results = run.results
    curves = [
        run.samples[f"{key}target_rmse"] for key in ("", *(f"{b}." for b in results.baselines))
    ]
    time = np.arange(1, results.protocol.horizon + 1) * results.protocol.dt
    ends = [results.skill_times[name].time for name in results.targets]
    shown = time <= max(2 * max(ends), 24 * results.protocol.dt)
    for at, name in enumerate(results.targets):
        axes = canvas.add_subplot(rows, min(3, len(results.targets)), at + 1)
        for rank, (curve, line) in enumerate(zip(curves, style.lines(labels), strict=True)):
            axes.plot(*_measured(time[shown], curve[at, shown]), zorder=50 - rank, **line)
        axes.set(xlabel=lead_label(results), ylabel=f"RMSE of {style.plain(name)}", ylim=(0, None))
        axes.set_xlim(0, time[shown][-1])
    return axes


def _measured(time: Array, curve: Array) -> tuple[Array, Array]:
    """Without the leads at which nothing was measured, which would break a line into nothing."""
    return time[~np.isnan(curve)], curve[~np.isnan(curve)]


def draw_valid_times(axes: Axes, models: Mapping[str, Curves], metrics: Metrics) -> None:
    """A dot per start, with the median and the quartiles."""
    protocol, rng = metrics.protocol, np.random.default_rng(0)
    for row, (name, curves) in enumerate(models.items()):
        times = curves["valid_times"]
        heights = row + rng.uniform(-0.25, 0.25, len(times))
        axes.scatter(times, heights, s=9, color=style.colour(name), alpha=0.55, linewidths=0)
        low, middle, high = np.quantile(times, [0.25, 0.5, 0.75])
        axes.plot([low, high], [row, row], color=style.TRUTH, linewidth=1.2)
        axes.plot([middle] * 2, [row - 0.33, row + 0.33], color=style.TRUTH, linewidth=1.8)
    longest = max(curves["valid_times"].max() for curves in models.values())
    horizon = protocol.horizon * protocol.dt
    if np.isclose(longest, horizon):
        axes.axvline(horizon, **style.GUIDE)
        axes.set_title("horizon", loc="right")
    axes.set_yticks(range(len(models)), [style.plain(name) for name in models])
    axes.set(xlim=(0, 1.03 * longest), ylim=(len(models) - 0.5, -0.5))
    axes.set_xlabel(lead_label(metrics).replace("lead", "valid") + ", with median and quartiles")
