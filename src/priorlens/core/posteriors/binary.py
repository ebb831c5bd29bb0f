"""Present or absent: the posterior's log odds are the prior's plus the log likelihood ratio."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, log_expit, logit

from priorlens.core.claim import LOG_ODDS_TOLERANCE, Claim
from priorlens.core.diagnostics.alternatives import ODDS_FACTOR
from priorlens.core.diagnostics.permutation import run_permutation_test
from priorlens.core.distributions.odds import Odds
from priorlens.core.likelihoods.evidence import Evidence
from priorlens.core.numerics.rows import Array, Columns, select_rows, to_scalar
from priorlens.core.posteriors.study import AlternativePosterior, Study, Views
from priorlens.results.alternative import Alternative
from priorlens.results.analyses import PermutationTest
from priorlens.results.details import RowDiagnostics
from priorlens.results.rules import Rules


@dataclass(frozen=True, eq=False, repr=False)
class BinaryStudy(Study):
    evidence: Evidence
    log_ratio: Array
    prior: Odds

    @classmethod
    def from_evidence(cls, evidence: Evidence, prior: Odds) -> BinaryStudy:
        return cls(evidence, evidence.compute_log_ratio(), prior)

    @property
    def reference_prior(self) -> str:
        return "probability 0.5"

    def get_views(self) -> Views:
        return Views(self.prior, Odds(self.log_ratio), self.get_posterior_at_weight(np.ones(1)))

    def log_likelihood_ratio(self, claim: Claim) -> Array:
        return claim.side * self.log_ratio

    def get_posterior_at_weight(self, weight: Array) -> Odds:
        return Odds(weight * self.prior.present + self.log_ratio)

    def get_alternative_posteriors(
        self, claim: Claim | None
    ) -> dict[Alternative, AlternativePosterior]:
        posteriors = {}
        for factor in (1 / ODDS_FACTOR, ODDS_FACTOR):
            posterior = Odds(self.prior.present + self.log_ratio + np.log(factor))
            prior = Odds(self.prior.present + np.log(factor))
            posteriors[Alternative("odds", factor)] = AlternativePosterior(
                posterior, np.ones(1, bool), prior
            )
        return posteriors

    def compute_columns(self, views: Views, claim: Claim | None, rules: Rules) -> Columns:
        magnitude = np.abs(self.log_ratio)
        share = 1 / (1 + np.abs(self.prior.present) / magnitude)
        columns = {"data_share": np.nan_to_num(share, nan=0.5)} | self.evidence.compute_columns(
            self.prior.present
        )
        if claim is None:
            return columns
        side, prior = int(claim.side[0]), self.prior.log_odds(claim)
        critical_log_odds = logit(claim.level) - self.log_likelihood_ratio(claim)
        weight = critical_log_odds / prior
        columns["tipping_weight"] = np.where((weight >= 0) & (weight < 1), np.abs(weight), np.nan)
        columns["tipping_probability"] = np.where(
            np.isfinite(critical_log_odds), expit(critical_log_odds), np.nan
        )
        critical_log_ratio = logit(claim.level) + LOG_ODDS_TOLERANCE - prior
        if (rate := self.evidence.compute_false_claim_rate(side, critical_log_ratio)) is not None:
            columns["false_claim_rate"] = rate
        return columns

    def flag_unfalsifiable(self, claim: Claim) -> Array | None:
        min_log_ratio = self.evidence.compute_min_log_ratio()
        return (
            None
            if min_log_ratio is None or claim.side[0] < 0
            else claim.is_supported(self.prior.present + min_log_ratio)
        )

    def run_permutation_test(self, row_count: int) -> PermutationTest | None:
        def make_score(rows: Array) -> Callable[[Array], Array]:
            # Both likelihoods are scaled to sum to 1, a factor that no permutation changes.
            log_ratio = select_rows(self.log_ratio, rows)
            present, absent = log_expit(log_ratio), log_expit(-log_ratio)

            def score_priors(prior_rows: Array) -> Array:
                prior = select_rows(self.prior.present, prior_rows)
                return np.logaddexp(present + prior, absent) + log_expit(-prior)

            return score_priors

        return run_permutation_test(make_score, None, row_count)

    def compute_detail(self, claim: Claim | None, rules: Rules, in_depth: bool) -> RowDiagnostics:
        side = to_scalar(claim.side) if claim else 1.0
        terms = tuple(
            side * to_scalar(term)
            for term in (self.prior.present, *self.evidence.compute_log_ratio_terms())
        )
        posterior_range = None
        if (log_ratios := self.evidence.sample_log_ratios()) is not None:
            tail = (1 - rules.interval) / 2
            low, high = np.quantile(expit(terms[0] + side * log_ratios), [tail, 1 - tail])
            posterior_range = (float(low), float(high))
        return RowDiagnostics(
            likelihood=self.evidence.describe(),
            log_odds_terms=terms,
            posterior_range=posterior_range,
        )
