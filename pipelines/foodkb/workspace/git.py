"""git, run in a workspace."""

import os
import re
import subprocess
from pathlib import Path

from foodkb.errors import FoodkbError

# A step commits under its own name and must not stop at a prompt, whoever runs it.
_SETTINGS = ("commit.gpgsign=false", "tag.gpgsign=false", "core.autocrlf=false", "gc.autoDetach=0")
_ENVIRONMENT = {
    "GIT_AUTHOR_NAME": "foodkb",
    "GIT_AUTHOR_EMAIL": "",
    "GIT_COMMITTER_NAME": "foodkb",
    "GIT_COMMITTER_EMAIL": "",
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_OPTIONAL_LOCKS": "0",  # so that a reader never blocks a writer
}
_OTHER_REPOSITORY = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")


def git(root: Path, *arguments: str, timeout: float | None = None) -> str:
    inherited = {name: os.environ[name] for name in os.environ if name not in _OTHER_REPOSITORY}
    try:
        done = subprocess.run(
            ["git", *(word for setting in _SETTINGS for word in ("-c", setting)), *arguments],
            cwd=root,
            env=inherited | _ENVIRONMENT,
            capture_output=True,
            encoding="utf-8",
            timeout=timeout,
        )
    except subprocess.TimeoutExpired:
        raise FoodkbError(f"`git {arguments[0]}` got no answer in {timeout:.0f} s") from None
    if done.returncode:
        said = " ".join((done.stderr or done.stdout).split())
        said = re.sub(r"(?<=://)[^/\s]+@", "", said)  # a remote's address may hold a token
        raise FoodkbError(f"`git {arguments[0]}` failed in {root}: {said}")
    return done.stdout
