"""/v1/profile and tilingctl profile."""

import csv
import json
import random
from collections import defaultdict

import pytest
from client_harness import results_of, run_program, schemas_of
from harness import SHARED, Daemon, read_lines, reference, tensor, vector_samples
from profiles import COLUMNS, as_csv, row, row_of
from tilingd import Client, Refusal

REAL = SHARED / "workloads" / "profiles"


def bf16(*shape, **more):
    return tensor("bfloat16", shape, **more)


def swi_glu(rows, **more):
    return row("SwiGlu", [bf16(rows, 12800)], [bf16(rows, 6400)], **more)


NORM = row("RmsNorm", [bf16(4096, 1, 1024, format="NCL"), bf16(1024)],
           [bf16(4096, 1, 1024), tensor("float32", [4096, 1, 1])], time=30.25)
CLOSED = row("MatMulV2", [bf16(8, 64), bf16(32, 64)], [bf16(8, 32)], 20, 100, "AI_CORE")
TRANSFER = row("hcom_allReduce_", [], [], 0, 5000, "COMMUNICATION")
ROWS = [NORM, swi_glu(4096), TRANSFER, CLOSED, NORM]
FAULTY = row("DynamicQuant", [bf16(16, 17408)],
             [tensor("int8", [16, 17408]), tensor("float32", [16])], 16)


def report(daemon, text, query=""):
    return daemon.answer(text, f"/v1/profile{query}")


def only_kernel(daemon, line, chip):
    return report(daemon, as_csv([line]), f"?platform={chip}")["kernels"][0]


def command(*words, stdin=""):
    return run_program("tilingctl", "profile", *words, stdin=stdin)


def test_launches_are_grouped_and_planned_with_most_time_first(daemon):
    before = daemon.get("/v1/cache?limit=0")
    answer = report(daemon, as_csv(ROWS))
    assert daemon.get("/v1/cache?limit=0") == before
    closed, norm, glu = answer.pop("kernels")
    assert answer == {
        "platform": "Ascend910B3", "platform_assumed": True, "kernel_count": 3, "damaged": [],
        "damaged_count": 0, "rows": 5, "launches": 4, "time_us": 171, "planned": 3,
        "planned_time_us": 71, "same_block_dim": 3, "findings": [],
        "conclusion": "No fault was found in the 3 launches that tilingd could plan. No planned "
        "launch has a utilisation below 50%. There is no plan for 1 of 4 launches, with 58% of the "
        "kernel time, on Ascend910B3 (assumed from the block dims)."}
    assert closed["reason"] == "closed" and "request" not in closed
    assert [norm[key] for key in ("count", "time_us", "line", "block_dim")] == [2, 60.5, 2, 40]
    assert norm["inputs"][0]["format"] == "NCL" and norm["assumed"] == ["format", "epsilon"]
    assert glu["assumed"] == []
    explained = daemon.answer(norm["request"], "/v1/explain?fields=false")
    load = explained.pop("explain")
    assert norm["result"] == {**explained, **{k: load[k] for k in ("busy_cores", "utilisation")}}


def test_many_kernels_come_in_order_and_a_limit_keeps_the_totals(daemon):
    times = random.Random(1).sample(range(10**6), 3000)
    text = as_csv(row("Other", [bf16(time + 1)], [], time=time) for time in times)
    whole, top = report(daemon, text), report(daemon, text, "?limit=2")
    assert [kernel["time_us"] for kernel in whole["kernels"]] == sorted(times, reverse=True)
    assert top == {**whole, "kernels": whole["kernels"][:2]}


def test_a_fault_comes_first_with_a_size_that_avoids_it(daemon):
    answer = report(daemon, as_csv([FAULTY, swi_glu(21, block_dim=21)]), "?platform=910B3")
    assert answer["conclusion"].startswith(
        "The vendor's plan has a fault in 1 launch, first wrong_scale in DynamicQuant of "
        "[16,17408]; splitting the input to [16,8704] avoids it. Utilisation is below 50% in ")
    request = {**answer["kernels"][0]["request"], "inputs": [bf16(16, 8704)]}
    assert daemon.answer(reference(request))["findings"] == []


def test_another_block_dim_is_told_with_the_chip_that_the_rows_suggest(daemon):
    answer = report(daemon, as_csv(ROWS + [{**NORM, "Block Dim": 48}]), "?platform=910B2")
    assert answer["same_block_dim"] == 1 and answer["kernels"][1]["block_dims"] == [40, 48]
    assert answer["conclusion"].endswith(
        "in 3 launches the device had another block dim, and so another plan, and the rows "
        "suggest a chip with the cores of Ascend910B3.")


