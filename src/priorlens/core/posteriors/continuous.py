"""Studies of a continuous parameter."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

from priorlens.core.claim import Claim
from priorlens.core.diagnostics import tipping
from priorlens.core.diagnostics.alternatives import build_default_priors, multiply_scale
from priorlens.core.diagnostics.conflict import compute_predictive_p
from priorlens.core.diagnostics.prior_scores import permute_priors
from priorlens.core.diagnostics.sample_size import compute_effective_sample_size
from priorlens.core.distributions.distribution import ContinuousDistribution, Distribution
from priorlens.core.distributions.family import Family
from priorlens.core.distributions.mixture import Mixture
from priorlens.core.distributions.normal import Normal
from priorlens.core.distributions.point_mass import (
    NULL_VALUE,
    PointMassMixture,
    compute_false_sign_rate,
)
from priorlens.core.distributions.prior import Prior
from priorlens.core.distributions.student_t import LocationScaleT
from priorlens.core.likelihoods.gaussian import Gaussian
from priorlens.core.likelihoods.likelihood import Likelihood
from priorlens.core.likelihoods.student_t import StudentT
from priorlens.core.numerics.rows import Array, Columns, logsumexp, to_scalar
from priorlens.core.outcomes.error_rates import compute_outcome_columns, compute_power
from priorlens.core.posteriors.study import AlternativePosterior, Study, Views
from priorlens.results.alternative import Alternative
from priorlens.results.analyses import PermutationTest
from priorlens.results.details import Curves, RowDiagnostics
from priorlens.results.prior_part import PriorPart
from priorlens.results.rules import Rules

_T_ROW_COST = 12
_MAX_ROW_COST = 256
_SCALE_MULTIPLES = 2.0 ** (np.arange(-24, 25) / 8)


def compute_log_likelihood_ratio(
    claim: Claim, estimate: Array, log_relative_likelihood: Callable[[Array], Array]
) -> Array:
    """A unimodal likelihood's maximum on the side without the estimate is at the boundary."""
    magnitude = np.maximum(-log_relative_likelihood(claim.get_nearest_boundary(estimate)), 0)
    return np.where(claim.contains(estimate), magnitude, -magnitude)


@dataclass(frozen=True, eq=False, repr=False)
class LikelihoodStudy(Study):
    """The results that depend on the likelihood alone."""

    likelihood: Likelihood

    @property
    def reference_prior(self) -> str:
        return self.likelihood.reference_prior

    def log_likelihood_ratio(self, claim: Claim) -> Array:
        likelihood = self.likelihood
        return compute_log_likelihood_ratio(
            claim, likelihood.estimate, likelihood.log_relative_likelihood
        )

    def compute_columns(self, views: Views, claim: Claim | None, rules: Rules) -> Columns:
        columns = {"data_estimate": self.likelihood.estimate}
        if isinstance(likelihood := self.likelihood, StudentT):
            # The data view's SD exceeds the SE, and is infinite up to 2 degrees of freedom.
            columns |= {
                "data_se": likelihood.se,
                "data_df": np.where(np.isinf(likelihood.df), np.nan, likelihood.df),
            }
        return columns

    def compute_relative_likelihood(self, theta: Array) -> Array:
        return np.exp(self.likelihood.log_relative_likelihood(theta))

    def compute_detail(self, claim: Claim | None, rules: Rules, in_depth: bool) -> RowDiagnostics:
        return RowDiagnostics(likelihood=self.likelihood.describe())


@dataclass(frozen=True, eq=False, repr=False)
class PrecomputedPosterior(LikelihoodStudy):
    """A posterior that another tool computed, from an unknown prior."""

    posterior: Normal

    def get_views(self) -> Views:
        return Views(None, self.likelihood.get_data_view(), Mixture.from_family(self.posterior))


