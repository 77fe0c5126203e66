#include "gridfold/Compat/Passes.h"

#include "llvm/Passes/PassBuilder.h"

using namespace llvm;

namespace gridfold::compat {

// The builder has no accessor for it, but an explicit instantiation may name a private member.
template <TargetMachine *PassBuilder::*Member> struct MachineAccess {
  friend TargetMachine *machineOf(const PassBuilder &Builder) { return Builder.*Member; }
};
template struct MachineAccess<&PassBuilder::TM>;
// A friend that is defined in a class is inline, so it is emitted only where it is used.
[[gnu::used]] static const auto Emitted = &machineOf;

} // namespace gridfold::compat
