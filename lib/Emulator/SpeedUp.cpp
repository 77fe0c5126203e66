/// \file
/// Puts each kernel in its loop, and takes out of the loop what it does not change. No more is done
/// to the IR, since LLVM's other optimisations could hide what gridfold got wrong.

#include "Lowering.h"
#include "gridfold/Support/RunPasses.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace gridfold {
namespace {

/// True for the launch's description, which does not change while a KernelEntry runs.
bool isFixedForGroup(const Value *Pointer) {
  const IrEngine &M = IrEngine::get();
  const Value *Base = getUnderlyingObject(Pointer);
  const auto *Load = dyn_cast<LoadInst>(Base);
  const auto *Cast = dyn_cast<ConstantExpr>(Load ? Load->getPointerOperand() : Base);
  const auto *Number = Cast ? dyn_cast<ConstantInt>(Cast->getOperand(0)) : nullptr;
  auto IsIn = [&](const auto &Member) {
    return Number && Number->getZExtValue() - reinterpret_cast<uintptr_t>(&Member) < sizeof(Member);
  };
  return IsIn(M.AllVariables) || IsIn(M.Arguments) || IsIn(M.Hidden) || IsIn(M.Group) ||
         IsIn(M.Packet);
}

/// Counts a row's operations in a register. Callees still add theirs to the total directly.
void countLocally(Function &Entry) {
  MachineBuilder B(&Entry.front().front());
  Constant *Total = B.addressOf(&IrEngine::get().Operations);
  Value *Count = B.CreateAlloca(B.getInt64Ty());
  B.CreateStore(B.getInt64(0), Count);
  for (Instruction &I : instructions(Entry))
    I.replaceUsesOfWith(Total, Count);
  for (BasicBlock &Block : Entry) {
    if (!isa<ReturnInst>(Block.getTerminator()))
      continue;
    B.SetInsertPoint(Block.getTerminator());
    Value *Own = B.CreateLoad(B.getInt64Ty(), Count);
    B.CreateStore(B.CreateAdd(B.CreateLoad(B.getInt64Ty(), Total), Own), Total);
  }
}

} // namespace

void speedUp(Module &M) {
  for (Function &F : M) {
    if (!F.isDeclaration() && F.hasOneUser() && isa<CallInst>(F.user_back()) &&
        cast<CallInst>(F.user_back())->getFunction()->getName().starts_with("entry."))
      F.addFnAttr(Attribute::AlwaysInline);
    for (Instruction &I : instructions(F))
      if (isa<LoadInst>(I) && isFixedForGroup(I.getOperand(0)))
        I.setMetadata(LLVMContext::MD_invariant_load, MDNode::get(M.getContext(), {}));
  }
  runPipeline("function(mem2reg),always-inline", M);
  for (Function &F : M)
    if (F.getName().starts_with("entry."))
      countLocally(F);
  runPipeline("function(mem2reg,early-cse,simplifycfg,loop-mssa(licm),loop(loop-rotate),loop-mssa("
              "licm),simplifycfg)",
              M);
}

} // namespace gridfold
