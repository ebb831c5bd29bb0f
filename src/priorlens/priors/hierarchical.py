"""Priors fitted to other studies: the other rows (`pooled`), or earlier studies (`history`)."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from priorlens.binding.column_reader import ColumnReader
from priorlens.binding.input_files import InputFiles
from priorlens.binding.item_names import build_item_names
from priorlens.binding.prior_binding import PriorDefinition
from priorlens.binding.reading import Reading
from priorlens.binding.source_table import SourceTable
from priorlens.binding.summary_rows import check_no_pooled_row
from priorlens.binding.table_loader import load_source
from priorlens.core.distributions.prior import Prior
from priorlens.core.likelihoods.likelihood import Likelihood
from priorlens.results.inputs import EarlierStudy, PriorMetadata
from priorlens.results.rules import PriorSource
from priorlens.spec.blocks import PriorBlock, TableBlock

_MAX_LISTED_STUDIES = 200


def read_hierarchical_prior[H: TableBlock, S: Likelihood, L](
    block: PriorBlock,
    history: H | None,
    source: SourceTable,
    inputs: InputFiles,
    read_studies: Callable[[H, SourceTable], Reading[S]],
    fit: Callable[[L, S | None], Prior],
) -> Reading[PriorDefinition[L, Prior]]:
    """`fit` takes the data and the earlier studies, which are None for `pooled`."""
    if block.table is not None:
        raise block.location.make_error(
            "`table` cannot be combined with `pooled` or `history`",
            "For earlier studies, write `history: {table: …}`.",
        )
    kind, studies, provenance = "pooled", None, None
    listed_studies: tuple[EarlierStudy, ...] = ()
    if history is None and source.table:
        check_no_pooled_row(source.table)
    if history is not None:
        reading = read_studies(history, load_source(history, inputs))
        reading.raise_if_invalid()
        data_table, history_table = source.table, reading.source.table
        if history_table:
            check_no_pooled_row(history_table)
        if data_table and history_table and data_table.frame.equals(history_table.frame):
            raise history.location.make_error(
                "`history` is the data's own table, so the data would count twice",
                "Use `pooled: true`.",
            )
        rows = np.flatnonzero(reading.exclusions.usable)
        if not len(rows):
            raise history.location.make_error(
                "no row of `history` has all its values", "Check its columns."
            )
        kind, studies = "history", reading.value.take(rows)
        names = build_item_names(reading.source, "1", " ")
        listed_studies = tuple(
            EarlierStudy(names[int(row)], reading.value.take(row[None]).describe())
            for row in rows[:_MAX_LISTED_STUDIES]
        )
        provenance = replace(
            reading, metadata={**reading.metadata, "studies": len(rows)}
        ).provenance

    def describe_prior(prior: Prior, metadata: PriorMetadata) -> PriorMetadata:
        return replace(metadata, studies=listed_studies)

    definition = PriorDefinition[L, Prior](
        lambda rows, likelihood: fit(likelihood, studies),
        kind,
        PriorSource.FITTED,
        provenance=provenance,
        describe=describe_prior,
    )
    return ColumnReader(source).build_reading(definition, kind)
