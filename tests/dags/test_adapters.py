import asyncio
import json
from types import SimpleNamespace

import psutil
import pytest
from airflow.sdk.exceptions import AirflowSkipException, TaskDeferred

from foodkb_batches import LAST_ITEMS_SECONDS, PATIENCE, BatchClosed, OpenBatch, WaitForAnswers
from foodkb_command import Command, StepFailed
from foodkb_steps import AnnounceItems, Harvest, RunStep

OPEN = {"closed": False, "round": 1, "items": 4, "finished": 0, "new_answers": 0}
OPEN |= {"deadline": "2030-01-01", "url": "http://127.0.0.1/projects/1"}
CLOSED = {"closed": True, "summary": "Batch 1 is closed."}
LEARNING = {"open": False, "reason": "learning", "summary": "Round 1 is being learnt from."}
OUTAGE = StepFailed("Label Studio does not answer.")


def context(learn_runs=0, task_id="score", earlier=None, **params):
    run, xcoms = SimpleNamespace(note=None), dict(earlier or {})
    instance = SimpleNamespace(
        update_dagrun_note=lambda text: setattr(run, "note", text),
        get_dr_count=lambda dag_id, states: learn_runs,
        xcom_push=lambda key, line: xcoms.update({task_id: line}),
        xcom_pull=lambda names, key: [xcoms.get(name) for name in names],
    )
    return {
        "dag_run": run,
        "ti": instance,
        "task": SimpleNamespace(task_id=task_id, get_flat_relative_ids=lambda upstream: {"train"}),
        "dag": SimpleNamespace(task_ids=["train", task_id, "publish"]),
        "params": dict.fromkeys(("size", "strategy")) | params,
    }


@pytest.fixture
def program(tmp_path, monkeypatch):
    """Puts a script in the place of `python -m foodkb`."""
    monkeypatch.chdir(tmp_path)
    return (tmp_path / "foodkb.py").write_text


@pytest.fixture
def replies(monkeypatch):
    """What the next commands will give: results, or errors to raise."""
    waiting = []

    def run(command, on_line):
        if isinstance(waiting[0], Exception):
            raise waiting.pop(0)
        return waiting.pop(0)

    monkeypatch.setattr(Command, "run", run)
    return waiting


def open_batch():
    return OpenBatch(task_id="open_batch", workspace="w", learn_dag_id="learn")


def wait(seconds=0):
    """The trigger's event, and the lines that it logged."""
    trigger, lines = BatchClosed("w", "batch collect", seconds), []

    def keep(text, *values):
        lines.append(text % values)

    trigger._log = SimpleNamespace(info=keep, warning=keep)

    async def events():
        return [event.payload async for event in trigger.run()]

    (event,) = asyncio.run(events())
    return event, lines


def test_a_step_runs_the_real_command_and_an_empty_workspace_wakes_nothing(workspace):
    given = context()
    with pytest.raises(AirflowSkipException, match="no items yet"):
        AnnounceItems(task_id="announce", workspace=str(workspace.root)).execute(given)
    assert given["dag_run"].note.startswith("- **score**: There are no items yet")


def test_a_failure_is_the_commands_own_sentence(tmp_path):
    given = context()
    with pytest.raises(StepFailed, match=r"^\S+ is not in a workspace: name one with -C") as raised:
        RunStep(task_id="score", workspace=str(tmp_path), command="score").execute(given)
    assert given["dag_run"].note == f"- **score**: Failed. {raised.value}"


def test_only_the_params_that_are_set_become_options(program):
    program("import json, sys; print(json.dumps({'open': True, 'summary': '', 'argv': sys.argv}))")
    argv = open_batch().execute(context(strategy="--two words"))["argv"]
    assert argv[1:] == [
        "-C",
        "w",
        "batch",
        "open",
        "--when-due",
        "--strategy=--two words",
        "--json",
    ]


