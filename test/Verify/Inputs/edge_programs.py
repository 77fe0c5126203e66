"""Compare the machine code of random programs with and without gridfold, bit for bit.

GRIDFOLD_BUILD names the build to test. Each kernel that fails is left in a program of its own,
beside the whole program, with the command that checks it in its first line.
"""

import argparse
import json
import os
import random
import re
import shlex
import subprocess
import sys
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from itertools import count, islice
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).resolve().parents[3]))
import edge_kernels  # noqa: E402
import wide_kernels  # noqa: E402
from edge_kernels import KINDS, Kernel  # noqa: E402

from utils import toolchain  # noqa: E402

COLUMNS = ["kernels", "took a variant", "same", "different", "other NaN", "undecided"]
GPUS = ["gfx90a", "gfx90a", "gfx906", "gfx942", "gfx1030", "gfx1100", "gfx1201"]
FLUSH = "-fgpu-flush-denormals-to-zero"
# Each program draws one choice from each row.
SETTINGS = [
    ["-O3", "-O3", "-O2"],
    ["", "", "", "-ffp-contract=on", "-ffp-contract=off", "-ffp-contract=fast"],
    ["", "", "", FLUSH],
    ["", "", "", "", "", "-fgpu-rdc"],
]


def command(seed: int, options: argparse.Namespace) -> list[str]:
    """Return the command that checks a program of `seed`, without the file's name."""
    rng = random.Random(f"settings {seed}")
    flags = [flag for row in SETTINGS if (flag := rng.choice(row))] + shlex.split(options.flags)
    hip = toolchain.hip_flags(options.gpu or rng.choice(GPUS))
    if FLUSH in flags:
        hip = [flag.replace("daz_opt_off", "daz_opt_on") for flag in hip]
    # A wide launch runs whole, but for every third seed.
    groups = 2 if not options.wide else 7 if seed % 3 == 2 else 1 << 20
    verify = f"verify --machine --json --min-gain 0 --max-groups {groups}".split()
    headers = ["-nogpuinc", f"-I{toolchain.ROOT / 'test' / 'Inputs'}"]
    return [
        "env",
        "GRIDFOLD_COMPUTE_UNITS=1",
        toolchain.GRIDFOLD,
        *verify,
        toolchain.CLANGXX,
        *hip,
        *headers,
        "-w",
        *flags,
    ]


def is_other_nan(why: str) -> bool:
    """Whether both builds wrote a NaN, as they may where an operation meets two of them."""
    words = re.search(r"stock wrote (0x\w+) and gridfold (0x\w+)", why)
    stock, ours = (int(word, 16) for word in words.groups()) if words else (0, 0)
    # The sign and the quiet NaN of a half, and of a float or a double's upper word.
    kinds = [(1 << 15, 0x7E00), (1 << 31, 0x7FC00000)]
    return any(stock ^ ours == sign and stock & nan == nan for sign, nan in kinds)


def judge(row: dict[str, Any]) -> tuple[str, str]:
    """Return a kernel's verdict and the reason."""
    if row.get("launches_within_tolerance"):
        return "different", "it needed the tolerance"
    why = row.get("why", "")
    if is_other_nan(why):
        return "other NaN", why
    # `verify` is undecided about a difference if it suspects rounding or a division by zero.
    if row["verdict"] == "refused" or "stock wrote" in why or "divides by zero" in why:
        return "different", why
    return row["verdict"], why


def check(seed: int, options: argparse.Namespace) -> list[tuple[str, str]]:
    """Check one program, and return the kind of kernel and the column of each thing to count."""
    words = command(seed, options)
    program = wide_kernels.program if options.wide else edge_kernels.program

    def write(name: str, kernels: list[Kernel]) -> Path:
        path = options.keep / f"{name}.hip"
        path.write_text(f"// {shlex.join([*words, str(path)])}\n{program(seed, kernels)}")
        return path

    every = (
        (wide_kernels.WideKernel if options.wide else Kernel)(seed, number) for number in count()
    )
    kernels = list(islice((k for k in every if options.kind in (None, k.kind)), options.kernels))
    whole = write(f"seed{seed}", kernels)
    run = subprocess.run([*words, whole], capture_output=True, text=True)
    report = json.loads(run.stdout or '{"kernels": []}')
    rows = {row["demangled"].partition("(")[0]: row for row in report["kernels"]}
    if len(rows) != options.kernels:
        print(f"{whole}: not every kernel ran. {report.get('why_undecided', '')}\n{run.stderr}")
        return [("programs", "broken")]
    counts = []
    for kernel in kernels:
        verdict, why = judge(rows[kernel.name])
        kind = kernel.name.partition("_")[0]
        counts += [(kind, "kernels"), (kind, verdict)]
        wanted = r"\.1\d\d$" if options.wide else r"\.gridfold\."
        if any(re.search(wanted, taken["name"]) for taken in rows[kernel.name]["taken"]):
            counts.append((kind, "took a variant"))
        if verdict != "same":
            print(f"{write(f'seed{seed}_{kernel.name}', [kernel])}: {verdict}: {why}", flush=True)
    if all(column not in ("different", "undecided") for _, column in counts):
        whole.unlink()
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("first", type=int, help="the first seed")
    parser.add_argument("count", type=int, help="the number of programs")
    parser.add_argument("--kernels", type=int, default=100, help="in each program")
    parser.add_argument("--kind", choices=sorted(set(KINDS)), help="only kernels of this kind")
    parser.add_argument("--wide", action="store_true", help="make and count wide variants")
    parser.add_argument("--flags", default="", help="for the compiler, as in --flags='-O1 -g'")
    parser.add_argument("--gpu", help="by default, the seed picks one")
    parser.add_argument("--keep", type=Path, default=Path("edges"), help="the folder for failures")
    parser.add_argument("-j", type=int, default=1, help="programs to check at once")
    options = parser.parse_args()
    options.keep.mkdir(parents=True, exist_ok=True)

    table: dict[str, Counter[str]] = defaultdict(Counter)
    with ThreadPoolExecutor(options.j) as pool:
        seeds = range(options.first, options.first + options.count)
        for counts in pool.map(lambda seed: check(seed, options), seeds):
            for kind, column in counts:
                table[kind][column] += 1
    broken = table.pop("programs", Counter())["broken"]
    total = sum(table.values(), Counter())
    print(f"{'':10}", *COLUMNS, sep="  ")
    for kind, row in [*sorted(table.items()), ("total", total)]:
        print(f"{kind:10}", *(f"{row[column]:{len(column)}}" for column in COLUMNS), sep="  ")
    print(f"{1000 * sum(os.times()[:4]) / max(total['kernels'], 1):.0f} ms of CPU for each kernel")
    faults = {
        f"{broken} programs did not run": broken,
        f"{total['different']} kernels differ": total["different"],
        "too many NaNs differ": total["other NaN"] > 1 + 0.002 * total["kernels"],
        "too few kernels took a variant": total["took a variant"]
        <= (0.2 if options.wide else 0.5) * total["kernels"],
        "too many kernels are undecided": total["undecided"] > 0.02 * total["kernels"],
    }
    if any(faults.values()):
        sys.exit("Failed: " + "; ".join(fault for fault, found in faults.items() if found))


if __name__ == "__main__":
    main()
