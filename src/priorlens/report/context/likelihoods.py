"""The template context for the likelihoods of one analysis."""

from functools import cached_property
from typing import TYPE_CHECKING, cast

if TYPE_CHECKING:
    from priorlens.report.context.analysis import AnalysisView


class LikelihoodView:
    def __init__(self, analysis: AnalysisView) -> None:
        self._analysis = analysis

    @property
    def kind(self) -> str | None:
        """The `kind` of the detailed rows' likelihood, such as normal, t or binomial."""
        likelihoods = (claim.likelihood for claim in self._analysis.claims)
        kind = next((likelihood.kind for likelihood in likelihoods if likelihood), None)
        return "t" if kind == "normal" and self.degrees_of_freedom else kind

    @cached_property
    def degrees_of_freedom(self) -> float | None:
        """The median over the rows; None if the standard errors are taken as known."""
        return cast(float | None, self._analysis.findings.table["data_df"].median())

    @property
    def has_varying_degrees(self) -> bool:
        return self._analysis.findings.table["data_df"].drop_nulls().round(1).n_unique() > 1

    @property
    def has_unverified_errors(self) -> bool:
        """A table's standard errors are taken as known, and no recognised tool justifies that."""
        is_generic = (
            self._analysis.data.tool in (None, "table")
            and "gene_sets" not in self._analysis.data.metadata
        )
        return self._analysis.is_table and is_generic and self.kind == "normal"

    @property
    def lacks_degrees(self) -> bool:
        """The spec could give degrees of freedom for its standard errors, and does not."""
        return self.has_unverified_errors or (not self._analysis.is_table and self.kind == "normal")

    @property
    def lacks_design(self) -> bool:
        """The inputs are estimates, which do not show the sample sizes behind them."""
        is_estimate = self._analysis.data.method not in ("measurements", "matrix")
        return is_estimate and self.kind in ("normal", "t")

    @property
    def sample_counts(self) -> list[float]:
        """The distinct sample sizes behind the detailed rows' correlations."""
        return sorted(
            {getattr(claim.likelihood, "samples", 0) for claim in self._analysis.claims} - {0}
        )
