// An offset that only the host can bound takes 32 bits in the variant, and a launch whose offsets
// might not fit takes the original. One thread of each launch stores far from its pointer, which is
// placed so that the store lands in a small buffer. An offset that wrapped would miss the buffer.
// RUN: gridfold cc --strict -v --min-gain 0 %mini -O2 -c %s -o %t.o 2>&1 \
// RUN:   | FileCheck %s --check-prefix=BUILT --implicit-check-not='host checks'
// RUN: gridfold verify --min-gain 0 %mini -O2 %s | FileCheck %s
// RUN: gridfold verify --machine --min-gain 0 %mini -O2 %s | FileCheck %s
// RUN: gridfold verify --machine --min-gain 0 %mini -O2 -fgpu-rdc %s | FileCheck %s
// RUN: gridfold verify --machine --min-gain 0 %mini --offload-arch=gfx906 -O2 %s | FileCheck %s
#include "mini_hip.h"
extern "C" int hipMalloc(void *, size_t);

struct Cell {
  int Value, Rest[15];
};

// The last thread is 63 * pitch cells away, which passes 4 GiB above a pitch of 1,065,220.
// BUILT: forward on gfx90a: offsets that the host checks: 1
// CHECK: same {{ *}}forward: 4 of 4 launches compared, 2 took a variant
__global__ void forward(Cell *p, int pitch, unsigned first) {
  if (threadX() >= first)
    p[int(threadX()) * pitch].Value += 1 + globalId();
}

// The host allows for (63 + 63) * pitch cells either way, which passes 2 GiB above 266,305.
// BUILT: backward on gfx90a: offsets that the host checks: 1
// CHECK: same {{ *}}backward: 4 of 4 launches compared, 2 took a variant
__global__ void backward(Cell *p, int pitch, unsigned end) {
  if (threadX() < end)
    p[(int(threadX()) - 63) * pitch].Value += 1 + globalId();
}

// BUILT: strided on gfx90a: offsets that the host checks: 1
// CHECK: same {{ *}}strided: 3 of 3 launches compared, 2 took a variant
__global__ void strided(Cell *p, int n, int step, int first) {
#pragma clang loop vectorize(disable) interleave(disable)
  for (int i = threadX(); i < n; i += step)
    if (i >= first)
      p[i].Value += 1 + globalId();
}

// The host cannot bound what comes from memory, nor an index that only memory stops.
// CHECK: same {{ *}}loaded: 1 of 1 launches compared, 1 took a variant
__global__ void loaded(Cell *p, const int *rows) { p[rows[threadX()]].Value += 1 + globalId(); }
// CHECK: same {{ *}}unlimited: 1 of 1 launches compared
__global__ void unlimited(Cell *p, int step, const volatile int *end) {
  for (int i = threadX(); i < *end; i += step)
    if (i + step >= *end)
      p[i].Value += 1 + globalId();
}

int main() {
  Cell *p;
  int *rows;
  hipMalloc(&p, 64 * sizeof(Cell)), hipMalloc(&rows, 64 * sizeof(int));
  for (volatile int i = 0; i < 4; i = i + 1) {
    const volatile int pitches[]{3, 1065220, 1065221, 30000000};
    const volatile unsigned last = 63;
    forward<<<1, 64>>>(p - 63L * pitches[i], pitches[i], last);
  }
  for (volatile int i = 0; i < 4; i = i + 1) {
    const volatile int pitches[]{3, 266305, 266306, 30000000};
    const volatile unsigned one = 1;
    backward<<<1, 64>>>(p + 63L * pitches[i], pitches[i], one);
  }
  const volatile int steps[]{1 << 10, 1 << 23, 1 << 25};
  for (const volatile int &step : steps)
    strided<<<1, 64>>>(p - 3L * step, 3 * step + 64, step, 3 * step);
  for (int i = 0; i < 64; ++i)
    rows[i] = (1 << 28) + i;
  loaded<<<1, 64>>>(p - (1 << 28), rows);
  const volatile int step = 1 << 27;
  rows[0] = 2 * step + 64;
  unlimited<<<1, 64>>>(p - 2L * step, step, rows);
}
