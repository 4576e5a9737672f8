"""Checks that includes follow the layers of docs/architecture.md, and form no circle."""

import graphlib
import os
import re
import sys
from pathlib import PurePosixPath as Path

# A file may include its own layer and those before it.
LAYERS = [
    "core/include", "core/base", "core/chips", "core/planners", "core/kit", "core/ops",
    "core/engine", "proto/json", "proto/wire", "proto/reports", "proto/api", "server", "clients",
]
# Nothing but the registry knows the operators, and a client never sees the daemon's insides.
PRIVATE = ["core/ops", "server"]


def layer_of(path: Path) -> str | None:
    return next((layer for layer in LAYERS if path.is_relative_to(layer)), None)


def includes_of(path: Path) -> list[Path]:
    with open(path, encoding="utf-8") as source:
        names = re.findall(r'^#include "([^"]+)"', source.read(), re.MULTILINE)
    beside = [Path(os.path.normpath(path.parent / name)) for name in names]
    return [near if os.path.exists(near) else Path(name) for name, near in zip(names, beside)]


def is_allowed(own: str, other: str | None) -> bool:
    if other is None:
        return False
    return other == own or (LAYERS.index(other) < LAYERS.index(own) and other not in PRIVATE)


def faults_in(paths: list[Path]) -> list[str]:
    faults = []
    uses: dict[Path, set[Path]] = {}  # a header and its source count as one module
    for path in paths:
        own = layer_of(path)
        if own is None:
            faults.append(f"{path} lies in no layer")
            continue
        module = path.with_suffix("")
        for header in includes_of(path):
            if not is_allowed(own, layer_of(header)):
                faults.append(f"{path} must not include {header}")
            if header.with_suffix("") != module:
                uses.setdefault(module, set()).add(header.with_suffix(""))
    try:
        graphlib.TopologicalSorter(uses).prepare()
    except graphlib.CycleError as error:
        faults.append("a circle of includes: " + " -> ".join(map(str, reversed(error.args[1]))))
    return faults


if __name__ == "__main__":
    sys.exit("\n".join(faults_in([Path(name) for name in sys.argv[1:]])) or None)
