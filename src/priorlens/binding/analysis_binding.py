"""Combines an analysis's data, prior and alternatives into a `BoundAnalysis`."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import cast

from priorlens.binding.bound_analysis import BoundAnalysis, Segment
from priorlens.binding.hypothesis_tests import HypothesisTests, PValueSource
from priorlens.binding.item_names import build_item_names, read_labels
from priorlens.binding.prior_binding import BoundPrior, PriorBinder, as_selection
from priorlens.binding.row_lookup import RowNames
from priorlens.binding.selection import apply_selection
from priorlens.core.claim import Claim
from priorlens.core.numerics.rows import RowArrays
from priorlens.core.posteriors.study import Study
from priorlens.errors import ErrorCollector
from priorlens.results.alternative import SPECIFIED_KIND, Alternative
from priorlens.results.analyses import SelectionCriterion
from priorlens.spec.analysis import TableAnalysis
from priorlens.spec.blocks import JoinedBlock


def bind_rows[B: JoinedBlock, L: RowArrays, P: RowArrays](
    analysis: TableAnalysis,
    claim: Claim | None,
    binder: PriorBinder[B, L, P],
    create_study: Callable[[L, P], Study],
    prior: B,
    alternatives: Mapping[str, B] | None = None,
    assumptions: Mapping[Alternative, L] | None = None,
    id_separator: str = ":",
    may_be_truncated: bool = False,
) -> BoundAnalysis:
    """`assumptions` are the data's likelihood under other assumptions than the specified ones."""
    data = binder.data
    errors = ErrorCollector(data.errors)
    names = RowNames(
        build_item_names(data.source, analysis.name, id_separator), directed=binder.directed
    )
    with errors.collect():
        label = analysis.label or analysis.data.label
        names = replace(names, labels=read_labels(label, data.source, binder.inputs))
    with errors.collect():
        bound_prior = binder.bind(prior, data.exclusions, names)
    bound_alternatives = {}
    for name, block in (alternatives or {}).items():
        with errors.collect():
            exclusions = data.exclusions if errors.issues else bound_prior.exclusions
            alternative = Alternative(SPECIFIED_KIND, str(name))
            bound_alternatives[alternative] = binder.bind(block, exclusions, names)
    selected = None
    selection: tuple[SelectionCriterion, ...] = ()
    if analysis.select:
        with errors.collect():
            selected, selection = apply_selection(
                analysis.select, data.source, analysis.location, data.source.is_group
            )
    errors.raise_if_any()

    def build_segments(bound: BoundPrior[P], likelihood: L) -> list[Segment]:
        return [
            Segment(
                rows,
                create_study(likelihood.take(as_selection(rows, data.source.row_count)), prior),
                source,
            )
            for rows, prior, source in bound.groups
        ]

    return BoundAnalysis(
        names.items,
        bound_prior.exclusions,
        build_segments(bound_prior, data.value),
        claim,
        data.provenance,
        bound_prior.metadata,
        is_table=data.source.table is not None,
        labels=names.labels,
        alternatives={
            alternative: build_segments(bound, data.value)
            for alternative, bound in bound_alternatives.items()
        },
        assumptions={
            alternative: build_segments(bound_prior, likelihood)
            for alternative, likelihood in (assumptions or {}).items()
        },
        alternative_priors={
            alternative: bound.metadata for alternative, bound in bound_alternatives.items()
        },
        extensions=(*data.extensions, *bound_prior.extensions),
        tests=HypothesisTests(
            cast("PValueSource", data.value),
            data.exclusions.usable,
            data.adjusted_p_values,
            analysis.data.tests,
            may_be_truncated,
        ),
        multiplicity=analysis.multiplicity,
        selected=selected,
        selection=selection,
    )
