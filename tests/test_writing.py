import errno
import os
import stat
import subprocess
from pathlib import Path

import pytest
from support import SMALL_TASK, command

import chaosbench
from chaosbench.cli.report import report
from chaosbench.cli.shared import check_output
from chaosbench.cli.sweeping import run_sweep
from chaosbench.report import style
from chaosbench.runtime.writing import write_atomically

RUN = ["system=henon", "model=persistence", *SMALL_TASK]


@pytest.fixture
def mine():
    """A folder of the user's, which must stay as it is."""
    folder = Path("mine").absolute()
    folder.mkdir()
    for name in ("notes", "curves_7.png"):
        (folder / name).write_text("mine")
        os.utime(folder / name, (0, 0))
    yield folder
    found = {path.name: (path.read_bytes(), path.stat().st_mtime) for path in folder.iterdir()}
    assert found == dict.fromkeys(["notes", "curves_7.png"], (b"mine", 0))


def plant(path, target, link=os.symlink):
    if path.is_dir():
        path.rename(f"old-{path.name}")
    path.unlink(missing_ok=True)
    link(target, path)


@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_a_run_and_its_report_replace_links(link, mine):
    run = chaosbench.run(*RUN, "hydra.run.dir=run").path
    names = [path for path in run.rglob("*") if path.is_file() and path.name != "job.json"]
    for path in (*names, run / ".report.html.partial", run / "error.txt"):
        plant(path, mine / "notes", link)
    chaosbench.run(*RUN, "hydra.run.dir=run").verify()
    for name in ("summary.md", "summary.csv"):
        plant(run / name, mine / "notes", link)
    plant(run / "figures", mine)
    report([run], markdown=True)
    assert (run / "figures/curves.pdf").is_file()


def test_a_sweep_replaces_linked_files_and_folders(mine):
    sweep = [*RUN, "seed=0,1", "hydra.sweep.dir=sweep"]
    first, second = (run.path for run in run_sweep(sweep, report=False))
    (first / "metrics.json").unlink()
    plant(first / "log.txt", mine / "log")
    plant(first / ".started", mine / "notes")
    plant(first / ".lock", mine / "lock")
    for folder in (second, first / "figures", Path("sweep/figures"), Path("sweep/.series")):
        plant(folder, mine)
    assert len(run_sweep(sweep)) == 2
    assert not [path for path in Path("sweep").rglob("*") if path.is_symlink()]


def test_a_full_disk_leaves_the_old_figure_and_nothing_else(monkeypatch):
    def fsync(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    Path("old.png").write_text("old")
    monkeypatch.setattr(os, "fsync", fsync)
    with pytest.raises(OSError, match=r"No space.*'old\.png'"), style.figure(Path("old.png"), 1, 1):
        pass
    assert [path.read_text() for path in Path().iterdir()] == ["old"]


def test_a_file_gets_ordinary_permissions_and_a_private_one_stays_private():
    Path("ordinary").touch()
    Path("private").touch(0o600)
    for name in ("new", "private"):
        write_atomically(Path(name), b"")
    assert Path("new").stat().st_mode == Path("ordinary").stat().st_mode
    assert stat.S_IMODE(Path("private").stat().st_mode) == 0o600


def test_a_named_output_follows_the_users_link_but_not_one_in_a_run():
    Path("run").mkdir()
    Path("run/job.json").touch()
    target = Path("target.csv").absolute()
    for link in ("own.csv", "run/out.csv"):
        Path(link).symlink_to(target)
    Path("run/figures").symlink_to(Path.cwd())
    assert check_output(Path("own.csv"), force=True) == target
    assert check_output(Path("run/out.csv"), force=True) == Path("run/out.csv")
    os.mkfifo("pipe")
    for name, force, message in (
        ("own.csv", False, "add --force"),
        ("run/figures/out.csv", True, "a link inside a run"),
        ("pipe", True, "a pipe"),
        ("/dev/stdout", True, "own output"),
    ):
        with pytest.raises(chaosbench.ChaosbenchError, match=message):
            check_output(Path(name), force)


def test_a_report_is_written_though_nobody_reads_the_output(no_figures):
    reading, writing = os.pipe()
    os.close(reading)
    chaosbench.run(*RUN, "hydra.run.dir=run")
    for arguments, page in (
        (["run", "-m", *RUN, "hydra.sweep.dir=sweep"], "sweep/report.html"),
        (["report", "run", "--out", "out"], "out/report.html"),
    ):
        subprocess.run(command(*arguments), stdout=writing, stderr=writing)
        assert Path(page).is_file()
    os.close(writing)
