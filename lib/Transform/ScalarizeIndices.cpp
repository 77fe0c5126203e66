/// \file
/// An index that is the same in a whole wave moves to a scalar register, and with it the
/// arithmetic, the branches and the loads that depend on it.
///
/// Soundness: the hardware fills waves with work-items in order of x, then y, then z. If every row
/// is a whole number of waves, all lanes of a wave share y, z and x / wave size; with one row they
/// share the last of these whatever its length. Any active lane then has the value of all.
#include "Narrower.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicsAMDGPU.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;

namespace gridfold {

using namespace PatternMatch;

// What holds for the widest wave holds for a narrower one, whichever the back end is asked for.
static constexpr uint32_t WaveSize = 64;

bool scalarizeWaveIndices(Function &F, const LaunchBounds &Bounds) {
  const bool HasWholeRows =
      Bounds.Uniform && Bounds.Shape[0].isExact() && Bounds.Shape[0].Min % WaveSize == 0;
  const bool HasOneRow = Bounds.Shape[1].Max == 1 && Bounds.Shape[2].Max == 1;
  if (!HasWholeRows && !HasOneRow)
    return false;
  auto IsShared = [&](Instruction &I) {
    if (const std::optional<IdRead> Id = isa<CallInst>(I) ? LaunchValues::idOf(&I) : std::nullopt)
      return HasWholeRows && Id->Level == IdRead::WorkItem && Id->Dim != 0;
    Value *X = nullptr;
    const APInt *C = nullptr;
    const bool DropsLane =
        (match(&I, m_LShr(m_Value(X), m_APInt(C))) && C->uge(Log2_32(WaveSize))) ||
        (match(&I, m_And(m_Value(X), m_APInt(C))) && C->urem(WaveSize) == 0);
    return DropsLane && LaunchValues::idOf(X) == IdRead{IdRead::WorkItem, 0};
  };
  bool Changed = false;
  for (Instruction &I : make_early_inc_range(instructions(F))) {
    if (!I.getType()->isIntegerTy(32) || I.use_empty() || !IsShared(I) ||
        any_of(I.users(),
               [](User *U) { return match(U, m_Intrinsic<Intrinsic::amdgcn_readfirstlane>()); }))
      continue;
    IRBuilder<> B(I.getNextNode());
    auto *Scalar =
        cast<CallInst>(B.CreateIntrinsic(I.getType(), Intrinsic::amdgcn_readfirstlane, &I));
    const std::optional<IdRead> Id = LaunchValues::idOf(&I);
    Scalar->addRangeRetAttr(toConstantRange({0, Bounds.Shape[Id ? Id->Dim : 0].Max - 1}, 32));
    I.replaceUsesWithIf(Scalar, [&](Use &U) { return U.getUser() != Scalar; });
    Changed = true;
  }
  return Changed;
}

} // namespace gridfold
