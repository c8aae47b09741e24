import signal
from pathlib import Path

import pytest
from support import FRAGILE, SMALL_TASK

import chaosbench
from chaosbench.models.baselines import Climatology


@pytest.fixture
def time_out():
    """As submitit's, it is an ordinary error from a signal's handler."""

    def handler(number, frame):
        raise TimeoutError("time is up")

    before = signal.signal(signal.SIGUSR2, handler)
    yield lambda *_: signal.raise_signal(signal.SIGUSR2)
    assert signal.signal(signal.SIGUSR2, before) is handler


def test_auto_does_not_swallow_a_time_out(time_out, monkeypatch, no_figures):
    settings = ["system=henon", "model=auto", "model.candidates=[]", "hydra.run.dir=run"]
    settings += ["model.baselines=[climatology,ar]", *SMALL_TASK]
    with monkeypatch.context() as patch:
        patch.setattr(Climatology, "fit", time_out)
        with pytest.raises(TimeoutError):
            chaosbench.run(*settings)
    assert not Path("run/metrics.json").exists()
    assert "time is up" in Path("run/error.txt").read_text()
    chaosbench.run(*settings).verify()


def test_nor_does_code_that_catches_everything(time_out, monkeypatch, no_figures):
    forecast = Climatology.forecast

    def careless(*arguments):
        try:
            time_out()
        except BaseException:
            return forecast(*arguments)

    monkeypatch.setattr(Climatology, "forecast", careless)
    with pytest.raises(TimeoutError):
        chaosbench.run("system=henon", "model=climatology", *SMALL_TASK, "hydra.run.dir=run")
    assert not Path("run/metrics.json").exists()


@pytest.mark.parametrize("fate", ["exit", "early_exit"])
def test_a_model_that_exits_is_an_error(fate):
    with pytest.raises(chaosbench.ChaosbenchError, match=r"called sys\.exit\(0\)"):
        chaosbench.run(*FRAGILE[2:], f"model.fate={fate}", config_dir=FRAGILE[1])
