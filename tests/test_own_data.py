import json
import logging
import random
import subprocess
import sys
from pathlib import Path

import matplotlib
import numpy as np
import pandas as pd
import pytest
import torch
from scipy.signal import lfilter
from support import ROOT, SMALL_TASK, cli, config, own_model
from threadpoolctl import threadpool_info

import chaosbench
from chaosbench.data.windows import windows
from chaosbench.evaluation.bands import half_widths
from chaosbench.evaluation.skill import forecast_starts
from chaosbench.experiment import Experiment
from chaosbench.runs.outlook import outlook


def autoregressive(length, seed=0):
    return lfilter([1], [1, -1.5, 0.7], np.random.default_rng(seed).normal(size=length))


def monthly(length=400, name="level"):
    months = pd.period_range("1990-01", periods=length, freq="M").astype(str)
    return pd.DataFrame({"month": months, name: 20 + autoregressive(length)})


@pytest.mark.usefixtures("no_figures")
@pytest.mark.parametrize(
    "model", ["ar", "nvar", "esn", "parrot", "mlp trainer.epochs=5", "lstm trainer.epochs=3"]
)
def test_results_ignore_units_and_offsets(model):
    data = np.column_stack([autoregressive(600), autoregressive(600, seed=1)])
    first, second = (
        chaosbench.run(*SMALL_TASK, *f"model={model}".split(), data=values).curves
        for values in (data, data * [1e-6, 1e5] + [3e-4, -7e6])
    )
    for key in ("normalised_error", "acc"):
        assert first[key].to_numpy() == pytest.approx(second[key].to_numpy(), abs=2e-3)


@pytest.mark.usefixtures("no_figures")
def test_filling_uses_nothing_held_out_and_filled_values_are_not_scored():
    def run(after_gap):
        x = autoregressive(500)
        x[395:405] = x[450:453] = np.nan
        x[405] = after_gap
        return chaosbench.run(
            *SMALL_TASK, "evaluator.starts=100", "model=ar", "system.fill=linear", data=x
        )

    first, second = run(0), run(50)
    np.testing.assert_equal(first.model.state(), second.model.state())
    assert not set(first.valid_times["start"]) & {*range(395, 406), 450, 451, 452, 453}
    assert first.metrics["data"]["gaps"] == 13


@pytest.mark.usefixtures("no_figures")
def test_the_band_covers_nine_in_ten_later_values():
    x = autoregressive(9000)
    run = chaosbench.run("model=ar", "evaluator.horizon=30", "evaluator.climate=0", data=x[:3000])
    starts = np.arange(3100, 8900, 10)
    forecasts = run.forecast(np.stack([x[at - 50 : at, None] for at in starts]), 30)[..., 0]
    result = outlook(run, 30)
    errors = np.abs(forecasts - x[starts[:, None] + np.arange(30)])
    assert 0.85 < (errors <= (result.high - result.values)[:, 0]).mean() < 0.95


def test_the_band_allows_for_few_independent_errors_in_a_short_slow_record():
    covered = []
    for seed in range(40):
        x = lfilter([1], [1, -0.98], np.random.default_rng(seed).normal(size=(8000, 1)), axis=0)
        job = Experiment(config("system=file", "model=ar", "evaluator.baselines=[]"), x[:500])
        job.model.fit(job.task.train)
        widths = half_widths(
            forecast_starts(job.model, job.task).values, job.task, job.task.guard.drift
        )
        later = windows(x[500:], job.model.context + len(widths))[::40]
        forecasts = job.model.forecast(later[:, : job.model.context], len(widths))
        covered.append((np.abs(forecasts - later[:, job.model.context :]) <= widths).mean())
    assert 0.88 < np.mean(covered) < 0.94


