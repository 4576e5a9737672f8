"""What the five relatives of RmsNorm and AddRmsNorm say, where it differs from those two."""
import pytest
from harness import tensor

X = tensor("float16", [4, 64])
ROW = tensor("float16", [64])
SCALES = tensor("float32", [64])
STATIC, DYNAMIC = "AddRmsNormQuant", "AddRmsNormDynamicQuant"


def norm(op, *weights, x=X, gamma=ROW, platform="Ascend910B2", **more):
    addends = [x] if op == "GemmaRmsNorm" else [x, x]
    return {"op": op, "platform": platform, "inputs": [*addends, gamma, *weights], **more}


@pytest.mark.parametrize("request_, code, detail", [
    (norm("GemmaRmsNorm", gamma=SCALES), "unsupported_dtype",
     "gamma is float32, but it must have the dtype of x, float16"),
    (norm("InplaceAddRmsNorm", outputs=[X, tensor("float32", [0]), X]), "unsupported_variant",
     "rstd is given as [0], which drops it, but no kernel of InplaceAddRmsNorm does that; give all "
     "three outputs in full, or leave outputs out"),
    (norm("AddRmsNormBias", X), "shape_mismatch",
     "beta is [4,64], but it must be shaped like gamma, which here is [64]"),
    (norm("AddRmsNormBias", tensor("float16", [11264]), x=tensor("float16", [64, 11264]),
          gamma=tensor("float16", [11264]), platform={"base": "Ascend910B2", "ub_size": 46304}),
     "ub_too_small", "ub_size is 46304, but rows of 11264 elements need at least 46336"),
    (norm(STATIC, tensor("bfloat16", [64])), "unsupported_dtype",
     "scales1 is bfloat16, but where x1 is float16 it must be float32"),
    (norm(STATIC, SCALES, None, ROW), "unsupported_dtype",
     "zero_points1 is float16, but where scales1 is float32 it must be int32"),
    (norm(STATIC, tensor("float32", [31]), x=tensor("float16", [4, 31]),
          gamma=tensor("float16", [31]), platform="Ascend310P3"), "row_too_short",
     "gamma [31] makes rows of 31 elements, but family Ascend310P needs at least 32"),
    (norm(DYNAMIC, gamma=X), "gamma_mismatch",
     "gamma is [4,64], but it must be the last dim of x1 [4,64], which is [64]"),
    (norm(DYNAMIC, attrs={"epsilon": 1e-50}), "bad_attr",
     "epsilon is 0 as a float32, but AddRmsNormDynamicQuant needs it to be above 0"),
    (norm(DYNAMIC, attrs={"output_mask": [True]}), "bad_attr",
     "output_mask has one value, but it must be empty, or two values of which one or both are "
     "true"),
    (norm(DYNAMIC, ROW, attrs={"output_mask": [False, True]}), "unused_smooth_scale",
     "smooth_scale1 is present, but output_mask[0] is false; leave the input out, or make that "
     "true"),
    (norm(DYNAMIC, None, ROW), "unused_smooth_scale",
     "smooth_scale2 comes without smooth_scale1; send it as smooth_scale1, or set output_mask to "
     "[false,true] or [true,true]"),
])
def test_refusals(daemon, request_, code, detail):
    problem = daemon.problem(request_)
    assert (problem["code"], problem["detail"]) == (code, detail)


def test_an_output_that_is_off_may_be_given_in_any_shape(daemon):
    request = norm(DYNAMIC, attrs={"output_mask": [False, True]})
    inferred = daemon.answer(request)
    assert [each["shape"] for each in inferred["outputs"]] == [[1], [4, 64], [4, 64], [1], [4]]
    given = [tensor("int8", [0, 7]), tensor("int8", [4, 64]), X, SCALES, tensor("float32", [4])]
    assert daemon.answer({**request, "outputs": given}) == inferred
    assert daemon.problem({**request, "outputs": [X, *given[1:]]})["code"] == "output_mismatch"


def test_a_second_quantisation_of_few_rows_is_repaired(daemon):
    request = norm(STATIC, SCALES, SCALES)
    assert daemon.answer({**request, "policy": "reference"})["strategy"] == "row_per_core"
    answer = daemon.answer({**request, "policy": "repair"})
    assert (answer["strategy"], answer["repaired"]) == ("row_by_row", ["ub_overflow"])
