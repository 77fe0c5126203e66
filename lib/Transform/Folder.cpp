#include "Folder.h"

#include "llvm/Analysis/OptimizationRemarkEmitter.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/IntrinsicsAMDGPU.h"
#include "llvm/Support/AMDGPUAddrSpace.h"

using namespace llvm;

namespace gridfold {

static bool calls(const Function &F, function_ref<bool(Intrinsic::ID)> Matches) {
  return any_of(instructions(F), [&](const Instruction &I) {
    const auto *Call = dyn_cast<IntrinsicInst>(&I);
    return Call && Matches(Call->getIntrinsicID());
  });
}

void Folder::replace(Instruction &I, Value *With, StringRef Rule) {
  changed(I, Rule);
  Touched.emplace_back(&I);
  for (User *U : I.users())
    Touched.emplace_back(U);
  I.replaceAllUsesWith(With);
}

void Folder::changed(Instruction &I, StringRef Rule) {
  Result.Changed = true;
  OptimizationRemarkEmitter(&F, nullptr).emit([&] {
    return OptimizationRemark(RemarkPass, Rule, &I) << Rule << " in " << ore::NV("Function", &F);
  });
}

void Folder::decline(const Instruction &I, StringRef Rule, StringRef Why) const {
  OptimizationRemarkEmitter(&F, nullptr).emit([&] {
    return OptimizationRemarkMissed(RemarkPass, Rule, &I)
           << Rule << " declined in " << ore::NV("Function", &F) << ": " << Why;
  });
}

StringRef Folder::whyNoHiddenReads() const {
  if (Values.layout().version() != AbiVersion::V5)
    return "this code object version has no hidden sizes";
  if (bounds().MayAddHiddenReads)
    return "";
  if (isEntry(F))
    return "the kernel's hidden arguments are cut short";
  // Whoever calls a function that asks for the pointer already provides it.
  if (calls(F, [](Intrinsic::ID ID) { return ID == Intrinsic::amdgcn_implicitarg_ptr; }))
    return "";
  return "a caller may not provide the hidden arguments";
}

Value *Folder::loadHidden(IRBuilderBase &B, Type *T, int64_t Offset) {
  Value *Block = B.CreateIntrinsic(B.getPtrTy(AMDGPUAS::CONSTANT_ADDRESS),
                                   Intrinsic::amdgcn_implicitarg_ptr, {});
  Value *Address = Offset == 0 ? Block : B.CreateInBoundsPtrAdd(Block, B.getInt64(Offset));
  LoadInst *Load = B.CreateAlignedLoad(T, Address, commonAlignment(Align(4), Offset));
  MDNode *Empty = MDNode::get(B.getContext(), {});
  Load->setMetadata(LLVMContext::MD_invariant_load, Empty);
  Load->setMetadata(LLVMContext::MD_noundef, Empty);
  Values.learnLoad(*Load, {AbiBlock::Hidden, {Offset}});
  Result.AddedHiddenReads = true;
  return Load;
}

Value *Folder::hiddenField(IRBuilderBase &B, Type *T, Quantity What, unsigned Dim) {
  if (const Interval Range = Values.rangeOf(What, Dim); Range.isExact())
    return ConstantInt::get(T, Range.Min);
  const AbiField &Field = *Values.layout().find(AbiBlock::Hidden, What, Dim);
  return B.CreateZExt(loadHidden(B, B.getIntNTy(Field.Size * 8), Field.Offset), T);
}

bool Folder::cleanUp() {
  if (Touched.empty())
    return false;
  Result.ChangedCalls |= simplifyFrom(F, std::exchange(Touched, {}));
  // A choice between two addresses may have become one address.
  if (calls(F, isAbiPointer))
    Values.learnLoads(F, PointerFlow(M, F));
  return true;
}

FoldResult foldFunction(Function &F, const LaunchBounds &Bounds, const DeviceModule &M,
                        const PointerFlow *ModuleFlow) {
  if (F.hasOptNone() || F.hasFnAttribute(Attribute::Naked))
    return {};
  Folder Fold(F, Bounds, M);
  if (ModuleFlow)
    Fold.values().learnLoads(F, *ModuleFlow);
  else if (calls(F, isAbiPointer))
    Fold.values().learnLoads(F, PointerFlow(M, F));

  foldFields(Fold);
  Fold.cleanUp();
  // Each round that goes on has replaced a value that no rule makes again, so the loop ends.
  // Relations come first, since they are hard to see once their terms are constants.
  while (true) {
    foldCoverage(Fold);
    if (Fold.values().hasLoads()) {
      foldGridArithmetic(Fold);
      foldOrderings(Fold);
      if (Fold.cleanUp())
        continue;
      foldLoads(Fold);
    }
    foldIds(Fold);
    if (Fold.cleanUp())
      continue;
    if (Fold.result().Changed)
      foldComparisonsByRange(Fold);
    if (Fold.cleanUp())
      continue;
    movePacketReads(Fold);
    if (!Fold.cleanUp())
      break;
  }
  foldBarriers(Fold);
  return Fold.result();
}

} // namespace gridfold
