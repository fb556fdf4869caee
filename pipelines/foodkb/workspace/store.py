"""DVC, which holds a workspace's tables and models."""

import logging
import re
import sqlite3
import sys
from collections.abc import Iterator, Sequence
from contextlib import chdir, contextmanager, suppress
from logging.handlers import BufferingHandler
from pathlib import Path
from typing import Any

from foodkb.errors import FoodkbError

LOCAL_REMOTE = ".foodkb/storage"

_SECRET = re.compile(
    r"^\s*(\w*(?:secret|password|token|passphrase)\w*|sse_customer_key|account_key)\s*=", re.M
)


@contextmanager
def dvc_repo(root: Path, purpose: str, *, create: bool = False) -> Iterator[Any]:
    """DVC's own `Repo`, quiet, with its failures turned into plain errors."""
    from botocore.exceptions import BotoCoreError, ClientError  # type: ignore[import-untyped]
    from dvc.exceptions import DvcException
    from dvc.repo import Repo

    logging.getLogger("dvc").setLevel(logging.CRITICAL)
    # DVC's error only counts the files that failed. Why they did is in this log.
    transfers = BufferingHandler(sys.maxsize)
    logging.getLogger("dvc_data").handlers = [transfers]
    try:
        # DVC reads every target as a path from the working directory.
        with chdir(root), Repo.init(str(root)) if create else Repo(str(root)) as repo:
            yield repo
    except (DvcException, BotoCoreError, ClientError, OSError, sqlite3.Error) as error:
        cause = next((line.exc_info[1] for line in transfers.buffer if line.exc_info), error)
        raise FoodkbError(
            f"DVC could not {purpose} ({' '.join(str(cause).split())}): "
            "`foodkb doctor` checks its remote and the disk."
        ) from error


def create(root: Path) -> None:
    with dvc_repo(root, "make the workspace", create=True) as repo:
        with repo.config.edit() as config:
            config["core"].update(remote="local", analytics=False, check_update=False)
            # Absolute, so that a clone finds it.
            config["remote"]["local"] = {"url": str(root / LOCAL_REMOTE)}
        (root / LOCAL_REMOTE).mkdir(parents=True)


def follow_move(root: Path) -> None:
    """Point the local remote at the storage folder again when the workspace has been moved."""
    here = root / LOCAL_REMOTE
    if here.is_dir() and str(here) not in (root / ".dvc/config").read_text():
        with dvc_repo(root, "find its storage") as repo, repo.config.edit() as config:
            remote = config["remote"].get("local", {})
            if remote.get("url", "").endswith(LOCAL_REMOTE):
                remote["url"] = str(here)


def refuse_secrets(root: Path) -> None:
    """DVC's settings are committed, and `dvc remote modify` writes there unless told otherwise."""
    if found := _SECRET.search((root / ".dvc/config").read_text()):
        raise FoodkbError(
            f".dvc/config sets {found[1]}, which must not be committed: delete that line, and "
            "give it in the environment or with `dvc remote modify --local`."
        )


def probe(root: Path) -> str:
    """Write to the remote and read it back, and return the remote's name."""
    with dvc_repo(root, "write to its remote") as repo:
        remote = repo.cloud.get_remote()
        path = remote.fs.join(remote.path, "foodkb-probe")
        remote.fs.pipe_file(path, b"probe")
        remote.fs.cat_file(path)
        with suppress(PermissionError):  # no step needs the right to delete
            remote.fs.rm_file(path)
        return str(remote.name)


def record(root: Path, paths: Sequence[str], stages: Sequence[str]) -> None:
    """Hash captured paths and the stages that were run, and push their data."""
    with dvc_repo(root, "store the new version") as repo:
        if paths:
            repo.add(list(paths), relink=False)
        for stage in stages:
            repo.commit(stage, force=True, relink=False)
        repo.push()


def fetch(root: Path, revision: str, path: str) -> Path:
    """Bring one output of a revision into the cache, and return the cache's folder."""
    with dvc_repo(root, f"fetch {path} from its remote") as repo:
        repo.fetch([path], revs=[revision], workspace=False)
        return Path(repo.cache.local.path)
