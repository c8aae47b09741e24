"""The deterministic ensemble Kalman filter (Sakov and Oke 2008), for any Dynamics."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from chaosbench.data.angles import wrapped
from chaosbench.data.gaps import interpolated
from chaosbench.dynamics.rollout import Dynamics, State
from chaosbench.typedefs import Array, Flags, Indices, Saved

_SHARPEST = 1e-3  # of the members' spread: a measurement is taken as no more exact than that
_RECENT = 0.1  # the weight of the latest sample in the running surprise
_ALARM = 4.0  # standard deviations of that surprise, beyond which the members are spread out
_WIDEST = 1.5  # the most by which they are, in one step
_LOST, _LOST_FOR_GOOD = 25.0, 1e5  # χ² for each value, at which they start again: or if adaptive


class View(Protocol):
    """How states are measured."""

    @property
    def angles(self) -> Flags:
        """Which columns are angles."""

    def observe(self, states: Array, drive: Array) -> Array:
        """[..., size] -> [..., columns], at that `drive` [..., 1 + inputs]."""

    def guesses(self, measured: Array, gaps: Flags) -> Array:
        """Windows of states that may lie behind `measured` [starts, members, memory, columns],
        whose `gaps` were interpolated."""


class Direct:
    """The states are the columns."""

    angles = np.zeros(1, bool)

    def observe(self, states: Array, drive: Array) -> Array:
        return states

    def guesses(self, measured: Array, gaps: Flags) -> Array:
        return measured


class Analysis(NamedTuple):
    """The `members` [starts, members, memory, size] after a sample, and the `misfit` [starts] of
    their forecast of it: -2 ln of its density, but for a constant."""

    members: Array
    misfit: Array


@dataclass(frozen=True, eq=False, kw_only=True)
class Filter(Saved):
    """Reads the last `steps` samples of a history, which have that `noise` [columns]. A step of the
    model errs by `error` [size], and the members' spread grows by `inflation` after each. Both may
    also be given for each start.

    With several `passes`, a sample is taken in that many parts, and the step to it is made anew
    after each (Emerick and Reynolds 2013). That follows a step which is far from linear. Members
    that miss the samples start again from them; if it is `adaptive`, they are first spread out. A
    lone value over `gate` standard deviations from their forecast is taken for an outlier.
    """

    steps: int
    noise: Array
    error: Array
    members: int
    inflation: Array | float
    passes: int
    adaptive: bool = True
    gate: float = math.inf

    def estimate(
        self, dynamics: Dynamics, view: View, history: Array, drive: Array, memory: int
    ) -> Array:
        """The members at the end of each history: [starts, members, memory, size]."""
        for analysis in self.analyses(dynamics, view, history, drive, memory):
            members = analysis.members
        return members

    def analyses(
        self, dynamics: Dynamics, view: View, history: Array, drive: Array, memory: int
    ) -> Iterator[Analysis]:
        """One for each sample of `history` [starts, time, columns] from the `memory`th on.

        Every start gets the same random draws, so its result depends on its own history alone.
        """
        (starts, length, _), rng = history.shape, np.random.default_rng(0)

        def draws(*shape: int) -> Array:
            values = rng.normal(size=(self.members, *shape))
            return values - values.mean(axis=0)

        closed, columns = interpolated(history), len(self.noise)

        def guessed(rows: Indices, ends: Indices, scatter: Array) -> Array:
            taken = rows[:, None], ends[:, None] + np.arange(-memory, 0)
            near = closed[taken][:, None] + self.noise * scatter
            return view.guesses(near, np.isnan(history[taken])[:, None])

        begins = np.minimum(_first_rows(history), length - memory) + memory
        members = guessed(np.arange(starts), begins, draws(memory, columns))
        error, size = np.reshape(self.error, (-1, 1, members.shape[3])), members.shape[3]
        surprise, doubted = np.ones(starts), np.zeros((starts, columns), bool)
        yield Analysis(members, np.zeros(starts))
        for now in range(memory, length):
            kicks, scatter, sample = error * draws(size), draws(1, columns), history[:, now]
            if not (begun := now >= begins).any():
                yield Analysis(members, np.zeros(starts))
                continue
            step = members, kicks, sample, drive[:, now - memory : now + 1], doubted
            after, misses, misfit, far = self._cycle(dynamics, view, *step)
            measured = ~np.isnan(sample) & (self.noise > 0) & begun[:, None]
            counts = np.count_nonzero(measured & ~(far & doubted), axis=1)
            doubted = np.where(measured, ~far, doubted)  # two far values in a row are believed
            misses = misses / np.maximum(counts, 1)
            surprise += _RECENT * np.where(counts, misses - surprise, 0) * self.adaptive
            after = self._inflated(after, surprise, counts)
            near = misses < (_LOST_FOR_GOOD if self.adaptive else _LOST)
            if len(lost := np.flatnonzero(~(near & np.isfinite(after.sum(axis=(1, 2, 3)))))):
                after[lost], surprise[lost] = guessed(lost, np.full(len(lost), now + 1), scatter), 1
            members = after if begun.all() else np.where(begun[:, None, None, None], after, members)
            yield Analysis(members, np.where(begun, misfit, 0))

    def _inflated(self, members: Array, surprise: Array, counts: Array) -> Array:
        """The `surprise` [starts] is a running mean of χ², over that many values at a time."""
        alarm = 1 + _ALARM * np.sqrt(_RECENT / np.maximum(counts, 1))
        more = np.where(counts, self.inflation * (surprise / alarm).clip(1, _WIDEST) - 1, 0)
        if not more.any():
            return members
        return members + more[:, None, None, None] * (members - members.mean(axis=1, keepdims=True))

    def _cycle(
        self,
        dynamics: Dynamics,
        view: View,
        members: Array,
        kicks: Array,
        sample: Array,
        drive: Array,
        doubted: Flags,
    ) -> tuple[Array, Array, Array, Flags]:
        """The members after one step and its `sample`; the χ² of their forecast, and its misfit;
        and which values were beyond the gate. Those are left out where they may be `doubted`."""
        (starts, count, memory, size), drives = members.shape, drive.repeat(self.members, axis=0)
        known, scores = ~np.isnan(sample[:, None]) & (self.noise > 0), list[Array]()
        for left in range(self.passes, 0, -1):
            following = dynamics.advance(State(members.reshape(-1, memory, size)), drives)[0]
            following = following.reshape(starts, count, size) + kicks
            seen = view.observe(following, drive[:, None, -1])
            if not np.isfinite(following.sum() + seen.sum()):
                members, following, seen = _without_strays(members, following, seen)
            mean = seen.mean(axis=1, keepdims=True)
            spread = seen - mean
            width = np.sqrt(np.einsum("smc,smc->sc", spread, spread)[:, None] / count)
            miss = wrapped(sample[:, None] - mean, view.angles)
            if not scores:
                far = np.abs(miss) > self.gate * np.hypot(self.noise, width)
                known = known & ~(far & doubted[:, None])
            unit = np.where(known, np.maximum(self.noise, _SHARPEST * width), np.inf)
            miss, spread = np.where(known, miss, 0) / unit, spread / unit
            if not scores:
                gain, volume = _gain(spread, 1)
                misses = (miss * (miss - miss @ gain @ spread)).sum(axis=(1, 2))
                volume += 2 * np.log(unit, where=known, out=np.zeros(unit.shape)).sum(axis=(1, 2))
                scores = [misses, misses + volume]
            if self.passes > 1:
                gain = _gain(spread, self.passes)[0]
            if left == 1:
                kept = following[:, :, None]
                kept = np.concatenate([members[:, :, 1:], kept], axis=2) if memory > 1 else kept
                return _moved(kept, miss - spread / 2, gain), scores[0], scores[1], far[:, 0]
            members = _moved(members, miss - spread / 2, gain)
            kicks = _moved(np.broadcast_to(kicks, following.shape), miss - spread / 2, gain)
        raise ValueError("a filter makes at least one pass")


def _gain(spread: Array, parts: int) -> tuple[Array, Array]:
    """For the members' `spread` S [starts, members, columns] in units of the noise, with C = SᵀS /
    (members - 1): the weights (C + parts)⁻¹ Sᵀ / (members - 1), and ln det(C + parts)."""
    spread = np.nan_to_num(spread) if not np.isfinite(spread.sum()) else spread
    count, columns = spread.shape[1:]
    turned = np.ascontiguousarray(spread.swapaxes(1, 2))
    gram = turned @ spread if columns <= count else spread @ turned
    gram = gram / (count - 1) + parts * np.eye(min(count, columns))
    inverse = np.linalg.inv(gram) / (count - 1)
    return inverse @ turned if columns <= count else turned @ inverse, np.linalg.slogdet(gram)[1]


def _moved(members: Array, innovations: Array, gain: Array) -> Array:
    flat = members.reshape(*members.shape[:2], -1)
    return (flat + innovations @ (gain @ (flat - flat.mean(axis=1, keepdims=True)))).reshape(
        members.shape
    )


def _without_strays(*parts: Array) -> list[Array]:
    """Each is [starts, members, ...]. A member that has no value takes the others' mean."""
    flat = [part.reshape(*part.shape[:2], -1) for part in parts]
    sound = np.isfinite(sum(part.sum(axis=2, keepdims=True) for part in flat))
    means = (
        np.where(sound, p, 0).sum(1, keepdims=True) / sound.sum(1, keepdims=True) for p in flat
    )
    mended = (np.where(sound, part, mean) for part, mean in zip(flat, means, strict=True))
    return [new.reshape(old.shape) for new, old in zip(mended, parts, strict=True)]


def _first_rows(history: Array) -> Indices:
    """Where each history really begins: not with gaps, nor with a sample that is repeated to make
    up its length."""
    repeats = (history == history[:, :1]) | np.isnan(history)
    padding = repeats.all(axis=2).cumprod(axis=1).astype(bool) | np.isnan(history).all(axis=2)
    measured = padding.cumprod(axis=1).astype(bool) & ~np.isnan(history).all(axis=2)
    last = history.shape[1] - 1 - measured[:, ::-1].argmax(axis=1)
    return np.where(measured.any(axis=1), last, padding.argmin(axis=1))
