"""Builds the three views from the draws, and decides which parameters they can assess."""

from pathlib import PurePath
from typing import NamedTuple

import numpy as np
import polars as pl

from priorlens.binding.bound_analysis import BoundAnalysis, Segment
from priorlens.binding.exclusions import RowExclusions
from priorlens.core.claim import Claim
from priorlens.core.diagnostics import mcmc
from priorlens.core.diagnostics.convergence import compute_rhat
from priorlens.core.diagnostics.monte_carlo import flag_unresolved
from priorlens.core.distributions.sample import Sample
from priorlens.core.numerics.rows import Array
from priorlens.core.posteriors.sampled import SampledStudy, reweight_posterior
from priorlens.io.formats.draws.draws_file import DrawsFile
from priorlens.models.draws.extension import DrawsExtension
from priorlens.models.draws.fit_files import MIN_CHAIN_LENGTH
from priorlens.models.draws.reader import Fit
from priorlens.models.draws.schema import DrawsPrior
from priorlens.results.draws import DataViewMethod, DataViewSummary, DrawsExclusion, SamplerSummary
from priorlens.results.inputs import PriorMetadata, Provenance
from priorlens.results.rules import Rules


class _CheckedFit(NamedTuple):
    sample: Sample
    rhat: Array  # NaN for a constant parameter
    summary: SamplerSummary
    has_enough_weight: bool


def _check_fit(fit: Fit) -> _CheckedFit:
    sample, rhat = fit.to_sample(), compute_rhat(fit.values)
    rhat[np.ptp(sample.draws, axis=0) == 0] = np.nan
    effective_size = float(sample.effective_size[0])
    summary = SamplerSummary(
        chain_count=fit.values.shape[1],
        draw_count=len(sample.draws),
        warmup_count=fit.warmup_count,
        divergence_count=fit.divergence_count,
        max_rhat=None if np.isnan(rhat).all() else float(np.nanmax(rhat)),
        weighted_size=None if fit.log_weights is None else effective_size,
    )
    return _CheckedFit(
        sample, rhat, summary, fit.log_weights is None or effective_size >= MIN_CHAIN_LENGTH
    )


def _remove_prior(
    fit: Fit, log_prior: Array | None, rules: Rules
) -> tuple[DataViewSummary, Array | None]:
    """Also returns the log ratios that reweight the draws to a flat prior, if they are reliable."""
    if log_prior is None:
        return DataViewSummary(DataViewMethod.NO_LOG_PRIOR), None
    base = 0.0 if fit.log_weights is None else fit.log_weights
    log_weights, pareto_k, size = mcmc.smooth_importance_weights(base - log_prior.ravel())
    if (pareto_k or 0) < rules.largest_pareto_k and size >= rules.smallest_effective_draws:
        summary = DataViewSummary(DataViewMethod.REWEIGHTED, pareto_k, size)
        return summary, (log_weights - base)[:, None]
    return DataViewSummary(DataViewMethod.UNRELIABLE, pareto_k, size), None


def build_bound_analysis(
    fit: Fit,
    refit: Fit | None,
    prior: Fit | None,
    prior_block: DrawsPrior,
    files: list[DrawsFile],
    claim: Claim | None,
    rules: Rules,
) -> BoundAnalysis:
    posterior, rhat, sampler, has_enough_weight = _check_fit(fit)
    has_converged = (rhat <= rules.largest_rhat) & has_enough_weight
    masks: dict[DrawsExclusion, Array | bool] = {
        DrawsExclusion.CONSTANT: np.ptp(posterior.draws, axis=0) == 0,
        DrawsExclusion.DEGENERATE_WEIGHTS: not has_enough_weight,
        DrawsExclusion.NOT_CONVERGED: ~has_converged,
    }
    log_prior = np.sum(list(fit.log_prior_terms.values()), axis=0) if fit.log_prior_terms else None
    data_view, log_ratios = _remove_prior(fit, log_prior, rules)
    data = None
    if refit:
        checked = _check_fit(refit)
        data, data_view = (
            checked.sample,
            DataViewSummary(DataViewMethod.REFIT, refit=checked.summary),
        )
        masks[DrawsExclusion.DEGENERATE_WEIGHTS] |= not checked.has_enough_weight
        masks[DrawsExclusion.REFIT_NOT_CONVERGED] = ~(checked.rhat <= rules.largest_rhat)
    elif log_ratios is not None:
        data = reweight_posterior(posterior, log_ratios, np.zeros(1))
    else:
        masks[DrawsExclusion.NO_LOG_PRIOR if log_prior is None else DrawsExclusion.UNRELIABLE] = (
            True
        )
    if data and claim:
        reason = DrawsExclusion.REFIT_UNRESOLVED if refit else DrawsExclusion.UNRESOLVED
        masks[reason] = flag_unresolved(data, posterior, claim)

    row_count = len(fit.names)
    exclusions = RowExclusions.from_row_count(row_count)
    for reason, mask in masks.items():
        exclusions = exclusions.exclude(np.atleast_1d(mask), reason.value)
    prior_weights, likelihood_weights = (
        None if density is None else mcmc.compute_power_weights(density)
        for density in (log_prior, fit.log_likelihood)
    )
    prior_sample = prior.to_sample() if prior else None
    study = SampledStudy(
        posterior,
        data,
        prior_sample,
        log_ratios,
        prior_weights,
        likelihood_weights,
        has_converged,
        is_refit=refit is not None,
    )
    prior_draw_count = len(prior_sample.draws) if prior_sample else None
    is_irregular = any(candidate.is_irregular for candidate in (fit, refit, prior) if candidate)
    metadata = {"files": len(files), "is_irregular": is_irregular}
    return BoundAnalysis(
        pl.Series(fit.names, dtype=pl.String),
        exclusions,
        [Segment(np.arange(row_count), study)],
        claim,
        Provenance(
            PurePath(files[0].name).name,
            files[0].format,
            data_view.method,
            row_count,
            row_count,
            metadata,
        ),
        PriorMetadata(
            "fitted",
            Provenance(method="sampled" if prior else None),
            prior_block.source,
            prior_block.rationale,
            specified={"definition": prior_block.definition} if prior_block.definition else {},
        ),
        is_table=row_count > 1,
        extensions=(
            DrawsExtension(
                fit,
                posterior,
                rhat,
                has_converged,
                sampler,
                data_view,
                prior_draw_count,
                claim,
                rules,
            ),
        ),
    )
