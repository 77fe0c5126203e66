// A signed byte that becomes an unsigned short keeps 16 bits of its sign, also if it came in a wide load.
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: gridfold verify --machine --min-gain 0 %mini -O3 %s | FileCheck %s
// CHECK: same stays_signed
// CHECK-NEXT: took the wide variant
// CHECK: Verdict: same
#include "mini_hip.h"
extern "C" int hipMalloc(void *, size_t), hipMemset(void *, int, size_t);
using u16 = unsigned short;
#define KERNEL(name, Result, value)                                                                \
  __global__ void name(Result *out, const u16 *words, const signed char *bytes) {                  \
    const unsigned i = globalId();                                                                 \
    const u16 x = bytes[i];                                                                        \
    out[i] = value;                                                                                \
  }
KERNEL(divides, u16, words[i] / x)
KERNEL(remains, u16, words[i] % x)
KERNEL(converts, float, x)
KERNEL(adds, unsigned, x + i)
KERNEL(masks, unsigned, (bytes[i] & 0xffff) ^ i)
KERNEL(stays_signed, short, words[i] * bytes[i])

int main() {
  constexpr unsigned Blocks = 1024, Size = 256 * Blocks;
  void *out;
  u16 *words;
  signed char *bytes;
  hipMalloc(&out, 4 * Size), hipMalloc(&words, 2 * Size), hipMalloc(&bytes, Size);
  hipMemset(words, 0xff, 2 * Size), hipMemset(bytes, 0x93, Size);
  divides<<<Blocks, 256>>>((u16 *)out, words, bytes);
  remains<<<Blocks, 256>>>((u16 *)out, words, bytes);
  converts<<<Blocks, 256>>>((float *)out, words, bytes);
  adds<<<Blocks, 256>>>((unsigned *)out, words, bytes);
  masks<<<Blocks, 256>>>((unsigned *)out, words, bytes);
  stays_signed<<<Blocks, 256>>>((short *)out, words, bytes);
}
