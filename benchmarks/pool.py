"""The pool of 200 networks against a PyTorch loop and scikit-learn, at equal epochs and batch."""

import time
import warnings
from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from jobs import experiment

from chaosbench.models.mlp import MLP
from chaosbench.models.perceptron import Perceptron
from chaosbench.models.perceptron_pool import PaddedPool, Rows
from chaosbench.training.descent import Descent
from chaosbench.typedefs import Array

EPOCHS, BATCH = 20, 128
WIDTHS = [width for width in range(11, 31) for _ in range(10)]


def ours(inputs: Array, labels: Array, trainer: Descent) -> None:
    rng, networks = np.random.default_rng(0), [Perceptron((inputs.shape[1], w, 1)) for w in WIDTHS]
    pool = PaddedPool(networks, [network.initial(rng) for network in networks])
    trainer.train(Rows(pool, inputs, labels), rng)


def torch_loop(inputs: Array, labels: Array) -> None:
    x, y = torch.tensor(inputs).float(), torch.tensor(labels).float()
    for width in WIDTHS:
        layers = torch.nn.Linear(x.shape[1], width), torch.nn.Sigmoid(), torch.nn.Linear(width, 1)
        network = torch.nn.Sequential(*layers)
        optimiser = torch.optim.SGD(network.parameters(), 0.01, momentum=0.9, weight_decay=5e-4)
        for _ in range(EPOCHS):
            for batch in torch.randperm(len(x)).split(BATCH):
                optimiser.zero_grad()
                torch.nn.functional.mse_loss(network(x[batch]), y[batch]).log().backward()
                optimiser.step()


def scikit_learn(inputs: Array, labels: Array) -> None:
    from sklearn.neural_network import MLPRegressor

    settings = {"solver": "sgd", "learning_rate_init": 0.01, "nesterovs_momentum": False}
    settings |= {"batch_size": BATCH, "max_iter": EPOCHS, "n_iter_no_change": EPOCHS}
    with warnings.catch_warnings(action="ignore"):
        for width in WIDTHS:
            MLPRegressor(hidden_layer_sizes=width, activation="logistic", **settings).fit(
                inputs, labels[:, 0]
            )


def contenders() -> dict[str, Callable[[], None]]:
    settings = ["system=lorenz_x", "model=mlp_pool", "model.dimension=4", "model.delay=1"]
    settings += [f"trainer.epochs={EPOCHS}", f"trainer.batch={BATCH}"]
    job = experiment(*settings)
    assert isinstance(job.model, MLP)
    assert isinstance(job.model.trainer, Descent)
    data = job.model.encoding.fit(job.task.train.values, job.task.train.values).arrays()
    return {
        "chaosbench": partial(ours, *data, job.model.trainer),
        "a PyTorch loop": partial(torch_loop, *data),
        "scikit-learn": partial(scikit_learn, *data),
    }


if __name__ == "__main__":
    calls = contenders()
    calls["chaosbench"]()
    for name, call in calls.items():
        began = time.perf_counter()
        call()
        print(f"{name}: {time.perf_counter() - began:.2f} s")
