"""The daemon's routes as methods. Requests and answers are the API's JSON, as dicts."""

from __future__ import annotations

import os
import urllib.parse
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, Union

from ._json import encode
from ._transport import Transport
from .errors import Refusal

DEFAULT_URL = "http://127.0.0.1:8470"
MAX_BATCH_REQUESTS = 10_000
MAX_BATCH_BYTES = 16 << 20

Request = Mapping[str, Any]
Answer = dict[str, Any]
File = Union[bytes, str, "os.PathLike[str]"]


def _query(fields: bool) -> str:
    return "" if fields else "?fields=false"


def _bytes_of(file: File) -> bytes:
    """A `str` is a file's text, unless it is one line that names a file."""
    if isinstance(file, bytes):
        return file
    if isinstance(file, str) and ("\n" in file or not os.path.isfile(file)):
        return file.encode(errors="surrogateescape")
    return Path(file).read_bytes()


def _text_of(file: File) -> str:
    return _bytes_of(file).decode(errors="replace")


def _batch_body(defaults: Request, items: list[bytes]) -> bytes:
    empty = encode({**defaults, "requests": []})
    return empty.removesuffix(b"]}") + b",".join(items) + b"]}"


def _split(requests: Iterable[Request], room: int) -> Iterator[list[bytes]]:
    """The requests as JSON, in runs that each fit one batch with `room` bytes for them."""
    items: list[bytes] = []
    size = 0
    for item in map(encode, requests):
        if items and (len(items) == MAX_BATCH_REQUESTS or size + len(item) > room):
            yield items
            items, size = [], 0
        items.append(item)
        size += len(item) + len(",")
    if items:
        yield items


