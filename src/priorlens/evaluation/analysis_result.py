"""Assesses all rows of one analysis."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import polars as pl

from priorlens.binding.bound_analysis import BoundAnalysis
from priorlens.core.assessment import assess_rows
from priorlens.core.claim import Claim
from priorlens.core.multiplicity import adjust_benjamini_hochberg, compute_s_values
from priorlens.core.numerics.rows import Array, Columns
from priorlens.core.posteriors.study import Study
from priorlens.evaluation import results_by_prior
from priorlens.evaluation.chunks import MISSING_CODE, map_row_chunks
from priorlens.evaluation.multiplicity import adjust_data_tests
from priorlens.evaluation.results_by_prior import SupportByAlternative, get_judged_claim
from priorlens.evaluation.results_table import build_results_table
from priorlens.results.alternative import Alternative
from priorlens.results.analyses import Adjustment
from priorlens.results.columns import PROBABILITY_COLUMNS
from priorlens.results.rules import PRIOR_SOURCES, VERDICTS, Rules, Verdict
from priorlens.spec.analysis import Analysis

_JUDGEMENT_COLUMNS = (
    "holds",
    "borderline",
    "data_support",
    "data_contradict",
    "robust_to_alternatives",
    "robust_to_assumptions",
    "weight",
)
_DATA_PREFIXES = ("data_", "variance_ratio")
_SIDED_COLUMNS = (
    *PROBABILITY_COLUMNS.values(),
    "side",
    "likelihood_ratio",
    "log_likelihood_ratio",
    "false_claim_rate",
)


@dataclass(frozen=True)
class AnalysisResult:
    name: str
    spec: Analysis
    bound: BoundAnalysis
    table: pl.DataFrame
    # By row. Each is MISSING_CODE where the claim was not judged.
    side: Array  # +1 or −1
    holds: Array  # 1 or 0
    data_support: Array  # an index into DATA_SUPPORTS
    alternatives: SupportByAlternative  # the specified ones, then the generated ones
    assumptions: SupportByAlternative
    adjustment: Adjustment | None  # of `data_q`
    uses_data_q: bool  # in the verdicts

    @property
    def is_usable(self) -> Array:
        return self.bound.exclusions.usable

    def get_claim(self, rows: Array) -> Claim | None:
        """None also if `side: prior` gives none of `rows` a side."""
        claim, sides = self.bound.claim, self.side[rows]
        if claim is None or (claim.is_either_side and np.all(sides == MISSING_CODE)):
            return None
        return get_judged_claim(claim, sides)


def evaluate_analysis(spec: Analysis, bound: BoundAnalysis, rules: Rules) -> AnalysisResult:
    name = f"{spec.name}: {bound.group.value}" if bound.group else spec.name
    q_values, adjustment = adjust_data_tests(bound, spec.location) or (None, None)
    # One test needs no adjustment, so a table of one row is judged as a single claim.
    uses_data_q = bound.multiplicity == "fdr" and bool(adjustment and adjustment.test_count != 1)
    columns, generated = _assess_segments(name, bound, rules, q_values if uses_data_q else None)
    alternatives, assumptions = {}, {}
    if claim := bound.claim:
        sides = columns["side"]
        specified = results_by_prior.flag_specified_support(bound.alternatives, claim, sides)
        assumptions = results_by_prior.flag_specified_support(bound.assumptions, claim, sides)
        alternatives = specified | generated
    for key, support in (("alternatives", alternatives), ("assumptions", assumptions)):
        if support:
            robust = results_by_prior.flag_robust_rows(columns["holds"], support.values())
            columns[f"robust_to_{key}"] = robust
    _withhold_verdicts(columns, ~bound.exclusions.usable, _DATA_PREFIXES)
    if claim and claim.side_from_prior:
        bound = _exclude_undirected_rows(spec, bound, columns)
    test_count = bound.tests.original_test_count if bound.tests else None
    columns |= _adjust_across_rows(columns, test_count, rules)
    optional = {
        "data_q": q_values,
        "selected": bound.selected,
        "prior_source": _encode_prior_sources(bound),
    }
    columns |= {key: values for key, values in optional.items() if values is not None}
    return AnalysisResult(
        name,
        spec,
        bound,
        build_results_table(name, spec.model, bound, columns),
        columns["side"],
        columns["holds"],
        columns["data_support"],
        alternatives,
        assumptions,
        adjustment,
        uses_data_q,
    )


def _assess_segments(
    name: str, bound: BoundAnalysis, rules: Rules, q_values: Array | None
) -> tuple[Columns, SupportByAlternative]:
    """The result columns, and the support under the generated alternatives."""
    row_count, claim = len(bound.items), bound.claim

    def assess_chunk(study: Study, rows: Array) -> dict[str | Alternative, Array]:
        columns = assess_rows(study, claim, rules, None if q_values is None else q_values[rows])
        arrays: dict[str | Alternative, Array] = dict(columns.items())
        if claim:
            judged = get_judged_claim(claim, columns["side"])
            arrays.update(results_by_prior.flag_default_support(study, judged).items())
        return arrays

    arrays = map_row_chunks(bound.segments, row_count, assess_chunk, f"Evaluating {name}")
    columns = {key: values for key, values in arrays.items() if isinstance(key, str)}
    for key in ("side", "holds", "verdict", "data_support"):
        columns.setdefault(key, np.full(row_count, MISSING_CODE, np.int8))
    return columns, {key: flags for key, flags in arrays.items() if isinstance(key, Alternative)}


def _withhold_verdicts(columns: Columns, mask: Array, prefixes: tuple[str, ...]) -> None:
    """Also empties the columns whose names start with `prefixes`. The posterior is kept."""
    if not mask.any():
        return
    columns["verdict"][mask] = VERDICTS.index(Verdict.NOT_ASSESSED)
    for name, values in columns.items():
        if name in _JUDGEMENT_COLUMNS or name.startswith(("tipping_", *prefixes)):
            values[mask] = np.nan if values.dtype.kind == "f" else MISSING_CODE


def _exclude_undirected_rows(
    spec: Analysis, bound: BoundAnalysis, columns: Columns
) -> BoundAnalysis:
    """Under `side: prior`, a row whose prior favours neither side has no claim."""
    is_undirected = columns["side"] == 0
    if not bound.group and is_undirected.any() and not np.any(np.abs(columns["side"]) == 1):
        raise spec.location.make_error(
            "`side: prior` needs a prior that favours one direction, but "
            + ("no row's prior does" if bound.is_table else "this one does not"),
            "Remove `side`, or use a prior that is not centred on no effect.",
        )
    _withhold_verdicts(columns, is_undirected, _SIDED_COLUMNS)
    exclusions = bound.exclusions.exclude(is_undirected, "the prior favours neither direction")
    return replace(bound, exclusions=exclusions)


def _adjust_across_rows(columns: Columns, test_count: int | None, rules: Rules) -> Columns:
    """With `test_count`, rows that were cut from the table count as tests of conflict too."""
    jobs: dict[str, tuple[Callable[[Array], Array], str]] = {
        "conflict_q": (partial(adjust_benjamini_hochberg, test_count=test_count), "conflict_p"),
        "s_value": (compute_s_values, "false_sign_rate"),
    }
    with ThreadPoolExecutor(len(jobs)) as pool:  # numpy releases the GIL while it sorts
        futures = {
            name: pool.submit(function, columns[source])
            for name, (function, source) in jobs.items()
            if source in columns
        }
    adjusted = {name: future.result() for name, future in futures.items()}
    if (q_values := adjusted.get("conflict_q")) is not None:
        flags = (q_values < rules.conflict_level).view(np.int8)
        flags[np.isnan(q_values)] = MISSING_CODE
        adjusted["conflict"] = flags
    return adjusted


def _encode_prior_sources(bound: BoundAnalysis) -> Array | None:
    if bound.prior.kind == "posterior":  # the prior behind a given posterior is unknown
        return None
    codes = np.full(len(bound.items), MISSING_CODE, np.int8)
    for segment in bound.segments:
        codes[segment.rows] = PRIOR_SOURCES.index(segment.source)
    return codes
