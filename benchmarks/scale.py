"""Time the work that grows with the pool, at ten times the paper's size.

    FOODKB_TEST_DATA=... python -m benchmarks.scale WORKSPACE [--database URL] [--days N]

A new WORKSPACE is filled and kept. For one that an earlier run left, the import is not timed again.
Each command runs in a process of its own, beside a baseline that does the least such work could.
The database must be one whose `foodkb` schema may be dropped.
"""

import argparse
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import scale_workspace as made_up
from benchmarks.scale_hits import made_up_hits
from foodkb.knowledge.tables import EVIDENCE, FACTS
from foodkb.literature.replay import serve_hits
from foodkb.literature.tables import HITS
from foodkb.tables import ITEMS
from foodkb.workspace.repository import Workspace
from foodkb.workspace.store import LOCAL_REMOTE

SENTENCES, PAIRS = 213_000, 860_000
HITS_A_DAY = SENTENCES // 365

OPEN = """import sys, pathlib
from foodkb.workspace.repository import Workspace
workspace = Workspace(pathlib.Path(sys.argv[1])); head = workspace.head()
"""
JSON_TO_PARQUET = """import io, json, sys, polars as pl
pl.DataFrame(json.load(open(sys.argv[1]))).write_parquet(io.BytesIO())"""
REWRITE_POOL = """import io, sys, polars as pl
pl.read_parquet(sys.argv[1] + "/data/items").write_parquet(io.BytesIO())"""
READ_POOL = 'import sys, polars as pl; pl.read_parquet(sys.argv[1] + "/data/items")'
SELECT = OPEN + "from foodkb.steps.batches import _draw; assert _draw(head, head.params, 9).height"
TO_DATABASE = (
    OPEN + "import foodkb.steps.publishing as p; p.copy_to_database(workspace, sys.argv[2])"
)
BARE_COPY = """import io, sys, polars as pl, psycopg2
cursor = psycopg2.connect(sys.argv[2]).cursor()
for number, table in enumerate(["facts.parquet", "evidence"]):
    rows = pl.read_parquet(f"{sys.argv[1]}/data/{table}").select(pl.col(pl.String))
    cursor.execute(f"CREATE TABLE bare{number} ({', '.join(f'{c} text' for c in rows.columns)})")
    text = io.StringIO(rows.write_csv(include_header=False))
    cursor.copy_expert(f"COPY bare{number} FROM STDIN (FORMAT csv)", text, 2**20)"""
DROP = """import sys, psycopg2
with psycopg2.connect(sys.argv[1]) as database:
    database.cursor().execute("DROP SCHEMA IF EXISTS foodkb CASCADE")"""
