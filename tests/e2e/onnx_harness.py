"""Small ONNX models, and python -m tilingd.onnx as tests run it."""

import json
import sys
from collections import namedtuple

import numpy
import pytest
from onnx import TensorProto, helper, numpy_helper
from onnx.helper import make_node as node

from tilingd.onnx.__main__ import main

CHIP = "Ascend950PR_9589"
MICROSOFT = "com.microsoft"
Result = namedtuple("Result", "status out err")


def value(name, shape, elem_type=TensorProto.FLOAT):
    return helper.make_tensor_value_info(name, elem_type, shape)


def constant(name, data, dtype="int64"):
    return numpy_helper.from_array(numpy.array(data, dtype), name)


def model(nodes, inputs, constants=(), opset=17, stored=(), **more):
    graph = helper.make_graph(nodes, "test", inputs, [], constants, value_info=stored)
    opsets = [helper.make_opsetid("", opset), helper.make_opsetid(MICROSOFT, 1)]
    return helper.make_model(graph, opset_imports=opsets, **more)


def one_node(op_type, *inputs, opset=23, domain="", **attrs):
    """Each input is a shape, a shape and a type, or a constant."""
    names, given, constants = [], [], []
    for index, each in enumerate(inputs):
        if isinstance(each, TensorProto):
            names.append(each.name)
            constants.append(each)
        else:
            names.append(f"in{index}")
            given.append(value(names[-1], *(each if isinstance(each, tuple) else [each])))
    return model([node(op_type, names, ["y"], domain=domain, **attrs)], given, constants, opset)


def shapes(requests):
    return [request["inputs"][0]["shape"] for request in requests]


@pytest.fixture
def run(daemon, tmp_path, monkeypatch, capsys):
    def command(source, *flags):
        if hasattr(source, "graph"):
            (tmp_path / "model.onnx").write_bytes(source.SerializeToString())
            source = tmp_path / "model.onnx"
        monkeypatch.setenv("TILINGD_URL", daemon.url)
        monkeypatch.setattr(sys, "argv", ["onnx", str(source), "-p", CHIP, *flags])
        try:
            status = main()
        except SystemExit as stop:
            status = stop.code
        return Result(status, *capsys.readouterr())

    return command


@pytest.fixture
def requests(run, daemon):
    """Those of a model whose shapes are all known. The daemon must answer each."""
    def of(source, *flags):
        result = run(source, "--requests", *flags)
        assert result.status == 0, result.err
        lines = [json.loads(line) for line in result.out.splitlines()]
        assert [each for each in daemon.batch(lines) if "code" in each] == []
        return lines

    return of
