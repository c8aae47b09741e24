"""Forecasts stay possible, and start from where the series is."""

import numpy as np
import pytest
from scipy.linalg import solve_toeplitz
from scipy.signal import lfilter
from support import record

import chaosbench
from chaosbench.estimation.drift import Drift
from chaosbench.estimation.fallback import Fallback
from chaosbench.models.guard import Guard

QUICK = ["evaluator.baselines=[]", "evaluator.climate=0", "evaluator.starts=20"]
SINE = np.sin(np.arange(600) / 3)[:, None]
SMALL = {
    "ar": [],
    "parrot": [],
    "nvar": ["model.search.trials=3"],
    "esn": ["model.search.trials=2", "model.hidden=40"],
    "lstm": ["model.hidden=6", "trainer.epochs=3"],
    "mlp": ["model.hidden=4", "trainer.epochs=20", "model.dimension=2", "model.delay=1"],
    "auto": ["model.candidates=[]"],
}

pytestmark = pytest.mark.usefixtures("no_figures")


class Fixed(chaosbench.Forecaster):
    context = 1

    def __init__(self, *values):
        self.values = np.array(values, dtype=float)

    def fit(self, train):
        pass

    def forecast(self, history, steps):
        return self.values[None, :steps, None]


def noise(seed, length=1000):
    return np.random.default_rng(seed).normal(size=(length, 1))


@pytest.mark.parametrize("wild", [3.1, -1e19, np.inf, np.nan])
def test_a_forecast_that_leaves_falls_back_from_where_it_left_the_range(wild):
    found = Guard.fit(record(SINE[:500])).forecast(
        Fixed(0.5, 1.2, 0.9, 1.5, wild, 0), SINE[None, :500], 6
    )
    assert (found.sound[0], found.diverged[0]) == (3, True)
    assert found.values[0, :3, 0].tolist() == [0.5, 1.2, 0.9]
    assert found.values[0, 3:] == pytest.approx(SINE[503:506], abs=0.1)


def test_a_forecast_within_the_range_widened_by_itself_is_left_alone():
    found = Guard.fit(record(SINE)).forecast(Fixed(2.9, -2.9), SINE[None], 2)
    assert (found.values.ravel().tolist(), found.diverged[0]) == ([2.9, -2.9], False)


def test_what_was_never_negative_is_not_forecast_to_be():
    guard = Guard.fit(record(SINE + 1))
    assert guard.forecast(Fixed(-0.3, 1), SINE[None] + 1, 2).values.ravel().tolist() == [0, 1]
    assert guard.forecast(Fixed(-0.3), SINE[None] + 0.9, 1).values.item() == -0.3


def test_the_fallback_solves_the_yule_walker_equations():
    x = lfilter([1], [1, -1.5, 0.7], noise(0, 3000), axis=0)
    centred = (x - x.mean()).ravel()
    sums = np.correlate(centred, centred, "full")[len(x) - 1 :][:17] * [1.001, *[1] * 16]
    assert Fallback.fit(x).weights[::-1, 0] == pytest.approx(solve_toeplitz(sums[:-1], sums[1:]))


@pytest.mark.parametrize("seed", range(10))
def test_departures_lead_back_to_the_levels(seed):
    rng = np.random.default_rng(seed)
    trend, white = np.arange(800)[:, None], rng.normal(size=(800, 3))
    x = np.hstack(
        [np.exp(trend / 200 + white[:, :1] / 20), trend / 5 + white[:, 1:2], white[:, 2:]]
    )
    drift = Drift.fit(record(x))
    assert (drift.drifts.tolist(), drift.logged.tolist()) == ([1, 1, 0], [1, 0, 0])
    assert drift.slope == pytest.approx([1 / 200, 1 / 5, 0], rel=0.05)
    departures = drift.departures(x)[None, -100:]
    assert drift.levels(x[None, :-100], departures)[0] == pytest.approx(x[-100:])


def test_bounded_series_do_not_drift():
    lorenz = chaosbench.simulate("lorenz", "system.dt=0.05", steps=32_000).values
    records = [*lorenz[:, :1].reshape(20, -1, 1), *(noise(seed) for seed in range(20))]
    records += [np.sin(np.linspace(0, turns * 2 * np.pi, 500))[:, None] for turns in range(2, 9)]
    records += [chaosbench.simulate(name, steps=1000).values for name in ("ks", "sunspots", "sst")]
    assert not any(Drift.fit(record(x)).drifts.any() for x in records)


@pytest.mark.parametrize("model", SMALL)
def test_a_trend_and_growth_go_on_from_where_they_are(model):
    time = np.arange(1100)[:, None]
    for clean, error in ((time / 10, noise(0, 1100)), (np.exp(time / 200), None)):
        x = clean + (0.02 * clean * noise(1, 1100) if error is None else error)
        run = chaosbench.run(f"model={model}", *SMALL[model], *QUICK, data=x[:1000])
        forecast = run.forecast(x[:1000], 100)
        assert forecast[:5].mean() == pytest.approx(clean[1000:1005].mean(), rel=0.04)
        assert forecast[-20:].mean() == pytest.approx(clean[-20:].mean(), rel=0.06)
        assert run.metrics["diverged"] == 0
        assert (chaosbench.load(run.path).forecast(x[:1000], 100) == forecast).all()


@pytest.mark.parametrize("model", SMALL)
@pytest.mark.parametrize("at", [400, 790, 850])
def test_a_series_that_has_shifted_is_forecast_at_its_new_level(model, at):
    x = lfilter([1], [1, -0.5], noise(2), axis=0) + 30 * (np.arange(1000) >= at)[:, None]
    forecast = chaosbench.run(f"model={model}", *SMALL[model], *QUICK, data=x).forecast(x, 50)
    assert np.abs(forecast - 30).max() < 6


def test_a_model_that_still_works_at_a_new_level_is_kept():
    decay = lfilter([1], [1, -0.9], noise(3), axis=0)
    run = chaosbench.run("model=ar", "model.dimension=1", *QUICK, data=decay)
    history = 1e4 * 0.9 ** np.arange(40)
    assert run.forecast(history, 3).ravel() == pytest.approx(history[-1] * 0.9 ** np.r_[1:4], 0.1)


@pytest.mark.parametrize(
    "line", [np.arange(300.0), 2.0 ** np.arange(300)], ids=["ramp", "doubling"]
)
def test_an_exact_trend_is_continued_exactly(line):
    run = chaosbench.run("model=esn", *SMALL["esn"], *QUICK, data=line[:290])
    assert run.forecast(line[:290], 10).ravel() == pytest.approx(line[290:])
