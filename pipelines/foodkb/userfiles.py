"""The one reader of users' files: text, JSON, and tables as people and programs save them."""

import csv
import gzip
import io
import json
import re
import zlib
from codecs import BOM_UTF8
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from pydantic_core import from_json

from foodkb.errors import FoodkbError
from foodkb.workbooks import MAX_CELLS, read_sheets

MAX_FILE_BYTES = 256 * 2**20
MAX_LINES = 2_000_000  # a spreadsheet may save all its 1,048,576 rows
MAX_HEADER_CHARS = 100_000
HEADER_WITHIN_ROWS = 20
DELIMITERS = "\t,;"
MOST_FAULTS_SHOWN = 5
#: What programs write for a missing value.
MISSING = frozenset({"", "-", "na", "n/a", "#n/a", "nan", "none", "null"})

T = TypeVar("T")
#: Our name for a column -> the other headers that mean it.
Headers = Mapping[str, Sequence[str]]
#: One JSON object -> the rows that it stands for.
Expand = Callable[[dict[str, Any]], Iterable[dict[str, Any]]]
_Line = tuple[int, list[str]]  # a row's number, and its cells
_Rows = tuple[_Line, Iterable[_Line]] | None  # the header and the rest; None without a header

_TOTAL = re.compile(r"(grand |sub)?(totals?|sum)\W*(\d+ \w+)?", re.I)
_FIGURE = re.compile(r"[\d\s.,%+E-]*|\d+ \w+")


@dataclass(frozen=True)
class Row:
    line: int  # from 1: where it starts in the file, or its place in a JSON array
    cells: Sequence[str]  # as written, one for each header
    positions: Mapping[str, int]

    def __getitem__(self, column: str) -> str:
        """The cell without space around it; empty when the file lacks the column."""
        if column not in self.positions:
            return ""
        return self.cells[self.positions[column]].replace("\x00", " ").strip()

    def optional(self, column: str) -> str:
        """Also empty for `NA` and its like, which in a required cell may be a name."""
        return "" if self[column].lower() in MISSING else self[column]

    def required(self, column: str) -> str:
        if not self[column]:
            raise ValueError(f"the {column} is empty")
        return self[column]


@dataclass(frozen=True)
class UserTable:
    path: Path
    header: Sequence[str]  # as written
    positions: Mapping[str, int]  # of the known columns, by our names
    rows: Sequence[Row]

    def require(self, *columns: str) -> None:
        if missing := [column for column in columns if column not in self.positions]:
            raise FoodkbError(
                f"{self.path} has no column {', '.join(missing)}: "
                f"its header must name {', '.join(columns)}."
            )

    def parse(self, parse_row: Callable[[Row], T]) -> list[T]:
        """Parse every row. The ValueErrors of all rows become one error that names them."""
        parsed, faults = [], defaultdict(list)
        for row in self.rows:
            try:
                parsed.append(parse_row(row))
            except ValueError as fault:
                faults[str(fault)].append(row.line)
        if faults:
            raise row_error(self.path, faults)
        return parsed


def row_error(path: Path, faults: Mapping[str, Sequence[int]]) -> FoodkbError:
    """One sentence from the lines at fault, by cause."""
    causes = [
        f"row{'s' if len(lines) > 1 else ''} {_first_few(list(map(str, lines)), ', ')}: {cause}"
        for cause, lines in faults.items()
    ]
    return FoodkbError(f"Correct {path}, {_first_few(causes, '; ')}.")


def read_text(path: Path) -> str:
    """UTF-8 text with any line endings as `\\n`. A name that ends in .gz is unpacked."""
    try:
        return io.TextIOWrapper(io.BytesIO(_read_bytes(path)), encoding="utf-8-sig").read()
    except UnicodeDecodeError as error:
        raise FoodkbError(
            f"{path} is not UTF-8 text: save it as UTF-8 (in a spreadsheet, as CSV UTF-8 or .xlsx)."
        ) from error


def read_records(path: Path) -> list[tuple[int, Any]]:
    """The entries of a JSON array, or the values of JSON Lines, each with its number."""
    text = read_text(path)
    _limit(path, text.count(","), MAX_CELLS, "values")
    try:
        whole = from_json(text)
    except ValueError as error:
        if "trailing characters" not in str(error):
            raise FoodkbError(f"{path} is not JSON ({error}): correct or export it.") from error
        return [record for line in _filled_lines(path, text) for record in _json_line(path, *line)]
    return list(enumerate(whole if isinstance(whole, list) else [whole], start=1))


