import numpy as np
import pytest

from chaosbench.data.series import Series
from chaosbench.data.task import Yardstick
from chaosbench.evaluation import skill
from chaosbench.evaluation.task import Evaluator, HeldOutTask, held_out
from chaosbench.models.guard import Forecasts

# The training part has the mean (3, 0), an rms norm of 5 and a spread of 4.
VALUES = np.array([[3, 4], [3, -4], [4, 0], [3, 2], [5, 0], [3, -1]], dtype=float)


def task(normalisation="rms"):
    series = Series(VALUES, 0.5, ("a", "b"))
    split, yardstick = held_out(series, 2, None), Yardstick.of(series.head(2), normalisation)
    return HeldOutTask(series, series, split, np.array([2, 3]), 3, yardstick, 0.4)


def score(values, job, sound=None):
    sound = np.array(sound or [values.shape[1]] * len(values))
    return skill.score(Forecasts(values, sound, sound < 0), job)


def forecast():
    errors = np.array([[[0, 0], [0, 1], [3, 4]], [[0, 1], [1, 0], [0, 0]]])
    return task().truth + errors


def test_curves_equal_values_worked_out_by_hand():
    curves = score(forecast(), task()).curves
    assert curves["time"] == pytest.approx([0.5, 1, 1.5])
    assert curves["mse"] == pytest.approx([0.5, 1, 12.5])
    assert curves["rmse"] == pytest.approx([0.5**0.5, 1, 12.5**0.5])
    assert curves["normalised_error"] == pytest.approx([0.1, 0.2, 0.5])
    assert curves["acc"] == pytest.approx([7 / 50**0.5, 1, 11 / 210**0.5])


def test_a_start_that_never_reaches_the_threshold_is_censored():
    found = score(forecast(), task())
    assert found.valid_times.tolist() == [1.5, 1.5]
    assert found.censored.tolist() == [False, True]
    summary = found.summary(exponent=2.0)
    assert summary.valid_time.median_censored
    assert summary.valid_lyapunov_times.median == 3


def test_an_error_equal_to_the_threshold_has_reached_it():
    assert score(np.array(task().truth) + np.array([0, 2]), task()).valid_times.tolist() == [
        0.5,
        0.5,
    ]


def test_a_forecast_that_diverges_is_valid_no_longer_however_good_its_fallback():
    found = score(np.array(task().truth), task(), sound=[3, 1])
    assert found.valid_times.tolist() == [1.5, 1.0]
    assert found.diverged.tolist() == [False, True]


def test_the_spread_is_about_the_training_mean():
    assert score(forecast(), task("spread")).curves["normalised_error"][2] == pytest.approx(5 / 8)


def spread_over(series, train_steps, noise=0, **changes):
    settings = {"starts": 10, "horizon": 5, "usual_horizon": 5, "threshold": 0.4, "climate": 0}
    evaluator = Evaluator(
        **settings | {"normalisation": "variable", "validation": 0.0, "members": 0} | changes
    )
    return evaluator.task(series, held_out(series, train_steps, None), noise, 0)


def test_scores_per_variable_ignore_units_and_offsets():
    rng = np.random.default_rng(0)
    values, error = rng.normal(size=(100, 3)), rng.normal(size=(10, 5, 3)) / 3
    skills = []
    for scale, offset in ((1, 0), (np.array([1e-4, 1, 1e5]), 273)):
        job = spread_over(Series(values * scale + offset, 1, ("a", "b", "c")), 70)
        skills.append(score(job.truth + error * scale, job))
    for key in ("normalised_error", "acc"):
        assert skills[0].curves[key] == pytest.approx(skills[1].curves[key], rel=1e-6)


def test_starts_cover_the_held_out_part_and_validation_stays_out_of_it():
    series = Series(np.arange(100.0)[:, None], 1, ("t",))
    job = spread_over(series, 80)
    assert (np.min(job.truth), np.max(job.truth)) == (80, 99)
    assert (job.histories(3)[:, -1] + 1 == np.array(job.truth)[:, 0]).all()
    tuning = spread_over(series, 80, validation=0.25)
    assert (tuning.train.values.max(), np.min(tuning.truth), np.max(tuning.truth)) == (59, 60, 79)


def test_models_see_noise_and_are_scored_without_it():
    series = Series(np.random.default_rng(0).normal(size=(5000, 2)) * [1, 100], 1, ("a", "b"))
    job = spread_over(series, 4000, 0.1)
    assert (job.train.values - series.values[:4000]).std(axis=0) == pytest.approx(
        [0.1, 10], rel=0.1
    )
    assert (job.truth[0] == series.values[4000:4005]).all()
    assert (job.histories(1)[0] != series.values[3999]).all()
