import csv
import json
from collections import Counter
from datetime import UTC, datetime
from itertools import product

import httpx
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from foodkb.annotation.consensus import consensus
from foodkb.errors import FoodkbError
from foodkb.literature.hit_files import read_hits
from foodkb.literature.hits import hit_table
from foodkb.literature.lexicon import starter_lists
from foodkb.relations.label_files import read_labels
from foodkb.relations.pairs import build_pairs
from foodkb.relations.screen import SCREEN
from foodkb.relations.stated import find_spans
from tests import samples
from tests.made_up_hits import hit

SENTENCE = "The apple leaves contain quercetin."
PLAIN = {
    "pmid": "900000001",
    "sentence": SENTENCE,
    "food": "Apple",
    "food_id": "3750",
    "part": "leaf",
    "chemical": "quercetin",
    "chemical_id": "D011794",
}
PUBLISHED = {
    "head": "CandidateEntity(type='organism_with_part', name='Malus - leaf', "
    "synonyms=['Malus pumila - leaf'], other_db_ids={'NCBI_taxonomy': ['3750']})",
    "tail": "CandidateEntity(name='quercetin', synonyms=[], other_db_ids={'MESH': 'D011794'})",
    "pmid": "900000001",
    "premise": SENTENCE,
    "hypothesis_string": "apple - leaf contains quercetin",
}


@pytest.fixture
def read(tmp_path):
    def read_rows(*rows, name="labels.tsv"):
        with (tmp_path / name).open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, rows[0], delimiter="\t")
            writer.writeheader()
            writer.writerows(rows)
        return read_labels(tmp_path / name)

    return read_rows


def labels(file):
    return Counter(consensus(file.items, file.answers)["label"])


@pytest.mark.parametrize(
    ("name", "counts"),
    [
        ("paper/train_pool", {"positive": 453, "negative": 547}),
        ("paper/val", {"positive": 116, "negative": 184}),
        ("paper/test", {"positive": 129, "negative": 171}),
        ("atlas/train_pool", {"positive": 1899, "negative": 2221}),
        ("atlas/val", {"positive": 295, "negative": 530}),
        ("exports/round1", {"positive": 499, "negative": 865, "skip": 124, "conflict": 431}),
        (
            "exports/val",  # 1,279 items under 1,223 task numbers
            {"positive": 295, "negative": 530, "skip": 91, "conflict": 360, "pending": 3},
        ),
    ],
)
def test_a_published_file_gives_its_labels_and_every_span(real_data, name, counts):
    file = read_labels(real_data / f"relations/{name}.tsv")
    assert labels(file) == counts
    for role in ("food", "part", "chemical"):
        assert file.items.drop_nulls(role)[f"{role}_spans"].list.len().min() >= 1


@pytest.mark.parametrize(
    "row",
    [
        PLAIN,
        PUBLISHED,
        PLAIN | {"pmid": "PMID:900000001", "food_id": "3750.0", "chemical_id": "mesh:d011794"},
        PLAIN | {"part": " Leaves", "food_id": "NCBITaxon:3750"},
        PLAIN | {"food": "Ａｐｐｌｅ.", "chemical": "quercetin\x00"},
    ],
)
def test_an_imported_pair_is_the_pair_built_from_hits(read, row):
    built, _ = build_pairs(hit_table([hit(SENTENCE)], "import"), *starter_lists().values())
    assert read(row | {"section": "abstract"}).items.equals(built.filter(part="leaf"))


def test_a_file_without_labels_keeps_its_own_rows_and_columns(read):
    rows = [{"My note": note} | PLAIN | {"part": part} for note, part in (("b", ""), ("a", "leaf"))]
    file = read(*rows, rows[0])
    assert file.answers.is_empty()
    assert file.rows.drop("item_id").to_dicts() == [*rows, rows[0]]
    assert file.rows["item_id"].to_list() == file.items["item_id"].gather([0, 1, 0]).to_list()


def test_labels_come_in_either_vocabulary_and_any_case(read):
    typed = ["Positive", " entails", "NEGATIVE", "Does not entail", "does_not_entail", "Skip"]
    file = read(*(PLAIN | {"pmid": n + 1, "label": label} for n, label in enumerate(typed)))
    assert file.answers["choice"].to_list() == ["positive"] * 2 + ["negative"] * 3 + ["skip"]
    assert file.answers.select("annotator", "status").unique().rows() == [
        ("import:finished", "finished")
    ]


