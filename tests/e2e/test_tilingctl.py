"""tilingctl's commands, but for batch."""

import json
import re
import shlex
import subprocess

import profiles
import pytest
from client_harness import (LARGE_REQUESTS, REQUEST, UNSAFE, faulty_requests, http, results_of,
                            run_program, scripted)
from harness import ROOT, Daemon, make_certificate, quant_request, tensor

QUANT = "AscendQuantV2 -p Ascend910B2"
ANGLE = "AngleV2 -p 910B2 fp32:64x100"
TRANSPOSE = "Transpose -p Ascend950PR_9599 fp16:4096x97x19 perm=2,1,0"
DYNAMIC = "DynamicQuant -p 910B3 bf16:64x17408"


@pytest.fixture
def ctl(daemon):
    def run(line, status=0, **more):
        done = run_program("tilingctl", *shlex.split(line), **{"TILINGD_URL": daemon.url, **more})
        assert done.returncode == status, done.stderr
        return done
    return run


def rows(done):
    return [re.split(r"  +", line.strip()) for line in done.stdout.splitlines()]


@pytest.mark.parametrize("words", [
    "float16:4096x5120 float16:5120 round_mode=floor sqrt_mode=true dst_type=2 axis=-1",
    "sqrt_mode=True fp16:4096,5120:nd dst_type=int8 half:5120 - round_mode=FLOOR",
    "scale=fp16:5120 'torch.float16:[4096, 5120]' sqrt_mode=1 round_mode=floor y=int8:4096X5120",
    "'fp16:torch.Size([4096, 5120])' fp16:5120 sqrt_mode=1 round_mode=floor dst_type=torch.int8",
    "fp16：（4096，5120） scale＝fp16：【5120】 sqrt_mode=1 round_mode=floor dst_type=DT_INT8",
    "x=fp16:4096×5120 'scale=fp16:(5120,)' offset=none sqrt_mode=1 round_mode=floor axis=-1.0"])
def test_the_short_form(ctl, daemon, words):
    request = {"op": "AscendQuantV2", "platform": "Ascend910B2",
               "inputs": [tensor("float16", [4096, 5120]), tensor("float16", [5120])],
               "attrs": {"round_mode": "floor", "sqrt_mode": True}}
    assert results_of(ctl(f"tile {QUANT} {words} --json")) == [daemon.answer(request)]


@pytest.mark.parametrize("dims, shape", [
    ("[14,336]", [14, 336]), ("14, 336", [14, 336]), ("14，336", [14, 336]), ("4,8", [4, 8]),
    ("4096,128", [4096, 128]), (" [ 2, 14, 336 ]", [2, 14, 336]), ("[2 14 336]", [2, 14, 336]),
    ("2 x 14x336", [2, 14, 336]), ("torch.Size([])", [])])
def test_dims_that_have_one_reading(ctl, dims, shape):
    done = ctl(f"tile AngleV2 -p '910B2：vector_cores＝8' 'fp32:{dims}' --json")
    assert results_of(done)[0]["outputs"][0]["shape"] == shape


def words_of(kind):
    request, words = LARGE_REQUESTS[kind]
    return f"{request['op']} -p {request['platform']} {words}"


@pytest.mark.parametrize("kind", LARGE_REQUESTS)
def test_each_kind_of_input_in_the_short_form(ctl, daemon, kind, tmp_path):
    answer = daemon.answer(LARGE_REQUESTS[kind][0])
    line = words_of(kind)
    assert results_of(ctl(f"tile {line} --json")) == [answer]
    compared = results_of(ctl(f"compare {line} -p 910B4 --json"))
    assert [each["platform"] for each in compared] == ["Ascend910B2", "Ascend910B4"]
    assert compared[0]["tiling_data"] == answer["tiling_data"]
    assert compile_and_run(tmp_path, ctl(f"tile {line} --emit c --prefix P").stdout, """
        for (int i = 0; i < P_TILING_DATA_SIZE; i++)
            printf("%02x", P_TILING_DATA[i]);
    """) == answer["tiling_data"]


