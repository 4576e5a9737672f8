"""The instructions that tl_tile takes, beside those of the vendor's host code."""

import json
import os
import random
import re
import subprocess
from collections import defaultdict
from pathlib import Path
from statistics import mean

from harness import BUILD, ROOT, read_lines, tensor

WORKLOADS = ROOT / "tests" / "workloads"


def instructions(path: Path, folder: Path) -> list[int]:
    """For each request of a file."""
    profile = folder / "callgrind.out"
    subprocess.run(
        ["valgrind", "-q", "--tool=callgrind", "--toggle-collect=tl_tile", "--dump-after=tl_tile",
         "--combine-dumps=yes", f"--callgrind-out-file={profile}", BUILD / "bin" / "bench_core",
         path], check=True, env={**os.environ, "LD_BIND_NOW": "1"},
    )
    return list(map(int, re.findall(r"^summary: ([1-9]\d*)", profile.read_text(), re.M)))


def against_reference(folder: Path) -> list[tuple[str, float, int]]:
    """For each operator of each workload: its name, our mean, and the vendor's."""
    rows = []
    for name, references in json.loads((WORKLOADS / "reference_cost.json").read_text()).items():
        by_op = defaultdict(list)
        counts = instructions(WORKLOADS / name, folder)
        for request, count in zip(read_lines(WORKLOADS / name), counts, strict=True):
            by_op[request["op"]].append(count)
        chip = " on Ascend950" if name == "mat_mul_v3_950.jsonl" else ""
        rows += [(op + chip, mean(by_op[op]), theirs) for op, theirs in references.items()]
    return sorted(rows)


def attention_growth(folder: Path) -> float:
    """The cost of a decode batch of 4,096 sequences over that of one of 400."""
    def decode(count):
        requests = read_lines(WORKLOADS / "fused_infer_attention.jsonl")
        request = next(each for each in requests if "/decode" in each["name"])
        inputs = request["inputs"]
        keys = random.Random(count).choices(range(1, 30000), k=count)
        inputs[0]["shape"][0] = count
        inputs[5] = tensor("int64", [count], const_value=list(range(1, count + 1)))
        inputs[6] = tensor("int64", [count], const_value=keys)
        inputs[14]["shape"] = [count, 256]
        return json.dumps(request) + "\n"

    path = folder / "attention.jsonl"
    path.write_text(decode(400) + decode(4096))
    small, large = instructions(path, folder)
    return large / small
