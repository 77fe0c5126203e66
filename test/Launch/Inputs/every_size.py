"""every_size.py REPORT RUN...: holds what `cc` estimated against what `verify` counted."""

import json
import sys
from pathlib import Path

report, *runs = (json.loads(Path(name).read_text()) for name in sys.argv[1:])
for run in runs:
    kernels = {kernel["name"]: kernel for kernel in run["kernels"]}
    assert kernels["bytes"]["launches_to_variants"] == 1
    for kernel in kernels.values():
        assert kernel["operations_after"] <= kernel["operations_before"], kernel
estimates = {row["name"]: row["before"] for row in report["kernels"]}
estimate = estimates["divides"]
assert estimate["cost"] <= 1.1 * kernels["divides"]["operations_before"], estimate
assert estimate["cost"] < 0.6 * estimate["instructions"], estimate
estimate = estimates["triangle"]
assert 0.8 < estimate["cost"] / kernels["triangle"]["operations_before"] < 1.25, estimate
estimate = estimates["band"]
assert max(estimate["large_costs"]) > 0.8 * kernels["band"]["operations_before"], estimate
estimate = estimates["lists"]
assert estimate["idle_cost"] < 1.1 * kernels["lists"]["operations_before"], estimate
estimate = estimates["blend"]
assert estimate["idle_cost"] > 0.8 * kernels["blend"]["operations_before"], estimate
