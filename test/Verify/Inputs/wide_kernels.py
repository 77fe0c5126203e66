"""Random HIP programs of kernels that can get wide variants.

Each puts the arithmetic of edge_kernels.py into a frame that gives every thread its own elements.
Sizes are often ragged, pointers are often shifted, and two parameters may name one buffer. The only
order that matters between threads is that within a wave, or that which a barrier gives.
"""

import random
from functools import cached_property

import edge_kernels
from edge_kernels import HALF, Kernel

# The elements in each half of a table, and in each output. No index comes near its end.
ROOM = 1 << 19
MARGIN = 4096
LINES = [(256, 1), (256, 1), (256, 1), (128, 1), (64, 1), (32, 1), (512, 1), (192, 1)]
PLANES = [(16, 16), (16, 16), (32, 8), (64, 4), (256, 1), (8, 8), (128, 2)]
FRAMES = ["bounds", "bounds", "stride", "row", "plane", "interior", "divided", "shared"]

# A fault is planted between the guard and the runtime, in each launch that the guard reshaped.
SUPPORT = f"""
#define BLOCK(d) __builtin_amdgcn_workgroup_id_##d()
#define GRID_X (__builtin_amdgcn_grid_size_x() / blockSizeX())
#define BARRIER __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup"), \\
    __builtin_amdgcn_s_barrier(), __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup")
template <class T, size_t N> T *spread(const T (&values)[N]) {{
  static T all[{2 * ROOM}];
  for (int i = 0; i < {2 * ROOM}; ++i)
    all[i] = values[i / {ROOM} * {HALF} + (i + i / 1021) % {HALF}];
  return upload(all) + {MARGIN};
}}
using Two = i32 __attribute__((ext_vector_type(2)));
dim3 askedGrid;
int parameters;
#if defined(PLANT_IN_GUARD) || defined(PLANT_IN_TAIL)
extern "C" int __real_hipLaunchKernel(const void *, dim3, dim3, void **, size_t, hipStream_t);
extern "C" int __wrap_hipLaunchKernel(const void *k, dim3 grid, dim3 block, void **arguments,
                                      size_t bytes, hipStream_t stream) {{
  unsigned fewer = askedGrid.x - 1;
#ifdef PLANT_IN_GUARD
  if (askedGrid.x % grid.x) --grid.x;
#else
  if (askedGrid.x % grid.x) arguments[parameters] = &fewer;
#endif
  return __real_hipLaunchKernel(k, grid, block, arguments, bytes, stream);
}}
#endif
"""


