"""Reads an expression matrix with its sample sheet: a moderated t for each gene or gene set."""

from dataclasses import replace

import numpy as np
import polars as pl

from priorlens import limits
from priorlens.binding.column_reader import ColumnReader
from priorlens.binding.input_files import InputFiles
from priorlens.binding.reading import Reading
from priorlens.binding.source_table import SourceTable
from priorlens.binding.table_loader import load_source
from priorlens.core.experiments import moderated_t, set_scores
from priorlens.core.likelihoods.estimate import EstimateLikelihood
from priorlens.core.likelihoods.student_t import StudentT
from priorlens.core.numerics.rows import Array
from priorlens.io.header import NUMBER
from priorlens.io.numbers import parse_numbers
from priorlens.io.table import Table
from priorlens.models.effect.experiments.extension import ExperimentExtension, split_values
from priorlens.models.effect.experiments.groups import GroupAssignment, assign_groups
from priorlens.models.effect.experiments.sample_sheet import find_candidate_columns, match_samples
from priorlens.models.effect.schema import EffectData
from priorlens.models.shared.gene_sets import match_gene_sets
from priorlens.results.measurements import Experiment, MatrixDesign, MatrixValues

_MAX_LOG_VALUE = 100
_ANNOTATION_COLUMNS = ("start", "end", "length", "chr", "entrezid", "entrez_gene_id")


def load_matrix(block: EffectData, inputs: InputFiles) -> SourceTable:
    """`sheet`, `where` and `id` of `block` apply to the matrix."""
    return load_source(block.model_copy(update={"table": block.matrix}), inputs)


def read_matrix(
    block: EffectData, genes: SourceTable, labels: pl.Series | None, inputs: InputFiles
) -> Reading[EstimateLikelihood]:
    """`labels` are the genes' other names, by which gene sets can match."""
    assert genes.table is not None
    groups, columns, unlisted_columns = _read_design(block, genes, inputs)
    values, kind = _read_log_values(block, genes.table, columns)
    values[~genes.exclusions.usable] = np.nan
    is_measured = ~np.isnan(values).all(axis=1)
    # Genes that the filter on counts removed are not missing values.
    missing_count = int(np.isnan(values[is_measured]).sum())
    source, gene_count, sets = replace(genes, adapter=None), int(is_measured.sum()), None
    if block.gene_sets:
        sets = match_gene_sets(block.gene_sets, genes, is_measured, labels, inputs)
        gene_values = np.stack([sets.average_repeats(sample) for sample in values.T], axis=1)
        values = set_scores.compute_set_scores(
            gene_values, sets.set_indices, sets.gene_indices, sets.source.row_count
        )
        source, gene_count = sets.source, len(np.unique(sets.gene_indices))

    is_treatment, pair_indices = groups.is_treatment, groups.pair_indices
    blocks = np.zeros(len(columns), int) if pair_indices is None else pair_indices
    fit = moderated_t.fit_group_effect(values, is_treatment, blocks)
    _check_estimable(block, fit)
    variance_prior = moderated_t.fit_variance_prior(fit)
    contrast = moderated_t.compute_moderated_contrast(fit, variance_prior)
    reader = ColumnReader(source)
    reason = "no complete pair" if block.pair else "no value in one of the groups"
    reader.exclude_rows(np.isnan(contrast.estimate), reason)
    reader.exclude_rows(~(contrast.se > 0), "no variation within the groups")

    design = MatrixDesign(
        kind,
        genes.row_count,
        gene_count,
        source.row_count if sets else None,
        float(fit.residual_df.max()),
        variance_prior.df if np.isfinite(variance_prior.df) else None,
        unlisted_columns,
        moderated_t.compute_shared_variance(fit) if sets else None,
    )
    experiment = Experiment(
        *groups.describe_groups(is_treatment.sum(), (~is_treatment).sum()),
        pair_name=block.pair.text if block.pair else None,
        is_one_to_one=bool(block.pair) and _is_one_to_one(blocks, is_treatment),
        missing_count=missing_count,
        ungrouped_count=groups.ungrouped_count,
        other_groups=groups.other_groups,
        matrix=design,
    )
    extension = ExperimentExtension(
        experiment, lambda row: split_values(values[row], is_treatment, pair_indices)
    )
    return reader.build_reading(
        StudentT(*contrast),
        "matrix",
        metadata=sets.metadata if sets else None,
        fingerprint={"estimate": contrast.estimate, "se": contrast.se},
        extensions=(extension,),
    )


