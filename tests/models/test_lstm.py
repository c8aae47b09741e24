from importlib import import_module

import numpy as np
import pytest
import torch
from scipy.special import expit
from support import SMALL_NETWORK, TINY, config, experiment, fitted

from chaosbench.errors import ChaosbenchError
from chaosbench.evaluation.skill import forecast_starts, score

PAPER = ["experiment=paper1", "model=hybrid_deep_lstm", *TINY, *SMALL_NETWORK]


def top_state(weights, inputs, layers):
    """Eq. 2 and 8, from a zero state."""
    for layer in range(layers):
        w_x, w_h, b = (weights[f"lstm.{n}_l{layer}"] for n in ("weight_ih", "weight_hh", "bias_ih"))
        h = c = np.zeros(w_h.shape[1])
        outputs = []
        for x in inputs:
            i, f, g, o = np.split(w_x @ x + w_h @ h + b, 4)
            c = expit(f) * c + expit(i) * np.tanh(g)
            h = expit(o) * np.tanh(c)
            outputs.append(h)
        inputs = outputs
    return h


def test_the_papers_hybrid_is_equations_2_17_and_18():
    model, task = fitted("system=lorenz", *PAPER)
    train, weights = task.train.values, model.fitted.features.network.weights()

    def spliced(x):  # Eq. 17
        return np.hstack([x, model.method.physics.step(x[:, None])])

    known, history = spliced(train[:-1]), task.histories(20)[1]
    forecast = model.forecast(history[None], 3)[0]
    for step in range(3):
        inputs = (spliced(history[-20:]) - known.mean(axis=0)) / known.std(axis=0)
        w_e, w_h = np.split(weights["head.weight"], [3], axis=1)
        y = w_h @ top_state(weights, inputs, 5) + w_e @ inputs[-1, 3:]  # Eq. 18
        history = np.vstack([history, y * train[1:].std(axis=0) + train[1:].mean(axis=0)])
        assert forecast[step] == pytest.approx(history[-1], abs=1e-4)


def test_carrying_the_state_equals_reading_the_whole_sequence():
    model, _ = fitted("system=lorenz", "model=deep_lstm", *TINY, *SMALL_NETWORK)
    inputs = np.random.default_rng(0).normal(size=(1, 9, model.fitted.features.projection.shape[1]))
    cells = model.fitted.features.network.follow(inputs[:, :6])[1]
    for now in (6, 7, 8):
        last, cells = model.fitted.features.network.follow(inputs[:, now, None], cells)
    assert last[0] == pytest.approx(
        top_state(model.fitted.features.network.weights(), inputs[0], 5), abs=1e-6
    )


@pytest.mark.parametrize(
    ("name", "table"),
    [("mg", (20, 21, 40, 1e-3, 0.95, 5e-6, 150)), ("ks", (100, 20, 50, 1e-3, 0.98, 5e-10, 150))],
)
def test_the_preset_holds_the_papers_tables(name, table):
    resolved = config("experiment=paper1", f"system={name}", "model=deep_lstm")
    settings = resolved["model"] | resolved["trainer"]
    keys = ("batch", "sequence", "hidden", "lr", "gamma", "penalty", "epochs")
    assert tuple(settings[key] for key in keys) == table


def test_the_rate_is_multiplied_by_gamma_after_each_epoch(monkeypatch):
    rates, adam = [], import_module("torch.optim.adam").adam

    def spy(weights, *state, lr, **settings):
        rates.extend([lr] * (weights[0].ndim == 2))
        adam(weights, *state, lr=lr, **settings)

    monkeypatch.setattr(import_module("torch.optim.adam"), "adam", spy)
    job = experiment("system=mg", *PAPER, "trainer.epochs=3", "trainer.batch=200")
    record = job.model.fit(job.task.train)
    expected = [1e-3, 0.95e-3, 0.9025e-3]
    assert rates == pytest.approx(np.repeat(expected, 2))
    assert [row["lr"] for row in record.training] == pytest.approx(expected)


@pytest.mark.parametrize("decoupled", [False, True])
def test_the_penalty_is_the_l2_term_of_equation_11_or_else_adamws_decay(decoupled):
    settings = ["trainer.penalty=0.3", f"trainer.decoupled={decoupled}"]
    trainer = experiment("system=mg", *PAPER, *settings).model.method.trainer
    ours, plain = (torch.nn.Linear(3, 2) for _ in range(2))
    plain.load_state_dict(ours.state_dict())
    own = trainer.optimiser(dict(ours.named_parameters()))
    groups = [{"params": plain.weight, "weight_decay": 0.6 * decoupled}, {"params": plain.bias}]
    theirs = torch.optim.AdamW(groups, 1e-3, weight_decay=0)

    def error(layer):
        return 0.05 * (layer(torch.eye(3)) - 1).square().sum()

    for _ in range(30):
        gradients = torch.autograd.grad(error(ours), own.weights)
        with torch.no_grad():
            own.step([gradient.contiguous() for gradient in gradients], 1e-3)
        theirs.zero_grad()
        (error(plain) + 0.3 * (not decoupled) * plain.weight.square().sum()).backward()
        theirs.step()
    torch.testing.assert_close(ours.state_dict(), plain.state_dict())


def test_diverged_training_ends_with_its_cause():
    with pytest.raises(ChaosbenchError, match=r"(?s)diverged in epoch 1.*Lower trainer\.lr"):
        fitted("system=mg", "model=lstm", *TINY, *SMALL_NETWORK, "trainer.lr=1e4")


def test_a_hybrid_outlasts_its_physics_and_a_linear_correction():
    task = ["system=lorenz", "system.train_steps=4000", "evaluator.starts=10"]
    medians = []
    for model in (
        ["model=physics"],
        ["model=hybrid_linear"],
        ["model=hybrid_lstm", "trainer.epochs=15"],
    ):
        forecaster, job = fitted(*task, "evaluator.horizon=2000", *model)
        medians.append(np.median(score(forecast_starts(forecaster, job), job).valid_times))
    assert medians[0] < medians[1] < medians[2]


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
@pytest.mark.parametrize("recipe", [["experiment=paper1"], []])
def test_a_gpu_gives_the_cpus_forecasts(recipe):
    settings = ["system=ks", "model=hybrid_deep_lstm", *recipe, *TINY, *SMALL_NETWORK]
    cpu, gpu, again = (
        forecast_starts(*fitted(*settings, f"device={device}")).values[:, 0]
        for device in ("cpu", "cuda", "auto")
    )
    assert gpu == pytest.approx(cpu, abs=1e-4)
    assert (gpu == again).all()


@pytest.mark.parametrize("trainer", ["adam", "sgd_aicg"])
def test_a_batch_shared_between_threads_trains_as_a_whole_one(trainer, monkeypatch):
    monkeypatch.setattr("chaosbench.training.shards._LEAST_WORK", 1)
    settings = ["system=mg", *PAPER, f"trainer={trainer}", "trainer.batch=35", "model.hidden=3"]
    whole, shared = (
        fitted(*settings, f"threads={n}")[0].fitted.features.network.weights() for n in (1, 3)
    )
    assert any((whole[name] != shared[name]).any() for name in whole)  # the sums were regrouped
    for name in whole:
        assert shared[name] == pytest.approx(whole[name], abs=1e-4)
