"""Levenberg-Marquardt in float64, with a weight penalty set by the evidence."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from chaosbench.typedefs import Array, Epochs, NonNegative, Positive

_EVIDENCE_EVERY = 5  # iterations
_PROBE = 0.1  # of a step, to measure the curvature along it


@dataclass(frozen=True, kw_only=True)
class LevenbergMarquardt:
    """Minimises RSS + λ |w|² in up to `epochs` iterations. Where that is None, there are as many
    as `work` multiplications allow, from 20 to `most_epochs`.

    Where `penalty` is None, λ follows MacKay's (1992) evidence update, λ = γ RSS / ((N - γ) |w|²)
    with γ the degrees of freedom. Steps have Transtrum and Sethna's (2012) geodesic correction,
    which follows the curved valleys that a network's error has.
    """

    epochs: Epochs | None
    most_epochs: Epochs
    work: Positive
    penalty: NonNegative | None

    def shortened(self) -> Self:
        """For trials, whose results are only compared with each other."""
        return replace(self, most_epochs=max(20, self.most_epochs // 3), work=self.work / 3)

    def solve(
        self, residuals: Callable[[Array], Array], jacobian: Callable[[Array], Array], start: Array
    ) -> tuple[Array, float, list[dict[str, float]]]:
        """The weights, λ, and a row per iteration, whose `lr` is the inverse of the damping."""
        from scipy.linalg import lapack

        weights, residual, log = start, residuals(start), []
        rows, size = len(residual), len(start)
        affordable = int(np.clip(self.work / (rows * size**2), 20, self.most_epochs))
        ridge = 1e-2 if self.penalty is None else self.penalty
        damping, identity = 1.0, np.eye(size)
        for epoch in range(self.epochs or affordable):
            slopes = jacobian(weights)
            gram = slopes.T @ slopes
            if self.penalty is None and epoch and epoch % _EVIDENCE_EVERY == 0:
                factor, failed = lapack.dpotrf(gram + ridge * identity, clean=True)
                if not failed:
                    freedom = size - ridge * np.square(lapack.dtrtri(factor)[0]).sum()
                    freedom = np.clip(freedom, 1, rows - 1)
                    noise = residual @ residual / (rows - freedom)
                    ridge = float(np.clip(freedom * noise / (weights @ weights), 1e-30, 1e10))
            cost = residual @ residual + ridge * weights @ weights
            gradient = residual @ slopes + ridge * weights
            while damping < 1e12:
                factor, failed = lapack.dpotrf(gram + (ridge + damping) * identity, clean=False)
                if not failed:
                    step = -lapack.dpotrs(factor, gradient)[0]
                    bend = (residuals(weights + _PROBE * step) - residual) / _PROBE - slopes @ step
                    trial = weights + step - lapack.dpotrs(factor, bend @ slopes / _PROBE)[0]
                    attempt = residuals(trial)
                    if attempt @ attempt + ridge * trial @ trial < cost:
                        break
                damping *= 2.5
            else:
                break  # no step lowers the cost
            weights, residual, damping = trial, attempt, max(damping / 3, 1e-18)
            log.append({"epoch": epoch + 1, "loss": residual @ residual / rows, "lr": 1 / damping})
        return weights, ridge, log
