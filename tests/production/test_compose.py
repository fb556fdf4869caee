"""What can be checked of docker/ with no container engine."""

import json
import os
import subprocess

from foodkb.shipped import SHIPPED

DOCKER = SHIPPED / "docker"


def config(env_file):
    command = ["docker-compose", "-f", DOCKER / "compose.yaml", "--env-file", env_file, "config"]
    env = {"PATH": os.environ["PATH"]}
    return subprocess.run([*command, "--format=json"], env=env, capture_output=True, text=True)


def test_compose_has_no_default_password():
    done = config(os.devnull)
    assert done.returncode
    assert "run docker/make-secrets.sh" in done.stderr


def test_every_service_is_pinned_checked_and_on_loopback(tmp_path):
    (tmp_path / "env").write_bytes(subprocess.check_output([DOCKER / "make-secrets.sh"]))
    services = json.loads(config(tmp_path / "env").stdout)["services"]
    assert {"postgres", "s3", "label-studio", "airflow"} < services.keys()
    for name, service in services.items():
        assert any(map(str.isdigit, service["image"].partition(":")[2]))
        assert "healthcheck" in service or name == "set-up"
        assert all(port["host_ip"] == "127.0.0.1" for port in service.get("ports", ()))
