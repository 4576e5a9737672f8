"""The report on a config.json, from the daemon and from tilingctl."""

import json
import random
import shlex
import struct
from urllib.parse import urlencode

import pytest
from client_harness import results_of, run_program
from harness import ROOT, SHARED, read_lines, reference, tensor
from tilingd import Client

EXAMPLE = ROOT / "examples" / "qwen3-14b.json"
QWEN = json.loads(EXAMPLE.read_text())
QWEN_32B = {**QWEN, "num_hidden_layers": 64, "intermediate_size": 25600, "num_attention_heads": 64}
LLAMA = {"model_type": "llama", "hidden_size": 2048, "intermediate_size": 8192, "vocab_size": 32001,
         "num_hidden_layers": 3, "num_attention_heads": 16}
EXPERTS = {**QWEN, "model_type": "qwen3_moe", "num_experts": 64, "num_experts_per_tok": 4,
           "moe_intermediate_size": 768, "decoder_sparse_step": 2, "mlp_only_layers": [1, 2, 99]}
CONFIGS = SHARED / "workloads" / "configs"


def ask(daemon, config, **options):
    return daemon.post("/v1/model?" + urlencode({"platform": "910B3", **options}), config).json


def step_of(daemon, config, **options):
    step, = ask(daemon, config, **options)["steps"]
    return step


def rows_of(step):
    return {row["name"]: row for row in step["launches"]}


def faulty(step):
    return {row["name"] for row in step["launches"] if row.get("result", {}).get("findings")}


def ctl(line, status=0, **more):
    done = run_program("tilingctl", "model", *shlex.split(line), **more)
    assert done.returncode == status, done.stderr
    return done


def in_float32(value):
    def rounded(text):
        return struct.unpack("f", struct.pack("f", float(text)))[0]
    return json.loads(json.dumps(value), parse_float=rounded)


@pytest.mark.skipif(not CONFIGS.exists(), reason="needs the configs of real models")
@pytest.mark.parametrize("cases", ["expected.jsonl.gz", "edited.jsonl.gz"])
def test_real_configs(daemon, cases):
    for case in read_lines(CONFIGS / cases):
        config = json.loads((CONFIGS / case["config"]).read_text())
        kept = {key: value for key, value in config.items() if key not in case.get("remove", [])}
        answer = ask(daemon, {**kept, **case.get("set", {})}, **case["options"])
        assert answer.get("code") == case.get("refuse"), (case["options"], answer)
        if "launches" in case:
            rows = answer["steps"][0]["launches"]
            for row in rows:
                code = row.pop("result", {}).get("code")
                assert code is None or (row["op"], code) == ("QuantBatchMatmulV3",
                                                             "variant_not_covered"), row
            assert in_float32(rows) == in_float32(case["launches"])


@pytest.mark.parametrize("quant, total, planned", [
    ("none", 782, [321, 577]), ("w8a8", 911, [450, 706]), ("w8a8_dynamic", 1038, [577, 833])])
def test_how_many_launches_are_planned(daemon, quant, total, planned):
    answer = ask(daemon, QWEN_32B, tp=4, quant=quant, tokens="16,4096")
    assert [(step["planned"], step["total"]) for step in answer["steps"]] == [
        (count, total) for count in planned]
    assert f"{sum(planned)} of the {2 * total} launches in these 2 steps" in answer["conclusion"]
    assumed = ["may choose MatMulV2" in step["conclusion"] for step in answer["steps"]]
    assert assumed == [False, quant == "none"]


def test_the_requests_of_a_dense_model(daemon):
    config = {**LLAMA, "model_type": "mistral", "mlp_bias": True, "num_key_value_heads": 2}
    rows = rows_of(step_of(daemon, config, tp=4, quant="w8a8_dynamic", tokens=3, context=128))
    assert rows["act"]["request"] == {
        "op": "SwiGlu", "platform": "Ascend910B3", "inputs": [tensor("bfloat16", [3, 4096])]}
    assert rows["down_proj"]["request"]["inputs"] == [
        tensor("int8", [3, 2048]),
        tensor("int8", [64, 128, 16, 32], format="FRACTAL_NZ", ori_shape=[2048, 2048]),
        tensor("bfloat16", [2048]), None, tensor("bfloat16", [2048]), tensor("float32", [3])]
    attention = rows["attention"]["request"]
    assert attention["inputs"][1] == tensor("bfloat16", [7, 128, 128])
    assert [each["const_value"] for each in attention["inputs"][5:7]] == [[1, 2, 3], [129] * 3]
    assert (attention["attrs"]["sparse_mode"], attention["attrs"]["pre_tokens"]) == (4, 4096)
    unbounded = rows_of(step_of(daemon, {**config, "sliding_window": None}))
    assert unbounded["attention"]["request"]["attrs"]["sparse_mode"] == 3


