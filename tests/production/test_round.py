"""A round on the production stack. One test, as starting the services is most of its cost."""

import json
import os
import shutil
import subprocess
from hashlib import sha256

import numpy as np
import pytest

from foodkb.annotation.access import find_access
from foodkb.annotation.studio import connect
from foodkb.learning.model_folder import scored
from foodkb.literature.replay import serve_hits
from foodkb.stack import databases, doctor, local
from foodkb.stack.airflow_api import AirflowApi
from foodkb.stack.home import stack_home
from foodkb.steps.rounds import current_round
from foodkb.steps.scores import load_promoted, promoted_id, scores_of
from foodkb.tables import ANSWERS, BATCHES, EVENTS, ITEMS, PROMOTED, PROMOTIONS
from foodkb.workspace.git import git
from foodkb.workspace.repository import Workspace
from foodkb.workspace.store import dvc_repo
from tests import samples
from tests.annotators import Annotator
from tests.waiting import until
from tests.workspace.fault_run import assert_every_tag_pulls, truth

POOL, BATCH = 28, 8


@pytest.fixture
def production(workspace, cluster, bucket, postgres, tmp_path, monkeypatch):
    samples.set_params(
        workspace,
        harvest={"sources": ["litsense"], "queries_per_run": 1},
        batch={"size": BATCH, "cold_start_sample": 0},
        splits={"val_size": 0, "test_size": 0},
    )
    git(tmp_path, "init", "--quiet", "--bare", "--initial-branch", "main", "remote")
    git(workspace.root, "remote", "add", "origin", str(tmp_path / "remote"))
    hits = samples.hits_file(tmp_path / "hits.json", samples.labelled(range(POOL)))
    with serve_hits(json.loads(hits.read_text())) as url:
        settings = {
            "LITSENSE_URL": url,
            "GIT_REMOTE": "origin",
            "AIRFLOW_DATABASE_URL": postgres("airflow"),
            "LABEL_STUDIO_DATABASE_URL": postgres("studio"),
            "POD_TEMPLATE": cluster.template,
            "SHARD_ITEMS": (POOL - BATCH) // 2,
            "PRECISION": "fp32",
            "RETRY_SECONDS": 1,
        }
        for name, value in settings.items():
            monkeypatch.setenv(f"FOODKB_{name}", str(value))
        monkeypatch.setenv("KUBECONFIG", str(cluster.kubeconfig))
        cluster.prepare(workspace.head().params.model.base)
        yield
        for root in (workspace.root, tmp_path / "fresh"):
            if root.exists():
                local.down(root)


def tasks(api, task_id, *states):
    return [t for t in api.latest_tasks() if t["task_id"] == task_id and t["state"] in states]


def open_round(workspace, number):
    """The round's tasks, once Label Studio lists its batch."""
    access = find_access(workspace.root)

    def listed():
        with connect(access, workspace.id) as studio:
            project = studio.projects().get(number)
            return project and studio.tasks(project)

    return until(listed)


def sign_up(workspace):
    return [Annotator(find_access(workspace.root), f"{name}@example.org") for name in "ab"]


def fails_at_once(api, cause):
    """The trainer's task fails with retries to spare, and says why."""
    (task,) = until(lambda: tasks(api, "train_in_pod", "failed", "success"))
    assert (task["state"], task["try_number"] <= task["max_tries"]) == ("failed", True)
    assert cause in api.outcome(task)
    return {"dag_run_id": task["dag_run_id"], "only_failed": False, "dry_run": False}


def clear(api, run):
    api.post(
        "dags/learn/clearTaskInstances", task_ids=["train_in_pod"], include_downstream=True, **run
    )


def assert_no_secret_shows(workspace, pod):
    airflow_database = os.environ[databases.AIRFLOW]
    secrets = [os.environ["AWS_SECRET_ACCESS_KEY"], find_access(workspace.root).token]
    secrets.append(airflow_database.partition("@")[0].rpartition(":")[2])
    logs = [log.read_text() for log in stack_home(workspace.root).rglob("*.log")]
    dump = subprocess.check_output(["pg_dump", "--data-only", airflow_database], text=True)
    shown = "".join([*logs, dump, json.dumps(pod), git(workspace.root, "log", "--patch")])
    assert "/jobs/files/" in dump
    assert not [secret for secret in secrets if secret in shown]