def test_a_tensor_list_and_the_longest_constant_are_sent_whole(ctl, daemon):
    with scripted(http(200, daemon.get("/v1/ops/FusedInferAttentionScore")),
                  http(200, daemon.answer(REQUEST))) as server:
        ctl(f"tile Op key=fp16:2x3+fp16:4 'actual_seq_lengths=[7 * 65535, 9]' --url {server.url}")
    assert json.loads(server.seen[1].body)["inputs"] == [
        None, [tensor("fp16", [2, 3]), tensor("fp16", [4])], None, None,
        None, tensor("int64", [65536], const_value=[7] * 65535 + [9])]


def test_a_sweep_of_rows_against_an_nz_weight(ctl):
    shown = rows(ctl(f"sweep {words_of('padded NZ weight').replace('2048', '-1')} --to 300"))
    assert ["1", "256", "refused", "variant_not_covered"] in shown
    assert ["257", "300", "dequant", "20", "24", "none"] in shown


def test_explain_shows_cube_cores_with_their_work_and_memories(ctl, daemon):
    shown = ctl(f"explain {words_of('padded NZ weight')}")
    assert "Cube cores: " in shown.stdout
    assert {"L1", "L0A", "L0B", "L0C", "UB"} <= {row[0] for row in rows(shown)}
    cores = daemon.answer(LARGE_REQUESTS["long constants"][0], "/v1/explain")["explain"]["cores"]
    most = str(max(core["work"] for core in cores))
    shown = rows(ctl(f"explain {words_of('long constants')}", LANG="C"))
    assert ["#" * 16, most] in [row[1:3] for row in shown]


def test_ops_lists_every_operator_under_its_group(ctl, daemon):
    listed, group = [], None
    for row in rows(ctl("ops"))[1:]:
        group = row[0] if len(row) == 4 else group
        listed.append((group, row[-3]))
    assert listed == sorted((op["group"], op["name"]) for op in daemon.get("/v1/ops")["ops"])


def test_each_operators_example_works_as_it_is_printed(ctl, daemon):
    for op in daemon.get("/v1/ops")["ops"]:
        line = ctl(f"ops {op['name']}").stdout.splitlines()[-1].removeprefix("  tilingctl tile")
        answer = daemon.answer(daemon.get(f"/v1/ops/{op['name']}")["example"])
        assert results_of(ctl(f"tile {line} --json"))[0]["fields"] == answer["fields"]
        assert "Fields" in ctl(f"explain {line} --local").stdout


@pytest.mark.parametrize("line, status", [
    (f"tile {ANGLE}", 0), (f"explain {TRANSPOSE}", 0), ("compare AngleV2 fp32:64", 0),
    ("sweep AngleV2 -p 910B2 fp32:?x9 --from 0 --to 99 --step 3", 0), ("ops", 0), ("platforms", 0),
    ("ops aclnnTranspose", 0), ("platforms 910b2", 0), ("ops 'a/b c%'", 1), ("platforms 910b", 1),
    (f"decode {ANGLE} --key 2 --data {'00' * 72}", 0), ("tile Angle -p 910B2 fp32:1", 1),
    (f"tile {QUANT} fp16:8x8 fp16:7", 1)])
def test_local_is_the_same_as_remote(ctl, line, status):
    for form in ["", "--json"]:
        remote, local = ctl(f"{line} {form}", status), ctl(f"--local {line} {form}", status)
        assert (remote.stdout, remote.stderr) == (local.stdout, local.stderr)
        assert remote.stdout + remote.stderr != ""


def test_a_file_gives_the_apis_bytes_and_flags_replace_its_keys(ctl, daemon, tmp_path):
    path = tmp_path / "request.json"
    path.write_bytes(json.dumps(UNSAFE, indent=2).replace("\n", "\r\n").encode("utf-8-sig"))
    assert ctl(f"tile -f {path} --json").stdout.encode() == daemon.post("/v1/tile", UNSAFE).body
    changed = {**UNSAFE, "policy": "safe", "platform": {"base": "910B4", "vector_cores": 8}}
    done = ctl("tile -f - --json --policy safe -p 910B4:vector_cores=8",
               stdin=json.dumps(UNSAFE))
    assert results_of(done) == [daemon.answer(changed)]
    assert "bad_json: at line 2" in ctl("tile -f -", 1, stdin='{\n"op":}').stderr
    assert "bad_request" in ctl("sweep -f - --to 4", 1, stdin="[1]").stderr


