"""Time each command and page: python -m benchmarks.commands SMALL_WORKSPACE LARGE_WORKSPACE

Both need a promoted model. They are copied first, and a Label Studio is started for the copies.
Each command runs in a process of its own, so the baseline is a Python that imports Polars.
"""

import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.scale import foodkb, python
from foodkb.shipped import SHIPPED
from foodkb.stack import label_studio, local, processes
from foodkb.steps import reporting
from foodkb.workspace.repository import Workspace
from tests import samples

COMMANDS = """--help
status
facts --food garlic
changes
card dataset
rollback
report --out OUT/report.html
export csv --out OUT/csv
export parquet --out OUT/parquet
export kgx --out OUT/kgx
evaluate OUT/labels.csv
predict OUT/labels.csv --out OUT/predicted.csv
train
score
publish
batch open
batch collect
batch collect --close
import labels OUT/labels.csv
import foods --add OUT/foods.csv"""
PARSE = """import runpy, sys, time, airflow.sdk, airflow.sdk.bases.operator
began = time.perf_counter(); runpy.run_path(sys.argv[1]); print(time.perf_counter() - began)"""


def timings(workspace: Workspace, out: Path) -> Iterator[tuple[str, float]]:
    for step in ("train", "score", "publish"):  # so that their rows show a run with nothing to do
        foodkb(workspace, step)
    for command in COMMANDS.splitlines():
        words = (word.replace("OUT", str(out)) for word in command.split())
        yield f"`{command.replace('OUT/', '')}`", foodkb(workspace, *words).seconds
    live = {"running": [], "failed": [], "controls": []}
    for name, page in {
        "The page": lambda: reporting.overview(workspace, live),
        "Its search for garlic": lambda: reporting.search(workspace, live, "garlic", ""),
        "Its search with no name": lambda: reporting.search(workspace, live, "", ""),
    }.items():
        page()  # the first request imports, and draws the round's plots
        began = time.perf_counter()
        page()
        yield name, time.perf_counter() - began
    env = os.environ | {"PYTHONPATH": str(SHIPPED / "plugins"), "AIRFLOW_HOME": str(out)}
    env["FOODKB_WORKSPACE"] = str(workspace.root)
    for file in sorted((SHIPPED / "dags").glob("*.py")):
        printed = subprocess.check_output([sys.executable, "-c", PARSE, file], env=env)
        yield f"Parsing `{file.name}`", json.loads(printed.splitlines()[-1])


def main(*originals: str) -> None:
    with TemporaryDirectory() as folder:
        out = Path(folder)
        samples.label_file(out / "labels.csv", samples.labelled(range(1000, 1020)))
        (out / "foods.csv").write_text("name,taxon\nmade-up berry,99999999\n")
        os.environ.update(dict.fromkeys(local.PRODUCTION_SETTINGS, ""), FOODKB_DATABASE_URL="")
        try:
            access = label_studio.start(out / "studio")
            os.environ["FOODKB_LABEL_STUDIO_URL"] = access.url
            os.environ["FOODKB_LABEL_STUDIO_TOKEN"] = access.token
            copies = (
                shutil.copytree(root, out / str(n), ignore=shutil.ignore_patterns("stack"))
                for n, root in enumerate(originals)
            )
            small, large = (dict(timings(Workspace(copy), out)) for copy in copies)
        finally:
            processes.stop_all(out / "studio")
    least = python("import polars").seconds
    print(
        f"Baseline {least:.2f} s.\n\n| Seconds | Small | Large | Large / baseline |\n"
        + "|---" * 4
        + "|"
    )
    for name, seconds in large.items():
        print(f"| {name} | {small[name]:.2f} | {seconds:.2f} | {seconds / least:.1f} |")


if __name__ == "__main__":
    main(*sys.argv[1:3]) if len(sys.argv) == 3 else sys.exit(__doc__)
