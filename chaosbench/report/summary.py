"""One run in a few lines: its task, its scores beside the baselines', and whether it beat them."""

from chaosbench.report.table import Table, interval, median, number
from chaosbench.runs.run import Run


def heading(run: Run) -> list[str]:
    metrics, protocol = run.metrics, run.metrics["protocol"]
    trainer = "" if metrics["trainer"] == "none" else f"trainer {metrics['trainer']}, "
    return [
        f"{metrics['model']} on {metrics['system']} ({trainer}seed {metrics['seed']}, "
        f"fitted in {metrics['seconds']['fit']:.1f} s)",
        f"{protocol['starts']} forecasts of {protocol['horizon']} steps, each valid until its "
        f"normalised error reaches {protocol['threshold']:g}",
    ]


def against_baselines(run: Run) -> Table:
    rows = [
        [
            name,
            median(scores),
            interval(scores["valid_time"]["q25"], scores["valid_time"]["q75"]),
            median(scores, "valid_lyapunov_times"),
            number(scores["acc_time"]["time"], scores["acc_time"]["censored"]),
        ]
        for name, scores in [(run.metrics["model"], run.metrics), *run.metrics["baselines"].items()]
    ]
    return Table("", ["model", "valid time", "quartiles", "Lyapunov times", "ACC < 0.6 at"], rows)


def verdict(run: Run) -> list[str]:
    metrics, lines = run.metrics, []
    own, starts = metrics["valid_time"], metrics["protocol"]["starts"]
    if metrics["baselines"]:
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
    if metrics["diverged"]:
        lines.append(f"{metrics['diverged']} of {starts} forecasts diverged, and count as lost.")
    return lines
