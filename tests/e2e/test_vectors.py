"""A sample of the vectors over HTTP: cold, warm, and with the cache off."""

import json
import subprocess
import sys

import pytest
from harness import ROOT, SHARED, Daemon, read_lines, vector_files, vector_samples, workload

each_file = pytest.mark.parametrize("path", vector_samples(), ids=lambda path: path.name)
WORKLOADS = sorted(ROOT.glob("tests/workloads/*.jsonl"))
CONFORM = SHARED / "tools" / "conform"


def outcome(result, keys):
    if "code" in result:
        return {"refuse": result["code"]}
    findings = [finding["id"] for finding in result.get("findings", [])]
    return {key: findings if key == "findings" else result.get(key) for key in keys}


@each_file
def test_every_vector_cold_warm_and_uncached(path):
    vectors = read_lines(path)
    requests = [{**vector["request"], "policy": "reference"} for vector in vectors]
    with Daemon() as cached, Daemon("--cache-entries", 0) as uncached:
        cold = cached.batch(requests)
        for vector, result in zip(vectors, cold, strict=True):
            assert outcome(result, vector["expect"]) == vector["expect"], vector["id"]
        assert cached.batch(requests) == cold
        assert cached.get("/v1/cache")["hits"] >= sum("code" not in result for result in cold)
        assert uncached.batch(requests) == cold
        assert uncached.get("/v1/cache")["entries"] == 0


@each_file
def test_by_default_no_vector_gets_a_plan_with_a_finding(daemon, path):
    vectors = read_lines(path)
    for vector, result in zip(vectors, daemon.batch([each["request"] for each in vectors])):
        assert not result.get("findings"), vector["id"]
        if vector["expect"].get("findings"):
            assert result.get("code") == "unsafe_plan" or result["repaired"], vector["id"]
            assert daemon.post("/v1/tile", vector["request"]).json == result


@each_file
def test_an_export_warms_the_same_entries_in_the_same_order(path, tmp_path):
    export = tmp_path / "export.jsonl"
    with Daemon() as first:
        first.batch([vector["request"] for vector in read_lines(path)])
        export.write_bytes(first.call("GET", "/v1/cache/export").body)
        listing = first.get("/v1/cache?limit=1000")
    with Daemon("--warm", export) as second:
        assert second.call("GET", "/v1/cache/export").body == export.read_bytes()
        warmed = second.get("/v1/cache?limit=1000")
    assert warmed["entries"] == listing["entries"] > 0
    assert [item["signature"] for item in warmed["items"]] == [
        item["signature"] for item in listing["items"]
    ]


@each_file
def test_an_export_asks_for_the_very_answers_that_were_cached(path):
    with Daemon() as daemon:
        results = daemon.batch([vector["request"] for vector in read_lines(path)])
        answers = {result["signature"]: result for result in results if "signature" in result}
        export = daemon.call("GET", "/v1/cache/export").body.splitlines()
        daemon.call("DELETE", "/v1/cache")
        again = daemon.batch([json.loads(line) for line in export])
    assert {result["signature"]: result for result in again} == answers


@pytest.mark.once
@pytest.mark.skipif(not CONFORM.exists(), reason="the shared folder is not there")
def test_the_conformance_tool_agrees(daemon):
    files = [path for path in vector_files() if SHARED in path.parents]
    run = subprocess.run([sys.executable, CONFORM, daemon.url, *files], capture_output=True)
    assert run.returncode == 0, run.stdout.decode()


@pytest.mark.parametrize("policy", [None, "safe"])
def test_every_request_of_real_models_gets_a_plan(daemon, policy):
    requests = [{**request, "policy": policy} for request in workload()]
    assert len(requests) == 560
    assert [result for result in daemon.batch(requests) if "tiling_data" not in result] == []


@pytest.mark.parametrize("path", WORKLOADS, ids=lambda path: path.name)
def test_every_workload_is_answered_by_default(daemon, path):
    assert [result for result in daemon.batch(read_lines(path)) if "code" in result] == []
