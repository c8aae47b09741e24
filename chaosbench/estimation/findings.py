"""What a fit of equations found, as a run keeps it."""

from dataclasses import asdict, dataclass
from typing import Literal, Self

import numpy as np

from chaosbench.dynamics.forecaster import FitRecord
from chaosbench.equations.text import as_text
from chaosbench.equations.writing import written
from chaosbench.estimation.annealing import is_exact, rebalanced
from chaosbench.estimation.calibration import Calibration
from chaosbench.estimation.intervals import Intervals
from chaosbench.estimation.residuals import Outcome
from chaosbench.estimation.spectrum import Spectrum

_SPARSE = 10  # terms for each state, on average
_SHOWN = 500  # rows of the fit, for its figure


@dataclass(frozen=True)
class Value:
    """With its 95% interval. An end that is not finite is saved as None."""

    name: str
    value: float
    low: float | None
    high: float | None
    fixed: bool


@dataclass(frozen=True, kw_only=True)
class Findings:
    """The `outcome` is "in vain" where no sparse equations were found.

    `terms` names the parameters of the terms that were found, if any were sought. `noise` and
    `error` are in the units of each column and state, and there is no `error` where the equations
    are exact. `missed` and `unexplained` are those of the Residuals. The fit used that many `rows`
    of the `available` ones."""

    outcome: Outcome | Literal["in vain"]
    lines: list[str]
    latex: list[str]
    parameters: list[Value]
    terms: list[str] | None
    from_nothing: bool
    undetermined: list[list[str]]
    states: list[str]
    hidden: list[str]
    relative: list[str]
    noise: dict[str, float]
    error: dict[str, float]
    missed: float
    unexplained: float
    starts: int
    rows: int
    available: int
    spectrum: Spectrum | None
    at_bounds: list[str]
    reads_the_past: bool
    outliers: int

    @property
    def failed(self) -> bool:
        return self.outcome in ("failed", "in vain")

    @classmethod
    def of(
        cls,
        found: Calibration,
        terms: list[str] | None,
        from_nothing: bool,
        spectrum: Spectrum | None,
        available: int,
        outliers: int,
    ) -> Self:
        law, residuals, sizes = found.law, found.residuals, rebalanced(found.fit)
        statement, columns = law.statement, found.fit.record.series.names
        values, states = (
            dict(zip(statement.parameters, law.values.tolist(), strict=True)),
            [*statement.rules],
        )
        outcome: Outcome | Literal["in vain"] = residuals.outcome
        # Equations that were found from nothing must explain the record, and briefly.
        if from_nothing:
            too_many = len(values) > _SPARSE * law.size
            outcome = "in vain" if too_many or residuals.explain_little else outcome
        failed = outcome in ("failed", "in vain")
        spans = Intervals.of(found, failed)
        ends = zip(
            spans.low.tolist(), spans.high.tolist(), (~found.prior.free).tolist(), strict=True
        )
        held = found.prior.free & (
            (law.values <= found.prior.low) | (law.values >= found.prior.high)
        )
        numbers = {name: values[name] for name in terms or ()}
        exact = is_exact(found.fit) or residuals.negligible
        return cls(
            outcome=outcome,
            lines=written(statement, numbers),
            latex=written(statement, numbers, latex=True),
            parameters=[
                Value(*named, *end) for named, end in zip(values.items(), ends, strict=True)
            ],
            terms=terms,
            at_bounds=[name for name, at in zip(values, held, strict=True) if at],
            reads_the_past=law.memory > 1,
            from_nothing=from_nothing,
            undetermined=spans.undetermined,
            states=states,
            hidden=[name for name, hidden in zip(states, law.hidden, strict=True) if hidden],
            relative=[name for name, log in zip(columns, law.logged, strict=True) if log],
            noise=dict(zip(columns, sizes.noise.tolist(), strict=True)),
            error={} if exact else dict(zip(states, sizes.error.tolist(), strict=True)),
            missed=residuals.missed,
            unexplained=residuals.unexplained,
            starts=found.starts,
            rows=len(found.fit.record),
            available=available,
            outliers=outliers,
            spectrum=None if failed else spectrum,
        )


def recorded(findings: Findings, found: Calibration) -> FitRecord:
    """With the equations as text, and the end of the longest stretch that was fitted."""
    law, series, states = found.law, found.fit.record.series, found.fit.estimate.states
    span = max(series.spans[::-1], key=lambda span: span.stop - span.start)
    rows = slice(max(span.start, span.stop - _SHOWN), span.stop)
    measured = np.exp(series.values[rows], where=law.logged, out=series.values[rows].copy())
    samples = {
        "time": series.drive[rows, 0],
        "measured": measured,
        "fitted": law.columns(states[rows], series.drive[rows]),
        "hidden": states[rows][:, law.hidden],
    }
    text = as_text(law.statement.with_values(law.values.tolist()))
    failed = findings.failed
    return FitRecord(
        facts={"equations": asdict(findings)},
        equations="# This fit failed: these do not describe the record.\n" * failed + text,
        samples=samples,
        failure="its equations do not fit" if failed else None,
    )
