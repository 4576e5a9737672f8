"""What the tests of the clients share."""

import functools
import json
import os
import socketserver
import subprocess
import threading
from collections import namedtuple
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler

from harness import BUILD, read_lines, tensor, vector_files

REQUEST = {"op": "AngleV2", "platform": "Ascend910B2", "inputs": [tensor("float32", [64, 100])]}
# The vendor's plan has the finding wrong_scale, which can be repaired.
UNSAFE = {"op": "DynamicQuant", "platform": "Ascend910B3",
          "inputs": [tensor("bfloat16", [64, 17408])]}


@functools.cache
def faulty_requests():
    """The vectors in which the vendor's plan has a finding."""
    return [vector["request"] for path in vector_files() for vector in read_lines(path)
            if vector["expect"].get("findings")]


def environment(**variables):
    """Nothing of the caller's own daemon, proxy or terminal."""
    kept = {name: value for name, value in os.environ.items() if name.endswith("SAN_OPTIONS")}
    return {**kept, "LANG": "C.UTF-8", **{name: str(value) for name, value in variables.items()}}


def run_program(name, *words, stdin="", **variables):
    done = subprocess.run(
        [BUILD / "bin" / name, *map(str, words)], capture_output=True, timeout=120,
        input=stdin.encode() if isinstance(stdin, str) else stdin, env=environment(**variables))
    done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
    assert 0 <= done.returncode <= 3 and "Sanitizer" not in done.stderr, done.stderr
    return done


def json_lines(values):
    return "".join(json.dumps(value) + "\n" for value in values)


def results_of(done):
    return [json.loads(line) for line in done.stdout.split("\n")[:-1]]


def http(status, body, headers=""):
    body = body if isinstance(body, bytes) else json.dumps(body).encode()
    return f"HTTP/1.1 {status} X\r\nContent-Length: {len(body)}\r\n{headers}\r\n".encode() + body


Seen = namedtuple("Seen", "peer path body")


class ScriptedHandler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        server = self.server
        server.seen.append(Seen(self.client_address, self.path, body))
        reply = server.replies[min(len(server.seen), len(server.replies)) - 1]
        if reply is None:
            self.rfile.read()
        else:
            self.wfile.write(reply)
        self.close_connection = not server.keep_alive

    do_GET = do_POST


@contextmanager
def scripted(*replies, keep_alive=False):
    """Sends these bytes in turn, and the last from then on. None is silence."""
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), ScriptedHandler) as server:
        server.replies, server.keep_alive, server.seen = replies, keep_alive, []
        server.url = f"http://127.0.0.1:{server.server_address[1]}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield server
        finally:
            server.shutdown()
