"""Tagged papers in BioC JSON, as PubTator3 exports them, as hits."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from pydantic import BaseModel, ConfigDict, TypeAdapter

from foodkb.literature.hits import Hit, OptionalPmid, checked, pmid
from foodkb.literature.sentences import sentence_spans

#: What a list of documents is called in PubTator3's reply, and in a BioC collection.
_COLLECTIONS = ("PubTator3", "documents")
#: Not the paper's own findings. A reference would credit it with another paper's title.
_LEFT_OUT = {"REF", "ABBR", "ACK_FUND", "AUTH_CONT", "COMP_INT", "KEYWORD", "REVIEW_INFO"}
MAX_PASSAGE_CHARS = 100_000


class _Part(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)


class _Infons(_Part):
    type: str | None = None
    section_type: str | None = None
    identifier: str | None = None


class _Location(_Part):
    offset: int
    length: int


class _Annotation(_Part):
    infons: _Infons
    locations: list[_Location]


class _Passage(_Part):
    offset: int
    infons: _Infons = _Infons()
    text: str | None = None
    annotations: list[_Annotation] = []
    sentences: list["_Passage"] = []  # in a file that is split already


class _Document(_Part):
    id: str | None = None
    pmid: OptionalPmid = None
    pmcid: str | None = None
    passages: list[_Passage] = []


class _Mention(NamedTuple):
    start: int
    end: int
    tag: str  # type|id


_DOCUMENTS = TypeAdapter(list[_Document])


def is_bioc(record: Any) -> bool:
    return isinstance(record, dict) and not record.keys().isdisjoint((*_COLLECTIONS, "passages"))


def parse_documents(records: Sequence[Any]) -> list[Hit]:
    """The tagged sentences of documents or of collections. A ValueError says what is wrong."""
    documents: list[Any] = []
    for record in records:
        match record:
            case {"PubTator3": list(listed)} | {"documents": list(listed)} | list(listed):
                documents += listed
            case {"passages": _}:
                documents.append(record)
            case _:
                raise ValueError("it holds something that is neither a document nor a collection")
    return [hit for paper in checked(_DOCUMENTS, documents, "document") for hit in _hits(paper)]


def _hits(document: _Document) -> Iterator[Hit]:
    paper = _pmid(document)
    for passage in document.passages:
        section = passage.infons.section_type or passage.infons.type
        if (section or "").upper() in _LEFT_OUT:
            continue
        for piece in [passage] if passage.text else passage.sentences:
            for text, tags in _tagged_sentences(piece):
                yield Hit(
                    text=text, pmid=paper, pmcid=document.pmcid, section=section, annotations=tags
                )


def _pmid(document: _Document) -> int | None:
    """In full text `id` is the PMC number, so it stands in only where there is no section."""
    is_full_text = any(passage.infons.section_type for passage in document.passages)
    if document.pmid is None and document.id and not is_full_text:
        with suppress(ValueError):
            return pmid(document.id)
    return document.pmid


def _tagged_sentences(passage: _Passage) -> Iterator[tuple[str, list[str]]]:
    """A mention is its slice of the text: its own `text` may spell it otherwise."""
    text = passage.text or ""
    mentions = sorted(_mentions(passage))
    inside = [(start, end) for start, end, _ in mentions if start >= 0 and end <= len(text)]
    # One that is too long to cut stays whole, so pairing drops and counts it.
    spans = sentence_spans(text, inside) if len(text) <= MAX_PASSAGE_CHARS else [(0, len(text))]
    ends, tags = [end for _, end in spans[:-1]], defaultdict[int, list[str]](list)
    # A mention outside the passage goes with the nearest sentence, and pairing counts it.
    for start, end, tag in mentions if spans else ():
        at = bisect_right(ends, start)
        tags[at].append(f"{start - spans[at][0]}|{end - start}|{tag}")
    yield from ((text[slice(*spans[at])], listed) for at, listed in tags.items())


def _mentions(passage: _Passage) -> Iterator[_Mention]:
    for annotation in passage.annotations:
        tag = f"{(annotation.infons.type or '').lower()}|{annotation.infons.identifier or '-'}"
        for place in annotation.locations:
            start = place.offset - passage.offset
            yield _Mention(start, start + place.length, tag)
