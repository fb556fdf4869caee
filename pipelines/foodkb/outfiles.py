"""The one writer of tables for users."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from foodkb.errors import FoodkbError

# A spreadsheet runs a cell that starts like this, unless the whole cell is a number.
_FORMULA = r"^[\s]*[=+\-@]|^[\t\r]"
_NUMBER = r"^[+-]?\d*\.?\d+([eE][+-]?\d+)?$"


def write_table(rows: pl.DataFrame, out: Path) -> None:
    """Write Parquet, JSON, JSON Lines, TSV or else CSV, by the name's ending."""
    with drafted(out) as draft:
        match out.suffix.lower():
            case ".parquet":
                rows.write_parquet(draft)
            case ".jsonl":
                rows.write_ndjson(draft)
            case ".json":
                rows.write_json(draft)
            case ending:
                safe = flattened(rows).with_columns(_as_text(pl.col(pl.String)))
                safe.columns = (
                    pl.select(_as_text(pl.lit(pl.Series(rows.columns)))).to_series().to_list()
                )
                safe.write_csv(draft, separator="\t" if ending == ".tsv" else ",")


@contextmanager
def drafted(out: Path) -> Iterator[Path]:
    """A place to write what becomes `out` when the block ends, whole or not at all."""
    if out.is_dir() or not out.parent.is_dir():
        raise FoodkbError(f"Cannot write {out}: name a file in a folder that exists.")
    with TemporaryDirectory(dir=out.parent, prefix=".foodkb-") as temporary:
        draft = Path(temporary, "draft")
        yield draft
        draft.replace(out)


def flattened(rows: pl.DataFrame) -> pl.DataFrame:
    """With each list as one cell: texts joined by `|`, and anything else as JSON."""

    def as_json(name: str) -> pl.Expr:
        wrapped = pl.struct(value=name).struct.json_encode()
        return wrapped.str.strip_prefix('{"value":').str.strip_suffix("}").alias(name)

    joined = rows.with_columns(pl.col(pl.List(pl.String)).list.join("|"))
    return joined.with_columns(as_json(n) for n, kind in joined.schema.items() if kind.is_nested())


def _as_text(cell: pl.Expr) -> pl.Expr:
    runs = cell.str.contains(_FORMULA) & ~cell.str.contains(_NUMBER)
    return pl.when(runs).then(cell.str.replace("^", "'")).otherwise(cell)
