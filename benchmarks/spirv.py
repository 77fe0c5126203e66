"""gridfold's share of the trip through SPIR-V, beside the back end's and the translator's.

Exits with 1 if it takes longer than they do.
"""

import sys
import tempfile
from pathlib import Path

from benchmarks.measure import least_cpu_seconds, measure
from utils.toolchain import CLANGXX, DEVICE_LIBS, GRIDFOLD, ROOT, TOOLS, for_spirv, hip_flags

SOURCES = ["heat.hip", "histogram.hip", "matmul.hip", "rocprim/reduce.hip", "rocprim/scan.hip"]


def times(source: Path, scratch: str) -> list[float]:
    """Return the CPU seconds of each step."""
    ir, spirv, out = (f"{scratch}/{name}" for name in ("a.bc", "a.spv", "out"))
    flags = [*for_spirv(hip_flags()), "-O3", "-w", "-fvisibility=default", "--cuda-device-only"]
    built = measure([GRIDFOLD, "cc", CLANGXX, *flags, "-emit-llvm", "-c", str(source), "-o", ir])
    if built.status != 0:
        sys.exit(built.stderr)
    back = [GRIDFOLD, "spirv", "import", spirv, "--mcpu=gfx90a", f"--device-lib={DEVICE_LIBS}"]
    commands = [
        [str(TOOLS / "llc"), "-O0", "-filetype=obj", ir, "-o", out],
        [GRIDFOLD, "spirv", "export", ir, "-o", spirv],
        ["llvm-spirv-19", "-r", spirv, "-o", out],
        [*back, "-O0", "-o", out],
        [*back, "-o", out],
    ]
    return [least_cpu_seconds(command) for command in commands]


def main() -> None:
    """Print one row for each source."""
    print("| source | back end | export | translator | import -O0 | share | import -O3 |")
    print("| --- | --- | --- | --- | --- | --- | --- |")
    worst = 0.0
    for name in SOURCES:
        with tempfile.TemporaryDirectory() as scratch:
            seconds = times(ROOT / "examples" / name, scratch)
        back_end, export, translator, plain, optimised = seconds
        share = (export + plain) / (back_end + translator) - 1
        worst = max(worst, share)
        cells = " | ".join(f"{value:.3f}" for value in seconds[:4])
        print(f"| {name} | {cells} | {share:.2f} | {optimised:.3f} |")
    sys.exit(int(worst > 1))


if __name__ == "__main__":
    main()
