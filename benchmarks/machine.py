"""How many wave instructions `gridfold verify --machine` runs in a second.

Exits with 1 if one core runs fewer than the target.
"""

import json
import os
import subprocess
import sys

from utils.toolchain import CLANGXX, GRIDFOLD, ROOT, hip_flags

MIN_MILLIONS = 10
GPUS = ["gfx90a", "gfx1030", "gfx1100", "gfx1201"]


def millions_a_second(name: str, elements: int, gpu: str) -> float:
    """Return the rate of the fastest launch, which the program times for each of `elements`."""
    source = ROOT / "benchmarks" / name
    run = subprocess.run(
        [GRIDFOLD, "verify", "--machine", "--json", CLANGXX, *hip_flags(gpu), "-O2", "-w", source],
        capture_output=True,
        text=True,
        check=True,
        preexec_fn=lambda: os.sched_setaffinity(0, {min(os.sched_getaffinity(0))}),
    )
    [kernel] = json.loads(run.stdout)["kernels"]
    executed: int = sum(side["total"] for side in kernel["executed"].values())
    nanoseconds = float(run.stderr.split()[0]) * elements
    launches: int = kernel["launches"]
    return executed / launches / nanoseconds * 1000


def main() -> None:
    """Print the rates on one core, for each instruction set."""
    slowest = float("inf")
    for gpu in GPUS:
        for name, elements in {"saxpy.hip": 1 << 25, "tiles.hip": 1}.items():
            rate = millions_a_second(name, elements, gpu)
            print(f"{name} for {gpu}: {rate:.1f} million a second")
            slowest = min(slowest, rate)
    sys.exit(int(slowest < MIN_MILLIONS))


if __name__ == "__main__":
    main()
