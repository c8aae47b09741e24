"""What a user's model cannot get away with."""

from pathlib import Path

import numpy as np
import pytest

import chaosbench
from chaosbench.report.comparison import compare

NOISE = np.random.default_rng(0).normal(size=(500, 1))
SINE = np.sin(np.arange(500) / 3)
MODELS = """
import chaosbench, numpy as np

class Searcher(chaosbench.Forecaster):
    seen = []
    def fit(self, train):
        self.seen.clear()
    def forecast(self, history, steps):
        self.seen.extend(history[..., 0].copy())
        found = np.zeros((len(history), steps, 1))
        for row, own in zip(found, history):
            for other in self.seen:
                for at in np.flatnonzero(other == own[-1, 0]):
                    later = other[at + 1 :][:steps]
                    row[: len(later), 0] = later
        return found

class BatchedSearcher(Searcher):
    batched = True

class Greedy(Searcher):
    def fit(self, train):
        self.context = len(train) + 30

class Scribbler(Searcher):
    def forecast(self, history, steps):
        history[:] = 0
        return history[:, :1].repeat(steps, axis=1)

class Forgetful(chaosbench.Stepper):
    context, weights = 2, [0, 0]
    def fit(self, train):
        self.weights = [-1, 2 * np.cos(1 / 3)]
    def begin(self, history):
        return lambda window: np.tensordot(window, self.weights, (1, 0))

class Exploding(Forgetful):
    def forecast(self, history, steps):
        return super().forecast(history, steps) + 1e19 * (np.arange(steps)[:, None] > 30)
"""


@pytest.fixture
def run(no_figures):
    Path("model").mkdir()
    Path("tricks.py").write_text(MODELS)

    def run(name, *overrides, data=NOISE):
        Path("model/own.yaml").write_text(f"_target_: tricks.{name}")
        settings = ["model=own", "evaluator.climate=0", *overrides]
        return chaosbench.run(*settings, data=data, config_dir=".")

    return run


def test_the_other_histories_give_nothing_away(run):
    metrics = run("Searcher").metrics
    assert metrics["valid_time"]["median"] == 1
    assert metrics["verdict"]["outcome"] != "better"
    with pytest.raises(chaosbench.ChaosbenchError, match="changes with the others in its batch"):
        run("BatchedSearcher")


def test_a_context_longer_than_the_training_part_is_refused(run):
    with pytest.raises(chaosbench.ChaosbenchError, match="context is 430, and 400 past samples"):
        run("Greedy")


def test_a_model_cannot_change_the_callers_history(run):
    history = NOISE.copy()
    run("Scribbler").forecast(history, 2)
    assert (history == NOISE).all()


def test_a_winner_of_auto_that_is_not_saved_whole_is_flagged(run):
    choices = ["model=auto", "model.candidates=[own]", "model.baselines=[climatology]"]
    found = run("Forgetful", *choices, data=SINE)
    assert (found.metrics["fit"]["winner"], found.metrics["reloads"]) == ("own", False)
    with pytest.raises(chaosbench.ChaosbenchError, match="not saved whole"):
        chaosbench.load(found.path, trust_code=True).forecast(SINE, 1)


def test_a_model_that_diverges_is_counted_ranked_last_and_not_chosen(run):
    baselines = "evaluator.baselines=[climatology]"
    wild, tame = (run("Exploding", baselines, *o, data=SINE) for o in ([], ["model=persistence"]))
    assert (wild.metrics["diverged"], wild.metrics["verdict"]["reason"]) == (51, "diverged")
    assert np.abs(wild.forecast(SINE, 100)).max() < 1.1
    (table,) = compare([wild.path, tame.path]).tables()
    assert [(row[0], row[table.columns.index("diverged")]) for row in table.rows] == [
        ("persistence", "0%"),
        ("own", "100%"),
    ]
    choices = ["model=auto", "model.candidates=[own]", "model.baselines=[climatology]"]
    ranking = run("Exploding", *choices, data=SINE).candidates
    assert ranking["outcome"].tolist() == ["chosen", "diverged"]
