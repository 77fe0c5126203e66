"""Print a line for each kernel of a report from `cc` or from `verify --machine`, for FileCheck."""

import json
import sys

for kernel in json.load(sys.stdin)["kernels"]:
    name = kernel["demangled"].removeprefix("void ").partition("(")[0].partition(".")[0]
    if "executed" in kernel:
        before, after = kernel["executed"]["before"], kernel["executed"]["after"]
        taken = {each["name"].rpartition(".")[2] for each in kernel["taken"]}
        kinds = sorted(
            {"wide" if len(t) == 3 else "plain" if t.isdigit() else "original" for t in taken}
        )
        gain = "loses" if after["total"] > 1.01 * before["total"] else "holds"
        if all(2 * after[kind] < before[kind] for kind in ("total", "memory")):
            gain = "halves"
        print(f"{name}: {kernel['verdict']}, {' and '.join(kinds)}, {gain}")
    elif "wide" in kernel:
        print(
            "{}: {factor} in a thread, {blocks} in a block of {threads}".format(
                name, **kernel["wide"]
            )
        )
    elif "why_not_wide" in kernel:
        print(f"{name}: {kernel['why_not_wide']}")
