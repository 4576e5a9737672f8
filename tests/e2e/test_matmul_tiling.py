import pytest

REQUEST = {"op": "MatmulTiling", "platform": "Ascend910B2",
           "attrs": {"mode": "multi_core", "cores": 24, "m": 1000, "n": 5120, "k": 3584}}


def changed(**attrs):
    return {**REQUEST, "attrs": {**REQUEST["attrs"], **attrs}}


def test_a_dump_is_decoded_without_a_key_and_compared_by_attrs(daemon):
    answer = daemon.answer(REQUEST)
    dump = {"op": "MatmulTiling", "platform": "910B2", "tiling_data": answer["tiling_data"]}
    decoded = daemon.answer(dump, "/v1/decode")
    assert decoded["fields"] == answer["fields"]
    assert not {"tiling_key", "differences"} & set(decoded)
    compared = daemon.answer({**dump, **changed(org_n=8192)}, "/v1/decode")
    assert compared["differences"] == [{"field": "N", "dumped": 5120, "planned": 8192}]


def test_a_fault_of_one_template_marks_the_audit_where_none_is_given(daemon):
    attrs = {"schedule": "outer_product", "m": 16, "n": 16, "k": 16}
    assert daemon.problem(changed(**attrs, template="mdl"))["code"] == "unsafe_plan"
    assert "audit_complete" not in daemon.answer(changed(**attrs, template="norm"))
    unknown = daemon.answer(changed(**attrs))
    assert (unknown["findings"], unknown["audit_complete"]) == ([], False)


@pytest.mark.parametrize("side", "ab")
def test_two_tiles_in_an_l0_that_holds_one_are_not_called_safe(daemon, side):
    attrs = {"mode": "multi_core", "m": 16, "n": 16, "k": 1024, "cores": 1, "template": "norm"}
    request = {"op": "MatmulTiling", "platform": {"base": "910B1", f"l0{side}_size": 49152},
               "attrs": {**attrs, f"{side}_position": "l1"}}
    answer = daemon.answer(request, "/v1/explain")
    memory = {each["name"]: each for each in answer["explain"]["memory"]}[f"L0{side.upper()}"]
    assert (memory["used"], answer["findings"], answer["audit_complete"]) == (65536, [], False)
    assert daemon.problem({**request, "policy": "safe"})["code"] == "unsafe_plan"
    assert "audit_complete" not in daemon.answer({**request, "attrs": attrs})
