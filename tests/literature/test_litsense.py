import json
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest

from foodkb.errors import FoodkbError
from foodkb.literature import pubtator
from foodkb.literature.client import ATTEMPTS, Client, QueryError
from foodkb.literature.litsense import SERVICE, search
from foodkb.literature.replay import NO_MATCH, Response, serve
from tests.made_up_hits import hit

HITS = [hit("An apple contains quercetin.")]
FOUND = Response(200, json.dumps(HITS))


@pytest.fixture
def litsense(monkeypatch):
    """A search whose server gives these responses in turn, with what it asked and slept."""
    with ExitStack() as stack:

        def start(*responses, interval="0"):
            asked, slept = [], []

            def respond(query):
                asked.append(query)
                return responses[min(len(asked), len(responses)) - 1]

            monkeypatch.setenv("FOODKB_LITSENSE_URL", stack.enter_context(serve(respond)))
            monkeypatch.setenv("FOODKB_LITSENSE_INTERVAL", interval)
            client = stack.enter_context(Client(SERVICE, slept.append))
            return lambda query: search(client, query).hits, asked, slept

        yield start


def test_a_query_arrives_as_typed_and_its_hits_come_back(litsense):
    ask, asked, _ = litsense(FOUND)
    assert ask("açaí & cream #1 contains") == HITS
    assert asked == ["açaí & cream #1 contains"]


@pytest.mark.parametrize(
    "response",
    [NO_MATCH, Response(200, '{"detail": "No passages found"}'), Response(200, "[]")],
)
def test_no_match_is_no_error(litsense, response):
    ask, asked, _ = litsense(response)
    assert ask("q") == []
    assert len(asked) == 1


@pytest.mark.parametrize("body", ['{"detail": "Not found."}', "<html>Moved</html>"])
def test_any_other_404_is_an_error_and_is_not_retried(litsense, body):
    ask, asked, _ = litsense(Response(404, body))
    with pytest.raises(QueryError, match="status 404"):
        ask("q")
    assert len(asked) == 1


def test_429_502_and_an_html_page_are_retried(litsense):
    faults = Response(429, ""), Response(502, ""), Response(200, "<html>Maintenance</html>")
    ask, asked, _ = litsense(*faults, FOUND)
    assert ask("q") == HITS
    assert len(asked) == 4


def test_a_lasting_fault_is_given_up_after_ever_longer_waits(litsense):
    ask, asked, slept = litsense(Response(502, ""), interval="1")
    with pytest.raises(QueryError, match="status 502"):
        ask("q")
    assert len(asked) == ATTEMPTS
    assert [seconds for seconds in slept if seconds > 1] == [2, 4, 8, 16]


def test_retry_after_is_kept_to_in_seconds_or_as_a_date(litsense):
    date = format_datetime(datetime.now(UTC) + timedelta(seconds=500), usegmt=True)
    pauses = [Response(429, "", {"Retry-After": after}) for after in ("7", date, "soon")]
    ask, _, slept = litsense(*pauses, FOUND)
    assert ask("q") == HITS
    assert slept == [7, pytest.approx(500, abs=120), 0]


def test_a_day_long_retry_after_is_neither_slept_through_nor_ignored(litsense):
    ask, asked, slept = litsense(Response(429, "", {"Retry-After": "86400"}))
    with pytest.raises(QueryError, match="status 429"):
        ask("q")
    assert (len(asked), slept) == (1, [])


def test_each_request_waits_its_turn(litsense):
    ask, _, slept = litsense(FOUND, interval="1000")
    for query in "abc":
        ask(query)
    assert slept == [pytest.approx(1000, abs=120)] * 2


@pytest.mark.parametrize(("service", "least"), [(SERVICE, 1), (pubtator.SERVICE, 1 / 3)])
def test_the_interval_cannot_be_shortened_for_ncbi(monkeypatch, service, least):
    monkeypatch.delenv(f"{service.variable}_URL")
    monkeypatch.setenv(f"{service.variable}_INTERVAL", "0")
    assert (service.url().host, service.interval()) == ("www.ncbi.nlm.nih.gov", least)


@pytest.mark.parametrize(("name", "value"), [("URL", "litsense"), ("INTERVAL", "nan")])
def test_a_bad_setting_is_named(monkeypatch, name, value):
    monkeypatch.setenv(f"FOODKB_LITSENSE_{name}", value)
    with pytest.raises(FoodkbError, match=f"FOODKB_LITSENSE_{name} is '{value}'"):
        Client(SERVICE)