def test_layers_with_experts(daemon):
    rows = rows_of(step_of(daemon, EXPERTS, tp=2, tokens=5))
    assert (rows["act"]["count"], rows["experts_act"]["count"]) == (21, 19)
    assert rows["experts_gate_up"]["request"]["inputs"] == [
        tensor("bfloat16", [20, 5120]), tensor("bfloat16", [64, 5120, 768]), *[None] * 5,
        tensor("int64", [64])]
    quantised = rows_of(step_of(daemon, EXPERTS, quant="w8a8"))
    assert quantised["experts_gate_up"]["reason"] == "no_tiling"


def test_each_result_is_that_of_its_request(daemon):
    entries = daemon.get("/v1/cache")["entries"]
    rows = [row for config in (QWEN, EXPERTS) for quant in ("none", "w8a8", "w8a8_dynamic")
            for step in ask(daemon, config, quant=quant, tokens="21,2048", eager=1)["steps"]
            for row in step["launches"] if "request" in row]
    assert daemon.get("/v1/cache")["entries"] == entries
    for row in rows:
        answer = daemon.post("/v1/explain?fields=false", reference(row["request"])).json
        load = answer.pop("explain", {})
        answer.update({key: load[key] for key in ("busy_cores", "utilisation") if load})
        assert row["result"] == answer


def test_better_token_counts_are_the_nearest(daemon):
    steps = ask(daemon, QWEN_32B, tp=4, tokens=",".join(map(str, range(1, 129))))["steps"]
    for step in steps[:64]:
        waste = {each["name"]: each["better"] for each in step["waste"]}
        for name, row in rows_of(step).items():
            assert (name in waste) == (row.get("result", {}).get("utilisation", 1) < 0.5)
        for name, better in waste.items():
            near = [{"tokens": other["tokens"],
                     "utilisation": rows_of(other)[name]["result"]["utilisation"]}
                    for other in steps[:step["tokens"] + 64]]
            fewer, more = ([each for each in side if each["utilisation"] >= 0.5]
                           for side in (near[:step["tokens"]], near[step["tokens"]:]))
            assert better == fewer[-1:] + more[:1]
    assert "act uses 27% at 21 tokens, but 52% at 20 and " in steps[20]["conclusion"]


def test_every_way_out_of_a_finding_works(daemon):
    seeded = random.Random(1)
    tried = 0
    for _ in range(30):
        config = {**QWEN, "intermediate_size": seeded.randrange(16000, 18000, 64) * 2}
        options = {"quant": "w8a8_dynamic", "tp": seeded.choice([1, 2]),
                   "tokens": seeded.choice([1, 30, 64, 300])}
        step = step_of(daemon, config, **options)
        assert {fault["name"] for fault in step["faults"]} == faulty(step)
        for fault in step["faults"]:
            ways = fault["avoided_by"]
            for name, value in [("tokens", each) for each in ways.pop("tokens")] + [*ways.items()]:
                other = step_of(daemon, config, **{**options, name: value})
                assert faulty(other) <= faulty(step) - {fault["name"]}
                tried += 1
    assert tried > 10


def test_the_first_line_names_a_finding_and_what_avoids_it():
    line = f"{EXAMPLE} -p 910B3 --quant w8a8_dynamic"
    first = ctl(line).stdout.splitlines()[0]
    assert "down_quant (DynamicQuant) has the finding wrong_scale; --tp 2" in first
    ctl(f"{line} --strict", 1)
    assert ctl(f"{line} --tp 2 --strict").stdout.startswith("No planned kernel has a finding.")


def test_tilingctl_prints_the_routes_steps_or_their_requests(daemon):
    line = f"{EXAMPLE} -p ascend910b3 --tp 2 --tokens 1,300 --block-size 64 --eager --dtype fp16"
    steps = ask(daemon, QWEN, tp=2, tokens="1,300", block_size=64, eager="true",
                dtype="float16")["steps"]
    assert results_of(ctl(f"{line} --json")) == steps
    assert results_of(ctl(f"{line} --requests")) == [
        row["request"] for step in steps for row in step["launches"] if "request" in row]


def test_a_folder_stands_for_its_config(tmp_path):
    assert "config.json" in ctl(f"{tmp_path} -p 910B3", 2).stderr
    (tmp_path / "config.json").write_text(EXAMPLE.read_text())
    assert ctl(f"{tmp_path} -p 910B3").stdout == ctl(f"{EXAMPLE} -p 910B3").stdout


