import json

import pytest

from foodkb.errors import FoodkbError
from foodkb.literature.replay import Response, responder, serve
from foodkb.literature.tables import FOODS, HITS, QUERIES
from foodkb.steps import sources
from foodkb.tables import ITEMS
from tests.made_up_hits import hit

HITS_GIVEN = [hit("An apple skin contains quercetin."), hit("A carrot contains carotene.", 2)]
DEAD = Response(502, "<html>Bad gateway</html>")


def write(tmp_path, name, text):
    (tmp_path / name).write_text(text, encoding="utf-8")
    return [tmp_path / name]


@pytest.fixture
def harvest(workspace, monkeypatch):
    """Harvest from a loopback server that answers with `respond`."""

    def run(respond, budget=None):
        with serve(respond) as url:
            monkeypatch.setenv("FOODKB_LITSENSE_URL", url)
            monkeypatch.setenv("FOODKB_LITSENSE_INTERVAL", "0")
            return sources.harvest(workspace, budget)

    return run


def test_the_same_hits_twice_change_nothing(workspace, tmp_path):
    paths = write(tmp_path, "hits.json", json.dumps([*HITS_GIVEN * 2, hit("In rats.")]))
    first = sources.import_hits(workspace, paths)
    assert [first[key] for key in ("hits", "new_hits", "new_items", "items")] == [5, 3, 3, 3]
    assert first["dropped"] == {"hits_without_food": 1, "mentions_not_foods": 1}
    version = workspace.head().sha

    second = sources.import_hits(workspace, paths)
    assert (second["new_hits"], second["items"], workspace.head().sha) == (0, 3, version)


def test_a_bad_file_among_good_ones_changes_nothing(workspace, tmp_path):
    version = workspace.head().sha
    good = write(tmp_path, "good.json", json.dumps(HITS_GIVEN))
    with pytest.raises(FoodkbError, match=r"bad\.json"):
        sources.import_hits(workspace, good + write(tmp_path, "bad.json", "[{}]"))
    with pytest.raises(FoodkbError, match="no hits"):
        sources.import_hits(workspace, write(tmp_path, "none.json", "[]"))
    assert workspace.head().sha == version


def test_a_new_list_replaces_the_old_and_pairs_the_stored_hits_again(workspace, tmp_path):
    sources.import_hits(workspace, write(tmp_path, "hits.json", json.dumps(HITS_GIVEN)))
    foods = sources.import_foods(workspace, write(tmp_path, "f", "name,taxon\napple,3750\npie,\n"))
    assert (foods["foods"], foods["without_taxon"], foods["items"]) == (1, 1, 2)
    assert workspace.head().read(FOODS)["name"].to_list() == ["apple"]

    parts = sources.import_parts(workspace, write(tmp_path, "p", "leaf\n"))
    assert (parts["parts"], parts["items"]) == (1, 1)
    assert workspace.head().read(ITEMS).select("food", "part").rows() == [("apple", None)]


def test_a_harvest_keeps_to_its_budget_and_then_rests(workspace, tmp_path, harvest):
    foods = "name,scientific name,taxon\napple,Malus,3750\ncarrot,,4039\n"
    sources.import_foods(workspace, write(tmp_path, "foods.csv", foods))
    respond = responder(HITS_GIVEN)

    first = harvest(respond, budget=2)
    counted = ("queries", "hits", "new_hits", "new_items", "due")
    assert [first[key] for key in counted] == [2, 3, 2, 3, 1]
    assert harvest(respond)["queries"] == 1
    head = workspace.head()
    assert head.read(QUERIES).select("query", "hits", "new_hits").rows() == [
        ("apple contains", 2, 2),
        ("carrot contains", 1, 0),
        ("Malus contains", 0, 0),
    ]
    assert head.read(HITS).select("source", "query").rows() == [("litsense", "apple contains")] * 2

    assert harvest(respond)["summary"].startswith("No query is due")
    assert workspace.head().sha == head.sha


def test_when_the_source_dies_what_was_fetched_is_kept_and_only_the_rest_is_asked(
    workspace, harvest, monkeypatch
):
    monkeypatch.setattr(sources, "QUERIES_PER_COMMIT", 150)
    answered, stored_at_death = [], []

    def respond(query, lives_for=160):
        if len(answered) >= lives_for:
            stored_at_death.append(workspace.head().count(HITS))
            return DEAD
        answered.append(query)
        return Response(200, json.dumps([hit(f"An apple contains quercetin ({query}).")]))

    with pytest.raises(FoodkbError, match=r"status 502.* 160 answered queries"):
        harvest(respond, budget=1000)
    assert stored_at_death[0] == 150
    assert workspace.head().count(ITEMS) >= workspace.head().count(HITS) == 160

    rest = harvest(lambda query: respond(query, lives_for=1000), budget=1000)
    assert (rest["queries"], rest["due"]) == (len(answered) - 160, 0)
    assert len(set(answered)) == len(answered) == workspace.head().count(HITS) > 200


def test_a_query_that_always_fails_does_not_hold_up_the_others(workspace, harvest):
    respond, asked = responder(HITS_GIVEN), []

    def all_but_the_first(query):
        asked.append(query)
        return DEAD if query in (asked[0], "apricot contains") else respond(query)

    with pytest.raises(FoodkbError, match="status 502"):
        harvest(all_but_the_first, budget=1)
    result = harvest(all_but_the_first, budget=1000)
    assert (result["failed"], result["due"], result["new_items"]) == (2, 2, 3)
    assert asked[-1] == asked[0]


def test_a_source_that_does_not_reply_fails_the_harvest(workspace, monkeypatch):
    def hang_up(query):
        raise ConnectionAbortedError

    with serve(hang_up) as url:
        monkeypatch.setenv("FOODKB_LITSENSE_URL", url)
        monkeypatch.setenv("FOODKB_LITSENSE_INTERVAL", "0")
        with pytest.raises(FoodkbError, match="gave no reply"):
            sources.harvest(workspace)
    assert workspace.head().read(QUERIES)["error"].is_not_null().to_list() == [True] * 3
