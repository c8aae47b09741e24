import pytest


@pytest.fixture(autouse=True)
def _in_a_scratch_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def no_figures(monkeypatch):
    """Drawing takes most of a tiny run's time."""
    monkeypatch.setattr("chaosbench.report.page.draw_run", lambda *arguments: [])
