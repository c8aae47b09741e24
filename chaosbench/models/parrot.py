"""Context parroting (Zhang and Gilpin 2025): copy what followed the closest motif in the past."""

from dataclasses import dataclass, replace

import numpy as np

from chaosbench.models.base import FitRecord, Forecaster
from chaosbench.models.validation import Validation
from chaosbench.series import Scaler, Series
from chaosbench.typedefs import Array, Count

_DISTANCES = 200_000  # at a time, to stay in the processor's cache
_FEWEST_MOTIFS = 50  # at a time, for each pass over the library to pay


@dataclass(kw_only=True)
class Parrot(Forecaster):
    """A motif is the last `dimension` samples. Where that is None, it is the one of the
    `dimensions` that forecasts the end of the training part best."""

    dimension: Count | None
    dimensions: list[Count]
    horizon: int

    batched = yields_to_fallback = True

    @property
    def context(self) -> int:
        return self.dimension or 1

    def settle(self, train: Series) -> None:
        if self.dimension is None:
            validation, losses = Validation(train, min(self.horizon, 250)), {}
            for length in [n for n in self.dimensions if 8 * n < len(train)] or [1]:
                trial = replace(self, dimension=length)
                trial.fit(validation.fit)
                losses[length] = validation.losses(trial)[0]
            self.dimension = min(losses, key=losses.__getitem__)

    def fit(self, train: Series) -> FitRecord:
        self.settle(train)
        scaler = Scaler.fit(train.values)
        self.mean, self.spread = scaler.mean, scaler.spread
        self.library = scaler.scale(train.values).astype(np.float32)  # a run stays small
        return FitRecord(facts={"chosen": {"dimension": self.dimension}})

    def forecast(self, history: Array, steps: int) -> Array:
        scaler, library, length = Scaler(self.mean, self.spread), self.library, self.context
        path = scaler.scale(history[:, -length:])
        # A long forecast is copied in pieces, so that matches near the end need not be excluded.
        piece = max(1, (len(library) - length) // 10)
        while path.shape[1] < length + steps:
            count = min(piece, length + steps - path.shape[1])
            after = self._closest(path[:, -length:], piece) + length
            path = np.concatenate([path, library[after[:, None] + np.arange(count)]], axis=1)
        return scaler.unscale(path[:, length:])

    def _closest(self, motifs: Array, room: int) -> Array:
        """Where the closest match of each motif begins, among those with `room` samples after."""
        library, length = self.library.astype(float), motifs.shape[1]
        count = max(1, len(library) - length - room + 1)
        squares = np.convolve(np.square(library).sum(axis=1), np.ones(length), "valid")[:count]
        size, found = max(_FEWEST_MOTIFS, _DISTANCES // count), []
        for batch in np.split(motifs, range(size, len(motifs), size)):
            distances = np.tile(squares, (len(batch), 1))
            for lag in range(length):
                distances -= 2 * batch[:, lag] @ library[lag : lag + count].T
            found.append(distances.argmin(axis=1))
        return np.concatenate(found)
