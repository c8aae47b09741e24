"""Figures 2-7 and Table 1 of Qiao et al. (2023), on their embedding and on ours."""

import sys
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

import chaosbench
from chaosbench.analysis.delay import mutual_information_delay
from chaosbench.analysis.dimension import cao_dimension
from chaosbench.cli.sweeping import run_sweep
from chaosbench.config import quoted
from chaosbench.report import style
from chaosbench.report.selection_figure import draw_aicg
from chaosbench.report.table import Table, number

Runs = dict[tuple[str, str, str], chaosbench.Run]  # by series, embedding and network

SERIES = {"henon": "Hénon", "lorenz_x": "Lorenz x", "sunspots": "sunspots", "sst": "SST substitute"}
EMBEDDINGS = ("paper's", "ours")
COLOURS = {
    "pool": style.colour("mlp_pool"),
    "MSE 20": style.colour("deep_lstm"),
    "MSE 25": style.colour("hybrid_lstm"),
    "pool, LM": style.colour("hybrid_nvar"),
}
TABLE1 = {
    "as published": ["experiment=paper2", "model.hidden=20"],
    "15 units, τ = 1, LM": [
        *("model.hidden=15", "model.dimension=3", "model.delay=1", "model.label=state"),
        *("trainer=levenberg_marquardt", "trainer.epochs=200", "trainer.penalty=0"),
    ],
}


def train(folder: Path, quick: bool) -> Runs:
    def launch(jobs: dict[tuple[str, str, str], list[str]]) -> Runs:
        grids = [[f"system={key[0]}", *job] for key, job in jobs.items()]
        shortened = ["trainer.updates=300", "model.restarts=2"] * quick
        common = [f"hydra.sweep.dir={quoted(folder / 'runs')}", "evaluator.climate=0", *shortened]
        loaded = run_sweep(common, grids, report=False)
        return dict(zip(jobs, loaded, strict=True))

    pool, short = "model=mlp_pool", ["trainer.most_epochs=20"] * quick
    first = {(s, "ours", "pool, LM"): [pool, "trainer=levenberg_marquardt", *short] for s in SERIES}
    first |= {(s, "ours", "pool"): [pool] for s in SERIES}
    first |= {(s, "paper's", "pool"): [pool, "experiment=paper2"] for s in SERIES}
    runs = launch(first | {("lorenz_x", "table", k): [pool, *v] for k, v in TABLE1.items()})
    rivals = {}
    for series in SERIES:
        chosen = runs[series, "ours", "pool"].metrics["fit"]["embedding"]
        same = [f"model.{key}={chosen[key]}" for key in ("dimension", "delay", "averaged")]
        for embedding, settings in zip(EMBEDDINGS, (["experiment=paper2"], same), strict=True):
            for size in (20, 25):
                network = ["model=mlp", f"model.hidden={size}", "trainer.objective=mse"]
                rivals[series, embedding, f"MSE {size}"] = network + settings
    return runs | launch(rivals)


def embedding_figures(runs: Runs, folder: Path) -> Table:
    rows = []
    with (
        style.figure(folder / "figure2.png", 11, 2.9, "Mutual information") as second,
        style.figure(folder / "figure3.png", 11, 2.9, "Cao's method at the paper's delay") as third,
    ):
        for series, left, right in zip(
            SERIES, second.subplots(1, 4), third.subplots(1, 4), strict=True
        ):
            paper, ours = (runs[series, e, "pool"].metrics["fit"]["embedding"] for e in EMBEDDINGS)
            x = chaosbench.simulate(series).values[:, 0]
            delay, cao = mutual_information_delay(x, 50), cao_dimension(x, paper["delay"])
            left.plot(np.arange(1, 51), delay.information[1:], color=style.TRUTH)
            left.set(title=SERIES[series], xlabel="delay (samples)", ylabel="nats")
            for curve, label, dashes in ((cao.e1, "E1", "-"), (cao.e2, "E2", "--")):
                right.plot(np.arange(len(curve)) + 1, curve, dashes, color=style.TRUTH, label=label)
            right.set(title=SERIES[series], xlabel="dimension", ylabel="ratio")
            mark(left, paper["delay"], delay.delay, "first minimum")
            mark(right, paper["dimension"], cao.plateau, "plateau")
            rows.append(
                [
                    SERIES[series],
                    f"({paper['delay']}, {paper['dimension']})",
                    f"({delay.delay}, {cao_dimension(x, delay.delay or 1).plateau or 'none'})",
                    f"({ours['delay']}, {ours['dimension']}){', block means' * ours['averaged']}",
                ]
            )
        style.legend_below(second, left)
        style.legend_below(third, right)
    return Table(
        "Embeddings",
        ["series", "paper's (τ, m)", "our MI and Cao", "chosen by validation"],
        rows,
        4,
    )


def mark(axes: Axes, paper: int, ours: int | None, label: str) -> None:
    axes.axvline(paper, color=COLOURS["MSE 20"], label="the paper's choice")
    axes.axvline(ours or np.nan, color=COLOURS["pool"], linestyle="--", label=label)


