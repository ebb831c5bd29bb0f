"""The public functions."""

import os
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from priorlens.binding.input_files import InputFiles
from priorlens.evaluation.pipeline import Evaluation, evaluate_spec
from priorlens.results.analyses import Findings, ReportedCheck
from priorlens.results.verdict_counts import VerdictCounts
from priorlens.spec import load

if TYPE_CHECKING:
    from priorlens.report.options import ReportOptions

PathLike = str | os.PathLike[str]


class Result:
    """An evaluated spec."""

    def __init__(self, evaluation: Evaluation) -> None:
        self.evaluation = evaluation

    @property
    def table(self) -> pl.DataFrame:
        """One row for each item, with the columns of results.csv."""
        return self.evaluation.table

    @property
    def tables(self) -> Mapping[str, pl.DataFrame]:
        """The further tables that apply to this spec, by name."""
        return self.evaluation.tables

    @property
    def reported(self) -> tuple[ReportedCheck, ...]:
        """Each number under `reported`, beside the computed one."""
        return self.evaluation.reported

    @cached_property
    def findings(self) -> Findings:
        """The input of the documents."""
        from priorlens.evaluation.findings import build_findings

        return build_findings(self.evaluation)

    @property
    def inputs(self) -> list[Path]:
        """The spec and the files that it names."""
        paths = [self.evaluation.raw.path, *(path for _, path in self.evaluation.inputs.read)]
        return [path for path in dict.fromkeys(paths) if path]

    def report(
        self,
        dir: PathLike,
        document: str | Iterable[str] = ("audit", "methods"),
        format: str | Iterable[str] = ("html", "pdf"),
        templates: PathLike | None = None,
    ) -> list[Path]:
        """Writes the documents, results.csv and figures/ into `dir`, and returns their paths.

        Files in `templates` replace the packaged templates and styles of the same name.
        """
        from priorlens.report.options import ReportOptions

        options = ReportOptions.from_arguments(document, format, templates)
        options.prepare()
        return self.write(options, Path(dir))

    def write(self, options: ReportOptions, output_directory: Path) -> list[Path]:
        from priorlens.report.builder import write_report

        spec = repr(self.evaluation.raw.tree)
        return write_report(self.findings, options, output_directory, self.inputs, spec)

    def _repr_html_(self) -> str:
        from priorlens.report.builder import render_notebook

        return render_notebook(self.findings)

    def __repr__(self) -> str:
        return f"<priorlens.Result: {format_verdict_counts(self.table)}>"


def format_verdict_counts(table: pl.DataFrame) -> str:
    counts = VerdictCounts.from_table(table).verdicts
    return ", ".join(f"{count:,} {verdict}" for verdict, count in counts.items() if count)


def create_input_files(spec: Path | Mapping[str, Any]) -> InputFiles:
    return InputFiles(spec.parent if isinstance(spec, Path) else Path())


def evaluate_with_inputs(spec: Path | Mapping[str, Any], inputs: InputFiles) -> Result:
    """`inputs` resolves the spec's files, and records them even if the spec is invalid."""
    return Result(evaluate_spec(load.read_spec(spec), inputs))


def evaluate(path_or_mapping: PathLike | Mapping[str, Any]) -> Result:
    """Evaluates a spec. Bad input raises InputError, which lists every error.

    In a mapping, `table` may be a polars or pandas frame, and paths are relative to the
    working directory.
    """
    spec = path_or_mapping if isinstance(path_or_mapping, Mapping) else Path(path_or_mapping)
    return evaluate_with_inputs(spec, create_input_files(spec))
