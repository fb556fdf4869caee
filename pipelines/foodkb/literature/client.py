"""Asking one of NCBI's services politely: in turn, and again when a fault may pass."""

import math
import os
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Self, TypeVar

import httpx
import tenacity

from foodkb.errors import FoodkbError

ATTEMPTS = 5
LONGEST_RETRY_AFTER = 600.0  # a longer pause is left to the next harvest
_TIMEOUT = httpx.Timeout(180, connect=15)  # a reply has been seen to take 123 s
_LOOPBACK = ("127.0.0.1", "::1", "localhost")

T = TypeVar("T")


class QueryError(FoodkbError):
    """A source gave neither hits nor "no match"."""

    def __init__(self, cause: str, *, may_pass: bool = True, retry_after: float = 0) -> None:
        super().__init__(cause)
        self.may_pass = may_pass
        self.retry_after = retry_after


@dataclass(frozen=True)
class Service:
    title: str
    variable: str  # with _URL and _INTERVAL, the environment's names for the two below
    ncbi_url: str
    ncbi_interval: float  # seconds between requests

    def url(self) -> httpx.URL:
        name = f"{self.variable}_URL"
        text = os.environ.get(name) or self.ncbi_url
        with suppress(httpx.InvalidURL):
            url = httpx.URL(text)
            if url.scheme in ("http", "https") and url.host:
                return url
        raise FoodkbError(f"{name} is {text!r}: set it to an http(s) address or unset it.")

    def interval(self) -> float:
        """Only loopback may be asked faster than NCBI allows."""
        name = f"{self.variable}_INTERVAL"
        text = os.environ.get(name) or self.ncbi_interval
        with suppress(ValueError):
            if 0 <= float(text) < math.inf:
                return max(float(text), 0 if self.url().host in _LOOPBACK else self.ncbi_interval)
        raise FoodkbError(f"{name} is {text!r}: set it to seconds or unset it.")

    def is_redirected(self) -> bool:
        return self.url().host != httpx.URL(self.ncbi_url).host

    def has_address_set(self) -> bool:
        return bool(os.environ.get(f"{self.variable}_URL"))


class Client:
    """Use it in a `with` block."""

    def __init__(self, service: Service, sleep: Callable[[float], None] = time.sleep) -> None:
        self.url, self.interval = service.url(), service.interval()
        self._sleep = sleep
        self._next_turn = -math.inf
        self._http = httpx.Client(
            timeout=_TIMEOUT,
            headers={"User-Agent": "foodkb", "Accept": "application/json"},
            follow_redirects=True,
            trust_env=self.url.host not in _LOOPBACK,  # a proxy cannot reach loopback
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._http.close()

    def get(self, path: str, query: Mapping[str, str], read: Callable[[httpx.Response], T]) -> T:
        """What `read` makes of the reply. It raises a ValueError for one that it cannot read."""
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception(_worth_retrying),
            stop=tenacity.stop_after_attempt(ATTEMPTS),
            wait=self._pause,
            sleep=self._sleep,
            reraise=True,
        )
        url = self.url.copy_with(path=self.url.path.rstrip("/") + path) if path else self.url
        result: T = retrying(self._ask, url.copy_merge_params(query), read)
        return result

    def _pause(self, state: tenacity.RetryCallState) -> float:
        error = state.outcome.exception() if state.outcome else None
        asked_for = error.retry_after if isinstance(error, QueryError) else 0
        return max(asked_for, self.interval * 2.0**state.attempt_number)

    def _ask(self, url: httpx.URL, read: Callable[[httpx.Response], T]) -> T:
        if (early := self._next_turn - time.monotonic()) > 0:
            self._sleep(early)
        self._next_turn = time.monotonic() + self.interval
        try:
            return read(self._http.get(url))
        except httpx.RequestError as error:
            raise QueryError(f"no reply ({str(error) or type(error).__name__})") from error
        except ValueError as fault:  # such as a maintenance page, which comes with status 200
            raise QueryError(f"a reply that cannot be read ({fault})") from fault


def content(reply: httpx.Response) -> bytes:
    """The body of a reply with status 200."""
    if (status := reply.status_code) != 200:
        may_pass = status in (408, 429) or status >= 500
        raise QueryError(f"status {status}", may_pass=may_pass, retry_after=_retry_after(reply))
    return reply.content


def _retry_after(reply: httpx.Response) -> float:
    """The header gives seconds or a date."""
    header = reply.headers.get("Retry-After", "")
    with suppress(ValueError):
        if header.isdigit():
            return float(header)
        return parsedate_to_datetime(header).timestamp() - time.time()
    return 0


def _worth_retrying(error: BaseException) -> bool:
    return (
        isinstance(error, QueryError)
        and error.may_pass
        and error.retry_after <= LONGEST_RETRY_AFTER
    )
