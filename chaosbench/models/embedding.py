"""Delay embeddings, and proposals for one from mutual information and Cao's method."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from chaosbench.analysis.delay import mutual_information_delay
from chaosbench.data.scaling import Scaler, leading_component
from chaosbench.data.series import Series
from chaosbench.data.usable import well_preceded
from chaosbench.data.windows import delay_vector, embedding_span, windows
from chaosbench.errors import ChaosbenchError
from chaosbench.estimation.fallback import filled_from_the_past
from chaosbench.training.ridge import BLOCK, LeastSquares
from chaosbench.typedefs import Array, Config


@dataclass(frozen=True)
class Embedding:
    """`dimension` samples, `delay` apart, ending with the latest.

    An `averaged` one covers the same span with as many means over blocks that widen with age. It
    sees both the latest samples and the slow past, and averages out noise.
    """

    dimension: int
    delay: int
    averaged: bool = False

    @property
    def span(self) -> int:
        return embedding_span(self.dimension, self.delay)

    def vector(self, history: Array) -> Array:
        """[batch, time, dim] -> [batch, dimension * dim]."""
        if not self.averaged:
            return delay_vector(history, self.dimension, self.delay)
        means = np.tensordot(history[:, -self.span :], self._blocks, axes=(1, 1))
        return means.swapaxes(1, 2).reshape(len(history), -1)

    @cached_property
    def _blocks(self) -> Array:
        blocks, edge = np.zeros((self.dimension, self.span)), 0
        for block, ideal in enumerate(np.geomspace(1, self.span, self.dimension)):
            end = max(edge + 1, round(ideal))
            blocks[block, edge:end] = 1 / (end - edge)
            edge = end
        return blocks[::-1, ::-1].copy()


def proposal(train: Series, delay: int | None) -> Config:
    """The paper's rule on the series: the first minimum of the mutual information, and
    the plateau of Cao's E1 at `delay` or else at that minimum. Each is None where there is none.

    `least_dimension` unfolds a low-dimensional deterministic series at delay 1, and `order` is that
    of the best linear model.
    """
    from chaosbench.analysis.dimension import cao_dimension  # SciPy is slow to import

    x = leading_component(train.interpolated().values)
    minimum = mutual_information_delay(x, longest=min(200, len(x) // 10)).delay
    return {
        "delay": minimum,
        "dimension": cao_dimension(x, delay or minimum or 1).plateau,
        "least_dimension": cao_dimension(x, 1, highest=5).dimension,
        "order": autoregressive_order(replace(train, values=x[:, None], names=("x",), filled=None)),
    }


def papers_choice(
    proposed: Config, dimension: int | None, delay: int | None, length: int
) -> Embedding:
    """The proposal, for whichever of `dimension` and `delay` is not given."""
    dimension, delay = dimension or proposed["dimension"], delay or proposed["delay"]
    if not (dimension and delay):
        lack = "Cao's E1 has no plateau" if delay else "the mutual information has no minimum"
        raise ChaosbenchError(
            f"{lack} in the range that {length} samples allow.\n"
            f"Set model.{'dimension' if delay else 'delay'}, or use model.embedding=validation."
        )
    return Embedding(dimension, delay)


def candidates(proposed: Config, dim: int, longest: int) -> list[Embedding]:
    """The proposal, delay 1 and a few delays between, none with a span over `longest`."""
    minimum = proposed["delay"] or 8
    between = [round(minimum**power) for power in (1 / 3, 2 / 3, 5 / 6, 1)]
    found = [Embedding(m, 1) for m in ((2, 3, 4, 6, 8) if dim == 1 else (1, 2, 3))]
    found += [Embedding(m, delay) for delay in between[:2] for m in ((4, 8) if dim == 1 else (2,))]
    if dim == 1:
        found += [Embedding(proposed["dimension"] or 4, minimum), Embedding(proposed["order"], 1)]
        found += [Embedding(8, delay, averaged=True) for delay in between if delay > 1]
    least = (proposed["least_dimension"] or 1) / dim
    return [e for e in dict.fromkeys(found) if e.span <= longest and e.dimension >= least]


def autoregressive_order(train: Series) -> int:
    """The order of the linear model of least AIC, up to 10 log10(length) and 200 features. It reads
    the inputs as far back as the variables, and at the next sample too."""
    scaler, inputs = Scaler.fit(train.values), train.drive[:, 1:]
    values = scaler.scale(filled_from_the_past(train))[:, scaler.spread > 0]
    inputs = Scaler.fit(inputs).scale(inputs)
    both = np.hstack([values, inputs[:, ~train.parameters]])
    (length, dim), lag = values.shape, both.shape[1]
    highest = min(int(10 * np.log10(length)), 200 // lag, length // (5 * lag))
    highest = max(1, min(highest, train.shortest_history))
    rows = np.flatnonzero(well_preceded(train, highest, highest))
    if (complete := ~np.isnan(train.values[rows]).any(axis=1)).sum() > 2 * highest * lag:
        rows = rows[complete]
    past, first = windows(both, highest)[:, ::-1], 1 + inputs.shape[1]

    def features(block: Array) -> Array:
        lags = past[block - highest].reshape(len(block), -1)
        return np.hstack([np.ones((len(block), 1)), inputs[block], lags])

    blocks = (rows[at : at + BLOCK] for at in range(0, len(rows), BLOCK))
    factor = LeastSquares((features(block), values[block]) for block in blocks).factor
    criteria = []
    for order in range(1, highest + 1):
        # Every order is fitted to the same rows, and one QR holds all their residuals.
        left = factor[first + order * lag :, -dim:]
        covariance = left.T @ left / len(rows) + 1e-30 * np.eye(dim)
        criteria.append(len(rows) * np.linalg.slogdet(covariance)[1] + 2 * order * lag * dim)
    return int(np.argmin(criteria)) + 1
