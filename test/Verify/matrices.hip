// Each matrix instruction multiplies two matrices that are laid out as its manual says, and the host
// checks the product.
// DEFINE: %{run} = gridfold verify --machine %mini --no-offload-arch=all -std=c++20 -O2 %s
// RUN: %{run} --offload-arch=gfx90a | grep -c ': 0 wrong' | grep -x 6
// RUN: %{run} --offload-arch=gfx942 -DCDNA3 | grep -c ': 0 wrong' | grep -x 8
// RUN: %{run} --offload-arch=gfx1100 -DRDNA=3 | grep -c ': 0 wrong' | grep -x 3
// RUN: %{run} --offload-arch=gfx1201 -DRDNA=4 | grep -c ': 0 wrong' | grep -x 4
#include "mini_hip.h"
extern "C" int hipMalloc(void *, size_t);

template <typename T, int N> using Vector = T __attribute__((ext_vector_type(N)));
constexpr int left(int row, int k) { return (row * 3 + k * k) % 7 - 3; }
constexpr int right(int k, int column) { return (column * column + k * 5) % 9 - 4; }

// A lane has `Run` neighbours along the depth, and `Items` elements of the result.
template <typename T, int Run, typename Sum, int Items, int Size, int Depth, typename Multiply, typename Row>
__global__ void product(int *out, Multiply multiply, Row rowOf) {
  const int lane = threadX(), line = lane % Size, first = lane / Size * Run % Depth;
  Vector<T, Run> a, b;
  for (int k = 0; k < Run; ++k)
    a[k] = left(line, first + k), b[k] = right(first + k, line);
  const Vector<Sum, Items> d = multiply(a, b, Vector<Sum, Items>(1));
  for (int item = 0; item < Items; ++item)
    if (const int row = rowOf(lane / Size, item); row >= 0)
      out[row * Size + line] = d[item];
}

template <typename T, int Run, typename Sum, int Items, int Size, int Depth>
void check(const char *name, int lanes, auto multiply, auto rowOf) {
  int *out, wrong = 0;
  hipMalloc(&out, 4096);
  product<T, Run, Sum, Items, Size, Depth><<<1, lanes>>>(out, multiply, rowOf);
  for (int at = 0; at < Size * Size; ++at) {
    int sum = 1;
    for (int k = 0; k < Depth; ++k)
      sum += left(at / Size, k) * right(k, at % Size);
    wrong += sum != out[at];
  }
  printf("%s: %d wrong\n", name, wrong);
}

#ifdef __HIP_DEVICE_COMPILE__
#define DO(...) [] __device__(auto a, auto b, auto c) { return __VA_ARGS__; }
#else
#define DO(...) [] __device__(auto a, auto b, auto c) { return c; }
#endif
#define ROW(...) [] __device__(int group, int item) { return __VA_ARGS__; }
#define AS(T, value) __builtin_bit_cast(T, value)
#define FOUR(kind, v, at) \
  __builtin_amdgcn_cvt_pk_##kind##_f32(v[at + 2], v[at + 3], __builtin_amdgcn_cvt_pk_##kind##_f32(v[at], v[at + 1], 0, false), true)
#define EIGHT(kind, v) (Vector<int, 2>{FOUR(kind, v, 0), FOUR(kind, v, 4)})

int main() {
#if RDNA == 3
  using Words = Vector<int, 4>;
  check<_Float16, 16, float, 8, 16, 16>("f16", 32, DO(__builtin_amdgcn_wmma_f32_16x16x16_f16_w32(a, b, c)), ROW(2 * item + group));
  check<_Float16, 16, _Float16, 16, 16, 16>("upper halves", 32, DO(__builtin_amdgcn_wmma_f16_16x16x16_f16_w32(a, b, c, true)), ROW(item % 2 ? item - 1 + group : -1));
  check<signed char, 16, int, 8, 16, 16>("i8", 32, DO(__builtin_amdgcn_wmma_i32_16x16x16_iu8_w32(true, AS(Words, a), true, AS(Words, b), c, true)), ROW(2 * item + group));
#elif RDNA == 4
  using Words = Vector<int, 2>;
  check<_Float16, 8, float, 8, 16, 16>("f16", 32, DO(__builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12(a, b, c)), ROW(8 * group + item));
  check<_Float16, 8, _Float16, 8, 16, 16>("halves", 32, DO(__builtin_amdgcn_wmma_f16_16x16x16_f16_w32_gfx12(a, b, c)), ROW(8 * group + item));
  check<signed char, 8, int, 8, 16, 16>("i8", 32, DO(__builtin_amdgcn_wmma_i32_16x16x16_iu8_w32_gfx12(true, AS(Words, a), true, AS(Words, b), c, true)), ROW(8 * group + item));
  check<float, 8, float, 8, 16, 16>("bytes", 32, DO(__builtin_amdgcn_wmma_f32_16x16x16_fp8_bf8_w32_gfx12(EIGHT(fp8, a), EIGHT(bf8, b), c)), ROW(8 * group + item));
#else
  const auto inFours = ROW(4 * group + item);
  const auto inEights = ROW(item / 4 * 8 + 4 * group + item % 4);
  check<_Float16, 4, float, 4, 16, 16>("f16", 64, DO(__builtin_amdgcn_mfma_f32_16x16x16f16(a, b, c, 0, 0, 0)), inFours);
  check<_Float16, 4, float, 16, 32, 8>("wide f16", 64, DO(__builtin_amdgcn_mfma_f32_32x32x8f16(a, b, c, 0, 0, 0)), inEights);
  check<float, 1, float, 4, 16, 4>("f32", 64, DO(__builtin_amdgcn_mfma_f32_16x16x4f32(a[0], b[0], c, 0, 0, 0)), inFours);
  check<float, 1, float, 16, 32, 2>("wide f32", 64, DO(__builtin_amdgcn_mfma_f32_32x32x2f32(a[0], b[0], c, 0, 0, 0)), inEights);
  check<double, 1, double, 4, 16, 4>("f64", 64, DO(__builtin_amdgcn_mfma_f64_16x16x4f64(a[0], b[0], c, 0, 0, 0)), ROW(4 * item + group));
#ifdef CDNA3
  check<float, 2, float, 4, 16, 8>("xf32", 64, DO(__builtin_amdgcn_mfma_f32_16x16x8_xf32(a * 1.0001f, b, c, 0, 0, 0)), inFours);
  check<float, 8, float, 4, 16, 32>("bytes", 64, DO(__builtin_amdgcn_mfma_f32_16x16x32_bf8_fp8(AS(long, EIGHT(bf8, a)), AS(long, EIGHT(fp8, b)), c, 0, 0, 0)), inFours);
  check<signed char, 8, int, 4, 16, 32>("i8", 64, DO(__builtin_amdgcn_mfma_i32_16x16x32_i8(AS(long, a), AS(long, b), c, 0, 0, 0)), inFours);
#else
  check<signed char, 4, int, 4, 16, 16>("i8", 64, DO(__builtin_amdgcn_mfma_i32_16x16x16i8(AS(int, a), AS(int, b), c, 0, 0, 0)), inFours);
#endif
#endif
}
