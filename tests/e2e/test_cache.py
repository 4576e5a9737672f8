import http.client
import itertools
import json
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from harness import Daemon, metric, quant_request, tensor, wait_until


def rows_of(items):
    return [int(item["signature"].split("[")[1].split(",")[0]) for item in items]


def cached_rows(daemon, query=""):
    return rows_of(daemon.get(f"/v1/cache?{query}")["items"])


def test_the_order_is_exactly_that_of_last_use():
    with Daemon("--cache-entries", 3) as daemon:
        for rows, expected in [(1, [1]), (2, [2, 1]), (3, [3, 2, 1]), (1, [1, 3, 2]),
                               (4, [4, 1, 3]), (4, [4, 1, 3]), (2, [2, 4, 1])]:
            daemon.answer(quant_request(rows))
            assert cached_rows(daemon) == expected
        stats = daemon.get("/v1/cache")
        counts = [stats[key] for key in ["capacity", "entries", "hits", "misses", "evictions"]]
        assert counts == [3, 3, 2, 5, 2]
        assert stats["bytes"] == sum(item["bytes"] for item in stats["items"])
        export = daemon.call("GET", "/v1/cache/export").body.splitlines()
        assert [json.loads(line)["inputs"][0]["shape"][0] for line in export] == [1, 4, 2]


@pytest.mark.parametrize("flag, most", [("100", 0), ("8K", 8192)])
def test_bytes_are_bounded_too(flag, most):
    with Daemon("--cache-bytes", flag) as daemon:
        results = daemon.batch([quant_request(rows) for rows in range(1, 50)])
        assert all("tiling_data" in result for result in results)
        stats = daemon.get("/v1/cache")
        assert most - 2000 < stats["bytes"] <= most
        assert cached_rows(daemon) == list(range(49, 49 - stats["entries"], -1))


def test_wrong_outputs_are_refused_after_their_twin_is_cached():
    with Daemon() as daemon:
        daemon.answer(quant_request(outputs=[tensor("int8", [4096, 5120])]))
        problem = daemon.problem(quant_request(outputs=[tensor("int8", [4096, 1])]))
        assert problem["code"] == "output_mismatch"
        assert daemon.get("/v1/cache")["entries"] == 1


def test_a_text_that_comes_again_is_read_under_its_own_defaults():
    item = {"op": "Transpose", "inputs": [tensor("float16", [4096, 97, 19]),
                                          tensor("int32", [3], const_value=[2, 1, 0])]}
    chip = "950PR_9589"
    defaults = [
        {"platform": chip}, {"platform": chip, "policy": "safe"}, {"platform": "950PR_9599"},
        {"platform": {"base": chip, "vector_cores": 5}},
        {"platform": {"base": chip, "vector_cores": 6}}, {"platform": "none"}, {},
    ]
    bodies = [{**each, "requests": [item] * 3} for each in defaults]
    with Daemon() as daemon, Daemon("--cache-entries", 0) as uncached:
        expected = [uncached.answer(body, "/v1/batch") for body in bodies]
        assert len(set(map(str, expected))) == len(bodies)
        for first, second in itertools.permutations(range(len(bodies)), 2):
            for index in first, second:
                assert daemon.answer(bodies[index], "/v1/batch") == expected[index]


def test_a_known_text_whose_entry_has_gone_is_one_miss():
    with Daemon("--cache-entries", 1) as daemon:
        replies = [daemon.post("/v1/tile", quant_request(rows)) for rows in (1, 1, 1, 2, 1, 1)]
        hits = [reply.headers["Cache-Status"].endswith("hit") for reply in replies]
        assert hits == [False, True, True, False, False, True]
        assert len({reply.body for reply in replies}) == 2
        stats = daemon.get("/v1/cache")
        assert (stats["hits"], stats["misses"]) == (3, 3)


def test_looking_is_no_use_and_clearing_drops_all():
    with Daemon() as daemon:
        first, _ = daemon.batch([quant_request(1), quant_request(2)])
        entry = daemon.get(f"/v1/cache/{first['id']}")
        assert entry["answer"] == first
        assert cached_rows(daemon) == [2, 1] and daemon.get("/v1/cache")["hits"] == 0
        assert daemon.answer(entry["request"]) == first
        assert daemon.call("DELETE", "/v1/cache").json == {"dropped": 2}
        stats = daemon.get("/v1/cache")
        assert (stats["entries"], stats["bytes"], stats["items"]) == (0, 0, [])
        assert daemon.call("GET", f"/v1/cache/{first['id']}").status == 404
        assert daemon.call("GET", "/v1/cache/export").body == b""


