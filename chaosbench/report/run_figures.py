"""The figures that every run saves."""

import numpy as np

from chaosbench.report import style
from chaosbench.report.forecast_figures import draw_typical, panel_count
from chaosbench.report.selection import draw_aicg
from chaosbench.report.skill_figures import (
    baseline_curves,
    draw_curves,
    draw_valid_times,
    own_curves,
)
from chaosbench.runs.run import Run


def draw_run(run: Run) -> None:
    metrics, folder = run.metrics, run.path / "figures"
    models = {metrics["model"]: own_curves(run)}
    for name in metrics["baselines"]:
        label = f"{name} (default)" if name in models else name
        models[label] = baseline_curves(run, name)
    title = f"{metrics['model']} on {metrics['system']}, {metrics['protocol']['starts']} starts"
    lost = max(np.quantile(curves["valid_times"], 0.75) for curves in models.values())

    with style.figure(folder / "curves.png", 10, 3.5, title) as canvas:
        panels = dict(zip(("normalised_error", "rmse", "acc"), canvas.subplots(1, 3), strict=True))
        draw_curves(panels, models, metrics, 1.6 * max(lost, metrics["acc_time"]["time"]))
        style.legend_below(canvas, panels["acc"])
    with style.figure(folder / "valid_times.png", 8, 1.2 + 0.45 * len(models), title) as canvas:
        draw_valid_times(canvas.subplots(), models, metrics)
    with style.figure(folder / "forecast.png", 10, 1 + 1.25 * panel_count(run)) as canvas:
        draw_typical(canvas, run)
    if "gdf" in metrics["fit"] and len(run.candidates) > 1:
        with style.figure(folder / "aicg.png", 7, 3.8, title.partition(",")[0]) as canvas:
            draw_aicg(axes := canvas.subplots(), run)
            style.legend_below(canvas, axes)
