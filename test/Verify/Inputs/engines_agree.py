"""engines_agree.py FIRST LAST KERNELS COMPILER ARGS...

Runs the random program of each seed from FIRST to LAST in both engines, and compares its hashes.
"""

import subprocess
import sys
from pathlib import Path

first, last, kernels, *compiler = sys.argv[1:]
generator = Path(__file__).with_name("random_arithmetic.py")


def hashes(*engine: str) -> list[str]:
    flags = ["-ffp-contract=off", "-fwrapv", "-w", "random.hip"]
    command = ["gridfold", "verify", *engine, "--skip", "*", *compiler, *flags]
    lines = subprocess.check_output(command, text=True).splitlines()
    return [line for line in lines if "hash" in line]


for seed in range(int(first), int(last) + 1):
    source = subprocess.check_output([sys.executable, generator, str(seed), kernels])
    Path("random.hip").write_bytes(source)
    as_ir, as_machine_code = hashes(), hashes("--machine")
    assert as_ir and as_ir == as_machine_code, (seed, as_ir, as_machine_code)
