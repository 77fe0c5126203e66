/// \file
/// Why a kernel is left alone, or a variant is not made.
#pragma once

#include "gridfold/Support/JsonFields.h"

namespace gridfold {

enum class Ground : uint8_t {
  /// No refusal, or one that a client has put in its own words.
  Stated,
  // About a kernel.
  AskedFor,
  Unoptimized,
  NotLaunched,
  LaunchesNotRead,
  NotRecorded,
  NoneInObject,
  Configured,
  Replaceable,
  SharedState,
  TrialFailed,
  NoTrialProcessor,
  NoTrialLibraries,
  MayWaitAnywhere,
  // About one guard.
  BreaksBounds,
  SameGuard,
  Unreached,
  NoGain,
  TooLarge,
  Approximation,
  CallsOutside,
  // About a figure, which goes From one value To another.
  VgprSpills,
  Spills,
  Scratch,
  Occupancy,
  WeightedInstructions,
  Cost,
  ShortCost,
  SmallGain,
  Instructions,
  WavesWhileWaiting,
  LdsWhileWaiting,
  LdsBesideDynamic,
  CalleeRegisters,
  CannotStart,
  // Clients hold the numbers of those above, so further grounds of any kind go here.
  OnlyAddressTaken,
  MeasuredSlower,
  WiderWillDo,
  UnknownFusion,
  BackEndFault,
  DividesByZero,
  NotPortable,
  GainForSize,
};

/// Programs decide by the ground, which is also all that processes hand each other. The string is
/// its wording for people, and is empty if nothing is refused.
struct Refusal : std::string {
  Refusal(const char *Text = "") : std::string(Text) {}
  Refusal(std::string Text) : std::string(std::move(Text)) {}
  Refusal(Ground Why, uint64_t From = 0, uint64_t To = 0);

  Ground Why = Ground::Stated;
  uint64_t From = 0;
  uint64_t To = 0;
};

GRIDFOLD_DECLARE_JSON(Refusal)

} // namespace gridfold
