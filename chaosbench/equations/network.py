"""A law whose rule is a small network, for states of which no equations are known."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations_with_replacement
from typing import Any

import numpy as np

from chaosbench.dynamics.forecaster import INPUTS, TIME
from chaosbench.equations.binding import bind
from chaosbench.equations.law import Law
from chaosbench.equations.statement import Parameter, Statement
from chaosbench.typedefs import Array, Indices, Saved

_FADING = 0.1  # how far beyond the walls the rule has faded to a half


@dataclass(frozen=True, eq=False, kw_only=True)
class Network(Saved):
    """The Function  turn · W [x, products of the states, tanh(U x)],  of x = [states, forcing, 1].

    Of its `size` states, the first `measured` are a record's columns. There are products up to that
    `degree`, and that many tanh `units`. The forcing is a cosine and a sine of each of the
    `periods`, and the inputs less their mean and over their spread, which are the `scaling`
    [2, inputs]. The parameters are W and then U, row by row. `turn` is the radians of a usual cycle
    in one sample. A map adds all this to the states.

    Beyond its `walls` [2, size] a state counts as at them, and is drawn back while the rule fades.
    """

    size: int
    measured: int
    degree: int
    units: int
    turn: float
    is_map: bool
    periods: Array
    scaling: Array
    walls: Array

    @property
    def used(self) -> set[int]:
        return set(range(self.size + self.parameters + 1 + self.scaling.shape[1]))

    @property
    def reads(self) -> int:
        """The length of x."""
        return self.size + 2 * len(self.periods) + self.scaling.shape[1] + 1

    @cached_property
    def products(self) -> Indices:
        """The places in x of the factors of each: [degree, products]."""
        found = [
            (*factors, *[-1] * (self.degree - order))
            for order in range(2, self.degree + 1)
            for factors in combinations_with_replacement(range(self.size), order)
        ]
        return np.array(found, int).reshape(-1, self.degree).T

    @property
    def width(self) -> int:
        """The columns of W."""
        return self.reads + self.products.shape[1] + self.units

    @property
    def parameters(self) -> int:
        return self.size * self.width + self.units * self.reads

    def law(self, values: Array) -> Law:
        """Its rates are for each sample, whatever the record's step."""
        states = [f"z{at}" for at in range(self.size)]
        statement = Statement(
            rules=dict.fromkeys(states, "0"),
            is_map=self.is_map,
            parameters={f"w{at}": Parameter(0.0) for at in range(len(values))},
            substeps=1,
        )
        inputs = [f"u{at}" for at in range(self.scaling.shape[1])]
        blank = bind(statement, states[: self.measured], inputs, 1.0)
        needs = (TIME,) * bool(len(self.periods)) + (INPUTS,) * bool(inputs)
        return replace(blank, rule=self, values=values, needs=needs)

    def __call__(self, arguments: Sequence[Any]) -> Array:
        states = np.array(arguments[: self.size])
        x, features = self.features(arguments)
        rates = np.tensordot(self._weights(arguments)[0], features, 1)
        beyond = states - x[: self.size]
        rates = self.turn * rates / (1 + np.square(beyond / _FADING).sum(axis=0)) - beyond
        return states + rates if self.is_map else rates

    def features(self, arguments: Sequence[Any]) -> tuple[Array, Array]:
        """x [reads, ...], and all that W multiplies [width, ...]."""
        size, shape = self.size, np.shape(arguments[0])
        time, *inputs = arguments[size + self.parameters :]
        turns = [2 * np.pi * (time % period) / period for period in self.periods]
        forcing = [2**0.5 * wave(turn) for turn in turns for wave in (np.cos, np.sin)]
        forcing += [(u - a) / b for u, (a, b) in zip(inputs, self.scaling.T, strict=True)]
        features = np.empty((self.width, *shape))
        for at, value in enumerate((*arguments[:size], *forcing, 1.0)):
            features[at] = value
        x, first = features[: self.reads], self.width - self.units
        np.clip(x[:size].T, *self.walls, out=x[:size].T)
        features[self.reads : first] = x[self.products].prod(axis=0)
        if self.units:
            features[first:] = np.tanh(np.tensordot(self._weights(arguments)[1], x, 1))
        return x, features

    def jacobian(self, arguments: Sequence[Any], count: int) -> Array:
        """Within the walls."""
        size, reads, first = self.size, self.reads, self.width - self.units
        x, features = (np.moveaxis(part, 0, -1) for part in self.features(arguments))
        outer, inner = self._weights(arguments)
        outer, shape = self.turn * outer, x.shape[:-1]
        through = outer[:, first:] * (1 - features[..., None, first:] ** 2)
        slopes = np.zeros((*shape, size, size + self.parameters))
        by_state = outer[:, :size] + self.is_map * np.eye(size) + through @ inner[:, :size]
        for at, factors in enumerate(self.products):
            others = x[..., np.delete(self.products, at, axis=0)].prod(axis=-2)
            weights = outer[:, reads:first].T[..., None] * np.eye(reads)[factors, None, :size]
            by_state += np.tensordot(others, weights, 1)
        slopes[..., :size] = by_state
        for row in range(size):
            slopes[..., row, size + row * self.width :][..., : self.width] = self.turn * features
        by_inner = through[..., None] * x[..., None, None, :]
        slopes[..., size * (1 + self.width) :] = by_inner.reshape(*shape, size, -1)
        return slopes[..., :count]

    def path(self, values: Array, first: Array, drive: Array) -> Array:
        """One long run of a map without walls, far faster than a rollout: [time, size]."""
        size, known = self.size, [*np.zeros((self.size, len(drive))), *values, *drive.T]
        (outer, inner), x = self._weights(known), self.features(known)[0].T
        linear, products, units = np.split(
            self.turn * outer, [self.reads, self.width - self.units], 1
        )
        both = np.vstack([linear + np.eye(size, self.reads), inner])
        forced, both, path = x @ both.T, both[:, :size].copy(), [first]
        for push in forced[:-1]:
            sums = both @ path[-1] + push
            path.append(sums[:size] + units @ np.tanh(sums[size:]))
            if products.size:
                path[-1] += products @ np.append(path[-2], 1)[self.products].prod(axis=0)
        return np.array(path)

    def _weights(self, arguments: Sequence[Any]) -> tuple[Array, Array]:
        values, cut = np.array(arguments[self.size :][: self.parameters]), self.size * self.width
        return values[:cut].reshape(self.size, -1), values[cut:].reshape(-1, self.reads)
