"""A client of tilingd, the daemon that plans Ascend NPU operators."""

from .client import Client
from .errors import Refusal, TilingError, TilingWarning, Unreachable

__all__ = ["Client", "Refusal", "TilingError", "TilingWarning", "Unreachable"]
