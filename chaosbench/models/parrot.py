"""Context parroting (Zhang and Gilpin 2025): copy what followed the closest motif in the past."""

from dataclasses import dataclass, replace

import numpy as np

from chaosbench.data.scaling import Scaler
from chaosbench.data.series import Series
from chaosbench.dynamics.forecaster import FitRecord, Forecaster
from chaosbench.selection.search import best_of
from chaosbench.selection.validation import Validation
from chaosbench.typedefs import Array, Arrays, Count

_TRIAL_STEPS = 250
_DISTANCES = 200_000  # at a time, to stay in the processor's cache
_FEWEST_MOTIFS = 50  # at a time, for each pass over the library to pay


@dataclass(kw_only=True)
class Parrot(Forecaster):
    """A motif is the last `dimension` samples. Where that is None, it is the one of the
    `dimensions` that forecasts the end of the training part best."""

    dimension: Count | None
    dimensions: list[Count]
    horizon: int

    batched = yields_to_fallback = reads_gaps = True

    @property
    def context(self) -> int:
        return self.dimension or 1

    def choose_settings(self, train: Series) -> None:
        if self.dimension is None:
            validation = Validation(train, min(self.horizon, _TRIAL_STEPS))

            def loss(length: int) -> float:
                trial = replace(self, dimension=length)
                trial.fit(validation.fit)
                return validation.loss(trial)

            short = [
                n for n in self.dimensions if 8 * n < len(train) and n <= train.shortest_history
            ]
            self.dimension = best_of(short or [1], loss, "motif")

    def fit(self, train: Series) -> FitRecord:
        self.choose_settings(train)
        self.scaler, self.ages = Scaler.fit(train.values), train.ages()
        # A run stays small.
        self.library = self.scaler.scale(train.interpolated().values).astype(np.float32)
        return FitRecord(facts={"chosen": {"dimension": self.dimension}})

    def state(self) -> Arrays:
        return {
            "dimension": np.array(self.context),
            "mean": self.scaler.mean,
            "spread": self.scaler.spread,
            "library": self.library,
            "trials": np.flatnonzero(self.ages == 0),
        }

    def restore(self, state: Arrays) -> None:
        self.dimension, self.library = int(state["dimension"]), state["library"]
        self.scaler, rows = Scaler(state["mean"], state["spread"]), np.arange(len(self.library))
        self.ages = rows - state["trials"][np.searchsorted(state["trials"], rows, "right") - 1]

    def forecast(self, history: Array, steps: int) -> Array:
        scaler, library, length = self.scaler, self.library, self.context
        path = scaler.scale(history[:, -length:])
        # A long forecast is copied in pieces, so that matches near the end need not be excluded.
        piece = max(1, (int(self.ages.max()) + 1 - length) // 10)
        while path.shape[1] < length + steps:
            count = min(piece, length + steps - path.shape[1])
            after = self._closest(path[:, -length:], piece) + length
            path = np.concatenate([path, library[after[:, None] + np.arange(count)]], axis=1)
        return scaler.unscale(path[:, length:])

    def _closest(self, motifs: Array, room: int) -> Array:
        """Where the closest match of each motif begins, among those with `room` samples after
        them in their trial."""
        library, length = self.library.astype(float), motifs.shape[1]
        count = max(1, len(library) - length - room + 1)
        squares = np.convolve(np.square(library).sum(axis=1), np.ones(length), "valid")[:count]
        if (crossing := self.ages[length + room - 1 :] < length + room - 1).any():
            squares[crossing] = np.inf
        size, found = max(_FEWEST_MOTIFS, _DISTANCES // count), []
        for batch in np.split(motifs, range(size, len(motifs), size)):
            distances = np.tile(squares, (len(batch), 1))
            for lag in range(length):
                distances -= 2 * batch[:, lag] @ library[lag : lag + count].T
            found.append(distances.argmin(axis=1))
        return np.concatenate(found)
