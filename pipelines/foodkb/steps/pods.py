"""Training and scoring in two halves, with pods between them."""

from collections.abc import Iterable
from functools import partial
from typing import Any

from foodkb.jobs.work import Job, Runner, run_here
from foodkb.workspace.repository import Workspace
from foodkb.workspace.tree import Commit


def send_jobs(head: Commit, jobs: Iterable[Job]) -> dict[str, Any]:
    """Upload the jobs that have no result yet. The second half starts from the same commit."""
    from foodkb.jobs import exchange
    from foodkb.jobs.bucket import Bucket

    bucket = Bucket.from_settings()
    addresses = [exchange.send(bucket, job) for job in jobs]
    waiting = [address for address in addresses if address]
    done = len(addresses) - len(waiting)
    summary = f"Jobs for pods: {len(waiting)}" + (f", beside {done} already done." if done else ".")
    return {"commit": head.sha, "jobs": waiting, "summary": summary}


def starting_point(workspace: Workspace, sent_from: str | None) -> tuple[Commit, Runner]:
    """The last commit and this process, or the commit that pods worked from and their results."""
    head = workspace.settled()
    if not sent_from:
        return head, run_here
    from foodkb.jobs import exchange  # a local run does without boto3's import time
    from foodkb.jobs.bucket import Bucket

    return workspace.at(sent_from), partial(exchange.receive, Bucket.from_settings())
