"""From a model's file to the report or the requests."""

from __future__ import annotations

import argparse
import json
import sys
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import onnx
from google.protobuf.message import DecodeError

from ..client import Client
from ._kernels import why_no_kernel, writes_nothing
from ._local import private_daemon
from ._mapping import MAPPINGS
from ._report import summary, table
from ._rows import EMPTY, Survey, make_row, plan
from ._walk import Walk


def load(path: str) -> Any:
    """Only this one file is read, so external weights may be anywhere, or nowhere."""
    try:
        content = Path(path).read_bytes()
    except OSError as error:
        raise ValueError(f"cannot read {path}: {error.strerror}") from None
    if content.startswith(b"version https://git-lfs"):
        raise ValueError(f"{path} is a Git LFS pointer; fetch the model with git lfs pull")
    try:
        model = onnx.load_model_from_string(content)
    except DecodeError:
        raise ValueError(f"{path} is not an ONNX model, or is cut off") from None
    if not model.HasField("graph"):
        raise ValueError(f"{path} is not an ONNX model: it has no graph")
    return model


def survey(options: argparse.Namespace) -> Survey:
    common = {"platform": options.platform}
    if options.policy:
        common["policy"] = options.policy
    walk = Walk(load(options.model), options.dim)
    found = Survey()
    for node in walk.nodes():
        if reason := why_no_kernel(node):
            found.without_kernel[reason] += 1
        elif node.kind in MAPPINGS:
            found.rows.append(make_row(node, common, resized=bool(options.dim)))
        elif writes_nothing(node):
            found.without_kernel[EMPTY] += 1
        else:
            found.without_operator[node.kind] += 1
    for name in options.dim:
        if name not in walk.symbols:
            known = ", ".join(sorted(walk.symbols)) or "none"
            raise ValueError(f"the model has no symbolic dim {name!r}; it has {known}")
    found.unbound = sorted(walk.unbound)
    return found


def connect(options: argparse.Namespace) -> AbstractContextManager[Client]:
    if options.local:
        return private_daemon()
    return Client(options.url)


def run(options: argparse.Namespace) -> bool:
    """Whether all went well."""
    found = survey(options)
    if not options.requests:
        with connect(options) as client:
            plan(found.rows, client)
    found.drop_skipped_rows()
    rows = found.rows
    if options.requests:
        for row in rows:
            if row.request is not None:
                print(json.dumps({"name": row.node.name, **row.request}, separators=(",", ":")))
        print(*summary(found, "written"), sep="\n", file=sys.stderr)
    else:
        if rows:
            print(*table(rows), "", sep="\n")
        print(*summary(found, "planned"), sep="\n")
    return not any(row.failed or (options.strict and row.findings) for row in rows)