def read_table(
    path: Path, headers: Headers, bare_list: str | None = None, expand: Expand | None = None
) -> UserTable:
    """Read a table of at least one row, whose header is the early row with most known names.

    The name's ending says whether it is a workbook, JSON or else text. A JSON object is a row,
    or the rows that `expand` makes of it, and a list or an object in it is a cell of JSON.
    With `bare_list`, a file without a header is that one column, a value a line.
    """
    names = {keyword(name): ours for ours, others in headers.items() for name in (ours, *others)}
    ending = Path(path.name.lower().removesuffix(".gz")).suffix
    if ending in (".json", ".jsonl", ".ndjson"):
        found = _json_rows(path, bare_list, expand or (lambda record: [record]))
    elif ending == ".xlsx":
        found = _workbook_rows(path, names, bare_list)
    elif ending in (".xls", ".ods", ".numbers"):
        raise FoodkbError(f"{path} is a kind of workbook that is not read: save it as .xlsx.")
    else:
        found = _text_rows(path, names, bare_list, is_prose=ending not in (".csv", ".tsv"))
    if not found:
        raise FoodkbError(f"{path} has no header: add a row that names {', '.join(headers)}.")
    (header_line, header), lines = found

    positions: dict[str, int] = {}
    for position, name in enumerate(header):
        if (ours := names.get(keyword(name))) and positions.setdefault(ours, position) != position:
            cause = f"{header[positions[ours]]!r} and {name!r} both give the {ours}, so remove one"
            raise row_error(path, {cause: [header_line]})

    rows: list[Row] = []
    for line, cells in lines:
        # Files joined end to end repeat the header.
        if any(map(str.strip, cells)) and cells != header and not _is_total(cells):
            _limit(path, len(rows) * len(header), MAX_CELLS, "cells")
            whole = cells[: len(header)] + [""] * (len(header) - len(cells))
            rows.append(Row(line, whole, positions))
    if not rows:
        raise FoodkbError(f"{path} has no rows below its header: give a file with at least one.")
    return UserTable(path, header, positions, rows)


