"""The costliest inputs known for each route, and how long they keep a small request waiting."""

import json
import subprocess

import profiles
import rig
from harness import quant_request, tensor
from requests_pool import QWEN3_32B, compact

NUMBERS = ["7e-320"] * 10000 + ["7e-20"] * 150000  # as many of each kind as the limits allow


def with_list(request, key, items):
    return compact({**request, key: "list"}).replace('"list"', f"[{','.join(items)}]")


def costly_inputs():
    """Rows of a name, a path, a body and, unless that is 200, the status."""
    request = with_list(quant_request(), "name", NUMBERS)
    dump = {"op": "AscendQuantV2", "platform": "910B2", "tiling_key": 0, "encoding": "int32"}
    sweep = quant_request(-1, sweep={"from": 1, "to": 131072})
    kernels = profiles.as_csv(
        profiles.row("SwiGlu", [tensor("bfloat16", [rows, 64])], [tensor("bfloat16", [rows, 32])])
        for rows in range(1, 100001))
    return [
        ("`/v1/tile` with 160,000 numbers", "/v1/tile", request),
        ("`/v1/explain`, the same", "/v1/explain", request),
        ("`/v1/sweep`, the same", "/v1/sweep", with_list(sweep, "name", NUMBERS)),
        ("`/v1/decode` of 160,000 words", "/v1/decode",
         with_list(dump, "tiling_data", ["12345"] * 160000)),
        ("`/v1/batch` of 15 such requests", "/v1/batch",
         f'{{"requests":[{",".join([request] * 15)}]}}'),
        ("`/v1/batch` with 15 MB of blanks before an error", "/v1/batch",
         f'{{"requests":[{" " * 15000000}1],"policy":[{",".join(NUMBERS[:9000])},]}}', 400),
        ("`/v1/model` with the numbers in its config", "/v1/model?platform=910B3",
         with_list(json.loads(QWEN3_32B), "labels", NUMBERS)),
        ("`/v1/profile` of 100,000 distinct kernels", "/v1/profile?platform=910B3", kernels),
        ("`/v1/log` of 8 million short lines", "/v1/log", "[\n" * 8000000),
    ]


def longest_wait(daemon, path, file, expected=200):
    """The daemon's CPU seconds during the slowest of the small requests beside one upload."""
    small = json.dumps(quant_request())
    command = ["curl", "--silent", "--noproxy", "*", "--output", "/dev/null", "--write-out",
               "%{http_code}", "--data-binary", f"@{file}", daemon.url + path]
    waits = []
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as upload:
        while upload.poll() is None:
            waits.append(rig.cpu_of(daemon, lambda: daemon.answer(small)))
        status = upload.stdout.read()
    assert int(status) == expected, f"{path} gave {status}, perhaps without doing the work"
    return max(waits)
