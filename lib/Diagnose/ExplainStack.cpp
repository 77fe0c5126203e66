#include "Explain.h"

#include "Chains.h"
#include "gridfold/Diagnose/Rules.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace gridfold {

std::optional<Note> explainStack(const Function &Kernel, DenseSet<const Function *> &Fixed) {
  constexpr size_t MaxNamesInCycle = 8;
  SmallVector<std::pair<const Function *, const_inst_iterator>> Stack{
      {&Kernel, inst_begin(Kernel)}};
  // The calls between the functions on the stack, and where on it each function is.
  SmallVector<const CallBase *> Calls;
  DenseMap<const Function *, size_t> Depths{{&Kernel, 0}};
  while (!Stack.empty()) {
    const Function *F = Stack.back().first;
    if (Stack.back().second == inst_end(F)) {
      Fixed.insert(F);
      Stack.pop_back();
      Calls.pop_back_n(Calls.empty() ? 0 : 1);
      continue;
    }
    const Instruction &I = *Stack.back().second++;
    auto Finding = [&](const Twine &Cause) {
      Note N = rules::DynamicStack.finding("its stack has no fixed size, because " + Cause + "; " +
                                               rules::DefaultStack,
                                           chainOf(Calls, *F, &I));
      N.Cost = 75;
      return N;
    };
    if (const auto *Slot = dyn_cast<AllocaInst>(&I); Slot && !Slot->isStaticAlloca())
      return Finding("'" + frameOf(*F).Function + "' allocates on it at run time");
    const auto *Call = dyn_cast<CallBase>(&I);
    if (!Call || Call->isInlineAsm())
      continue;
    const auto *Callee =
        dyn_cast<Function>(Call->getCalledOperand()->stripPointerCastsAndAliases());
    if (!Callee)
      return Finding("'" + frameOf(*F).Function +
                     "' calls through a pointer or a virtual function");
    if (Callee->isDeclaration() || Fixed.contains(Callee))
      continue;
    if (const auto [Earlier, IsNew] = Depths.try_emplace(Callee, Stack.size()); !IsNew) {
      const auto Cycle = ArrayRef(Stack).drop_front(Earlier->second);
      std::string Names;
      for (const Function *Member : make_first_range(Cycle.take_front(MaxNamesInCycle)))
        Names += "'" + frameOf(*Member).Function + "' -> ";
      return Finding("it recurses: " + Names + (Cycle.size() > MaxNamesInCycle ? "... -> '" : "'") +
                     frameOf(*Callee).Function + "'");
    }
    Calls.push_back(Call);
    Stack.emplace_back(Callee, inst_begin(Callee));
  }
  return std::nullopt;
}

} // namespace gridfold
