"""Matches gene sets to a table of genes, and aggregates the genes' estimates by set."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import PurePath
from typing import Annotated

import numpy as np
import polars as pl
from pydantic import Field

from priorlens.binding import join
from priorlens.binding.exclusions import RowExclusions
from priorlens.binding.input_files import InputFiles
from priorlens.binding.item_names import read_labels
from priorlens.binding.reading import Reading
from priorlens.binding.source_table import SourceTable
from priorlens.core.likelihoods.estimate import EstimateLikelihood
from priorlens.core.likelihoods.gaussian import Gaussian
from priorlens.core.numerics.rows import Array
from priorlens.core.standard_errors import compute_set_means
from priorlens.errors import InputError
from priorlens.io.formats.gmt import read_gene_sets
from priorlens.io.table import Table
from priorlens.results.alternative import Alternative
from priorlens.spec.analysis import TableAnalysis
from priorlens.spec.blocks import LabelTable, spec_field
from priorlens.spec.values import File, Node, Number


class GeneSetKeys(Node):
    gene_sets: File | None = spec_field("A GMT file: turns a table of genes into one row a set")
    correlation: Annotated[Number, Field(ge=0, le=1)] | None = spec_field(
        "Between the genes of a set"
    )


@dataclass(frozen=True, eq=False)
class GeneSetMatch:
    """A gene is a distinct id or label among the usable rows."""

    source: SourceTable  # one row for each set
    rows: Array  # the usable rows of the gene table
    row_gene_indices: Array
    # One element for each membership of a measured gene.
    set_indices: Array
    gene_indices: Array
    metadata: Mapping[str, object]

    def average_repeats(self, values: Array) -> Array:
        """One value for each gene: the mean of its rows, so that it counts once in a set."""
        values = values[self.rows]
        totals = np.bincount(self.row_gene_indices, np.nan_to_num(values))
        return totals / np.bincount(self.row_gene_indices, ~np.isnan(values))


def take_gene_labels[A: TableAnalysis](
    analysis: A, gene_sets: File | None, genes: SourceTable, inputs: InputFiles
) -> tuple[A, pl.Series | None]:
    """With gene sets, returns the genes' labels, and the analysis without the `label` key.

    A table of labels that matches no gene is left in place, since it may name the sets.
    """
    if gene_sets is None:
        return analysis, None
    label = analysis.label or analysis.data.label
    try:
        labels = read_labels(label, genes, inputs)
    except InputError:
        if isinstance(label, LabelTable) and label.table is not None:
            return analysis, None
        raise
    data = analysis.data.model_copy(update={"label": None})
    return analysis.model_copy(update={"label": None, "data": data}), labels


def match_gene_sets(
    file: File, genes: SourceTable, is_usable: Array, labels: pl.Series | None, inputs: InputFiles
) -> GeneSetMatch:
    """Matches members to the genes' ids, or to their `labels` if that matches more of them."""
    candidates = {}
    if genes.ids is not None and not genes.has_row_number_ids:
        candidates["id"] = join.build_keys(genes.ids)
    if labels is not None:
        candidates["label"] = join.build_keys(labels.to_frame())
    if genes.table is None or not candidates:
        raise genes.location.make_error(
            "`gene_sets` needs a table of genes with ids", "Add `table`, and name its `id`."
        )
    names, members = read_gene_sets(inputs.resolve_path(file), str(file))
    rows = np.flatnonzero(is_usable)
    matches = {
        kind: join.match_keys(members["member"], keys.gather(rows).unique(maintain_order=True))
        for kind, keys in candidates.items()
    }
    kind = max(matches, key=lambda kind: np.sum(matches[kind].rows >= 0))
    match, keys = matches[kind], candidates[kind].gather(rows)
    if (match.rows < 0).all():
        tables = {genes.table.file: keys, str(file): members["member"]}
        fix = "Use the same kind of id in both files, or give the genes' other names as `label`."
        raise join.make_no_match_error(file.location, tables, fix)
    rows, keys = rows[keys.is_not_null().to_numpy()], keys.drop_nulls()
    memberships = (
        members.with_columns(gene=match.rows)
        .filter(pl.col("gene") >= 0)
        .unique(["set", "gene"], maintain_order=True)
    )
    set_indices = memberships["set"].to_numpy()
    is_empty = np.bincount(set_indices, minlength=len(names)) == 0
    table = Table.from_frame(genes.table.file, pl.DataFrame({"set": names}))
    source = SourceTable(
        genes.location,
        replace(table, metadata=genes.table.metadata),
        genes.adapter,
        pl.DataFrame({"0": names}),
        RowExclusions.from_row_count(len(names)).exclude(
            is_empty, "no member of the set was measured"
        ),
        is_group=genes.is_group,
    )
    metadata = {
        "gene_sets": PurePath(str(file)).name,
        "genes_read": genes.row_count,
        "genes_usable": int(is_usable.sum()),
        "genes_repeated": len(keys) - keys.n_unique(),
        "genes_in_sets": memberships["gene"].n_unique(),
        "members": members.height,
        "members_measured": memberships.height,
        "members_without_version": match.unversioned_count,
    }
    return GeneSetMatch(
        source,
        rows,
        join.match_keys(keys, match.right_keys).rows,
        set_indices,
        memberships["gene"].to_numpy(),
        metadata,
    )


def aggregate_gene_sets(
    block: GeneSetKeys,
    reading: Reading[EstimateLikelihood],
    inputs: InputFiles,
    labels: pl.Series | None = None,
) -> tuple[Reading[EstimateLikelihood], dict[Alternative, EstimateLikelihood]]:
    """Returns each set's mean, and the same at other correlations; without sets, `reading`."""
    if block.gene_sets is None:
        if block.correlation is not None:
            raise block.location.make_error(
                "`correlation` needs `gene_sets`", "Add the GMT file, or remove `correlation`."
            )
        return reading, {}
    reading.raise_if_invalid()
    if block.correlation is None:
        fix = (
            "State the average correlation between a set's genes, often 0.01 to 0.1 (0 overstates "
            "the data); or give the expression values as `matrix`, which needs none."
        )
        raise block.location.make_error("`gene_sets` needs `correlation`", fix)
    genes = reading.source
    sets = match_gene_sets(block.gene_sets, genes, reading.exclusions.usable, labels, inputs)
    estimate, se = (
        sets.average_repeats(genes.broadcast(values))[sets.gene_indices]
        for values in (reading.value.observation, reading.value.se)
    )

    def build_likelihood(correlation: float) -> Gaussian:
        set_count = sets.source.row_count
        return Gaussian(*compute_set_means(sets.set_indices, estimate, se, set_count, correlation))

    likelihood = build_likelihood(block.correlation)
    aggregated = replace(
        reading,
        value=likelihood,
        source=sets.source,
        exclusions=sets.source.exclusions,
        metadata={**reading.metadata, **sets.metadata, "correlation": block.correlation},
        adjusted_p_values=None,
        columns={0: likelihood.observation},
        fingerprint={"estimate": likelihood.observation, "se": likelihood.se},
    )
    return aggregated, {
        Alternative("correlation", correlation): build_likelihood(correlation)
        for correlation in _list_other_correlations(block.correlation)
    }


def _list_other_correlations(specified: float) -> list[float]:
    others = (0.0, specified / 2, min(2 * specified, 1.0)) if specified else (0.02, 0.1)
    return sorted(set(others) - {specified})
