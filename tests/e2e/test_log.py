"""/v1/log and tilingctl log."""

import bz2
import gzip
import json

import pytest
from client_harness import UNSAFE, results_of, run_program
from harness import SHARED, quant_request, reference, tensor
from logs import (PAST_UB, PLAIN_DATA, PLAIN_FIELDS, PLAIN_HEADER, TIME, argument_lines,
                  core_lines, debug_file, failed_call, kernel_line, plog, run_file)
from tilingd import Client

SAMPLES = sorted((SHARED / "workloads" / "logs").glob("*.log"))
NORM = {"op": "RmsNorm", "platform": "910B2",
        "inputs": [tensor("float16", [4096, 512]), tensor("float16", [512])]}


def report(daemon, text, platform=""):
    return daemon.answer(text, f"/v1/log?platform={platform}")


def both_files(daemon, request, attrs=""):
    answer = daemon.answer(reference(request))
    return debug_file(answer), run_file(request["op"], request["inputs"], attrs)


@pytest.mark.parametrize("path", SAMPLES, ids=[path.stem for path in SAMPLES])
def test_the_samples(daemon, path):
    expected = json.loads(path.with_suffix(".json").read_text())
    found = report(daemon, path.read_bytes(), expected.pop("platform", ""))
    assert {key: found[key] for key in expected} == expected


def test_each_file_and_option_tells_more(daemon):
    debug, run = both_files(daemon, NORM)
    for text, chip, outcome, advice in [
            (core_lines() + kernel_line("Scan"), "", "not_covered", "debug/plog/plog-71_"),
            (core_lines() + kernel_line("RmsNorm"), "", "named", "debug/plog/plog-71_"),
            (debug, "", "needs_chip", "-p"),
            (debug + "soc version is Ascend1\n", "", "refused", "-p"),
            (debug + "soc version is Ascend910B2\n", "", "decoded", "aic_err_norm_dump"),
            (debug + run.replace("input:0", "lost"), "910B2", "decoded", "missing or damaged"),
            (debug + run.replace("FLOAT16", "INT8"), "910B2", "refused", "leaves out"),
            (run, "910B2", "planned", "debug/plog"),
            (debug + run, "910B2", "compared", "is the vendor's plan"),
            (run + debug + run, "910B2", "compared", "is the vendor's plan")]:
        found = report(daemon, text, chip)
        assert [check["outcome"] for check in found["checks"]] == [outcome]
        assert advice in found["conclusion"]
    assert found["details"][0]["fields"] == daemon.answer(NORM)["fields"]


def test_a_plan_for_another_chip(daemon):
    found = report(daemon, "".join(both_files(daemon, NORM)), "910B4")
    check, = found["checks"]
    assert check["too_many_blocks"] and check["planned_block_dim"] == 40
    assert {"field": "block_factor", "dumped": 86, "planned": 103} in found["details"][0][
        "differences"]
    assert "48 blocks, but Ascend910B4 has 40" in found["conclusion"]


def test_attrs_and_host_inputs_complete_the_request(daemon):
    quant = quant_request(attrs={"sqrt_mode": True, "round_mode": "floor"})
    assert report(daemon, "".join(both_files(daemon, quant, "[1], [floor], [2], [-1]")), "910B2")[
        "checks"][0]["differences"] == []
    inputs = [tensor("float16", [64, 5, 30]), tensor("int64", [3], const_value=[2, 0, 1])]
    answer = daemon.answer({"op": "Transpose", "platform": "950PR_9599", "inputs": inputs})
    text = debug_file(answer, host=[2, 0, 1, 0]) + run_file("Transpose", inputs[:1])
    assert report(daemon, text, "950PR_9599")["checks"][0]["differences"] == []


def test_a_finding_leads_the_conclusion(daemon):
    found = report(daemon, failed_call("no") + "".join(both_files(daemon, UNSAFE)), "910B3")
    assert "2 failures, of which 1 could be planned" in found["conclusion"]
    assert "has the finding wrong_scale. For wrong_scale, " in found["conclusion"]


def test_faults_are_told_apart_by_process_and_task(daemon):
    text = (core_lines(1) + core_lines(1, pid=80) + kernel_line("Add", 2**64 - 1) + core_lines(2)
            + kernel_line("Mul", pid=80) + kernel_line("Sub", task=10) + kernel_line("Add"))
    events = report(daemon, text)["events"]
    assert [(each["line"], each["pid"], each["op"]) for each in events] == [
        (1, 71, "Add"), (3, 80, "Mul"), (6, 71, "Sub")]
    assert events[0].items() >= {
        "tiling_key": str(2**64 - 1), "stream": 2, "blocks": [6], "reason": PAST_UB,
        "cause": "out_of_bounds", "memory": ["UB"]}.items()


def test_a_call_in_plog_and_in_the_exception_is_one_event(daemon):
    reason = "Parameters gamma and x of RmsNorm have incorrect shapes [5120] and [8, -1]. Reason: a"
    text = (plog(f"OpName:[n] {reason}", 72) + plog("OpName:[n] Tiling failed", 72)
            + failed_call(reason))
    assert report(daemon, text)["events"] == [{
        "kind": "tiling_failed", "line": 1, "pid": 72, "op": "RmsNorm", "api": "aclnnRmsNorm",
        "reason": reason, "code": "EZ9999", "status": 561002,
        "shapes": {"gamma": [5120], "x": [8, -1]}}]


