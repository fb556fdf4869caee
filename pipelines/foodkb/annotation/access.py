"""Where Label Studio is, and the token that opens it."""

import json
import os
from dataclasses import asdict, dataclass, field
from pathlib import Path

from foodkb.errors import FoodkbError
from foodkb.private import write_private

_SAVED = Path(".foodkb/label-studio.json")


@dataclass(frozen=True)
class StudioAccess:
    url: str
    token: str = field(repr=False)


def save_access(workspace_root: Path, access: StudioAccess) -> None:
    """Leave the access where the workspace's steps find it: out of git, for the owner alone."""
    write_private(workspace_root / _SAVED, json.dumps(asdict(access)))


def find_access(workspace_root: Path) -> StudioAccess:
    """The Label Studio that the environment names, or else the one that `foodkb up` started."""
    url = os.environ.get("FOODKB_LABEL_STUDIO_URL")
    token = os.environ.get("FOODKB_LABEL_STUDIO_TOKEN")
    if url and token:
        return StudioAccess(url.rstrip("/"), token.strip())
    if not url and (workspace_root / _SAVED).exists():
        return StudioAccess(**json.loads((workspace_root / _SAVED).read_bytes()))
    raise FoodkbError(
        "No Label Studio is set up for this workspace: run `foodkb up`, or set both "
        "FOODKB_LABEL_STUDIO_URL and FOODKB_LABEL_STUDIO_TOKEN."
    )
