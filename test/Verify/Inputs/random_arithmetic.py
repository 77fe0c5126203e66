"""Prints a HIP program of random kernels: random_arithmetic.py SEED KERNELS.

Each kernel computes with every type, on values that differ between lanes and on values that do
not, through branches, loops, calls, LDS and private arrays. The program prints a hash of what
each one stored. Nothing in it is undefined, or may be rounded in more than one way.
"""

import random
import sys

INTEGERS = ["u8", "i8", "u16", "i16", "u32", "i32", "u64", "i64"]
FLOATS = ["f16", "f32", "f64"]
PAIRS = {"u16x2": "u16", "i16x2": "i16", "f16x2": "f16", "f32x2": "f32"}
PRELUDE = """#include "mini_hip.h"
extern "C" int hipMalloc(void *, size_t);
using u8 = unsigned char; using u16 = unsigned short; using u32 = unsigned;
using i8 = signed char; using i16 = short; using i32 = int;
using u64 = unsigned long; using i64 = long;
using f16 = _Float16; using f32 = float; using f64 = double;
#define PAIR(T) using T##x2 = T __attribute__((ext_vector_type(2)));
PAIR(u16) PAIR(i16) PAIR(f16) PAIR(f32)
#define E(name) __builtin_elementwise_##name
#define SYNC __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup"), __builtin_amdgcn_s_barrier(), \\
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup")
template <class T> __device__ T bits(u64 x) { T t; __builtin_memcpy(&t, &x, sizeof t); return t; }
// The sign of a NaN is open, and so is that of the lesser of two zeros.
template <class T> __device__ u64 hashed(T t) {
  u64 x = 0;
  __builtin_memcpy(&x, &t, sizeof t);
  return t != t ? 1 : x;
}
template <class T> __device__ T noZero(T x) { return x != x || x == 0 ? T(1) : x; }
template <class T> __device__ T tame(T x) { return x > -100 && x < 100 ? x : T(7); }
template <class T> __device__ T divisor(T x) { return x == 0 || x == T(-1) ? T(3) : x; }
template <class T> __device__ NOINLINE T called(T *p, T x) { return p[1] = p[0] < x ? x : p[0]; }
"""
MAIN = """
int main() {
  u64 *in, *out, state = 1;
  hipMalloc(&in, 8 * 512), hipMalloc(&out, 8 * 512);
  for (auto kernel : {%s}) {
    for (int i = 0; i < 512; ++i) {
      state = state * 6364136223846793005 + 1442695040888963407;
      u64 any = state ^ state >> 29;
      in[i] = (u64[]){any, any, any, any %% 40, -(any %% 40), any << 48, any >> 44 << 12,
                      u64(1) << any %% 64}[state >> 61];
      out[i] = 0;
    }
    kernel<<<2, 100>>>(in, out);
    u64 hash = 0;
    for (int i = 0; i < 512; ++i) hash = hash * 1099511628211 + out[i];
    printf("hash %%016lx\\n", hash);
  }
}
"""


