"""The configurations under deploy/, run by the real HAProxy and Prometheus on loopback."""

import http.client
import json
import re
import shutil
import signal
import socket
import subprocess
import urllib.parse
from contextlib import ExitStack, closing, contextmanager

import pytest
import tilingd
from harness import ROOT, Daemon, metric, quant_request, unpacked, wait_until, workload
from load import Load
from raw_http import LONG_SWEEP, MIB, post

pytestmark = pytest.mark.once

DEPLOY = ROOT / "deploy"
TOKEN = "shared-by-the-replicas"


@pytest.fixture
def start_replica(tmp_path):
    (tmp_path / "tilingd.token").write_text(TOKEN + "\n")
    with ExitStack() as stack:
        # No client connects from this address, so none takes a port while its replica is down.
        def start(address="127.0.0.2:0", flags=()):
            replica = Daemon("--listen", address, "--token-file", tmp_path / "tilingd.token",
                             "--drain-seconds", 3, *flags, token=TOKEN)
            stack.callback(replica.process.wait)
            stack.callback(replica.process.kill)
            return replica

        yield start


def address_of(replica):
    return replica.url.removeprefix("http://")


def adapt(source, target, replicas, *changes):
    """Copies a shipped file with our replicas in place of its examples."""
    text = source.read_text()
    examples = [(f"192.0.2.{11 + i}:8470", address_of(each)) for i, each in enumerate(replicas)]
    for old, new in [*examples, *changes]:
        assert old in text
        text = text.replace(old, new)
    assert "192.0.2." not in text
    target.write_text(text)
    return target


@contextmanager
def running(log, *command, **options):
    with log.open("w") as output:
        process = subprocess.Popen(command, stdout=output, stderr=output, **options)
    try:
        yield
    finally:
        process.kill()
        process.wait()
        print(log.read_text())  # pytest shows it if the test fails


@contextmanager
def haproxy(directory, replicas):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        config = adapt(DEPLOY / "haproxy.cfg", directory / "haproxy.cfg", replicas,
                       ("bind :8470", f"bind fd@{listener.fileno()}"),
                       ("user haproxy", ""), ("group haproxy", ""))
        with running(directory / "log", unpacked("usr/sbin/haproxy"), "-db", "-f", config,
                     pass_fds=[listener.fileno()]):
            yield f"127.0.0.1:{listener.getsockname()[1]}"


def tile_without_retry(connection, request):
    headers = {"Authorization": f"Bearer {TOKEN}"}
    connection.request("POST", "/v1/tile", json.dumps(request), headers)
    response = connection.getresponse()
    return response, json.loads(response.read())


def test_jobs_end_when_their_clients_leave_the_proxy(start_replica, tmp_path):
    replicas = [start_replica(flags=["--access-log"]) for _ in range(2)]
    with haproxy(tmp_path, replicas) as address:
        host, port = address.split(":")
        with socket.create_connection((host, int(port)), timeout=60) as client:
            client.sendall(post("/v1/sweep", LONG_SWEEP, f"Authorization: Bearer {TOKEN}"))
            received = b""
            while b'"segments":[' not in received:
                received += client.recv(MIB)
        cut_off = re.compile('"/v1/sweep" 200 .* cut off')
        wait_until(lambda: any(cut_off.search(replica.log) for replica in replicas))
        wait_until(lambda: sum(metric(replica, "jobs") for replica in replicas) == 0)


