"""Progress bars, on standard error."""

from collections.abc import Iterable
from typing import TypeVar

from rich.console import Console
from rich.progress import track as rich_track

T = TypeVar("T")


def track(steps: Iterable[T], description: str, total: int | None = None) -> Iterable[T]:
    """Yield the steps, with a bar when a person is watching."""
    console = Console(stderr=True)
    return rich_track(
        steps, description, total, console=console, transient=True, disable=not console.is_terminal
    )
