import os
import shlex
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import SMALL_TASK, cli

import chaosbench
from chaosbench.report.comparison import compare
from chaosbench.report.table import Table

SCRIPT = "<script>alert(1)<"


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """Two swept keys and two seeds, another protocol, hostile names, and two broken runs."""
    root = tmp_path_factory.mktemp("runs")
    task = ["system=henon", *SMALL_TASK, "evaluator.horizon=40"]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("chaosbench.report.page.draw_run", lambda *arguments: [])

        def run(name, *overrides, **options):
            return chaosbench.run(*overrides, f"hydra.run.dir='{root / name}'", **options).path

        for at, (epsilon, dimension, seed) in enumerate(np.ndindex(2, 2, 2)):
            swept = [f"system.epsilon={0.01 + epsilon / 10}", f"model.dimension={dimension + 1}"]
            run(f"linear{at}", *task, "model=hybrid_linear", *swept, f"seed={seed}")
        run("noisy", *task, "model=physics", "system.noise=0.1")
        network = ["model=mlp_pool", "model.hidden=[2,3]", "trainer.epochs=1", "model.restarts=1"]
        run("pool", *task, *network, "model.dimension=2", "model.delay=1")
        data = pd.DataFrame({SCRIPT: np.random.default_rng(0).normal(size=200)})
        named = run(SCRIPT, *SMALL_TASK, "model=ar", f"system.columns=['{SCRIPT}']", data=data)
    for name, file, text in (
        ("cut", "curves.csv", "step"),
        ("newer", "metrics.json", '{"format": 9}'),
    ):
        (shutil.copytree(named, root / name) / file).write_text(text)
    result = cli("report", root, "--out", root.parent / "report", "--latex", "--markdown")
    assert result.returncode == 0, result.stderr
    return root, root.parent / "report", result.stdout


def test_seeds_are_pooled_and_protocols_are_ranked_apart(runs):
    root, report, _ = runs
    table = pd.read_csv(report / "summary.csv")
    assert table["protocol"].nunique() == 3
    assert table.groupby("protocol")["noise"].nunique().max() == 1
    row = table.query("`system.epsilon` == 0.01 and `model.dimension` == 2").iloc[0]
    times = [chaosbench.load(root / f"linear{at}").valid_times["valid_time"] for at in (2, 3)]
    assert (row["seeds"], row["valid_time"]) == (2, np.median(times))
    assert row["low"] <= row["valid_time"] <= row["high"]


def test_broken_runs_are_listed_and_stop_nothing(runs):
    assert "11 done, 2 unreadable" in runs[2]
    assert "cannot read curves.csv" in runs[2]
    assert "Upgrade chaosbench" in runs[2]


def test_it_writes_figures_and_tables_for_papers(runs):
    report = runs[1]
    kinds = {path.stem.rpartition("_")[0] for path in report.glob("figures/*.pdf")}
    assert kinds == {"curves", "heat_map", "valid_time"}
    assert r"hybrid\_linear &" in (report / "summary.tex").read_text()
    assert "| hybrid_linear |" in (report / "summary.md").read_text()


def test_text_stays_text_in_latex_and_markdown():
    table = Table("", ["a"], [[r"\input{x}|<b>$"]])
    assert r"\textbackslash{}input\{x\}|\textless{}b\textgreater{}\$" in table.latex()
    assert r"| \\input{x}\|\<b\>$ |" in table.markdown()


def test_the_recorded_command_repeats_a_run_and_a_moved_one_reports(runs):
    run = chaosbench.load(shutil.copytree(runs[0] / "linear7", "moved"))
    assert cli(*shlex.split(run.metrics["command"])[1:], "hydra.run.dir=again").returncode == 0
    assert chaosbench.load("again").metrics["files"] == run.metrics["files"]
    assert cli("report", "moved").returncode == 0
    assert Path("moved/figures/forecast.pdf").exists()
    assert len(compare([run.path]).runs) == 1


@pytest.mark.skipif(
    not shutil.which("chromium") and "CI" not in os.environ, reason="needs chromium"
)
def test_the_page_sorts_in_a_browser_and_asks_for_nothing(runs):
    from playwright.sync_api import sync_playwright

    assert cli("report", runs[0] / SCRIPT, "--out", "single").returncode == 0
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        events = []
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda item: events.append(item))
        page.on("request", lambda r: r.url.startswith(("file:", "data:")) or events.append(r))
        for folder in (Path("single").absolute(), runs[1]):
            page.goto((folder / "report.html").as_uri())
            assert SCRIPT in page.locator("body").text_content()
            assert page.locator("script").count() == 1
            assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        assert "AIC_g in pool" in page.locator("body").text_content()
        table = page.locator("table", has_text="hybrid_linear").first
        column = table.locator("th").all_text_contents().index("valid time")
        for descending in (False, True):
            table.locator("th").nth(column).click()
            cells = table.locator(f"td:nth-child({column + 1})").all_text_contents()
            values = [float(cell.lstrip("≥")) for cell in cells]
            assert values == sorted(values, reverse=descending)
            assert len(set(values)) > 1
        page.set_viewport_size({"width": 360, "height": 700})
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        assert events == []
