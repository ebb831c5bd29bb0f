"""The steps that follow the binding of an effect's rows, since they need the whole table."""

from priorlens.binding.bound_analysis import BoundAnalysis
from priorlens.binding.reading import Reading
from priorlens.core.likelihoods.estimate import EstimateLikelihood
from priorlens.models.effect.empirical_bayes.adaptive import fit_adaptive_priors
from priorlens.models.effect.empirical_bayes.diagnosis import add_prior_diagnosis
from priorlens.models.effect.empirical_bayes.shrinkage import audit_shrinkage


def apply_empirical_bayes(bound: BoundAnalysis, data: Reading[EstimateLikelihood]) -> BoundAnalysis:
    bound = fit_adaptive_priors(bound, data.value, data.exclusions.usable)
    bound = audit_shrinkage(bound, data.value, data.source)
    return add_prior_diagnosis(bound, data.value)
