// OpenMP offload to gfx90a. The second launch_bounds value is a minimum, and no clause limits the number of teams.
// Right: the kernel has no "amdgpu-max-num-workgroups" attribute.
//
// RUN: clang -fopenmp --offload-arch=gfx90a -O3 -nogpulib --offload-device-only -S -emit-llvm %s \
// RUN:   -fpass-plugin=%plugin -o - | FileCheck %s --implicit-check-not=amdgpu-max-num-workgroups
// CHECK: "omp_target_num_teams"="4"

void clear(float *p, int n) {
#pragma omp target teams distribute parallel for map(p[0:n]) ompx_attribute(__attribute__((launch_bounds(128, 4))))
  for (int i = 0; i < n; i++) p[i] = 0;
}
