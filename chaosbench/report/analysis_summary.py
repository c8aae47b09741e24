"""What `analyze` found, in a few lines."""

from chaosbench.analysis.diagnosis import Analysis
from chaosbench.clock import singular
from chaosbench.report.table import amount, number
from chaosbench.series import Series


def diagnosis(analysis: Analysis, series: Series) -> list[str]:
    delay, per = analysis.delay, f"per {singular(series.unit)}"
    lines = [
        f"Verdict:   {analysis.verdict}. {analysis.reason}",
        f"Delay:     {amount(delay, 'samples')} ({amount(delay * series.dt, series.unit)})"
        if delay
        else "Delay:     the mutual information has no minimum in range",
        f"Dimension: {analysis.dimension or 'no plateau in range that sets it apart from noise'}",
    ]
    if analysis.lyapunov_interval:
        low, high = map(number, analysis.lyapunov_interval)
        lines.append(f"Exponent:  {number(analysis.lyapunov_exponent)} {per} ({low} to {high})")
    if analysis.horizon:
        lines.append(
            f"Horizon:   {number(analysis.horizon)} {series.unit}, {analysis.horizon_definition}"
        )
    return lines
