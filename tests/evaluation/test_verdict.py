import numpy as np
import pytest
from scipy.signal import lfilter
from scipy.stats import ttest_1samp

import chaosbench
from chaosbench.data.task import Yardstick
from chaosbench.evaluation.skill import score
from chaosbench.evaluation.task import HeldOutTask, held_out
from chaosbench.evaluation.verdict import judge
from chaosbench.models.guard import Forecasts
from chaosbench.report import trust

pytestmark = pytest.mark.usefixtures("no_figures")

NVAR = ["model=nvar", "model.search.trials=5", "evaluator.climate=0"]


def task(values, starts, horizon):
    series = chaosbench.Series(values[:, None], 1.0, ("x",))
    first = int(starts[0])
    split, yardstick = held_out(series, first, None), Yardstick.of(series.head(first), "variable")
    return HeldOutTask(series, series, split, starts, horizon, yardstick, 0.4)


def skill(job, errors, sound=None):
    sound = np.full(len(errors), job.horizon) if sound is None else sound
    return score(Forecasts(np.array(job.truth) + errors[..., None], sound, sound < 0), job)


def white(seed, *shape):
    return np.random.default_rng(seed).normal(size=shape)


def logistic(length):
    x = [0.3]
    while len(x) < length:
        x.append(3.9 * x[-1] * (1 - x[-1]))
    return np.array(x)


def test_the_p_value_is_students_on_the_blocks():
    job = task(white(0, 600), np.arange(500, 600), 1)
    errors = [size * white(seed, 100, 1) for seed, size in ((1, 0.2), (2, 0.3))]
    found = judge(skill(job, errors[0]), {"other": skill(job, errors[1])}, job, None)
    own, other = (np.square(e).reshape(25, 4).sum(axis=1) for e in errors)
    gains = (other - own) / (other + own + np.mean(other + own))
    assert found.p_value == pytest.approx(ttest_1samp(gains, 0, alternative="greater").pvalue)
    assert found.error_ratio == pytest.approx(np.sqrt(own.sum() / other.sum()))
    assert (found.outcome, found.independent_starts) == ("better", 25)


def test_equal_models_with_overlapping_errors_are_seldom_told_apart():
    job, outcomes = task(white(0, 1000), np.arange(800, 950), 50), []
    for seed in range(200):
        walks = white(seed, 2, 201).cumsum(axis=1) / 20
        at = np.arange(150)[:, None]
        own, other = (skill(job, walk[at + np.arange(1, 51)] - walk[at]) for walk in walks)
        outcomes.append(judge(own, {"other": other}, job, None).outcome)
    assert max(outcomes.count("better"), outcomes.count("worse")) <= 10


def test_many_starts_in_one_slow_swing_are_too_little_evidence():
    job = task(np.sin(np.arange(1100) / 20), np.arange(1000, 1050), 50)
    found = judge(
        skill(job, white(0, 50, 50) / 99), {"b": skill(job, white(1, 50, 50) / 9)}, job, None
    )
    assert (found.outcome, found.reason, found.p_value) == ("level", "too few starts", None)


def test_the_verdict_is_against_the_strongest_and_one_divergence_spoils_it():
    job = task(white(0, 1000), np.arange(800, 990), 10)
    own, *others = (size * white(seed, 190, 10) for seed, size in enumerate((0.1, 0.5, 0.2, 0.05)))
    weak, strong, best = (skill(job, errors) for errors in others)
    found = judge(skill(job, own), {"weak": weak, "strong": strong}, job, None)
    assert (found.outcome, found.against) == ("better", "strong")
    found = judge(skill(job, own), {"weak": weak, "best": best}, job, None)
    assert (found.outcome, found.against) == ("worse", "best")
    found = judge(skill(job, own, np.r_[9, [10] * 189]), {"weak": weak}, job, None)
    assert (found.outcome, found.reason) == ("level", "diverged")


def test_a_noisy_map_is_better_though_its_late_errors_are_larger():
    metrics = chaosbench.run(
        *NVAR, "model.point_forecast=path", data=logistic(1000) + 0.005 * white(0, 1000)
    ).metrics
    assert metrics["mean_error"] > metrics["baselines"]["ar"]["mean_error"]
    assert (metrics["verdict"]["outcome"], metrics["verdict"]["against"]) == ("better", "ar")


@pytest.mark.parametrize("pole", [0, 0.8, 1])
def test_linear_noise_is_not_better(pole):
    x = lfilter([1], [1, -pole], white(0, 1000))
    assert chaosbench.run(*NVAR, data=x).metrics["verdict"]["outcome"] != "better"


def test_a_baseline_that_auto_chose_is_named_and_is_not_better():
    run = chaosbench.run("model=auto", "model.candidates=[]", data=logistic(1000))
    assert (run.metrics["verdict"]["outcome"], run.metrics["verdict"]["against"]) == (
        "level",
        "parrot",
    )
    assert run.title == "auto (parrot) on data"
    assert run.candidates["model"][0] == "parrot"


def test_auto_does_not_take_dry_days_for_skill():
    rng = np.random.default_rng(0)
    rain = rng.exponential(5, 2000) * (rng.random(2000) < 0.15)
    metrics = chaosbench.run("model=auto", "model.candidates=[]", data=rain).metrics
    assert metrics["fit"]["winner"] in ("climatology", "ar")


def test_a_baseline_that_could_not_run_is_named():
    run = chaosbench.run("model=persistence", data=white(0, 60))
    assert set(run.metrics["not_compared"]) == {"ar", "physics", "hybrid_linear"}
    assert "Not compared with ar: the model needs at least 50" in "".join(trust.of_run(run))
