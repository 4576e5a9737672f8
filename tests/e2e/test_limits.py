"""Clients that are large, many, slow or rude, and stopping in their midst."""

import json
import resource
import signal
import socket
import subprocess
from contextlib import ExitStack, suppress

import pytest
from harness import BUILD, Daemon, metric, quant_request, tensor, wait_until
from raw_http import BODY, LONG_SWEEP, MIB, head, post, receive, runs_on_libmicrohttpd_1, send

SANITIZED = "TILINGD_SANITIZE:BOOL=ON" in (BUILD / "CMakeCache.txt").read_text()

resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)


def largest_batch():
    return json.dumps({"requests": [quant_request(name="x" * 1490)] * 10000}).encode()


def over_limit_inputs():
    padded = BODY + b" " * MIB
    many_values = json.dumps(quant_request(name=[1] * 300000), separators=(",", ":"))
    sweep = quant_request(-1, sweep={"from": 1, "to": MIB + 1})
    return [
        ("/v1/tile", padded, "this route accepts at most 1048576"),
        ("/v1/tile", iter([padded[:5000], padded[5000:]]), "at least"),
        ("/v1/batch", b" " * (20 * MIB), "this route accepts at most 16777216"),
        ("/v1/batch", iter([b" " * MIB] * 17), "at least"),
        ("/v1/batch", {"requests": [0] * 10001}, "has 10001 requests"),
        ("/v1/batch", {"requests": [0], "policy": [0] * 10001}, "values outside its first list"),
        ("/v1/tile", many_values, "too many values"),
        ("/v1/sweep", sweep, "more than 1048576 points"),
    ]


def check_over_limit_inputs(daemon):
    for path, body, words in over_limit_inputs():
        problem = daemon.problem(body, path)
        assert (problem["status"], problem["code"]) == (413, "too_large")
        assert words in problem["detail"]
        daemon.answer(BODY)


def test_input_past_a_limit_is_refused_and_the_next_request_served(daemon):
    check_over_limit_inputs(daemon)
    assert metric(daemon, "buffered_bytes") == 0


def test_input_at_a_limit_is_served(daemon):
    assert daemon.answer(quant_request(name=[1] * 160000)) == daemon.answer(BODY)
    assert daemon.answer(BODY.ljust(MIB)) == daemon.answer(BODY)
    assert len(daemon.answer(largest_batch().ljust(16 * MIB), "/v1/batch")["results"]) == 10000


@pytest.mark.parametrize("before", [0, 13000, 33000, 34300, 140000, 160000])
def test_a_long_string_anywhere_leaves_room_for_all_the_numbers(daemon, before):
    values = [1] * before + ["x" * 600000] + [1] * (160000 - before)
    body = json.dumps(quant_request(name=values), separators=(",", ":"))
    assert daemon.answer(body) == daemon.answer(BODY)


@pytest.mark.parametrize("number, count, status", [
    ("1e-320", 10000, 200), ("1e-320", 10001, 413), ("-1.5E+0039", 10001, 413),
    ("1e-21", 10001, 413), ("1e-20", 20000, 200), ("-3.4e+38", 20000, 200), ("-99", 20000, 200),
    ('"1e-320"', 20000, 200),
])
def test_numbers_that_are_slow_to_parse_have_a_limit_of_their_own(daemon, number, count, status):
    body = json.dumps(quant_request(name="list")).replace(
        '"list"', f"[{','.join([number] * count)}]")
    assert daemon.call("POST", "/v1/tile", body).status == status


def test_a_declared_size_is_refused_before_the_body_is_sent(daemon):
    with send(daemon, head("/v1/tile", f"Content-Length: {2**40}", "Expect: 100-continue")) as one:
        assert one.recv(12) == b"HTTP/1.1 413"


def test_an_error_far_into_a_batch_has_its_place(daemon):
    batch = '{"requests":[' + "\n" * 1000 + '"' + "é" * 1000 + '",,1]}'
    problem = daemon.problem(batch, "/v1/batch")
    assert (problem["line"], problem["column"]) == (1001, 1003)


def test_an_oversized_item_fails_alone(daemon):
    results = daemon.batch([quant_request(name="x" * MIB), quant_request()])
    assert [result.get("code") for result in results] == ["too_large", None]


def test_an_endless_chunked_body_is_cut_off(daemon):
    with send(daemon, head("/v1/tile", "Transfer-Encoding: chunked")) as client:
        with pytest.raises(ConnectionError):
            for _ in range(64):
                client.sendall(b"100000\r\n" + b" " * MIB + b"\r\n")


