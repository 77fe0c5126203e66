"""Say how the kernel of each launch compares with its original, on each processor.

Usage: check_copies.py PROGRAM < LOG, where LOG is what the stand-in runtime printed.
"""

import sys

from utils.toolchain import compare

built = [row["after"] for row in compare(sys.argv[1], sys.argv[1])]
sizes = {(k["name"], k["processor"]): k["instructions"] for k in built}
for name in (line.split()[1] for line in sys.stdin if line.startswith("launch")):
    original = name.split(".")[0]
    assert name != original, name
    for processor in sorted({k["processor"] for k in built}):
        change = sizes[name, processor] - sizes[original, processor]
        verdict = "smaller" if change < 0 else "larger" if change else "the same"
        print(f"{original}: {verdict} on {processor}")
