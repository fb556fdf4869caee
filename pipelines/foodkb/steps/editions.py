"""The knowledge base as one round left it, and how that differs from the round before."""

from dataclasses import dataclass

import polars as pl

from foodkb.knowledge.facts import gained_and_lost
from foodkb.knowledge.search import matching_facts
from foodkb.knowledge.tables import FACTS
from foodkb.steps.relations_only import relations_head
from foodkb.steps.rounds import round_commit, tag_name, tagged_rounds
from foodkb.workspace.repository import Workspace
from foodkb.workspace.tree import Commit


@dataclass(frozen=True)
class Edition:
    commit: Commit
    name: str  # such as "round 2" or "after round 2"
    since: int | None  # the round that its changes are counted from; None for the start

    def changes(self) -> pl.DataFrame:
        now = matching_facts(self.commit)
        if self.since is None:
            return gained_and_lost(now.clear(), now)
        return gained_and_lost(matching_facts(Commit(self.commit.root, tag_name(self.since))), now)

    @property
    def start(self) -> str:
        return "the start" if self.since is None else f"round {self.since}"


def find_commit(workspace: Workspace, number: int | None = None) -> Commit:
    return round_commit(relations_head(workspace), number)


def find_edition(workspace: Workspace, number: int | None = None) -> Edition:
    """While the last commit still has the last round's facts, its changes are that round's."""
    commit = find_commit(workspace, number)
    ended = [each for each in tagged_rounds(commit) if number is None or each <= number]
    if not ended:
        return Edition(commit, "before the first round", None)
    last = workspace.at(tag_name(ended[-1]))
    name = f"round {ended[-1]}" if last.sha == commit.sha else f"after round {ended[-1]}"
    if last.digest(FACTS.path) == commit.digest(FACTS.path):
        ended.pop()
    return Edition(commit, name, max(ended, default=None))
