"""Clients that stall, dawdle or spell HTTP oddly, and a log that nobody reads."""

import json
import re
import select
import signal
import socket
import ssl
import subprocess
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest
from harness import TILINGD, Daemon, make_certificate, metric, quant_request, wait_until
from raw_http import BODY, MIB, post, receive, runs_on_libmicrohttpd_1, send, status_of


def is_asleep(daemon):
    """A thread that spins is runnable, however little of a CPU it gets."""
    threads = Path(f"/proc/{daemon.process.pid}/task").glob("*/stat")
    return all(stat.read_text().rpartition(") ")[2][0] == "S" for stat in threads)


def client_hello(context):
    sent = ssl.MemoryBIO()
    with suppress(ssl.SSLWantReadError):
        context.wrap_bio(ssl.MemoryBIO(), sent, server_hostname="127.0.0.1").do_handshake()
    return sent.read()


@pytest.mark.parametrize("version", [ssl.TLSVersion.TLSv1_2, ssl.TLSVersion.TLSv1_3])
def test_stalled_tls_handshakes_cost_no_cpu_and_do_not_keep_it_from_stopping(tmp_path, version):
    cert, key, context = make_certificate(tmp_path)
    context.maximum_version = version
    hello = client_hello(context)
    with ExitStack() as stack, Daemon("--tls-cert", cert, "--tls-key", key, tls=context) as daemon:
        clients = [stack.enter_context(send(daemon, opening))
                   for opening in [b"", b"\x16", hello[:-1], hello] * 5]
        assert clients[-1].recv(1) == b"\x16"
        assert metric(daemon, "connections") == 21
        wait_until(lambda: is_asleep(daemon))
        clients[2].sendall(hello[-1:])
        assert clients[2].recv(1) == b"\x16"
        assert daemon.call("GET", "/healthz?" + "x" * 10000).status == 200
        for client in clients[:4]:
            client.close()
        wait_until(lambda: metric(daemon, "connections") == 17 and is_asleep(daemon))


@pytest.mark.once
def test_a_stalled_tls_handshake_meets_its_deadline(tmp_path):
    cert, key, _ = make_certificate(tmp_path)
    with Daemon("--tls-cert", cert, "--tls-key", key, "--timeout-seconds", 1) as daemon:
        with send(daemon, b"\x16") as client:
            assert client.recv(1) == b""


