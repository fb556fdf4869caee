import gzip
import json
import zipfile

import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

from foodkb import userfiles
from foodkb.errors import FoodkbError
from foodkb.userfiles import number_id, read_table

HEADERS = {"name": ("food",), "taxon_id": ()}


def read(tmp_path, content, name="foods.csv", **options):
    path = tmp_path / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_table(path, HEADERS, **options)


def cells(table):
    return [(row.line, row["name"], row["taxon_id"]) for row in table.rows]


def workbook(tmp_path, **sheets):
    """Each sheet is its first cell's address and its rows."""
    with xlsxwriter.Workbook(tmp_path / "foods.xlsx") as book:
        for name, (corner, rows) in sheets.items():
            sheet = book.add_worksheet(name)
            top, left = xlsxwriter.utility.xl_cell_to_rowcol(corner)
            for at, row in enumerate(rows):
                sheet.write_row(top + at, left, row)
    return tmp_path / "foods.xlsx"


@pytest.mark.parametrize(
    "content",
    [
        "name,taxon_id\nNA,1\naçaí,2\n",
        "name\ttaxon_id\nNA\t1\naçaí\t2",
        "name;taxon_id\r\nNA;1\r\naçaí;2\r\n",
        "name,taxon_id\rNA,1\raçaí,2\r",
        '\ufeff"name","taxon_id"\n"NA","1"\n"açaí","2"\n',
        " Taxon ID , FOOD \n 1 , NA \n2,\u00a0açaí\n",
        "\nname,taxon_id,,\n\nNA,1\n,,,\naçaí,2,,\n \n",
        'My "foods, by name\nFood;\n\nname;taxon_id\nNA;1\naçaí;2\n',
        "name,taxon_id\nNA,1\nname,taxon_id\naçaí,2\n",
        "name,taxon_id\nNA,1\nSubtotal,1\naçaí,2\nTOTAL:,3\n",
    ],
)
def test_the_forms_people_save_give_the_same_cells(tmp_path, content):
    rows = read(tmp_path, content).rows
    assert [(row["name"], row["taxon_id"]) for row in rows] == [("NA", "1"), ("açaí", "2")]


def test_a_row_keeps_its_line_past_titles_blanks_and_cells_of_several_lines(tmp_path):
    table = read(tmp_path, 'Title\n\nname,taxon_id\n"two\nlines",1\n\npea,2\n')
    assert [row.line for row in table.rows] == [4, 7]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("name,taxon_id\n,\n", "no rows"),
        ("pea,1\n", "no header"),
        ("name,taxon_id\naçaí,2\n".encode("cp1252"), "not UTF-8"),
        ("name,taxon_id\n".encode("utf-16"), "not UTF-8"),
        ("name,taxon_id\npea,1\npepper, red,2\n", "row 3: it has more cells"),
        ('name,taxon_id\n"pea,1\nfig,2\n', "row 2: a cell's quotation marks"),
        ("name,food,taxon_id\npea,pea,1\n", "row 1: 'name' and 'food' both give the name"),
    ],
)
def test_a_bad_file_is_refused_with_its_name_and_the_cause(tmp_path, content, message):
    with pytest.raises(FoodkbError, match=f"foods.csv.*{message}"):
        read(tmp_path, content)


def test_a_workbook_gives_the_sheet_with_the_table_under_its_own_row_numbers(tmp_path):
    rows = [["My foods"], [], ["Food", "Taxon ID"], ["NA", 4113.0], ["açaí", 39_780_051]]
    path = workbook(tmp_path, notes=("A1", [["name"]]), list=("C2", [*rows, ["Total", "=1+1"]]))
    assert cells(read_table(path, HEADERS)) == [(5, "NA", "4113"), (6, "açaí", "39780051")]


def test_a_workbook_that_is_ambiguous_damaged_or_too_large_is_refused(tmp_path):
    table = ("A1", [["name", "taxon_id"], ["pea", 1]])
    with pytest.raises(FoodkbError, match="on the sheets 'old' and 'new'"):
        read_table(workbook(tmp_path, old=table, new=table), HEADERS)
    with pytest.raises(FoodkbError, match="reaches to XFD1048576"):
        read_table(workbook(tmp_path, stray=("XFC1048576", [["a", "b"]])), HEADERS)
    with pytest.raises(FoodkbError, match="damaged"):
        read(tmp_path, workbook(tmp_path, cut=table).read_bytes()[:-99], "cut.xlsx")


