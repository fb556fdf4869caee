import polars as pl
import pytest

from foodkb.errors import FoodkbError
from foodkb.literature.lexicon import read_all_foods, read_foods, read_parts, starter_lists


def write(tmp_path, text, name="list.txt"):
    (tmp_path / name).write_text(text, encoding="utf-8")
    return tmp_path / name


def test_foodb_table_and_its_extract_give_the_same_foods(real_data):
    table = real_data / "lexicon/Food.csv"
    foods = read_foods([table])
    assert (read_all_foods([table]).height, foods.height) == (992, 619)
    assert foods["food_id"].n_unique() == 600
    assert foods.equals(read_foods([real_data / "lexicon/foodb_foods.txt"]))


def test_the_papers_list_has_70_parts(real_data):
    words = read_parts([real_data / "lexicon/food_parts.txt"])
    assert words["part"].n_unique() == 70
    assert {"pod", "seedpod", "seedpods"} < set(words.filter(part="pod")["word"])


def test_every_starter_taxon_is_known_to_foodb_or_usda(real_data):
    usda = pl.read_csv(real_data / "lexicon/usda_known_facts.tsv", separator="\t").to_series()
    known = {*read_foods([real_data / "lexicon/Food.csv"])["food_id"]}
    known |= {f"NCBITaxon:{taxon}" for taxon in usda}
    starter = set(starter_lists()["foods"]["food_id"])
    assert len(starter) >= 100
    assert starter <= known


def test_foods_are_read_as_typed_and_joined_across_files(tmp_path):
    first = write(tmp_path, "Name;Taxon\nNA;4113.0\nsoup;\nstew;N/A\npea;NCBITaxon:3888\n", "a.csv")
    second = write(tmp_path, "food,scientific name,taxid\npea,,3888\nfig,Ficus  carica,txid3494\n")
    assert read_foods([first, second]).rows() == [
        ("NCBITaxon:3494", "fig", "Ficus carica"),
        ("NCBITaxon:3888", "pea", None),
        ("NCBITaxon:4113", "NA", None),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name,taxon\npea,3888\nfig,lots\n", "row 3: 'lots' is not a taxon id"),
        ("name,taxon\n,3888\n", "row 2: the name is empty"),
        ("name,taxon\npea,\n", "No food in .* has a taxon"),
        ("name,colour\npea,green\n", "no column food_id"),
    ],
)
def test_a_bad_food_list_is_refused(tmp_path, text, message):
    with pytest.raises(FoodkbError, match=message):
        read_foods([write(tmp_path, text)])


def test_a_part_a_line_needs_no_header_and_gains_plurals(tmp_path):
    words = read_parts([write(tmp_path, "Leaf\n\nberry \nbranch\nseed  coat\n")])
    assert {word: part for part, word in words.rows() if word != part} == {
        "leaves": "leaf",
        "berries": "berry",
        "branches": "branch",
        "seed coats": "seed coat",
    }


def test_a_word_that_is_a_part_itself_is_no_synonym_of_another(tmp_path):
    words = read_parts([write(tmp_path, "part\tsynonyms\nskin\tpeel, rind\npeel\n")])
    meaning = {word: part for part, word in words.rows()}
    assert [meaning[word] for word in ("peel", "peels", "rinds")] == ["peel", "peel", "skin"]


@pytest.mark.parametrize("line", ["skin, peel", "skin\tpeel", "skin;peel", "---"])
def test_several_parts_on_a_bare_line_are_refused(tmp_path, line):
    with pytest.raises(FoodkbError, match="row 2"):
        read_parts([write(tmp_path, f"leaf\n{line}\n")])
