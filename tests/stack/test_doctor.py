import json

import pytest
from typer.testing import CliRunner

from foodkb.cli import app
from foodkb.errors import FoodkbError
from foodkb.stack import databases, local
from tests.samples import set_params


@pytest.mark.usefixtures("studio")
def test_each_broken_part_is_named_with_its_cure(workspace, monkeypatch, dead_address):
    database = dead_address.replace("http://", "postgresql://me:hunter2@") + "/airflow"
    monkeypatch.setenv(databases.AIRFLOW, database)
    monkeypatch.setenv("FOODKB_AIRFLOW_URL", dead_address)
    set_params(workspace, model={"base": "./gone"})
    result = CliRunner().invoke(app, ["-C", str(workspace.root), "doctor", "--json"])
    parts = {part["part"]: part for part in json.loads(result.stdout)["parts"]}
    assert result.exit_code == 1
    assert all(parts[name]["ok"] for name in ("workspace", "DVC remote", "Label Studio"))
    cures = {
        "base model": "model.base",
        "Airflow": "FOODKB_AIRFLOW_URL",
        "Airflow's database": "start PostgreSQL",
    }
    assert all(cure in parts[name]["finding"] for name, cure in cures.items())
    assert "Kubernetes" not in parts
    assert "hunter2" not in result.output


@pytest.mark.parametrize(
    ("setting", "value", "cure"),
    [
        (databases.LABEL_STUDIO, "mysql://me:hunter2@127.0.0.1/x", "write postgresql://"),
        (databases.AIRFLOW, "postgresql://me:hunter2/x@127.0.0.1/x", "percent-encoded"),
        ("FOODKB_POD_TEMPLATE", "missing.yaml", "pod-template.yaml"),
    ],
)
def test_up_refuses_a_bad_setting_before_it_starts_anything(
    tmp_path, monkeypatch, setting, value, cure
):
    monkeypatch.setenv(setting, value)
    with pytest.raises(FoodkbError, match=cure) as raised:
        local.up(tmp_path)
    assert "hunter2" not in str(raised.value)
    assert not list(tmp_path.iterdir())
