"""In words and a table: the equations that a run fitted, and how far to believe them."""

import math

from chaosbench.data.clock import singular
from chaosbench.data.series import Series
from chaosbench.estimation.findings import Findings, Value
from chaosbench.estimation.residuals import MOST_MISSED
from chaosbench.estimation.spectrum import Spectrum
from chaosbench.report.table import Table, listed, number
from chaosbench.runs.run import Run

_MOST_LINES = 12
_MOST_SIZES = 6


def lines(run: Run, most: int | None = _MOST_LINES) -> list[str]:
    """The equations. Those that were sought in vain are not shown."""
    found = run.facts.equations
    if not found or found.outcome == "in vain":
        return []
    cut = most is not None and len(found.lines) > most
    return [*found.lines[:3], "… (equations.yaml has them all)"] if cut else found.lines


def latex(run: Run) -> str:
    if not (found := run.facts.equations) or not lines(run):
        return ""
    body = " \\\\\n".join(f"  {line.replace(' = ', ' &= ', 1)}" for line in found.latex)
    return f"\\begin{{align}}\n{body}\n\\end{{align}}"


def parameter_tables(run: Run) -> list[Table]:
    found = run.facts.equations
    if not (found and found.parameters) or found.outcome == "in vain":
        return []
    loose = {name for group in found.undetermined for name in group}

    def row(one: Value) -> list[str]:
        if one.fixed or one.name in loose or one.low is None or one.high is None:
            why = "fixed" if one.fixed else "not determined" if one.name in loose else "–"
            return [one.name, f"{one.value:.4g}", why]
        size, width = max(abs(one.low), abs(one.high), 1e-300), max(one.high - one.low, 1e-300)
        digits = int(min(max(2 + math.log10(size / width), 3), 9))
        value, low, high = (_digits(v, digits) for v in (one.value, one.low, one.high))
        return [one.name, value, f"{low} to {high}"]

    rows = [row(one) for one in found.parameters]
    unit = run.results.data.unit
    title = "Parameters" + f", with time in {unit}" * (unit != Series.unit)
    return [Table(title, ["name", "value", "95% interval"], rows)]


def findings(run: Run) -> list[str]:
    if not (found := run.facts.equations):
        return []
    said = [_outcome(found)]
    if found.failed:
        return said
    if found.terms is not None and not found.from_nothing:
        count = len(found.terms)
        said.append(
            f"The equations lacked {count} term{'s' * (count > 1)}: {listed(found.terms)}."
            if count
            else "No further term was found."
        )
    if found.from_nothing and found.reads_the_past:
        said.append("Their earlier samples may stand in for variables that were not measured.")
    if found.at_bounds:
        said.append(
            f"Held at a bound: {listed(found.at_bounds)}. If the true value lies beyond it, the "
            "other values and their intervals are off too."
        )
    if found.outliers:
        said.append(f"Outliers, which were left out of the fit: {found.outliers:,}.")
    for group in found.undetermined:
        said.append(
            f"The data cannot separate {listed(group)}. Fix one of them, or measure more states."
            if len(group) > 1
            else f"The data do not determine {group[0]}."
        )
    noise = {f"{k} (relative)" if k in found.relative else k: v for k, v in found.noise.items()}
    said.append(f"Noise, as a standard deviation: {_sizes(noise)}.")
    if found.error:
        said[-1] += f" Error of a step: {_sizes(found.error)}."
    if found.hidden:
        said.append(f"Hidden states, which were estimated: {listed(found.hidden)}.")
    if not found.lines:
        said.append("The equations are a black box: they could not be written out as text.")
    if found.rows < found.available:
        said.append(f"The fit used {found.rows:,} of the {found.available:,} training samples.")
    return [*said, _spectrum(found.spectrum, singular(run.results.data.unit))]


def _outcome(found: Findings) -> str:
    miss = f"miss {100 * min(found.missed, 1):.3g}% of the change in a step"
    if found.unexplained > found.missed:
        miss = f"leave {100 * found.unexplained:.3g}% of the spread unexplained"
    if found.outcome == "in vain" and max(found.missed, found.unexplained) <= MOST_MISSED:
        miss = f"take {len(found.parameters)} terms"
    if found.outcome == "in vain":
        return (
            f"No sparse equations fit this record: the best ones {miss}. Some of its variables may "
            "not be measured, or it may be random. Use model=auto, or add to model.terms."
        )
    if found.outcome == "failed":
        return (
            f"The fit FAILED: from {found.starts} starts, the best equations {miss}, and their "
            "residuals are not noise. Do not use these parameters. Check the equations and their "
            "unit of time, or give nearer values and a `start`."
        )
    if found.outcome == "approximate":
        hint = " model=hybrid_discovered looks for a missing term." * (found.terms is None)
        return (
            f"The equations are approximate: they {miss}, and their residuals are not noise. "
            f"Such errors do not average out, so the intervals are widened.{hint}"
        )
    if found.error:
        return (
            f"The equations fit, but not exactly: they {miss}. These errors pass as random, "
            "though a wrong or missing term can hide in them."
        )
    return "The equations fit: their residuals pass as noise."


def _digits(value: float, count: int) -> str:
    """That many significant ones, zeros included."""
    return f"{value:.0f}" if 10 ** (count - 1) <= abs(value) < 1e7 else f"{value:#.{count}g}"


def _sizes(sizes: dict[str, float]) -> str:
    if len(sizes) > _MOST_SIZES:
        return f"from {number(min(sizes.values()))} to {number(max(sizes.values()))}"
    return ", ".join(f"{number(size)} in {name}" for name, size in sizes.items())


def _spectrum(spectrum: Spectrum | None, unit: str) -> str:
    if not spectrum:
        return "Free runs of the fitted equations escape, so they have no Lyapunov spectrum."
    first, *others = map(number, spectrum.exponents)
    shown = listed([f"{first} ± {spectrum.error:.2g}", *others])
    size = (
        "" if spectrum.dimension is None else f"; Kaplan-Yorke dimension {spectrum.dimension:.2f}"
    )
    return f"Lyapunov spectrum of the fitted equations, per {unit}: {shown}{size}."
