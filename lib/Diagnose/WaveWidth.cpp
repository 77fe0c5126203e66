/// \file
/// Finds ballots and shuffles that were written for another width of wave.

#include "Chains.h"
#include "gridfold/Diagnose/CodeFaults.h"
#include "gridfold/Diagnose/Rules.h"

#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/Analysis/DemandedBits.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicsAMDGPU.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace gridfold {
namespace {

constexpr unsigned Narrow = 32, Wide = 64;

bool isBallot(const Instruction &I) {
  return isa<IntrinsicInst>(I) &&
         is_contained({Intrinsic::amdgcn_ballot, Intrinsic::amdgcn_icmp, Intrinsic::amdgcn_fcmp},
                      cast<IntrinsicInst>(I).getIntrinsicID());
}

bool isShuffle(const Instruction &I) {
  return match(&I, m_Intrinsic<Intrinsic::amdgcn_ds_bpermute>());
}

/// Whether \p Test holds for \p V or for what it comes from within a few steps.
bool comesFrom(const Value *V, function_ref<bool(const Value *)> Test, unsigned Steps = 4) {
  const auto *I = dyn_cast<Instruction>(V);
  return Test(V) || (I && Steps != 0 && !isa<LoadInst, PHINode>(I) &&
                     any_of(I->operand_values(),
                            [&](const Value *From) { return comesFrom(From, Test, Steps - 1); }));
}

/// Such as `lane < 32` or `width == 64`.
bool testsWidth(const Value *V) {
  const auto *Test = dyn_cast<ICmpInst>(V);
  const auto *With = Test ? dyn_cast<ConstantInt>(Test->getOperand(1)) : nullptr;
  return With && (With->equalsInt(Narrow) || With->equalsInt(Test->isEquality() ? Wide : 31));
}

/// Code that asks about the width knows what it does.
bool isBehindTest(const Instruction &I, const DominatorTree &Dominators) {
  for (const DomTreeNode *At = Dominators.getNode(I.getParent()); At; At = At->getIDom())
    if (const BasicBlock *From = At->getBlock()->getSinglePredecessor();
        From && comesFrom(From->getTerminator(), testsWidth, 3))
      return true;
  return false;
}

/// In a wave of 32, and in the first pass of a loop.
Constant *valueIn(unsigned Lane, Value *V, const DominatorTree &Dominators, unsigned Steps = 12) {
  auto *I = dyn_cast<Instruction>(V);
  if (!I || Steps == 0 || !V->getType()->isIntegerTy())
    return dyn_cast<Constant>(V);
  const auto Of = [&](Value *From) { return valueIn(Lane, From, Dominators, Steps - 1); };
  if (match(I, m_Intrinsic<Intrinsic::amdgcn_mbcnt_lo>(m_AllOnes(), m_Zero())))
    return ConstantInt::get(I->getType(), Lane);
  if (match(I, m_Intrinsic<Intrinsic::amdgcn_mbcnt_hi>()))
    return Of(I->getOperand(1));
  if (auto *Phi = dyn_cast<PHINode>(I)) {
    for (const unsigned Back : seq(Phi->getNumIncomingValues() == 2 ? 2U : 0U))
      if (Dominators.dominates(Phi->getParent(), Phi->getIncomingBlock(Back)))
        return Of(Phi->getIncomingValue(1 - Back));
    return nullptr;
  }
  SmallVector<Constant *> Operands;
  for (Value *From : I->operand_values())
    if (!Operands.emplace_back(Of(From)))
      return nullptr;
  return ConstantFoldInstOperands(I, Operands, I->getDataLayout());
}

std::vector<const Instruction *> findStrayShuffles(ArrayRef<Instruction *> Shuffles,
                                                   const DominatorTree &Dominators) {
  const auto Source = [&](const Instruction *Shuffle, unsigned Lane) {
    const auto *Address =
        dyn_cast_or_null<ConstantInt>(valueIn(Lane, Shuffle->getOperand(0), Dominators));
    return Address ? Address->getSExtValue() / 4 : -1;
  };
  const auto Feeds = [](const Instruction *First, const Instruction *Second) {
    return comesFrom(Second->getOperand(1), [&](const Value *V) { return V == First; });
  };
  const SmallVector<Instruction *> BySixteen(make_filter_range(
      Shuffles, [&](const Instruction *I) { return Source(I, 0) == 16 || Source(I, 16) == 0; }));
  std::vector<const Instruction *> Result;
  for (const Instruction *I : Shuffles) {
    const auto Leaves = [&](unsigned Lane) { return Source(I, Lane) >= Narrow; };
    const auto Stays = [&](unsigned Lane) { return Source(I, Lane) == Lane; };
    // HIP gives a lane its own value back in place of one from outside. That is sure to be a fault
    // in a ladder of distances that halve or double.
    const auto IsNextRung = [&](const Instruction *Rung) {
      return Feeds(I, Rung) || Feeds(Rung, I);
    };
    const auto IsHalved = [](const Value *V) {
      return isa<PHINode>(V) &&
             is_contained(cast<PHINode>(V)->incoming_values(),
                          ConstantInt::get(Type::getInt32Ty(V->getContext()), Narrow));
    };
    if (all_of(seq(Narrow), Leaves) ||
        (all_of(seq(Narrow), Stays) &&
         (any_of(BySixteen, IsNextRung) || comesFrom(I->getOperand(0), IsHalved))))
      Result.push_back(I);
  }
  return Result;
}

} // namespace

std::vector<Note> findWaveFaults(const DeviceModule &M, const Function &F) {
  auto &Body = const_cast<Function &>(F);
  const Processor Cpu = M.processor(F);
  const SmallVector<Instruction *> Suspects(make_pointer_range(
      make_filter_range(instructions(Body), Cpu.WaveSize == Wide ? isBallot : isShuffle)));
  if (!Cpu.IsKnown || Suspects.empty())
    return {};
  DominatorTree Dominators(Body);
  std::vector<Note> Found;
  const auto Report = [&](const Rule &R, const Instruction *I, StringRef Text) {
    Note New = R.finding(Text + cpuOf(F), chainOf({}, F, I));
    if (!isBehindTest(*I, Dominators) &&
        none_of(Found, [&](const Note &Earlier) { return Earlier.Chain == New.Chain; }))
      Found.push_back(std::move(New));
  };
  if (Cpu.WaveSize == Narrow) {
    for (const Instruction *I : findStrayShuffles(Suspects, Dominators))
      Report(rules::ShuffleLeavesWave, I, "it shuffles from a lane beyond the 32 of a wave on ");
    return Found;
  }
  AssumptionCache Assumptions(Body);
  DemandedBits Bits(Body, Assumptions, Dominators);
  for (Instruction *I : Suspects)
    if (!I->use_empty() && Bits.getDemandedBits(I).isMask(Narrow) &&
        !comesFrom(I->getOperand(0), testsWidth))
      Report(rules::NarrowBallot, I, "it keeps a ballot in 32 bits, but a wave has 64 lanes on ");
  return Found;
}

} // namespace gridfold
