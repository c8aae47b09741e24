"""Is a series chaotic, and how far ahead can it be forecast? What is tested, and the result."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from chaosbench.analysis.delay import mutual_information_delay
from chaosbench.analysis.dimension import cao_dimension
from chaosbench.analysis.divergence import Divergence
from chaosbench.analysis.evidence import Evidence
from chaosbench.analysis.joint import JointTest, joint_test
from chaosbench.analysis.lines import without_lines
from chaosbench.analysis.lyapunov import SHORTEST
from chaosbench.analysis.preparation import Adjustment, Prepared, prepare
from chaosbench.analysis.reconstruction import (
    principal_components,
    standardise,
    time_scale,
)
from chaosbench.analysis.surrogates import SurrogateTest
from chaosbench.analysis.verdict import (
    CHAOTIC,
    NOISE,
    REGULAR,
    TOO_LITTLE,
    Finding,
    Verdict,
    beats_surrogates,
    judge,
    judge_together,
    not_together,
)
from chaosbench.errors import ChaosbenchError
from chaosbench.typedefs import Array

_LEAST_ERROR = 0.01  # the initial error from which the horizon of a clean series is counted
_MOST_ALONE = 4  # variables tested one by one; of more, that many principal components
_CYCLIC = 0.5  # the mismatch below which a series is mostly a cycle, which could hide chaos
_LEAST_REST = 0.003  # of the spread; a smaller rest is the cycle's own imperfect removal
_LONGEST_REST = 50_000  # samples


@dataclass(frozen=True, eq=False, kw_only=True)
class Analysis:
    """What `diagnose` found.

    `delay` is in samples, `lyapunov_exponent` and `lyapunov_interval` are per unit of time, and
    both are None unless the series is chaotic or regular and the estimates agree. `horizon` =
    ln(1 / `initial_error`) / λ is the time in which an error of that many standard deviations grows
    to one; both are None unless the series is chaotic and has an exponent.

    `adjustments` name the outliers, drift and angles that were dealt with. The delay, dimension
    and curves are those of `analysed` [time], the adjusted values of `variable`.
    `information[k]` is the mutual information at a delay of k samples, and `e1[m - 1]` and
    `e2[m - 1]` belong to the dimension m. `divergence` and `surrogates` are None for a series too
    short to test, and `joint` unless several variables were tested at once. `together` says
    that the verdict and the exponent come from that test.
    """

    verdict: Verdict
    reason: str
    variable: str
    analysed: Array
    adjustments: tuple[Adjustment, ...]
    delay: int | None
    dimension: int | None
    information: Array
    e1: Array
    e2: Array
    lyapunov_exponent: float | None = None
    lyapunov_interval: tuple[float, float] | None = None
    horizon: float | None = None
    initial_error: float | None = None
    divergence: Divergence | None = None
    surrogates: SurrogateTest | None = None
    joint: JointTest | None = None
    together: bool = False

    @property
    def p_value(self) -> float | None:
        return self.surrogates.p_value if self.surrogates else None

    @property
    def horizon_definition(self) -> str | None:
        if self.initial_error is None:
            return None
        share = f"{100 * self.initial_error:.2g}%"
        return f"the time in which an error of {share} of the series' spread grows to all of it"

    def to_dict(self) -> dict[str, Any]:
        """The same as plain data, which strict JSON can hold."""
        curve = self.divergence
        divergence = curve and {
            "times": curve.times.tolist(),
            "log_distance": curve.log_distance.tolist(),
            "fit_range": curve.times[list(curve.fit)].tolist(),
            "slope": curve.slope,
        }
        return {
            "verdict": self.verdict,
            "reason": self.reason,
            "together": self.together,
            "variable": self.variable,
            "adjustments": [asdict(made) | {"rows": list(made.rows)} for made in self.adjustments],
            "delay": self.delay,
            "dimension": self.dimension,
            "lyapunov_exponent": self.lyapunov_exponent,
            "lyapunov_interval": self.lyapunov_interval and list(self.lyapunov_interval),
            "horizon": self.horizon,
            "horizon_definition": self.horizon_definition,
            "p_value": self.p_value,
            "surrogate_error_ratio": self.surrogates and self.surrogates.error_ratio,
            "joint_error_ratio": self.joint and self.joint.error_ratio,
            "curves": {
                "mutual_information": self.information.tolist(),
                "e1": self.e1.tolist(),
                "e2": self.e2.tolist(),
                "divergence": divergence,
            },
        }


@dataclass(frozen=True, eq=False)
class _Tested:
    name: str
    x: Array
    evidence: Evidence
    finding: Finding


def diagnose(
    values: Array, dt: float, seed: int = 0, names: Sequence[str] | None = None
) -> Analysis:
    """Analyse `values` [time, dim] or [time], sampled every `dt`. `seed` draws the surrogates."""
    if not (math.isfinite(dt) and dt > 0):
        raise ChaosbenchError(f"the time step is {dt}.\nGive a step greater than zero.")
    prepared = prepare(values, names)
    if (length := len(prepared.values)) < SHORTEST:
        reason = f"There are {length} samples, and the tests need at least {SHORTEST}."
        return _described(*_views(prepared)[0], Finding(TOO_LITTLE, reason), prepared)
    tested, joint = _decisive(prepared, dt, seed)
    finding, evidence = tested.finding, tested.evidence
    found = _described(tested.name, tested.x, finding, prepared)
    found = replace(found, divergence=evidence.curve, surrogates=evidence.surrogates, joint=joint)
    if finding.exponent is None:
        return found
    rate = finding.exponent.value
    found = replace(found, lyapunov_exponent=rate, lyapunov_interval=finding.exponent.interval)
    if finding.error is None:
        return found
    error = max(finding.error, _LEAST_ERROR)
    return replace(found, horizon=-math.log(error) / rate, initial_error=error)


def _views(prepared: Prepared) -> list[tuple[str, Array]]:
    """The named series that are tested alone. Mixing few variables would let one that is noise
    spoil the others."""
    if len(prepared.names) <= _MOST_ALONE:
        return list(zip(prepared.names, prepared.values.T, strict=True))
    components = principal_components(prepared.values, _MOST_ALONE)
    return [(f"principal component {at}", x) for at, x in enumerate(components.T, start=1)]


def _decisive(prepared: Prepared, dt: float, seed: int) -> tuple[_Tested, JointTest | None]:
    """Test the first variable, then all together, then the others, until one shows chaos and has
    an exponent. The whole is regular only if every part is."""
    (name, x), *others = _views(prepared)
    tests, joint = [_alone(name, x, dt, seed)], None

    def settled() -> bool:
        return tests[-1].finding.verdict == CHAOTIC and tests[-1].finding.exponent is not None

    if others and not settled():
        joint = joint_test(prepared.values, dt)
        if together := judge_together(joint, tests[0].evidence):
            tests.append(replace(tests[0], finding=together))
    for name, x in others:
        # An irregular component leaks into all the later ones, which then add only chances to err.
        irregular = len(prepared.names) > _MOST_ALONE and tests[-1].finding.verdict != REGULAR
        if settled() or irregular:
            break
        tests.append(_alone(name, x, dt, seed))
    order = [CHAOTIC, TOO_LITTLE, NOISE, REGULAR]
    best = tests[-1] if settled() else min(tests, key=lambda t: order.index(t.finding.verdict))
    if joint and best.finding.verdict in (NOISE, TOO_LITTLE):
        best = replace(best, finding=not_together(best.finding, joint))
    return best, joint


def _alone(name: str, x: Array, dt: float, seed: int) -> _Tested:
    """Of one variable or, where that is a cycle with chaos on top, of what the cycle leaves."""
    evidence = Evidence(x, dt, seed)
    whole = _Tested(name, x, evidence, judge(evidence))
    if whole.finding.verdict == CHAOTIC or evidence.mismatch > _CYCLIC:
        return whole
    rest = without_lines(standardise(x[:_LONGEST_REST]))
    if not _LEAST_REST < rest.std() < _CYCLIC:
        return whole
    left = Evidence(rest, dt, seed)
    if not beats_surrogates(left) or judge(left).verdict != CHAOTIC:
        return whole
    reason = (
        f"Without its cycle, {rest.std():.1%} of the spread is left, and that is chaotic. No "
        "exponent is given, as what remains of the cycle would bias it."
    )
    return _Tested(f"{name} without its cycle", rest, left, Finding(CHAOTIC, reason))


def _described(name: str, analysed: Array, finding: Finding, prepared: Prepared) -> Analysis:
    """The verdict, with the embedding of the series `analysed`."""
    x = standardise(analysed)
    scale = time_scale(x)
    delay, information = _delay(x, scale)
    cao = cao_dimension(x, delay or min(scale, len(x) // 10))
    # E1 levels off for any finite stretch of noise.
    embeds = len(x) >= SHORTEST and finding.verdict != NOISE and not finding.together
    return Analysis(
        verdict=finding.verdict,
        reason=finding.reason,
        together=finding.together,
        variable=name,
        analysed=analysed,
        adjustments=prepared.adjustments,
        delay=delay,
        dimension=cao.dimension if embeds else None,
        information=information,
        e1=cao.e1,
        e2=cao.e2,
    )


def _delay(x: Array, scale: int) -> tuple[int | None, Array]:
    """The first minimum of the mutual information, and its curve."""
    estimate = mutual_information_delay(x, longest=min(max(60, 6 * scale), len(x) // 4, 2000))
    delay, information = estimate.delay, estimate.information
    # A map's information only decays, and its first minimum is a ripple on the floor that finite
    # counts leave: about (bins - 1)² / 2N. Samples that far apart are unrelated.
    if scale == 1 and delay and information[delay] < 0.02 + 2 * 15**2 / (2 * len(x)):
        delay = 1
    return delay, information