def table1(runs: Runs, folder: Path) -> Table:
    x = chaosbench.simulate("lorenz_x").values[:1200]
    to_unit_range = 2 * np.log(x.std() / np.ptp(x))  # the paper's AIC_g is for data on [0, 1]
    rows = [["the paper's Table 1", "69.9 to 76.0", "-9.82 to -8.16", "0.200 to 0.244", ""]]
    with style.figure(folder / "figure4.png", 8, 3, "Restarts on Lorenz x") as canvas:
        for axes, name in zip(canvas.subplots(1, 2), TABLE1, strict=True):
            found = runs["lorenz_x", "table", name].candidates
            criterion, exponent = found["aicg"] + to_unit_range, found["lyapunov_exponent"] * 0.2
            axes.scatter(criterion, exponent, color=COLOURS["pool"])
            axes.set(title=name, xlabel="AIC$_g$", ylabel="exponent per sample", xmargin=0.05)
            axes.locator_params(axis="x", nbins=4)
            spans = [f"{v.min():.3g} to {v.max():.3g}" for v in (found["gdf"], criterion, exponent)]
            rows.append([name, *spans, f"{criterion.corr(exponent):.2f}"])
    return Table(
        "Table 1: restarts on Lorenz x",
        ["networks", "GDF", "AIC_g", "exponent per sample", "correlation"],
        rows,
    )


def grid(canvas: Figure) -> dict[tuple[str, str], Axes]:
    keys = [(series, embedding) for embedding in EMBEDDINGS for series in SERIES]
    panels = dict(zip(keys, canvas.subplots(2, 4).ravel(), strict=True))
    for (series, embedding), axes in panels.items():
        axes.set_title(f"{SERIES[series]}, {embedding} (τ, m)".replace("ours", "our"))
    return panels


def network_figures(runs: Runs, folder: Path) -> None:
    with style.figure(folder / "figure5.png", 12, 5.4, "AIC_g against size") as canvas:
        for key, axes in grid(canvas).items():
            draw_aicg(axes, runs[*key, "pool"])
        style.legend_below(canvas, axes)
    with style.figure(folder / "figure6.png", 12, 5, "Largest Lyapunov exponent") as canvas:
        for key, axes in grid(canvas).items():
            names = [name for name in COLOURS if (*key, name) in runs]
            values = [exponent(runs[*key, name]) for name in names]
            axes.bar(names, values, color=[COLOURS[name] for name in names])
            protocol = runs[*key, "pool"].metrics["protocol"]
            if protocol["lyapunov_exponent"]:
                true = protocol["lyapunov_exponent"] * protocol["dt"]
                axes.axhline(true, label="true value", **style.GUIDE)
                labelled = axes
            axes.set(ylabel="per sample", xmargin=0.05)
        style.legend_below(canvas, labelled)
    with style.figure(folder / "figure7.png", 12, 5.4, "Multi-step error") as canvas:
        for key, axes in grid(canvas).items():
            steps = 60 if key[0] == "sunspots" else 24
            curves = {n: runs[*key, n].curves["mse"] for n in COLOURS if (*key, n) in runs}
            for name, curve in curves.items():
                axes.plot(np.arange(steps) + 1, curve[:steps], color=COLOURS[name], label=name)
            linear = runs[*key, "pool"].samples["ar.rmse"][:steps] ** 2
            axes.plot(np.arange(steps) + 1, linear, **style.line("ar"))
            scale = "log" if key[0] in ("henon", "lorenz_x") else "linear"
            axes.set(xlabel="steps ahead", ylabel="MSE", yscale=scale)
        style.legend_below(canvas, axes)


def exponent(run: chaosbench.Run) -> float:
    return run.metrics["fit"]["lyapunov_exponent"]["per_sample"]


def results(runs: Runs) -> Table:
    rows, leads = [], ("1", "6", "12", "60")
    for series, title in SERIES.items():
        for key in [(series, e, n) for e in EMBEDDINGS for n in COLOURS if (series, e, n) in runs]:
            run = runs[key]
            size = run.candidates.query("selected")["hidden"].item()
            steps = run.metrics["valid_time"]["median"] / run.metrics["protocol"]["dt"]
            errors = [number(run.metrics["rmse"].get(lead)) for lead in leads]
            rows.append(
                [title, *key[1:], str(size), number(steps), f"{exponent(run):.3f}", *errors]
            )
        linear = run.metrics["baselines"]["ar"]
        errors = [number(linear["rmse"].get(lead)) for lead in leads]
        steps = linear["valid_time"]["median"] / run.metrics["protocol"]["dt"]
        rows.append([title, "", "`ar`", "", number(steps), "", *errors])
    columns = ["series", "(τ, m)", "network", "units", "valid steps", "exponent"]
    return Table(
        "Selection and forecasts", [*columns, "RMSE at 1", "at 6", "at 12", "at 60"], rows, labels=3
    )


def main(folder: Path, quick: bool) -> None:
    runs = train(folder, quick)
    network_figures(runs, folder)
    tables = embedding_figures(runs, folder), table1(runs, folder), results(runs)
    text = "\n".join(table.markdown() for table in tables)
    (folder / "tables.md").write_text(text, "utf-8")
    print(f"{text}\nThe tables and Figures 2-7 are in {folder}")
    if quick:
        print("The training was cut short, so these are not the paper's scores.")


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute(), quick="--quick" in sys.argv)
