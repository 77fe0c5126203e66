"""Random HIP programs of many small kernels, which aim at the edges of arithmetic.

A fact about a launch narrows an operand or makes it a constant, and LLVM then takes paths that
stock code never reaches. So each operand comes from a place that a variant knows more about, and
lies near a width at which the back end changes its method. There are no races and no accesses out
of bounds, the data holds no NaN, and only a literal argument is ever a divisor of zero.
"""

import random
from collections.abc import Callable
from functools import cached_property

INTEGERS = ["u8", "i8", "u16", "i16", "u32", "i32", "u64", "i64"]
USUAL_INTEGERS = INTEGERS + ["u32", "i32"] * 3
# The exponents of the least denormal, the least normal number, and the largest number.
FLOATS = {"f16": (-24, -14, 15), "f32": (-149, -126, 127), "f64": (-1074, -1022, 1023)}
USUAL_FLOATS = ["f16", "f32", "f32", "f32", "f64", "f64"]
POWERS = [7, 8, 15, 16, 22, 23, 23, 24, 24, 24, 31, 32, 63]
# Each table of data has two halves of this length. The second holds the tamer values.
HALF = 288
UNARY = "exp exp2 exp10 expm1 log log2 log10 log1p sin cos tanh atan erf cbrt sqrt rsqrt".split()
EXACT = "floor ceil trunc rint round fabs".split()
BINARY = "pow pow fmin fmax fmod hypot atan2 copysign fdim".split()

PRELUDE = """#include "mini_hip.h"
extern "C" int hipMalloc(void *, size_t), hipMemcpy(void *, const void *, size_t, int),
    hipMemset(void *, int, size_t);
using u8 = unsigned char; using u16 = unsigned short; using u32 = unsigned;
using i8 = signed char; using i16 = short; using i32 = int;
using u64 = unsigned long; using i64 = long;
using f16 = _Float16; using f32 = float; using f64 = double;
#define E(name) __builtin_elementwise_##name
#define INF __builtin_inf()
#define NAN __builtin_nan("")
template <class T, int N> using Vector = T __attribute__((ext_vector_type(N)));
template <class T> struct Fields { int before; T value; };
template <class T> T hidden(T value) { volatile T copy = value; return copy; }
template <class T, size_t N> T *upload(const T (&values)[N]) {
  T *copy;
  hipMalloc(&copy, sizeof values), hipMemcpy(copy, values, sizeof values, 1);
  return copy;
}
u64 *out;
"""


def integer(rng: random.Random, kind: str) -> int:
    """Return a value of type `kind`, most often one near a power of two."""
    width = int(kind[1:])
    power = 1 << rng.choice([p for p in POWERS if p <= width])
    near = [power - 1, power, power + 1, power - rng.randrange(300), power - rng.randrange(power)]
    value = rng.choice([*near, *near[3:], 0, 1, -1, rng.randrange(256), rng.getrandbits(width)])
    if kind[0] == "u":
        return value % (1 << width)
    half = 1 << width - 1
    return (rng.choice([value, value, -value]) + half) % (2 * half) - half


def literal(rng: random.Random, kind: str, tame: bool = False, nan: bool = True) -> str:
    """Return a constant. A tame integer is not zero, and a tame real number is of modest size."""
    if kind in INTEGERS:
        value = rng.randrange(1, 128) if tame and rng.random() < 0.5 else integer(rng, kind)
        return f"{kind}({(value or int(tame)) % (1 << 64):#x})"
    if tame:
        return f"{kind}({rng.uniform(-2, 6):.17})"
    denormal, normal, largest = FLOATS[kind]
    fraction = {"f16": "ffc", "f32": "fffffe", "f64": "f" * 13}[kind]
    extremes = [f"0x1p{denormal}", f"0x1p{normal - 1}", f"0x1p{normal}", "INF"]
    extremes += [f"0x1.{fraction}p{largest}", f"0x1p{rng.choice(POWERS)}", "NAN" if nan else "1e10"]
    plain = ["0.", "1.", "1.", "1.", "2.", ".5", "3.", "4.", ".1", repr(rng.uniform(0, 300))]
    return f"{kind}({rng.choice(['', '', '-'])}{rng.choice(rng.choice([plain, plain, extremes]))})"


