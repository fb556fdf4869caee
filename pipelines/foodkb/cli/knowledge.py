"""Commands that publish and read the knowledge base."""

from functools import partial
from typing import Annotated

from typer import Context, Option

from foodkb.cli import fact_lines, output
from foodkb.cli.groups import Json, app, open_workspace

command = partial(app.command, rich_help_panel="Knowledge base")


@command()
def publish(context: Context, as_json: Json = False) -> None:
    """Rebuild the knowledge base, and tag the round when it is over."""
    from foodkb.steps import publishing

    output.show(publishing.publish(open_workspace(context)), as_json)


@command()
def facts(
    context: Context,
    food: Annotated[str | None, Option(help="Any name or id of a food.")] = None,
    chemical: Annotated[str | None, Option(help="Any name or id of a chemical.")] = None,
    as_json: Json = False,
) -> None:
    """List facts with their evidence."""
    from foodkb.knowledge.search import find_facts

    output.show(
        find_facts(open_workspace(context).head(), food, chemical), as_json, fact_lines.facts
    )
