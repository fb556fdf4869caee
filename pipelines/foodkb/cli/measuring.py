"""Commands that measure and report. None changes the workspace."""

from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Context, Option

from foodkb.cli import output
from foodkb.cli.groups import Json, app, open_workspace

command = partial(app.command, rich_help_panel="Measure")


@command()
def status(context: Context, as_json: Json = False) -> None:
    """Say where things stand and what comes next."""
    from foodkb.steps.status import status

    output.show(status(open_workspace(context).head()), as_json, output.status)


@command()
def evaluate(context: Context, file: Path, as_json: Json = False) -> None:
    """Measure the promoted model against a label file."""
    from foodkb.steps import applying

    output.show(applying.evaluate(open_workspace(context).head(), file), as_json, output.evaluation)


@command()
def predict(
    context: Context,
    file: Path,
    out: Annotated[Path, Option(help="A .csv, .tsv, .jsonl or .parquet file, overwritten.")],
    as_json: Json = False,
) -> None:
    """Add the promoted model's predictions to a file of items."""
    from foodkb.steps import applying

    output.show(applying.predict(open_workspace(context).head(), file, out), as_json)
