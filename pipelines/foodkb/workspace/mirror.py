"""The git remote that FOODKB_GIT_REMOTE names, which gets each commit after its data."""

import os
from pathlib import Path

from foodkb.errors import FoodkbError
from foodkb.workspace.git import git

SETTING = "FOODKB_GIT_REMOTE"

_PUSHED = ".foodkb/pushed"
_PUSH_SECONDS = 120


def is_behind(root: Path) -> bool:
    """Whether there is a commit or a tag to push. It asks no server."""
    if not os.environ.get(SETTING):
        return False
    record = root / _PUSHED
    return not record.exists() or record.read_text() != _state(root)


def push(root: Path) -> None:
    state = _state(root)
    try:
        _push(root)
    except FoodkbError as error:
        raise FoodkbError(
            f"The last version is committed here but not in the git remote ({error}): "
            "mend the remote, or pull what it has gained, then run the step again."
        ) from error
    (root / _PUSHED).write_text(state)


def rehearse(root: Path) -> None:
    _push(root, "--dry-run")


def _push(root: Path, *options: str) -> None:
    options = ("--quiet", "--atomic", "--follow-tags", "--no-verify", *options)
    git(root, "push", *options, "--", _remote(root), "HEAD", timeout=_PUSH_SECONDS)


def _remote(root: Path) -> str:
    name = os.environ[SETTING]
    if name not in git(root, "remote").split():
        raise FoodkbError(
            f"{SETTING} names no remote of {root}: add one with `git remote add origin URL`, "
            "and set it to that name."
        )
    return name


def _state(root: Path) -> str:
    return f"{_remote(root)}\n{git(root, 'show-ref', '--head', '--tags')}"
