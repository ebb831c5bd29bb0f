"""The template context of one analysis."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import jinja2
import polars as pl

from priorlens.report.context.chance import estimate_false_positive_count
from priorlens.report.context.claim import ClaimView
from priorlens.report.context.counts import Discoveries, OutcomeCounts
from priorlens.report.context.likelihoods import LikelihoodView
from priorlens.report.context.nouns import infer_item_noun, is_quantity_name
from priorlens.report.context.outcome import Outcome, classify_outcomes
from priorlens.report.context.priors import PriorView
from priorlens.report.filters import numbers
from priorlens.report.filters.text_filters import format_count_of
from priorlens.report.wording import Wording, list_model_files
from priorlens.results.analyses import (
    AnalysisFindings,
    ClaimMetadata,
    TableChecks,
)
from priorlens.results.details import RowDetail
from priorlens.results.inputs import PriorMetadata, Provenance
from priorlens.results.rules import SUPPORTED_VERDICTS, Rules

_MAX_ROWS_WITHOUT_OVERVIEW = 10
_MIN_ROWS_FOR_HISTOGRAM = 25


@dataclass(frozen=True)
class Diagnoses:
    """Counts over the reported rows: the selected ones, or without `select`, all."""

    conflicts: int
    tested_for_conflict: int
    borderline: int  # supported rows only
    reversed: int  # supported, with the two estimates on opposite sides of no effect
    not_robust: int  # supported, but not under every alternative prior
    decided_by_assumption: int
    median_prior_share: float | None  # of the supported rows; if there are none, of all


@dataclass(eq=False, repr=False)
class AnalysisView:
    """An entry of the spec's `analyses`, or with `by`, one of its groups."""

    findings: AnalysisFindings
    number: int  # from 1, in the order of the spec
    rules: Rules
    environment: jinja2.Environment

    def __post_init__(self) -> None:
        findings = self.findings
        self.name: str = findings.name
        self.model: str = findings.model
        self.is_table: bool = findings.is_table
        self.ratio_scale: bool = findings.ratio_scale
        self.claim: ClaimMetadata | None = findings.claim
        self.data: Provenance = findings.data
        self.prior: PriorMetadata = findings.prior
        self.checks: TableChecks = findings.checks
        self.extensions: Mapping[str, object] = {
            name: summary for name, summary in findings.extensions.items() if summary is not None
        }
        self.null_value: int = 1 if findings.ratio_scale else 0
        self.priors = PriorView(self)
        self.likelihoods = LikelihoodView(self)
        self.wording: Wording = self.bind_wording(self)

    def bind_wording(self, subject: AnalysisView | ClaimView) -> Wording:
        extensions = [f"extensions/{name}" for name in self.extensions]
        model, family, *shared = list_model_files(self.environment, self.model)
        kinds = ["tables", "table_checks"] if self.is_table else ["singles"]
        return Wording(self.environment, [*extensions, model, family, *kinds, *shared], subject)

    @property
    def is_continuous(self) -> bool:
        return bool(self.wording.family == "continuous")

    @property
    def share_of(self) -> str:
        """What `data_share` is a share of. It is precision only if everything is normal."""
        name, priors, kind = str(self.wording.share_of), self.priors, self.likelihoods.kind
        is_normal_prior = priors.family == "normal" and not priors.is_mixture
        is_weight = kind == "t" or (kind == "normal" and not is_normal_prior)
        return "weight in the estimate" if name == "precision" and is_weight else name

    @property
    def is_planned(self) -> bool:
        """The analysis describes a design, and has no data yet."""
        return bool(getattr(self.extensions.get("design"), "is_planned", False))

    @property
    def has_data_view(self) -> bool:
        """Some result is reported without the prior."""
        table = self.findings.table
        has_result = table["data_estimate"].count() + table["data_probability"].count() > 0
        return (has_result or self.is_planned) and not self.wording.prior_is_known

    @property
    def is_adjusted(self) -> bool:
        """Support without the prior also requires significance after adjustment."""
        is_tested = self.is_table and self.findings.table["data_q"].count() > 0
        return is_tested and self.findings.multiplicity == "fdr"

    @property
    def unit_name(self) -> str | None:
        """The spec's `unit` if it names the quantity, as "log2 fold change" does."""
        unit = self.findings.unit
        return unit if unit and is_quantity_name(unit) else None

    @property
    def unit_suffix(self) -> str | None:
        """The spec's `unit` if it follows a value, as "mmHg" does."""
        return None if self.unit_name else self.findings.unit

    @cached_property
    def item(self) -> str:
        """What one row is, such as "gene"."""
        inferred = infer_item_noun(self.findings) if self.wording.infers_item else None
        return inferred or str(self.wording.item)

    def count(self, row_count: float) -> str:
        """Such as "1,200 genes" or "one gene"."""
        return f"one {self.item}" if row_count == 1 else format_count_of(row_count, self.item)

    def mirror(self, value: float) -> float:
        """The value at the same distance from no effect, on the other side."""
        return 1 / value if self.ratio_scale else -value + 0.0

    @property
    def is_two_sided(self) -> bool:
        """The claim is an effect in either direction."""
        claim = self.claim
        return claim is not None and claim.kind == "beyond" and claim.side != "prior"

    @property
    def nominal_error_rate(self) -> float:
        """The type I error rate that the probability threshold implies without a prior."""
        assert self.claim is not None
        counts_both_sides = self.is_two_sided and self.claim.threshold == self.null_value
        return (1 - self.claim.level) * (2 if counts_both_sides else 1)

    def get_probability_format(self, resolution: float = 0.0) -> numbers.ProbabilityFormat:
        level = self.claim.level if self.claim else None
        return numbers.ProbabilityFormat(level, resolution, is_fine=not self.is_continuous)

    @cached_property
    def outcomes(self) -> pl.Series:
        """The Outcome of every row of `findings.table`."""
        return classify_outcomes(self.findings.table, self.findings.data_support)

    @cached_property
    def reported_rows(self) -> pl.DataFrame:
        """The rows that the documents report, with their `index` and `outcome`."""
        table = self.findings.table.with_columns(self.outcomes).with_row_index()
        return table.filter("selected") if self.findings.selection else table

    @cached_property
    def concordant_count(self) -> int | None:
        """Under `side: prior`, the assessed rows whose estimate has the predicted direction."""
        if not self.claim or self.claim.side != "prior":
            return None
        rows = self.reported_rows.filter(pl.col("outcome") != Outcome.NOT_ASSESSED.value)
        difference = pl.col("data_estimate") - float(self.ratio_scale)
        is_above = pl.col("claim").str.starts_with("above")
        return rows.filter(pl.when(is_above).then(difference > 0).otherwise(difference < 0)).height

    @cached_property
    def counts(self) -> OutcomeCounts:
        return OutcomeCounts.from_outcomes(self.reported_rows["outcome"])

    @cached_property
    def diagnoses(self) -> Diagnoses:
        is_supported = pl.col("verdict").is_in(SUPPORTED_VERDICTS)
        is_tested = pl.col("conflict_p").is_not_null()
        is_directed = self.claim is not None and self.claim.kind != "within"
        data, posterior = (
            pl.col(name) - self.null_value for name in ("data_estimate", "posterior_mean")
        )
        is_reversed = (data * posterior < 0) & is_directed
        share = 1 - pl.col("data_share")
        counts = self.reported_rows.select(
            conflicts=(pl.col("conflict") & is_tested).sum(),
            tested_for_conflict=is_tested.sum(),
            borderline=(is_supported & pl.col("borderline")).sum(),
            reversed=(is_supported & is_reversed).sum(),
            not_robust=(is_supported & ~pl.col("robust_to_alternatives")).sum(),
            decided_by_assumption=(~pl.col("robust_to_assumptions")).sum(),
            median_prior_share=share.filter(is_supported).median().fill_null(share.median()),
        )
        return Diagnoses(**counts.row(0, named=True))

    @cached_property
    def chance_count(self) -> float | None:
        """If noise alone explains the table, the rows that it would make pass unadjusted."""
        return estimate_false_positive_count(self)

    @property
    def has_poor_fit(self) -> bool:
        checks = self.checks
        is_narrow = any(calibration.fault == "narrow" for calibration in checks.calibrations)
        return is_narrow or any(calibration.fault for calibration in checks.presence_calibrations)

    @property
    def prefers_data_view(self) -> bool:
        """The priors fit poorly, so the findings should rest on the results without them."""
        return self.has_poor_fit and self.counts.significant > 0

    @property
    def has_prior_driven_estimates(self) -> bool:
        """The prior typically supplies most of the precision."""
        share = self.diagnoses.median_prior_share or 0.0
        return self.is_continuous and 1 - share <= self.rules.prior_weight_up_to

    @property
    def has_overview_plot(self) -> bool:
        """With fewer rows, the forest plot already shows them all."""
        return self.has_data_view and self.counts.assessed > _MAX_ROWS_WITHOUT_OVERVIEW

    @property
    def has_weight_curve(self) -> bool:
        retained, gained = self.checks.retained_by_weight, self.checks.gained_by_weight
        return retained is not None and gained is not None and bool((retained + gained).any())

    @property
    def has_alternative_counts(self) -> bool:
        """Alternatives were tried, and some row is supported under one of them."""
        counts = (*self.checks.alternatives, *self.checks.assumptions)
        return any(count.supported or count.lost for count in counts)

    @property
    def has_calibration_plot(self) -> bool:
        is_tested = self.findings.table["conflict_p"].count() >= _MIN_ROWS_FOR_HISTOGRAM
        return is_tested and bool(self.checks.calibrations)

    @cached_property
    def exclusions(self) -> dict[str, int]:
        """The number of rows that were not assessed, by reason, commonest first."""
        counts = self.findings.table["reason"].drop_nulls().value_counts()
        return dict(counts.sort("count", "reason", descending=[True, False]).rows())

    @property
    def excluded_count(self) -> int:
        return sum(self.exclusions.values())

    @cached_property
    def discoveries(self) -> Discoveries:
        if not self.is_adjusted:
            return Discoveries()
        return Discoveries.from_rows(self.reported_rows, self.rules.false_discovery_rate)

    @cached_property
    def claims(self) -> tuple[ClaimView, ...]:
        """The detailed rows: highlighted ones, then the most doubtful."""
        return tuple(ClaimView(self, detail) for detail in self.findings.details)

    @property
    def only_claim(self) -> ClaimView:
        """The result of an analysis that is not a table."""
        return self.claims[0]

    def get_claim(self, index: int) -> ClaimView:
        """Any row. One that is not in `claims` has result columns, but no diagnostics."""
        for claim in self.claims:
            if claim.detail.index == index:
                return claim
        row = self.findings.table.row(index, named=True)
        return ClaimView(self, RowDetail(index, row, "other"))
