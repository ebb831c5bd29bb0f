"""The prior's effective sample size, as the expected local-information ratio.

On the link scale a mixture's local information is its components' average less the variance
of their slopes. So the ratio is the components' average size less one integral.
"""

import numpy as np

from priorlens.core.distributions.beta import Beta
from priorlens.core.distributions.normal import Normal
from priorlens.core.distributions.prior import Prior
from priorlens.core.distributions.student_t import LocationScaleT
from priorlens.core.numerics.rows import Array, logsumexp, stack_components

_PANEL_OFFSETS = np.array([0.3, 0.8, 1.5, 2.2, 3, 3.7, 4.5, 5.5, 7, 10, 16, 30, 60, 120, 300])
_PANEL_BOUNDS = np.concatenate([-_PANEL_OFFSETS[::-1], _PANEL_OFFSETS])[:, None]


def compute_effective_sample_size(prior: Prior) -> Array | None:
    """NaN where the ratio is negative or does not exist; a hierarchical prior then uses moments."""
    mixture = prior.mixture
    needs_unit_sd = isinstance(mixture.components, Normal | LocationScaleT)
    if (needs_unit_sd and prior.unit_sd is None) or prior.null_probability is not None:
        return None
    size = mixture.average(mixture.components.compute_sample_size())
    if mixture.component_count > 1:
        size = size - _integrate_score_variance(prior)
    if prior.parts[0].between_sd:
        size = np.where(size > 0, size, _compute_moment_size(prior))
    if prior.unit_sd is not None:
        size = size * prior.unit_sd**2
    return np.where(prior.is_proper & (size > 0), size, np.nan)


def _compute_moment_size(prior: Prior) -> Array:
    """The weighted sum, over the parts, of the size of one component with the same moments.

    The moments of the whole mixture would be dominated by a vague part.
    """
    size = np.zeros(1)
    for weight, part_slice in zip(prior.get_part_weights(), prior.part_slices, strict=True):
        part = prior.mixture.select_components(part_slice)
        mean, sd = part.compute_moments()
        is_beta = isinstance(part.components, Beta)
        size = size + weight * (mean * (1 - mean) / sd**2 - 1 if is_beta else sd**-2.0)
    return size


def _integrate_score_variance(prior: Prior) -> Array:
    """Gauss-Legendre on panels that are narrow near each part's centre."""
    mixture, blocks = prior.mixture, []
    for part_slice in prior.part_slices:
        part = mixture.select_components(part_slice)
        centre, sd = map(part.select_dominant, part.components.get_link_mode_and_sd())
        blocks.append(centre + sd * _PANEL_BOUNDS)
    bounds = np.sort(stack_components(blocks), axis=0)
    nodes, weights = (value[:, None] for value in np.polynomial.legendre.leggauss(6))
    panels = []
    for start, half_width in zip(bounds[:-1], np.diff(bounds, axis=0) / 2, strict=True):
        links = (start + half_width * (1 + nodes))[:, None]
        log_density, slope, log_information = mixture.components.compute_link_terms(links)
        joint = np.moveaxis(mixture.log_weights + log_density, 1, 0)
        slope = np.moveaxis(np.broadcast_to(slope, np.moveaxis(joint, 0, 1).shape), 1, 0)
        # Subtracting the dominant component's slope avoids cancellation in the far tails.
        slope = slope - np.take_along_axis(slope, joint.argmax(axis=0)[None], axis=0)
        deviation = slope - (np.exp(joint - logsumexp(joint)) * slope).sum(axis=0)
        log_unit_information = np.broadcast_to(log_information, links.shape)[:, 0]
        integrand = np.exp(logsumexp(joint + 2 * np.log(np.abs(deviation))) - log_unit_information)
        panels.append(half_width * (weights * integrand).sum(axis=0))
    total = np.sum(panels, axis=0)
    diverges = panels[0] + panels[-1] > 1e-4 * total + 1e-12
    return np.where(diverges, np.nan, total)
