// The math library leans on the opcodes that are hardest to model. The host's is the reference.
// RUN: gridfold verify --machine %hip -O2 -w %s | FileCheck %s --implicit-check-not=wrong
// RUN: gridfold verify --machine %hip -O2 -w %s --no-offload-arch=all --offload-arch=gfx942 | FileCheck %s --implicit-check-not=wrong
// CHECK: checked 344064
// CHECK: Verdict: same
#include <hip/hip_runtime.h>

#include <cmath>
#include <cstdio>
#include <cstring>
#include <limits>
#include <random>

constexpr int Count = 8192;
static int Checked = 0;

template <typename T, typename F> __global__ void apply(T *out, const T *in, F f) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = f(in[i], in[Count - 1 - i]);
}

/// The result may be off by this many steps, of which 0 asks for the very bits.
template <typename T, typename F> void check(const char *name, int steps, F f) {
  using Limits = std::numeric_limits<T>;
  T *in, *out;
  hipMallocManaged(&in, Count * sizeof(T)), hipMallocManaged(&out, Count * sizeof(T));
  std::mt19937_64 chance;
  const T special[] = {0, -T(0), 1, Limits::infinity(), Limits::quiet_NaN(), Limits::max(),
                       Limits::min(), Limits::denorm_min() * 77};
  for (int i = 0; i < Count; ++i) {
    const uint64_t bits = chance(), kind = chance() % 8;
    std::memcpy(&in[i], &bits, sizeof(T));
    if (kind < 3)
      in[i] = kind == 0 ? special[bits % 8] : T(int64_t(bits)) * 0x1p-60;
    else if (std::isnan(in[i]))
      in[i] = 2;
  }
  apply<<<Count / 256, 256>>>(out, in, f);
  for (int i = 0; i < Count; ++i, ++Checked) {
    const T want = f(in[i], in[Count - 1 - i]), got = out[i];
    const T step = std::max(std::abs(want) * Limits::epsilon(), Limits::denorm_min());
    if (steps == 0 ? got == want && std::signbit(got) == std::signbit(want)
                   : got == want || std::abs(got - want) <= steps * step)
      continue;
    if (!std::isnan(want) || !std::isnan(got))
      std::printf("wrong %s(%a, %a): %a for %a\n", name, in[i], in[Count - 1 - i], got, want);
  }
}

template <typename T> void checkAll() {
#define CHECK(steps, ...) check<T>(#__VA_ARGS__, steps, [] __host__ __device__(T a, T b) -> T { return __VA_ARGS__; })
  CHECK(0, a / b), CHECK(0, std::fma(a, b, a)), CHECK(0, std::fmod(a, b)), CHECK(0, std::rint(a));
  CHECK(0, std::nextafter(a, b)), CHECK(0, std::logb(a)), CHECK(1, std::sqrt(a));
  CHECK(3, std::sin(a)), CHECK(3, std::cos(a)), CHECK(4, std::tan(a)), CHECK(3, std::exp(a));
  CHECK(3, std::log(a)), CHECK(3, std::log10(a)), CHECK(3, std::pow(a, b)), CHECK(4, std::cbrt(a));
  CHECK(4, std::atan2(a, b)), CHECK(4, std::asin(a)), CHECK(4, std::tanh(a)), CHECK(4, std::erf(a));
  CHECK(3, std::hypot(a, b)), CHECK(3, std::log1p(a));
}

int main() {
  checkAll<float>();
  checkAll<double>();
  std::printf("checked %d\n", Checked);
}
