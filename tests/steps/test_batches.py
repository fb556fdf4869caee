"""Opening and collecting batches, against the real Label Studio."""

import threading
import time

import httpx
import jwt
import polars as pl
import pytest

from foodkb.annotation.studio import Studio
from foodkb.errors import FoodkbError
from foodkb.tables import ANSWERS, BATCHES, LABELS
from foodkb.workspace.git import git
from tests.annotators import project_of
from tests.samples import hits_file, pair, set_params

pytestmark = pytest.mark.usefixtures("studio")

SHOWN = {"item_id", "relation", "pair", "guide", "guideline"}


@pytest.fixture
def fill(foodkb, tmp_path):
    def fill(count, first=0):
        rows = [pair(number) for number in range(first, first + count)]
        foodkb("import", "hits", hits_file(tmp_path / "hits.json", rows))

    return fill


@pytest.fixture
def intercept(monkeypatch):
    """Stands between the steps and the real server: `handle(request, send)` gives each reply."""
    send = httpx.HTTPTransport.handle_request

    def install(handle):
        monkeypatch.setattr(
            httpx.HTTPTransport,
            "handle_request",
            lambda self, request: handle(request, lambda: send(self, request)),
        )

    return install


def test_second_annotator_gets_every_task_without_seeing_an_answer(
    foodkb, workspace, fill, annotators
):
    first, second, third = annotators
    fill(3)
    batch = foodkb("batch", "open")
    assert len(first.work_through(batch)) == 3
    poll = foodkb("batch", "collect")
    assert (poll["closed"], poll["new_answers"], poll["finished"]) == (False, 3, 0)

    choices = iter(["positive", "negative", "positive"])
    shown = second.work_through(batch, lambda task: next(choices))
    assert [(task["annotations"], task["predictions"]) for task in shown] == [([], [])] * 3
    assert all(task["data"].keys() == SHOWN for task in shown)
    assert third.next_task(batch) is None
    assert foodkb("batch", "collect")["closed"]
    status = foodkb("status")
    assert status["labels"] == dict(positive=2, negative=0, skip=0, conflict=1, pending=0)
    assert status["phase"] == "learning"

    answers = workspace.head().read(ANSWERS)
    assert answers["annotator"].n_unique() == 2
    assert "example.org" not in answers.write_csv()
    version = workspace.head().sha
    assert foodkb("batch", "collect")["new_answers"] == 0
    assert workspace.head().sha == version


def test_answers_that_are_no_judgement_are_counted_and_give_no_label(
    foodkb, workspace, fill, annotators
):
    first, second, _ = annotators
    fill(6)
    batch = foodkb("batch", "open")
    twice, cancelled, empty, unknown, edited, _untouched = first.tasks(batch)
    first.answer(twice, "positive")
    first.answer(twice, "negative")
    first.answer(cancelled, "negative", was_cancelled=True)
    second.answer(cancelled, "negative")
    first.answer(empty, None)
    second.answer(empty, None)
    first.answer(unknown, "maybe")
    second.change(first.answer(edited, "positive"), "negative")
    second.answer(edited, "negative")

    assert not foodkb("batch", "collect")["closed"]
    status = foodkb("status")
    assert status["labels"] == dict(positive=0, negative=0, skip=0, conflict=0, pending=6)
    assert status["answers"] == dict(cancelled=1, edited=1, empty=2, given=4, invalid=1)
    assert status["unanswered"] == 1
    assert len(annotators[2].work_through(batch, lambda task: None)) == 6  # none is left stuck

    second.answer(twice, "negative")
    foodkb("batch", "collect")
    label = workspace.head().read(LABELS).filter(item_id=twice["data"]["item_id"])
    assert label.select("label", "annotators").row(0) == ("negative", 2)


def test_answer_entered_in_anothers_name_counts_as_theirs(foodkb, fill, annotators):
    first, second, third = annotators
    fill(1)
    (task,) = first.tasks(foodkb("batch", "open"))
    for author in (first, second):
        third.answer(task, "positive", completed_by=author.id)
    assert foodkb("batch", "collect")["closed"]
    assert foodkb("status")["labels"]["positive"] == 1