@pytest.mark.parametrize("cube, vector, has_mix_column, cores", [
    (20, 40, True, (20, 40)), (22, 1, True, (24, 48)), (16, 48, True, (24, 48)),
    (24, 1639, True, (24, 48)), (32, 64, True, (32, 64)), (4, 72, True, (36, 72)),
    (32, None, False, (32, 32)), (30, None, False, (30, 30)), (32, None, True, (32, 64)),
])
def test_the_chip_is_taken_from_the_block_dims(daemon, cube, vector, has_mix_column, cores):
    rows = [{**CLOSED, "Block Dim": cube}] + ([swi_glu(8, block_dim=vector)] if vector else [])
    columns = [name for name in COLUMNS if has_mix_column or name != "Mix Block Dim"]
    chip = daemon.get("/v1/platforms/" + report(daemon, as_csv(rows, columns))["platform"])
    assert (chip["cube_cores"], chip["vector_cores"]) == cores


# ---- From rows to requests ----

def is_told_by_a_row(request):
    """A row shows no dim of 0 or beyond 32 bits, no view, and no chip with overrides."""
    tensors = [each for each in request.get("inputs", []) if isinstance(each, dict)]
    return (isinstance(request.get("platform"), str) and isinstance(request.get("inputs"), list)
            and isinstance(request.get("attrs", {}), dict)
            and all(0 < dim < 2**32 for each in tensors for dim in each["shape"])
            and not any(each.get("is_view") for each in tensors))


def with_true_values(kernel, request):
    """The kernel's request, with the launch's own value for each thing that was assumed."""
    mended = json.loads(json.dumps(kernel["request"]))
    attrs = mended.setdefault("attrs", {})
    for name in kernel["assumed"]:
        attrs.pop(name, None)
        if name in request.get("attrs", {}):
            attrs[name] = request["attrs"][name]
        if name == "op":
            mended["op"] = request["op"]
        if name in ("perm", "axes", "format", "beta", "smooth_scale2", "zero_points1", "offset",
                    "pertoken_scale", "transpose_x1", "transpose_x2", "transpose_weight"):
            mended["inputs"] = request["inputs"]
    return reference(mended)


@pytest.fixture(scope="module")
def vectors(daemon):
    """For each chip, its requests with their answers."""
    requests = [vector["request"] for path in vector_samples() for vector in read_lines(path)
                if "tiling_key" in vector["expect"] and is_told_by_a_row(vector["request"])]
    requests += [schema["example"] for schema in schemas_of(daemon) if schema["launches_kernel"]]
    by_chip = defaultdict(list)
    for request, answer in zip(requests, daemon.batch([reference(each) for each in requests])):
        by_chip[request["platform"]].append((request, answer))
    return by_chip


@pytest.mark.parametrize("marks_absent", [True, False])
def test_a_row_gives_its_launchs_plan_but_for_what_was_assumed(daemon, vectors, marks_absent):
    planned, wrong = set(), []
    unplanned = {"FusedInferAttentionScore"} | (set() if marks_absent else {"GroupedMatmul"})
    for chip, launches in vectors.items():
        launches = [(*each, line) for each in launches if (line := row_of(*each, marks_absent))]
        if not launches:
            continue
        text = as_csv(line for *_, line in launches)
        kernels = report(daemon, text, f"?platform={chip}")["kernels"]
        assert {each["type"] for each in kernels if "reason" in each} <= {
            "MoeInitRoutingV3", *unplanned}
        kernels = [each for each in kernels if "request" in each]
        mended = [with_true_values(each, launches[each["line"] - 2][0]) for each in kernels]
        for kernel, result in zip(kernels, daemon.batch(mended)):
            request, answer, _ = launches[kernel["line"] - 2]
            planned.add(request["op"])
            if any(result.get(key) != answer[key] for key in ("tiling_key", "tiling_data")):
                wrong.append((request, kernel["request"], result.get("detail")))
    assert wrong == []
    ops = {op["name"] for op in daemon.get("/v1/ops")["ops"] if op["launches_kernel"]}
    assert ops - planned - unplanned == set()


