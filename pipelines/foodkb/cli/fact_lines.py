"""Facts, for people at a terminal."""

import re
import sys
from collections.abc import Iterator, Mapping
from typing import Any

import typer

from foodkb.wording import counted

_SENTENCES_SHOWN = 3
_COLOURS = {"food": "green", "chemical": "blue", "part": "yellow"}
# A sentence is someone else's text, and must not steer the terminal.
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def facts(found: list[dict[str, Any]]) -> Iterator[str]:
    # Colours would be stripped from a pipe, and take most of the time of a long list.
    sentence = _coloured if sys.stdout.isatty() else _plain
    for fact in found:
        yield _heading(fact)
        for pair in fact["evidence"][:_SENTENCES_SHOWN]:
            yield f"    PMID {pair['pmid']} ({_ground(pair)}): {sentence(pair)}"
        if (more := len(fact["evidence"]) - _SENTENCES_SHOWN) > 0:
            yield f"    and {more:,} more, which --json lists"
    nothing = "No facts found. `foodkb status` says what is next."
    yield f"{counted(len(found), 'fact')}." if found else nothing


def changes(rows: list[dict[str, Any]], since: str) -> Iterator[str]:
    yield from (f"{fact['change']:<7}{_heading(fact)}" for fact in rows)
    gained = sum(fact["change"] == "gained" for fact in rows)
    yield f"{counted(gained, 'fact')} gained and {len(rows) - gained:,} lost since {since}."


def _heading(fact: Mapping[str, Any]) -> str:
    food = " ".join(filter(None, (fact["food"], fact["part"])))
    relation = _CONTROL.sub(" ", f"{food} contains {fact['chemical']}")
    annotated = fact["tier"] == "annotated"
    styled = typer.style(relation, bold=annotated, italic=not annotated)
    confidence = min(fact["confidence"], 0.99)  # rounding must not show certainty
    return f"{styled}  ({fact['tier']}, confidence {confidence:.2f})"


def _ground(pair: Mapping[str, Any]) -> str:
    if pair["label"]:
        return f"labelled {pair['label']}"
    return f"scored {pair['score']:.2f} by the model of round {pair['model_round']}"


def _plain(pair: Mapping[str, Any]) -> str:
    return _CONTROL.sub(" ", pair["sentence"])


def _coloured(pair: Mapping[str, Any]) -> str:
    from foodkb.relations.screen import mention_runs

    return "".join(
        typer.style(_CONTROL.sub(" ", text), fg=_COLOURS[role]) if role else _CONTROL.sub(" ", text)
        for text, role in mention_runs(pair)
    )


def demo(result: Mapping[str, Any]) -> Iterator[str]:
    if "facts" in result:
        yield from facts(result["facts"])
    for title in result.get("titles", ()):
        objects = "; ".join(title["research_objects"]) or "none"
        yield _CONTROL.sub(" ", f"{title['title']}  →  {objects}  ({title['tier']})")
    yield result["summary"]
