import json
import os
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

pytestmark = pytest.mark.demo


def test_the_demo_runs_three_rounds_and_ends_with_facts(tmp_path):
    command = os.environ.get("FOODKB_COMMAND") or Path(sys.executable).with_name("foodkb")
    folder = tmp_path / "a folder"
    (folder / "foodkb-demo").mkdir(parents=True)
    files = []
    if data := os.environ.get("FOODKB_TEST_DATA"):
        files += ["--hits", Path(data, "litsense/rebuilt_round1.json").resolve()]
        files += ["--answers", Path(data, "relations/exports/round1.tsv").resolve()]

    def foodkb(*words):
        return json.loads(subprocess.check_output([command, *words, "--json"], cwd=folder))

    result = foodkb("demo", *files)

    assert result["workspace"] == str(folder / "foodkb-demo-2")
    assert ("made up and model-labelled" in result["summary"]) == (not files)
    assert result["facts"]
    assert all(fact["evidence"] for fact in result["facts"])
    state = foodkb("-C", result["workspace"], "status")
    assert state["tags"] == result["tags"] == ["round-1", "round-2", "round-3"]
    assert state["phase"] == "idle"
    assert state["model"]
    assert [label for label, count in state["labels"].items() if not count] == ["pending"]
    places = (process.info["cwd"] or "" for process in psutil.process_iter(["cwd"]))
    assert not [place for place in places if place.startswith(str(folder))]
