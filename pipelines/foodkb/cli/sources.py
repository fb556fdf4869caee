"""Commands that bring sentences in."""

from functools import partial
from typing import Annotated

from typer import Context, Option

from foodkb.cli import output
from foodkb.cli.groups import Files, Json, app, importing, open_workspace

command = partial(app.command, rich_help_panel="Sources")


@importing.command("foods")
def import_foods(context: Context, files: Files, as_json: Json = False) -> None:
    """Replace the food list, for example with FooDB's Food.csv."""
    from foodkb.steps import sources

    output.show(sources.import_foods(open_workspace(context), files), as_json)


@importing.command("parts")
def import_parts(context: Context, files: Files, as_json: Json = False) -> None:
    """Replace the list of food parts."""
    from foodkb.steps import sources

    output.show(sources.import_parts(open_workspace(context), files), as_json)


@importing.command("hits")
def import_hits(context: Context, files: Files, as_json: Json = False) -> None:
    """Add saved LitSense replies."""
    from foodkb.steps import sources

    output.show(sources.import_hits(open_workspace(context), files), as_json)


@command()
def harvest(
    context: Context,
    budget: Annotated[int | None, Option(min=1, help="The most queries to ask.")] = None,
    as_json: Json = False,
) -> None:
    """Query LitSense for the foods asked about least recently."""
    from foodkb.steps import sources

    output.show(sources.harvest(open_workspace(context), budget), as_json)
