"""Gathers runs, pools their seeds, and ranks those that were scored under one protocol."""

import json
import zlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from chaosbench.components import EQUATIONS
from chaosbench.errors import ChaosbenchError
from chaosbench.report.table import Table, interval, number, share
from chaosbench.runs import directory, files
from chaosbench.runs.metrics import Metrics
from chaosbench.runs.run import Run, load
from chaosbench.typedefs import Array, Config

_RESAMPLES = 300
_PROTOCOL = ("dt", "train_steps", "starts", "horizon", "threshold", "normalisation", "noise")


@dataclass(eq=False)
class Entry:
    """Runs that differ in their seed alone. `varied` are the settings that set it apart."""

    settings: Config
    runs: list[Run] = field(default_factory=list)
    starts: list[Array] = field(default_factory=list)  # per run: [starts, (valid time, censored)]
    varied: Config = field(default_factory=dict)

    @property
    def metrics(self) -> Metrics:
        return self.runs[0].results

    @property
    def model(self) -> str:
        return self.metrics.model

    @property
    def label(self) -> str:
        values = (f"{key.rpartition('.')[2]}={value}" for key, value in self.varied.items())
        return " ".join([self.model, *values])

    @cached_property
    def median(self) -> float:
        return float(np.median(np.array(self.starts)[..., 0]))

    @cached_property
    def censored(self) -> bool:
        return bool(np.array(self.starts)[..., 1].mean() >= 0.5)

    @property
    def diverged(self) -> float:
        """The share of all its forecasts."""
        counts = [run.results.diverged for run in self.runs]
        return float(np.mean(counts) / self.metrics.protocol.starts)

    def ensemble(self, key: str) -> float | None:
        """The mean of that score over its runs, if all have it."""
        found = [getattr(run.results.ensemble, key, None) for run in self.runs]
        return None if None in found else float(np.mean(np.array(found)))

    @property
    def rank(self) -> tuple[bool, float]:
        """Least for the best. A model that diverges comes after all that do not."""
        return self.diverged > 0, -self.median

    @cached_property
    def confidence(self) -> Array:
        """95% limits of the median, by resampling the seeds and the starts."""
        times, rng = np.array(self.starts)[..., 0], np.random.default_rng(0)
        seeds = rng.integers(len(times), size=(_RESAMPLES, min(len(times), 30), 1))
        starts = rng.integers(times.shape[1], size=(_RESAMPLES, 1, times.shape[1]))
        return np.quantile(np.median(times[seeds, starts], axis=(1, 2)), [0.025, 0.975])


@dataclass(frozen=True)
class Problem:
    name: str
    state: str  # failed, unfinished, skipped or unreadable
    reason: str


@dataclass
class Comparison:
    """Each of the `groups` has one system and protocol, and its best entry first."""

    groups: list[list[Entry]]
    problems: list[Problem]

    @property
    def runs(self) -> list[Run]:
        return [run for group in self.groups for entry in group for run in entry.runs]

    def tables(self) -> list[Table]:
        return [_table(group) for group in self.groups]

    def problem_table(self) -> Table:
        rows = [[problem.name, problem.state, problem.reason] for problem in self.problems]
        states = [problem.state for problem in self.problems]
        counts = "".join(f", {states.count(state)} {state}" for state in dict.fromkeys(states))
        return Table(f"{len(self.runs)} done{counts}", ["job", "state", "reason"], rows, labels=3)

    def records(self) -> list[Config]:
        """The rows of all the tables, with every digit, for summary.csv."""
        return [
            {
                "protocol": index,
                "system": entry.metrics.system,
                "model": entry.model,
                **entry.varied,
                "seeds": len(entry.runs),
                "valid_time": entry.median,
                "censored": entry.censored,
                "low": entry.confidence[0],
                "high": entry.confidence[1],
                "lyapunov_times": _lyapunov_times(entry),
                "diverged": entry.diverged,
                **{key: getattr(entry.metrics.protocol, key) for key in _PROTOCOL},
                "crps": entry.ensemble("mean_crps"),
                "coverage": entry.ensemble("mean_coverage"),
            }
            for index, group in enumerate(self.groups, start=1)
            for entry in group
        ]


