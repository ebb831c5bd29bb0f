"""How far an observation is from supporting a claim."""

from priorlens.core.claim import Claim
from priorlens.core.distributions.prior import Prior
from priorlens.core.likelihoods.conjugate import Conjugate
from priorlens.core.likelihoods.normal_mixture import NormalMixtureLikelihood
from priorlens.core.likelihoods.student_t import StudentT
from priorlens.core.numerics.roots import RowFunction
from priorlens.core.numerics.rows import Array


def make_margin_function(
    prior: Prior, likelihood: Conjugate | StudentT | NormalMixtureLikelihood, claim: Claim
) -> RowFunction:
    """A function of (observation, rows) that is positive where the claim is supported."""

    def compute_margin(observation: Array, rows: Array) -> Array:
        posterior = (
            likelihood.take(rows).with_observation(observation).get_posterior(prior.take(rows))
        )
        return claim.compute_margin(posterior.probability(claim.take(rows)))

    return compute_margin
