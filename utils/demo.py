"""Compile the examples with and without gridfold, and print the comparison."""

import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from utils.toolchain import CLANG, CLANGXX, GRIDFOLD, ROOT, hip_flags, opencl_flags

EXAMPLES = ROOT / "examples"
SOURCES = [
    *sorted(EXAMPLES.glob("*.hip")),
    *sorted(EXAMPLES.glob("*.cl")),
    EXAMPLES / "rocprim" / "reduce.hip",
    EXAMPLES / "rocprim" / "scan.hip",
]


def show(source: Path) -> str:
    """Return the comparison for one source."""
    compiler = [CLANG, *opencl_flags()] if source.suffix == ".cl" else [CLANGXX, *hip_flags(), "-c"]
    command = [*compiler, "-O3", "-w", str(source), "-o"]
    with tempfile.TemporaryDirectory() as scratch:
        stock, folded = Path(scratch, "stock"), Path(scratch, "gridfold")
        subprocess.run([*command, stock], check=True)
        subprocess.run([GRIDFOLD, "cc", "--strict", *command, folded], check=True)
        table = subprocess.check_output([GRIDFOLD, "compare", stock, folded], text=True)
    return f"\n== {source.relative_to(ROOT)}\n{table}"


def main() -> None:
    """Print each comparison as it is ready."""
    print("For gfx90a: clang -O3 > gridfold cc clang -O3. These are static figures, not timings.")
    print("A name with [XxYxZ] is a variant, which launches of that block shape take.", flush=True)
    with ThreadPoolExecutor(2) as pool:
        for text in pool.map(show, SOURCES):
            print(text, end="", flush=True)


if __name__ == "__main__":
    main()
