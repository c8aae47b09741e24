"""A Gaussian process on delays and inputs, with a length scale for each."""

from dataclasses import asdict, dataclass, replace
from functools import partial
from itertools import chain, islice
from typing import Annotated, Any, Self

import numpy as np
from annotated_types import Interval

from chaosbench.data.series import Series
from chaosbench.dynamics.forecaster import FitRecord
from chaosbench.errors import UnsuitableError
from chaosbench.estimation.hidden import usual_turn
from chaosbench.models.embedding import Embedding
from chaosbench.models.encoding import Encoded, Encoding
from chaosbench.models.examples import Examples
from chaosbench.models.features.kernel import Kernel, Whitened
from chaosbench.models.fitted import Fitted
from chaosbench.models.method import Fit, Method
from chaosbench.models.noisy import RATIOS, Stages, can_smooth, check_smoothing, smoothed_fits
from chaosbench.models.regressors.linear_map import LinearMap
from chaosbench.models.regressors.steadying import steady_fit
from chaosbench.runtime.machine import require_memory
from chaosbench.runtime.progress import reporting
from chaosbench.selection.search import search
from chaosbench.selection.validation import SHORT, Validation, fitted_length
from chaosbench.training.evidence import Scales
from chaosbench.training.ridge import LeastSquares
from chaosbench.typedefs import Array, Arrays, Count

_MOST_VARIABLES, _MOST_DELAYED = 24, 48  # and the values in a delay vector
_CANDIDATES = 4000  # rows, among which inducing points are sought
_RESOLVED, _FINEST = 0.05, 1e-10  # of the noise, and of the kernel: what they may leave out
_TRIAL_POINTS, _TRIAL_STEPS, _TRIAL_EFFORT = 300, 150, 6000
_FAVOUR = 0.96  # on the loss of smoothing, whose gain the noise hides from validation
_ROOM = 0.12  # of the range: how far beyond it a member may go
_VARIANTS = 32  # draws of the weights


