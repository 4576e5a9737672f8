"""Dumps that are decoded by a header: /v1/decode with `struct`, and tilingctl decode --struct."""

import itertools
import re
import struct

import pytest
from client_harness import results_of, run_program
from harness import read_lines, reference, vector_files
from logs import MACRO_HEADER, PLAIN_DATA, PLAIN_FIELDS, PLAIN_HEADER
from tilingd import Client

REAL_TYPES = {"float32": "float", "float64": "double"}


def decode(daemon, header, data, **more):
    return daemon.answer({"struct": header, "tiling_data": data.hex(), **more}, "/v1/decode")


def flat(value, path=""):
    if isinstance(value, list) and isinstance(value[0], dict):
        value = {f"_{index}": each for index, each in enumerate(value)}
    if not isinstance(value, dict):
        return {re.sub(r"\W|_", "", path): value if isinstance(value, list) else [value]}
    return {name: inner for key, each in value.items() if not key.startswith("unused_")
            for name, inner in flat(each, path + key).items()}


def define(fields, as_macros, structs):
    """Appends a struct for the fields, whose first is at its start. Its name, size and alignment.

    It spells out only the padding that alignment would not give. A nested struct that the rules
    would put elsewhere is written as members of the outer one.
    """
    members, size, widest = [], 0, 1

    def add(kind, name, offset, each, alignment, count=1, is_struct=False):
        nonlocal size, widest
        if offset != size + -size % alignment:
            members.append(("uint8_t", f"unused_{size}", offset - size, False))
        members.append((kind, re.sub(r"\W", "_", name), count, is_struct))
        size, widest = offset + each * count, max(widest, alignment)

    start = fields[0]["offset"]
    groups = [list(group) for _, group in itertools.groupby(
        fields, lambda field: field["name"].partition(".")[0])]
    for group, following in zip(groups, [*groups[1:], [{"offset": 1 << 20}]]):
        name, nested, _ = group[0]["name"].partition(".")
        if nested:
            inner = [{**each, "name": each["name"].partition(".")[2]} for each in group]
            kind, each, alignment = define(inner, as_macros, structs)
            at = group[0]["offset"]
            if at % alignment == start % alignment == 0 and at + each <= following[0]["offset"]:
                add(kind, name, at - start, each, alignment, is_struct=True)
                continue
        for field in group:
            width = int(re.sub(r"\D", "", field["type"])) // 8
            kind = REAL_TYPES.get(field["type"], field["type"] + "_t")
            add(kind, field["name"], field["offset"] - start, width, width, field["count"])
    name = f"Part{len(structs)}"
    if as_macros:
        lines = [f"TILING_DATA_FIELD_DEF_ARR({kind}, {count}, {member});" if count > 1 else
                 f"TILING_DATA_FIELD_DEF{'_STRUCT' * is_struct}({kind}, {member});"
                 for kind, member, count, is_struct in members]
        lines = [f"BEGIN_TILING_DATA_DEF({name})", *lines, "END_TILING_DATA_DEF;"]
    else:
        lines = [f"{kind} {member}{f'[{count}]' * (count > 1)};"
                 for kind, member, count, _ in members]
        lines = [f"struct {name} {{", *lines, "};"]
    structs.append("\n".join(lines))
    widest = 8 if as_macros else widest
    return name, size + -size % widest, widest


def header_of(layout, as_macros):
    structs = []
    lead = [{"name": "unused_start", "offset": 0, "type": "uint8", "count": layout[0]["offset"]}]
    define(lead * (layout[0]["offset"] > 0) + layout, as_macros, structs)
    return "\n".join(structs)


def test_every_layout_written_both_ways_gives_the_fields_of_its_vectors(daemon):
    kinds = {}
    for vector in (each for path in vector_files() for each in read_lines(path)):
        expect = vector["expect"]
        if "tiling_key" in expect and expect["tiling_data"]:
            kind = vector["request"]["op"], expect.get("strategy"), len(expect["tiling_data"])
            kinds[(*kind, *expect.get("fields", ()))] = vector
    assert len(kinds) > 50
    for vector in kinds.values():
        answer = daemon.answer(reference(vector["request"]), "/v1/explain")
        data = bytes.fromhex(vector["expect"]["tiling_data"]) + bytes(8)
        for as_macros in (False, True):
            decoded = decode(daemon, header_of(answer["explain"]["layout"], as_macros), data)
            assert flat(decoded["fields"]) == flat(answer["fields"]), vector["id"]


@pytest.mark.parametrize("saved", [
    str, lambda text: "\ufeff" + text.replace("\n", "\r\n"), lambda text: text.replace("\n", "\r"),
    lambda text: text.replace("    ", "\xa0\t").replace("define MAX_DIMS", "define MAX_DIMS \\\n")])
def test_a_header_of_plain_structs(daemon, saved):
    decoded = decode(daemon, saved(PLAIN_HEADER), PLAIN_DATA)
    assert (decoded["struct_name"], decoded["trailing_bytes"]) == ("ScanTiling", 0)
    assert decoded["fields"] == PLAIN_FIELDS
    assert decoded["layout"][6] == {
        "name": "stages[1].rows", "offset": 16, "type": "uint32", "count": 1}


def test_a_header_of_macros(daemon):
    data = struct.pack("<B7xH6x3i4x50if4x", 1, 2, -3, 4, 5, *range(50), 0.25)
    decoded = decode(daemon, MACRO_HEADER, data)
    assert decoded["fields"].pop("cube")["baseM"] == 8 and decoded["trailing_bytes"] == 0
    assert decoded["fields"] == {"flag": 1, "split": {"parts": 2}, "starts": [-3, 4, 5],
                                 "epsilon": 0.25}
    for name in "Split", "optiling::Split":
        assert decode(daemon, MACRO_HEADER, data, struct_name=name)["fields"] == {"parts": 1}