class Client:
    """Connections to one daemon, which threads and forked processes may share.

    `url` is http://HOST:PORT, https://HOST:PORT or unix:PATH. It defaults to $TILINGD_URL, and
    `token` to $TILINGD_TOKEN. `timeout` bounds each wait for the network, in seconds. `ca_file`
    holds the certificates to trust in place of the system's.

    Every method raises `Refusal` for a problem, and `Unreachable` once the retries are spent.
    """

    def __init__(
        self,
        url: str | None = None,
        *,
        token: str | None = None,
        timeout: float | None = 60,
        retries: int = 3,
        ca_file: str | os.PathLike[str] | None = None,
    ) -> None:
        self._transport = Transport(
            (url or os.environ.get("TILINGD_URL") or DEFAULT_URL).strip(),
            os.environ.get("TILINGD_TOKEN", "") if token is None else token,
            timeout,
            retries,
            None if ca_file is None else os.fspath(ca_file),
        )

    @property
    def url(self) -> str:
        return self._transport.url

    def _ask(self, path: str, request: Request) -> Answer:
        return self._transport.call(path, encode(request), expect="op")

    def _report(self, kind: str, file: File, **options: object) -> Answer:
        given = {name: value for name, value in options.items() if value is not None}
        path = f"/v1/{kind}?{urllib.parse.urlencode(given)}"
        return self._transport.call(path, _bytes_of(file), expect="conclusion")

    def _list(self, kind: str) -> list[Answer]:
        return list(self._transport.call(f"/v1/{kind}", expect=kind)[kind])

    def _describe(self, kind: str, name: str) -> Answer:
        quoted = urllib.parse.quote(name, safe="")
        return self._transport.call(f"/v1/{kind}/{quoted}", expect="name")

    def tile(self, request: Request, *, fields: bool = True) -> Answer:
        """The plan to launch: by default, a repair where the vendor's has findings.

        Without `fields`, it does not name its numbers.
        """
        return self._ask("/v1/tile" + _query(fields), request)

    def batch(
        self,
        requests: Iterable[Request],
        *,
        platform: str | Request | None = None,
        policy: str | None = None,
        fields: bool = True,
    ) -> list[Answer]:
        """For each of any number of requests, its answer, or its problem, which has "code".

        `platform` and `policy` are for the requests that have none of their own.
        """
        return list(self.iter_batch(requests, platform=platform, policy=policy, fields=fields))

    def iter_batch(
        self,
        requests: Iterable[Request],
        *,
        platform: str | Request | None = None,
        policy: str | None = None,
        fields: bool = True,
    ) -> Iterator[Answer]:
        """Like `batch`, but it holds no more than 10,000 requests and their results at a time."""
        if isinstance(requests, (Mapping, str, bytes)):
            raise TypeError(f"a batch is a list of requests, not a {type(requests).__name__}")
        defaults = {"platform": platform, "policy": policy}
        for items in _split(requests, MAX_BATCH_BYTES - len(_batch_body(defaults, []))):
            yield from self._results("/v1/batch" + _query(fields), defaults, items)

    def _results(self, path: str, defaults: Request, items: list[bytes]) -> list[Answer]:
        try:
            answer = self._transport.call(path, _batch_body(defaults, items), expect="results")
        except Refusal as refusal:
            if refusal.code not in ("bad_json", "too_large"):
                raise
            if len(items) == 1:
                return [refusal.problem]
        else:
            if len(answer["results"]) != len(items):
                raise self._transport.unreachable("the results do not match the requests in number")
            return list(answer["results"])
        # One item, with a NaN for instance, has spoilt the whole body. It must fail alone.
        halves = items[:len(items) // 2], items[len(items) // 2:]
        return [result for half in halves for result in self._results(path, defaults, half)]

    def explain(self, request: Request) -> Answer:
        """By default the vendor's plan, with each core's work and its memory under "explain"."""
        return self._ask("/v1/explain", request)

    def decode(self, request: Request) -> Answer:
        """The fields of a dump. Its "tiling_data" may be `bytes`.

        For any operator, "struct" is the header that defines the data, as bytes, text or a path.
        """
        if request.get("struct") is not None:
            request = {**request, "struct": _text_of(request["struct"])}
        return self._transport.call("/v1/decode", encode(request), expect="fields")

    def sweep(self, request: Request) -> Answer:
        """The outcomes as the dims of -1 run through the request's "sweep".

        With "curve": True in that, the answer's "curve" has [point, busy_cores, utilisation].
        """
        return self._ask("/v1/sweep", request)

    def model(self, config: File | Mapping[str, Any], *, platform: str,
              tokens: int | str | Iterable[int] = 1, **options: int | str | None) -> Answer:
        """The kernels of a language model, with a step for each count of `tokens`.

        `config` is its config.json as bytes, text, a path or a dict. The other options are those
        of /v1/model, such as `tp` and `quant`.
        """
        if isinstance(tokens, Iterable) and not isinstance(tokens, str):
            tokens = ",".join(map(str, tokens))
            if not tokens:
                raise ValueError("tokens is empty, but it must have a count for each step")
        file = encode(config) if isinstance(config, Mapping) else config
        return self._report("model", file, platform=platform, tokens=tokens, **options)

    def profile(self, file: File, *, platform: str | None = None,
                limit: int | None = None) -> Answer:
        """The kernels of a profiler's CSV file, as bytes, text or a path, with their plans."""
        return self._report("profile", file, platform=platform, limit=limit)

    def log(self, *files: File, platform: str | None = None, struct: File | None = None,
            struct_name: str | None = None) -> Answer:
        """The failures in a traceback or in plog files, each given as bytes, text or a path."""
        parts = (part.removesuffix(b"\n") + b"\n" for part in map(_bytes_of, files) if part)
        return self._report("log", b"".join(parts), platform=platform, struct_name=struct_name,
                            struct=None if struct is None else _text_of(struct))

    def ops(self) -> list[Answer]:
        return self._list("ops")

    def op(self, name: str) -> Answer:
        """An operator's schema."""
        return self._describe("ops", name)

    def platforms(self) -> list[Answer]:
        return self._list("platforms")

    def platform(self, name: str) -> Answer:
        """A chip's cores and memories."""
        return self._describe("platforms", name)

    def close(self) -> None:
        """Closes the idle connections. A later call opens a new one."""
        self._transport.close()

    def __enter__(self) -> Client:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()
