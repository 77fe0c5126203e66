/// \file
/// What the fold rules share. A rule matches first and edits only through this class, which
/// deletes nothing until the rule has finished, so that a rule can walk the function as it goes.
#pragma once

#include "gridfold/Analysis/LaunchValues.h"
#include "gridfold/Transform/Fold.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/ValueHandle.h"

namespace gridfold {

class Folder {
public:
  Folder(llvm::Function &F, const LaunchBounds &Bounds, const DeviceModule &M)
      : F(F), M(M), Values(Bounds, M.layout(), M.processor(F)) {}

  llvm::Function &function() const { return F; }
  const DeviceModule &module() const { return M; }
  LaunchValues &values() { return Values; }
  const LaunchBounds &bounds() const { return Values.bounds(); }
  const FoldResult &result() const { return Result; }

  /// \p Rule names the rewrite in remarks.
  void replace(llvm::Instruction &I, llvm::Value *With, llvm::StringRef Rule);
  /// Reports a change that \p Rule made to \p I in place.
  void changed(llvm::Instruction &I, llvm::StringRef Rule);
  void decline(const llvm::Instruction &I, llvm::StringRef Rule, llvm::StringRef Why) const;

  /// Why the function may not be given new reads of the hidden sizes; empty if it may.
  llvm::StringRef whyNoHiddenReads() const;
  llvm::Value *loadHidden(llvm::IRBuilderBase &B, llvm::Type *T, int64_t Offset);
  /// A hidden field, zero-extended to \p T; a constant if it is known.
  llvm::Value *hiddenField(llvm::IRBuilderBase &B, llvm::Type *T, Quantity What, unsigned Dim);

  /// Removes what the replacements so far made dead or constant. False if there were none.
  bool cleanUp();

private:
  llvm::Function &F;
  const DeviceModule &M;
  LaunchValues Values;
  FoldResult Result;
  llvm::SmallVector<llvm::WeakVH> Touched;
};

/// A comparison that is known to hold of two integers.
struct KnownOrder {
  llvm::CmpInst::Predicate Unsigned;
  bool HaveSameSign;

  /// The outcome of \p Test on the same two, if it follows.
  std::optional<bool> decides(llvm::CmpInst::Predicate Test) const;
};

// The rules, one family in each file.
void foldGridArithmetic(Folder &Fold);
void foldOrderings(Folder &Fold);
void foldFields(Folder &Fold);
void foldCoverage(Folder &Fold);
void foldLoads(Folder &Fold);
void foldIds(Folder &Fold);
void foldComparisonsByRange(Folder &Fold);
void foldBarriers(Folder &Fold);
void movePacketReads(Folder &Fold);

/// Simplifies or deletes \p Seeds and whatever follows from that. Unlike InstCombine, it makes no
/// new instructions and leaves unrelated code as it is. Returns whether it deleted blocks or
/// settled a pointer, either of which can change what the function calls.
bool simplifyFrom(llvm::Function &F, llvm::SmallVector<llvm::WeakVH> Seeds);

} // namespace gridfold
