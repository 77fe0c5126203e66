# ruff: noqa: F821
"""lit's configuration. lit itself provides `config`."""

import os
import shlex
import subprocess
import sys
from pathlib import Path

tests = Path(__file__).parent
sys.path[:0] = [str(tests.parent), str(tests)]
build = Path(config.gridfold_build)
os.environ["GRIDFOLD_BUILD"] = config.environment["GRIDFOLD_BUILD"] = str(build)

from runner import StrictTest  # noqa: E402

from utils import toolchain  # noqa: E402

tools = toolchain.TOOLS
config.name = "gridfold"
config.test_format = StrictTest()
config.suffixes = [".ll", ".hip", ".cl", ".c", ".test"]
config.excludes = ["Inputs"]
config.test_source_root = str(tests)
config.test_exec_root = str(build / "test")
config.environment["PATH"] = os.pathsep.join(
    # conda-forge keeps FileCheck and its like in libexec.
    map(str, [build / "bin", tools, tools.parent / "libexec" / "llvm", os.environ["PATH"]])
)
config.available_features.update(filter(lit_config.params.get, ["slow", "fresh_tests"]))
config.available_features.add(f"llvm-{config.llvm_version}")
if (tests.parent / ".git").exists():
    config.available_features.add("checkout")
if (tools.parent / "conda-meta").is_dir():
    # Its linker does not see the system's libraries.
    config.available_features.add("conda")
if build.name == "sanitize-tree":
    # The plugin and the stand-in are loaded into programs that were built without the sanitizer.
    config.available_features.add("sanitizers")
    config.environment["ASAN_OPTIONS"] = os.environ["ASAN_OPTIONS"]
    config.environment["LD_PRELOAD"] = os.environ["GRIDFOLD_ASAN"]
writes_spirv = (
    "echo 'define spir_kernel void @k() !max_work_group_size !{i32 7, i32 1, i32 1} { ret void }'"
    " | llc -mtriple=spirv64-amd-amdhsa | grep MaxWorkgroupSize"
)
# A feature is there if its command succeeds.
for feature, command in {
    "tmpfs": "unshare -rm mount -t tmpfs none /mnt",
    "debootstrap": "command -v debootstrap && grep bookworm /etc/os-release && unshare -mpf true",
    "static-llvm": "cd $(llvm-config --libdir) && ls libLLVMCore.a libclang-cpp.so.*",
    "agpr-counts": "opt -mcpu=gfx90a -passes=amdgpu-attributor -S "
    f"{shlex.quote(str(tests / 'Infer' / 'older_back_ends.ll'))} | grep agpr-alloc",
    "source-links": "clang++ -### --offload-arch=gfx90a -nogpuinc -nogpulib --offload-new-driver "
    "-c -x hip /dev/null 2>&1 | grep clang-linker-wrapper",
    "clang-23": "command -v clang-23",
    "comgr": "echo '#include <amd_comgr.h>' | cc -E -",
    "browser": "command -v chromedriver",
    "spirv": writes_spirv,
    "translator": f"{writes_spirv} && command -v llvm-spirv-19",
    "gfx950": "llc -mtriple=amdgcn -mcpu=help 2>&1 | grep -w gfx950",
    "clusters": "llc -mtriple=amdgcn -mattr=help 2>&1 | grep -w clusters",
}.items():
    environment = {"PATH": config.environment["PATH"]}
    streams = {"stdin": subprocess.DEVNULL, "capture_output": True}
    if subprocess.run(command, shell=True, env=environment, **streams).returncode == 0:
        config.available_features.add(feature)
config.environment["PYTHONPATH"] = str(tests.parent)

plugin = shlex.quote(str(build / "lib" / "GridFold.so"))
opt = f"opt -load-pass-plugin={plugin} -verify-each"
summarize = f"python3 {shlex.quote(str(tests / 'summarize.py'))}"
config.substitutions += [
    ("%facts", f"{opt} -passes=gridfold -S"),
    ("%check_summary", f"{summarize} --check"),
    ("%summarize", summarize),
    ("%latest_cpu", "gfx1250" if "clusters" in config.available_features else "gfx1201"),
    ("%lit", shlex.join([sys.executable, sys.argv[0]])),
    ("%cxx", shlex.quote(config.cxx)),
    ("%llvm_dir", shlex.quote(config.llvm_dir)),
    ("%llvm_version", config.llvm_version),
    ("%exits", shlex.quote(str(tests / "exits.sh"))),
    ("%valid_facts", "%debian_python " + shlex.quote(str(tests / "Facts/Inputs/validate.py"))),
    # Debian's packages of Python libraries are for its own interpreter.
    ("%debian_python", "env -u LD_PRELOAD /usr/bin/python3"),
    ("%opt", opt),
    ("%plugin", plugin),
    ("%code", shlex.quote(str(tests / "Inputs" / "code.sh"))),
    ("%plant", shlex.quote(str(tests / "Inputs" / "plant.sh"))),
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
