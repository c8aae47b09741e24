"""Figures 5-8 and the valid times of Lei et al. (2020), from `make reproduce-paper1`."""

import sys
from pathlib import Path

import chaosbench
from chaosbench.report import style
from chaosbench.report.forecast_figures import draw_typical, panel_count
from chaosbench.report.skill_figures import baseline_curves, draw_curves, own_curves
from chaosbench.report.table import Table, interval, median, number

MODELS = ("lstm", "deep_lstm", "hybrid_lstm", "hybrid_deep_lstm")  # the paper's order, worst first
FIRST_FIGURE = {"mg": 5, "ks": 7}
PAPER_EXAMPLES = {
    ("mg", "deep_lstm"): 33.02,
    ("mg", "hybrid_deep_lstm"): 89.95,
    ("ks", "deep_lstm"): 12.11,
    ("ks", "hybrid_deep_lstm"): 38.04,
}


def draw(system: str, runs: dict[str, chaosbench.Run], folder: Path) -> None:
    first, best = FIRST_FIGURE[system], runs["hybrid_deep_lstm"]
    with style.figure(folder / f"figure{first}.png", 12, 1 + 1.2 * panel_count(best)) as canvas:
        for half, model in zip(
            canvas.subfigures(1, 2, squeeze=False)[0], MODELS[1::2], strict=True
        ):
            draw_typical(half, runs[model])
    curves = {model: own_curves(runs[model]) for model in reversed(MODELS)}
    curves["physics"] = baseline_curves(best, "physics")
    title = f"{system}, trained as published: {best.results.protocol.starts} starts"
    with style.figure(folder / f"figure{first + 1}.png", 10, 3.6, title) as canvas:
        panels = dict(zip(("rmse", "acc"), canvas.subplots(1, 2), strict=True))
        draw_curves(panels, curves, best.results, 2.5 * best.results.valid_time.q75)
        style.legend_below(canvas, panels["acc"])


def rows(system: str, runs: dict[str, chaosbench.Run]) -> list[list[str]]:
    baselines = runs["lstm"].results.baselines
    scored = {"physics": baselines["physics"]} | {model: runs[model].results for model in MODELS}
    return [
        [
            f"`{system}`",
            f"`{model}`",
            str(PAPER_EXAMPLES.get((system, model), "")),
            median(scores),
            interval(scores.valid_time.q25, scores.valid_time.q75),
            number(scores.valid_time.max, scores.valid_time.censored > 0),
            number(scores.acc_time.time, scores.acc_time.censored),
            number(runs[model].results.seconds["fit"]) if model in MODELS else "",
        ]
        for model, scores in scored.items()
    ]


def main(folder: Path) -> None:
    found = [chaosbench.load(path.parent) for path in sorted(folder.glob("*/metrics.json"))]
    found.sort(key=lambda run: (run.path / "metrics.json").stat().st_mtime)
    columns = ["system", "model", "paper's example", "median", "quartiles", "best start"]
    table, rankings = Table("", [*columns, "ACC < 0.6 at", "fit (s)"], [], labels=2), []
    for system in FIRST_FIGURE:
        runs = {run.results.model: run for run in found if run.results.system == system}
        draw(system, runs, folder)
        table.rows.extend(rows(system, runs))
        medians = {model: runs[model].results.valid_time.median for model in MODELS}
        order = tuple(sorted(MODELS, key=medians.__getitem__))
        holds = order == MODELS and len(set(medians.values())) == len(MODELS)
        outcome = "holds" if holds else "does not hold"
        rankings.append(f"On {system} the paper's ranking {outcome}: {' ≤ '.join(order)}.\n")
    text = table.markdown() + "\n" + "".join(rankings)
    (folder / "table.md").write_text(text, "utf-8")
    print(f"{text}\nThe table and Figures 5-8 are in {folder}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
