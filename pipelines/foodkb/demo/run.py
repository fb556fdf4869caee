"""`foodkb demo`: the real services turn the loop, on replayed hits and answers."""

import logging
import os
import signal
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from threading import Thread
from typing import Any

from foodkb.demo.annotators import ScriptedAnnotators
from foodkb.demo.recording import Recording, read_recording, widen_lists
from foodkb.demo.watch import ended_tasks
from foodkb.errors import FoodkbError
from foodkb.knowledge.search import find_facts
from foodkb.learning.base_models import find_base
from foodkb.literature.litsense import HITS_PER_REPLY
from foodkb.literature.replay import serve_hits
from foodkb.params import ModelParams
from foodkb.stack import local
from foodkb.stack.home import stack_home
from foodkb.steps import titles
from foodkb.steps.create import create_workspace
from foodkb.steps.rounds import current_round
from foodkb.steps.status import status
from foodkb.task import load_task
from foodkb.workspace.repository import Workspace

log = logging.getLogger(__name__)

PARAMS: dict[str, dict[str, Any]] = {
    "relations": {
        "batch": {"size": 40, "cold_start_sample": 200},
        "splits": {"val_size": 24, "test_size": 24},
    },
    "titles": {
        "batch": {"size": 16},
        "splits": {"val_size": 6, "test_size": 6},
        "training": {"epochs": 10, "batch_size": 8},
    },
}

_SAMPLE_NOTICE = (
    "The sample is made up and model-labelled: nothing in it is from a real paper, "
    "so do not cite it."
)


def run_demo(
    folder: Path | None, task: str, hits: Path | None, answers: Path | None, rounds: int = 3
) -> dict[str, Any]:
    began = time.monotonic()
    recording = read_recording(load_task(task), hits, answers)
    # Each query brings a reply's worth of hits that were not served yet, so these bring them all.
    queries = len(recording.hits) // HITS_PER_REPLY + 10
    params = PARAMS[task] | {"harvest": {"sources": ["litsense"], "queries_per_run": queries}}
    workspace = create_workspace(folder or _unused_folder(), task, "fast", params)
    Thread(target=_fetch_model, args=[workspace.head().params.model], daemon=True).start()
    log.info("Made the workspace %s.", workspace.root)
    if recording.is_sample:
        log.info(_SAMPLE_NOTICE)
    local.mark_replayed(workspace.root)
    if workspace.task.has_facts:
        widen_lists(workspace, recording.items)
    else:
        titles.import_titles(workspace, [recording.file])
    offered = workspace.private / "offered-items.txt"
    offered.write_text("\n".join(recording.items["item_id"]))

    with serve_hits(recording.hits) as url, _stack(workspace, _settings(url, offered)):
        _turn_loop(workspace, ScriptedAnnotators(workspace, recording.answers), offered, rounds)
    return _result(workspace, recording, rounds, time.monotonic() - began)


def _unused_folder() -> Path:
    names = (Path("foodkb-demo" if n == 1 else f"foodkb-demo-{n}") for n in count(1))
    return next(name for name in names if not name.exists())


def _fetch_model(model: ModelParams) -> None:
    """Download while the services start. A failure is left for the first step that needs it."""
    with suppress(FoodkbError):
        find_base(model.base, model.revision)


def _settings(litsense_url: str, offered: Path) -> dict[str, str]:
    return {
        "FOODKB_LITSENSE_URL": litsense_url,
        "FOODKB_PUBTATOR_URL": litsense_url,  # never asked, and never the real one
        "FOODKB_LITSENSE_INTERVAL": "0",
        "FOODKB_ONLY_ITEMS": str(offered),
        "FOODKB_POLL_SECONDS": "3",
        "FOODKB_RETRIES": "0",
        # Whatever the user has set up for real work must not get the demo's batches or facts.
        **dict.fromkeys(local.PRODUCTION_SETTINGS, ""),
        "FOODKB_DATABASE_URL": "",
        "FOODKB_HARVEST_OFF": "",
    }


@contextmanager
def _stack(workspace: Workspace, settings: Mapping[str, str]) -> Iterator[None]:
    """The services, for as long as the block lasts and however it ends."""
    signals = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
    handlers = {number: signal.signal(number, signal.default_int_handler) for number in signals}
    before = dict(os.environ)
    os.environ.update(settings)
    try:
        airflow = local.up(workspace.root)["airflow"]
        log.info("Watch at %(url)s, as %(user)s with the password %(password)s", airflow)
        yield
    finally:
        for number in signals:  # a second Ctrl-C must not leave half of them running
            signal.signal(number, signal.SIG_IGN)
        log.info("%s", local.down(workspace.root)["summary"])
        for number, handler in handlers.items():
            signal.signal(number, handler)
        os.environ.clear()
        os.environ.update(before)


def _turn_loop(
    workspace: Workspace, annotators: ScriptedAnnotators, offered: Path, rounds: int
) -> None:
    for ended in ended_tasks(stack_home(workspace.root)):
        is_over = ended.skipped and not offered.read_text()
        if ended.outcome and not is_over:
            log.info("%-15s %-16s %s", ended.dag, ended.task, ended.outcome)
        if ended.task == "open_batch" and (now := current_round(workspace.head())).has_batch_out:
            if now.number >= rounds:
                offered.write_text("")  # so that the loop rests, with no further batch open
            given = annotators.answer_round(now.number)
            log.info("%-32s Scripted annotators gave %d recorded answers.", "", given)


def _result(
    workspace: Workspace, recording: Recording, rounds: int, seconds: float
) -> dict[str, Any]:
    head = workspace.head()
    state = status(head)
    found: dict[str, Any] = (
        {"facts": find_facts(head)}
        if head.task.has_facts
        else {"titles": titles.research_objects(head).to_dicts()}
    )
    tags = state["tags"]
    if not tags:
        raise FoodkbError(
            "No round could run, as no item built from the hits has recorded answers: "
            "check that --hits and --answers hold the same sentences."
        )
    short = f" of the {rounds} asked for, as the recorded items ran out" * (len(tags) < rounds)
    labels = ", ".join(f"{number} {label}" for label, number in state["labels"].items() if number)
    lines = [
        f"Rounds run: {len(tags)}{short}, in {seconds:.0f} s. Items: {state['items']:,}. "
        f"Labels: {labels}." + f" Facts: {state['facts']:,}." * head.task.has_facts,
        f"The workspace is {workspace.root}, with the tags {', '.join(tags)}.",
        "`foodkb up` in it opens the next batch for you to label; it harvests nothing there.",
        *([_SAMPLE_NOTICE] if recording.is_sample else []),
    ]
    return {
        "workspace": str(workspace.root),
        "sample": recording.is_sample,
        "items": state["items"],
        "labels": state["labels"],
        "tags": tags,
        "seconds": round(seconds),
        **found,
        "summary": "\n".join(lines),
    }
