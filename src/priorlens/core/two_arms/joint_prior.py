"""The joint prior of two risks: a prior on their contrast, priors on the arms, or both."""

from dataclasses import dataclass, field, replace
from functools import reduce
from typing import NamedTuple

import numpy as np
from scipy.special import logit

from priorlens.core.claim import Claim
from priorlens.core.diagnostics import tipping
from priorlens.core.diagnostics.alternatives import HALF_WEIGHT, VAGUE_WEIGHT, build_default_priors
from priorlens.core.diagnostics.conflict import compute_predictive_p
from priorlens.core.diagnostics.sample_size import compute_effective_sample_size
from priorlens.core.distributions.distribution import ContinuousDistribution, Distribution
from priorlens.core.distributions.point_mass import PointMassMixture
from priorlens.core.distributions.prior import Prior
from priorlens.core.likelihoods.binomial import Binomial
from priorlens.core.numerics.rows import Array, RowArrays, logsumexp, to_scalar
from priorlens.core.two_arms.arm_priors import ArmName, ArmPriors, is_informative
from priorlens.core.two_arms.independent import IndependentContrast
from priorlens.core.two_arms.likelihood import TwoArmBinomial
from priorlens.core.two_arms.measures import Measure
from priorlens.core.two_arms.posterior import ContrastPosterior, ContrastPrior
from priorlens.core.two_arms.predictive import ConditionalPredictive
from priorlens.core.two_arms.uncoupled_predictive import compute_uncoupled_p
from priorlens.results.alternative import Alternative
from priorlens.results.prior_part import PriorPart

_CONFIRMATION_LEVEL = 0.05


class AlternativeJointPrior(NamedTuple):
    prior: JointPrior
    exists: Array


def get_arm(likelihood: TwoArmBinomial, name: ArmName) -> Binomial:
    return likelihood.treatment if name == "treatment" else likelihood.control


