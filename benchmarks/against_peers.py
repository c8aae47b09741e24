"""The same work by chaosbench and by its peers, on the same data and cores."""

import logging
import sys
import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import count
from typing import Any

import numpy as np
from jobs import experiment
from measure import Work, contest
from pool import contenders as pool_contenders

import chaosbench
from chaosbench.data.scaling import Scaler
from chaosbench.data.windows import windows
from chaosbench.report.table import Table, number
from chaosbench.systems.lorenz import Lorenz
from chaosbench.typedefs import Array

Contenders = dict[str, Callable[[], Work]]


def lstm_epoch(system: str, model: str) -> Contenders:
    """One epoch of the paper's recipe, with the preparation of its examples."""
    job = experiment("experiment=paper1", f"system={system}", f"model={model}", "trainer.epochs=1")
    size, trainer = job.config["model"], job.config["trainer"]
    values = Scaler.fit(job.task.train.values).scale(job.task.train.values).astype(np.float32)

    def ours() -> Work:
        import torch  # noqa: F401  (no contender's imports are timed)

        return lambda: job.model.fit(job.task.train)

    def bare_loop() -> Work:
        import torch

        inputs = windows(values[:-1], size["dimension"])
        x = torch.tensor(windows(inputs.reshape(len(inputs), -1), size["sequence"]))
        y = torch.tensor(values[-len(x) :])
        lstm = torch.nn.LSTM(x.shape[2], size["hidden"], size["layers"], batch_first=True)
        head = torch.nn.Linear(size["hidden"], y.shape[1])
        optimiser = torch.optim.Adam([*lstm.parameters(), *head.parameters()], weight_decay=1e-5)

        def work() -> None:
            for batch in torch.randperm(len(x)).split(trainer["batch"]):
                optimiser.zero_grad()
                torch.nn.functional.mse_loss(head(lstm(x[batch])[0][:, -1]), y[batch]).backward()
                optimiser.step()

        return work

    def darts() -> Work:
        from darts import TimeSeries
        from darts.models import BlockRNNModel

        logging.disable(logging.WARNING)
        quiet = {"enable_progress_bar": False, "enable_model_summary": False, "accelerator": "cpu"}
        shape = {"hidden_dim": size["hidden"], "n_rnn_layers": size["layers"], "model": "LSTM"}
        series = TimeSeries.from_values(values)
        return lambda: BlockRNNModel(
            size["sequence"],
            1,
            n_epochs=1,
            batch_size=trainer["batch"],
            pl_trainer_kwargs=quiet,
            **shape,
        ).fit(series)

    return {"chaosbench": ours, "a PyTorch loop": bare_loop, "darts": darts}


def analysis(question: str, points: int) -> Contenders:
    """On Lorenz x at step 0.01, whose delay is about 17, dimension 3 and exponent 0.906."""
    x = chaosbench.simulate("lorenz", steps=points).values[:, 0].copy()

    def ours() -> Work:
        from chaosbench.analysis.delay import mutual_information_delay
        from chaosbench.analysis.dimension import cao_dimension
        from chaosbench.analysis.lyapunov import largest_exponent

        return {
            "delay": lambda: mutual_information_delay(x, 50).delay,
            "dimension": lambda: cao_dimension(x, 17, highest=6).dimension,
            "exponent": lambda: largest_exponent(x, 0.01).exponent,
        }[question]

    def neurokit() -> Work:
        import neurokit2 as nk

        return {
            "delay": lambda: int(nk.complexity_delay(x, delay_max=50, method="fraser1986")[0]),
            "dimension": lambda: int(nk.complexity_dimension(x, 17, 6, method="afnn")[0]),
            "exponent": lambda: (
                100 * float(nk.complexity_lyapunov(x, 17, 3, len_trajectory=200)[0])
            ),
        }[question]

    def nolds() -> Work:
        import nolds

        settings = {
            "emb_dim": 5,
            "lag": 10,
            "min_tsep": 100,
            "trajectory_len": 250,
            "fit_offset": 60,
        }
        return lambda: float(nolds.lyap_r(x, tau=0.01, fit="poly", **settings))

    return {"chaosbench": ours, "neurokit2": neurokit} | (
        {"nolds": nolds} if question == "exponent" else {}
    )


def lorenz() -> Contenders:
    """10,000 points at step 0.01. dysts gets the loosest tolerance at which its largest error in a
    step is no larger than ours."""
    system = experiment(
        "system=lorenz", "system.b=2.667", "system.transient=0", "model=physics"
    ).system
    assert isinstance(system, Lorenz)

    def step_error(values: Array, dt: float) -> float:
        tight = replace(system, dt=dt, max_step=1e-3)
        return float(np.abs(tight.step(values[:-1, None]) - values[1:]).max())

    seeds = count(1)

    def ours() -> None:
        replace(system, seed=next(seeds)).simulate(10_000)  # another seed, to miss the cache

    def dysts() -> Work:
        from dysts.flows import Lorenz as Peer

        flow, allowed = Peer(), step_error(system.simulate(10_000).values, 0.01)
        for tolerance in 10.0 ** np.arange(-4, -12, -0.5):
            options = {
                "method": "DOP853",
                "rtol": tolerance,
                "atol": tolerance,
                "return_times": True,
            }
            work = partial(
                flow.make_trajectory, 10_000, pts_per_period=flow.period / 0.01, **options
            )
            times, values = work()
            if step_error(values, times[1]) <= allowed:
                break
        return work

    return {"chaosbench": lambda: ours, "dysts": dysts}


def contests(parts: list[str]) -> Iterator[tuple[str, Contenders]]:
    if "lstm" in parts:
        for system, model in (("ks", "deep_lstm"), ("mg", "deep_lstm"), ("mg", "lstm")):
            yield f"an epoch of the paper's `{model}` on `{system}`", lstm_epoch(system, model)
    if "pool" in parts:
        yield "200 perceptrons, 50 epochs", pool_contenders()
    if "analysis" in parts:
        for question in ("delay", "dimension", "exponent"):
            for points in (10_000, 100_000):
                yield f"{question}, {points:,} points", analysis(question, points)
    if "lorenz" in parts:
        yield "10,000 points of Lorenz", lorenz()


def only(prepare: Callable[[], Work]) -> list[Work]:
    warnings.simplefilter("ignore")
    return [prepare()]


if __name__ == "__main__":
    rows = []
    for work, contenders in contests(sys.argv[1:] or ["lstm", "pool", "analysis", "lorenz"]):
        outcomes = contest([partial(only, prepare) for prepare in contenders.values()], limit=40)
        ours: Any = outcomes[0][0]
        for name, outcome in zip(contenders, outcomes, strict=True):
            if isinstance(outcome, str):
                rows.append([work, name, outcome, "", ""])
                continue
            (cost,) = outcome
            result = "" if cost.result is None else number(cost.result)
            rows.append([work, name, str(cost), number(cost.seconds / ours.seconds), result])
    print(Table("", ["work", "by", "cost", "times ours", "result"], rows, labels=2).markdown())
