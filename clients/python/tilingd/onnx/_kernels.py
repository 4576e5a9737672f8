"""Which nodes launch a kernel. A compiler works out the others itself, or just renames a tensor."""

from __future__ import annotations

from ._values import Node, Origin

READS_ONLY_A_SHAPE = ("Shape", "Size", "EyeLike")
RANDOM = (
    "Bernoulli", "Multinomial", "RandomNormal", "RandomNormalLike", "RandomUniform",
    "RandomUniformLike",
)
VIEWS = ("Flatten", "Identity", "Reshape", "Squeeze", "Unsqueeze")
VIEWS_IF_ONE_INPUT = ("Concat", "Max", "Mean", "Min", "Sum")


def drops_at_random(node: Node) -> bool:
    """Dropout does so only in training."""
    training = node.input(2)
    is_training = training is not None and (training.data is None or bool(training.data.any()))
    return node.kind == "Dropout" and is_training


def origin_of(node: Node) -> Origin:
    """Of its outputs. Those of a node with a body also depend on what that body reads."""
    if node.kind in READS_ONLY_A_SHAPE:
        return Origin.SHAPES
    is_foreign = "." in node.kind and not node.has_body  # no telling what it does
    if is_foreign or node.kind in RANDOM or drops_at_random(node):
        return Origin.DATA
    return max((value.origin for value in node.operands), default=Origin.CONSTANT)


def is_view(node: Node) -> bool:
    x = node.input(0)
    if x is None or not node.outputs:
        return False
    if node.kind in ("Cast", "CastLike"):
        return bool(x.elem_type) and x.elem_type == node.outputs[0].elem_type
    if node.kind == "Expand":
        return x.is_known and x.dims == node.outputs[0].dims
    if node.kind == "Dropout":
        return not drops_at_random(node)
    return node.kind in VIEWS or (node.kind in VIEWS_IF_ONE_INPUT and len(node.inputs) == 1)


def writes_nothing(node: Node) -> bool:
    """As a node on the cache of past tokens does at the first step."""
    return bool(node.outputs) and all(each.is_known and 0 in each.shape for each in node.outputs)


def why_no_kernel(node: Node) -> str | None:
    """In the words of the report. None for a node that launches one."""
    if node.has_body:
        return "control flow"
    origin = origin_of(node)
    if origin != Origin.DATA:
        return "constant" if origin == Origin.CONSTANT else "shape arithmetic"
    return "view" if is_view(node) else None
