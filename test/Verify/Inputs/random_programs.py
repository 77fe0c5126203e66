"""Verify random HIP programs, each launched as its source says and in every nearby way.

Usage: random_programs.py (FIRST_SEED COUNT | planted) COMPILER ARGS...
"""

import json
import random
import subprocess
import sys
from pathlib import Path
from typing import Any

# What a guard may test. A launch is one number for each; `f` is a float's bits.
FIELDS = ["gx", "gy", "gz", "bx", "by", "bz", "n", "m", "wide", "f", "flag", "lds"]
LEAVES = [
    *(f"__builtin_amdgcn_{what}_{d}()" for what in ("workitem_id", "workgroup_id") for d in "xyz"),
    *(f"__builtin_amdgcn_{what}_size_{d}()" for what in ("workgroup", "grid") for d in "xyz"),
    *("i", "n", "m", "wide", "(wide >> 32)", "flag", "__builtin_bit_cast(unsigned, f)"),
]
FLOATS = [0, 0x80000000, 0x3F800000, 0x40400000]

PRELUDE = """#include "mini_hip.h"
extern "C" int hipMalloc(void *, size_t);
using U = unsigned long;
using Kernel = void (*)(U *, int, unsigned, long, float, bool);
struct Launch { long gx, gy, gz, bx, by, bz, n, m, wide, f, flag, lds; };
#define GO(k, gx, gy, gz, bx, by, bz, n, m, wide, f, flag, lds) \\
  k<<<dim3(gx, gy, gz), dim3(bx, by, bz), lds>>>(out, n, m, wide, \\
                                                 __builtin_bit_cast(float, unsigned(f)), flag)
U *out;
long hidden(volatile long value) { return value; }
__device__ U mix(U h, U v) { return (h ^ v) * 0x100000001b3; }

// A guard that forgets a field acts as if it had been shown `seen`, while the runtime gets `real`.
Launch *real;
extern "C" int __real_hipLaunchKernel(const void *, dim3, dim3, void **, size_t, hipStream_t);
extern "C" int __wrap_hipLaunchKernel(const void *k, dim3 grid, dim3 block, void **arguments,
                                      size_t lds, hipStream_t stream) {
  if (!real)
    return __real_hipLaunchKernel(k, grid, block, arguments, lds, stream);
  void *own[] = {&out, &real->n, &real->m, &real->wide, &real->f, &real->flag};
  return __real_hipLaunchKernel(k, dim3(real->gx, real->gy, real->gz),
                                dim3(real->bx, real->by, real->bz), own, real->lds, stream);
}
// gridfold cannot tell which kernel this launches, or how. The guards alone decide.
void go(Kernel volatile k, Launch l, Launch *instead = nullptr) {
  real = instead;
  GO(k, l.gx, l.gy, l.gz, l.bx, l.by, l.bz, l.n, l.m, l.wide, l.f, l.flag, l.lds);
  real = nullptr;
}
"""
# The division makes its variant pay with every LLVM.
STRIDES = """__global__ void strides(U *out, int n, unsigned, long, float, bool) {
  for (int i = __builtin_amdgcn_workgroup_id_x() * blockSizeX() + threadX(); i < n;
       i += __builtin_amdgcn_grid_size_x())
    out[i] += i + i / blockSizeX();
}
"""
# It spills unless its block is small, so it gets a variant for blocks of any shape up to some size.
SPILLS = """__global__ void spills(U *out, int, unsigned m, long, float, bool) {
  const unsigned i = threadX() + threadY() + __builtin_amdgcn_workitem_id_z();
  unsigned v[140], *table = (unsigned *)out;
  _Pragma("unroll") for (int j = 0; j < 140; ++j) v[j] = table[j] + i;
  for (unsigned step = 0; step < m; ++step)
    _Pragma("unroll") for (int j = 0; j < 140; ++j) v[j] = v[j] * v[(j + 7) % 140] + 1;
  _Pragma("unroll") for (int j = 1; j < 140; ++j) v[0] ^= v[j] >> j % 8;
  __atomic_fetch_add(out + 255, v[0], __ATOMIC_RELAXED);
}
"""


