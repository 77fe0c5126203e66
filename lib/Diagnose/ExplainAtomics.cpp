/// \file
/// Asks the back end which floating-point atomics it turns into loops.

#include "Chains.h"
#include "Explain.h"
#include "gridfold/Compat/LLVM.h"

#include "llvm/CodeGen/TargetLowering.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;

namespace gridfold {

static bool becomesLoop(const AtomicRMWInst &Update, const TargetMachine &Machine, bool IsUnsafe) {
  // The back end answers only for an instruction that is in its function.
  auto *Copy = cast<AtomicRMWInst>(Update.clone());
  Copy->insertBefore(const_cast<AtomicRMWInst &>(Update).getIterator());
  if (IsUnsafe)
    for (const char *Promise : {"amdgpu.no.fine.grained.memory", "amdgpu.ignore.denormal.mode"})
      Copy->setMetadata(Promise, MDNode::get(Copy->getContext(), {}));
  const TargetLowering &Lowering =
      *Machine.getSubtargetImpl(*Copy->getFunction())->getTargetLowering();
  const bool Result =
      Lowering.shouldExpandAtomicRMWInIR(Copy) == TargetLowering::AtomicExpansionKind::CmpXChg;
  Copy->eraseFromParent();
  return Result;
}

AtomicLoops explainAtomics(const DeviceModule &M) {
  AtomicLoops Result;
  std::unique_ptr<TargetMachine> Machine;
  for (const Function &F : M.ir())
    for (const Instruction &I : instructions(F)) {
      const auto *Update = dyn_cast<AtomicRMWInst>(&I);
      if (!Update || !Update->isFloatingPointOperation() || !M.processor(F).IsKnown)
        continue;
      if (!Machine)
        Machine = compat::createMachine(amdgcnTarget(), compat::tripleOf(M.ir()), cpuOf(F), "",
                                        CodeGenOptLevel::Default);
      if (!becomesLoop(*Update, *Machine, /*IsUnsafe=*/false))
        continue;
      Note New{AtomicTopic.str(),
               "atomic-loop",
               Severity::Note,
               "a floating-point atomic becomes a compare-and-swap loop, which repeats while other "
               "threads change the value",
               becomesLoop(*Update, *Machine, /*IsUnsafe=*/true)
                   ? formatv("no flag avoids that on {0}; combine values in the block first, so "
                             "that fewer threads meet",
                             cpuOf(F))
                         .str()
                   : "-munsafe-fp-atomics makes it one instruction, but then an update to "
                     "fine-grained memory, such as managed or host memory, may be lost, and "
                     "denormal values may be flushed to zero",
               chainOf({}, F, Update),
               60};
      if (none_of(Result[&F], [&](const Note &Earlier) { return Earlier.Chain == New.Chain; }))
        Result[&F].push_back(std::move(New));
    }
  return Result;
}

} // namespace gridfold
