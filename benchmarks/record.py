"""What `gridfold record` adds to a launch on the stand-in runtime.

Exits with 1 if that is a microsecond or more.
"""

import os
import subprocess
import sys
import tempfile

from benchmarks.measure import measure
from utils.toolchain import CLANGXX, GRIDFOLD, ROOT, hip_flags, stand_in_flags

MAX_NANOSECONDS = 1000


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
    added = float(recorded.stderr) - float(plain.stderr)
    print(f"Recording adds {added:.0f} ns to a launch. Five million launches make {size} bytes.")
    sys.exit(int(added >= MAX_NANOSECONDS))


if __name__ == "__main__":
    main()
