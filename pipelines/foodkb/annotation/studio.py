"""A workspace's projects in Label Studio: one for each round, and one for review."""

import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import count
from typing import Any

import httpx
from label_studio_sdk import LabelStudio
from label_studio_sdk.core.api_error import ApiError
from label_studio_sdk.core.request_options import RequestOptions

from foodkb.annotation.access import StudioAccess
from foodkb.annotation.consensus import ANNOTATORS
from foodkb.errors import FoodkbError
from foodkb.task import Screen

Json = dict[str, Any]

#: Stands for the review project wherever a round's number does for the round's.
REVIEW = 0

_PAGE = 100
_LISTING_SECONDS = 120
# The SDK would repeat a request that the server may already have carried out.
_ONCE = RequestOptions(max_retries=0)


class Studio:
    """Writes go through the SDK. Reads take the raw JSON, which keeps answers as given."""

    def __init__(self, access: StudioAccess, workspace_id: str, http: httpx.Client) -> None:
        self.url, self._workspace_id, self._http = access.url, workspace_id, http
        self._sdk = LabelStudio(base_url=access.url, api_key=access.token, httpx_client=http)

    def projects(self) -> dict[int, int]:
        """Each round's project id. Titles are neither unique nor fixed, so a mark finds them."""
        found: dict[int, int] = {}
        listed = self._list("projects/", "results", "count", include="id,description")
        for project in sorted(listed, key=lambda project: int(project["id"])):
            _, marked, rest = (project["description"] or "").partition(self._mark)
            if marked:
                found.setdefault(int(rest.partition("]")[0]), project["id"])
        return found

    def create_project(self, number: int, screen: Screen) -> int:
        project = self._sdk.projects.create(
            title="foodkb review" if number == REVIEW else f"foodkb round {number}",
            description=f"Choose Label All Tasks to begin. {self._mark}{number}]",
            label_config=screen.config,
            expert_instruction=screen.guideline,
            maximum_annotations=1 if number == REVIEW else ANNOTATORS,
            enable_empty_annotation=False,
            show_skip_button=False,  # it records no judgement; the screen has a skip that does
            request_options=_ONCE,
        )
        return int(project.id or 0)

    def mark_closed(self, project: int, number: int) -> None:
        self._sdk.projects.update(project, title=f"foodkb round {number} (closed)")

    def link(self, project: int) -> str:
        """The labelling stream, which shows no annotator another's answer."""
        return f"{self.url}/projects/{project}/data?labeling=1"

    def tasks(self, project: int) -> list[Json]:
        """The project's tasks, with their annotations."""
        return self._list("tasks/", "tasks", "total", project=project, fields="all")

    def send(self, project: int, tasks: Sequence[Json]) -> None:
        """Add the tasks that the project lacks, and return once it lists each of them once."""
        wanted = {task["data"]["item_id"] for task in tasks}
        listed = self.tasks(project)
        lacking = wanted - item_ids(listed)
        if lacking:
            new: Any = [task for task in tasks if task["data"]["item_id"] in lacking]
            self._sdk.projects.import_tasks(project, request=new, request_options=_ONCE)
            give_up = time.monotonic() + _LISTING_SECONDS
            while not wanted <= item_ids(listed := self.tasks(project)):
                if time.monotonic() > give_up:
                    raise FoodkbError(
                        "Label Studio accepted the batch but does not list all of it: "
                        "check its import workers, then run the step again."
                    )
                time.sleep(0.5)
        self.drop_doubles(listed)

    def drop_doubles(self, tasks: Sequence[Json]) -> None:
        """Delete untouched second copies, left by an import that landed after its retry."""
        seen = set()
        for task in sorted(tasks, key=lambda task: not (task["annotations"] or task["drafts"])):
            item_id = task["data"].get("item_id")
            if item_id and item_id in seen and not (task["annotations"] or task["drafts"]):
                self._sdk.tasks.delete(task["id"])
            seen.add(item_id)

    def offer(self, tasks: Sequence[Json], unsettled: Collection[str]) -> None:
        """Put unsettled items that have used up their answers back into the labelling stream."""
        for task in tasks:
            wanted = sum(not answer["was_cancelled"] for answer in task["annotations"]) + 1
            if task["data"].get("item_id") in unsettled and wanted > task["overlap"]:
                self._sdk.tasks.update(task["id"], overlap=wanted, is_labeled=False)

    def withdraw(self, tasks: Sequence[Json], unsettled: Collection[str]) -> None:
        """Take items that were settled elsewhere out of the stream. No answer is deleted."""
        for task in tasks:
            if task["data"].get("item_id") in unsettled or task["is_labeled"] or task["drafts"]:
                continue
            if answers := len(task["annotations"]):
                self._sdk.tasks.update(task["id"], overlap=answers, is_labeled=True)
            else:
                self._sdk.tasks.delete(task["id"])

    @cached_property
    def emails(self) -> Mapping[int, str]:
        return {user["id"]: user["email"] for user in self._get("users/")}

    @property
    def _mark(self) -> str:
        return f"[foodkb {self._workspace_id} round "

    def _get(self, path: str, **query: Any) -> Any:
        reply = self._http.get(
            f"{self.url}/api/{path}", params=query, headers=self._sdk.get_auth_headers()
        )
        if "json" not in reply.raise_for_status().headers.get("content-type", ""):
            raise FoodkbError(
                f"{self.url} does not answer as Label Studio does: check the address."
            )
        return reply.json()

    def _list(self, path: str, rows_key: str, total_key: str, **query: Any) -> list[Json]:
        # Paging by the stated total: the SDK's pager reads a 404 as the end of the list.
        rows: list[Json] = []
        for page in count(1):
            reply = self._get(path, page=page, page_size=_PAGE, **query)
            rows += reply[rows_key]
            if page * _PAGE >= reply[total_key]:
                break
        return rows


def item_ids(tasks: Sequence[Json]) -> set[str]:
    return {task["data"].get("item_id") for task in tasks}


@contextmanager
def connect(access: StudioAccess, workspace_id: str) -> Iterator[Studio]:
    """A Studio whose failures, within the block, become plain errors."""
    try:
        with httpx.Client(timeout=120) as http:
            yield Studio(access, workspace_id, http)
    except ApiError as error:
        raise _refusal(access.url, error.status_code, str(error.body)) from error
    except httpx.HTTPStatusError as error:
        raise _refusal(access.url, error.response.status_code, error.response.text) from error
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise FoodkbError(
            f"Label Studio at {access.url} does not answer ({error}): "
            "start it with `foodkb up` or check its address, then run the step again."
        ) from error


def _refusal(url: str, status: int | None, body: str) -> FoodkbError:
    if status in (401, 403):
        fault = "has expired" if "expired" in body else "was refused"
        return FoodkbError(
            f"The token for Label Studio at {url} {fault}: make a new one under "
            "Account & Settings and put it in FOODKB_LABEL_STUDIO_TOKEN."
        )
    return FoodkbError(
        f"Label Studio at {url} answered with status {status} ({' '.join(body.split())[:200]}): "
        "see its log, then run the step again."
    )
