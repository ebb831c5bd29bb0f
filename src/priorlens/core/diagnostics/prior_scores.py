"""The permutation test's scores for continuous priors."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from priorlens.core.diagnostics.permutation import run_permutation_test
from priorlens.core.distributions.family import Family
from priorlens.core.distributions.normal import Normal
from priorlens.core.distributions.point_mass import NULL_VALUE
from priorlens.core.distributions.prior import Prior
from priorlens.core.distributions.student_t import LocationScaleT
from priorlens.core.likelihoods.likelihood import Likelihood
from priorlens.core.likelihoods.student_t import StudentT
from priorlens.core.numerics.rows import Array, logsumexp, select_rows
from priorlens.results.analyses import PermutationTest


def permute_priors(prior: Prior, likelihood: Likelihood, row_count: int) -> PermutationTest | None:
    if not prior.is_proper.all():
        return None
    flipped = None
    if isinstance(components := prior.mixture.components, Normal | LocationScaleT):
        negated = prior.with_components(replace(components, mean=-components.mean))
        flipped = partial(_make_score, negated, likelihood)
    return run_permutation_test(partial(_make_score, prior, likelihood), flipped, row_count)


def _make_score(prior: Prior, likelihood: Likelihood, rows: Array) -> Callable[[Array], Array]:
    likelihood = likelihood.take(rows)

    def score_priors(prior_rows: Array) -> Array:
        mixture = prior.mixture.take(prior_rows)
        score = logsumexp(mixture.log_weights + _score_components(likelihood, mixture.components))
        if prior.null_probability is None:
            return score
        probability = select_rows(prior.null_probability, prior_rows)
        null_score = np.log(probability) + likelihood.log_likelihood(NULL_VALUE)
        return np.logaddexp(null_score, np.log1p(-probability) + score)

    return score_priors


def _score_components(likelihood: Likelihood, components: Family) -> Array:
    """The log marginal likelihood. For a t, Satterthwaite's approximation avoids a quadrature."""
    if not isinstance(likelihood, StudentT):
        return likelihood.log_marginal_likelihood(components)
    prior = LocationScaleT.require(components)
    variance = likelihood.se**2 + prior.scale**2
    share = likelihood.se**2 / variance
    df = 1 / (share**2 / likelihood.df + (1 - share) ** 2 / prior.df)
    return LocationScaleT(prior.mean, np.sqrt(variance), df).logpdf(likelihood.observation)
