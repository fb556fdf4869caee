"""The Python API: one version of a knowledge base as Polars data frames. See `foodkb.load`."""

from os import PathLike
from pathlib import Path
from typing import Literal

import polars as pl

from foodkb.knowledge import search
from foodkb.steps import cards
from foodkb.steps.editions import find_edition
from foodkb.steps.rounds import tagged_rounds
from foodkb.tables import ITEMS, LABELS
from foodkb.workspace.repository import Workspace


class KnowledgeBase:
    """It reads one commit, so what it returns stays the same while the loop runs on."""

    def __init__(self, workspace: str | PathLike[str] = ".", round: int | None = None) -> None:
        self._edition = find_edition(Workspace.find(Path(workspace).expanduser()), round)
        self._commit = self._edition.commit
        self.commit: str = self._commit.sha
        #: The rounds that had ended by this version.
        self.rounds: list[int] = tagged_rounds(self._commit)

    def __repr__(self) -> str:
        return f"<KnowledgeBase {self._commit.root}, {self._edition.name}>"

    def facts(self, food: str | None = None, chemical: str | None = None) -> pl.DataFrame:
        """A row a fact, best supported first. Filter by any name or id, in any letter case."""
        return search.matching_facts(self._commit, food, chemical)

    def evidence(self, food: str | None = None, chemical: str | None = None) -> pl.DataFrame:
        """A row for each pair that supports those facts. Join them on `fact_id`."""
        return search.evidence_for(self._commit, self.facts(food, chemical))

    def changes(self) -> pl.DataFrame:
        """The facts gained and lost since the round before."""
        return self._edition.changes()

    def labels(self) -> pl.DataFrame:
        """Every item that was sent to annotators or imported, with its label and split."""
        labels = self._commit.scan(LABELS)
        return self._commit.scan(ITEMS).join(labels, on="item_id").sort("item_id").collect()

    def card(self, kind: Literal["dataset", "model"] = "dataset") -> str:
        """This version's dataset card or model card, in Markdown."""
        return cards.card(self._edition, kind)
