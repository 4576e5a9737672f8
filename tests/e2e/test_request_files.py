"""Files of requests, which tilingctl batch and --warm read alike."""

import json

import pytest
from client_harness import json_lines, results_of, run_program
from harness import ROOT, Daemon, quant_request, read_lines

REQUESTS = [quant_request(rows, name='"requests":[ ]}, \\') for rows in [1, 2, 3]]
WITHOUT_CHIP = [{**request, "platform": None} for request in REQUESTS]
FORMS = {
    "lines": json_lines(REQUESTS),
    "lines with CR": json_lines(REQUESTS).replace("\n", "\r"),
    "list": json.dumps(REQUESTS),
    "indented list": "\ufeff" + json.dumps(REQUESTS, indent=2).replace("\n", "\r\n"),
    "joined lists": json.dumps(REQUESTS[:1]) + "\n\ufeff" + json.dumps(REQUESTS[1:]),
    "indented objects": "".join(json.dumps(each, indent=2) + "\n" for each in REQUESTS),
    "batch": json.dumps({"requests": REQUESTS}),
    "defaults first": json.dumps({"platform": {"base": "910B2"}, "requests": WITHOUT_CHIP}),
    "defaults last": json.dumps({"requests": WITHOUT_CHIP, "platform": "910B2"}, indent=1),
}


def batch(*words, **more):
    return run_program("tilingctl", "batch", *words, "--local", "--json", **more)


def exported(daemon):
    return [json.loads(line) for line in daemon.call("GET", "/v1/cache/export").body.splitlines()]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "requests"


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_plans(daemon, path, form):
    path.write_bytes(FORMS[form].encode())
    expected = daemon.batch(REQUESTS)
    assert results_of(batch(path)) == results_of(batch("-", stdin=FORMS[form])) == expected
    with Daemon("--warm", path) as warmed:
        assert warmed.batch(exported(warmed)) == expected and "skipped:" not in warmed.log


def test_defaults_reach_every_part_of_a_long_batch(path):
    path.write_text(json.dumps({"requests": WITHOUT_CHIP * 2500, "platform": "910B4"}))
    for done in [batch(path), batch("-", stdin=path.read_text())]:
        assert [result["platform"] for result in results_of(done)] == ["Ascend910B4"] * 7500


def test_a_bad_item_fails_alone_and_is_placed_in_the_file(path):
    good = json.dumps(REQUESTS[0])
    path.write_text(f'[{good},\r  {{"op":X}}, 5, {{"a":\r\n1,,}},\n{good}]')
    done = batch(path)
    assert [(each.get("code"), each.get("line"), each.get("column")) for each in results_of(done)
            ] == [(None, None, None), ("bad_json", 2, 9), ("bad_request", None, None),
                  ("bad_json", 3, 4), (None, None, None)]
    assert "line 2, request 2: bad_json: at line 2, column 9" in done.stderr
    with Daemon("--warm", path) as warmed:
        assert "line 2, request 2: skipped: bad_json: at line 2, column 9" in warmed.log


@pytest.mark.parametrize("text, message", [
    (FORMS["list"][:-1], "cut short"), (FORMS["batch"][:-2], "cut short"),
    (FORMS["batch"][:-1], "cut short"), (FORMS["batch"] + "\n\n{}", "at line 3, column 1"),
    (json.dumps({"requests": REQUESTS, "polcy": "safe"}), "policy")], ids=range(5))
def test_a_damaged_file_is_reported(path, text, message):
    path.write_text(text)
    done = batch(path)
    assert done.returncode == 1 and message in done.stderr
    with Daemon("--warm", path) as warmed:
        assert message in warmed.log


@pytest.mark.parametrize("export", sorted((ROOT / "tests" / "releases").glob("export_*.jsonl")),
                         ids=lambda export: export.name)
def test_the_export_of_a_release_warms_with_every_line(export):
    with Daemon("--warm", export) as warmed:
        assert "skipped:" not in warmed.log
        assert len(exported(warmed)) == len(read_lines(export))


def test_only_a_line_without_a_policy_falls_back_to_reference(daemon, path):
    lines = read_lines(ROOT / "tests" / "releases" / "export_6eaefd5.jsonl")
    request = next(line for line, result in zip(lines, daemon.batch(lines))
                   if result.get("code") == "unsafe_plan" and "policy" not in line)
    path.write_text(json_lines([{**request, "policy": "repair"}, request, REQUESTS[0]]))
    with Daemon("--warm", path) as warmed:
        assert "line 1: skipped: unsafe_plan" in warmed.log
        assert [line["policy"] for line in exported(warmed)] == ["reference", "repair"]
