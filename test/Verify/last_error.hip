// Before HIP 7 a call that succeeds clears the last error. Since then only asking for it does.
// RUN: %mini %s %standin -o %t
// RUN: %t | FileCheck %s -DKEPT=0
// RUN: env GRIDFOLD_RUNTIME_ERRORS=sticky %t | FileCheck %s -DKEPT=400
#include "mini_hip.h"
extern "C" int hipStreamIsCapturing(hipStream_t, int *), hipPeekAtLastError();

int main() {
  int status;
  hipStreamEndCapture(nullptr, nullptr);
  // CHECK: failed 400
  printf("failed %d\n", hipPeekAtLastError());
  hipStreamIsCapturing(nullptr, &status);
  // CHECK-NEXT: succeeded [[KEPT]]
  printf("succeeded %d\n", hipGetLastError());
  // CHECK-NEXT: asked 0
  printf("asked %d\n", hipGetLastError());
}
