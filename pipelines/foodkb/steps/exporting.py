"""Write one version of the knowledge base for other tools. Nothing here changes the workspace."""

from pathlib import Path
from typing import Any

import polars as pl

from foodkb.errors import FoodkbError
from foodkb.knowledge import kgx
from foodkb.knowledge.search import evidence_for, matching_facts
from foodkb.outfiles import drafted, write_table
from foodkb.steps.cards import KINDS, card
from foodkb.steps.editions import Edition
from foodkb.wording import counted
from foodkb.workspace.tree import Commit

# A workspace's own data. A table written there would be taken for one of its parts.
_NOT_FOR_EXPORTS = ("data", "models")


def export(edition: Edition, form: str, out: Path) -> dict[str, Any]:
    """Fill the folder `out`, or write the facts alone when it ends in .csv or .parquet."""
    one_file = is_one_file(edition.commit, form, out)
    facts = matching_facts(edition.commit)
    evidence = evidence_for(edition.commit, facts)
    facts = _with_publications(facts, evidence)
    if one_file:
        write_table(facts, out)
        files = [out]
    elif form == "kgx":
        tables = {"nodes.jsonl": kgx.nodes(facts), "edges.jsonl": kgx.edges(facts)}
        files = _fill(out, tables, edition)
    else:
        tables = {"facts": facts, "evidence": evidence, "changes": edition.changes()}
        files = _fill(out, {f"{name}.{form}": rows for name, rows in tables.items()}, edition)
    return {
        "facts": facts.height,
        "commit": edition.commit.sha,
        "files": list(map(str, files)),
        "summary": f"Wrote {counted(facts.height, 'fact')} ({edition.name}) to {out}.",
    }


def is_one_file(commit: Commit, form: str, out: Path) -> bool:
    """Whether `out` names a file and not a folder. A place that will not do is refused."""
    if any(out.resolve().is_relative_to(commit.root / own) for own in _NOT_FOR_EXPORTS):
        raise FoodkbError(f"{out} is among the workspace's own data: name another place.")
    ending = out.suffix.lower().removeprefix(".")
    if out.is_dir():
        return False
    if ending == form != "kgx":
        return True
    if out.exists() or ending in ("csv", "tsv", "parquet", "json", "jsonl", "xlsx"):
        file = "" if form == "kgx" else f", or a .{form} file"
        raise FoodkbError(f"Cannot write {form} to {out}: name a folder{file}.")
    return False


def _with_publications(facts: pl.DataFrame, evidence: pl.DataFrame) -> pl.DataFrame:
    """An annotated fact cites only the papers that people read."""
    papers = pl.col("paper_id").unique(maintain_order=True)
    cited = evidence.group_by("fact_id", "tier").agg(publications=papers)
    return facts.join(cited, on=["fact_id", "tier"], how="left", maintain_order="left")


def _fill(folder: Path, tables: dict[str, pl.DataFrame], edition: Edition) -> list[Path]:
    cards = {f"{kind}-card.md": card(edition, kind) for kind in KINDS}
    folder.mkdir(parents=True, exist_ok=True)
    for name, rows in tables.items():
        write_table(rows, folder / name)
    for name, text in cards.items():
        with drafted(folder / name) as draft:
            draft.write_text(text, encoding="utf-8")
    return [folder / name for name in (*tables, *cards)]
