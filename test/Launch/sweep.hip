// Every launch in a sweep reaches a kernel whose facts it satisfies, however the program is built.
// Of the 2 + 3 * 2 * 2 * 3 * 2 * 2 * 2 * 2 launches, only those that match a site take a variant.
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: check() { ./app | python3 %S/Inputs/check_launches.py app report.json | grep -x '4 to variants, 574 to originals'; }
// RUN: gridfold cc --strict --report report.json %mini -O2 %s %standin -o app && check
// RUN: gridfold cc --strict --report report.json %mini -O3 -g --offload-arch=gfx1100 --offload-arch=gfx942:xnack+ \
// RUN:   --offload-arch=gfx942:xnack- %s %standin -o app && check
// RUN: gridfold cc --strict --report report.json %mini -O2 -fgpu-rdc %s %standin -o app && check
// RUN: gridfold cc --strict --report report.json %mini -O2 --offload-new-driver %s %standin -o app && check
// RUN: gridfold cc --strict --report report.json %mini -O2 --offload-new-driver -fgpu-rdc %s %standin -o app && check
// RUN: gridfold cc --strict --report report.json %mini -O2 -fgpu-rdc --offload-arch=gfx1030 -c %s -o a.o
// RUN: gridfold cc --strict %mini -O2 -fgpu-rdc --offload-arch=gfx1030 --hip-link a.o %standin -o app && check
// RUN: gridfold cc --strict --report report.json %mini -O2 -flto=thin -fuse-ld=lld %s %standin -o app && check
#include "mini_hip.h"

static __global__ void work(float *p, unsigned n, float scale, bool twice) {
  float v = p[globalId() % n] / scale;
  p[globalId()] = twice ? v * v : v;
}

static unsigned bitsOf(float f) { return __builtin_bit_cast(unsigned, f); }

// The reader cannot see through this pointer, but the stub's guard still decides.
static void (*volatile opaque)(float *, unsigned, float, bool) = work;

int main() {
  work<<<dim3(8, 2), dim3(16, 4)>>>(nullptr, 100, 0.0f, true);
  work<<<8, 64>>>(nullptr, 7, 2.0f, false);

  using Sizes = const unsigned[];
  for (unsigned bx : Sizes{16, 64, 17})
    for (unsigned by : Sizes{4, 1})
      for (unsigned bz : Sizes{1, 2})
        for (dim3 grid : (const dim3[]){{8, 2}, {8, 1}, {8, 2, 2}})
          for (unsigned n : Sizes{100, 7})
            for (float scale : (const float[]){n == 7 ? 2.0f : 0.0f, -0.0f})
              for (bool twice : (const bool[]){true, false})
                for (unsigned extra : Sizes{0, 1}) {
                  printf("arguments 0 %u %u %d\n", n, bitsOf(scale), twice);
                  opaque<<<dim3(grid.x + extra, grid.y, grid.z), dim3(bx, by, bz)>>>(nullptr, n, scale, twice);
                }
}
