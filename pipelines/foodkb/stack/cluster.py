"""The Kubernetes cluster that trains and scores, as far as a dry run can try it."""

import json
import os
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from foodkb.errors import FoodkbError

SETTING = "FOODKB_POD_TEMPLATE"


def template() -> Path | None:
    name = os.environ.get(SETTING)
    return Path(name).resolve() if name else None


def read_template(file: Path) -> Any:
    try:
        pod = yaml.safe_load(file.read_bytes())
        if pod["metadata"]["namespace"] and pod["spec"]["containers"][0]["image"]:
            return pod
    except (OSError, yaml.YAMLError, LookupError, TypeError):
        pass
    raise FoodkbError(
        f"{file} is not a pod with a namespace and an image: set {SETTING} to a copy of "
        "docker/kubernetes/pod-template.yaml."
    )


def rehearse() -> str | None:
    """Have the server check the template and our right to run it. No pod is made."""
    if not (file := template()):
        return None
    from kubernetes import client, config
    from urllib3.exceptions import HTTPError

    pod = read_template(file)
    namespace = pod["metadata"]["namespace"]
    pod["metadata"]["name"] = "foodkb-doctor"
    try:
        if kubeconfig := os.environ.get("KUBECONFIG"):
            config.load_kube_config(kubeconfig)  # type: ignore[no-untyped-call]
        else:
            config.load_config()  # type: ignore[no-untyped-call]
        client.CoreV1Api().create_namespaced_pod(namespace, pod, dry_run="All", _request_timeout=20)
        release = client.VersionApi().get_code(_request_timeout=20).git_version
    except client.ApiException as error:
        said = (
            json.loads(body)["message"] if (body := error.body or "")[:1] == "{" else error.reason
        )
        raise FoodkbError(
            f"The cluster refuses the pod ({said}): apply docker/kubernetes/access.yaml, and check "
            f"KUBECONFIG and {file}."
        ) from error
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(map(str, fault["loc"][1:]))
        raise FoodkbError(f"Correct {file} ({place}: {fault['msg'].lower()}).") from error
    except (config.ConfigException, HTTPError) as error:
        raise FoodkbError(f"No cluster answers ({error}): check KUBECONFIG.") from error
    return f"{release} would run the pod in the namespace {namespace}"
