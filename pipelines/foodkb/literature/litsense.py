"""NCBI's LitSense: tagged sentences for a query."""

from contextlib import suppress

import httpx
from pydantic_core import from_json

from foodkb.literature.client import Client, Service, content
from foodkb.literature.hits import Found, Hit, parse_hits

SERVICE = Service(
    "LitSense",
    "FOODKB_LITSENSE",
    "https://www.ncbi.nlm.nih.gov/research/litsense2-api/api/sentences/",
    ncbi_interval=1,
)
HITS_PER_REPLY = 100


def search(client: Client, query: str, page: int = 1) -> Found:
    """LitSense has one page only."""
    return Found(client.get("", {"query": query, "rerank": "true"}, _hits), pages=1)


def _hits(reply: httpx.Response) -> list[Hit]:
    if reply.status_code in (200, 404) and _says_no_match(reply):
        return []
    return parse_hits(from_json(content(reply)))


def _says_no_match(reply: httpx.Response) -> bool:
    with suppress(ValueError, RecursionError):
        match reply.json():
            case {"detail": str(detail)}:
                return detail.startswith(("No sentences", "No passages"))
            case []:
                return True
    return False
