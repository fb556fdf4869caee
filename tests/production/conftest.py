"""Real PostgreSQL, S3 and Kubernetes. `run.sh` installs them, and gives them a private network."""

import os
import secrets
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import boto3
import pytest

from foodkb.workspace.store import dvc_repo
from tests.production.cluster import Cluster
from tests.waiting import until

collect_ignore_glob = [] if os.environ.get("FOODKB_TEST_TOOLS") else ["test_*.py"]

S3_URL = "http://127.0.0.1:9000"


@contextmanager
def server(command, log, **options):
    with (
        log.open("w") as file,
        subprocess.Popen(command, stdout=file, stderr=file, **options) as process,
    ):
        try:
            yield process
        finally:
            process.terminate()


@pytest.fixture(scope="session")
def s3(tmp_path_factory):
    folder, secret = tmp_path_factory.mktemp("s3"), secrets.token_hex(16)
    settings = {
        "AWS_ENDPOINT_URL": S3_URL,
        "AWS_ACCESS_KEY_ID": "foodkb",
        "AWS_SECRET_ACCESS_KEY": secret,
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_MAX_ATTEMPTS": "1",  # so that an outage shows at once
    }
    env = {"PATH": os.environ["PATH"], "HOME": str(folder)}
    env |= {"MINIO_ROOT_USER": "foodkb", "MINIO_ROOT_PASSWORD": secret}
    env |= dict.fromkeys(("MINIO_UPDATE", "MINIO_BROWSER", "MINIO_CALLHOME_ENABLE"), "off")
    command = ["minio", "server", "--address", S3_URL.removeprefix("http://"), folder / "data"]
    with pytest.MonkeyPatch.context() as patch, server(command, folder / "log", env=env):
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            patch.delenv(name)
        for name, value in settings.items():
            patch.setenv(name, value)
        until(lambda: "API:" in (folder / "log").read_text())
        yield boto3.Session().client("s3")


@pytest.fixture
def bucket(s3, workspace, monkeypatch):
    """The name of a new bucket, which holds the workspace's DVC remote and its jobs."""
    s3.create_bucket(Bucket=workspace.id)
    with dvc_repo(workspace.root, "add the remote") as repo, repo.config.edit() as config:
        config["remote"] = {"s3": {"url": f"s3://{workspace.id}/data"}}
        config["core"]["remote"] = "s3"
    monkeypatch.setenv("FOODKB_JOBS_URL", f"s3://{workspace.id}/jobs")
    return workspace.id


@pytest.fixture
def postgres():
    """Makes a database, and gives its address."""
    folder, password = Path(tempfile.mkdtemp()), secrets.token_hex(16)
    (folder / "password").write_text(password)
    shutil.chown(folder, "nobody")
    as_nobody = {"user": "nobody", "cwd": folder}
    account = ["--username=foodkb", "--pwfile=password", "--auth=scram-sha-256"]
    initdb = ["initdb", "--no-sync", "--encoding=UTF8", "--no-locale", *account, "data"]
    subprocess.run(initdb, check=True, capture_output=True, **as_nobody)
    url = f"postgresql://foodkb:{password}@127.0.0.1:5432"

    def create(name):
        subprocess.run(["createdb", f"--maintenance-db={url}/postgres", name], check=True)
        return f"{url}/{name}"

    command = ["postgres", "-D", "data", "-F", "-h", "127.0.0.1", "-k", ""]
    with server(command, folder / "log", **as_nobody):
        until(lambda: "ready to accept" in (folder / "log").read_text())
        yield create
    shutil.rmtree(folder)


@pytest.fixture
def cluster(tmp_path_factory):
    """It is still starting: call `prepare` before use."""
    state = tmp_path_factory.mktemp("node")
    with server([Path(__file__).with_name("node.sh"), state], state / "log") as node:
        yield Cluster(state, node)
