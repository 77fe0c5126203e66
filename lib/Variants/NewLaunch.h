/// \file
/// The host code that gives a variant more arguments than the program passed, or other sizes.
///
/// A stand-in has *room* on its stack, in words of 8 bytes, which a guard fills in: the address of
/// the array of arguments, the sizes to launch, the sizes that were asked for, a longer array, and
/// the values that it adds. The runtime copies the arguments before the launch returns, and an
/// original ignores those after its own.
#pragma once

#include "gridfold/Launch/GuardKind.h"
#include "gridfold/Variants/Decisions.h"

namespace gridfold {

struct RoomNeeded {
  uint64_t Words = 1;
  /// Some route is wide.
  bool ForSizes = false;
};
RoomNeeded roomFor(llvm::ArrayRef<Route> Routes);

/// For a stand-in: stores the GridXY, BlockXY and BlockZ of \p Operands, and returns their places.
llvm::SmallVector<llvm::Value *> offerSizes(llvm::ArrayRef<llvm::Value *> Operands,
                                            llvm::Value *Room, llvm::IRBuilderBase &B);

/// Returns the launch for a wide variant, or leaves the guard.
HostLaunch widenLaunch(const Widening &Wide, const HostLaunch &Asked, llvm::Value *Room,
                       TestBuilder &B);
/// It leaves the guard if a value cannot be computed.
void passValues(const HostValues &Passed, const HostLaunch &Actual, llvm::Value *Room,
                TestBuilder &B);
/// No test may follow.
void setSizes(const HostLaunch &Made, llvm::Value *Room, TestBuilder &B);

} // namespace gridfold
