// What a kernel makes of unwritten LDS is no result if the next kernel picks the rest from around it.
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: gridfold cc %hip -O2 %s %standin -o app
// RUN: built() { gridfold verify -- ./app "$@"; }
// RUN: ir() { gridfold verify %hip -O2 %s -- "$@"; }
// RUN: machine() { gridfold verify --machine %hip -O2 %s -- "$@"; }
// RUN: for run in built ir machine; do $run 49; done
//
// The next kernel takes one bad value too, takes nothing, or is not launched.
// RUN: for taken in 50 0 -1; do %exits 1 gridfold verify -- ./app $taken | grep uninitialized-lds; done
#include <hip/hip_runtime.h>

__global__ void whole_tile(int *scratch, int n) {
  __shared__ int tile[64];
  if (threadIdx.x < n) tile[threadIdx.x] = threadIdx.x;
  __syncthreads();
  scratch[threadIdx.x] = tile[(threadIdx.x + 1) % 64] + 1;
}

__global__ void gather(int *out, const int *scratch, int n) {
  if (threadIdx.x < n) out[threadIdx.x] = scratch[threadIdx.x] * 3;
}

int main(int argc, char **argv) {
  int *scratch, *between, *out;
  (void)hipMalloc(&scratch, 256), (void)hipMalloc(&between, 1 << 24), (void)hipMalloc(&out, 256);
  whole_tile<<<1, 64>>>(scratch, 48 + argc);
  if (const int taken = atoi(argv[1]); taken >= 0) gather<<<1, 64>>>(out, scratch, taken);
}
