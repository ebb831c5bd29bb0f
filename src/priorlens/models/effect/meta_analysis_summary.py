"""The summary of a meta-analysis for the documents: studies, heterogeneity and prediction."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.special import ndtri

from priorlens.binding.bound_analysis import Extension
from priorlens.binding.exclusions import RowExclusions
from priorlens.core.claim import Claim
from priorlens.core.meta_analysis import MetaAnalysisStudy
from priorlens.core.numerics import roots
from priorlens.core.numerics.rows import Array, to_scalar
from priorlens.core.two_arms.likelihood import TwoArmBinomial
from priorlens.results.details import Curves
from priorlens.results.rules import Rules
from priorlens.results.trials import Interval, MetaAnalysisSummary, StudyResult

_SCALE_MULTIPLES = 2.0 ** np.linspace(-4, 3, 29)


@dataclass(frozen=True, eq=False)
class MetaAnalysisExtension(Extension):
    study: MetaAnalysisStudy
    claim: Claim | None
    is_ratio: bool
    names: pl.Series
    exclusions: RowExclusions
    counts: TwoArmBinomial | None
    name: str = "meta_analysis"

    def _to_interval(self, values: Array) -> Interval:
        return Interval(*(np.exp(values) if self.is_ratio else values).tolist())

    def _list_studies(self, between_sd: float, probabilities: Array) -> tuple[StudyResult, ...]:
        model = self.study.model
        precisions = 1 / (model.standard_errors**2 + between_sd**2)
        intervals = model.estimates[:, None] + model.standard_errors[:, None] * ndtri(probabilities)
        rows = np.flatnonzero(self.exclusions.usable)
        return tuple(
            StudyResult(
                self.names[int(row)],
                self._to_interval(interval),
                float(weight),
                self.counts.take(row[None]).describe() if self.counts else None,
            )
            for row, interval, weight in zip(
                rows, intervals, precisions / precisions.sum(), strict=True
            )
        )

    def _get_assessed_claim(self) -> Claim | None:
        claim = self.claim
        if claim is None or not claim.is_either_side:
            return claim
        posterior = self.study.get_views().posterior
        return max(
            (claim.with_side(side) for side in (1, -1)),
            key=lambda sided_claim: to_scalar(posterior.probability(sided_claim)),
        )

    def _compute_probabilities(self, scale: float, claim: Claim) -> tuple[float, float]:
        """With the prior and without it."""
        views = self.study.with_scale(scale).get_views()
        assert views.data
        return to_scalar(views.posterior.probability(claim)), to_scalar(
            views.data.probability(claim)
        )

    def _find_tipping_scale(
        self, curves: Curves, view: str, centre: float, claim: Claim
    ) -> float | None:
        is_supported = claim.is_supported_at(curves.y[view])
        if not len(crossings := np.flatnonzero(is_supported[:-1] != is_supported[1:])):
            return None
        index = crossings[
            np.abs(np.log(curves.x[crossings] * curves.x[crossings + 1] / centre**2)).argmin()
        ]

        def compute_margin(scales: Array, rows: Array) -> Array:
            probabilities = [self._compute_probabilities(scale, claim) for scale in scales]
            return claim.compute_margin(np.array(probabilities)[:, int(view == "data")])

        bracket = curves.x[index : index + 1], curves.x[index + 1 : index + 2]
        return to_scalar(roots.find_bracketed_root(compute_margin, np.zeros(1, int), *bracket))

    def _compute_densities(self, upper: float) -> Curves:
        model = self.study.model
        grid = np.linspace(0, upper, 161)
        densities = {
            "data": model.compute_between_sd_density(None, grid),
            "posterior": model.compute_between_sd_density(self.study.prior, grid),
        }
        if model.scale:
            densities["prior"] = np.exp(model.compute_log_prior(grid))
        return Curves(grid, densities)

    @np.errstate(all="ignore")
    def summarize(self, table: pl.DataFrame, rows: Array, rules: Rules) -> MetaAnalysisSummary:
        model, claim = self.study.model, self._get_assessed_claim()
        probabilities = np.array([0.5, (1 - rules.interval) / 2, (1 + rules.interval) / 2])
        priors = self.study.prior, None
        between_sds = [
            Interval(
                *model.find_between_sd_quantiles(
                    model.integrate_between_sd(prior), probabilities
                ).tolist()
            )
            for prior in priors
        ]
        predictions = [model.predict(prior) for prior in priors]
        intervals = [
            self._to_interval(np.concatenate([prediction.ppf(value) for value in probabilities]))
            for prediction in predictions
        ]
        curves = None
        tipping_scales: list[float | None] = [None, None]
        if claim:
            centre = model.scale or between_sds[0].upper
            scales = centre * _SCALE_MULTIPLES
            with_prior, without_prior = np.array(
                [self._compute_probabilities(scale, claim) for scale in scales]
            ).T
            curves = Curves(scales, {"posterior": with_prior, "data": without_prior})
            tipping_scales = [
                self._find_tipping_scale(curves, view, centre, claim) for view in curves.y
            ]
        reasons = zip(self.names, self.exclusions.to_series(), strict=True)
        return MetaAnalysisSummary(
            studies=self._list_studies(between_sds[0].estimate, probabilities),
            excluded=tuple((name, reason) for name, reason in reasons if reason),
            between_sd_scale=model.scale,
            between_sd=between_sds[0],
            between_sd_without_prior=between_sds[1],
            between_sd_densities=self._compute_densities(1.3 * max(sd.upper for sd in between_sds)),
            prediction=intervals[0],
            prediction_without_prior=intervals[1],
            prediction_probability=to_scalar(predictions[0].probability(claim)) if claim else None,
            scale_sensitivity=curves,
            tipping_scale=tipping_scales[0],
            tipping_scale_without_prior=tipping_scales[1],
        )
