"""Adds the diagnosis of a table's specified priors, which is computed only for the documents."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from priorlens.binding.bound_analysis import BoundAnalysis, Extension
from priorlens.core.adaptive.centred_prior import MIN_ROWS_FOR_SLOPE
from priorlens.core.adaptive.diagnosis import diagnose_prior
from priorlens.core.distributions.prior import Prior
from priorlens.core.likelihoods.estimate import EstimateLikelihood
from priorlens.core.numerics.rows import Array
from priorlens.core.posteriors.continuous import ContinuousStudy
from priorlens.results.adaptive import PriorDiagnosis
from priorlens.results.rules import PriorSource, Rules


@dataclass(frozen=True, eq=False)
class DiagnosisExtension(Extension):
    bound: BoundAnalysis
    likelihood: EstimateLikelihood  # of all rows
    stated_rows: Array
    prior: Prior
    name: str = "diagnosis"

    def summarize(self, table: pl.DataFrame, rows: Array, rules: Rules) -> PriorDiagnosis | None:
        bound, claim, supported_rows = self.bound, self.bound.claim, np.zeros(0, int)
        if bound.tests and bound.tests.is_cut:
            return None
        if claim is not None:
            is_supported = claim.is_supported_at(table["posterior_probability"].to_numpy())
            if bound.selected is not None:
                is_supported &= bound.selected
            supported_rows = np.flatnonzero(is_supported[self.stated_rows])
            if claim.is_either_side:
                means = table["posterior_mean"].to_numpy()[self.stated_rows[supported_rows]]
                claim = claim.with_side(np.where(means > bound.ratio_scale, 1, -1))
        likelihood = self.likelihood.take(self.stated_rows)
        with np.errstate(all="ignore"):
            return diagnose_prior(likelihood, self.prior, claim, supported_rows, rules.interval)


def add_prior_diagnosis(bound: BoundAnalysis, likelihood: EstimateLikelihood) -> BoundAnalysis:
    """A pooled prior is already fitted to the table, and a fallback is not a specified prior."""
    for rows, study, source in bound.segments[:1]:
        if (
            isinstance(study, ContinuousStudy)
            and source == PriorSource.STATED
            and bound.prior.kind != "pooled"
            and len(rows) >= MIN_ROWS_FOR_SLOPE
        ):
            extension = DiagnosisExtension(bound, likelihood, rows, study.prior)
            return replace(bound, extensions=(*bound.extensions, extension))
    return bound
