import json

import pytest

from foodkb.errors import FoodkbError
from foodkb.literature.replay import Response, responder, serve, serve_requests
from foodkb.literature.tables import FOODS, HITS, QUERIES
from foodkb.steps import harvesting, sources
from foodkb.tables import ITEMS
from tests.made_up_hits import hit, paper, pubtator
from tests.samples import set_params

HITS_GIVEN = [hit("An apple skin contains quercetin."), hit("A carrot contains carotene.", 2)]
DEAD = Response(502, "<html>Bad gateway</html>")


def write(tmp_path, name, text):
    (tmp_path / name).write_text(text, encoding="utf-8")
    return [tmp_path / name]


@pytest.fixture
def harvest(workspace, monkeypatch):
    """Harvest from a loopback server that answers with `respond`."""
    set_params(workspace, harvest={"sources": ["litsense"]})

    def run(respond, budget=None):
        with serve(respond) as url:
            monkeypatch.setenv("FOODKB_LITSENSE_URL", url)
            monkeypatch.setenv("FOODKB_LITSENSE_INTERVAL", "0")
            return harvesting.harvest(workspace, budget)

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


def test_a_harvest_keeps_to_its_budget_follows_up_what_it_found_and_then_rests(
    workspace, tmp_path, harvest
):
    foods = "name,scientific name,taxon\napple,Malus,3750\ncarrot,,4039\n"
    sources.import_foods(workspace, write(tmp_path, "foods.csv", foods))
    respond = responder([*HITS_GIVEN, hit("In rats.")])

    first = harvest(respond, budget=2)
    counted = ("queries", "hits", "new_hits", "new_sentences", "new_items", "due")
    assert [first[key] for key in counted] == [2, 4, 3, 2, 3, 6]
    assert harvest(respond)["queries"] == 6
    head = workspace.head()
    assert head.read(QUERIES).select("query", "hits", "new_hits", "new_sentences").rows()[:3] == [
        ("apple contains", 3, 3, 2),
        ("carrot contains", 1, 0, 0),
        ("Malus contains", 0, 0, 0),
    ]
    assert "apple skin contains" in head.read(QUERIES)["query"]
    assert head.read(HITS).select("source", "query").rows() == [("litsense", "apple contains")] * 3

    assert harvest(respond)["summary"].startswith("No query is due")
    assert workspace.head().sha == head.sha


def test_a_sentence_from_both_sources_is_one_and_an_outage_of_one_spares_the_other(
    workspace, tmp_path, harvest, monkeypatch
):
    set_params(workspace, harvest={"sources": ["litsense", "pubtator3"]})
    sources.import_foods(workspace, write(tmp_path, "foods.csv", "name,taxon\napple,3750\n"))
    both = "We asked why. An apple  skin contains quercetin. It was fed to rats."
    pages = [[paper(900000001, abstract=both)], [paper(3, abstract="An apple has carotene.")]]
    monkeypatch.setenv("FOODKB_PUBTATOR_INTERVAL", "0")
    with serve_requests(pubtator(pages, [])) as url:
        monkeypatch.setenv("FOODKB_PUBTATOR_URL", url)
        assert harvest(responder(HITS_GIVEN[:1]), budget=2)["new_sentences"] == 1
        assert workspace.head().read(HITS)["source"].to_list() == ["litsense", "pubtator3"]
        assert workspace.head().count(ITEMS) == 2
        with pytest.raises(FoodkbError, match=r"LitSense.* 502.* 1 answered query"):
            harvest(lambda _: DEAD)
    assert workspace.head().read(ITEMS)["sentence_id"].n_unique() == 2


def test_when_the_source_dies_what_was_fetched_is_kept_and_only_the_rest_is_asked(
    workspace, harvest, monkeypatch
):
    monkeypatch.setattr(harvesting, "QUERIES_PER_COMMIT", 150)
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

    rest = harvest(lambda query: respond(query, lives_for=1000), budget=100)
    assert rest["queries"] == len(answered) - 160
    assert len(set(answered)) == len(answered) == workspace.head().count(HITS) > 200


def test_a_query_that_always_fails_does_not_hold_up_the_others(workspace, harvest):
    respond = responder(HITS_GIVEN)

    def all_but_two(query):
        return DEAD if query.lower() in ("apple contains", "potato contains") else respond(query)

    result = harvest(all_but_two, budget=100)
    assert (result["failed"], result["queries"], result["new_items"]) == (2, 98, 3)


def test_a_source_that_does_not_reply_fails_the_harvest(workspace, harvest):
    def hang_up(query):
        raise ConnectionAbortedError

    with pytest.raises(FoodkbError, match="gave no reply"):
        harvest(hang_up)
    assert workspace.head().read(QUERIES)["error"].is_not_null().to_list() == [True] * 3


def test_an_import_wakes_the_loop_only_when_it_changed_something(
    foodkb, workspace, tmp_path, monkeypatch
):
    woken = []
    monkeypatch.setattr("foodkb.stack.local.wake", woken.append)
    for _ in range(2):
        foodkb("import", "parts", *write(tmp_path, "parts.txt", "leaf"))
    assert woken == [workspace.root]
