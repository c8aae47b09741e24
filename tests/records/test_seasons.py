import numpy as np
import pandas as pd
import pytest
from scipy.integrate import solve_ivp
from support import BRIEF

import chaosbench
from chaosbench import ChaosbenchError
from chaosbench.data.reading.reader import as_series
from chaosbench.estimation.seasons import find_season

PATTERN = np.array([0, 3, 1, 5, 9, 4, 4, 8, 2, 0, 1, 6.0])


def monthly(values, start="1950-01-01"):
    return pd.Series(values, pd.date_range(start, periods=len(values), freq="MS"), name="x")


def cycle(seed=0, years=50):
    return np.tile(PATTERN, years) + np.random.default_rng(seed).normal(size=12 * years)


@pytest.mark.parametrize("model", ["ar", "nvar model.search.trials=4"])
@pytest.mark.parametrize("seed", range(3))
def test_a_yearly_cycle_alone_is_never_better(model, seed):
    run = chaosbench.run(
        *f"model={model}".split(), "evaluator.climate=0", data=monthly(cycle(seed))
    )
    assert run.metrics["verdict"]["outcome"] != "better"
    assert run.metrics["baselines"]["climatology"]["rmse"]["6"] == pytest.approx(1, rel=0.25)


def test_climatology_is_the_mean_of_each_month():
    data = monthly(cycle())
    run = chaosbench.load(chaosbench.run("model=climatology", *BRIEF, data=data).path)
    means = data.to_numpy()[:480].reshape(-1, 12).mean(axis=0)
    assert run.forecast(data[:-5], 12)[:, 0] == pytest.approx(np.roll(means, 5), abs=1e-5)


@pytest.mark.parametrize("dated", [True, False])
def test_cutting_a_records_front_moves_its_clock(dated):
    data = (
        monthly(cycle()) if dated else pd.Series(cycle(), pd.Index(np.arange(600.0), name="time"))
    )
    run = chaosbench.run("model=climatology", "system.period=12", *BRIEF, data=data)
    whole, series = run.forecast(data, 12), as_series(data)
    assert (run.forecast(data.iloc[7:], 12) == whole).all()
    assert (run.forecast(series.take([slice(7, 600)]), 12) == whole).all()
    assert (run.forecast(data.to_numpy()[7:], 12, time=data.index[-1]) == whole).all()
    assert (run.forecast(data.iloc[7:-1], 12)[1:] == whole[:-1]).all()


@pytest.mark.parametrize(
    ("history", "time", "message"),
    [
        (np.ones(50), None, "has no time"),
        (pd.Series(np.ones(50), name="x"), None, "has no time"),
        (np.ones(50), 3.0, "Give a date"),
        (np.ones(50), "soon", "Give a date"),
    ],
)
def test_a_seasonal_model_refuses_a_history_without_its_time(history, time, message):
    run = chaosbench.run("model=ar", *BRIEF, data=monthly(cycle()))
    with pytest.raises(ChaosbenchError, match=message):
        run.forecast(history, 3, time=time)


def test_the_cycles_of_the_calendar_that_are_there_are_found():
    index, rng = pd.date_range("2020-01-01", periods=24 * 70, freq="h"), np.random.default_rng(0)
    noise = pd.Series(rng.normal(size=len(index)), index)
    assert find_season(as_series(noise)).periods == ()
    assert find_season(as_series(noise + 2 * (index.hour > 8))).periods == (24,)
    assert find_season(
        as_series(noise + 2 * (index.hour > 8) + 2 * (index.day_of_week > 4))
    ).periods == (24, 168)


def test_ar_finds_a_coefficient_that_follows_the_season():
    x, rng = np.zeros(2400), np.random.default_rng(0)
    for now in range(1, len(x)):
        x[now] = (0.2 + 0.7 * np.cos(np.pi * now / 6)) * x[now - 1] + rng.normal()
    job = ["model=ar", "model.dimension=1", "model.seasonal_ridges=[1e-6]", "system.period=12"]
    run = chaosbench.run(*job, *BRIEF, data=x)
    up, down = (
        run.forecast(np.full((12, 1, 1), v), 1, time=np.arange(12) - 1) for v in (1.0, -1.0)
    )
    assert (up - down).ravel() / 2 == pytest.approx(
        0.2 + 0.7 * np.cos(np.pi * np.arange(12) / 6), abs=0.12
    )


def test_duffing_is_integrated_as_scipy_does_and_its_physics_knows_the_time():
    def rate(t, y):
        return y[1], y[0] - y[0] ** 3 - 0.3 * y[1] + 0.5 * np.cos(1.2 * t)

    values = chaosbench.simulate("duffing", steps=60).values
    expected = solve_ivp(rate, (5, 14.75), values[20], rtol=1e-11, atol=1e-11).y[:, -1]
    assert values[-1] == pytest.approx(expected, abs=1e-4)
    job = ["system=duffing", "model=physics", "system.epsilon=0", "system.lyapunov_exponent=0.1"]
    forecast = chaosbench.run(*job, *BRIEF).forecast(values[:21], 39, time=5)
    assert forecast == pytest.approx(values[21:], abs=1e-9)


def test_a_zone_and_its_daylight_saving_move_no_season():
    index = pd.date_range("2024-03-01", periods=1200, freq="h", tz="Europe/Berlin")
    data = pd.Series(np.sin(2 * np.pi * np.arange(1203) / 24)[:1200], index)
    run = chaosbench.run("model=climatology", *BRIEF, data=data)
    expected = pytest.approx(np.sin(2 * np.pi * np.arange(1200, 1203) / 24)[:, None], abs=1e-5)
    assert run.forecast(data, 3) == expected
    assert run.forecast(data.iloc[-60:], 3) == expected
    assert run.forecast(data.to_numpy(), 3, time=index[-1]) == expected
    with pytest.raises(ChaosbenchError, match="contradicts"):
        run.forecast(data, 3, time=index[-5])
