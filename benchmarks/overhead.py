"""What `gridfold cc` costs: compile time, memory, device code, and the guard at each launch.

Exits with 1 if a target is missed.
"""

import os
import statistics
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from benchmarks.measure import Usage, measure
from utils.toolchain import CLANGXX, GRIDFOLD, ROOT, compare, hip_flags, stand_in_flags

# The targets are for the geometric means.
TARGETS = {"wall time": 2.0, "CPU time": 2.0, "peak memory": 1.5, "device code": 2.5}
MAX_GUARD_NANOSECONDS = 50
RUNS = 2
STOCK = [CLANGXX, *hip_flags(), "-O3", "-w"]
OURS = [GRIDFOLD, "cc", "--strict", *STOCK]


def build(compiler: list[str], source: Path, output: Path) -> Usage:
    """Compile `source`, and return the fastest run, with the memory of one more that is sampled."""
    command = [*compiler, "-c", str(source), "-o", str(output)]
    runs = [measure(command) for _ in range(RUNS)]
    if runs[0].status != 0:
        sys.exit(runs[0].stderr)
    fastest = min(runs, key=lambda usage: usage.wall_seconds)
    return replace(fastest, peak_bytes=measure(command, summed=True).peak_bytes)


def device_instructions(binary: Path) -> int:
    """Return the instructions of all kernels, variants included."""
    return sum(int(row["after"]["instructions"]) for row in compare(binary, binary))


def ratios(source: Path, scratch: Path) -> list[float]:
    """Return gridfold's cost over stock's, in the order of TARGETS."""
    stock, ours = build(STOCK, source, scratch / "a.o"), build(OURS, source, scratch / "b.o")
    return [
        ours.wall_seconds / stock.wall_seconds,
        ours.cpu_seconds / stock.cpu_seconds,
        ours.peak_bytes / stock.peak_bytes,
        device_instructions(scratch / "b.o") / device_instructions(scratch / "a.o"),
    ]


def launch_nanoseconds(compiler: list[str], scratch: Path) -> list[float]:
    """Return the times of one launch and of one query on the stand-in runtime."""
    source, program = ROOT / "benchmarks" / "guard_cost.hip", scratch / "guard"
    subprocess.run([*compiler, source, *stand_in_flags(), "-o", program], check=True)
    text = subprocess.check_output([program], env={**os.environ, "GRIDFOLD_QUIET": "1"})
    return [float(word) for word in text.split()]


def main() -> None:
    """Print one row for each example, their mean, and the guard's cost."""

    def print_row(name: object, values: list[float]) -> None:
        print(f"| {name} |", *(f"{value:.2f} |" for value in values), flush=True)

    print("| source |", *(f"{name} |" for name in TARGETS))
    print("| --- " * (len(TARGETS) + 1) + "|")
    rows = []
    with tempfile.TemporaryDirectory() as directory:
        scratch = Path(directory)
        for source in sorted((ROOT / "examples").rglob("*.hip")):
            rows.append(ratios(source, scratch))
            print_row(source.relative_to(ROOT / "examples"), rows[-1])
        means = [statistics.geometric_mean(column) for column in zip(*rows, strict=True)]
        print_row("geometric mean", means)
        guarded, query = launch_nanoseconds(OURS, scratch)
        guard = guarded - query - launch_nanoseconds(STOCK, scratch)[0]
    print(f"\nA guard adds {guard:.1f} ns to a launch, beside a query of {query:.1f} ns.")
    missed = any(mean > target for mean, target in zip(means, TARGETS.values(), strict=True))
    sys.exit(int(missed or guard > MAX_GUARD_NANOSECONDS))


if __name__ == "__main__":
    main()