def _is_one_to_one(blocks: Array, is_treatment: Array) -> bool:
    return all(
        np.array_equal(np.sort(blocks[mask]), np.unique(blocks))
        for mask in (is_treatment, ~is_treatment)
    )


def _read_design(
    block: EffectData, genes: SourceTable, inputs: InputFiles
) -> tuple[GroupAssignment, list[int], tuple[str, ...]]:
    """Returns the samples' groups, their matrix columns, and the columns that no sample has."""
    matrix = genes.table
    assert matrix is not None
    if block.samples is None or block.samples.table is None:
        raise block.location.make_error(
            "`matrix` needs a sample sheet", "Add `samples: {table: samples.csv, id: sample}`."
        )
    sheet = load_source(block.samples, inputs)
    assert sheet.table is not None
    if sheet.ids is None or sheet.ids.width != 1:
        raise block.samples.location.make_error(
            "the sample sheet needs one column of sample names", "Name it with `id`."
        )
    names = sheet.ids.to_series().fill_null("")
    groups = assign_groups(block, block.samples, sheet.table, inputs)
    columns = match_samples(names.filter(groups.is_included).to_list(), groups.table, matrix)
    if genes.ids is None or set(genes.id_columns) & {matrix.header[index] for index in columns}:
        raise block.location.make_error(
            f"{matrix.file} has no column of gene ids", "Add one, and name it with `id`."
        )
    matrix.used_columns.update(columns)
    candidates = find_candidate_columns(names.to_list(), matrix.header)
    listed = {index for indices in candidates for index in indices}
    unlisted_columns = tuple(
        name
        for index, name in enumerate(matrix.header)
        if not block.samples.where
        and index not in listed
        and name not in genes.id_columns
        and name.lower() not in _ANNOTATION_COLUMNS
        and matrix.get_cells(index).head(20).cast(pl.String).str.contains(NUMBER).mean() == 1
    )
    return groups, columns, unlisted_columns


def _read_log_values(
    block: EffectData, matrix: Table, columns: list[int]
) -> tuple[Array, MatrixValues]:
    """The values on a log scale, of shape (genes, samples), and what the file holds."""
    is_counts = block.matrix_values == "counts"
    values = np.stack([parse_numbers(matrix, column, is_counts) for column in columns], axis=1)

    def reject_cells(mask: Array, message: str, fix: str) -> None:
        if mask.any():
            row, sample = np.argwhere(mask)[0].tolist()
            cell = matrix.get_cells(columns[sample])[row]
            raise matrix.get_location(row, columns[sample]).make_error(message, fix, cell)

    values[values == -np.inf] = np.nan  # the log of an undetected intensity
    reject_cells(values > limits.MAX_MAGNITUDE, "this value is too large", "Check the cell.")
    is_integer = np.all((values >= 0) & (values == np.floor(values)) | np.isnan(values))
    kind = MatrixValues(block.matrix_values or ("counts" if is_integer else "log"))
    if kind == MatrixValues.LOG:
        if block.matrix_values is None:
            reject_cells(
                np.abs(values) > _MAX_LOG_VALUE,
                "this value is too large for a matrix of log values",
                "Add `matrix_values: linear` for TPM or intensities, `counts` for estimated "
                "counts, or `log` to analyse the values as they are.",
            )
        return values, kind
    reject_cells(
        values < 0, f"a matrix of {kind} values cannot be negative", "Use `matrix_values: log`."
    )
    if kind == MatrixValues.LINEAR:
        return np.log2(values + 1), kind
    if not block.gene_sets:
        raise block.location.make_error(
            f"{matrix.file} holds raw counts, and single genes' counts need a count model",
            "Run DESeq2 and give its results as `table`, or add `gene_sets`. "
            "If these are log values, add `matrix_values: log`.",
        )
    if not (values > 0).all(axis=1).any():
        raise block.location.make_error(
            f"no gene of {matrix.file} has a count > 0 in every sample, "
            "so size factors cannot be estimated",
            "Remove empty samples from the sample sheet. Sum single cells' counts by sample.",
        )
    return set_scores.transform_counts(values), kind


def _check_estimable(block: EffectData, fit: moderated_t.LinearFit) -> None:
    if np.isnan(fit.estimate).all():
        message = "no `pair` has a value" if block.pair else "no gene has a value"
        raise block.location.make_error(
            f"{message} in both groups", "Check the sample sheet, and `pair` if it is given."
        )
    if not fit.residual_df.any():
        raise block.location.make_error(
            "the design has no replicates, so no variance can be estimated",
            "At least 3 samples are needed, or 2 complete pairs.",
        )
