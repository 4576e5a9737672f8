"""The requests of real models, and as many different ones like them as a benchmark needs."""

import collections
import itertools
import json

from harness import ROOT, read_lines

WORKLOAD_FILE = ROOT / "tests" / "workloads" / "models.jsonl"
WORKLOAD = read_lines(WORKLOAD_FILE)
QWEN3_32B = json.dumps({
    "model_type": "qwen3", "dtype": "bfloat16", "num_hidden_layers": 64, "hidden_size": 5120,
    "intermediate_size": 25600, "num_attention_heads": 64, "num_key_value_heads": 8,
    "head_dim": 128, "vocab_size": 151936, "max_position_embeddings": 40960,
})


def compact(value):
    return json.dumps(value, separators=(",", ":"))


def batch_of(bodies):
    return '{"requests":[' + ",".join(bodies) + "]}"


def batches(bodies, size):
    return [batch_of(bodies[at:at + size]) for at in range(0, len(bodies) - size + 1, size)]


def workload_bodies(count=len(WORKLOAD)):
    return [compact(request) for request in itertools.islice(itertools.cycle(WORKLOAD), count)]


def other_workload_bodies():
    files = sorted(set(WORKLOAD_FILE.parent.glob("*.jsonl")) - {WORKLOAD_FILE})
    return [compact(request) for file in files for request in read_lines(file)]


def relabelled_bodies(count):
    """Hits that must be parsed, since there are more texts than the daemon remembers."""
    return [compact({**request, "name": f"{request['name']}/{number}"})
            for number, request in zip(range(count), itertools.cycle(WORKLOAD))]


def template(request):
    """The request with "%(tokens)d" for its first dim, which counts tokens or images."""
    first = request["inputs"][0]["shape"]
    inputs = [
        {**each, "shape": ["TOKENS", *first[1:]]} if each and each["shape"] == first else each
        for each in request["inputs"]
    ]
    varied = {key: value for key, value in request.items() if key != "outputs"}
    return compact({**varied, "inputs": inputs}).replace('"TOKENS"', "%(tokens)d")


def distinct_bodies(daemon, count):
    """The workload's lines in turn. All are answered, and no two have the same signature."""
    templates = [template(request) for request in WORKLOAD]
    results = daemon.batch([json.loads(text % {"tokens": 3}) for text in templates])
    # Lines that differ only in their tokens count through the same numbers.
    counters = collections.defaultdict(lambda: itertools.count(1))
    lines = [(text, counters[result["id"]]) for text, result in zip(templates, results)
             if "id" in result]
    return [text % {"tokens": next(tokens)}
            for text, tokens in itertools.islice(itertools.cycle(lines), count)]


def fill(daemon, bodies):
    """Returns the bytes of the answers."""
    size = 0
    for at in range(0, len(bodies), 10000):
        reply = daemon.post("/v1/batch", batch_of(bodies[at:at + 10000]))
        assert reply.status == 200 and b'"code":' not in reply.body
        size += len(reply.body)
        daemon.connection.close()  # so that the next batch may go to another thread
    return size
