"""The unit of work of `report`: one spec and its output directory."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from priorlens.cli import fail_conditions
from priorlens.cli.process import ExitStatus, print_stderr
from priorlens.errors import InputError
from priorlens.report.options import ReportOptions

if TYPE_CHECKING:
    from priorlens.report.summary import ReportSummary


@dataclass(frozen=True)
class ReportTask:
    spec: Path
    output_directory: Path
    options: ReportOptions
    fail_conditions: tuple[str, ...]
    pdf_worker_count: int = 2


@dataclass(frozen=True)
class TaskOutcome:
    task: ReportTask
    status: ExitStatus
    failures: list[str] = field(default_factory=list)  # errors and failed checks
    inputs: list[Path] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    summary: ReportSummary | None = None  # None if the spec raised InputError


def run_task(task: ReportTask) -> TaskOutcome:
    task.options.prepare(task.pdf_worker_count)
    # Imported after the PDF workers have started, so that both load in parallel.
    from priorlens import api
    from priorlens.report.summary import summarize_report

    inputs = api.create_input_files(task.spec)
    try:
        result = api.evaluate_with_inputs(task.spec, inputs)
        summary = summarize_report(result.findings, task.options)
        written_paths = result.write(task.options, task.output_directory)
    except InputError as error:
        input_paths = [path for _, path in inputs.read]
        return TaskOutcome(task, ExitStatus.BAD_INPUT, [f"priorlens: {error}"], input_paths)
    failures = fail_conditions.format_failures(result, task.fail_conditions)
    return TaskOutcome(
        task,
        ExitStatus.CHECK_FAILED if failures else ExitStatus.SUCCESS,
        [*fail_conditions.format_mismatches(result), *failures],
        [path for _, path in inputs.read],
        [path.name for path in written_paths if path.parent == task.output_directory],
        summary,
    )


def print_outcome(outcome: TaskOutcome) -> None:
    from priorlens.report.summary import format_terminal_summary

    if outcome.summary:
        print_stderr(format_terminal_summary(outcome.summary))
        print_stderr(f"Wrote {', '.join(outcome.files)} to {outcome.task.output_directory}")
    for failure in outcome.failures:
        print_stderr(failure)


def write_batch_index(outcomes: list[TaskOutcome], root: Path) -> Path:
    from priorlens.report.index import IndexEntry, write_index

    entries = [
        IndexEntry(
            outcome.task.output_directory.name, outcome.summary, outcome.files, outcome.failures
        )
        for outcome in outcomes
    ]
    inputs = [path for outcome in outcomes for path in (outcome.task.spec, *outcome.inputs)]
    return write_index(entries, root, inputs, outcomes[0].task.options.templates)
