"""Good files, damaged at random: each reader gives a result or a plain error, and nothing else."""

import copy
import csv
import io
import json
import os
import random
from collections import Counter

import pytest

from foodkb.errors import FoodkbError
from foodkb.literature.hit_files import read_hits
from foodkb.literature.hits import hit_table
from foodkb.literature.lexicon import read_foods, read_parts, starter_lists
from foodkb.relations.label_files import read_labels
from foodkb.relations.pairs import build_pairs
from foodkb.relations.screen import SCREEN
from tests.made_up_hits import hit, paper
from tests.relations.test_label_files import PLAIN, PUBLISHED

TRIALS = int(os.environ.get("FOODKB_FUZZ_TRIALS") or 60)
LISTS = tuple(starter_lists().values())
ODD_VALUES = [
    None,
    True,
    -1,
    10**30,
    1e308,
    "",
    " ",
    "\x00",
    "🥕",
    "0|0||",
    "(",
    "\\",
    [],
    [[]],
    {},
]
ODD_VALUES += ["'\\ud800'", "0001-01-01T00:00+23:00", "9" * 5000, "1e999"]
ODD_TEXT = [*'",;\t\n\r \x00\\()[]{}|-9é', "\\ud800", "NaN", "Total"]
ANSWER = {"completed_by": 1, "result": SCREEN.write("skip"), "updated_at": "2024-03-01T09:30:00Z"}
JUDGED = {"annotator": "a", "label": "skip", "seconds": 2, "answered_at": "2024-03-01"}


def pairs(path):
    return build_pairs(hit_table(read_hits(path), "import"), *LISTS)


SAMPLES = {
    "foods.csv": (lambda path: read_foods([path]), [{"name": "pea", "taxon": 3888}]),
    "foods.json": (lambda path: read_foods([path]), [{"name": "pea", "taxon": 3888}]),
    "parts.csv": (lambda path: read_parts([path]), [{"part": "skin", "synonyms": "peel, rind"}]),
    "hits.json": (pairs, [hit("An apple skin contains quercetin.") | {"score": 1, "pmcid": None}]),
    "bioc.json": (pairs, {"PubTator3": [paper(5, abstract="It is. An apple has quercetin.")]}),
    "labels.csv": (read_labels, [PLAIN | JUDGED]),
    "published.csv": (read_labels, [PUBLISHED | JUDGED]),
    "export.json": (read_labels, [{"data": PLAIN, "annotations": [ANSWER | {"lead_time": 2}]}]),
}


def places(value):
    for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
        yield value, key
        if isinstance(inner, dict | list):
            yield from places(inner)


def damaged(name, sample, rng):
    """With one value swapped for an odd one, or with a few characters swapped."""
    sample, swaps_a_value = copy.deepcopy(sample), rng.random() < 0.5
    if swaps_a_value:
        holder, key = rng.choice(list(places(sample if name.endswith("json") else sample[0])))
        holder[key] = rng.choice(ODD_VALUES)
    text = json.dumps(sample)
    if name.endswith("csv"):
        csv.writer(table := io.StringIO()).writerows([sample[0], sample[0].values()])
        text = table.getvalue()
    for _ in range(0 if swaps_a_value else rng.randint(1, 3)):
        at = rng.randrange(len(text))
        text = text[:at] + rng.choice(ODD_TEXT) + text[at + rng.randrange(3) :]
    return text


@pytest.mark.parametrize("name", SAMPLES)
def test_a_damaged_file_is_read_or_refused_in_one_line_that_names_it(tmp_path, name):
    (read, sample), rng, outcomes = SAMPLES[name], random.Random(0), Counter()
    for _ in range(TRIALS):
        (tmp_path / name).write_text(damaged(name, sample, rng), encoding="utf-8")
        try:
            read(tmp_path / name)
        except FoodkbError as error:
            outcome = "refused" if name in str(error) and "\n" not in str(error) else str(error)
        else:
            outcome = "read"
        outcomes[outcome[:200]] += 1
    assert set(outcomes) == {"read", "refused"}
