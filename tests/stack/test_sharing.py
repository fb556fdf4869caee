import json
import shutil

import pytest

from foodkb.errors import FoodkbError
from foodkb.stack import sharing


def folder(parent, name, task):
    (parent / name).mkdir()
    (parent / name / "workspace.json").write_text(json.dumps({"task": task}))
    return parent / name


def test_a_guest_uses_its_hosts_services_and_a_copy_of_either_stands_alone(tmp_path):
    host, guest = folder(tmp_path, "a", "relations"), folder(tmp_path, "b", "titles")
    sharing.invite(host, guest)
    assert sharing.host_of(guest) == sharing.host_of(host) == host
    assert sharing.served(host) == {"relations": host, "titles": guest}
    for original in (host, guest):
        copy = shutil.copytree(original, original.with_suffix(".copy"))
        assert list(sharing.served(sharing.host_of(copy)).values()) == [copy]


def test_two_workspaces_of_one_task_cannot_share(tmp_path):
    with pytest.raises(FoodkbError, match="both for titles"):
        sharing.invite(folder(tmp_path, "a", "titles"), folder(tmp_path, "b", "titles"))
