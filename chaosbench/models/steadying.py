"""Solves for a linear output that is steady (steadiness.py), giving up as little as it can."""

import heapq
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from chaosbench.models.learner import Learner
from chaosbench.models.rehearsal import Featuriser, Rehearsal
from chaosbench.models.steadiness import Faults, free_run_faults
from chaosbench.progress import track
from chaosbench.training.ridge import LeastSquares
from chaosbench.typedefs import Array, Config

TETHER, UNTETHERED = "a tether", np.zeros((0, 0))

_SLACK, _LOOSER = 1.5, 4
_DOUBTS = 8  # random directions, by which a leverage is estimated
_LESSONS = (1e-4, 3e-4, 1e-3, 3e-3, 3e-3, 1e-2, 1e-2, 1e-2, 3e-2, 3e-2)  # of the data's weight
_RIDGES = (1e-8, 1e-6, 1e-4, 1e-3, 1e-2, 1e-1, 1.0)
_MOST = 1 + 2 * (len(_LESSONS) + 2 * len(_RIDGES))
_COSTLY = 1.5  # times the training error
_GLANCE = 0.15  # of the free runs, which is enough to see most faults
_SUSPECT = 2  # times the free runs, for a cure: of many that are tried, one may pass by luck


@dataclass(frozen=True, eq=False)
class Output:
    """`weights` is [width, dim]. A `tether` holds other weights, the anchor's, and in a last row
    how far the outputs of the two may differ. Its `doubts` [width, count] mark the features f that
    are known: |f doubts| ≤ 1. `cure` says what was done to steady the weights."""

    weights: Array
    tether: Array = field(default_factory=lambda: UNTETHERED)
    doubts: Array = field(default_factory=lambda: UNTETHERED)
    cure: str | None = None


def tethered(features: Array, outputs: Array, tether: Array, doubts: Array) -> Array:
    """`outputs` [batch, dim] of `features` [batch, width], or the anchor's where they are wild."""
    if not tether.size:
        return outputs
    tame = features @ tether[:-1]
    known = (np.abs(outputs - tame) <= tether[-1]).all(axis=1)
    known &= np.square(features @ doubts).sum(axis=1) <= 1
    return np.where(known[:, None], outputs, tame)


@dataclass(frozen=True, eq=False)
class Steadying:
    """Of a `model` of the training `values` [time, dim], whose output solves `problem` with that
    `ridge`. `rows` gives the problem's features again, and `install` hands the model an Output.

    The plain solution W is kept if it is steady. Otherwise larger ridges are tried, and rehearsal
    (rehearsal.py) with more and more weight on the corrections: whichever adds less to the training
    error first. The ridges are also tried without the `touchy` features, which mean nothing once a
    history is nudged.

    Weights A that add much are used alone only if all else fails. First they anchor a tether: W is
    exact on the attractor and wild beside it, A is rough on it and tame beside it, and A takes the
    steps on which the features f have left what W knows. That is where one of these is over 1.5
    times its greatest value on the n training rows F:

    - the difference of the outputs, |f (W - A)|;
    - the root of the leverage, √(f (FᵀF + n ridge I)⁻¹ fᵀ), which warns earlier if A is rough.

    A rare state on the attractor can pass those limits too, and A then spoils a good forecast. So
    where only rounding unsettles W, the limits are four times as wide, if that is steady as well.
    """

    model: Learner
    featuriser: Featuriser
    install: Callable[[Output], None]
    values: Array
    problem: LeastSquares
    ridge: float
    rows: Callable[[], Iterable[Array]]
    touchy: range = range(0)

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
                    faults = free_run_faults(self.model, self.values, _SUSPECT if tried else 1)
                if faults.steady:
                    if output.cure == TETHER:
                        self.install(self._loosened(output))
                    return {"steady": True, "steadied_by": output.cure}
                tried.append((faults, output))
        self.install(output := min(tried, key=lambda pair: pair[0].total)[1])
        return {"steady": False, "steadied_by": output.cure}

    def _outputs(self, tried: list[tuple[Faults, Output]]) -> Iterator[Output]:
        """Reads what has been `tried` anew for each one."""
        problem = self.problem
        yield Output(plain := problem.solve(self.ridge))
        cures = [self._rehearsed(plain, tried), self._ridged(problem)]
        cures += [self._ridged(problem.without(self.touchy))] if self.touchy else []
        doubts = problem.doubts(self.ridge, _DOUBTS)
        doubts /= _SLACK * max(np.linalg.norm(rows @ doubts, axis=1).max() for rows in self.rows())
        costly = []
        for output in heapq.merge(*cures, key=lambda one: problem.error(one.weights)):
            if problem.error(output.weights) > _COSTLY * problem.error(plain):
                costly.append(output)
                yield self._tether(plain, output.weights, doubts)
            else:
                yield output
        yield from costly

    def _tether(self, weights: Array, anchor: Array, doubts: Array) -> Output:
        widest = np.max([np.abs(rows @ (anchor - weights)).max(axis=0) for rows in self.rows()], 0)
        return Output(weights, np.vstack([anchor, _SLACK * widest]), doubts, TETHER)

    def _loosened(self, tight: Output) -> Output:
        tether = np.vstack([tight.tether[:-1], _LOOSER * tight.tether[-1]])
        loose = replace(tight, tether=tether, doubts=tight.doubts / _LOOSER)
        for output, rounded in ((Output(tight.weights), False), (loose, True)):
            self.install(output)
            if not free_run_faults(self.model, self.values, _SUSPECT, rounded).steady:
                return tight
        return loose

    def _ridged(self, problem: LeastSquares) -> Iterator[Output]:
        for ridge in _RIDGES:
            if ridge > self.ridge:
                yield Output(problem.solve(ridge), cure=f"a ridge of {ridge:g}")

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
