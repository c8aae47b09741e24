"""What a fit is better off without: lone measurements far from it, and unresolved jumps."""

from dataclasses import replace

import numpy as np

from chaosbench.data.scaling import Scaler
from chaosbench.data.series import Series
from chaosbench.data.windows import windows
from chaosbench.estimation.calibration import Calibration
from chaosbench.typedefs import Array

FAR = 6.0  # standard deviations

_NEAR, _AROUND = 5, 21  # measurements that give the level at one, and the scatter
_JUMP, _BESIDE = 0.5, 3  # of the spread, and the samples on each side that go with it
_MOST = 0.15  # of a column: more are no exception
_MATTERS = 0.2  # of its squared residuals: less is not worth another fit
_MAD = 1.48  # a Gaussian's standard deviation over its median absolute value


def without_outliers(series: Series, found: Calibration) -> Series | None:
    """The `series` that was fitted, with gaps for its outliers; or None if it has none. A misfit
    shows in several residuals in a row, and an outlier in one."""
    fit, values = found.fit, series.values.copy()
    if len(fit.record) != len(series) or found.residuals.negligible:
        return None
    for at, measured in enumerate(fit.record.measured.T):
        if len(own := fit.misfit.views[measured, at]) < _AROUND:
            continue
        scatter = _MAD * np.abs(np.diff(own, append=own[-2])) / np.sqrt(2)
        scatter = np.maximum(np.median(scatter), _running_median(scatter, _AROUND))
        alone = np.minimum(np.abs(own), np.abs(own - _running_median(own, _NEAR)))
        far = (alone > FAR * scatter) & (scatter > 0)
        if far.mean() <= _MOST and own[far] @ own[far] > _MATTERS * (own @ own):
            values[np.flatnonzero(measured)[far], at] = np.nan
    same = np.array_equal(values, series.values, equal_nan=True)
    return None if same else replace(series, values=values)


def without_jumps(series: Series) -> Series:
    """Cut into trials wherever a column jumps within a step, as a relaxation oscillator does. The
    step to a jump either makes it or does not, so no derivative leads a fit there."""
    changes = np.abs(np.diff(series.interpolated().values, axis=0))
    spread = Scaler.fit(series.values).spread
    far = (changes > np.maximum(_JUMP * spread, FAR * _MAD * np.median(changes, axis=0))).any(
        axis=1
    )
    kept = ~np.convolve(np.append(far, False), np.ones(2 * _BESIDE + 1), "same").astype(bool)
    spans = []
    for span in series.spans:
        edges = span.start + np.flatnonzero(np.diff(kept[span], prepend=False, append=False))
        spans += [slice(a, b) for a, b in edges.reshape(-1, 2).tolist() if b - a > _NEAR]
    return series.take(spans) if far.any() and kept.mean() > 0.5 and spans else series


def _running_median(values: Array, length: int) -> Array:
    padded = np.pad(values, length // 2, "reflect")
    return np.median(windows(padded[:, None], length)[..., 0], axis=1)
