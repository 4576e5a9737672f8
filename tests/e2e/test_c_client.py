"""The C client library, through tests/programs/client_driver.c, and the example passes."""

import json

import pytest
from client_harness import (LARGE_REQUESTS, REQUEST, UNSAFE, faulty_requests, http, json_lines,
                            results_of, run_program, schemas_of, scripted)
from harness import ROOT, Daemon, make_certificate, read_lines, tensor, workload

MODES = ["single", "batch"]


def drive(url, mode, requests, *limits, **variables):
    return results_of(run_program("client_driver", mode, *limits, stdin=json_lines(requests),
                                  TILINGD_URL=url, **variables))


def without_packing(result):
    """How a query's named numbers lie in memory is not promised, unless they are a TCubeTiling."""
    packed = result.get("block_dim") == 0 and "usedCoreNum" not in result["fields"]
    return {**result, "tiling_data": None} if packed else result


def linked(requests):
    return drive("", "linked", requests)


def test_the_example_passes_agree(daemon):
    remote = run_program("pass_remote", TILINGD_URL=daemon.url)
    assert (remote.returncode, remote.stdout) == (0, run_program("pass_linked").stdout)
    answer = daemon.answer({
        "op": "AscendQuantV2", "platform": "Ascend910B2", "attrs": {"round_mode": "floor"},
        "inputs": [tensor("float16", [4096, 5120]), tensor("float16", [5120])]})
    assert remote.stdout.splitlines()[1] == (
        f"node 1: key 0 on 48 cores, workspace 16777216, data {answer['tiling_data']}")


@pytest.mark.parametrize("mode", MODES)
def test_results_are_those_of_tl_tile(daemon, mode):
    requests = [vector["request"] for path in (ROOT / "tests" / "vectors").glob("*.jsonl")
                for vector in read_lines(path)]
    requests += [{**UNSAFE, "policy": "reference"}, UNSAFE, {"op": "NoSuchOp"}, REQUEST]
    results = drive(daemon.url, mode, requests)
    assert list(map(without_packing, results)) == list(map(without_packing, linked(requests)))
    assert results[-4]["findings"] == results[-3]["repaired"] == ["wrong_scale"]
    assert results[-2]["code"] == "unknown_op"


@pytest.mark.parametrize("mode", ["linked", *MODES])
def test_by_default_no_vector_gets_a_plan_with_a_finding(daemon, mode):
    results = drive(daemon.url, mode, faulty_requests())
    assert {result.get("code") for result in results} == {None, "unsafe_plan"}
    assert not any(result.get("findings") for result in results)
    assert any(result.get("is_repair") for result in results)


def test_the_workload_gives_the_daemons_bytes(daemon):
    requests = workload()
    keys = ["tiling_key", "block_dim", "workspaces", "tiling_data", "code"]
    for ours, theirs in zip(drive(daemon.url, "batch", requests), daemon.batch(requests),
                            strict=True):
        assert [ours.get(key) for key in keys] == [theirs.get(key) for key in keys]


@pytest.mark.parametrize("mode", MODES)
def test_every_operators_example_gives_the_daemons_plan(daemon, mode):
    requests = [schema["example"] for schema in schemas_of(daemon)]
    requests += [request for request, _ in LARGE_REQUESTS.values()]
    results = drive(daemon.url, mode, requests)
    for ours, theirs in zip(results, daemon.batch(requests), strict=True):
        assert ours["fields"] == theirs["fields"]
        assert ours["local_memory_size"] == theirs.get("local_memory_size", 0)
        for key in {"tiling_key", "block_dim", "schedule_mode", "tiling_data"} & theirs.keys():
            assert ours[key] == theirs[key]
    assert any(result["local_memory_size"] for result in results)


def test_a_batch_beyond_the_daemons_limit_is_split(daemon):
    requests = [{**REQUEST, "inputs": [tensor("float32", [size])]} for size in range(1, 10502)]
    results = drive(daemon.url, "batch", requests)
    assert [result["fields"]["totalLength"] for result in results] == list(range(1, 10502))


def test_a_batch_is_split_by_bytes_too(daemon):
    bulky = {**REQUEST, "inputs": [tensor("x" * 900_000, [8])]}
    results = drive(daemon.url, "batch", [bulky] * 20 + [REQUEST])
    assert [result.get("code") for result in results] == ["unsupported_dtype"] * 20 + [None]


@pytest.mark.parametrize("mode", MODES)
def test_tls_and_a_token(tmp_path, mode):
    cert, key, context = make_certificate(tmp_path)
    (tmp_path / "token").write_text("secret\n")
    with Daemon("--tls-cert", cert, "--tls-key", key, "--token-file", tmp_path / "token",
                tls=context) as daemon:
        def ask(**variables):
            return drive(daemon.url, mode, [REQUEST], **variables)[0]

        assert [ask(SSL_CERT_FILE=cert, TILINGD_TOKEN="\ufeffsecret\r\n")] == linked([REQUEST])
        assert ask(SSL_CERT_FILE=cert, TILINGD_TOKEN="wrong")["code"] == "unauthorized"
        assert ask(SSL_CERT_FILE=cert, TILINGD_TOKEN="a\r\nHost: b")["code"] == "bad_options"
        assert "certificate" in ask(TILINGD_TOKEN="secret")["detail"]


