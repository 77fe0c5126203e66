#include "gridfold/Compat/Passes.h"

#include "Either.h"

#include "llvm/Analysis/UniformityAnalysis.h"
#include "llvm/Passes/PassBuilder.h"

using namespace llvm;

namespace gridfold::compat {

PassBuilder passBuilder(LLVMContext &Context, TargetMachine *Machine,
                        const PipelineTuningOptions &Tuning,
                        PassInstrumentationCallbacks *Callbacks) {
  return GRIDFOLD_EITHER(Machine, PassBuilder(Context, It, Tuning, std::nullopt, Callbacks),
                         PassBuilder(It, Tuning, std::nullopt, Callbacks));
}

bool isUniform(const Use &U, Function &F, FunctionAnalysisManager &Analyses) {
  return !GRIDFOLD_EITHER(Analyses.getResult<UniformityInfoAnalysis>(F), It.isDivergentAtUse(U),
                          It.isDivergentUse(U));
}

// The builder has no accessor for it, but an explicit instantiation may name a private member.
template <TargetMachine *PassBuilder::*Member> struct MachineAccess {
  friend TargetMachine *machineOf(const PassBuilder &Builder) { return Builder.*Member; }
};
template struct MachineAccess<&PassBuilder::TM>;
// A friend that is defined in a class is inline, so it is emitted only where it is used.
[[gnu::used]] static const auto Emitted = &machineOf;

} // namespace gridfold::compat
