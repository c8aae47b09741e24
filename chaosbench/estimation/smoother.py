"""Weak-constraint 4D-Var. All the states x of a record and the parameters θ minimise

    Σ |(h(x_t) - y_t) / noise|² + Σ |(F(x_t; θ) - x_{t+1}) / error|² + the prior on θ

where y are the measurements, h the view and F one step. A gap drops a term of the first sum, and
the end of a trial one of the second. The method is Levenberg and Marquardt's.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from chaosbench.estimation.linearised import Linearised, Misfit
from chaosbench.estimation.record import Estimate, Prior, Record
from chaosbench.runtime.progress import reporting, track
from chaosbench.typedefs import Array

_FORBIDDEN = 1e3  # times its penalty: the cost of a move that leaves one more value undefined
_LEAST_DAMPING, _ATTEMPTS = 1e-3, 8
_HOPELESS = 1e4  # times the cost: a step that leads there is not mended


def smoothed(
    record: Record,
    estimate: Estimate,
    prior: Prior,
    iterations: int,
    tolerance: float,
    tilt: Array | None = None,
) -> Linearised:
    """Iterate from the `estimate` until a step gains less than the `tolerance`, in units of χ².
    A `tilt` is half of a further slope of the cost, by the free parameters."""
    here, damping = Linearised.at(record, estimate, prior), 0.0
    with reporting(None):
        for _ in track(range(iterations), "smoothing"):
            least, slope = tolerance * here.variance, -here.shrinkage[0] if tilt is None else tilt
            least += 0.9 * here.misfit.cost * here.is_at_rounding  # where less is only chance
            for _ in range(_ATTEMPTS):
                step = _stepped(here, prior, slope, damping)
                if step.expected < least:
                    break
                if -_HOPELESS * here.misfit.cost < step.gain < 0:
                    # Past a kink, only a new linearisation leads the states back.
                    there = Linearised.at(record, step.estimate, prior.held(), step.misfit)
                    back = _stepped(there, prior.held(), slope[:0], damping)
                    step = back._replace(gain=step.gain + back.gain)
                if step.gain > 0 or here.is_at_rounding:
                    break
                damping = max(10 * damping, _LEAST_DAMPING)
            if not step.gain > 0:
                break
            here = Linearised.at(record, step.estimate, prior, step.misfit)
            if step.gain < least and damping <= _LEAST_DAMPING:
                break
            damping = damping / 10 if damping > _LEAST_DAMPING else 0
    return here


class _Step(NamedTuple):
    estimate: Estimate
    misfit: Misfit
    gain: float
    expected: float


def _stepped(here: Linearised, prior: Prior, tilt: Array, damping: float) -> _Step:
    """Where the equations curve away from the step, the states are brought back to them with the
    same factorisation."""
    record, estimate, free = here.record, here.estimate, prior.free
    solver = here.factorised(damping) if damping else here.undamped
    gram, moves = here.reduced(solver) if damping else here.reduction
    values, width = estimate.law.values.copy(), prior.width[free]
    curvature = gram[:-1, :-1] * np.outer(width, width) + np.eye(len(width))
    change = width * _bounded_minimum(
        curvature + damping * np.diag(np.diag(curvature)),
        (gram[:-1, -1] + tilt) * width + (values - prior.centre)[free] / width,
        (prior.low - values)[free] / width,
        (prior.high - values)[free] / width,
    )
    values[free] = (values[free] + change).clip(prior.low[free], prior.high[free])
    whole = np.append(change, 1)
    moved = replace(estimate, law=estimate.law.at(values), states=estimate.states + moves @ whole)
    misfit, linear = Misfit.of(record, moved), float(whole @ gram @ whole) + here.misfit.penalty
    if misfit.cost - linear > (here.misfit.cost - linear) / 4:
        back = solver.absorb(misfit.steps[..., None], misfit.views[..., None])[0][..., 0]
        again = replace(moved, states=moved.states + back)
        if (other := Misfit.of(record, again)).cost < misfit.cost:
            moved, misfit = again, other
    before = here.misfit.cost + prior.cost(estimate.law.values) - prior.cost(values)
    before -= 2 * float(tilt @ change)
    lost = _FORBIDDEN * max(0.0, misfit.penalty - here.misfit.penalty)
    return _Step(moved, misfit, before - misfit.cost - lost, before - linear)


def _bounded_minimum(curvature: Array, slope: Array, low: Array, high: Array) -> Array:
    """Of dᵀ curvature d / 2 + slopeᵀ d. An entry that would cross its bound is held there."""
    change, loose = np.zeros(len(slope)), np.ones(len(slope), bool)
    sizes = np.sqrt(np.diag(curvature))
    curvature = curvature / np.outer(sizes, sizes) + 1e-14 * np.eye(len(slope))
    while loose.any():
        pull = slope / sizes + curvature[:, ~loose] @ (change * sizes)[~loose]
        change[loose] = -np.linalg.solve(curvature[loose][:, loose], pull[loose]) / sizes[loose]
        if not (beyond := loose & ((change < low) | (change > high))).any():
            break
        change, loose = change.clip(low, high), loose & ~beyond
    return change
