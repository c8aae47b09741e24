import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter
from support import BRIEF

import chaosbench
from chaosbench import ChaosbenchError
from chaosbench.data.reading.reader import as_series
from chaosbench.runs.outlook import outlook


def led():
    """x repeats the noise of two steps before, and z is a slow series in other units."""
    noise, other = np.random.default_rng(0).normal(size=(2, 2002))
    return pd.DataFrame(
        {"x": noise[:-2], "lead": noise[2:], "z": 1000 * lfilter([1], [1, -0.9], other[2:])}
    )


def test_only_targets_are_scored_and_the_others_still_predict():
    run = chaosbench.run("model=ar", "system.targets=[x]", *BRIEF, data=led())
    assert run.curves["rmse"][:3].tolist() == pytest.approx([0, 0, 1], abs=0.2)
    assert (run.metrics["valid_time"]["q25"], run.metrics["skill_time"]["time"]) == (3, 3)
    assert run.forecast(led(), 4).shape == (4, 3)


def test_each_target_has_curves_in_its_own_units():
    run = chaosbench.load(chaosbench.run("model=ar", "system.targets=[x,z]", data=led()).path)
    first = run.target_curves.query("step == 1").set_index("target")["rmse"]
    assert first.to_dict() == pytest.approx({"x": 0, "z": 1000}, rel=0.2, abs=1e-3)
    assert run.metrics["targets"]["z"]["rmse"]["1"] == pytest.approx(first["z"])
    assert "RMSE in its own units" in (run.path / "report.html").read_text()


def turning(length):
    angle = [0.1]
    while len(angle) < length:
        angle.append(angle[-1] + 0.7 + 0.3 * np.sin(angle[-1]))
    return np.array(angle)


@pytest.mark.parametrize("low", [0, -np.pi, None])
@pytest.mark.parametrize(
    "model", ["nvar model.search.trials=5", "hybrid_nvar model.search.trials=5"]
)
def test_an_angle_is_forecast_across_its_cut_and_written_as_the_data_are(model, low):
    angle = turning(830) if low is None else (turning(830) - low) % (2 * np.pi) + low
    gappy = np.where(np.arange(830) % 47 == 45, np.nan, angle)[:800]
    job = [*f"model={model}".split(), "system.angles=[x]", *BRIEF]
    physics = (lambda state: state + 0.7 + 0.25 * np.sin(state)) if "hybrid" in model else None
    run = chaosbench.load(chaosbench.run(*job, data=gappy, physics=physics).path, physics=physics)
    assert run.metrics["valid_time"]["median_censored"]
    assert run.forecast(gappy, 30)[:, 0] == pytest.approx(angle[800:], abs=0.01)
    assert outlook(run, 30).values[:, 0] == pytest.approx(angle[800:], abs=0.01)


def test_a_whole_turn_is_no_error_and_the_mean_is_round_the_circle():
    near = np.pi + 0.1 * np.random.default_rng(0).normal(size=500)
    angle = (near + np.pi) % (2 * np.pi) - np.pi
    run = chaosbench.run("model=climatology", "system.angles=[1]", *BRIEF, data=angle)
    assert run.curves["rmse"].mean() == pytest.approx(0.1, rel=0.2)


@pytest.mark.parametrize("seed", range(3))
def test_resampling_is_exact_on_a_line_leaves_gaps_and_looks_no_step_ahead(seed):
    steps = np.delete(np.arange(60), [20, 21, 22])
    time = 0.1 * (steps + np.random.default_rng(seed).uniform(-0.24, 0.24, 57) * (steps > 0))
    values = as_series(pd.DataFrame({"time": time, "x": 2 * time}), resample=0.1).values[:, 0]
    assert np.flatnonzero(np.isnan(values)).tolist() == [20, 21, 22]
    exact = np.delete(np.arange(60), [20, 21, 22, 23])
    assert values[exact] == pytest.approx(0.2 * exact)
    changed = as_series(pd.DataFrame({"time": time, "x": 2 * time + (steps > 40)}), resample=0.1)
    np.testing.assert_equal(changed.values[:41, 0], values[:41])


def test_dates_are_resampled_by_a_duration():
    minutes = np.array([0, 14, 31, 44, 46, 75], "m8[m]")
    data = pd.Series([1.0, 1, 1, 0, 2, 1], np.datetime64("2024-01-01T00:00") + minutes)
    series = as_series(data, resample="15min")
    assert (series.dt, series.unit) == (15, "minutes")
    np.testing.assert_equal(series.values[:, 0], [1, 1, 1, 1, np.nan, 1])
    with pytest.raises(ChaosbenchError, match="resample=15min"):
        as_series(data, resample=15)


def test_an_angle_that_runs_on_loses_no_turn_in_a_gap():
    angle = 0.9 * np.arange(500)
    angle[480:491] = np.nan
    run = chaosbench.run("model=ar", "system.angles=[x]", *BRIEF, data=angle)
    assert run.forecast(angle, 2).ravel() == pytest.approx([450, 450.9])
    assert outlook(run, 1).values.item() == pytest.approx(450)


def test_degrees_are_refused():
    with pytest.raises(ChaosbenchError, match="in radians"):
        chaosbench.run("model=ar", "system.angles=[x]", data=7.0 * np.arange(500) % 360)
