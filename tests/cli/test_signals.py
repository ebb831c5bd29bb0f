"""A batch that is stopped leaves no process and no staging directory."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

from support.documents import PROGRAM, write_spec

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
# Rendering this template takes minutes, and starts once the staging directory exists.
SLOW_TEMPLATE = "{% for i in range(99999) %}{% for j in range(99999) %}{% endfor %}{% endfor %}"


def wait_until(condition, timeout):
    deadline = time.monotonic() + timeout
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def list_live_processes(group_id):
    process_ids = []
    for path in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            state, _, group = path.read_text().rpartition(")")[2].split()[:3]
            if int(group) == group_id and state != "Z":
                process_ids.append(path.parent.name)
    return process_ids


@pytest.mark.parametrize("signal_number", [signal.SIGTERM, signal.SIGKILL])
def test_batch_stops_at_once_on_a_signal(tmp_path, signal_number):
    specs = [write_spec(tmp_path, name=f"{index}.yaml") for index in range(4)]
    write_spec(tmp_path / "templates/documents", SLOW_TEMPLATE, "audit.html.j2")
    output = tmp_path / "out"
    options = [
        "-o",
        output,
        "-j",
        "2",
        "--document",
        "audit",
        "--templates",
        tmp_path / "templates",
    ]
    with subprocess.Popen([*PROGRAM, "report", *specs, *options], process_group=0) as process:
        try:
            wait_until(lambda: len(list(output.glob("*/.priorlens-*"))) == 2, timeout=120)
            process.send_signal(signal_number)
            wait_until(lambda: not list_live_processes(process.pid), timeout=20)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
    assert process.returncode == (130 if signal_number == signal.SIGTERM else -signal.SIGKILL)
    assert list(output.glob("*/*")) == []
