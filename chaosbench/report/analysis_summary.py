"""What `analyze` found, in a few lines."""

from chaosbench.analysis.diagnosis import Analysis
from chaosbench.analysis.verdict import NOISE
from chaosbench.data.clock import singular
from chaosbench.data.series import Series
from chaosbench.report.table import amount, number

_NOTES = 3  # of each kind


def adjustment_notes(analysis: Analysis) -> list[str]:
    """The first few of each kind, and how many more there are."""
    notes = []
    for kind in dict.fromkeys(made.kind for made in analysis.adjustments):
        alike = [made.note for made in analysis.adjustments if made.kind == kind]
        notes += alike[:_NOTES]
        if more := len(alike[_NOTES:]):
            notes.append(f"The same for {amount(more, 'variables')} more; --json names them.")
    return notes


def diagnosis(analysis: Analysis, series: Series) -> list[str]:
    delay, per = analysis.delay, f"per {singular(series.unit)}"
    notes = adjustment_notes(analysis)
    lines = [f"{'Adjusted:' * (at == 0):11}{note}" for at, note in enumerate(notes)]
    lines.append(f"Verdict:   {analysis.verdict}. {analysis.reason}")
    if (analysis.variable,) != series.names:
        lines.append(f"Variable:  {analysis.variable}, for the delay and the dimension")
    missing = "no plateau in range that sets it apart from noise"
    if analysis.together:
        missing = "not found from one variable"
    elif analysis.verdict == NOISE:
        missing = "none, as noise has none"
    lines += [
        f"Delay:     {amount(delay, 'samples')} ({amount(delay * series.dt, series.unit)})"
        if delay
        else "Delay:     the mutual information has no minimum in range",
        f"Dimension: {analysis.dimension or missing}",
    ]
    if analysis.lyapunov_interval:
        low, high = map(number, analysis.lyapunov_interval)
        lines.append(f"Exponent:  {number(analysis.lyapunov_exponent)} {per} ({low} to {high})")
    if analysis.horizon:
        lines.append(
            f"Horizon:   {number(analysis.horizon)} {series.unit}, {analysis.horizon_definition}"
        )
    return lines
