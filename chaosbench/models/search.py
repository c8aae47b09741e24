"""A best-first search over ladders of settings."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from chaosbench.progress import should_settle, track
from chaosbench.typedefs import Config, Count, Positive

# The loss of some settings and the multiplications that finding it took, or None if they are unfit.
Trial = Callable[[Config], tuple[float, float] | None]

_GAIN = 0.97  # a loss must fall by this factor to count as progress


@dataclass(frozen=True, kw_only=True)
class Search:
    """Tries the `starts`, then always a neighbour of the best settings that have one left: one rung
    up or down on one of the `ladders`. It ends after `trials`, after `patience` trials without
    progress, or after `work` multiplications, none of which depends on the machine's speed."""

    ladders: dict[str, list[Any]]
    starts: list[dict[str, Any]] = field(default_factory=lambda: [{}])
    trials: Count = 1
    patience: Count = 1
    work: Positive = 1e12

    def run(self, free: Sequence[str], trial: Trial) -> list[tuple[float, Config]]:
        """The loss of all the values of the `free` settings that were tried, best first."""
        ladders = {key: self.ladders[key] for key in free}
        losses: dict[tuple[int, ...], float] = {}
        work, best, stale = 0.0, float("inf"), 0
        untried = self._untried(ladders, losses)
        for _ in track(range(self.trials), "tuning"):
            for rungs in untried:
                if outcome := trial(_values(ladders, rungs)):
                    break
            else:
                break
            losses[rungs], work = outcome[0], work + outcome[1]
            best, stale = (outcome[0], 0) if outcome[0] < _GAIN * best else (best, stale + 1)
            if stale >= self.patience + len(self.starts) or work > self.work or should_settle():
                break
        ranked = sorted(losses, key=losses.__getitem__)
        return [(losses[rungs], _values(ladders, rungs)) for rungs in ranked]

    def _untried(
        self, ladders: Mapping[str, list[Any]], losses: Mapping[tuple[int, ...], float]
    ) -> Iterator[tuple[int, ...]]:
        """Reads `losses` anew for each proposal. A move that has just helped comes first."""
        firsts = [
            tuple(
                ladder.index(s[key]) if s.get(key) in ladder else 0
                for key, ladder in ladders.items()
            )
            for s in self.starts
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
            origin, move, rungs = found
            seen.add(rungs)
            yield rungs
            moves.remove(move)
            helped = losses.get(rungs, float("inf")) < _GAIN * losses[origin]
            moves.insert(0 if helped else len(moves), move)


def _values(ladders: Mapping[str, list[Any]], rungs: tuple[int, ...]) -> Config:
    return {key: ladder[rung] for (key, ladder), rung in zip(ladders.items(), rungs, strict=True)}
