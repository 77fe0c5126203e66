"""`gridfold check` on real kernels, none of which should have an error.

Exits with 1 if one does, or if Debian's librocrand takes too long.
"""

import json
import subprocess
import sys
from collections import Counter
from pathlib import Path

from benchmarks.measure import measure
from benchmarks.real_kernels import WORK, darktable, hashcat, rocprim
from utils.toolchain import GRIDFOLD

LIBRARY = Path("/usr/lib/x86_64-linux-gnu/librocrand.so.1")
MAX_SECONDS = 5
KINDS: dict[str, list[str]] = {"IR": ["-c", "-emit-llvm"], "code objects": []}


def check(name: str, files: list[Path]) -> bool:
    """Print a row, and return whether there was an error."""
    run = subprocess.run([GRIDFOLD, "check", "--json", *files], stdout=subprocess.PIPE, check=False)
    kernels = json.loads(run.stdout)["kernels"]
    found = Counter(f"{note['severity']} {note['name']}" for k in kernels for note in k["notes"])
    findings = ", ".join(f"{count} {what}" for what, count in sorted(found.items()))
    print(f"| {name} | {len(kernels)} | {findings or 'none'} |", flush=True)
    return run.returncode != 0


def main() -> None:
    """Check each project as IR and as code objects."""
    WORK.mkdir(parents=True, exist_ok=True)
    print("| input | kernels | findings |\n| --- | --- | --- |")
    failed = check("librocrand", [LIBRARY])
    for project in (darktable, hashcat, rocprim):
        for kind, flags in KINDS.items():
            files = []
            for number, command in enumerate(project()):
                files.append(WORK / f"check-{number}")
                subprocess.run([*command, "-O3", "-w", *flags, "-o", files[-1]], check=True)
            failed |= check(f"{project.__name__}, {kind}", files)
    seconds = measure([GRIDFOLD, "check", "--sarif", "/dev/null", str(LIBRARY)]).wall_seconds
    print(f"librocrand takes {seconds:.2f} seconds.")
    sys.exit(int(failed or seconds > MAX_SECONDS))


if __name__ == "__main__":
    main()
