"""Servers on one core, load on another, and the CPU time that a server spends."""

import json
import os
import socket
import subprocess
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from harness import ROOT, Daemon

SERVER_CORE, CLIENT_CORE = sorted(os.sched_getaffinity(0))[:2]
ON_SERVER_CORE = ["taskset", "-c", str(SERVER_CORE)]

NGINX_CONFIG = """
daemon off; master_process off; pid {folder}/nginx.pid; error_log stderr;
events {{}}
http {{
    access_log off; keepalive_requests 1000000000;
    client_body_temp_path {folder}; proxy_temp_path {folder}; fastcgi_temp_path {folder};
    uwsgi_temp_path {folder}; scgi_temp_path {folder};
    server {{ listen 127.0.0.1:{port}; location / {{ return 200 "{reply}"; }} }}
}}
"""


def pinned_daemon(*flags):
    return Daemon("--max-jobs", 128, "--timeout-seconds", 600, *flags, prefix=ON_SERVER_CORE)


def cpu_seconds(process):
    """Of all its threads, in user and kernel mode, from the scheduler's nanosecond counts."""
    threads = Path(f"/proc/{process.pid}/task").glob("*/schedstat")
    return sum(int(thread.read_text().split()[0]) for thread in threads) / 1e9


def cpu_of(daemon, work):
    before = cpu_seconds(daemon.process)
    work()
    return cpu_seconds(daemon.process) - before


def resident_bytes(process, kind="VmRSS"):
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(status.split(f"{kind}:")[1].split()[0]) * 1024


@dataclass
class Nginx:
    process: subprocess.Popen
    url: str


@contextmanager
def nginx(folder):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    config = folder / "nginx.conf"
    config.write_text(NGINX_CONFIG.format(folder=folder, port=port, reply="x" * 1024))
    program = ROOT / "build" / "tools" / "usr" / "sbin" / "nginx"
    process = subprocess.Popen([*ON_SERVER_CORE, program, "-e", "stderr", "-c", config])
    try:
        while True:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            assert process.poll() is None, "nginx did not start"
            time.sleep(0.01)
        yield Nginx(process, f"http://127.0.0.1:{port}")
    finally:
        process.terminate()
        process.wait()


class Load:
    """wrk on bodies that rotate. Each round goes on where the one before it stopped."""

    def __init__(self, server, path, bodies, file, expect=None):
        self.server, self.path, self.file, self.expect = server, path, file, expect
        self.count, self.position = len(bodies), 0
        file.write_text("\n".join(bodies))

    def lookups(self):
        if self.expect is None:
            return {"hits": 0, "misses": 0, "evictions": 0}
        return self.server.get("/v1/cache?limit=0")

    def command(self, seconds, connections):
        return ["wrk", "-t1", f"-c{connections}", f"-d{seconds}s", "--timeout", "30s", "-s",
                Path(__file__).with_name("rotate.lua"), self.server.url, "--", self.path,
                self.file, str(self.position)]

    def round(self, seconds, connections=32):
        """Microseconds of CPU for each tiling, tilings a second, and latency in microseconds."""
        before = self.lookups()
        cpu = cpu_seconds(self.server.process)
        output = subprocess.run(
            self.command(seconds, connections), check=True, capture_output=True, text=True,
        ).stdout
        cpu = cpu_seconds(self.server.process) - cpu
        run = json.loads(output.splitlines()[-1])
        assert run["errors"] == 0 < run["requests"], output
        self.position = (self.position + run["requests"] + connections + 1) % self.count
        tilings = self.check(before, self.lookups()) if self.expect else run["requests"]
        return {"cpu": cpu / tilings * 1e6, "rate": tilings / run["seconds"], "p50": run["p50"],
                "p99": run["p99"]}

    def check(self, before, after):
        keys = ("hits", "misses", "evictions")
        hits, misses, evictions = (after[key] - before[key] for key in keys)
        if self.expect == "hits":
            assert misses == 0 < hits, f"{misses} misses among {hits} hits"
        else:
            assert hits == 0 < misses <= evictions * 1.05, f"{hits} hits, {evictions} evictions"
        return hits + misses
