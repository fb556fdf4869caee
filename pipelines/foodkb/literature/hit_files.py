"""A user's file of hits: LitSense replies or BioC JSON."""

from pathlib import Path

from foodkb.errors import FoodkbError
from foodkb.literature.bioc import is_bioc, parse_documents
from foodkb.literature.hits import Hit, parse_hits
from foodkb.userfiles import read_records


def read_hits(path: Path) -> list[Hit]:
    records = [record for _, record in read_records(path)]
    try:
        return parse_documents(records) if any(map(is_bioc, records)) else parse_hits(records)
    except ValueError as fault:
        raise FoodkbError(
            f"{path} cannot be imported ({fault}): give BioC JSON, "
            "or a JSON array of hits, each with text, pmid and annotations."
        ) from fault
