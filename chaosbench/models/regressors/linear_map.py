"""A linear map of features, which may be tethered to a tamer one."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from chaosbench.typedefs import Array, Arrays


@dataclass(frozen=True, eq=False)
class LinearMap:
    """`weights` is [width, dim], or [copies, width, dim] for that many equal parts of a batch.

    A `tether` holds other weights, the anchor's, and in a last row how far the outputs of the two
    may differ. Its `doubts` [width, count] mark the features f that are known: |f doubts| ≤ 1.
    Where either fails, the output is the anchor's. `cure` says what was done to steady the weights.

    `variants` [count, width, dim] are changes of the weights, as large as the data leave open.
    They may read further features. One whose output leaves any `limits` [2, dim] is lost.
    """

    weights: Array
    tether: Array = field(default_factory=lambda: np.zeros((0, 0)))
    doubts: Array = field(default_factory=lambda: np.zeros((0, 0)))
    cure: str | None = None
    variants: Array | None = None
    limits: Array | None = None

    def __call__(self, features: Array) -> Array:
        width, dim = self.weights.shape[-2:]
        copies = len(self.weights) if self.weights.ndim == 3 else 1
        outputs = (features.reshape(copies, -1, width) @ self.weights).reshape(-1, dim)
        if self.tether.size:
            features = features[:, : len(self.tether) - 1]
            tame = features @ self.tether[:-1]
            known = (np.abs(outputs - tame) <= self.tether[-1]).all(axis=1)
            known &= np.square(features @ self.doubts).sum(axis=1) <= 1
            outputs = np.where(known[:, None], outputs, tame)
        if self.limits is None or copies == 1:
            return outputs
        return np.where(outputs.clip(*self.limits) == outputs, outputs, np.nan)

    def varied(self, copies: int, gain: float) -> Self:
        """With other weights for each of the `copies`, in opposite pairs."""
        if self.variants is None:
            return self
        pairs = np.stack([self.variants, -self.variants], axis=1)
        changes = np.resize(pairs, (copies, *pairs.shape[2:]))
        changes[copies - copies % 2 :] = 0
        changes *= gain
        changes[:, : len(self.weights)] += self.weights
        return replace(self, weights=changes)

    def state(self) -> Arrays:
        state = {"weights": self.weights, "tether": self.tether, "doubts": self.doubts}
        more = {"variants": self.variants, "limits": self.limits}
        return state | {key: value for key, value in more.items() if value is not None}

    @classmethod
    def restored(cls, state: Arrays) -> Self:
        more = state.get("variants"), state.get("limits")
        return cls(state["weights"], state["tether"], state["doubts"], None, *more)
