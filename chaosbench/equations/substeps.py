"""How finely a flow must be integrated, and whether it is stiff."""

from dataclasses import replace

import numpy as np

from chaosbench.dynamics.rollout import State
from chaosbench.equations.law import STIFF, Law
from chaosbench.typedefs import Array

_SUBSTEPS = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48)
_PLAIN_SUBSTEPS = 12  # the most, unless the law may be stiff
_UNSTABLE = 1e-3  # of a state's scale: an error that is left at the most substeps
_STIFF_TOLERANCES = (1e-6, 3e-3)


def accurate(law: Law, window: Array, drive: Array, scale: Array, share: float) -> Law:
    """With the fewest substeps that err from these states by that `share` of their `scale`."""
    if law.statement.is_map or law.statement.substeps:
        return law
    if not (defined := np.isfinite(law.rules_at(window, drive)).all(axis=1)).any():
        return law
    window, drive = window[defined], drive[defined]

    def step(count: int) -> Array:
        return replace(law, substeps=count).advance(State(window), drive)[0] / scale

    counts = [count for count in _SUBSTEPS if law.may_be_stiff or count <= _PLAIN_SUBSTEPS]
    for count in counts:
        errors = np.abs(step(count) - step(2 * count)).max(axis=1)
        errors = np.sort(np.nan_to_num(errors, nan=np.inf, posinf=np.inf))
        # A few may cross a kink, where more steps gain little, or leave the rule's domain.
        usual, rare = errors[int(0.95 * len(errors))], errors[int(0.99 * len(errors))]
        if usual <= share and rare < 20 * share:
            return replace(law, substeps=count)
    if law.may_be_stiff and not law.delays and not rare < _UNSTABLE:
        slopes = np.nan_to_num(law.rule.jacobian(law.arguments_of(window, drive), law.size))
        if np.linalg.eigvals(slopes).real.min() * law.dt < -counts[-1]:
            tolerance = np.clip(share, *_STIFF_TOLERANCES) * np.array([scale, 0 * scale + 1])
            return replace(law, substeps=STIFF, tolerance=tolerance)
    # Equations that blow up within a step gain nothing from more of them.
    return replace(law, substeps=counts[-1] if usual < 1 else _PLAIN_SUBSTEPS)
