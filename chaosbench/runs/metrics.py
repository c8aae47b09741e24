"""Reads metrics.json, and checks that it holds what the rest of the package relies on."""

import json
from functools import cache
from pathlib import Path
from typing import Annotated, Any

from annotated_types import MinLen
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from chaosbench.clock import Clock
from chaosbench.errors import ChaosbenchError
from chaosbench.evaluation.verdict import Outcome, Reason
from chaosbench.runs import files
from chaosbench.typedefs import Config, Count, Natural, Positive


def read_metrics(directory: Path) -> Config:
    """With the keys that a run may lack filled in. Raises ValueError for a damaged file."""
    metrics: Config = json.loads((directory / files.METRICS).read_bytes())
    if metrics["format"] > files.FORMAT:
        raise ChaosbenchError(
            f"the run in {directory} has format {metrics['format']}, and this release reads up to "
            f"{files.FORMAT}.\nUpgrade chaosbench."
        )
    pooled = dict.fromkeys(metrics["data"]["names"], metrics["skill_time"])
    metrics = metrics | {key: v for key, v in _optional(pooled).items() if key not in metrics}
    try:
        _schema().model_validate(metrics)
    except ValidationError as error:
        problem = error.errors()[0]
        raise ValueError(f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}") from None
    if "ranking" in metrics["fit"] and not metrics["fit"].get("winner"):
        raise ValueError("it lacks fit.winner")
    if metrics["skill_times"].keys() != pooled.keys():
        raise ValueError("skill_times and data.names disagree")
    return metrics


def _optional(pooled: Config) -> Config:
    return {"verdict": None, "not_compared": {}, "replaced": 0, "skill_times": pooled}


@cache
def _schema() -> type[BaseModel]:
    """Built on first use, which spares a command that loads no run."""

    class Part(BaseModel):
        model_config = ConfigDict(allow_inf_nan=False, protected_namespaces=())

    class Times(Part):
        median: float
        q25: float
        q75: float

    class ValidTime(Times):
        censored: Natural
        median_censored: bool

    class End(Part):
        time: float
        censored: bool

    class Scores(Part):
        valid_time: ValidTime
        valid_lyapunov_times: Times | None
        acc_time: End
        skill_time: End
        rmse: dict[str, float | None]
        mean_error: float | None
        diverged: Natural

    class Protocol(Part):
        dt: Positive
        train_steps: Count
        starts: Count
        horizon: Count
        threshold: Positive
        normalisation: str
        noise: float
        lyapunov_exponent: float | None
        data_sha256: str

    class Source(Part):
        path: str | None
        columns: list[str]
        rows: Count
        step: str
        first: str
        last: str
        sha256: str | None
        notes: list[str]

    class Data(Part):
        names: Annotated[list[str], MinLen(1)]
        rows: Count
        unit: str
        grid: list[float] | None
        clock: Clock
        source: Source | None

    class Climate(Part):
        steps: Count
        bounded: float
        distribution: float | None
        spectrum: float | None
        lyapunov_exponent: float | None

    class Verdict(Part):
        outcome: Outcome
        against: str
        reason: Reason
        error_ratio: float
        p_value: float | None
        leads: Count
        independent_starts: Natural

    class Candidate(Part):
        model: Annotated[str, Field(pattern=r"\S")]
        outcome: str
        loss: float | None
        seconds: float

    class Delays(Part):
        dimension: int | None
        delay: int | None

    class Embedding(Delays):
        averaged: bool

    class Detrended(Part):
        variables: list[str]
        logged: list[str]
        window: Count

    class Exponent(Part):
        value: float | None
        per_sample: float | None
        one_step_error: float

    class Fit(Part):
        winner: Annotated[str, Field(pattern=r"\S")] | None = None
        ranking: list[Candidate] = Field(default_factory=list)
        chosen: dict[str, Any] = Field(default_factory=dict)
        proposed: Delays | None = None
        embedding: Embedding | None = None
        detrended: Detrended | None = None
        lyapunov_exponent: Exponent | None = None

    class Seconds(Part):
        fit: float
        forecast: float

    class Versions(Part):
        chaosbench: str
        source: str

    class Metrics(Scores):
        system: str
        model: str
        trainer: str
        seed: Natural
        command: str
        protocol: Protocol
        skill_times: dict[str, End]
        replaced: Natural
        baselines: dict[str, Scores]
        not_compared: dict[str, str]
        verdict: Verdict | None
        climate: Climate | None
        fit: Fit
        data: Data
        seconds: Seconds
        versions: Versions
        files: dict[str, int]
        reloads: bool

    return Metrics
