"""What metrics.json holds, as types, and the reading of it."""

from dataclasses import dataclass, field, fields
from functools import cache
from typing import Annotated, Any

from annotated_types import MinLen
from pydantic import ConfigDict, Field, TypeAdapter, ValidationError

from chaosbench.data.clock import Clock
from chaosbench.data.series import Roles
from chaosbench.estimation.findings import Findings
from chaosbench.evaluation.climate import Climate
from chaosbench.evaluation.summary import End, EnsembleScores, Scores
from chaosbench.evaluation.verdict import Verdict
from chaosbench.typedefs import Config, Count, Natural, Positive

Name = Annotated[str, Field(pattern=r"\S")]


@dataclass(frozen=True, kw_only=True)
class Protocol:
    dt: Positive
    train_steps: Count
    starts: Count
    horizon: Count
    threshold: Positive
    normalisation: str
    noise: float
    lyapunov_exponent: float | None
    data_sha256: str


@dataclass(frozen=True, kw_only=True)
class Source:
    path: str | None
    columns: list[str]
    rows: Count
    step: str
    first: str
    last: str
    sha256: str | None
    notes: list[str]


@dataclass(frozen=True, kw_only=True)
class Data:
    """`clock` is that of the first row, and `last_clock` that of the last. `gaps` counts missing
    values."""

    names: Annotated[list[str], MinLen(1)]
    rows: Count
    unit: str
    grid: list[float] | None
    clock: Clock
    last_clock: Clock
    roles: Roles
    trials: Count
    test_trials: list[int]
    gaps: Natural
    source: Config | None

    @property
    def targets(self) -> list[str]:
        return [name for name in self.names if name in (self.roles.targets or self.names)]


@dataclass(frozen=True, kw_only=True)
class Metrics(Scores):
    format: int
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
    fit: Config
    data: Data
    seconds: dict[str, float]
    versions: dict[str, str]
    files: dict[str, int]
    reloads: bool
    ensemble: EnsembleScores | None = None


@dataclass(frozen=True)
class Candidate:
    model: Name
    outcome: str
    loss: float | None
    seconds: float


@dataclass(frozen=True)
class Delays:
    dimension: int | None
    delay: int | None
    averaged: bool = False


@dataclass(frozen=True)
class Detrending:
    variables: list[str]
    logged: list[str]
    window: Count


@dataclass(frozen=True)
class Exponent:
    value: float | None
    per_sample: float | None
    one_step_error: float


@dataclass(frozen=True)
class SeasonalCoefficients:
    period: float
    harmonics: int


@dataclass(frozen=True)
class Facts:
    """Those entries of `fit` that a report tells of. A model gives the ones that it has."""

    winner: Name | None = None
    blend: dict[Name, Positive] = field(default_factory=dict)
    powers: dict[str, float] = field(default_factory=dict)
    ranking: list[Candidate] = field(default_factory=list)
    gdf: str | None = None
    chosen: Config = field(default_factory=dict)
    ridge: float | None = None
    model_error: float | None = None
    proposed: Delays | None = None
    embedding: Delays | None = None
    detrended: Detrending | None = None
    periods: list[float] = field(default_factory=list)
    seasonal_coefficients: SeasonalCoefficients | None = None
    steady: bool = True
    steadied_by: str | None = None
    physics_ignored: bool = False
    lyapunov_exponent: Exponent | None = None
    equations: Findings | None = None
    refitted: bool = False


@dataclass(frozen=True)
class Results:
    metrics: Metrics
    facts: Facts
    source: Source | None


def source_of(entries: Config | None) -> Source | None:
    """From a series' `source`, which has more."""
    return Source(**{key.name: entries[key.name] for key in fields(Source)}) if entries else None


def parsed(metrics: Config) -> Results:
    """Raises ValueError unless `metrics` holds all that the rest of the package relies on."""
    parts = {"metrics": metrics, "facts": metrics["fit"], "source": metrics["data"]["source"]}
    try:
        found: Results = _adapter().validate_python([parts])[0]
    except ValidationError as error:
        problem = error.errors()[0]
        path = ".".join(map(str, problem["loc"][1:])).replace("facts", "fit", 1)
        raise ValueError(f"{path.removeprefix('metrics.')}: {problem['msg']}") from None
    if found.facts.ranking and not found.facts.winner:
        raise ValueError("it lacks fit.winner")
    if found.metrics.skill_times.keys() != set(found.metrics.data.names):
        raise ValueError("skill_times and data.names disagree")
    for section, keys in (("seconds", ("fit", "forecast")), ("versions", ("chaosbench", "source"))):
        for key in set(keys) - metrics[section].keys():
            raise ValueError(f"it lacks {section}.{key}")
    return found


@cache
def _adapter() -> TypeAdapter[Any]:
    """Built on first use, which spares a command that loads no run. It is of a list, since a
    dataclass itself takes no config."""
    return TypeAdapter(
        list[Results], config=ConfigDict(allow_inf_nan=False, protected_namespaces=())
    )