def test_tile_and_explain_for_people(ctl):
    shown = rows(ctl(f"tile {TRANSPOSE}"))
    assert ["findings", "none"] in shown and ["repaired", "ub_overflow"] in shown
    shown = rows(ctl(f"explain {TRANSPOSE} --policy repair", LANG="C"))
    assert ["0", "#" * 16, "110789", "1", "tile 0, starting at x[0,0,0]"] in shown
    assert ["1-53", "53 more alike"] in shown
    assert ["UB", "#" * 15 + ".", "89.5%", "227392 of 253952 B, 26560 free"] in shown
    assert ["8", "int64", "transposeOpTiling.inCutIndex", "1"] in shown
    assert re.search(r"of 253952 B: \d+ too many", ctl(f"explain {TRANSPOSE}").stdout)


@pytest.mark.parametrize("where", ["", "--local"])
def test_diagnosis_shows_the_vendors_plan(ctl, where):
    for line in [f"explain {DYNAMIC}", f"compare {DYNAMIC}",
                 "sweep DynamicQuant -p 910B3 bf16:-1x17408 --from 64 --to 64"]:
        shown = ctl(f"{line} {where}").stdout
        assert "wrong_scale" in shown and "repaired" not in shown
    vendors = results_of(ctl(f"tile {DYNAMIC} --policy reference --json"))[0]
    ctl(f"decode {DYNAMIC} --key {vendors['tiling_key']} --data {vendors['tiling_data']} --strict "
        + where)


def test_an_output_that_is_never_written_is_shown(ctl):
    line = "tile AddRmsNorm -p 310P3 fp16:8x64 fp16:8x64 fp16:64"
    assert "float32:8x1 (never written)" in ctl(line).stdout
    assert "Output 1 is never written" in ctl(f"{line} --emit c").stderr


def test_compare(ctl):
    done = ctl("compare AngleV2 fp32:201x3001 -p 910B2,910B4:vector_cores=8 -p Ascend031", 1)
    shown = rows(done)
    assert shown[0] == ["Ascend910B2", "Ascend910B4:vector_cores=8", "Ascend031"]
    assert ["block dim", "48", "8"] in shown and ["refused", "unsupported_platform"] in shown
    assert [".tailLength", "12560", "75400"] in shown and ".totalLength" not in done.stdout
    assert "Ascend031: unsupported_platform" in done.stderr
    assert "No field has different" in ctl("compare AngleV2 fp32:8 -p 910B1,910B2").stdout
    assert "No field" not in ctl("compare AngleV2 fp32:8 -p 910B1,Ascend031", 1).stdout
    families = [each["family"] for each in results_of(ctl("compare Transpose fp16:8 0 --json"))]
    assert families == ["Ascend950", "MC62CM12A"]


def test_sweep(ctl):
    line = f"sweep {QUANT} fp16:-1x5120 fp16:5120 --to 64"
    assert ["2", "24", "double_cut", "0", "48", "none"] in rows(ctl(f"{line} --strict"))
    refused = rows(ctl(f"sweep {QUANT} fp16:8x-1 fp16:64 --from 2 --to 64 --strict", 1))
    assert ["2", "63", "refused", "scale_dim_mismatch"] in refused
    assert ["16", "16", "answered"] in rows(ctl("sweep AscendQuantTmpSize fp16:-1 --to 20"))


def test_a_sweep_draws_utilisation(ctl):
    line = "sweep SwiGlu -p 910B3 bf16:-1x12800"
    text = ctl(f"{line} --to 56", LC_ALL="C").stdout
    assert "The steepest fall is from 52% at 20 to 27% at 21." in text
    at_half = re.search(r"50% \|(.*)", text).group(1)
    assert (at_half[20 - 1], at_half[21 - 1]) == ("#", " ")
    assert "shaded to its highest" in ctl(f"{line} --to 256").stdout
    assert "raise --step" in ctl(f"{line} --to 65537").stdout


def test_a_sweep_counts_its_repairs(ctl):
    line = "sweep DynamicQuant -p 910B3 bf16:-1x17408 --from 64 --to 65 --policy repair --strict"
    assert ["repaired", "2"] in rows(ctl(line, 1))


def test_a_sweep_says_why_it_starts_refused_and_fails_if_it_ends_so(ctl):
    line = f"sweep {QUANT} fp16:8x-1 fp16:64 --from 2"
    for last, status in [(64, 0), (63, 1)]:
        shown = ctl(f"{line} --to {last}", status).stdout
        assert "Refused at 2: scale_dim_mismatch\n  scale has 64 values, but" in shown


