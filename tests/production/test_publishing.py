"""Publishing to a real PostgreSQL."""

import shutil
from contextlib import closing

import psycopg2
import pytest

from foodkb.errors import FoodkbError
from foodkb.knowledge.postgres import replace_facts, transaction
from foodkb.steps.publishing import copy_to_database, publish
from foodkb.workspace.repository import Workspace
from tests.knowledge import two_rounds
from tests.knowledge.two_rounds import AWKWARD, PREDICTED

COUNTS = """SELECT round, (SELECT count(*) FROM foodkb.facts),
(SELECT count(*) FROM foodkb.evidence) FROM foodkb.publication"""
FIRST, SECOND = [(1, 2, 3)], [(2, 22, 24)]


@pytest.fixture(scope="module")
def published(_new_workspace, tmp_path_factory):
    folder = tmp_path_factory.mktemp("two-rounds")
    return two_rounds.run(Workspace(shutil.copytree(_new_workspace, folder / "kb")), folder)


@pytest.fixture
def database_url(postgres):
    return postgres("facts")


@pytest.fixture
def ask(database_url, published):
    """Runs SQL as a reader of a database that holds round 1. Waiting for a lock is an error."""
    with closing(psycopg2.connect(database_url, options="-c lock_timeout=2s")) as reader:
        reader.autocommit = True
        cursor = reader.cursor()

        def ask(sql):
            cursor.execute(sql)
            return cursor.fetchall() if cursor.description else None

        with transaction(database_url) as writer:
            replace_facts(writer, published.at("round-1"), 1)
        yield ask


def test_a_reader_sees_the_old_round_or_the_new_and_never_waits(ask, database_url, published):
    with transaction(database_url) as writer:
        replace_facts(writer, published.head(), 2)
        assert ask(COUNTS) == FIRST
        ask("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
    assert ask(COUNTS) == FIRST
    ask("COMMIT")
    assert ask(COUNTS) == SECOND


def test_a_copy_that_fails_halfway_changes_nothing_and_a_retry_repairs_it(
    ask, database_url, published, monkeypatch
):
    monkeypatch.setenv("FOODKB_DATABASE_URL", database_url)
    ask("CREATE VIEW foodkb.mine AS SELECT * FROM foodkb.facts")
    ask("ALTER TABLE foodkb.evidence ADD CONSTRAINT obstacle CHECK (score IS NULL)")
    with pytest.raises(FoodkbError, match=r"is as it was.*obstacle"):
        publish(published)
    assert ask(COUNTS) == FIRST

    ask("ALTER TABLE foodkb.evidence DROP CONSTRAINT obstacle")
    result = publish(published)
    assert (result["database"], result["gained"], result["lost"]) == (True, 21, 1)
    assert ask(COUNTS) == SECOND
    assert ask("SELECT count(*) FROM foodkb.mine") == [(22,)]


def test_text_arrives_as_it_was_written(ask, database_url, published):
    copy_to_database(published, database_url)
    assert ask(
        """SELECT chemical, chemical_names, part, sentence, food_spans, label, score, model_round
        FROM foodkb.facts f JOIN foodkb.evidence USING (fact_id) WHERE f.tier = 'predicted'"""
    ) == [
        (
            AWKWARD,
            [AWKWARD.lower()],
            None,
            PREDICTED["sentence"],
            [dict(start=4, end=10)],
            None,
            0.75,
            2,
        )
    ]


def test_another_workspaces_facts_are_not_overwritten(ask, database_url, workspace):
    with pytest.raises(FoodkbError, match="another workspace's facts"):
        copy_to_database(workspace, database_url)
    assert ask(COUNTS) == FIRST
    ask("DELETE FROM foodkb.publication")
    copy_to_database(workspace, database_url)
    assert ask(COUNTS) == [(0, 0, 0)]
