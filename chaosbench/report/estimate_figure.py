"""The measurements, the fitted states and the residuals, over the end of what was fitted."""

import numpy as np
from matplotlib.figure import Figure

from chaosbench.data.angles import wrapped
from chaosbench.report import style
from chaosbench.runs.results import ESTIMATE
from chaosbench.runs.run import Run
from chaosbench.typedefs import part

_SHADES = ("#0077BB", "#EE7733", "#555555")
_MOST = 3  # columns, and hidden states


def estimate_panels(run: Run) -> int:
    shown = part(run.samples, ESTIMATE)
    return sum(min(_MOST, shown[kind].shape[1]) for kind in ("measured", "hidden")) + 1


def draw_estimate(canvas: Figure, run: Run) -> None:
    found, shown, tail = run.facts.equations, part(run.samples, ESTIMATE), run.tail
    assert found
    colour, time = style.colour(run.results.model), shown["time"]
    if tail.clock.frequency:
        time = time - time[0]
    measured, fitted, marker = shown["measured"], shown["fitted"], 2 if len(time) > 100 else 5
    *panels, last = canvas.subplots(estimate_panels(run), sharex=True)
    columns, hidden = _some(tail.dim), _some(len(found.hidden))
    with np.errstate(all="ignore"):
        logs = np.log(measured / fitted)
    residuals = wrapped(measured - fitted, tail.angles)
    residuals = np.where(np.isin(tail.names, found.relative), logs, residuals)
    for axes, at, mark, shade in zip(panels, columns, "ox+", _SHADES, strict=False):
        name = tail.names[at]
        axes.plot(time, measured[:, at], "o", color=style.TRUTH, ms=marker, mew=0, label="measured")
        axes.plot(time, fitted[:, at], color=colour, lw=1.1, label="fitted")
        axes.set_ylabel(style.plain(name))
        scaled = residuals[:, at] / found.noise[name]
        last.plot(
            time,
            scaled,
            mark,
            color=shade,
            ms=marker + 0.5,
            mew=0.6 * (mark != "o"),
            label=style.plain(name),
        )
    for axes, at in zip(panels[len(columns) :], hidden, strict=True):
        axes.plot(time, shown["hidden"][:, at], color=colour, lw=1.1)
        axes.set_ylabel(style.plain(f"{found.hidden[at]}\n(hidden)"))
    for level in (-2, 2):
        last.axhline(level, **style.GUIDE)
    unit = "" if tail.unit == "time units" else f" ({tail.unit})"
    last.set(xlabel=style.plain(f"time{unit}"), ylabel="residual\nover noise")
    for axes in (panels[0], last)[: 1 + (len(columns) > 1)]:
        axes.legend(
            loc="lower right", bbox_to_anchor=(1, 1), ncols=3, borderaxespad=0, markerscale=2
        )


def _some(count: int) -> list[int]:
    """A few of that many. Of many, not the first or the last, which may be a field's walls."""
    if count <= _MOST:
        return list(range(count))
    return np.linspace(0, count - 1, _MOST + 2)[1:-1].astype(int).tolist()
