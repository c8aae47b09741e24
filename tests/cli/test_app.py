import subprocess
import sys
from pathlib import Path

from matplotlib.image import imread
from support import SMALL_DATA, TINY, cli, command

import chaosbench


def imports(*arguments):
    """What the command prints, and the modules that it imports."""
    timed = [sys.executable, "-X", "importtime", *command(*arguments)[1:]]
    result = subprocess.run(timed, capture_output=True, text=True)
    return result.stdout, {line.split("|")[-1].strip() for line in result.stderr.splitlines()}


def test_help_version_and_list_import_nothing_slow():
    for arguments, expected in (
        (["--help"], "run"),
        (["run", "--help"], "--multirun"),
        (["--version"], chaosbench.__version__),
        (["list"], "hybrid_deep_lstm"),
    ):
        output, imported = imports(*arguments)
        assert expected in output
        assert not imported & {"numpy", "torch", "hydra", "pandas"}


def test_a_command_imports_only_the_slow_libraries_that_it_needs():
    slow = {"matplotlib", "pandas", "torch", "torch._dynamo"}
    for line, needed in {
        "run model.hidden=many": set(),
        "run system=henon model=ar hydra.run.dir=ar": {"matplotlib"},
        "forecast ar": set(),
        "run system=henon model=lstm trainer.epochs=1 hydra.run.dir=lstm": {"matplotlib", "torch"},
        "forecast lstm": {"torch"},
    }.items():
        output, imported = imports(*line.split())
        assert bool(output) == ("many" not in line)
        assert imported & slow == needed, line


def test_an_error_is_short_and_exits_non_zero():
    result = cli("run", "system=kss")
    assert result.returncode == 1
    assert result.stderr == "error: there is no system=kss.\nDid you mean ks?\n"


def test_the_config_can_be_shown_without_running():
    assert "layers: 5" in cli("run", "model=deep_lstm", "--cfg", "job", "--resolve").stdout
    assert not list(Path().iterdir())


def test_two_runs_started_together_each_get_a_summary_and_figures():
    arguments = command("run", "system=ks", "model=physics", *SMALL_DATA)
    processes = [subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True) for _ in range(2)]
    for process in processes:
        assert "baseline" in process.communicate()[0]
        assert process.returncode == 0
    figures = list(Path("outputs").glob("*_ks_physics/figures/*.png"))
    assert len(figures) >= 6
    assert all(imread(figure).std() > 0 for figure in figures)


def test_a_sweep_takes_its_flag_anywhere_and_ends_in_a_table():
    models = ["model=lstm,persistence", "trainer.epochs=1"]
    result = cli("run", "system=henon", "-m", *models, "seed=0,1", *TINY)
    assert result.returncode == 0, result.stderr
    assert len(list(Path("outputs").glob("*/*/metrics.json"))) == 4
    assert "valid time" in result.stdout
    assert "persistence" in result.stdout


def test_one_bad_value_stops_a_sweep_before_its_first_job():
    result = cli("run", "-m", "system=henon", "model=lstm", "model.hidden=4,0", *TINY)
    assert result.returncode == 1
    assert "model.hidden=0" in result.stderr
    assert not list(Path().iterdir())


def test_a_key_where_a_flag_belongs_gets_the_flag():
    result = cli("analyze", "henon", "system.fill=linear")
    assert result.returncode == 1
    assert "--fill linear" in result.stderr
