from datetime import UTC, datetime

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from foodkb.annotation.agreement import alpha, alpha_by, confusion
from foodkb.annotation.answers import pseudonym
from foodkb.annotation.consensus import consensus
from foodkb.tables import ANSWERS

CHOICE = {"+": "positive", "-": "negative", "s": "skip"}


def answers(*items):
    """Each item as "a+ b-": annotator a said positive, then b negative.

    A capital is an answer in review, and what follows the sign is its detail.
    """
    rows = [
        {
            "item_id": str(item),
            "annotator": word[0].lower(),
            "review": word[0].isupper(),
            "round": item // 2,
            "detail": word[2:] or None,
            "status": "given",
            "choice": CHOICE[word[1]],
            "answered_at": datetime(2024, 1, day, tzinfo=UTC),
        }
        for item, words in enumerate(items)
        for day, word in enumerate(words.split(), 1)
    ]
    return pl.DataFrame(rows, ANSWERS.schema())


def outcome(rows, rule="majority"):
    return consensus(pl.DataFrame({"item_id": ["0"]}), rows, rule).select("label", "detail").row(0)


@pytest.mark.parametrize(
    ("words", "label"),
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
def test_label_needs_two_annotators_whose_latest_answers_agree(words, label):
    assert outcome(answers(words))[0] == outcome(answers(words).reverse())[0] == label


@pytest.mark.parametrize(
    ("words", "majority", "strict"),
    [
        ("a+ b- C-", "negative", "conflict"),
        ("a+ b- A-", "negative", "conflict"),
        ("a+ b- A+", "conflict", "conflict"),
        ("a+ b+ c-", "positive", "conflict"),
        ("a+ b- a-", "negative", "negative"),
    ],
)
def test_the_papers_strict_rule_takes_no_review_and_no_dissent(words, majority, strict):
    assert [outcome(answers(words), rule)[0] for rule in ("majority", "strict")] == [
        majority,
        strict,
    ]


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("asfood bsfood", ("skip", "food")),
        ("asfood bspart", ("skip", None)),
        ("asfood bs", ("skip", None)),
        ("asfood bspart csfood", ("skip", "food")),
        ("asfood bsfood c+ d+", ("conflict", None)),
        ("a+0-4 b+0-4", ("positive", "0-4")),
        ("a+0-4 b+0-5", ("conflict", None)),
        ("a+0-4 b+0-5 C+0-5", ("positive", "0-5")),
    ],
)
def test_skips_agree_whatever_their_reason_and_spans_only_when_equal(words, expected):
    assert outcome(answers(words)) == expected


WORD = st.builds(str.__add__, st.sampled_from("abcdAB"), st.sampled_from(["+", "-", "s", "sfood"]))


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(WORD, max_size=8))
def test_a_label_is_the_choice_of_most_people_and_at_least_two(words):
    last = list({word[0].lower(): CHOICE[word[1]] for word in words}.values())
    winners = [choice for choice in last if last.count(choice) > max(1, len(last) / 2)]
    expected = "pending" if len(last) < 2 else next(iter(winners), "conflict")
    assert outcome(answers(" ".join(words)))[0] == expected


def test_alpha_by_hand():
    # Coincidences: 8 values (5 positive, 3 negative), of which 2 disagree. 1 - 2 / (30 / 7).
    assert alpha(answers("a+ b+", "a+ b+", "a- b-", "a+ b-", "a+")) == pytest.approx(8 / 15, 1e-5)
    assert alpha(answers("a+ b+", "a- b- c-")) == 1
    assert alpha(answers("a+ b+")) is None


def test_agreement_by_round_and_annotator_leaves_the_review_out():
    rows = answers("a+ b+", "a- b-", "a+ c- C+", "as cs")
    by_round = alpha_by(rows, "round").select("round", "items", "alpha").rows()
    assert by_round == [(0, 2, 1), (1, 2, pytest.approx(0.4))]
    by_annotator = dict(alpha_by(rows, "annotator").select("annotator", "alpha").rows())
    assert by_annotator == {"a": alpha(rows), "b": 1, "c": pytest.approx(0.4)}
    assert sorted(confusion(rows).rows()) == [
        ("negative", "negative", 1),
        ("negative", "positive", 1),
        ("positive", "positive", 1),
        ("skip", "skip", 1),
    ]


def test_pseudonym_follows_the_address_within_a_workspace():
    assert pseudonym("A@example.org", "one") == pseudonym("a@example.org", "one")
    assert pseudonym("a@example.org", "one") != pseudonym("a@example.org", "two")
