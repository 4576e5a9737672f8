"""Real requests and answers of every route, held against /openapi.json."""

import json
import re
import signal

import pytest
from harness import ROOT, Daemon, read_lines
from jsonschema import Draft202012Validator as Validator
from logs import MACRO_HEADER, debug_file, failed_call, run_file
from profiles import as_csv, row, row_of

PARAMETER = re.compile(r"\{\w+\}")
SAMPLES = sorted((ROOT / "tests" / "vectors").glob("*.jsonl"))


def objects_in(value):
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    for each in value if isinstance(value, list) else []:
        yield from objects_in(each)


class Contract:
    """Calls a daemon, and checks both directions against the document that it serves."""

    def __init__(self, daemon):
        self.daemon = daemon
        self.document = daemon.get("/openapi.json")
        # The document leaves room for future keys. Today, a key that it does not name is a fault.
        self.closed = daemon.get("/openapi.json")
        for schema in objects_in(self.closed):
            if "properties" in schema and "unevaluatedProperties" not in schema:
                schema.setdefault("additionalProperties", False)
        self.operations = {
            (method.upper(), path): operation
            for path, item in self.document["paths"].items()
            for method, operation in item.items()
        }
        self.succeeded = set()

    def follow(self, node):
        found = self.document if "$ref" in node else node
        for key in node.get("$ref", "#").split("/")[1:]:
            found = found[key]
        return found

    @staticmethod
    def validate(document, schema, value):
        Validator({**schema, "components": document["components"]}).validate(value)

    def check_reply(self, operation, reply):
        responses = operation["responses"]
        status = str(reply.status)
        response = self.follow(responses.get(status) or responses[f"{status[0]}XX"])
        for name, header in response.get("headers", {}).items():
            text = reply.headers[name]
            self.validate(self.closed, header["schema"], int(text) if text.isdigit() else text)
        if "content" not in response:
            assert reply.body == b""
            return
        media_type = reply.headers.get_content_type()
        schema = response["content"][media_type].get("schema", {})
        is_json = media_type.endswith(("/json", "+json"))
        self.validate(self.closed, schema, reply.json if is_json else reply.body.decode())

    def call(self, method, path, body=None, name="", query="", headers=None):
        operation = self.operations[method, path]
        target = PARAMETER.sub(name, path) + (f"?{query}" if query else "")
        reply = self.daemon.call(method, target, body, headers)
        self.check_reply(operation, reply)
        if reply.status == 200:
            self.succeeded.add((method, path))
            if body is not None:
                content, *_ = self.follow(operation["requestBody"])["content"].values()
                self.validate(self.document, content["schema"], body)
        return reply

    def get(self, path, **more):
        reply = self.call("GET", path, **more)
        assert reply.status == 200, reply.body
        return reply


@pytest.fixture(scope="module")
def contract(daemon):
    return Contract(daemon)


def telling_requests(daemon):
    """From the samples, one request for each operator, set of keys and set of findings."""
    requests = [vector["request"] for path in SAMPLES for vector in read_lines(path)]
    requests += [{**request, "policy": "safe"} for request in requests]
    kinds = {
        (request["op"], *result, bool(result.get("findings")), result.get("code")): request
        for request, result in zip(requests, daemon.batch(requests))
        if result.get("code") in (None, "unsafe_plan")
    }
    return list(kinds.values())


