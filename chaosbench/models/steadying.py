"""Solves for a linear output that is steady (steadiness.py), giving up as little as it can."""

import heapq
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np

from chaosbench.models.learner import Learner
from chaosbench.models.rehearsal import Featuriser, Rehearsal
from chaosbench.models.steadiness import Faults, free_run_faults
from chaosbench.progress import track
from chaosbench.training.ridge import LeastSquares
from chaosbench.typedefs import Array, Config

TETHER, UNTETHERED = "a tether", np.zeros((0, 0))

_ANCHORS = (1e-6, 1e-4)  # ridges
_SLACK = 1.5
_LESSONS = (1e-4, 3e-4, 1e-3, 3e-3, 3e-3, 1e-2, 1e-2, 1e-2, 3e-2, 3e-2)  # of the data's weight
_RIDGES = (1e-8, 1e-6, 1e-4, 1e-3, 1e-2, 1e-1, 1.0)
_MOST = 1 + len(_ANCHORS) + 2 * (len(_LESSONS) + len(_RIDGES))
_COSTLY = 1.5  # times the training error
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
       whichever adds less to the training error first. One that adds much is first tried as A.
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
        tried: list[tuple[Faults, Output]] = []
        with np.errstate(all="ignore"):
            for _, output in zip(
                track(range(_MOST), "steadying"), self._outputs(tried), strict=False
            ):
                self.install(output)
                faults = free_run_faults(self.model, self.values, _GLANCE) if tried else None
                if faults is None or faults.steady:
                    faults = free_run_faults(self.model, self.values)
                if faults.steady:
                    return {"steady": True, "steadied_by": output.cure}
                tried.append((faults, output))
        self.install(output := min(tried, key=lambda pair: pair[0].total)[1])
        return {"steady": False, "steadied_by": output.cure}

    def _outputs(self, tried: list[tuple[Faults, Output]]) -> Iterator[Output]:
        """Reads what has been `tried` anew for each one."""
        problem = self.problem
        yield Output(plain := problem.solve(self.ridge))
        for ridge in (ridge for ridge in _ANCHORS if ridge > self.ridge):
            yield self._tether(plain, problem.solve(ridge))
        ridged = (
            Output(problem.solve(ridge), cure=f"a ridge of {ridge:g}")
            for ridge in _RIDGES
            if ridge > self.ridge
        )
        rehearsed = self._rehearsed(plain, tried)
        for output in heapq.merge(rehearsed, ridged, key=lambda one: problem.error(one.weights)):
            if problem.error(output.weights) > _COSTLY * problem.error(plain):
                yield self._tether(plain, output.weights)
            yield output

    def _tether(self, weights: Array, anchor: Array) -> Output:
        widest = np.max([np.abs(rows @ (anchor - weights)).max(axis=0) for rows in self.rows()], 0)
        return Output(weights, np.vstack([anchor, _SLACK * widest]), TETHER)

    def _rehearsed(self, weights: Array, tried: list[tuple[Faults, Output]]) -> Iterator[Output]:
        rehearsal, lessons = Rehearsal(self.model, self.featuriser, self.values), []
        for share in _LESSONS:
            features, labels = rehearsal.corrections(weights, tried[-1][0].histories)
            # Each round weighs the same, so that the few faults which are left get mended too.
            lessons += [LeastSquares.of(features, labels)] if len(labels) else []
            if not lessons:
                return
            weights = self.problem.joined(lessons, share).solve(self.ridge)
            yield Output(weights, cure="rehearsal")
