import numpy as np
import pytest
import torch
from scipy.optimize import least_squares
from support import SMALL_NETWORK, TINY, experiment

import chaosbench
from chaosbench.models.features.lstm_network import Sequences, StackedLSTM
from chaosbench.models.regressors.perceptron import Perceptron
from chaosbench.models.regressors.perceptron_pool import PaddedPool, Rows
from chaosbench.training import aicg
from chaosbench.training.levenberg_marquardt import LevenbergMarquardt

NETWORK = Perceptron((2, 4, 1))


def problem(rows=150):
    rng = np.random.default_rng(0)
    inputs = rng.normal(size=(rows, 2))
    labels = np.sin(inputs[:, 0]) + inputs.prod(axis=1) / 2 + 0.05 * rng.normal(size=rows)
    return inputs, labels, rng


def solve(inputs, labels, start, penalty, epochs=300):
    return LevenbergMarquardt(epochs=epochs, most_epochs=1, work=1, penalty=penalty).solve(
        lambda w: NETWORK.outputs(w, inputs)[:, 0] - labels,
        lambda w: NETWORK.jacobian(w, inputs),
        start,
    )


def test_an_unpenalised_linear_model_has_as_many_degrees_as_parameters():
    design = np.vander(np.linspace(-1, 1, 200), 12)
    assert aicg.degrees_of_freedom(design, 0) == pytest.approx(12)
    assert aicg.degrees_of_freedom(np.hstack([design, design]), 0) == pytest.approx(12)


def test_the_degrees_agree_with_yes_monte_carlo_definition():
    # The paper's Theorem 2 asks for a model that fits adequately, so a network makes the data.
    inputs, _, rng = problem()
    teacher = NETWORK.initial(rng)
    labels = NETWORK.outputs(teacher, inputs)[:, 0] + 0.005 * rng.normal(size=len(inputs))
    weights = solve(inputs, labels, teacher, penalty=0.002)[0]
    base, sensitivities = NETWORK.outputs(weights, inputs)[:, 0], []
    for _ in range(300):
        nudge = 1e-4 * rng.choice([-1, 1], len(labels))
        refitted = solve(inputs, labels + nudge, weights, penalty=0.002, epochs=15)[0]
        sensitivities.append(nudge @ (NETWORK.outputs(refitted, inputs)[:, 0] - base) / 1e-8)
    ours = aicg.degrees_of_freedom(NETWORK.jacobian(weights, inputs), 0.002)
    assert ours == pytest.approx(np.mean(sensitivities), rel=0.1)
    assert ours < NETWORK.parameters - 2


def test_levenberg_marquardt_ends_where_scipy_finds_nothing_better():
    inputs, labels, rng = problem()
    weights = solve(inputs, labels, NETWORK.initial(rng), penalty=0.01)[0]

    def residuals(w):
        return np.concatenate([NETWORK.outputs(w, inputs)[:, 0] - labels, 0.1 * w])

    best = least_squares(residuals, weights, method="lm").cost
    assert np.square(residuals(weights)).sum() / 2 == pytest.approx(best, rel=1e-6)


def test_the_evidence_fits_less_of_pure_noise_than_no_penalty():
    inputs, _, rng = problem(100)
    fitted = {None: [], 0.0: []}
    for _ in range(5):
        labels, start = rng.normal(size=100), NETWORK.initial(rng)
        for penalty, powers in fitted.items():
            powers.append(NETWORK.outputs(solve(inputs, labels, start, penalty)[0], inputs).var())
    assert np.mean(fitted[None]) < np.mean(fitted[0.0]) / 2


def test_random_probes_agree_with_the_exact_trace_for_a_perceptron():
    inputs, labels, rng = problem(400)
    network, trainer = (
        Perceptron((2, 12, 12, 1)),
        experiment("system=henon", "model=mlp").model.method.trainer,
    )
    weights = 3 * network.initial(rng)
    row = aicg.estimate(
        Rows(PaddedPool([network], [weights]), inputs, labels[:, None]), trainer, rng
    )
    exact = aicg.degrees_of_freedom(
        network.jacobian(weights, inputs), trainer.ridge(400, row["rss"])
    )
    assert row["gdf_method"] == "estimate"
    assert row["gdf"] == pytest.approx(exact, rel=0.15)


def test_random_probes_agree_with_the_exact_trace_for_an_lstm():
    inputs, labels, rng = problem(120)
    network, trainer = (
        StackedLSTM(2, 4, 2, 1, 0),
        experiment("system=henon", "model=mlp").model.method.trainer,
    )
    network.initialise(rng, transparent=True)
    objective = Sequences(network, inputs, labels[:, None], length=3, scored=1)
    row = aicg.estimate(objective, trainer, rng)
    trained = [parameter for parameter in network.parameters() if parameter.requires_grad]
    jacobian = [
        torch.cat([g.flatten() for g in torch.autograd.grad(value, trained, retain_graph=True)])
        for value in objective.residuals(objective.draw(rng)).flatten()
    ]
    ridge = trainer.ridge(118, row["rss"])
    exact = aicg.degrees_of_freedom(torch.stack(jacobian).double().numpy(), ridge)
    assert row["gdf"] == pytest.approx(exact, rel=0.2)


def test_an_lstm_gets_an_aicg_that_is_labelled_an_estimate(no_figures):
    run = chaosbench.run("system=mg", "model=lstm", "trainer=sgd_aicg", *TINY, *SMALL_NETWORK)
    (row,) = run.candidates.to_dict("records")
    assert "estimate" in row["gdf_method"]
    assert 0 < row["gdf"] < row["parameters"]
