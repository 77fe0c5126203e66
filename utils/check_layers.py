"""Check that each folder includes only what lib/CMakeLists.txt lets it use."""

import re
import sys

from utils.toolchain import ROOT


def main() -> None:
    """Print each include that goes against the layers, and exit with 1 if there is any."""
    allowed: dict[str, set[str]] = {}
    table = (ROOT / "lib" / "CMakeLists.txt").read_text()
    for name, uses in re.findall(r"^gridfold_component\((\w+)(?: USES ([\w ]+))?\)", table, re.M):
        allowed[name] = {name}.union(*(allowed[used] for used in uses.split()))
    faults = [
        f"{path.relative_to(ROOT)}: {name} may not use {used}"
        for name in allowed
        for folder in (ROOT / "lib" / name, ROOT / "include" / "gridfold" / name)
        for path in folder.rglob("*.*")
        for used in re.findall(r'#include "gridfold/(\w+)/', path.read_text())
        if used not in allowed[name]
    ]
    sys.exit("\n".join(faults) or 0)


if __name__ == "__main__":
    main()
