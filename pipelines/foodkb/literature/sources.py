"""The sources behind one interface, and asking them until they seem to be down."""

import logging
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Protocol

from foodkb.errors import FoodkbError
from foodkb.literature import litsense, pubtator
from foodkb.literature.client import LONGEST_RETRY_AFTER, Client, QueryError, Service
from foodkb.literature.hits import Found

#: One query may fail for reasons of its own. This many in a row mean that the source is down.
FAILURES_IN_A_ROW = 3

log = logging.getLogger(__name__)


class Source(Protocol):
    SERVICE: Service

    def search(self, client: Client, query: str, page: int = 1) -> Found:
        """No match gives no hits, and any other outcome a QueryError."""


SOURCES: Mapping[str, Source] = {"litsense": litsense, "pubtator3": pubtator}


@dataclass(frozen=True)
class Reply:
    question: Mapping[str, Any]  # with its source, query and page
    asked_at: datetime
    found: Found
    error: str | None = None


class Asker:
    """One harvest's dealings with its sources."""

    def __init__(self, clients: Mapping[str, Client]) -> None:
        self._clients = clients
        self._in_a_row: Counter[str] = Counter()
        self._answered: set[str] = set()
        self._last_fault: dict[str, str] = {}
        #: The sources that have not been given up.
        self.alive = set(clients)

    def ask(self, question: Mapping[str, Any]) -> Reply:
        name, query, asked_at = question["source"], question["query"], datetime.now(UTC)
        source, client = SOURCES[name], self._clients[name]
        try:
            found = source.search(client, query, question["page"])
        except QueryError as error:
            place = f"{source.SERVICE.title} at {client.url.copy_with(userinfo=b'')}"
            self._last_fault[name] = f"{place} gave {error} for {query!r}"
            log.warning("%s.", self._last_fault[name])
            self._in_a_row[name] += 1
            if self._in_a_row[name] >= FAILURES_IN_A_ROW or error.retry_after > LONGEST_RETRY_AFTER:
                self.alive.discard(name)
            return Reply(question, asked_at, Found([], 0), str(error))
        self._in_a_row[name] = 0
        self._answered.add(name)
        return Reply(question, asked_at, found)

    def outages(self) -> list[str]:
        """The last fault of each source that was given up, or that answered nothing."""
        working = self.alive & self._answered
        return [fault for name, fault in self._last_fault.items() if name not in working]


@contextmanager
def connect(names: Sequence[str]) -> Iterator[Asker]:
    with ExitStack() as stack:
        yield Asker({n: stack.enter_context(Client(SOURCES[n].SERVICE)) for n in reachable(names)})


def reachable(names: Sequence[str]) -> list[str]:
    """Once one source is sent elsewhere, as to a replay, no other goes to NCBI unless told to."""
    redirected = [s.SERVICE.variable for s in SOURCES.values() if s.SERVICE.is_redirected()]
    usable = [n for n in names if not redirected or SOURCES[n].SERVICE.has_address_set()]
    for service in (SOURCES[name].SERVICE for name in names if name not in usable):
        cause = f"{service.title} is not asked, as {redirected[0]}_URL leads away from NCBI"
        cure = f"set {service.variable}_URL too"
        if not usable:
            raise FoodkbError(f"{cause}: {cure}.")
        log.info("%s: to ask it, %s.", cause, cure)
    return usable