def test_forecast_continues_the_dates_and_keeps_names_as_text():
    name = "=cost in $ or $^"
    monthly(name=name).to_csv("données (1).csv", index=False)
    made = cli("run", "system=file", "system.path=données (1).csv", "model=ar", "hydra.run.dir=run")
    assert "400 rows, 1990-01 to 2023-04, step 1 month" in made.stdout, made.stderr
    assert cli("forecast", "run", "--steps", 30, "--out", "next.csv").returncode == 0
    table = pd.read_csv("next.csv")
    assert list(table) == ["month", f"'{name}", f"'{name}_low", f"'{name}_high", "skilful"]
    assert table["month"][[0, 29]].tolist() == ["2023-05", "2025-10"]
    expected = chaosbench.load("run").forecast(monthly(name=name), 30)[:, 0]
    assert table.iloc[:, 1].to_numpy() == pytest.approx(expected)
    assert table["skilful"][0]
    assert not table["skilful"][29]
    assert Path("next.png").exists()

    before = Path("next.csv").read_text()
    assert "--force" in cli("forecast", "run", "--out", "next.csv").stderr
    assert Path("next.csv").read_text() == before

    monthly(120, name).to_csv("short.csv", index=False)
    assert "\n2000-01," in cli("forecast", "run", "--history", "short.csv").stdout
    monthly(120, "other").to_csv("other.csv", index=False)
    assert "the run needs" in cli("forecast", "run", "--history", "other.csv").stderr
    days = pd.date_range("2000-01-01", periods=120)
    monthly(120, name).assign(month=days).to_csv("daily.csv", index=False)
    assert "step of 1 (days)" in cli("forecast", "run", "--history", "daily.csv").stderr


@pytest.mark.parametrize(
    ("data", "message"), [(np.ones(500), "do not vary"), (np.arange(8.0) ** 2, "too few")]
)
def test_a_constant_or_tiny_series_is_refused(data, message):
    with pytest.raises(chaosbench.ChaosbenchError, match=message):
        chaosbench.run("model=ar", data=data)


def test_analyze_takes_a_file_or_a_system():
    np.savetxt("x.txt", chaosbench.simulate("henon").values)
    result = json.loads(cli("analyze", "x.txt", "--json").stdout)
    assert result["verdict"] == "chaotic"
    assert result["lyapunov_exponent"] == pytest.approx(0.419, rel=0.1)
    halved = chaosbench.analyze(np.loadtxt("x.txt"), dt=2).lyapunov_exponent
    assert halved == pytest.approx(result["lyapunov_exponent"] / 2)
    assert "chaotic" in cli("analyze", "henon").stdout
    assert list(Path("outputs").glob("*.png"))


def test_a_run_leaves_its_callers_state_alone():
    def state():
        return (
            Path.cwd(),
            list(sys.path),
            (logging.root.level, list(logging.root.handlers)),
            (torch.get_num_threads(), [pool["num_threads"] for pool in threadpool_info()]),
            (random.getstate(), np.random.get_state()[1].tolist(), torch.get_rng_state().tolist()),  # noqa: NPY002
            dict(dict.items(matplotlib.rcParams)),
            np.float32(1e-30) * np.float32(1e-10) > 0,
        )

    torch.set_num_threads(2)
    before = state()
    frame = monthly().set_index(pd.period_range("1990-01", periods=400, freq="M"))[["level"]]
    run = chaosbench.run("model=lstm", "trainer.epochs=1", "threads=1", data=frame)
    assert run.metrics["data"]["unit"] == "months"
    assert state() == before
    torch.set_num_threads(1)


def test_it_runs_inside_another_hydra_app():
    Path("app.py").write_text(
        "import chaosbench, hydra\n"
        "from hydra.core.hydra_config import HydraConfig\n"
        "@hydra.main(version_base='1.2', config_path=None)\n"
        "def main(cfg):\n"
        f"    run = chaosbench.run('system=henon', 'model=physics', *{SMALL_TASK})\n"
        "    other = hydra.compose(overrides=['+b=2'])\n"
        "    print(run.metrics['model'], cfg.a, other.b, end=' ')\n"
        "    print(HydraConfig.get().job.name, hydra.version.getbase())\n"
        "main()\n"
    )
    assert subprocess.check_output([sys.executable, "app.py", "+a=1"]) == b"physics 1 2 app 1.2\n"


