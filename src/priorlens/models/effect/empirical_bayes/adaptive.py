"""Replaces each `adaptive` prior of a bound analysis with its fit."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import polars as pl

from priorlens.binding.bound_analysis import BoundAnalysis, Extension, Segment
from priorlens.core.adaptive.centred_prior import MIN_ROWS_FOR_MIXTURE, MIN_ROWS_FOR_SLOPE
from priorlens.core.adaptive.fitted_prior import FittedPrior, describe_fit, fit_prior
from priorlens.core.distributions.prior import Prior
from priorlens.core.likelihoods.estimate import EstimateLikelihood
from priorlens.core.numerics.rows import Array
from priorlens.core.posteriors.continuous import ContinuousStudy
from priorlens.errors import SourceLocation
from priorlens.results.adaptive import AdaptivePrior
from priorlens.results.rules import PriorSource, Rules


@dataclass(frozen=True, eq=False, repr=False)
class UnfittedPrior(Prior):
    """An adaptive prior before its fit: another study's estimates, or flat to centre it on 0."""

    location: SourceLocation = field(default_factory=SourceLocation)


@dataclass(frozen=True, eq=False)
class _Fit:
    fitted: FittedPrior
    likelihood: EstimateLikelihood
    specified_prior: Prior | None


@dataclass(frozen=True)
class AdaptiveExtension(Extension):
    fits: tuple[_Fit, ...]
    name: str = "adaptive"

    def summarize(self, table: pl.DataFrame, rows: Array, rules: Rules) -> AdaptivePrior:
        first, *others = (
            describe_fit(fit.fitted, fit.likelihood, fit.specified_prior, rules.interval)
            for fit in self.fits
        )
        if others and first.centred:
            return replace(first, zero_centred=others[-1].zero_centred)
        return first


@dataclass(frozen=True, eq=False)
class _Fitter:
    likelihood: EstimateLikelihood  # of all rows
    has_data: Array
    is_slope_positive: bool

    @cached_property
    def zero_centred_fit(self) -> _Fit:
        likelihood = self.likelihood.take(np.flatnonzero(self.has_data))
        return _Fit(fit_prior(likelihood), likelihood, None)

    def fit_segments(self, segments: list[Segment]) -> tuple[list[Segment], list[_Fit]]:
        """Omits a fallback segment if fewer than MIN_ROWS_FOR_MIXTURE rows have data."""
        fitted_segments, fits = [], []
        for segment in segments:
            study = segment.study
            if not (isinstance(study, ContinuousStudy) and isinstance(study.prior, UnfittedPrior)):
                fitted_segments.append(segment)
            elif fit := self._fit_segment(segment, study.prior):
                fitted_segments.append(
                    segment._replace(study=replace(study, prior=fit.fitted.prior))
                )
                fits.append(fit)
        return fitted_segments, fits

    def _fit_segment(self, segment: Segment, prior: UnfittedPrior) -> _Fit | None:
        if prior.is_proper.all():
            if len(segment.rows) < MIN_ROWS_FOR_SLOPE:
                raise prior.location.make_error(
                    f"an `adaptive` prior centred on another study needs {MIN_ROWS_FOR_SLOPE} "
                    f"matched rows, got {len(segment.rows)}",
                    "Remove `adaptive`, and model heterogeneity with `between_sd`.",
                )
            if not prior.compute_centre_and_scale()[0].any():
                raise prior.location.make_error(
                    "every mean of this prior is 0, so no slope can be fitted",
                    "Write `prior: {adaptive: true}` for a prior that is centred on 0.",
                )
            likelihood = self.likelihood.take(segment.rows)
            fitted = fit_prior(likelihood, prior, is_slope_positive=self.is_slope_positive)
            return _Fit(fitted, likelihood, prior)
        if (row_count := int(self.has_data.sum())) >= MIN_ROWS_FOR_MIXTURE:
            return self.zero_centred_fit
        if segment.source == PriorSource.FALLBACK:
            return None
        raise prior.location.make_error(
            f"`adaptive` needs {MIN_ROWS_FOR_MIXTURE} rows with data, got {row_count}",
            "Give the table of every tested row. For a small table, use `pooled: true`, "
            "or specify a prior.",
        )


def fit_adaptive_priors(
    bound: BoundAnalysis, likelihood: EstimateLikelihood, has_data: Array
) -> BoundAnalysis:
    """`likelihood` and `has_data` cover all rows. A zero-centred fit uses each one with data."""
    # Under `side: prior`, a negative slope would count reversed effects as replications.
    fitter = _Fitter(likelihood, has_data, bool(bound.claim and bound.claim.side_from_prior))
    segments, fits = fitter.fit_segments(bound.segments)
    if len(segments) < len(bound.segments):
        has_prior = np.zeros(len(has_data), bool)
        for segment in segments:
            has_prior[segment.rows] = True
        bound = replace(
            bound,
            exclusions=bound.exclusions.exclude(~has_prior, "no prior for this id"),
            prior=replace(bound.prior, fallback=None, fallback_rows=0),
        )

    def reuse_priors(assumption_segments: list[Segment]) -> list[Segment]:
        """Reuses the fitted priors under an alternative likelihood."""
        return [
            assumption._replace(study=replace(assumption.study, prior=segment.study.prior))
            for segment, assumption in zip(segments, assumption_segments, strict=False)
            if isinstance(segment.study, ContinuousStudy)
            and isinstance(assumption.study, ContinuousStudy)
        ]

    if fits:
        bound = replace(
            bound,
            segments=segments,
            assumptions={key: reuse_priors(others) for key, others in bound.assumptions.items()},
            extensions=(*bound.extensions, AdaptiveExtension(tuple(fits))),
        )
    alternatives = {key: fitter.fit_segments(value)[0] for key, value in bound.alternatives.items()}
    return replace(bound, segments=segments, alternatives=alternatives)
