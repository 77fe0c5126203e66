// A buffer on the GPU, for the example programs.
#pragma once

#include <hip/hip_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <vector>

inline void check(hipError_t Status) {
  if (Status == hipSuccess)
    return;
  std::fprintf(stderr, "HIP error: %s\n", hipGetErrorString(Status));
  std::exit(1);
}

template <typename T> class DeviceVector {
public:
  explicit DeviceVector(const std::vector<T> &Host) : Size(Host.size()) {
    check(hipMalloc(&Data, Size * sizeof(T)));
    check(hipMemcpy(Data, Host.data(), Size * sizeof(T), hipMemcpyHostToDevice));
  }
  DeviceVector(const DeviceVector &) = delete;
  DeviceVector &operator=(const DeviceVector &) = delete;
  ~DeviceVector() { check(hipFree(Data)); }

  T *data() { return Data; }
  std::vector<T> toHost() const {
    std::vector<T> Host(Size);
    check(hipMemcpy(Host.data(), Data, Size * sizeof(T), hipMemcpyDeviceToHost));
    return Host;
  }

private:
  T *Data = nullptr;
  size_t Size;
};

inline int verdict(bool Passed) {
  std::puts(Passed ? "PASS" : "FAIL");
  return Passed ? 0 : 1;
}
