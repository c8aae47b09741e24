"""Methods of our own, against calculations from their docstrings."""

import numpy as np
import pytest
from support import TINY, fitted, record

import chaosbench
from chaosbench.dynamics.rollout import no_drive
from chaosbench.selection.validation import Validation


class Shrinking(chaosbench.Stepper):
    context, batched = 1, True

    def fit(self, train):
        pass

    def begin(self, history):
        return lambda window: 0.99 * window[:, -1]


@pytest.mark.parametrize("gaps", [[], [83, 90, 91]])
def test_the_validation_loss_is_that_of_its_formula(gaps):
    x = np.sin(np.arange(100) / 3) + np.random.default_rng(0).normal(size=100) / 10
    x[gaps] = np.nan
    starts = [s for s in range(75, 91) if not np.isnan(x[s - 1] + x[s])]

    def typical(forecast):
        errors = [
            [abs(forecast(s, k) - x[s + k - 1]) / np.nanstd(x) for s in starts]
            for k in range(1, 11)
        ]
        return np.nanmean(np.sqrt(np.minimum(errors, 2)), axis=1) ** 2

    e, c = typical(lambda s, k: 0.99**k * x[s - 1]), typical(lambda s, k: x[:75].mean()).mean()
    b, w = np.clip(e[0] / c, 0.2, 1), np.arange(1, 11) ** -0.5
    expected = np.exp(w @ (np.log(e) - (1 - b) * np.maximum(0, np.log(e / c))) / w.sum())
    assert (e > c).any()
    assert Validation(record(x[:, None]), 10).loss(Shrinking()) == pytest.approx(expected)


def test_the_stages_are_those_of_their_formula():
    settings = {"stages": 2, "degree": 2, "reach": 3, "dimension": 1, "delay": 1, "jitter": 0}
    given = [f"model.{key}={value}" for key, value in settings.items()]
    model, task = fitted("system=lorenz", "system.dt=0.05", "model=nvar", *given, *TINY)
    x, following = task.train.values[:-1], task.train.values[1:]
    radius = np.ptp(following, axis=0) / 2
    centre, (first, second) = following.min(axis=0) + radius, np.triu_indices(3)
    known, forecast, products = [np.ones((len(x), 1)), x, x[:, first] * x[:, second]], x, []
    for _ in range(2):
        terms = np.hstack(known + products)
        change = terms @ np.linalg.lstsq(terms, following)[0] - forecast
        forecast, delta = forecast + change, change / radius / (change / radius).std()
        products += [delta * (v - centre) / radius for v in (x, forecast)]
    encoded = model.fitted.encoding.encode(x[:, None], no_drive(len(x), 2))
    found = model.fitted.features.read(encoded, None)[0][:, model.method.touchy(task.train)]
    assert found == pytest.approx(np.hstack(products), abs=2e-3)


@pytest.mark.parametrize(
    "name", ["esn model.hidden=20 model.search.trials=1", "lstm trainer.epochs=1"]
)
def test_a_state_is_all_that_a_step_depends_on(name):
    model, task = fitted("system=lorenz", *f"model={name}".split(), *TINY)
    dynamics, history = model.fitted, task.histories(model.context)
    state, drive = dynamics.start(history, no_drive(4, model.context)), no_drive(4, 40)
    first, again = (dynamics.advance(state, drive)[0] for _ in range(2))
    assert (first == again).all()
    assert (first == model.forecast(history, 1)[:, 0]).all()
