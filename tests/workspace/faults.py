"""Ways to make a real foodkb command fail partway: SIGKILL, or a service that is cut off."""

import multiprocessing
import os
import re
import select
import signal
import socket
import socketserver
import sys
import threading
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit

from foodkb.cli import main

# Each command is forked from a process that has paid for the slow imports once.
_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(
    [
        *("foodkb.cli", "foodkb.steps.batches", "foodkb.steps.publishing", "foodkb.relations.task"),
        *("dvc.repo", "s3fs", "great_expectations", "torch._dynamo", "foodkb.relations.model"),
        *("label_studio_sdk.projects.client", "label_studio_sdk.tasks.client"),
    ]
)
_EFFECTS = {"os.rename", "os.remove", "os.mkdir", "subprocess.Popen", "socket.connect"}


def run_command(words, log, kill_at=None, delay=0.0):
    """Its exit status, and how many effects it had: writes, renames, programs and connections.

    SIGKILL comes `delay` seconds after effect number `kill_at` begins, and also ends git.
    """
    effects = _FORKS.RawValue("i")
    arguments = ([*map(str, words)], dict(os.environ), log, effects, kill_at, delay)
    process = _FORKS.Process(target=_command, args=arguments)
    process.start()
    process.join()
    return process.exitcode, effects.value


def _command(words, env, log, effects, kill_at, delay):
    def count(event, details):
        if event in _EFFECTS or (event == "open" and details[2] & (os.O_WRONLY | os.O_RDWR)):
            effects.value += 1
            if effects.value == kill_at:
                threading.Timer(delay, os.killpg, (0, signal.SIGKILL)).start()

    os.setsid()
    os.environ.clear()
    os.environ.update(env)
    with log.open("w") as file:
        for stream in (1, 2):
            os.dup2(file.fileno(), stream)
    sys.argv = ["foodkb", *words]
    sys.addaudithook(count)
    main()


class Line(socketserver.ThreadingTCPServer):
    """A relay to a service on loopback, which can be cut at any request."""

    daemon_threads = True

    def __init__(self, url):
        super().__init__(("127.0.0.1", 0), _Relay)
        self.target = ("127.0.0.1", urlsplit(url).port)
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        self.mend()

    def mend(self):
        self.requests, self.cut_at, self.delivered = 0, None, False

    def cut(self, at, delivered):
        """From this request on, no reply comes. That one may still be carried out."""
        self.cut_at, self.delivered = at, delivered

    @property
    def is_cut(self):
        return self.cut_at is not None and self.requests >= self.cut_at


class _Relay(socketserver.BaseRequestHandler):
    def handle(self):
        line, client = self.server, self.request
        with suppress(OSError), socket.create_connection(line.target) as service:
            for end in (client, service):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while data := (source := select.select([client, service], [], [])[0][0]).recv(1 << 16):
                if source is service:
                    if line.is_cut:
                        return
                    client.sendall(data)
                    continue
                line.requests += bool(re.match(rb"[A-Z]{3,6} /", data))
                if line.is_cut and not (line.delivered and line.requests == line.cut_at):
                    return
                service.sendall(data)


@contextmanager
def line_to(url):
    with Line(url) as line:
        threading.Thread(target=line.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield line
        finally:
            line.shutdown()
