/// \file
/// Generates code for a module's kernels to learn their figures, and keeps that code for the link.
#pragma once

#include "gridfold/Variants/Grow.h"
#include "gridfold/Variants/Measure.h"
#include "gridfold/Variants/VariantPlan.h"

#include "llvm/IR/ValueHandle.h"

namespace gridfold {

/// One version of a kernel, as a trial found it.
struct TrialResult : Measurement {
  // These are read from the optimised IR, which no longer mentions what it does not use.
  bool WasAbandoned = false;
  bool AlwaysTraps = false;
  bool MayWait = false;
  bool CallsOutside = false;
  bool DividesByZero = false;
  bool HasLooseRounding = false;
  /// It has code that gridfold shields, or would have to, so no other compile may optimise it.
  bool IsFragile = false;
  RangeUses Uses = {};
  HostValues Passed = {};
  bool WorksAsBlock = false;
  Widening Wide = {};
  Refusal WhyNotWide = {};
  std::optional<std::vector<HostValue>> RareEdges = {};
};

/// The back end works on copies in a context of their own, so it leaves the module as it was.
/// Each method gives one result for each request. The requests of one kernel must be adjacent.
class Trials {
public:
  using Results = llvm::Expected<std::vector<TrialResult>>;

  /// With \p KeepsObjects, the module's code goes straight to a linker that takes more objects.
  Trials(llvm::Module &M, RestOfCompile Rest, bool KeepsObjects = false);

  /// Call it first, for every original.
  Results measureOriginals(llvm::ArrayRef<MeasureRequest> Requests);
  /// Each kernel and its own callees, in small groups.
  Results measureApart(llvm::ArrayRef<MeasureRequest> Requests);
  /// For kernels that share callees, or whose figures depend on all the module's functions.
  Results measureTogether(llvm::ArrayRef<MeasureRequest> Requests, bool KeepsAllKernels);

  /// The objects whose kernels are all still wanted. What they hold is taken out of the module, so
  /// nothing but code generation may follow.
  std::vector<std::string> takeObjects();

  llvm::Module &M;
  const RestOfCompile Rest;

private:
  struct Object {
    std::string Bytes;
    llvm::SmallVector<llvm::WeakVH> Kernels;
  };
  /// Sets \p Into, if given, unless the back end has something to say that the user must see.
  Results measure(llvm::StringRef Bitcode, llvm::ArrayRef<MeasureRequest> Requests,
                  bool KeepsAllKernels, Object *Into);

  bool KeepsObjects;
  std::chrono::steady_clock::time_point Deadline;
  Object Originals;
  /// All that the originals' object defines.
  std::vector<llvm::WeakVH> BesideOriginals;
  std::vector<Object> Copies;
};

/// The back end's choices depend on the order of each value's uses, so that is kept if \p Rest
/// does.
std::string bitcodeOf(const llvm::Module &M, const RestOfCompile &Rest);

} // namespace gridfold
