import numpy as np
import pytest
import torch
from support import SMALL_TASK, experiment, fitted

import chaosbench
from chaosbench.data.series import Series
from chaosbench.data.windows import windows
from chaosbench.evaluation.skill import forecast_starts
from chaosbench.models.embedding import Embedding
from chaosbench.models.regressors.perceptron import Perceptron

HENON = ["system=henon", "model=mlp_pool", "model.dimension=2", "model.delay=1", *SMALL_TASK]
SHAPES = [(3, 5, 1), (3, 4, 6, 2), (2, 3, 3, 3, 3)]


def with_autograd(network, weights, inputs):
    values, at = inputs, 0
    for layer, rows in enumerate(network.sizes[1:], start=2):
        count = rows * (values.shape[1] + 1)
        matrix, at = weights[at : at + count].reshape(rows, -1), at + count
        values = values @ matrix[:, :-1].T + matrix[:, -1]
        values = values if layer == len(network.sizes) else values.sigmoid()
    return values


@pytest.mark.parametrize("sizes", SHAPES)
def test_the_jacobians_equal_autograds_and_finite_differences(sizes):
    rng, network = np.random.default_rng(0), Perceptron(sizes)
    weights, inputs = rng.normal(size=network.parameters), rng.normal(size=(7, sizes[0]))
    by_weights, by_inputs = torch.autograd.functional.jacobian(
        lambda w, x: with_autograd(network, w, x), (torch.tensor(weights), torch.tensor(inputs))
    )
    ours = network.jacobian(weights, inputs)
    assert ours == pytest.approx(by_weights.flatten(0, 1).numpy())
    assert network.input_jacobian(weights, inputs) == pytest.approx(by_inputs.sum(2).numpy())
    for column, step in enumerate(1e-6 * np.eye(len(weights))):
        gap = network.outputs(weights + step, inputs) - network.outputs(weights - step, inputs)
        assert ours[:, column] == pytest.approx(gap.ravel() / 2e-6, abs=1e-7)


@pytest.mark.parametrize("layers", [1, 2])
@pytest.mark.parametrize("trainer", ["sgd_aicg", "adam", "levenberg_marquardt"])
def test_a_network_trained_in_the_pool_equals_the_same_one_alone(trainer, layers):
    settings = [*HENON, f"trainer={trainer}", "trainer.epochs=3", f"model.layers={layers}"]
    job = experiment(*settings, "model.hidden=[3,6]", "model.restarts=2")
    method, rng = job.model.method, np.random.default_rng(0)
    pool = method._pool(method.examples(job.task.train, rng), rng)
    alone, _ = fitted(*settings, "model.hidden=4", "model.restarts=1")
    assert pool[2].weights == pytest.approx(alone.fitted.regressor.weights, abs=1e-4)
    assert pool[3].weights != pytest.approx(alone.fitted.regressor.weights, abs=1e-1)


def test_sgd_on_aicg_is_plain_torch_sgd_on_the_log_error():
    model, task = fitted(
        *HENON,
        "model.hidden=4",
        "model.restarts=1",
        "trainer.epochs=5",
        "trainer.batch=2000",
        "trainer.gamma=1",
    )
    encoded, labels = model.method.examples(task.train, None).every()
    inputs, labels = torch.tensor(encoded.inputs), torch.tensor(labels)
    network = Perceptron((2, 4, 1))
    weights = torch.tensor(network.initial(np.random.default_rng([0, 4, 0])), requires_grad=True)
    optimiser = torch.optim.SGD([weights], 0.01, momentum=0.9, weight_decay=5e-4)
    for _ in range(5):
        optimiser.zero_grad()
        (with_autograd(network, weights, inputs) - labels).square().mean().log().backward()
        optimiser.step()
    assert model.fitted.regressor.weights == pytest.approx(weights.detach().numpy(), abs=1e-5)


def test_a_diverged_candidate_is_marked_and_disturbs_no_other(monkeypatch, no_figures):
    settings = [*HENON, "model.hidden=[3,5]", "model.restarts=1", "trainer.epochs=3"]
    healthy, initial = chaosbench.run(*settings).candidates, Perceptron.initial
    monkeypatch.setattr(
        Perceptron, "initial", lambda n, rng: initial(n, rng) * (1e30 if n.sizes[1] == 4 else 1)
    )
    table = chaosbench.run(*settings).candidates
    assert table["gdf_method"].tolist() == ["exact", "diverged", "exact"]
    assert table["aicg"][[0, 2]].tolist() == healthy["aicg"][[0, 2]].tolist()
    assert table["selected"].tolist() == (table["aicg"] == table["aicg"].min()).tolist()


