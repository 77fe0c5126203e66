"""`gridfold cc` on a file of 200 kernels and on one ten times as large, each launched once.

An argument gives another number of kernels for the first file.

Exits with 1 if time or memory grows faster than the number of kernels, within a margin for noise.
"""

import sys
import tempfile
from pathlib import Path

from benchmarks.measure import Usage, measure
from utils.toolchain import CLANGXX, GRIDFOLD, MINI_HIP_FLAGS

MAX_GROWTH = 13
# LLVM's own time to lay out a stack frame grows with the square of the launches in its function.
LAUNCHES_PER_FUNCTION = 100


def source(count: int) -> str:
    """Return kernels that share a helper, and functions that launch them."""
    kernels = [
        f"__global__ void k{n}(int *p, int n) {{ if (globalId() < n) p[globalId()] /= n + {n}; }}"
        for n in range(count)
    ]
    launches = [f"k{n}<<<(n + 63) / 64, 64>>>(p, n);" for n in range(count)]
    callers = [
        f"void run{n}(int *p, int n) {{ {' '.join(launches[n : n + LAUNCHES_PER_FUNCTION])} }}"
        for n in range(0, count, LAUNCHES_PER_FUNCTION)
    ]
    return "\n".join(['#include "mini_hip.h"', *kernels, *callers])


def build(launcher: list[str], path: Path) -> Usage:
    """Compile `path`."""
    usage = measure(
        [*launcher, CLANGXX, *MINI_HIP_FLAGS, "-O2", "-c", str(path), "-o", f"{path}.o"]
    )
    if usage.status != 0:
        sys.exit(usage.stderr)
    return usage


def main() -> None:
    """Print one row for each size."""
    print("| kernels | CPU s | stock's | peak MiB | stock's |\n| --- | --- | --- | --- | --- |")
    runs = []
    first = int(sys.argv[1]) if len(sys.argv) > 1 else 200
    for count in (first, 10 * first):
        with tempfile.TemporaryDirectory() as scratch:
            path = Path(scratch, "many.hip")
            path.write_text(source(count))
            stock, ours = build([], path), build([GRIDFOLD, "cc", "--strict"], path)
        runs.append(ours)
        times = f"{ours.cpu_seconds:.1f} | {stock.cpu_seconds:.1f}"
        print(
            f"| {count} | {times} | {ours.peak_bytes >> 20} | {stock.peak_bytes >> 20} |",
            flush=True,
        )
    few, many = runs
    growth = max(many.cpu_seconds / few.cpu_seconds, many.peak_bytes / few.peak_bytes)
    sys.exit(int(growth > MAX_GROWTH))


if __name__ == "__main__":
    main()
