"""Drafts an analysis by the file's format: VCF, MCMC draws, or a table."""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from priorlens.errors import ErrorCollector
from priorlens.io import adapters, text
from priorlens.io.files import read_table
from priorlens.io.formats.draws import SAMPLER_COLUMNS, detect_draws_format, open_draws
from priorlens.starter.draft import (
    NOISE_LINES,
    Draft,
    format_block,
    format_choices,
    format_prior,
    format_scalar,
)
from priorlens.starter.tables import draft_from_table

_VCF_FIXED_COLUMN_COUNT = 9


def draft_from_file(file: Path, path: str) -> Draft:
    """`path` is the file's path as the spec will give it."""
    name = str(file)
    with text.translate_read_errors(name), text.open_text(file) as content:
        signature = content.read(32)
    if b"##fileformat=VCF" in signature:
        return _draft_from_vcf(file, path)
    if detect_draws_format(file, name):
        return _draft_from_draws(file, path)
    drafts, errors = [], ErrorCollector()
    for sheet in _list_sheets(file) if signature.startswith((b"PK", b"\xd0\xcf")) else [None]:
        with errors.collect():
            table = read_table(file, name, adapters.collect_header_hints(), sheet)
            if any(column in table.header for column in SAMPLER_COLUMNS):
                return _draft_from_draws(file, path)
            source = [f"table: {path}", *([f"sheet: {format_scalar(sheet)}"] if sheet else [])]
            drafts.append(draft_from_table(table, source))
    if not any(draft.is_recognised for draft in drafts):
        errors.raise_if_any()
    return max(drafts, key=lambda draft: draft.is_recognised)


def _list_sheets(file: Path) -> Sequence[str | None]:
    from python_calamine import CalamineError, CalamineWorkbook

    with suppress(CalamineError), CalamineWorkbook.from_path(file) as workbook:
        return workbook.sheet_names or [None]
    return [None]  # read_table reports the error


def _draft_from_vcf(file: Path, path: str) -> Draft:
    lines = (line for _, line in text.iterate_lines(file, str(file)))
    header = next((line for line in lines if line.startswith("#CHROM")), "")
    samples = header.split("\t")[_VCF_FIXED_COLUMN_COUNT:]
    data, noise = [f"table: {path}"], list(NOISE_LINES)
    if len(samples) > 1:
        data.append(f"sample:  # the one to call, from: {format_choices(samples)}")
        noise = ["samples:  # the normals, as [A, B]"]
    blocks = [*format_block("data", *data), *format_block("noise", *noise)]
    return Draft("variant", [*blocks, *format_prior("variant")])


def _draft_from_draws(file: Path, path: str) -> Draft:
    stems = dict.fromkeys(open_draws(file, str(file)).list_variables())
    parameters = [
        name for name in stems if not re.search(r"^\.|/|__$|^l(og_|prior)|^chain$|_?rep$", name)
    ]
    data = [
        f"files: [{path}]  # list every chain's file",
        f"parameters:  # as [a, b], from: {format_choices(parameters)}",
    ]
    log_priors = [name for name in stems if re.match(r"(lprior|log_prior)_", name)]
    if len(log_priors) > 1 and not stems.keys() & {"lprior", "log_prior"}:
        data.append(f"log_prior: [{', '.join(map(format_scalar, log_priors))}]")
    if replicates := [name for name in stems if re.search(r"_?rep$", name)]:
        data += [
            "# predictive_check:",
            f"#   replicates: {format_scalar(replicates[0])}",
            "#   observed: {table: data.csv, column: y}",
        ]
    return Draft(
        "draws",
        [
            *format_block("data", *data),
            "# prior: {definition: the priors in words, files: [draws from the prior]}",
        ],
    )
