"""NCBI's PubTator3: a page of papers for a query, and their tagged sentences."""

import httpx
from pydantic import TypeAdapter
from pydantic_core import from_json
from typing_extensions import TypedDict

from foodkb.literature.bioc import parse_documents
from foodkb.literature.client import Client, Service, content
from foodkb.literature.hits import Found, Hit, OptionalPmid, checked

SERVICE = Service(
    "PubTator3",
    "FOODKB_PUBTATOR",
    "https://www.ncbi.nlm.nih.gov/research/pubtator3-api",
    ncbi_interval=1 / 3,
)
PAPERS_PER_EXPORT = 100


class _Result(TypedDict, total=False):
    pmid: OptionalPmid


class _Page(TypedDict):
    results: list[_Result]
    total_pages: int


_PAGE = TypeAdapter(_Page)


def search(client: Client, query: str, page: int = 1) -> Found:
    """Of a whole paper, only the sentences with a species and a chemical are worth keeping."""
    listed = client.get("/search/", {"text": query, "page": str(page)}, _page)
    pmids = list(dict.fromkeys(str(r["pmid"]) for r in listed["results"] if r.get("pmid")))
    hits: list[Hit] = []
    for start in range(0, len(pmids), PAPERS_PER_EXPORT):
        wanted = {"pmids": ",".join(pmids[start : start + PAPERS_PER_EXPORT]), "full": "true"}
        hits += client.get("/publications/export/biocjson", wanted, _hits)
    return Found(list(filter(_could_pair, hits)), listed["total_pages"])


def _page(reply: httpx.Response) -> _Page:
    return checked(_PAGE, from_json(content(reply)))


def _hits(reply: httpx.Response) -> list[Hit]:
    if reply.status_code == 400:  # it knows none of the papers
        return []
    return parse_documents([from_json(content(reply))])


def _could_pair(hit: Hit) -> bool:
    return {"species", "chemical"} <= {tag.split("|")[2] for tag in hit["annotations"] or ()}
