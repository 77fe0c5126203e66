// Which launches take a wide variant, and how they are reshaped.
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: gridfold cc --strict %mini -O2 %s %standin -o app && ./app 1024 | grep -v ^register | FileCheck %s --match-full-lines
// RUN: gridfold verify -- ./app 1024 | grep 'Verdict: same'
//
// A larger GPU needs a larger launch, and either switch turns them off.
// RUN: env GRIDFOLD_COMPUTE_UNITS=16 ./app 1024 | grep -m1 ^launch | grep 'bias.gridfold.101 '
// RUN: env GRIDFOLD_COMPUTE_UNITS=17 ./app 1024 | grep -m1 ^launch | grep 'bias.gridfold.1 '
// RUN: env GRIDFOLD_VARIANTS=0 ./app 1024 | grep ^launch > off && not grep gridfold off
// RUN: gridfold cc --strict --no-wide %mini -O2 %s %standin -o plain && ./plain 1024 > plain.txt && not grep '\.101' plain.txt
//
// A fixed graph may have one.
// RUN: gridfold cc --strict --fixed-graphs %mini -O2 -DGRAPH %s %standin -o graph
// RUN: gridfold verify -- ./graph 1024 | FileCheck %s --check-prefix=GRAPH
// GRAPH: same bias: 1 of 1 launches compared
// GRAPH-NEXT: 1 took wide variant 101
//
// A link makes it under -fgpu-rdc, and without gridfold there it stays a stub that no launch takes.
// RUN: gridfold cc --strict %mini -O2 -fgpu-rdc -c %s -o rdc.o
// RUN: gridfold cc --strict %mini -O2 -fgpu-rdc --hip-link rdc.o %standin -o linked
// RUN: gridfold verify -- ./linked 1024 > linked.txt && grep 'took wide variant' linked.txt
// RUN: %mini -O2 -fgpu-rdc --hip-link rdc.o %standin -o unlinked
// RUN: gridfold verify -- ./unlinked 1024 > unlinked.txt && not grep 'took wide variant' unlinked.txt
//
// A GPU on which it does not pay has a stub too, never a copy of the original.
// RUN: gridfold cc --strict %mini --offload-arch=gfx908 -O2 -DHEAVY_ON_GFX908 %s %standin -o two
// RUN: gridfold verify --gpu gfx90a -- ./two 1024 | grep -A1 'same *bias' | grep 'took wide variant'
// RUN: gridfold verify --gpu gfx908 -- ./two 1024 | grep -A2 'same *bias' > two.txt && not grep 'took wide' two.txt
//
// `record` notes the sizes that were asked for. `time` launches the original with them.
// RUN: gridfold record -o facts.json -- ./app 1024 > /dev/null && tr -d ' \n' < facts.json > flat
// RUN: grep '"block":\[256,1,1\]' flat && not grep '"block":\[64,' flat
// RUN: gridfold time --runs 3 -- ./app 1024 2>&1 | grep ^launch | sort -u | FileCheck %s --check-prefix=TIMED
// TIMED-NOT: launch {{bias|halves}} {{.*}} block=64,
// TIMED: launch bias.gridfold.101 {{.*}} block=64,1,1
// TIMED-NOT: launch {{bias|halves}} {{.*}} block=64,
// RUN: echo '{"version": 1, "kernels": [{"name": "bias", "slower_variants": [101]}]}' > slower.json
// RUN: gridfold cc -v --facts slower.json %mini -O2 -c %s 2>&1 | grep 'bias on gfx90a: wide variant declined: `gridfold time`'
#include "Inputs/buffers.h"

struct Config { dim3 grid, block; size_t lds; hipStream_t stream; void *attributes; unsigned count; };
extern "C" {
int hipLaunchKernelExC(const Config *, const void *, void **);
int hipExtLaunchKernel(const void *, dim3, dim3, void **, size_t, hipStream_t, void *, void *, int);
int hipGraphInstantiate(void **, void *, void *, void *, size_t), hipGraphLaunch(void *, hipStream_t);
}

