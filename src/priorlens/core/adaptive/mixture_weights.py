"""Maximum-likelihood weights of a mixture with fixed components.

The problem is convex: minimise −Σᵢ wᵢ log(Σₖ xₖ Lₖᵢ) / Σᵢ wᵢ + Σₖ xₖ over x ≥ 0, whose solution
sums to 1. It is solved by sequential quadratic programming, which leaves most weights at exactly 0.
"""

import numpy as np

from priorlens.core.numerics.rows import Array
from priorlens.errors import NumericalError

_GRADIENT_TOLERANCE = 1e-9
_MAX_ITERATIONS = 200
_EM_ITERATIONS = 5
_CHUNK_SIZE = 4096


def fit_mixture_weights(
    likelihoods: Array, row_weights: Array, initial_weights: Array | None = None
) -> Array:
    """`likelihoods` has shape (components, rows), with each row scaled to a maximum near 1."""
    shares = row_weights / row_weights.sum()
    weights = np.full(len(likelihoods), 1 / len(likelihoods))
    if initial_weights is None:
        for _ in range(_EM_ITERATIONS):
            weights = weights * (likelihoods @ (shares / (weights @ likelihoods)))
    else:
        # The uniform part keeps every row's density positive.
        weights = initial_weights + 1e-6 * weights
    density = weights @ likelihoods
    for _ in range(_MAX_ITERATIONS):
        gradient = 1 - likelihoods @ (shares / density)
        if np.abs(np.minimum(gradient, weights * 1e9)).max() < _GRADIENT_TOLERANCE:
            break
        hessian = _compute_gram_matrix(likelihoods, np.sqrt(shares) / density)
        target = _solve_nonnegative_quadratic(hessian, gradient, weights)
        direction = target - weights
        relative_change = direction @ likelihoods / density
        step = _find_step_size(relative_change, shares, direction.sum(), gradient @ direction)
        if not step:
            break
        weights = target if step == 1 else weights + step * direction
        density = weights @ likelihoods
    else:
        raise NumericalError(f"mixture weights did not converge in {_MAX_ITERATIONS} iterations")
    return weights / weights.sum()


def _compute_gram_matrix(matrix: Array, column_scales: Array) -> Array:
    """In chunks that fit the cache."""
    gram = np.zeros((len(matrix), len(matrix)))
    for start in range(0, len(column_scales), _CHUNK_SIZE):
        columns = slice(start, start + _CHUNK_SIZE)
        scaled = matrix[:, columns] * column_scales[columns]
        gram += scaled @ scaled.T
    return gram


def _find_step_size(
    relative_change: Array, shares: Array, weight_change: float, slope: float
) -> float:
    """Backtracks to a sufficient decrease. Returns 0 if rounding hides any further decrease."""
    # Newton's method only doubles a density that is too small, so none may fall below a tenth.
    step = min(1.0, 0.9 / max(-relative_change.min(), 0.9))
    while slope < 0 and step > 1e-10:
        if step * weight_change - shares @ np.log1p(step * relative_change) <= 0.01 * step * slope:
            return step
        step /= 2
    return 0.0


def _solve_nonnegative_quadratic(hessian: Array, gradient: Array, origin: Array) -> Array:
    """Minimises g·d + d·H·d / 2 over x = origin + d ≥ 0, by Lawson and Hanson's active set."""
    # Neighbouring components are nearly collinear, so the diagonal is regularised.
    hessian = hessian + np.diag(1e-10 * np.diag(hessian) + 1e-14)
    linear = gradient - hessian @ origin
    solution, is_free = origin.copy(), origin > 0
    for _ in range(10 * len(origin) + 10):
        candidate = np.zeros_like(solution)
        candidate[is_free] = np.linalg.solve(hessian[np.ix_(is_free, is_free)], -linear[is_free])
        if len(blocking := np.flatnonzero(candidate < 0)):
            fractions = solution[blocking] / (solution[blocking] - candidate[blocking])
            solution = np.maximum(solution + fractions.min() * (candidate - solution), 0)
            is_free[blocking[fractions.argmin()]] = False
            continue
        solution = candidate
        multipliers = np.where(is_free, 0, hessian @ solution + linear)
        if multipliers.min() > -_GRADIENT_TOLERANCE / 10:
            break
        is_free[multipliers.argmin()] = True
    return solution
