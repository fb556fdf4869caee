"""The one reader of users' files: text, and tables as people and spreadsheets save them."""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TypeVar

from foodkb.errors import FoodkbError

MAX_FILE_BYTES = 256 * 2**20
HEADER_WITHIN_ROWS = 20
DELIMITERS = "\t,;"
MOST_FAULTS_SHOWN = 5
#: What programs write for a missing value.
MISSING = frozenset({"", "-", "na", "n/a", "#n/a", "nan", "none", "null"})

T = TypeVar("T")
#: Our name for a column -> the other headers that mean it.
Headers = Mapping[str, Sequence[str]]


@dataclass(frozen=True)
class Row:
    line: int  # of the file, from 1, on which the row starts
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
    try:
        if not path.is_file():
            raise FoodkbError(f"There is no file {path}: check the path.")
        if path.stat().st_size > MAX_FILE_BYTES:
            raise FoodkbError(f"{path} is over {MAX_FILE_BYTES >> 20} MB: split it into parts.")
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise FoodkbError(
            f"{path} is not UTF-8 text: save it as UTF-8 (in a spreadsheet, as CSV UTF-8)."
        ) from error
    except OSError as error:
        raise FoodkbError(f"{path} cannot be read: {error.strerror}.") from error


def read_table(path: Path, headers: Headers, bare_list: str | None = None) -> UserTable:
    """Read a table of at least one row, whose header is the early row with most known names.

    With `bare_list`, a file without a header is that one column, a value a line.
    """
    text = read_text(path)
    if not text.strip():
        raise FoodkbError(f"{path} is empty: give a file with a header and at least one row.")
    names = {keyword(name): ours for ours, others in headers.items() for name in (ours, *others)}
    if found := _find_header(text, names):
        delimiter, header_line, header = found
    elif bare_list:
        delimiter, header_line, header = ",", 0, [bare_list]
    else:
        raise FoodkbError(f"{path} has no header: add a row that names {', '.join(headers)}.")

    positions: dict[str, int] = {}
    for position, name in enumerate(header):
        if (ours := names.get(keyword(name))) and positions.setdefault(ours, position) != position:
            cause = f"{header[positions[ours]]!r} and {name!r} both give the {ours}, so remove one"
            raise row_error(path, {cause: [header_line]})

    rows = [
        Row(line, cells[: len(header)] + [""] * (len(header) - len(cells)), positions)
        for line, cells in _records(path, text, delimiter, header_line, len(header))
        if cells != header  # files joined end to end repeat it
    ]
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
        raise ValueError(f"{text[:40]!r} is not a {what}, which is a whole number")
    return int(found[1])


def _find_header(text: str, names: Mapping[str, str]) -> tuple[str, int, list[str]] | None:
    best, most = None, 0
    lines = enumerate(io.StringIO(text), start=1)
    filled = ((number, line) for number, line in lines if line.strip(f"{DELIMITERS} \n"))
    for number, line in islice(filled, HEADER_WITHIN_ROWS):
        for delimiter in DELIMITERS:
            with suppress(csv.Error):
                cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
                # A cell that still holds a delimiter was split by the wrong one.
                whole = (cell for cell in cells if set(cell.strip(" ")).isdisjoint(DELIMITERS))
                if (known := len(names.keys() & map(keyword, whole))) > most:
                    best, most = (delimiter, number, cells), known
    return best


def _records(
    path: Path, text: str, delimiter: str, header_line: int, width: int
) -> Iterator[tuple[int, list[str]]]:
    """The rows below the header that are not blank, each with the line on which it starts."""
    lines = islice(io.StringIO(text), header_line, None)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    line = header_line + 1
    try:
        for cells in reader:
            if any(map(str.strip, cells[width:])):
                cause = f"it has more cells than the header, so quote any that holds {delimiter!r}"
                raise row_error(path, {cause: [line]})
            if any(map(str.strip, cells)):
                yield line, cells
            line = header_line + reader.line_num + 1
    except csv.Error as error:
        cause = f"a cell's quotation marks do not pair up, or it is too long ({error})"
        raise row_error(path, {cause: [line]}) from error


def _first_few(texts: Sequence[str], separator: str) -> str:
    rest = len(texts) - MOST_FAULTS_SHOWN
    return separator.join([*texts[:MOST_FAULTS_SHOWN], *([f"and {rest} more"] * (rest > 0))])
