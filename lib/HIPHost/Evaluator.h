/// \file
/// Works out host values case by case. A case fixes one outcome of each choice that has mattered so
/// far, so values that one branch sets together stay together: a block of 16 x 16 or of 32 x 8 is
/// never taken for 16 x 8.
#pragma once

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/LazyValueInfo.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/ConstantRange.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IntrinsicInst.h"

#include <map>

namespace gridfold {

/// The key says what is chosen: for a function, its caller; for a block, its predecessor, or its
/// iteration if it heads a loop; for a global, what was stored; for a minimum, whether it is at
/// its limit; for any other value, the value.
using Case = llvm::SmallMapVector<llvm::Value *, unsigned, 4>;

/// A constant; or a choice that must be made first; or neither, for an unknown value.
struct Evaluation {
  llvm::Constant *Known = nullptr;
  llvm::Value *Choice = nullptr;
  unsigned Alternatives = 0;
};

/// A value as an instruction sees it.
struct ValueAt {
  llvm::Value *V = nullptr;
  llvm::Instruction *At = nullptr;
};

class Evaluator {
public:
  /// The most iterations of a loop, or entries of a table, that count as a choice.
  static constexpr unsigned MaxAlternatives = 8;

  /// What the device answers when asked for its `warpSize`; 0 leaves that unknown.
  unsigned WaveSize = 0;

  Evaluation evaluate(llvm::Value *V, const Case &C);
  /// For an integer whose value is not known.
  llvm::ConstantRange rangeOf(ValueAt Use, const Case &C);
  /// False if, in this case, a branch certainly keeps control away from \p At.
  bool mayReach(llvm::Instruction &At, const Case &C);
  /// Adds the values that branches on the way to \p At have found equal to a constant.
  Case withTestedValues(llvm::Instruction &At, Case C);
  /// If tests for equality let only a few values of an integer get to \p Use: a case for each.
  std::vector<Case> withAllowedValues(ValueAt Use, const Case &C);
  /// True if the case takes a mutable global to hold only what this module puts there.
  static bool guesses(const Case &C);

  /// What a load of \p Bytes at \p Offset from the pointer would give, if one store or one
  /// constant clearly put it there. \p Bytes may be 0 for a scalar of any size.
  ValueAt contentsOf(ValueAt Pointer, int64_t Offset, unsigned Bytes, const Case &C);
  /// The call that entered \p F in this case, or null.
  llvm::CallBase *callerOf(llvm::Function &F, const Case &C);
  llvm::ArrayRef<llvm::CallBase *> callersOf(llvm::Function &F) { return factsOf(F).Callers; }
  const llvm::DominatorTree &dominatorsOf(llvm::Function &F) { return factsOf(F).Dominators; }

private:
  /// The most callers that a value is followed through.
  static constexpr unsigned MaxFrames = 8;

  struct FunctionFacts {
    explicit FunctionFacts(llvm::Function &F);
    llvm::DominatorTree Dominators;
    llvm::LoopInfo Loops;
    llvm::AssumptionCache Assumptions;
    llvm::LazyValueInfo Ranges;
    llvm::SmallVector<llvm::CallBase *> Callers;
    /// For the loops that run at most MaxAlternatives times.
    llvm::DenseMap<const llvm::BasicBlock *, unsigned> TripCounts;
  };
  FunctionFacts &factsOf(llvm::Function &F) { return Facts.try_emplace(&F, F).first->second; }

  Evaluation step(llvm::Value *V, const Case &C);
  Evaluation choosePhi(llvm::PHINode &Phi, const Case &C);
  Evaluation chooseIndex(llvm::GetElementPtrInst &GEP, llvm::Value *Index, const Case &C);
  Evaluation chooseLimit(llvm::MinMaxIntrinsic &Clamp, const Case &C);
  Evaluation fold(llvm::Instruction &I, const Case &C);
  /// The part of \p Load that starts \p Offset bytes in and has type \p T.
  Evaluation load(llvm::LoadInst &Load, int64_t Offset, llvm::Type *T, const Case &C);
  Evaluation loadGlobal(llvm::GlobalVariable &G, int64_t Offset, llvm::Type *T, const Case &C);
  ValueAt lastStore(llvm::AllocaInst &Slot, int64_t Offset, unsigned Bytes, llvm::Instruction &At);
  /// What \p V is a copy of, through parameters and memory, as far as that has only one instance.
  llvm::Value *originOf(llvm::Value *V, const Case &C);
  bool isInLoop(llvm::Instruction &I) {
    return factsOf(*I.getFunction()).Loops.getLoopFor(I.getParent());
  }
  bool mayTake(llvm::BasicBlock *From, llvm::BasicBlock *To, const Case &C);
  bool mayEnter(llvm::BasicBlock *Block, const Case &C);
  bool mayRepeat(const llvm::Loop &L, unsigned Times, Case C);

  /// The constants with which a value is compared, and the blocks that any other value can reach.
  struct Sieve {
    Sieve(llvm::Value &V, llvm::Function &F);
    llvm::SmallSetVector<llvm::ConstantInt *, 4> Named;
    llvm::SmallSetVector<const llvm::BasicBlock *, 8> Open;
  };

  std::map<llvm::Function *, FunctionFacts> Facts;
  std::map<llvm::Value *, Sieve> Sieves;
  unsigned Depth = 0;
  unsigned StepsLeft = 0;
};

} // namespace gridfold
