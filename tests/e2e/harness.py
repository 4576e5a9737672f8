"""The real daemon as tests start and call it, and the data that they share."""

import gzip
import http.client
import json
import os
import re
import signal
import socket
import ssl
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SHARED = ROOT.parent / "shared"
BUILD = ROOT / os.environ.get("TILINGD_BUILD", "build/test-release")
TILINGD = BUILD / "bin" / "tilingd"
# tests/unit/refusals_test.c tests these for every operator, and test_swi_glu.py their wording.
SHARED_REFUSALS = {
    "bad_arity", "rank_too_large", "unknown_shape", "bad_attr", "unsupported_platform",
    "unsupported_format", "output_mismatch",
}


@dataclass
class Reply:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


class UnixConnection(http.client.HTTPConnection):
    def __init__(self, path):
        super().__init__("localhost", timeout=60)
        self.socket_path = path

    def connect(self):
        self.sock = socket.socket(socket.AF_UNIX)
        self.sock.settimeout(self.timeout)
        self.sock.connect(self.socket_path)


class Daemon:
    """A context manager. At its end the daemon must stop cleanly, so sanitizers count too."""

    def __init__(self, *flags, token=None, tls=None, prefix=(), program=TILINGD):
        self.token, self.tls = token, tls
        self.log_file = tempfile.NamedTemporaryFile()
        command = [*prefix, program, "--listen", "127.0.0.1:0", "--threads", "1", *flags]
        self.process = subprocess.Popen([str(word) for word in command], stderr=self.log_file)
        self.url = self.wait_for_log(r"listening on (\S+)").group(1)
        self.connection = self.connect()

    @property
    def log(self):
        return Path(self.log_file.name).read_text(errors="replace")

    @property
    def port(self):
        return int(self.url.rpartition(":")[2])

    def wait_for_log(self, pattern):
        deadline = time.monotonic() + 120
        while not (found := re.search(pattern + r".*\n", self.log)):
            assert self.process.poll() is None and time.monotonic() < deadline, self.log
            time.sleep(0.001)
        return found

    def connect(self):
        if self.url.startswith("unix:"):
            return UnixConnection(self.url.removeprefix("unix:"))
        address = self.url.partition("://")[2]
        if self.tls:
            return http.client.HTTPSConnection(address, timeout=60, context=self.tls)
        return http.client.HTTPConnection(address, timeout=60)

    def call(self, method, path, body=None, headers=None):
        if isinstance(body, (dict, list)):
            body = json.dumps(body)
        if isinstance(body, str):
            body = body.encode()
        token = {"Authorization": f"Bearer {self.token}"} if self.token else {}
        self.connection.request(method, path, body, {**token, **(headers or {})})
        response = self.connection.getresponse()
        return Reply(response.status, response.headers, response.read())

    def get(self, path):
        reply = self.call("GET", path)
        assert reply.status == 200, reply.body
        return reply.json

    def post(self, path, body):
        return self.call("POST", path, body)

    def answer(self, request, path="/v1/tile"):
        reply = self.post(path, request)
        assert reply.status == 200, reply.body
        return reply.json

    def problem(self, request, path="/v1/tile"):
        reply = self.post(path, request)
        assert reply.headers["Content-Type"] == "application/problem+json", reply.body
        assert reply.json["status"] == reply.status and reply.json["title"]
        return reply.json

    def batch(self, requests):
        """The results of any number of requests."""
        return [
            result
            for first in range(0, len(requests), 5000)
            for result in self.answer({"requests": requests[first:first + 5000]}, "/v1/batch")[
                "results"
            ]
        ]

    def stop(self, how=signal.SIGINT):
        self.connection.close()
        self.process.send_signal(how)
        try:
            assert self.process.wait(30) == 0, self.log
        finally:
            self.process.kill()

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.stop()


def metric(daemon, series):
    text = daemon.call("GET", "/metrics").body.decode()
    return float(re.search(rf"^tilingd_{re.escape(series)} (\S+)$", text, re.M).group(1))


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def unpacked(path):
    """A file of a package that tests/run.sh has unpacked rather than installed."""
    return (ROOT / "build" / "tools" / path).resolve(strict=True)


def make_certificate(folder):
    """For 127.0.0.1: the certificate, its key, and a context that trusts it."""
    cert, key = folder / "cert.pem", folder / "key.pem"
    subprocess.run(
        ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
         "-nodes", "-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key,
         "-out", cert], check=True, capture_output=True,
    )
    return cert, key, ssl.create_default_context(cafile=cert)


def tensor(dtype, shape, **more):
    return {"shape": list(shape), "dtype": dtype, **more}


def reference(request):
    """The request for the vendor's own plan, whatever its faults."""
    return {**request, "policy": "reference"}


def read_lines(path):
    opener = gzip.open if path.suffix == ".gz" else open
    with opener(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def vector_samples():
    return sorted((ROOT / "tests" / "vectors").glob("*.jsonl"))


def vector_files():
    """The committed samples; and the whole file behind each, where the shared folder is there."""
    whole = [SHARED / "vectors" / f"{sample.name}.gz" for sample in vector_samples()]
    return vector_samples() + [path for path in whole if path.exists()]


def workload():
    """The requests of real models."""
    return read_lines(ROOT / "tests" / "workloads" / "models.jsonl")


def check_refusals(daemon, op, cases):
    """Each case is (request, code, pointer, detail). Together they cover the op's own refusals."""
    for request, *expected in cases:
        problem = daemon.problem(request)
        assert [problem["code"], problem["pointer"], problem["detail"]] == expected
    listed = {rule["id"] for rule in daemon.get(f"/v1/ops/{op}")["refusals"]}
    assert listed - SHARED_REFUSALS <= {case[1] for case in cases} <= listed


def check_findings(daemon, op, cases, unmet=()):
    """Each case is (request, id, message). With `unmet`, they cover the op's findings."""
    for request, finding, message in cases:
        answer = daemon.answer(reference(request))
        found = {each["id"]: each["message"] for each in answer["findings"]}
        assert found.get(finding) == message, found
    listed = {rule["id"] for rule in daemon.get(f"/v1/ops/{op}")["findings"]}
    assert {case[1] for case in cases} | set(unmet) == listed


def quant_request(rows=4096, **more):
    """A valid request. Each number of rows makes another entry in the cache."""
    inputs = [tensor("float16", [rows, 5120]), tensor("float16", [5120])]
    return {"op": "AscendQuantV2", "platform": "Ascend910B2", "inputs": inputs, **more}


def run_tilingd(*flags):
    """For a command line that must not get as far as serving."""
    command = [TILINGD, "--listen", "127.0.0.1:0", *map(str, flags)]
    return subprocess.run(command, capture_output=True, text=True, timeout=60)