def test_retry_after_lost_reply_adds_no_task(foodkb, workspace, fill, annotators, intercept):
    def lose_reply(request, send):
        reply = send()
        if request.url.path.endswith("/import"):
            raise httpx.ReadError("connection reset")
        return reply

    fill(5)
    intercept(lose_reply)
    with pytest.raises(FoodkbError, match="does not answer"):
        foodkb("batch", "open")
    assert foodkb("status")["phase"] == "sending"
    batch = foodkb("batch", "open")
    assert foodkb("batch", "open")["url"] == batch["url"]
    assert len(annotators[0].tasks(batch)) == workspace.head().count(BATCHES) == 5


def test_batch_is_open_only_once_every_task_is_listed(foodkb, fill, annotators, intercept):
    phases = []

    def import_later(request, send):
        if not request.url.path.endswith("/import"):
            return send()
        phases.append(foodkb("status")["phase"])
        threading.Timer(1.5, send).start()
        return httpx.Response(201, json={"import": 1})

    fill(4)
    intercept(import_later)
    batch = foodkb("batch", "open")
    assert len(annotators[0].tasks(batch)) == 4
    assert [*phases, foodkb("status")["phase"]] == ["sending", "annotating"]


def test_import_that_lands_after_its_retry_leaves_no_double(foodkb, fill, annotators):
    first = annotators[0]
    fill(2)
    batch = foodkb("batch", "open")
    copies = [{"data": task["data"]} for task in first.tasks(batch)]
    first.call("POST", f"projects/{project_of(batch)}/import", json=copies)
    answered = first.tasks(batch)[-1]
    first.answer(answered, "skip")
    foodkb("batch", "collect")
    assert len(first.tasks(batch)) == 2
    assert answered["id"] in [task["id"] for task in first.tasks(batch)]


def test_paging_gives_exact_counts(studio, workspace):
    with httpx.Client(timeout=60) as http:
        client = Studio(studio, workspace.id, http)
        project = client.create_project(1, workspace.task.screen)
        for count in (0, 100, 101, 200):
            client.send(
                project,
                [{"data": {"item_id": str(n), "pair": "x", "guide": "x"}} for n in range(count)],
            )
            assert len({task["id"] for task in client.tasks(project)}) == count


@pytest.mark.parametrize("status", [500, 404])
def test_failure_on_second_page_writes_nothing(
    foodkb, workspace, fill, annotators, intercept, status
):
    fill(101)
    batch = foodkb("batch", "open", "--size", 101)
    annotators[0].answer(annotators[0].tasks(batch)[0], "positive")
    version = workspace.head().sha
    intercept(
        lambda request, send: (
            httpx.Response(status) if request.url.params.get("page") == "2" else send()
        )
    )
    with pytest.raises(FoodkbError, match=f"status {status}"):
        foodkb("batch", "collect")
    assert workspace.head().sha == version


def test_personal_token_works_and_a_bad_one_is_named(foodkb, fill, annotators, monkeypatch):
    fill(1)
    foodkb("batch", "open")
    personal = annotators[2].call("POST", "token/").json()["token"]
    monkeypatch.setenv("FOODKB_LABEL_STUDIO_TOKEN", personal)
    assert foodkb("batch", "collect")["items"] == 1

    claims = jwt.decode(personal, options={"verify_signature": False})
    expired = jwt.encode(claims | {"exp": int(time.time()) - 60}, "k" * 32)
    for token, cause in ((expired, "token .* has expired"), ("0" * 40, "token .* was refused")):
        monkeypatch.setenv("FOODKB_LABEL_STUDIO_TOKEN", token)
        with pytest.raises(FoodkbError, match=cause):
            foodkb("batch", "collect")


