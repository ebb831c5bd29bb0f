"""The process that makes PDFs. Requests and responses are lines of JSON.

A request has `html` and `css`. A response has `pdf` (base64), `missing_glyphs` and `errors`, or is
null if Pango cannot be loaded. An empty line or the end of input stops the worker at once, so it
never outlives its parent.
"""

import base64
import json
import os
import shutil
import signal
import sys
import tempfile
from contextlib import redirect_stdout, suppress
from io import StringIO
from pathlib import Path
from queue import SimpleQueue
from threading import Thread
from typing import NoReturn


def _exit_worker(temporary_directory: Path) -> NoReturn:
    for _ in range(10):  # the other thread can add a file until the directory is gone
        shutil.rmtree(temporary_directory, ignore_errors=True)
    os._exit(0)  # the only exit that does not wait for the main thread's layout


def _read_requests(requests: SimpleQueue[bytes], temporary_directory: Path) -> NoReturn:
    while len(line := sys.stdin.buffer.readline()) > 1:
        requests.put(line)
    _exit_worker(temporary_directory)


def _serve_requests(requests: SimpleQueue[bytes]) -> None:
    try:
        with redirect_stdout(StringIO()):  # without Pango, the import prints advice
            from priorlens.report.writers import weasyprint_backend
    except OSError:
        print(json.dumps(None), flush=True)
        return
    weasyprint_backend.warm_up()
    while True:
        content, log = weasyprint_backend.render_pdf(**json.loads(requests.get()))
        response = {
            "pdf": base64.b64encode(content).decode(),
            "missing_glyphs": sorted(log.missing_glyphs),
            "errors": log.errors,
        }
        print(json.dumps(response), flush=True)


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent handles it
    # WeasyPrint copies each font into a temporary directory.
    tempfile.tempdir = tempfile.mkdtemp(prefix="priorlens-pdf-")
    temporary_directory, requests = Path(tempfile.tempdir), SimpleQueue[bytes]()
    Thread(target=_read_requests, args=(requests, temporary_directory), daemon=True).start()
    try:
        with suppress(BrokenPipeError):
            _serve_requests(requests)
    except Exception as error:
        sys.excepthook(type(error), error, error.__traceback__)
    _exit_worker(temporary_directory)


if __name__ == "__main__":
    main()