def test_a_strict_sweep_fails_where_it_cannot_vouch_for_a_point(ctl, daemon):
    line = "sweep Transpose -p 950PR_9589:ub_size=1048576 fp16:-1x8 1,0 --to 9"
    assert ["1", "1", "tensor_move", "10000", "1", "none (audit incomplete)"] in rows(ctl(line))
    ctl(f"{line} --strict", 1)
    clean = daemon.answer(quant_request(-1, sweep={"from": 1, "to": 9}), "/v1/sweep")
    for truncated in [False, True]:
        with scripted(http(200, {**clean, "truncated": truncated})) as server:
            done = ctl(f"sweep -f - --strict --url {server.url}", int(truncated), stdin="{}")
        assert ("more segments" in done.stdout) == truncated


def test_decode_keeps_all_64_bits(ctl, daemon):
    data = daemon.answer(REQUEST)["tiling_data"]
    line = f"decode {ANGLE} --key 2 --data-file - --strict"
    assert "The dump is the plan" in ctl(line, stdin=f"\ufeff{data}\r\n").stdout
    large = 2**62 + 1
    dump = "ffff" + large.to_bytes(8, "little").hex() + data[16:]
    assert ["totalLength", str(large), "6400"] in rows(ctl(f"{line} --offset 2", 1, stdin=dump))
    assert f'"totalLength":{large}' in ctl(f"{line} --offset 2 --json", 1, stdin=dump).stdout


def test_decode_takes_a_key_in_hex_or_of_64_bits(ctl):
    line = f"decode AngleV2 -p 910B2 --data {'00' * 72} --json --key"
    assert results_of(ctl(f"{line} 0x2"))[0]["tiling_key"] == 2
    with scripted(http(200, {"op": "AngleV2"})) as server:
        for key in ["10000000000022420943", hex(10000000000022420943)]:
            ctl(f"decode -f - --key {key} --url {server.url}", stdin="{}")
            assert json.loads(server.seen[-1].body) == {"tiling_key": 10000000000022420943}


def test_a_strict_decode_allows_only_padding(ctl):
    line = "decode AngleV2 -p 910B2 --key 2 --strict"
    assert "left over" not in ctl(f"{line} --data {'00' * 96}").stdout
    done = ctl(f"{line} --encoding int64 --data '{'0 ' * 18}'", 1)
    assert "72 bytes are left over" in done.stdout


def test_an_export_is_whole_or_fails(ctl):
    line = json.dumps(REQUEST).encode() + b"\n"
    broken = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"
    broken += b"%x\r\n%s\r\n" % (len(line), line)
    with scripted(broken, http(200, line)) as server:
        done = ctl(f"cache export --url {server.url}", 3)
    assert "incomplete" in done.stderr and done.stdout == ""
    for body in [b"<html>\n", b"", b'{"ok":true}\n', line + b"<html>\n", line + line[:20]]:
        with scripted(http(200, body)) as server:
            assert ctl(f"cache export --url {server.url}", 3).stdout == ""
    ctl("cache clear")
    assert ctl("cache export").stdout == ""


def test_cache(ctl, daemon):
    ctl("cache clear")
    answer = daemon.answer({**UNSAFE, "policy": "reference"})
    daemon.answer(REQUEST)
    listed = ctl("cache --finding wrong_scale --search 'x=bfloat16[64,' -p 910B3").stdout
    assert listed.startswith("2 of 65536") and answer["id"] in listed and "AngleV2" not in listed
    assert ["strategy", answer["strategy"]] in rows(ctl(f"cache show {answer['id']}"))
    assert ctl("cache export").stdout.encode() == daemon.call("GET", "/v1/cache/export").body
    ctl("cache clear --op AngleV2", 2)
    assert ctl("cache clear").stdout == "Dropped 2 entries.\n"
    ctl("tile Transpose -p 950PR_9589:ub_size=1048576 fp16:8x8 1,0")
    assert "(audit incomplete)" in ctl("cache").stdout