def test_the_python_client(daemon):
    expected = ask(daemon, QWEN, tp=2, tokens="1,16", eager="true")
    with Client(daemon.url) as client:
        for file in QWEN, EXAMPLE, str(EXAMPLE), EXAMPLE.read_text(), EXAMPLE.read_bytes():
            answer = client.model(file, platform="910B3", tp=2, tokens=[1, 16], eager=True)
            assert answer == expected


def test_a_refused_request_fails_the_command():
    done = ctl("- -p 910B3", 1, stdin=json.dumps({**EXPERTS, "num_experts": 5000}))
    assert done.stdout.startswith("At 1 token, top_k (MoeGatingTopK) is refused with ")


def test_a_config_as_people_save_it(daemon):
    text = EXAMPLE.read_text()
    nested = {"model_type": "other", "torch_dtype": "float16", "hidden_size": 1,
              "text_config": {**QWEN, "dtype": None}}
    clean = ask(daemon, QWEN, tokens="1,16")
    for saved in "\ufeff" + text.replace("\n", "\r\n"), text.replace("5120", "5.12e3"):
        assert ask(daemon, saved, tokens=" 1, 16.0", quant="None") == clean
    assert ask(daemon, nested) == ask(daemon, QWEN, dtype="float16")
    assert ask(daemon, {**QWEN, "mlp_bias": "unread", "num_experts": -1}) == ask(daemon, QWEN)


@pytest.mark.parametrize("config, options, code, detail", [
    ("", {}, "bad_config", "is empty"),
    ('{"a":1,}', {}, "bad_config", "line 1"),
    ([QWEN], {}, "bad_config", "holds a list"),
    ({}, {"platform": "nothing"}, "bad_config", "model_type is missing"),
    (json.dumps(QWEN)[:-1] + ',"head_dim":64}', {}, "bad_config", "head_dim is given twice"),
    ({"model_type": "gemma"}, {}, "unsupported_model", '"qwen3_moe" or "mixtral"'),
    ({"model_type": "llama", "kv_lora_rank": 512}, {}, "unsupported_model", "MLA"),
    ({**QWEN, "layer_types": ["full_attention", 1]}, {}, "unsupported_model", "layer_types"),
    ({"text_config": {**QWEN, "vocab_size": 1.5}}, {}, "bad_config", "text_config.vocab_size"),
    ({**QWEN, "num_hidden_layers": 1025}, {}, "bad_config", "from 1 to 1024"),
    ({**LLAMA, "hidden_size": 8}, {}, "bad_config", "head_dim is missing"),
    ({**QWEN, "rms_norm_eps": 1}, {}, "bad_config", "below 1"),
    ({**QWEN, "rope_scaling": "yarn"}, {}, "bad_config", "must be an object"),
    ({**EXPERTS, "mlp_only_layers": [-1]}, {}, "bad_config", "mlp_only_layers"),
    (QWEN, {"platform": "910B9", "tp": 0}, "unknown_platform", "910B9"),
    (QWEN, {"platform": ""}, "bad_option", "platform is missing"),
    (QWEN, {"platform": "310P3"}, "bad_option", "of family Ascend310P"),
    (QWEN, {"tp": "2x"}, "bad_option", 'tp is "2x"'),
    (QWEN, {"tp": 3}, "bad_option", "divide num_attention_heads, 40"),
    (QWEN, {"quant": "w8a8_dinamic"}, "bad_option", "did you mean"),
    (QWEN, {"tokens": "4,096"}, "bad_option", "thousands"),
    (QWEN, {"tokens": "1,"}, "bad_option", "between commas"),
    (QWEN, {"tokens": "1" + ",1" * 128}, "bad_option", "more than 128"),
    (QWEN, {"tokens": "1,4097", "phase": "decode"}, "bad_option", "tokens is 4097"),
    (QWEN, {"context": 0}, "bad_option", "context is 0"),
    (QWEN, {"quant": "w8a8", "dtype": "half"}, "bad_option", "float16"),
    ({**QWEN, "quantization_config": {}}, {}, "bad_option", "quantization_config"),
    ({**QWEN, "intermediate_size": 32768}, {"quant": "w8a8"}, "bad_option", "larger tp")])
def test_refusals(daemon, config, options, code, detail):
    problem = ask(daemon, config, **options)
    assert (problem["status"], problem["code"]) == (422, code)
    assert detail in problem["detail"]


def test_tilingctl_refuses_with_plain_text():
    done = ctl("- -p 910B3", 1, stdin=json.dumps({"model_type": "\x1b[2J"}))
    assert "unsupported_model" in done.stderr and "\x1b" not in done.stderr
    assert "too_large" in ctl("- -p 910B3", 1, stdin=" " * (2**20 + 1)).stderr
    assert "needs a config.json" in ctl("-p 910B3", 2).stderr