def test_own_code_is_imported_only_when_asked_for():
    own = ["--config-dir", ROOT / "examples" / "own_model"]
    assert (
        cli("run", *own, "system=logistic", "model=analogues", "hydra.run.dir=run").returncode == 0
    )
    refused = cli("forecast", "run")
    assert "analogues.Analogues" in refused.stderr
    assert "--trust-code" in refused.stderr
    assert len(cli("forecast", "run", "--steps", 3, "--trust-code").stdout.splitlines()) == 4


@pytest.mark.usefixtures("no_figures")
def test_a_model_that_keeps_more_than_arrays_is_not_passed_off_as_saved():
    own_model(
        Path(),
        "listy",
        "import chaosbench, numpy\n"
        "class Listy(chaosbench.Forecaster):\n"
        "    level = [0.0]\n"
        "    def fit(self, train): self.level = [train.values.mean()]\n"
        "    def forecast(self, history, steps):\n"
        "        return numpy.full((len(history), steps, 1), self.level)\n",
    )
    run = chaosbench.run("system=henon", "model=listy", *SMALL_TASK, config_dir=".")
    with pytest.raises(chaosbench.ChaosbenchError, match="not saved whole"):
        chaosbench.load(run.path, trust_code=True).forecast(np.ones(100), 1)


def test_an_own_config_that_hydra_would_ignore_is_refused():
    Path("model").mkdir()
    Path("model/lstm.yaml").write_text("layers: 2")
    with pytest.raises(chaosbench.ChaosbenchError, match="name of a built-in model"):
        chaosbench.run("model=lstm", config_dir=".")


@pytest.mark.usefixtures("no_figures")
def test_a_data_frame_history_is_matched_by_its_names_and_times():
    frame = pd.DataFrame(
        {"t": np.arange(300) / 4, "a": autoregressive(300), "b": 50 + autoregressive(300, 1)}
    )
    run = chaosbench.run(*SMALL_TASK, "model=ar", data=frame)
    expected = run.forecast(frame[["a", "b"]].to_numpy(), 2)
    for history in (frame, frame[["b", "a"]], frame[::-1], frame[["a", "b"]][100:]):
        assert (run.forecast(history, 2) == expected).all()
    with pytest.raises(chaosbench.ChaosbenchError, match=r"step of 0\.5"):
        run.forecast(frame[::2], 2)


@pytest.mark.usefixtures("no_figures")
def test_a_trend_does_not_pass_for_skill():
    x = np.arange(1000) / 50 + autoregressive(1000)
    metrics = chaosbench.run("model=persistence", "evaluator.climate=0", data=x).metrics
    assert metrics["acc_time"]["censored"]
    assert metrics["skill_time"]["time"] < 6


def test_the_header_that_pandas_gives_an_array_is_not_a_value():
    values = 300 + np.column_stack([autoregressive(100), autoregressive(100, 1)])
    for columns in (values, values[:, :1]):
        pd.DataFrame(columns).to_csv("x.csv", index=False)
        assert chaosbench.read_series("x.csv").values == pytest.approx(columns)
    np.savetxt("x.csv", np.sin(np.arange(100) / 3), "%g")
    series = chaosbench.read_series("x.csv")
    assert len(series) == 100
    assert "took line 1 for values" in series.source["notes"][0]


def test_a_model_may_assign_its_context_and_return_itself_from_fit(no_figures):
    Path("habits.py").write_text(
        """
import chaosbench

class Oldest(chaosbench.Forecaster):
    def __init__(self):
        self.context = 3
    def fit(self, train):
        return self
    def forecast(self, history, steps):
        return history[:, :1].repeat(steps, axis=1)
"""
    )
    run = chaosbench.run("system=henon", "model=persistence", "model._target_=habits.Oldest")
    assert run.forecast(np.arange(10.0), 2)[:, 0].tolist() == [7, 7]
