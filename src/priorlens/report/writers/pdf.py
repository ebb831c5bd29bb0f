"""Sends documents to PDF worker processes, which start early and are reused between reports.

A worker imports WeasyPrint while this process evaluates the spec, which saves a quarter of a run.
It is a plain subprocess because multiprocessing would import the caller's script again.
"""

import atexit
import base64
import json
import os
import subprocess
import sys
from collections.abc import Sized
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from priorlens.errors import InputError, SourceLocation

_workers: list[_Worker] = []
if sys.platform != "win32":
    os.register_at_fork(after_in_child=_workers.clear)  # their threads stay with the parent


class _Worker:
    """The protocol is in pdf_worker.py."""

    def __init__(self) -> None:
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "priorlens.report.writers.pdf_worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
            start_new_session=True,  # a signal to our process group would pre-empt its cleanup
        )
        self.source_date = os.environ.get("SOURCE_DATE_EPOCH")
        self.executor = ThreadPoolExecutor(1)

    def send_line(self, line: str) -> None:
        assert self.process.stdin
        with suppress(OSError, ValueError):  # the worker has exited, which `get_result` reports
            self.process.stdin.write(f"{line}\n".encode())
            self.process.stdin.flush()

    def send_request(self, request: str) -> bytes:
        """Returns the response, which is empty if the worker exited."""
        assert self.process.stdout
        self.send_line(request)
        return self.process.stdout.readline()

    def wait_for_exit(self) -> None:
        self.executor.shutdown(cancel_futures=True)
        with suppress(OSError), self.process:
            pass


def start_workers(documents: Sized, max_workers: int) -> None:
    """Ensures a worker for each document, up to `max_workers` and the CPU count."""
    source_date = os.environ.get("SOURCE_DATE_EPOCH")  # embedded fonts are stamped with it
    if any(w.process.poll() is not None or w.source_date != source_date for w in _workers):
        stop_workers()
    worker_count = min(len(documents), max_workers, os.process_cpu_count() or 1)
    _workers.extend(_Worker() for _ in range(len(_workers), worker_count))


@atexit.register
def stop_workers() -> None:
    for worker in _workers:
        worker.send_line("")
    while _workers:
        _workers.pop().wait_for_exit()


def _make_missing_pango_error() -> InputError:
    command = (
        "brew install pango"
        if sys.platform == "darwin"
        else "sudo apt-get install libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0"
    )
    return SourceLocation().make_error(
        "PDF needs the Pango library, which cannot be loaded",
        f"Run `{command}`, or use `--format html`.",
    )


class PdfJob:
    """Starts immediately, on the least recently used worker."""

    def __init__(self, html: str, css: str) -> None:
        _workers.append(worker := _workers.pop(0) if _workers else _Worker())
        request = json.dumps({"html": html, "css": css})
        self._response = worker.executor.submit(worker.send_request, request)

    def cancel(self) -> None:
        if not self._response.done():
            stop_workers()

    def get_result(self) -> tuple[bytes, set[str]]:
        """Waits for the PDF. Also returns its characters that no installed font has."""
        if not (line := self._response.result()).endswith(b"\n"):
            stop_workers()
            raise SourceLocation().make_error(
                "the PDF could not be made: the worker process exited",
                "Check that memory is available, or use `--format html`.",
            )
        response = json.loads(line)
        if response is None:
            stop_workers()
            raise _make_missing_pango_error()
        if response["errors"]:
            raise SourceLocation().make_error(
                f"the PDF could not be made: {response['errors'][0]}",
                "In your own templates, load files with asset(), and link only to ids that exist.",
            )
        return base64.b64decode(response["pdf"]), set(response["missing_glyphs"])