@pytest.mark.parametrize("x, y, perm, assumed, is_ambiguous", [
    ([4, 1024, 96], [1024, 4, 96], [1, 0, 2], [], False),
    ([64, 64], [64, 64], [1, 0], ["perm"], False),
    ([1, 1, 8, 16], [16, 1, 8, 1], [3, 0, 2, 1], [], False),
    ([32, 32, 32], [32, 32, 32], [0, 2, 1], ["perm"], True),
    ([2] * 8, [2] * 8, [0, 1, 2, 3, 4, 5, 7, 6], ["perm"], True),
])
def test_a_perm_is_found_from_the_shapes(daemon, x, y, perm, assumed, is_ambiguous):
    line = row("Transpose", [bf16(*x), tensor("int64", [len(x)])], [bf16(*y)])
    kernel = only_kernel(daemon, line, "950PR_9589")
    assert kernel["request"]["inputs"][1]["const_value"] == perm
    assert (kernel["assumed"], "ambiguous" in kernel) == (assumed, is_ambiguous)


def test_a_square_weight_is_taken_for_a_linear_layers(daemon):
    line = row("MatMulV3", [bf16(4096, 1024), bf16(1024, 1024)], [bf16(4096, 1024)])
    kernel = only_kernel(daemon, line, "910B3")
    assert kernel["request"]["attrs"] == {"transpose_x1": False, "transpose_x2": True}
    assert kernel["assumed"] == ["transpose_x2", "offset_x"] and kernel["ambiguous"]


def test_a_weight_may_be_recorded_plain_or_as_fractals(daemon):
    def request(*weight):
        inputs = [tensor("int8", [512, 5120]), tensor("int8", weight, format="FRACTAL_NZ"),
                  bf16(2560), tensor("float32", [512])]
        return only_kernel(daemon, row("QuantBatchMatmulV3", inputs, [bf16(512, 2560)]),
                           "910B3")["request"]
    assert request(5120, 2560) == request(80, 320, 16, 32)
    assert request(5120, 2560)["inputs"][3:] == [None, None, tensor("float32", [512])]


@pytest.mark.parametrize("line, reason", [
    (row("FusedInferAttentionScore", [bf16(8, 8, 128)] * 3, [bf16(8, 8, 128)]), "missing_values"),
    (row("_triton_rope", [], []), "no_tiling"),
    (row("MatmulTiling", [bf16(8)], [bf16(8)]), "no_tiling"),
    (row("RmsNorm", [], []), "no_tensors"),
    (row("Transpose", [bf16(2, 3), tensor("int64", [2])], [bf16(3, 2)]), "unsupported_platform"),
    (row("SwiGlu", [bf16(8, 64)], [bf16(8, 64)]), "unexplained_tensors"),
    (row("RmsNorm", [bf16(8, 64), bf16(64)], [bf16(9, 64)]), "unexplained_tensors"),
])
def test_no_request_is_invented(daemon, line, reason):
    kernel = report(daemon, as_csv([{**line, "Duration(us)": 999}, *ROWS]))["kernels"][0]
    assert kernel["reason"] == reason and not {"request", "result"} & set(kernel)


# ---- Files as they are saved ----

def op_summary(text):
    for ours, theirs in [(",Type", ",OP Type"), ("Accelerator Core", "Task Type"),
                         (",Duration", ",Task Duration"), ("Block Dim", "Block Num")]:
        text = text.replace(ours, theirs)
    return text


def from_a_spreadsheet(line):
    return {**line, "Duration(us)": str(line["Duration(us)"]).replace(".", ",")}


def from_pandas(line):
    cells = {name: "" if cell == "N/A" else cell for name, cell in line.items()}
    return {**cells, "Block Dim": float(line["Block Dim"])}


