"""Scripted annotators, each signed in to Label Studio as itself."""

import re

import httpx

from foodkb.relations.screen import SCREEN
from foodkb.stack import label_studio

PASSWORD = "only-for-tests-4821"


class Annotator:
    def __init__(self, access, email):
        self.email, self.id = email, label_studio.sign_up(access, email, PASSWORD)
        self.http = httpx.Client(base_url=access.url, timeout=60)
        self.http.get("/user/login/")
        form = {"email": email, "password": PASSWORD}
        form["csrfmiddlewaretoken"] = self.http.cookies["csrftoken"]
        assert self.http.post("/user/login/", data=form).is_redirect

    def call(self, method, path, **options):
        return self.http.request(method, f"/api/{path}", **options).raise_for_status()

    def tasks(self, batch):
        query = {"project": project_of(batch), "fields": "all", "page_size": 1000}
        return self.call("GET", "tasks/", params=query).json()["tasks"]

    def next_task(self, batch):
        """What the labelling stream shows this annotator next."""
        reply = self.http.get(f"/api/projects/{project_of(batch)}/next/")
        return None if reply.status_code == 404 else reply.raise_for_status().json()

    def answer(self, task, choice, **fields):
        body = {
            "result": SCREEN.write(*choice.split(":")) if choice else [],
            "lead_time": 3.5,
            **fields,
        }
        return self.call("POST", f"tasks/{task['id']}/annotations/", json=body).json()

    def change(self, annotation, choice):
        body = {"result": SCREEN.write(choice), "lead_time": 5.0}
        self.call("PATCH", f"annotations/{annotation['id']}/", json=body)

    def work_through(self, batch, choose=lambda task: "positive"):
        """Answer all that the stream offers, and return the tasks as they were shown."""
        shown = []
        while task := self.next_task(batch):
            shown.append(task)
            self.answer(task, choose(task))
        return shown


def project_of(batch):
    return int(re.search(r"/projects/(\d+)", batch["url"])[1])
