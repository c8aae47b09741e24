"""No figure clips in silence."""

import numpy as np
from matplotlib.axes import Axes

_MARKS = 30  # along a whole line


def limit_values(axes: Axes, low: float, high: float) -> None:
    """Set the limits of the y axis, with arrowheads on its edges where a line is off the scale."""
    for line in list(axes.get_lines()):
        x, y = np.asarray(line.get_xdata()), np.asarray(line.get_ydata(), dtype=float)
        for beyond, edge, head in ((y > high, high, "^"), (y < low, low, "v")):
            if len(marked := x[beyond][:: len(x) // _MARKS + 1]):
                edges = np.full(len(marked), edge)
                axes.plot(marked, edges, head, color=line.get_color(), ms=4, clip_on=False)
                axes.set_title("▲▼ off the scale", loc="right", size=7)
    axes.set_ylim(low, high)
