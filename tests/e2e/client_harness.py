"""What the tests of the clients share."""

import functools
import json
import os
import socketserver
import subprocess
import threading
from collections import namedtuple
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler

from harness import BUILD, read_lines, tensor, vector_files

REQUEST = {"op": "AngleV2", "platform": "Ascend910B2", "inputs": [tensor("float32", [64, 100])]}
# The vendor's plan has the finding wrong_scale, which can be repaired.
UNSAFE = {"op": "DynamicQuant", "platform": "Ascend910B3",
          "inputs": [tensor("bfloat16", [64, 17408])]}


def nz(dtype, stored, logical):
    return tensor(dtype, stored, format="FRACTAL_NZ", ori_shape=logical)


def constant(values):
    return tensor("int64", [len(values)], const_value=values)


def on_910b2(op, inputs, **more):
    return {"op": op, "platform": "Ascend910B2", "inputs": inputs, **more}


PAGES = tensor("bfloat16", [512, 128, 1024])
TOKENS = tensor("bfloat16", [12, 8, 128])
CACHE = tensor("bfloat16", [300, 128, 8, 128])
ROWS, GAMMA = tensor("float16", [64, 512]), tensor("float16", [512])

# A request for each kind of input beyond a plain tensor, and its words in tilingctl's short form.
LARGE_REQUESTS = {
    "padded NZ weight": (
        on_910b2("QuantBatchMatmulV3", [
            tensor("int8", [2048, 5000]), nz("int8", [376, 313, 16, 32], [5000, 12001]),
            tensor("bfloat16", [12001]), None, None, tensor("float32", [2048])],
            attrs={"dtype": 27}),
        "pertoken_scale=fp32:2048 int8:2048x5000 int8:5000x12001:nz bf16:12001 dtype=bfloat16"),
    "NZ experts": (
        on_910b2("GroupedMatmul", [
            [tensor("bfloat16", [64, 2048])],
            [nz("bfloat16", [16, 96, 128, 16, 16], [16, 2048, 1536])], *[None] * 5,
            tensor("int64", [16])], attrs={"split_item": 2, "group_type": 0}),
        "bf16:64x2048 bf16:16x2048x1536:FRACTAL_NZ group_list=int64:16 split_item=2 group_type=0"),
    "given output": (
        on_910b2("MatMulV3", [tensor("float16", [512, 1000]),
                              nz("float16", [125, 63, 16, 16], [1000, 2000])],
                 outputs=[tensor("float32", [512, 2000])]),
        "y=fp32:512x2000 fp16:512x1000 fp16:1000x2000:NZ"),
    "long constants": (
        on_910b2("FusedInferAttentionScore", [
            tensor("bfloat16", [16, 32, 128]), [PAGES], [PAGES], None, None,
            constant(list(range(1, 17))), constant([2048] * 15 + [32768]), *[None] * 7,
            tensor("int32", [16, 256])],
            attrs={"num_heads": 32, "input_layout": "TND", "num_key_value_heads": 8,
                   "block_size": 128, "inner_precise": 0}),
        "block_table=int32:16x256 bf16:16x32x128 bf16:512x128x1024 bf16:512x128x1024 - - "
        "1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16 actual_seq_lengths_kv=2048*15,32768 num_heads=32 "
        "input_layout=TND num_key_value_heads=8 block_size=128 inner_precise=0"),
    "view": (
        on_910b2("ScatterPaKvCache", [
            TOKENS, {**CACHE, "is_view": True, "stride": [262144, 1024, 128, 1]},
            tensor("int32", [12]), TOKENS, CACHE]),
        "bf16:12x8x128 bf16:300x128x8x128:stride=262144x1024x128x1 int32:12 bf16:12x8x128 "
        "bf16:300x128x8x128"),
    "booleans": (
        on_910b2("AddRmsNormDynamicQuant", [ROWS, ROWS, GAMMA, GAMMA],
                 attrs={"output_mask": [True, False]}),
        "fp16:64x512 fp16:64x512 fp16:512 fp16:512 'output_mask=[True, False]'"),
}


def schemas_of(daemon):
    return [daemon.get(f"/v1/ops/{op['name']}") for op in daemon.get("/v1/ops")["ops"]]


@functools.cache
def faulty_requests():
    """The vectors in which the vendor's plan has a finding."""
    return [vector["request"] for path in vector_files() for vector in read_lines(path)
            if vector["expect"].get("findings")]


def environment(**variables):
    """Nothing of the caller's own daemon, proxy or terminal."""
    kept = {name: value for name, value in os.environ.items() if name.endswith("SAN_OPTIONS")}
    return {**kept, "LANG": "C.UTF-8", **{name: str(value) for name, value in variables.items()}}


def run_program(name, *words, stdin="", **variables):
    done = subprocess.run(
        [BUILD / "bin" / name, *map(str, words)], capture_output=True, timeout=120,
        input=stdin.encode() if isinstance(stdin, str) else stdin, env=environment(**variables))
    done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
    assert 0 <= done.returncode <= 3 and "Sanitizer" not in done.stderr, done.stderr
    return done


def json_lines(values):
    return "".join(json.dumps(value) + "\n" for value in values)


def results_of(done):
    return [json.loads(line) for line in done.stdout.split("\n")[:-1]]


def http(status, body, headers=""):
    body = body if isinstance(body, bytes) else json.dumps(body).encode()
    return f"HTTP/1.1 {status} X\r\nContent-Length: {len(body)}\r\n{headers}\r\n".encode() + body


Seen = namedtuple("Seen", "peer path body")


class ScriptedHandler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        server = self.server
        server.seen.append(Seen(self.client_address, self.path, body))
        reply = server.replies[min(len(server.seen), len(server.replies)) - 1]
        if reply is None:
            self.rfile.read()
        else:
            self.wfile.write(reply)
        self.close_connection = not server.keep_alive

    do_GET = do_POST


@contextmanager
def scripted(*replies, keep_alive=False):
    """Sends these bytes in turn, and the last from then on. None is silence."""
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), ScriptedHandler) as server:
        server.replies, server.keep_alive, server.seen = replies, keep_alive, []
        server.url = f"http://127.0.0.1:{server.server_address[1]}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield server
        finally:
            server.shutdown()
