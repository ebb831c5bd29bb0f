"""The diagnostics and plot data of one detailed row."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

from numpy.typing import NDArray

from priorlens.results.alternative import AlternativeResult
from priorlens.results.likelihoods import LikelihoodMetadata
from priorlens.results.prior_part import PriorPart

Array = NDArray[Any]


@dataclass(frozen=True)
class Curves:
    """Named curves over one axis."""

    x: Array
    y: Mapping[str, Array]


class RowPlots(Protocol):
    """One row's plot data. Each attribute is computed on first access."""

    @property
    def densities(self) -> Curves | None:
        """`prior`, `data` and `posterior` over the parameter."""

    @property
    def power(self) -> Curves | None:
        """`data` and `posterior`: the probability of making the claim, by true value."""

    @property
    def weight_sensitivity(self) -> Curves | None:
        """`posterior`: the claim's probability by power-prior exponent."""

    @property
    def results_by_weight(self) -> tuple[AlternativeResult, ...]:
        """At each of SENSITIVITY_WEIGHTS."""


@dataclass(frozen=True)
class RowDiagnostics:
    """A study's results for one row, beyond the result columns."""

    parts: tuple[PriorPart, ...] = ()
    posterior_parameters: Mapping[str, float] = field(default_factory=dict)
    log_odds_terms: tuple[float, ...] = ()  # the prior's, then one for each piece of evidence
    tipping_se_multiple: float | None = None
    posterior_range: tuple[float, float] | None = None
    likelihood: LikelihoodMetadata | None = None
    log_bayes_factors: Curves | None = None  # `log_bayes_factor` by multiple of the prior's scale


@dataclass(frozen=True)
class RowDetail:
    index: int  # in the analysis's table
    row: Mapping[str, Any]
    # single, highlight, contradicted, dependence, conflict, suppressed or other
    selection_reason: str
    diagnostics: RowDiagnostics = field(default_factory=RowDiagnostics)
    supported_by_data: bool = False
    data_support_complement: bool = False
    borderline_view: str | None = None  # posterior or data: the view that is near the level
    uses_fallback_prior: bool = False
    alternatives: tuple[AlternativeResult, ...] = ()
    assumptions: tuple[AlternativeResult, ...] = ()
    # The stated, reference and alternative priors, each by every threshold.
    sensitivity: tuple[AlternativeResult, ...] = ()
    tipping_df: int | None = None  # the most degrees of freedom at which the data do not suffice
    plots: RowPlots | None = None  # None for a row without a posterior

    @property
    def name(self) -> str:
        return self.row["label"] or self.row["item"]
