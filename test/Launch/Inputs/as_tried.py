"""Check that the originals in a report's output are those against which the variants were tried."""

import json
import sys
from pathlib import Path

rows = json.loads(Path(sys.argv[1]).read_text())["kernels"]
output = {row["name"]: row["after"] for row in rows if row["figures"] == "output"}
variants = [row for row in rows if ".gridfold." in row["name"]]
assert variants
for row in variants:
    original = output[row["name"].split(".gridfold.")[0]]
    for figure in ("instructions", "vgprs", "sgprs"):
        assert row["before"][figure] == original[figure], (row["name"], figure)
