"""Runs report tasks in worker processes, which never outlive the program."""

import os
import signal
import threading
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context, parent_process

from priorlens.cli.process import ExitStatus, configure_process
from priorlens.cli.tasks import ReportTask, TaskOutcome, run_task


def _terminate_with_parent() -> None:
    parent = parent_process()
    assert parent is not None
    parent.join()
    os.kill(os.getpid(), signal.SIGTERM)


def _initialize_worker() -> None:
    configure_process()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # on Ctrl-C, the parent sends SIGTERM
    threading.Thread(target=_terminate_with_parent, daemon=True).start()


def _run_in_worker(task: ReportTask) -> TaskOutcome:
    """On SIGTERM, unwinds the task so that its staging directory is removed, and then exits."""
    try:
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        try:
            return run_task(task)
        finally:
            signal.signal(signal.SIGTERM, signal.SIG_DFL)
    except KeyboardInterrupt:
        # The executor catches every exception, even SystemExit, and starts the next task.
        os._exit(ExitStatus.INTERRUPTED)


def run_in_parallel(tasks: list[ReportTask], worker_count: int) -> Iterator[TaskOutcome]:
    """Yields the outcomes in the order of `tasks`."""
    with ProcessPoolExecutor(worker_count, get_context("spawn"), _initialize_worker) as pool:
        try:
            futures = [pool.submit(_run_in_worker, task) for task in tasks]
            for task, future in zip(tasks, futures, strict=True):
                if error := future.exception():  # e.g. MemoryError must not stop other tasks
                    message = f"priorlens: {task.spec}: {error!r}"
                    yield TaskOutcome(task, ExitStatus.BAD_INPUT, [message])
                else:
                    yield future.result()
        except BaseException:
            pool.terminate_workers()
            raise
