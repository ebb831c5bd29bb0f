"""Under a prior that all rows share, an outcome is a smooth function of a row's SE and df."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from priorlens.core.claim import Claim
from priorlens.core.distributions.prior import Prior
from priorlens.core.likelihoods.gaussian import Gaussian
from priorlens.core.likelihoods.student_t import StudentT
from priorlens.core.numerics.interpolation import interpolate_on_lattice
from priorlens.core.numerics.rows import Array, count_rows

_LOG_SE_STEP = 1 / 24
_LOG_DF_STEP = 1 / 10
_MIN_ROWS = 100


def interpolate_over_se[L: (Gaussian, StudentT)](
    function: Callable[[Prior, L, Claim], Array],
    prior: Prior,
    likelihood: L,
    claim: Claim,
    tolerance: float,
) -> Array:
    """`function(prior, likelihood, claim)`, interpolated in the rows where that is accurate.

    `function` must not depend on the observation, and returns an array of shape (outputs, rows).
    """
    row_count = len(likelihood.observation)
    if count_rows(prior) > 1 or row_count < _MIN_ROWS:
        return function(prior, likelihood, claim)
    sides, results = np.broadcast_to(claim.side, row_count), None
    for side in (-1, 1):
        if len(rows := np.flatnonzero(sides == side)):
            values = _interpolate_side(
                function, prior, likelihood.take(rows), claim.with_side(side), tolerance
            )
            results = np.empty((len(values), row_count)) if results is None else results
            results[:, rows] = values
    assert results is not None
    return results


def _interpolate_side[L: (Gaussian, StudentT)](
    function: Callable[[Prior, L, Claim], Array],
    prior: Prior,
    likelihood: L,
    claim: Claim,
    tolerance: float,
) -> Array:
    row_count, template = len(likelihood.observation), likelihood.take(slice(1))
    steps = {"se": _LOG_SE_STEP} | (
        {"df": _LOG_DF_STEP} if isinstance(likelihood, StudentT) else {}
    )
    steps = {name: step for name, step in steps.items() if np.ptp(getattr(likelihood, name)) > 0}
    if not steps:
        return function(prior, template, claim).repeat(row_count, axis=1)

    def evaluate_points(points: list[Array]) -> Array:
        fields = {
            name: np.exp(step * x) for (name, step), x in zip(steps.items(), points, strict=True)
        }
        return function(
            prior, replace(template, observation=np.zeros(len(points[0])), **fields), claim
        )

    coordinates = [np.log(getattr(likelihood, name)) / step for name, step in steps.items()]
    if (interpolated := interpolate_on_lattice(evaluate_points, coordinates, tolerance)) is None:
        return function(prior, likelihood, claim)
    values, is_accurate = interpolated
    if len(rows := np.flatnonzero(~is_accurate)):
        values[:, rows] = function(prior, likelihood.take(rows), claim)
    return values