KERNEL bias(float *y, const float *b, int n, int c) {
  if (int i = X; i < n)
#if defined(HEAVY_ON_GFX908) && defined(__gfx908__)
    y[int(b[i % c]) + 20] = 1;
#else
    y[i] += b[i % c];
#endif
}

KERNEL halves(_Float16 *y, int n) {
  if (int i = X; i < n)
    y[i + BLOCK(y) * n] += 1;
}

int main(int, char **argv) {
  const int blocks = atoi(argv[1]);
  int n = blocks * 256, c = blocks / 2;
  float *y = buffer<float>(), *b = buffer<float>();
  hipStream_t stream;
  void *graph, *runnable;
  hipStreamCreate(&stream);
#ifndef GRAPH
  // CHECK: launch bias.gridfold.101 module=0 grid=1024,1,1 block=64,1,1
  bias<<<blocks, 256>>>(y, b, n, c);
  // The smallest launch that fills the stand-in's four compute units, and the next.
  // CHECK-NEXT: launch bias.gridfold.101 module=0 grid=256,1,1 block=64,1,1
  // CHECK-NEXT: launch bias.gridfold.1 module=0 grid=255,1,1 block=256,1,1
  bias<<<blocks / 4, 256>>>(y, b, n, c);
  bias<<<blocks / 4 - 1, 256>>>(y, b, n, c);
  // Each pointer is shifted, and then the modulus is no multiple of four.
  // CHECK-COUNT-3: launch bias.gridfold.1 module=0 grid=1024,1,1 block=256,1,1
  bias<<<blocks, 256>>>(y + 1, b, n, c);
  bias<<<blocks, 256>>>(y, b + 2, n, c);
  bias<<<blocks, 256>>>(y, b, n, c + 2);

  // CHECK-NEXT: launch bias.gridfold.101 module=0 grid=1024,1,1 block=64,1,1
  // CHECK-NEXT: launch bias.gridfold.101 module=0 grid=1024,1,1 block=64,1,1
  // CHECK-NEXT: still 256
  void *arguments[] = {&y, &b, &n, &c};
  const Config config{blocks, 256};
  hipExtLaunchKernel((void *)bias, blocks, 256, arguments, 0, stream, nullptr, nullptr, 0);
  hipLaunchKernelExC(&config, (void *)bias, arguments);
  printf("still %d\n", *(volatile const unsigned *)&config.block.x);

  // Two blocks make one. A short row must be whole, and a pitch must keep the alignment.
  // CHECK-NEXT: launch halves.gridfold.101 module=0 grid=513,1,1 block=64,1,1
  // CHECK-NEXT: launch halves.gridfold.101 module=0 grid=4,128,1 block=64,1,1
  // CHECK-NEXT: launch halves.gridfold.1 module=0 grid=9,128,1 block=256,1,1
  // CHECK-NEXT: launch halves.gridfold.1 module=0 grid=8,128,1 block=256,1,1
  _Float16 *h = buffer<_Float16>();
  halves<<<dim3(blocks + 1, blocks / 1024), 256>>>(h, n + 8);
  halves<<<dim3(blocks / 128, blocks / 8), 256>>>(h, blocks * 2);
  halves<<<dim3(blocks / 128 + 1, blocks / 8), 256>>>(h, blocks * 2 + 8);
  halves<<<dim3(blocks / 128, blocks / 8), 256>>>(h, blocks * 2 - 4);
  // CHECK-NEXT: error 0
  printf("error %d\n", hipGetLastError());
#endif
  // CHECK-NEXT: launch bias module=0 grid=1024,1,1 block=256,1,1
  hipStreamBeginCapture(stream, 0);
  bias<<<blocks, 256, 0, stream>>>(y, b, n, c);
  hipStreamEndCapture(stream, &graph);
  hipGraphInstantiate(&runnable, graph, nullptr, nullptr, 0), hipGraphLaunch(runnable, stream);
}
