"""The figures that every run saves."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from chaosbench.report import style
from chaosbench.report.ensemble_figure import draw_ensemble
from chaosbench.report.estimate_figure import draw_estimate, estimate_panels
from chaosbench.report.forecast_figures import draw_typical, panel_count
from chaosbench.report.selection_figure import draw_aicg
from chaosbench.report.skill_figures import (
    baseline_curves,
    curve_panels,
    draw_curves,
    draw_targets,
    draw_valid_times,
    own_curves,
)
from chaosbench.runs.run import Run


def draw_run(run: Run, folder: Path, formats: Sequence[str] = ()) -> list[Path]:
    """Returns the PNG files."""
    metrics, drawn = run.results, []

    def figure(name: str, width: float, height: float, title: str = "") -> Any:
        drawn.append(folder / f"{name}.png")
        return style.figure(drawn[-1], width, height, title, formats)

    models = {metrics.model: own_curves(run)}
    for name in metrics.baselines:
        label = f"{name} (default)" if name in models else name
        models[label] = baseline_curves(run, name)
    title = f"{run.title}, {metrics.protocol.starts} starts"
    lost = max(np.quantile(curves["valid_times"], 0.75) for curves in models.values())

    with figure("curves", 10, 3.5, title) as canvas:
        panels = curve_panels(canvas)
        draw_curves(panels, models, metrics, 1.6 * max(lost, metrics.acc_time.time))
        style.legend_below(canvas, panels["acc"])
    with figure("valid_times", 8, 1.2 + 0.45 * len(models), title) as canvas:
        draw_valid_times(canvas.subplots(), models, metrics)
    with figure("forecast", 10, 1 + 1.25 * panel_count(run)) as canvas:
        draw_typical(canvas, run)
    if metrics.ensemble:
        own = f"{run.title}: {metrics.ensemble.members} members, {metrics.ensemble.starts} starts"
        with figure("ensemble", 10, 3.5, own) as canvas:
            draw_ensemble(canvas, run)
    if found := run.facts.equations:
        own = f"{run.title}: the end of the {'failed ' * found.failed}fit"
        with figure("estimate", 10, 1 + 1.25 * estimate_panels(run), own) as canvas:
            draw_estimate(canvas, run)
    if len(targets := run.results.targets) > 1:
        rows = -(-len(targets) // 3)
        with figure("targets", 10, 1.2 + 2.2 * rows, title) as canvas:
            style.legend_below(canvas, draw_targets(canvas, run, list(models), rows))
    if run.facts.gdf and len(run.candidates) > 1:
        with figure("aicg", 7, 3.8, run.title) as canvas:
            draw_aicg(axes := canvas.subplots(), run)
            style.legend_below(canvas, axes)
    return drawn
