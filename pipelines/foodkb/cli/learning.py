"""Commands that train a model and apply it."""

import os
from functools import partial
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Context, Option

from foodkb.cli import output
from foodkb.cli.groups import Json, WhenDue, app, open_workspace, waking

command = partial(app.command, rich_help_panel="The loop")

Send = Annotated[bool, Option("--send", help="Only put the work into S3, as jobs for pods.")]
Receive = Annotated[
    str | None, Option(metavar="COMMIT", help="Finish with the jobs sent from this commit.")
]


@command()
def train(
    context: Context,
    when_due: WhenDue = False,
    send: Send = False,
    receive: Receive = None,
    as_json: Json = False,
) -> None:
    """Train a model, evaluate it, and promote it unless it is worse."""
    from foodkb.steps import pods, stages, training

    workspace = open_workspace(context)
    if send:
        head = stages.settled(workspace)
        result = pods.send_jobs(head, training.jobs(head, when_due=when_due))
    else:
        result = training.train(workspace, when_due=when_due, sent_from=receive)
    output.show(result, as_json)


@command()
def score(
    context: Context, send: Send = False, receive: Receive = None, as_json: Json = False
) -> None:
    """Score the items that the promoted model has not scored yet."""
    from foodkb.steps import pods, scores

    workspace = open_workspace(context)
    if send:
        head = workspace.settled()
        result = pods.send_jobs(head, scores.jobs(head))
    else:
        result = scores.score(workspace, sent_from=receive)
    output.show(result, as_json)


@command()
def rollback(
    context: Context,
    to: Annotated[str | None, Argument(metavar="[ROUND|ID]", help="Without it, list.")] = None,
    release: Annotated[bool, Option("--release", help="Let new models go live again.")] = False,
    as_json: Json = False,
) -> None:
    """Make an earlier model live, and hold it until it is released."""
    from foodkb.steps import rollback

    workspace = open_workspace(context)
    if to and release:
        raise typer.BadParameter("name a model or give --release, not both")
    if not (to or release):
        output.show(rollback.choices(workspace.head()), as_json)
        return
    with waking(workspace):
        output.show(
            rollback.roll_back(workspace, to) if to else rollback.release(workspace), as_json
        )


@command()
def job(address: Annotated[str, Argument(help="As `--send` gave it.")]) -> None:
    """Do one training or scoring job from S3, as a pod does. It needs no workspace."""
    from foodkb.jobs.bucket import Outage
    from foodkb.jobs.exchange import perform

    try:
        typer.echo(perform(address))
    except Outage as error:
        typer.echo(error, err=True)
        raise typer.Exit(os.EX_TEMPFAIL) from error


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
