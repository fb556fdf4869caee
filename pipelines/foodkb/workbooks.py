"""The cells of a spreadsheet's own file, as text."""

import io
import re
import zipfile
import zlib
from functools import reduce

#: The reader allots every cell up to a sheet's last, filled or not.
MAX_CELLS = 20_000_000
_LAST_CELL = re.compile(rb'<(?:\w+:)?dimension ref="\w+:([A-Z]{1,3})(\d{1,7})"')


def read_sheets(content: bytes, most_bytes: int) -> dict[str, list[list[str]]]:
    """Each visible sheet's rows, from its first. A ValueError says why there are none."""
    import fastexcel

    try:
        _check_size(content, most_bytes)
        book = fastexcel.read_excel(content)
        sheets = [
            book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
            for name in book.sheet_names
        ]
        return {
            sheet.name: list(map(list, sheet.to_polars().fill_null("").iter_rows()))
            for sheet in sheets
            if sheet.visible == "visible"
        }
    except (zipfile.BadZipFile, zlib.error, EOFError, fastexcel.FastExcelError) as error:
        raise ValueError("it is damaged, locked by a password or not a workbook") from error


def _check_size(content: bytes, most_bytes: int) -> None:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if sum(member.file_size for member in archive.infolist()) > most_bytes:
            raise ValueError(f"it is over {most_bytes >> 20} MB when unpacked")
        for name in archive.namelist():
            with archive.open(name) as member:
                last = _LAST_CELL.search(member.read(4096))
            if last and _column_number(last[1]) * int(last[2]) > MAX_CELLS:
                corner = (last[1] + last[2]).decode()
                raise ValueError(f"a sheet reaches to {corner}, which is over {MAX_CELLS:,} cells")


def _column_number(letters: bytes) -> int:
    return reduce(lambda number, letter: 26 * number + letter - ord("A") + 1, letters, 0)
