"""Requests as JSON, with the objects that numpy and PyTorch have for numbers, lists and dtypes."""

from __future__ import annotations

import json
import operator
import sys
from collections.abc import Mapping
from typing import Any, SupportsIndex


def plain(value: Any) -> Any:
    """A dtype as its name, and an array or its scalar in Python's own types. The rest as it is."""
    numpy = sys.modules.get("numpy")  # whoever has one of its objects has imported it
    if isinstance(value, type):
        return numpy.dtype(value).name if numpy and issubclass(value, numpy.generic) else value
    if any(base.__name__ == "dtype" for base in type(value).__mro__):
        return str(value)  # "float16" or "torch.float16"
    return value.tolist() if hasattr(value, "tolist") else value


def _substitute(value: Any) -> Any:
    if (simpler := plain(value)) is not value:
        return simpler
    if isinstance(value, SupportsIndex) and not isinstance(value, type):
        return operator.index(value)
    if isinstance(value, (bytes, bytearray)):
        return value.hex()
    if isinstance(value, Mapping):
        return dict(value)
    raise TypeError(f"a request cannot hold {value!r:.64}, which is a {type(value).__name__}")


_ENCODER = json.JSONEncoder(separators=(",", ":"), default=_substitute)


def encode(value: object) -> bytes:
    return _ENCODER.encode(value).encode()
