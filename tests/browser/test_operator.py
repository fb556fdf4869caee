"""An operator in the Airflow UI. One test, as starting the services is most of its cost."""

from contextlib import contextmanager

import httpx
import pytest
from playwright.sync_api import expect

from foodkb.literature.tables import FOODS
from foodkb.stack import local
from foodkb.stack.airflow_api import AirflowApi
from foodkb.stack.home import stack_home
from foodkb.steps import titles
from foodkb.steps.create import create_workspace
from foodkb.steps.rounds import current_round
from foodkb.steps.scores import promoted_id
from tests.samples import hits_file, label_file, labelled, pair
from tests.waiting import until

pytestmark = pytest.mark.browser

SENTENCE = "The garlic <b>is</b> rich in chemical2 & <img src=x onerror=alert(1)>."


@pytest.fixture
def first_model(foodkb, tmp_path):
    """Two rounds have been learnt, and there are items for a third."""
    models = []
    for rows in ([pair(2, "positive", sentence=SENTENCE), pair(1, "negative")], labelled([4, 5])):
        foodkb("import", "labels", label_file(tmp_path / "labels.csv", rows))
        models.append(foodkb("train")["model_id"])
        foodkb("publish")
    foodkb("import", "hits", hits_file(tmp_path / "hits.json", labelled(range(10, 20))))
    return models[0]


@pytest.fixture
def guest(tmp_path):
    guest = create_workspace(tmp_path / "titles", "titles", "paper")
    (tmp_path / "titles.txt").write_text("Yield of rye in Wales\n")
    titles.import_titles(guest, [tmp_path / "titles.txt"])
    return guest


@pytest.fixture
def airflow(workspace, guest, first_model, studio, monkeypatch):
    monkeypatch.setenv("FOODKB_HARVEST_OFF", "The pool is imported.")
    yield local.up(workspace.root, guest.root)["airflow"]
    local.down(workspace.root)


@contextmanager
def triggering(page, control):
    """From the foodkb page to a DAG's form, which is sent when the block ends."""
    page.frame_locator("iframe").get_by_role("link", name=control).click()
    page.wait_for_url("**/dags/*")
    page.wait_for_load_state("networkidle")
    page.get_by_test_id("trigger-dag-button").click()
    page.wait_for_load_state("networkidle")
    yield page.get_by_role("dialog")
    with page.expect_response(lambda reply: reply.request.method == "POST") as sent:
        page.get_by_test_id("trigger-dag-submit").click()
    assert sent.value.ok, sent.value.text()


def test_the_operator_reads_the_page_adds_a_food_and_rolls_back(
    workspace, guest, first_model, airflow, new_page, photograph
):
    url, api = airflow["url"], AirflowApi(stack_home(workspace.root))
    for route in ("relations/", "titles/", "relations/search?food=garlic", "docs", "openapi.json"):
        reply = httpx.get(f"{url}/foodkb/{route}", trust_env=False, follow_redirects=True)
        assert reply.status_code == 401

    page = new_page(url)
    page.goto(url)
    page.fill("[name=username]", airflow["user"])
    page.fill("[name=password]", airflow["password"])
    page.keyboard.press("Enter")
    frame, overview = page.frame_locator("iframe"), f"{url}/plugin/foodkb"
    for each in (workspace, guest):
        until(lambda each=each: current_round(each.head()).phase == "annotating")

    page.get_by_role("link", name="foodkb titles").click()
    expect(frame.locator("#batch")).to_contain_text("0 of 1 items finished")
    page.goto(overview)
    expect(frame.locator("#now")).to_contain_text("Round 3 has waited for annotators since")
    with page.context.expect_event("request", lambda request: "/projects/" in request.url):
        frame.get_by_role("link", name="Open batch 3 in Label Studio").click()
    frame.get_by_role("link", name="Search facts").click()
    frame.get_by_label("Food").fill("GARLIC")
    frame.get_by_role("button", name="Search").click()
    expect(frame.locator("section.annotated")).to_have_count(1)
    expect(frame.locator("section.annotated")).to_contain_text(SENTENCE)

    page.goto(overview)
    with triggering(page, "Add foods") as form:
        form.locator("textarea").first.fill("sorrel; 41241; Rumex acetosa\n")
    until(lambda: "sorrel" in workspace.head().read(FOODS)["name"])

    page.goto(overview)
    with triggering(page, "Roll back or release") as form:
        expect(form).to_contain_text("roll_back")
    (task,) = until(lambda: [t for t in api.latest_tasks() if t["state"] == "awaiting_input"])
    run = f"{url}/dags/roll_back/runs/{task['dag_run_id']}"
    page.goto(f"{run}/tasks/choose_model/required_actions")
    choice = page.get_by_role("button", name=first_model[:8])
    expect(choice).to_be_visible()
    photograph(page, "roll-back")
    choice.click()
    until(lambda: promoted_id(workspace.head()) == first_model)

    page.goto(overview)
    expect(frame.locator("#now")).to_contain_text(f"Model {first_model} is held by a rollback")
    with triggering(page, "Close the batch early") as form:
        expect(form).to_contain_text("close_batch")
    until(lambda: not current_round(workspace.head()).has_batch_out)
    assert [api.outcome(task) for task in api.latest_tasks() if task["state"] == "failed"] == []
