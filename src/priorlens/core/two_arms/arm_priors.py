"""Independent beta mixtures on the two risks, before or after the counts."""

from dataclasses import dataclass, replace
from typing import Literal, cast

import numpy as np

from priorlens.core.distributions.beta import Beta
from priorlens.core.distributions.mixture import Mixture
from priorlens.core.distributions.prior import Prior
from priorlens.core.likelihoods.binomial import Binomial
from priorlens.core.numerics.rows import Array, RowArrays, stack_components
from priorlens.core.two_arms.likelihood import TwoArmBinomial

type ArmName = Literal["treatment", "control"]

UNIFORM = Prior.from_family(Beta(np.ones(1), np.ones(1)))


def _use_uniform_reference(prior: Prior, power: Array) -> Prior:
    """`Beta.apply_power` shrinks towards Beta(½, ½), but an arm's reference is Beta(1, 1)."""
    components = Beta.require(prior.mixture.components)
    increment = (1 - power) / 2
    return prior.with_components(Beta(components.alpha + increment, components.beta + increment))


def update_arm(prior: Prior, counts: Binomial) -> Mixture:
    return cast("Mixture", counts.update(prior.mixture))  # conjugacy keeps the components betas


def is_informative(prior: Prior) -> bool:
    """Whether, in any row, it outweighs the two observations of Beta(1, 1)."""
    sizes = Beta.require(prior.mixture.components).compute_sample_size()
    return bool((prior.mixture.average(sizes) > 2 + 1e-9).any())


def convert_to_arm_prior(prior: Prior) -> Prior:
    """A proportion's prior, with any weight that it carries taken relative to Beta(1, 1)."""
    powers = [np.tile(part.power, (part.component_count, 1)) for part in prior.parts]
    return _use_uniform_reference(prior, stack_components(powers))


@dataclass(frozen=True, eq=False, repr=False)
class ArmPriors(RowArrays):
    """None stands for the default, Beta(1, 1)."""

    treatment: Prior | None = None
    control: Prior | None = None

    @property
    def specified(self) -> dict[ArmName, Prior]:
        priors: dict[ArmName, Prior | None] = {"treatment": self.treatment, "control": self.control}
        return {name: prior for name, prior in priors.items() if prior is not None}

    @property
    def priors(self) -> tuple[Prior, Prior]:
        return self.treatment or UNIFORM, self.control or UNIFORM

    @property
    def mixtures(self) -> tuple[Mixture, Mixture]:
        treatment, control = self.priors
        return treatment.mixture, control.mixture

    def with_prior(self, name: ArmName, prior: Prior) -> ArmPriors:
        return (
            replace(self, treatment=prior) if name == "treatment" else replace(self, control=prior)
        )

    def apply_power(self, weight: Array) -> ArmPriors:
        treatment, control = (
            prior and _use_uniform_reference(prior.apply_power(weight), weight)
            for prior in (self.treatment, self.control)
        )
        return ArmPriors(treatment, control)

    def update(self, likelihood: TwoArmBinomial) -> ArmPriors:
        """The conjugate posteriors, which keep the priors' parts."""
        treatment, control = self.priors
        return ArmPriors(
            replace(treatment, mixture=update_arm(treatment, likelihood.treatment)),
            replace(control, mixture=update_arm(control, likelihood.control)),
        )
