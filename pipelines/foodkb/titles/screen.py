"""A title on Label Studio's labelling screen."""

from collections.abc import Mapping, Sequence
from html import escape
from pathlib import Path
from typing import Any

from foodkb.task import Judgement, Screen
from foodkb.titles.schema import judgement, spans_of

_GUIDELINE = """\
Drag over each thing that the paper studies, or press 2 if the title names none. Then Ctrl+Enter.
<ul>
<li>Mark the whole phrase, with the words that narrow it: "winter wheat", not "wheat".</li>
<li>Leave out articles, methods, places, and words such as "study", "effect" and "review".</li>
<li>Mark each member of a list by itself.</li>
</ul>
"""


def _show(item: Mapping[str, Any], earlier: Sequence[Judgement]) -> dict[str, Any]:
    title = item["title"]
    said = (
        ", ".join(f"“{title[start:end]}”" for start, end in spans_of(detail))
        or ("no research object" if choice == "negative" else choice)
        for choice, detail in earlier
    )
    lines = (f'<p class="earlier">An earlier answer: {escape(answer)}</p>' for answer in said)
    return {"title": title, "earlier": f"<div>{''.join(lines)}</div>"}


def _read(result: Sequence[Mapping[str, Any]], shown: Mapping[str, Any]) -> Judgement | None:
    spans, choices = [], []
    for region in result:
        match region:
            case {"from_name": "spans", "value": {"start": int(start), "end": int(end)}}:
                spans.append((start, end))
            case {"from_name": "label", "value": {"choices": [("negative" | "skip") as choice]}}:
                choices.append(choice)
            case _:
                return None
    if choices:
        return None if spans and choices != ["skip"] else (choices[0], None)
    try:
        return judgement(shown.get("title", ""), spans)
    except ValueError:
        return None


def _write(choice: str, detail: str | None = None) -> list[dict[str, Any]]:
    if choice != "positive":
        value: dict[str, Any] = {"choices": [choice]}
        return [{"from_name": "label", "to_name": "title", "type": "choices", "value": value}]
    values = ({"start": a, "end": b, "labels": ["Research object"]} for a, b in spans_of(detail))
    return [
        {"from_name": "spans", "to_name": "title", "type": "labels", "value": v} for v in values
    ]


SCREEN = Screen(
    config=Path(__file__).with_name("screen.xml").read_text(),
    guideline=_GUIDELINE,
    guideline_version=1,
    show=_show,
    read=_read,
    write=_write,
)
