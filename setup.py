"""Compiles the kernels: every module that imports `cython`."""

import os
import re
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

SHARED_RUNTIME = "spatt._cython"
CHECKED = bool(os.environ.get("SPATT_CHECK_BOUNDS"))


def extension(name: str, sources: list[str]) -> Extension:
    return Extension(
        name,
        sources,
        define_macros=[("CYTHON_CCOMPLEX", "0")],
        # Without fused multiply-adds every processor rounds alike.
        extra_compile_args=["-O3", "-g0", "-fno-math-errno", "-ffp-contract=off"],
    )


kernels = [
    extension(".".join(path.with_suffix("").parts), [str(path)])
    for path in sorted(Path("spatt").rglob("*.py"))
    if re.search(r"^import cython$", path.read_text(encoding="utf-8"), re.MULTILINE)
]
setup(
    ext_modules=cythonize(
        [*kernels, extension(SHARED_RUNTIME, ["build/spatt/_cython.c"])],
        build_dir="build",
        shared_utility_qualified_name=SHARED_RUNTIME,
        compiler_directives={
            "language_level": 3,
            "boundscheck": CHECKED,
            "wraparound": False,
            "initializedcheck": False,
            "cdivision": True,
        },
    ),
    options={"build_ext": {"parallel": os.cpu_count()}},
)
