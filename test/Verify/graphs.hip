// The stand-in runs graphs. A node keeps its own copy of the arguments, and runs only when its graph does.
// RUN: gridfold verify --machine --fixed-graphs %hip -O2 -w %s | FileCheck %s
// RUN: gridfold verify %hip -O2 -w %s | FileCheck %s
#include <hip/hip_runtime.h>

__global__ void add(int *p, int amount) { p[blockIdx.x * blockDim.x + threadIdx.x] += amount; }
__global__ void twice(int *p) { p[blockIdx.x * blockDim.x + threadIdx.x] *= 2; }

hipGraph_t capture(int *p, int *host, int amount, bool doubles) {
  hipStream_t first, second;
  hipEvent_t forked, joined;
  hipStreamCreate(&first), hipStreamCreate(&second), hipEventCreate(&forked), hipEventCreate(&joined);
  hipStreamBeginCapture(first, hipStreamCaptureModeGlobal);
  hipMemsetAsync(p, 0, 256, first);
  add<<<1, 64, 0, first>>>(p, amount);
  hipEventRecord(forked, first), hipStreamWaitEvent(second, forked, 0);
  if (doubles)
    twice<<<1, 64, 0, second>>>(p);
  hipEventRecord(joined, second), hipStreamWaitEvent(first, joined, 0);
  hipMemcpyAsync(host, p, 4, hipMemcpyDeviceToHost, first);
  hipGraph_t graph;
  hipStreamEndCapture(first, &graph);
  return graph;
}

int main() {
  int *p, host = -1;
  hipMalloc(&p, 256);
  twice<<<1, 64>>>(p);
  hipGraphExec_t steps;
  hipGraph_t graph = capture(p, &host, 3, true);
  hipGraphInstantiate(&steps, graph, nullptr, nullptr, 0);
  hipGraphDestroy(graph);
  // CHECK: captured -1
  printf("captured %d\n", host);
  hipGraphLaunch(steps, nullptr);
  // CHECK: launched 6
  printf("launched %d\n", host);

  hipGraphNode_t node, later;
  hipGraphExecUpdateResult result;
  int status = hipGraphExecUpdate(steps, capture(p, &host, 5, true), &node, &result);
  hipGraphLaunch(steps, nullptr);
  // CHECK: updated 0 0 10
  printf("updated %d %d %d\n", status, result, host);
  status = hipGraphExecUpdate(steps, capture(p, &host, 7, false), &node, &result);
  // CHECK: refused 910 2
  printf("refused %d %d\n", status, result);

  // The node that was added last runs first.
  int amount = 1;
  void *arguments[] = {&p, &amount};
  hipKernelNodeParams doubling{64, nullptr, (void *)twice, 1, arguments, 0}, adding = doubling;
  adding.func = (void *)add;
  hipGraphCreate(&graph, 0);
  hipGraphAddKernelNode(&later, graph, nullptr, 0, &doubling);
  hipGraphAddKernelNode(&node, graph, nullptr, 0, &adding);
  hipGraphAddDependencies(graph, &node, &later, 1);
  hipGraphInstantiate(&steps, graph, nullptr, nullptr, 0);
  amount = 100;
  hipGraphLaunch(steps, nullptr);
  // CHECK: built 22
  printf("built %d\n", p[63]);
  hipGraphExecKernelNodeSetParams(steps, node, &adding);
  hipGraphLaunch(steps, nullptr);
  // CHECK: edited 244
  printf("edited %d\n", p[63]);
  hipGraphAddDependencies(graph, &later, &node, 1);
  // CHECK: cycle 1
  printf("cycle %d\n", hipGraphInstantiate(&steps, graph, nullptr, nullptr, 0));
}
// CHECK-DAG: same twice: 5 of 5 launches compared
// CHECK-DAG: same add: 4 of 4 launches compared
