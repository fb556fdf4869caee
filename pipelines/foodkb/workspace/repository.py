"""A workspace: its versions, its lock and its transactions."""

import json
import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path

from filelock import FileLock, Timeout

from foodkb.errors import FoodkbError
from foodkb.tables import CANDIDATE, LOOP_TABLES, PROMOTED
from foodkb.task import Task, load_task
from foodkb.workspace import mirror, store
from foodkb.workspace.folder import Folder
from foodkb.workspace.git import git
from foodkb.workspace.tree import MANIFEST, Commit
from foodkb.workspace.validation import validate

FORMAT = 1

# Users edit these, and the next change commits their edits.
SETTINGS = ("params.yaml", "dvc.yaml", "expectations", ".dvc/config")
# Only steps write these, so whatever is uncommitted there was left by a step that died.
_WRITTEN = ("dvc.lock", "metrics", "plots")

log = logging.getLogger(__name__)


class Workspace:
    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        manifest = json.loads((self.root / MANIFEST).read_bytes())
        if manifest["format"] != FORMAT:
            raise FoodkbError(
                f"{self.root} has workspace format {manifest['format']} and this foodkb reads "
                f"format {FORMAT}: upgrade foodkb."
            )
        self.id: str = manifest["id"]
        self._task_name: str = manifest["task"]
        self.private = self.root / ".foodkb"  # ignored by git
        self._lock = FileLock(self.private / "lock")

    @classmethod
    def find(cls, place: Path) -> "Workspace":
        """The workspace that this folder is in."""
        place = place.resolve()
        for folder in (place, *place.parents) if place.is_dir() else ():
            if (folder / MANIFEST).is_file() and (folder / ".dvc").is_dir():
                return cls(folder)
        raise FoodkbError(
            f"{place} is not in a workspace: name one with -C, or make one with `foodkb init DIR`."
        )

    @cached_property
    def task(self) -> Task:
        return load_task(self._task_name)

    def head(self) -> Commit:
        return self.at("HEAD")

    def at(self, revision: str) -> Commit:
        return Commit(self.root, revision)

    def settled(self) -> Commit:
        """The last commit, once the user's edits to the settings are in it."""
        self.require_writable()
        if self._edited(*SETTINGS):
            with self.change("Change the settings"):
                pass
        if mirror.is_behind(self.root):  # the last step died, or could not push
            with self._writing():
                self._push()
        return self.head()

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Writers take turns. A holder may take the lock again."""
        self.require_writable()
        try:
            self._lock.acquire(timeout=1)
        except Timeout:
            log.info("Waiting for another step to finish writing to the workspace.")
            self._lock.acquire()
        try:
            yield
        finally:
            self._lock.release()

    @contextmanager
    def change(self, message: str) -> Iterator[Folder]:
        """One transaction. If any part of it fails, the last version stands."""
        with self._writing():
            try:
                store.follow_move(self.root)
                store.refuse_secrets(self.root)
                self._restore()
                change = Folder(self.root)
                change.params  # noqa: B018  (settings that do not parse are never committed)
                yield change
                validate(change, self.head())
                self.store(change)  # data is pushed before the commit that points to it
                self.commit(message)
            except BaseException:
                # The next change restores too; the first error is the one to show.
                with suppress(FoodkbError, OSError):
                    self._restore()
                raise
            self._push()

    def store(self, change: Folder) -> None:
        captured = sorted(change.touched.intersection(self._captured))
        if captured or change.stages or self._edited(".dvc/config"):
            store.record(self.root, captured, change.stages)

    def commit(self, message: str, *others: str) -> None:
        """Commit the settings, the pointers to data and these other paths, and nothing else."""
        paths = [*SETTINGS, *self._pointers]
        if self._edited(*paths):
            git(self.root, "add", "--force", "--", *paths)
            git(self.root, "commit", "--no-verify", "--quiet", "-m", message, "--", *paths, *others)

    def tag(self, name: str, message: str) -> None:
        with self._writing():
            git(self.root, "tag", "--annotate", "--message", message, name)
            self._push()

    def require_writable(self) -> None:
        owner = (self.root / ".git").stat().st_uid
        if owner != os.geteuid():
            raise FoodkbError(
                f"{self.root} belongs to user {owner} and this step runs as user {os.geteuid()}, "
                "whose files the owner could not change: run it as the owner, or `chown -R` the "
                "workspace."
            )
        if not git(self.root, "branch", "--show-current").strip():
            raise FoodkbError(
                "An old version is checked out, and steps write only to a branch: "
                "run `git switch main` in the workspace first."
            )

    @contextmanager
    def _writing(self) -> Iterator[None]:
        """The lock, once the locks of git and DVC that a killed writer left are cleared."""
        with self.locked():
            marker = self.private / "writing"
            if marker.exists():
                for stale in (self.root / ".git").rglob("*.lock"):
                    stale.unlink()
                # DVC rewrites this file in place, and then cannot read half of it.
                (self.root / ".dvc/tmp/rwlock").unlink(missing_ok=True)
            marker.touch()
            try:
                yield
            finally:
                marker.unlink(missing_ok=True)

    def _push(self) -> None:
        if mirror.is_behind(self.root):
            mirror.push(self.root)

    @cached_property
    def _captured(self) -> list[str]:
        tables = (*LOOP_TABLES, *self.task.tables)
        return [PROMOTED, *(table.path for table in tables if not table.derived)]

    @cached_property
    def _pointers(self) -> list[str]:
        return [*_WRITTEN, *(f"{path}.dvc" for path in self._captured)]

    def _restore(self) -> None:
        if self._edited(*self._pointers):
            git(self.root, "checkout", "HEAD", "--", *self._pointers)
        head, folder = self.head(), Folder(self.root)
        derived = [table.path for table in (*LOOP_TABLES, *self.task.tables) if table.derived]
        for path in (*self._captured, *derived, CANDIDATE):
            folder.restore(path, head)

    def _edited(self, *paths: str) -> bool:
        return bool(git(self.root, "status", "--porcelain", "--untracked-files", "--", *paths))
