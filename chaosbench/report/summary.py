"""One run in a few lines: its task, its scores beside the baselines', and whether it beat them."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from chaosbench.report.table import Table, interval, median, number
from chaosbench.runs.outlook import Outlook
from chaosbench.runs.run import Run
from chaosbench.typedefs import Config

if TYPE_CHECKING:
    from chaosbench.analysis.diagnosis import Analysis
    from chaosbench.series import Series

_TRUSTED_ERROR = 0.1
_SOON = 30  # steps


def what_was_read(source: Config | None) -> list[str]:
    if not source:
        return []
    names = ", ".join(source["columns"][:8]) + ", …" * (len(source["columns"]) > 8)
    file = (
        f" from {Path(source['path']).name} (SHA-256 {source['sha256'][:12]})"
        if source["path"]
        else ""
    )
    span = f"{source['rows']} rows, {source['first']} to {source['last']}, step {source['step']}"
    return [f"Read {names}{file}: {span}", *(f"  {note}" for note in source["notes"])]


def diagnosis(analysis: Analysis, series: Series) -> list[str]:
    delay, per = analysis.delay, f"per {series.unit.removesuffix('s' * (len(series.unit) > 2))}"
    lines = [
        f"Verdict:   {analysis.verdict}. {analysis.reason}",
        f"Delay:     {delay} samples ({number(delay * series.dt)} {series.unit})"
        if delay
        else "Delay:     the mutual information has no minimum in range",
        f"Dimension: {analysis.dimension or 'no plateau in range that sets it apart from noise'}",
    ]
    if analysis.lyapunov_interval:
        low, high = map(number, analysis.lyapunov_interval)
        lines.append(f"Exponent:  {number(analysis.lyapunov_exponent)} {per} ({low} to {high})")
    if analysis.horizon:
        lines.append(
            f"Horizon:   {number(analysis.horizon)} {series.unit}, {analysis.horizon_definition}"
        )
    return lines


def ranking(run: Run) -> Table:
    """The candidates of model=auto."""
    rows = [
        [row["model"].split()[0], row["outcome"], number(row["loss"]), f"{row['seconds']:.1f}"]
        for row in run.metrics["fit"]["ranking"]
    ]
    columns = ["candidate", "outcome", "validation error", "seconds"]
    return Table("Candidates, on the end of the training part", columns, rows, labels=2)


def outlook_notes(outlook: Outlook) -> list[str]:
    steps, lines = outlook.skilful_steps, []
    lasting = f"{steps} steps ({number(steps * outlook.history.dt)} {outlook.history.unit})"
    if not outlook.skill_outlasts_test:
        lines.append(f"Skill ends after {lasting}: there the held-out ACC falls below 0.6.")
    else:
        lines.append(f"Skill lasted through all the {lasting} that the run was tested on.")
        if len(outlook.values) > steps:
            lines.append(
                "Later steps have no band. For one, run again with a longer evaluator.horizon."
            )
    if (lost := np.isnan(outlook.values).any(axis=1)).any():
        lines.append(f"The forecast diverged at step {lost.argmax() + 1}, and is empty from there.")
    return lines


def heading(run: Run) -> list[str]:
    metrics, protocol = run.metrics, run.metrics["protocol"]
    trainer = "" if metrics["trainer"] == "none" else f"trainer {metrics['trainer']}, "
    return [
        *what_was_read(metrics["data"]["source"]),
        f"{metrics['model']} on {metrics['system']} ({trainer}seed {metrics['seed']}, "
        f"fitted in {metrics['seconds']['fit']:.1f} s)",
        f"{protocol['starts']} forecasts of {protocol['horizon']} steps, each valid until its "
        f"normalised error reaches {protocol['threshold']:g}",
    ]


def findings(run: Run) -> list[str]:
    """What the fit chose and found."""
    facts, lines = run.metrics["fit"], []
    embedding = facts.get("embedding", {})
    if proposed := facts.get("proposed"):
        delay = f"delay {proposed['delay']}" if proposed["delay"] else "no minimum in range"
        plateau = proposed["dimension"]
        dimension = f"dimension {plateau}" if plateau else "no plateau in range"
        lines.append(
            f"Embedding: dimension {embedding['dimension']}, delay {embedding['delay']}"
            f"{', in block means' * embedding['averaged']} "
            f"(mutual information: {delay}; Cao: {dimension})."
        )
    if facts.get("physics_ignored"):
        lines.append("The physics was left out: it forecasts worse than none, and adds little.")
    if chosen := facts.get("chosen"):
        settings = chosen | {key: facts[key] for key in ("ridge", "model_error") if key in facts}
        lines.append(f"Chose {', '.join(f'{key} {value}' for key, value in settings.items())}.")
    if exponent := facts.get("lyapunov_exponent"):
        lines.append(
            f"The network's largest Lyapunov exponent is {number(exponent['value'])} per "
            f"{run.metrics['data']['unit'].removesuffix('s')} "
            f"({number(exponent['per_sample'])} per sample)."
        )
        if exponent["one_step_error"] > _TRUSTED_ERROR:
            lines.append(
                f"It is no evidence for or against chaos: the network misses "
                f"{exponent['one_step_error']:.0%} of the spread in one step."
            )
    return lines


def is_noisy(run: Run) -> bool:
    """Whether the threshold is crossed so soon that the RMSE says more than the valid time."""
    scored = [run.metrics, *run.metrics["baselines"].values()]
    longest = max(scores["valid_time"]["median"] for scores in scored)
    return (
        longest <= _SOON * run.metrics["protocol"]["dt"] and not run.metrics["valid_lyapunov_times"]
    )


def against_baselines(run: Run) -> Table:
    scored = [(run.metrics["model"], run.metrics), *run.metrics["baselines"].items()]
    columns = {
        "model": [name for name, _ in scored],
        "valid time": [median(scores) for _, scores in scored],
        "quartiles": [interval(s["valid_time"]["q25"], s["valid_time"]["q75"]) for _, s in scored],
    }
    if run.metrics["valid_lyapunov_times"]:
        columns["Lyapunov times"] = [median(s, "valid_lyapunov_times") for _, s in scored]
    acc_times = [scores["acc_time"] for _, scores in scored]
    columns["ACC < 0.6 at"] = [number(acc["time"], acc["censored"]) for acc in acc_times]
    for index, lead in enumerate(run.metrics["rmse"] if is_noisy(run) else ()):
        label = f"at {lead}" if index else f"RMSE at step {lead}"
        columns[label] = [number(scores["rmse"][lead]) for _, scores in scored]
    rows = [list(row) for row in zip(*columns.values(), strict=True)]
    return Table(f"Times are in {run.metrics['data']['unit']}.", list(columns), rows)


def verdict(run: Run) -> list[str]:
    metrics, lines = run.metrics, []
    own, starts = metrics["valid_time"], metrics["protocol"]["starts"]
    if metrics["baselines"] and is_noisy(run):
        name, scores = min(metrics["baselines"].items(), key=lambda b: b[1]["mean_error"] or np.inf)
        beats = (metrics["mean_error"] or np.inf) < (scores["mean_error"] or np.inf)
        lines.append(
            f"It {'beats every baseline' if beats else f'does not beat the baseline {name}'}: its "
            f"normalised error over the horizon is {number(metrics['mean_error'])} against "
            f"{number(scores['mean_error'])} for {name}."
        )
    elif metrics["baselines"]:
        name, scores = max(metrics["baselines"].items(), key=lambda b: b[1]["valid_time"]["median"])
        best = scores["valid_time"]
        both = f"median {median(metrics)} against {median(scores)}"
        if own["median"] > best["median"]:
            lines.append(f"It beats every baseline: {both} for {name}.")
        elif own["median"] == best["median"]:
            lines.append(f"It ties with the baseline {name}: {both}.")
        else:
            lines.append(f"It does not beat the baseline {name}: {both}.")
    if own["censored"]:
        advice = " Raise evaluator.horizon." if own["median_censored"] else ""
        lines.append(f"{own['censored']} of {starts} forecasts were valid to the end.{advice}")
    if (climate := metrics["climate"]) and not is_noisy(run):
        lines.append(
            f"Free runs of {climate['steps']} steps: {climate['bounded']:.0%} bounded; distance "
            f"{number(climate['distribution'])} in distribution and "
            f"{number(climate['spectrum'])} in spectrum; "
            f"exponent {number(climate['lyapunov_exponent'])} against "
            f"{number(metrics['protocol']['lyapunov_exponent'])}."
        )
    if not metrics["reloads"]:
        lines.append("The saved model is not whole: give its class `state` and `restore`.")
    if metrics["diverged"]:
        lines.append(f"{metrics['diverged']} of {starts} forecasts diverged, and count as lost.")
    return lines
