"""The checks that a change must pass before it is committed."""

import gc
import json
import logging
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import polars as pl

from foodkb.errors import FoodkbError
from foodkb.private import write_private
from foodkb.tables import OVERLAP_KEYS, TEST, TRAIN, VAL, Table
from foodkb.workspace.folder import Folder
from foodkb.workspace.tree import Tree, scan_files

_ROWS_NAMED = 5
_RECORDS = ".foodkb/validation"


def validate(change: Folder, before: Tree) -> None:
    """Check each table that the change wrote. Parts are immutable, so only new ones are read."""
    faults: list[str] = []
    for table, files in change.new_files.items():
        rows = scan_files(list(dict.fromkeys(files)))
        if rows.head(1).collect().height:
            faults += _suite_faults(table, rows, change.text(f"expectations/{table.name}.json"))
        if not (table.may_shrink or change.count(table)) and before.count(table):
            faults.append(f"{table.name} would have no rows, where it had some")
    if change.new_files.keys() & {TRAIN, VAL, TEST}:
        faults += _leaks(change)
    if change.new_files:
        _record(change.root, sorted(table.name for table in change.new_files), faults)
    if faults:
        raise FoodkbError(f"Validation failed, so nothing was changed: {'; '.join(faults)}.")


def last_validations(root: Path) -> list[dict[str, Any]]:
    """The last check that passed and the last that failed, the later first."""
    runs = [json.loads(file.read_bytes()) for file in (root / _RECORDS).glob("*.json")]
    return sorted(runs, key=lambda run: str(run["at"]), reverse=True)


def _record(root: Path, tables: list[str], faults: list[str]) -> None:
    # Outside git, since a failed change leaves no commit.
    run = {"at": datetime.now(UTC).isoformat(), "tables": tables, "faults": faults}
    write_private(root / _RECORDS / ("failed.json" if faults else "passed.json"), json.dumps(run))


def _leaks(tree: Tree) -> Iterator[str]:
    """Nothing held out is trained on."""
    train, held_out = tree.read(TRAIN), pl.concat([tree.read(VAL), tree.read(TEST)])
    for key in OVERLAP_KEYS:
        if leaked := train.join(held_out, on=key, how="semi")["item_id"].to_list():
            named = ", ".join(leaked[:_ROWS_NAMED])
            yield f"{len(leaked)} training items share a {key} with a held-out item ({named})"


def _suite_faults(table: Table, rows: pl.LazyFrame, suite_text: str) -> Iterator[str]:
    gx = _great_expectations()
    names = rows.collect_schema().names()
    key = "item_id" if "item_id" in names else names[0]
    # Great Expectations takes pandas, and converting the columns that no check reads is slow.
    words = {key, *re.findall(r"\w+", suite_text)}
    frame = rows.select(name for name in names if name in words).collect().to_pandas()

    context = gx.get_context(mode="ephemeral")
    context.variables.progress_bars = {"globally": False}
    asset = context.data_sources.add_pandas("workspace").add_dataframe_asset(table.name)
    batch = asset.add_batch_definition_whole_dataframe("new").get_batch({"dataframe": frame})
    try:
        suite = gx.ExpectationSuite(**json.loads(suite_text))
    except (ValueError, TypeError, KeyError, gx.exceptions.GreatExpectationsError) as error:
        raise FoodkbError(f"Correct expectations/{table.name}.json: {error}") from error

    for outcome in batch.validate(suite, result_format="SUMMARY").results:
        if not outcome.success:
            config, result = outcome.expectation_config, outcome.result
            fault = f"{table.name}.{config.kwargs.get('column', '*')} fails {config.type}"
            failing = zip(
                result.get("partial_unexpected_index_list", ())[:_ROWS_NAMED],
                result.get("partial_unexpected_list", ()),
                strict=False,
            )
            named = ", ".join(f"{key} {frame[key][row]}: {value!r:.60}" for row, value in failing)
            yield f"{fault} in {result['unexpected_count']} rows ({named})" if named else fault


def _great_expectations() -> Any:
    # A third of this import is the garbage collector walking objects that all stay alive.
    gc.disable()
    try:
        import great_expectations
    finally:
        gc.freeze()
        gc.enable()
    logging.getLogger("great_expectations").setLevel(logging.CRITICAL)
    return great_expectations
