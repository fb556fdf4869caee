"""Jobs and versions against a real S3 server, and a real full disk."""

import json
import os
import shutil
import subprocess
from hashlib import sha256

import pytest
from typer.testing import CliRunner

from foodkb.cli import app
from foodkb.errors import FoodkbError
from foodkb.jobs.exchange import perform
from foodkb.stack.doctor import examine
from foodkb.tables import ANSWERS, PROMOTIONS
from foodkb.workspace.git import git
from foodkb.workspace.repository import Workspace
from tests.samples import label_file, labelled
from tests.workspace.faults import run_command


@pytest.fixture
def labels(tmp_path):
    return label_file(tmp_path / "labels.csv", labelled(range(8)))


def test_a_damaged_result_is_made_again_and_a_good_one_is_versioned_once(
    foodkb, workspace, bucket, s3, labels
):
    foodkb("import", "labels", labels)
    sent = foodkb("train", "--send")
    (job,), receive = sent["jobs"], ("train", "--receive", sent["commit"])
    with pytest.raises(FoodkbError, match="has no result"):
        foodkb(*receive)
    perform(job)
    assert foodkb("train", "--send")["jobs"] == []

    result = s3.get_object(Bucket=bucket, Key=f"jobs/results/{job.rpartition('/')[2]}.json")
    digest = json.load(result["Body"])["candidate/training.json"]
    s3.put_object(Bucket=bucket, Key=f"jobs/files/{digest}", Body=b"{")
    with pytest.raises(FoodkbError, match="fails its checksum"):
        foodkb(*receive)
    assert workspace.head().sha == sent["commit"]
    assert foodkb("train", "--send")["jobs"] == [job]

    perform(job)
    assert [foodkb(*receive)["promoted"] for _ in range(2)] == [True, False]
    assert workspace.head().count(PROMOTIONS) == 1


def test_a_wrong_secret_is_named_and_never_shown(foodkb, workspace, bucket, labels, monkeypatch):
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "not-the-secret")
    report = examine(workspace)
    assert {"DVC remote", "job store"} <= {p["part"] for p in report["parts"] if not p["ok"]}
    assert "not-the-secret" not in report["summary"]
    job = CliRunner().invoke(app, ["job", f"s3://{bucket}/jobs/files/{sha256().hexdigest()}"])
    assert job.exit_code == os.EX_TEMPFAIL
    with pytest.raises(FoodkbError, match="DVC could not store"):
        foodkb("import", "labels", labels)
    assert workspace.head().count(ANSWERS) == 0


def test_a_full_disk_fails_in_one_sentence_and_the_retry_is_whole(workspace, labels, tmp_path):
    disk, log = tmp_path / "disk", tmp_path / "log"
    disk.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=8m", "tmpfs", disk], check=True)
    small = Workspace(shutil.copytree(workspace.root, disk / "workspace"))
    before, failures = small.head().sha, 0
    try:
        # A little more room each time, so that the disk runs out ever later in the transaction.
        for room in range(0, 1_000_000, 40_000):
            (disk / "filler").write_bytes(b"")
            (disk / "filler").write_bytes(bytes(shutil.disk_usage(disk).free - room))
            if not run_command(["-C", small.root, "import", "labels", labels], log)[0]:
                break
            failures += 1
            (said,) = log.read_text().splitlines()
            assert "space" in said, said
            assert small.head().sha == before
        assert failures >= 2
        git(small.root, "fsck")
        git(tmp_path, "clone", "--quiet", str(small.root), "clone")
        assert Workspace(tmp_path / "clone").head().count(ANSWERS) == 8
    finally:
        subprocess.run(["umount", "--lazy", disk], check=True)


def test_another_users_workspace_is_left_alone(foodkb, workspace, labels):
    subprocess.run(["chown", "-R", "nobody", workspace.root], check=True)
    with pytest.raises(FoodkbError, match=r"belongs to user \d+ .* run it as the owner"):
        foodkb("import", "labels", labels)
    assert {path.owner() for path in workspace.root.rglob("*")} == {"nobody"}
