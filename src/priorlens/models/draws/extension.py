"""The additional tables of a fitted model, and its summary for the documents."""

from collections import Counter
from dataclasses import asdict, dataclass
from functools import cached_property

import polars as pl

from priorlens.core.claim import Claim
from priorlens.core.diagnostics import mcmc
from priorlens.core.diagnostics.power_scaling import PowerWeights, compute_sensitivity
from priorlens.core.diagnostics.predictive_check import run_predictive_check
from priorlens.core.distributions.sample import Sample
from priorlens.core.numerics.rows import Array
from priorlens.models.draws.reader import Fit
from priorlens.results.draws import (
    SENSITIVITY_THRESHOLD,
    DataViewSummary,
    DrawsExclusion,
    DrawsSummary,
    ParameterDiagnostics,
    PredictiveCheck,
    SamplerSummary,
)
from priorlens.results.rules import Rules


@dataclass(frozen=True, eq=False)
class DrawsExtension:
    name = "draws"
    fit: Fit
    posterior: Sample
    rhat: Array
    has_converged: Array
    sampler: SamplerSummary
    data_view: DataViewSummary
    prior_draw_count: int | None
    claim: Claim | None
    rules: Rules

    @cached_property
    def _term_weights(self) -> dict[str, PowerWeights]:
        terms = self.fit.log_prior_terms
        return {term: mcmc.compute_power_weights(values) for term, values in terms.items()}

    @cached_property
    def _predictive_checks(self) -> tuple[PredictiveCheck, ...]:
        weights = self.posterior.weights[:, 0]
        return tuple(
            run_predictive_check(name, observed, values, weights, self.rules)
            for name, observed, values in self.fit.replicates
        )

    def _compute_sensitivities(
        self, table: pl.DataFrame, rows: Array
    ) -> dict[int, dict[str, float]]:
        """By row and term, for the `rows` that are not constant."""
        reasons = table["reason"]
        return {
            row: {
                term: float(
                    compute_sensitivity(self.posterior.take(slice(row, row + 1)), weights)[0]
                )
                for term, weights in self._term_weights.items()
            }
            for row in sorted(rows.tolist())
            if reasons[row] != DrawsExclusion.CONSTANT
        }

    def build_tables(
        self, table: pl.DataFrame, rows: Array, rules: Rules
    ) -> dict[str, pl.DataFrame]:
        power_scaling = [
            {
                "item": table["item"][row],
                "prior": term,
                "prior_sensitivity": sensitivity,
                "likelihood_sensitivity": table["likelihood_sensitivity"][row],
            }
            for row, sensitivities in self._compute_sensitivities(table, rows).items()
            for term, sensitivity in sensitivities.items()
        ]
        predictive_check = [
            {"item": check.name, **asdict(statistic)}
            for check in self._predictive_checks
            for statistic in check.statistics
        ]
        return {
            name: pl.DataFrame(records)
            for name, records in (
                ("power_scaling", power_scaling),
                ("predictive_check", predictive_check),
            )
        }

    def summarize(self, table: pl.DataFrame, rows: Array, rules: Rules) -> DrawsSummary:
        parameters = tuple(
            ParameterDiagnostics(
                row,
                table["item"][row],
                (reason := table["reason"][row]) and DrawsExclusion(reason),
                float(self.rhat[row]),
                *mcmc.compute_effective_sizes(self.fit.values[row]),
                sensitivities,
                table["prior_sensitivity"][row],
                table["likelihood_sensitivity"][row],
            )
            for row, sensitivities in self._compute_sensitivities(table, rows).items()
        )
        converged = table.filter(self.has_converged).sort(
            "prior_sensitivity", descending=True, maintain_order=True
        )
        level = self.claim.level if self.claim else 1.0
        is_supported = pl.col("posterior_probability") > level
        return DrawsSummary(
            self.sampler,
            self.data_view,
            tuple(self.fit.log_prior_terms),
            self.fit.terms_name_parameters,
            self.prior_draw_count,
            Counter(map(DrawsExclusion, table["reason"].drop_nulls())),
            frozenset(converged["item"]),
            converged.filter(is_supported, pl.col("reason").is_not_null()).height,
            tuple(converged.filter(pl.col("prior_sensitivity") >= SENSITIVITY_THRESHOLD)["item"]),
            tuple(converged.filter("conflict")["item"]),
            parameters,
            self._predictive_checks,
        )
