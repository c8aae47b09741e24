"""Solves for a linear output that is steady (steadiness.py), giving up as little as it can."""

import heapq
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np

from chaosbench.models.learner import Learner
from chaosbench.models.rehearsal import Featuriser, Rehearsal
from chaosbench.models.steadiness import free_run_faults
from chaosbench.progress import track
from chaosbench.training.ridge import LeastSquares
from chaosbench.typedefs import Array, Config

TETHER, UNTETHERED = "a tether", np.zeros((0, 0))

_ANCHORS = (1e-6, 1e-4)  # ridges
_SLACK = 1.5
_LESSONS = (1e-4, 3e-4, 1e-3, 3e-3, 3e-3, 1e-2, 1e-2, 1e-2, 3e-2, 3e-2)  # of the data's weight
_RIDGES = (1e-8, 1e-6, 1e-4, 1e-3, 1e-2, 1e-1, 1.0)
_GLANCE = 0.15  # of the free runs, which is enough to see most faults


@dataclass(frozen=True, eq=False)
class Output:
    """`weights` is [width, dim]. A `tether` holds other weights, the anchor's, and in a last row
    how far the outputs of the two may differ. `cure` says what was done to steady them."""

    weights: Array
    tether: Array = field(default_factory=lambda: UNTETHERED)
    cure: str | None = None


def tethered(features: Array, outputs: Array, tether: Array) -> Array:
    """`outputs` [batch, dim] of `features` [batch, width], or the anchor's where they are wild."""
    if not tether.size:
        return outputs
    tame = features @ tether[:-1]
    return np.where((np.abs(outputs - tame) <= tether[-1]).all(axis=1)[:, None], outputs, tame)


@dataclass(frozen=True, eq=False)
class Steadying:
    """Of a `model` of the training `values` [time, dim], whose output solves `problem` with that
    `ridge`. `rows` gives the problem's features again, and `install` hands the model an Output.

    The plain solution W is kept if it is steady. Otherwise these are tried in turn:

    1. A tether. W is exact on the attractor and wild beside it; weights A of a larger ridge are
       rough on it and tame beside it. Where f (W - A) is over 1.5 times its greatest value on the
       training features f, a forecast has left what W knows, and that step is A's.
    2. Larger ridges, and rehearsal (rehearsal.py) with more and more weight on the corrections:
       whichever adds less to the training error first.
    """

    model: Learner
    featuriser: Featuriser
    install: Callable[[Output], None]
    values: Array
    problem: LeastSquares
    ridge: float
    rows: Callable[[], Iterable[Array]]

    def solve(self) -> Config:
        """Install the first Output that is steady, or else the one with the fewest faults. Returns
        facts for metrics.json."""
        tried: list[tuple[float, Output]] = []
        most = range(1 + len(_ANCHORS) + len(_LESSONS) + len(_RIDGES))
        with np.errstate(all="ignore"):
            for _, output in zip(track(most, "steadying"), self._outputs(), strict=False):
                self.install(output)
                faults = free_run_faults(self.model, self.values, _GLANCE) if tried else None
                if faults is None or faults.steady:
                    faults = free_run_faults(self.model, self.values)
                if faults.steady:
                    return {"steady": True, "steadied_by": output.cure}
                tried.append((faults.total, output))
        self.install(output := min(tried, key=lambda pair: pair[0])[1])
        return {"steady": False, "steadied_by": output.cure}

    def _outputs(self) -> Iterator[Output]:
        problem, ridge = self.problem, self.ridge
        yield Output(weights := problem.solve(ridge))
        if anchors := [problem.solve(larger) for larger in _ANCHORS if larger > ridge]:
            gaps = np.stack(anchors) - weights
            widest = np.max([np.abs(block @ gaps).max(axis=1) for block in self.rows()], axis=0)
            for anchor, gap in zip(anchors, widest, strict=True):
                yield Output(weights, np.vstack([anchor, _SLACK * gap]), TETHER)
        ridged = (
            Output(problem.solve(larger), cure=f"a ridge of {larger:g}")
            for larger in _RIDGES
            if larger > ridge
        )
        rehearsed = self._rehearsed(weights)
        yield from heapq.merge(rehearsed, ridged, key=lambda output: problem.error(output.weights))

    def _rehearsed(self, weights: Array) -> Iterator[Output]:
        rehearsal, lessons = Rehearsal(self.model, self.featuriser, self.values), []
        for share in _LESSONS:
            features, labels = rehearsal.corrections(weights)
            if not len(labels):
                return
            # Each round weighs the same, so that the few faults which are left get mended too.
            lessons.append(LeastSquares.of(features, labels))
            weights = self.problem.joined(lessons, share).solve(self.ridge)
            yield Output(weights, cure="rehearsal")
