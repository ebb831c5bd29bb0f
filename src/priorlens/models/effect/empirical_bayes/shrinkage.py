"""Audits a shrunken DESeq2 table that is given as `posterior`."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from priorlens.binding.bound_analysis import BoundAnalysis, Extension, Segment
from priorlens.binding.source_table import SourceTable
from priorlens.core.adaptive.ridge_prior import recover_ridge_sd
from priorlens.core.claim import Claim
from priorlens.core.distributions.normal import Normal
from priorlens.core.distributions.prior import Prior
from priorlens.core.likelihoods.estimate import EstimateLikelihood
from priorlens.core.numerics.rows import Array
from priorlens.core.posteriors.continuous import ContinuousStudy, PrecomputedPosterior
from priorlens.io.numbers import parse_numbers
from priorlens.results.rules import PriorSource, Rules
from priorlens.results.shrinkage import Shrinkage


@dataclass(frozen=True, eq=False)
class ShrinkageExtension(Extension):
    """The arrays have one element for each of `assessed_rows`."""

    assessed_rows: Array
    unshrunken: Array
    shrunken: Array
    mean_counts: Array | None
    is_selected: Array | None
    claim: Claim | None
    prior_sd: float | None
    name: str = "shrinkage"

    def summarize(self, table: pl.DataFrame, rows: Array, rules: Rules) -> Shrinkage | None:
        if self.claim is None:
            return None
        is_supported, is_supported_by_data = (
            self.claim.is_supported_at(table[column].to_numpy()[self.assessed_rows])
            for column in ("posterior_probability", "data_probability")
        )
        is_hit = is_supported if self.is_selected is None else self.is_selected
        has_ratio = is_hit & (self.unshrunken != 0)
        reductions = 1 - self.shrunken[has_ratio] / self.unshrunken[has_ratio]
        return Shrinkage(
            self.prior_sd,
            self.is_selected is not None,
            int(is_hit.sum()),
            int(np.sum(is_hit & is_supported & ~is_supported_by_data)),
            float(np.median(reductions)) if len(reductions) else None,
            self.mean_counts,
            self.unshrunken,
            self.shrunken,
            is_hit,
        )


def audit_shrinkage(
    bound: BoundAnalysis, likelihood: EstimateLikelihood, data: SourceTable
) -> BoundAnalysis:
    """Where the `lfcSE` is a sandwich SE, the recovered prior replaces the given posterior."""
    if bound.data.tool != "DESeq2" or data.table is None or len(bound.segments) != 1:
        return bound
    rows, study, _ = bound.segments[0]
    if not isinstance(study, PrecomputedPosterior):
        return bound
    likelihood, given = likelihood.take(rows), study.posterior
    estimate, se, shrunken, shrunken_se = np.broadcast_arrays(
        likelihood.observation, likelihood.se, given.mean, given.sd
    )
    prior_sd = recover_ridge_sd(estimate, se, shrunken, shrunken_se)
    mean_counts = None
    if data.table.has_columns("baseMean"):
        mean_counts = parse_numbers(data.table, data.table.find_column("baseMean"))[rows]
    is_selected = None if bound.selected is None else bound.selected[rows]
    extension = ShrinkageExtension(
        rows, estimate, shrunken, mean_counts, is_selected, bound.claim, prior_sd
    )
    bound = replace(bound, extensions=(*bound.extensions, extension))
    if prior_sd is None:
        return bound
    prior = Prior.from_family(Normal(np.zeros(1), np.full(1, prior_sd)))
    return replace(
        bound,
        segments=[Segment(rows, ContinuousStudy(study.likelihood, prior), PriorSource.FITTED)],
        prior=replace(bound.prior, kind="shrinkage", parts=prior.describe_parts(), specified={}),
    )
