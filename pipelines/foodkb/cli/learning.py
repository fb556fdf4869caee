"""Commands that train a model and apply it."""

from functools import partial
from pathlib import Path

import typer
from typer import Context

from foodkb.cli import output
from foodkb.cli.groups import Json, WhenDue, app, open_workspace

command = partial(app.command, rich_help_panel="The loop")


@command()
def train(context: Context, when_due: WhenDue = False, as_json: Json = False) -> None:
    """Train a model, evaluate it, and promote it unless it is worse."""
    from foodkb.steps import training

    output.show(training.train(open_workspace(context), when_due=when_due), as_json)


@command()
def score(context: Context, as_json: Json = False) -> None:
    """Score the items that the promoted model has not scored yet."""
    from foodkb.steps import scores

    output.show(scores.score(open_workspace(context)), as_json)


@command(hidden=True)
def stage(name: str) -> None:
    """Run one stage of dvc.yaml on the files on disk, as `dvc repro` does."""
    from foodkb.steps.stages import STAGES
    from foodkb.workspace.folder import Folder
    from foodkb.workspace.repository import Workspace

    if name not in STAGES:
        raise typer.BadParameter(f"choose one of {', '.join(STAGES)}")
    # DVC runs a stage in its own repository, which need not be the one in FOODKB_WORKSPACE.
    STAGES[name](Folder(Workspace.find(Path()).root))
