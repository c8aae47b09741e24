"""The smoother and the filter against Kalman's recursions, which are written out here."""

from dataclasses import replace

import numpy as np
import pytest
from support import law_of

from chaosbench import Series
from chaosbench.data.series import Roles, joined
from chaosbench.dynamics.physics import Physics
from chaosbench.dynamics.rollout import no_drive
from chaosbench.estimation.analogues import Analogues
from chaosbench.estimation.ensemble import Direct, Filter
from chaosbench.estimation.record import Estimate, Prior, Record
from chaosbench.estimation.smoother import smoothed

A, B = np.array([[0.9, 0.3], [-0.3, 0.8]]), np.array([0.0, 0.5])
H = np.array([[1.0, 0.0], [0.5, 2.0]])
ERROR, NOISE = np.array([0.2, 0.1]), np.array([0.6, 1.5])
TEXT = """
next: {x: a * x + 0.3 * v, v: -0.3 * x + 0.8 * v + 0.5 * u}
observe: {w: 0.5 * x + 2 * v}
parameters: {a: 0.9}
"""
LAW = law_of(TEXT, ["x", "w"], inputs=["u"])


def simulated(length, seed):
    rng, states = np.random.default_rng(seed), [np.zeros(2)]
    for u in (inputs := rng.normal(size=length))[:-1]:
        states.append(A @ states[-1] + B * u + ERROR * rng.normal(size=2))
    seen = np.array(states) @ H.T + NOISE * rng.normal(size=(length, 2))
    seen[rng.random(seen.shape) < 0.2] = np.nan
    return Series(seen, 1.0, ("x", "w"), inputs=inputs[:, None], roles=Roles(inputs=("u",)))


def kalman(series, error=ERROR):
    """The filtered means and covariances, the smoothed means, and -2 ln of the likelihood."""
    mean, spread, before, after, misfit = np.zeros(2), 1e6 * np.eye(2), [], [], 0
    for y, u in zip(series.values, series.inputs[:, 0], strict=True):
        before.append((mean, spread))
        h, miss = H[known := ~np.isnan(y)], (y - H @ mean)[known]
        total = h @ spread @ h.T + np.diag(NOISE[known] ** 2)
        gain = spread @ h.T @ np.linalg.inv(total)
        misfit += miss @ np.linalg.solve(total, miss) + np.linalg.slogdet(total)[1]
        after.append((mean := mean + gain @ miss, spread := spread - gain @ h @ spread))
        mean, spread = A @ mean + B * u, A @ spread @ A.T + np.diag(error**2)
    smooth = [after[-1][0]]
    for (mean, spread), (ahead, wider) in zip(after[-2::-1], before[:0:-1], strict=True):
        smooth.append(mean + spread @ A.T @ np.linalg.solve(wider, smooth[-1] - ahead))
    return *map(np.array, zip(*after, strict=True)), np.array(smooth[::-1]), misfit


def smoothing(series, error=ERROR):
    start = Estimate(LAW, np.zeros((len(series), 2)), NOISE, error, np.ones(2))
    return smoothed(Record.of(series, LAW), start, Prior.of(LAW, np.ones(1)).held(), 5, 1e-12)


def test_the_smoother_is_rauch_tung_and_striebels_with_gaps_inputs_and_trials():
    trials = [simulated(length, seed) for seed, length in enumerate((60, 35))]
    both = replace(joined(trials), inputs=np.vstack([trial.inputs for trial in trials]))
    expected = np.vstack([kalman(trial)[2] for trial in trials])
    assert smoothing(both).estimate.states == pytest.approx(expected, abs=1e-4)


def test_the_evidence_differs_between_errors_as_kalmans_likelihood_does():
    series = simulated(200, 0)

    def evidence(error):
        fit = smoothing(series, error)  # whose score has a factor on the variances
        return fit.score - (fit.spare) * np.log(fit.variance) + fit.misfit.cost

    expected = kalman(series, 3 * ERROR)[3] - kalman(series)[3]
    assert evidence(3 * ERROR) - evidence(ERROR) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(("passes", "within"), [(1, 0.2), (8, 0.05)])
def test_the_filter_tends_to_kalmans(passes, within):
    series = simulated(80, 1)
    means, spreads, *_ = kalman(series)
    view = Analogues.of(Record.of(series, LAW), smoothing(series).estimate)
    own = Filter(steps=80, noise=NOISE, error=ERROR, members=8000, inflation=1, passes=passes)
    analyses = own.analyses(LAW, view, series.values[None], series.drive[None], 1)
    members = np.array([one.members[0, :, 0] for one in analyses])[20:]
    sizes = np.sqrt(spreads[20:].diagonal(axis1=1, axis2=2))
    assert np.sqrt(np.mean(((members.mean(axis=1) - means[20:]) / sizes) ** 2)) < within / 2
    assert np.median(members.std(axis=1) / sizes) == pytest.approx(1, abs=within / 2)


def still(history):
    own = Filter(steps=100, noise=np.ones(1), error=np.zeros(1), members=24, inflation=1, passes=1)
    dynamics = Physics(1, lambda window, drive: window[:, -1])
    return own.estimate(dynamics, Direct(), history, no_drive(*history.shape[:2]), 1).mean(axis=1)[
        :, 0
    ]


def test_the_filter_averages_a_constant():
    history = np.random.default_rng(0).normal(size=(400, 100, 1))
    assert np.median(np.abs(still(history) - history.mean(axis=1))) < 0.02


def test_a_history_that_was_padded_counts_its_first_sample_once():
    short = np.random.default_rng(0).normal(size=(5, 10, 1))
    for mode in ({"mode": "edge"}, {"constant_values": np.nan}):
        assert still(np.pad(short, [(0, 0), (90, 0), (0, 0)], **mode)) == pytest.approx(
            still(short)
        )


def test_a_filter_that_is_left_behind_catches_up():
    history = (
        np.random.default_rng(0).normal(size=(20, 200, 1)) + 8 * (np.arange(200) > 120)[:, None]
    )
    assert still(history) == pytest.approx(8, abs=1)