def test_the_same_answers_have_the_same_ids_in_any_file_and_order(read):
    rows = [PLAIN | {"annotator": name, "label": "positive"} for name in ("ann", "10")]
    again = [rows[1] | {"annotator": "10.0"}, rows[0] | {"annotator": "Ann"}, rows[0]]
    first, second = read(*rows).answers, read(*again, name="other.tsv").answers
    assert sorted(first["answer_id"]) == sorted(second["answer_id"])
    assert first["annotator"].to_list() == ["import:ann", "import:10"]


def test_an_email_address_is_kept_nowhere(read):
    row = PLAIN | {"annotator": "Ann@example.org, 3", "label": "skip", "by": "bo@example.org"}
    kept = read(row).answers.write_json()
    assert "@" not in kept
    assert "example" not in kept


def test_an_annotators_last_undated_answer_counts(read):
    typed = [("a", "positive"), ("a", "negative"), ("b", "positive"), ("a", "positive")]
    file = read(*(PLAIN | {"annotator": who, "label": label} for who, label in typed))
    assert labels(file) == {"positive": 1}


def test_an_export_keeps_when_and_how_long(read):
    times = {"created_at": "2024-03-01T08:00Z", "updated_at": "2024-03-01 10:30+01:00"}
    file = read(PUBLISHED | times | {"annotator": "1", "answer": "Skip", "lead_time": "2,5"})
    assert file.answers.select("status", "answered_at", "seconds").rows() == [
        ("given", datetime(2024, 3, 1, 9, 30, tzinfo=UTC), 2.5)
    ]


def test_what_programs_write_for_a_missing_value_is_missing(read):
    row = PLAIN | {"part": "NA", "annotator": "a", "label": "skip", "seconds": "NaN"}
    file = read(row | {"answered_at": "null"})
    assert file.items["part"].to_list() == [None]
    assert file.answers.select("answered_at", "seconds").rows() == [(None, None)]


def test_export_rows_without_an_answer_are_pending_items(read):
    untouched = PLAIN | {"annotator": "", "label": ""}
    file = read(untouched, untouched | {"pmid": "2", "annotator": "a"})
    assert labels(file) == {"pending": 2}
    assert file.answers.select("status", "choice").rows() == [("empty", None)]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"label": "maybe"}, "row 3: the label 'maybe' must be positive, negative or skip"),
        ({"label": ""}, "row 3: the label is empty"),
        ({"label": "negative"}, "rows 2, 3: one item has different labels"),
        ({"pmid": "PMC12"}, "row 3: 'PMC12' is not a PMID"),
        ({"chemical_id": "CHEBI:16243"}, "row 3: 'CHEBI:16243' is not a MeSH id"),
        ({"sentence": " "}, "row 3: the sentence is empty"),
        ({"sentence": "x" * 5001}, "row 3: the sentence is longer than 5,000"),
    ],
)
def test_a_bad_row_is_named(read, change, message):
    good = PLAIN | {"label": "positive"}
    with pytest.raises(FoodkbError, match=f"labels.tsv, {message}"):
        read(good, good | change)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"annotator": ""}, "the annotator is empty"),
        ({"answered_at": "01/02/2024"}, "the time '01/02/2024' must read like"),
        ({"seconds": "long"}, "must be a number of seconds"),
    ],
)
def test_a_bad_answer_is_named(read, change, message):
    with pytest.raises(FoodkbError, match=f"row 2: .*{message}"):
        read(PLAIN | {"annotator": "a", "label": "skip"} | change)


def test_a_file_with_no_rows_or_without_a_column_is_refused(read):
    with pytest.raises(FoodkbError, match="no rows"):
        read(dict.fromkeys(PLAIN, ""))
    with pytest.raises(FoodkbError, match="no column food_id"):
        read({name: cell for name, cell in PLAIN.items() if name != "food_id"})


@pytest.mark.parametrize(
    "head",
    [
        "E(name=open({marker!r}, 'w').name, other_db_ids=dict(NCBI_taxonomy='1'))",
        "E(name='fig', other_db_ids={{'NCBI_taxonomy': ['1', '2']}})",
        "apple",
        "(" * 5000,
        "-" * 50_000 + "1",
    ],
    ids=["code", "two ids", "no call", "nested", "deep"],
)
def test_a_head_is_parsed_and_never_run(read, tmp_path, head):
    with pytest.raises(FoodkbError, match="row 2: the head is not a CandidateEntity"):
        read(PUBLISHED | {"head": head.format(marker=str(tmp_path / "ran"))})
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("sentence", "names", "found"),
    [
        ("Pineapple, APPLES and an apple", ["apple"], [(11, 17), (25, 30)]),
        ("Only pineapple", ["apple"], [(9, 14)]),
        ("🥕 (+)-catechin", ["catechin", "(+)-catechin", ""], [(2, 14)]),
        ("Nothing", ["apple"], []),
    ],
)
def test_names_are_found_as_whole_words_where_they_can_be(sentence, names, found):
    assert [(span["start"], span["end"]) for span in find_spans(sentence, names)] == found


