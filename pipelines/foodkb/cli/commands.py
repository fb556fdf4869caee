"""The commands and their options."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Context, Option

from foodkb.cli import output

if TYPE_CHECKING:
    from foodkb.workspace.repository import Workspace

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
importing = typer.Typer(no_args_is_help=True, help="Add your own files.")
batch = typer.Typer(no_args_is_help=True, help="Send items to annotators and pull their answers.")
app.add_typer(importing, name="import")
app.add_typer(batch, name="batch")

Json = Annotated[bool, Option("--json", help="Print one JSON value.")]
Files = Annotated[list[Path], Argument(metavar="FILE...")]
WhenDue = Annotated[bool, Option("--when-due", help="Do nothing out of turn, as the DAGs do.")]


class Split(StrEnum):
    train = "train"
    val = "val"
    test = "test"


@app.callback()
def choose_workspace(
    context: Context,
    folder: Annotated[
        Path, Option("-C", metavar="WORKSPACE", envvar="FOODKB_WORKSPACE", help="The workspace.")
    ] = Path(),
) -> None:
    """Build a food-composition knowledge base from the literature, by active learning."""
    context.obj = folder


def _workspace(context: Context) -> "Workspace":
    from foodkb.workspace.repository import Workspace

    return Workspace.find(context.obj)


@app.command()
def demo(
    folder: Annotated[Path | None, Argument(metavar="[DIR]", help="A new folder.")] = None,
    hits: Annotated[Path | None, Option(help="A LitSense reply to replay.")] = None,
    answers: Annotated[Path | None, Option(help="The recorded answers to replay.")] = None,
    rounds: Annotated[int, Option(min=1, help="How many rounds to run.")] = 3,
    as_json: Json = False,
) -> None:
    """Run rounds through real Airflow and Label Studio, with replayed sources and answers."""
    from foodkb.demo.run import run_demo

    output.show(run_demo(folder, hits, answers, rounds), as_json, output.demo)


@app.command()
def init(
    folder: Annotated[Path, Argument(metavar="DIR", help="A new or empty folder.")],
    task: Annotated[str, Option(help="What is annotated.")] = "relations",
    preset: Annotated[str, Option(help="default, or fast for a laptop.")] = "default",
    as_json: Json = False,
) -> None:
    """Make a workspace."""
    from foodkb.steps.create import create_workspace

    root = create_workspace(folder, task, preset).root
    summary = f"Made the workspace {root}. Run `foodkb up` in it to start the loop."
    output.show(
        {"workspace": str(root), "task": task, "preset": preset, "summary": summary}, as_json
    )


@app.command()
def up(context: Context, as_json: Json = False) -> None:
    """Start Airflow and Label Studio on loopback."""
    from foodkb.stack import local

    output.show(local.up(_workspace(context).root), as_json)


@app.command()
def down(context: Context, as_json: Json = False) -> None:
    """Stop what `up` started."""
    from foodkb.stack import local

    output.show(local.down(_workspace(context).root), as_json)


@importing.command("foods")
def import_foods(context: Context, files: Files, as_json: Json = False) -> None:
    """Replace the food list, for example with FooDB's Food.csv."""
    from foodkb.steps import sources

    output.show(sources.import_foods(_workspace(context), files), as_json)


@importing.command("parts")
def import_parts(context: Context, files: Files, as_json: Json = False) -> None:
    """Replace the list of food parts."""
    from foodkb.steps import sources

    output.show(sources.import_parts(_workspace(context), files), as_json)


@importing.command("hits")
def import_hits(context: Context, files: Files, as_json: Json = False) -> None:
    """Add saved LitSense replies."""
    from foodkb.steps import sources

    output.show(sources.import_hits(_workspace(context), files), as_json)


@importing.command("labels")
def import_labels(
    context: Context,
    files: Files,
    split: Annotated[Split, Option(help="Where the labels go.")] = Split.train,
    as_json: Json = False,
) -> None:
    """Add finished labels, or a Label Studio export with a row an answer."""
    from foodkb.steps import label_import

    output.show(label_import.import_labels(_workspace(context), files, split.value), as_json)


@app.command()
def harvest(
    context: Context,
    budget: Annotated[int | None, Option(min=1, help="The most queries to ask.")] = None,
    as_json: Json = False,
) -> None:
    """Query LitSense for the foods asked about least recently."""
    from foodkb.steps import sources

    output.show(sources.harvest(_workspace(context), budget), as_json)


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

    workspace = _workspace(context)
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

    output.show(batches.collect(_workspace(context), close=close), as_json)


@app.command()
def train(context: Context, when_due: WhenDue = False, as_json: Json = False) -> None:
    """Train a model, evaluate it, and promote it unless it is worse."""
    from foodkb.steps import training

    output.show(training.train(_workspace(context), when_due=when_due), as_json)


@app.command()
def score(context: Context, as_json: Json = False) -> None:
    """Score the items that the promoted model has not scored yet."""
    from foodkb.steps import scores

    output.show(scores.score(_workspace(context)), as_json)


@app.command()
def publish(context: Context, as_json: Json = False) -> None:
    """Rebuild the knowledge base, and tag the round when it is over."""
    from foodkb.steps import publishing

    output.show(publishing.publish(_workspace(context)), as_json)


@app.command()
def evaluate(context: Context, file: Path, as_json: Json = False) -> None:
    """Measure the promoted model against a label file."""
    from foodkb.steps import applying

    output.show(applying.evaluate(_workspace(context).head(), file), as_json, output.evaluation)


@app.command()
def predict(
    context: Context,
    file: Path,
    out: Annotated[Path, Option(help="A .csv, .tsv, .jsonl or .parquet file, overwritten.")],
    as_json: Json = False,
) -> None:
    """Add the promoted model's predictions to a file of items."""
    from foodkb.steps import applying

    output.show(applying.predict(_workspace(context).head(), file, out), as_json)


@app.command()
def status(context: Context, as_json: Json = False) -> None:
    """Say where things stand and what comes next."""
    from foodkb.steps.status import status

    output.show(status(_workspace(context).head()), as_json, output.status)


@app.command()
def facts(
    context: Context,
    food: Annotated[str | None, Option(help="Any name or id of a food.")] = None,
    chemical: Annotated[str | None, Option(help="Any name or id of a chemical.")] = None,
    as_json: Json = False,
) -> None:
    """List facts with their evidence."""
    from foodkb.knowledge.search import find_facts

    output.show(find_facts(_workspace(context).head(), food, chemical), as_json, output.facts)


@app.command(hidden=True)
def stage(name: str) -> None:
    """Run one stage of dvc.yaml on the files on disk, as `dvc repro` does."""
    from foodkb.steps.stages import STAGES
    from foodkb.workspace.folder import Folder
    from foodkb.workspace.repository import Workspace

    if name not in STAGES:
        raise typer.BadParameter(f"choose one of {', '.join(STAGES)}")
    # DVC runs a stage in its own repository, which need not be the one in FOODKB_WORKSPACE.
    STAGES[name](Folder(Workspace.find(Path()).root))