def test_ten_items_in_batches_of_four_then_the_pool_rests(foodkb, workspace, fill, annotators):
    fill(10)
    sizes = []
    while (batch := foodkb("batch", "open", "--size", 4))["open"]:
        sizes.append(batch["items"])
        for annotator in annotators[:2]:
            annotator.work_through(batch, lambda task: "negative")
        assert foodkb("batch", "collect")["closed"]
        assert foodkb("batch", "open", "--when-due")["reason"] == "learning"
        assert "no positive training label" in foodkb("train")["reason"].replace(" or negative", "")
        assert foodkb("publish")["tag"] == f"round-{len(sizes)}"
    assert (sizes, batch["reason"]) == ([4, 4, 2], "pool exhausted")
    assert workspace.head().read(BATCHES)["item_id"].n_unique() == 10
    fill(1, first=10)
    assert foodkb("batch", "open")["items"] == 1


def test_half_answered_item_keeps_its_answer_past_the_deadline(foodkb, workspace, fill, annotators):
    first, second, _ = annotators
    fill(2)
    batch = foodkb("batch", "open")
    half = first.next_task(batch)
    first.answer(half, "positive")
    set_params(workspace, batch={"deadline_hours": 1e-6})
    assert foodkb("batch", "collect")["closed"]
    set_params(workspace, batch={"deadline_hours": 1})

    again = foodkb("batch", "open")
    assert (again["round"], again["items"]) == (2, 2)
    assert git(workspace.root, "tag").split() == ["round-1"]
    assert half["data"] not in [task["data"] for task in first.work_through(again)]
    assert len(second.work_through(again)) == 2
    assert foodkb("batch", "collect")["closed"]
    assert foodkb("status")["labels"]["positive"] == 2
    assert workspace.head().count(ANSWERS) == 4


def test_late_answers_and_corrections_are_kept(foodkb, workspace, fill, annotators):
    first, second, _ = annotators
    fill(1)
    batch = foodkb("batch", "open")
    (task,) = first.tasks(batch)
    mistake = first.answer(task, "negative")
    assert foodkb("batch", "collect", "--close")["closed"]
    second.answer(task, "positive")
    assert foodkb("batch", "open")["reason"] == "pool exhausted"
    assert foodkb("status")["labels"]["conflict"] == 1

    first.change(mistake, "positive")
    foodkb("batch", "collect")
    assert foodkb("status")["labels"]["positive"] == 1
    kept = workspace.head().read(ANSWERS).filter(pl.len().over("annotator") == 2)
    assert kept["choice"].to_list() == ["negative", "positive"]


def test_deleted_project_is_sent_again_without_what_is_finished(foodkb, fill, annotators):
    first, second, _ = annotators
    fill(3)
    batch = foodkb("batch", "open")
    done, half, _ = first.tasks(batch)
    for annotator, task in ((first, done), (second, done), (first, half)):
        annotator.answer(task, "positive")
    foodkb("batch", "collect")
    first.call("DELETE", f"projects/{project_of(batch)}/")

    again = foodkb("batch", "collect")
    assert again["url"] != batch["url"]
    assert (len(first.work_through(again)), len(second.work_through(again))) == (1, 2)
    assert foodkb("batch", "collect")["closed"]
    assert foodkb("status")["labels"]["positive"] == 3


def test_batch_outlives_the_food_list(foodkb, workspace, fill, tmp_path):
    fill(4)
    foodkb("batch", "open")
    foods = tmp_path / "foods.csv"
    foods.write_text("name,ncbi_taxonomy_id\nRice,4530\n")
    foodkb("import", "foods", foods)
    assert foodkb("status")["items"] == 4
    assert foodkb("batch", "collect")["items"] == 4


def test_unreachable_label_studio_draws_nothing(foodkb, workspace, fill, monkeypatch, dead_address):
    fill(1)
    monkeypatch.setenv("FOODKB_LABEL_STUDIO_URL", dead_address)
    with pytest.raises(FoodkbError, match="does not answer"):
        foodkb("batch", "open")
    assert workspace.head().count(BATCHES) == 0
