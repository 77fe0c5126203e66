/// \file
/// What a trial does about approximate math, for pipelines that have no trials.

#include "gridfold/AMDGPU/LaunchAttributes.h"
#include "gridfold/Launch/Refusal.h"
#include "gridfold/Passes/Stages.h"
#include "gridfold/Support/RunPasses.h"
#include "gridfold/Variants/Approximations.h"
#include "gridfold/Variants/Decide.h"

using namespace llvm;

namespace gridfold {

SmallVector<Function *> kernelsWithNewConstants(Module &M, function_ref<void(Module &)> Promise) {
  // Whoever compiles the module later is taken to optimise it as LLVM usually does.
  auto Optimize = [](Module &Copy) { runPipeline("default<O3>", Copy); };
  const ConstantApproximations After = constantApproximations(M, [&](Module &Copy) {
    Promise(Copy);
    for (int Round = 0; Round < 2; ++Round) {
      foldModule(Copy, LinkScope::WholeProgram);
      Optimize(Copy);
    }
  });
  if (all_of(After, [](const auto &Kernel) { return Kernel.second.empty(); }))
    return {};
  const ConstantApproximations Before = constantApproximations(M, Optimize);
  SmallVector<Function *> Kernels = kernelsOf(M);
  erase_if(Kernels, [&](const Function *F) {
    return std::ranges::includes(Before.lookup(F->getName()), After.lookup(F->getName()));
  });
  return Kernels;
}

bool keepApproximations(Module &M) {
  if (!isDeviceModule(M))
    return false;
  const DeviceModule Device(M);
  LaunchBounds Usual;
  Usual.Uniform = true;
  if (none_of(kernelsOf(M), [&](const Function *F) {
        return declaredBounds(*F, Device).meet(Usual).tightened() != Usual.tightened();
      }))
    return false;
  const SmallVector<Function *> Kernels = kernelsWithNewConstants(M, [](Module &) {});
  for (Function *F : Kernels)
    leaveAlone(*F, Ground::Approximation);
  return !Kernels.empty();
}

} // namespace gridfold
