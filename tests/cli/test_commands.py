"""The command as a person runs it."""

import json
import subprocess
import sys

import pytest

from tests.samples import label_file, pair


def run(*arguments, cwd=None, python=()):
    command = [sys.executable, *python, "-m", "foodkb", *map(str, arguments)]
    return subprocess.run(command, cwd=cwd, capture_output=True, text=True)


def imported(*arguments):
    lines = run(*arguments, python=["-X", "importtime"]).stderr.splitlines()
    return {line.rpartition("|")[2].strip() for line in lines}


def test_help_and_readers_import_nothing_heavy(workspace):
    assert "polars" not in imported("--help")
    for command in ("status", "facts"):
        modules = imported("-C", workspace.root, command)
        assert "polars" in modules
        assert not modules & {"torch", "dvc", "great_expectations", "label_studio_sdk", "pandas"}


def test_init_prints_one_json_value_and_commands_find_the_workspace_from_within(tmp_path):
    made = run("init", "kb", "--preset", "fast", "--json", cwd=tmp_path)
    assert json.loads(made.stdout)["workspace"] == str(tmp_path / "kb")
    assert "method: one-pass" in (tmp_path / "kb/params.yaml").read_text()
    assert "The pool is empty" in run("status", cwd=tmp_path / "kb/data").stdout


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["-C", "missing", "status"], "is not in a workspace"),
        (["init", "."], "is not an empty folder"),
        (["init", "new", "--preset", "huge"], "no preset 'huge'"),
        (["init", "new", "--task", "poems"], "no task 'poems'"),
        (["import", "labels", "missing.csv"], "missing.csv"),
        (["batch", "open"], "run `foodkb up`"),
        (["batch", "open", "--strategy", "best"], "no strategy 'best'"),
    ],
)
def test_mistake_gets_one_plain_line(workspace, arguments, cause):
    done = run(*arguments, cwd=workspace.root)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)
    assert cause in done.stderr
    assert not (workspace.root / "new").exists()


def test_facts_print_their_sentences_without_terminal_codes(foodkb, workspace, tmp_path):
    row = pair(0, "positive", sentence="The apple \x1b]0;x\x07[bold]has chemical0.")
    foodkb("import", "labels", label_file(tmp_path / "labels.csv", [row]))
    foodkb("publish")
    assert run("-C", workspace.root, "facts").stdout.splitlines() == [
        "apple contains chemical0  (annotated, confidence 0.95)",
        "    PMID 900000000 (labelled positive): The apple  ]0;x [bold]has chemical0.",
        "1 fact.",
    ]