@pytest.mark.usefixtures("production")
def test_a_round_survives_its_pods_faults_and_then_the_loss_of_all_but_the_remotes(
    workspace, cluster, tmp_path, monkeypatch
):
    cluster.write_template(with_base_model=False)
    local.up(workspace.root)
    api, annotators = AirflowApi(stack_home(workspace.root)), sign_up(workspace)
    report = doctor.examine(workspace)
    assert report["ok"], report["summary"]
    assert {"Kubernetes", "job store", "Airflow's database"} < {p["part"] for p in report["parts"]}
    assert not list(stack_home(workspace.root).rglob("*.sqlite3"))
    assert not list(stack_home(workspace.root).rglob("airflow.db"))
    for task in open_round(workspace, 1):
        for annotator in annotators:
            annotator.answer(task, truth(task))

    # The trainer exits 1, and then it runs out of memory.
    run = fails_at_once(api, "The base model's folder")
    cluster.write_template(memory="100Mi")
    clear(api, run)
    run = fails_at_once(api, "out of memory")

    # A pod is evicted with half its weights written, and one shard's pod loses S3.
    cluster.write_template()
    for order in ("stall", "lose-s3"):
        (cluster.orders / order).touch()
    clear(api, run)
    until((cluster.orders / "half").exists)
    assert until(lambda: tasks(api, "train_in_pod", "deferred"))
    (pod,) = cluster.pods()
    assert len(pod["spec"]["containers"]) == 1
    cluster.evict(pod)
    second_batch = open_round(workspace, 2)

    assert [task["try_number"] for task in tasks(api, "train_in_pod", "success")] == [4]
    assert sorted(task["try_number"] for task in tasks(api, "score_in_pod", "success")) == [1, 2]
    assert cluster.pods() == []
    tagged = workspace.at("round-1")
    assert tagged.count(PROMOTIONS) == 1
    promoted = [sha256(file.read_bytes()).hexdigest() for file in tagged.files(PROMOTED).values()]
    assert (cluster.orders / "half").read_text() not in promoted
    by_pods = tagged.read(ITEMS).join(scores_of(tagged, promoted_id(tagged)), on="item_id")
    in_one_process = scored(by_pods.drop("score"), load_promoted(tagged))
    assert by_pods.height == POOL - BATCH
    np.testing.assert_allclose(by_pods["score"], in_one_process["score"], atol=1e-5)
    assert_every_tag_pulls(tmp_path / "remote", tmp_path / "pulled", ["round-1"])
    with dvc_repo(tmp_path / "pulled", "tell its status") as repo:
        assert repo.status() == {}
    assert_no_secret_shows(workspace, pod)

    # Halfway through the next batch, both databases and the workspace's folder are lost.
    for task in second_batch[:3]:
        for annotator in annotators:
            annotator.answer(task, truth(task))
    annotators[0].answer(second_batch[3], truth(second_batch[3]))
    until(lambda: workspace.head().count(ANSWERS) == 2 * BATCH + 7)
    workspace.settled()
    local.down(workspace.root)
    shutil.rmtree(workspace.root)
    for setting in (databases.AIRFLOW, databases.LABEL_STUDIO, "FOODKB_POD_TEMPLATE"):
        monkeypatch.delenv(setting)  # new, empty databases, and on SQLite they start sooner
    git(tmp_path, "clone", "--quiet", "remote", "fresh")
    fresh = Workspace(tmp_path / "fresh")
    local.up(fresh.root)
    annotators = sign_up(fresh)
    rest = open_round(fresh, 2)
    assert len(rest) == BATCH - 3
    url = {"url": f"/projects/{rest[0]['project']}"}
    for annotator in annotators:
        annotator.work_through(url, truth)
    until(lambda: current_round(fresh.head()).number == 3)
    head = fresh.head()
    assert head.tags() == git(tmp_path / "remote", "tag").split() == ["round-1", "round-2"]
    assert head.read(ANSWERS).select("item_id", "annotator").n_unique() == 4 * BATCH
    assert head.read(BATCHES)["item_id"].is_unique().all()
    assert head.read(EVENTS).filter(event="closed")["note"].to_list() == ["complete"] * 2
