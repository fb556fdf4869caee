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
def report(
    context: Context,
    out: Annotated[Path, Option(help="The HTML file, overwritten.")] = Path("foodkb-report.html"),
    as_json: Json = False,
) -> None:
    """Write the state of the loop as one self-contained page."""
    from foodkb.steps import reporting

    output.show(reporting.report(open_workspace(context), out), as_json)


@command()
def evaluate(context: Context, file: Path, as_json: Json = False) -> None:
    """Measure the promoted model against a label file."""
    from foodkb.steps import applying

    output.show(applying.evaluate(open_workspace(context).head(), file), as_json, output.evaluation)


@command()
def simulate(
    context: Context,
    strategy: Annotated[
        list[str] | None, Option(help="Repeat it for each strategy to set against random.")
    ] = None,
    seeds: Annotated[int, Option(min=1, help="Runs of each strategy.")] = 3,
    rounds: Annotated[int, Option(min=1, help="The most rounds of a run.")] = 10,
    size: Annotated[int | None, Option(min=1, help="Items in a batch.")] = None,
    target_f1: Annotated[
        float | None, Option(min=0, max=1, help="Say what it takes to reach this F1.")
    ] = None,
    out: Annotated[Path, Option(help="A folder. A run resumes from what is in it.")] = Path(
        "foodkb-simulation"
    ),
    as_json: Json = False,
) -> None:
    """Replay active learning on the workspace's labels, and compare strategies."""
    from foodkb.steps import simulating

    workspace = open_workspace(context)
    result = simulating.simulate(workspace, out, strategy or (), seeds, rounds, size, target_f1)
    output.show(result, as_json)


@command()
def study(
    context: Context,
    rounds: Annotated[int, Option(min=1, help="Rounds with the best band.")] = 5,
    out: Annotated[Path, Option(help="A folder for tables and figures.")] = Path("foodkb-study"),
    as_json: Json = False,
) -> None:
    """Run the titles paper's experiments: its CRF, its search for a band, and its baselines."""
    from foodkb.steps import titles

    output.show(titles.study(open_workspace(context).head(), out, rounds), as_json)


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
