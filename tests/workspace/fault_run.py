"""Rounds in which every step meets seeded faults, with the loop's promises checked after each."""

import json
import random
import signal
import socket
import subprocess
import time
from collections import Counter
from contextlib import contextmanager
from functools import cache
from itertools import count

import yaml

from foodkb.annotation.studio import connect
from foodkb.literature.replay import Response, serve
from foodkb.literature.tables import HITS, QUERIES
from foodkb.tables import ANSWERS, BATCHES, EVENTS, PROMOTIONS, SCORES
from foodkb.workspace.git import git
from foodkb.workspace.store import dvc_repo
from tests import samples
from tests.workspace.faults import line_to, run_command

STEPS = {
    "harvest": ["harvest"],
    "open": ["batch", "open"],
    "collect": ["batch", "collect"],
    "train": ["train"],
    "score": ["score"],
    "publish": ["publish"],
}
BATCH = 4
KEYS = {
    HITS: ["hit_id"],
    QUERIES: ["query"],
    BATCHES: ["item_id"],
    EVENTS: ["round", "event"],
    ANSWERS: ["item_id", "annotator"],
    PROMOTIONS: ["round"],
    SCORES: ["model_id", "item_id"],
}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def git_server(bare):
    """A remote in a process of its own, as a real one is: killing a step does not kill it."""
    git(bare.parent, "init", "--quiet", "--bare", "--initial-branch", "main", str(bare))
    port = free_port()
    options = ["--listen=127.0.0.1", f"--port={port}", "--export-all", "--enable=receive-pack"]
    program = git(bare, "--exec-path").strip() + "/git-daemon"
    with subprocess.Popen([program, *options, f"--base-path={bare.parent}"]) as daemon:
        try:
            while subprocess.call(
                ["git", "ls-remote", url := f"git://127.0.0.1:{port}/{bare.name}"]
            ):
                assert daemon.poll() is None
                time.sleep(0.1)
            yield url
        finally:
            daemon.terminate()


def truth(task):
    return "negative" if "contains no" in json.dumps(task["data"]) else "positive"


def assert_every_tag_pulls(remote, clone, tags):
    git(clone.parent, "clone", "--quiet", str(remote), str(clone))
    assert sorted(git(clone, "tag").split()) == sorted(tags)
    for tag in tags:
        git(clone, "checkout", "--quiet", tag)
        with dvc_repo(clone, "pull") as repo:
            repo.pull(force=True)
            assert not any(repo.data_status().get(key) for key in ("not_in_cache", "uncommitted"))


@contextmanager
def fault_run(workspace, studio, annotators, folder, patch, stored, **lines):
    """`stored()` maps the name of each object in the DVC remote to the MD5 of its content."""
    starts = count(0, 2 * BATCH)

    @cache
    def respond(query):
        rows = samples.labelled(range(start := next(starts), start + 2 * BATCH))
        return Response(200, samples.hits_file(folder / "hits.json", rows).read_text())

    samples.set_params(
        workspace,
        harvest={"sources": ["litsense"], "queries_per_run": 1},
        batch={"size": BATCH},
        splits={"val_size": 0, "test_size": 0},
    )
    with serve(respond) as url, line_to(studio.url) as line, git_server(folder / "git") as remote:
        git(workspace.root, "remote", "add", "origin", remote)
        settings = {"LITSENSE_URL": url, "LITSENSE_INTERVAL": "0", "GIT_REMOTE": "origin"}
        for name, value in (settings | {"LABEL_STUDIO_URL": line.url}).items():
            patch.setenv(f"FOODKB_{name}", value)
        workspace.settled()
        run = FaultRun(workspace, studio, annotators, folder, stored, lines | {"studio": line})
        yield run
        tags = [f"round-{number + 1}" for number in range(run.rounds)]
        assert_every_tag_pulls(remote, folder / "clone", tags)


