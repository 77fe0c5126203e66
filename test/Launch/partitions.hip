// A link that generates its code in partitions loses the order of each value's uses, on which the back
// end's choices depend. The trials must see the kernels as that link will, or their figures are others.
// DEFINE: %{cc} = gridfold cc --strict --min-gain 0 --report %t.json %mini --no-offload-arch=all --offload-arch=gfx942 -w -O3 -fgpu-rdc
// RUN: %{cc} -mllvm -amdgpu-early-inline-all=true -mllvm -amdgpu-function-calls=false -c %s -o %t.o
// RUN: for count in 1 8; do %{cc} --hip-link %t.o -Xoffload-linker --lto-partitions=$count %standin -o %t; \
// RUN:   python3 %S/Inputs/as_tried.py %t.json; done
#include "mini_hip.h"
using Big = unsigned long;
struct Point { int x, y; };
struct Divisor {
  Big value, factor;
  unsigned shift, round;
  __device__ Big of(Big n) const {
    Big q = n;
    if (factor)
      q = (unsigned __int128)(n + round) * factor >> 64;
    return q >> shift;
  }
};
struct Cells {
  Big count;
  Divisor width;
  Point low;
  __device__ Point at(Big cell) const {
    const Big row = width.of(cell);
    Point p{int(cell - row * width.value), int(row)};
    return {p.x + low.x, p.y + low.y};
  }
};
template <typename T> struct Field {
  T *p;
  long row, plane, part;
  int x, y, z;
  __device__ T &operator()(int i, int j, int k, int n) const { return p[(i - x) + (j - y) * row + (k - z) * plane + n * part]; }
};
template <typename Work> __global__ void __launch_bounds__(256) each(Work work) { work(); }
template <typename Body> void over(Cells cells, Big first, int parts, Body body) {
  each<<<cells.count / 256, 256>>>([=] __device__ {
    const Big cell = Big(256) * __builtin_amdgcn_workgroup_id_x() + threadX() + first;
    if (cell < cells.count) {
      const Point p = cells.at(cell);
      for (int n = 0; n < parts; ++n)
        body(p.x, p.y, 0, n);
    }
  });
}
template <typename T> void run(char **v, int a, int b) {
  const Field<T> to = *(Field<T> *)v[0], from = *(Field<T> *)v[1];
  const Field<char> by = *(Field<char> *)v[2];
  over(*(Cells *)v, a, b, [=] __device__(int i, int j, int k, int n) { to(i, j, k, n + a) = from(i + by.x, j + by.y, k + by.z, n + b); });
  over(*(Cells *)v, a, b, [=] __device__(int i, int j, int k, int n) { to(i, j, k, n + a) += from(i + by.x, j + by.y, k + by.z, n + b); });
}
int main(int n, char **v) { run<int>(v, n, **v), run<double>(v, n, **v); }
