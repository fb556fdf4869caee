"""Every later foodkb must open the workspaces that a release wrote.

Each archive is one that foodkb made from made-up hits and model-labelled answers, with a tiny
model. The checked-out data is left out, as DVC's cache holds it.
"""

import tarfile
from pathlib import Path

import pytest

from foodkb.workspace.repository import Workspace
from tests.samples import label_file, pair


@pytest.fixture
def workspace(tmp_path):
    with tarfile.open(Path(__file__).with_name("format-1.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    return Workspace(tmp_path / "kb")


def test_format_1_opens_whole_and_carries_on(foodkb, tmp_path):
    state = foodkb("status")
    assert (state["items"], state["tags"]) == (134, ["round-1"])
    assert state["answers"] == {"finished": 60, "given": 128}
    assert state["tiers"] == {"annotated": 62, "predicted": 5}
    assert len(foodkb("facts", "--round", 1)) == 67
    assert [model["labels"] for model in foodkb("rollback")["models"]] == [64]
    foodkb("report", "--out", tmp_path / "report.html")

    foodkb("import", "labels", label_file(tmp_path / "more.csv", [pair(300, "positive")]))
    published = foodkb("publish")
    assert (published["annotated"], published["predicted"], published["lost"]) == (63, 5, 0)
