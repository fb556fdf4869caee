"""What the local services keep from one start to the next: their secrets and their ports."""

import secrets
import socket
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import httpx
from filelock import FileLock
from platformdirs import user_cache_path

from foodkb.private import write_private

LOOPBACK = "127.0.0.1"


def stack_home(workspace_root: Path) -> Path:
    return workspace_root.resolve() / ".foodkb" / "stack"


def cache_folder() -> Path:
    """Shared by all of this user's workspaces."""
    return user_cache_path("foodkb", ensure_exists=True)


def secret(home: Path, name: str, digits: int = 24) -> str:
    """Random hex digits, made on first use."""
    path = home / "secrets" / name
    if not path.exists():
        write_private(path, secrets.token_hex(digits // 2))
    return path.read_text()


@contextmanager
def claim_port(home: Path, name: str, usual: int) -> Iterator[int]:
    """The port of the last start or else the usual one, if it is free; otherwise any free one.

    A server takes seconds to bind it, so no other workspace may claim it while the block lasts.
    """
    kept = home / "ports" / name
    port = int(kept.read_text()) if kept.exists() else usual
    with ExitStack() as claim, socket.socket() as probe:
        # As the servers do: the closed connections of the last run do not make a port taken.
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            claim.enter_context(FileLock(cache_folder() / f"port-{port}.lock", blocking=False))
            probe.bind((LOOPBACK, port))
        except OSError:  # which the lock's Timeout is too
            probe.bind((LOOPBACK, 0))
            port = probe.getsockname()[1]
        probe.close()
        keep_port(home, name, port)
        yield port


def keep_port(home: Path, name: str, port: int) -> None:
    write_private(home / "ports" / name, str(port))


def address(home: Path, name: str) -> str:
    return f"http://{LOOPBACK}:{(home / 'ports' / name).read_text()}"


def loopback_client(url: str) -> httpx.Client:
    """A client that no proxy setting leads away from this machine."""
    return httpx.Client(base_url=url, trust_env=False, timeout=60)
