"""--local: a daemon that lives as long as the command, and answers no one else."""

from __future__ import annotations

import contextlib
import ctypes
import re
import secrets
import signal
import subprocess
import tempfile
from collections.abc import Iterable, Iterator

from ..client import Client
from ..errors import Unreachable

COMMAND = ("tilingd", "--listen", "127.0.0.1:0", "--threads", "1", "--token-file", "/dev/stdin")
PR_SET_PDEATHSIG = 1


def start(token: str) -> subprocess.Popen[str]:
    """Linux ends the daemon when this process dies, even by a signal that allows no cleanup."""
    libc = ctypes.CDLL(None)
    with tempfile.TemporaryFile() as token_file:
        token_file.write(token.encode())
        token_file.seek(0)
        try:
            return subprocess.Popen(
                COMMAND, stdin=token_file, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE,
                errors="replace",
                preexec_fn=lambda: libc.prctl(PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL)))
        except OSError as error:
            raise Unreachable(f"--local cannot start tilingd from PATH: {error.strerror}") from None


def announced_url(log: Iterable[str]) -> str:
    last = "it gave no reason"
    for last in log:
        if found := re.search(r"listening on (\S+)", last):
            return found[1]
    raise Unreachable(f"the tilingd in PATH ended as it started: {last.strip()}")


@contextlib.contextmanager
def private_daemon() -> Iterator[Client]:
    token = secrets.token_hex()
    with start(token) as process:
        try:
            with Client(announced_url(process.stderr or ()), token=token) as client:
                yield client
        finally:
            process.terminate()
