"""Conflicts, rejected mentions and the guideline, against the real Label Studio."""

import pytest

from foodkb.tables import ANSWERS
from tests.samples import hits_file, pair, set_params

pytestmark = pytest.mark.usefixtures("studio")


def labels(foodkb):
    return {label: count for label, count in foodkb("status")["labels"].items() if count}


def test_conflict_is_reviewed_until_a_majority_settles_it(foodkb, workspace, annotators, tmp_path):
    first, second, third = annotators
    foodkb("import", "hits", hits_file(tmp_path / "hits.json", [pair(1), pair(2)]))
    batch = foodkb("batch", "open")
    first.work_through(batch, lambda task: "positive")
    mistakes = [second.answer(task, "skip:food") for task in second.tasks(batch)]
    poll = foodkb("batch", "collect")
    assert poll["closed"]  # the round does not wait for the review
    review = {"url": poll["review_url"]}

    second.change(mistakes[1], "positive")
    foodkb("batch", "collect")
    (shown,) = first.work_through(review, lambda task: "positive")  # which settles nothing
    assert "Earlier answers: positive; skip (wrong food)" in shown["data"]["pair"]
    assert "annotator" not in str(shown["data"]).lower()
    assert third.next_task(review) is None
    assert foodkb("batch", "collect")["review_url"] == review["url"]
    assert first.next_task(review) is None

    assert len(third.work_through(review, lambda task: "positive")) == 1
    assert foodkb("batch", "collect")["review_url"] is None
    assert second.next_task(review) is None
    assert labels(foodkb) == {"positive": 2}
    answers = workspace.head().read(ANSWERS)
    assert (answers["review"].sum(), set(answers["guideline"])) == (2, {1})

    set_params(workspace, labels={"consensus": "strict"})
    assert foodkb("batch", "collect")["review_url"] is None
    assert labels(foodkb) == {"positive": 1, "conflict": 1}


@pytest.mark.parametrize(("answer", "left"), [("skip:food", 0), ("skip", 2)])
def test_mention_that_both_reject_gives_no_further_item(foodkb, annotators, tmp_path, answer, left):
    rows = [pair(1, sentence="The carrot leaf and root are rich in chemical1.")]
    foodkb("import", "hits", hits_file(tmp_path / "hits.json", rows))
    batch = foodkb("batch", "open", "--size", 1)
    for annotator in annotators[:2]:
        annotator.work_through(batch, lambda task: answer)
    foodkb("batch", "collect")
    assert foodkb("batch", "open").get("items", 0) == left
