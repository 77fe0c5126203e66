/// \file
/// What the narrowing rules share.
#pragma once

#include "HostSide.h"
#include "gridfold/Analysis/LaunchValues.h"
#include "gridfold/Analysis/ValueRanges.h"

#include "llvm/IR/IRBuilder.h"

namespace gridfold {

class Narrower {
public:
  explicit Narrower(llvm::Function &F);

  /// A guess at whether lanes differ in \p V. It only decides what pays, never what is sound.
  bool varies(const llvm::Value *V) const { return Varying.contains(V); }

  /// The values that \p V can have when \p At runs, given the branches that lead there. The rules
  /// ask all their questions before they change anything.
  llvm::ConstantRange rangeAt(llvm::Value *V, llvm::Instruction &At, unsigned Depth = 0);
  bool fits(llvm::Value *V, llvm::Instruction &At, unsigned Bits) {
    return rangeAt(V, At).getUnsignedMax().isIntN(Bits);
  }

  /// The low 32 bits of \p V, worked out in 32 bits where it is defined.
  llvm::Value *lowWord(llvm::Value *V, unsigned Depth = 0);

  llvm::Function &F;
  /// Null unless the host can check conditions for this kernel.
  HostSide *Host = nullptr;
  /// The edits that the rules have decided on.
  llvm::SmallVector<std::function<void()>> Edits;
  void plan(llvm::Instruction &I, llvm::StringRef Rule, std::function<void()> Edit);

private:
  llvm::ConstantRange rangeOfIndex(llvm::PHINode &Index, unsigned Depth);

  ValueRanges Ranges;
  llvm::DenseSet<const llvm::Value *> Varying;
  llvm::DenseMap<llvm::Value *, llvm::Value *> LowWords;
};

/// Makes the edits, and removes what they leave unused in \p F.
void applyEdits(llvm::ArrayRef<std::function<void()>> Edits, llvm::Function &F);

void narrowAddresses(Narrower &N);
void narrowArithmetic(Narrower &N);
void keepOffsetsNarrow(Narrower &N);
bool scalarizeWaveIndices(llvm::Function &F, const LaunchBounds &Bounds);

} // namespace gridfold
