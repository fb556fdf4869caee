"""The foodkb page inside the Airflow UI, behind its login."""

from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit

from airflow.configuration import conf
from airflow.plugins_manager import AirflowPlugin

from foodkb_loops import Loop, loops

_CONTROLS = {
    "harvest": "Harvest now",
    "add_foods": "Add foods",
    "annotate": "Set the next batch",
    "close_batch": "Close the batch early",
    "roll_back": "Roll back or release",
}


def _address(path: str) -> str:
    return f"{urlsplit(conf.get('api', 'base_url', fallback='')).path.rstrip('/')}/{path}"


def _live(loop: Loop) -> dict[str, Any]:
    """What the last run of each DAG is doing, and the links that start one."""
    from airflow.models import DagRun
    from airflow.utils.session import create_session
    from sqlalchemy import select

    names = [*_CONTROLS, "learn"] if loop.harvests else [*list(_CONTROLS)[2:], "learn", "collect"]
    live: dict[str, Any] = {"running": [], "failed": []}
    with create_session() as session:
        for name in names:
            runs = select(DagRun).where(DagRun.dag_id == loop.name(name), DagRun.state != "queued")
            run = session.scalar(runs.order_by(DagRun.start_date.desc()).limit(1))
            # A running annotate only waits, which the page says in its own words.
            if run and run.state in live and (name, run.state) != ("annotate", "running"):
                url = _address(f"dags/{run.dag_id}/runs/{quote(run.run_id)}")
                cause = (run.note or "").partition("Failed. ")[2].partition("\n")[0]
                shown = {"name": run.dag_id, "url": url, "since": run.start_date, "note": cause}
                live[run.state].append(shown)
    forms = {name: _address(f"dags/{loop.name(name)}") for name in names}
    return live | {"controls": [(text, forms[n]) for n, text in _CONTROLS.items() if n in forms]}


@cache
def _pages() -> Any:
    from airflow.api_fastapi.core_api.security import requires_authenticated
    from fastapi import Depends, FastAPI, HTTPException
    from fastapi.responses import HTMLResponse, PlainTextResponse

    from foodkb.errors import FoodkbError
    from foodkb.steps import reporting
    from foodkb.workspace.repository import Workspace

    # The generated schema's route would be open to anyone.
    pages = FastAPI(dependencies=[Depends(requires_authenticated())], openapi_url=None)
    pages.add_exception_handler(FoodkbError, lambda _, error: PlainTextResponse(str(error), 400))

    def opened(task: str) -> tuple[Workspace, dict[str, Any]]:
        for loop in loops():
            if loop.task == task:
                return Workspace.find(Path(loop.workspace)), _live(loop)
        raise HTTPException(404)

    @pages.get("/{task}/")
    def overview(task: str) -> Any:
        return HTMLResponse(reporting.overview(*opened(task)))

    @pages.get("/relations/search")
    def search(food: str = "", chemical: str = "") -> Any:
        return HTMLResponse(reporting.search(*opened("relations"), food, chemical))

    return pages


async def _serve(scope: Any, receive: Any, send: Any) -> None:
    """Every Airflow process loads this file, so the pages are built only at the first request."""
    await _pages()(scope, receive, send)


class FoodkbPlugin(AirflowPlugin):
    name = "foodkb"
    fastapi_apps = [{"name": "foodkb", "app": _serve, "url_prefix": "/foodkb"}]  # noqa: RUF012
    external_views = [  # noqa: RUF012
        {
            "name": "foodkb" if loop.harvests else f"foodkb {loop.task}",
            "href": _address(f"foodkb/{loop.task}/"),
            "url_route": loop.name("foodkb"),
            "destination": "nav",
            "nav_top_level": True,
        }
        for loop in loops()
    ]
