import numpy as np
import pytest
import torch
from support import SMALL_NETWORK, TINY, fitted

import chaosbench
from chaosbench.models.features.lstm_rollouts import Rollouts

JOB = "system=lorenz", *TINY, *SMALL_NETWORK, "model.rollout=6", "model.dimension=2"


def objective(model):
    learner, task = fitted(*JOB, f"model={model}")
    own, examples = learner.fitted, learner.method.examples(task.train, np.random.default_rng(0))
    return Rollouts(own.features, own.regressor.weights, examples, 6), own, examples


@pytest.mark.parametrize("model", ["lstm", "hybrid_lstm"])
def test_the_residuals_are_the_errors_of_real_forecasts(model):
    rollouts, own, examples = objective(model)
    values, start = examples.train.values, 100 + own.least_history
    errors = own.forecast(values[None, :start], 6)[0] - values[start : start + 6]
    found = rollouts.residuals(torch.tensor([100]))[0].detach().numpy()
    assert found == pytest.approx(errors / values.std(axis=0), abs=1e-5)


def test_the_gradient_flows_through_what_was_fed_back():
    rollouts = objective("lstm")[0]

    def last():
        return rollouts.residuals(torch.tensor([100]))[0, -1, 0]

    slope, before = torch.autograd.grad(last(), rollouts.output)[0][-1], last().item()
    with torch.no_grad():
        rollouts.output[-1, 1] += 0.01
    assert (last().item() - before) / 0.01 == pytest.approx(slope[1].item(), rel=0.03)


def test_the_paper_s_recipe_refuses_it():
    with pytest.raises(chaosbench.ChaosbenchError, match="one step at a time"):
        chaosbench.run("experiment=paper1", "model=lstm", "model.rollout=5")
