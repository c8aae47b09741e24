"""Where a fit starts, when nothing is known of the hidden states."""

from dataclasses import replace

import numpy as np

from chaosbench.dynamics.rollout import State, rollout
from chaosbench.equations.law import Law
from chaosbench.errors import ChaosbenchError
from chaosbench.estimation.annealing import rescaled, staged
from chaosbench.estimation.record import Estimate, Prior, Record
from chaosbench.estimation.smoother import smoothed
from chaosbench.runtime.progress import reporting
from chaosbench.typedefs import Array

_SMALL = 0.1  # of the columns' spread. At exactly 0, many equations have a fixed point or a pole
_ROUNDS, _SETTLED = 8, 1.5  # of rescaling, and the factor by which a scale then still changes
_FELT = 0.1  # of the states' scale, in one step
_PROBES = 200


def guessed(record: Record, law: Law, guess: Array | None = None) -> Estimate:
    """States are their measurements where they have any, and otherwise the `guess` [size]: by
    default their `start`, or else a small value."""
    if guess is None:
        small = _SMALL * record.spread.mean()
        guess = np.array([law.statement.start.get(name, small) for name in law.statement.rules])
    states, closed = np.tile(guess, (len(record), 1)), record.series.interpolated().values
    closed = np.exp(closed, where=law.logged, out=closed.copy())
    states[:, law.direct[law.direct >= 0]] = closed[:, law.direct >= 0]
    scale = np.maximum(np.abs(guess), record.spread.mean())
    return rescaled(record, Estimate(law, states, record.most_noise, scale, scale))


def simulated(record: Record, estimate: Estimate) -> Estimate | None:
    """With the hidden states of a free run from the beginning of each trial, if that is finite."""
    law, series, states = staged(record, estimate, 1.0).law, record.series, estimate.states.copy()
    spans = [span for span in series.spans if span.stop - span.start > law.memory]
    firsts = np.array([span.start for span in spans])
    longest = max(span.stop - span.start for span in spans) - law.memory
    drive = series.drive_around(firsts + law.memory, law.memory, longest)
    with reporting(None):
        runs = rollout(law, State(estimate.windows[firsts]), drive)
    for span, run in zip(spans, runs, strict=True):
        rows = slice(span.start + law.memory, span.stop)
        states[rows, law.hidden] = run[: rows.stop - rows.start, law.hidden]
    if not np.isfinite(states).all():
        return None
    spread = states.std(axis=0)
    scale = np.where(law.hidden & (spread > 0), spread, estimate.scale)
    return replace(estimate, states=states, scale=scale)


def check_defined(record: Record, estimate: Estimate) -> None:
    """Refuse equations that have no value at most of these states."""
    law, rows = estimate.law, np.arange(0, len(record) - record.memory, len(record) // _PROBES + 1)
    rules = law.rules_at(estimate.windows[rows], record.drives[rows])
    views = law.observe(estimate.states[rows], record.series.drive[rows])
    for section, names, values in (
        ("rules", list(law.statement.rules), rules),
        ("observe", record.series.names, views),
    ):
        for at in np.flatnonzero(np.isfinite(values).mean(axis=0) < 0.5):
            with law.statement.at(section, names[at]):
                raise ChaosbenchError(
                    f"the equation of {names[at]} is not finite on the training data.\nCheck its "
                    "parameters, units and domain"
                    + ", or give the hidden states a value under `start:`."
                    * bool(law.hidden.any())
                )


def first_estimate(record: Record, law: Law) -> Estimate:
    """A `start` may be where the record begins, as that of an epidemic is. Then a run from it looks
    more like the measurements than standing still does."""
    first = guessed(record, law)
    if law.statement.start and (law.direct < 0).any() and (run := simulated(record, first)):
        first = min(first, run, key=lambda one: _view_misfit(record, one))
    return with_hidden_states(record, first)


def _view_misfit(record: Record, estimate: Estimate) -> float:
    misses = record.departures(estimate.law.observe(estimate.states, record.series.drive))
    return float(np.nan_to_num(np.abs(misses / record.spread), nan=np.inf).mean())


def with_hidden_states(record: Record, estimate: Estimate) -> Estimate:
    """Those that the rough parameters imply. Free parameters would rather explain them away."""
    for _ in range(_ROUNDS if estimate.law.hidden.any() else 0):
        fit = smoothed(record, staged(record, estimate, 1.0), Prior.holding(estimate.law), 6, 1.0)
        before, estimate = estimate.scale, rescaled(record, fit.estimate)
        if (np.abs(np.log(estimate.scale / before)) < np.log(_SETTLED)).all():
            break
    return estimate


def rough_prior(record: Record, estimate: Estimate) -> Prior:
    """A rough value may be off by its own size. One of 0 may be as large as would be felt."""
    law, rows = estimate.law, np.flatnonzero(record.follows)[:: len(record) // _PROBES + 1]
    prior = Prior.of(law, np.abs(law.values))
    if prior.width.all():
        return prior
    by_step = law.linearised(estimate.windows[rows], record.drives[rows]).by_parameter
    by_view = law.observed(estimate.states[rows], record.series.drive[rows]).by_parameter
    slopes = np.hstack([by_step / estimate.scale[:, None], by_view / record.spread[:, None]])
    felt = np.nanmedian(np.abs(slopes).max(axis=1), axis=0)
    width = np.where(felt > 0, _FELT / np.where(felt > 0, felt, 1), 1.0)
    return replace(prior, width=np.where(prior.width > 0, prior.width, width))
