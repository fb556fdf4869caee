"""Commands that bring sentences in."""

from collections.abc import Callable
from functools import partial
from typing import Annotated, Any

from typer import Context, Option

from foodkb.cli import output
from foodkb.cli.groups import Files, Json, app, importing, open_workspace, waking

command = partial(app.command, rich_help_panel="Sources")


@importing.command("foods")
def import_foods(
    context: Context,
    files: Files,
    add: Annotated[bool, Option("--add", help="Keep the foods that are listed.")] = False,
    as_json: Json = False,
) -> None:
    """Replace the food list, for example with FooDB's Food.csv."""
    from foodkb.steps import sources

    _run_import(partial(sources.import_foods, add=add), context, files, as_json)


@importing.command("parts")
def import_parts(context: Context, files: Files, as_json: Json = False) -> None:
    """Replace the list of food parts."""
    from foodkb.steps import sources

    _run_import(sources.import_parts, context, files, as_json)


@importing.command("hits")
def import_hits(context: Context, files: Files, as_json: Json = False) -> None:
    """Add saved LitSense replies or BioC JSON files, plain or gzipped."""
    from foodkb.steps import sources

    _run_import(sources.import_hits, context, files, as_json)


@importing.command("titles")
def import_titles(context: Context, files: Files, as_json: Json = False) -> None:
    """Add titles from CSV, JSON Lines, or a text file with a title a line."""
    from foodkb.steps import titles

    _run_import(titles.import_titles, context, files, as_json)


@command()
def harvest(
    context: Context,
    budget: Annotated[int | None, Option(min=1, help="The most queries to ask.")] = None,
    as_json: Json = False,
) -> None:
    """Query LitSense and PubTator3 where new sentences still come."""
    from foodkb.steps import harvesting

    output.show(harvesting.harvest(open_workspace(context), budget), as_json)


def _run_import(
    step: Callable[..., dict[str, Any]], context: Context, files: Files, as_json: bool
) -> None:
    workspace = open_workspace(context)
    with waking(workspace):
        output.show(step(workspace, files), as_json)