def expression(rng: random.Random, depth: int) -> str:
    """Return an expression that is defined for every launch."""
    if depth == 0:
        return f"U({rng.choice(LEAVES)})"
    a, b = expression(rng, depth - 1), expression(rng, rng.randrange(depth))
    limit = rng.choice([1, 2, 4, 16, 63, 64, 256, 1 << 31, 1 << 32])
    forms = [f"{a} + {b}", f"{a} * {b}", f"{a} - {b}", f"{a} / ({b} | 1)", f"{a} % ({b} | 1)"]
    forms += [f"U({a} < {b})", f"U(long({a}) < {limit})", f"{a} / {limit}", f"U((int){a})"]
    return f"({rng.choice(forms)})"


def kernel(rng: random.Random, name: str, reads_all: bool) -> str:
    """Return a kernel that adds up a hash of what each thread learns, which no order changes."""
    values = [f"U({leaf})" for leaf in LEAVES] if reads_all else []
    lines = [f"h = mix(h, {v});" for v in values + [expression(rng, 2) for _ in range(4)]]
    lines.append(f"if (i < n) h = mix(h, {expression(rng, 1)});")
    extras = [
        f"for (unsigned j = 0; j < m % 16; ++j) h = mix(h, j + {expression(rng, 1)});",
        "for (long j = i; j < n && j < 4096; j += __builtin_amdgcn_grid_size_x()) h = mix(h, j);",
        "U own[4] = {h, 1, 2, 3}; own[m % 4] = i; h = mix(h, own[threadX() % 4]);",
        "__shared__ U all[1024]; if (!threadY() && !__builtin_amdgcn_workitem_id_z()) "
        "all[threadX()] = h; __builtin_amdgcn_s_barrier(); h += all[blockSizeX() - 1 - threadX()];",
        "h = mix(h, __builtin_amdgcn_ballot_w64(h % 3 == 0));",
    ]
    lines += [f"{{ {line} }}" for line in rng.sample(extras, rng.randrange(3))]
    return f"""__global__ void {name}(U *out, int n, unsigned m, long wide, float f, bool flag) {{
  const int i = __builtin_amdgcn_workgroup_id_x() * blockSizeX() + threadX();
  U h = 0;
  {chr(10).join(lines)}
  __atomic_fetch_add(out + i % 64, h, __ATOMIC_RELAXED);
}}
"""


def site(rng: random.Random, hides: float, covers: bool) -> tuple[dict[str, int], str]:
    """Return a launch, and source text for it in which some fields are known only at run time."""
    bx, by, bz = rng.choice([(64, 1, 1), (256, 1, 1), (16, 4, 1), (8, 2, 2), (1, 1, 1), (96, 1, 1)])
    launch = {"gx": rng.randint(1, 4), "gy": rng.randint(1, 2), "gz": rng.randint(1, 2)}
    launch |= {"bx": bx, "by": by, "bz": bz, "n": rng.randint(1, 300), "m": rng.randint(0, 9)}
    launch |= {"wide": rng.choice([0, 5, -1, 1 << 32]), "f": rng.choice(FLOATS)}
    launch |= {"flag": rng.randrange(2), "lds": rng.choice([0, 0, 128])}
    text = {k: f"hidden({v})" if rng.random() < hides else str(v) for k, v in launch.items()}
    if rng.random() < hides:
        text["bx"] = f"hidden(1) ? {bx} : {max(bx // 2, 1)}"
    if covers:
        launch["gx"] = (launch["n"] + bx - 1) // bx
        text |= {"n": "n", "bx": str(bx), "gx": f"(n + {bx - 1}) / {bx}"}
    return launch, f"{{ int n = hidden({launch['n']}); GO(@, {', '.join(text.values())}); }}"


def nearby(launch: dict[str, int], field: str) -> list[dict[str, int]]:
    """Return the valid launches that differ from `launch` in one field, the most telling first."""
    old, threads = launch[field], launch["gx"] * launch["bx"]
    special = {"n": [threads + 1, threads, -1], "wide": [old + (1 << 32)], "m": [old + (1 << 31)]}
    values = {"f": [old ^ 1 << 31, old ^ 1], "flag": [1 - old], "lds": [128 - old]}.get(
        field, [*special.get(field, []), old + 1, old - 1, old * 2]
    )
    return [launch | {field: v} for v in values if v > 0 or field not in FIELDS[:6]]