@pytest.mark.skipif(SANITIZED, reason="sanitizers need terabytes of address space")
def test_limits_hold_in_a_gigabyte_of_address_space():
    with Daemon("--threads", 2, prefix=["prlimit", f"--as={1 << 30}"]) as daemon:
        check_over_limit_inputs(daemon)


@pytest.mark.skipif(SANITIZED, reason="sanitizers need terabytes of address space")
def test_a_failed_allocation_costs_one_request():
    with Daemon() as daemon:
        daemon.answer(BODY)
        with open(f"/proc/{daemon.process.pid}/statm") as sizes:
            limit = int(sizes.read().split()[0]) * resource.getpagesize() + 6 * MIB
        subprocess.run(["prlimit", f"--pid={daemon.process.pid}", f"--as={limit}"], check=True)
        many_values = json.dumps(quant_request(name=[1] * 150000))
        for path, body in [("/v1/batch", largest_batch()), ("/v1/tile", many_values)]:
            assert daemon.problem(body, path)["code"] == "overloaded"
            daemon.answer(BODY)


@pytest.mark.parametrize("data, words", [
    (head("/v1/tile", "Content-Length: 2", "Content-Length: 3") + b"{} ", "given twice"),
    (head("/v1/tile", "Content-Length: 5", "Transfer-Encoding: chunked") + b"0\r\n\r\n", "both"),
    (head("/v1/tile", "Transfer-Encoding: gzip"), "only chunked"),
    (b"GET /healthz HTTP/1.1\r\n\r\n", "Host is missing"),
], ids=range(4))
def test_ambiguous_framing_is_refused_and_ends_the_connection(daemon, data, words):
    with send(daemon, data) as client:
        response, problem = receive(client)
        if isinstance(problem, bytes):  # the library has refused it before we could
            assert response.status in (400, 501) and runs_on_libmicrohttpd_1(daemon)
        else:
            assert response.status == 400 and words in problem["detail"]
        assert client.recv(1) == b""


def test_plain_http_of_all_kinds_is_served(daemon):
    with send(daemon, b"GET /healthz HTTP/1.0\r\n\r\n") as client:
        assert receive(client)[0].status == 200
    with send(daemon, post("/v1/tile", BODY) * 2 + b"GET /healthz HTTP/1.0\r\n\r\n") as client:
        assert client.makefile("rb").read().count(b" 200 OK") == 3
    with send(daemon, b"not HTTP at all\r\n\r\n") as client:
        assert b" 200 " not in client.makefile("rb").read()
    batch = json.dumps({"requests": [quant_request(name='\\"],')] * 2}).encode()
    byte_by_byte = (batch[i:i + 1] for i in range(len(batch)))
    assert daemon.answer(byte_by_byte, "/v1/batch") == daemon.answer(batch, "/v1/batch")


@pytest.mark.parametrize("path", ["/healthz", "/v1/cache", "/v1/cache/export", "/made/up"])
def test_nothing_follows_the_headers_of_an_answer_to_head(daemon, path):
    request = f"HEAD {path} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode()
    with send(daemon, request + b"GET /healthz HTTP/1.0\r\n\r\n") as client:
        headers, _, rest = client.makefile("rb").read().partition(b"\r\n\r\n")
    assert int(headers.split()[1]) == daemon.call("GET", path).status
    assert rest[:12] == (b"" if b"Connection: close" in headers else b"HTTP/1.1 200")


@pytest.mark.parametrize("count", [127, 128, 129, 256])
def test_any_number_of_sockets_that_are_ready_at_once_is_served(daemon, count):
    with ExitStack() as stack:
        clients = [stack.enter_context(send(daemon)) for _ in range(count)]
        wait_until(lambda: metric(daemon, "connections") == count + 1)
        daemon.process.send_signal(signal.SIGSTOP)
        for client in clients:
            client.sendall(post("/v1/tile", BODY))
        daemon.process.send_signal(signal.SIGCONT)
        assert [receive(client)[0].status for client in clients] == [200] * count


