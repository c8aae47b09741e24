"""AIC_g against size, for the candidates of a run with an aicg.csv."""

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from chaosbench.report import style
from chaosbench.runs.run import Run


def draw_aicg(axes: Axes, run: Run) -> None:
    candidates, colour = run.candidates, style.colour(run.results.model)
    best, selected = candidates.groupby("hidden")["aicg"].min(), candidates[candidates["selected"]]
    axes.scatter("hidden", "aicg", data=candidates, s=10, c=colour, alpha=0.35, label="a restart")
    axes.plot(best.index, best, color=colour, label="best of a size")
    axes.scatter(
        "hidden", "aicg", data=selected, s=110, marker="*", c=style.TRUTH, label="selected"
    )
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set(xlabel="hidden units", ylabel="AIC$_g$", xmargin=0.03)
