"""What the operator's page shows of Label Studio without asking it. None of this is versioned."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from foodkb.private import write_private

_FILE = Path(".foodkb/links.json")


@dataclass(frozen=True)
class Links:
    batch: str | None = None
    review: str | None = None
    people: dict[str, str] = field(default_factory=dict)  # pseudonym -> email address

    def save(self, workspace_root: Path) -> None:
        write_private(workspace_root / _FILE, json.dumps(asdict(self)))


def read_links(workspace_root: Path) -> Links:
    file = workspace_root / _FILE
    return Links(**json.loads(file.read_bytes())) if file.exists() else Links()
