"""NCBI's LitSense: tagged sentences for a query, asked politely."""

import math
import os
import time
from collections.abc import Callable
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Self

import httpx
import tenacity

from foodkb.errors import FoodkbError
from foodkb.literature.hits import Hit, parse_hits

NCBI_URL = "https://www.ncbi.nlm.nih.gov/research/litsense2-api/api/sentences/"
NCBI_INTERVAL = 1.0  # seconds between requests
HITS_PER_REPLY = 100
ATTEMPTS = 5
LONGEST_RETRY_AFTER = 600.0  # a longer pause is left to the next harvest
_TIMEOUT = httpx.Timeout(180, connect=15)  # a reply has been seen to take 123 s
_LOOPBACK = ("127.0.0.1", "::1", "localhost")


class QueryError(FoodkbError):
    """LitSense gave neither hits nor "no match"."""

    def __init__(self, cause: str, *, may_pass: bool = True, retry_after: float = 0) -> None:
        super().__init__(cause)
        self.may_pass = may_pass
        self.retry_after = retry_after


class LitSense:
    """A client for $FOODKB_LITSENSE_URL, or for NCBI. Use it in a `with` block."""

    def __init__(self, sleep: Callable[[float], None] = time.sleep) -> None:
        self.url = _address()
        on_loopback = self.url.host in _LOOPBACK
        self.interval = _interval() if on_loopback else max(_interval(), NCBI_INTERVAL)
        self._sleep = sleep
        self._next_turn = -math.inf
        self._http = httpx.Client(
            timeout=_TIMEOUT,
            headers={"User-Agent": "foodkb", "Accept": "application/json"},
            follow_redirects=True,
            trust_env=not on_loopback,  # a proxy cannot reach this machine's loopback
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._http.close()

    def search(self, query: str) -> list[Hit]:
        """The hits, which are none when nothing matches. Faults that may pass are retried."""
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception(_worth_retrying),
            stop=tenacity.stop_after_attempt(ATTEMPTS),
            wait=self._pause,
            sleep=self._sleep,
            reraise=True,
        )
        return retrying(self._ask, query)

    def _pause(self, state: tenacity.RetryCallState) -> float:
        error = state.outcome.exception() if state.outcome else None
        asked_for = error.retry_after if isinstance(error, QueryError) else 0
        return max(asked_for, self.interval * 2.0**state.attempt_number)

    def _ask(self, query: str) -> list[Hit]:
        if (early := self._next_turn - time.monotonic()) > 0:
            self._sleep(early)
        self._next_turn = time.monotonic() + self.interval
        try:
            reply = self._http.get(self.url, params={"query": query, "rerank": "true"})
        except httpx.RequestError as error:
            raise QueryError(f"no reply ({str(error) or type(error).__name__})") from error
        return _hits(reply)


def _hits(reply: httpx.Response) -> list[Hit]:
    status = reply.status_code
    if status in (200, 404) and _says_no_match(reply):
        return []
    if status != 200:
        may_pass = status in (408, 429) or status >= 500
        raise QueryError(f"status {status}", may_pass=may_pass, retry_after=_retry_after(reply))
    try:
        return parse_hits(reply.content)
    except ValueError as fault:  # such as a maintenance page, which comes with status 200
        raise QueryError(f"a reply that is not a list of hits ({fault})") from fault


def _says_no_match(reply: httpx.Response) -> bool:
    with suppress(ValueError, RecursionError):
        match reply.json():
            case {"detail": str(detail)}:
                return detail.startswith(("No sentences", "No passages"))
            case []:
                return True
    return False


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


def _address() -> httpx.URL:
    text = os.environ.get("FOODKB_LITSENSE_URL") or NCBI_URL
    with suppress(httpx.InvalidURL):
        url = httpx.URL(text)
        if url.scheme in ("http", "https") and url.host:
            return url
    raise FoodkbError(f"FOODKB_LITSENSE_URL is {text!r}: set it to an http(s) address or unset it.")


def _interval() -> float:
    text = os.environ.get("FOODKB_LITSENSE_INTERVAL") or NCBI_INTERVAL
    with suppress(ValueError):
        if 0 <= float(text) < math.inf:
            return float(text)
    raise FoodkbError(f"FOODKB_LITSENSE_INTERVAL is {text!r}: set it to seconds or unset it.")
