from collections import Counter
from importlib.resources import files

from foodkb.annotation.consensus import consensus
from foodkb.literature.hit_files import read_hits
from foodkb.literature.hits import hit_table
from foodkb.literature.lexicon import starter_lists
from foodkb.relations.label_files import read_labels
from foodkb.relations.pairs import build_pairs

SAMPLE = files("foodkb.demo") / "sample"


def test_the_scripted_answers_cover_exactly_the_samples_pairs():
    hits = hit_table(read_hits(SAMPLE / "hits.json"), "import")
    pairs, _ = build_pairs(hits, *starter_lists().values())
    script = read_labels(SAMPLE / "answers.tsv")

    assert hits["pmid"].min() > 900_000_000
    assert sorted(script.answers.select("item_id", "annotator").rows()) == sorted(
        (item, f"import:model-{name}") for item in pairs["item_id"] for name in "ab"
    )
    labels = Counter(consensus(script.items, script.answers)["label"])
    assert labels == {"positive": 100, "negative": 70, "skip": 5, "conflict": 5}
