"""darktable's, hashcat's and rocPRIM's kernels with and without the plugin.

The sources come from Debian's packages. Exits with 1 if a kernel gets worse.
"""

import statistics
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from utils.toolchain import BUILD, CLANG, CLANGXX, PLUGIN, ROOT, compare, hip_flags, opencl_flags

WORK = BUILD / "real-kernels"
# A kernel file, its hash mode, and whether the hash is a fast one.
HASHCAT = [
    ("m00000_a3-optimized", 0, True),
    ("m00100_a0-pure", 100, True),
    ("m01000_a1-optimized", 1000, True),
    ("m01400_a3-optimized", 1400, True),
    ("m01700_a3-optimized", 1700, True),
    ("m03200-pure", 3200, False),
]


def unpack(package: str) -> Path:
    """Download and unpack a Debian package, once, and return its share directory."""
    tree = WORK / package
    if not tree.exists():
        subprocess.run(["apt-get", "download", "-qq", package], cwd=WORK, check=True)
        archive = max(WORK.glob(f"{package}_*.deb"))
        subprocess.run(["dpkg", "-x", archive, tree.with_suffix(".part")], check=True)
        tree.with_suffix(".part").rename(tree)
    return tree / "usr" / "share"


def darktable() -> Iterator[list[str]]:
    """Yield a command for each file."""
    kernels = unpack("darktable") / "darktable" / "kernels"
    for source in sorted(kernels.glob("*.cl")):
        yield [CLANG, *opencl_flags(), f"-I{kernels}", "-DAMD=1", str(source)]


def hashcat() -> Iterator[list[str]]:
    """Yield a command for each file, with the macros that hashcat itself would give."""
    kernels = unpack("hashcat-data") / "hashcat" / "OpenCL"
    macros = (
        "KERNEL_STATIC XM2S(x)=#x M2S(x)=XM2S(x) VENDOR_ID=1 DEVICE_TYPE=4 LOCAL_MEM_TYPE=1 "
        "VECT_SIZE=1 DGST_R0=0 DGST_R1=3 DGST_R2=2 DGST_R3=1 DGST_ELEM=4 ATTACK_KERN=0 "
        "FIXED_LOCAL_SIZE=8"
    ).split()
    for name, mode, is_fast in HASHCAT:
        own = [f"INCLUDE_PATH={kernels}", f"KERN_TYPE={mode}", f"ATTACK_EXEC={10 + is_fast}"]
        defines = [f"-D{macro}" for macro in macros + own]
        yield [CLANG, *opencl_flags(), f"-I{kernels}", *defines, str(kernels / f"{name}.cl")]


def rocprim() -> Iterator[list[str]]:
    """Yield a command for each algorithm."""
    for source in sorted((ROOT / "examples" / "rocprim").glob("*.hip")):
        yield [CLANGXX, *hip_flags(), "--cuda-device-only", "-c", str(source)]


def rows_of(command: list[str]) -> list[dict[str, Any]]:
    """Compile both ways and compare."""
    stock, folded = WORK / "stock.co", WORK / "gridfold.co"
    subprocess.run([*command, "-O3", "-w", "-o", stock], check=True)
    subprocess.run([*command, "-O3", "-w", f"-fpass-plugin={PLUGIN}", "-o", folded], check=True)
    return compare(stock, folded)


def main() -> None:
    """Print one row for each project."""
    WORK.mkdir(parents=True, exist_ok=True)
    print("| project | files | kernels | verdicts | instructions | with hidden arguments |")
    print("| --- | --- | --- | --- | --- | --- |")
    failed = False
    for project in (darktable, hashcat, rocprim):
        files = [rows_of(command) for command in project()]
        rows = [row for file in files for row in file]
        verdicts = Counter(row["verdict"] for row in rows)
        failed |= bool(verdicts.keys() - {"same", "better", "larger"})
        pairs = [(row["before"], row["after"]) for row in rows]
        ratio = statistics.geometric_mean(b["instructions"] / a["instructions"] for a, b in pairs)
        hidden = [sum(k["hidden_arguments"] for k in side) for side in zip(*pairs, strict=True)]
        counts = ", ".join(f"{count} {name}" for name, count in sorted(verdicts.items()))
        print(
            f"| {project.__name__} | {len(files)} | {len(rows)} | {counts} | {ratio:.3f} "
            f"| {hidden[0]} to {hidden[1]} |",
            flush=True,
        )
    sys.exit(int(failed))


if __name__ == "__main__":
    main()
