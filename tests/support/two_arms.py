"""Builds the core's two-arm objects from plain numbers."""

import numpy as np

from priorlens.core.distributions.beta import Beta
from priorlens.core.distributions.normal import Normal
from priorlens.core.distributions.prior import Prior
from priorlens.core.likelihoods.binomial import Binomial
from priorlens.core.two_arms.likelihood import TwoArmBinomial
from priorlens.core.two_arms.measures import MEASURES


def to_array(values):
    return np.atleast_1d(np.asarray(values, float))


def make_counts(measure, events, trials, control_events, control_trials):
    return TwoArmBinomial(
        Binomial(to_array(events), to_array(trials)),
        Binomial(to_array(control_events), to_array(control_trials)),
        MEASURES[measure],
    )


def make_mixture(family, components):
    """`components` lists (weight, first parameter, second parameter)."""
    priors = [Prior.from_family(family(*map(to_array, values))) for _, *values in components]
    return Prior.from_parts([to_array(weight) for weight, *_ in components], priors)


def make_normal_prior(*components):
    return make_mixture(Normal, components)


def make_beta_prior(*components):
    return make_mixture(Beta, components)