@pytest.fixture(scope="module")
def filled():
    empty = {"op": "AngleV2", "platform": "910B3", "inputs": [tensor("int8", [0, 1])],
             "policy": "reference"}
    requests = [quant_request(7), empty, quant_request(300), quant_request(5, platform="310P3")]
    with Daemon() as daemon:
        daemon.batch([requests[0]] * 3 + requests[1:])
        yield daemon


@pytest.mark.parametrize("query, rows", [
    ("", [5, 300, 0, 7]),
    ("op=aclnnanglev2", [0]),
    ("platform=910b2", [300, 7]),
    ("q=FLOAT16%5B300,", [300]),
    ("q=fp16%5B300,+quantv2+910b2", [300]),
    ("q=x%3Dfloat16%5B7,5120%5D:ND+double_cut", [7]),
    ("q=division_by_zero", [0]),
    ("q=bf16", []),
    ("finding=incomplete", []),
    ("finding=any", [0]),
    ("finding=division_by_zero", [0]),
    ("finding=out_of_bounds", []),
    ("finding=none&op=AscendQuantV2&platform=Ascend910B2", [300, 7]),
    ("sort=hits", [7, 5, 300, 0]),
    ("sort=cores&order=asc", [0, 5, 300, 7]),
    ("sort=op", [0, 5, 300, 7]),
    ("sort=platform&order=desc", [0, 300, 7, 5]),
    ("limit=2&offset=1", [300, 0]),
    ("offset=9", []),
    ("limit=0", []),
])
def test_the_list_is_filtered_sorted_and_paged(filled, query, rows):
    assert cached_rows(filled, query) == rows


def test_a_page_says_how_many_match(filled):
    assert filled.get("/v1/cache?platform=910B2&limit=1")["matches"] == 2


@pytest.mark.parametrize("query, status", [
    ("limit=1001", 400), ("limit=-1", 400), ("offset=x", 400), ("sort=age", 400), ("op=Foo", 422),
    ("ops=AngleV2", 400), ("finding=ub_overfow", 400), ("q=" + "a+" * 101, 400),
])
def test_a_wrong_parameter_is_refused(filled, query, status):
    assert filled.call("GET", f"/v1/cache?{query}").status == status


def test_a_repair_shows_in_its_item_and_in_the_metrics():
    faulty = {"op": "DynamicQuant", "platform": "910B3", "inputs": [tensor("bf16", [64, 17408])]}
    with Daemon() as daemon:
        daemon.batch([faulty, faulty, quant_request(), {**faulty, "policy": "reference"}])
        items = daemon.get("/v1/cache")["items"]
        assert [(item["findings"], item.get("repaired")) for item in items] == [
            (["wrong_scale"], None), ([], None), ([], ["wrong_scale"])]
        assert daemon.get("/v1/cache?finding=repaired")["items"] == items[2:]
        assert metric(daemon, "repairs_total") == 2
        assert metric(daemon, 'repaired_findings_total{id="wrong_scale"}') == 2
        assert metric(daemon, 'findings_total{id="wrong_scale"}') == 1


MANY = 4000


def fill(daemon, first=1):
    daemon.batch([quant_request(rows) for rows in range(first, first + MANY)])


@pytest.mark.parametrize("query, expected", [
    ("sort=recent", range(MANY, 0, -1)), ("sort=recent&order=asc", range(1, MANY + 1)),
    ("sort=op", range(MANY, 0, -1)),  # all are ties
])
def test_any_page_of_a_long_list_is_its_part_of_the_whole(query, expected):
    with Daemon("--threads", 1) as daemon:
        fill(daemon)
        for offset in [0, 1, 1500, 2048, MANY - 700, MANY - 1, MANY]:
            page = daemon.get(f"/v1/cache?{query}&offset={offset}&limit=700")
            assert rows_of(page["items"]) == list(expected[offset:offset + 700])
            assert page["matches"] == MANY


def clear(daemon):
    daemon.call("DELETE", "/v1/cache")


def evict_all(daemon):
    fill(daemon, MANY + 1)


def send(daemon, data):
    client = socket.socket(socket.AF_UNIX)
    client.connect(daemon.url.removeprefix("unix:"))
    client.sendall(data)
    return client


