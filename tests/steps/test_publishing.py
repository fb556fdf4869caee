import pytest

from foodkb.errors import FoodkbError
from foodkb.knowledge.tables import EVIDENCE
from foodkb.steps import facts
from foodkb.steps.create import create_workspace
from foodkb.steps.editions import find_edition
from foodkb.steps.harvesting import harvest
from foodkb.steps.publishing import publish
from tests.samples import label_file, pair


def test_a_database_that_is_down_fails_the_step_and_loses_no_fact(
    foodkb, workspace, tmp_path, monkeypatch, dead_address
):
    monkeypatch.setattr(facts, "ITEMS_PER_PART", 2)
    rows = [pair(number, "positive") for number in range(3)]
    foodkb("import", "labels", label_file(tmp_path / "labels.csv", rows))
    down = dead_address.replace("http://", "postgresql://kb:hunter2@")
    for url, cause in ((down, "refused"), ("postgres:/kb:hunter2@", "must read postgresql://")):
        monkeypatch.setenv("FOODKB_DATABASE_URL", url)
        with pytest.raises(FoodkbError, match=f"FOODKB_DATABASE_URL.*{cause}") as failure:
            foodkb("publish")
        assert "hunter2" not in str(failure.value)
    assert len(workspace.head().files(EVIDENCE.path)) == 2
    assert [len(fact["evidence"]) for fact in foodkb("facts")] == [1, 1, 1]


def test_a_workspace_for_titles_publishes_no_facts_and_says_so(tmp_path):
    workspace = create_workspace(tmp_path / "titles", "titles")
    assert publish(workspace)["facts"] == 0
    for step in (find_edition, harvest):
        with pytest.raises(FoodkbError, match="for titles, and has no foods"):
            step(workspace)