def test_the_least_aicg_is_saved_and_has_the_maps_exponent():
    run = chaosbench.run(
        *HENON, "trainer=levenberg_marquardt", "model.hidden=[5,7]", "model.restarts=1"
    )
    table = run.candidates
    header = "hidden,restart,parameters,gdf,rss,aicg,lyapunov_exponent,selected"
    assert ",".join(table.columns).startswith(header)
    assert table["aicg"].to_numpy() == pytest.approx(
        np.log(table.rss / 1198) + 2 * table.gdf / 1198
    )
    best = table.loc[table["aicg"].idxmin()]
    assert best["selected"]
    assert len(chaosbench.load(run.path).model.fitted.regressor.weights) == best["parameters"]
    assert best["lyapunov_exponent"] == pytest.approx(0.41, abs=0.015)
    assert (run.path / "figures" / "aicg.png").exists()


def test_the_exponent_is_right_for_a_delay_above_one():
    # Three interleaved logistic orbits: x(t + 1) = f(x(t - 2)), so each grows by ln 2 in 3 steps.
    x = [0.11, 0.52, 0.83]
    for _ in range(1500):
        x.append(4 * x[-3] * (1 - x[-3]))
    settings = [
        "model.delay=2",
        "model.hidden=6",
        "model.restarts=1",
        "trainer=levenberg_marquardt",
    ]
    model = experiment(*HENON, *settings).model
    record = model.fit(Series(np.array(x)[:, None], 0.5, ("x",)))
    assert record.facts["lyapunov_exponent"]["value"] == pytest.approx(np.log(2) / 1.5, rel=0.03)


def test_the_embedding_is_chosen_by_validation_or_by_the_papers_rule():
    settings = ["system=henon", "model=mlp", "model.hidden=6", "trainer=levenberg_marquardt"]
    chosen = fitted(*settings)[0].fitted.encoding.layout.embedding
    assert chosen.dimension <= 5
    assert chosen.delay == 1 or chosen.averaged
    by_rule = fitted(*settings, "model.embedding=paper", "trainer.epochs=2")[
        0
    ].fitted.encoding.layout.embedding
    assert by_rule.delay > 10
    assert (
        fitted(*settings, "model.delay=2", "trainer.epochs=2")[
            0
        ].fitted.encoding.layout.embedding.delay
        == 2
    )


def test_block_means_cover_the_span_and_keep_the_latest_sample():
    vector = Embedding(3, 4, averaged=True).vector(np.arange(12.0)[None, :, None])
    assert vector[0] == pytest.approx([np.mean([3, 4, 5, 6, 7, 8]), np.mean([9, 10]), 11])


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ("system=ks system.train_steps=2000", r"system\.columns=\[u32\]"),
        ("system=ks system.columns=[u0] system.train_steps=500", "do not vary"),
        ("system=lorenz system.columns=[w]", "1 x, 2 y, 3 z"),
        ("system=henon model.hidden=[30,11]", "empty range"),
        ("system=henon model.dimension=100 model.delay=20", "needs at least"),
        ("system=henon model.hidden=[1,50000] model.restarts=10000", "GB"),
    ],
)
def test_bad_input_is_refused_before_training(overrides, message):
    with pytest.raises(chaosbench.ChaosbenchError, match=message):
        experiment("model=mlp_pool", *overrides.split())


def test_ar_recovers_the_order_and_forecast_of_a_known_process():
    x, noise = np.zeros(20_000), np.random.default_rng(1).normal(size=20_000)
    for t in range(3, len(x)):
        x[t] = 0.5 * x[t - 1] - 0.4 * x[t - 3] + noise[t]
    model = experiment("system=henon", "model=ar").model
    model.fit(Series(x[:, None] + 50, 1, ("x",)))
    past, criteria = windows(x[:-1, None], 43)[:, ::-1, 0], []
    for order in range(1, 44):
        design = np.column_stack([np.ones(len(past)), past[:, :order]])
        rss = np.linalg.lstsq(design, x[43:])[1][0]
        criteria.append(len(past) * np.log(rss) + 2 * order)
    assert 3 <= model.context == np.argmin(criteria) + 1
    assert model.forecast(np.array([50.0] * 40 + [51, 50, 52])[None, :, None], 1) == pytest.approx(
        50.6, abs=0.07
    )


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_a_gpu_gives_the_cpus_pool():
    settings = [*HENON, "trainer.epochs=3"]
    cpu, gpu = (
        forecast_starts(*fitted(*settings, f"device={name}")).values for name in ("cpu", "cuda")
    )
    assert gpu[:, 0] == pytest.approx(cpu[:, 0], abs=1e-4)


def test_a_pool_tries_no_embedding_whose_jacobian_is_too_large(monkeypatch):
    settings = ["model.hidden=[3,4]", "model.restarts=1", "trainer.epochs=1"]
    job = experiment(*HENON, *settings, "model.dimension=null", "model.delay=null")
    rows = len(job.task.train)
    monkeypatch.setattr("chaosbench.models.mlp._LARGEST_JACOBIAN", rows * (4 * (3 + 2) + 1))
    record = job.model.fit(job.task.train)
    assert {option["dimension"] for option in record.facts["tried"]} == {2, 3}
    assert [row["gdf_method"] for row in record.candidates] == ["exact", "exact"]
