"""The command groups, and the options that commands share."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Context, Option

if TYPE_CHECKING:
    from foodkb.workspace.repository import Workspace

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
importing = typer.Typer(no_args_is_help=True, help="Add your own files.")
app.add_typer(importing, name="import", rich_help_panel="Sources")

Json = Annotated[bool, Option("--json", help="Print one JSON value.")]
Files = Annotated[list[Path], Argument(metavar="FILE...")]
WhenDue = Annotated[bool, Option("--when-due", help="Do nothing out of turn, as the DAGs do.")]


@app.callback()
def choose_workspace(
    context: Context,
    folder: Annotated[
        Path, Option("-C", metavar="WORKSPACE", envvar="FOODKB_WORKSPACE", help="The workspace.")
    ] = Path(),
) -> None:
    """Build a food-composition knowledge base from the literature, by active learning."""
    context.obj = folder


def open_workspace(context: Context) -> "Workspace":
    from foodkb.workspace.repository import Workspace

    return Workspace.find(context.obj)


@contextmanager
def waking(workspace: "Workspace") -> Iterator[None]:
    """If the block makes a new version, wake the loop in a running Airflow."""
    workspace.require_writable()
    before = workspace.head().sha
    yield
    if workspace.head().sha != before:
        from foodkb.stack import local

        local.wake(workspace.root)