class WideKernel(Kernel):
    """In every frame, `slot` is the thread's element. `x` and `column` are parts of it."""

    def __init__(self, seed: int, number: int) -> None:
        rng = random.Random(f"frame {seed} {number}")
        self.frame = rng.choice(FRAMES)
        self.index = rng.choice(["i32", "i32", "i32", "u32", "i64", "u64"])
        self.unit = rng.choice([16, 16, 16, 4, 1])
        self.shift = rng.choice([0] * 7 + [1, 2, 4])
        self.shape = rng.choice(PLANES if self.frame in ("plane", "interior") else LINES)
        super().__init__(seed, number)
        self.name = f"{self.frame}_{self.name}"

    def load(self, kind: str, tame: bool, index: str = "slot") -> str:
        shifted = f"{kind}s + hidden({self.rng.choice([0, 0, self.shift])})"
        self.parameters[f"const {kind} *{kind}s"] = lambda: shifted
        if index == "slot" and self.rng.random() < 0.4:
            step = self.rng.choice(["- 1", "+ 1", "+ 2", "+ w", "- w"])
            index = self.one(
                f"slot {step}",
                f"slot {step}",
                "column",
                "slot / 16",
                "slot ^ 1",
                "n - 1 - slot",
                "2 * slot + 1",
                "slot - column + (column + 1 < w ? column + 1 : w - 1)",
                "column == 0 ? slot + w - 1 : slot - 1",
                "slot - column + E(max)(i32(column) - 2, 0)",
                "BLOCK(x)",
                "slot & (w - 1)",
                "slot & -w",
                "slot >> h % 8",
                "slot ^ w",
                "i32(2 * slot - w) >> 1",
                "i32(i64(slot) / w) * w + i32(i64(slot) % w)",
                "slot - column + __builtin_abs(i32(column) - 3)",
                "E(min)(Two{i32(column), i32(slot)} + 1, Two{i32(w), i32(n)}).y - Two{i32(x), 1}.y",
            )
        elif index == "slot" and self.rng.random() < 0.15:
            return self.sweep(kind, f"({kind}s + {ROOM * tame})")
        return f"({kind}s + {ROOM * tame})[i64({'i32' if self.index == 'u32' else ''}({index}))]"

    def sweep(self, kind: str, table: str) -> str:
        """Return the sum of a stencil with one of several kinds of edge, made fit to divide by."""
        reach = self.rng.choice(["i32(h % 4)", "i32(h % 4)", "i32(h % 32)", "5"])
        term = self.rng.choice(
            [
                "if (at + j >= 0 && at + j < end) sum += t[i32(slot) + j];",
                "if (u32(slot) + j < u32(n)) sum += t[u32(slot) + j];",
                "sum += t[i32(slot) - at + E(min)(E(max)(at + j, 0), end - 1)];",
                "sum += t[i32(slot) - at + __builtin_abs(at + j)];",
                "if (t[i32(slot) + j] != 1 && u32(slot) >= r) sum += t[u32(slot) - r];",
                "if (t[i32(slot) + j] != 1 && i32(slot) - r >= 0) sum += t[i32(slot) - r];",
            ]
        )
        return (
            f"[&] {{ const {kind} *t = {table}; i32 at = column, end = w, r = {reach}; "
            f"{kind} sum = 0; for (i32 j = -r; j <= r; ++j) {term} "
            f"return sum > 0 ? sum : {kind}(1); }}()"
        )

    def store(self, kind: str, value: str, place: int) -> None:
        at = f"(({kind} *)(out + {ROOM * place}))"
        again = f"(({kind} *)(again + {ROOM * place}))"
        # The two threads of a pair always run together, and `again` is the same buffer as `out`.
        pair = "slot + 1 - 2 * (threadX() & 1)"
        forms = [f"{at}[slot] = {value};"] * 6
        forms += [f"{kind} r{place} = {value}; if (r{place} > 0) {at}[slot] = r{place};"]
        forms += [f"{at}[slot] = {value}; {at}[slot + {ROOM // 2}] = {again}[slot];"]
        forms += [f"if (column > 2) {at}[slot] = {value};"]
        if self.frame == "bounds" and self.shape[0] >= 64:
            forms += [f"if (slot % 7 < 3) {at}[slot / 32] = {value};"]
        if self.unit > 1 and self.frame not in ("interior", "shared"):
            forms += [f"{at}[slot] = {value}; {at}[slot] = {again}[{pair}];"] * 2
        if self.frame == "shared":
            width = self.shape[0]
            other = self.rng.choice([f"{width - 1} - threadX()", f"(threadX() + 8) % {width}", "7"])
            tile = f"tile{place}"
            forms = [
                f"__shared__ {kind} {tile}[{width}]; "
                f"{tile}[threadX()] = slot < n ? {kind}({value}) : {kind}(0); BARRIER; "
                f"if (slot < n) {at}[slot] = {tile}[{other}];"
            ]
        self.lines.append(self.rng.choice(forms))

    def size(self, around: int) -> int:
        return (around + self.rng.randrange(around // 8)) // self.unit * self.unit

    @cached_property
    def text(self) -> str:
        rng, (width, height), index = self.rng, self.shape, self.index
        w = rng.choice([self.size(2100), self.size(1100), 1024, 2048])
        w = self.size(300) if height > 1 else w
        h = self.size(72000) // w + 1
        n = w * h if self.frame not in ("bounds", "stride", "shared") else self.size(72000)
        grid = f"{-(-n // width) + rng.choice([0, 0, 0, 1, 9])}"
        place = f"{index} slot = x, column = x % 1024; if (slot < n)"
        if self.frame == "shared":
            place = place.partition(" if")[0]
        elif self.frame == "stride":
            grid = f"{rng.choice([66000, 34000, 17000]) // width}"
            place = f"for ({index} slot = x; slot < n; slot += GRID_X * blockSizeX())"
            self.lines.insert(0, f"{index} column = slot % 1024;")
        elif self.frame == "row":
            w, h = rng.choice([self.size(4 * width), self.size(6 * width), 4 * width]), 0
            h = min(66000 // width, 200000 // w)
            n, grid = w * h, f"{h}"
            place = f"for ({index} column = threadX(); column < w; column += blockSizeX())"
            self.lines.insert(0, f"{index} slot = BLOCK(x) * w + column;")
        elif self.frame == "divided":
            place = f"{index} column = x % w, slot = x / w * w + column; if (x < n)"
        elif self.frame in ("plane", "interior"):
            grid = f"{-(-w // width)}, {-(-h // height)}"
            inside = "column < w && y < h"
            if self.frame == "interior":
                inside = "column > 0 && column + 1 < w && y > 0 && y < h - 1"
            place = (
                f"{index} column = x, y = BLOCK(y) * blockSizeY + threadY(), "
                f"slot = y * w + column; if ({inside})"
            )
        sizes = [rng.choice(["hidden({})"] * 5 + ["{}"]).format(size) for size in (n, w, h)]
        out = f"out + hidden({rng.choice([0, self.shift])})"
        arguments = ["to", "to", *sizes, *(make() for make in self.parameters.values())]
        parameters = ["u64 *out", "u64 *again", *(f"{index} {s}" for s in "nwh"), *self.parameters]
        body = "\n    ".join(filter(None, self.lines))
        return f"""__global__ void {self.name}({", ".join(parameters)}) {{
  {index} x = BLOCK(x) * blockSizeX() + threadX();
  u32 blockSizeY = __builtin_amdgcn_workgroup_size_y();
  {place} {{
    {body}
  }}
}}
NOINLINE void launch_{self.name}() {{
  u64 *to = {out};
  hipMemset(out, 0x55, {16 * ROOM});
  askedGrid = dim3({grid}), parameters = {len(parameters)};
  {self.name}<<<dim3(hidden({grid.replace(",", "), hidden(")})), dim3({width}, {height})>>>(
      {", ".join(arguments)});
}}
"""


def program(seed: int, kernels: list[Kernel]) -> str:
    """Return the program that launches `kernels` on the data of `seed`."""
    return edge_kernels.program(seed, kernels, SUPPORT, "spread", 16 * ROOM + MARGIN)
