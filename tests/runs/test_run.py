import json
from contextlib import suppress
from functools import reduce
from operator import getitem
from pathlib import Path

import numpy as np
import pytest
from support import TINY

import chaosbench
from chaosbench import ChaosbenchError
from chaosbench.report.page import write_run_report
from chaosbench.runs.files import checksum
from chaosbench.runs.outlook import outlook


@pytest.fixture
def run(no_figures):
    return chaosbench.run("system=mg", "model=hybrid_linear", *TINY, "hydra.run.dir=run")


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_one_history_or_many_may_be_longer_than_needed(run):
    values = chaosbench.simulate("mg", steps=120).values
    one = run.forecast(values[:100], steps=20)
    assert one == pytest.approx(values[100:], abs=1e-4)
    assert run.forecast(values[:100, 0], steps=20) == pytest.approx(one)
    assert run.forecast(np.stack([values[50:100]] * 3), steps=20)[2] == pytest.approx(one)


@pytest.mark.parametrize(
    ("history", "steps", "message"),
    [
        (np.ones((5, 1)), 3, "at least 21"),
        (np.ones((50, 2)), 3, r"needs \[time, 1\]"),
        (np.full((50, 1), np.inf), 3, "not all finite"),
        (np.full((50, 1), np.nan), 3, "0 samples up to its last value"),
        (np.ones((50, 1)), 0, "steps=0"),
    ],
)
def test_a_bad_history_is_refused(run, history, steps, message):
    with pytest.raises(ChaosbenchError, match=message):
        run.forecast(history, steps)


def test_a_directory_in_use_is_left_as_it_is(run):
    before = {path: path.read_bytes() for path in run.path.iterdir()}
    with pytest.raises(ChaosbenchError, match="already holds another run"):
        chaosbench.run("system=mg", "model=physics", *TINY, "hydra.run.dir=run")
    assert {path: path.read_bytes() for path in run.path.iterdir()} == before


def test_a_directory_that_cannot_be_written_is_refused():
    Path("file").touch()
    with pytest.raises(ChaosbenchError, match="cannot write to"):
        chaosbench.run("system=mg", "model=physics", *TINY, "hydra.run.dir=file/run")


def test_loading_expands_no_variable_and_imports_no_foreign_code(run, monkeypatch):
    monkeypatch.syspath_prepend(Path.cwd())
    Path("foreign.py").write_text("open('executed', 'w')")
    edit(run.path / "config.yaml", "_target_: linear", "_target_: foreign.Model")
    edit(run.path / "config.yaml", "device: auto", "device: ${oc.env:HOME}")
    metrics = json.loads((run.path / "metrics.json").read_text())
    metrics["files"]["config.yaml"] = checksum(run.path / "config.yaml")  # as a forger would
    (run.path / "metrics.json").write_text(json.dumps(metrics))
    loaded = chaosbench.load(run.path)
    assert loaded.config["device"] == "${oc.env:HOME}"
    with pytest.raises(ChaosbenchError, match=r"foreign\.Model"):
        loaded.forecast(np.ones((30, 1)), 1)
    assert not Path("executed").exists()


def test_newer_damaged_and_unfinished_runs_say_so(run):
    (run.path / "model.safetensors").write_bytes(b"cut")
    with pytest.raises(ChaosbenchError, match="damaged: cannot read model"):
        chaosbench.load(run.path).forecast(np.ones((30, 1)), 1)
    edit(run.path / "metrics.json", '"format": 2', '"format": 99')
    with pytest.raises(ChaosbenchError, match="Upgrade chaosbench"):
        chaosbench.load(run.path)
    (run.path / "metrics.json").unlink()
    with pytest.raises(ChaosbenchError, match="did not finish"):
        chaosbench.load(run.path)


@pytest.mark.parametrize("name", ["model.safetensors", "config.yaml", "samples.safetensors"])
def test_one_flipped_bit_is_noticed(run, name):
    content = bytearray((run.path / name).read_bytes())
    content[-3] ^= 1
    (run.path / name).write_bytes(content)
    with pytest.raises(ChaosbenchError, match=f"{name} .it has changed"):
        chaosbench.load(run.path).forecast(np.ones((30, 1)), 1)


def keys(node, path=()):
    for key, value in node.items():
        yield (*path, key)
        if isinstance(value, dict):
            yield from keys(value, (*path, key))


def test_no_damage_to_the_metrics_gives_a_traceback(no_figures):
    settings = ["model=auto", "model.candidates=['nvar model.search.trials=1']", "system=henon"]
    run = chaosbench.run(*settings, "model.baselines=[]", "evaluator.starts=4")
    text = (run.path / "metrics.json").read_text()
    for *parents, key in keys(json.loads(text)):
        for damage in (lambda d, k: d.pop(k), lambda d, k: d.update({k: [None]})):
            damage(reduce(getitem, parents, metrics := json.loads(text)), key)
            (run.path / "metrics.json").write_text(json.dumps(metrics))
            with suppress(ChaosbenchError):
                loaded = chaosbench.load(run.path)
                assert outlook(loaded, 2).to_csv()
                write_run_report(loaded, Path())
    del (metrics := json.loads(text))["protocol"]["dt"]
    (run.path / "metrics.json").write_text(json.dumps(metrics))
    with pytest.raises(ChaosbenchError, match=r"protocol\.dt: Field required"):
        chaosbench.load(run.path)
