"""A pool of perceptrons, of which the one with the least AIC_g is kept (Qiao et al. 2023)."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated, Self

import numpy as np
from annotated_types import Len

from chaosbench.analysis.tangent import tangent_growth
from chaosbench.data.series import Series
from chaosbench.dynamics.forecaster import FitRecord
from chaosbench.errors import ChaosbenchError, UnsuitableError
from chaosbench.models.embedding import Embedding
from chaosbench.models.encoding import Encoding
from chaosbench.models.examples import Examples
from chaosbench.models.features.base import Inputs
from chaosbench.models.fitted import Fitted
from chaosbench.models.method import Fit, Method
from chaosbench.models.noisy import Stages, check_smoothing, smoothed_fit
from chaosbench.models.regressors.perceptron import Network, Perceptron
from chaosbench.runtime.machine import require_memory
from chaosbench.runtime.progress import track
from chaosbench.runtime.threads import side_by_side
from chaosbench.selection.validation import SHORT
from chaosbench.training import aicg
from chaosbench.training.descent import Descent
from chaosbench.training.device import choose_device, torch_settings
from chaosbench.training.levenberg_marquardt import LevenbergMarquardt
from chaosbench.typedefs import Array, Arrays, Config, Few, Units

_LARGEST_JACOBIAN = 10**8  # entries
_EXPONENT_SAMPLES = 3000
_EMBEDDING_TRAINER = LevenbergMarquardt(epochs=None, most_epochs=100, work=2e9, penalty=None)


@dataclass(frozen=True)
class Candidate:
    """A trained network. `row` is its line of aicg.csv, and `log` its rows of training.csv."""

    network: Perceptron
    weights: Array
    row: Config
    log: list[dict[str, float]]

    def fitted(self, encoding: Encoding) -> Fitted:
        return Fitted(encoding, Inputs(), Network(self.network, self.weights))


@dataclass(frozen=True)
class _Measured:
    """A network's residuals and their Jacobian, for the labels that are not NaN."""

    network: Perceptron
    inputs: Array
    labels: Array

    def residuals(self, weights: Array) -> Array:
        return self._kept((self.network.outputs(weights, self.inputs) - self.labels).ravel())

    def jacobian(self, weights: Array) -> Array:
        return self._kept(self.network.jacobian(weights, self.inputs))

    def _kept(self, rows: Array) -> Array:
        return rows[~gaps] if (gaps := np.isnan(self.labels).ravel()).any() else rows


