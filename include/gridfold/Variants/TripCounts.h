/// \file
/// How often loops run in one example launch. Two versions of a kernel are weighed on the same
/// example, so that a loop costs the same whether its count is loaded, constant or unrolled away.
#pragma once

#include "gridfold/AMDGPU/DeviceModule.h"
#include "gridfold/Launch/Launch.h"
#include "gridfold/Launch/Widening.h"

#include "llvm/Analysis/LoopInfo.h"

namespace gridfold {

struct ExampleLaunch {
  /// An ordinary launch within \p Bounds and \p Facts.
  static ExampleLaunch within(const LaunchBounds &Bounds, llvm::ArrayRef<ArgumentFact> Facts = {});

  Dim3<uint32_t> Shape;
  Dim3<uint32_t> Groups;
  /// What is known of the parameters. Each integer is as near to its size as that allows.
  std::vector<ArgumentFact> Facts = {};
  /// It compares a wide variant with its original. The first work-item then passes every check that
  /// would send it home, as one inside the data does, and the last passes none.
  bool IsForWide = false;
  /// The size of every integer parameter, and the passes of a loop whose end depends on memory.
  uint64_t Size = 96;
  double UnknownTrips = 16;
  /// The parameter that is far larger than the others, if there is one.
  std::optional<unsigned> Largest = {};
  /// A pointer parameter that is compared with null is null. Otherwise both ways are taken.
  bool PassesNull = false;
  enum Followed : uint8_t {
    First,
    /// Of the whole grid.
    Last,
    /// The last of a block inside the data. It skips whatever it may.
    Laziest,
  };
  Followed WorkItem = First;
  /// A wide kernel takes its slow path, and not its fast one.
  bool IsRagged = false;
  /// A loop's first pass stands for all, and not a middle one. In a band or a triangle, it may be
  /// the only one in which the work-item enters an inner loop.
  bool FollowsFirstPass = false;

  /// The same with small sizes, for which the code around the loops matters most.
  ExampleLaunch shortened() const;
  /// The same with all sizes large, and then with each of \p Kernel's first integers far larger
  /// than the rest, and last for the first passes. Each loop's own pass then outweighs all else in
  /// some of them.
  std::vector<ExampleLaunch> enlarged(const llvm::Function &Kernel) const;
  /// As the guard passes it on to a wide variant.
  ExampleLaunch widened(const Widening &Wide) const;
  uint64_t valueOf(unsigned Parameter) const;
};

/// The blocks that only the slow path of a wide kernel runs.
llvm::SmallPtrSet<const llvm::BasicBlock *, 8> slowBlocksOf(llvm::Function &F);

/// An estimate for each loop of \p F, for one work-item of \p Launch. A loop that depends on
/// memory gets one fixed count, and one that the example does not reach gets 1. \p Unreached gets
/// the blocks that it certainly does not reach.
llvm::DenseMap<const llvm::Loop *, double>
estimateTripCounts(llvm::Function &F, const llvm::LoopInfo &Loops, const DeviceModule &M,
                   const ExampleLaunch &Launch, std::vector<const llvm::BasicBlock *> &Unreached);

} // namespace gridfold
