"""Closed-form least squares with a ridge penalty."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from copy import copy
from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np
from annotated_types import MinLen

from chaosbench.runtime.progress import setting
from chaosbench.runtime.threads import allowed_threads, blas
from chaosbench.typedefs import Array, NonNegative

BLOCK = 2048  # rows at a time
_WIDE = 600  # columns
_HIDING_RIDGE = 1e-9
_COMPLETING_RIDGE, _COMPLETING_PASSES, _COMPLETED = 1e-9, 30, 1e-6  # see `_completing`

Blocks = Iterable[tuple[Array, Array]]  # of features and their labels

_qr_threads: ContextVar[int | None] = ContextVar("qr_threads", default=None)


@dataclass(frozen=True)
class Ridge:
    """Where `ridge` is None, the model takes the one of the `ladder` that forecasts best."""

    ridge: NonNegative | None
    ladder: Annotated[list[NonNegative], MinLen(1)]


class LeastSquares:
    """Minimises mean(|features W - labels|²) + ridge |W|², from blocks of rows.

    It keeps only the R in the QR factorisation of [features, labels], so its memory does not grow
    with the rows. The normal equations would lose the digits that a long forecast depends on.
    They take half the work, though, so a wide problem uses them if it will be solved with a
    `least_ridge` that hides those digits anyway.
    """

    def __init__(self, blocks: Blocks, least_ridge: float = 0.0) -> None:
        self._normal = least_ridge >= _HIDING_RIDGE
        self.rows, self.factor = 0, np.zeros((0, 0))
        waiting: list[tuple[Array, Array]] = []
        for features, labels in blocks:
            self.width = features.shape[1]
            waiting.append((features, labels))
            # Tall batches, since merging their factors costs the cube of the width each time.
            if sum(len(block) for block, _ in waiting) >= 3 * self.width:
                self._absorb(waiting)
        if waiting:
            self._absorb(waiting)
        if self._normal and self.width > _WIDE:
            self.factor = _cholesky(self.factor)

    def _absorb(self, waiting: list[tuple[Array, Array]]) -> None:
        rows, columns = sum(len(block) for block, _ in waiting), self.width + waiting[0][1].shape[1]
        batch, at = np.zeros((max(rows, columns), columns), order="F"), 0
        while waiting:
            features, labels = waiting.pop(0)
            batch[at : at + len(labels), : self.width] = features
            batch[at : at + len(labels), self.width :] = labels
            at += len(labels)
        if self._normal and self.width > _WIDE:
            self.factor = _gram(batch) + self.factor if self.rows else _gram(batch)
        else:
            factor = np.tril(_factorise(batch)[:columns].T).T
            self.factor = _factorise(self.factor, factor) if self.rows else factor
        self.rows += rows

    @classmethod
    def of(cls, features: Array, labels: Array) -> Self:
        rows = [slice(at, at + BLOCK) for at in range(0, len(features), BLOCK)]
        return cls.of_measured(lambda: ((features[block], labels[block]) for block in rows))

    @classmethod
    def of_measured(cls, blocks: Callable[[], Blocks], least_ridge: float = 0.0) -> Self:
        """From labels that are NaN where nothing was measured. Each output is fitted to its own
        rows: a missing label is replaced by that fit's value for it, which leaves no residual."""
        ragged = False

        def zeroed() -> Blocks:
            nonlocal ragged
            for features, labels in labelled(blocks()):
                ragged |= bool((missing := np.isnan(labels)).any())
                yield features, np.where(missing, 0, labels)

        problem = cls(zeroed(), least_ridge)
        if not ragged:
            return problem
        weights = problem._completing(blocks)
        completed = ((f, np.where(np.isnan(y), f @ weights, y)) for f, y in labelled(blocks()))
        return cls(completed, least_ridge)

    def _completing(self, blocks: Callable[[], Blocks]) -> Array:
        """The W that solves (Fᵀ M F + n ridge) w = Fᵀ M y for each output y, where M keeps the rows
        on which y was measured. This problem has M = 1, and zeros for the missing labels. Its R
        preconditions conjugate gradients, so a few passes over the rows serve all the outputs."""
        from scipy.linalg import solve_triangular

        factor = self._penalised(_COMPLETING_RIDGE)
        triangle, residual = factor[: self.width, : self.width], factor[: self.width, self.width :]
        found, direction = np.zeros_like(residual), residual
        size = first = np.square(residual).sum(axis=0)
        for _ in range(_COMPLETING_PASSES):
            change = self._divided(direction, factor)
            lost = sum(f.T @ (np.isnan(y) * (f @ change)) for f, y in labelled(blocks()))
            image = direction - solve_triangular(triangle, lost, trans="T", check_finite=False)
            curvature = (direction * image).sum(axis=0)
            step = size / np.where(
                (curvature > 0) & (size > _COMPLETED**2 * first), curvature, np.inf
            )
            found, residual = found + step * direction, residual - step * image
            before, size = size, np.square(residual).sum(axis=0)
            if (size <= _COMPLETED**2 * first).all():
                break
            direction = residual + size / np.where(before > 0, before, np.inf) * direction
        return self._divided(found, factor)

    def joined(self, others: Sequence[Self], share: float) -> Self:
        """This problem and `others`, each of which weighs that `share` of it."""
        joint = copy(self)
        for other in others:
            below = np.asfortranarray(np.sqrt(share * self.rows / other.rows) * other.factor)
            joint.factor = _factorise(joint.factor.copy("F"), below)
        return joint

    def without(self, features: range) -> Self:
        """This problem, with no weight on those `features`."""
        fewer = copy(self)
        fewer.factor = self.factor.copy("F")
        fewer.factor[:, features] = 0
        return fewer

    def solve(self, ridge: float) -> Array:
        """W: [features, outputs]."""
        factor = self._penalised(ridge)
        return self._divided(factor[: self.width, self.width :], factor)

    def doubts(self, ridge: float, count: int) -> Array:
        """Random changes of W [features, count], each as large as the data leave open: R⁻¹ z for a
        standard normal z. The mean square of their effect on a row of features is its leverage."""
        draws = np.random.default_rng(0).normal(size=(self.width, count))
        return self._divided(draws, self._penalised(ridge))

    def _penalised(self, ridge: float) -> Array:
        width, penalty = self.width, np.zeros_like(self.factor, order="F")
        # The floor is the rounding error of standardised features, and makes any problem regular.
        penalty[range(width), range(width)] = np.sqrt(self.rows * max(ridge, 1e-28))
        return _factorise(self.factor.copy("F"), penalty)

    def _divided(self, columns: Array, factor: Array) -> Array:
        from scipy.linalg import solve_triangular

        found = solve_triangular(factor[: self.width, : self.width], columns, check_finite=False)
        return np.ascontiguousarray(found)  # as it will be when loaded, for the same rounding

    def error(self, weights: Array) -> float:
        """The mean squared norm of the residual."""
        residual = self.factor[:, : self.width] @ weights - self.factor[:, self.width :]
        return float(np.square(residual).sum() / self.rows)


