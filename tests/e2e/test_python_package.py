"""The package as its users install it, into a fresh virtual environment outside the checkout."""

import os
import shutil
import subprocess
import sys

import pytest
from harness import ROOT

pytestmark = pytest.mark.once

USE = """
import importlib.metadata, importlib.resources, tilingd
from tilingd.cann import do_op_tiling, set_current_compile_soc_info
set_current_compile_soc_info("Ascend910B2")
print(do_op_tiling("AngleV2", {}, [{"shape": [1000, 1001], "dtype": "int8"}], [])["tiling_key"],
      importlib.resources.files(tilingd).joinpath("py.typed").is_file(),
      importlib.metadata.version("tilingd"), tilingd.__file__)
"""


@pytest.fixture
def run(daemon, tmp_path):
    def command(*words, status=0):
        # Debian's wheels of setuptools and wheel stand in for an index, where a build needs them.
        environment = {"PATH": os.defpath, "HOME": str(tmp_path), "TILINGD_URL": daemon.url,
                       "PIP_NO_INDEX": "1", "PIP_FIND_LINKS": "/usr/share/python-wheels"}
        done = subprocess.run(words, cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout + done.stderr

    return command


@pytest.fixture
def checkout(tmp_path):
    """A copy of the working tree's package, since a build leaves files beside it."""
    copy = tmp_path / "checkout"
    shutil.copytree(ROOT / "clients" / "python", copy / "clients" / "python",
                    ignore=shutil.ignore_patterns("build", "*.egg-info", "__pycache__"))
    return copy


def install(run, daemon, venv, requirement):
    run(sys.executable, "-m", "venv", "--without-pip", venv)
    python = venv / "bin" / "python"
    run(sys.executable, "-m", "pip", "--python", python, "install", requirement)
    *facts, path = run(python, "-c", USE).split()
    assert facts == ["6", "True", daemon.get("/healthz")["version"]]
    assert path.startswith(str(venv))
    assert "needs the package onnx" in run(python, "-m", "tilingd.onnx", "m", "-p", "c", status=2)


def test_the_wheel(run, daemon, checkout, tmp_path):
    run(sys.executable, "-m", "build", "--no-isolation", "-o", "dist", checkout / "clients/python")
    wheel, = (tmp_path / "dist").glob("tilingd-*-py3-none-any.whl")
    install(run, daemon, tmp_path / "venv", wheel)


def test_a_git_url(run, daemon, checkout, tmp_path):
    git = ("git", "-C", checkout, "-c", "user.name=test", "-c", "user.email=test@example.com")
    for words in (["init"], ["add", "."], ["commit", "-m", "Test"]):
        run(*git, *words)
    install(run, daemon, tmp_path / "venv", f"git+file://{checkout}#subdirectory=clients/python")
