import pytest

from foodkb.errors import FoodkbError
from foodkb.literature.client import Client, QueryError
from foodkb.literature.pubtator import SERVICE, search
from foodkb.literature.replay import Response, serve_requests
from foodkb.literature.sources import reachable
from tests.made_up_hits import paper, pubtator


@pytest.fixture
def ask(monkeypatch):
    def ask(respond, page=1):
        with serve_requests(respond) as url:
            monkeypatch.setenv("FOODKB_PUBTATOR_URL", f"{url}/")
            with Client(SERVICE, sleep=lambda _: None) as client:
                return search(client, "açaí & oil", page)

    return ask


def test_a_page_of_papers_is_exported_a_hundred_at_a_time_for_its_pairable_sentences(ask):
    papers = [paper(n, RESULTS="Of apple. An apple has quercetin.") for n in range(1, 102)]
    requests = []
    found = ask(pubtator([[], papers], requests), page=2)
    assert requests[0] == ("/search/", {"text": "açaí & oil", "page": "2"})
    assert [fields["pmids"].count(",") + 1 for _, fields in requests[1:]] == [100, 1]
    assert [hit["text"] for hit in found.hits] == ["An apple has quercetin."] * 101
    assert found.pages == 2


@pytest.mark.parametrize("page", [[], [paper(1)]], ids=["no match", "no known paper"])
def test_finding_nothing_is_no_error(ask, page):
    assert ask(pubtator([page], [])).hits == []


@pytest.mark.parametrize("body", ["<html>Maintenance</html>", '{"detail": "Busy"}'])
@pytest.mark.parametrize("failing", ["/search/", "/publications/export/biocjson"])
def test_a_page_that_is_no_reply_is_never_taken_for_no_hits(ask, failing, body):
    respond = pubtator([[paper(1, title="An apple.")]], [])
    with pytest.raises(QueryError, match="cannot be read"):
        ask(lambda path, fields: Response(200, body) if path == failing else respond(path, fields))


def test_while_one_source_is_replayed_the_other_does_not_go_to_ncbi(monkeypatch):
    both = ["litsense", "pubtator3"]
    assert reachable(both) == both
    monkeypatch.delenv("FOODKB_PUBTATOR_URL")
    assert reachable(both) == ["litsense"]
    with pytest.raises(FoodkbError, match="set FOODKB_PUBTATOR_URL too"):
        reachable(["pubtator3"])
    monkeypatch.delenv("FOODKB_LITSENSE_URL")
    assert reachable(both) == both