@dataclass(frozen=True, kw_only=True)
class GP(Method):
    """Its `scales` are those of the best evidence on at most that many `rows`. It is then fitted to
    all rows, through at most that many inducing `points`: as few as leave it exact to well within
    its noise.

    With `smoothing` above 0, that many stages of noisy.py follow.
    """

    rows: Annotated[int, Interval(ge=20, le=5000)]
    points: Count
    smoothing: Stages | None
    trainer: None = None
    scales: Scales | None = None

    @property
    def is_open(self) -> bool:
        return super().is_open or self.smoothing is None

    def check(self, train: Series) -> None:
        if train.dim > _MOST_VARIABLES:
            raise UnsuitableError(
                f"a Gaussian process takes up to {_MOST_VARIABLES} variables, and there are "
                f"{train.dim}.\nChoose some with system.columns, or use model=nvar."
            )
        super().check(train)
        check_smoothing(self.smoothing, train, self.layout.memory)
        points = min(self.points, len(train))
        needed = 8 * points * (max(points, _CANDIDATES) + 12 * points)
        require_memory(needed, f"{points:,} inducing points", "Lower model.points.")

    def affords(self, embedding: Embedding, train: Series) -> bool:
        room = min(fitted_length(len(train)) // 4, train.shortest_history)
        return embedding.span <= room and embedding.dimension * train.dim <= _MOST_DELAYED

    def for_trials(self) -> Self:
        return replace(self, points=min(self.points, _TRIAL_POINTS))

    def with_settings(self, train: Series) -> Self:
        """The embedding, and then the smoothing for the best two, by closed-loop error."""
        if not self.is_open:
            return self
        steps = min(self.horizon, _TRIAL_STEPS)
        early = [False, True] if len(train) < SHORT else [False]
        folds = [Validation(train, steps, _TRIAL_EFFORT, early=one) for one in early]
        embeddings = self._embeddings(train)
        plain = (replace(self, **asdict(one))._scaled(train) for one in embeddings)

        def losses(method: GP, stages: int) -> Array:
            """Without smoothing, and after every other one of the `stages`."""
            found = []
            for fold in folds:
                with reporting(None):
                    fits = method.for_trials()._fits(fold.fit, stages)
                found.append([fold.loss(fitted) for fitted, _, _ in fits[::2]])
            return np.exp(np.log(found).mean(axis=0))

        ranking = search(plain, lambda method: losses(method, 0)[0], "embedding", len(embeddings))
        tried = [asdict(method.layout.embedding) | {"loss": loss} for loss, method in ranking]
        best = ranking[0][1].noting(tried=tried)
        smoothable = [m for _, m in ranking if can_smooth(train, m.layout.memory)][:2]
        if self.smoothing and smoothable:
            return smoothable[0].noting(tried=tried)
        if self.smoothing is not None or not smoothable:
            return replace(best, smoothing=self.smoothing or 0)
        options: list[tuple[float, Any]] = [(ranking[0][0], replace(best, smoothing=0))]

        def least(method: GP) -> float:
            for at, loss in enumerate(losses(method, len(RATIOS))):
                options.append(
                    (loss * _FAVOUR**at, replace(method, smoothing=2 * at).noting(tried=tried))
                )
            return 0.0

        search(smoothable, least, "smoothing", len(smoothable))
        return min(options, key=lambda option: option[0])[1]

    def fit(self, train: Series) -> Fit:
        method, series, start = self._scaled(train), train, None
        last = method
        if self.smoothing:
            smoothed, last, series = method._fits(train, self.smoothing)[-1]
            start = smoothed.filter
        fit = Method.fit(last, series)
        fitted = replace(fit.fitted, filter=start)
        assert isinstance(fitted.features, Kernel)
        chosen = {"points": len(fitted.features.points), "smoothing": self.smoothing}
        fit.record.facts |= {"chosen": chosen, "length_scales": fitted.features.lengths.tolist()}
        return Fit(method, fitted, fit.record)

    def trial_fit(self, examples: Examples, rng: np.random.Generator) -> Fitted:
        whitened, problem, ridge = self._problem(examples, rng)
        return Fitted(
            examples.encoding, whitened.kernel, LinearMap(whitened.axes @ problem.solve(ridge))
        )

    def learn(self, examples: Examples, rng: np.random.Generator) -> tuple[Fitted, FitRecord]:
        assert self.scales
        whitened, problem, ridge = self._problem(examples, rng)
        blocks, dim, axes = partial(whitened.blocks, examples), examples.train.dim, whitened.axes
        found, facts = steady_fit(examples, whitened, blocks, problem, ridge)
        doubts = np.sqrt(self.scales.noise) * problem.doubts(ridge, _VARIANTS * dim)
        variants = np.sqrt(self.scales.amplitude) * whitened.with_draws(doubts, rng)
        variants = variants.reshape(-1, _VARIANTS, dim).swapaxes(0, 1).copy("C")
        output = LinearMap(axes @ found.weights, variants=variants, limits=_limits(examples))
        if found.tether.size:
            tether = np.vstack([axes @ found.tether[:-1], found.tether[-1:]])
            output = replace(output, tether=tether, doubts=axes @ found.doubts)
        log = [{"epoch": 1, "loss": problem.error(found.weights)}]
        return Fitted(examples.encoding, whitened.kernel, output), FitRecord(log, facts)

    def parts(
        self, encoding: Encoding, features: Arrays, regressor: Arrays
    ) -> tuple[Kernel, LinearMap]:
        kernel = Kernel(features["points"], features["lengths"], features["frequencies"])
        return kernel, LinearMap.restored(regressor)

    def _problem(
        self, examples: Examples, rng: np.random.Generator
    ) -> tuple[Whitened, LeastSquares, float]:
        """The features, their least squares, and the ridge that the noise implies."""
        scales = self.scales
        assert scales
        inputs = examples.every(len(examples.usable) // max(_CANDIDATES, self.points) + 1)[0].inputs
        tolerance = max(_RESOLVED * scales.noise, _FINEST)
        whitened = Whitened.of(
            *Kernel.of(inputs, scales.lengths, tolerance, self.points, rng), scales.linear
        )
        problem = LeastSquares.of_measured(partial(whitened.blocks, examples))
        return whitened, problem, scales.noise / problem.rows

    def _embeddings(self, train: Series) -> list[Embedding]:
        """Over about one of the record's cycles, and over a few samples; the likeliest first."""
        if self.dimension and self.delay:
            return [self.layout.embedding]
        cycle, most = 2 * np.pi / usual_turn(train), _MOST_DELAYED // train.dim
        found = [
            Embedding(count, delay, delay > 1)
            for share, count in ((1, min(12, most)), (0.6, min(8, most)))
            if (delay := max(1, round(share * cycle / count)))
        ]
        found += [Embedding(count, 1) for count in (24, 4, 2, 1)]
        found.insert(3, Embedding(min(12, most), max(2, round(2.5 * cycle / 12)), True))
        if self.dimension or self.delay:
            found = [Embedding(self.dimension or e.dimension, self.delay or e.delay) for e in found]
        found = [one for one in dict.fromkeys(found) if self.affords(one, train)]
        return found or [self.layout.embedding]

    def _scaled(self, train: Series) -> Self:
        if self.scales:
            return self
        rng = np.random.default_rng(self.seed)
        examples = self.examples(train, rng)
        encoded, labels = examples[np.sort(rng.permutation(examples.usable)[: self.rows])]
        return replace(self, scales=_scales(encoded, labels, train))

    def _fits(self, train: Series, stages: int) -> list[tuple[Fitted, Self, Series]]:
        """Trial fits without smoothing, and after each of the `stages`; with what gave each."""
        scales, rng, latest = self.scales, np.random.default_rng(self.seed), (self, train)
        assert scales

        def refit(series: Series, error: Array) -> Fitted:
            nonlocal latest
            examples = self.examples(series, rng)
            spread = examples.encoding.label_scaler.spread
            noise = float(np.mean(np.square(error[spread > 0] / spread[spread > 0])))
            method = replace(self, scales=replace(scales, noise=noise / scales.amplitude))
            latest = method.for_trials(), series
            return latest[0].trial_fit(examples, rng)

        first = self.for_trials().trial_fit(self.examples(train, rng), rng)
        later = islice(smoothed_fits(first, train, refit), stages)
        return [(fitted, *latest) for fitted in chain([first], later)]


def _limits(examples: Examples) -> Array | None:
    """The record has shown that its law keeps to a range, and a draw that does not is wrong. Inputs
    can lead anywhere, so a record that they drive has no limits."""
    if examples.encoding.layout.label != "state" or not examples.train.parameters.all():
        return None
    labels = examples.encoding.label_scaler.scale(examples.train.interpolated().values)
    room = _ROOM * np.ptp(labels, axis=0)
    return np.array([labels.min(axis=0) - room, labels.max(axis=0) + room])


def _scales(encoded: Encoded, labels: Array, train: Series) -> Scales:
    """For the targets. One that was not measured counts as its mean, unless most rows have all."""
    labels = labels[:, train.targets]
    rows = ~np.isnan(labels).any(axis=1)
    rows |= 2 * rows.sum() < rows.size
    return Scales.fit(encoded.inputs[rows], np.nan_to_num(labels[rows]))
