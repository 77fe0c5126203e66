/// \file
/// A global access takes a scalar base and a 32-bit offset for each lane. If a variant's facts show
/// that a loop's counter cannot wrap, the back end counts such an offset in 64 bits. The loop then
/// needs a 64-bit addition for the counter and another for each address. So it is not told where
/// the offset comes from.
///
/// Soundness: a veil has the value of its operand, and takes no instruction.
#include "Narrower.h"

#include "gridfold/Transform/Veil.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/AMDGPUAddrSpace.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace gridfold {

/// The extension, if \p Address is a uniform base and the counter of \p L, which may be scaled.
static Instruction *counterIn(Value *Address, const Loop &L, const Narrower &N) {
  Value *Base = nullptr;
  Instruction *Wide = nullptr;
  Value *Offset = nullptr;
  if (!match(Address, m_PtrAdd(m_Value(Base), m_Instruction(Wide))) ||
      !match(Wide, m_ZExt(m_Value(Offset))) || !Offset->getType()->isIntegerTy(32) ||
      N.varies(Base) || !L.contains(Wide))
    return nullptr;
  Value *Scaled = nullptr;
  const auto *Counter =
      dyn_cast<PHINode>(match(Offset, m_Shl(m_Value(Scaled), m_ConstantInt())) ? Scaled : Offset);
  return Counter && Counter->getParent() == L.getHeader() ? Wide : nullptr;
}

// Where the offsets are anything more, one 64-bit address for all of them is often the cheaper.
void keepOffsetsNarrow(Narrower &N) {
  const DominatorTree Dominators(N.F);
  const LoopInfo Loops(Dominators);
  MapVector<const Loop *, SmallSetVector<Instruction *, 4>> Extensions;
  for (Instruction &I : instructions(N.F)) {
    const Loop *L = Loops.getLoopFor(I.getParent());
    if (!L || !isa<LoadInst, StoreInst, AtomicRMWInst, AtomicCmpXchgInst>(I))
      continue;
    Value *Address = I.getOperand(isa<StoreInst>(I) ? StoreInst::getPointerOperandIndex() : 0);
    if (is_contained({AMDGPUAS::GLOBAL_ADDRESS, AMDGPUAS::CONSTANT_ADDRESS},
                     Address->getType()->getPointerAddressSpace()) &&
        N.varies(Address) && !L->isLoopInvariant(Address))
      Extensions[L].insert(counterIn(Address, *L, N));
  }
  for (const auto &OfLoop : make_second_range(Extensions))
    for (Instruction *Wide :
         OfLoop.contains(nullptr) ? ArrayRef<Instruction *>() : OfLoop.getArrayRef())
      N.plan(*Wide, "NarrowCounter", [Wide] { addVeil(Wide->getOperandUse(0)); });
}

} // namespace gridfold
