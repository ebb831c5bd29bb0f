"""`variant`: whether alternate reads exceed a locus's noise."""

from pathlib import PurePath
from typing import cast

import numpy as np
import polars as pl

from priorlens.binding import join
from priorlens.binding.bound_analysis import BoundAnalysis
from priorlens.binding.column_reader import ColumnReader
from priorlens.binding.input_files import InputFiles
from priorlens.binding.reading import Reading
from priorlens.binding.source_table import SourceTable
from priorlens.binding.table_loader import load_source
from priorlens.core.distributions.beta import Beta
from priorlens.core.likelihoods.evidence import Evidence
from priorlens.core.likelihoods.reads import Reads, estimate_noise
from priorlens.core.numerics.rows import Array
from priorlens.io.table import RECORD, Table, find_column_indices
from priorlens.models import Model
from priorlens.models.shared.presence import PresenceAnalysis, bind_presence
from priorlens.priors.beta import FORMS, PARAMETER_KEYS, BetaKeys, read_beta
from priorlens.results.alternative import Alternative
from priorlens.results.rules import Rules
from priorlens.spec.blocks import DataBlock, TableBlock, spec_field
from priorlens.spec.values import Text, Texts, Value, Values

_COUNT_KEYS = ("alt_reads", "depth")
_COUNT_NOUNS = ("alternate reads", "reads of depth")
_LOCUS_ID_WIDTH = 4
_FILTER = "FILTER"
_PASSING_FILTERS = ("PASS", ".", "", "NA")


class VariantData(DataBlock):
    alt_reads: Value | None = spec_field("Reads that show the alternate allele")
    depth: Value | None = spec_field("All reads at the locus")
    sample: Text | None = spec_field("The sample to call, in a VCF")


class Noise(TableBlock, BetaKeys):
    alt_reads: Values | None = spec_field("Alternate reads in a normal, or a list for several")
    depth: Values | None = spec_field("Depth in the same normals")
    samples: Texts | None = spec_field("The normals, in a VCF")


class Variant(PresenceAnalysis):
    data: VariantData = spec_field("The reads to call", ...)
    noise: Noise = spec_field("Each locus's error rate: a beta prior, or normals' reads", ...)


def _includes_called_sample(
    analysis: Variant, noise: Noise, data_table: Table, noise_table: Table
) -> bool:
    if noise_table.file != data_table.file:
        return False
    if "samples" in data_table.metadata:
        called, normals = (
            cast("list[str]", table.metadata["samples"]) for table in (data_table, noise_table)
        )
        return called[0] in normals
    data_column = analysis.data.alt_reads.text if analysis.data.alt_reads else "alt_reads"
    noise_columns = [value.text for value in noise.alt_reads or ()] or ["alt_reads"]
    return (
        data_column in noise_columns
        and noise.sheet == analysis.data.sheet
        and noise_table.frame[RECORD].is_in(data_table.frame[RECORD].implode()).any()
    )


def _load_noise_source(
    analysis: Variant, data: SourceTable, inputs: InputFiles
) -> tuple[SourceTable, Array, join.Match]:
    """Return the noise's source, the locus of each of its rows, and the data's match to loci."""
    block, data_block = analysis.noise, analysis.data
    if block.table is None and (block.samples or block.where):
        inherited = {"table": data_block.table, "sheet": data_block.sheet}
        block = block.model_copy(update=inherited | {"id": block.id or data_block.id})
    source = load_source(block, inputs, _LOCUS_ID_WIDTH, block.samples, join_to=data, directed=True)
    if source.table is None:
        loci = np.arange(data.row_count)
        return data.share_rows(block.location), loci, join.Match(loci)
    if data.table is None:
        return source, np.zeros(source.row_count, int), join.Match(np.zeros(1, int))
    is_estimated = not block.get_specified_keys(PARAMETER_KEYS)
    if is_estimated and _includes_called_sample(analysis, block, data.table, source.table):
        raise block.location.make_error(
            "`noise` includes the sample being called, so a variant would hide itself",
            "Keep only normals, with `where` or `samples`.",
        )
    match = join.match_sources(data, source)
    row_loci = join.match_keys(match.right_keys, match.right_keys).rows
    if "samples" in source.table.metadata:  # a repeated VCF record has the same reads again
        samples = source.table.get_text(source.table.find_column("sample"))
        is_first = pl.DataFrame([samples, match.right_keys]).to_struct().is_first_distinct()
        row_loci = np.where(is_first.to_numpy(), row_loci, -1)
    return source, row_loci, match


def _read_specified_noise(
    block: Noise, source: SourceTable, data: Reading[None], match: join.Match
) -> Reading[Beta]:
    if block.alt_reads or block.depth:
        raise block.location.make_error(
            "`noise` has both beta parameters and `alt_reads` or `depth`",
            "Keep the beta prior, or the normals' reads.",
        )
    noise, loci = read_beta(block, source), match.rows
    noise.raise_if_invalid()
    if len(match.right_keys):
        join.check_duplicate_ids(source, noise.columns.values(), match)
    reader = ColumnReader(data.source)
    reader.merge_reading(data)
    reader.exclude_rows((loci < 0) | ~noise.exclusions.usable[loci], "no noise rate for this locus")
    alpha, beta = np.ones((2, data.source.row_count))
    if len(rows := np.flatnonzero(reader.exclusions.usable)):
        rates = noise.value(loci[rows])
        alpha[rows], beta[rows] = rates.alpha, rates.beta
    return reader.build_reading(Beta(alpha, beta))