def diagnose(contract, request, answer):
    dump = {**request, "tiling_key": answer["tiling_key"], "encoding": "int32"}
    words = [-1] * (len(answer["tiling_data"]) // 8 + 1)
    assert contract.call("POST", "/v1/decode", {**dump, "tiling_data": words}).status == 200
    first, *others = request["inputs"]
    inputs = [{**first, "shape": [-1, *first["shape"][1:]]}, *others]
    sweep = {**request, "inputs": inputs, "sweep": {"from": 0, "to": 8, "step": 2, "curve": True}}
    assert contract.call("POST", "/v1/sweep", sweep).status == 200
    if "wrong_scale" in str(answer) or request["op"] == "Transpose":
        rows = [row_of(request, answer), row("Other", [], [], "N/A")]
        assert contract.call("POST", "/v1/profile", as_csv(rows) + "cut").status == 200
        log = failed_call("no") + debug_file(answer, [1]) + run_file(request["op"], [first])
        assert contract.call("POST", "/v1/log", log, query="platform=910B3").status == 200
        by_header = {"struct": MACRO_HEADER, "tiling_data": "00" * 300}
        assert contract.call("POST", "/v1/decode", by_header).status == 200


def test_every_route_answers_as_documented(contract):
    requests = telling_requests(contract.daemon)
    for request in requests:
        answer = contract.call("POST", "/v1/tile", request).json
        contract.call("POST", "/v1/explain", request, query="fields=false")
        if "tiling_key" in answer:
            diagnose(contract, request, answer)
        if "id" in answer:
            contract.get("/v1/cache/{id}", name=answer["id"])
    contract.call("POST", "/v1/batch", {"requests": requests, "policy": "safe"})
    config = json.loads((ROOT / "examples" / "qwen3-14b.json").read_text())
    contract.call("POST", "/v1/model", config, query="platform=910B3&quant=w8a8_dynamic")
    for op in contract.get("/v1/ops").json["ops"]:
        contract.get("/v1/ops/{name}", name=op["name"])
        contract.get("/v1/cache", query=f"op={op['name']}&limit=3")
    chips = contract.get("/v1/platforms").json["platforms"]
    for chip in {chip["family"]: chip for chip in chips}.values():
        contract.get("/v1/platforms/{name}", name=chip["name"])
    for line in contract.get("/v1/cache/export").body.splitlines()[::20]:
        request = {"$ref": "#/components/schemas/Request"}
        contract.validate(contract.closed, request, json.loads(line))
    for path in "/healthz", "/metrics", "/openapi.json":
        contract.get(path)
    for name in "index.html", "base.css", "main.js", "icon.svg":
        contract.get("/ui/{file}", name=name)
    unchanged = {"If-None-Match": contract.get("/").headers["ETag"]}
    assert contract.call("GET", "/", headers=unchanged).status == 304
    contract.call("DELETE", "/v1/cache")
    assert contract.succeeded == set(contract.operations)


def test_the_document_has_exactly_the_daemons_routes(contract):
    detail = contract.daemon.call("GET", "/nowhere").json["detail"]
    served = set(re.findall(r"\b([A-Z]+) (/[\w./*]*?)(?=,|;|\.? |$)", detail))
    assert served == {(method, PARAMETER.sub("*", path)) for method, path in contract.operations}


def test_the_document_has_exactly_each_routes_query_parameters(contract):
    for (method, path), operation in contract.operations.items():
        if operation.get("security") != []:
            parameters = map(contract.follow, operation.get("parameters", []))
            names = [each["name"] for each in parameters if each["in"] == "query"]
            detail = contract.call(method, path, name="x", query="unheard=1").json["detail"]
            assert detail.endswith(f"it has {', '.join(names) or 'none'}")


def test_every_route_refuses_as_documented(contract):
    statuses = set()
    for method, path in contract.operations:
        foreign = {"Origin": "https://example.org"}
        statuses.add(contract.call(method, path, name="x", headers=foreign).status)
        if method == "POST" and path != "/v1/log":  # any text is a log
            for body in "{", {"op": "Nothing"}, " " * (2**24 + 1 if "batch" in path else 2**20 + 1):
                statuses.add(contract.call(method, path, body).status)
                contract.daemon.connection.close()  # as the daemon does after a 413
        elif "{" in path:
            statuses.add(contract.call(method, path, name="nothing").status)
    wrong_method = contract.daemon.call("PUT", "/v1/tile")
    contract.check_reply(contract.operations["POST", "/v1/tile"], wrong_method)
    assert statuses | {wrong_method.status} == {400, 403, 404, 405, 413, 422}


def test_the_token_and_draining_are_as_documented(tmp_path):
    (tmp_path / "token").write_text("secret")
    flags = "--token-file", tmp_path / "token", "--drain-seconds", 60
    with Daemon(*flags, token="secret") as daemon:
        contract = Contract(daemon)
        daemon.token = None
        for (method, path), operation in contract.operations.items():
            refused = contract.call(method, path, name="x").status == 401
            assert refused == (operation.get("security") != []), path
        daemon.process.send_signal(signal.SIGTERM)
        daemon.wait_for_log("draining")
        assert contract.call("GET", "/healthz").status == 503


def test_documented_limits_are_the_daemons(contract):
    example = contract.daemon.get("/v1/ops/AngleV2")["example"]
    overrides = dict(contract.document["components"]["schemas"]["Platform"]["properties"])
    del overrides["base"]
    for key, schema in overrides.items():
        platform = {"base": example["platform"], key: 0}
        detail = contract.daemon.problem({**example, "platform": platform})["detail"]
        assert f"from {schema['minimum']} to {schema['maximum']}" in detail
    for parameter in contract.operations["GET", "/v1/cache"]["parameters"]:
        name, schema = parameter["name"], parameter["schema"]
        for value in schema.get("enum", []):
            contract.get("/v1/cache", query=f"{name}={value}&limit=1")
        if "maximum" in schema:
            reply = contract.call("GET", "/v1/cache", query=f"{name}={schema['maximum'] + 1}")
            assert reply.json["detail"].endswith(f"from 0 to {schema['maximum']}")


@pytest.mark.once
def test_the_schemas_are_well_formed_and_all_in_use(contract):
    document = contract.document
    assert document == json.loads((ROOT / "proto" / "api" / "openapi.json").read_text())
    for schema in document["components"]["schemas"].values():
        Validator.check_schema(schema)
    used = {node["$ref"] for node in objects_in(document) if "$ref" in node}
    assert used == {
        f"#/components/{kind}/{name}"
        for kind, components in document["components"].items()
        for name in components
        if kind != "securitySchemes"
    }
