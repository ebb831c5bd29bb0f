"""`report --watch`: rebuilds a report whenever one of its files is saved."""

from pathlib import Path
from typing import NoReturn

from watchfiles import watch

from priorlens.cli.process import ExitStatus, print_stderr
from priorlens.cli.tasks import ReportTask, TaskOutcome, print_outcome, run_task, write_batch_index

type FileState = tuple[int, int] | None  # modification time and size; None if the file is absent
type Snapshot = dict[Path, FileState]


def _get_file_state(path: Path) -> FileState:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size


def _take_snapshot(outcome: TaskOutcome) -> Snapshot:
    """The state of the spec, its inputs and the user's templates."""
    paths = [path.resolve() for path in (outcome.task.spec, *outcome.inputs)]
    if templates := outcome.task.options.templates:
        paths += (path for path in templates.resolve().rglob("*") if path.is_file())
    return {path: _get_file_state(path) for path in paths}


def _wait_for_change(outcomes: list[TaskOutcome], snapshots: list[Snapshot]) -> None:
    parents = {path.parent for snapshot in snapshots for path in snapshot}
    directories = [directory for directory in parents if directory.is_dir()] or [Path()]
    for _ in watch(
        *directories,
        watch_filter=None,
        step=20,
        rust_timeout=500,
        yield_on_timeout=True,
        recursive=False,
    ):
        if [_take_snapshot(outcome) for outcome in outcomes] != snapshots:
            return


def watch_tasks(tasks: list[ReportTask], index_directory: Path | None) -> NoReturn:
    outcomes = [TaskOutcome(task, ExitStatus.SUCCESS) for task in tasks]
    snapshots: list[Snapshot] = [{} for _ in tasks]
    while True:
        for index, task in enumerate(tasks):
            if (before := _take_snapshot(outcomes[index])) != snapshots[index]:
                outcomes[index] = run_task(task)
                # A file saved during the run keeps its earlier state, which triggers another run.
                after = _take_snapshot(outcomes[index])
                snapshots[index] = {path: before.get(path, state) for path, state in after.items()}
                print_outcome(outcomes[index])
        if index_directory:
            write_batch_index(outcomes, index_directory)
        print_stderr("Watching for changes. Press Ctrl-C to stop.")
        _wait_for_change(outcomes, snapshots)