@dataclass(frozen=True, eq=False, repr=False)
class JointPrior(RowArrays):
    """With neither field given, this is the data view's prior."""

    contrast: Prior | None = None
    arms: ArmPriors = field(default_factory=ArmPriors)

    @property
    def null_probability(self) -> Array | None:
        return self.contrast.null_probability if self.contrast else None

    def apply_power(self, weight: Array) -> JointPrior:
        contrast = self.contrast and self.contrast.apply_power(weight)
        return JointPrior(contrast, self.arms.apply_power(weight))

    def get_view(self, measure: Measure) -> Distribution:
        implied = IndependentContrast(self.arms, measure)
        if self.contrast is None:
            return implied
        if measure.is_ratio and all((part.power == 1).all() for part in self.contrast.parts):
            return self.contrast
        continuous = ContrastPosterior(ContrastPrior(self.contrast, implied), implied)
        if self.null_probability is None:
            return continuous
        return PointMassMixture(logit(self.null_probability), continuous)

    def _update_continuous(self, likelihood: TwoArmBinomial) -> ContrastPosterior:
        assert self.contrast
        prior = ContrastPrior(self.contrast, IndependentContrast(self.arms, likelihood.measure))
        return ContrastPosterior(prior, self._update_arms(likelihood))

    def _update_arms(self, likelihood: TwoArmBinomial) -> IndependentContrast:
        return IndependentContrast(self.arms.update(likelihood), likelihood.measure)

    def update(self, likelihood: TwoArmBinomial) -> ContinuousDistribution:
        if self.contrast is None:
            return self._update_arms(likelihood)
        continuous = self._update_continuous(likelihood)
        if self.null_probability is None:
            return continuous
        return PointMassMixture(
            logit(self.null_probability) - continuous.log_bayes_factor, continuous
        )

    def build_alternatives(self, claim: Claim | None) -> dict[Alternative, AlternativeJointPrior]:
        """The contrast's default alternatives. Half weight and `robust` apply to the arms too."""
        alternatives = {}
        if self.contrast:
            for key, (prior, exists) in build_default_priors(self.contrast, claim).items():
                alternatives[key] = AlternativeJointPrior(replace(self, contrast=prior), exists)
        if not self.arms.specified or self.null_probability is not None:
            return alternatives
        half = self.apply_power(np.full(1, HALF_WEIGHT))
        alternatives[Alternative("weight", HALF_WEIGHT)] = AlternativeJointPrior(
            half, np.ones(1, bool)
        )
        key = Alternative("robust", VAGUE_WEIGHT)
        robust, exists = alternatives.get(key, (self, np.zeros(1, bool)))
        for name, prior in self.arms.specified.items():
            if is_informative(prior):
                changed = build_default_priors(prior, None)[key]
                robust = replace(robust, arms=robust.arms.with_prior(name, changed.prior))
                exists = exists | changed.exists
        return alternatives | {key: AlternativeJointPrior(robust, exists)}

    def _select_main_arms(self) -> dict[ArmName, Prior]:
        """The arms' informative priors; or their vague ones, if there is no other prior at all."""
        specified = self.arms.specified
        informative = {name: prior for name, prior in specified.items() if is_informative(prior)}
        return informative if informative or self.contrast else specified

    def compute_conflict_p(self, likelihood: TwoArmBinomial, level: float | None) -> Array:
        """The smallest of the priors' predictive p-values.

        With a `level`, it tests the informative parts; with None, the whole priors.
        """

        def select_tested(prior: Prior) -> Prior:
            return prior if level is None else prior.split_robust()[0]

        p_values = [
            compute_predictive_p(select_tested(prior), get_arm(likelihood, name), level or 0.0)
            for name, prior in self._select_main_arms().items()
        ]
        if self.contrast:
            predictive = ConditionalPredictive(
                likelihood, IndependentContrast(self.arms, likelihood.measure)
            )
            p_value = predictive.compute_p_value(select_tested(self.contrast), level or 0.0)
            p_value = np.where(self.contrast.is_proper, p_value, np.nan)
            if len(rows := np.flatnonzero(p_value < max(level or 0.0, _CONFIRMATION_LEVEL))):
                tested = select_tested(self.contrast).take(rows)
                confirmed = compute_uncoupled_p(
                    likelihood.take(rows), self.arms.take(rows), tested, level or 0.0
                )
                p_value[rows] = np.maximum(p_value[rows], confirmed)
            p_values.append(p_value)
        return reduce(np.fmin, p_values)

    def compute_effective_sample_size(self) -> Array | None:
        """The total over the arms' main priors if there are any, else the contrast's."""
        priors = list(self._select_main_arms().values()) or filter(None, [self.contrast])
        sizes = [size for size in map(compute_effective_sample_size, priors) if size is not None]
        return reduce(np.add, sizes) if sizes else None

    def solve_mixture_weight(self, likelihood: TwoArmBinomial, claim: Claim) -> Array | None:
        """The informative part's weight at which the claim flips, if one prior is robust."""
        robust_arms = [name for name, prior in self.arms.specified.items() if prior.robust]
        if self.contrast and self.contrast.robust and not robust_arms:
            parts = self.contrast.split_robust()
            posteriors = [
                replace(self, contrast=part)._update_continuous(likelihood) for part in parts
            ]
            log_marginals = [posterior.log_marginal for posterior in posteriors]
            probabilities = [posterior.probability(claim) for posterior in posteriors]
        elif self.contrast is None and len(robust_arms) == 1:
            name, probabilities, log_marginals = robust_arms[0], [], []
            for part in self.arms.specified[name].split_robust():
                assert part
                joint = replace(self, arms=self.arms.with_prior(name, part))
                probabilities.append(joint.update(likelihood).probability(claim))
                by_component = get_arm(likelihood, name).log_marginal_likelihood(
                    part.mixture.components
                )
                log_marginals.append(logsumexp(part.mixture.log_weights + by_component))
        else:
            return None
        return tipping.solve_mixture_weight(probabilities, log_marginals, claim.level)

    def describe_parts(self, likelihood: TwoArmBinomial) -> tuple[PriorPart, ...]:
        """The parts of the contrast's prior, for one row."""
        if self.contrast is None:
            return ()
        continuous = self._update_continuous(likelihood)
        weights = list(np.exp(continuous.log_part_weights))
        if isinstance(posterior := self.update(likelihood), PointMassMixture):
            scaled = (weight * posterior.continuous_weight for weight in weights)
            weights = [posterior.null_probability, *scaled]
        pairs = zip(self.contrast.describe_parts(), weights, strict=True)
        return tuple(replace(part, posterior_weight=to_scalar(weight)) for part, weight in pairs)
