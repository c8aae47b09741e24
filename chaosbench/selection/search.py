"""The search by which every model chooses its settings, and a best-first order of trying them."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from chaosbench.runtime.progress import past_soft_limit, track
from chaosbench.typedefs import Config, Count, Positive

Option = TypeVar("Option")
Ranking = list[tuple[float, Option]]

# The loss of some settings and the multiplications that finding it took, or None if they are unfit.
Trial = Callable[[Config], tuple[float, float] | None]
Position = tuple[int, ...]  # of each setting on its ladder

GAIN = 0.97  # a loss must fall by this factor to count as progress


def search(
    options: Iterable[Option],
    loss: Callable[[Option], float | None],
    label: str,
    most: int,
    all_of_them: bool = False,
) -> Ranking[Option]:
    """The loss of at `most` that many `options`, best first. One without a loss does not count.
    Options are drawn one at a time, so they may depend on the losses so far. Once a soft time limit
    has passed, no more are tried, unless it takes `all_of_them`."""
    tried = ((found, option) for option in options if (found := loss(option)) is not None)
    ranking = []
    for _, outcome in zip(track(range(most), label), tried, strict=False):
        ranking.append(outcome)
        if past_soft_limit() and not all_of_them:
            break
    return sorted(ranking, key=lambda outcome: outcome[0])


def best_of(options: Sequence[Option], loss: Callable[[Option], float], label: str) -> Option:
    return search(options, loss, label, len(options))[0][1]


@dataclass(frozen=True, kw_only=True)
class Ladders:
    """Each setting has a ladder of values. The `starts` are tried first or, on a series with inputs
    or a season, any `driven_starts`. Then comes always a neighbour of the best settings that have
    one left: one value up or down on one of the `ladders`.

    It ends after `trials`, after `patience` trials without progress, or after `work`
    multiplications, none of which depends on the machine's speed.
    """

    ladders: dict[str, list[Any]]
    starts: list[dict[str, Any]] = field(default_factory=lambda: [{}])
    driven_starts: list[dict[str, Any]] = field(default_factory=list)
    trials: Count = 1
    patience: Count = 1
    work: Positive = 1e12

    def explore(self, free: Sequence[str], trial: Trial, driven: bool = False) -> Ranking[Config]:
        """The loss of all the values of the `free` settings that were tried, best first."""
        ladders = {key: self.ladders[key] for key in free}
        starts = self.driven_starts if driven and self.driven_starts else self.starts
        losses: dict[Position, float] = {}
        work, best, stale = 0.0, float("inf"), 0

        def loss(position: Position) -> float | None:
            nonlocal work, best, stale
            if not (outcome := trial(_values(ladders, position))):
                return None
            losses[position], work = outcome[0], work + outcome[1]
            best, stale = (outcome[0], 0) if outcome[0] < GAIN * best else (best, stale + 1)
            return outcome[0]

        def while_hopeful() -> Iterator[Position]:
            for position in _untried(ladders, starts, losses):
                if stale >= self.patience + len(starts) or work > self.work:
                    return
                yield position

        ranking = search(while_hopeful(), loss, "tuning", self.trials)
        return [(found, _values(ladders, position)) for found, position in ranking]


def _untried(
    ladders: Mapping[str, list[Any]], starts: list[Config], losses: Mapping[Position, float]
) -> Iterator[Position]:
    """Reads `losses` anew for each proposal. A move that has just helped comes first."""
    firsts = [
        tuple(
            ladder.index(start[key]) if start.get(key) in ladder else 0
            for key, ladder in ladders.items()
        )
        for start in starts
    ]
    yield from dict.fromkeys(firsts)
    seen, sizes = set(firsts), [len(ladder) for ladder in ladders.values()]
    moves = [(axis, step) for step in (1, -1) for axis in range(len(sizes))]
    while True:
        options = (
            (origin, (axis, step), (*origin[:axis], origin[axis] + step, *origin[axis + 1 :]))
            for origin in sorted(losses, key=losses.__getitem__)
            for axis, step in moves
            if 0 <= origin[axis] + step < sizes[axis]
        )
        found = next((option for option in options if option[2] not in seen), None)
        if found is None:
            return
        origin, move, position = found
        seen.add(position)
        yield position
        moves.remove(move)
        helped = losses.get(position, float("inf")) < GAIN * losses[origin]
        moves.insert(0 if helped else len(moves), move)


def _values(ladders: Mapping[str, list[Any]], position: Position) -> Config:
    return {key: ladder[at] for (key, ladder), at in zip(ladders.items(), position, strict=True)}
