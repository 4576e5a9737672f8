"""Who is let in: host names, tokens, TLS and Unix sockets."""

import re

import pytest
from harness import Daemon, make_certificate, quant_request, run_tilingd

TOKEN = "s3cret-t0ken"


@pytest.mark.parametrize("header, value, status", [
    ("Host", "LOCALHOST:1", 200),
    ("Host", "127.8.9.1", 200),
    ("Host", "[::1]:8470", 200),
    ("Origin", "http://localhost:8470", 200),
    ("Host", "tiling.example", 403),
    ("Host", "localhost.tiling.example", 403),
    ("Host", "127.0.0.1.tiling.example", 403),
    ("Host", "localhost:80@tiling.example", 403),
    ("Origin", "https://tiling.example", 403),
    ("Origin", "null", 403),
])
def test_without_a_token_only_loopback_names_are_served(daemon, header, value, status):
    reply = daemon.call("POST", "/v1/tile", quant_request(), {header: value})
    assert (reply.status, reply.json.get("code")) == (
        status, "forbidden_host" if status == 403 else None,
    )


def test_no_auth_serves_any_name_but_never_puts_it_into_a_command():
    with Daemon("--no-auth") as daemon:
        assert daemon.call("GET", "/v1/ops", headers={"Host": "tiling.example"}).status == 200
        detail = daemon.call("GET", "/v1/tile", headers={"Host": "x;$(id)"}).json["detail"]
        assert f"curl {daemon.url}/v1/tile" in detail


def test_a_token_guards_all_but_health_and_is_never_logged(tmp_path):
    (tmp_path / "token").write_bytes(f"\ufeff{TOKEN}\r\n".encode())
    with Daemon("--token-file", tmp_path / "token", "--access-log") as daemon:
        for sent in [None, TOKEN, "Bearer ", f"Bearer {TOKEN[:-1]}", f"Bearer {TOKEN * 2}",
                     f"Basic {TOKEN}"]:
            for method, path in [("POST", "/v1/tile"), ("GET", "/metrics"), ("GET", "/nowhere"),
                                 ("DELETE", "/v1/cache"), ("GET", f"/v1/ops?token={TOKEN}")]:
                reply = daemon.call(method, path, "{}", {"Authorization": sent} if sent else {})
                assert (reply.status, reply.json["code"]) == (401, "unauthorized")
                assert reply.headers["WWW-Authenticate"].startswith("Bearer")
                assert TOKEN.encode() not in reply.body
        assert daemon.call("GET", "/healthz").status == 200
        headers = {"Authorization": f"bearer {TOKEN}", "Host": "tiling.example"}
        assert daemon.call("POST", "/v1/tile", quant_request(), headers).status == 200
        daemon.wait_for_log(r'127.0.0.1 "POST" "/v1/tile" 200 \d+us')
        assert TOKEN not in daemon.log


def test_the_access_log_has_one_line_for_a_request():
    with Daemon("--access-log") as daemon:
        daemon.call("GET", "/a%0Atilingd:%20forged%1B")
        daemon.wait_for_log(re.escape(r'"GET" "/a\x0atilingd: forged\x1b" 404'))


def test_tls(tmp_path):
    cert, key, context = make_certificate(tmp_path)
    with Daemon("--tls-cert", cert, "--tls-key", key, tls=context) as daemon:
        assert daemon.url.startswith("https://")
        assert daemon.batch([quant_request()] * 3000) == [daemon.answer(quant_request())] * 3000


def test_a_unix_socket_is_taken_over_only_from_a_dead_daemon(tmp_path):
    path = tmp_path / "socket"
    first = Daemon("--listen", f"unix:{path}", "--threads", 2)
    assert first.call("POST", "/v1/tile", quant_request(), {"Host": "any"}).status == 200
    assert "in use" in run_tilingd("--listen", f"unix:{path}").stderr
    first.process.kill()
    first.process.wait()
    with Daemon("--listen", f"unix:{path}", "--threads", 2) as second:
        second.answer(quant_request())
    assert not path.exists()
    path.write_text("precious")
    assert run_tilingd("--listen", f"unix:{path}").returncode == 1
    assert path.read_text() == "precious"


def test_a_stopping_daemon_leaves_its_successors_socket_alone(tmp_path):
    address = f"unix:{tmp_path}/socket"
    old = Daemon("--listen", address)
    old.get("/healthz")
    old.connection.request("POST", "/v1/tile", headers={"Content-Length": "2"})
    old.process.terminate()
    while (tmp_path / "socket").exists():
        assert old.process.poll() is None
    with Daemon("--listen", address) as new:
        old.stop()
        new.answer(quant_request())
