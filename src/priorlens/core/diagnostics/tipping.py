"""Tipping points: the prior or standard error at which a claim's support changes."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from scipy.special import expit, ndtri

from priorlens.core.claim import Claim, to_probit
from priorlens.core.distributions.distribution import Distribution
from priorlens.core.distributions.mixture import Mixture
from priorlens.core.distributions.normal import Normal
from priorlens.core.distributions.prior import Prior
from priorlens.core.likelihoods.gaussian import Gaussian
from priorlens.core.likelihoods.likelihood import Likelihood
from priorlens.core.likelihoods.student_t import StudentT
from priorlens.core.numerics import roots
from priorlens.core.numerics.rows import Array, select_rows

# The probability need not be monotone in the weight, so the search descends this grid from 1.
_WEIGHT_GRID = (
    *(1.0, 0.999, 0.85, 0.7, 0.55, 0.42, 0.3, 0.2, 0.12, 0.06, 0.03, 0.01, 0.003),
    *(1e-3, 1e-4, 1e-5, 1e-6, 1e-8, 1e-10, 1e-12, 0.0),
)
_BOUND_SAFETY_FACTOR = 0.85
_MEAN_TOLERANCE = 1e-5
_SE_MULTIPLE_GRID = np.geomspace(1, 1000, 41)


def search_tipping_weight(
    get_posterior: Callable[[Array, Array], Distribution],
    claim: Claim,
    row_count: int,
    grid: Sequence[float] = _WEIGHT_GRID,
    tolerance: float = 1e-9,
) -> Array:
    """`get_posterior(weight, rows)` is those rows' posterior with the prior at that weight."""

    def compute_margin(weight: Array, rows: Array) -> Array:
        return claim.compute_margin(get_posterior(weight, rows).probability(claim.take(rows)))

    return roots.find_first_sign_change(compute_margin, row_count, grid, tolerance)


def find_count_tipping_weight(prior: Prior, likelihood: Likelihood, claim: Claim) -> Array:
    def get_posterior(weight: Array, rows: Array) -> Distribution:
        # A weight that all rows share keeps a shared prior shared, which is faster.
        weight = weight if np.ptp(weight) else weight[:1]
        return likelihood.take(rows).get_posterior(prior.take(rows).apply_power(weight))

    return search_tipping_weight(get_posterior, claim, len(likelihood.estimate))


def find_effect_tipping_weight(prior: Prior, likelihood: Likelihood, claim: Claim) -> Array:
    """The tipping weight under a location-scale prior. Rows that cannot flip are not searched."""
    normal = prior.single_normal
    if normal and isinstance(likelihood, Gaussian) and not claim.is_two_sided_region:
        return _solve_tipping_weight(normal, likelihood, claim)
    weights = np.full(len(likelihood.estimate), np.nan)
    rows = np.flatnonzero(~_flag_never_supported(prior, likelihood, claim))
    mixture, likelihood, claim = prior.mixture.take(rows), likelihood.take(rows), claim.take(rows)
    if not len(rows):
        return weights
    centre, scale = mixture.components.compute_centre_and_scale()
    se = likelihood.get_sampling_range(claim.boundary)[2]
    total_distance = np.abs(likelihood.estimate - centre) + np.abs(claim.boundary - centre) + se
    data_margin = claim.compute_margin(likelihood.get_data_view().probability(claim))
    # Below this weight the prior is nearly flat, and the margin is near the data view's.
    flat_weight = (
        (scale**2 / (total_distance * se)).min(axis=0) * np.minimum(np.abs(data_margin), 1) / 10
    )
    is_supported = likelihood.update(mixture).probability(claim) > claim.level
    flat_weight = np.where(is_supported == (data_margin > 0), np.minimum(flat_weight, 0.01), 0)

    def compute_margin(weight: Array, index: Array) -> Array:
        margin, is_informative = data_margin[index], weight > flat_weight[index]
        if len(index := index[is_informative]):
            discounted = mixture.take(index).apply_power(weight[is_informative])
            probability = likelihood.take(index).update(discounted).probability(claim.take(index))
            margin[is_informative] = claim.compute_margin(probability)
        return margin

    weights[rows] = roots.find_first_sign_change(compute_margin, len(rows), _WEIGHT_GRID)
    return weights


