"""Check a run on the stand-in runtime against the binary and the report.

Usage: check_launches.py PROGRAM REPORT < LOG. Every registered name must be in every
architecture, and every launch must satisfy what the back end recorded of its kernel, and the
guard in the report. Before a launch the program may print `arguments A B ...`, as bits.
"""

import json
import re
import sys
from collections import Counter
from pathlib import Path

from utils.toolchain import compare

program, report = sys.argv[1:]
built = [row["after"] for row in compare(program, program)]
processors = {kernel["processor"] for kernel in built}
rows = json.loads(Path(report).read_text())["kernels"]
counts = Counter()


def check_launch(name, grid, block, arguments):
    for kernel in (k for k in built if k["name"] == name):
        assert kernel["required_shape"] in ([], block), (name, block)
    if ".gridfold." not in name:
        return "original"
    slot = name.rsplit(".", 1)[1]
    original = name.split(".")[0]
    guards = [
        r["guard"]
        for r in rows
        if r["name"].startswith(original)
        and "guard" in r
        and re.search(rf"\.gridfold\.(\d+\.)?{slot}$", r["name"])
    ]
    assert guards, name
    for guard in guards:
        for value, (low, high) in zip(grid + block, guard["grid"] + guard["block"], strict=True):
            assert low <= value <= high, (name, grid, block)
        for fact in guard["arguments"] if arguments else []:
            assert fact["min"] <= arguments[fact["index"]] <= fact["max"], (name, arguments)
    return "variant"


arguments = []
for line in sys.stdin:
    kind, *words = line.split()
    if kind == "register":
        assert {k["processor"] for k in built if k["name"] == words[0]} == processors, words
    elif kind == "arguments":
        arguments = [int(word) for word in words]
    elif kind == "launch":
        grid, block = ([int(n) for n in word.split("=")[1].split(",")] for word in words[2:])
        counts[check_launch(words[0], grid, block, arguments)] += 1
        arguments = []
print(f"{counts['variant']} to variants, {counts['original']} to originals")
