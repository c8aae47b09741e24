"""Solves for a linear output that is steady (steadiness.py), giving up as little as it can."""

import heapq
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from chaosbench.data.series import Series
from chaosbench.models.examples import Examples
from chaosbench.models.features.base import Features
from chaosbench.models.fitted import Fitted
from chaosbench.models.regressors.linear_map import LinearMap
from chaosbench.models.regressors.rehearsal import Rehearsal
from chaosbench.runtime.progress import track
from chaosbench.selection.steadiness import Faults, free_run_faults
from chaosbench.training.ridge import Blocks, LeastSquares, labelled
from chaosbench.typedefs import Array, Config

TETHER = "a tether"

_SLACK, _LOOSER = 1.5, 4
_DOUBTS = 8  # random directions, by which a leverage is estimated
_LESSONS = (1e-4, 3e-4, 1e-3, 3e-3, 3e-3, 1e-2, 1e-2, 1e-2, 3e-2, 3e-2)  # of the data's weight
_RIDGES = (1e-8, 1e-6, 1e-4, 1e-3, 1e-2, 1e-1, 1.0)
_MOST = 1 + 2 * (len(_LESSONS) + 2 * len(_RIDGES))
_COSTLY = 1.5  # times the training error
_GLANCE = 0.15  # of the free runs, which is enough to see most faults
_SUSPECT = 2  # times the free runs, for a cure: of many that are tried, one may pass by luck


def steady_fit(
    examples: Examples,
    features: Features,
    blocks: Callable[[], Blocks],
    problem: LeastSquares,
    ridge: float,
    touchy: range = range(0),
) -> tuple[LinearMap, Config]:
    """For the `problem` of these `features`, whose `blocks` can be had again. With its facts."""

    def rows() -> Iterator[Array]:
        return (block for block, _ in labelled(blocks()))

    model = partial(Fitted, examples.encoding, features)
    return Steadying(model, examples.train, problem, ridge, rows, touchy).solve()


@dataclass(frozen=True, eq=False)
class Steadying:
    """Of the `model` of `train` with a linear map, which solves `problem` with that `ridge`.
    `rows` gives the problem's features again.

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

    model: Callable[[LinearMap], Fitted]
    train: Series
    problem: LeastSquares
    ridge: float
    rows: Callable[[], Iterable[Array]]
    touchy: range = range(0)

    def solve(self) -> tuple[LinearMap, Config]:
        """The first map that is steady, or else the one with the fewest faults, and
        facts for metrics.json."""
        tried: list[tuple[Faults, LinearMap]] = []
        with np.errstate(all="ignore"):
            for _, output in zip(
                track(range(_MOST), "steadying"), self._outputs(tried), strict=False
            ):
                faults = self._faults(output, _GLANCE) if tried else None
                if faults is None or faults.steady:
                    faults = self._faults(output, _SUSPECT if tried else 1)
                if faults.steady:
                    output = self._loosened(output) if output.cure == TETHER else output
                    return output, {"steady": True, "steadied_by": output.cure}
                tried.append((faults, output))
        output = min(tried, key=lambda pair: pair[0].total)[1]
        return output, {"steady": False, "steadied_by": output.cure}

    def _faults(self, output: LinearMap, effort: float, rounded: bool = True) -> Faults:
        return free_run_faults(self.model(output), self.train, effort, rounded)

    def _outputs(self, tried: list[tuple[Faults, LinearMap]]) -> Iterator[LinearMap]:
        """Reads what has been `tried` anew for each one."""
        problem = self.problem
        yield LinearMap(plain := problem.solve(self.ridge))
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

    def _tether(self, weights: Array, anchor: Array, doubts: Array) -> LinearMap:
        widest = np.max([np.abs(rows @ (anchor - weights)).max(axis=0) for rows in self.rows()], 0)
        return LinearMap(weights, np.vstack([anchor, _SLACK * widest]), doubts, TETHER)

    def _loosened(self, tight: LinearMap) -> LinearMap:
        tether = np.vstack([tight.tether[:-1], _LOOSER * tight.tether[-1]])
        loose = replace(tight, tether=tether, doubts=tight.doubts / _LOOSER)
        for output, rounded in ((LinearMap(tight.weights), False), (loose, True)):
            if not self._faults(output, _SUSPECT, rounded).steady:
                return tight
        return loose

    def _ridged(self, problem: LeastSquares) -> Iterator[LinearMap]:
        for ridge in _RIDGES:
            if ridge > self.ridge:
                yield LinearMap(problem.solve(ridge), cure=f"a ridge of {ridge:g}")

    def _rehearsed(
        self, weights: Array, tried: list[tuple[Faults, LinearMap]]
    ) -> Iterator[LinearMap]:
        rehearsal, lessons = Rehearsal(self.model(LinearMap(weights)), self.train), []
        for share in _LESSONS:
            features, labels = rehearsal.corrections(weights, tried[-1][0])
            # Each round weighs the same, so that the few faults which are left get mended too.
            lessons += [LeastSquares.of(features, labels)] if len(labels) else []
            if not lessons:
                return
            weights = self.problem.joined(lessons, share).solve(self.ridge)
            yield LinearMap(weights, cure="rehearsal")
