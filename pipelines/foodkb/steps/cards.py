"""The dataset card and the model card of a version, from what that version holds."""

import json
import re
from typing import Any

import jinja2

from foodkb.errors import FoodkbError
from foodkb.learning.model_folder import read_training
from foodkb.literature.tables import FOODS, HITS
from foodkb.steps.editions import Edition
from foodkb.steps.facts import model_round
from foodkb.tables import PROMOTED, PROMOTIONS
from foodkb.workspace.tree import Commit

KINDS = ("dataset", "model")
_MARKUP = re.compile(r"[\\`*_\[\]<>|&~$#@!]|(?<=www)\.|:(?=//)")


def card(edition: Edition, kind: str) -> str:
    if kind not in KINDS:
        raise FoodkbError(f"There is no {kind!r} card: choose one of {', '.join(KINDS)}.")
    commit = edition.commit
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("foodkb.knowledge", "cards"),
        finalize=_as_text,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    return templates.get_template(f"{kind}.md").render(
        edition=edition,
        params=commit.params,
        facts=commit.json("metrics/facts.json"),
        **(_dataset(edition) if kind == "dataset" else _model(commit)),
    )


def _dataset(edition: Edition) -> dict[str, Any]:
    commit, changes = edition.commit, edition.changes()
    return {
        "pool": commit.json("metrics/items.json"),
        "labels": commit.json("metrics/labels.json"),
        "sources": commit.scan(HITS).group_by("source").len().sort("source").collect().rows(),
        "taxa": commit.read(FOODS)["food_id"].n_unique(),
        "changes": {change: changes.filter(change=change) for change in ("gained", "lost")},
    }


def _model(commit: Commit) -> dict[str, Any]:
    files = commit.files(PROMOTED)
    # The model's own record, as params.yaml may have changed since it was trained.
    stored = json.loads(files["model.json"].read_bytes()) if "model.json" in files else {}
    return {
        "training": read_training(files),
        "model": stored.get("model", {}),
        "round": model_round(commit),
        "measures": commit.json("metrics/model.json"),
        "promotions": commit.read(PROMOTIONS).to_dicts(),
    }


def _as_text(value: object) -> str:
    """Every value that enters a card. A name from a paper or a user must not become Markdown."""
    match value:
        case None:
            return "–"
        case int() if not isinstance(value, bool):
            return f"{value:,}"
        case float():
            return f"{value:.3f}"
    return _MARKUP.sub(r"\\\g<0>", " ".join(str(value).split()))