def paused(daemon, path):
    """A response whose headers have come. A Unix socket buffers little, so the daemon waits."""
    with send(daemon, f"GET {path} HTTP/1.0\r\n\r\n".encode()) as client:
        response = http.client.HTTPResponse(client)
    response.begin()
    return response


@pytest.mark.parametrize("disturb", [clear, evict_all])
def test_an_export_has_every_entry_of_its_start(tmp_path, disturb):
    with Daemon("--listen", f"unix:{tmp_path}/s", "--cache-entries", MANY) as daemon:
        fill(daemon)
        export = paused(daemon, "/v1/cache/export")
        disturb(daemon)
        assert metric(daemon, "buffered_bytes") > 0  # it is still in progress
        rows = [json.loads(line)["inputs"][0]["shape"][0] for line in export.read().splitlines()]
        assert rows == list(range(1, MANY + 1))


def test_an_export_without_room_for_copies_is_whole_or_breaks_off(tmp_path):
    size = (512 + 64) << 10  # the first 64 KiB are free
    upload = f"POST /v1/tile HTTP/1.0\r\nContent-Length: {size + 1}\r\n\r\n".encode() + b" " * size
    flags = ["--listen", f"unix:{tmp_path}/s", "--max-buffered-bytes", "32M"]
    with Daemon(*flags) as daemon, ExitStack() as stack:
        fill(daemon)
        for _ in range(63):
            stack.enter_context(send(daemon, upload))
        wait_until(lambda: metric(daemon, "buffered_bytes") >= 63 * 512 << 10)
        assert paused(daemon, "/v1/cache/export").read().count(b"\n") == MANY
        export = paused(daemon, "/v1/cache/export")
        clear(daemon)
        with pytest.raises(http.client.IncompleteRead):
            export.read()


def test_listings_and_exports_have_a_limit_of_their_own(tmp_path):
    with Daemon("--listen", f"unix:{tmp_path}/s", "--max-jobs", 1) as daemon:
        fill(daemon)
        exports = [paused(daemon, "/v1/cache/export") for _ in range(32)]
        assert {export.status for export in exports} == {200}
        assert "32 cache listings" in daemon.call("GET", "/v1/cache").json["detail"]
        daemon.batch([quant_request()])
        exports.pop().close()
        wait_until(lambda: daemon.call("GET", "/v1/cache").status == 200)
        for export in exports:
            export.close()


def test_a_clear_is_finished_even_if_its_client_leaves(tmp_path):
    with Daemon("--listen", f"unix:{tmp_path}/s", "--cache-entries", 1000000) as daemon:
        fill(daemon)
        with send(daemon, b"DELETE /v1/cache HTTP/1.0\r\n\r\n") as client:
            assert client.recv(12) == b"HTTP/1.1 200"
        wait_until(lambda: metric(daemon, "cache_entries") == 0)


def test_a_listing_during_a_clear_counts_only_what_it_can_show(tmp_path):
    with Daemon("--listen", f"unix:{tmp_path}/s") as daemon:
        fill(daemon)
        listing = paused(daemon, "/v1/cache?limit=1000")
        clear(daemon)
        page = json.load(listing)
        assert page["matches"] == len(page["items"]) < 1000


def test_threads_that_fight_over_a_tiny_cache_give_the_same_answers(daemon):
    requests = [quant_request(rows % 7 + 1) for rows in range(500)]
    expected = daemon.batch(requests)
    with Daemon("--threads", 4, "--cache-entries", 3) as busy:

        def ask(_):
            connection = busy.connect()
            connection.request("DELETE", "/v1/cache")
            connection.getresponse().read()
            connection.request("POST", "/v1/batch", json.dumps({"requests": requests}))
            return json.load(connection.getresponse())["results"]

        with ThreadPoolExecutor(8) as pool:
            assert all(results == expected for results in pool.map(ask, range(16)))


def test_warming_skips_and_names_bad_lines(tmp_path):
    lines = [json.dumps(quant_request(1)), "", "{oops", json.dumps(quant_request(-1)),
             json.dumps(quant_request(2))]
    path = tmp_path / "warm.jsonl"
    path.write_bytes(("\ufeff" + "\r\n".join(lines)).encode())
    with Daemon("--warm", path) as daemon:
        assert cached_rows(daemon) == [2, 1]
        assert "line 3: skipped: bad_json" in daemon.log
        assert "line 4: skipped: unknown_shape" in daemon.log
        assert daemon.log.count("skipped:") == 2