def test_no_request_is_lost_while_replicas_die_and_restart(start_replica, tmp_path, monkeypatch):
    first, second = start_replica(), start_replica()
    requests = workload()
    answers = first.batch(requests)

    def wait_for_haproxy(event, times=1):
        wait_until(lambda: (tmp_path / "log").read_text().count(event) >= times)

    def wait_for_traffic(replica):
        series = 'requests_total{route="/v1/tile",method="POST",status="200"}'
        wait_until(lambda: metric(replica, series) >= 20)

    def tiles(connection):
        def tile(turn):
            index = turn % len(requests)
            request = {**requests[index], "name": "x" * (turn % 2 * 59000)}
            assert tile_without_retry(connection, request)[1] == answers[index]

        return tile

    def batch(_):
        tries.append(0)
        assert client.batch(requests * 8) == answers * 8

    def count_tries(connection, method, path, *more, send=http.client.HTTPConnection.request):
        if path == "/v1/batch":
            tries[-1] += 1
        send(connection, method, path, *more)

    tries = []
    monkeypatch.setattr(http.client.HTTPConnection, "request", count_tries)

    with haproxy(tmp_path, [first, second]) as address, ExitStack() as stack:
        client = stack.enter_context(tilingd.Client(f"http://{address}", token=TOKEN))
        connections = [http.client.HTTPConnection(address, timeout=60) for _ in range(4)]
        load = stack.enter_context(Load(*map(tiles, connections), batch))
        wait_for_traffic(first)
        wait_for_traffic(second)

        # Until it has died in the middle of a batch, which only the client can send again.
        for death in range(1, 10):
            wait_until(lambda: metric(first, "jobs") > 0)
            first.process.kill()
            wait_for_haproxy("replica1 is DOWN", times=death)
            first = start_replica(address_of(first))
            wait_for_traffic(first)
            if max(tries) > 1:
                break
        assert max(tries) > 1

        second.process.send_signal(signal.SIGTERM)
        wait_for_haproxy("replica2 is DOWN, reason: Layer7 wrong status, code: 503")
        assert second.process.wait(30) == 0
        wait_for_traffic(start_replica(address_of(second)))
        load.run_for(2)


def test_without_replicas_haproxy_answers_with_a_problem(start_replica, tmp_path):
    replicas = [start_replica(), start_replica()]
    for replica in replicas:
        replica.stop()
    with haproxy(tmp_path, replicas) as address:
        with closing(http.client.HTTPConnection(address, timeout=60)) as connection:
            response, problem = tile_without_retry(connection, quant_request())
    assert (response.status, problem["code"]) == (503, "overloaded")
    assert response.headers["Content-Type"] == "application/problem+json"
    assert response.headers["Retry-After"] == "1"


def promtool(*arguments, **options):
    subprocess.run([unpacked("usr/bin/promtool"), *arguments], check=True, **options)


def test_prometheus_scrapes_every_series_that_the_alerts_use(start_replica, tmp_path):
    replicas = [start_replica(), start_replica()]
    for replica in replicas:
        replica.answer(quant_request())
        replica.problem({"op": "Nothing"})
        promtool("check", "metrics", input=replica.call("GET", "/metrics").body)
    rules = shutil.copy(DEPLOY / "prometheus" / "tilingd.rules.yml", tmp_path)
    config = adapt(DEPLOY / "prometheus" / "prometheus.yml", tmp_path / "prometheus.yml", replicas,
                   ("scrape_interval: 15s", "scrape_interval: 1s"))
    promtool("check", "config", config)

    log = tmp_path / "log"
    with running(log, unpacked("usr/bin/prometheus"), f"--config.file={config}",
                 f"--storage.tsdb.path={tmp_path}/data", "--web.listen-address=127.0.0.1:0"):
        wait_until(lambda: "ready to receive web requests" in log.read_text())
        wait_until(lambda: "Listening on" in log.read_text())
        address = re.search(r'"Listening on" address=(\S+)', log.read_text()).group(1)

        def values(query):
            with closing(http.client.HTTPConnection(address, timeout=60)) as connection:
                connection.request("GET", f"/api/v1/query?query={urllib.parse.quote(query)}")
                series = json.load(connection.getresponse())["data"]["result"]
            return [float(each["value"][1]) for each in series]

        wait_until(lambda: len(values("up")) == 2)
        assert values('up{job="tilingd"}') == [1, 1]
        assert values('tilingd_refusals_total{code="unknown_op"}') == [1, 1]
        with open(rules) as text:
            selectors = re.findall(r"tilingd_\w+(?:\{.*?\})?", text.read())
        # A status has a series only once it has been given, and nothing here is overloaded.
        assert selectors and all(values(each.replace('"503"', '"422"')) for each in selectors)


def test_each_alert_fires_when_it_should():
    promtool("test", "rules", ROOT / "tests" / "e2e" / "alerts.yml")
