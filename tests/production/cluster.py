"""The test cluster, set up from the shipped manifests."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import yaml

from foodkb.shipped import SHIPPED
from tests.waiting import until

MANIFESTS = SHIPPED / "docker/kubernetes"


class Cluster:
    def __init__(self, state, node):
        self.state, self._node = state, node
        self.kubeconfig, self.template = state / "airflow.conf", state / "pod.yaml"
        self.orders = state / "orders"  # see faulty_pod.py
        self._base_model = None

    def kubectl(self, *words, config="admin.conf", given=None):
        command = ["kubectl", "--kubeconfig", self.state / config, "-n", "foodkb", *words]
        command += ["--cache-dir", self.state / "cache"]
        done = subprocess.run(command, input=given, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def prepare(self, base_model):
        until(lambda: (self.state / "ready").exists() or self._node.poll() is not None)
        assert self._node.poll() is None, (self.state / "log").read_text()
        self.kubectl("apply", "-f", MANIFESTS / "access.yaml")
        # Airflow gets the shipped account's rights, and no others.
        shutil.copy(self.state / "admin.conf", self.kubeconfig)
        token = self.kubectl("create", "token", "foodkb-airflow").strip()
        self.kubectl("config", "set-credentials", "user", "--token", token, config="airflow.conf")
        shipped = MANIFESTS / "pod-template.yaml"
        self.kubectl("create", "--dry-run=server", "-f", shipped, config="airflow.conf")

        # Only now may pods use the host's network and folders, which stand in for an image.
        self.kubectl("label", "namespace", "foodkb", "pod-security.kubernetes.io/enforce-")
        aws = [f"--from-literal={k}={v}" for k, v in os.environ.items() if k.startswith("AWS_")]
        self.kubectl("create", "secret", "generic", "foodkb-s3", *aws)
        # The node claims GPUs and is tainted for them, so the request and toleration must work.
        gpus = json.dumps({"status": {"capacity": {"nvidia.com/gpu": "2"}}})
        self.kubectl("patch", "node", "127.0.0.1", "--subresource=status", "-p", gpus)
        self.kubectl("taint", "node", "127.0.0.1", "nvidia.com/gpu=true:NoSchedule")
        self.orders.mkdir()
        self.orders.chmod(0o777)
        self._base_model = shutil.copytree(base_model, self.state / "base"), base_model
        subprocess.run(["chmod", "-R", "a+rX", self.state / "base"], check=True)
        self.write_template()

    def write_template(self, memory="2Gi", with_base_model=True):
        pod = yaml.safe_load((MANIFESTS / "pod-template.yaml").read_text())
        spec, container = pod["spec"], pod["spec"]["containers"][0]
        spec |= {"hostNetwork": True, "terminationGracePeriodSeconds": 2}
        container |= {"image": "localhost/bare:1", "imagePullPolicy": "Never"}
        env = {"HOME": "/tmp", "USER": "foodkb", "PYTHONPATH": str(SHIPPED / "pipelines")}
        env["FOODKB_PRECISION"] = os.environ["FOODKB_PRECISION"]
        container["env"] += [{"name": name, "value": value} for name, value in env.items()]
        container["command"] = [sys.executable, str(Path(__file__).with_name("faulty_pod.py"))]
        container["resources"]["requests"]["memory"] = "50Mi"
        container["resources"]["limits"]["memory"] = memory
        folders = {"/usr", sys.base_prefix, sys.prefix, str(SHIPPED)}
        mounts = [(folder, folder) for folder in sorted(folders)] + [(self.orders, "/orders")]
        for number, (source, place) in enumerate(mounts + [self._base_model] * with_base_model):
            name = f"host-{number}"
            spec["volumes"].append({"name": name, "hostPath": {"path": str(source)}})
            mount = {"name": name, "mountPath": str(place), "readOnly": place != "/orders"}
            container["volumeMounts"].append(mount)
        self.template.write_text(yaml.safe_dump(pod))

    def pods(self):
        return json.loads(self.kubectl("get", "pods", "-o", "json"))["items"]

    def evict(self, pod):
        name = pod["metadata"]["name"]
        eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": name}}
        path = f"/api/v1/namespaces/foodkb/pods/{name}/eviction"
        self.kubectl("create", "--raw", path, "-f", "-", given=json.dumps(eviction))
