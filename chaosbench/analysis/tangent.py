"""The largest Lyapunov exponent of a delay map, from its Jacobians along a given trajectory."""

from collections.abc import Callable

import numpy as np

from chaosbench.typedefs import Array


def tangent_growth(
    tangent: Callable[[int, Array], Array], steps: int, shape: tuple[int, ...]
) -> Array:
    """The log growth of a small change at each step, for several maps at once: [steps, maps].

    `tangent(now, change)` maps a change of the window [maps, memory, dim], which is `shape`, to
    the change of the next sample [maps, dim]. The state is the whole window, so the result holds
    for any delay; the companion matrix of Qiao et al. (2023, Eq. 43) holds for delay 1 alone. The
    first tenth of the steps, in which the change turns to the fastest direction, is left out.
    """
    change = np.broadcast_to(np.random.default_rng(0).normal(size=shape[1:]), shape)
    growth = np.empty((steps, shape[0]))
    with np.errstate(all="ignore"):
        for now in range(steps):
            change = np.concatenate([change[:, 1:], tangent(now, change)[:, None]], axis=1)
            size = np.maximum(np.sqrt(np.einsum("kmd,kmd->k", change, change)), 1e-150)
            change /= size[:, None, None]
            growth[now] = np.log(size)
    return growth[max(1, steps // 10) :]