# A child's peak memory starts at its parent's, so a small process starts it and reports.
METER = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, used.ru_maxrss / 2**20)"""


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu: float
    gigabytes: float


def python(code: str, *arguments: object) -> Cost:
    return _measure("-c", code, *arguments)


def foodkb(workspace: Workspace, *words: object) -> Cost:
    return _measure("-m", "foodkb", "-C", workspace.root, *words)


def _measure(*words: object) -> Cost:
    began = time.perf_counter()
    command = [sys.executable, "-S", "-c", METER, sys.executable, *map(str, words)]
    used = subprocess.check_output(command)
    return Cost(time.perf_counter() - began, *map(float, used.split()))


def show(work: str, target: str, cost: Cost, baseline: str, least: Cost) -> None:
    print(
        f"| {work} | {target} | {cost.seconds:.2f} | {cost.cpu:.2f} | {cost.gigabytes:.2f} "
        f"| {baseline}, {least.seconds:.2f} s | {cost.seconds / least.seconds:.1f} |",
        flush=True,
    )


def time_imports(root: Path, data: Path, scratch: Path) -> None:
    costs = []
    for place, share, target in ((scratch / "small", 10, ""), (root, 1, "60 s, 3 GB")):
        workspace = made_up.empty_workspace(place, data)
        file = made_up.write_hits(scratch / "h.json", data, 0, SENTENCES // share, PAIRS // share)
        costs.append(foodkb(workspace, "import", "hits", file))
        hits, pairs = map(workspace.head().count, (HITS, ITEMS))
        work = f"Import {hits:,} sentences, {pairs:,} pairs"
        show(work, target, costs[-1], "JSON to Parquet", python(JSON_TO_PARQUET, file))
    small, large = costs
    print(
        f"| Ten times the size takes | at most 12 times | {large.seconds / small.seconds:.1f} × "
        f"| {large.cpu / small.cpu:.1f} × | {large.gigabytes / small.gigabytes:.1f} × | | |"
    )
    made_up.train_tiny_model(workspace, scratch)


def time_the_loop(workspace: Workspace, data: Path, scratch: Path) -> None:
    file = made_up.write_hits(scratch / "more.json", data, _unused_seed(workspace), 1000)
    reading = "read the pool", python(READ_POOL, workspace.root)
    show("Add 1,000 hits", "20 s", foodkb(workspace, "import", "hits", file), *reading)
    made_up.make_up_scores(workspace)
    show("Select a batch", "5 s", python(SELECT, workspace.root), *reading)

    # Publishing writes only what changed, so it is timed from no facts at all.
    with workspace.change("Clear the facts") as change:
        change.replace(FACTS, change.empty(FACTS))
        change.put_part(EVIDENCE, "empty.parquet", change.empty(EVIDENCE))
        change.keep_parts(EVIDENCE, ["empty.parquet"])
        change.stages.append("facts")
    cost, counts = foodkb(workspace, "publish"), workspace.head().json("metrics/facts.json")
    rewriting = "rewrite the pool", python(REWRITE_POOL, workspace.root)
    work = f"`publish`: {counts['facts']:,} facts from {counts['evidence']:,} pairs"
    show(work, "10 s", cost, *rewriting)
    starting = "import Polars", python("import polars")
    for words in (["--food", "garlic"], ["--food", "garlic", "--json"]):
        show(f"`facts {' '.join(words)}`", "1 s", foodkb(workspace, "facts", *words), *starting)


def time_the_database(workspace: Workspace, url: str) -> None:
    python(DROP, url)
    bare = "COPY with no index", python(BARE_COPY, workspace.root, url)
    for work in ("Copy to an empty database", "Replace that copy"):
        show(work, "20 s", python(TO_DATABASE, workspace.root, url), *bare)


def measure_growth(workspace: Workspace, data: Path, days: int) -> None:
    """Each day is a harvest, its scores and a publish, as the DAGs would run them."""
    harvested = published = 0.0
    pool = _megabytes(workspace.root / HITS.path) + _megabytes(workspace.root / ITEMS.path)
    share = HITS_A_DAY / workspace.head().count(HITS)
    store = workspace.root / LOCAL_REMOTE
    for _ in range(days):
        hits = [hit for hit, _ in islice(made_up_hits(data, _unused_seed(workspace)), HITS_A_DAY)]
        before = _megabytes(store)
        with serve_hits(hits) as url:
            os.environ.update(FOODKB_LITSENSE_URL=url, FOODKB_PUBTATOR_URL=url)
            foodkb(workspace, "harvest", "--budget", 20)
        harvested += _megabytes(store) - before
        made_up.make_up_scores(workspace)
        foodkb(workspace, "publish")
        published += _megabytes(store) - before
    print(
        f"\nThe pool is {pool:.1f} MB, so a day's {HITS_A_DAY} hits are {pool * share:.2f} MB. "
        f"Over {days} days the DVC store grew by {harvested / days:.2f} MB a day for the harvest, "
        f"and by {published / days:.2f} MB a day with its scores and facts."
    )


def _unused_seed(workspace: Workspace) -> int:
    return len(workspace.head().files(HITS.path))


def _megabytes(folder: Path) -> float:
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file()) / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workspace", type=Path)
    parser.add_argument("--database", help="a PostgreSQL URL")
    parser.add_argument("--days", type=int, default=3, help="of harvests")
    options = parser.parse_args()
    if not (data := os.environ.get("FOODKB_TEST_DATA")):
        parser.error("FOODKB_TEST_DATA must name the folder of published data sets")
    if options.workspace.exists() and not (options.workspace / ".foodkb/tiny-model").is_dir():
        parser.error("name a new folder, or a workspace that this benchmark made")
    os.environ.update(FOODKB_DATABASE_URL="", FOODKB_LITSENSE_INTERVAL="0")

    print(f"Load average {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores.\n")
    print("| Work | Target | Seconds | CPU seconds | GB | Baseline | Ratio |\n" + "|---" * 7 + "|")
    with TemporaryDirectory() as scratch:
        if not options.workspace.exists():
            time_imports(options.workspace, Path(data), Path(scratch))
        workspace = Workspace(options.workspace)
        time_the_loop(workspace, Path(data), Path(scratch))
    if options.database:
        time_the_database(workspace, options.database)
    if options.days:
        measure_growth(workspace, Path(data), options.days)


if __name__ == "__main__":
    main()
