"""Threads that share a tiny cache. The stage "threads" runs this under ThreadSanitizer."""

import json
import random

from harness import Daemon, quant_request, tensor, workload
from load import Load

SWEEP = quant_request(inputs=[tensor("float16", [-1, 64]), tensor("float16", [64])],
                      sweep={"from": 1, "to": 200})


def test_mixed_load_and_clears_change_no_answer():
    with Daemon("--cache-entries", 0) as uncached:
        requests = random.Random(1).sample(workload(), 24)
        answers = uncached.batch(requests)
        swept = uncached.answer(SWEEP, "/v1/sweep")

    with Daemon("--threads", 4, "--cache-entries", 8, "--access-log") as daemon:
        def call(method, path, body=None):
            """On a new connection each time, so that every worker gets every kind of work."""
            connection = daemon.connect()
            connection.request(method, path, body and json.dumps(body))
            response = connection.getresponse()
            text = response.read()
            connection.close()
            assert response.status == 200 or path.startswith("/v1/cache/"), text
            is_json = response.headers["Content-Type"] == "application/json"
            return json.loads(text) if is_json else text

        def tile(turn):
            index = turn // 2 % len(requests)
            assert call("POST", "/v1/tile", requests[index]) == answers[index]

        def batch(_):
            assert call("POST", "/v1/batch", {"requests": requests * 2})["results"] == answers * 2

        def diagnose(turn):
            assert call("POST", "/v1/sweep", SWEEP) == swept
            assert "explain" in call("POST", "/v1/explain", requests[turn % len(requests)])

        def look(_):
            listing = call("GET", "/v1/cache?sort=hits")
            assert listing["entries"] <= 8
            for item in listing["items"][:2]:
                entry = call("GET", f"/v1/cache/{item['id']}")
                assert isinstance(entry, bytes) or entry["answer"] in answers  # or it has gone
            for line in call("GET", "/v1/cache/export").splitlines():
                assert "op" in json.loads(line)
            call("GET", "/metrics")

        with Load(tile, tile, batch, batch, diagnose, look,
                  lambda _: call("DELETE", "/v1/cache")) as load:
            load.run_for(30)
        figures = daemon.get("/v1/cache")
        assert figures["hits"] > 0 and figures["evictions"] > 0
