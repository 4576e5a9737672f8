"""tilingctl batch, and what differs on a terminal."""

import contextlib
import fcntl
import json
import os
import pty
import struct
import subprocess
import termios

import pytest
from client_harness import REQUEST, UNSAFE, environment, json_lines, results_of, run_program
from harness import BUILD, workload

TILINGCTL = BUILD / "bin" / "tilingctl"
GOOD = json.dumps(REQUEST).encode()


@pytest.fixture(params=["remote", "local"])
def batch(request, daemon):
    def run(lines, *flags):
        where = ["--local"] if request.param == "local" else ["--url", daemon.url]
        return run_program("tilingctl", "batch", "-", *where, *flags, stdin=lines)
    return run


def test_the_workload_gives_the_daemons_results(batch, daemon):
    requests = workload() * 5
    done = batch(json_lines(requests), "--json")
    assert results_of(done) == daemon.batch(requests)
    assert done.stderr.splitlines()[-1].startswith(f"{len(requests)} requests in ")


def test_blank_lines_crlf_and_byte_order_marks(batch, daemon):
    mark = "\ufeff".encode()
    done = batch(mark + GOOD + b"\r\n\r\n \t\n" + mark + GOOD + b"\r" + GOOD, "--json")
    assert done.returncode == 0 and results_of(done) == [daemon.answer(REQUEST)] * 3
    assert (batch(b"\n").returncode, batch(b"").stdout) == (0, "")


def test_a_strict_run_of_nothing_fails(batch):
    for text in ["", "\ufeff\r\n", "[]", '{"requests": []}']:
        done = batch(text, "--strict")
        assert done.returncode == 1 and "nothing was checked" in done.stderr


def test_a_bad_line_fails_alone(batch, daemon):
    bad = [(line, "bad_json") for line in [
        b'{"name":"cut","op":"Ang', b"[", b"]}", GOOD + b"," + GOOD, GOOD + b",", b'"\\', b"\0",
        b'],"platform":"910B4","x":[', b"\xff", b"[" * 5000]]
    bad += [(b"5", "bad_request"), (b'{"op":"No","name":"last"}', "unknown_op"),
            (GOOD + b" " * 3_000_000, "too_large")]
    done = batch(b"".join(line + b"\n\n" + GOOD + b"\n" for line, _ in bad), "--json")
    results = results_of(done)
    assert [result["code"] for result in results[::2]] == [code for _, code in bad]
    assert results[1::2] == [daemon.answer(REQUEST)] * len(bad)
    assert done.returncode == 1 and "13 planned, 13 refused" in done.stderr
    assert "line 1 (cut): bad_json" in done.stderr and "line 34 (last): unknown_op" in done.stderr
    assert results[2]["line"] == 4 and "line 4: bad_json: at line 4, column" in done.stderr


def test_findings_and_repairs_fail_only_a_strict_run(batch):
    lines = json_lines([REQUEST, {**UNSAFE, "name": "层\x1b[2J"}])
    for flags, counts, cells in [
            ([], "1 repaired, 0 with findings", ["none", "wrong_scale"]),
            (["--policy", "reference"], "0 repaired, 1 with findings", ["wrong_scale"])]:
        done = batch(lines, *flags)
        assert done.returncode == 0 and counts in done.stderr
        assert done.stdout.splitlines()[2].split()[6:] == [*cells, "层\\u001b[2J"]
        assert batch(lines, "--strict", *flags).returncode == 1
    assert batch(GOOD, "--strict").returncode == 0


def test_requests_are_replayed_on_another_chip(batch, daemon):
    done = batch(json_lines([REQUEST]), "-p", "910B4", "--json")
    assert results_of(done) == [daemon.answer({**REQUEST, "platform": "910B4"})]


def test_a_result_comes_before_the_input_ends(daemon):
    with subprocess.Popen([TILINGCTL, "batch", "-", "--json", "--local"], bufsize=0,
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        for line in [GOOD + b"\r\n", GOOD + b"\r"]:
            process.stdin.write(line)
            assert json.loads(process.stdout.readline()) == daemon.answer(REQUEST)
        assert json.loads(process.communicate(b"\nbad")[0])["line"] == 3


def on_terminal(*words, columns=80, **variables):
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
    shown = b""
    with subprocess.Popen([TILINGCTL, "--local", *words], stdout=theirs, stderr=theirs,
                          env=environment(TERM="xterm", **variables)) as process:
        os.close(theirs)
        with contextlib.suppress(OSError):  # how Linux ends a terminal's output
            while part := os.read(ours, 65536):
                shown += part
    os.close(ours)
    assert process.returncode == 0, shown
    return shown.decode()


def test_colour_and_progress_need_a_terminal(tmp_path):
    path = tmp_path / "requests.jsonl"
    path.write_text(json_lines([REQUEST] * 2000))
    shown = on_terminal("batch", path)
    assert "\x1b[32mnone\x1b[0m" in shown and "█" * 12 + "·" * 12 + "  50%" in shown
    assert "\x1b[0m" not in on_terminal("batch", path, NO_COLOR=1)
    piped = run_program("tilingctl", "batch", path, "--local")
    assert "\x1b" not in piped.stdout + piped.stderr and "%" not in piped.stderr


@pytest.mark.parametrize("command", ["compare", "explain -p 910B2"])
def test_output_fits_the_terminal(command):
    words = [*command.split(), "AscendQuantV2", "fp16:4096x5120", "fp16:5120"]
    assert max(map(len, on_terminal(*words, columns=80, NO_COLOR=1).splitlines())) <= 80
    assert max(map(len, run_program("tilingctl", "--local", *words).stdout.splitlines())) > 80
