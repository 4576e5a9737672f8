"""Writes each fuzz target's first inputs, made from the sample vectors, under a directory."""

import json
import sys
from pathlib import Path

from logs import MACRO_HEADER, PLAIN_HEADER, debug_file, failed_call, run_file
from profiles import COLUMNS, as_csv, row_of

VECTORS = Path(__file__).resolve().parents[1] / "vectors"
DUMP_TEXTS = ["0x" + "3f 80 00 7F\n" * 200, "[-1, +2, 0xffffffff] " * 100]


def bodies_from(vector):
    request, expect = vector["request"], vector["expect"]
    yield request
    defaults = {"policy": "safe", "platform": request.get("platform")}
    yield {**defaults, "requests": [request, {**request, "platform": None, "name": 'a\\"]'}]}
    if isinstance(request.get("attrs"), dict):
        attrs = request["attrs"].items()
        yield {**request, "attrs": [{"name": k, "dtype": "int", "value": v} for k, v in attrs]}
    if "tiling_key" in expect:
        dump = {**request, "tiling_key": expect["tiling_key"]}
        data = expect["tiling_data"]
        yield {**dump, "tiling_data": data}
        words = list(range(len(data) // 16))
        yield {**dump, "tiling_data": words, "encoding": "int64", "offset": 0}
        first, *others = request["inputs"]
        first = first[0] if isinstance(first, list) else first
        inputs = [{**first, "shape": [-1, *first["shape"][1:]]}, *others]
        yield {**request, "inputs": inputs, "sweep": {"from": 0, "to": 40, "step": 3}}
        yield {**request, "inputs": inputs, "sweep": {"from": 0, "to": 20, "curve": True}}


def profiles_from(vectors):
    for vector in vectors:
        if "block_dim" in vector["expect"] and isinstance(vector["request"]["inputs"], list):
            outputs = vector["request"]["inputs"][:1]
            if row := row_of(vector["request"], {"outputs": outputs, **vector["expect"]}):
                yield as_csv([row], COLUMNS[5:20])


def configs():
    """Every key is there, so that a mutation of the type or of one value reaches far."""
    example = json.loads((VECTORS.parents[1] / "examples" / "qwen3-14b.json").read_text())
    more = {"num_experts": 64, "num_experts_per_tok": 4, "moe_intermediate_size": 768,
            "mlp_only_layers": [0, 3], "decoder_sparse_step": 1, "sliding_window": 512,
            "attention_bias": True, "mlp_bias": True, "rms_norm_eps": 1e-5, "hidden_act": "silu",
            "rope_scaling": {"type": "yarn"}, "layer_types": ["full_attention"]}
    for kind in "llama", "mistral", "qwen2", "qwen3", "qwen3_moe", "mixtral":
        config = {**example, **more, "model_type": kind}
        for padding in range(8):  # the size of an input chooses its options
            yield json.dumps(config) + " " * padding
        yield {"text_config": config, "quantization_config": {}}


def logs_from(vectors):
    yield failed_call("Parameters a and b of Add have incorrect shapes [1] and [2, -3]. Reason: no")
    yield "(Worker pid=3) Failed to execute operator A_1_B. Reason: Failed to execute tiling"
    for vector in vectors:
        op, expect = vector["request"]["op"], vector["expect"]
        if "tiling_key" in expect:
            inputs = [each for each in vector["request"]["inputs"] if isinstance(each, dict)]
            yield run_file(op, inputs, "[1], [round]") + debug_file({**expect, "op": op}, [1, 0])


def write(directory, inputs):
    directory.mkdir(parents=True, exist_ok=True)
    for number, each in enumerate(inputs):
        text = each if isinstance(each, str) else json.dumps(each, separators=(",", ":"))
        (directory / f"seed-{number}").write_text(text)


def main(corpus):
    files = sorted(VECTORS.glob("*.jsonl"))
    vectors = [json.loads(line) for path in files for line in path.read_text().splitlines()]
    write(corpus / "requests", [vector["request"] for vector in vectors])
    write(corpus / "bodies", [body for vector in vectors[::10] for body in bodies_from(vector)])
    write(corpus / "configs", configs())
    write(corpus / "headers", [MACRO_HEADER, PLAIN_HEADER])
    write(corpus / "logs", logs_from(vectors[::20]))
    write(corpus / "profiles", profiles_from(vectors[::3]))
    headers = [f"{chr(layout)}{chr(encoding)}\0" for layout in range(32) for encoding in range(3)]
    write(corpus / "dumps", [header + text for header in headers for text in DUMP_TEXTS])


if __name__ == "__main__":
    main(Path(sys.argv[1]))