SAVED = {
    "byte-order mark": "\ufeff" + as_csv(ROWS, COLUMNS[5:], quoting=csv.QUOTE_ALL),
    "CRLF": as_csv(ROWS, lineterminator="\r\n"),
    "CR": as_csv(ROWS, lineterminator="\r"),
    "no last line end": as_csv(ROWS).rstrip(),
    "empty rows": as_csv(ROWS) + "\n" + "," * 44 + "\n",
    "reordered": as_csv(ROWS, COLUMNS[::-1]),
    "op_summary": op_summary(as_csv(ROWS)),
    "plain quotes": as_csv(ROWS).replace('"""', '"'),
    "semicolons": as_csv(map(from_a_spreadsheet, ROWS), delimiter=";"),
    "tabs": as_csv(ROWS, delimiter="\t"),
    "pandas": as_csv(map(from_pandas, ROWS)),
    "joined": as_csv(ROWS[:4]) + as_csv(ROWS[4:], COLUMNS[::-1]),
    "line end in a cell": as_csv(ROWS[:4] + [{**NORM, "Name": "two\n\nlines"}]),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_file_saved_another_way_gives_the_same_report(daemon, name):
    assert report(daemon, SAVED[name]) == report(daemon, as_csv(ROWS))


@pytest.mark.parametrize("delimiter, time, read", [
    (",", "1,006,768.175", 1006768.175), (";", "1.006.768,175", 1006768.175),
    (";", "6 768,175", 6768.175), (";", "6\u202f768", 6768), ("\t", "6,768.175", 6768.175),
    (";", "768,175", 768.175), (",", "6,768", None), (",", "6,76.8", None)])
def test_a_time_with_grouped_digits_is_read_unless_ambiguous(daemon, delimiter, time, read):
    rows = [row("Abs", [bf16(1)], [bf16(1)], time=each) for each in (0, time)]
    answer = report(daemon, as_csv(rows, delimiter=delimiter))
    assert (answer["time_us"], answer["damaged"]) == ((read, []) if read else (0, [3]))


@pytest.mark.parametrize("spoil, still_counts", [
    (lambda line: line[:40], False),
    (lambda line: line[:line.index("12800")], False),
    (lambda line: line.replace("aclnn", '"aclnn'), False),
    (lambda line: line.replace("10.5", "ten"), False),
    (lambda line: line.replace("10.5", "nan"), False),
    (lambda line: line.replace("SwiGlu", "Swi\0Glu"), False),
    (lambda line: line.replace("aclnn", "x" * 300000), False),
    (lambda line: line.replace("DT_BF16", "DT_BF16;DT_BF16", 1), True),
    (lambda line: line.replace("12800", "1e4"), True),
    (lambda line: line.replace(",10.5", ""), True),
])
def test_a_damaged_row_is_named_and_spoils_no_other(daemon, spoil, still_counts):
    lines = as_csv(ROWS).split("\n")
    lines[2] = spoil(lines[2])
    answer = report(daemon, "\n".join(lines))
    assert answer["damaged"] == [3] and answer["launches"] == 3 + still_counts
    assert [(each["type"], each["count"]) for each in answer["kernels"]
            if each.get("reason") != "damaged"] == [("MatMulV2", 1), ("RmsNorm", 2)]
    assert answer["conclusion"].endswith("; 1 damaged line could not be read.")


@pytest.mark.parametrize("text, cause", [
    ("", "is empty"),
    (as_csv([]), "no rows"),
    (as_csv(ROWS, COLUMNS[:12]), "ProfilerLevel.Level1"),
    (as_csv([row("N/A", [], [], 0, core="N/A")]), "ProfilerLevel.Level1"),
    (as_csv([row("Add", [], [])]), "--task-time=l1"),
    ("OP Type,Core Type,Count,Total Time(us)\nAdd,AI_CORE,1,2\n", "kernel_details.csv"),
    (as_csv(ROWS, [name for name in COLUMNS if name != "Block Dim"]), 'has "Block Dim";'),
    (as_csv(ROWS, [*COLUMNS, "Type"]), '"Type" twice'),
    (as_csv(ROWS).encode("utf-16"), "UTF-16"),
    (as_csv([]) + "nonsense\n", "from line 2 on"),
], ids=range(10))
def test_what_is_no_profile_is_refused_with_the_cause(daemon, text, cause):
    problem = daemon.problem(text, "/v1/profile")
    assert (problem["status"], problem["code"]) == (422, "bad_profile")
    assert cause in problem["detail"]


def test_a_launch_without_a_duration_counts_and_is_told(daemon):
    answer = report(daemon, as_csv([NORM, {**NORM, "Duration(us)": "N/A"}]))
    assert (answer["launches"], answer["time_us"], answer["damaged"]) == (2, 30.25, [])
    assert answer["conclusion"].endswith("; the file has no duration for 1 launch.")


def test_wrong_options_are_refused(daemon):
    for query, code in ("platform=910X", "unknown_platform"), ("limit=-1", "bad_option"):
        assert daemon.problem(as_csv(ROWS), f"/v1/profile?{query}")["code"] == code


def test_the_daemon_counts_distinct_launches_against_its_memory_and_not_the_body():
    def long_row(length):
        return {**row("A", [bf16(length)], []), "Type": "x" * 100000}

    with Daemon("--max-buffered-bytes", "32M") as small:
        assert report(small, as_csv([long_row(1)] * 330))["launches"] == 330
        distinct = as_csv(map(long_row, range(1, 331)))
        assert small.problem(distinct, "/v1/profile")["code"] == "overloaded"
        assert report(small, as_csv(ROWS))["launches"] == 4


# ---- The clients ----

def test_the_command_prints_the_routes_json_or_its_requests(daemon):
    text = as_csv(ROWS)
    reply = daemon.post("/v1/profile?platform=910B3", text)
    assert command("-", "-p", "910B3", "--json", stdin=text).stdout.encode() == reply.body
    requests = command("-", "--requests", stdin=text)
    assert results_of(requests) == [each["request"] for each in reply.json["kernels"][1:]]
    assert run_program("tilingctl", "batch", "-", "--local", stdin=requests.stdout).returncode == 0


def test_the_command_opens_with_the_conclusion_and_keeps_text_as_text(daemon):
    text = as_csv([*ROWS, row("\x1b[2Jevil", [bf16(1)], [])])
    shown = command("-", stdin=text).stdout
    assert shown.startswith(report(daemon, text)["conclusion"] + "\n")
    assert "\x1b" not in shown and "\\u001b[2Jevil" in shown
    assert "RmsNorm assumed: format, epsilon" in " ".join(shown.split())


@pytest.mark.parametrize("text, status", [
    (as_csv(ROWS), 0), (as_csv([FAULTY]), 1), (as_csv([CLOSED]), 1), (as_csv(ROWS) + "cut", 1),
    (as_csv([swi_glu(4096, block_dim=7)]), 1),
], ids=["sound", "finding", "nothing planned", "damaged", "another block dim"])
def test_only_strict_fails_on_a_doubt(text, status):
    assert command("-", "-p", "910B3", stdin=text).returncode == 0
    assert command("-", "-p", "910B3", "--strict", stdin=text).returncode == status


def test_a_folder_stands_for_the_one_profile_in_it(tmp_path):
    def write(path, rows):
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text(as_csv(rows))

    def launches():
        return json.loads(command(tmp_path, "--json").stdout)["launches"]

    assert "holds no kernel_details.csv" in command(tmp_path).stderr
    write("a/PROF_1/mindstudio_profiler_output/op_summary_slice_0_1.csv", [NORM])
    write("a/PROF_1/mindstudio_profiler_output/op_summary_slice_1_1.csv", [NORM])
    assert launches() == 2
    write("a/PROF_1/mindstudio_profiler_output/op_summary_slice_1_2.csv", [NORM])
    assert "more than one profile" in command(tmp_path).stderr
    write("a/ASCEND_PROFILER_OUTPUT/kernel_details.csv", ROWS)
    assert launches() == 4
    write("b/ASCEND_PROFILER_OUTPUT/kernel_details.csv", ROWS)
    done = command(tmp_path)
    assert done.returncode == 2 and "b/ASCEND_PROFILER_OUTPUT" in done.stderr


def test_several_files_are_told_by_file_and_line(tmp_path):
    first, second = tmp_path / "a.csv", tmp_path / "b.csv"
    first.write_text(as_csv(ROWS))
    second.write_text(as_csv([FAULTY]) + "cut")
    shown = command(first, second, "-p", "910B3").stdout
    assert f"as in {second}:2)" in shown and f"Damaged: {second}:3" in shown
    second.write_text("Type," + as_csv([FAULTY]))
    assert f"{second}: bad_profile: the header in line 1 " in command(first, second).stderr


def test_the_python_client_takes_bytes_text_or_a_path(daemon, tmp_path):
    text, path = as_csv(ROWS), tmp_path / "kernel_details.csv"
    path.write_text(text)
    with Client(daemon.url) as client:
        for file in text, text.encode(), path, str(path):
            assert client.profile(file, platform="910B3") == report(daemon, text, "?platform=910B3")
        with pytest.raises(Refusal, match="no rows"):
            client.profile(as_csv([]))


@pytest.mark.skipif(not REAL.exists(), reason="the profiles of real devices are not there")
@pytest.mark.parametrize("name, counts, damaged", [
    ("llm_inference_950", (38, 38, 37, 17), []), ("llm_training_cann83", (1167, 1165, 55, 300), []),
    ("gpt_training_2023", (591, 558, 133, 0), []), ("alexnet_910b", (191, 185, 132, 1), []),
    ("op_summary_edited", (21, 13, 7, 0), [17]),
])
def test_real_devices_had_our_block_dims(daemon, name, counts, damaged):
    answer = report(daemon, (REAL / f"{name}.csv").read_bytes())
    assert tuple(answer[key] for key in ("rows", "launches", "kernel_count", "planned")) == counts
    assert answer["same_block_dim"] == answer["planned"] and answer["damaged"] == damaged