def compile_and_run(folder, header, statements, compiler=("gcc", "-std=c11")):
    (folder / "plan.h").write_text(header)
    (folder / "main.c").write_text('#include "plan.h"\n#include "plan.h"\n#include <stdio.h>\n'
                                   f"int main(void) {{ {statements} }}\n")
    subprocess.run([*compiler, "-Wall", "-Wextra", "-Wpedantic", "-Werror", "main.c"], cwd=folder,
                   check=True)
    return subprocess.check_output([folder / "a.out"], text=True)


def test_the_header_compiles_and_holds_the_plan(ctl, tmp_path):
    done = ctl(f"tile {TRANSPOSE} --emit c")
    assert "repaired plan; the vendor's has ub_overflow" in done.stderr
    assert "FINDING: ub_overflow" in ctl(f"tile {TRANSPOSE} --emit c --policy reference").stdout
    data = results_of(ctl(f"tile {TRANSPOSE} --json"))[0]["tiling_data"]
    assert compile_and_run(tmp_path, done.stdout, """
        long shape[] = TRANSPOSE_FIELD_transposeOpTiling_inputShape;
        long workspaces[TRANSPOSE_WORKSPACE_COUNT] = TRANSPOSE_WORKSPACES;
        printf("%d %d %ld %ld ", TRANSPOSE_TILING_KEY, TRANSPOSE_BLOCK_DIM, *workspaces, shape[1]);
        for (int i = 0; i < TRANSPOSE_TILING_DATA_SIZE; i++)
            printf("%02x", TRANSPOSE_TILING_DATA[i]);
    """) == "10003 72 16777216 97 " + data


def test_the_header_of_a_cube_tiling_holds_the_structs_bytes(ctl, tmp_path):
    line = "tile MatmulTiling -p 910B2 mode=multi_core cores=24 m=1000 n=5120 k=3584"
    answer = results_of(ctl(f"{line} --json"))[0]
    assert compile_and_run(tmp_path, ctl(f"{line} --emit c --prefix P").stdout, """
        int split[] = P_CORE_SPLIT;
        printf("%d %d %d ", P_TILING_DATA_SIZE, P_FIELD_N, split[1]);
        for (int i = 0; i < P_TILING_DATA_SIZE; i++)
            printf("%02x", P_TILING_DATA[i]);
    """) == f"200 5120 {answer['core_split'][1]} {answer['tiling_data']}"


