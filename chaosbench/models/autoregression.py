"""The linear autoregressive baseline."""

from dataclasses import dataclass

from chaosbench.models.embedding import Embedding, autoregressive_order
from chaosbench.models.linear import Linear
from chaosbench.series import Series


@dataclass(kw_only=True)
class Autoregression(Linear):
    """Where `dimension` is None, the order is the one of least AIC."""

    def choose_embedding(self, train: Series) -> Embedding:
        delay = self.delay or 1
        order = min(autoregressive_order(train.values), max(1, len(train) // (2 * delay)))
        return Embedding(self.dimension or order, delay)
