/// \file
/// How often loops run in one example launch. Two versions of a kernel are weighed on the same
/// example, so that a loop costs the same whether its count is loaded, constant or unrolled away.
#pragma once

#include "gridfold/AMDGPU/DeviceModule.h"
#include "gridfold/Launch/Launch.h"

#include "llvm/Analysis/LoopInfo.h"

#include <map>

namespace gridfold {

struct ExampleLaunch {
  /// An ordinary launch within \p Bounds and \p Facts.
  static ExampleLaunch within(const LaunchBounds &Bounds, llvm::ArrayRef<ArgumentFact> Facts = {});

  Dim3<uint32_t> Shape;
  Dim3<uint32_t> Groups;
  /// By parameter index. Any other integer parameter gets one fixed value.
  std::map<unsigned, uint64_t> Arguments;
  std::map<unsigned, uint64_t> ShortArguments = {};
  /// It has the ShortArguments, its other parameters are small, and so are its unknown trip counts.
  bool IsShort = false;
  /// A field that none of these settles is unknown, like any other value in memory.
  std::vector<ArgumentFact> Fields = {};
};

/// An estimate for each loop of \p F, for the first work-item of \p Launch. A loop that depends on
/// memory gets one fixed count, and one that the example does not reach gets 1. \p Unreached gets
/// the blocks that it certainly does not reach.
llvm::DenseMap<const llvm::Loop *, double>
estimateTripCounts(llvm::Function &F, const llvm::LoopInfo &Loops, const DeviceModule &M,
                   const ExampleLaunch &Launch,
                   std::vector<const llvm::BasicBlock *> *Unreached = nullptr);

} // namespace gridfold
