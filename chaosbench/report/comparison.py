"""Compares runs. Those scored under different protocols are never ranked together."""

import json
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from chaosbench.report.table import Table, interval, median, number
from chaosbench.runs.run import Run
from chaosbench.typedefs import Config


def compare(runs: Sequence[Run]) -> list[Table]:
    """A table per protocol, best run first."""
    groups = defaultdict(list)
    for run in runs:
        groups[run.metrics["system"], json.dumps(run.metrics["protocol"])].append(run)
    return [_table(group) for group in groups.values()]


def _table(runs: list[Run]) -> Table:
    runs = sorted(runs, key=lambda run: -run.metrics["valid_time"]["median"])
    settings = [_flat(run.config) for run in runs]
    varied = [
        key
        for key in dict.fromkeys(key for flat in settings for key in flat)
        if key != "model.name"
        and any(
            a["model.name"] == b["model.name"] and a.get(key) != b.get(key)
            for a in settings
            for b in settings
        )
    ]
    rows = [
        [
            run.metrics["model"],
            *(str(flat.get(key, "")) for key in varied),
            median(run.metrics),
            interval(run.metrics["valid_time"]["q25"], run.metrics["valid_time"]["q75"]),
            median(run.metrics, "valid_lyapunov_times"),
            number(run.metrics["seconds"]["fit"]),
        ]
        for run, flat in zip(runs, settings, strict=True)
    ]
    protocol = runs[0].metrics["protocol"]
    title = (
        f"{runs[0].metrics['system']}: {protocol['train_steps']} training steps, noise "
        f"{protocol['noise']:g}, {protocol['starts']} starts, threshold {protocol['threshold']:g}"
    )
    columns = ["model", *varied, "valid time", "quartiles", "Lyapunov times", "fit (s)"]
    return Table(title, columns, rows, labels=1 + len(varied))


def _flat(config: Config) -> dict[str, Any]:
    flat = {"seed": config["seed"]}
    for group in ("system", "model", "trainer"):
        flat |= {f"{group}.{key}": value for key, value in config[group].items()}
    return flat
