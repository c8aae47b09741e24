"""What a forecast claims for itself."""

import io

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy.signal import lfilter

import chaosbench
from chaosbench.report.off_scale import limit_values
from chaosbench.report.trust import of_outlook
from chaosbench.runs.outlook import outlook

pytestmark = pytest.mark.usefixtures("no_figures")

AR = ["model=ar", "evaluator.baselines=[]", "evaluator.climate=0"]
DRIFTING = {
    "walk": lambda white: 300 + white.cumsum(),
    "trend": lambda white: np.arange(len(white)) / 30 + white,
    "growth": lambda white: 100 * np.exp(0.004 * np.arange(len(white))) * (1 + 0.02 * white),
}


def white(seed, length):
    return np.random.default_rng(seed).normal(size=length)


def cycle(length, seed=0):
    return np.sin(np.arange(length) / 3) + white(seed, length) / 50


def continuing(run, values, steps):
    return outlook(
        run, steps, chaosbench.Series(values.reshape(len(values), -1), 1, run.tail.names)
    )


@pytest.mark.parametrize("kind", DRIFTING)
def test_the_band_covers_fresh_continuations_of_a_drifting_series(kind):
    covered = []
    for seed in range(16):
        x = DRIFTING[kind](white(seed, 1400))
        run = chaosbench.run(*AR, data=x[:700])
        for end in range(700, 1300, 70):
            result, truth = continuing(run, x[:end], 70), x[end : end + 70, None]
            covered.append((result.low <= truth) & (truth <= result.high))
    assert 0.85 < np.mean(covered) < 0.95
    assert 0.85 < np.mean(covered, axis=0)[:3].mean() < 0.95


def test_each_variable_has_its_own_skill():
    frame = pd.DataFrame({"noise": white(1, 600), "season": cycle(600)})
    result = outlook(chaosbench.run(*AR, data=frame), 70)
    table = pd.read_csv(io.StringIO(result.to_csv()))
    assert not table["noise_skilful"].any()
    assert not table["skilful"].any()
    assert table["season_skilful"][:60].all()
    assert table["season_skilful"][60:].isna().all()


@pytest.mark.parametrize("change", [lambda x: 20 * x, lambda x: x + 5])
def test_a_history_outside_the_training_range_claims_no_skill_and_says_why(change):
    run = chaosbench.run(*AR, data=cycle(600))
    familiar = continuing(run, cycle(200, seed=1), 5)
    assert (familiar.skilful_steps[0], familiar.doubts) == (60, [])
    result = continuing(run, change(cycle(200, seed=1)), 5)
    assert result.skilful_steps[0] == 0
    assert np.isnan(result.low).all()
    assert "the training range was -1.0" in of_outlook(result)[0]


def test_a_noisier_history_gets_a_wider_band_and_less_skill():
    x = chaosbench.simulate("henon").values
    run = chaosbench.run("model=nvar", *AR[1:], data=x[:1000])
    clean, rounded = (continuing(run, values[:1200], 3) for values in (x, x.round(3)))
    assert (clean.high - clean.low).max() < 1e-10
    assert (rounded.low < x[1200:1203]).all() and (x[1200:1203] < rounded.high).all()
    assert 3 < rounded.skilful_steps[0] < 25 < clean.skilful_steps[0]


def test_counts_get_no_negative_band():
    counts = np.random.default_rng(0).poisson(2 + 2 * np.sin(np.arange(800) / 8))
    result = outlook(chaosbench.run(*AR, data=counts), 100)
    assert result.low.min() == 0 <= result.values.min()


def test_a_forecast_begins_after_the_last_row_though_that_is_missing():
    x = lfilter([1], [1, -1.5, 0.7], white(0, 400))
    run = chaosbench.run(*AR, data=x)
    gappy, expected = np.append(x, [np.nan] * 3), run.forecast(x, 5)[3:]
    dated = pd.Series(gappy, pd.RangeIndex(403, name="t"), name="x")
    series = chaosbench.Series(gappy[:, None], 1.0, ("x",))
    for history in (gappy, pd.DataFrame({"x": gappy}), dated, dated[::-1], series):
        assert run.forecast(history, 2) == pytest.approx(expected)


def test_a_line_that_leaves_a_figure_is_marked():
    axes = Figure().subplots()
    axes.plot([0, 1, 2], [0.5, 1e19, 0.5])
    limit_values(axes, 0, 1)
    assert axes.get_lines()[1].get_xydata().tolist() == [[1, 1]]
    assert "off the scale" in axes.get_title("right")


TIME = np.arange(650)
GROWTH = 100 * np.exp(0.005 * TIME) * (1 + 0.02 * white(0, 650))


@pytest.mark.parametrize("at", [500, 590, 599])
def test_one_dropout_does_not_move_a_growing_series(at):
    result = outlook(chaosbench.run(*AR, data=np.where(at == TIME, 0, GROWTH)[:600]), 10)
    assert result.values.ravel() == pytest.approx(GROWTH[600:610], rel=0.08)
    assert (result.high < 1.2 * result.low).all()


def test_a_growing_series_that_has_ended_stays_ended():
    result = continuing(chaosbench.run(*AR, data=GROWTH), np.append(GROWTH, [0] * 5), 3)
    assert (result.values.max(), result.skilful_steps[0]) == (0, 0)


@pytest.mark.parametrize(
    "clean",
    [
        np.minimum(TIME, 1000 - TIME),
        np.minimum(TIME, 520),
        20 + 30 * (TIME >= 592),
        20 + 30 * (TIME >= 598),
        0.1 * TIME + 30 * (TIME >= 597),
    ],
    ids=["turns", "stops", "shifts", "just shifted", "jumps"],
)
def test_after_a_late_change_the_forecast_goes_on_from_there_and_no_band_misses(clean):
    x = clean + white(0, 650)
    result = outlook(chaosbench.run(*AR, data=x[:600]), 20)
    assert result.values.ravel() == pytest.approx(clean[600:620], abs=4)
    assert ((x[600:620, None] < result.low) | (x[600:620, None] > result.high)).mean() < 0.3
    assert result.skilful_steps[0] == 0


def test_an_outlier_in_the_last_sample_widens_the_band():
    run = chaosbench.run(*AR, data=np.sin(np.arange(600) / 3) + white(0, 600) / 1e4)
    x = np.sin(np.arange(201) / 3)
    result = continuing(run, x[:200] + 0.3 * (np.arange(200) == 199), 1)
    assert not (x[200] < result.low[0, 0] or x[200] > result.high[0, 0])
    assert "worse" in result.doubts[0]


def test_a_fall_that_is_held_at_zero_says_so():
    result = outlook(chaosbench.run(*AR, data=(610 - TIME + white(0, 650))[:600]), 30)
    assert result.skilful_steps[0] == pytest.approx(10, abs=2)
    assert np.isnan(result.high[13:]).all()
    assert "held at 0" in result.doubts[0]