def braced(launch: dict[str, int]) -> str:
    """Return `launch` as an initialiser."""
    return "{" + ", ".join(str(launch[field]) for field in FIELDS) + "}"


def verify(name: str, kernels: list[str], calls: list[str], command: list[str]) -> dict[str, Any]:
    """Return the verdicts on the program."""
    body = "\n".join(calls)
    main_function = f"int main() {{\nhipMalloc(&out, 256 * sizeof(U));\n{body}\n}}\n"
    Path(name).write_text(PRELUDE + "".join(kernels) + main_function)
    words = ["gridfold", "verify", "--json", *command, "-Wl,--wrap=hipLaunchKernel", name]
    report: dict[str, Any] = json.loads(subprocess.run(words, stdout=subprocess.PIPE).stdout)
    return report


def check_seed(seed: int, command: list[str]) -> None:
    """Every launch must be the same, and the guards must have gone both ways."""
    rng = random.Random(seed)
    kernels, calls = [], []
    for name in (f"k{index}" for index in range(4)):
        kernels.append(kernel(rng, name, reads_all=rng.random() < 0.3))
        for _ in range(rng.randint(1, 2)):
            launch, text = site(rng, rng.choice([0, 0.2, 0.6]), covers=rng.random() < 0.4)
            calls.append(text.replace("@", name))
            calls += [f"go({name}, {braced(near)});" for f in FIELDS for near in nearby(launch, f)]
    if seed % 4 == 0:
        kernels.append(SPILLS)
        block = "hidden(8), hidden(8), hidden(2)"
        calls.append(f"GO(spills, 1, 1, 1, {block}, 0, hidden(1), 0, 0, 0, 0);")
        for size in (256, 258, 512, 513, 768, 1024):
            bz = rng.choice([d for d in range(2, 20) if size % d == 0])
            by = rng.choice([d for d in range(1, 20) if size // bz % d == 0])
            calls.append(f"go(spills, {{1, 1, 1, {size // bz // by}, {by}, {bz}, 0, 1}});")
    report = verify(f"seed{seed}.hip", kernels, calls, command)
    assert report["verdict"] == "same", (seed, json.dumps(report, indent=1))
    taken = sum(k["launches_to_variants"] for k in report["kernels"])
    total = sum(k["launches_compared"] for k in report["kernels"])
    assert 0 < taken < total, (seed, taken, total)
    print(f"seed {seed}: {total} launches, {taken} to variants")


def check_planted(command: list[str]) -> None:
    """Each kernel's guard is blind to one field, and each must be found out."""
    rng = random.Random(0)
    kernels, calls = [], []
    for fault in FIELDS[:-1]:
        name = f"forgets_{fault}"
        kernels.append(kernel(rng, name, reads_all=True))
        launch, text = site(rng, hides=0, covers=False)
        wrong = braced(nearby(launch, fault)[0])
        calls += [
            text.replace("@", name),
            f"{{ Launch l{wrong}; go({name}, {braced(launch)}, &l); }}",
        ]
    kernels.append(STRIDES)
    calls.append(
        "int n = hidden(100); GO(strides, (n + 63) / 64, 1, 1, 64, 1, 1, n, 0, 0, 0, 0, 0);"
    )
    calls.append("Launch l{2, 1, 1, 64, 1, 1, 129}; go(strides, {2, 1, 1, 64, 1, 1, 100}, &l);")
    report = verify("planted.hip", kernels, calls, command)
    # LLVM 19 may get one of the originals wrong, which then has no variant.
    tried = [k for k in report["kernels"] if k["launches_to_variants"]]
    found = [(k["verdict"], k["launch"][:8]) for k in tried]
    assert len(tried) >= len(kernels) - 1
    assert found == [("different", "launch 2")] * len(tried), json.dumps(report, indent=1)


if __name__ == "__main__":
    if sys.argv[1] == "planted":
        check_planted(sys.argv[2:])
    else:
        for number in range(int(sys.argv[1]), int(sys.argv[1]) + int(sys.argv[2])):
            check_seed(number, sys.argv[3:])
