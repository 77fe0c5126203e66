"""Compile kernels of many sizes for one processor, and compare our occupancy with llc's."""

import itertools
import json
import re
import subprocess
import sys

from utils.toolchain import GRIDFOLD, compare

cpu, output = sys.argv[1:]
module = ['target triple = "amdgcn-amd-amdhsa"']
cases = itertools.product((64, 192, 256, 512), (3, 40, 70, 127), (5, 90), (4, 9000, 40000))
for n, (block, vgpr, sgpr, lds) in enumerate(cases):
    module.append(f"""@lds{n} = addrspace(3) global [{lds} x i8] poison
define amdgpu_kernel void @k{n}() "amdgpu-flat-work-group-size"="{block},{block}" {{
  call void asm sideeffect "", "~{{v{vgpr}}},~{{s{sgpr}}}"()
  store volatile i8 0, ptr addrspace(3) @lds{n}
  ret void
}}""")
llc = ["llc", f"-mcpu={cpu}", "-filetype=obj", "-pass-remarks-analysis=kernel-resource-usage"]
run = subprocess.run(
    [*llc, "-o", output], input="\n".join(module), text=True, capture_output=True, check=True
)
theirs = [int(n) for n in re.findall(r"Occupancy \[waves/SIMD\]: (\d+)", run.stderr)]
for row, expected in zip(compare(output, output), theirs, strict=True):
    assert row["after"]["occupancy"] == expected, (row["after"], expected)

# The back end warns about a clobbered register exactly if it lies beyond the budget.
blocks = (64, 256, 320, 512, 768, 1024)


def clobbering(registers):
    return "\n".join(
        [module[0]]
        + [
            f"""define amdgpu_kernel void @k{block}() "amdgpu-agpr-alloc"="0"
"amdgpu-flat-work-group-size"="1,{block}" {{
  call void asm sideeffect "s_nop 0", "~{{v{register}}}"()
  ret void
}}"""
            for block, register in registers.items()
        ]
    )


def reserved(registers):
    result = subprocess.run(
        [*llc, "-o", output], input=clobbering(registers), text=True, capture_output=True
    )
    return [int(n) for n in re.findall(r"reserved registers: v(\d+)", result.stderr)]


assert reserved(dict.fromkeys(blocks, 0)) == []
rows = json.loads(subprocess.check_output([GRIDFOLD, "check", "--json", output]))["kernels"]
budgets = {int(row["name"][1:]): row["vgpr_budget"] for row in rows}
# A clobber can name only so many VGPRs.
named = 256
# gfx908 keeps the last register of its budget for copies between AGPRs.
kept = 1 if cpu == "gfx908" else 0
assert reserved({b: min(n, named) - 1 - kept for b, n in budgets.items()}) == [], budgets
beyond = {b: n for b, n in budgets.items() if n < named}
assert beyond and reserved(beyond) == list(beyond.values()), budgets
