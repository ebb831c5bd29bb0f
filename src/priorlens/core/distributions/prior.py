"""A continuous prior: one mixture, whose components are grouped into the specified parts."""

from dataclasses import dataclass, field, replace
from itertools import accumulate, pairwise

import numpy as np
from scipy.special import logit

from priorlens.core.claim import Claim
from priorlens.core.distributions.distribution import ContinuousDistribution, Summary
from priorlens.core.distributions.family import Components, Family
from priorlens.core.distributions.mixture import Mixture
from priorlens.core.distributions.normal import Normal
from priorlens.core.distributions.point_mass import PointMassMixture
from priorlens.core.distributions.student_t import LocationScaleT
from priorlens.core.numerics.rows import Array, RowArrays, logsumexp, to_scalar
from priorlens.results.prior_part import PriorPart

VAGUE_SD_FACTOR = 10


@dataclass(frozen=True)
class BetweenStudySd:
    """The posterior median and 95% interval, given all the studies that a prior was fitted to."""

    median: float
    lower: float
    upper: float


@dataclass(frozen=True, eq=False, repr=False)
class Part(RowArrays):
    kind: str
    component_count: int = 1
    power: Array = field(default_factory=lambda: np.ones(1))  # the exponent applied so far
    between_sd: BetweenStudySd | None = None  # of a hierarchical prior


