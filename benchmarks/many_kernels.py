"""`gridfold cc` on generated files of several shapes, each at one size and at ten times that.

Exits with 1 if time or memory grows faster than the file, and also faster than stock clang's.
"""

import argparse
import sys
import tempfile
from pathlib import Path

from benchmarks.measure import Usage, measure
from utils.toolchain import CLANGXX, GRIDFOLD, MINI_HIP_FLAGS

GROWTH = 10
NOISE = 1.3
# LLVM's own time to lay out a stack frame grows with the square of the launches in its function.
LAUNCHES_PER_FUNCTION = 100


def small_kernels(count: int) -> list[str]:
    """Return kernels that share a helper."""
    return [
        f"__global__ void k{n}(int *p, int n) {{ if (globalId() < n) p[globalId()] /= n + {n}; }}"
        for n in range(count)
    ]


def kernels(count: int) -> list[str]:
    """Return kernels that are each launched once."""
    launches = [f"k{n}<<<(n + 63) / 64, 64>>>(p, n);" for n in range(count)]
    return small_kernels(count) + [
        f"void run{n}(int *p, int n) {{ {' '.join(launches[n : n + LAUNCHES_PER_FUNCTION])} }}"
        for n in range(0, count, LAUNCHES_PER_FUNCTION)
    ]


def table(count: int) -> list[str]:
    """Return a table of kernels, and as many launches that each choose from it."""
    return [
        *small_kernels(count),
        f"void (*table[])(int *, int) = {{ {', '.join(f'k{n}' for n in range(count))} }};",
        *(
            f"void run{n}(int *p, int n, int i) {{ table[i]<<<(n + 63) / 64, 64>>>(p, n + {n}); }}"
            for n in range(count)
        ),
    ]


def arguments(count: int) -> list[str]:
    """Return one kernel that uses many arguments, half of which are constants, and its launch."""
    parameters = ", ".join(f"int a{n}" for n in range(count))
    total = " + ".join(f"p[a{n}]" for n in range(count))
    values = ", ".join(f"{n}" if n % 2 else f"n + {n}" for n in range(count))
    return [
        f"__global__ void k(int *p, {parameters}) {{ p[globalId()] = {total}; }}",
        f"void run(int *p, int n) {{ k<<<n, 64>>>(p, {values}); }}",
    ]


SHAPES = {"kernels": (kernels, 200), "table": (table, 40), "arguments": (arguments, 50)}


def build(launcher: list[str], lines: list[str]) -> Usage:
    """Compile `lines`."""
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "many.hip")
        path.write_text("\n".join(['#include "mini_hip.h"', *lines]))
        command = [*launcher, CLANGXX, *MINI_HIP_FLAGS, "-O2", "-c", str(path), "-o", f"{path}.o"]
        usage = measure(command, summed=True)
    if usage.status != 0:
        sys.exit(usage.stderr)
    return usage


def growth(runs: list[Usage]) -> tuple[float, float]:
    """Return by how much time and memory grow from the first run to the second."""
    few, many = runs
    return many.cpu_seconds / few.cpu_seconds, many.peak_bytes / few.peak_bytes


def main() -> None:
    """Print one row for each shape and size."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("size", type=int, nargs="?", help="the size of each shape's first file")
    parser.add_argument("--shapes", nargs="+", choices=list(SHAPES), default=list(SHAPES))
    args = parser.parse_args()
    print("| shape | size | CPU s | stock's | peak MiB | stock's |\n" + "| --- " * 6 + "|")
    missed = False
    for shape in args.shapes:
        generate, usual = SHAPES[shape]
        first = args.size or usual
        stock, ours = [], []
        for size in (first, GROWTH * first):
            stock.append(build([], generate(size)))
            ours.append(build([GRIDFOLD, "cc", "--strict"], generate(size)))
            times = f"{ours[-1].cpu_seconds:.1f} | {stock[-1].cpu_seconds:.1f}"
            memory = f"{ours[-1].peak_bytes >> 20} | {stock[-1].peak_bytes >> 20}"
            print(f"| {shape} | {size} | {times} | {memory} |", flush=True)
        for own, theirs in zip(growth(ours), growth(stock), strict=True):
            missed |= own > NOISE * max(GROWTH, theirs)
    sys.exit(int(missed))


if __name__ == "__main__":
    main()
