"""Commands that publish and read the knowledge base."""

from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

from foodkb.cli import fact_lines, output
from foodkb.cli.groups import Json, app, open_workspace

command = partial(app.command, rich_help_panel="Knowledge base")
Round = Annotated[int | None, Option("--round", help="As this round left it, not as it is now.")]


class Format(StrEnum):
    csv = "csv"
    parquet = "parquet"
    kgx = "kgx"


class Card(StrEnum):
    dataset = "dataset"
    model = "model"


@command()
def publish(context: Context, as_json: Json = False) -> None:
    """Rebuild the facts, tag the round when it is over, and fill $FOODKB_DATABASE_URL."""
    from foodkb.steps import publishing

    output.show(publishing.publish(open_workspace(context)), as_json)


@command()
def facts(
    context: Context,
    food: Annotated[str | None, Option(help="Any name or id of a food.")] = None,
    chemical: Annotated[str | None, Option(help="Any name or id of a chemical.")] = None,
    limit: Annotated[int | None, Option(min=1, help="Only this many, the best supported.")] = None,
    number: Round = None,
    as_json: Json = False,
) -> None:
    """List facts with their evidence."""
    from foodkb.knowledge.search import find_facts
    from foodkb.steps.editions import find_commit

    found = find_facts(find_commit(open_workspace(context), number), food, chemical, limit)
    output.show(found, as_json, fact_lines.facts)


@command()
def changes(context: Context, number: Round = None, as_json: Json = False) -> None:
    """List the facts gained and lost since the round before."""
    from foodkb.steps.editions import find_edition

    edition = find_edition(open_workspace(context), number)
    lines = partial(fact_lines.changes, since=edition.start)
    output.show(edition.changes().to_dicts(), as_json, lines)


@command()
def export(
    context: Context,
    form: Annotated[Format, Argument(metavar="FORMAT", help="csv, parquet or kgx.")],
    out: Annotated[Path, Option(help="A folder, or a .csv or .parquet file for the facts alone.")],
    number: Round = None,
    as_json: Json = False,
) -> None:
    """Write the facts with their evidence and cards, or titles with their research objects."""
    from foodkb.steps import exporting
    from foodkb.steps.editions import find_edition
    from foodkb.steps.rounds import round_commit

    workspace = open_workspace(context)
    if workspace.task.has_facts:
        result = exporting.export(find_edition(workspace, number), form.value, out)
    else:
        from foodkb.steps import titles

        result = titles.export(round_commit(workspace.head(), number), form.value, out)
    output.show(result, as_json)


@command()
def card(context: Context, kind: Card, number: Round = None, as_json: Json = False) -> None:
    """Print the dataset card or the model card, in Markdown."""
    from foodkb.steps import cards
    from foodkb.steps.editions import find_edition

    text = cards.card(find_edition(open_workspace(context), number), kind.value)
    output.show({"card": text}, as_json, lambda _: iter(text.splitlines()))
