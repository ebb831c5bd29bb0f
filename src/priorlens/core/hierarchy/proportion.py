"""The beta-binomial model, on a lattice over the population's dispersion and mean."""

from functools import partial

import numpy as np
from scipy.special import expit, log_expit

from priorlens.core.distributions.beta import Beta
from priorlens.core.distributions.mixture import Mixture
from priorlens.core.distributions.prior import BetweenStudySd, Prior
from priorlens.core.hierarchy import lattice
from priorlens.core.likelihoods.binomial import Binomial
from priorlens.core.numerics.rows import Array, logsumexp

_DEPTH = 13.0
_MIN_STUDIES_TO_MERGE = 100
_MAX_SKEWNESS_ERROR = 2e-3  # moves a probability by about 1e-4
_MAX_SUMMARY_ELEMENTS = 1_000_000


def fit_proportion_hierarchy(data: Binomial, history: Binomial | None) -> Prior:
    """Each row's prior, from `history`, or else from the other rows of `data`.

    The hyperprior is p(α, β) ∝ (α + β)^(−5/2), which is flat on the mean and on (α + β)^(−1/2).
    """
    data, rows, counts = _find_unique_rows(data)
    studies, _, counts = _find_unique_rows(history) if history else (data, rows, counts)
    events, trials = counts @ studies.observation + 0.5, counts @ studies.trials + 1
    centre = np.log(events / (trials - events))
    width = 2 * np.sqrt(1 / events + 1 / (trials - events))

    def evaluate_nodes(leave_one_out: bool, points: Array) -> tuple[Array, Beta]:
        dispersion, location = points[:, :, None]
        log_odds = np.clip(centre + width * np.sinh(location), -200, 200)
        size = trials / np.sinh(dispersion) ** 2
        population = Beta(size * expit(log_odds), size * expit(-log_odds))
        log_jacobian = np.log(np.cosh(dispersion) * np.cosh(location))
        log_hyperprior = log_jacobian + log_expit(log_odds) + log_expit(-log_odds)
        by_study = studies.log_marginal_likelihood(population)
        log_joint = log_hyperprior + (by_study * counts).sum(axis=1, keepdims=True)
        return log_joint - by_study if leave_one_out else log_joint, population

    evaluate_priors = partial(evaluate_nodes, history is None)
    cells, step = lattice.build_lattice(evaluate_priors, data, 2, _DEPTH)
    points = ((cells + 0.5) * step).T
    log_weights, betas = evaluate_priors(points)
    is_large = counts.sum() >= _MIN_STUDIES_TO_MERGE
    nodes = _merge_by_dispersion(cells[:, 0], log_weights, betas) if is_large else None
    if nodes is None:
        # Betas narrower than their cells would alias, so those cells are subdivided.
        spacing = width * np.cosh(points[1]) * step[1] / betas.get_link_mode_and_sd()[1][:, 0]
        mass, level = np.exp(log_weights - log_weights.max(axis=0)).max(axis=1), cells[:, 0]
        mean_spacing = np.bincount(level, mass * spacing) / np.bincount(level, mass + 1e-300)
        part_counts = np.ceil(np.clip(mean_spacing[level] / 1.2, 1, 16)).astype(int)
        log_weights, betas = evaluate_priors(_subdivide(points, step, 1, part_counts))
        nodes = log_weights - np.log(part_counts.repeat(part_counts))[:, None], betas
    mixture = lattice.prune_components(*nodes, data, _DEPTH)
    between_sd = _summarize_population_sd(partial(evaluate_nodes, False), points, step, len(counts))
    return Prior.from_hierarchy(mixture.take(rows), between_sd)


def _subdivide(points: Array, step: Array, dimension: int, part_counts: Array) -> Array:
    """The midpoints of each cell's `part_counts` equal parts along `dimension`."""
    points, divisor = points.repeat(part_counts, axis=1), part_counts.repeat(part_counts)
    part_index = np.arange(len(divisor)) - (part_counts.cumsum() - part_counts).repeat(part_counts)
    points[dimension] += ((part_index + 0.5) / divisor - 0.5) * step[dimension]
    return points


def _summarize_population_sd(
    evaluate_nodes: lattice.NodeFunction, points: Array, step: Array, study_count: int
) -> BetweenStudySd:
    part_counts = np.clip(_MAX_SUMMARY_ELEMENTS // (points.shape[1] * study_count), 1, 8)
    log_weights, betas = evaluate_nodes(
        _subdivide(points, step, 0, np.full(points.shape[1], part_counts))
    )
    return lattice.summarize_between_sd(betas.compute_moments()[1][:, 0], log_weights[:, 0])


def _find_unique_rows(binomial: Binomial) -> tuple[Binomial, Array, Array]:
    """The distinct rows, each row's index among them, and how often each occurs."""
    pairs, rows, counts = np.unique(
        binomial.observation + 1j * binomial.trials, return_inverse=True, return_counts=True
    )
    return Binomial(pairs.real.copy(), pairs.imag.copy()), rows, counts


def _merge_by_dispersion(
    levels: Array, log_weights: Array, betas: Beta
) -> tuple[Array, Beta] | None:
    """With many studies, the betas of one dispersion level add up to nearly one beta.

    Two moments are matched. Returns None if the third then differs too much.
    """

    def compute_third_moment(mean: Array, size: Array) -> Array:
        return 2 * mean * (1 - mean) * (1 - 2 * mean) / ((size + 1) * (size + 2))

    merged = []
    for in_group in (levels == level for level in np.unique(levels)):
        group = Beta(betas.alpha[in_group], betas.beta[in_group])
        mixture = Mixture.from_log_weights(log_weights[in_group], group)
        (mean, sd), (means, sds) = mixture.compute_moments(), group.compute_moments()
        size, offsets = mean * (1 - mean) / sd**2 - 1, means - mean
        component_third = compute_third_moment(means, group.compute_sample_size())
        third = mixture.average(component_third + offsets * (3 * sds**2 + offsets**2))
        error = np.abs(third - compute_third_moment(mean, size)) / sd**3
        merged.append(np.broadcast_arrays(logsumexp(log_weights[in_group]), mean, size, error))
    log_weights, mean, size, error = np.stack(merged, axis=1)
    mean_error = (np.exp(log_weights - logsumexp(log_weights)) * error).sum(axis=0)
    is_accurate = mean_error.max() < _MAX_SKEWNESS_ERROR
    return (log_weights, Beta.from_size(mean, size)) if is_accurate else None