def _read_normals(block: Noise, source: SourceTable, row_loci: Array) -> tuple[Array, Array, Array]:
    """Return the locus, alternate reads and depth of each normal that has reads."""
    if block.alt_reads and block.depth:
        if len(block.alt_reads) != len(block.depth):
            raise block.location.make_error(
                "`alt_reads` and `depth` differ in length", "Give one of each for every normal."
            )
        pairs = list(zip(block.alt_reads, block.depth, strict=True))
    else:
        values = source.match_form(block, [_COUNT_KEYS, *FORMS]).values()
        first, second = (value[0] if isinstance(value, list) else value for value in values)
        pairs = [(first, second)]
    reader = ColumnReader(source)
    counts = [
        np.stack(
            [
                row_loci,
                *map(source.broadcast, reader.read_binomial_counts(reads, depth, _COUNT_NOUNS)),
            ]
        )
        for reads, depth in pairs
    ]
    reader.build_reading(None).raise_if_invalid()
    joined = np.concatenate(counts, axis=1)
    is_usable = (joined[0] >= 0) & np.isfinite(joined).all(axis=0) & (joined[2] > 0)
    loci, reads, depth = joined[:, is_usable]
    return loci.astype(int), reads, depth


def _exclude_unusable_calls(reader: ColumnReader, block: VariantData, table: Table) -> None:
    """Exclude special ALTs of a VCF, and filtered calls unless `where` selects by FILTER."""
    is_vcf = "samples" in table.metadata
    if is_vcf:
        is_special = ~table.get_text(table.find_column("alt")).str.contains("^[A-Za-z]+$")
        reader.exclude_rows(
            is_special.to_numpy(), "the ALT is symbolic, a breakend, `*` or missing"
        )
    if not table.has_columns(_FILTER) or find_column_indices(list(block.where or ()), _FILTER):
        return
    filters = table.get_text(table.find_column(_FILTER)).fill_null("")
    if is_vcf or (filters == "PASS").any():
        for name in filters.filter(~filters.is_in(_PASSING_FILTERS)).unique().sort():
            reader.exclude_rows((filters == name).to_numpy(), f"failed the caller's filter: {name}")


def bind_variant(analysis: Variant, inputs: InputFiles, rules: Rules) -> BoundAnalysis:
    block, sample = analysis.noise, analysis.data.sample
    data = load_source(analysis.data, inputs, _LOCUS_ID_WIDTH, None if sample is None else [sample])
    reader, values = ColumnReader(data), data.match_form(analysis.data, [_COUNT_KEYS])
    if data.table:
        _exclude_unusable_calls(reader, analysis.data, data.table)
    excluded_count = int(np.sum(data.exclusions.usable & ~reader.exclusions.usable))
    counts = reader.read_binomial_counts(values["alt_reads"], values["depth"], _COUNT_NOUNS)
    alt_reads, depth = map(data.broadcast, counts)
    reader.build_reading(None).raise_if_invalid()
    source, row_loci, match = _load_noise_source(analysis, data, inputs)
    tables = [table for table in (data.table, source.table) if table]
    irregular_count = sum(cast("int", table.metadata.get("irregular_count", 0)) for table in tables)
    metadata: dict[str, object] = {
        "irregular_count": irregular_count + excluded_count,
        "noise_without_version": match.unversioned_count,
        "noise_file": PurePath(source.table.file).name if source.table else None,
    }
    assumptions: dict[Alternative, Evidence] = {}
    if block.get_specified_keys(PARAMETER_KEYS):
        noise = reader.merge_reading(
            _read_specified_noise(block, source, reader.build_reading(None), match)
        )
    else:
        normal_loci, normal_reads, normal_depth = _read_normals(block, source, row_loci)
        loci, locus_count = match.rows, source.row_count
        noise = estimate_noise(normal_loci, normal_reads, normal_depth, locus_count).take(loci)
        normal_counts = np.where(loci < 0, 0, np.bincount(normal_loci, minlength=locus_count)[loci])
        reader.exclude_rows(normal_counts == 0, "no normal has reads at this locus")
        assessed_counts = normal_counts[reader.exclusions.usable]
        metadata |= {
            "normals": int(normal_counts.max()),
            "loci_with_one_normal": int(np.sum(assessed_counts == 1)),
        }
        if len(assessed_counts) > 1:
            totals = normal_reads.sum(keepdims=True), normal_depth.sum(keepdims=True)
            shared = estimate_noise(np.zeros(1, int), *totals, 1)
            alternative = Alternative("shared_noise", float(shared.compute_moments()[0][0]))
            assumptions[alternative] = Reads(alt_reads, depth, shared)
    evidence: Evidence = Reads(alt_reads, depth, noise)
    adapter_name = data.adapter.name if data.adapter else None
    reading = reader.build_reading(evidence, "reads", adapter_name, metadata)
    return bind_presence(analysis, inputs, reading, assumptions)


MODEL = Model(Variant, bind_variant)
