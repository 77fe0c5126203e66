"""What `gridfold record` adds to a launch, and to the start of a program with 40,000 kernels.

Exits with 1 if the first is a microsecond or more, or the second is a second or more.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.measure import measure
from utils.toolchain import CLANGXX, GRIDFOLD, MINI_HIP_FLAGS, ROOT, hip_flags, stand_in_flags

MAX_NANOSECONDS = 1000
KERNELS = 40_000
MAX_START_SECONDS = 1


def added_at_start(scratch: str) -> float:
    """Return the CPU seconds that recording adds to a program that exports many kernels."""
    source, program = Path(scratch, "many.hip"), f"{scratch}/many"
    kernels = "".join(f"__global__ void k{n}() {{}}\n" for n in range(KERNELS))
    source.write_text(f'#include "mini_hip.h"\n{kernels}int main() {{ k0<<<1, 1>>>(); }}')
    # The host code registers the kernels, and the stand-in needs no code for them.
    empty = ["--cuda-host-only", "-Xclang", "-fcuda-include-gpubinary", "-Xclang", os.devnull]
    flags = [*MINI_HIP_FLAGS, *empty, "-rdynamic", str(source), "-o", program, *stand_in_flags()]
    subprocess.run([CLANGXX, *flags], check=True)
    recorded = measure([GRIDFOLD, "record", "-o", f"{scratch}/many.json", program])
    if recorded.status != 0:
        sys.exit(recorded.stderr)
    return recorded.cpu_seconds - measure([program]).cpu_seconds


def main() -> None:
    """Print the figures."""
    os.environ["GRIDFOLD_QUIET"] = "1"
    with tempfile.TemporaryDirectory() as scratch:
        program = f"{scratch}/program"
        source = str(ROOT / "benchmarks" / "record_cost.hip")
        flags = [*hip_flags(), "-O2", "-w", source, "-o", program, *stand_in_flags()]
        subprocess.run([CLANGXX, *flags], check=True)
        plain = measure([program])
        recorded = measure([GRIDFOLD, "record", "-o", f"{scratch}/facts.json", program])
        size = os.path.getsize(f"{scratch}/facts.json")
        start = added_at_start(scratch)
    added = float(recorded.stderr) - float(plain.stderr)
    print(f"Recording adds {added:.0f} ns to a launch. Five million launches make {size} bytes.")
    print(f"It adds {start:.2f} s to the start of a program with {KERNELS} kernels.")
    sys.exit(int(added >= MAX_NANOSECONDS or start >= MAX_START_SECONDS))


if __name__ == "__main__":
    main()
