"""A fitted model, represented by its draws. Each parameter is a row."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import softmax

from priorlens.core.claim import Claim
from priorlens.core.diagnostics import monte_carlo, savage_dickey, tipping
from priorlens.core.diagnostics.power_scaling import PowerWeights, compute_sensitivity
from priorlens.core.distributions.sample import Sample
from priorlens.core.numerics.rows import Array, Columns, to_scalar
from priorlens.core.posteriors.study import AlternativePosterior, Study, Views
from priorlens.results.alternative import Alternative
from priorlens.results.details import RowDiagnostics
from priorlens.results.draws import SENSITIVITY_THRESHOLD, DrawsMetadata
from priorlens.results.rules import Rules

_MIN_TAIL_SIZE = 10  # effective draws beyond the end of a reweighted interval
_SCREENING_WEIGHTS = np.linspace(0, 1, 11)
_SCREENING_MARGIN = 0.05  # in normal scores


def reweight_posterior(posterior: Sample, log_ratios: Array, weight: Array) -> Sample:
    """The posterior with the prior at exponent `weight`. `log_ratios` remove the whole prior."""
    weights = softmax(np.log(posterior.weights) + (1 - weight) * log_ratios, axis=0)
    return replace(posterior, weights=weights, min_tail_size=_MIN_TAIL_SIZE)


@dataclass(frozen=True, eq=False, repr=False)
class SampledStudy(Study):
    posterior: Sample
    data: Sample | None
    prior: Sample | None
    log_ratios: Array | None  # (draws, 1); None unless removing the prior is reliable
    prior_power_weights: PowerWeights | None
    likelihood_power_weights: PowerWeights | None
    has_converged: Array
    is_refit: bool = False

    @property
    def has_point_masses(self) -> bool:
        return True  # a spike-and-slab model's draws are often exactly 0

    @property
    def reference_prior(self) -> str:
        return "the priors of the refit" if self.is_refit else "flat"

    def get_row_cost(self) -> int:
        return len(self.posterior.draws)

    def get_views(self) -> Views:
        return Views(self.prior, self.data, self.posterior)

    def get_posterior_at_weight(self, weight: Array) -> Sample | None:
        if self.log_ratios is None:
            return None
        return reweight_posterior(self.posterior, self.log_ratios, weight)

    def get_alternative_posteriors(
        self, claim: Claim | None
    ) -> dict[Alternative, AlternativePosterior]:
        if (posterior := self.get_posterior_at_weight(np.full(1, 0.5))) is None:
            return {}
        return {Alternative("weight", 0.5): AlternativePosterior(posterior, np.ones(1, bool))}

    def flag_unresolved(self, claim: Claim) -> Array | None:
        return monte_carlo.flag_unresolved(self.data, self.posterior, claim) if self.data else None

    def compute_columns(self, views: Views, claim: Claim | None, rules: Rules) -> Columns:
        prior_sensitivity = compute_sensitivity(self.posterior, self.prior_power_weights)
        likelihood_sensitivity = compute_sensitivity(self.posterior, self.likelihood_power_weights)
        smaller = np.minimum(prior_sensitivity, likelihood_sensitivity)
        is_tested = self.has_converged & ~np.isnan(smaller)
        columns = {
            "prior_sensitivity": prior_sensitivity,
            "likelihood_sensitivity": likelihood_sensitivity,
            "conflict": np.where(is_tested, smaller >= SENSITIVITY_THRESHOLD, -1),
        }
        if self.prior:
            estimates = savage_dickey.compute_log_bayes_factor(self.prior, self.posterior)
            for name, values in zip(
                ("log_bayes_factor", "log_bayes_factor_se"), estimates, strict=True
            ):
                columns[name] = np.where(self.has_converged, values, np.nan)
        if claim and self.data:
            columns["monte_carlo_se"] = monte_carlo.compute_probability_se(self.data, claim)
        if claim and self.log_ratios is not None:
            columns["tipping_weight"] = self._search_tipping_weight(self.log_ratios, claim)
        return columns

    def _search_tipping_weight(self, log_ratios: Array, claim: Claim) -> Array:
        """One matrix product screens out the rows that stay far from the level at every weight."""
        weights = reweight_posterior(self.posterior, log_ratios, _SCREENING_WEIGHTS).weights
        margins = claim.compute_margin(weights.T @ claim.contains(self.posterior.draws))
        is_near = (margins.max(axis=0) > -_SCREENING_MARGIN) & (
            margins.min(axis=0) < _SCREENING_MARGIN
        )
        tipping_weights = np.full(len(is_near), np.nan)
        if len(near_rows := np.flatnonzero(is_near)):
            posterior = self.posterior.take(near_rows)
            tipping_weights[near_rows] = tipping.search_tipping_weight(
                lambda weight, rows: reweight_posterior(posterior.take(rows), log_ratios, weight),
                claim.take(near_rows),
                len(near_rows),
            )
        return tipping_weights

    def compute_detail(self, claim: Claim | None, rules: Rules, in_depth: bool) -> RowDiagnostics:
        resolutions = {
            name: to_scalar(1 / (view.effective_size + 1))
            for name, view in self.get_views()._asdict().items()
            if view
        }
        return RowDiagnostics(likelihood=DrawsMetadata(resolutions))