class FaultRun:
    def __init__(self, workspace, studio, annotators, folder, stored, lines):
        self.workspace, self.studio, self.annotators = workspace, studio, annotators[:2]
        self.remote, self.log = folder / "git", folder / "step.log"
        self.stored, self.lines = stored, lines
        self.rounds = self.answers_kept = 0
        self.lengths = {}  # of each step's first run, in what each kind of fault counts
        self.struck = Counter()
        self.objects_of = cache(self._objects_of)

    def round(self, seed=0, faults_a_step=0):
        """The first must have no faults: it measures the steps."""
        self.rounds += 1
        dice = random.Random(f"{seed} {self.rounds}")
        for step in STEPS:
            before = self.workspace.head().sha
            for share in sorted(dice.random() for _ in range(faults_a_step)):
                self._strike(step, share, dice)
                self._check()
            status, effects = self._run(step)
            assert status == 0, self.log.read_text()
            lengths = {name: line.requests for name, line in self.lines.items() if line.requests}
            self.lengths.setdefault(step, {"kill": effects, **lengths})
            self._check()
            self._check_done(step, before)

    def _run(self, step, cut=None, **fault):
        for line in self.lines.values():
            line.mend()
        if cut:
            self.lines[cut].cut(**fault)
        words = ["-C", self.workspace.root, *STEPS[step]]
        return run_command(words, self.log, **({} if cut else fault))

    def _strike(self, step, share, dice):
        kind = dice.choice(["kill", *self.lengths[step]])
        point = 1 + int(share * self.lengths[step][kind])
        if kind == "kill":
            status, _ = self._run(step, kill_at=point, delay=dice.uniform(0, 0.01))
            assert status in (0, -signal.SIGKILL), self.log.read_text()
        else:
            status, _ = self._run(step, cut=kind, at=point, delivered=dice.random() < 0.5)
            assert status == 0 or self.lines[kind].is_cut, self.log.read_text()
            assert "Traceback" not in self.log.read_text(), self.log.read_text()
        # A retry may be done before it reaches the point, and then it does not count.
        self.struck[step, kind] += status != 0
        print(f"round {self.rounds} {step}: {kind} at {point}, status {status}", flush=True)

    def _check(self):
        """What holds at any moment."""
        head = self.workspace.head()
        for table, key in KEYS.items():
            assert not head.read(table).select(key).is_duplicated().any(), table.name
        assert head.count(ANSWERS) >= self.answers_kept
        self.answers_kept = head.count(ANSWERS)
        stored = self.stored()
        published = git(self.remote, "show-ref", "--hash").split()
        for name in set().union(*map(self.objects_of, {head.sha, *published})):
            assert stored.get(name) == name.removesuffix(".dir")

    def _check_done(self, step, before):
        """What holds once a step has succeeded."""
        root, head = self.workspace.root, self.workspace.head()
        assert git(self.remote, "show-ref") == git(root, "show-ref", "--heads", "--tags")
        assert git(root, "status", "--porcelain") == ""
        subjects = git(root, "log", "--format=%s", f"{before}..").splitlines()
        if step == "harvest":  # a retry that finds the last query answered asks the next
            harvests = git(root, "log", "--format=%s", "--grep=^Harvest").splitlines()
            assert len(harvests) == head.count(QUERIES)
        else:
            assert len(subjects) == len(set(subjects))
        if step == "open":
            self._check_tasks_and_answer()
        if step == "collect":
            assert head.count(ANSWERS) == 2 * BATCH * self.rounds
        if step == "publish":
            assert len(head.tags()) == self.rounds

    def _check_tasks_and_answer(self):
        batch = self.workspace.head().read(BATCHES).filter(round=self.rounds)
        with connect(self.studio, self.workspace.id) as studio:
            project = studio.projects()[self.rounds]
            tasks = studio.tasks(project)
        listed = self.annotators[0].call("GET", "projects/", params={"page_size": 1000}).json()
        ours = [one for one in listed["results"] if self.workspace.id in one["description"]]
        assert len(ours) == self.rounds
        assert sorted(task["data"]["item_id"] for task in tasks) == sorted(batch["item_id"])
        assert len(tasks) == BATCH
        for task in tasks:
            for annotator in self.annotators:
                annotator.answer(task, truth(task))

    def _objects_of(self, revision):
        version = self.workspace.at(revision)
        names = git(version.root, "ls-tree", "-r", "--name-only", revision).split()
        paths = [name.removesuffix(".dvc") for name in names if name.endswith(".dvc")]
        stages = yaml.load(version.text("dvc.lock"), yaml.CBaseLoader)["stages"].values()
        outs = [out["path"] for stage in stages for out in stage.get("outs", ())]
        paths += [path for path in outs if path not in names]
        files = [file for path in paths for file in version.files(path).values()]
        return {*map(version.digest, paths), *(file.parent.name + file.name for file in files)}
