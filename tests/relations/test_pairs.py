import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from foodkb.literature.hit_files import read_hits
from foodkb.literature.hits import hit_table
from foodkb.literature.lexicon import read_foods, read_parts, starter_lists
from foodkb.relations.label_files import read_labels
from foodkb.relations.pairs import build_pairs
from foodkb.relations.schema import MAX_SENTENCE_CHARS, PAIR_COLUMNS, relation_text
from tests.made_up_hits import hit

FOODS, PARTS = starter_lists().values()


def build(*hits, parts=PARTS):
    return build_pairs(hit_table(hits, "import"), FOODS, parts)


def relations(*hits, **lists):
    return {relation_text(pair) for pair in build(*hits, **lists)[0].to_dicts()}


def marked(pair, role):
    return [pair["sentence"][span["start"] : span["end"]] for span in pair[f"{role}_spans"]]


@pytest.fixture
def real_pairs(real_data):
    hits = hit_table(read_hits(real_data / "litsense/rebuilt_round1.json"), "import")
    foods = read_foods([real_data / "lexicon/foodb_foods.txt"])
    return build_pairs(hits, foods, read_parts([real_data / "lexicon/food_parts.txt"]))[0]


def test_the_500_real_sentences_give_1928_pairs(real_pairs):
    assert real_pairs["item_id"].n_unique() == real_pairs.height == 1928
    assert real_pairs["part"].null_count() == 1300
    assert real_pairs.group_by("sentence_id").len()["len"].max() == 80


def test_every_pair_that_the_authors_built_is_built_under_the_same_id(real_data, real_pairs):
    theirs = read_labels(real_data / "relations/exports/round1.tsv").items
    ours_alone = real_pairs.join(theirs, on="item_id", how="anti")
    assert (theirs.height, ours_alone.height, ours_alone["part"].null_count()) == (1919, 9, 0)


def test_every_food_meets_every_chemical_alone_and_with_every_part():
    assert relations(hit("The apple and carrot Leaves hold quercetin and carotene.")) == {
        f"{food}{part} contains {chemical}"
        for food in ("apple", "carrot")
        for part in ("", " leaf")
        for chemical in ("quercetin", "carotene")
    }


def test_a_part_is_found_next_to_punctuation_but_not_inside_a_word():
    parts = pl.DataFrame({"part": ["heartwood", "sapwood", "fruit", "wood", "sap"]})
    sentence = hit("The apple heartwood/sapwood gave fruit-flavored quercetin.")
    pairs, _ = build(sentence, parts=parts.with_columns(word="part"))
    assert pairs["part"].to_list() == [None, "fruit", "heartwood", "sapwood"]


def test_the_longest_part_wins():
    pairs, _ = build(hit("The apple seed  coats contain quercetin."))
    assert pairs["part"].to_list() == [None, "seed coat"]


def test_foods_that_share_a_taxon_give_one_relation_in_the_sentences_own_word():
    assert FOODS.filter(food_id="NCBITaxon:4072").height > 1
    (pair,) = build(hit("A chili (Capsicum annuum) contains capsaicin."))[0].to_dicts()
    assert relation_text(pair) == "chili contains capsaicin"
    assert marked(pair, "food") == ["chili", "Capsicum annuum"]


def test_spans_count_code_points():
    pair = build(hit("𝛽-carotene in 🥕 carrot root"))[0].row(1, named=True)
    assert pair["food_spans"] == [{"start": 16, "end": 22}]
    assert (marked(pair, "part"), marked(pair, "chemical")) == (["root"], ["carotene"])


@pytest.mark.parametrize(
    ("annotation", "reason"),
    [
        ("nonsense", "mentions_malformed"),
        ("x|2|chemical|MESH:D000001", "mentions_malformed"),
        (f"{'9' * 30}|2|chemical|MESH:D000001", "mentions_malformed"),
        ("-1|2|chemical|MESH:D000001", "mentions_outside_text"),
        ("3|0|chemical|MESH:D000001", "mentions_outside_text"),
        ("2|1|chemical|MESH:D000001", "mentions_outside_text"),
        ("20|99|chemical|MESH:D000001", "mentions_outside_text"),
        ("0|2|chemical|-", "mentions_without_id"),
        ("0|2|species|None", "mentions_without_id"),
        ("0|2|species|10116", "mentions_not_foods"),
        ("0|2|mutation|p|SUB|V|600|E", None),
        ("3|5|species|3750", None),
    ],
)
def test_an_odd_annotation_is_counted_and_the_rest_of_the_hit_is_kept(annotation, reason):
    pairs, dropped = build(hit("An apple contains quercetin.", more=[annotation]))
    assert pairs.equals(build(hit("An apple contains quercetin."))[0])
    assert dropped == ({reason: 1} if reason else {})


def test_a_mention_with_two_ids_gives_both():
    more = ["0|6|species|3750;4039", "12|6|chemical|MESH:D005632;MESH:D005947"]
    pairs, _ = build(hit("Plants hold sugars.", more=more))
    assert pairs.select("food_id", "chemical_id").n_unique() == 4


def test_each_hit_that_gives_no_pair_is_counted_by_reason():
    good = hit("An apple contains quercetin.")
    crowd = [f"0|2|chemical|MESH:D{number:06}" for number in range(1000)]
    pairs, dropped = build(
        good,
        good,
        hit("An  apple contains quercetin. "),
        good | {"pmid": None},
        good | {"annotations": None},
        good | {"text": good["text"].ljust(MAX_SENTENCE_CHARS + 1, "x")},
        hit("An apple a day."),
        hit(good["text"], more=crowd),
    )
    assert pairs.height == 1
    assert dropped == {
        "hits_repeated": 1,
        "pairs_repeated": 1,
        "hits_without_pmid": 1,
        "hits_without_food": 1,
        "hits_too_long": 1,
        "hits_without_chemical": 1,
        "hits_with_too_many_pairs": 1,
    }


def test_one_sentence_in_two_papers_is_two_items_with_one_sentence_and_relation():
    pairs, _ = build(*(hit("An apple contains quercetin.", pmid) for pmid in (1, 2)))
    ids = pairs.select(pl.col("item_id", "sentence_id", "relation_id").n_unique())
    assert ids.row(0) == (2, 1, 1)


def test_ids_stay_the_same_from_release_to_release():
    assert build(hit("An apple skin contains quercetin."))[0]["item_id"].to_list() == [
        "bb88c801603bc38fc961",
        "398a972de65c5658d50e",
    ]


def test_no_hits_give_an_empty_table_of_the_right_types():
    assert build()[0].schema == pl.Schema(PAIR_COLUMNS)


WORDS = ["apple", "carrot", "quercetin", "SKIN", "roots", "İ", "🥕", "\x00", "\n", "/", "$0"]
SENTENCES = st.lists(st.sampled_from(WORDS), max_size=9).map(" ".join)


@settings(max_examples=25, derandomize=True, deadline=None, database=None)
@given(st.lists(SENTENCES.map(lambda text: hit(f"{text} carotene, apple")), max_size=4))
def test_spans_hold_their_words_and_the_order_of_hits_changes_nothing(hits):
    pairs, _ = build(*hits)
    assert pairs.equals(build(*reversed(hits))[0])
    assert pairs.is_empty() == (not hits)
    for pair in pairs.to_dicts():
        assert "\x00" not in pair["sentence"]
        assert marked(pair, "food") == [pair["food"]]
        assert marked(pair, "chemical") == [pair["chemical"]]
        assert (
            set(marked(pair, "part"))
            == {
                None: set(),
                "skin": {"SKIN"},
                "root": {"roots"},
            }[pair["part"]]
        )
