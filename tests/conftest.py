import pytest

SLOWEST_FILES = ("test_docs.py", "test_experiment.py")


def pytest_collection_modifyitems(items):
    """The slowest files start first, so that the workers finish together."""
    items.sort(key=lambda item: item.path.name not in SLOWEST_FILES)


@pytest.fixture(autouse=True)
def _in_a_scratch_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def no_figures(monkeypatch):
    """Drawing takes most of a tiny run's time."""
    monkeypatch.setattr("chaosbench.report.page.draw_run", lambda *arguments: [])
