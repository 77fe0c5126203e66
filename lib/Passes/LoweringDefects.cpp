#include "LoweringDefects.h"

#include "gridfold/AMDGPU/LaunchAttributes.h"
#include "gridfold/Analysis/LaunchValues.h"
#include "gridfold/Compat/BackEnd.h"
#include "gridfold/Compat/Passes.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicsAMDGPU.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace gridfold {
namespace {

template <Intrinsic::ID Block> bool loadsFrom(const Value *V) {
  const auto *Load = dyn_cast<LoadInst>(V);
  return Load && match(getUnderlyingObject(Load->getPointerOperand()), m_Intrinsic<Block>());
}

/// It rules out a block count of zero, which a launch that is not uniform can have.
bool excludesZeroCount(const Function &F) {
  return F.hasFnAttribute(attr::MaxGroups) && !compat::isUniform(F);
}

/// It takes loads that are near the grid size, or of another width, for the grid size.
bool dividesWrongField(const Instruction &I) {
  const Value *Dividend = nullptr;
  if (!match(&I, m_UDiv(m_ZExtOrSelf(m_Value(Dividend)), m_Value())) ||
      !loadsFrom<Intrinsic::amdgcn_dispatch_ptr>(Dividend))
    return false;
  const DeviceModule M(*I.getModule());
  LaunchValues Values({}, M.layout(), {});
  Values.learnLoads(*I.getFunction(), PointerFlow(M, *I.getFunction()));
  const AbiField *Field = Values.fieldOf(Dividend);
  return !Field || Field->What != Quantity::GridSize;
}

/// It replaces a load of any two-byte type by an integer.
bool loadsSizeAsOtherType(const Instruction &I) {
  return (I.getType()->isFloatingPointTy() || I.getType()->isVectorTy()) &&
         I.getType()->getPrimitiveSizeInBits().getKnownMinValue() == 16 &&
         (loadsFrom<Intrinsic::amdgcn_dispatch_ptr>(&I) ||
          loadsFrom<Intrinsic::amdgcn_implicitarg_ptr>(&I));
}

} // namespace

void avoidLoweringDefects(PassInstrumentationCallbacks &Callbacks) {
  Callbacks.registerShouldRunOptionalPassCallback([&](StringRef Pass, const auto &IR) {
    const Function *Unit = compat::functionIn(IR);
    if (!Unit || Callbacks.getPassNameForClassName(Pass) != "amdgpu-lower-kernel-attributes")
      return true;
    const Function &F = *Unit;
    return !excludesZeroCount(F) && none_of(instructions(F), [](const Instruction &I) {
      return dividesWrongField(I) || loadsSizeAsOtherType(I);
    });
  });
}

} // namespace gridfold
