"""The figure of `analyze`: the series, its attractor, and the curve behind each number."""

from pathlib import Path
from textwrap import fill, shorten

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from chaosbench.analysis.diagnosis import Analysis
from chaosbench.data.series import Series
from chaosbench.report import style
from chaosbench.report.analysis_summary import adjustment_notes
from chaosbench.report.table import amount
from chaosbench.typedefs import Array

_CURVE, _CHOSEN, _SECOND = "#0077BB", "#CC3311", "#999999"
_SHOWN = 3000  # samples of the series; more would merge into a band
_LINE = 135  # characters of the title
_POINTS = 20_000  # of the attractor


def draw_analysis(path: Path, analysis: Analysis, series: Series) -> None:
    x, name = analysis.analysed, analysis.variable[:40]
    label, unit = style.plain(name), style.plain(series.unit)
    subject = f"{series.dim} variables, shown by {name}" if series.dim > 1 else name
    notes = shorten(" ".join(adjustment_notes(analysis)), 2 * _LINE, placeholder=" …")
    texts = [f"{subject}: {analysis.verdict}", analysis.reason, notes]
    title = "\n".join(fill(text, _LINE) for text in texts if text)
    with style.figure(path, 11.5, 7.4, title) as canvas:
        axes = canvas.subplot_mosaic("ssa;icd")
        _draw_series(axes["s"], analysis, series, label)
        _draw_attractor(axes["a"], x, analysis.delay or 1, label)
        _draw_information(axes["i"], analysis)
        _draw_cao(axes["c"], analysis)
        _draw_divergence(axes["d"], analysis, unit)


def _draw_series(axes: Axes, analysis: Analysis, series: Series, label: str) -> None:
    shown = analysis.analysed[: max(_SHOWN, 100 * (analysis.delay or 1))]
    times = series.clock.times(0, len(shown), series.dt)
    axes.plot(times, shown, color=style.TRUTH, lw=0.6)
    own = [made for made in analysis.adjustments if made.variable == analysis.variable]
    if replaced := [row for made in own for row in made.rows if row < len(shown)]:
        axes.plot(times[replaced], shown[replaced], "x", color=_CHOSEN)
    part = f"first {len(shown):,} of " if len(shown) < len(series) else ""
    adjusted, marked = ", adjusted" * bool(own), "; × marks a replaced outlier" * bool(replaced)
    axes.set(title=f"Series{adjusted}: {part}{len(series):,} samples{marked}", ylabel=label)
    style.time_axis(axes, series)


def _draw_attractor(axes: Axes, x: Array, delay: int, label: str) -> None:
    stride = -(-len(x) // _POINTS)
    size = 1.5 if len(x) > 2000 else 3
    now, later = x[:-delay:stride], x[delay::stride]
    axes.plot(now, later, ".", color=style.TRUTH, markersize=size, markeredgewidth=0, alpha=0.7)
    axes.margins(0.05)
    axes.set(title="Attractor", xlabel=label, ylabel=f"the same, {amount(delay, 'samples')} later")


def _draw_information(axes: Axes, analysis: Analysis) -> None:
    delay, information = analysis.delay, analysis.information
    axes.plot(information, color=_CURVE)
    if delay:
        axes.plot(delay, information[delay], "o", color=_CHOSEN, clip_on=False)
    axes.set(xlabel="delay (samples)", ylabel="mutual information (nats)", ylim=(0, None))
    axes.set_title(f"Delay: {amount(delay, 'samples') if delay else 'no minimum'}")


def _draw_cao(axes: Axes, analysis: Analysis) -> None:
    dimension, dimensions = analysis.dimension, 1 + np.arange(len(analysis.e1))
    axes.axhline(1, **style.GUIDE)
    axes.plot(dimensions, analysis.e1, ".-", color=_CURVE, label="E1")
    axes.plot(dimensions, analysis.e2, ".--", color=_SECOND, label="E2 (1 for white noise)")
    if dimension:
        axes.plot(dimension, analysis.e1[dimension - 1], "o", color=_CHOSEN)
    axes.margins(x=0.04)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set(title=f"Dimension: {dimension or 'none'}", xlabel="dimension", ylabel="Cao's ratios")
    _legend(axes)


def _draw_divergence(axes: Axes, analysis: Analysis, unit: str) -> None:
    curve, exponent = analysis.divergence, analysis.lyapunov_exponent
    axes.set(title="Exponent: none", xlabel=f"time ({unit})", ylabel="mean ln(distance / spread)")
    if curve is None:
        axes.text(0.5, 0.5, "too few samples", ha="center", transform=axes.transAxes)
        axes.set(xticks=[], yticks=[])
        return
    first, last = curve.fit
    if (exponent is None or analysis.together) and last == len(curve.times) - 1:
        last = first  # a curve that saturates at once has all its shape at the start
    shown = slice(None if analysis.verdict == "regular" else max(3 * last, 20))
    axes.plot(curve.times[shown], curve.log_distance[shown], color=_CURVE, label="neighbours")
    axes.axhline(curve.unrelated, label="arbitrary pairs", **style.GUIDE)
    if exponent is not None and analysis.lyapunov_interval:
        low, high = analysis.lyapunov_interval
        of = " of all" * analysis.together
        axes.set_title(f"Exponent{of}: {exponent:.3g} ({low:.3g} to {high:.3g})")
    if exponent is not None and not analysis.together:
        times, fitted = curve.times[first : last + 1], curve.log_distance[first : last + 1]
        line = fitted.mean() + exponent * (times - times.mean())
        axes.axvspan(times[0], times[-1], color=_CHOSEN, alpha=0.08, lw=0, label="fit range")
        axes.plot(times, line, "--", color=_CHOSEN, label="slope of the exponent")
    _legend(axes)


def _legend(axes: Axes) -> None:
    axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.17), ncols=2)
