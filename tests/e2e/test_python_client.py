"""tilingd.Client against the real daemon, and against a server that fails on cue."""

import email.utils
import multiprocessing
import os
import socket
import time
from concurrent.futures import ThreadPoolExecutor

import numpy
import pytest
from client_harness import LARGE_REQUESTS, http, scripted
from harness import Daemon, make_certificate, quant_request, tensor, workload

from tilingd import Client, Refusal, Unreachable

pytestmark = pytest.mark.once


@pytest.fixture
def client(daemon):
    with Client(daemon.url) as connected:
        yield connected


def rows_of(answer):
    return answer["outputs"][0]["shape"][0]


def test_the_workload_gives_the_daemons_answers(daemon, client):
    requests = workload()
    expected = daemon.batch(requests)
    assert client.batch(requests) == expected
    assert [client.tile(request) for request in requests] == expected


@pytest.mark.parametrize("kind", LARGE_REQUESTS)
def test_each_kind_of_input(daemon, client, kind):
    request, _ = LARGE_REQUESTS[kind]
    names = [port["name"] for port in client.op(request["op"])["inputs"]]
    by_name = {**request, "inputs": dict(zip(names, request["inputs"]))}
    assert client.tile(by_name) == client.batch([request])[0] == daemon.answer(request)


def test_diagnosis_and_descriptions(daemon, client):
    request = quant_request()
    answer = client.explain(request)
    assert answer == daemon.answer(request, "/v1/explain")
    dump = {key: answer[key] for key in ("op", "platform", "tiling_key")}
    dump["tiling_data"] = bytes.fromhex(answer["tiling_data"])
    assert client.decode(dump)["fields"] == answer["fields"]
    assert client.sweep(quant_request(-1, sweep={"from": 1, "to": 50}))["points"] == 50
    assert "fields" not in client.tile(request, fields=False)
    assert client.op("AngleV2")["name"] in [op["name"] for op in client.ops()]
    assert client.platform("910B2")["name"] in [chip["name"] for chip in client.platforms()]


def test_a_refusal_carries_the_problem(daemon, client):
    problem = daemon.problem(quant_request(-1))
    with pytest.raises(Refusal) as raised:
        client.tile(quant_request(-1))
    error = raised.value
    assert (error.code, error.status, error.pointer) == ("unknown_shape", 422, problem["pointer"])
    assert (error.problem, str(error)) == (problem, f"unknown_shape: {problem['detail']}")
    with pytest.raises(Refusal, match="not_found"):
        client.op("../cache?x")


def test_numpy_values(client):
    inputs = [
        {"shape": numpy.array([4096, 5120]), "dtype": "float16"},
        {"shape": (numpy.uint16(5120),), "dtype": "float16"},
    ]
    attrs = {"axis": numpy.int32(-1), "sqrt_mode": numpy.bool_(False)}
    assert client.tile(quant_request(inputs=inputs, attrs=attrs)) == client.tile(quant_request())
    with pytest.raises(TypeError, match="which is a set"):
        client.tile(quant_request({1}))


def test_dtype_objects(client):
    class Size(tuple):
        """As torch.Size."""

    class dtype:
        """As torch.dtype."""

        def __init__(self, name):
            self.name = name

        def __repr__(self):
            return f"torch.{self.name}"

    expected = client.tile(quant_request())
    for half in (numpy.float16, numpy.dtype("float16"), dtype("float16")):
        inputs = [{"shape": Size(shape), "dtype": half} for shape in ([4096, 5120], [5120])]
        assert client.tile(quant_request(inputs=inputs)) == expected
    for int8 in (numpy.int8, dtype("int8")):
        assert client.tile(quant_request(attrs={"dst_type": int8})) == expected
    with pytest.raises(TypeError, match="which is a type"):
        client.tile(quant_request(attrs={"dst_type": int}))


def test_integers_keep_all_their_digits(client):
    with pytest.raises(Refusal, match=str(2**63 - 1)):
        client.tile(quant_request(attrs={"axis": numpy.int64(2**63 - 1)}))
    answer = client.tile(quant_request())
    dump = {key: answer[key] for key in ("op", "platform", "tiling_data")}
    with pytest.raises(Refusal, match="10000000000022420943"):
        client.decode({**dump, "tiling_key": numpy.uint64(10000000000022420943)})


def test_a_batch_is_split_by_count_and_by_size(client):
    many = client.batch((quant_request(rows) for rows in range(1, 10_003)), fields=False)
    assert list(map(rows_of, many)) == list(range(1, 10_003))
    heavy = client.batch(quant_request(rows, name="n" * 100_000) for rows in range(1, 180))
    assert list(map(rows_of, heavy)) == list(range(1, 180))
    assert client.batch([]) == []


def test_a_bad_item_fails_alone(client):
    bad = [quant_request(-1), quant_request(float("nan")), 7, quant_request(name="n" * (17 << 20))]
    results = client.batch([quant_request(1), *bad, quant_request(2)])
    codes = [None, "unknown_shape", "bad_json", "bad_request", "too_large", None]
    assert [result.get("code") for result in results] == codes


def test_a_batch_has_defaults_and_is_lazy(client):
    request = {"op": "AngleV2", "inputs": [tensor("int8", [9])]}
    results = client.batch([request, quant_request()], platform="910B3")
    assert [result["platform"] for result in results] == ["Ascend910B3", "Ascend910B2"]
    assert rows_of(next(client.iter_batch(iter(quant_request, None), fields=False))) == 4096
    with pytest.raises(Refusal, match="policy"):
        client.batch([request], policy="careful")
    with pytest.raises(TypeError, match="a list of requests"):
        client.batch({"requests": [request]})


def gets_its_own_answers(client, first):
    sizes = range(first, first + 100)
    return [rows_of(client.tile(quant_request(rows))) for rows in sizes] == list(sizes)