def compare(paths: Iterable[Path]) -> Comparison:
    """Of run directories, and the skipped jobs of sweep directories. One bad run stops nothing."""
    entries: dict[tuple[str, str], Entry] = {}
    problems, runs = [], []
    for path in dict.fromkeys(paths):
        if (path / files.SWEEP).is_file():
            with suppress(OSError, ValueError, KeyError, TypeError, AttributeError):
                skipped = json.loads((path / files.SWEEP).read_bytes())["skipped"]
                problems += [Problem(job, "skipped", str(why)) for job, why in skipped.items()]
        elif not directory.is_complete(path):
            reason = directory.failure(path)
            state = "failed" if reason else "unfinished"
            problems.append(Problem(path.name, state, reason or "it has no result yet"))
        else:
            try:
                runs.append(_read(path))
            except Exception as error:
                known = isinstance(error, ChaosbenchError)
                reason = " ".join(str(error).split()) if known else f"it is damaged ({error!r})"
                problems.append(Problem(path.name, "unreadable", reason))
    for run, protocol, settings, starts in sorted(runs, key=lambda read: read[0].results.seed):
        entry = entries.setdefault((protocol, json.dumps(settings, default=str)), Entry(settings))
        entry.runs.append(run)
        entry.starts.append(starts)
    systems, groups = defaultdict(list), defaultdict(list)
    for (protocol, _), entry in sorted(entries.items()):
        systems[entry.metrics.system].append(entry)
        groups[protocol].append(entry)
    for same in systems.values():
        _mark_differences(same)
    return Comparison([sorted(g, key=lambda e: e.rank) for g in groups.values()], problems)


def _read(path: Path) -> tuple[Run, str, Config, Array]:
    run = load(path)
    run.verify()
    config, metrics = run.config, run.results
    protocol = [
        metrics.system,
        *(getattr(metrics.protocol, key) for key in (*_PROTOCOL, "data_sha256")),
        *(getattr(metrics.data.roles, key) for key in ("inputs", "targets", "angles")),
        metrics.data.test_trials,
    ]
    settings = {
        f"{group}.{key}".removesuffix(".name"): value
        for group in ("model", "trainer", "system")
        for key, value in config[group].items()
    }
    if EQUATIONS in config:  # the file may have changed between two runs
        settings["equations"] = f"{zlib.crc32(config[EQUATIONS].encode()):08x}"
    settings["version"] = f"{metrics.versions['chaosbench']}+{metrics.versions['source']}"
    if (identity := directory.read_identity(path)) and identity.code:
        settings["version"] += f"+{identity.code}"
    columns = run.columns(files.VALID_TIMES)
    starts = np.column_stack([columns["valid_time"], columns["censored"]])
    if len(starts) != metrics.protocol.starts:
        raise ValueError("valid_times.csv and metrics.json disagree")
    return run, json.dumps(protocol), settings, starts


def _mark_differences(entries: Sequence[Entry]) -> None:
    """Find the fewest settings that tell apart the entries of one model on one system."""
    commands = " ".join(entry.metrics.command for entry in entries)
    keys = dict.fromkeys(key for entry in entries for key in entry.settings)
    parts: list[Any] = [entry.model for entry in entries]
    typed_first = sorted(keys, key=lambda key: f"{key}=" not in commands)
    for key in typed_first:
        values = [str(entry.settings.get(key)) for entry in entries]
        finer = list(zip(parts, values, strict=True))
        # The system's settings matter between models too: an easier one must not pass unmarked.
        if len(set(finer)) > len(set(parts)) or (
            key.startswith("system.") and len(set(values)) > 1
        ):
            parts = finer
            for entry in entries:
                if key in entry.settings:
                    entry.varied[key] = entry.settings[key]


def _lyapunov_times(entry: Entry) -> float | None:
    exponent = entry.metrics.protocol.lyapunov_exponent
    return entry.median * exponent if exponent and exponent > 0 else None


def _text(value: Any) -> str:
    return "null" if value is None else str(value)


def _table(group: list[Entry]) -> Table:
    varied = list(dict.fromkeys(key for entry in group for key in entry.varied))
    rows = [
        [
            entry.model,
            *(_text(entry.varied.get(key, "")) for key in varied),
            str(len(entry.runs)),
            number(entry.median, entry.censored),
            "–" if entry.censored else interval(*entry.confidence),
            number(_lyapunov_times(entry), entry.censored),
            share(entry.diverged),
        ]
        for entry in group
    ]
    metrics, more = group[0].metrics, []
    if any(entry.metrics.ensemble for entry in group):
        more = ["CRPS", "in 90% band"]
        for row, entry in zip(rows, group, strict=True):
            held = entry.ensemble("mean_coverage")
            row += [number(entry.ensemble("mean_crps")), "–" if held is None else f"{held:.0%}"]
    title = (
        "{system}: {train_steps} training steps, noise {noise:g}, {starts} starts of {horizon} "
        "steps, threshold {threshold:g}, data {data_sha256:.6}"
    ).format(system=metrics.system, **vars(metrics.protocol))
    columns = ["model", *varied, "seeds", "valid time", "95% interval", "Lyapunov times"]
    return Table(title, [*columns, "diverged", *more], rows, labels=1 + len(varied))