@pytest.mark.parametrize("is_read_at_last", [False, True])
def test_a_log_that_nobody_reads_loses_counted_lines_and_nothing_else(is_read_at_last):
    count = 2500
    request = f"HEAD /v1/cache/{'%01' * 54} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode()
    command = [TILINGD, "--listen", "127.0.0.1:0", "--threads", "1", "--access-log"]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as process, ExitStack() as stack:
        stack.callback(process.kill)
        port = int(process.stderr.readline().rpartition(b":")[2])
        with socket.create_connection(("127.0.0.1", port), timeout=20) as client:
            for _ in range(count // 100):
                client.sendall(request * 100)
                answers = b""
                while answers.count(b"\r\n\r\n") < 100:
                    answers += client.recv(MIB)
            client.sendall(b"GET /metrics HTTP/1.0\r\n\r\n")
            found = re.search(rb"\ntilingd_log_lines_dropped_total (\d+)", receive(client)[1])
        assert int(found.group(1)) > 0
        process.terminate()
        if is_read_at_last:
            assert process.stderr.read().count(b'" 404 ') == count - int(found.group(1))
        assert process.wait(10) == 0


def test_users_text_is_escaped_in_the_log(tmp_path):
    warm = tmp_path / "预热\u202e\x9b.jsonl"
    warm.write_bytes(b'{"op":"\xc2\x9b31m\xe2\x80\xae\xff\\""}\n\xc2\x9b\xff\n')
    with Daemon("--access-log", "--warm", warm) as daemon:
        daemon.call("GET", "/%c2%9b31m%e2%80%ae%ff%22%5c%e8%8a%af")
        daemon.wait_for_log(re.escape(r'"GET" "/\xc2\x9b31m\xe2\x80\xae\xff\x22\x5c芯" 404'))
        log = Path(daemon.log_file.name).read_text(encoding="utf-8")
    assert r'"\xc2\x9b31m\xe2\x80\xae\xff\x22"' in log and r"预热\xe2\x80\xae\xc2\x9b.jsonl" in log
    assert log.replace("\n", "").isprintable()


def test_a_nul_does_not_cut_a_path_or_a_parameter_short():
    with Daemon() as daemon:
        daemon.answer(BODY)
        assert daemon.call("DELETE", "/v1/cache%00/abc").status == 404
        assert daemon.call("GET", "/v1/ops/SwiGlu%00x").status == 404
        assert daemon.call("GET", "/v1/cache?limit=1%00x").status == 400
        assert daemon.call("GET", "/v1/cache?limit%00x=1").status == 400
        assert daemon.get("/v1/%63ache")["entries"] == 1


@pytest.mark.parametrize("target, headers, statuses", [
    ("http://localhost:8470/v1/cache?limit=1", ["Host: localhost"], {200}),
    ("HTTPS://[::1]/healthz", ["Host: tiling.example"], {200}),
    ("http://localhost", ["Host: localhost"], {200}),
    ("http://tiling.example/healthz", ["Host: localhost"], {403}),
    ("http://localhost@tiling.example/healthz", ["Host: localhost"], {403}),
    ("http:///healthz", ["Host: localhost"], {403}),
    ("/healthz", ["Host: localhost:1 \t", "Origin: http://localhost "], {200}),
    ("/healthz", ["Host:localhost", "Accept:", "Accept-Language: "], {200}),
    ("/healthz", [f"Host: localhost:{'0' * 200}@tiling.example"], {403}),
    # Version 1.0 of the library unfolds a header, and we refuse what earlier ones make of it.
    ("/healthz", ["Host: localhost", "Origin:", " http://tiling.example"], {400, 403}),
    ("/healthz", ["Host: localhost", "Origin: http://tiling", "\t.example"], {400, 403}),
    ("/healthz", ["Origin: http://localhost", " .example", "Host: localhost"], {400, 403}),
    ("/healthz", ["Hos: localhost", " t"], {400}),
    ("/healthz", ["Host: localhost", "Origin : http://tiling.example"], {400}),
    ("/healthz", ["Host: localhost", "Content-Length\t: 5"], {400}),
    ("/healthz", [" Origin: http://tiling.example", "Host: localhost"], {400}),
], ids=range(16))
def test_every_spelling_of_a_name_meets_the_same_guard(daemon, target, headers, statuses):
    request = "\r\n".join([f"GET {target} HTTP/1.1", *headers, "", ""])
    assert status_of(daemon, request.encode()) in statuses


def test_blanks_may_follow_a_token_or_a_length(tmp_path):
    (tmp_path / "token").write_text("t0ken")
    with Daemon("--token-file", tmp_path / "token") as daemon:
        assert status_of(daemon, post("/v1/tile", BODY, "Authorization: Bearer t0ken x")) == 401
        request = post("/v1/tile", BODY, "Authorization: Bearer t0ken \t")
        assert status_of(daemon, request) == 200
        # Earlier versions refuse this before they call us.
        assert status_of(daemon, request.replace(b"\r\nAuth", b" \r\nAuth")) == (
            200 if runs_on_libmicrohttpd_1(daemon) else 400)


@pytest.mark.once
def test_a_slow_reader_of_a_large_answer_is_served():
    batch = json.dumps({"requests": [quant_request()] * 10000}).encode()
    with Daemon("--timeout-seconds", 2) as daemon:
        with send(daemon, post("/v1/batch", batch, "Connection: close")) as client:
            answer = bytearray(client.recv(1))
            start = time.monotonic()
            while len(answer) < 0.75 * MIB:
                time.sleep(max(0, start + len(answer) / 250000 - time.monotonic()))
                answer += client.recv(8192)
            answer += client.makefile("rb").read()
    assert len(answer) > 5 * MIB and answer.endswith(b"]}\n\r\n0\r\n\r\n")


def values_in_a_row(daemon, series, count):
    """The requests are sent at once, so what happens between two does not depend on our speed."""
    request = b"GET /metrics HTTP/1.1\r\nHost: localhost\r\n\r\n"
    with send(daemon, request * (count - 1) + b"GET /metrics HTTP/1.0\r\n\r\n") as client:
        text = client.makefile("rb").read().decode()
    return [int(value) for value in re.findall(rf"^tilingd_{series} (\d+)$", text, re.M)]


COSTLY = json.dumps(quant_request(name=[1] * 150000), separators=(",", ":")).encode()


def test_a_small_request_waits_for_at_most_one_costly_item_of_a_batch():
    batch = post("/v1/batch", b'{"requests":[%s]}' % b",".join([COSTLY] * 20))
    with Daemon() as daemon, ExitStack() as stack:
        daemon.answer(BODY)
        clients = [stack.enter_context(send(daemon, batch[:-1])) for _ in range(4)]
        for client in clients:
            client.sendall(batch[-1:])
        wait_until(lambda: metric(daemon, "cache_hits_total") > 0)
        hits = values_in_a_row(daemon, "cache_hits_total", 12)
    assert hits[0] < 80 and max(later - earlier for earlier, later in zip(hits, hits[1:])) <= 1


def test_a_small_request_does_not_wait_for_all_costly_bodies_that_end_at_once():
    request = post("/v1/tile", COSTLY)
    with Daemon() as daemon, ExitStack() as stack:
        daemon.answer(BODY)
        clients = [stack.enter_context(send(daemon, request[:-1])) for _ in range(8)]
        wait_until(lambda: metric(daemon, "buffered_bytes") > 0 and is_asleep(daemon))
        daemon.process.send_signal(signal.SIGSTOP)
        for client in clients:
            client.sendall(request[-1:])
        small = stack.enter_context(send(daemon, b"GET /metrics HTTP/1.0\r\n\r\n"))
        daemon.process.send_signal(signal.SIGCONT)
        assert re.search(rb"\ntilingd_cache_hits_total [01]\n", receive(small)[1])
        assert [receive(client)[0].status for client in clients] == [200] * 8


def test_a_flow_of_new_connections_does_not_starve_a_batch():
    batch = post("/v1/batch", b'{"requests":[%s]}' % b",".join([COSTLY] * 3), "Connection: close")
    request = post("/v1/tile", COSTLY)
    with Daemon() as daemon, ExitStack() as stack:
        old = stack.enter_context(send(daemon, batch[:-1]))
        newcomers = [stack.enter_context(send(daemon, request)) for _ in range(12)]
        old.sendall(batch[-1:])
        answer, served = b"", 0
        while not answer.endswith(b"\r\n0\r\n\r\n"):
            assert served < 200
            for client in select.select([old, *newcomers], [], [])[0]:
                if client is old:
                    answer += old.recv(MIB)
                else:
                    served += 1
                    newcomers.remove(client)
                    newcomers.append(stack.enter_context(send(daemon, request)))
    assert answer.count(b'"signature"') == 3
