"""Writing tables into a workspace's files on disk."""

import filecmp
import io
import json
import shutil
from hashlib import blake2b
from pathlib import Path
from typing import Any

import polars as pl

from foodkb.errors import FoodkbError
from foodkb.tables import Table
from foodkb.workspace.tree import Commit, Tree, scan_files


class Folder(Tree):
    """The files on disk. It remembers what was written, for a transaction to check and commit."""

    def __init__(self, root: Path) -> None:
        super().__init__(root)
        self.new_files: dict[Table, list[Path]] = {}
        self.touched: set[str] = set()
        self.stages: list[str] = []

    def text(self, path: str) -> str:
        try:
            return (self.root / path).read_text(encoding="utf-8-sig")
        except UnicodeDecodeError as error:
            raise FoodkbError(f"{path} is not UTF-8 text: save it as UTF-8.") from error

    def files(self, path: str) -> dict[str, Path]:
        place = self.root / path
        if place.is_file():
            return {place.name: place}
        found = sorted(file for file in place.rglob("*") if file.is_file())
        return {file.relative_to(place).as_posix(): file for file in found}

    def empty(self, table: Table) -> pl.DataFrame:
        return pl.DataFrame(schema=table.schema(self.task.item_columns))

    def conform(self, table: Table, rows: pl.DataFrame) -> pl.DataFrame:
        """The table's own columns, in its order and types."""
        schema = table.schema(self.task.item_columns)
        return rows.select(schema.names()).cast(schema).rechunk()

    def append(self, table: Table, rows: pl.DataFrame) -> None:
        """Add a part. Only a table's first part may be empty: it carries the schema."""
        count = len(self.files(table.path))
        if rows.height or not count:
            content = self._encode(table, rows)
            digest = blake2b(content, digest_size=6).hexdigest()
            self._write(table, f"{table.path}/{count:06}-{digest}.parquet", content)

    def replace(self, table: Table, rows: pl.DataFrame) -> None:
        file = self.root / table.path
        if not file.exists() or not scan_files([file]).collect().equals(self.conform(table, rows)):
            self._write(table, table.path, self._encode(table, rows))

    def put_part(self, table: Table, name: str, rows: pl.DataFrame, note: Any = None) -> None:
        """Write a part of a derived table, with a note that `part_note` gives back."""
        content = self._encode(table, rows, {"foodkb": json.dumps(note, sort_keys=True)})
        file = self.root / table.path / name
        if not file.exists() or file.read_bytes() != content:
            self._write(table, f"{table.path}/{name}", content)

    def part_note(self, table: Table, name: str) -> Any:
        with (self.root / table.path / name).open("rb") as file:
            return json.loads(pl.read_parquet_metadata(file)["foodkb"])

    def keep_parts(self, table: Table, names: list[str]) -> None:
        for name, file in self.files(table.path).items():
            if name not in names:
                file.unlink()

    def put_json(self, path: str, value: Any) -> None:
        self._put(path, (json.dumps(value, indent=2, allow_nan=False) + "\n").encode())

    def put_folder(self, path: str, source: Path) -> None:
        shutil.rmtree(self.root / path, ignore_errors=True)
        shutil.copytree(source, self.root / path, copy_function=shutil.copyfile)
        self.touched.add(path)

    def restore(self, path: str, version: Commit) -> None:
        """Make a tracked path what it is in that version, far sooner than `dvc checkout`."""
        wanted, place = version.files(path), self.root / path
        folder = place if version.digest(path).endswith(".dir") else place.parent
        for name, file in self.files(path).items():
            if name not in wanted or not filecmp.cmp(file, wanted[name], shallow=False):
                file.unlink()
        for name, source in wanted.items():
            if not (folder / name).exists():
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(source, folder / name)

    def _encode(
        self, table: Table, rows: pl.DataFrame, metadata: dict[str, str] | None = None
    ) -> bytes:
        buffer = io.BytesIO()
        self.conform(table, rows).write_parquet(buffer, metadata=metadata)
        return buffer.getvalue()

    def _write(self, table: Table, path: str, content: bytes) -> None:
        self._put(path, content)
        self.new_files.setdefault(table, []).append(self.root / path)
        self.touched.add(table.path)

    def _put(self, path: str, content: bytes) -> None:
        # Never in place: the file may be a link into DVC's cache, and a reader may hold it.
        file = self.root / path
        draft = self.root / ".dvc/tmp/foodkb-draft"
        for folder in (file.parent, draft.parent):
            folder.mkdir(parents=True, exist_ok=True)
        draft.write_bytes(content)
        shutil.move(draft, file)
