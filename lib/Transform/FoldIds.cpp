/// \file
/// What the size of a work-group and of the grid say about ids and barriers.

#include "Folder.h"

#include "gridfold/Compat/LLVM.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/IntrinsicsAMDGPU.h"

using namespace llvm;

namespace gridfold {

// Soundness: ids count from zero, so a work-item id is below the group's size, which a partial
// group only lowers, and a work-group id is below the number of groups launched.
void foldIds(Folder &Fold) {
  for (Instruction &I : instructions(Fold.function())) {
    auto *Call = dyn_cast<IntrinsicInst>(&I);
    const std::optional<IdRead> Id = Call ? idReadBy(Call->getIntrinsicID()) : std::nullopt;
    if (!Id)
      continue;
    const Interval Values = Fold.values().rangeOf(*Id);
    if (Values.isExact()) {
      Fold.replace(I, ConstantInt::get(I.getType(), Values.Min), "UnitDimension");
      continue;
    }
    ConstantRange Old = Call->getRange().value_or(ConstantRange::getFull(32));
    if (const MDNode *Node = Call->getMetadata(LLVMContext::MD_range))
      Old = Old.intersectWith(getConstantRangeFromMetadata(*Node));
    const ConstantRange New = Old.intersectWith(toConstantRange(Values, 32));
    if (New.isEmptySet() || New == Old || !Old.contains(New))
      continue;
    Call->addRangeRetAttr(New);
    Fold.changed(I, "IdRange");
  }
}

// Soundness: a work-group that fits in one wave has no other wave to wait for. The wave barrier
// that takes its place emits no instruction, but still keeps memory operations in order.
void foldBarriers(Folder &Fold) {
  if (Fold.bounds().Flat.Max > Fold.values().processor().WaveSize)
    return;
  for (Instruction &I : instructions(Fold.function())) {
    auto *Call = dyn_cast<IntrinsicInst>(&I);
    if (!Call || Call->getIntrinsicID() != Intrinsic::amdgcn_s_barrier)
      continue;
    Call->setCalledFunction(
        compat::declareIntrinsic(*I.getModule(), Intrinsic::amdgcn_wave_barrier));
    Fold.changed(I, "SingleWaveBarrier");
  }
}

} // namespace gridfold