@pytest.mark.parametrize(
    ("name", "content", "lines"),
    [
        ("a.jsonl", '{"Food": "NA", "taxon_id": 1}\r\n\r\n{"Food": "açaí", "x": []}', (1, 3)),
        ("a.json", '\ufeff[{"name": "NA", "taxon_id": 1}, {"name": "açaí"}]', (1, 2)),
        ("a.tsv.gz", gzip.compress("name\ttaxon_id\nNA\t1\naçaí".encode()), (2, 3)),
    ],
    ids=["lines", "array", "gzip"],
)
def test_json_and_packed_files_are_tables_too(tmp_path, name, content, lines):
    assert cells(read(tmp_path, content, name)) == [(lines[0], "NA", "1"), (lines[1], "açaí", "")]


def test_a_list_in_json_stays_json(tmp_path):
    (row,) = read(tmp_path, '{"name": [{"start": 1}]}', "a.jsonl").rows
    assert json.loads(row["name"]) == [{"start": 1}]


def test_a_plain_list_keeps_each_line_whole(tmp_path):
    lines = ['"Slow" growth; a review', "Food, water and soil", "Total carbon in 3 soils"]
    table = read(tmp_path, "\r\n\r\n".join(lines), "titles.txt", bare_list="name")
    assert cells(table) == [(1, lines[0], ""), (3, lines[1], ""), (5, lines[2], "")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"name": "pea"}\n{"name": \n', "row 2: it is not JSON"),
        ('[{"name": "pea"}, 7]', "row 2: it must be an object"),
        ("[" * 300 + "]" * 300, "recursion limit"),
        ("[]", "no rows"),
    ],
    ids=["cut", "number", "deep", "empty"],
)
def test_bad_json_is_refused_with_the_place(tmp_path, content, message):
    with pytest.raises(FoodkbError, match=f"a.json.*{message}"):
        read(tmp_path, content, "a.json")


def test_the_limits_hold_for_what_a_packed_file_holds(tmp_path, monkeypatch):
    monkeypatch.setattr(userfiles, "MAX_FILE_BYTES", 2**20)
    monkeypatch.setattr(userfiles, "MAX_LINES", 10)
    monkeypatch.setattr(userfiles, "MAX_CELLS", 50)
    large = b"name\n" + b"pea\n" * 2**19
    with zipfile.ZipFile(tmp_path / "a.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("sheet", large)
    with pytest.raises(FoodkbError, match="over 1 MB when unpacked"):
        read_table(tmp_path / "a.xlsx", HEADERS)
    for content, message in (
        (gzip.compress(large), "over 1 MB"),
        (gzip.compress(large[:100]), "over 10 lines"),
        (gzip.compress(b"name" + b"," * 51), "over 50 cells"),
        (gzip.compress(large)[:100], "not a whole gzip file"),
    ):
        with pytest.raises(FoodkbError, match=message):
            read(tmp_path, content, "a.csv.gz")


def test_a_missing_file_and_a_folder_are_refused(tmp_path):
    for path in (tmp_path / "absent.csv", tmp_path):
        with pytest.raises(FoodkbError, match="There is no file"):
            read_table(path, HEADERS)


def test_a_file_past_the_size_limit_is_refused(tmp_path):
    with (tmp_path / "big.csv").open("wb") as file:
        file.truncate(userfiles.MAX_FILE_BYTES + 1)
    with pytest.raises(FoodkbError, match="over 256 MB"):
        read_table(tmp_path / "big.csv", HEADERS)


def test_the_faults_of_many_rows_make_one_short_message(tmp_path):
    table = read(tmp_path, "name,taxon_id\n" + ",1\n" * 50)
    with pytest.raises(FoodkbError, match="rows 2, 3, 4, 5, 6, and 45 more: the name is empty"):
        table.parse(lambda row: row.required("name"))


@pytest.mark.parametrize("text", ["123", " 123.0 ", "PMID:123", "pmid 123", "0123"])
def test_an_id_is_read_as_people_type_it(text):
    assert number_id(text, "PMID", "pmid") == 123


@pytest.mark.parametrize("text", ["12.5", "1.23E+07", "1.000", "-4", "0", "PMC123", "9" * 30])
def test_an_id_is_never_guessed(text):
    with pytest.raises(ValueError, match="is not a PMID"):
        number_id(text, "PMID", "pmid")


@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from([*'",;\t\n\r \x00é1', "name", "taxon_id"])).map("".join))
def test_any_text_gives_whole_rows_or_a_plain_error(tmp_path_factory, text):
    try:
        table = read(tmp_path_factory.getbasetemp(), text)
    except FoodkbError:
        return
    assert {len(row.cells) for row in table.rows} == {len(table.header)}
