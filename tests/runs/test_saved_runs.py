"""Runs that earlier releases saved must open, whole, in every later one.

A new format or model adds a folder under saved/, by running this file. The old ones never change.
"""

import shutil
from pathlib import Path

import numpy as np
import pytest

import chaosbench
from chaosbench.report.comparison import compare
from chaosbench.report.page import write_run_report
from chaosbench.runs.files import FORMAT
from chaosbench.runs.outlook import outlook

SAVED = Path(__file__).parent / "saved"
STEPS = 3
RECIPES = {
    "baseline": "system=lorenz model=physics",
    "linear": "system=sunspots model=ar",
    "parrot": "system=henon model=parrot",
    "lstm": "system=mg model=hybrid_deep_lstm model.hidden=3 trainer.epochs=2",
    "lstm_as_published": "experiment=paper1 system=lorenz model=hybrid_lstm "
    "model.hidden=3 trainer.epochs=2",
    "mlp": "system=lorenz_x model=mlp_pool model.hidden=[3,4] model.restarts=2 trainer.epochs=5",
    "esn": "system=henon model=hybrid_esn model.hidden=12",
    "nvar": "system=lorenz model=hybrid_nvar model.stages=2 model.degree=3 model.dimension=2",
    "nvar_filtered": "system=mg model=hybrid_nvar system.noise=0.01 "
    "model.model_error=0.1 model.search.trials=2",
    "seasonal": "system=duffing model=ar model.harmonics=1 system.gaps=0.05 system.trials=5 "
    "system.test_steps=150 system.targets=[x] system.lyapunov_exponent=0.1",
    "climatology": "system=duffing model=climatology system.lyapunov_exponent=0.1",
    "angle": "system=henon model=nvar system.angles=[y] model.search.trials=2",
    "driven": "system=lorenz model=nvar system.inputs=[x] model.search.trials=4",
    "calibrated": "system=lorenz model=calibrated system.columns=[x] system.noise=0.05",
    "calibrated_black_box": "system=ks model=calibrated system.points=28 system.length=30 "
    "system.noise=0.05 system.lyapunov_exponent=0.1 model.starts=1",
    "discovered": "system=henon model=discovered system.noise=0.05",
    "hybrid_discovered": "system=duffing model=hybrid_discovered system.noise=0.05 "
    "system.lyapunov_exponent=0.1",
    "filtered_physics": "system=lorenz_x model=physics",
    "gp": "system=sunspots model=gp model.points=30 model.smoothing=1 model.dimension=4 "
    "model.delay=1 model.point_forecast=median refit=true",
    "state_space": "system=lorenz model=state_space system.columns=[x] system.noise=0.05 "
    "model.designs=[{hidden:[slope],degree:2,units:2}]",
    "state_space_driven": "system=lorenz model=state_space system.columns=[x,y] system.inputs=[y] "
    "system.noise=0.02 model.driven_designs=[{hidden:[input],units:2}]",
    "blend": "system=henon model=auto system.noise=0.1 model.baselines=[] model.margin=30 "
    "model.candidates=[nvar,gp]",
    "auto": "system=lorenz_x model=auto model.candidates=[nvar]",
}


def continued(run, what="values"):
    inputs = run.tail.inputs
    future = None if inputs is None else inputs[-STEPS:]
    return getattr(outlook(run, STEPS, inputs=future), what)


def test_the_current_format_has_saved_runs():
    assert {path.name for path in (SAVED / f"format{FORMAT}").iterdir()} == set(RECIPES)


@pytest.mark.parametrize(
    "path", sorted(SAVED.glob("*/*")), ids=lambda p: f"{p.parent.name}-{p.name}"
)
def test_a_saved_run_forecasts_as_it_did_and_reports(path):
    run = chaosbench.load(path)
    assert continued(run) == pytest.approx(np.load(path / "expected.npy"), rel=1e-5)
    if (path / "expected_band.npy").exists():
        assert continued(run, "high") == pytest.approx(
            np.load(path / "expected_band.npy"), rel=1e-3
        )
    assert not compare([path]).problems
    write_run_report(run, Path())
    assert run.metrics["model"] in Path("report.html").read_text()


if __name__ == "__main__":
    for name, recipe in RECIPES.items():
        if (folder := SAVED / f"format{FORMAT}" / name).exists():
            continue
        task = ["evaluator.starts=3", "evaluator.horizon=5", "evaluator.baselines=[persistence]"]
        task += ["evaluator.climate=2", "system.train_steps=600", f"hydra.run.dir='{folder}'"]
        run = chaosbench.run(*recipe.split(), *task)
        np.save(folder / "expected.npy", continued(run))
        np.save(folder / "expected_band.npy", continued(run, "high"))
        shutil.rmtree(folder / "figures")
        for made_anew in ("report.html", ".lock"):
            (folder / made_anew).unlink(missing_ok=True)
