"""The random-effects model: true effects are normal, and each has a normal or t likelihood."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from priorlens.core.distributions.normal import Normal
from priorlens.core.distributions.prior import Prior
from priorlens.core.experiments.moderated_t import (
    LinearFit,
    compute_moderated_contrast,
    fit_variance_prior,
)
from priorlens.core.hierarchy import lattice
from priorlens.core.hierarchy.compression import compress_normal_mixture
from priorlens.core.likelihoods.gaussian import Gaussian
from priorlens.core.likelihoods.student_t import StudentT
from priorlens.core.numerics.interpolation import interpolate_on_lattice
from priorlens.core.numerics.rows import Array

_POINTS_PER_CELL = 32
_MIN_STUDIES_TO_MODERATE = 30
_MAX_COMPARED_STUDIES = 3000
_PILOT_ITERATIONS = 4
_MIN_STUDIES_FOR_MEDIAN = 1000  # from here, their median is close enough to be the pilot
_MIN_STUDIES_TO_COMPRESS = 100


def fit_effect_hierarchy(
    data: Gaussian | StudentT, history: Gaussian | StudentT | None, scale: float | None
) -> Prior:
    """Each row's prior, from `history`, or else from the other rows of `data`.

    The hyperprior is flat on the mean, which is integrated analytically. On the between-study SD
    it is half-normal with this `scale`, or flat.
    """
    studies = _choose_standard_errors(history or data)
    se = np.broadcast_to(studies.se, studies.observation.shape)
    studies = replace(studies, se=se)  # sums over the studies need one term for each
    centre = studies.observation[se.argmin()]
    deviation = studies.observation - centre
    unit = min(np.sum(se**-2.0) ** -0.5, scale or np.inf)  # a smaller SD has no effect

    def evaluate_nodes(sum_rows: Callable[[Array], Array], points: Array) -> tuple[Array, Normal]:
        between_sd = unit * np.sinh(points.T)
        precision, offset = _fit_quadratics(studies, between_sd)
        total = sum_rows(precision)
        mean = sum_rows(precision * deviation) / total
        deviance = sum_rows(precision * deviation**2 + offset) - total * mean**2
        log_weights = np.log(np.cosh(points.T)) - 0.5 * (deviance + np.log(total))
        if scale:
            log_weights -= 0.5 * (between_sd / scale) ** 2
        return log_weights, Normal(centre + mean, np.sqrt(between_sd**2 + 1 / total))

    evaluate_priors = partial(evaluate_nodes, _sum_all_rows if history else _sum_other_rows)
    # Few studies leave a heavy tail, which the lattice must cover to give the variance.
    depth = 30.0 if len(se) < 12 else 17.0
    cells, step = lattice.build_lattice(evaluate_priors, data, 1, depth)
    nodes = evaluate_priors(((cells + 0.5) * step).T)

    def evaluate_log_density(indices: list[Array]) -> Array:
        points = (indices[0] + 0.5) * step
        return np.hstack([evaluate_nodes(_sum_all_rows, x.reshape(1, 1))[0] for x in points])

    fine = (
        np.unique(cells)[:, None] + (np.arange(_POINTS_PER_CELL) + 0.5) / _POINTS_PER_CELL
    ).ravel()
    interpolated = interpolate_on_lattice(evaluate_log_density, [fine - 0.5], np.inf)
    assert interpolated is not None
    mixture = lattice.prune_components(*nodes, data, depth)
    # Under a t likelihood each component costs a quadrature.
    if isinstance(data, StudentT) and len(se) >= _MIN_STUDIES_TO_COMPRESS:
        mixture = compress_normal_mixture(mixture)
    return Prior.from_hierarchy(
        mixture,
        lattice.summarize_between_sd(unit * np.sinh(fine * step), interpolated[0][0]),
    )


def _choose_standard_errors(studies: Gaussian | StudentT) -> Gaussian | StudentT:
    """The studies, with their SEs moderated as by limma if that predicts the estimates better.

    Where the true SEs are alike, a small estimated one is too small, and its study would look
    heterogeneous. SEs that a tool has already moderated predict better as they are.
    """
    if isinstance(studies, Gaussian) or len(studies.observation) < _MIN_STUDIES_TO_MODERATE:
        return studies
    estimates, se, df = np.broadcast_arrays(studies.observation, studies.se, studies.df)
    if np.isinf(df).any():
        return studies
    fit = LinearFit(estimates, np.ones(1), se**2, df, np.empty((len(se), 0)))
    moderated = StudentT(*compute_moderated_contrast(fit, fit_variance_prior(fit)))

    sample = slice(None, None, len(se) // _MAX_COMPARED_STUDIES + 1)
    between_sds = np.geomspace(np.median(se) / 10, np.median(se) + 2 * estimates.std(), 40)
    population = Normal(np.full(1, np.median(estimates)), between_sds[:, None])

    def maximize_log_likelihood(candidate: StudentT) -> float:
        return candidate.take(sample).log_marginal_likelihood(population).sum(axis=1).max()

    return max(studies, moderated, key=maximize_log_likelihood)


def _fit_quadratics(studies: Gaussian | StudentT, between_sd: Array) -> tuple[Array, Array]:
    """Each study's deviance in the mean μ, as precision · (estimate − μ)² + offset.

    This is exact for a normal likelihood. For a t it is the EM algorithm's bound, which has the
    exact value and slope at a pilot estimate of μ.
    """
    if isinstance(studies, Gaussian):
        precision = 1 / (studies.se**2 + between_sd**2)
        return precision, -np.log(precision)
    estimates = studies.observation
    pilot = np.full_like(between_sd, np.median(estimates))
    for _ in range(_PILOT_ITERATIONS if len(estimates) < _MIN_STUDIES_FOR_MEDIAN else 0):
        shares = studies.compute_component_shares(Normal(pilot, between_sd))
        pilot = _sum_all_rows(shares * estimates) / _sum_all_rows(shares)
    log_marginal, shares = studies.update_components(Normal(pilot, between_sd)).compute_marginal()
    precision = shares / between_sd**2
    return precision, -2 * log_marginal - precision * (estimates - pilot) ** 2


def _sum_other_rows(values: Array) -> Array:
    """Uses prefix and suffix sums, since the total less a dominant row would cancel."""
    sums = np.zeros_like(values)
    np.cumsum(values[:, :-1], axis=1, out=sums[:, 1:])
    sums[:, :-1] += np.cumsum(values[:, :0:-1], axis=1)[:, ::-1]
    return sums


def _sum_all_rows(values: Array) -> Array:
    return values.sum(axis=1, keepdims=True)
