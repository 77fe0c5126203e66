// A kernel that can only trap gets no trial. Libraries have hundreds, one for each case that a GPU lacks.
// RUN: gridfold cc --strict --report %t.json %mini -O3 -c %s -o %t.o
// RUN: python3 -c 'import json; [print(k["name"], k.get("trial_instructions", 0), k.get("why_no_variants", "")) for k in json.load(open("%t.json"))["kernels"]]' | FileCheck %s
// CHECK-DAG: {{^}}always 0 {{.*}}it always traps
// CHECK-DAG: {{^}}seldom.gridfold.1
// CHECK-DAG: {{^}}endless.gridfold.1
// CHECK-DAG: {{^}}ends_its_wave.gridfold.1
#include "mini_hip.h"

extern "C" __global__ void always(int *p, int n) {
  p[globalId()] /= n;
  __builtin_trap();
}

extern "C" __global__ void seldom(int *p, int n) {
  if ((p[globalId()] /= n) == 7)
    __builtin_trap();
}

extern "C" __global__ void endless(volatile int *p, int n) {
  while ((p[globalId()] /= n) != 7) {}
  __builtin_trap();
}

extern "C" __global__ void ends_its_wave(int *p, int n) {
  p[globalId()] /= n;
  __builtin_amdgcn_endpgm();
}

void run(int *p, int blocks) {
  endless<<<blocks, 64>>>(p, 4);
  ends_its_wave<<<blocks, 64>>>(p, 4);
  always<<<blocks, 64>>>(p, 4);
  seldom<<<blocks, 64>>>(p, 4);
}
