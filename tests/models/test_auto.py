import numpy as np
import pytest
from support import SMALL_TASK

import chaosbench
from chaosbench.models.esn import ESN

pytestmark = pytest.mark.usefixtures("no_figures")


def outcomes(run):
    return {row["model"]: row["outcome"] for row in run.metrics["fit"]["ranking"]}


@pytest.mark.parametrize("seed", range(3))
def test_it_picks_a_baseline_on_white_noise(seed):
    noise = np.random.default_rng(seed).normal(size=1000)
    run = chaosbench.run(
        "model=auto", "model.candidates=[nvar,esn]", "evaluator.horizon=20", data=noise
    )
    assert run.metrics["fit"]["winner"] in ("climatology", "ar")


def test_a_failed_candidate_is_shown_and_the_rest_go_on(monkeypatch):
    monkeypatch.setattr(ESN, "features", lambda *_: 1 / 0)
    run = chaosbench.run(
        "system=henon",
        "model=auto",
        "model.candidates=[esn,nvar]",
        "model.baselines=[ar]",
        *SMALL_TASK,
    )
    assert outcomes(run) == {"nvar": "chosen", "ar": "tried", "esn": "failed: division by zero"}
    history = chaosbench.simulate("henon").values
    assert (chaosbench.load(run.path).forecast(history, 5) == run.forecast(history, 5)).all()


def test_candidates_past_the_budget_are_left_out():
    run = chaosbench.run("system=sst", "model=auto", "model.budget=1e-6", *SMALL_TASK)
    assert outcomes(run)["deep_lstm"] == outcomes(run)["nvar"] == "out of time"
    assert "hybrid_nvar" not in outcomes(run)
    assert outcomes(run)[run.metrics["fit"]["winner"]] == "chosen"


def test_a_noisy_map_is_not_left_to_parrot():
    x = [0.3]
    while len(x) < 2000:
        x.append(3.9 * x[-1] * (1 - x[-1]))
    noisy = x + 0.003 * np.random.default_rng(0).normal(size=2000)
    run = chaosbench.run("model=auto", "model.candidates=[nvar]", "evaluator.climate=0", data=noisy)
    assert (run.metrics["fit"]["winner"], run.metrics["verdict"]["outcome"]) == ("nvar", "better")


def test_it_combines_models_whose_errors_differ_and_saves_them():
    rng = np.random.default_rng(0)
    x = [0.1, 0.2]
    while len(x) < 600:
        x.append(np.sin(2.2 * x[-1]) + 0.3 * x[-2] + 0.2 * rng.normal())
    job = "model=auto", "model.candidates=[nvar,gp]", "model.baselines=[ar]", *SMALL_TASK
    job += ("evaluator.members=8",)
    run, single = (chaosbench.run(*job, f"model.combine={on}", data=x) for on in (True, False))
    assert set(run.facts.blend) == {"nvar", "gp"} and not single.facts.blend
    parts = [
        part.forecast(np.array(x)[None, -part.context :, None], 3) for part in run.model.models
    ]
    expected = np.average(parts, axis=0, weights=list(run.facts.blend.values()))
    loaded = chaosbench.load(run.path)
    assert loaded.model.forecast(np.array(x)[None, :, None], 3) == pytest.approx(expected)
    assert (loaded.ensemble(x, 5, 20) == run.ensemble(x, 5, 20)).all()
