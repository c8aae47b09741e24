"""The pool of 200 networks, a PyTorch loop and scikit-learn, at equal epochs and batch size.

`python benchmarks/against_peers.py pool` times them.
"""

from collections.abc import Callable

import numpy as np
from jobs import experiment
from measure import Work

from chaosbench.models.learner import Learner
from chaosbench.models.regressors.perceptron import Perceptron
from chaosbench.training.descent import Descent

EPOCHS, BATCH = 50, 128
WIDTHS = [width for width in range(11, 31) for _ in range(10)]


def contenders() -> dict[str, Callable[[], Work]]:
    settings = ["system=lorenz_x", "model=mlp_pool", "model.dimension=4", "model.delay=1"]
    job = experiment(*settings, f"trainer.epochs={EPOCHS}", f"trainer.batch={BATCH}")
    assert isinstance(job.model, Learner)
    method = job.model.method
    trainer = method.trainer
    assert isinstance(trainer, Descent)
    rng = np.random.default_rng(0)
    (inputs, *_), labels = method.examples(job.task.train, rng).every()

    def ours() -> Work:
        import torch

        from chaosbench.models.regressors.perceptron_pool import PaddedPool, Rows

        def work() -> None:
            networks = [Perceptron((inputs.shape[1], width, 1)) for width in WIDTHS]
            pool = PaddedPool(networks, [network.initial(rng) for network in networks])
            trainer.train(Rows(pool, inputs, labels), rng, torch.get_num_threads())

        return work

    def torch_loop() -> Work:
        import torch
        from torch import nn

        x, y = torch.tensor(inputs).float(), torch.tensor(labels).float()

        def work() -> None:
            for width in WIDTHS:
                network = nn.Sequential(
                    nn.Linear(x.shape[1], width), nn.Sigmoid(), nn.Linear(width, 1)
                )
                sgd = torch.optim.SGD(network.parameters(), 0.01, momentum=0.9, weight_decay=5e-4)
                for _ in range(EPOCHS):
                    for batch in torch.randperm(len(x)).split(BATCH):
                        sgd.zero_grad()
                        nn.functional.mse_loss(network(x[batch]), y[batch]).log().backward()
                        sgd.step()

        return work

    def scikit_learn() -> Work:
        from sklearn.neural_network import MLPRegressor

        options = {"solver": "sgd", "learning_rate_init": 0.01, "nesterovs_momentum": False}
        options |= {
            "batch_size": BATCH,
            "max_iter": EPOCHS,
            "n_iter_no_change": EPOCHS,
            "activation": "logistic",
        }
        return lambda: [
            MLPRegressor(hidden_layer_sizes=width, **options).fit(inputs, labels[:, 0])
            for width in WIDTHS
        ]

    return {"chaosbench": ours, "a PyTorch loop": torch_loop, "scikit-learn": scikit_learn}
