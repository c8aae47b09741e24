import pytest


@pytest.fixture(autouse=True)
def _quick(no_figures, monkeypatch):
    monkeypatch.setattr("chaosbench.selection.steadiness._RUNS", ((20, 10), (8, 50)))
    monkeypatch.setattr("chaosbench.models.regressors.rehearsal._RUNS", ((8, 5),))
