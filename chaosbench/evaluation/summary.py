"""A model's scores in a few numbers, as metrics.json holds them. Times are in the system's units,
and a number that is not finite is saved as None."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Times:
    median: float
    mean: float
    q25: float
    q75: float
    max: float


@dataclass(frozen=True, kw_only=True)
class ValidTime(Times):
    censored: int  # starts that were valid to the end
    median_censored: bool


@dataclass(frozen=True)
class End:
    """When something ends. If that is `censored`, it lasted as far as it was tested."""

    time: float
    censored: bool


@dataclass(frozen=True)
class TargetScores:
    """At a few leads, in steps. The RMSE is in the target's own units."""

    rmse: dict[str, float | None]
    acc: dict[str, float | None]


@dataclass(frozen=True, kw_only=True)
class EnsembleScores:
    """Of that many `members` from that many `starts`, at a few leads and over all of them. `spread`
    is their standard deviation, and `ensemble_error` the RMSE of their mean. The coverage is that
    of the 90% band, and `coverage_by_width` that in each third of the starts, narrowest first."""

    members: int
    starts: int
    centre: str
    crps: dict[str, float | None]
    coverage: dict[str, float | None]
    spread: dict[str, float | None]
    ensemble_error: dict[str, float | None]
    mean_crps: float | None
    mean_coverage: float
    coverage_by_width: tuple[float | None, float | None, float | None]


@dataclass(frozen=True, kw_only=True)
class Scores:
    valid_time: ValidTime
    valid_lyapunov_times: Times | None
    acc_time: End
    skill_time: End
    rmse: dict[str, float | None]
    mean_error: float | None
    diverged: int
    targets: dict[str, TargetScores]
