// Memory that the program registers is put back between the two runs, and compared.
// RUN: gridfold verify %hip -O2 -w %s | FileCheck %s
// RUN: gridfold verify --machine %hip -O2 -w %s | FileCheck %s
// RUN: %exits 1 gridfold verify %plant %hip -O2 -w %s | grep 'different  bump'
#include <hip/hip_runtime.h>

#include <cstdio>

__global__ void bump(char *p, int n) {
#ifdef PLANTED
  n += PLANTED;
#endif
  p[blockIdx.x * blockDim.x + threadIdx.x] += n;
}

int main() {
  // CHECK: abcdefghijkl 0 712 0 713
  alignas(8) char text[] = "abbcdefghijl";
  const int first = hipHostRegister(text + 2, 9, 0), again = hipHostRegister(text + 2, 9, 0);
  bump<<<1, 9>>>(text + 2, 1);
  const int gone = hipHostUnregister(text + 2);
  std::printf("%s %d %d %d %d\n", text, first, again, gone, hipHostUnregister(text + 2));

  // CHECK-NEXT: 256 ----..ab..cd
  hipPitchedPtr volume;
  hipMalloc3D(&volume, make_hipExtent(2, 2, 3));
  hipMemset3D(volume, '-', make_hipExtent(2, 2, 3));
  hipMemset3D({(char *)volume.ptr + 2 * volume.pitch, volume.pitch, 2, 2}, '.', make_hipExtent(2, 1, 2));
  hipMemcpy3DParms in{}, out{};
  in.srcPtr = make_hipPitchedPtr(text, 2, 2, 1);
  in.dstPtr = out.srcPtr = volume;
  in.dstPos = make_hipPos(0, 1, 1);
  in.extent = make_hipExtent(2, 1, 2);
  out.dstPtr = make_hipPitchedPtr(text, 2, 2, 2);
  out.extent = make_hipExtent(2, 2, 3);
  hipMemcpy3D(&in), hipMemcpy3D(&out);
  std::printf("%zu %s\n", volume.pitch, text);

  // CHECK-NEXT: xxxxyyzz..cd
  hipMemsetD8(text, 'z', 8), hipMemsetD16(text, 0x7979, 3), hipMemsetD32(text, 0x78787878, 1);
  std::puts(text);
}
