"""Examples that teach a model to come back when a free run leaves the data.

A model that is fitted to the data alone has never seen a state beside them. So it runs free, and
wherever it would step far from every training state it is corrected: it goes where the nearest
training state went. Those corrections are the examples.
"""

import numpy as np

from chaosbench.data.gaps import interpolated
from chaosbench.data.scaling import Scaler, leading_component
from chaosbench.data.series import Series
from chaosbench.data.usable import well_preceded
from chaosbench.data.windows import at_least, delay_vector, embedding_span
from chaosbench.models.fitted import Fitted
from chaosbench.selection.steadiness import Faults
from chaosbench.typedefs import Array

_RUNS = ((600, 30), (60, 300))  # how many for one variable, and of how many steps
_NUDGES = (1e-3, 2e-2, 6e-2)  # of the spread
_FAILED = 20
_COORDINATES = 8  # of a state, at the least
_STATES, _PROBES = 5000, 500
_BEYOND = 0.05  # of the range
_EXAMPLES = 2000  # from one rehearsal


class Rehearsal:
    """Of a `model` of `train`, whose output is a linear map of its features."""

    def __init__(self, model: Fitted, train: Series) -> None:
        from chaosbench.analysis.reconstruction import time_scale  # SciPy is slow to import

        self.model, self.train = model, train.interpolated()
        values = self.train.values
        self.scaler, self.rng = Scaler.fit(values), np.random.default_rng(0)
        self.dimension = min(-(-_COORDINATES // values.shape[1]), len(values) // 4)
        longest = max(1, len(train.longest_trial()) // (4 * self.dimension))
        self.delay = int(np.clip(time_scale(leading_component(values)) // 2, 1, longest))
        self.span = embedding_span(self.dimension, self.delay)
        stride = len(values) // _STATES + 1
        rows = np.flatnonzero(well_preceded(train, self.span, self.span))[::stride]
        self.states, self.successors = (
            self._state(self.train.histories(rows, self.span)),
            values[rows],
        )
        self.norms = np.square(self.states).sum(axis=1)
        probes = self.states[:: len(self.states) // _PROBES + 1]
        self.far = np.partition(self._distances(probes), 1, axis=1)[:, 1].max()
        room = _BEYOND * np.ptp(values, axis=0)
        self.low, self.high = values.min(axis=0) - room, values.max(axis=0) + room

    def corrections(self, weights: Array, faults: Faults) -> tuple[Array, Array]:
        """The features and the labels where free runs with these `weights` had to be corrected.
        They start from nudged training histories, and from some on which it had `faults`."""
        train, length, runs = self.train, max(self.model.context, self.span), []
        failed = at_least(interpolated(faults.histories[:_FAILED]), length)
        for most, steps in _RUNS:
            count = int(most / np.sqrt(train.dim)) + 1
            starts = length + self.rng.integers(len(train) - length + 1, size=count)
            path = train.histories(starts, length)
            nudges = np.resize(_NUDGES, count)[:, None, None] * self.scaler.spread
            path = np.vstack([failed, path + nudges * self.rng.normal(size=path.shape)])
            drive = train.drive_around(np.append(faults.starts[:_FAILED], starts), length, steps)
            with self.model.features.running():
                runs.append(self._run(weights, path, drive))
        found, wanted = map(np.vstack, zip(*runs, strict=True))
        finite = np.flatnonzero(np.isfinite(found).all(axis=1) & np.isfinite(wanted).all(axis=1))
        kept = self.rng.permutation(finite)[:_EXAMPLES]
        return found[kept], wanted[kept]

    def _run(self, weights: Array, path: Array, drive: Array) -> tuple[Array, Array]:
        model, encoding = self.model, self.model.encoding
        memory, length = model.least_history, path.shape[1]
        hidden = model.start(path, drive[:, :length]).hidden
        path = path[:, -max(memory, self.span) :]
        features, labels = [], []
        for now in range(length, drive.shape[1]):
            encoded = encoding.encode(path[:, -memory:], drive[:, now - memory : now + 1])
            terms, hidden = model.features.read(encoded, hidden)
            following = encoding.decode(encoded, terms @ weights)
            before, path = path, np.concatenate([path[:, 1:], following[:, None]], axis=1)
            off = ~((following >= self.low) & (following <= self.high)).all(axis=1)
            off |= self._distances(self._state(path)).min(axis=1) > self.far
            nearest = self._distances(self._state(before[off])).argmin(axis=1)
            path[off, -1] = self.successors[nearest]
            features.append(terms[off])
            labels.append(encoding.label_scaler.scale(path[:, -1] - encoded.origin)[off])
            if sum(map(len, labels)) > 3 * _EXAMPLES:
                break
        return np.vstack(features), np.vstack(labels)

    def _state(self, history: Array) -> Array:
        return delay_vector(self.scaler.scale(history), self.dimension, self.delay)

    def _distances(self, states: Array) -> Array:
        """Squared, to each training state: [states, training states]."""
        distances = (-2 * states) @ self.states.T
        distances += self.norms
        distances += np.square(states).sum(axis=1, keepdims=True)
        return distances
