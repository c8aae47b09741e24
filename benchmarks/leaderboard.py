"""Every model on every bundled system that it suits: clean, noisy, and with a structural error."""

import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean

import lab
import numpy as np
from matplotlib.lines import Line2D

from chaosbench.cli.sweeping import run_sweep
from chaosbench.config import quoted
from chaosbench.report import style
from chaosbench.report.comparison import Entry, compare
from chaosbench.report.table import Table, interval, number, share

SYSTEMS = ("ks", "mg", "lorenz", "henon", "ks_periodic", "lorenz96", "lorenz_x", "sunspots", "sst")
NOISE, STRUCTURAL = "system.noise=0.01", "system.error=structural"
PHYSICAL = ("physics", "calibrated")
READOUTS = "model=hybrid_nvar,nvar,hybrid_esn,esn"
SMALL = "system=mg,lorenz,henon"
WIDE = "system=ks,ks_periodic,lorenz96"
SHORT = "system=henon,lorenz_x,sunspots,sst"

# Baselines draw no random numbers, so one seed is all there is. Slow models get one seed and skip
# the harder tests, but for those of the README's table.
GRIDS = [
    [],
    ["system=ks", "model=hybrid_nvar,nvar", "seed=1,2"],
    ["system=ks,mg", "model=deep_lstm,hybrid_deep_lstm,hybrid_lstm", "seed=1,2"],
    [WIDE, "model=hybrid_nvar,hybrid_linear,physics", STRUCTURAL],
    [WIDE, "model=hybrid_nvar,hybrid_linear,physics,ar,parrot", NOISE],
    ["system=ks", "model=hybrid_nvar", NOISE, "seed=1,2"],
    ["system=ks", "model=nvar", NOISE],
    [f"{SMALL},ks,lorenz_x", "model=calibrated", NOISE],
    ["system=lorenz,henon", "model=discovered", NOISE],
    [SHORT, "model=mlp_pool", "trainer=levenberg_marquardt"],
    [f"{SMALL},lorenz_x,sunspots,sst", READOUTS, "seed=1,2"],
    [f"{SMALL},lorenz_x", READOUTS, NOISE, "seed=0,1,2"],
    [f"{SMALL},lorenz_x", "model=hybrid_linear,physics,ar,parrot", NOISE],
    [SMALL, "model=hybrid_nvar,hybrid_esn", STRUCTURAL, "seed=0,1,2"],
    [SMALL, "model=hybrid_linear,physics", STRUCTURAL],
]
QUICK = [
    ["system=henon,sst", "model=hybrid_nvar,nvar,esn,ar,physics"],
    ["system=henon", READOUTS, NOISE],
]


def test_of(entry: Entry) -> str:
    if entry.settings["system.noise"]:
        return "1% noise"
    return "structural error" if entry.settings.get("system.error") == "structural" else "clean"


def name_of(entry: Entry) -> str:
    winner = entry.runs[0].facts.winner
    if entry.model == "mlp_pool" and entry.metrics.trainer == "levenberg_marquardt":
        return "mlp_pool, LM"
    return f"auto → {winner.split()[0]}" if winner else entry.model


def seconds(entry: Entry) -> float:
    return float(
        np.median([sum(r.metrics["seconds"][k] for k in ("fit", "forecast")) for r in entry.runs])
    )


def mean_error(entry: Entry) -> float:
    return fmean(run.metrics["mean_error"] or np.inf for run in entry.runs)


def climate(entry: Entry, key: str) -> float | None:
    values = [run.metrics["climate"][key] for run in entry.runs]
    return None if None in values else float(np.mean(values))


def tables(entries: list[Entry]) -> Iterator[str]:
    for system in SYSTEMS:
        own = [entry for entry in entries if entry.metrics.system == system]
        if not own:
            continue
        metrics, rows = own[0].metrics, []
        exponent = metrics.protocol.lyapunov_exponent
        for entry in sorted(own, key=lambda e: (test_of(e) != "clean", test_of(e), e.rank)):
            error = [number(mean_error(entry))]
            rows.append(
                [
                    *(test_of(entry), name_of(entry), str(len(entry.runs))),
                    *(number(entry.median, entry.censored), interval(*entry.confidence)),
                    *(error if exponent is None else []),
                    share(entry.diverged),
                    f"{climate(entry, 'bounded'):.0%}",
                    *(
                        number(climate(entry, k))
                        for k in ("distribution", "spectrum", "lyapunov_exponent")
                    ),
                    f"{seconds(entry):.1f}",
                ]
            )
        columns = ["test", "model", "seeds", "valid time", "95% interval"]
        columns += ["mean error"] * (exponent is None)
        columns += ["diverged", "bounded", "distribution", "spectrum", "exponent", "seconds"]
        true = f" The true exponent is {exponent:g}." if exponent else ""
        heading = f"## `{system}`\n\nValid times are in {metrics.data.unit}.{true}\n"
        yield f"{heading}\n{Table('', columns, rows, labels=2).markdown()}"


def draw(entries: list[Entry], path: Path) -> None:
    clean = [entry for entry in entries if test_of(entry) == "clean"]
    models = sorted({entry.model for entry in clean})

    def marker(model: str) -> str:
        return "*" if model == "auto" else "o" if "hybrid" in model or model in PHYSICAL else "^"

    with style.figure(
        path, 11, 9, "Skill against cost on clean data: circles use physics"
    ) as canvas:
        for system, axes in zip(SYSTEMS, canvas.subplots(3, 3).ravel(), strict=True):
            for entry in (entry for entry in clean if entry.metrics.system == system):
                cost, colour = max(seconds(entry), 0.01), style.colour(entry.model)
                skill, label = entry.median, f"valid time ({entry.metrics.data.unit})"
                if entry.metrics.valid_lyapunov_times:
                    axes.vlines(cost, *entry.confidence, color=colour, linewidth=1)
                else:  # every model loses a noisy record at once
                    skill, label = mean_error(entry), "mean error (less is better)"
                axes.scatter(cost, skill, color=colour, marker=marker(entry.model), s=42)
                axes.set_ylabel(label)
            axes.set(
                title=system, xlabel="seconds to fit and forecast", xscale="log", xlim=(0.007, 300)
            )
        keys = [Line2D([], [], color=style.colour(m), marker=marker(m), ls="") for m in models]
        canvas.legend(keys, models, loc="outside lower center", ncols=6)


def main(folder: Path, quick: bool) -> None:
    common = ["experiment=leaderboard", f"hydra.sweep.dir={quoted(folder)}"]
    runs = run_sweep(common, QUICK if quick else GRIDS, report=False)
    entries = [entry for group in compare(run.path for run in runs).groups for entry in group]
    draw(entries, folder / "leaderboard.png")
    cases, seeds = (["lorenz_x_short"], [0]) if quick else (list(lab.CASES), range(5))
    suite = lab.table(cases, ["calibrated"], seeds).markdown()
    text = "\n".join([*tables(entries), f"## The lab suite\n\n{suite}"])
    (folder / "leaderboard.md").write_text(text, "utf-8")
    print(f"{text}\nThe tables and the figure are in {folder}")


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute(), quick="--quick" in sys.argv)