@dataclass(frozen=True, eq=False, repr=False)
class Prior(RowArrays):
    mixture: Mixture
    parts: tuple[Part, ...]
    robust: bool = False  # if true, the last part is the vague one
    unit_sd: Array | None = None
    null_probability: Array | None = None  # of a point mass at 0; `mixture` has the rest

    @classmethod
    def from_family(cls, family: Family) -> Prior:
        return cls(Mixture.from_family(family), (Part(family.name),))

    @classmethod
    def from_hierarchy(cls, mixture: Mixture, between_sd: BetweenStudySd | None = None) -> Prior:
        return cls(mixture, (Part("learned", mixture.component_count, between_sd=between_sd),))

    @classmethod
    def from_student_t(cls, mean: Array, scale: Array, df: Array) -> Prior:
        """Rows with infinite `df` are normal."""
        if np.isinf(df).all():
            return cls.from_family(Normal(mean, scale))
        return cls.from_family(LocationScaleT(mean, scale, df))

    @classmethod
    def from_parts(cls, weights: list[Array], priors: list[Prior]) -> Prior:
        mixture = Mixture.concatenate(weights, [prior.mixture for prior in priors])
        return cls(mixture, tuple(part for prior in priors for part in prior.parts))

    @property
    def part_slices(self) -> list[slice]:
        """Each part's components in `mixture`."""
        offsets = accumulate((part.component_count for part in self.parts), initial=0)
        return [slice(start, stop) for start, stop in pairwise(offsets)]

    @property
    def single_normal(self) -> Normal | None:
        components, is_single = self.mixture.components, self.mixture.component_count == 1
        if isinstance(components, Normal) and is_single and self.null_probability is None:
            return Normal(components.mean[0], components.sd[0])
        return None

    @property
    def is_proper(self) -> Array:
        return np.isfinite(self.mixture.components.compute_centre_and_scale()[1][0])

    @property
    def is_symmetric(self) -> bool:
        """Whether every component of every row is symmetric about 0."""
        return not self.mixture.components.compute_centre_and_scale()[0].any()

    @property
    def distribution(self) -> Mixture | PointMassMixture:
        if self.null_probability is None:
            return self.mixture
        return PointMassMixture(logit(self.null_probability), self.mixture)

    def with_point_mass(self, probability: Array | float) -> Prior:
        """Puts `probability` at θ = 0, and the rest on this prior."""
        return replace(self, null_probability=np.atleast_1d(np.asarray(probability, float)))

    def get_part_weights(self, posterior: Mixture[Components] | None = None) -> list[Array]:
        """Each part's weight in this prior, or in a `posterior` that was updated from it."""
        log_weights = (posterior or self.mixture).log_weights
        if (group_size := len(log_weights) // self.mixture.component_count) > 1:
            # Each of the prior's components has become a group of consecutive ones.
            log_weights = logsumexp(
                np.stack([log_weights[i::group_size] for i in range(group_size)])
            )
        return [np.exp(logsumexp(log_weights[part_slice])) for part_slice in self.part_slices]

    def describe_parts(
        self, posterior: ContinuousDistribution | None = None
    ) -> tuple[PriorPart, ...]:
        """For a prior of one row. A point mass comes first, and all the weights sum to 1."""
        descriptions, weights_by_view = [], []
        for view in (self.distribution, posterior or self.distribution):
            continuous = view.continuous if isinstance(view, PointMassMixture) else view
            assert isinstance(continuous, Mixture)
            weights = self.get_part_weights(continuous)
            if isinstance(view, PointMassMixture):
                weights = [
                    *(view.continuous_weight * weight for weight in weights),
                    view.null_probability,
                ]
            weights_by_view.append(list(map(to_scalar, weights)))
        prior_weights, posterior_weights = weights_by_view
        if self.null_probability is not None:
            descriptions.append(
                PriorPart(
                    "point", {"value": 0.0}, to_scalar(self.null_probability), posterior_weights[-1]
                )
            )
        for index, (part, part_slice) in enumerate(zip(self.parts, self.part_slices, strict=True)):
            mixture = self.mixture.select_components(part_slice)
            mean, sd = map(to_scalar, mixture.compute_moments())
            parameters = {"mean": mean, "sd": sd}
            if part.kind != "learned":
                parameters = _describe_component(mixture.components, parameters)
            if between_sd := part.between_sd:
                parameters |= {
                    "between_sd": between_sd.median,
                    "between_sd_lower": between_sd.lower,
                    "between_sd_upper": between_sd.upper,
                }
            is_vague = self.robust and index == len(self.parts) - 1
            kind = "normal" if part.kind == "t" and "df" not in parameters else part.kind
            descriptions.append(
                PriorPart(
                    kind, parameters, prior_weights[index], posterior_weights[index], is_vague
                )
            )
        return tuple(descriptions)

    def split_robust(self) -> tuple[Prior, Prior | None]:
        """The informative prior, and the vague one if there is one."""
        if not self.robust:
            return self, None
        vague_slice = self.part_slices[-1]
        informative = self.mixture.select_components(slice(vague_slice.start))
        vague = Prior(self.mixture.select_components(vague_slice), self.parts[-1:])
        return replace(self, mixture=informative, parts=self.parts[:-1], robust=False), vague

    def with_components(self, components: Family) -> Prior:
        return replace(self, mixture=Mixture(self.mixture.log_weights, components))

    def apply_power(self, weight: Array) -> Prior:
        parts = tuple(replace(part, power=part.power * weight) for part in self.parts)
        components = self.mixture.components.apply_power(weight)
        return replace(self.with_components(components), parts=parts)

    def shift_mean(self, target: Array) -> Prior:
        centre = self.compute_centre_and_scale()[0]
        return self.with_components(self.mixture.components.shift_mean(centre, target))

    def add_vague_component(self, weight: Array, vague: Prior | None = None) -> Prior:
        if vague is None:
            centre, scale = self.compute_centre_and_scale()
            sd = VAGUE_SD_FACTOR * scale if self.unit_sd is None else self.unit_sd
            vague = Prior.from_family(self.mixture.components.build_vague(centre, sd))
        combined = Prior.from_parts([1 - weight, weight], [self, vague])
        return replace(self, mixture=combined.mixture, parts=combined.parts, robust=True)

    def compute_centre_and_scale(self) -> tuple[Array, Array]:
        """The continuous part's mean and SD, computed from a t's location and scale."""
        components = Normal(*self.mixture.components.compute_centre_and_scale())
        return Mixture(self.mixture.log_weights, components).compute_moments()

    def probability(self, claim: Claim) -> Array:
        return np.where(self.is_proper, self.distribution.probability(claim), np.nan)

    def log_odds(self, claim: Claim) -> Array:
        return np.where(self.is_proper, self.distribution.log_odds(claim), np.nan)

    def summary(self, interval: float) -> Summary:
        summary, is_proper = self.distribution.summary(interval), self.is_proper
        return Summary(*(np.where(is_proper & np.isfinite(v), v, np.nan) for v in summary))


def _describe_component(component: Family, moments: dict[str, float]) -> dict[str, float]:
    parameters = component.get_parameters()
    if not isinstance(component, LocationScaleT):
        return moments | parameters
    return moments if np.isinf(parameters["df"]) else parameters