def test_threads_share_a_client(client):
    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(gets_its_own_answers, [client] * 8, range(1, 8000, 1000)))


def test_a_client_and_its_refusals_cross_processes(client):
    client.tile(quant_request())
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply(gets_its_own_answers, (client, 1))
        with pytest.raises(Refusal, match="unknown_shape"):
            pool.apply(client.tile, (quant_request(-1),))


def test_tls_with_a_token_across_a_fork(tmp_path, monkeypatch):
    cert, key, _ = make_certificate(tmp_path)
    (tmp_path / "token").write_text("s3cret\n")
    with Daemon("--tls-cert", cert, "--tls-key", key, "--token-file", tmp_path / "token") as daemon:
        with pytest.raises(Unreachable, match="CERTIFICATE_VERIFY_FAILED"):
            Client(daemon.url).ops()
        with pytest.raises(Refusal, match="unauthorized"):
            Client(daemon.url, token="wrong", ca_file=cert).ops()
        monkeypatch.setenv("TILINGD_URL", daemon.url)
        monkeypatch.setenv("TILINGD_TOKEN", "s3cret\r\n")
        with Client(ca_file=cert, retries=0) as client:
            client.ops()
            if (child := os.fork()) == 0:
                try:
                    os._exit(not gets_its_own_answers(client, 1))
                finally:
                    os._exit(2)
            assert gets_its_own_answers(client, 1000)
            assert os.waitpid(child, 0)[1] == 0


def test_a_restart_on_a_unix_socket_goes_unnoticed(tmp_path):
    url = f"unix:{tmp_path}/socket"
    client = Client(url, retries=0)
    for rows in (1, 2):
        with Daemon("--listen", url):
            assert rows_of(client.tile(quant_request(rows))) == rows
    with pytest.raises(Unreachable, match=f"at {url}: .*No such file"):
        client.ops()


def test_urls(daemon):
    address = daemon.url.removeprefix("http://")
    for url in (address, f"{daemon.url}/", f" HTTP://{address}\n"):
        assert Client(url).ops()
    for url in ("ftp://127.0.0.1", "http://", "127.0.0.1:port", "a b"):
        with pytest.raises(ValueError, match="none of http://HOST:PORT"):
            Client(url)
    with pytest.raises(ValueError, match="no user, password") as raised:
        Client("http://me:s3cret@127.0.0.1:1")
    assert "s3cret" not in str(raised.value)
    with pytest.raises(ValueError, match="printable ASCII"):
        Client(daemon.url, token="a\nX-Other: b")


GOOD = http(200, {"ops": ["fine"]})
OVERLOADED = {"status": 503, "code": "overloaded", "detail": "try later"}


@pytest.fixture
def pauses(monkeypatch):
    taken = []
    monkeypatch.setattr(time, "sleep", taken.append)
    return taken


def test_a_connection_is_kept_but_not_shared_with_a_child():
    with scripted(GOOD, keep_alive=True) as server, Client(f"{server.url}/behind/it/") as client:
        client.ops()
        child = multiprocessing.get_context("fork").Process(target=client.ops)
        child.start()
        child.join()
        client.ops()
    assert server.seen[0] == server.seen[2] != server.seen[1]
    assert server.seen[0].path == "/behind/it/v1/ops"


@pytest.mark.parametrize("failure", [
    b"",
    GOOD[:-3],
    b'HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n7\r\n{"ops":\r\n',
    b'HTTP/1.0 200 OK\r\n\r\n{"ops":',
    http(502, b"<html>"),
    http(503, OVERLOADED),
])
def test_passing_failures_are_retried_a_few_times(failure, pauses):
    with scripted(*[failure] * 3, GOOD) as server, Client(server.url) as client:
        assert client.ops() == ["fine"]
    assert pauses == [0.1, 0.2, 0.4]
    with scripted(failure) as server, pytest.raises(Unreachable, match=server.url):
        Client(server.url).ops()
    assert len(server.seen) == 4


def test_a_unix_socket_with_a_full_queue_is_tried_again(tmp_path, pauses):
    path = str(tmp_path / "socket")
    with socket.socket(socket.AF_UNIX) as listener, socket.socket(socket.AF_UNIX) as waiting:
        listener.bind(path)
        listener.listen(0)
        waiting.connect(path)
        with pytest.raises(Unreachable):
            Client(f"unix:{path}").ops()
    assert pauses == [0.1, 0.2, 0.4]


def test_retry_after_is_honoured_within_reason(pauses):
    values = ["2", "86400", email.utils.formatdate(time.time() + 999, usegmt=True), "soon"]
    busy = [http(503, OVERLOADED, f"Retry-After: {value}\r\n") for value in values]
    with scripted(*busy) as server, pytest.raises(Unreachable, match="try later"):
        Client(server.url, retries=4).ops()
    assert pauses == [2, 5, 5, 0.8]


@pytest.mark.parametrize("failure, cause", [
    (None, "timed out"),
    (http(404, b"<html>"), "404 X came from another server"),
    (http(404, {"code": 5}), "404 X came from another server"),
])
def test_lasting_failures_are_not_retried(failure, cause):
    with scripted(failure) as server, pytest.raises(Unreachable, match=cause):
        Client(server.url, timeout=60 if failure else 0.3).ops()
    assert len(server.seen) == 1


@pytest.mark.parametrize("method, arguments", [
    ("tile", [{}]), ("batch", [[{}]]), ("ops", []), ("platform", ["910B2"])])
def test_another_services_json_is_no_answer(method, arguments):
    for body in [{"ok": True}, {"results": []}]:
        with scripted(http(200, body)) as server, pytest.raises(Unreachable):
            getattr(Client(server.url), method)(*arguments)
