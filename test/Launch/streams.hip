// A captured launch gets the original. Asking whether it is captured does not change the last error.
// RUN: gridfold cc --strict %mini -O2 %s %standin -o %t && env GRIDFOLD_RUNTIME_ERRORS=sticky %t | FileCheck %s --check-prefixes=CHECK,LEGACY
// RUN: gridfold cc --strict %mini -O2 -fgpu-default-stream=per-thread %s %standin -o %t && env GRIDFOLD_RUNTIME_ERRORS=sticky %t | FileCheck %s --check-prefixes=CHECK,PER-THREAD
#include "mini_hip.h"

__global__ void k(int *p) { p[globalId()] = 1; }
NOINLINE void run(hipStream_t stream) { k<<<1, 64, 0, stream>>>(nullptr); }

int main() {
  hipStream_t stream;
  hipStreamCreate(&stream);
  // CHECK: launch _Z1kPi.gridfold.1 module
  run(stream);
  // CHECK-NEXT: launch _Z1kPi module
  hipStreamBeginCapture(stream, 0);
  run(stream);
  hipStreamEndCapture(stream, nullptr);
  // CHECK-NEXT: launch _Z1kPi.gridfold.1 module
  run(stream);

  // An error that stays pending, as on HIP 7, does not turn variants off.
  // CHECK-NEXT: launch _Z1kPi.gridfold.1 module
  // CHECK-NEXT: pending error 400
  hipStreamEndCapture(stream, nullptr);
  run(stream);
  printf("pending error %d\n", hipGetLastError());

  // CHECK-NEXT: launch _Z1kPi module
  // CHECK-NEXT: after a failed query 1
  run(reinterpret_cast<hipStream_t>(&stream));
  printf("after a failed query %d\n", hipGetLastError());

  // Asking about the legacy stream fails while another stream is being captured.
  // LEGACY-COUNT-2: launch _Z1kPi.gridfold.1 module
  // PER-THREAD-COUNT-2: launch _Z1kPi module
  hipStreamBeginCapture(reinterpret_cast<hipStream_t>(2), 0);
  run(nullptr);
  run(reinterpret_cast<hipStream_t>(1));
}
