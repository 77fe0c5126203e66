/// \file
/// Soundness: the language requires every definition of an inline function to be the same, so a
/// call may go to any of them, as it does when it is inlined. That leaves what is tied to one
/// copy's place in memory, and what the same words mean differently in each file. A function with
/// anything of either kind stays the linker's choice, whose guard is right for any caller.

#include "InlineHelpers.h"

#include "gridfold/HIPHost/HipRuntime.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace gridfold {
namespace {

/// Whether \p C is or holds the address of something that each file has for itself, such as a
/// `static` variable, function or kernel. A literal's address means nothing, but its contents may.
bool namesOwnFile(const Constant &C) {
  SmallPtrSet<const Constant *, 8> Seen{&C};
  SmallVector<const Constant *> Pending{&C};
  while (!Pending.empty()) {
    const Constant *Next = Pending.pop_back_val();
    if (isa<BlockAddress>(Next))
      return true;
    if (const auto *Named = dyn_cast<GlobalValue>(Next)) {
      if (!Named->hasLocalLinkage())
        continue;
      const auto *Data = dyn_cast<GlobalVariable>(Named);
      if (!Data || !Data->isConstant() || !Data->hasPrivateLinkage() ||
          !Data->hasGlobalUnnamedAddr())
        return true;
    }
    for (const Value *Part : Next->operand_values())
      if (Seen.insert(cast<Constant>(Part)).second)
        Pending.push_back(cast<Constant>(Part));
  }
  return false;
}

bool tellsCopiesApart(const Instruction &I) {
  // Assembly may define symbols and data, or name the function's group.
  if (const auto *Call = dyn_cast<CallBase>(&I);
      Call && (Call->isInlineAsm() || Call->getIntrinsicID() == Intrinsic::returnaddress))
    return true;
  // Each file's flags decide how this is fused and rounded.
  if (isa<BinaryOperator, IntrinsicInst>(I) && isa<FPMathOperator>(I))
    return true;
  return any_of(I.operand_values(), [](const Value *V) {
    return isa<Constant>(V) && namesOwnFile(*cast<Constant>(V));
  });
}

bool isCopyable(const Function &F) {
  // The address of a label may be kept in a static variable, which all the copies share.
  return F.hasLinkOnceODRLinkage() && !F.hasAddressTaken() &&
         none_of(F, std::mem_fn(&BasicBlock::hasAddressTaken)) &&
         (!F.hasComdat() || F.getComdat()->getUsers().size() == 1) && !F.hasSection() &&
         !F.hasPrefixData() && !F.hasPrologueData() &&
         !F.hasFnAttribute("patchable-function-entry") &&
         none_of(instructions(F), tellsCopiesApart);
}

} // namespace

InlineHelpers::InlineHelpers(const Module &M) {
  for (const Function &F : M)
    if (isCopyable(F))
      Copyable.insert(&F);
}

void InlineHelpers::keepOwnCopy(Function &Guarded) {
  SmallVector<Function *> Pending{&Guarded};
  while (!Pending.empty()) {
    Function &F = *Pending.pop_back_val();
    if (!Copyable.erase(&F))
      continue;
    F.setLinkage(GlobalValue::InternalLinkage);
    F.setComdat(nullptr);
    for (CallBase *Call : callsOf(&F))
      Pending.push_back(Call->getFunction());
  }
}

} // namespace gridfold
