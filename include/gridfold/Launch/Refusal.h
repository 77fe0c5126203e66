/// \file
/// Why a kernel is left alone, or a variant is not made.
#pragma once

#include "gridfold/Support/JsonFields.h"

namespace gridfold {

enum class Ground : uint8_t {
  None,
  // About a kernel.
  AskedFor,
  Unoptimized,
  NotLaunched,
  OnlyAddressTaken,
  OnlyInGraphs,
  LaunchesNotRead,
  NotRecorded,
  NoneInObject,
  Replaceable,
  UnknownFusion,
  BackEndFault,
  TrialFailed,
  NoTrialProcessor,
  NoTrialLibraries,
  MayWaitAnywhere,
  // About one guard.
  BreaksBounds,
  SameGuard,
  Unreached,
  WiderWillDo,
  MeasuredSlower,
  NoGain,
  TooLarge,
  Approximation,
  DividesByZero,
  AlwaysTraps,
  NotPortable,
  CallsOutside,
  Missing,
  // About a figure, which goes From one value To another.
  VgprSpills,
  Spills,
  Scratch,
  Occupancy,
  WeightedInstructions,
  Cost,
  ShortCost,
  NullCost,
  LargeCost,
  SmallGain,
  GainForSize,
  Instructions,
  WavesWhileWaiting,
  LdsWhileWaiting,
  LdsBesideDynamic,
  CalleeRegisters,
  CannotStart,
  IdleCost,
  // About a wide variant.
  WideSwitchedOff,
  WidePortable,
  WideLanes,
  WideAtomic,
  WideVolatile,
  WideAssembly,
  WideCall,
  WideLocalArray,
  WideSizes,
  WideBranch,
  WideScatter,
  WideBlock,
  WideSmallGrid,
  WideCooperative,
  NothingWider,
  Accesses,
  SlowCost,
  UnevenCost,
  PlainWillDo,
};

struct Refusal {
  Refusal(Ground Why = Ground::None, uint64_t From = 0, uint64_t To = 0)
      : Why(Why), From(From), To(To) {}

  bool empty() const { return Why == Ground::None; }
  /// Its wording for people, which is empty if nothing is refused.
  std::string text() const;

  Ground Why;
  uint64_t From;
  uint64_t To;
};

GRIDFOLD_DECLARE_JSON(Refusal)

} // namespace gridfold