@dataclass(frozen=True, eq=False, repr=False)
class ContinuousStudy(LikelihoodStudy):
    prior: Prior

    @property
    def has_point_masses(self) -> bool:
        return self.prior.null_probability is not None

    @property
    def _is_effect(self) -> bool:
        return isinstance(self.prior.mixture.components, Normal | LocationScaleT)

    def get_row_cost(self) -> int:
        mixture = self.prior.mixture
        if isinstance(self.likelihood, StudentT) or isinstance(mixture.components, LocationScaleT):
            return _T_ROW_COST + mixture.component_count
        return min(mixture.component_count, _MAX_ROW_COST)

    def get_views(self) -> Views:
        likelihood = self.likelihood
        return Views(self.prior, likelihood.get_data_view(), likelihood.get_posterior(self.prior))

    def get_posterior_at_weight(self, weight: Array) -> Distribution | None:
        # Widening a prior that has a point mass favours the null without limit.
        if self.has_point_masses:
            return None
        return self.likelihood.get_posterior(self.prior.apply_power(weight))

    def get_alternative_posteriors(
        self, claim: Claim | None
    ) -> dict[Alternative, AlternativePosterior]:
        posteriors = {}
        # The alternatives to the null's probability share one continuous part.
        specified = self.likelihood.get_posterior(self.prior) if self.has_point_masses else None
        for alternative, (prior, exists) in build_default_priors(self.prior, claim).items():
            if isinstance(specified, PointMassMixture) and alternative.kind == "null_odds":
                posterior: Distribution = specified.multiply_null_odds(
                    float(alternative.value or 1)
                )
            else:
                posterior = self.likelihood.get_posterior(prior)
            posteriors[alternative] = AlternativePosterior(posterior, exists, prior)
        return posteriors

    def compute_columns(self, views: Views, claim: Claim | None, rules: Rules) -> Columns:
        prior, likelihood, posterior = self.prior, self.likelihood, views.posterior
        assert isinstance(posterior, ContinuousDistribution)
        continuous = posterior.continuous if isinstance(posterior, PointMassMixture) else posterior
        if not isinstance(continuous, Mixture):
            continuous = likelihood.update(prior.mixture)
        informative = prior.split_robust()[0]
        columns = super().compute_columns(views, claim, rules) | {
            "data_share": likelihood.compute_data_share(prior.mixture, continuous),
            "conflict_p": compute_predictive_p(informative, likelihood, rules.conflict_level),
        }
        if (sample_size := compute_effective_sample_size(prior)) is not None:
            columns["prior_ess"] = sample_size
        if between_sd := prior.parts[0].between_sd:
            columns["between_sd"] = np.full(1, between_sd.median)
        if self._is_effect:
            columns["log_bayes_factor"] = self._compute_log_bayes_factor(prior)
            if self.has_point_masses or prior.parts[0].kind == "learned":
                columns["false_sign_rate"] = compute_false_sign_rate(posterior)
        if isinstance(posterior, PointMassMixture):
            columns |= _compute_point_mass_columns(posterior, columns, claim)
        elif claim:
            columns |= self._compute_tipping_columns(claim)
        return columns | compute_outcome_columns(prior, likelihood, claim) if claim else columns

    def _compute_log_bayes_factor(self, prior: Prior) -> Array:
        mixture = prior.mixture
        by_component = self.likelihood.log_marginal_likelihood(mixture.components)
        log_marginal = logsumexp(mixture.log_weights + by_component)
        log_factor = log_marginal - self.likelihood.log_likelihood(NULL_VALUE)
        return np.where(prior.is_proper, log_factor, np.nan)

    def _compute_tipping_columns(self, claim: Claim) -> Columns:
        prior, likelihood = self.prior, self.likelihood
        if self._is_effect:
            weight = tipping.find_effect_tipping_weight(prior, likelihood, claim)
        else:
            weight = tipping.find_count_tipping_weight(prior, likelihood, claim)
        columns = {"tipping_weight": weight}
        if (normal := prior.single_normal) and not claim.is_two_sided_region:
            columns["tipping_mean"] = tipping.find_tipping_mean(normal, likelihood, claim)
        informative, vague = self.prior.split_robust()
        if vague:
            updates = [
                likelihood.update_with_marginal(part.mixture) for part in (informative, vague)
            ]
            columns["tipping_mixture_weight"] = tipping.solve_mixture_weight(
                [posterior.probability(claim) for posterior, _ in updates],
                [log_marginal for _, log_marginal in updates],
                claim.level,
            )
        return columns

    def compute_calibration_p(self) -> Array:
        return compute_predictive_p(self.prior, self.likelihood)

    def run_permutation_test(self, row_count: int) -> PermutationTest | None:
        return permute_priors(self.prior, self.likelihood, row_count)

    def get_prior_parts(self) -> tuple[PriorPart, ...]:
        return self.prior.describe_parts(self.likelihood.get_posterior(self.prior))

    def get_sampling_range(self, claim: Claim) -> tuple[float, float, float]:
        lowest, highest, sd = map(to_scalar, self.likelihood.get_sampling_range(claim.boundary))
        return lowest, highest, sd

    def compute_power(self, claim: Claim, theta: Array) -> tuple[Array, Array]:
        reference = Prior.from_hierarchy(self.prior.mixture.select_components(slice(1)))
        return (
            compute_power(reference.apply_power(np.zeros(1)), self.likelihood, claim, theta),
            compute_power(self.prior, self.likelihood, claim, theta),
        )

    def compute_detail(self, claim: Claim | None, rules: Rules, in_depth: bool) -> RowDiagnostics:
        prior, likelihood = self.prior, self.likelihood
        posterior = likelihood.get_posterior(prior)
        detail = replace(
            super().compute_detail(claim, rules, in_depth), parts=prior.describe_parts(posterior)
        )
        if isinstance(posterior, PointMassMixture):
            log_factors = self._compute_log_bayes_factor(multiply_scale(prior, _SCALE_MULTIPLES))
            detail = replace(
                detail,
                log_bayes_factors=Curves(_SCALE_MULTIPLES, {"log_bayes_factor": log_factors}),
            )
        elif (
            isinstance(posterior, Mixture)
            and posterior.component_count == 1
            and isinstance(posterior.components, Family)
        ):
            detail = replace(detail, posterior_parameters=posterior.components.get_parameters())
        if claim and isinstance(likelihood, Gaussian | StudentT):
            multiple = tipping.find_se_multiple(prior, likelihood, claim)
            detail = replace(detail, tipping_se_multiple=multiple)
        return detail


def _compute_point_mass_columns(
    posterior: PointMassMixture, continuous_columns: Columns, claim: Claim | None
) -> Columns:
    columns = {
        "null_probability": posterior.null_probability,
        # The data have no weight in the point's mean.
        "data_share": continuous_columns["data_share"] * posterior.continuous_weight,
    }
    if claim:
        columns["tipping_null_probability"] = tipping.solve_mixture_weight(
            [claim.contains(NULL_VALUE), expit(posterior.get_continuous_log_odds(claim))],
            [np.zeros(1), continuous_columns["log_bayes_factor"]],
            claim.level,
        )
    return columns
