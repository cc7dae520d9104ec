"""These tests meet the programs as a user does: from a shell, in a folder of their own."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def programs():
    """The entry point of each, as pyproject.toml declares it."""
    found = re.findall(r'^(\w+) = "(spatt[\w.]*):(\w+)"$', (ROOT / "pyproject.toml").read_text(), re.MULTILINE)
    return {name: (module, function) for name, module, function in found}


@pytest.fixture(scope="session")
def environment(tmp_path_factory, programs):
    """Its programs are this checkout's, whatever else is installed."""
    folder = tmp_path_factory.mktemp("bin")
    for name, (module, function) in programs.items():
        (folder / name).write_text(f"#!/usr/bin/env python\nfrom {module} import {function}\n{function}()\n")
        (folder / name).chmod(0o755)
    path = os.pathsep.join([str(folder), os.path.dirname(sys.executable), os.environ["PATH"]])
    return os.environ | {"PATH": path, "PYTHONPATH": str(ROOT)}


@pytest.fixture
def shell(tmp_path, environment):
    """Runs a script beside a copy of phage lambda, and unless told otherwise requires that it succeeds."""
    (tmp_path / "lambda.fa").write_bytes((ROOT / "examples/lambda.fa").read_bytes())

    def run(script, status=0):
        done = subprocess.run(
            ["bash", "-euo", "pipefail", "-c", script],
            cwd=tmp_path,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=120,
        )
        assert done.returncode == status, f"{script}\n{done.stderr}"
        return done

    return run
