"""`report`: writes the documents of one spec or of several."""

import os
from argparse import Namespace
from collections.abc import Iterable
from dataclasses import replace
from itertools import count
from pathlib import Path

from priorlens import progress
from priorlens.cli import fail_conditions
from priorlens.cli.process import ExitStatus, print_stderr
from priorlens.cli.tasks import ReportTask, TaskOutcome, print_outcome, run_task, write_batch_index
from priorlens.errors import SourceLocation
from priorlens.report.options import ReportOptions


def _choose_output_directories(specs: list[Path], root: Path) -> list[Path]:
    """Named after each spec; colliding names also get the parent's name, and then a number."""
    stems = [spec.stem.strip(". ") or "spec" for spec in specs]
    folded_stems = [stem.casefold() for stem in stems]
    used_names, directories = {"index.html"}, []
    for spec, stem in zip(specs, stems, strict=True):
        if folded_stems.count(stem.casefold()) > 1:
            stem = f"{spec.resolve().parent.name}-{stem}"
        candidates = (f"{stem}-{number}" if number > 1 else stem for number in count(1))
        name = next(name for name in candidates if name.casefold() not in used_names)
        used_names.add(name.casefold())
        directories.append(root / name)
    return directories


def _run_tasks(tasks: list[ReportTask], worker_count: int) -> list[TaskOutcome]:
    outcomes: Iterable[TaskOutcome] = map(run_task, tasks)
    if worker_count > 1:
        from priorlens.cli.batch import run_in_parallel

        outcomes = run_in_parallel(tasks, worker_count)
    return list(progress.track_progress(outcomes, len(tasks), "Reporting"))


def run_command(options: Namespace) -> ExitStatus:
    report_options = ReportOptions.from_arguments(
        options.document, options.format, options.templates
    )
    conditions = fail_conditions.parse_conditions(options.fail_on)
    if options.jobs is not None and options.jobs < 1:
        raise SourceLocation().make_error(
            f"--jobs must be >= 1, got {options.jobs}", "Leave it out for one job per core."
        )
    specs = list({spec.resolve(): spec for spec in options.specs}.values())
    root, is_batch = options.output or Path("output"), len(specs) > 1
    if is_batch:
        report_options = replace(report_options, index_href="../index.html")
    directories = (
        _choose_output_directories(specs, root) if is_batch or not options.output else [root]
    )
    worker_count = (
        1 if options.watch else min(options.jobs or os.process_cpu_count() or 1, len(specs))
    )
    tasks = [
        ReportTask(spec, directory, report_options, conditions, 1 if worker_count > 1 else 2)
        for spec, directory in zip(specs, directories, strict=True)
    ]
    if options.watch:
        from priorlens.cli.watch import watch_tasks

        watch_tasks(tasks, root if is_batch else None)
    outcomes = _run_tasks(tasks, worker_count)
    for outcome in outcomes:
        print_outcome(outcome)
    if is_batch:
        print_stderr(f"Wrote {write_batch_index(outcomes, root)}")
    return max(outcome.status for outcome in outcomes)
