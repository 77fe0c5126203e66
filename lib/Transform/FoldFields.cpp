/// \file
/// Loads from a structure that a variant takes by value, such as a lambda.
///
/// Soundness: the structure is a copy of the host's bytes and cannot be written, and the guard has
/// tested those bytes. Host and device are both little-endian. A range holds only for a load of
/// exactly the bytes that were tested.
#include "Folder.h"

#include "gridfold/Launch/GuardKind.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/MDBuilder.h"

using namespace llvm;

namespace gridfold {

void foldFields(Folder &Fold) {
  const std::vector<ArgumentFact> Facts = promisedFields(Fold.function());
  if (Facts.empty())
    return;
  for (Instruction &I : instructions(Fold.function())) {
    const std::optional<ArgumentFact> Read = fieldReadBy(I);
    Type *T = I.getType();
    if (!Read || I.use_empty() || T->getPrimitiveSizeInBits() != Read->Bytes * 8)
      continue;
    if (const std::optional<APInt> Bits = bitsRead(*Read, Facts)) {
      Fold.replace(I, ConstantExpr::getBitCast(ConstantInt::get(I.getContext(), *Bits), T),
                   "ConstantField");
      continue;
    }
    for (const ArgumentFact &Fact : Facts) {
      if (Fact.place() != Read->place() || Fact.Bytes != Read->Bytes || !T->isIntegerTy() ||
          I.hasMetadata(LLVMContext::MD_range))
        continue;
      const unsigned Bits = T->getIntegerBitWidth();
      I.setMetadata(
          LLVMContext::MD_range,
          MDBuilder(I.getContext()).createRange(APInt(Bits, Fact.Min), APInt(Bits, Fact.Max) + 1));
      Fold.changed(I, "FieldRange");
    }
  }
}

} // namespace gridfold
