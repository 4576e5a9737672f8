"""HTTP over plain sockets, for clients that a library would not let us be."""

import http.client
import json
import re
import socket
from pathlib import Path

from harness import quant_request, tensor

MIB = 1 << 20
BODY = json.dumps(quant_request()).encode()
# Every point needs a repair that fails, so it runs for many seconds and has nothing to send.
LONG_SWEEP = json.dumps({
    "op": "AscendQuantV2", "platform": {"base": "910B2", "ub_size": 1 << 24, "vector_cores": 1024},
    "inputs": [tensor("float16", [-1, 7]), tensor("float16", [7])], "attrs": {"dst_type": 29},
    "policy": "safe", "sweep": {"from": 1, "to": 1 << 20},
}).encode()


def head(path, *headers):
    return "\r\n".join([f"POST {path} HTTP/1.1", "Host: localhost", *headers, "", ""]).encode()


def post(path, body, *headers):
    return head(path, f"Content-Length: {len(body)}", *headers) + body


def send(daemon, data=b""):
    client = socket.create_connection(("127.0.0.1", daemon.port), timeout=60)
    client.sendall(data)
    return client


def receive(client):
    """The response and its JSON, or its text where libmicrohttpd has answered by itself."""
    response = http.client.HTTPResponse(client)
    response.begin()
    body = response.read()
    return response, json.loads(body) if "json" in response.getheader("Content-Type", "") else body


def status_of(daemon, data):
    with send(daemon, data) as client:
        return receive(client)[0].status


def runs_on_libmicrohttpd_1(daemon):
    """Version 1.0.0 is libmicrohttpd.so.12.62.0."""
    maps = Path(f"/proc/{daemon.process.pid}/maps").read_text()
    return int(re.search(r"libmicrohttpd\.so\.12\.(\d+)", maps).group(1)) >= 62
