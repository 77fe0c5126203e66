"""Check preloaded.hip's report, and its runs on a GPU that preloads and on one that does not."""

import json
import sys
from pathlib import Path

report, preloading, loading = (json.loads(Path(name).read_text()) for name in sys.argv[1:])
with_it, without = (run["kernels"][0]["executed"] for run in (preloading, loading))
assert all(kernel["launches_to_variants"] == 1 for kernel in preloading["kernels"])
# Only the store is left.
assert (
    with_it["after"]["memory"] == 1 < min(with_it["before"]["memory"], without["after"]["memory"])
)
# The code for older firmware is no part of the figures.
rows = {(row["name"], row["processor"]): row["after"] for row in report["kernels"]}
variant = rows["few.gridfold.1", "gfx942"]
assert variant["instructions"] == variant["cost"] == with_it["after"]["total"], variant
