"""Compile kernels of many sizes for one processor, and compare our occupancy with llc's."""

import itertools
import re
import subprocess
import sys

from utils.toolchain import compare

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