@pytest.mark.parametrize("text, kind, op", [
    (failed_call("no", "aclnnAscendQuantV3"), "tiling_failed", "AscendQuantV2"),
    (failed_call("no", "aclnnDynamicQuant"), "tiling_failed", None),
    (failed_call("no", "aclnnAdd"), "tiling_failed", None),
    (failed_call("op[Cast_12] no", "aclnnAdd"), "tiling_failed", "Cast"),
    ("call aclnnAdd failed, error code is 161002", "call_failed", None),
    ("Failed to execute operator aclnnMm_3_TransposeAiCore. Reason: The tiling function does not "
     "exist", "not_installed", "Transpose"),
    (f"E89999: {TIME}  Do not find tiling func of Scan!", "not_installed", "Scan")])
def test_the_kind_and_operator_of_a_call(daemon, text, kind, op):
    event, = report(daemon, text)["events"]
    assert (event["kind"], event.get("op")) == (kind, op)


@pytest.mark.parametrize("saved", [
    lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    lambda text: text.encode("utf-16"),
    lambda text: text.replace(" ", "\xa0"),
    lambda text: text.replace("\n", " [repeated 2x across cluster]\n").replace(
        "[task", "\xff[task").encode("latin-1"),
    lambda text: text.replace("blk:", "\x1b[1;31mblk:^[[0m").replace("DT_", "DT_[0m").rstrip()])
def test_a_log_as_it_is_saved(daemon, saved):
    text = "".join(both_files(daemon, NORM))
    assert report(daemon, saved(text), "910B2") == report(daemon, text, "910B2")


def test_limits_are_told(daemon):
    calls = "".join(failed_call(f"reason {number}") for number in range(600))
    faults = "".join(kernel_line("Add", task=number) for number in range(200))
    found = report(daemon, "x" * 100000 + "\n" + calls + faults)
    assert (len(found["events"]), found["truncated"], found["long_lines"]) == (640, True, 1)
    assert "at least 640 failures" in found["conclusion"]
    assert "truncated" not in report(daemon, failed_call("the same") * 600)
    for packer in gzip, bz2:
        assert "compressed" in daemon.problem(packer.compress(calls.encode()), "/v1/log")["detail"]


def test_the_clients_give_the_answer_of_the_route(daemon, tmp_path):
    texts = both_files(daemon, NORM)
    paths = [tmp_path / "debug.log", tmp_path / "run.log"]
    for path, text in zip(paths, texts):
        path.write_text(text.rstrip())
    expected = report(daemon, "".join(texts), "910B2")
    done = run_program("tilingctl", "log", "-", "-p910B2", "--json", stdin="".join(texts))
    assert results_of(done) == [expected]
    assert Client(daemon.url).log(*paths, platform="910B2") == expected
    request, = results_of(run_program("tilingctl", "log", *paths, "-p910B2", "--requests"))
    assert daemon.answer(request)["fields"] == expected["details"][0]["fields"]


def test_several_files_are_told_by_file_and_line(tmp_path):
    texts = {"debug/plog-1_1.log": "a\nb", "debug/plog-2_1.log": "",
             "run/plog-1_1.log": "c\n" + kernel_line("Scan"), "run/plog-2_1.log": "d\n"}
    for name, text in {**texts, "run/notes.txt": failed_call("no plog")}.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    shown = run_program("tilingctl", "log", tmp_path).stdout
    assert f"1 failure: the kernel Scan faulted ({tmp_path}/run/plog-1_1.log:2)" in shown
    assert f"\n{tmp_path}/run/plog-1_1.log:2: kernel_fault" in shown
    found, = results_of(run_program("tilingctl", "log", tmp_path, "--json"))
    assert [event["line"] for event in found["events"]] == [4]
    assert found["files"] == [{"name": str(tmp_path / name), "lines_before": before}
                              for name, before in zip(texts, [0, 2, 2, 4])]
    (tmp_path / "none").mkdir()
    assert "holds no plog" in run_program("tilingctl", "log", tmp_path / "none").stderr


def test_a_header_serves_where_our_operator_has_no_plan(daemon):
    text = (core_lines() + argument_lines(PLAIN_DATA) + kernel_line("Transpose")
            + run_file("Transpose", [tensor("float16", [64, 5, 30]), tensor("int64", [3])]))
    found = report(daemon, text, "910B3")
    assert found["checks"] == [{"outcome": "refused", "refusal": "unsupported_platform"}]
    assert "--struct" in found["conclusion"] and "leaves out" not in found["conclusion"]
    found = Client(daemon.url).log(text, platform="910B3", struct=PLAIN_HEADER.encode())
    assert found["checks"] == [{"outcome": "decoded", "trailing_bytes": 0}]
    details, = found["details"]
    assert details["fields"] == PLAIN_FIELDS and "advice" not in details
    assert details["result"]["code"] == "unsupported_platform"


def test_a_header_names_the_data_of_any_operator(daemon, tmp_path):
    (header := tmp_path / "scan.h").write_text(PLAIN_HEADER)
    text = core_lines() + argument_lines(PLAIN_DATA) + kernel_line("Scan")
    found = Client(daemon.url).log(text, struct=header)
    assert found["checks"] == [{"outcome": "decoded", "trailing_bytes": 0}]
    assert found["details"][0]["fields"] == PLAIN_FIELDS
    shown = run_program("tilingctl", "log", "-", "--struct", header, stdin=text).stdout
    assert "decoded as ScanTiling" in shown and "stages[0].rows  70000" in shown


def test_the_view_keeps_text_as_text_and_strict_fails_on_a_failure():
    text = "".join(failed_call(f"\x1b]0;title\x07 {number}") for number in range(6))
    done = run_program("tilingctl", "log", "-", stdin=text)
    assert done.returncode == 0 and done.stdout.count("\\u001b]0;title\\u0007") == 6
    assert run_program("tilingctl", "log", "-", "--strict", stdin=text).returncode == 1
    assert run_program("tilingctl", "log", "-", "--strict", stdin="all is well").returncode == 0