def labelled(blocks: Blocks) -> Blocks:
    """Without the rows whose labels are all NaN."""
    for features, labels in blocks:
        if (kept := ~np.isnan(labels).all(axis=1)).all():
            yield features, labels
        elif kept.any():
            yield features[kept], labels[kept]


@contextmanager
def threads_for_qr() -> Iterator[None]:
    """Inside the block only wide factorisations use several threads.

    NumPy and SciPy each bring a BLAS, and the idle threads of one spin on the cores that the other
    needs: in turn, two threads each were slower than one.
    """
    allowed = _qr_threads.get() or allowed_threads()
    with setting(_qr_threads, allowed), blas().limit(limits=1):
        yield


def _factorise(matrix: Array, below: Array | None = None) -> Array:
    """The QR of a `matrix`, or of a triangular one with another `below` it. Overwrites both."""
    from scipy.linalg import lapack  # slow to import

    size = matrix.shape[1]
    panel = min(64 if size > _WIDE else 32, size)
    with blas().limit(limits=_qr_threads.get() if size > _WIDE else 1):
        if below is None:
            return lapack.dgeqrt(panel, matrix, overwrite_a=1)[0]
        return lapack.dtpqrt(size, panel, matrix, below, overwrite_a=1, overwrite_b=1)[0]


def _gram(matrix: Array) -> Array:
    """The upper triangle of matrixᵀ matrix."""
    from scipy.linalg.blas import dsyrk

    with blas().limit(limits=_qr_threads.get()):
        return dsyrk(1.0, matrix, trans=1)


def _cholesky(gram: Array) -> Array:
    from scipy.linalg import cholesky

    gram[np.diag_indices_from(gram)] += 2e-15 * np.trace(gram)  # above its rounding error
    with blas().limit(limits=_qr_threads.get()):
        return np.asfortranarray(cholesky(gram, overwrite_a=True, check_finite=False))
