"""Compiles the kernels: every module that imports `cython`."""

import os
import re
import sys
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.errors import CCompilerError, CompileError, ExecError

SHARED_RUNTIME = "spatt._cython"
CHECKED = bool(os.environ.get("SPATT_CHECK_BOUNDS"))
# GCC would pack each complex argument into a vector by way of memory, which stalls for a third of an inversion.
OWN_FLAGS = {"spatt.methods.inversion": ["-fno-tree-slp-vectorize"]}
# These loops are also compiled for AVX2 and AVX-512, and the loader picks the version that the processor can run.
CLONED = {
    "spatt.pmc.mixing": "step_back|arrive|centre",
    "spatt.pmc.words.deviation_bounds": "_probed_norms",
    "spatt.pmc.words.rough_deviations": "_sweep",
    "spatt.pmc.words.sparse_deviations": "_sweep",
}
CLONING = """#if defined(__x86_64__) && defined(__GLIBC__) && __GNUC__ >= 9
__attribute__((target_clones("avx512f", "avx2", "default"), flatten))
#endif
"""
# They only speed up Python objects, which no hot loop touches, and take a sixth of the time to compile.
SHORTCUTS = "UNPACK_METHODS", "FAST_THREAD_STATE", "USE_PYLONG_INTERNALS", "USE_PYLIST_INTERNALS", "USE_DICT_VERSIONS"
BUILD = Path("build")
CPUS = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()


def extension(name: str, source: Path) -> Extension:
    # Clang would merge a call with a constant and its general twin, and then unroll neither.
    inlining = [("CYTHON_INLINE", "inline __attribute__((always_inline))")] * (name in CLONED)
    return Extension(
        name,
        [str(source)],
        define_macros=[(f"CYTHON_{feature}", "0") for feature in ("CCOMPLEX", *SHORTCUTS)] + inlining,
        # Without fused multiply-adds every processor rounds alike.
        extra_compile_args=["-O3", "-g0", "-w", "-fno-math-errno", "-ffp-contract=off", *OWN_FLAGS.get(name, ())],
    )


def kernels() -> list[Extension]:
    found = [
        extension(".".join(path.with_suffix("").parts), path)
        for path in sorted(Path("spatt").rglob("*.py"))
        if re.search(r"^import cython$", path.read_text(encoding="utf-8"), re.MULTILINE)
    ]
    return [*found, extension(SHARED_RUNTIME, BUILD / "spatt" / "_cython.c")]


def clone(translated: Path, functions: str) -> None:
    """Cython has no syntax for a function's attributes."""
    text = translated.read_text(encoding="utf-8")
    if CLONING not in text:
        definition = rf"^(?=static [\w *]+__pyx_(fuse_\d__pyx_)?p?f_\w+?({functions})\(.*\{{$)"
        translated.write_text(re.sub(definition, CLONING, text, flags=re.MULTILINE), encoding="utf-8")


class BuildKernels(build_ext):
    def finalize_options(self) -> None:
        super().finalize_options()
        self.parallel = self.parallel or CPUS
        if self.inplace:
            # An editable install would build in a temporary folder, and the next rebuild would start afresh.
            self.build_lib = str(BUILD / f"lib.{self.plat_name}-{sys.implementation.cache_tag}")

    def build_extensions(self) -> None:
        self.require_compiler()
        translated = cythonize(
            self.extensions,
            build_dir=str(BUILD),
            nthreads=CPUS,
            shared_utility_qualified_name=SHARED_RUNTIME,
            compiler_directives={
                "language_level": 3,
                "boundscheck": CHECKED,
                "wraparound": False,
                "initializedcheck": False,
                "cdivision": True,
                # Nobody pickles or inspects a kernel, and the code for that takes a quarter of the time to compile.
                "auto_pickle": False,
                "binding": False,
            },
        )
        sources = {each.name: each.sources for each in translated}
        for each in self.extensions:
            each.sources = sources[each.name]
            if each.name in CLONED:
                clone(Path(each.sources[0]), CLONED[each.name])
        super().build_extensions()

    def require_compiler(self) -> None:
        probe = Path(self.build_temp, "probe.c")
        probe.parent.mkdir(parents=True, exist_ok=True)
        probe.write_text("#include <Python.h>\n", encoding="utf-8")
        try:
            self.compiler.compile([str(probe)], output_dir=self.build_temp)
        except (CCompilerError, ExecError, OSError) as error:
            raise CompileError(
                "spatt needs a C compiler and Python's headers (Debian, Ubuntu: apt install gcc python3-dev; "
                f"Fedora: dnf install gcc python3-devel; macOS: xcode-select --install): {error}"
            ) from error


# On macOS Cython's worker processes import this file again.
if __name__ == "__main__":
    setup(ext_modules=kernels(), cmdclass={"build_ext": BuildKernels})