@dataclass(frozen=True, kw_only=True)
class MLP(Method):
    """`hidden` is the width of each of the `layers`, or the least and greatest of a pool's widths.
    Each width is trained from `restarts` initial weights. That many stages of `smoothing`
    (noisy.py) may follow."""

    hidden: Units | Annotated[list[Units], Len(2, 2)]
    layers: Few
    restarts: Few
    smoothing: Stages = 0
    trainer: Descent | LevenbergMarquardt
    device: str
    threads: int | None

    def check_settings(self) -> None:
        if not self.widths:
            raise ChaosbenchError(
                f"model.hidden={self.hidden} is an empty range of sizes.\n"
                "Give the smallest first: model.hidden=[11,30]."
            )

    @property
    def widths(self) -> range:
        low, high = (self.hidden, self.hidden) if isinstance(self.hidden, int) else self.hidden
        return range(low, high + 1)

    def check(self, train: Series) -> None:
        super().check(train)
        check_smoothing(self.smoothing, train, self.layout.memory)
        largest = self._largest(self.dimension or 3, train)
        members = len(self.widths) * self.restarts
        batch = self.trainer.batch if isinstance(self.trainer, Descent) else 0
        require_memory(
            members * (32 * largest.parameters + 16 * min(batch, len(train)) * sum(largest.sizes)),
            f"a pool of {members:,} networks",
            "Lower model.hidden or model.restarts.",
        )
        if not self.affords(Embedding(self.dimension or 3, 1), train):
            size = 8e-9 * largest.parameters * len(train) * train.dim
            example = ",".join(train.names[len(train.names) // 2 :][:1])
            raise UnsuitableError(
                f"networks of {largest.parameters:,} weights on {train.dim} variables are too "
                f"large for a pool or for levenberg_marquardt: each Jacobian takes {size:.2g} GB.\n"
                f"Choose variables with system.columns=[{example}], lower model.hidden or "
                "system.train_steps, or use model=mlp."
            )

    def affords(self, embedding: Embedding, train: Series) -> bool:
        """Only a lone network under gradient descent can do without its Jacobian."""
        lone = len(self.widths) * self.restarts == 1 and isinstance(self.trainer, Descent)
        return lone or _is_small(self._largest(embedding.dimension, train), len(train))

    def for_trials(self) -> Self:
        return self._middling(self.trainer.shortened())

    def for_ranking_embeddings(self, train: Series, deterministic: bool) -> Self:
        # A short descent learns too little of a deterministic series to rank embeddings by.
        if deterministic and len(train) * train.dim < SHORT and isinstance(self.trainer, Descent):
            return self._middling(_EMBEDDING_TRAINER)
        return self.for_trials()

    def with_embedding(self, train: Series) -> Self:
        if not _is_small(self._network(3 * train.dim, self.widths[-1], train.dim), len(train)):
            # So many variables are a state.
            return replace(self, dimension=self.dimension or 1, delay=self.delay or 1)
        return super().with_embedding(train)

    def fit(self, train: Series) -> Fit:
        return smoothed_fit(self, super().fit(train), train, self.smoothing)

    def learn(self, examples: Examples, rng: np.random.Generator) -> tuple[Fitted, FitRecord]:
        pool = self._pool(examples, rng)
        best = _least_aicg(pool)
        rows = [
            {"hidden": width, "restart": restart, **candidate.row, "selected": candidate is best}
            for (width, restart), candidate in zip(self._members, pool, strict=True)
        ]
        record = FitRecord(best.log, {"gdf": best.row["gdf_method"]}, rows)
        _add_exponents(record, pool, examples)
        return best.fitted(examples.encoding), record

    def trial_fit(self, examples: Examples, rng: np.random.Generator) -> Fitted:
        return _least_aicg(self._pool(examples, rng)).fitted(examples.encoding)

    def parts(
        self, encoding: Encoding, features: Arrays, regressor: Arrays
    ) -> tuple[Inputs, Network]:
        return Inputs(), Network.restored(regressor)

    @property
    def _members(self) -> list[tuple[int, int]]:
        return [(width, restart) for width in self.widths for restart in range(self.restarts)]

    def _pool(self, examples: Examples, rng: np.random.Generator) -> list[Candidate]:
        (inputs, *_), labels = examples.every()
        networks = [self._network(inputs.shape[1], n, labels.shape[1]) for n, _ in self._members]
        # A member's initial weights do not depend on what else is in the pool.
        initial = [
            network.initial(np.random.default_rng([self.seed, *member]))
            for network, member in zip(networks, self._members, strict=True)
        ]
        if isinstance(self.trainer, Descent):
            return self._descend(self.trainer, networks, initial, inputs, labels, rng)
        return self._solve(self.trainer, networks, initial, inputs, labels)

    def _network(self, features: int, width: int, outputs: int) -> Perceptron:
        return Perceptron((features, *[width] * self.layers, outputs))

    def _largest(self, dimension: int, train: Series) -> Perceptron:
        features = replace(self, dimension=dimension).layout.width(
            train.dim, len(train.roles.inputs)
        )
        return self._network(features, self.widths[-1], train.dim)

    def _middling(self, trainer: Descent | LevenbergMarquardt) -> Self:
        """A few restarts of the middle width."""
        middle = self.widths[len(self.widths) // 2]
        restarts = min(self.restarts, 4 if isinstance(trainer, Descent) else 2)
        return replace(self, hidden=middle, restarts=restarts, trainer=trainer, device="cpu")

    def _descend(
        self,
        trainer: Descent,
        networks: list[Perceptron],
        initial: list[Array],
        inputs: Array,
        labels: Array,
        rng: np.random.Generator,
    ) -> list[Candidate]:
        from chaosbench.models.regressors.perceptron_pool import PaddedPool, Rows

        with torch_settings() as cores:
            pool = PaddedPool(networks, initial).to(choose_device(self.device))
            objective = Rows(pool, inputs, labels)
            history = trainer.train(objective, rng, self.threads or cores)
            trained = pool.weights()
            if len(networks) == 1 and not _is_small(networks[0], len(inputs)):
                row = aicg.estimate(objective, trainer, rng)
                return [Candidate(networks[0], trained[0], row, history.rows(0))]
        candidates = []
        for member in track(range(len(networks)), "AIC_g"):
            network, weights = networks[member], trained[member]
            row = aicg.diverged(network.parameters)
            if not history.diverged[member]:
                fit = _Measured(network, inputs, labels)
                rss = np.square(fit.residuals(weights)).sum()
                row = aicg.exact(fit.jacobian(weights), rss, trainer.ridge(len(inputs), rss))
            candidates.append(Candidate(network, weights, row, history.rows(member)))
        return candidates

    def _solve(
        self,
        trainer: LevenbergMarquardt,
        networks: list[Perceptron],
        initial: list[Array],
        inputs: Array,
        labels: Array,
    ) -> list[Candidate]:
        def solve(network: Perceptron, start: Array) -> Candidate:
            fit = _Measured(network, inputs, labels)
            weights, ridge, log = trainer.solve(fit.residuals, fit.jacobian, start)
            row = aicg.exact(fit.jacobian(weights), np.square(fit.residuals(weights)).sum(), ridge)
            return Candidate(network, weights, row, log)

        jobs = [partial(solve, *member) for member in zip(networks, initial, strict=True)]
        return side_by_side(jobs, "training")


def _least_aicg(pool: list[Candidate]) -> Candidate:
    return pool[int(np.nanargmin([candidate.row["aicg"] for candidate in pool]))]


def _add_exponents(record: FitRecord, pool: list[Candidate], examples: Examples) -> None:
    """Each network's largest Lyapunov exponent along the end of the training series."""
    encoding, train = examples.encoding, examples.train.interpolated()
    trial, memory = train.longest_trial(), encoding.layout.memory
    ends = np.arange(memory, len(trial) + 1)[-_EXPONENT_SAMPLES:]
    path, drives = trial.histories(ends, memory), trial.drive_around(ends, memory, 1)
    inputs, spread = encoding.encode(path, drives).inputs, encoding.label_scaler.spread
    step = 1e-6 * train.values.std(axis=0).max()
    slopes = np.stack(
        [c.network.input_jacobian(np.nan_to_num(c.weights), inputs) for c in pool],
        axis=1,
    )

    def tangent(now: int, change: Array) -> Array:
        # The encoding is linear but for the physics, which is a black box: so, differences.
        both = encoding.encode(
            np.concatenate([path[now : now + 1], path[now] + step * change]),
            np.broadcast_to(drives[now], (len(change) + 1, *drives.shape[1:])),
        )
        output = np.einsum("mof,mf->mo", slopes[now], both.inputs[1:] - both.inputs[0])
        origin = np.broadcast_to(both.origin, (len(change) + 1, train.dim))
        return (origin[1:] - origin[0] + output * spread) / step

    growth = tangent_growth(tangent, len(path), (len(pool), *path.shape[1:]))
    for row, rates in zip(record.candidates, growth.T / train.dt, strict=True):
        row["lyapunov_exponent"] = rates.mean() if np.isfinite(row["aicg"]) else np.nan
        if row["selected"]:
            error = spread * np.sqrt(row["rss"] / len(train) / train.dim)
            record.facts["lyapunov_exponent"] = {
                "value": rates.mean(),
                "per_sample": rates.mean() * train.dt,
                "one_step_error": np.linalg.norm(error) / np.linalg.norm(train.values.std(0)),
            }


def _is_small(network: Perceptron, rows: int) -> bool:
    """Whether its Jacobian can be held and factorised."""
    entries = network.parameters * rows * network.sizes[-1]
    return network.parameters <= 3000 and entries <= _LARGEST_JACOBIAN
