import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from foodkb.annotation.consensus import consensus
from foodkb.errors import FoodkbError
from foodkb.titles.files import read_labels, read_titles
from foodkb.titles.model.units import from_tags, to_tags, units
from foodkb.titles.screen import SCREEN
from tests.titles.made_up import write

TITLES = ['Carrots, "baby" and 🥕 grown', "基于CT的肺癌诊断"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("t.txt", "\ufeff{0}\r\n\r\n{1}\r\n"),
        ("t.csv", 'Year;Title\n2001;"Carrots, ""baby"" and 🥕 grown"\n2002;{1}\n'),
        ("t.jsonl", '{{"text": "Carrots, \\"baby\\" and 🥕 grown"}}\n{{"text": "{1}"}}\n'),
    ],
)
def test_titles_are_read_from_lines_csv_and_json_lines(tmp_path, name, content):
    (tmp_path / name).write_text(content.format(*TITLES), "utf-8", newline="")
    assert read_titles(tmp_path / name)["title"].to_list() == TITLES


def labels(tmp_path, rows):
    file = read_labels(write(tmp_path / "labels.jsonl", rows))
    return consensus(file.items, file.answers).select("label", "detail").rows()


def test_spans_are_trimmed_sorted_and_counted_in_code_points(tmp_path):
    rows = [
        {"text": "🥕 carrot and kale", "spans": [[12, 17], [1, 9]]},
        {"text": "  Kale", "spans": [{"start": 2, "end": 6}]},
        {"text": "Editorial", "spans": []},
    ]
    expected = [("positive", "[[2,8],[13,17]]"), ("positive", "[[2,6]]"), ("negative", None)]
    assert labels(tmp_path, rows) == expected


def test_consensus_is_the_same_set_of_spans(tmp_path):
    rows = [
        {"text": text, "annotator": annotator, "spans": spans}
        for text, other in (("red kale leaf", [[3, 9]]), ("red beet leaf", [[0, 8]]))
        for annotator, spans in (("a", [[4, 8]]), ("b", other))
    ]
    assert labels(tmp_path, rows) == [("positive", "[[4,8]]"), ("conflict", None)]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ({"spans": [[2, 9]]}, "outside its title"),
        ({"spans": [[3, 1]]}, "outside its title"),
        ({"spans": "kale"}, "must read like"),
        ({"spans": [1, 2]}, "must read like"),
        ({"spans": None}, "label is empty"),
        ({"text": "x" * 1001}, "over 1,000"),
        ({"text": "Oat"}, "different labels"),
    ],
)
def test_bad_row_is_named(tmp_path, row, cause):
    with pytest.raises(FoodkbError, match=f"labels.jsonl, rows? (1, )?2: .*{cause}"):
        labels(tmp_path, [{"text": "Oat", "spans": [[0, 3]]}, {"text": "Kale", "spans": []} | row])


def test_screen_reads_spans_or_a_choice_and_never_both():
    shown, spans = {"title": "🥕 kale "}, SCREEN.write("positive", "[[1,7]]")
    assert SCREEN.read(spans, shown) == ("positive", "[[2,6]]")
    assert SCREEN.read(SCREEN.write("negative"), shown) == ("negative", None)
    assert SCREEN.read(spans + SCREEN.write("negative"), shown) is None
    assert SCREEN.read(SCREEN.write("positive", "[[1,99]]"), shown) is None


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.text("ab é\u0301肺癌🥕-9", min_size=1), st.data())
def test_spans_on_units_survive_tagging(title, data):
    places = units(title)
    assert "".join(title[start:end] for start, end in places) == title.replace(" ", "")
    cuts = sorted(data.draw(st.sets(st.integers(0, len(places)))))
    spans = [(places[a][0], places[b - 1][1]) for a, b in zip(cuts[::2], cuts[1::2], strict=False)]
    assert from_tags(title, to_tags(title, spans)) == spans


@pytest.mark.parametrize(
    ("name", "text"), [("t.tsv", "Titel\tAutor\nPea rot\tDoe"), ("t.csv", "Titel;Autor\nPea;Doe")]
)
def test_a_table_with_no_known_header_is_not_taken_for_a_list(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    with pytest.raises(FoodkbError, match="title"):
        read_titles(tmp_path / name)


def test_a_title_that_reads_like_a_header_costs_no_other(tmp_path):
    (tmp_path / "t.txt").write_text("Pea rot\nBean rot\nText\nOat rot")
    assert read_titles(tmp_path / "t.txt").height == 4


@pytest.mark.parametrize(
    ("label", "spans"), [("maybe", [[0, 3]]), ("negative", [[0, 3]]), ("positive", [])]
)
def test_a_label_that_is_unknown_or_against_its_spans_is_refused(tmp_path, label, spans):
    file = write(tmp_path / "t.jsonl", [{"title": "Pea rot", "label": label, "spans": spans}])
    with pytest.raises(FoodkbError, match="row 1: the label"):
        read_labels(file)


def test_label_studios_and_doccanos_exports_give_their_spans(tmp_path):
    region = {"start": 0, "end": 3, "labels": ["Object"]}
    answer = {"completed_by": 1, "result": [{"value": region}]}
    for record in (
        {"data": {"text": "Pea rot"}, "annotations": [answer]},
        {"text": "Pea rot", "label": [region], "annotator": 1},
        {"text": "Pea rot", "label": [[0, 3, "Object"]]},
    ):
        answers = read_labels(write(tmp_path / "t.jsonl", [record])).answers
        assert answers["detail"].to_list() == ["[[0,3]]"]
