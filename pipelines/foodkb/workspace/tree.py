"""Reading one state of a workspace: a commit, or the files on disk."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import polars as pl
import yaml

from foodkb.errors import FoodkbError
from foodkb.params import Params, parse_params
from foodkb.tables import Table
from foodkb.task import Task, load_task
from foodkb.workspace import store
from foodkb.workspace.git import git

MANIFEST = "workspace.json"


class Tree(ABC):
    def __init__(self, root: Path) -> None:
        self.root = root

    @abstractmethod
    def text(self, path: str) -> str:
        """A file that git tracks."""

    @abstractmethod
    def files(self, path: str) -> dict[str, Path]:
        """A file or folder that DVC tracks: each file's name, in order, and where its bytes are."""

    def json(self, path: str) -> Any:
        return json.loads(self.text(path))

    @cached_property
    def params(self) -> Params:
        return parse_params(self.text("params.yaml"))

    @cached_property
    def task(self) -> Task:
        return load_task(self.json(MANIFEST)["task"])

    def scan(self, table: Table) -> pl.LazyFrame:
        return scan_files(list(self.files(table.path).values()))

    def read(self, table: Table) -> pl.DataFrame:
        return self.scan(table).collect()

    def count(self, table: Table) -> int:
        return int(self.scan(table).select(pl.len()).collect().item())

    @contextmanager
    def folder(self, path: str) -> Iterator[Path]:
        """A tracked folder under its files' own names, for as long as the block lasts."""
        with TemporaryDirectory(prefix="foodkb-") as temporary:
            for name, source in self.files(path).items():
                link = Path(temporary, name)
                link.parent.mkdir(parents=True, exist_ok=True)
                link.symlink_to(source)
            yield Path(temporary)


def scan_files(files: list[Path]) -> pl.LazyFrame:
    # A workspace's own path may hold `[`, `*` or `=`.
    return pl.scan_parquet(files, glob=False, hive_partitioning=False)


class Commit(Tree):
    """A version, read straight from DVC's cache: no lock, no checkout and no DVC import."""

    def __init__(self, root: Path, revision: str) -> None:
        super().__init__(root)
        self.sha = git(root, "rev-parse", "--verify", f"{revision}^{{commit}}").strip()
        self._cache = root / ".dvc/cache/files/md5"
        self._texts: dict[str, str] = {}

    def text(self, path: str) -> str:
        if path not in self._texts:
            self._texts[path] = git(self.root, "cat-file", "blob", f"{self.sha}:{path}")
        return self._texts[path]

    def tags(self) -> list[str]:
        """The tags of this commit and of those before it."""
        return git(self.root, "tag", "--merged", self.sha).split()

    def digest(self, path: str) -> str:
        """DVC's hash of a tracked file or folder."""
        return self._derived.get(path) or _load(self.text(f"{path}.dvc"))["outs"][0]["md5"]

    def is_stale(self, stage: str) -> bool:
        """Whether the data that a stage reads has changed since it ran."""
        return any(self.digest(dep["path"]) != dep["md5"] for dep in self._stages[stage]["deps"])

    @cached_property
    def _stages(self) -> Any:
        return _load(self.text("dvc.lock"))["stages"]

    @cached_property
    def _derived(self) -> dict[str, str]:
        stages = self._stages.values()
        return {out["path"]: out["md5"] for stage in stages for out in stage.get("outs", ())}

    def files(self, path: str) -> dict[str, Path]:
        digest = self.digest(path)
        if not digest.endswith(".dir"):
            return {Path(path).name: self._object(digest, path)}
        entries = json.loads(self._object(digest, path).read_bytes())
        return dict(sorted((e["relpath"], self._object(e["md5"], path)) for e in entries))

    def _object(self, digest: str, path: str) -> Path:
        name = Path(digest[:2], digest[2:])
        if not (self._cache / name).exists():
            self._cache = store.fetch(self.root, self.sha, path)
        if not (self._cache / name).exists():
            raise FoodkbError(
                f"{path} is in neither DVC's cache nor its remote: check `dvc remote list`."
            )
        return self._cache / name


def _load(text: str) -> Any:
    # Every value as text: a hash may look like a number.
    return yaml.load(text, Loader=yaml.CBaseLoader)
