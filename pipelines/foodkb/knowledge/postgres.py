"""A copy of the facts and their evidence in PostgreSQL, replaced in one transaction."""

import io
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import polars as pl
import psycopg2
from psycopg2.extensions import cursor as Cursor
from psycopg2.extensions import parse_dsn

from foodkb.errors import FoodkbError
from foodkb.knowledge.search import EVIDENCE_COLUMNS
from foodkb.knowledge.tables import EVIDENCE, FACTS
from foodkb.outfiles import flattened
from foodkb.workspace.tree import MANIFEST, Commit

_ROWS_PER_COPY = 50_000


@contextmanager
def transaction(url: str) -> Iterator[Cursor]:
    """Publishers take turns. Readers never wait, and see nothing of it until the block ends."""
    try:
        settings = {"connect_timeout": "15", **parse_dsn(url), "client_encoding": "utf8"}
    except psycopg2.Error:
        # Its own message would repeat the password.
        raise FoodkbError("the address must read postgresql://USER:PASSWORD@HOST/NAME") from None
    try:
        with closing(psycopg2.connect(**settings)) as database, database:
            cursor = database.cursor()
            cursor.execute("SET LOCAL lock_timeout = '5min'")
            cursor.execute("SELECT pg_advisory_xact_lock(hashtext('foodkb'))")
            yield cursor
    except psycopg2.Error as error:
        raise FoodkbError(str(error).strip().partition("\n")[0]) from error


def replace_facts(cursor: Cursor, version: Commit, round_number: int) -> None:
    cursor.execute("SELECT to_regclass('foodkb.publication')")
    if cursor.fetchone() == (None,):
        cursor.execute(Path(__file__).with_suffix(".sql").read_text())
    workspace_id = version.json(MANIFEST)["id"]
    cursor.execute("DELETE FROM foodkb.publication RETURNING workspace_id")
    if cursor.fetchall() not in ([], [(workspace_id,)]):
        raise FoodkbError(
            "it holds another workspace's facts, so name another database, or give it to this "
            "workspace with DELETE FROM foodkb.publication"
        )
    cursor.execute(
        "INSERT INTO foodkb.publication (workspace_id, commit, round) VALUES (%s, %s, %s)",
        (workspace_id, version.sha, round_number),
    )
    facts = version.read(FACTS).with_columns(_array(pl.col(pl.List(pl.String))))
    _replace(cursor, "facts", facts)
    _replace(cursor, "evidence", version.scan(EVIDENCE).select(EVIDENCE_COLUMNS).collect())


def _replace(cursor: Cursor, table: str, rows: pl.DataFrame) -> None:
    # Not TRUNCATE, which blocks readers and shows an older snapshot an empty table.
    cursor.execute(f"DELETE FROM foodkb.{table}")
    copy = f"COPY foodkb.{table} ({', '.join(rows.columns)}) FROM STDIN (FORMAT csv)"
    without_nul = pl.col(pl.String).str.replace_all("\x00", " ", literal=True)
    # In the order of the index, which is then filled far sooner.
    for chunk in rows.sort("fact_id").iter_slices(_ROWS_PER_COPY):
        text = io.BytesIO()
        flattened(chunk).with_columns(without_nul).write_csv(text, include_header=False)
        text.seek(0)
        cursor.copy_expert(copy, text, size=2**20)
    cursor.execute(f"ANALYZE foodkb.{table}")


def _array(texts: pl.Expr) -> pl.Expr:
    """Lists of text as PostgreSQL's array literals."""
    quoted = texts.list.eval('"' + pl.element().str.replace_all(r'["\\]', r"\$0") + '"')
    return ("{" + quoted.list.join(",") + "}").name.keep()
