"""The linear autoregressive baseline."""

from dataclasses import dataclass

import numpy as np

from chaosbench.models.embedding import Embedding
from chaosbench.models.linear import Linear
from chaosbench.series import Scaler, Series, windows
from chaosbench.training.ridge import triangular_factor
from chaosbench.typedefs import Config

_MOST_FEATURES = 200


@dataclass(kw_only=True)
class Autoregression(Linear):
    """Where `dimension` is None, the order is the one of least AIC up to 10 log10(length)."""

    def choose_embedding(self, train: Series) -> tuple[Embedding, Config]:
        scaler = Scaler.fit(train.values)
        values = scaler.scale(train.values)[:, scaler.spread > 0]
        length, dim = values.shape
        limits = int(10 * np.log10(length)), _MOST_FEATURES // dim, length // (5 * dim)
        highest = max(1, min(limits))
        past = windows(values[:-1], highest)[:, ::-1].reshape(length - highest, -1)
        factor = triangular_factor(np.hstack([np.ones((len(past), 1)), past]), values[highest:])
        criteria = []
        for order in range(1, highest + 1):
            # Every order is fitted to the same rows, and one QR holds all their residuals.
            left = factor[1 + order * dim :, -dim:]
            covariance = left.T @ left / len(past) + 1e-30 * np.eye(dim)
            criteria.append(len(past) * np.linalg.slogdet(covariance)[1] + 2 * order * dim**2)
        return Embedding(self.dimension or int(np.argmin(criteria)) + 1, self.delay or 1), {}
