from pathlib import Path

import pytest
import torch
import yaml
from support import TINY, config

import chaosbench
from chaosbench.catalogue import config_root, options


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ("system=kss", "Did you mean ks?"),
        ("model=hybrid_lsmt", "Did you mean hybrid_lstm?"),
        ("model.hiden=3", "Did you mean model.hidden?"),
        ("+model.hiden=3", "Did you mean model.hidden?"),
        ("sed=1", "Did you mean seed?"),
        ("+sed=1", "Did you mean seed?"),
        ("modle=lstm", "Did you mean model?"),
        ("model.hidden=many", "valid integer"),
        ("model.hidden=2.5", "valid integer"),
        ("model.layers=0", "greater than or equal to 1"),
        ("model.hidden=50000 model.layers=1000", "GB"),
        ("trainer.lr=-1", "greater than 0"),
        ("trainer.lr=nan", "finite"),
        ("seed=-1", "greater than or equal to 0"),
        ("system.noise=loud", "valid number"),
        ("evaluator.threshold=0", "greater than 0"),
        ("evaluator.horizon=101", "longer than the 100 held-out samples"),
        ("system.train_steps=15", "needs at least"),
        ("system=mg system.dt=0.3", "whole number of steps"),
        ("system=henon system.a=3", "escaped to infinity"),
        ("model=lstm trainer=ridge", "cannot train"),
        ("model=physics trainer=adam", "cannot train"),
        ("device=tpu", "Choose auto, cpu"),
        ("seed=0,1", "Add -m"),
        ("hydra/launcher=joblib", "Add -m"),
        ("ks", "Write key=value"),
        ("--fill=linear", "Write key=value"),
        ("epochs=3", "Did you mean trainer.epochs?"),
        ("model=net", "needs --config-dir"),
        ("hydra.sweep.dir=study", "Use hydra.run.dir"),
        ("seed=${nowhere}", "nowhere"),
    ],
)
def test_bad_input_is_named_before_anything_is_written(overrides, message):
    with pytest.raises(chaosbench.ChaosbenchError) as caught:
        chaosbench.run(*TINY, *overrides.split())
    assert message in str(caught.value)
    assert len(str(caught.value).splitlines()) <= 2
    assert not list(Path().iterdir())


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without a GPU")
def test_cuda_without_a_gpu_is_refused():
    with pytest.raises(chaosbench.ChaosbenchError, match="no such GPU"):
        chaosbench.run("device=cuda")


@pytest.mark.parametrize("system", options("system"))
def test_every_tuned_setting_takes_effect(system):
    """A typo in a table would otherwise fall back to the default without a word."""
    table = yaml.safe_load((config_root() / "system" / f"{system}.yaml").read_text())
    for family, settings in table.get("tuned", {}).items():
        model = "lstm" if family == "evaluator" else family
        resolved = config(f"system={system}", f"model={model}", "evaluator.baselines=[]")
        found = resolved["model"] | resolved["trainer"]
        if family == "evaluator":
            found = resolved["evaluator"] | {"horizon": resolved["evaluator"]["usual_horizon"]}
        assert {key: found.get(key) for key in settings} == settings


def test_the_command_line_wins_over_tuned_settings_and_presets():
    for preset in ([], ["experiment=paper1"]):
        assert config("system=ks", *preset, "model.hidden=7")["model"]["hidden"] == 7
