import sqlite3
from contextlib import closing

import pytest

from foodkb.errors import FoodkbError
from foodkb.stack import label_studio, processes, studio_build
from foodkb.stack.home import loopback_client


def test_starting_twice_gives_the_same_server(studio_home, studio_server):
    before = processes.members(studio_home, [label_studio.NAME])
    assert label_studio.start(studio_home) == studio_server
    assert processes.members(studio_home, [label_studio.NAME]) == before


def test_only_the_invited_can_sign_up(studio_server):
    assert label_studio.sign_up(studio_server, "invited@example.org", "a long password") > 1
    with pytest.raises(FoodkbError, match=r"did not sign up invited@example\.org"):
        label_studio.sign_up(studio_server, "invited@example.org", "a long password")

    with loopback_client(studio_server.url) as browser:
        browser.get("/user/signup/")
        form = {"email": "uninvited@example.org", "password": "a long password"}
        form["csrfmiddlewaretoken"] = browser.cookies["csrftoken"]
        assert browser.post("/user/signup/", data=form).status_code == 403


def test_the_shared_database_holds_no_user():
    with closing(sqlite3.connect(studio_build.ensure_build().empty_database)) as database:
        assert database.execute("SELECT count(*) FROM htx_user").fetchone() == (0,)


def test_the_server_inherits_no_setting_of_another_label_studio(monkeypatch, tmp_path):
    for name in ("LABEL_STUDIO_DJANGO_DB", "DJANGO_DB", "DATABASE_NAME", "SENTRY_DSN"):
        monkeypatch.setenv(name, "theirs")
    assert "theirs" not in studio_build.server_env(tmp_path).values()


def test_a_half_finished_build_is_made_again(monkeypatch, tmp_path):
    def install(build):
        assert not build.folder.exists()
        build.folder.mkdir()
        attempts.append(build.folder)
        if len(attempts) == 1:
            raise KeyboardInterrupt

    attempts = []
    monkeypatch.setattr(studio_build, "cache_folder", lambda: tmp_path)
    monkeypatch.setattr(studio_build, "_install", install)
    monkeypatch.setattr(studio_build, "_migrate", lambda build: build.empty_database.touch())
    with pytest.raises(KeyboardInterrupt):
        studio_build.ensure_build()
    assert studio_build.ensure_build() == studio_build.ensure_build()
    assert len(attempts) == 2
