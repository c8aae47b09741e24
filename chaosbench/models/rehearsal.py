"""Examples that teach a model to come back when a free run leaves the data.

A model that is fitted to the data alone has never seen a state beside them. So it runs free, and
wherever it would step far from every training state it is corrected: it goes where the nearest
training state went. Those corrections are the examples.
"""

from collections.abc import Callable

import numpy as np

from chaosbench.models.encoding import Encoded
from chaosbench.models.learner import Learner
from chaosbench.series import (
    Scaler,
    at_least,
    delay_vector,
    embedding_span,
    leading_component,
    windows,
)
from chaosbench.typedefs import Array

Featuriser = Callable[[Array], Callable[[Encoded], Array]]

_RUNS = ((600, 30), (60, 300))  # how many for one variable, and of how many steps
_NUDGES = (1e-3, 2e-2, 6e-2)  # of the spread
_FAILED = 20
_COORDINATES = 8  # of a state, at the least
_STATES, _PROBES = 5000, 500
_BEYOND = 0.05  # of the range
_EXAMPLES = 2000  # from one rehearsal


class Rehearsal:
    """Of a `model` whose output is a linear map of the features of its `featuriser`, on the
    training `values` [time, dim]."""

    def __init__(self, model: Learner, featuriser: Featuriser, values: Array) -> None:
        from chaosbench.analysis.reconstruction import time_scale  # SciPy is slow to import

        self.model, self.featuriser, self.values = model, featuriser, values
        self.scaler, self.rng = Scaler.fit(values), np.random.default_rng(0)
        self.dimension = min(-(-_COORDINATES // values.shape[1]), len(values) // 4)
        longest = len(values) // (4 * self.dimension)
        self.delay = int(np.clip(time_scale(leading_component(values)) // 2, 1, longest))
        self.span = embedding_span(self.dimension, self.delay)
        stride = len(values) // _STATES + 1
        self.states = self._state(windows(values[:-1], self.span)[::stride])
        self.successors = values[self.span :: stride]
        self.norms = np.square(self.states).sum(axis=1)
        probes = self.states[:: len(self.states) // _PROBES + 1]
        self.far = np.partition(self._distances(probes), 1, axis=1)[:, 1].max()
        room = _BEYOND * np.ptp(values, axis=0)
        self.low, self.high = values.min(axis=0) - room, values.max(axis=0) + room

    def corrections(self, weights: Array, failed: Array) -> tuple[Array, Array]:
        """The features and the labels where free runs with these `weights` had to be corrected.
        They start from nudged training histories, and from some on which the model `failed`."""
        past, runs = windows(self.values, max(self.model.context, self.span)), []
        failed = at_least(failed[:_FAILED], past.shape[1])
        for most, steps in _RUNS:
            count = int(most / np.sqrt(past.shape[2])) + 1
            path = past[self.rng.integers(len(past), size=count)]
            nudges = np.resize(_NUDGES, count)[:, None, None] * self.scaler.spread
            path = np.vstack([failed, path + nudges * self.rng.normal(size=path.shape)])
            runs.append(self._run(weights, path, steps))
        found, wanted = map(np.vstack, zip(*runs, strict=True))
        finite = np.flatnonzero(np.isfinite(found).all(axis=1) & np.isfinite(wanted).all(axis=1))
        kept = self.rng.permutation(finite)[:_EXAMPLES]
        return found[kept], wanted[kept]

    def _run(self, weights: Array, path: Array, steps: int) -> tuple[Array, Array]:
        model, encoding = self.model, self.model.encoding
        featurise = self.featuriser(model.earlier(path))
        path = path[:, -max(model.memory, self.span) :]
        features, labels = [], []
        for _ in range(steps):
            encoded = encoding.encode(path[:, -model.memory :])
            terms = featurise(encoded)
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
