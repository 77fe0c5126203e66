"""How many wave instructions `gridfold verify --machine` runs in a second.

Exits with 1 if one core runs fewer than the target.
"""

import json
import os
import subprocess
import sys

from utils.toolchain import CLANGXX, GRIDFOLD, ROOT, hip_flags

MIN_MILLIONS = 5


def millions_a_second(name: str, elements: int, cores: set[int]) -> float:
    """Return the rate of the fastest launch, which the program times for each of `elements`."""
    source = ROOT / "benchmarks" / name
    run = subprocess.run(
        [GRIDFOLD, "verify", "--machine", "--json", CLANGXX, *hip_flags(), "-O2", "-w", source],
        capture_output=True,
        text=True,
        check=True,
        preexec_fn=lambda: os.sched_setaffinity(0, cores),
    )
    [kernel] = json.loads(run.stdout)["kernels"]
    executed: int = sum(side["total"] for side in kernel["executed"].values())
    nanoseconds = float(run.stderr.split()[0]) * elements
    launches: int = kernel["launches"]
    return executed / launches / nanoseconds * 1000


def main() -> None:
    """Print the rates on one core and on all."""
    cores = os.sched_getaffinity(0)
    slowest = float("inf")
    for name, elements in {"saxpy.hip": 1 << 25, "tiles.hip": 1}.items():
        one, every = (millions_a_second(name, elements, some) for some in [{min(cores)}, cores])
        print(f"{name}: {one:.1f} million a second on one core, {every:.1f} on {len(cores)}")
        slowest = min(slowest, one)
    sys.exit(int(slowest < MIN_MILLIONS))


if __name__ == "__main__":
    main()
