"""Facts, for people at a terminal."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

import typer

_SENTENCES_SHOWN = 3
_COLOURS = {"food": "green", "chemical": "blue", "part": "yellow"}
# A sentence is someone else's text, and must not steer the terminal.
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def facts(found: list[dict[str, Any]]) -> Iterator[str]:
    for fact in found:
        food = " ".join(filter(None, (fact["food"], fact["part"])))
        relation = _CONTROL.sub(" ", f"{food} contains {fact['chemical']}")
        annotated = fact["tier"] == "annotated"
        heading = typer.style(relation, bold=annotated, italic=not annotated)
        yield f"{heading}  ({fact['tier']}, confidence {fact['confidence']:.2f})"
        for pair in fact["evidence"][:_SENTENCES_SHOWN]:
            yield f"    PMID {pair['pmid']}: {_coloured(pair)}"
        if (more := len(fact["evidence"]) - _SENTENCES_SHOWN) > 0:
            yield f"    and {more:,} more, which --json lists"
    yield (
        f"{len(found):,} facts." if found else "No facts found. `foodkb status` says what is next."
    )


def _coloured(pair: Mapping[str, Any]) -> str:
    from foodkb.relations.screen import mention_runs

    return "".join(
        typer.style(_CONTROL.sub(" ", text), fg=_COLOURS[role]) if role else _CONTROL.sub(" ", text)
        for text, role in mention_runs(pair)
    )


def demo(result: Mapping[str, Any]) -> Iterator[str]:
    yield from facts(result["facts"])
    yield result["summary"]