class Kernel:
    def __init__(self, chance):
        self.chance = chance
        self.lines = []
        self.values = {kind: [] for kind in [*INTEGERS, *FLOATS, *PAIRS]}
        # A kernel of uniform values is compiled to scalar instructions.
        self.uniform = chance.choice([0, 0.3, 1])

    def define(self, kind, expression):
        name = f"v{len(self.lines)}"
        self.lines.append(f"{kind} {name} = {expression};")
        self.values[kind].append(name)
        for part in [f"{name}.x", f"{name}.y"] if kind in PAIRS else [name]:
            if self.chance.random() < 0.7:
                self.lines.append(f"hash = hash * 31 + hashed({part});")
        return name

    def value(self, kind):
        pick = self.chance
        if self.values[kind] and pick.random() < 0.6:
            return pick.choice(self.values[kind][-6:])
        if pick.random() < 0.3:
            return f"{kind}({pick.choice([0, 1, 2, 4, -1, 8, 24, 255, 1000, -77, 32767])})"
        place = pick.randrange(256)
        index = place if pick.random() < self.uniform else f"id + {place}"
        if kind in FLOATS and pick.random() < 0.6:
            return self.define(kind, f"{kind}(i16(in[{index}])) / 64")
        return self.define(kind, f"bits<{kind}>(in[{index}])")

    def test(self):
        kind = self.chance.choice(INTEGERS + FLOATS)
        operator = self.chance.choice(["<", "<=", ">", ">=", "==", "!="])
        return f"{self.chance.choice(['', '!'])}({self.value(kind)} {operator} {self.value(kind)})"

    def integer(self, kind, a, b, c):
        width = int(kind[1:])
        count, fixed = f"(u32({b}) % {width})", self.chance.randrange(width)
        unsigned, wide = f"u{width}", "__int128" if kind[0] == "i" else "unsigned __int128"
        return [
            *(f"{a} {operator} {b}" for operator in "+-*&|^"),
            *(f"{a} {operator} divisor({b})" for operator in "/%"),
            *(f"{a} {operator} {n}" for operator in [">>", "<<"] for n in [count, fixed]),
            *(f"E({name})({a}, {b})" for name in ["min", "max", "add_sat", "sub_sat"]),
            *(f"E({x})(E({y})({a}, {b}), {c})" for x, y in [("min", "min"), ("max", "min")]),
            *(f"__builtin_{name}g({unsigned}({a}), {width})" for name in ["clz", "ctz"]),
            f"__builtin_popcountg({unsigned}({a}))",
            f"__builtin_bitreverse{width}({a})",
            f"__builtin_rotateleft{width}({a}, {b})",
            f"__builtin_bswap64({a}) >> {64 - width}",
            f"{a} * {b} + {c}",
            f"({a} & {b}) | (~{a} & {c})",
            f"({a} << {fixed}) + {b}",
            f"{a} >> {fixed} & 31",
            f"{a} / {self.chance.choice([3, 7, 10, 16])}",
            f"({a} & 0xffffff) * ({b} & 0xffff) + {c}",
            f"({wide}){a} * {b} >> {width}",
            f"{a} < 0 ? -{a} : {a}",
            f"{a} + {self.test()}",
        ]

    def floating(self, kind, a, b, c):
        suffix = {"f16": "f16", "f32": "f", "f64": ""}[kind]
        return [
            *(f"{a} {operator} {b}" for operator in "+-*"),
            # The division and the root of halves go through approximate instructions.
            *([f"{a} / {b}", f"E(sqrt)({a})"] * 2 if kind != "f16" else []),
            *(f"E({name})({a})" for name in ["floor", "ceil", "trunc", "rint", "round", "abs"]),
            *(f"E({name})(noZero({a}), noZero({b}))" for name in ["min", "max"]),
            f"E(fma)({a}, -{b}, {c})",
            f"E(fma)(E(abs)({a}), {b}, {kind}({self.value('f16')}))",
            f"E(copysign)({a}, noZero({b}))",
            f"__builtin_ldexp{suffix}({a}, {self.value('i8')})",
            f"__builtin_isfpclass({a}, {self.chance.randrange(256) * 4})",
            f"({a} + {b}) * 2",
        ]

    def pair(self, kind, a, b, c):
        element = PAIRS[kind]
        common = [
            *(f"{a} {operator} {b}" for operator in "+-*"),
            f"{kind}({a}).yx - {b}",
            f"{kind}{{{self.value(element)}, {kind}({a}).x}} * {kind}({b}).yy",
        ]
        if element in FLOATS:
            return [*common, f"E(fma)({a}, -{b}, {c})", f"-{a} * {b}"]
        names = ["min", "max", "add_sat", "sub_sat"]
        return [*common, f"{a} >> ({b} & 15)", *(f"E({name})({a}, {b})" for name in names)]

    def memory(self, kind, a, b, c):
        n, index = len(self.lines), self.value("u32")
        step = self.chance.choice([1, 2, 64])
        statements, result = self.chance.choice(
            [
                (f"{kind} t{n}[{size}]; for (auto &x : t{n}) x = {a}; t{n}[{index} % 7] = {b};", r)
                for size, r in [(8, f"t{n}[id % 8]"), (70, f"t{n}[id % 9]")]
            ]
            + [
                (f"{kind} t{n}[2] = {{{a}}};", f"called(t{n}, {b}), t{n}[1]"),
                (
                    f"__shared__ {kind} t{n}[200]; t{n}[lane] = {a}; t{n}[lane + 100] = {b}; SYNC;",
                    f"{self.test()} ? t{n}[99 - lane] : t{n}[99 - lane + {step}]",
                ),
                (
                    f"{kind} t{n} = {a}; for (u32 i = {index} % 5; i != 0; --i) "
                    f"if ({self.test()}) t{n} += {b}; else if (t{n} < {c}) break;",
                    f"t{n}",
                ),
            ]
        )
        self.lines.append(statements)
        return [result]

    def atomic(self):
        kind = self.chance.choice(["u32", "i32", "u64", "i64"])
        operation = self.chance.choice(["add", "sub", "min", "max", "or", "xor", "and"])
        n, value = len(self.lines), self.value(kind)
        update = f"__atomic_fetch_{operation}(%s + lane %% 3, {value}, __ATOMIC_RELAXED);"
        self.lines.append(update % f"({kind} *)(out + 256)")
        self.lines.append(f"__shared__ {kind} t{n}[100]; t{n}[lane] = lane; SYNC;")
        self.lines.append(update % f"t{n}" + "SYNC;")
        self.define(kind, f"t{n}[lane % 3]")

    def step(self):
        kind = self.chance.choice(list(self.values))
        operands = [self.value(kind) for _ in range(3)]
        if kind in PAIRS:
            choices = self.pair(kind, *operands)
        elif self.chance.random() < 0.1:
            choices = self.memory(kind, *operands)
        elif self.chance.random() < 0.2:
            other = self.chance.choice(INTEGERS + FLOATS)
            value = self.value(other)
            if other in FLOATS and kind in INTEGERS:
                value = f"E(abs)(tame({value}))" if kind[0] == "u" else f"tame({value})"
            # The back end rounds twice on the way from 64 bits to a half.
            if kind == "f16" and other.endswith("64"):
                value = f"i16({self.value('i32')})"
            choices = [value, f"{self.test()} ? {operands[0]} : {operands[1]}"]
        else:
            choices = (self.floating if kind in FLOATS else self.integer)(kind, *operands)
        self.define(kind, f"{kind}(({self.chance.choice(choices)}))")

    def text(self, name):
        for _ in range(25):
            self.step()
        self.atomic()
        return (
            f"__global__ void {name}(const u64 *__restrict in, u64 *__restrict out) {{\n"
            "u32 lane = threadX(), id = __builtin_amdgcn_workgroup_id_x() * 100 + lane;\n"
            "u64 hash = 0;\n" + "\n".join(self.lines) + "\nout[id] = hash;\n}\n"
        )


def main():
    seed, count = map(int, sys.argv[1:])
    names = [f"k{number}" for number in range(count)]
    kernels = [Kernel(random.Random(f"{seed} {name}")).text(name) for name in names]
    print("#include <initializer_list>\n" + PRELUDE + "".join(kernels) + MAIN % ", ".join(names))


main()