def test_addresses_of_this_machine_avoid_the_proxy(daemon, tmp_path):
    with scripted(b"") as proxy, Daemon("--listen", f"unix:{tmp_path}/socket") as local:
        for url in [daemon.url + "/", f"localhost:{daemon.port}", local.url]:
            results = drive(url, "single", [REQUEST], http_proxy=proxy.url, ALL_PROXY=proxy.url)
            assert results == linked([REQUEST])
        assert proxy.seen == []


@pytest.mark.parametrize("url", ["ftp://127.0.0.1:1", "unix:", "unix:" + "x" * 200, "/run/socket",
                                 "http://me:secret@127.0.0.1:1", "127.0.0.1:port", " "])
def test_a_bad_address_is_refused_at_once(url):
    [problem] = drive(url, "single", [])
    assert problem["code"] == "bad_options" and "secret" not in problem["detail"]


def test_the_connection_is_kept(daemon):
    with scripted(http(200, daemon.answer(REQUEST)), keep_alive=True) as server:
        assert drive(server.url, "single", [REQUEST] * 3) == linked([REQUEST] * 3)
        assert len({each.peer for each in server.seen}) == 1


@pytest.mark.parametrize("fault", [
    b"", http(502, b"<html>"), http(503, {"code": "overloaded"}), http(200, b"{}" * 20)[:-5],
    b'HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\n{"\r\n',
    b'HTTP/1.0 200 OK\r\n\r\n{"results":[{"op":"}"}', b"HTTP/1.0 200 OK\r\n\r\n"])
def test_what_fails_on_the_way_is_sent_again_but_not_for_ever(daemon, fault):
    with scripted(fault, http(200, {"results": [daemon.answer(REQUEST)]})) as server:
        assert drive(server.url, "batch", [REQUEST]) == linked([REQUEST])
        assert server.seen[0].body == server.seen[1].body
    with scripted(fault) as server:
        results = drive(server.url, "batch", [REQUEST] * 2, 2)
        assert [result["code"] for result in results] == ["unreachable"] * 2
        assert len(server.seen) == 2


def pauses_after(*replies):
    """In milliseconds, between as many attempts as there are replies."""
    with scripted(*replies) as server:
        done = run_program("client_driver", "single", len(replies), stdin=json_lines([REQUEST]),
                           TILINGD_URL=server.url)
    return list(map(int, done.stderr.split()))


def test_the_pause_doubles_up_to_a_limit():
    assert pauses_after(*[b""] * 9) == [50, 100, 200, 400, 800, 1600, 2000, 2000]


def test_retry_after_is_honoured_within_reason_and_only_once():
    def busy(value):
        return http(503, b"", f"Retry-After: {value}\r\n")

    assert pauses_after(busy(1), b"", busy("soon"), busy(86400), b"") == [1000, 100, 200, 2000]
    dates = [busy("Fri, 01 Jan 2100 00:00:00 GMT"), busy("Sat, 01 Jan 2000 00:00:00 GMT")]
    assert pauses_after(*dates, b"") == [2000, 100]


def test_a_timeout_is_not_repeated():
    with scripted(None) as server:
        [problem] = drive(server.url, "single", [REQUEST], 4, 200)
    assert problem["code"] == "unreachable" and "after 1 attempt:" in problem["detail"]


@pytest.mark.parametrize("change", [
    {"tiling_data": "0"}, {"tiling_data": "zz"}, {"tiling_data": "00" * 2561}, {"op": "Other"},
    {"workspaces": [0] * 9}, {"block_dim": 1.5}, {"tiling_key": None},
    {"findings": [{"id": "x"}] * 13}])
def test_an_answer_that_does_not_fit_is_no_plan(daemon, change):
    with scripted(http(200, {**daemon.answer(REQUEST), **change})) as server:
        assert drive(server.url, "single", [REQUEST])[0]["code"] == "bad_answer"


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("reply", [http(404, b"<html>"), http(200, {"results": []})])
def test_another_service_is_noticed(mode, reply):
    with scripted(reply) as server:
        assert drive(server.url, mode, [REQUEST])[0]["code"] == "bad_answer"


def test_64_bits_and_the_names_of_a_newer_daemon_arrive(daemon):
    news = {"strategy": "new", "tiling_key": 2**64 - 1, "workspaces": [2**62 + 1]}
    answer = {"note": 'a \\" 5', **daemon.answer(REQUEST), **news, "findings": [{"id": "fault"}]}
    problem = {"code": "rule", "title": "A rule", "detail": "why", "pointer": "/op"}
    with scripted(http(200, json.dumps({"results": [answer, problem]}, indent=1).encode())) as new:
        plan, refusal = drive(new.url, "batch", [REQUEST] * 2)
    assert {key: plan[key] for key in news} == news and plan["findings"] == ["fault"]
    assert refusal == problem
