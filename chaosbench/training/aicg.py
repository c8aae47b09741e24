"""Generalised degrees of freedom and AIC_g (Qiao et al. 2023, Eq. 7-10), as rows of aicg.csv.

With M the Jacobian of the fitted values by the weights, and λ the training penalty, the degrees of
freedom are the trace of M (MᵀM + λ)⁻¹ Mᵀ. As λ -> 0 that is the paper's trace, the rank of M.
"""

import numpy as np

from chaosbench.runtime.progress import track
from chaosbench.training.descent import Descent, Objective, trained_weights
from chaosbench.typedefs import Array, Config

_WORK = 1e11  # weights times rows, summed over all the passes that an estimate may take


def degrees_of_freedom(jacobian: Array, ridge: float) -> float:
    """Σ s² / (s² + λ) over the singular values s of `jacobian` [values, weights]."""
    squares = np.maximum(np.linalg.eigvalsh(jacobian.T @ jacobian), 0)
    if ridge < 1e-12 * squares.max():  # the small values matter, and squaring has lost them
        singular = np.linalg.svd(jacobian, compute_uv=False)
        squares = singular[singular > singular[0] * max(jacobian.shape) * np.finfo(float).eps] ** 2
    return float(np.sum(squares / (squares + ridge)))


def exact(jacobian: Array, rss: float, ridge: float) -> Config:
    values, parameters = jacobian.shape
    return _row(values, parameters, rss, degrees_of_freedom(jacobian, ridge), "exact")


def diverged(parameters: int) -> Config:
    return _row(1, parameters, np.nan, np.nan, "diverged")


def estimate(objective: Objective, trainer: Descent, rng: np.random.Generator) -> Config:
    """For a network too large for its Jacobian, by Hutchinson's random probes z.

    The trace is P - λ E[zᵀ (MᵀM + λ)⁻¹ z]. Conjugate gradients approach it from above, so an
    estimate that runs out of work is an upper bound. The network is left as it was.
    """
    import torch
    from scipy.sparse.linalg import LinearOperator, cg
    from torch.nn.utils import parameters_to_vector, vector_to_parameters

    network, examples = objective.network.double(), objective.draw(rng)
    trained = list(trained_weights(objective).values())
    weights = parameters_to_vector(trained).detach()
    blocks = examples.split(512)
    with torch.no_grad():
        residuals = [objective.residuals(block) for block in blocks]
    rows, size = sum(block.shape[1] for block in residuals), len(weights)
    rss = sum(block.square().sum().item() for block in residuals)
    ridge = trainer.ridge(rows, rss)

    def multiply(vector: Array) -> Array:
        direction, step = weights.new_tensor(vector), 1e-7 / np.linalg.norm(vector)
        vector_to_parameters(weights + step * direction, trained)
        total = ridge * direction
        for block, base in zip(blocks, residuals, strict=True):
            moved = objective.residuals(block)
            change = (moved.detach() - base) / step
            total += torch.cat([g.flatten() for g in torch.autograd.grad(moved, trained, change)])
        return total.cpu().numpy()

    probes = int(np.clip(20_000 / size, 1, 16))  # more weights average each probe's noise away
    passes = int(np.clip(_WORK / (probes * size * rows), 20, 400))
    operator = LinearOperator((size, size), multiply, dtype=float)
    traces, converged = [], True
    for _ in track(range(probes), "AIC_g"):
        probe = rng.choice([-1.0, 1.0], size)
        solution, unfinished = cg(operator, probe, rtol=0.02, maxiter=passes)
        traces.append(size - ridge * probe @ solution)
        converged &= not unfinished
    vector_to_parameters(weights, trained)
    network.float()
    values = rows * residuals[0].shape[2]
    method = "estimate" if converged else "estimated upper bound"
    return _row(values, size, rss, float(np.clip(np.mean(traces), 0, values)), method)


def _row(values: int, parameters: int, rss: float, freedom: float, method: str) -> Config:
    criterion = np.log(max(rss, 1e-300) / values) + 2 * freedom / values
    return {
        "parameters": parameters,
        "gdf": freedom,
        "rss": rss,
        "aicg": criterion,
        "gdf_method": method,
    }
