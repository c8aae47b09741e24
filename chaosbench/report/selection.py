"""The candidates of a run with an aicg.csv: as a table, and as AIC_g against size."""

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from chaosbench.report import style
from chaosbench.report.table import Table, number
from chaosbench.runs.run import Run


def aicg_table(run: Run, title: str = "The best restart of each size") -> Table:
    """The best restart of each size."""
    rows = []
    for hidden, group in run.candidates.groupby("hidden"):
        best = group.sort_values("aicg").iloc[0]
        lost = int(group["aicg"].isna().sum())
        notes = ["selected"] * bool(best["selected"]) + [f"{lost} diverged"] * bool(lost)
        if "estimate" in best["gdf_method"]:
            notes.append(f"GDF: {best['gdf_method']}")
        rows.append(
            [
                str(hidden),
                str(best["parameters"]),
                number(best["gdf"]),
                f"{best['aicg']:.3f}",
                number(best["lyapunov_exponent"]),
                ", ".join(notes),
            ]
        )
    columns = ["hidden", "weights", "GDF", "AIC_g", "exponent", ""]
    return Table(title, columns, rows, labels=0)


def draw_aicg(axes: Axes, run: Run) -> None:
    candidates, colour = run.candidates, style.colour(run.metrics["model"])
    best, selected = candidates.groupby("hidden")["aicg"].min(), candidates[candidates["selected"]]
    axes.scatter("hidden", "aicg", data=candidates, s=10, c=colour, alpha=0.35, label="a restart")
    axes.plot(best.index, best, color=colour, label="best of a size")
    axes.scatter(
        "hidden", "aicg", data=selected, s=110, marker="*", c=style.TRUTH, label="selected"
    )
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set(xlabel="hidden units", ylabel="AIC$_g$", xmargin=0.03)
