"""Commands that bring labels in."""

from enum import StrEnum
from typing import Annotated

import typer
from typer import Context, Option

from foodkb.cli import output
from foodkb.cli.groups import Files, Json, WhenDue, app, importing, open_workspace, waking

batch = typer.Typer(no_args_is_help=True, help="Send items to annotators and pull their answers.")
app.add_typer(batch, name="batch", rich_help_panel="The loop")


class Split(StrEnum):
    train = "train"
    val = "val"
    test = "test"


@importing.command("labels")
def import_labels(
    context: Context,
    files: Files,
    split: Annotated[Split, Option(help="Where the labels go.")] = Split.train,
    as_json: Json = False,
) -> None:
    """Add finished labels, or a Label Studio export with a row an answer."""
    from foodkb.steps import label_import

    workspace = open_workspace(context)
    with waking(workspace):
        output.show(label_import.import_labels(workspace, files, split.value), as_json)


@batch.command("open")
def open_batch(
    context: Context,
    size: Annotated[int | None, Option(min=1, help="Items in this batch.")] = None,
    strategy: Annotated[str | None, Option(help="How this batch is selected.")] = None,
    when_due: WhenDue = False,
    as_json: Json = False,
) -> None:
    """Send the next batch to Label Studio."""
    from foodkb.steps import batches

    workspace = open_workspace(context)
    result = batches.open_batch(workspace, size=size, strategy=strategy, when_due=when_due)
    output.show(result, as_json)


@batch.command()
def collect(
    context: Context,
    close: Annotated[bool, Option("--close", help="Close it now, finished or not.")] = False,
    as_json: Json = False,
) -> None:
    """Pull the answers, and close the batch once it is finished or overdue."""
    from foodkb.steps import batches

    output.show(batches.collect(open_workspace(context), close=close), as_json)