def test_a_rerun_keeps_only_the_lines_before_its_own(replies):
    replies.append({"summary": "Scored 5 items."})
    given = context(earlier={"train": "Trained.", "score": "Failed.", "publish": "Stale."})
    RunStep(task_id="score", workspace="w", command="score").execute(given)
    assert given["dag_run"].note == "Trained.\n- **score**: Scored 5 items."


def test_a_large_result_and_a_long_log_do_not_block_each_other(program):
    program("import sys; print([0] * 99_999); sys.stderr.write('line\\n' * 99_999)")
    lines = []
    assert len(Command("w", []).run(lines.append)) == len(lines) == 99_999


def test_ending_a_command_ends_its_children_and_names_the_signal(program):
    program(
        "import subprocess, sys\n"
        "child = subprocess.Popen(['sleep', '600'])\n"
        "print(child.pid, file=sys.stderr, flush=True)\n"
        "child.wait()"
    )
    command, children = Command("w", []), []

    def end(pid):
        children.append(psutil.Process(int(pid)))
        command.end()

    # The child holds the log's pipe, so `run` returns only once it is gone.
    with pytest.raises(StepFailed, match=r"SIGKILL.*memory"):
        command.run(end)
    assert len(children) == 1


def test_harvest_is_skipped_with_the_reason_when_it_is_off(monkeypatch, replies):
    monkeypatch.setenv("FOODKB_HARVEST_OFF", "This is a demo.")
    with pytest.raises(AirflowSkipException, match="This is a demo"):
        Harvest(task_id="fetch", workspace="w").execute(context(budget=None))


def test_no_batch_opens_while_learn_is_running(replies):
    replies.append(LEARNING)
    with pytest.raises(AirflowSkipException, match="will wake this DAG"):
        open_batch().execute(context(learn_runs=1))


def test_a_closed_batch_that_nobody_learns_from_goes_on_to_wake_learn(replies):
    replies.append(LEARNING)
    assert open_batch().execute(context(learn_runs=0)) == LEARNING


def test_an_operators_choices_wait_until_learn_has_finished(replies):
    replies.append(LEARNING)
    with pytest.raises(TaskDeferred) as deferred:
        open_batch().execute(context(learn_runs=1, size=20))
    assert deferred.value.method_name == "execute"


def test_the_wait_is_deferred_to_a_trigger_that_can_be_stored(monkeypatch):
    monkeypatch.setenv("FOODKB_POLL_SECONDS", "7")
    with pytest.raises(TaskDeferred) as deferred:
        WaitForAnswers(task_id="wait", workspace="w").execute(context())
    path, settings = deferred.value.trigger.serialize()
    assert path == "foodkb_batches.BatchClosed"
    assert BatchClosed(**json.loads(json.dumps(settings))).seconds == 7


def test_the_wait_logs_progress_only_when_it_changes(replies):
    replies += [OPEN, OPEN, OPEN | {"finished": 3}, OPEN | {"finished": 3}, CLOSED]
    event, lines = wait()
    assert event == CLOSED
    assert len(lines) == 2
    assert "3 of 4 items" in lines[1]


def test_polls_come_sooner_once_the_batch_is_nearly_finished(replies, monkeypatch):
    async def sleep(seconds):
        pauses.append(seconds)

    pauses = []
    monkeypatch.setattr(asyncio, "sleep", sleep)
    replies += [OPEN | {"items": 100}, OPEN | {"items": 100, "finished": 95}, CLOSED]
    wait(seconds=30)
    assert pauses[1:] == [30, LAST_ITEMS_SECONDS]


def test_the_wait_rides_out_short_outages(replies):
    replies += [*[OUTAGE] * (PATIENCE - 1), OPEN, *[OUTAGE] * (PATIENCE - 1), CLOSED]
    assert wait()[0] == CLOSED


def test_a_lasting_outage_fails_the_wait_with_its_cause(replies):
    replies += [OUTAGE] * PATIENCE
    with pytest.raises(StepFailed, match="Label Studio does not answer"):
        WaitForAnswers(task_id="wait", workspace="w").finish(context(), wait()[0])