@pytest.mark.parametrize("header, size", [
    ("struct T { int8_t a; int64_t b; int8_t c; };", 24),
    ("#pragma pack(4)\nstruct T { int8_t a; int64_t b; int8_t c; };", 16),
    ("#pragma pack(1)\n#pragma pack()\nstruct T { int8_t a; unsigned int b; };", 8),
    ("struct T { int8_t a; int64_t b; } __attribute__((packed, aligned(2)));", 10),
    ("struct T { struct In { int16_t a; int8_t b; } in[2]; enum { A, B, N }; bool c[N]; };", 10),
    ("namespace a { const int N = 2; } namespace b { const int N = 3; struct T { bool c[N]; }; }",
     3),
    ("struct T { uint64_t large[8192]; };", 65536)])
def test_sizes_are_those_of_c(daemon, header, size):
    assert decode(daemon, header, bytes(size))["trailing_bytes"] == 0


@pytest.mark.parametrize("before, member, named", [
    ("", "uint32_t *x;", "x"), ("", "uint32_t x : 3;", "x"), ("", "size_t x;", "x"),
    ("", "std::vector<int> x;", "x"), ("", "std::function<void(int)> x;", "x"),
    ("", "int32_t x[N];", "x"), ("", "int32_t x[];", "x"), ("", "int32_t x[0];", "x"),
    ("", "alignas(8) int32_t x;", "x"), ("", "int32_t x __attribute__((aligned(8)));", "x"),
    ("", "int32_t x ALIGN(8);", "x"), ("", "void (*x)(int);", "void"), ("", "MORE(x);", "MORE"),
    ("", "union { int32_t a; float b; } x;", "union"), ("", "virtual void f();", "virtual"),
    ("", "int32_t first;", "first"), ("", "#ifdef A\nint32_t x;\n#endif", "x"),
    ("", '#include "more.h"\nint32_t x;', "x"), ("enum E { A };", "E x;", "x"),
    ("#define N 1 + 1", "int32_t x[N * 2];", "x"),
    ("#if A\n#define N 1\n#else\n#define N 2\n#endif", "int32_t x[N];", "x"),
    ("", "int64_t x[8192];", "x"), ("struct S { bool a; };", "S x[4096];", "x")])
def test_an_uncertain_member_is_refused(daemon, before, member, named):
    header = f"{before}\nstruct T {{ int32_t first;\n{member}\n}};"
    problem = daemon.problem({"struct": header, "tiling_data": "00" * 64}, "/v1/decode")
    assert problem["code"] == "bad_struct"
    assert f'on line {problem["line"]}, "{named}"' in problem["detail"]
    assert named in header.split("\n")[problem["line"] - 1]


@pytest.mark.parametrize("body, code, words", [
    ({"struct": "struct B { bool a; }; struct T : B { bool b; };"}, "bad_struct", "base class"),
    ({"struct": "struct T { bool a; int b; } PACKED;"}, "bad_struct", "PACKED"),
    ({"struct": "struct T { bool a;"}, "bad_struct", "never closed"),
    ({"struct": "#ifdef A\n#pragma pack(1)\n#endif\nstruct T { int a; };"}, "bad_struct", "pack"),
    ({"struct": "struct T { bool a; }; struct T { int a; };"}, "bad_struct", "more than once"),
    ({"struct": "BEGIN_TILING_DATA_DEF(T)"}, "bad_struct", "END_TILING_DATA_DEF"),
    ({"struct": "struct T {" * 99}, "bad_struct", "limit"),
    ({"struct": "my_tiling.h"}, "bad_struct", "defines no struct"),
    ({"struct": MACRO_HEADER, "struct_name": "Fused"}, "bad_struct", '"FusedTiling", "Split"'),
    ({"struct": MACRO_HEADER}, "bad_tiling_data", "FusedTiling takes 240"),
    ({"struct": " " * 300000}, "too_large", "262144"),
    ({"struct": MACRO_HEADER, "op": "Add"}, "bad_request", "op does not go")])
def test_other_refusals(daemon, body, code, words):
    problem = daemon.problem({"tiling_data": "00" * 8, **body}, "/v1/decode")
    assert problem["code"] == code and words in problem["detail"]


def test_the_clients(daemon, tmp_path):
    (header := tmp_path / "scan.h").write_bytes(("// 切分\n" + PLAIN_HEADER).encode("gbk"))
    expected = decode(daemon, PLAIN_HEADER, PLAIN_DATA)
    assert Client(daemon.url).decode({"struct": header, "tiling_data": PLAIN_DATA}) == expected
    words = ["decode", "--local", "--struct", header, "--data", PLAIN_DATA.hex()]
    assert results_of(run_program("tilingctl", *words, "--json")) == [expected]
    shown = run_program("tilingctl", *words).stdout
    assert re.search(r"10 +uint32 +stages\[0\].rows +70000", shown)
    assert run_program("tilingctl", *words, "-p", "910B2").returncode == 2


def test_a_last_struct_that_has_no_layout_points_to_the_others(daemon):
    body = {"struct": "struct Tiling { int32_t n; }; struct Info { Soc soc; };", "tiling_data": ""}
    detail = daemon.problem(body, "/v1/decode")["detail"]
    assert "struct_name" in detail and detail.endswith('has "Info", "Tiling"')
