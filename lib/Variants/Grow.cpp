#include "gridfold/Variants/Grow.h"

#include "Apart.h"
#include "gridfold/AMDGPU/LaunchAttributes.h"
#include "gridfold/Compat/LLVM.h"
#include "gridfold/Launch/KernelNames.h"
#include "gridfold/Transform/BackEndFaults.h"
#include "gridfold/Transform/IntegerEdges.h"
#include "gridfold/Transform/MoveToHost.h"
#include "gridfold/Transform/Signs.h"
#include "gridfold/Transform/SplitIndices.h"
#include "gridfold/Transform/Veil.h"
#include "gridfold/Transform/Widen.h"
#include "gridfold/Variants/Fusion.h"
#include "gridfold/Variants/Variant.h"

#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace gridfold {
namespace {

constexpr StringLiteral SizeLimitAttr = "gridfold-size-limit";
constexpr StringLiteral AbandonedAttr = "gridfold-abandoned";

/// Returns the copies of \p Kernels, and then those of their callees.
SmallVector<Function *> pinnedCopies(ArrayRef<Function *> Kernels, StringRef Suffix) {
  const SmallVector<Function *> Tree = copyWithCallees(Kernels, Suffix);
  const bool MayAcquire = any_of(Tree, [](const Function *F) { return acquires(*F); });
  for (Function *F : Tree) {
    noteStockCode(*F, MayAcquire);
    pinFusion(*F);
    keepSigns(*F);
    splitIndexVectors(*F);
    defineIntegerEdges(*F);
    veil(*F);
  }
  return Tree;
}

/// The wave then starts with them in scalar registers, and need not wait for a load.
///
/// Soundness: the arguments keep their places, and the kernel loads them itself where the firmware
/// has not.
void preloadArguments(Function &Kernel) {
  // Of 16 such registers, two hold the address of the arguments.
  constexpr uint64_t MaxBytes = 14 * sizeof(uint32_t);
  const ArgumentLayout Layout(Kernel);
  for (auto [Parameter, Place] : zip(Kernel.args(), Layout.Explicit)) {
    Type *T = Parameter.getType();
    if (Parameter.hasByRefAttr() || !(T->isIntOrPtrTy() || T->isFloatingPointTy()) ||
        Place.first + Place.second > MaxBytes)
      break;
    Parameter.addAttr(Attribute::InReg);
  }
}

} // namespace

void grow(Module &M, ArrayRef<Growth> All, const RestOfCompile &Rest) {
  if (All.empty())
    return;
  SmallVector<Function *> Copies;
  SmallVector<Function *> Replaced;
  for (const Growth &G : All) {
    if (G.Suffix == replacementSuffix()) {
      Replaced.push_back(G.Original);
      continue;
    }
    const SmallVector<Function *> Tree = pinnedCopies(G.Original, G.Suffix);
    assumeGuard(*Tree.front(), G.Guard);
    offerHostValues(*Tree.front(), G.Passed, G.MayAskForMore);
    if (G.Factor != 0)
      askForWidening(*Tree.front(), G.Factor);
    if (G.SizeLimit)
      Tree.front()->addFnAttr(SizeLimitAttr, std::to_string(*G.SizeLimit));
    append_range(Copies, Tree);
  }
  // Replacements share their callees, as the originals did.
  const SmallVector<Function *> Tree = pinnedCopies(Replaced, replacementSuffix());
  for (auto [Original, Copy] : zip(Replaced, Tree))
    if (const auto Own = Rest.Promised.find(Original->getName()); Own != Rest.Promised.end())
      assumeLaunches(*Copy, Own->second.Bounds, Own->second.Arguments);
  append_range(Copies, Tree);

  changeApart(M, Copies, [&](Module &Own) {
    Rest.Optimize(Own);
    const DeviceModule Device(Own);
    for (Function *F : kernelsOf(Own))
      if (Device.processor(*F).PreloadsArguments && !F->getName().ends_with(replacementSuffix()))
        preloadArguments(*F);
    for (Function &F : Own) {
      keepUnfused(F, compat::fusesFreely(*Rest.Machine));
      endOffer(F);
      F.removeFnAttr(SizeLimitAttr);
    }
  });
}

bool isOversized(const Function &F, unsigned Times) {
  return F.hasFnAttribute(SizeLimitAttr) &&
         count_if(instructions(F), [](const Instruction &I) { return !isVeil(I); }) >
             static_cast<int64_t>(Times * F.getFnAttributeAsParsedInteger(SizeLimitAttr));
}

bool abandonIfOversized(Function &F) {
  if (!isOversized(F))
    return false;
  F.dropAllReferences();
  ReturnInst::Create(F.getContext(), BasicBlock::Create(F.getContext(), "", &F));
  F.addFnAttr(AbandonedAttr);
  return true;
}

bool wasAbandoned(const Function &F) { return F.hasFnAttribute(AbandonedAttr); }

} // namespace gridfold