def test_silent_and_trickling_clients_hold_nobody_up_and_meet_their_deadline():
    openings = [b"", b"POST /v1/tile HT", head("/v1/batch", "Content-Length: 999999")]
    with Daemon("--timeout-seconds", 2) as daemon, ExitStack() as stack:
        clients = [stack.enter_context(send(daemon, openings[i % 3])) for i in range(1000)]
        send(daemon, post("/v1/tile", BODY)[:-5]).close()
        daemon.batch([quant_request()] * 1000)

        def all_are_gone():
            for client in clients[1:30:3] + clients[2:30:3]:
                with suppress(ConnectionError):
                    client.send(b" ")
            return metric(daemon, "connections") == 1

        wait_until(all_are_gone)
        assert metric(daemon, "buffered_bytes") == 0 < metric(daemon, "timeouts_total")


def test_connections_past_the_limit_get_503_and_later_ones_are_served():
    with Daemon("--max-connections", 5) as daemon:
        daemon.answer(BODY)
        with ExitStack() as stack:
            for _ in range(4):
                stack.enter_context(send(daemon))
            response, problem = receive(stack.enter_context(send(daemon, post("/v1/tile", BODY))))
            assert (response.status, response.headers["Retry-After"]) == (503, "1")
            assert "--max-connections (5)" in problem["detail"]
            for _ in range(200):
                stack.enter_context(send(daemon))
        wait_until(lambda: metric(daemon, "connections") == 1)
        with send(daemon, post("/v1/tile", BODY)) as client:
            assert receive(client)[0].status == 200


def test_the_connection_limit_stays_below_that_of_open_files():
    with Daemon(prefix=["prlimit", "--nofile=128"]) as daemon:
        assert "--max-connections is lowered to 23" in daemon.log
        with ExitStack() as stack:
            daemon.answer(BODY)
            for _ in range(300):
                stack.enter_context(send(daemon))
            daemon.answer(BODY)


def test_jobs_are_bounded_hold_nobody_up_and_end_with_their_clients():
    with Daemon("--max-jobs", 2) as daemon:
        with send(daemon, post("/v1/sweep", LONG_SWEEP)) as one:
            with send(daemon, post("/v1/sweep", LONG_SWEEP)) as other:
                wait_until(lambda: metric(daemon, "jobs") == 2)
                refused = daemon.post("/v1/batch", {"requests": []})
                assert (refused.status, refused.headers["Retry-After"]) == (503, "1")
                daemon.answer(BODY)
                assert daemon.get("/v1/cache")["entries"] == 1
                assert daemon.call("GET", "/v1/cache/export").body.count(b"\n") == 1
                assert daemon.call("DELETE", "/v1/cache").json == {"dropped": 1}
                assert metric(daemon, "jobs") == 2
                one.recv(MIB), other.recv(MIB)  # so that they leave without a reset
        wait_until(lambda: metric(daemon, "jobs") == 0)
        daemon.batch([quant_request()])


def test_a_sweep_is_cut_off_as_soon_as_its_client_leaves():
    with Daemon("--access-log") as daemon:
        with send(daemon, post("/v1/sweep", LONG_SWEEP)) as client:
            received = b""
            while b'"segments":[' not in received:
                received += client.recv(MIB)
        daemon.wait_for_log('"/v1/sweep" 200 .* cut off')


def test_a_client_that_has_only_finished_sending_gets_its_sweep(daemon):
    sweep = json.dumps(quant_request(-1, sweep={"from": 1, "to": 100000})).encode()
    with send(daemon, post("/v1/sweep", sweep)) as client:
        client.shutdown(socket.SHUT_WR)
        assert receive(client)[1] == daemon.answer(sweep, "/v1/sweep")


def test_a_short_job_is_not_starved_by_long_ones():
    with Daemon() as daemon, ExitStack() as stack:
        for _ in range(8):
            stack.enter_context(send(daemon, post("/v1/sweep", LONG_SWEEP)))
        wait_until(lambda: metric(daemon, "jobs") == 8)
        daemon.batch([quant_request()] * 200)
        assert metric(daemon, "jobs") == 8


def test_a_body_takes_room_in_proportion_to_what_has_come():
    piece, free = 100000, 65536
    with Daemon() as daemon:
        with send(daemon, head("/v1/batch", f"Content-Length: {16 * MIB}")) as client:
            shares = []
            for sent in range(piece, 30 * piece, piece):
                client.sendall(b" " * piece)
                wait_until(lambda: metric(daemon, "buffered_bytes") + free >= sent)
                shares.append(metric(daemon, "buffered_bytes") / sent)
            assert 4 < max(shares) <= 8
        wait_until(lambda: metric(daemon, "buffered_bytes") == 0)


