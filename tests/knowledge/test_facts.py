import polars as pl
import pytest

from foodkb.knowledge.facts import build_evidence, build_facts
from foodkb.knowledge.threshold import publishing_threshold
from foodkb.literature.lexicon import starter_lists
from foodkb.relations.label_files import read_labels
from tests.samples import label_file, pair


def facts_of(tmp_path, rows, labels, scores, threshold=0.8):
    items = read_labels(label_file(tmp_path / "pairs.csv", rows)).items
    labelled = items.select("item_id", label=pl.Series(labels, dtype=pl.String)).drop_nulls()
    scored = items.select("item_id", score=pl.Series(scores, dtype=pl.Float32))
    evidence = build_evidence(items.lazy(), labelled, scored, threshold)
    return build_facts(evidence, items.lazy(), starter_lists()["foods"])


def test_peoples_labels_beat_the_model(tmp_path):
    labels = ["positive", "negative", "skip", "conflict", "pending", None, None]
    facts = facts_of(tmp_path, [pair(n) for n in range(7)], labels, [0.1, 1, 1, 1, 0.9, 0.8, 0.7])
    assert dict(facts.select("chemical", "tier").rows()) == {
        "chemical0": "annotated",
        "chemical4": "predicted",
        "chemical5": "predicted",
    }


def test_confidence_grows_with_papers_and_not_with_sentences(tmp_path):
    def confidence(*others):
        rows = [pair(0), *(pair(0, **changes) for changes in others)]
        return facts_of(tmp_path, rows, [None] * len(rows), [0.9] * len(rows))["confidence"].item()

    papers = [{"pmid": n, "sentence": f"Study {n}: apple has chemical0."} for n in range(1, 30)]
    assert confidence() == confidence({"pmid": 1}) == confidence({"sentence": "apple chemical0"})
    assert confidence() < confidence(papers[0]) < confidence(*papers[1:]) < confidence(*papers) < 1


def test_negative_sentence_does_not_cancel_another_papers_support(tmp_path):
    rows = [pair(0), pair(0, pmid=1, sentence="No apple was tested for chemical0.")]
    assert facts_of(tmp_path, rows, ["positive", "negative"], [0.5, 0.5])["papers"].item() == 1


@pytest.mark.parametrize(
    ("labels", "taken"),
    [
        (["positive"] * 18, None),  # 0.05 ** (1 / 18) is just under 0.85
        (["positive"] * 19 + ["negative"] * 9, 19),
        (["positive", "skip"] * 30, None),
        (["positive"] * 40 + ["negative"] + ["positive"] * 20 + ["negative"] * 30, 64),
    ],
)
def test_threshold_is_the_lowest_whose_precision_is_shown(labels, taken):
    scores = [1 - place / 128 for place in range(len(labels))]
    threshold = publishing_threshold(pl.DataFrame({"label": labels, "score": scores}), 0.85)
    assert threshold == (taken and scores[taken - 1])
