/// \file
/// A global access takes a scalar base and a 32-bit offset for each lane. If a variant's facts show
/// that such an offset cannot wrap in a loop, the back end counts it in 64 bits, and the loop then
/// needs a 64-bit addition for the counter and another for each address. So it is not told where
/// the offset comes from.
///
/// Soundness: a veil has the value of its operand, and takes no instruction.
#include "Narrower.h"

#include "gridfold/Transform/Veil.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/AMDGPUAddrSpace.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace gridfold {

void keepOffsetsNarrow(Narrower &N) {
  const DominatorTree Dominators(N.F);
  const LoopInfo Loops(Dominators);
  SmallPtrSet<Value *, 8> Seen;
  for (Instruction &I : instructions(N.F)) {
    const Loop *L = Loops.getLoopFor(I.getParent());
    Value *Base = nullptr;
    Instruction *Wide = nullptr;
    Value *Offset = nullptr;
    if (L && match(&I, m_PtrAdd(m_Value(Base), m_Instruction(Wide))) &&
        match(Wide, m_ZExt(m_Value(Offset))) && Offset->getType()->isIntegerTy(32) &&
        is_contained({AMDGPUAS::GLOBAL_ADDRESS, AMDGPUAS::CONSTANT_ADDRESS},
                     I.getType()->getPointerAddressSpace()) &&
        !N.varies(Base) && N.varies(Offset) && !L->isLoopInvariant(Offset) && !isVeil(*Offset) &&
        Seen.insert(Wide).second)
      N.plan(I, "NarrowOffset", [Wide] { addVeil(Wide->getOperandUse(0)); });
  }
}

} // namespace gridfold
