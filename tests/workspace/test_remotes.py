import os

import pytest

from foodkb.errors import FoodkbError
from foodkb.workspace.git import git
from tests.samples import set_params


def test_a_commit_that_the_remote_missed_is_pushed_by_the_next_step(
    workspace, tmp_path, monkeypatch
):
    monkeypatch.setenv("FOODKB_GIT_REMOTE", "origin")
    with pytest.raises(FoodkbError, match="git remote add origin"):
        workspace.settled()
    git(workspace.root, "remote", "add", "origin", str(tmp_path / "remote"))
    with pytest.raises(FoodkbError, match="committed here but not in the git remote"):
        workspace.tag("round-1", "Round 1")
    git(tmp_path, "init", "--quiet", "--bare", "remote")
    workspace.settled()
    assert git(tmp_path / "remote", "show-ref") == git(
        workspace.root, "show-ref", "--heads", "--tags"
    )


def test_a_secret_in_dvcs_settings_is_never_committed(workspace):
    before = workspace.head().sha
    with (workspace.root / ".dvc/config").open("a") as config:
        config.write("['remote \"s3\"']\n    url = s3://b\n    secret_access_key = hunter2\n")
    with pytest.raises(FoodkbError, match="sets secret_access_key") as raised:
        workspace.settled()
    assert "hunter2" not in str(raised.value)
    assert workspace.head().sha == before


def test_a_step_needs_no_git_identity(workspace, monkeypatch):
    for name in ("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM"):
        monkeypatch.setenv(name, os.devnull)
    git(workspace.root, "config", "user.useConfigOnly", "true")
    set_params(workspace, batch={"size": 7})
    assert workspace.settled().params.batch.size == 7
