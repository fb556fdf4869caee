"""A pair on Label Studio's labelling screen."""

from collections.abc import Mapping, Sequence
from html import escape
from itertools import groupby
from pathlib import Path
from typing import Any

from foodkb.relations.schema import relation_text
from foodkb.tables import CHOICES
from foodkb.task import Judgement, Screen

#: The entities that a skip can reject, and the column that tells one mention from another.
MENTIONS = {"food": "food_id", "part": "part", "chemical": "chemical_id"}

_ANSWERS: dict[str, Judgement] = {
    **{choice: (choice, None) for choice in CHOICES},
    **{f"skip:{role}": ("skip", role) for role in MENTIONS},
}


def mention_runs(pair: Mapping[str, Any]) -> list[tuple[str, str | None]]:
    """The sentence in pieces, each with its role: food, part, chemical or none."""
    sentence = pair["sentence"]
    roles: list[str | None] = [None] * len(sentence)
    for name in ("food", "chemical", "part"):  # the part last: it may lie inside another mention
        for span in pair[f"{name}_spans"] or ():
            roles[span["start"] : span["end"]] = [name] * (span["end"] - span["start"])
    runs = groupby(zip(roles, sentence, strict=True), key=lambda place: place[0])
    return [("".join(letter for _, letter in run), role) for role, run in runs]


def highlighted(pair: Mapping[str, Any]) -> str:
    """The sentence as HTML, its own text escaped and its mentions marked."""
    return "".join(_mark(text, role) for text, role in mention_runs(pair))


def _mark(text: str, role: str | None) -> str:
    # PostgreSQL cannot store a NUL.
    text = escape(text.replace("\0", "\ufffd"))
    return f'<mark class="{role}" title="{role}">{text}</mark>' if role else text


def _show(pair: Mapping[str, Any], earlier: Sequence[Judgement]) -> dict[str, Any]:
    marked = {role: pair[role] and _mark(pair[role], role) for role in ("food", "part", "chemical")}
    pmid = escape(pair["paper_id"].removeprefix("PMID:"))
    said = "; ".join(choice + f" (wrong {role})" * bool(role) for choice, role in earlier)
    return {
        "relation": relation_text(pair),
        "pair": (
            f'<p class="sentence">{highlighted(pair)}</p>'
            f'<p class="note"><a href="https://pubmed.ncbi.nlm.nih.gov/{pmid}/" target="_blank" '
            f'rel="noreferrer">Open the paper (PMID {pmid})</a></p>'
            f'<p class="claim">Does the sentence say that {relation_text(marked)}?</p>'
            + f'<p class="earlier">Earlier answers: {escape(said)}</p>'
            * bool(earlier)
        ),
    }


def _read(result: Sequence[Mapping[str, Any]], shown: Mapping[str, Any]) -> Judgement | None:
    match result:
        case [{"from_name": "label", "value": {"choices": [str(answer)]}}]:
            return _ANSWERS.get(answer)
    return None


def _write(choice: str, detail: str | None = None) -> list[dict[str, Any]]:
    value = {"choices": [f"{choice}:{detail}" if detail else choice]}
    return [{"from_name": "label", "to_name": "pair", "type": "choices", "value": value}]


SCREEN = Screen(
    config=Path(__file__).with_name("screen.xml").read_text(),
    guideline=Path(__file__).with_name("guideline.html").read_text(),
    guideline_version=1,
    show=_show,
    read=_read,
    write=_write,
)
