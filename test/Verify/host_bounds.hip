// The host's bounds on quotients, remainders and bitwise operations. The last thread of each launch
// stores at an index that is small, then just past 4 GiB, then negative or far larger. The pointer is
// placed so that this store lands in a small buffer, which one whose offset wrapped would miss.
// RUN: gridfold cc --strict -v --min-gain 0 %mini -O2 -c %s -o %t.o 2>&1 | grep -c 'host checks' | grep -x 8
// RUN: gridfold verify --machine --min-gain 0 %mini -O2 %s | FileCheck %s
// CHECK-COUNT-8: same {{.*}}: 8 of 8 launches compared, {{[1-7]}} took a variant
#include "mini_hip.h"
extern "C" int hipMalloc(void *, size_t);

struct Cell {
  int Value, Rest[15];
};

template <int Form> constexpr int index(int thread, int a, int b) {
  const int n = thread * a, x = thread * (a & 0xffffff), y = thread * (b & 0xffffff);
  switch (Form) {
  case 0: return n / b;
  case 1: return n % b;
  case 2: return unsigned(n) / b;
  case 3: return unsigned(n) % b;
  case 4: return n >> (b & 3);
  case 5: return x & y;
  case 6: return x | y;
  default: return x ^ y;
  }
}

template <int Form> __global__ void store(Cell *p, int a, int b, unsigned first) {
  if (threadX() >= first)
    p[index<Form>(threadX(), a, b)].Value += 1 + globalId();
}

template <int... Forms> void run(Cell *p) {
  const volatile int operands[][2]{{3, 2},        {660000, 77},         {1065221, 1},  {1065221, 1 << 27},
                                   {1, 9 << 23},  {1 << 24, 0x3ffffffc}, {-1065221, 4}, {1065221, -1}};
  const volatile unsigned last = 63;
  for (volatile int i = 0; i < 8; i = i + 1) {
    const int a = operands[i][0], b = operands[i][1];
    ((store<Forms><<<1, 64>>>(p - index<Forms>(63, a, b), a, b, last)), ...);
  }
}

int main() {
  Cell *p;
  hipMalloc(&p, sizeof(Cell));
  run<0, 1, 2, 3, 4, 5, 6, 7>(p);
}