def test_the_lists_of_a_sweep_count_as_buffered():
    sweep = {"op": "GroupedMatmul", "platform": "910B2", "sweep": {"from": 1, "to": MIB},
             "inputs": [[tensor("float16", [-1, 64])] + [None] * 1023] * 31}
    request = post("/v1/sweep", json.dumps(sweep).encode())
    with Daemon("--max-buffered-bytes", "32M") as daemon, ExitStack() as stack:
        clients = [stack.enter_context(send(daemon, request)) for _ in range(8)]
        assert 8 * len(request) < 2 * MIB
        assert {client.recv(12)[-3:] for client in clients} == {b"200", b"503"}


def test_stalled_uploads_leave_room_for_others():
    start = head("/v1/batch", f"Content-Length: {16 * MIB}") + b" " * (3 * MIB)
    with Daemon("--max-buffered-bytes", "64M") as daemon, ExitStack() as stack:
        for _ in range(8):
            stack.enter_context(send(daemon, start))
        wait_until(lambda: metric(daemon, "buffered_bytes") >= 24 * MIB)
        assert daemon.post("/v1/batch", largest_batch()).status == 200


def test_clients_that_never_read_are_bounded_in_memory_and_time():
    request = post("/v1/batch", largest_batch())
    flags = ["--max-buffered-bytes", "64M", "--timeout-seconds", 4]
    with Daemon(*flags) as daemon, ExitStack() as stack:
        clients = [stack.enter_context(send(daemon, request)) for _ in range(5)]
        assert [client.recv(12)[-3:] for client in clients[:4]] == [b"200"] * 3 + [b"503"]
        assert metric(daemon, "buffered_bytes") <= 64 * MIB
        daemon.batch([quant_request()] * 1000)
        wait_until(lambda: metric(daemon, "buffered_bytes") == 0)


def test_sigterm_drains_then_finishes_what_is_in_flight():
    daemon = Daemon("--drain-seconds", 2)
    whole = post("/v1/batch", json.dumps({"requests": [quant_request()] * 2000}).encode())
    with send(daemon, whole[:-10]) as client:
        daemon.process.send_signal(signal.SIGTERM)
        daemon.wait_for_log("draining")
        assert daemon.call("GET", "/healthz").status == 503
        daemon.answer(BODY)
        daemon.wait_for_log("stopping")

        def refuses():
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", daemon.port)) != 0

        wait_until(refuses)
        client.sendall(whole[-10:])
        response, answer = receive(client)
        assert len(answer["results"]) == 2000 and response.headers["Connection"] == "close"
    assert daemon.process.wait(10) == 0


def test_clients_that_are_not_yet_accepted_are_served_before_it_stops():
    daemon = Daemon()
    with ExitStack() as stack:
        daemon.process.send_signal(signal.SIGSTOP)
        clients = [stack.enter_context(send(daemon, post("/v1/tile", BODY))) for _ in range(200)]
        daemon.process.send_signal(signal.SIGTERM)
        daemon.process.send_signal(signal.SIGCONT)
        assert [receive(client)[0].status for client in clients] == [200] * 200
    assert daemon.process.wait(10) == 0


@pytest.mark.once
def test_a_stuck_client_does_not_keep_it_from_stopping():
    daemon = Daemon()
    with send(daemon, post("/v1/tile", BODY)[:-10]):
        daemon.answer(BODY)
        daemon.process.send_signal(signal.SIGTERM)
        assert daemon.process.wait(10) == 0


def test_metrics_count_requests_refusals_and_findings():
    empty = {"op": "AngleV2", "platform": "910B2", "inputs": [tensor("int8", [0])],
             "policy": "reference"}
    with Daemon() as daemon:
        daemon.batch([empty, empty, quant_request(-1)])
        daemon.problem(quant_request(-1))
        daemon.call("GET", "/made/up")
        for series, value in [
            ('requests_total{route="/v1/batch",method="POST",status="200"}', 1),
            ('requests_total{route="/v1/tile",method="POST",status="422"}', 1),
            ('requests_total{route="other",method="other",status="404"}', 1),
            ('request_duration_seconds_bucket{route="/v1/tile",method="POST",le="+Inf"}', 1),
            ('refusals_total{code="unknown_shape"}', 2),
            ('findings_total{id="division_by_zero"}', 2),
            ("cache_hits_total", 1),
            ("cache_entries", 1),
        ]:
            assert metric(daemon, series) == value
