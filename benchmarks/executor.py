"""How fast `gridfold verify` runs a kernel without barriers, and in how much memory.

Exits with 1 if a target is missed.
"""

import sys

from benchmarks.measure import measure
from utils.toolchain import CLANGXX, GRIDFOLD, ROOT, hip_flags

MAX_SLOWDOWN = 5
MAX_COPIES = 3
CONSTANT_BYTES = 200 << 20


def main() -> None:
    """Print both figures."""
    source = str(ROOT / "benchmarks" / "saxpy.hip")
    usage = measure([GRIDFOLD, "verify", CLANGXX, *hip_flags(), "-O2", source])
    if usage.status != 0:
        sys.exit(usage.stderr)
    launch, native, allocated = (float(word) for word in usage.stderr.split())
    # A launch runs the kernel twice. Saving and comparing memory is counted too.
    slowdown = launch / 2 / native
    print(f"One run takes {launch / 2:.2f} ns an element, {slowdown:.1f} times the native loop.")
    copies = usage.peak_bytes / allocated
    print(f"Peak memory is {copies:.2f} times the {allocated / 2**20:.0f} MiB allocated.")
    too_large = usage.peak_bytes > MAX_COPIES * allocated + CONSTANT_BYTES
    sys.exit(int(slowdown > MAX_SLOWDOWN or too_large))


if __name__ == "__main__":
    main()
