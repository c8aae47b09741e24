"""Chooses a filter's settings by how well it forecasts each next sample of a record."""

from dataclasses import replace

import numpy as np

from chaosbench.data.series import Series
from chaosbench.dynamics.rollout import Dynamics
from chaosbench.estimation.ensemble import Filter, View
from chaosbench.typedefs import Array

# Further error as a share of the noise, and inflation. Those that forget soonest come last.
_SETTINGS = np.array(
    [(0, 1), (0.003, 1), (0.01, 1), (0.01, 1.01), (0.03, 1), (0.1, 1), (0.3, 1), (1, 1), (3, 1)]
)
_PASSES = (1, 3, 8)
_VALUES = 3000  # of the states, in all the stretches that are tried
_WORTH = 3.0, 0.005  # the fall in the misfit that more passes need: in all, and for each value
_WORST = 100.0  # that one value can add to it


def tuned(
    first: Filter,
    dynamics: Dynamics,
    view: View,
    series: Series,
    memory: int,
    unit: Array,
    passes: bool = True,
) -> Filter:
    """The `first` filter with the further error and the inflation, and perhaps the `passes`, that
    give the `series` the highest likelihood. `unit` [size] is the noise on the states' scales."""
    length = min(max(first.steps, _VALUES // len(unit) // 4), len(series.longest_trial()))
    ends = [end for s in series.spans for end in range(s.stop, s.start + length // 2, -length)]
    count = min(len(ends), max(1, _VALUES // (length * len(unit))))
    ends = np.array(ends)[np.linspace(0, len(ends) - 1, count).astype(int)]
    history, drive = series.histories(ends, length), series.drive_around(ends, length, 0)
    settled = memory + (length - memory) // 5
    values = np.count_nonzero(~np.isnan(history[:, settled:]))

    def with_settings(settings: Array, passes: int) -> Filter:
        error = np.hypot(first.error, settings[..., :1] * unit)
        return replace(first, error=error, inflation=settings[..., 1], passes=passes)

    def misfits(settings: Array, passes: int) -> Array:
        trial = with_settings(settings.repeat(count, axis=0), passes)
        past, known = (np.tile(part, (len(settings), 1, 1)) for part in (history, drive))
        each = np.array([one.misfit for one in trial.analyses(dynamics, view, past, known, memory)])
        each = np.nan_to_num(each[settled - memory + 1 :], nan=np.inf, posinf=np.inf)
        each = each.reshape(len(each), len(settings), count)
        least = np.nan_to_num(each.min(axis=1, keepdims=True), posinf=0)
        return np.minimum(each, least + _WORST * series.dim).sum(axis=(0, 2))

    settings, best, least = _SETTINGS, first, np.inf
    for number in _PASSES if passes else _PASSES[:1]:
        found = misfits(settings, number)
        if not found.min() < least - max(_WORTH[0], _WORTH[1] * values):
            break
        at = int(found.argmin())
        best, least = with_settings(settings[at], number), found[at]
        settings = settings[[0, max(0, at - 2), max(0, at - 1), at]]
        settings = np.unique(settings, axis=0)
    return best
