// A variant executes no more than its original at any size, and the estimate leaves out what never runs.
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: gridfold cc --strict --report report.json %mini -O3 -Rpass=gridfold %s %standin -o app 2> remarks
// LLVM 19 and 20 bring these addresses to the rule in other forms.
// RUN: %if !llvm-19 %{ grep 'NarrowCounter in bytes.gridfold' remarks %}
// RUN: %if !llvm-19 && !llvm-20 %{ not grep 'NarrowCounter in pairs' remarks %}
// RUN: for size in 1 1000 1000000; do gridfold verify --json -- ./app $size > $size.json; done
// RUN: python3 %S/Inputs/every_size.py report.json 1.json 1000.json 1000000.json
#include "mini_hip.h"
extern "C" int hipMalloc(void *, size_t);
extern "C" int hipMemset(void *, int, size_t);

__device__ unsigned threads() {
  return *(const unsigned __attribute__((address_space(4))) *)__builtin_amdgcn_implicitarg_ptr() * blockSizeX();
}

extern "C" __global__ void bytes(unsigned *out, const unsigned char *in, unsigned n) {
  unsigned sum = 0;
  for (unsigned i = globalId(); i < n; i += threads())
    sum += in[i];
  out[globalId()] = sum;
}

// One address serves both of its loads.
extern "C" __global__ void pairs(unsigned *out, const unsigned char *in, unsigned n) {
  unsigned sum = 0;
  for (unsigned i = globalId(); i < n; i += threads())
    sum += in[i] * in[i + 9];
  out[globalId()] = sum;
}

extern "C" __global__ void divides(unsigned long *p) { p[globalId()] /= p[1024] | 1; }

// With `at` known, its two tests become one, which every thread makes even if `saved` is null.
extern "C" __global__ void optional(unsigned *out, unsigned n, unsigned at, unsigned *saved) {
  unsigned i = globalId();
  if (saved && ((n <= at && i == 0) || i == at))
    *saved = out[at] / (at + 4) + out[0] % (at + 8);
}

// The first thread does none of the work, and the number of passes comes out of a vector.
extern "C" __global__ void triangle(unsigned *out, unsigned n) {
  using Two = unsigned __attribute__((ext_vector_type(2)));
  const Two at = (Two{threadX(), threadY()} + n) % 8 + 500;
  if (threadX() > threadY())
#pragma nounroll
    for (unsigned i = 0; i < at.y; ++i)
      out[threadX()] ^= out[i + 64] * at.x;
}

// Only the first pass of the outer loop enters the inner one, which is most of the work.
extern "C" __global__ void band(unsigned *out) {
#pragma nounroll
  for (unsigned from = 0; from < 8000; from += 400) {
#pragma nounroll
    for (unsigned i = from; i < 300 + threadX(); ++i)
      out[threadX()] ^= out[i + 64] * from;
    __builtin_amdgcn_s_barrier();
  }
}

// The sizes are in memory, and may all be 0.
extern "C" __global__ void lists(double *out, const int *sizes, int pitch) {
  double sum = 0;
#pragma unroll
  for (int list = 0; list < 8; ++list) {
    const double *row = out + list * pitch;
    for (int i = threadX(), step = blockSizeX(); i < sizes[list]; i += step)
      sum += row[i];
  }
  out[threadX()] = sum;
}

// A variant may know `by`, so its original must not be guessed to skip the work.
extern "C" __global__ void blend(float *out, float by) {
  if (by != 0)
    out[threadX()] = out[threadX() + 64] / by / out[threadX() + 128];
  __builtin_amdgcn_s_barrier();
}

int main(int, char **argv) {
  unsigned *out;
  unsigned char *in;
  hipMalloc(&out, 1 << 16), hipMalloc(&in, 1 << 21);
  bytes<<<4, 64>>>(out, in, atoi(argv[1]));
  pairs<<<4, 64>>>(out, in, atoi(argv[1]));
  optional<<<4, 64>>>(out, atoi(argv[1]), 0, nullptr);
  triangle<<<1, 64>>>(out, atoi(argv[1]));
  band<<<1, 64>>>(out);
  hipMemset(in, 0, 32);
  lists<<<1, 64>>>((double *)out, (int *)in, 99);
  blend<<<1, 64>>>((float *)out, 2);
  divides<<<1, 64>>>((unsigned long *)out + 1024);
}
