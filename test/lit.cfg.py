# ruff: noqa: F821
"""lit's configuration. lit itself provides `config`."""

import os
import shlex
import shutil
import sys
from pathlib import Path

import lit.formats

tests = Path(__file__).parent
sys.path.insert(0, str(tests.parent))
from utils import toolchain  # noqa: E402

build = Path(config.gridfold_build)
config.name = "gridfold"
config.test_format = lit.formats.ShTest(execute_external=True)
config.suffixes = [".ll", ".hip", ".cl", ".c", ".test"]
config.excludes = ["Inputs"]
config.test_source_root = str(tests)
config.test_exec_root = str(build / "test")
config.environment["PATH"] = os.pathsep.join(
    [str(build / "bin"), config.llvm_tools, os.environ["PATH"]]
)
if shutil.which("llvm-spirv-19"):
    config.available_features.add("translator")
config.environment["PYTHONPATH"] = str(tests.parent)

plugin = shlex.quote(str(build / "lib" / "GridFold.so"))
opt = f"opt -load-pass-plugin={plugin} -verify-each"
summarize = f"python3 {shlex.quote(str(tests / 'summarize.py'))}"
config.substitutions += [
    ("%facts", f"{opt} -passes=gridfold -S"),
    ("%summarize", summarize),
    # Debian's packages of Python libraries are for its own interpreter.
    ("%debian_python", "/usr/bin/python3"),
    ("%opt", opt),
    ("%plugin", plugin),
    # HIP without the real headers or device libraries, and what to link it with.
    ("%mini", shlex.join([toolchain.CLANGXX, *toolchain.MINI_HIP_FLAGS])),
    ("%spirv_mini", shlex.join([toolchain.CLANGXX, *toolchain.for_spirv(toolchain.MINI_HIP_FLAGS)])),
    ("%spirv_hip", shlex.join([toolchain.CLANGXX, *toolchain.for_spirv(toolchain.hip_flags())])),
    ("%device_libs", str(toolchain.DEVICE_LIBS)),
    ("%standin", shlex.join(toolchain.stand_in_flags())),
    ("%hip2", shlex.join([toolchain.CLANGXX, *toolchain.hip_flags("gfx90a", "gfx908")])),
    ("%hip", shlex.join([toolchain.CLANGXX, *toolchain.hip_flags()])),
    ("%opencl", shlex.join([toolchain.CLANG, *toolchain.opencl_flags()])),
    ("%lib", shlex.quote(str(build / "lib"))),
]
