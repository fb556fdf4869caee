"""A task of Label Studio's JSON export, as the rows that its CSV export would have."""

from typing import Any

_COPIED = ("created_at", "updated_at", "lead_time", "was_cancelled")
_UNTOUCHED = {"annotator": None, "label": None}


def answer_rows(record: dict[str, Any]) -> list[dict[str, Any]]:
    """A row for each annotation, or one for an untouched task. Any other record is its own row."""
    match record:
        case {"data": dict(data), "annotations": list(annotations)}:
            return [data | _answer(each) for each in annotations] or [data | _UNTOUCHED]
    return [record]


def _answer(annotation: Any) -> dict[str, Any]:
    match annotation:
        case {"completed_by": author, "result": list() | None as result}:
            author, editor = _user(author), _user(annotation.get("updated_by"))
            spans = [span for region in result or () for span in _spans(region)]
            return {
                **({"spans": spans} if spans else {}),
                "annotator": author,
                "label": ", ".join(
                    choice for region in result or () for choice in _choices(region)
                ),
                "was_edited": editor not in (None, author),
                **{key: annotation.get(key) for key in _COPIED},
            }
    raise ValueError("an annotation lacks its completed_by or its result")


def _user(user: Any) -> Any:
    return user.get("id") if isinstance(user, dict) else user


def _choices(region: Any) -> list[str]:
    match region:
        case {"value": {"choices": list(choices)}}:
            return list(map(str, choices))
    return []


def _spans(region: Any) -> list[list[int]]:
    match region:
        case {"value": {"start": int(start), "end": int(end)}}:
            return [[start, end]]
    return []
