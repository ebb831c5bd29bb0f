"""The treatment count's predictive distribution, with θ independent of the control risk.

In the joint prior a low control risk is evidence of a large θ, since the higher risk is uniform.
With rare events that alone can put ordinary counts in its tail, so a conflict is confirmed here.

T ≥ t exactly when U ≤ the treatment risk, for U ~ Beta(t, n − t + 1). So the tail is the prior
probability that θ exceeds the contrast between U and the control risk: one integral.
"""

import numpy as np

from priorlens.core.diagnostics.conflict import combine_part_tails
from priorlens.core.distributions.beta import Beta
from priorlens.core.distributions.mixture import Mixture
from priorlens.core.distributions.prior import Prior
from priorlens.core.numerics.quadrature import integrate_exp
from priorlens.core.numerics.rows import Array, logsumexp, stack_components
from priorlens.core.two_arms.arm_priors import ArmPriors
from priorlens.core.two_arms.independent import IndependentContrast
from priorlens.core.two_arms.likelihood import TwoArmBinomial

_SCORES = np.array([-30, -6, 0, 6, 30])[:, None]


def _integrate_tail(density: IndependentContrast, part: Mixture, is_upper: bool) -> Array:
    measure, (mean, sd) = density.measure, density.compute_moments()

    def log_integrand(link: Array, rows: Array) -> Array:
        contrast, selected = measure.from_link(link), part.take(rows)
        log_tails = selected.components.logcdf_and_logsf(contrast)[is_upper]
        log_density = density.logpdf(contrast, rows) + measure.compute_log_link_slope(contrast)
        return log_density + logsumexp(selected.log_weights + log_tails)

    centre, scale = map(part.select_dominant, part.components.get_link_mode_and_sd())
    points = stack_components([mean + _SCORES * sd, centre + _SCORES * scale, np.zeros((1, 1))])
    return np.exp(
        integrate_exp(
            log_integrand, measure.to_link(points), batch_size=density.batch_size
        ).log_value
    )


def compute_uncoupled_p(
    likelihood: TwoArmBinomial, arms: ArmPriors, prior: Prior, level: float
) -> Array:
    """Two-sided, for a proper `prior`. `level` is as in `combine_part_tails`."""
    events, non_events, _, _ = likelihood.cells
    control, weights, tails = arms.update(likelihood).control, prior.get_part_weights(), []
    for is_upper, is_certain in ((False, non_events == 0), (True, events == 0)):
        shapes = (np.maximum(shape, 1) for shape in (events + 1 - is_upper, non_events + is_upper))
        density = IndependentContrast(
            ArmPriors(Prior.from_family(Beta(*shapes)), control), likelihood.measure
        )
        parts = map(prior.mixture.select_components, prior.part_slices)
        by_part = [_integrate_tail(density, part, is_upper) for part in parts]
        if prior.null_probability is not None:
            by_part.append(np.exp(density.compute_log_tails(np.zeros(1))[not is_upper]))
        tails.append([np.where(is_certain, 1, tail) for tail in by_part])
    if (null_probability := prior.null_probability) is not None:
        weights = [*((1 - null_probability) * weight for weight in weights), null_probability]
    return combine_part_tails(weights, tails[0], tails[1], level)
