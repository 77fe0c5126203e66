# ruff: noqa: F821
"""lit's configuration. lit itself provides `config`."""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import lit.formats

tests = Path(__file__).parent
sys.path.insert(0, str(tests.parent))
build = Path(config.gridfold_build)
os.environ["GRIDFOLD_BUILD"] = config.environment["GRIDFOLD_BUILD"] = str(build)

from utils import toolchain  # noqa: E402

config.name = "gridfold"
config.test_format = lit.formats.ShTest(execute_external=True)
config.suffixes = [".ll", ".hip", ".cl", ".c", ".test"]
config.excludes = ["Inputs"]
config.test_source_root = str(tests)
config.test_exec_root = str(build / "test")
config.environment["PATH"] = os.pathsep.join(
    [str(build / "bin"), config.llvm_tools, os.environ["PATH"]]
)
if lit_config.params.get("slow"):
    config.available_features.add("slow")
if build.name == "sanitize-tree":
    # The plugin and the stand-in are loaded into programs that were built without the sanitizer.
    config.available_features.add("sanitizers")
    config.environment["ASAN_OPTIONS"] = os.environ["ASAN_OPTIONS"]
    config.environment["LD_PRELOAD"] = os.environ["LD_LIBRARY_PATH"] + "/libclang_rt.asan-x86_64.so"
if (
    subprocess.run(
        "unshare -rm mount -t tmpfs none /mnt", shell=True, capture_output=True
    ).returncode
    == 0
):
    config.available_features.add("tmpfs")
if shutil.which("llvm-spirv-19"):
    config.available_features.add("translator")
config.environment["PYTHONPATH"] = str(tests.parent)

plugin = shlex.quote(str(build / "lib" / "GridFold.so"))
opt = f"opt -load-pass-plugin={plugin} -verify-each"
summarize = f"python3 {shlex.quote(str(tests / 'summarize.py'))}"
config.substitutions += [
    ("%facts", f"{opt} -passes=gridfold -S"),
    ("%summarize", summarize),
    ("%exits", shlex.quote(str(tests / "exits.sh"))),
    ("%valid_facts", "%debian_python " + shlex.quote(str(tests / "Facts/Inputs/validate.py"))),
    # Debian's packages of Python libraries are for its own interpreter.
    ("%debian_python", "env -u LD_PRELOAD /usr/bin/python3"),
    ("%opt", opt),
    ("%plugin", plugin),
    # HIP without the real headers or device libraries, and what to link it with.
    ("%mini", shlex.join([toolchain.CLANGXX, *toolchain.MINI_HIP_FLAGS])),
    (
        "%spirv_mini",
        shlex.join([toolchain.CLANGXX, *toolchain.for_spirv(toolchain.MINI_HIP_FLAGS)]),
    ),
    ("%spirv_hip", shlex.join([toolchain.CLANGXX, *toolchain.for_spirv(toolchain.hip_flags())])),
    ("%device_libs", str(toolchain.DEVICE_LIBS)),
    ("%standin", shlex.join(toolchain.stand_in_flags())),
    ("%hip2", shlex.join([toolchain.CLANGXX, *toolchain.hip_flags("gfx90a", "gfx908")])),
    ("%hip", shlex.join([toolchain.CLANGXX, *toolchain.hip_flags()])),
    ("%opencl", shlex.join([toolchain.CLANG, *toolchain.opencl_flags()])),
    ("%lib", shlex.quote(str(build / "lib"))),
]
