"""A local Label Studio server: on loopback, and closed to all but the invited."""

import shutil
from pathlib import Path

import httpx

from foodkb.annotation.access import StudioAccess
from foodkb.errors import FoodkbError
from foodkb.stack import databases, processes
from foodkb.stack.home import LOOPBACK, address, claim_port, keep_port, loopback_client, secret
from foodkb.stack.studio_build import database_in, ensure_build, server_env

NAME = "label-studio"
USER = "admin@example.org"
_USUAL_PORT = 8081


def start(home: Path) -> StudioAccess:
    """Start the server unless it is running, and wait until it answers."""
    home = home.resolve()
    if processes.is_running(home, NAME):
        return _wait(home)
    with claim_port(home, NAME, _USUAL_PORT) as port:
        try:
            _launch(home, port)
            return _wait(home)
        except BaseException:
            processes.stop(home, [NAME])
            raise


def _launch(home: Path, port: int) -> None:
    build, data = ensure_build(), home / NAME
    data.mkdir(mode=0o700, exist_ok=True)
    postgres = databases.url_in(databases.LABEL_STUDIO)
    if not postgres and not database_in(data).exists():
        Path(shutil.copy(build.empty_database, data)).replace(database_in(data))
    processes.start(
        home,
        NAME,
        [*build.command, "start", "--no-browser", "--internal-host", LOOPBACK, "--port", str(port)],
        {
            **server_env(data),
            databases.LABEL_STUDIO: postgres or "",
            "LABEL_STUDIO_USERNAME": USER,
            "LABEL_STUDIO_PASSWORD": password(home),
            "LABEL_STUDIO_USER_TOKEN": _access(home).token,
            "LABEL_STUDIO_ENABLE_LEGACY_API_TOKEN": "true",
            "LABEL_STUDIO_DISABLE_SIGNUP_WITHOUT_LINK": "true",
        },
    )


def _wait(home: Path) -> StudioAccess:
    processes.wait_until(home, [NAME], lambda: bool(processes.ports(home, NAME)))
    # It moves on to the next port when its own was taken while it started.
    keep_port(home, NAME, processes.ports(home, NAME)[0])
    access = _access(home)
    with loopback_client(access.url) as client:
        if not client.get("/health").is_success:
            raise processes.failure(home, NAME, "is not healthy")
    return access


def password(home: Path) -> str:
    return secret(home, f"{NAME}-password")


def invitation_link(access: StudioAccess) -> str:
    with loopback_client(access.url) as client:
        reply = client.get("/api/invite", headers={"Authorization": f"Token {access.token}"})
    if reply.status_code == httpx.codes.UNAUTHORIZED:
        raise FoodkbError(
            f"Label Studio refuses foodkb's token: was the token of {USER} reset? "
            f"Put the new one into .foodkb/stack/secrets/{NAME}-token."
        )
    return access.url + str(reply.raise_for_status().json()["invite_url"])


def sign_up(access: StudioAccess, email: str, password: str) -> int:
    """Make an annotator's account as a person would, by the invitation link, and return its id."""
    link = invitation_link(access)
    with loopback_client(access.url) as browser:
        browser.get(link).raise_for_status()
        form = {"email": email, "password": password}
        reply = browser.post(
            link, data=form | {"csrfmiddlewaretoken": browser.cookies["csrftoken"]}
        )
        if not reply.is_redirect:
            raise FoodkbError(
                f"Label Studio did not sign up {email}: "
                "the address is in use or not valid, or the password is too weak."
            )
        return int(browser.get("/api/current-user/whoami").raise_for_status().json()["id"])


def _access(home: Path) -> StudioAccess:
    return StudioAccess(address(home, NAME), secret(home, f"{NAME}-token", digits=40))
