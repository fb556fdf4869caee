"""foodkb builds a food-composition knowledge base from the scientific literature."""

import os
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from foodkb.api import KnowledgeBase

# Set before any of these libraries is imported, here or in a child process.
os.environ.update(
    DVC_NO_ANALYTICS="1",
    GX_ANALYTICS_ENABLED="false",
    HF_HUB_DISABLE_TELEMETRY="1",
)


def load(workspace: str | os.PathLike[str] = ".", round: int | None = None) -> "KnowledgeBase":
    """A workspace's knowledge base as a round left it, or as it is now."""
    from foodkb.api import KnowledgeBase  # here, so that importing foodkb loads no library

    return KnowledgeBase(workspace, round)
