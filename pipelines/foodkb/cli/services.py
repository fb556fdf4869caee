"""Commands that make a workspace and run its services."""

from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Exit, Option

from foodkb.cli import fact_lines, output
from foodkb.cli.groups import Json, app, open_workspace

command = partial(app.command, rich_help_panel="Set up")


@command()
def demo(
    folder: Annotated[Path | None, Argument(metavar="[DIR]", help="A new folder.")] = None,
    hits: Annotated[Path | None, Option(help="A LitSense reply to replay.")] = None,
    answers: Annotated[Path | None, Option(help="The recorded answers to replay.")] = None,
    task: Annotated[str, Option(help="relations or titles.")] = "relations",
    rounds: Annotated[int, Option(min=1, help="How many rounds to run.")] = 3,
    as_json: Json = False,
) -> None:
    """Run rounds through real Airflow and Label Studio, with replayed sources and answers."""
    from foodkb.demo.run import run_demo

    output.show(run_demo(folder, task, hits, answers, rounds), as_json, fact_lines.demo)


@command()
def init(
    folder: Annotated[Path, Argument(metavar="DIR", help="A new or empty folder.")],
    task: Annotated[str, Option(help="relations or titles.")] = "relations",
    preset: Annotated[str, Option(help="default, fast for a laptop, or paper.")] = "default",
    as_json: Json = False,
) -> None:
    """Make a workspace."""
    from foodkb.steps.create import create_workspace

    root = create_workspace(folder, task, preset).root
    summary = f"Made the workspace {root}. Run `foodkb up` in it to start the loop."
    output.show(
        {"workspace": str(root), "task": task, "preset": preset, "summary": summary}, as_json
    )


@command()
def up(
    context: Context,
    other: Annotated[
        Path | None, Option("--with", metavar="DIR", help="Also serve this one, of the other task.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Start Airflow and Label Studio on loopback."""
    from foodkb.stack import local
    from foodkb.workspace.repository import Workspace

    guest = Workspace.find(other).root if other else None
    output.show(local.up(open_workspace(context).root, guest), as_json)


@command()
def down(context: Context, as_json: Json = False) -> None:
    """Stop what `up` started."""
    from foodkb.stack import local

    output.show(local.down(open_workspace(context).root), as_json)


@command()
def doctor(context: Context, as_json: Json = False) -> None:
    """Try each configured part, and say what to fix."""
    from foodkb.stack.doctor import examine

    result = examine(open_workspace(context))
    output.show(result, as_json)
    raise Exit(0 if result["ok"] else 1)