def _flag_never_supported(prior: Prior, likelihood: Likelihood, claim: Claim) -> Array:
    """True where no weight from 0 to 1 supports the claim.

    With normal densities, the posterior's normal score is at most the hypotenuse of the data's and
    the prior's, each counted only if positive. `_BOUND_SAFETY_FACTOR` allows for other shapes.
    """
    data_view, bound = likelihood.get_data_view(), np.full(1, np.inf)
    centre, scale = prior.mixture.components.compute_centre_and_scale()
    for one_sided in claim.split_one_sided():
        data_z = to_probit(data_view.probability(one_sided))
        prior_z = (one_sided.side * (centre - one_sided.boundary) / scale).max(axis=0)
        bound = np.minimum(bound, np.hypot(np.maximum(data_z, 0), np.maximum(prior_z, 0)))
    return bound < _BOUND_SAFETY_FACTOR * ndtri(claim.level) - 0.1


def _solve_tipping_weight(prior: Normal, likelihood: Gaussian, claim: Claim) -> Array:
    """With u = √(1 + w·se²/sd²), a one-sided claim flips where b·u² − c·u + (a − b) = 0."""
    precision_ratio = (likelihood.se / prior.sd) ** 2
    a = claim.side * (likelihood.observation - claim.boundary) / likelihood.se
    b = claim.side * (prior.mean - claim.boundary) / likelihood.se
    c = ndtri(claim.level)
    half_sum = (c + np.sqrt(c**2 - 4 * b * (a - b))) / 2
    largest = np.full(1, np.nan)
    for root in (half_sum / b, (a - b) / half_sum):
        weight = (root**2 - 1) / precision_ratio
        largest = np.fmax(largest, np.where((root >= 1) & (weight < 1), weight, np.nan))
    return largest


def find_tipping_mean(prior: Normal, likelihood: Likelihood, claim: Claim) -> Array:
    """The prior mean at which a one-sided claim flips. Its probability is monotone in the mean."""
    se = likelihood.get_sampling_range(claim.boundary)[2]
    precision_ratio = (se / prior.sd) ** 2
    required = claim.side * ndtri(claim.level) * se * np.sqrt(1 + precision_ratio)
    offset = (required - (likelihood.estimate - claim.boundary)) / precision_ratio
    mean = np.where(np.isfinite(offset), claim.boundary + offset, np.nan)
    if isinstance(likelihood, Gaussian):
        return mean
    # Other likelihoods have heavier tails, so a prior a few SDs from the boundary outweighs them.
    start, sd, side = np.broadcast_arrays(
        claim.boundary + np.clip(offset, -5 * prior.sd, 5 * prior.sd), prior.sd, claim.side
    )
    rows, compute_margin = (
        np.flatnonzero(~np.isnan(mean)),
        _make_mean_margin(prior, likelihood, claim),
    )
    mean[rows] = roots.find_increasing_root(
        lambda mean, index: side[rows[index]] * compute_margin(mean, rows[index]),
        start[rows],
        sd[rows],
        tolerance=_MEAN_TOLERANCE,
    )
    return mean


def _make_mean_margin(prior: Normal, likelihood: Likelihood, claim: Claim) -> roots.RowFunction:
    def compute_margin(mean: Array, rows: Array) -> Array:
        shifted = Mixture.from_family(Normal(mean, select_rows(prior.sd, rows)))
        return claim.compute_margin(
            likelihood.take(rows).update(shifted).probability(claim.take(rows))
        )

    return compute_margin


def solve_mixture_weight(
    probabilities: Sequence[Array], log_marginals: Sequence[Array], level: float
) -> Array:
    """The prior weight of the first of two parts at which the claim's probability is `level`.

    The arguments are each part's posterior probability of the claim and log marginal likelihood.
    """
    first, second = (probability - level for probability in probabilities)
    return expit(np.log(-second / first) + log_marginals[1] - log_marginals[0])


def find_se_multiple(prior: Prior, likelihood: Gaussian | StudentT, claim: Claim) -> float | None:
    """For one row: the multiple of the SE, nearest to 1 and within 1000-fold, that flips it."""

    def compute_margin(multiple: Array, rows: Array | None = None) -> Array:
        scaled = replace(likelihood, se=likelihood.se * multiple)
        return claim.compute_margin(scaled.get_posterior(prior).probability(claim))

    grids = np.stack([_SE_MULTIPLE_GRID, 1 / _SE_MULTIPLE_GRID])
    is_supported = compute_margin(grids.ravel()).reshape(grids.shape) > 0
    steps, directions = np.nonzero((is_supported != is_supported[0, 0]).T)
    if not len(steps):
        return None
    # A fine grid over the bracket gives the two digits that the documents print.
    grid = grids[directions[0]]
    fine = np.geomspace(grid[steps[0] - 1], grid[steps[0]], 400)
    return float(fine[np.argmax((compute_margin(fine) > 0) != is_supported[0, 0])])
