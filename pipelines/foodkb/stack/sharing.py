"""One set of local services for two workspaces, one of each task: a host and its guest."""

import json
from pathlib import Path

from foodkb.errors import FoodkbError
from foodkb.private import write_private
from foodkb.stack import processes
from foodkb.stack.home import stack_home
from foodkb.workspace.tree import MANIFEST

# Each names the other, so that a copied or moved workspace stands alone.
_HOST, _GUEST = Path(".foodkb/host"), Path(".foodkb/guest")


def task_of(root: Path) -> str:
    return str(json.loads((root / MANIFEST).read_bytes())["task"])


def host_of(root: Path) -> Path:
    """The workspace whose services this one uses: itself, unless it is a guest."""
    return _partner(root.resolve(), _HOST, _GUEST) or root.resolve()


def served(host: Path) -> dict[str, Path]:
    return {task_of(root): root for root in (host, _partner(host, _GUEST, _HOST)) if root}


def invite(host: Path, guest: Path) -> None:
    if task_of(guest) == task_of(host):
        raise FoodkbError(
            f"{host} and {guest} are both for {task_of(host)}, and one Airflow serves one "
            "workspace of each task: run `foodkb up` in each."
        )
    home = stack_home(host_of(guest))
    if any(processes.is_running(home, name) for name in processes.recorded(home)):
        raise FoodkbError(f"{guest} has services running: run `foodkb down` in it first.")
    (guest / _GUEST).unlink(missing_ok=True)
    write_private(host / _GUEST, str(guest.resolve()))
    write_private(guest / _HOST, str(host))


def _partner(root: Path, own: Path, theirs: Path) -> Path | None:
    other = _named_in(root / own)
    return other if other and _named_in(other / theirs) == root else None


def _named_in(file: Path) -> Path | None:
    return Path(file.read_text()) if file.exists() else None
