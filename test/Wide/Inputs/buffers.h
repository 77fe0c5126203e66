// Buffers of numbers that differ from their neighbours, and the index of a thread.
#include "mini_hip.h"
extern "C" int hipMalloc(void *, size_t), hipMemcpy(void *, const void *, size_t, int);

#define KERNEL extern "C" __global__ void
#define BLOCK(d) __builtin_amdgcn_workgroup_id_##d()
#define X (BLOCK(x) * blockSizeX() + threadX())
#define Y (BLOCK(y) * __builtin_amdgcn_workgroup_size_y() + threadY())
#define BARRIER                                                                                    \
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup"), __builtin_amdgcn_s_barrier(),             \
      __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup")

template <typename T> T *buffer() {
  constexpr int Size = 1 << 20;
  static T Values[Size];
  for (int I = 0; I < Size; ++I)
    Values[I] = static_cast<T>(I * 7 % 113 - 20);
  T *Copy = nullptr;
  hipMalloc(static_cast<void *>(&Copy), sizeof Values), hipMemcpy(Copy, Values, sizeof Values, 1);
  return Copy;
}

inline unsigned blocksFor(int Size, int Block) { return (Size + Block - 1) / Block; }
