"""JSON over HTTP, with persistent connections and a bounded retry.

A call takes a connection out of the idle list and has it to itself. A deque needs no lock, so a
fork cannot inherit one that is held; and each idle connection carries the id of its process, so a
child never speaks on its parent's.
"""

from __future__ import annotations

import email.utils
import functools
import http.client
import json
import os
import re
import socket
import ssl
import time
import urllib.parse
from collections import deque
from collections.abc import Callable
from typing import Any

from .errors import Refusal, Unreachable

FIRST_PAUSE = 0.1  # seconds; it doubles with each retry
LONGEST_PAUSE = 5.0  # whatever Retry-After asks for
BUSY_STATUSES = (502, 503)

# A daemon that restarts, or a proxy that drops us. A timeout or a bad certificate would only recur.
PASSING_ERRORS = (
    BlockingIOError,  # a Unix socket whose queue of new connections is full
    ConnectionError,
    FileNotFoundError,
    http.client.HTTPException,
    ssl.SSLEOFError,
    ssl.SSLZeroReturnError,
)

Connector = Callable[[], http.client.HTTPConnection]


class UnixConnection(http.client.HTTPConnection):
    def __init__(self, path: str, timeout: float | None) -> None:
        super().__init__("localhost", timeout=timeout)
        self.path = path

    def connect(self) -> None:
        self.sock = socket.socket(socket.AF_UNIX)
        self.sock.settimeout(self.timeout)
        self.sock.connect(self.path)


class PassingFailure(Exception):
    def __init__(self, cause: str, retry_after: float = 0) -> None:
        super().__init__(cause)
        self.retry_after = retry_after


class Dropped(PassingFailure):
    """The connection failed, rather than what came over it."""


def parse_url(url: str, timeout: float | None, ca_file: str | None) -> tuple[Connector, str]:
    """How to connect, and the path that goes before each route."""
    if url.startswith("unix:"):
        return functools.partial(UnixConnection, url.removeprefix("unix:"), timeout), ""
    if re.search("[@?#]", url):  # not quoted, since it may hold a secret
        raise ValueError("the URL must have no user, password, query or fragment; "
                         "a token is given separately")
    try:
        parts = urllib.parse.urlsplit(url if "://" in url else f"http://{url}")
        host, port = parts.hostname, parts.port
        if parts.scheme not in ("http", "https") or not host or re.search("[^!-~]", url):
            raise ValueError
    except ValueError:
        raise ValueError(
            f"the URL {url!r} is none of http://HOST:PORT, https://HOST:PORT and unix:PATH"
        ) from None
    prefix = parts.path.rstrip("/")
    if parts.scheme == "http":
        port = port or http.client.HTTP_PORT
        return functools.partial(http.client.HTTPConnection, host, port, timeout=timeout), prefix
    port = port or http.client.HTTPS_PORT
    trust = ssl.create_default_context(cafile=ca_file)
    secure = http.client.HTTPSConnection
    return functools.partial(secure, host, port, timeout=timeout, context=trust), prefix


def authorization(token: str) -> dict[str, str]:
    token = token.lstrip("\ufeff").strip()  # as read from the daemon's --token-file
    if re.search("[^!-~]", token):
        raise ValueError("the token must be printable ASCII, without blanks")
    return {"Authorization": f"Bearer {token}"} if token else {}


def seconds_to_wait(retry_after: str) -> float:
    """Retry-After holds a number of seconds or a date."""
    if retry_after.isdecimal():
        return float(retry_after)
    date = email.utils.parsedate_tz(retry_after)
    return email.utils.mktime_tz(date) - time.time() if date else 0


def parse_object(body: bytes) -> dict[str, Any] | None:
    try:
        value = json.loads(body)
    except ValueError:
        return None
    return value if isinstance(value, dict) else None


class Transport:
    def __init__(
        self, url: str, token: str, timeout: float | None, retries: int, ca_file: str | None
    ) -> None:
        self.idle: deque[tuple[int, http.client.HTTPConnection]] = deque()
        self.arguments = (url, token, timeout, retries, ca_file)
        self.url, self.retries = url, retries
        self.connect, self.prefix = parse_url(url, timeout, ca_file)
        self.headers = {"Content-Type": "application/json", **authorization(token)}

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy for another process has the settings, and none of the connections."""
        return Transport, self.arguments

    def __del__(self) -> None:
        self.close()

    def close(self) -> None:
        while connection := self.take_idle():
            connection.close()

    def take_idle(self) -> http.client.HTTPConnection | None:
        while True:
            try:
                owner, connection = self.idle.pop()
            except IndexError:
                return None
            if owner == os.getpid():
                return connection
            connection.close()  # this sends nothing, so the parent's copy goes on working

    def call(self, path: str, body: bytes | None = None, *, expect: str) -> dict[str, Any]:
        """GETs `path`, or POSTs `body` to it. The key `expect` tells tilingd from other servers."""
        answer = self.persist(path, body)
        if expect not in answer:
            raise self.unreachable(f"an answer without {expect!r} came from another server")
        return answer

    def persist(self, path: str, body: bytes | None) -> dict[str, Any]:
        """Requests are pure, so repeating one is safe."""
        idle = self.take_idle()
        retried = 0
        while True:
            try:
                return self.attempt(idle or self.connect(), path, body)
            except PassingFailure as failure:
                # The daemon may have closed a connection while it was idle; that costs no retry.
                if not (idle and isinstance(failure, Dropped)):
                    if retried >= self.retries:
                        raise self.unreachable(failure) from failure.__cause__
                    pause = max(FIRST_PAUSE * 2**retried, failure.retry_after)
                    time.sleep(min(pause, LONGEST_PAUSE))
                    retried += 1
            idle = None

    def attempt(
        self, connection: http.client.HTTPConnection, path: str, body: bytes | None
    ) -> dict[str, Any]:
        response, content = self.exchange(connection, path, body)
        answer = parse_object(content)
        problem = Refusal(answer) if answer and isinstance(answer.get("code"), str) else None
        status = f"{response.status} {response.reason}"
        if response.status in BUSY_STATUSES:
            connection.close()  # a new one may reach another replica
            pause = seconds_to_wait(response.getheader("Retry-After", "").strip())
            raise PassingFailure(str(problem or status), pause)
        self.idle.append((os.getpid(), connection))
        if problem:
            raise problem
        if response.status != 200:
            raise self.unreachable(f"{status} came from another server")
        if answer is None:
            raise PassingFailure("the answer is cut off, or is not JSON")
        return answer

    def exchange(
        self, connection: http.client.HTTPConnection, path: str, body: bytes | None
    ) -> tuple[http.client.HTTPResponse, bytes]:
        try:
            method = "GET" if body is None else "POST"
            connection.request(method, self.prefix + path, body, self.headers)
            with connection.getresponse() as response:
                return response, response.read()
        except BaseException as error:
            connection.close()
            if isinstance(error, PASSING_ERRORS):
                raise Dropped(str(error)) from error
            if isinstance(error, OSError):
                raise self.unreachable(error) from error
            raise

    def unreachable(self, cause: object) -> Unreachable:
        return Unreachable(f"no answer from tilingd at {self.url}: {cause}")
