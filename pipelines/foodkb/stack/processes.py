"""Services as detached process groups, each with a record and a log under one home folder.

A service's environment holds a random mark, which all that it starts inherits. The mark, not the
pid, says that a process is ours: a reused pid is left alone, and an orphan is still found.
"""

import json
import os
import secrets
import subprocess
import time
import warnings
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import psutil

from foodkb.errors import FoodkbError
from foodkb.private import write_private

_MARK = "FOODKB_SERVICE_MARK"
_START_SECONDS = 900
_LOG_LINES = 20
_LOG_BYTES = 20_000_000


def start(home: Path, name: str, command: Sequence[str | Path], env: Mapping[str, str]) -> None:
    """Start a service that outlives the caller, in place of whatever is left of its last run."""
    with warnings.catch_warnings(action="ignore", category=ResourceWarning):  # nobody waits for it
        _spawn(home, name, command, env)


def run(home: Path, name: str, command: Sequence[str | Path], env: Mapping[str, str]) -> None:
    """Run a command to its end, with a record and a log as a service has them."""
    try:
        if _spawn(home, name, command, env).wait():
            raise failure(home, name, "failed")
    finally:
        stop(home, [name])


def is_running(home: Path, name: str) -> bool:
    try:
        record = json.loads(_record(home, name).read_bytes())
        return bool(record["pid"]) and _mark_of(psutil.Process(record["pid"])) == record["mark"]
    except (FileNotFoundError, psutil.NoSuchProcess):
        return False


def wait_until(home: Path, names: Sequence[str], ready: Callable[[], bool]) -> None:
    """Wait for services to be ready. One that ends or hangs is an error that quotes its log."""
    deadline = time.monotonic() + _START_SECONDS
    while not ready():
        time.sleep(0.5)
        require_running(home, names)
        if time.monotonic() > deadline:
            raise failure(home, names[0], f"was not ready after {_START_SECONDS // 60} minutes")


def require_running(home: Path, names: Collection[str]) -> None:
    for name in names:
        if not is_running(home, name):
            raise failure(home, name, "has stopped")


def failure(home: Path, name: str, what_happened: str) -> FoodkbError:
    log = log_path(home, name)
    end = "\n".join(log.read_text(errors="replace").splitlines()[-_LOG_LINES:])
    return FoodkbError(f"{name} {what_happened}. Its log, {log}, ends:\n{end}")


def log_path(home: Path, name: str) -> Path:
    return home / "logs" / f"{name}.log"


def recorded(home: Path) -> list[str]:
    """The services that were started and have not been stopped, though they may have died."""
    return sorted(record.stem for record in (home / "running").glob("*.json"))


def members(home: Path, names: Collection[str]) -> set[psutil.Process]:
    """Every live process of these services."""
    records = [_record(home, name) for name in names]
    marks = {json.loads(record.read_bytes())["mark"] for record in records if record.exists()}
    found: set[psutil.Process] = set()
    for process in psutil.process_iter() if marks else ():
        if process not in found and _mark_of(process) in marks:
            with suppress(psutil.NoSuchProcess):
                found |= {process, *process.children(recursive=True)}
    return {process for process in found if process.pid != os.getpid() and _is_alive(process)}


def ports(home: Path, name: str) -> list[int]:
    """The ports on which a service listens."""
    found = []
    for process in members(home, [name]):
        with suppress(psutil.NoSuchProcess):
            sockets = process.net_connections()
            found += [one.laddr.port for one in sockets if one.status == psutil.CONN_LISTEN]
    return found


def stop(home: Path, names: Collection[str], grace_seconds: float = 10) -> int:
    """End the services and all that they started, and say how many processes that was."""
    asked = members(home, names)
    _signal(asked, psutil.Process.terminate)
    deadline = time.monotonic() + grace_seconds
    while any(map(_is_alive, asked)) and time.monotonic() < deadline:
        time.sleep(0.1)
    while left := members(home, names) | set(filter(_is_alive, asked)):
        _signal(left, psutil.Process.kill)
        time.sleep(0.1)
    for name in names:
        _record(home, name).unlink(missing_ok=True)
    return len(asked)


def stop_all(home: Path) -> int:
    return stop(home, recorded(home))


def _spawn(
    home: Path, name: str, command: Sequence[str | Path], env: Mapping[str, str]
) -> subprocess.Popen[bytes]:
    stop(home, [name])
    record, log, mark = _record(home, name), log_path(home, name), secrets.token_hex(16)
    for folder in (home, log.parent):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if log.exists() and log.stat().st_size > _LOG_BYTES:
        log.replace(log.with_suffix(".old.log"))
    # The mark is on disk first, so that an interrupted start can still be stopped.
    write_private(record, json.dumps({"pid": None, "mark": mark}))
    with log.open("ab") as output:
        child = subprocess.Popen(
            command,
            # Without SPT_NOENV, setproctitle overwrites the environment that others can read.
            env={**env, _MARK: mark, "SPT_NOENV": "1"},
            cwd=home,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    write_private(record, json.dumps({"pid": child.pid, "mark": mark}))
    # The system shows a new process's environment a moment after the process itself.
    for _ in range(100):
        if child.poll() is not None or is_running(home, name):
            break
        time.sleep(0.01)
    return child


def _record(home: Path, name: str) -> Path:
    return home / "running" / f"{name}.json"


def _mark_of(process: psutil.Process) -> str | None:
    try:
        return process.environ().get(_MARK)
    except (psutil.Error, OSError):
        return None


def _is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def _signal(targets: Collection[psutil.Process], send: Callable[[psutil.Process], None]) -> None:
    for process in targets:
        with suppress(psutil.NoSuchProcess):
            send(process)
