"""A stand-in for LitSense on loopback, which serves given hits."""

import json
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, urlsplit

from foodkb.literature.litsense import HITS_PER_REPLY
from foodkb.literature.templates import PLAIN


class Response(NamedTuple):
    status: int
    body: str
    headers: Mapping[str, str] = {}


NO_MATCH = Response(404, json.dumps({"detail": "No sentences found."}))


@contextmanager
def serve_hits(hits: Sequence[Mapping[str, Any]]) -> Iterator[str]:
    """Serve the hits for as long as the block lasts, and give the address."""
    with serve(responder(hits)) as url:
        yield url


def responder(hits: Sequence[Mapping[str, Any]]) -> Callable[[str], Response]:
    """Answer with the hits not yet served, then with those that hold the name asked for.

    Like LitSense's, a hit need not mention the food. So whatever the food list, a query for
    each hundred hits brings them all. The same query always gets the same reply.
    """
    unserved = set(range(len(hits)))
    texts = [str(hit.get("text")).lower() for hit in hits]

    @cache
    def respond(query: str) -> Response:
        name = query.removesuffix(PLAIN.wording.format(food="")).lower()
        matching = {at for at, text in enumerate(texts) if name in text}
        ranked = sorted(unserved | matching, key=lambda at: (at not in unserved, at))
        chosen = ranked[:HITS_PER_REPLY]
        unserved.difference_update(chosen)
        return Response(200, json.dumps([hits[at] for at in chosen])) if chosen else NO_MATCH

    return respond


@contextmanager
def serve(respond: Callable[[str], Response]) -> Iterator[str]:
    """Answer each LitSense query with `respond`."""
    with serve_requests(lambda _, fields: respond(fields.get("query", ""))) as url:
        yield f"{url}/sentences/"


@contextmanager
def serve_requests(respond: Callable[[str, dict[str, str]], Response]) -> Iterator[str]:
    """Answer each request from its path and its fields, one at a time, on a free port."""

    class Handler(BaseHTTPRequestHandler):
        timeout = 10  # a client that connects and says nothing must not hold up the rest

        def do_GET(self) -> None:
            address = urlsplit(self.path)
            response = respond(address.path, dict(parse_qsl(address.query)))
            body = response.body.encode()
            self.send_response(response.status)
            usual = {"Content-Type": "application/json", "Content-Length": str(len(body))}
            for name, value in {**usual, **response.headers}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_: Any) -> None:
            """Requests are not worth a line each on standard error."""

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
