/// \file
/// Soundness: two functions share code only if they have the same operations in the same order, on
/// the same operands, except for constants. Each gets its own constants back from its record.

#include "SharedCode.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace gridfold {
namespace {

bool fitsRecord(const Use &Operand) {
  return isa<Constant>(Operand) && !isa<Function>(Operand) &&
         (Operand->getType()->isPointerTy() ||
          (Operand->getType()->isIntegerTy() && Operand->getType()->getIntegerBitWidth() <= 64)) &&
         canReplaceOperandWithVariable(cast<Instruction>(Operand.getUser()),
                                       Operand.getOperandNo());
}

/// The opcodes, flags and operands of \p F, except for the constants, whose uses go in \p Places.
std::vector<uintptr_t> outlineOf(Function &F, std::vector<Use *> &Places) {
  DenseMap<const Value *, uintptr_t> Numbers;
  auto Number = [&](const Value *V) {
    return Numbers.try_emplace(V, Numbers.size()).first->second;
  };
  for (const Argument &Parameter : F.args())
    Number(&Parameter);
  std::vector<uintptr_t> Outline{bit_cast<uintptr_t>(F.getFunctionType())};
  for (Instruction &I : instructions(F)) {
    append_values(Outline, Number(I.getParent()), Number(&I), I.getOpcode(), I.getNumOperands(),
                  I.getRawSubclassOptionalData());
    for (Use &Operand : I.operands()) {
      if (!isa<Constant>(Operand)) {
        append_values(Outline, 0U, Number(Operand));
      } else if (fitsRecord(Operand)) {
        append_values(Outline, 1U, bit_cast<uintptr_t>(Operand->getType()));
        Places.push_back(&Operand);
      } else {
        append_values(Outline, 2U, bit_cast<uintptr_t>(Operand.get()));
      }
    }
  }
  return Outline;
}

} // namespace

void SharedCode::add(Function &F) {
  std::vector<Use *> Places;
  std::vector<uintptr_t> Outline = outlineOf(F, Places);
  Member Own{Count++, {}};
  for (const Use *Place : Places)
    Own.Constants.push_back(cast<Constant>(Place->get()));
  for (const size_t Index : make_second_range(make_range(ByOutline.equal_range(Outline)))) {
    if (std::equal(
            inst_begin(F), inst_end(F), inst_begin(Groups[Index].Code),
            [](const Instruction &A, const Instruction &B) { return A.isSameOperationAs(&B); })) {
      Groups[Index].Members.push_back(std::move(Own));
      return F.eraseFromParent();
    }
  }
  ByOutline.emplace(std::move(Outline), Groups.size());
  Groups.push_back({&F, std::move(Places), {std::move(Own)}});
}

std::vector<GlobalVariable *> SharedCode::finish() {
  std::vector<GlobalVariable *> Records(Count);
  for (const Group &G : Groups) {
    std::vector<SmallVector<Constant *, 8>> Words(G.Members.size(), {G.Code});
    std::map<std::vector<Constant *>, size_t> Columns;
    for (const auto &[Index, Place] : enumerate(G.Places)) {
      std::vector<Constant *> Column;
      Column.reserve(G.Members.size());
      for (const Member &Each : G.Members)
        Column.push_back(Each.Constants[Index]);
      if (all_equal(Column))
        continue;
      IRBuilder<> B(cast<Instruction>(Place->getUser()));
      Type *Wanted = Place->get()->getType();
      Type *Word = Wanted->isPointerTy() ? Wanted : B.getInt64Ty();
      const auto [Known, IsNew] = Columns.try_emplace(Column, Words.front().size());
      if (IsNew)
        for (auto [Own, C] : zip_equal(Words, Column))
          Own.push_back(cast<Constant>(B.CreateZExt(C, Word)));
      Value *Address = B.CreateConstGEP1_64(Word, G.Code->getArg(0), Known->second);
      Place->set(B.CreateTrunc(B.CreateLoad(Word, Address), Wanted));
    }
    for (const auto &[Each, Own] : zip_equal(G.Members, Words)) {
      Constant *Contents = ConstantStruct::getAnon(Own);
      Records[Each.Position] =
          new GlobalVariable(*G.Code->getParent(), Contents->getType(), /*isConstant=*/true,
                             GlobalValue::PrivateLinkage, Contents, "gridfold.record");
    }
  }
  return Records;
}

} // namespace gridfold