def test_a_name_that_the_sentence_lacks_is_kept_without_a_span(read):
    items = read(PLAIN | {"food": "Malus"}).items
    assert items.select("food", pl.col("food_spans").list.len()).rows() == [("Malus", 0)]


def test_label_studios_own_exports_give_the_same_answers(studio_server, annotators, tmp_path):
    config = """<View><Text name="text" value="$sentence"/><Choices name="answer" toName="text">
    <Choice value="Entails"/><Choice value="Does not entail"/></Choices></View>"""
    headers = {"Authorization": f"Token {studio_server.token}"}
    with httpx.Client(base_url=f"{studio_server.url}/api", headers=headers, timeout=60) as http:
        made = http.post("/projects/", json={"title": "Theirs", "label_config": config})
        project = f"/projects/{made.raise_for_status().json()['id']}"
        rows = [PLAIN | {"pmid": number} for number in (1, 2, 3, 4)]
        sent = http.post(f"{project}/import", json=rows, params={"return_task_ids": True})
        agreed, disputed, cancelled, _ = ({"id": task} for task in sent.json()["task_ids"])
        for task, who, choice in (
            (agreed, 0, "Entails"),
            (agreed, 1, "Entails"),
            (disputed, 0, "Entails"),
            (disputed, 1, "Does not entail"),
            (cancelled, 0, "Entails"),
        ):
            region = {"from_name": "answer", "to_name": "text", "type": "choices"}
            annotators[who].answer(task, None, result=[region | {"value": {"choices": [choice]}}])
        annotators[1].answer(cancelled, None, was_cancelled=True)

        files = []
        for form, name in (("JSON", "a.json"), ("JSON_MIN", "b.json"), ("CSV", "c.csv")):
            query = {"exportType": form, "download_all_tasks": True}
            (tmp_path / name).write_bytes(http.get(f"{project}/export", params=query).content)
            files.append(read_labels(tmp_path / name))
        http.delete(f"{project}/").raise_for_status()

    for file in files:
        assert labels(file) == {"positive": 1, "conflict": 1, "pending": 2}
    ids = {frozenset(file.answers.filter(status="given")["answer_id"]) for file in files}
    assert [len(each) for each in ids] == [5]


def test_an_exported_answer_that_was_cancelled_or_edited_by_another_never_counts(tmp_path):
    answer = {"completed_by": {"id": 1}, "result": SCREEN.write("positive")}
    changes = [{"updated_by": 1}, {"updated_by": 2}, {"was_cancelled": True}]
    task = {"data": PLAIN, "annotations": [answer | change for change in changes]}
    (tmp_path / "export.json").write_text(json.dumps([task]))
    statuses = read_labels(tmp_path / "export.json").answers["status"]
    assert statuses.to_list() == ["given", "edited", "cancelled"]


def test_an_export_of_one_of_our_batches_points_to_collect(read):
    with pytest.raises(FoodkbError, match="foodkb batch collect"):
        read({"item_id": "a1", "relation": "x", "pair": "<p>x</p>", "label": "skip"})


NAMES = st.text("abİßé𝛽🥕(+.", min_size=1, max_size=4).map("x{}x".format)


@settings(max_examples=30, derandomize=True, deadline=None, database=None)
@given(NAMES, NAMES, st.text('🥕é\u00a0\n ,"', max_size=6), st.integers(1, 10**8))
def test_any_pair_has_one_id_and_true_spans_whether_imported_or_built(
    tmp_path_factory, food, chemical, filler, pmid
):
    row = PLAIN | {"pmid": pmid, "food": f"f{food}", "chemical": f"c{chemical}", "part": ""}
    row["sentence"] = f"{filler} {row['food']} {filler} {row['chemical']}{filler}"
    folder = tmp_path_factory.getbasetemp()
    (imported,) = read_labels(samples.label_file(folder / "a.csv", [row])).items.to_dicts()
    hits = hit_table(read_hits(samples.hits_file(folder / "a.json", [row])), "import")
    (built,) = build_pairs(hits, *starter_lists().values())[0].to_dicts()
    assert imported["item_id"] == built["item_id"]
    for pair, role in product((imported, built), ("food", "chemical")):
        (span,) = pair[f"{role}_spans"]
        assert pair["sentence"][span["start"] : span["end"]] == row[role]