class Kernel:
    """One kernel and its launches. It depends only on its seed and its number."""

    def __init__(self, seed: int, number: int) -> None:
        self.rng = rng = random.Random(f"{seed} {number}")
        self.kind = rng.choice(KINDS)
        self.name = f"{self.kind}_{number}"
        # Each parameter's declaration, and what makes its argument for a launch.
        self.parameters: dict[str, Callable[[], str]] = {}
        self.functions: set[str] = set()
        self.lines: list[str] = []
        self.block = rng.choice([(64, 1), (64, 1), (128, 1), (256, 1), (100, 1), (16, 4), (8, 16)])
        threads = rng.choice([1, 1, 1 << rng.choice([7, 15, 22, 23, 24, 24, 24, 31])])
        self.blocks = max(threads // self.block[0], 1)
        for place in range(rng.randint(1, 2)):
            self.store(*getattr(self, self.kind)(), place)

    def store(self, kind: str, value: str, place: int) -> None:
        self.lines.append(f"*({kind} *)(out + slot + {256 * place}) = {value};")

    def one(self, *choices: str | Callable[[], str]) -> str:
        """Pick a text. Those that add parameters are functions, so that only one of them does."""
        choice = self.rng.choice(choices)
        return f"({choice if isinstance(choice, str) else choice()})"

    def argument(self, kind: str, value: Callable[[], str] | None = None) -> str:
        """Add a parameter, of which the host code shows the value, two values, or nothing."""
        name, make = f"a{len(self.parameters)}", value or (lambda: literal(self.rng, kind))
        form = self.rng.choice(["{}"] * 8 + ["hidden({})", "hidden(true) ? {} : {}"])
        if self.rng.random() < 0.15:
            form = f"Fields<{kind}>{{{{1, {kind}({form})}}}}"
            self.parameters[f"Fields<{kind}> {name}"] = lambda: form.format(make(), make())
            return f"{name}.value"
        self.parameters[f"{kind} {name}"] = lambda: form.format(make(), make())
        return name

    def among(self, *values: int) -> str:
        return self.argument("i32", lambda: str(self.rng.choice(values)))

    def load(self, kind: str, tame: bool, index: str = "slot") -> str:
        self.parameters[f"const {kind} *{kind}s"] = lambda: f"{kind}s"
        return f"{kind}s[{index} + {HALF * tame + self.rng.randrange(16)}]"

    def call(self, name: str, kind: str, *operands: str) -> str:
        """Call the device library, as HIP's headers do."""
        function, types = f"__ocml_{name}_{kind}", ", ".join([kind] * len(operands))
        self.functions.add(f'extern "C" __device__ {kind} {function}({types});\n')
        return f"{function}({', '.join(operands)})"

    def whole(self, kind: str) -> str:
        def below_a_power() -> str:
            return str((1 << self.rng.choice(POWERS[:-2])) - self.block[0] * self.rng.randint(0, 2))

        return kind + self.one(
            self.one("x", "x", "x", "threadX()", "x * blockSizeY + threadY()", "-i32(x)"),
            lambda: self.argument(kind),
            lambda: self.argument(kind),
            lambda: f"{self.argument('u32', below_a_power)} + threadX()",
            lambda: f"{self.argument(kind)} {self.rng.choice('-*^')} {kind}(threadX())",
            lambda: self.load(self.rng.choice([kind, *INTEGERS[:4]]), False),
            lambda: f"{self.load(kind, False)} & {self.argument(kind)}",
            lambda: f"{self.load(kind, False)} >> {self.among(0, 1, 7, 8, 9, 10, 16, 17, 24)}",
        )

    def real(self, kind: str) -> str:
        return kind + self.one(
            lambda: self.argument(kind),
            lambda: self.argument(kind),
            lambda: self.load(kind, True),
            lambda: self.load(kind, self.rng.random() < 0.5),
            lambda: self.one(
                lambda: self.whole(self.rng.choice(USUAL_INTEGERS)),
                lambda: self.argument(self.rng.choice(USUAL_FLOATS)),
                lambda: f"{self.argument(kind)} * {self.load(kind, True)}",
                self.one("blockSizeX()", "threadY()"),
            ),
        )

    def division(self) -> tuple[str, str]:
        kind = self.rng.choice(USUAL_INTEGERS)
        narrow = self.rng.choice([k for k in INTEGERS if int(k[1:]) <= min(int(kind[1:]), 16)])

        def divisor() -> str:
            return literal(self.rng, kind, tame=True)

        def maybe_zero() -> str:
            name = f"a{len(self.parameters)}"
            self.parameters[f"{kind} {name}"] = lambda: literal(self.rng, kind)
            return name

        b = kind + self.one(
            lambda: self.load(narrow, True),
            lambda: self.load(narrow, True),
            lambda: self.one(lambda: self.argument(kind, divisor), maybe_zero),
            self.one("threadX() % 255 + 1", "blockSizeX() - 1", "threadY() + 3"),
            lambda: f"{self.whole(kind)} | 1",
        )
        return kind, f"{self.whole(kind)} {self.rng.choice('/%')} {b}"

    def bits(self) -> tuple[str, str]:
        kind = self.rng.choice(USUAL_INTEGERS)
        a, b, c = (lambda: self.whole(kind),) * 3
        wide = kind[0] + "64"

        def count() -> str:
            return self.among(0, 1, 7, 8, 16, 23, 24, 31, 32, 33, 40, 63, 64, 255, -1)

        def selector() -> str:
            digits = self.rng.choices([0, 1, 2, 3, 4, 5, 6, 7, 8, 11, 12, 13, 255], k=4)
            return f"0x{bytes(digits).hex()}"

        return wide, kind + self.one(
            lambda: f"{a()} * {b()} + {c()}",
            lambda: f"{wide}({a()}) * {b()} >> {self.rng.choice([8, 16, 24, 32])}",
            lambda: f"{a()} {self.rng.choice(['<<', '>>'])} {count()}",
            lambda: f"{a()} << {count()} | {b()} >> {count()}",
            lambda: f"{a()} >> {count()} & (({kind}(1) << {count()}) - 1)",
            lambda: f"E({self.rng.choice(['min', 'max', 'add_sat', 'sub_sat'])})({a()}, {b()})",
            lambda: f"E(min)(E(max)({a()}, {b()}), {c()})",
            lambda: f"__builtin_{self.rng.choice(['clz', 'ctz', 'ffs', 'abs', 'popcount'])}({a()})",
            lambda: f"__builtin_{self.rng.choice(['clzl', 'ffsl', 'labs', 'bswap32'])}({a()})",
            lambda: f"__builtin_rotateleft32({a()}, {count()})",
            lambda: f"__builtin_amdgcn_perm({a()}, {b()}, {self.argument('u32', selector)})",
            lambda: f"__builtin_amdgcn_{self.rng.choice('us')}bfe({a()}, {count()}, {count()})",
            lambda: f"({a()} & 0xff00ff) << 8 | u8({b()} >> {count()}) | u8({c()}) << 16",
            lambda: f"{a()} + {b()} < {c()}",
        )

    def masks(self) -> tuple[str, str]:
        """Masks and shifts that become whole bytes, for which the back end has special cases."""

        def part(kind: str = "u32") -> str:
            mask = self.among(255, 255, 511, 1023, 0xFF00FF, 0xFFFFFF, 0xFFFFFF)
            return f"({self.load(kind, False)} & {mask})"

        def shifted(kind: str) -> str:
            amounts = [8, 8, 16, 24] if kind == "i32" else [8]
            return f"{kind}({self.load(kind, False)} >> {self.among(*amounts)})"

        def wide() -> str:
            return self.argument("i64", lambda: str(self.rng.choice([0, 3, 42 << 32 | 42])))

        return "u64", self.one(
            lambda: f"{part()} * {part()} + ({part()} * {part()} + {self.whole('u32')})",
            lambda: f"{part()} * {part()} + ({part()} * {part()} >> {self.among(0, 3)})",
            lambda: f"{part('u64')} * {self.among(3, 1000, 65537)} + {self.load('u64', False)}",
            lambda: f"u16({shifted('i16')}) + {self.whole('u32')}",
            lambda: f"({shifted('i32')} & 0xff00ff00) | {part()}",
            lambda: self.load("u32", False, f"(threadX() & threadX() << {self.among(5, 6)})"),
            lambda: f"{wide()} == {self.load('i64', False)} % 43",
        )

    def hash(self) -> tuple[str, str]:
        """Signed arithmetic that overflows, which wraps on the GPU."""
        kind, h = self.rng.choice(["i32", "i32", "i64"]), f"h{len(self.lines)}"
        factor = self.rng.choice([31, 65599, 16777619, 73856093, 1103515245])
        step = self.one(
            lambda: f"{h} * {factor} + {self.whole(kind)}",
            lambda: f"({h} ^ {h} >> 15) * {self.argument(kind)}",
            lambda: f"{h} * {self.argument('i32', lambda: str(factor))} ^ {self.whole(kind)}",
            lambda: f"({h} << 5) + {h} + {self.whole(kind)}",
        )
        self.lines.append(f"{kind} {h} = {self.whole(kind)};")
        self.lines.append(f"for (int j = 0; j < {self.among(1, 1, 2, 3)}; ++j) {h} = {step};")
        return "i64", self.one(h, f"{h} % 1021", f"{h} / 8", f"{h} < 0 ? -{h} : {h}", f"{h} >> 20")

    def conversion(self) -> tuple[str, str]:
        kind, source = self.rng.choice(USUAL_INTEGERS), self.rng.choice(USUAL_FLOATS)
        if self.rng.random() < 0.25:
            return source, self.one(lambda: self.whole(kind), lambda: self.real("f64"))
        value = self.real(source)
        if self.rng.random() < 0.4:
            value = self.call(self.rng.choice(EXACT), source, value)
        value = f"{kind}({value})"
        return kind, self.one(
            value,
            lambda: f"{value} + {self.whole(kind)}",
            lambda: f"E(min)({value}, {self.whole(kind)})",
        )

    def chain(self) -> tuple[str, str]:
        """Products and sums, which the back end fuses or not by what it finds beside them."""
        kind, s = self.rng.choice(USUAL_FLOATS), f"s{len(self.lines)}"
        self.lines.append(f"{kind} {s} = {self.one('0', lambda: self.real(kind))};")

        def update(index: str) -> str:
            a, b = self.real(kind), self.load(kind, True, index)
            sign = self.rng.choice("++-")
            value = self.one(
                f"{s} {sign} {a} * {b}",
                f"{s} * {a} {sign} {b}",
                f"{s} * {a}",
                f"{b} {sign} {s} / {a}",
                lambda: f"{a} * {s} {sign} {self.real(kind)} * {b}",
                lambda: f"{s} {sign} {a} * {self.real(kind)}",
            )
            return f"{s} = {value};"

        for _ in range(self.rng.randint(1, 2)):
            shape = self.rng.randrange(4)
            if shape == 0:
                trips = self.among(0, 1, 2, 3, 4, 8, 9)
                self.lines.append(f"for (int j = 0; j < {trips}; ++j) {update('slot + j')}")
            elif shape == 1:
                self.lines.append(f"if ({self.among(0, 1, 1)}) {update('slot')}")
            self.lines.append(update("slot") if shape else "")
        return kind, s

    def vector(self) -> tuple[str, str]:
        """Packed products, whose lanes are swapped, added up or taken apart."""
        kind, lanes = self.rng.choice(USUAL_FLOATS), self.rng.choice([2, 2, 4])
        v, u, w = (f"{name}{len(self.lines)}" for name in "vuw")
        for name in (v, u, w):
            values = ", ".join(self.real(kind) for _ in range(lanes))
            self.lines.append(f"Vector<{kind}, {lanes}> {name} = {{{values}}};")
        swap, sign = "yxwz"[:lanes], self.rng.choice("+-")
        step = self.one(
            f"{v} * {u} {sign} {w}",
            f"{v} * {u} {sign} ({v} * {u}).{swap}",
            f"({v} * {u}).{swap} {sign} {v} * {w}",
            f"{w} {sign} ({v} * {u}).x",
        )
        self.lines.append(f"for (int j = 0; j < {self.among(1, 1, 2, 3)}; ++j) {v} = {step};")
        return kind, self.one(
            f"{v}.x", f"{v}.x * {u}.x {sign} {v}.y * {u}.y", f"{v}.y {sign} {v}.x"
        )

    def library(self) -> tuple[str, str]:
        rng, kind = self.rng, self.rng.choice(USUAL_FLOATS)
        a, b, c = (lambda: self.real(kind),) * 3
        # The long functions in double precision take most of the time to compile.
        unary = UNARY if kind != "f64" or rng.random() < 0.3 else ["exp", "rsqrt", "sqrt"]
        value = self.one(
            lambda: f"{a()} / {self.call('sqrt', kind, b())}",
            lambda: f"{a()} / E(sqrt)({b()})",
            lambda: f"{a()} / {b()}",
            lambda: self.call("fma", kind, a(), b(), c()),
            lambda: self.call(rng.choice(unary), kind, a()),
            lambda: self.call(rng.choice(unary + EXACT), kind, a()),
            lambda: self.call(rng.choice(BINARY), kind, a(), b()),
            lambda: self.call("fmin", kind, self.call("fmax", kind, a(), b()), c()),
            lambda: f"E({rng.choice(['exp', 'exp2', 'log', 'log2'])})({self.real('f32')})",
            lambda: f"__builtin_amdgcn_{rng.choice(['rcp', 'rsq', 'sqrt', 'sin'])}f({a()})",
            lambda: f"__builtin_ldexpf({a()}, {self.among(0, 1, -1, 127, 128, -149, 300)})",
        )
        return kind, self.one(value, value, lambda: f"{kind}{value} * {b()} + {c()}")

    @cached_property
    def text(self) -> str:
        """The kernel and a function that launches it. Only its last block stores."""
        width, height = self.block
        launches = ""
        for _ in range(self.rng.choice([1] * 7 + [2])):
            arguments = ["out", f"hidden({(self.blocks - 1) * width}u)"]
            arguments += [make() for make in self.parameters.values()]
            launches += f"""  hipMemset(out, 0x55, 4096);
  {self.name}<<<{self.blocks}, dim3({width}, {height})>>>({", ".join(arguments)});
"""
        body = "\n  ".join(filter(None, self.lines))
        parameters = ", ".join(["u64 *out", "u32 first", *self.parameters])
        return f"""__global__ void {self.name}({parameters}) {{
  u32 x = __builtin_amdgcn_workgroup_id_x() * blockSizeX() + threadX();
  u32 blockSizeY = __builtin_amdgcn_workgroup_size_y();
  u32 slot = {"threadX()" if height == 1 else "threadY() * blockSizeX() + threadX()"};
  {"if (x < first) return;" if self.blocks > 1 else ""}
  {body}
}}
NOINLINE void launch_{self.name}() {{
{launches}}}
"""


KINDS = 2 * ["division", "bits", "chain"] + ["masks", "vector", "hash", "conversion", "library"]


def program(
    seed: int,
    kernels: list[Kernel],
    support: str = "",
    upload: str = "upload",
    out_bytes: int = 4096,
) -> str:
    """Return the program that launches `kernels` on the data of `seed`."""
    rng = random.Random(seed)
    text = (
        PRELUDE
        + support
        + "".join(sorted({line for kernel in kernels for line in kernel.functions}))
    )
    main = f"  hipMalloc(&out, {out_bytes});\n"
    for kind in [*INTEGERS, *FLOATS]:
        values = [literal(rng, kind, n >= HALF, nan=False) for n in range(2 * HALF)]
        text += f"{kind} *{kind}s;\nconst {kind} {kind}_data[] = {{{', '.join(values)}}};\n"
        main += f"  {kind}s = {upload}({kind}_data);\n"
    main += "".join(f"  launch_{kernel.name}();\n" for kernel in kernels)
    return text + "".join(kernel.text for kernel in kernels) + f"int main() {{\n{main}}}\n"
