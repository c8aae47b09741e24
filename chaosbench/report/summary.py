"""One run in a few lines: its task, what its fit found, and its scores beside the baselines'."""

from pathlib import Path

from chaosbench.clock import singular
from chaosbench.report.table import Table, interval, listed, median, number
from chaosbench.runs.run import Run
from chaosbench.typedefs import Config

_TRUSTED_ERROR = 0.1
_SOON = 10  # steps


def what_was_read(source: Config | None) -> list[str]:
    if not source:
        return []
    names = listed(source["columns"])
    file = (
        f" from {Path(source['path']).name} (SHA-256 {source['sha256'][:12]})"
        if source["path"]
        else ""
    )
    span = f"{source['rows']} rows, {source['first']} to {source['last']}, step {source['step']}"
    return [f"Read {names}{file}: {span}", *(f"  {note}" for note in source["notes"])]


def ranking(run: Run) -> Table:
    """The candidates of model=auto."""
    rows = [
        [row["model"].split()[0], row["outcome"], number(row["loss"]), f"{row['seconds']:.1f}"]
        for row in run.metrics["fit"]["ranking"]
    ]
    columns = ["candidate", "outcome", "validation error", "seconds"]
    return Table("Candidates, on the end of the training part", columns, rows, labels=2)


def aicg_table(run: Run, title: str = "The best restart of each size") -> Table:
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


def heading(run: Run) -> list[str]:
    metrics, protocol = run.metrics, run.metrics["protocol"]
    trainer = "" if metrics["trainer"] == "none" else f"trainer {metrics['trainer']}, "
    return [
        *what_was_read(metrics["data"]["source"]),
        f"{run.title} ({trainer}seed {metrics['seed']}, "
        f"fitted in {metrics['seconds']['fit']:.1f} s)",
        f"{protocol['starts']} forecasts of {protocol['horizon']} steps, each valid until its "
        f"normalised error reaches {protocol['threshold']:g}",
    ]


def findings(run: Run) -> list[str]:
    """What the fit chose and found."""
    facts, lines = run.metrics["fit"], []
    embedding = facts.get("embedding", {})
    if winner := facts.get("winner"):
        lines.append(f"auto chose {winner}.")
    if detrended := facts.get("detrended"):
        window, logged = detrended["window"], listed(detrended["logged"])
        learned = "changes" if window == 1 else f"departures from the last {window} samples' mean"
        lines.append(
            f"The level of {listed(detrended['variables'])} drifts, so the model learns its "
            f"{learned}{f', in the logarithm of {logged}' * bool(logged)}."
        )
    if not facts.get("steady", True):
        lines.append("The model is not steady in free runs, and nothing that was tried made it so.")
    elif cure := facts.get("steadied_by"):
        lines.append(f"The first fit was not steady in free runs, and was steadied by {cure}.")
    if embedding and (proposed := facts.get("proposed")):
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
        values = ", ".join(f"{key} {value}" for key, value in settings.items())
        lines.append(f"Settings chosen on validation data (docs/methods.md): {values}.")
    if exponent := facts.get("lyapunov_exponent"):
        lines.append(
            f"The network's largest Lyapunov exponent is {number(exponent['value'])} per "
            f"{singular(run.metrics['data']['unit'])} "
            f"({number(exponent['per_sample'])} per sample)."
        )
        if exponent["one_step_error"] > _TRUSTED_ERROR:
            lines.append(
                f"It is no evidence for or against chaos: the network misses "
                f"{exponent['one_step_error']:.0%} of the spread in one step."
            )
    return lines


def is_noisy(run: Run) -> bool:
    """Whether the threshold is crossed so soon that the error says more than the valid time."""
    longest = max(scores["valid_time"]["median"] for _, scores in _scored(run))
    soon = longest <= _SOON * run.metrics["protocol"]["dt"]
    return soon and not run.metrics["valid_lyapunov_times"]


def against_baselines(run: Run) -> Table:
    names, scored = zip(*_scored(run), strict=True)
    columns = {"model": list(names), "valid time": [median(scores) for scores in scored]}
    if is_noisy(run):
        columns["mean error"] = [number(scores["mean_error"]) for scores in scored]
    else:
        columns["quartiles"] = [
            interval(s["valid_time"]["q25"], s["valid_time"]["q75"]) for s in scored
        ]
    columns["ACC < 0.6"] = [
        number(s["acc_time"]["time"], s["acc_time"]["censored"]) for s in scored
    ]
    if any(scores["diverged"] for scores in scored):
        columns["diverged"] = [str(scores["diverged"]) for scores in scored]
    unit = run.metrics["data"]["unit"]
    title = f"Median valid time, and the lead at which the ACC falls, in {unit}"
    if run.metrics["valid_lyapunov_times"]:
        columns["Lyapunov times"] = [median(scores, "valid_lyapunov_times") for scores in scored]
    elif len(run.metrics["data"]["names"]) > 1:  # an RMSE would add up their units
        columns["mean error"] = [number(scores["mean_error"]) for scores in scored]
    else:
        title += "; @k is the RMSE k steps ahead"
        for lead in run.metrics["rmse"]:
            columns[f"@{lead}"] = [number(scores["rmse"][lead]) for scores in scored]
    return Table(title, list(columns), [list(row) for row in zip(*columns.values(), strict=True)])


def _scored(run: Run) -> list[tuple[str, Config]]:
    return [(run.model_name, run.metrics), *run.metrics["baselines"].items()]
