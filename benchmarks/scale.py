"""gridfold beside LLVM's two passes on large call graphs. Exits with 1 if a target is missed."""

import argparse
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.measure import STACK_BYTES, Usage, measure
from utils import gen_module
from utils.toolchain import GRIDFOLD, PLUGIN, TOOLS

THEIRS = ["-passes=function(amdgpu-lower-kernel-attributes),amdgpu-attributor"]
OURS = [f"-load-pass-plugin={PLUGIN}", "-passes=gridfold"]
MAX_PASS_RATIO = 0.33
MAX_PROCESS_RATIO = 0.75
MAX_MEMORY_RATIO = 0.6
MEMORY_TARGET_SIZE = 100_000
# Time per function may grow this much from one size to the next, for cache misses.
MAX_GROWTH = 2.5
LARGE_STACK = 4 << 30


def pass_seconds(usage: Usage) -> float:
    """Return the wall time of the passes and their analyses, less verifying and writing."""
    rows = re.findall(r"([\d.]+) \( *[\d.]+%\)  (?:\d+  )?([A-Za-z].*)$", usage.stderr, re.M)
    ignored = re.compile("Total|Verifier|Bitcode|Parse IR")
    return sum(float(seconds) for seconds, name in rows if not ignored.search(name))


def generate(shape: str, size: int, module: Path) -> None:
    """Write the module from another process: a child's peak memory starts at ours."""
    with module.with_suffix(".ll").open("w") as text:
        subprocess.run(
            [sys.executable, gen_module.__file__, shape, str(size)], stdout=text, check=True
        )
    subprocess.run([str(TOOLS / "llvm-as"), text.name, "-o", module], check=True)


def run(module: Path, runs: int) -> tuple[Usage, Usage, float, float, bool]:
    """Return both processes, both pass times, and whether LLVM needed a larger stack."""
    files = [str(module), "-o", str(module.with_suffix(".out"))]
    overflows = measure([str(TOOLS / "opt"), *files, *THEIRS]).status != 0
    stack = LARGE_STACK if overflows else STACK_BYTES
    # The commands take turns, so that a slow spell of the machine hits them all.
    rounds = [
        (
            measure([GRIDFOLD, "opt", *files]),
            measure([str(TOOLS / "opt"), *files, *THEIRS], stack),
            measure([str(TOOLS / "opt"), *files, *OURS, "-time-passes"]),
            measure([str(TOOLS / "opt"), *files, *THEIRS, "-time-passes"], stack),
        )
        for _ in range(runs)
    ]
    for usage in rounds[0]:
        if usage.status != 0:
            sys.exit(f"{module.name} failed with status {usage.status}:\n{usage.stderr}")
    ours, theirs = (min((r[i] for r in rounds), key=lambda u: u.wall_seconds) for i in (0, 1))
    our_passes, their_passes = (min(pass_seconds(r[i]) for r in rounds) for i in (2, 3))
    return ours, theirs, our_passes, their_passes, overflows


def main() -> None:
    """Print one row for each shape and size."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[1_000, 10_000, 100_000])
    parser.add_argument("--shapes", nargs="+", default=gen_module.SHAPES)
    args = parser.parse_args()
    print("| shape | functions | pass s | LLVM's | ratio | process ratio | memory ratio | |")
    print("| --- | --- | --- | --- | --- | --- | --- | --- |")
    missed = False
    with tempfile.TemporaryDirectory() as scratch:
        for shape in args.shapes:
            previous = float("inf")
            for size in args.sizes:
                module = Path(scratch, f"{shape}-{size}.bc")
                generate(shape, size, module)
                ours, theirs, our_s, their_s, overflowed = run(
                    module, max(1, min(15, 50_000 // size))
                )
                process = ours.wall_seconds / theirs.wall_seconds
                memory = ours.peak_bytes / theirs.peak_bytes
                misses = {
                    "pass time": our_s / their_s > MAX_PASS_RATIO,
                    "process": process > MAX_PROCESS_RATIO,
                    "memory": size >= MEMORY_TARGET_SIZE and memory > MAX_MEMORY_RATIO,
                    "growth": our_s / size > MAX_GROWTH * previous,
                }
                previous = our_s / size
                missed |= any(misses.values())
                notes = [f"missed: {name}" for name, miss in misses.items() if miss]
                notes += ["LLVM overflows an 8 MB stack"] * overflowed
                print(
                    f"| {shape} | {size} | {our_s:.3f} | {their_s:.3f} | {our_s / their_s:.2f} "
                    f"| {process:.2f} | {memory:.2f} | {', '.join(notes)} |",
                    flush=True,
                )
    sys.exit(int(missed))


if __name__ == "__main__":
    main()
