"""The largest Lyapunov exponent of a map that can be called."""

from collections.abc import Callable

import numpy as np

from chaosbench.typedefs import Array


def separation_rate(
    step: Callable[[Array], Array], states: Array, steps: int, rng: np.random.Generator
) -> float:
    """Mean growth per step of the log distance between twin trajectories (Benettin's method).

    `step` maps [batch, memory, dim] to [batch, dim], and `states` are such histories on the
    attractor. The first fifth of the steps lets the separation turn to the fastest direction.
    """
    pairs, size = len(states), 1e-7 * (states.std() or 1.0)
    # States taken from one trajectory would all retrace it, and add nothing to the average.
    states = states + 1e3 * size * rng.normal(size=states.shape)
    gap = rng.normal(size=states.shape)
    growth = np.empty((steps, pairs))
    for now in range(steps):
        both = np.concatenate([states, states + gap * (size / _norm(gap))[:, None, None]])
        both = np.concatenate([both[:, 1:], step(both)[:, None]], axis=1)
        states, gap = both[:pairs], both[pairs:] - both[:pairs]
        growth[now] = np.log(_norm(gap) / size)
    return float(growth[steps // 5 :].mean())


def _norm(gap: Array) -> Array:
    # Twins on a stable orbit can merge exactly.
    return np.maximum(np.sqrt(np.einsum("bmd,bmd->b", gap, gap)), 1e-25)
