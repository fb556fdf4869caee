"""One foodkb command, run as a person would run it."""

import json
import os
import shlex
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

Result = dict[str, Any]


class StepFailed(Exception):
    """The message is the command's own account of the cause."""


class Command:
    """It can be ended, with all that it started, from a signal handler or another thread."""

    def __init__(self, workspace: str, words: Sequence[str]) -> None:
        self._words = ["foodkb", "-C", workspace, *words, "--json"]
        self._process: subprocess.Popen[str] | None = None

    def __str__(self) -> str:
        return shlex.join(self._words)

    def run(self, on_line: Callable[[str], None]) -> Result:
        """Pass on each line of the command's log as it is written, and return its result."""
        last_line = ""
        with (
            tempfile.TemporaryFile() as output,
            subprocess.Popen(
                [sys.executable, "-m", *self._words],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.PIPE,
                errors="replace",
                process_group=0,
            ) as self._process,
        ):
            try:
                for line in filter(None, map(str.rstrip, self._process.stderr or ())):
                    on_line(last_line := line)
                status = self._process.wait()
            finally:
                self.end()
            output.seek(0)
            return _result(status, output.read(), last_line)

    def end(self) -> None:
        """Steps are transactions, so there is nothing for one to tidy up first."""
        if self._process and self._process.returncode is None:
            with suppress(ProcessLookupError):
                os.killpg(self._process.pid, signal.SIGKILL)


def _result(status: int, output: bytes, last_line: str) -> Result:
    if status < 0:
        raise StepFailed(
            f"The step was ended by {signal.Signals(-status).name}. "
            "If nobody stopped it, the machine may have run out of memory."
        )
    if status:
        raise StepFailed(last_line or f"The step ended with status {status} and gave no cause.")
    try:
        result: Result = json.loads(output)
    except ValueError:
        raise StepFailed(f"The step's result is not JSON: {output[:200]!r}") from None
    return result