def test_by_default_no_vector_gets_a_header_with_a_finding():
    requests = faulty_requests()
    sample = requests[::1 + len(requests) // 100]  # each takes a process
    headers = "".join(run_program("tilingctl", "tile", "-f", "-", "--emit", "c", "--local",
                                  stdin=json.dumps(request)).stdout for request in sample)
    assert "FINDING" not in headers and "This is a repaired plan" in headers


def test_the_header_has_the_local_memory_size_and_nested_fields(ctl, daemon):
    request = daemon.get("/v1/ops/Sin")["example"]
    size = daemon.answer(request)["local_memory_size"]
    assert f"_LOCAL_MEMORY_SIZE {size}\n" in ctl("tile -f - --emit c",
                                                 stdin=json.dumps(request)).stdout
    answer = {**daemon.answer(REQUEST), "fields": {"a": {"b": [{"c": 1}, {"c": 2}]}, "d": 3}}
    with scripted(http(200, answer)) as server:
        header = ctl(f"tile -f - --emit c --prefix P --url {server.url}", stdin="{}").stdout
    assert "P_LOCAL_MEMORY_SIZE 0\n" in header
    assert re.findall("P_FIELD_(.*)", header) == ["a_b_0__c 1", "a_b_1__c 2", "d 3"]


def test_a_whole_float_stays_a_float_in_the_header(ctl):
    header = ctl("tile RmsNorm -p 910B2 fp16:4x1 fp16:1 --emit c --prefix P").stdout
    for macro in ["avg_factor 1.0f", "epsilon 1e-06f", "num_row 4"]:
        assert f"#define P_FIELD_{macro}\n" in header


def test_the_header_survives_extreme_values_and_text(ctl, daemon, tmp_path):
    fields = {"top": 2**64 - 1, "low": -2**63, "real": 1e-06, "far": "-inf", "a*/ b": "x"}
    layout = [{"type": name} for name in ["uint64", "int64", "float32", "float32", "float32"]]
    answer = {**daemon.answer(REQUEST), "signature": "*/\n#error /* ??/", "fields": fields,
              "workspaces": [], "tiling_data": "", "explain": {"layout": layout}}
    with scripted(http(200, answer)) as server:
        header = ctl(f"tile -f - --emit c --prefix P --url {server.url}", stdin="{}").stdout
    assert compile_and_run(tmp_path, header, """
        printf("%llu %lld %g %g", P_FIELD_top, P_FIELD_low, P_FIELD_real, P_FIELD_far);
    """) == f"{2**64 - 1} {-2**63} 1e-06 -inf"


def test_strict_fails_on_a_finding_a_repair_or_an_incomplete_audit(ctl):
    ctl(f"tile {TRANSPOSE} --strict", 1)
    ctl(f"tile {TRANSPOSE} --strict --policy reference", 1)
    ctl(f"tile {ANGLE} --strict")
    line = "tile Transpose -p 950PR_9589:ub_size=1048576 fp16:8x8 1,0"
    assert ["findings", "none (audit incomplete)"] in rows(ctl(line))
    assert "incomplete" in ctl(f"{line} --strict --emit c", 1).stderr


@pytest.mark.parametrize("line, message", [
    ("", "name a command"), ("explian", "did you mean explain?"), ("tile", "name an operator"),
    ("ops --jsno", "did you mean --json?"), ("ops --json=1", "takes no value"),
    ("tile -p", "-p needs a value"), ("ops --strict", "does not go with ops"),
    (f"tile {QUANT} 4096x5120", "not a tensor"), (f"tile {QUANT} fp16:4x", "not a tensor"),
    (f"tile {QUANT} fp16:4.5", "not a tensor"), (f"tile {QUANT} fp16:4-5", "not a tensor"),
    (f"tile {QUANT} fp16:{10**20}", "not a tensor"), (f"tile {QUANT} 'fp16:[4'", "not a tensor"),
    (f"tile {QUANT} fp16:4,096", "thousands"), (f"tile {QUANT} fp16:14,336x8", "thousands"),
    (f"tile {QUANT} 'fp16:4 096'", "thousands"), ("tile AngleV2 -p 910B2:8", '"910B2:8" reads as'),
    (f"tile {QUANT} 'bf16:[64, 17,408]'", "mixed"), (f"tile {QUANT} bf16:[64，17,408]", "mixed"),
    (f"tile {QUANT} 'bf16:[64,17 408]'", "mixed"), (f"tile {QUANT} fp16:14,336", "thousands"),
    (f"tile {QUANT} fp16:4096,14,336", "thousands"),
    (f"tile {QUANT} 'bf16：（64， 17，408）'", "mixed"),
    (f"tile {QUANT} fp16:4:ND:ND", "not a tensor"), (f"tile {QUANT} fp16:4:stride=a", "not a"),
    (f"tile {QUANT} fp16:4+", "not a tensor"), ("tile MatMulV3 x2=fp16:-1x64:NZ", "dynamic dim"),
    ("tile Transpose perm=1*0", "a constant"), ("tile Transpose perm=1*65536,2", "65536 values"),
    (f"tile Transpose perm=1*{2**63 - 1}", "65536 values"),
    (f"decode {ANGLE} --data 00 --key -1", "whole number"),
    (f"tile {QUANT} scal=fp16:4", "it has x, scale"), (f"tile {QUANT} axis=1 axis=2", "twice"),
    (f"tile {ANGLE} -p 910B4", "several chips"), (f"tile {ANGLE} --emit py", "must be c"),
    (f"tile {ANGLE} --emit c --prefix 'a b'", "a letter"), ("tile -f /none", "cannot read /none"),
    ("tile -f - AngleV2", "too many"), (f"sweep {ANGLE}", "--to"), (f"decode {ANGLE}", "--key"),
    (f"sweep {ANGLE} --to 4k", "whole number"), ("cache --local", "only a daemon"),
    ("cache drop", "not \"drop\""), ("batch", "needs a file"), ("batch /", "cannot read /"),
    ("ops --url ftp://127.0.0.1:1", "unix:PATH")])
def test_wrong_usage(ctl, line, message):
    done = ctl(line, 2)
    assert message in done.stderr and done.stdout == ""


def test_a_refusal_names_its_rule(ctl):
    line = f"tile {QUANT} fp16:8x8 fp16:8"
    assert re.search("bad_attr.*round_mode", ctl(f"{line} roundmode=floor", 1).stderr)
    assert results_of(ctl(f"{line} axis=last --json", 1))[0]["pointer"] == "/attrs/axis"
    assert "unknown_op" in ctl("tile Angle", 1).stderr
    assert re.search("bad_arity.*scale", ctl(f"tile {QUANT}", 1).stderr)


def test_no_daemon(ctl, tmp_path):
    assert "No such file or directory" in ctl(f"ops --url unix:{tmp_path}/none", 3).stderr
    for reply in [http(404, b"<html>"), http(200, {"ok": True})]:
        with scripted(reply) as server:
            for command in ["tile -f -", "batch -", f"tile {ANGLE}"]:
                ctl(f"{command} --strict --url {server.url}", 3, stdin="{}")


def test_tls_and_a_token(ctl, tmp_path):
    cert, key, context = make_certificate(tmp_path)
    (tmp_path / "token").write_text("secret")
    with Daemon("--tls-cert", cert, "--tls-key", key, "--token-file", tmp_path / "token",
                tls=context) as secure:
        line = f"tile {ANGLE} --url {secure.url} --ca-file {cert}"
        ctl(line, TILINGD_TOKEN="secret")
        assert "set TILINGD_TOKEN" in ctl(line, 1).stderr
        for unusable in [tmp_path / "none", tmp_path / "token"]:
            assert str(unusable) in ctl(f"ops --url {secure.url} --ca-file {unusable}", 2).stderr


def test_a_daemons_text_cannot_steer_the_terminal(ctl, daemon):
    text = "a\x1b[2J\x9b\x7f\u202e\r\n层"
    answer = {**daemon.answer(REQUEST), "strategy": text,
              "findings": [{"id": "x", "message": text}]}
    with scripted(http(200, json.dumps(answer, ensure_ascii=False).encode())) as server:
        shown = ctl(f"tile -f - --url {server.url}", stdin="{}").stdout
        raw = ctl(f"tile -f - --url {server.url} --json", stdin="{}").stdout
    assert shown.count(r"a\u001b[2J\u009b\u007f\u202e\u000d\u000a层") == 2
    assert json.loads(raw) == answer and raw.rstrip("\n").isprintable()


def test_the_helps_examples_work(ctl, daemon, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "models.jsonl").write_text(json.dumps(REQUEST))
    (tmp_path / "dump.hex").write_text("00" * 1024)
    (tmp_path / "my_tiling.h").write_text("struct Split { int32_t cores; };")
    (tmp_path / "config.json").symlink_to(ROOT / "examples" / "qwen3-14b.json")
    (tmp_path / "plog-4160_debug.log").write_text("nothing failed\n")
    (tmp_path / "plog-4160_run.log").write_text("nothing failed\n")
    profile = profiles.as_csv([profiles.row("Other", REQUEST["inputs"], [])])
    (tmp_path / "kernel_details.csv").write_text(profile)
    text = ctl("--help").stdout
    lines = re.findall(r"^  tilingctl (.*)", text, re.MULTILINE)
    commands = re.findall(r"^  (\w+)", text.split("\n\n")[1], re.MULTILINE)
    assert {line.split()[0] for line in lines} == set(commands)
    for line in lines:
        assert ctl(line).stdout != ""


def test_a_commands_help_says_what_its_flags_mean_to_it(ctl):
    log, cache = ctl("log --help").stdout, ctl("cache --help").stdout
    assert re.search(r"--strict +exit with 1 if the log has a failure", log)
    assert "--url" not in log and "--platform-dir" in log
    assert re.search(r"--offset N +skip N entries", cache)
    assert "--url" in cache and "--local" not in cache


def test_the_manual_has_every_command_and_flag(ctl):
    manual = (ROOT / "clients" / "cli" / "tilingctl.1").read_text().replace("\\-", "-")
    commands = set(re.findall(r"^  tilingctl (\w+)", ctl("help").stdout, re.MULTILINE))
    assert commands <= set(re.findall(r"^\.B[IR] (\w+)", manual, re.MULTILINE))
    helps = "".join(ctl(f"{command} --help").stdout for command in commands)
    assert set(re.findall(r"--[a-z-]+", helps)) == set(re.findall(r"--[a-z-]+", manual))
