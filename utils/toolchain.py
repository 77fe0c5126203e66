"""Command lines for the HIP headers and device libraries of ROCm, or else for Debian's old ones."""

import json
import os
import platform
import subprocess
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("GRIDFOLD_BUILD", ROOT / "build"))
GRIDFOLD = str(BUILD / "bin" / "gridfold")
PLUGIN = str(BUILD / "lib" / "GridFold.so")
# The programs of the LLVM that the build is for.
TOOLS = Path((BUILD / "llvm-tools").read_text() if (BUILD / "llvm-tools").exists() else "")
CLANG = str(TOOLS / "clang")
CLANGXX = str(TOOLS / "clang++")
ROCM = Path(os.environ.get("ROCM_PATH", "/opt/rocm"))
_HAS_ROCM = (ROCM / "include" / "hip").is_dir()
_DEBIAN_LIBS = Path("/usr/lib") / f"{platform.machine()}-linux-gnu"
DEVICE_LIBS = (ROCM if _HAS_ROCM else _DEBIAN_LIBS) / "amdgcn" / "bitcode"

MINI_HIP_FLAGS = [
    "--offload-arch=gfx90a",
    "-nogpuinc",
    "-nogpulib",
    f"-I{ROOT / 'test' / 'Inputs'}",
]

_CONFIG = ROOT / "share" / "gridfold" / "debian12.cfg"
_HIP_FLAGS = [
    line.replace("<CFGDIR>", str(_CONFIG.parent))
    for line in _CONFIG.read_text().splitlines()
    if not line.startswith("#")
]
_DEVICE_FLAGS = [f"--rocm-device-lib-path={DEVICE_LIBS}", "-mcode-object-version=5"]
# These libraries know nothing newer, so the nearest processor stands in for the rest.
_FOR_WAVES_OF_32 = {"wavefrontsize64_on": "wavefrontsize64_off", "_90a": "_1030", "=64": "=32"}


def hip_flags(*processors: str) -> list[str]:
    """Return the flags that compile HIP for `processors` of one family, by default gfx90a."""
    processors = processors or ("gfx90a",)
    flags = _HIP_FLAGS
    if _HAS_ROCM:
        flags = [f"--rocm-path={ROCM}"]
    elif not processors[0].startswith("gfx9"):
        for old, new in _FOR_WAVES_OF_32.items():
            flags = [flag.replace(old, new) for flag in flags]
    return [*flags, *(f"--offload-arch={name}" for name in processors)]


def for_spirv(flags: list[str]) -> list[str]:
    """Return HIP `flags` with SPIR-V in place of their processor."""
    return ["--offload-arch=amdgcnspirv" if "--offload-arch=" in flag else flag for flag in flags]


def opencl_flags() -> list[str]:
    """Return the flags that compile OpenCL 1.2 for gfx90a."""
    denormals = str(DEVICE_LIBS / "oclc_daz_opt_off.bc")
    return [
        *("-x", "cl", "-cl-std=CL1.2", "--target=amdgcn-amd-amdhsa", "-mcpu=gfx90a"),
        *_DEVICE_FLAGS,
        *("-Xclang", "-mlink-builtin-bitcode", "-Xclang", denormals),
    ]


def stand_in_flags() -> list[str]:
    """Return the flags that link with the stand-in runtime instead of HIP's."""
    return ["-no-hip-rt", f"-L{BUILD}/lib", f"-Wl,-rpath,{BUILD}/lib", "-lGridFoldRuntime"]


def compare(before: Path, after: Path) -> list[dict[str, Any]]:
    """Return the rows of `gridfold compare`."""
    text = subprocess.check_output([GRIDFOLD, "compare", "--json", before, after])
    rows: list[dict[str, Any]] = json.loads(text)["kernels"]
    return rows
