"""An ensemble's scores against lead time."""

import numpy as np
from matplotlib.figure import Figure

from chaosbench.evaluation.bands import COVERAGE
from chaosbench.report import style
from chaosbench.report.skill_figures import lead_label
from chaosbench.runs import files
from chaosbench.runs.run import Run


def draw_ensemble(canvas: Figure, run: Run) -> None:
    curves, metrics = run.columns(files.CURVES), run.results
    measured, colour = ~np.isnan(curves["crps"]), style.colour(metrics.model)
    time, targets = curves["time"][measured], metrics.data.targets
    unit = style.plain(targets[0]) if len(targets) == 1 else "share of the spread"
    crps, spread, coverage = panels = canvas.subplots(1, 3)
    crps.plot(time, curves["crps"][measured], color=colour)
    spread.plot(
        time, curves["ensemble_error"][measured], color=style.TRUTH, label="error of the mean"
    )
    spread.plot(time, curves["spread"][measured], color=colour, label="spread of the members")
    coverage.plot(time, curves["coverage"][measured], color=colour)
    coverage.axhline(COVERAGE, **style.GUIDE)
    labels = f"CRPS ({unit})", f"spread and error ({unit})", f"share in the {COVERAGE:.0%} band"
    for axes, label in zip(panels, labels, strict=True):
        axes.set(xlabel=lead_label(metrics), ylabel=label, xlim=(0, curves["time"][-1]))
        axes.set_ylim(0, 1.02 if axes is coverage else None)
    style.legend_below(canvas, spread)
