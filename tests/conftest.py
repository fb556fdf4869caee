import json
import os
import secrets
import shutil
import socket
from pathlib import Path

import pytest
from typer.testing import CliRunner

from foodkb.cli import app
from foodkb.stack import label_studio, processes
from foodkb.steps.create import create_workspace
from foodkb.workspace.git import git
from foodkb.workspace.repository import Workspace
from tests import tiny_model
from tests.annotators import Annotator


@pytest.fixture(scope="session")
def dead_address():
    """A loopback port that the tests hold, and on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"


@pytest.fixture(scope="session", autouse=True)
def _sealed_environment(dead_address):
    """No test reaches NCBI, or the workspace and Label Studio of the person who runs it."""
    with pytest.MonkeyPatch.context() as patch:
        for name in ("WORKSPACE", "LABEL_STUDIO_URL", "LABEL_STUDIO_TOKEN", "ONLY_ITEMS"):
            patch.delenv(f"FOODKB_{name}", raising=False)
        for source in ("LITSENSE", "PUBTATOR"):
            patch.setenv(f"FOODKB_{source}_URL", dead_address)
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        yield


@pytest.fixture(scope="session")
def real_data():
    if not os.environ.get("FOODKB_TEST_DATA"):
        pytest.skip("FOODKB_TEST_DATA does not name the folder of published data sets")
    return Path(os.environ["FOODKB_TEST_DATA"]).resolve()


@pytest.fixture(scope="session")
def _new_workspace(tmp_path_factory):
    model = {
        "base": str(tiny_model.build(tmp_path_factory.mktemp("tiny-model"))),
        "first_pass": None,
    }
    return create_workspace(tmp_path_factory.mktemp("template"), overrides={"model": model}).root


@pytest.fixture
def workspace(_new_workspace, tmp_path):
    """A new workspace whose base model is tiny."""
    root = shutil.copytree(_new_workspace, tmp_path / "work [space]")
    manifest = json.loads((root / "workspace.json").read_text()) | {"id": secrets.token_hex(8)}
    (root / "workspace.json").write_text(json.dumps(manifest))
    config = root / ".dvc/config"
    config.write_text(config.read_text().replace(str(_new_workspace), str(root)))
    git(root, "commit", "--quiet", "--all", "--amend", "--no-edit")
    return Workspace(root)


@pytest.fixture
def foodkb(workspace):
    """Runs a command on the workspace in this process, and returns its JSON. Errors are raised."""

    def run(*arguments):
        words = ["-C", str(workspace.root), *map(str, arguments), "--json"]
        result = CliRunner().invoke(app, words, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return json.loads(result.stdout)

    return run


@pytest.fixture(scope="session")
def studio_home(tmp_path_factory):
    return tmp_path_factory.mktemp("label-studio")


@pytest.fixture(scope="session")
def studio_server(studio_home):
    yield label_studio.start(studio_home)
    processes.stop_all(studio_home)


@pytest.fixture
def studio(studio_server, monkeypatch):
    """The real Label Studio, as the one that steps use."""
    monkeypatch.setenv("FOODKB_LABEL_STUDIO_URL", studio_server.url)
    monkeypatch.setenv("FOODKB_LABEL_STUDIO_TOKEN", studio_server.token)
    return studio_server


@pytest.fixture(scope="session")
def annotators(studio_server):
    return [Annotator(studio_server, f"annotator-{n}@example.org") for n in (1, 2, 3)]
