from datetime import UTC, datetime

import polars as pl
import pytest

from foodkb.annotation.agreement import alpha
from foodkb.annotation.answers import pseudonym
from foodkb.annotation.consensus import consensus
from foodkb.tables import ANSWERS

CHOICE = {"+": "positive", "-": "negative", "s": "skip"}


def answers(*items):
    """Each item as "a+ b-": annotator a said positive, and then b negative."""
    rows = [
        {
            "item_id": str(item),
            "annotator": word[0],
            "status": "given",
            "choice": CHOICE[word[1]],
            "answered_at": datetime(2024, 1, day, tzinfo=UTC),
        }
        for item, words in enumerate(items)
        for day, word in enumerate(words.split(), 1)
    ]
    return pl.DataFrame(rows, ANSWERS.schema())


@pytest.mark.parametrize(
    ("given", "label"),
    [
        ("", "pending"),
        ("a+", "pending"),
        ("a+ a+", "pending"),
        ("a+ b+", "positive"),
        ("as bs", "skip"),
        ("a+ b-", "conflict"),
        ("a+ bs", "conflict"),
        ("a+ b- a-", "negative"),
        ("a+ b- c-", "negative"),
        ("a+ b- cs", "conflict"),
        ("a+ b+ c- d-", "conflict"),
    ],
)
def test_label_needs_two_annotators_whose_latest_answers_agree(given, label):
    for rows in (answers(given), answers(given).reverse()):
        assert consensus(pl.DataFrame({"item_id": ["0"]}), rows)["label"].item() == label


def test_alpha_by_hand():
    # Coincidences: 8 values (5 positive, 3 negative), of which 2 disagree. 1 - 2 / (30 / 7).
    assert alpha(answers("a+ b+", "a+ b+", "a- b-", "a+ b-", "a+")) == pytest.approx(8 / 15, 1e-5)
    assert alpha(answers("a+ b+", "a- b- c-")) == 1
    assert alpha(answers("a+ b+")) is None


def test_pseudonym_follows_the_address_within_a_workspace():
    assert pseudonym("A@example.org", "one") == pseudonym("a@example.org", "one")
    assert pseudonym("a@example.org", "one") != pseudonym("a@example.org", "two")
