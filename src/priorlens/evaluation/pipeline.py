"""Evaluates a spec, and reports all of its errors together."""

import math
from collections import Counter
from dataclasses import dataclass
from functools import cached_property, partial

import polars as pl

from priorlens.binding.input_files import InputFiles
from priorlens.errors import ErrorCollector, suggest_names
from priorlens.evaluation.analysis_result import AnalysisResult, evaluate_analysis
from priorlens.evaluation.chunks import map_tasks
from priorlens.evaluation.further_tables import build_further_tables, concatenate_tables
from priorlens.evaluation.highlights import find_highlighted_rows
from priorlens.evaluation.multiplicity import share_table_cutoff
from priorlens.evaluation.numerics_guard import guard_numerics
from priorlens.evaluation.reported import check_reported
from priorlens.evaluation.row_selection import select_detailed_rows
from priorlens.evaluation.sensitivity import RowSensitivity, compute_sensitivity
from priorlens.models import MODELS
from priorlens.models.analysis import bind_analysis
from priorlens.results.analyses import ReportedCheck
from priorlens.results.verdict_counts import filter_selected_rows
from priorlens.spec.analysis import Analysis
from priorlens.spec.document import Document, Settings
from priorlens.spec.load import RawSpec, validate_block
from priorlens.spec.tree import Block, Items, Scalar


@dataclass(frozen=True)
class Evaluation:
    raw: RawSpec
    inputs: InputFiles
    document: Document
    settings: Settings
    analyses: list[AnalysisResult]
    highlights: list[list[int]]
    table: pl.DataFrame
    reported: tuple[ReportedCheck, ...]

    @property
    def selected_table(self) -> pl.DataFrame:
        """The rows of `table` that no `select` excludes."""
        return filter_selected_rows(self.table)

    @cached_property
    def detailed_rows(self) -> list[dict[int, str]]:
        """For each analysis, the row indices that the documents detail, with the reasons."""
        group_counts = Counter(analysis.spec.name for analysis in self.analyses)
        detailed_rows = []
        for analysis, highlights in zip(self.analyses, self.highlights, strict=True):
            # The groups of one entry divide the `settings.cards` limit.
            max_row_count = math.ceil(self.settings.cards / group_counts[analysis.spec.name])
            is_table = analysis.bound.is_table
            detailed_rows.append(
                select_detailed_rows(analysis, highlights, max_row_count)
                if is_table
                else {0: "single"}
            )
        return detailed_rows

    @cached_property
    def sensitivity(self) -> list[dict[int, RowSensitivity]]:
        """For each analysis, the results by prior of its detailed rows."""
        results = []
        for analysis, rows in zip(self.analyses, self.detailed_rows, strict=True):
            with guard_numerics(analysis.spec.location):
                results.append(compute_sensitivity(analysis, list(rows), self.settings.rules))
        return results

    @cached_property
    def tables(self) -> dict[str, pl.DataFrame]:
        """The further tables by name."""
        tables = []
        for analysis, sensitivity in zip(self.analyses, self.sensitivity, strict=True):
            with guard_numerics(analysis.spec.location):
                tables.append(build_further_tables(analysis, sensitivity, self.settings.rules))
        return concatenate_tables(tables)


def _validate_analysis(node: Block | Items | Scalar) -> Analysis:
    if not isinstance(node, Block):
        raise node.location.make_error(
            "each entry of `analyses` must be a block of keys",
            "Start it with `- name:`, and indent its other keys to the same column.",
        )
    name = node.get("model")
    if not isinstance(name, Scalar) or name.lower() not in MODELS:
        location, actual = (
            (name.location, str(name)) if isinstance(name, Scalar) else (node.location, None)
        )
        raise location.make_error(
            "`model` is missing or unknown", suggest_names(actual or "", MODELS, "models"), actual
        )
    return validate_block(MODELS[name.lower()].spec, node)


def evaluate_spec(raw: RawSpec, inputs: InputFiles) -> Evaluation:
    errors, settings = ErrorCollector(), Settings.model_construct()
    with errors.collect():
        document = validate_block(Document, raw.tree, skip="analyses")
        settings = document.settings or settings
    nodes = raw.tree.get("analyses") if isinstance(raw.tree, Block) else None
    entries, highlights, names = [], [], set()
    for node in nodes if isinstance(nodes, list) else ():
        with errors.collect():
            spec = _validate_analysis(node)
            if spec.name in names:
                errors.add(
                    node["name"].location,
                    "another analysis has this name",
                    "Give each analysis a unique `name`.",
                    spec.name,
                )
            names.add(spec.name)
            with guard_numerics(spec.location):
                groups = share_table_cutoff(bind_analysis(spec, inputs, settings.rules))
            entries.append((spec, groups))
            highlights += find_highlighted_rows(spec, groups)
    errors.raise_if_any()

    analyses, reported = [], []
    for spec, groups in entries:
        with errors.collect(), guard_numerics(spec.location):
            results = map_tasks(partial(evaluate_analysis, spec, rules=settings.rules), groups)
            analyses += results
            reported += check_reported(results)
    for analysis in analyses:
        if analysis.bound.group and analysis.name in names:
            errors.add(
                analysis.spec.location,
                f"`by` gives the name {analysis.name!r}, which another analysis has",
                "Give each analysis a unique `name`.",
            )
    errors.raise_if_any()
    table = pl.concat([analysis.table for analysis in analyses], rechunk=False)
    return Evaluation(
        raw,
        inputs,
        document,
        settings,
        analyses,
        highlights,
        table,
        tuple(reported),
    )
