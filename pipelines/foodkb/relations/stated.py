"""The pair that a row of a label file states, in our columns or in the published sets'."""

import ast
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

from foodkb.literature.hits import pmid
from foodkb.literature.lexicon import (
    STARTER_PARTS,
    TAXON_HEADERS,
    fold,
    food_id,
    plural,
    read_parts,
)
from foodkb.relations.schema import MAX_SENTENCE_CHARS
from foodkb.userfiles import Headers, Row, UserTable

PAIR_HEADERS: Headers = {
    "pmid": ("paper_id",),
    "sentence": ("premise",),
    "section": (),
    "food": (),
    "food_id": TAXON_HEADERS,
    "part": ("food_part",),
    "chemical": (),
    "chemical_id": ("mesh_id", "mesh"),
    # The published sets give these four in place of the five above.
    "head": (),
    "relation": (),
    "tail": (),
    "hypothesis_string": (),
}


@dataclass(frozen=True)
class Entity:
    id: str
    names: Sequence[str]  # the first stands in when the sentence holds none of them


def stated_pairs(table: UserTable) -> list[dict[str, Any]]:
    """For each row, a pair's columns without the three ids."""
    if "head" in table.positions or "tail" in table.positions:
        table.require("pmid", "sentence", "head", "tail")
        return table.parse(lambda row: _pair(row, *_published_relation(row)))
    table.require("pmid", "sentence", "food", "food_id", "chemical", "chemical_id")
    return table.parse(lambda row: _pair(row, *_plain_relation(row)))


def find_spans(sentence: str, names: Sequence[str]) -> list[dict[str, int]]:
    """Where the names or their plurals stand as whole words, or else inside longer words."""
    tidied = (unicodedata.normalize("NFKC", name).rstrip(".") for name in names)
    spellings = filter(None, map(fold, (*names, *tidied)))
    forms = {form for name in spellings for form in (name, plural(name))}
    longest_first = sorted(forms, key=len, reverse=True)
    anywhere = "|".join(r"\s+".join(map(re.escape, form.split())) for form in longest_first)
    for pattern in (rf"(?<!\w)(?:{anywhere})(?!\w)", anywhere) if forms else ():
        if matches := list(re.finditer(pattern, sentence, re.IGNORECASE)):
            return [{"start": match.start(), "end": match.end()} for match in matches]
    return []


def _pair(row: Row, food: Entity, part_word: str, chemical: Entity) -> dict[str, Any]:
    sentence = row.required("sentence")
    if len(sentence) > MAX_SENTENCE_CHARS:
        raise ValueError(f"the sentence is longer than {MAX_SENTENCE_CHARS:,} characters")
    part, part_words = _part(fold(part_word).lower())
    pair: dict[str, Any] = {
        "paper_id": f"PMID:{pmid(row.required('pmid'))}",
        "section": row["section"] or None,
        "sentence": sentence,
        "part": part,
        "part_spans": find_spans(sentence, part_words),
    }
    for role, entity in (("food", food), ("chemical", chemical)):
        spans = find_spans(sentence, entity.names)
        word = sentence[spans[0]["start"] : spans[0]["end"]] if spans else entity.names[0]
        pair |= {f"{role}_id": entity.id, role: word, f"{role}_spans": spans}
    return pair


@cache
def _starter_parts() -> dict[str, str]:
    return {word: part for part, word in read_parts([STARTER_PARTS]).iter_rows()}


def _part(word: str) -> tuple[str | None, list[str]]:
    """A part's own name and its words. The starter list knows that "leaves" is "leaf"."""
    if not word:
        return None, []
    part = _starter_parts().get(word, word)
    return part, [part, *(other for other, its in _starter_parts().items() if its == part)]


def _chemical_id(text: str) -> str:
    if not (found := re.fullmatch(r"(?:mesh[\s:_]*)?([CD][0-9]+)", text.strip(), re.IGNORECASE)):
        raise ValueError(f"{text[:40]!r} is not a MeSH id, which looks like D011794")
    return f"MESH:{found[1].upper()}"


def _plain_relation(row: Row) -> tuple[Entity, str, Entity]:
    return (
        Entity(food_id(row.required("food_id")), [row.required("food")]),
        row.optional("part"),
        Entity(_chemical_id(row.required("chemical_id")), [row.required("chemical")]),
    )


def _published_relation(row: Row) -> tuple[Entity, str, Entity]:
    if row["relation"] and "contains" not in row["relation"].lower():
        raise ValueError("the relation is not 'contains', the only one that foodkb learns")
    food, has_part = _entity(row.required("head"), "head", "NCBI_taxonomy")
    chemical, _ = _entity(row.required("tail"), "tail", "MESH")
    stated_food, _, stated_chemical = row["hypothesis_string"].partition(" contains ")
    food_names, part = [*food.names, stated_food], ""
    if has_part:  # then each name reads "Spinach - juice"
        _, dash, part = food_names[0].rpartition(" - ")
        if not dash:
            raise ValueError("the head has a part, so its name must read 'food - part'")
        food_names = [name.rsplit(" - ", 1)[0] for name in food_names]
    return (
        Entity(food_id(food.id), food_names),
        part,
        Entity(_chemical_id(chemical.id), [*chemical.names, stated_chemical]),
    )


@lru_cache(maxsize=4096)
def _entity(text: str, column: str, database: str) -> tuple[Entity, bool]:
    """Read the literals in `CandidateEntity(name=..., ...)`, and say whether it has a part."""
    match _keywords(text):
        case {"name": str(name), "other_db_ids": dict(ids), **rest} if name.strip():
            match ids.get(database), rest.get("synonyms") or []:
                case (str(one) | int(one) | [str(one) | int(one)], [*synonyms]):
                    entity = Entity(str(one), [name, *map(str, synonyms)])
                    return entity, str(rest.get("type")).startswith("organism_with_part")
    raise ValueError(
        f"the {column} is not a CandidateEntity(...) with a name and one {database} id"
    )


def _keywords(call: str) -> dict[str | None, Any]:
    """A call's keyword arguments if all are literals, or else none. Nothing is evaluated."""
    try:
        node = ast.parse(call, mode="eval").body
        keywords = node.keywords if isinstance(node, ast.Call) else []
        return {keyword.arg: ast.literal_eval(keyword.value) for keyword in keywords}
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        return {}
