"""One run in a few lines: its task, what its fit found, and its scores beside the baselines'."""

import math
from pathlib import Path

from chaosbench.data.clock import singular
from chaosbench.evaluation.summary import Scores
from chaosbench.report import equations
from chaosbench.report.table import Table, amount, interval, listed, median, number
from chaosbench.runs.metrics import Source
from chaosbench.runs.run import Run

_TRUSTED_ERROR = 0.1
_SOON = 10  # steps


def what_was_read(source: Source | None) -> list[str]:
    if not source:
        return []
    names = listed(source.columns)
    file = f" from {Path(source.path).name} (SHA-256 {source.sha256:.12})" if source.path else ""
    span = f"{source.rows} rows, {source.first} to {source.last}, step {source.step}"
    return [f"Read {names}{file}: {span}", *(f"  {note}" for note in source.notes)]


def ranking(run: Run) -> Table:
    """The candidates of model=auto."""
    rows = [
        [row.model.split()[0], row.outcome, number(row.loss), f"{row.seconds:.1f}"]
        for row in run.facts.ranking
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
    metrics, protocol = run.results, run.results.protocol
    trainer = "" if metrics.trainer == "none" else f"trainer {metrics.trainer}, "
    return [
        *what_was_read(run.source),
        *_roles(run),
        f"{run.title} ({trainer}seed {metrics.seed}, fitted in {metrics.seconds['fit']:.1f} s)",
        f"{protocol.starts} forecasts of {protocol.horizon} steps, each valid until its "
        f"normalised error reaches {protocol.threshold:g}",
    ]


def _roles(run: Run) -> list[str]:
    data, parts = run.results.data, []
    for label in ("inputs", "targets", "angles"):
        if names := getattr(data.roles, label):
            parts.append(f"{label.capitalize()}: {listed(list(names))}.")
    if data.trials > 1:
        held = listed([f"no. {number}" for number in data.test_trials]) or "the end of each"
        parts.append(f"Held out, of {data.trials} trials: {held}.")
    if data.gaps:
        parts.append(f"Missing values, which are neither learned nor scored: {data.gaps:,}.")
    return [" ".join(parts)] if parts else []


def details(run: Run) -> list[Table]:
    """The tables of what the fit tried."""
    return [ranking(run)] * bool(run.facts.ranking) + ([aicg_table(run)] if run.facts.gdf else [])


def findings(run: Run) -> list[str]:
    """What the fit chose and found."""
    facts, unit, lines = run.facts, run.results.data.unit, []
    if facts.blend:
        shares = [f"{name} ({weight:.0%})" for name, weight in facts.blend.items()]
        lines.append(f"auto combined {listed(shares)}. What follows is of the first.")
    elif facts.winner:
        lines.append(f"auto chose {facts.winner}.")
    lines += equations.findings(run)
    if detrended := facts.detrended:
        window, logged = detrended.window, listed(detrended.logged)
        learned = "changes" if window == 1 else f"departures from the last {window} samples' mean"
        lines.append(
            f"The level of {listed(detrended.variables)} drifts, so the model learns its "
            f"{learned}{f', in the logarithm of {logged}' * bool(logged)}."
        )
    for power in sorted(set(facts.powers.values())):
        kind = {0.0: "logarithm", 0.5: "square root"}.get(power, f"power {power:g}")
        names = listed([name for name, own in facts.powers.items() if own == power])
        lines.append(f"The model learns the {kind} of {names}.")
    if (ensemble := run.results.ensemble) and ensemble.centre != "path":
        lines.append(f"The forecast is the {ensemble.centre} of an ensemble.")
    if facts.periods:
        lengths = " and ".join(amount(period, unit) for period in facts.periods)
        lines.append(f"The model follows a cycle of {lengths}.")
    if following := facts.seasonal_coefficients:
        lines.append(f"Its coefficients follow a cycle of {amount(following.period, unit)}.")
    if not facts.steady:
        lines.append("The model is not steady in free runs, and nothing that was tried made it so.")
    elif cure := facts.steadied_by:
        lines.append(f"The first fit was not steady in free runs, and was steadied by {cure}.")
    if (embedding := facts.embedding) and (proposed := facts.proposed):
        delay = f"delay {proposed.delay}" if proposed.delay else "no minimum in range"
        dimension = (
            f"dimension {proposed.dimension}" if proposed.dimension else "no plateau in range"
        )
        lines.append(
            f"Embedding: dimension {embedding.dimension}, delay {embedding.delay}"
            f"{', in block means' * embedding.averaged} "
            f"(mutual information: {delay}; Cao: {dimension})."
        )
    if facts.physics_ignored:
        lines.append("The physics was left out: it forecasts worse than none, and adds little.")
    if facts.chosen:
        settings = facts.chosen | {"ridge": facts.ridge, "model_error": facts.model_error}
        values = ", ".join(f"{key} {value}" for key, value in settings.items() if value is not None)
        lines.append(f"Settings chosen on validation data (docs/methods.md): {values}.")
    if exponent := facts.lyapunov_exponent:
        lines.append(
            f"The network's largest Lyapunov exponent is {number(exponent.value)} per "
            f"{singular(unit)} ({number(exponent.per_sample)} per sample)."
        )
        if exponent.one_step_error > _TRUSTED_ERROR:
            lines.append(
                f"It is no evidence for or against chaos: the network misses "
                f"{exponent.one_step_error:.0%} of the spread in one step."
            )
    return lines


def is_noisy(run: Run) -> bool:
    """Whether the threshold is crossed so soon that the error says more than the valid time."""
    longest = max(scores.valid_time.median for _, scores in _scored(run))
    soon = longest <= _SOON * run.results.protocol.dt
    return soon and not run.results.valid_lyapunov_times


def against_baselines(run: Run) -> Table:
    names, scored = zip(*_scored(run), strict=True)
    columns = {"model": list(names), "valid time": [median(scores) for scores in scored]}
    if is_noisy(run):
        columns["mean error"] = [number(scores.mean_error) for scores in scored]
    else:
        columns["quartiles"] = [interval(s.valid_time.q25, s.valid_time.q75) for s in scored]
    columns["ACC < 0.6"] = [number(s.acc_time.time, s.acc_time.censored) for s in scored]
    if any(scores.diverged for scores in scored):
        columns["diverged"] = [str(scores.diverged) for scores in scored]
    unit = run.results.data.unit
    title = f"Median valid time, and the lead at which the ACC falls, in {unit}"
    if run.results.valid_lyapunov_times:
        columns["Lyapunov times"] = [median(scores, in_lyapunov_times=True) for scores in scored]
    elif len(run.results.data.targets) > 1:  # an RMSE would add up their units
        columns["mean error"] = [number(scores.mean_error) for scores in scored]
    else:
        title += "; @k is the RMSE k steps ahead"
        for lead in run.results.rmse:
            columns[f"@{lead}"] = [number(scores.rmse[lead]) for scores in scored]
    return Table(title, list(columns), [list(row) for row in zip(*columns.values(), strict=True)])


def score_tables(run: Run) -> list[Table]:
    """Against the baselines: all together, and then each of several targets in its own units."""
    if len(targets := run.results.targets) < 2:
        return [against_baselines(run), *_ensemble_tables(run)]
    leads, rows = list(run.results.rmse), []
    for name in targets:
        ahead = {other: s.targets[name] for other, s in run.results.baselines.items()}
        best = min(ahead, key=lambda other: _mean_log(ahead[other].rmse), default=None)
        for label, scores in [
            (run.model_name, targets[name]),
            *([(best, ahead[best])] if best else []),
        ]:
            rows.append([name, label, *(number(scores.rmse[lead]) for lead in leads)])
    title = "Each target's RMSE in its own units, k steps ahead, beside its best baseline's"
    columns = ["target", "model", *(f"@{lead}" for lead in leads)]
    return [against_baselines(run), Table(title, columns, rows, labels=2), *_ensemble_tables(run)]


def _ensemble_tables(run: Run) -> list[Table]:
    if not (scores := run.results.ensemble):
        return []
    rows = [
        ["CRPS", *map(number, scores.crps.values())],
        ["spread", *map(number, scores.spread.values())],
        ["error of the mean", *map(number, scores.ensemble_error.values())],
        ["in the 90% band", *("–" if v is None else f"{v:.0%}" for v in scores.coverage.values())],
    ]
    units = ", as shares of each target's spread" * (len(run.results.data.targets) > 1)
    title = f"{scores.members} members from {scores.starts} starts, k steps ahead{units}"
    return [Table(title, ["ensemble", *(f"@{lead}" for lead in scores.crps)], rows)]


def _mean_log(errors: dict[str, float | None]) -> float:
    return sum(math.log(max(error, 1e-300)) for error in errors.values() if error is not None)


def _scored(run: Run) -> list[tuple[str, Scores]]:
    return [(run.model_name, run.results), *run.results.baselines.items()]
