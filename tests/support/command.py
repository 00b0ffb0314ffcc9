"""Running `hermes-tui` as a user does."""

import io
import json
import subprocess
import sys
import time
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import NamedTuple

from hermes_tui.cli import main

COMMAND = (sys.executable, "-m", "hermes_tui")


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status in (0, 1), self.err
        return json.loads(self.out)


def run(*words):
    """In this process, which is quicker."""
    with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as err:
        try:
            status = main([str(word) for word in words])
        except SystemExit as stop:
            status = stop.code
    return Outcome(status, out.getvalue(), err.getvalue())


def export(home, view="summary", *words):
    return run("--hermes-home", home, "--export", view, *words).json


@contextmanager
def started(*words, **options):
    """As a process of its own, which is killed when the block ends."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*COMMAND, *map(str, words)], **pipes | options) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_until(condition, timeout=60):
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.02)
    return result