def keyword(text: str) -> str:
    """A header or a word from a fixed set, whatever its case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", text).casefold()


def number_id(text: str, what: str, prefix: str) -> int:
    """An id typed as `4113`, `4113.0` or with its prefix (a pattern), as in `PMID: 123`."""
    found = re.fullmatch(rf"(?:{prefix})?[\s:_]*([0-9]{{1,12}})(?:\.00?)?", text.strip(), re.I)
    if not found or not int(found[1]):
        # An exponent is never multiplied out: the spreadsheet may have rounded the id.
        raise ValueError(f"{text[:40]!r} is not a {what}, which is a whole number in plain digits")
    return int(found[1])


def _read_bytes(path: Path) -> bytes:
    too_large = FoodkbError(f"{path} is over {MAX_FILE_BYTES >> 20} MB: split it into parts.")
    try:
        if not path.is_file():
            raise FoodkbError(f"There is no file {path}: check the path.")
        if path.stat().st_size > MAX_FILE_BYTES:
            raise too_large
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
    except (gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise FoodkbError(f"{path} is not a whole gzip file ({error}): fetch it again.") from error
    except OSError as error:
        raise FoodkbError(f"{path} cannot be read: {error.strerror}.") from error
    if len(content) > MAX_FILE_BYTES:
        raise too_large
    if not content.removeprefix(BOM_UTF8).strip():
        raise FoodkbError(f"{path} is empty: give a file with at least one row.")
    return content


def _limit(path: Path, count: int, most: int, what: str) -> None:
    if count > most:
        raise FoodkbError(f"{path} has over {most:,} {what}: split it into parts.")


def _filled_lines(path: Path, text: str) -> list[tuple[int, str]]:
    _limit(path, text.count("\n"), MAX_LINES, "lines")
    return [(at, line) for at, line in enumerate(text.split("\n"), start=1) if line.strip()]


def _json_line(path: Path, number: int, line: str) -> list[tuple[int, Any]]:
    try:
        value = from_json(line)
    except ValueError as error:
        cause = f"it is not JSON ({str(error).replace('line 1 ', '')})"
        raise row_error(path, {cause: [number]}) from error
    return [(number, each) for each in (value if isinstance(value, list) else [value])]


def _json_rows(path: Path, bare_list: str | None, expand: Expand) -> _Rows:
    objects: list[tuple[int, dict[str, Any]]] = []
    for number, record in read_records(path):
        if bare_list and isinstance(record, str):
            record = {bare_list: record}
        try:
            if not isinstance(record, dict):
                raise ValueError("it must be an object, with a key for each column")
            objects += ((number, row) for row in expand(record))
        except ValueError as fault:
            raise row_error(path, {str(fault): [number]}) from fault
    header = list(dict.fromkeys(key for _, row in objects for key in row))
    return (1, header), ((at, [_cell(row.get(key)) for key in header]) for at, row in objects)


def _cell(value: Any) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(value, ensure_ascii=False)


def _workbook_rows(path: Path, names: Mapping[str, str], bare_list: str | None) -> _Rows:
    """The sheet whose header has the most known names. Others may hold notes."""
    try:
        sheets = read_sheets(_read_bytes(path), MAX_FILE_BYTES)
    except ValueError as fault:
        raise FoodkbError(f"{path} cannot be read, as {fault}: save it as CSV UTF-8.") from fault
    filled = {
        name: lines
        for name, rows in sheets.items()
        if (lines := [line for line in enumerate(rows, start=1) if any(map(str.strip, line[1]))])
    }
    if not filled:
        raise FoodkbError(f"{path} is empty: give a file with at least one row.")
    known = {
        name: [_known(cells, names) for _, cells in lines[:HEADER_WITHIN_ROWS]]
        for name, lines in filled.items()
    }
    most = max(map(max, known.values()))
    if not (most or bare_list):
        return None
    sheet, *others = (name for name in known if most in known[name])
    if others:
        raise FoodkbError(
            f"{path} has a table on the sheets {sheet!r} and {others[0]!r}: save each as a file."
        )
    lines = filled[sheet]
    if most:
        header, *below = lines[known[sheet].index(most) :]
        return header, below
    listed = [(at, list(filter(None, cells))) for at, cells in lines]
    return None if any(cells[1:] for _, cells in listed) else ((0, [str(bare_list)]), listed)


def _text_rows(
    path: Path, names: Mapping[str, str], bare_list: str | None, *, is_prose: bool
) -> _Rows:
    text, best, most = read_text(path), None, 0
    _limit(path, max(map(text.count, DELIMITERS)), MAX_CELLS, "cells")
    lines = _filled_lines(path, text)
    filled = ((at, line[:MAX_HEADER_CHARS]) for at, line in lines if line.strip(f"{DELIMITERS} "))
    for place, (number, line) in enumerate(islice(filled, HEADER_WITHIN_ROWS)):
        for delimiter in DELIMITERS:
            with suppress(csv.Error):
                cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
                known = _known(cells, names)
                # In a plain list, "Text, image and sound" is an item and no header.
                is_item = bare_list and is_prose and delimiter != "\t" and known < len(cells)
                # So is a lone "Text" further down than under a caption.
                is_item = is_item or (bare_list and len(cells) == 1 and place > 1)
                if known > most and not is_item:
                    best, most = (delimiter, number, cells), known
    if best:
        delimiter, number, header = best
        return (number, header), _records(path, text, delimiter, number, len(header))
    dividers = "\t" if is_prose else "\t;"
    if not bare_list or any(all(d in line.strip() for _, line in lines) for d in dividers):
        return None  # a table whose header is missing or unknown
    if is_prose:
        return (0, [bare_list]), [(number, [line]) for number, line in lines]
    return (0, [bare_list]), _records(path, text, ",", 0, 1)


def _known(cells: Sequence[str], names: Mapping[str, str]) -> int:
    # A cell that still holds a delimiter was split by the wrong one.
    whole = (cell for cell in cells if set(cell.strip(" ")).isdisjoint(DELIMITERS))
    return len(names.keys() & map(keyword, whole))


def _is_total(cells: Sequence[str]) -> bool:
    """A spreadsheet's row of totals: that word, and otherwise only figures."""
    first, *rest = filter(None, map(str.strip, cells))
    return bool(_TOTAL.fullmatch(first)) and all(map(_FIGURE.fullmatch, rest))


def _records(
    path: Path, text: str, delimiter: str, header_line: int, width: int
) -> Iterator[_Line]:
    """The rows below the header, each with the line on which it starts."""
    lines = islice(io.StringIO(text), header_line, None)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    line = header_line + 1
    try:
        for cells in reader:
            if any(map(str.strip, cells[width:])):
                cause = f"it has more cells than the header, so quote any that holds {delimiter!r}"
                raise row_error(path, {cause: [line]})
            yield line, cells
            line = header_line + reader.line_num + 1
    except csv.Error as error:
        cause = f"a cell's quotation marks do not pair up, or it is too long ({error})"
        raise row_error(path, {cause: [line]}) from error


def _first_few(texts: Sequence[str], separator: str) -> str:
    rest = len(texts) - MOST_FAULTS_SHOWN
    return separator.join([*texts[:MOST_FAULTS_SHOWN], *([f"and {rest} more"] * (rest > 0))])
