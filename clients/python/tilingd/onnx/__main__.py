"""The command line. It works without onnx installed, as far as saying so."""

from __future__ import annotations

import argparse
import importlib.util
import os
import re
import sys

from ..client import DEFAULT_URL
from ..errors import Refusal, Unreachable
from ._terminal import printable

PROGRAM = "python -m tilingd.onnx"
FAILED, WRONG_USAGE, UNREACHABLE = 1, 2, 3

EPILOG = f"""\
examples:
  {PROGRAM} model.onnx -p Ascend950PR_9589 --dim batch=8 --local
  {PROGRAM} model.onnx -p Ascend950PR_9589 --requests | tilingctl batch -

exit status:
  0  no node was refused, and all shapes are known
  1  a node was refused, or its shape is unknown or disputed; see also --strict
  2  wrong usage, or a file that is not a model
  3  the daemon cannot be reached, or with --local be started
"""


def binding(text: str) -> tuple[str, int]:
    found = re.fullmatch(r"\s*(.*\S)\s*=\s*([0-9]{1,18})\s*", text)
    if found is None:
        raise argparse.ArgumentTypeError(f"{text!r} is not NAME=SIZE, such as batch=8")
    return found[1], int(found[2])


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog=PROGRAM,
        description="Plans the kernels of an ONNX model, and counts those that tilingd lacks.",
        epilog=EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    option = parser.add_argument
    option("model", metavar="MODEL", help="an .onnx file; external weights are not read")
    option("-p", "--platform", metavar="CHIP", required=True, help="such as Ascend950PR_9589")
    option("--dim", metavar="NAME=SIZE", type=binding, action="append", default=[],
           help="bind a symbolic dim; repeat it for each")
    option("--policy", choices=("reference", "repair", "safe"),
           help="repair and safe replace faulty plans (default: reference, the vendor's plans)")
    where = parser.add_mutually_exclusive_group().add_argument
    where("--url", help=f"the daemon (default: $TILINGD_URL, or else {DEFAULT_URL})")
    where("--local", action="store_true", help="start a private tilingd, from PATH, and end it")
    mode = parser.add_mutually_exclusive_group().add_argument
    mode("--requests", action="store_true", help="print JSON Lines of requests; needs no daemon")
    mode("--strict", action="store_true", help="also fail on findings, repairs, incomplete audits")
    options = parser.parse_args()
    bindings = dict(options.dim)
    for name, size in options.dim:
        if bindings[name] != size:
            parser.error(f"--dim binds {name} to both {size} and {bindings[name]}")
    options.dim = bindings
    return options


def fail(status: int, cause: object) -> int:
    print(printable(f"tilingd.onnx: {cause}"), file=sys.stderr)
    return status


def main() -> int:
    options = parse_options()
    if importlib.util.find_spec("onnx") is None:
        return fail(WRONG_USAGE, "this needs the package onnx: pip install onnx, "
                                 "or apt install python3-onnx")
    from ._command import run

    try:
        succeeded = run(options)
        sys.stdout.flush()
    except ValueError as error:
        return fail(WRONG_USAGE, error)
    except Refusal as refusal:
        return fail(FAILED, refusal)
    except Unreachable as error:
        return fail(UNREACHABLE, error)
    except BrokenPipeError:  # into head, for instance; the flush at exit must not fail again
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return FAILED
    return 0 if succeeded else FAILED


if __name__ == "__main__":
    sys.exit(main())
