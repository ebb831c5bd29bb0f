"""Chooses the grids of one row's figures, and evaluates its study on them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, wraps

import numpy as np

from priorlens.core.claim import Claim
from priorlens.core.distributions.beta import Beta
from priorlens.core.distributions.distribution import ContinuousDistribution, Distribution
from priorlens.core.distributions.gamma import Gamma
from priorlens.core.distributions.mixture import Mixture
from priorlens.core.distributions.normal import Normal
from priorlens.core.distributions.point_mass import PointMassMixture
from priorlens.core.distributions.prior import Prior
from priorlens.core.distributions.sample import Sample
from priorlens.core.numerics.rows import Array, to_scalar
from priorlens.core.posteriors.study import Study
from priorlens.errors import SourceLocation
from priorlens.evaluation.numerics_guard import guard_numerics
from priorlens.evaluation.results_by_prior import summarize_posterior
from priorlens.results.alternative import Alternative, AlternativeResult
from priorlens.results.details import Curves
from priorlens.results.rules import SENSITIVITY_WEIGHTS

_CURVE_WEIGHTS = np.linspace(0, 1, 41) ** 2  # the curvature is greatest near 0
_MAX_SEPARATE_COMPONENTS = 4


def _cache_guarded[T](method: Callable[[StudyPlots], T]) -> cached_property[T]:
    """A cached property. It is first read during rendering, outside the evaluation's guard."""

    @wraps(method)
    def run_guarded(plots: StudyPlots) -> T:
        with guard_numerics(plots.location):
            return method(plots)

    return cached_property(run_guarded)


@dataclass(frozen=True, eq=False)
class StudyPlots:
    """Implements `RowPlots`. The operating characteristics and the slider need `in_depth`."""

    study: Study  # of one row
    claim: Claim | None
    in_depth: bool
    interval: float
    ratio_scale: bool
    location: SourceLocation

    @_cache_guarded
    def densities(self) -> Curves | None:
        views = self.study.get_views()._asdict()
        boundaries = _list_boundaries(self.claim) if self.claim else []
        if samples := {name: view for name, view in views.items() if isinstance(view, Sample)}:
            return _estimate_densities(samples, boundaries)
        return _evaluate_densities(self.study, views, boundaries)

    @_cache_guarded
    def power(self) -> Curves | None:
        claim = self.claim
        if not (claim and self.in_depth and (limits := self.study.get_sampling_range(claim))):
            return None
        lowest, highest, sd = limits
        boundaries = _list_boundaries(claim)
        if claim.is_either_side:
            boundaries.append(-boundaries[0])
        theta = np.linspace(
            max(min(boundaries) - 5 * sd, lowest), min(max(boundaries) + 5 * sd, highest), 81
        )
        power = self.study.compute_power(claim, theta)
        return power and Curves(theta, {"data": power[0], "posterior": power[1]})

    @_cache_guarded
    def weight_sensitivity(self) -> Curves | None:
        if not (self.claim and (posterior := self.study.get_posterior_at_weight(_CURVE_WEIGHTS))):
            return None
        return Curves(_CURVE_WEIGHTS, {"posterior": posterior.probability(self.claim)})

    @_cache_guarded
    def results_by_weight(self) -> tuple[AlternativeResult, ...]:
        weights = np.array(SENSITIVITY_WEIGHTS)
        if not (self.in_depth and (posterior := self.study.get_posterior_at_weight(weights))):
            return ()
        (results,) = summarize_posterior(
            posterior, [self.claim], len(weights), self.interval, self.ratio_scale
        )
        return tuple(
            AlternativeResult(Alternative("weight", weight), **values)
            for weight, values in zip(SENSITIVITY_WEIGHTS, results, strict=True)
        )


def _list_boundaries(claim: Claim) -> list[float]:
    boundary = to_scalar(claim.boundary)
    return [boundary, -boundary] if claim.is_two_sided_region else [boundary]


def _estimate_densities(samples: dict[str, Sample], boundaries: list[float]) -> Curves:
    limits = [to_scalar(x.quantile(q)) for x in samples.values() for q in (0.002, 0.998)]
    x = np.linspace(min(limits + boundaries), max(limits + boundaries), 241)
    return Curves(x, {name: sample.density(x) for name, sample in samples.items()})


def _get_continuous_part(view: Distribution | None) -> ContinuousDistribution | None:
    if isinstance(view, Prior):
        return view.distribution if view.is_proper.all() else None
    return view if isinstance(view, ContinuousDistribution) else None


def _evaluate_densities(
    study: Study, views: dict[str, Distribution | None], boundaries: list[float]
) -> Curves | None:
    """Each curve contributes its own grid points, so that a narrow one is still resolved."""
    curves = {name: part for name, view in views.items() if (part := _get_continuous_part(view))}
    if not curves:
        return None
    x = np.concatenate([*map(_build_grid, curves.values()), boundaries])
    x = np.unique(np.concatenate([x, np.linspace(x.min(), x.max(), 41)]))
    heights = {name: np.exp(curve.logpdf(x)) for name, curve in curves.items()}
    is_finite = np.isfinite(sum(heights.values(), x))  # a shape parameter below 1 gives a pole
    x, heights = x[is_finite], {name: height[is_finite] for name, height in heights.items()}
    # The curve of the data is the likelihood with unit area, which under a flat prior is the view.
    is_flat = study.reference_prior == "flat"
    if not is_flat and (likelihood := study.compute_relative_likelihood(x)) is not None:
        area = np.trapezoid(likelihood, x)
        heights["data"] = likelihood / area if area > 0 else likelihood
    return Curves(x, heights)


def _build_grid(distribution: ContinuousDistribution) -> Array:
    """Points over the central range of `distribution`, or of each of its few main components."""
    if isinstance(distribution, PointMassMixture):
        distribution = distribution.continuous
    if (
        isinstance(distribution, Mixture)
        and distribution.component_count <= _MAX_SEPARATE_COMPONENTS
        and isinstance(distribution.components, Normal | Beta | Gamma)
    ):
        components = distribution.components
        lower, upper, log_weights = np.broadcast_arrays(
            components.ppf(0.0005), components.ppf(0.9995), distribution.log_weights
        )
        is_main = log_weights >= min(np.log(0.25), log_weights.max())
        return np.linspace(lower[is_main], upper[is_main], 41).ravel()
    lowest, q1, q3, highest = (to_scalar(distribution.ppf(q)) for q in (0.001, 0.25, 0.75, 0.999))
    fence = 2.5 * (q3 - q1)  # heavy tails would otherwise dominate the axis
    return np.linspace(max(lowest, q1 - fence), min(highest, q3 + fence), 61)
