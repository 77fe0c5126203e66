#include "gridfold/Passes/Stages.h"

#include "gridfold/AMDGPU/LaunchAttributes.h"
#include "gridfold/AMDGPU/NeedAttributes.h"
#include "gridfold/Compat/LLVM.h"
#include "gridfold/Transform/BackEndFaults.h"
#include "gridfold/Transform/Fold.h"
#include "gridfold/Transform/MoveToHost.h"
#include "gridfold/Transform/Narrow.h"

#include "llvm/ADT/Statistic.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/Support/Debug.h"

#define DEBUG_TYPE "gridfold-fold"
// NOLINTNEXTLINE(bugprone-throwing-static-initialization)
STATISTIC(NumFolded, "Times that a function was folded");

using namespace llvm;

namespace gridfold {
namespace {

// The analyses take const IR. These stages own the module that they analysed.
Function &writable(const Function *F) { return const_cast<Function &>(*F); }
CallBase &writable(const CallBase *Call) { return const_cast<CallBase &>(*Call); }

/// The functions that must compile as they would without gridfold.
std::vector<bool> skippedNodes(const CallGraph &Calls) {
  SmallVector<NodeId> Roots;
  for (NodeId N : Calls.functionNodes())
    if (Calls.function(N)->hasFnAttribute(attr::Skip))
      Roots.push_back(N);
  return Calls.reachable(Roots, Direction::Forward);
}

/// Makes \p Readers and everything on the way to them stop promising not to read the hidden block.
void retractNoHiddenReads(const CallGraph &Calls, ArrayRef<const Function *> Readers) {
  const std::vector<bool> Reaches = Calls.reachable(
      to_vector(map_range(Readers, [&](const Function *F) { return Calls.node(*F); })),
      Direction::Backward);
  for (NodeId N : Calls.functionNodes()) {
    if (!Reaches[N])
      continue;
    retractUnused(writable(Calls.function(N)), {Input::ImplicitArgPtr});
    for (EdgeId E : Calls.graph().leaving(N, Direction::Backward))
      if (const CallBase *Site = Calls.site(E))
        retractUnused(writable(Site), {Input::ImplicitArgPtr});
  }
}

/// Writes `amdgpu-no-*` and the AGPR count. Most functions share their old and new attributes with
/// many others, so each distinct list is built once.
class NeedsWriter {
public:
  bool write(Function &F, const Needs &Found, const Processor &Cpu) {
    NeedPromises Promises;
    if (!isGraphics(F))
      Promises.Unused = InputSet::all().without(Found.inputs());
    if (Cpu.SharesAgprFile && !Found.AnyAgprs && (Found.Agprs != 0 || mayPromiseAgprs(F)))
      Promises.Agprs = Found.Agprs;
    const AttributeList Old = F.getAttributes();
    auto [It, IsNew] =
        Lists.try_emplace({Old, Promises.Unused.bits(), Promises.Agprs ? *Promises.Agprs + 1 : 0});
    if (IsNew)
      It->second =
          withNeedPromises(F.getContext(), withoutUnknownPromises(F.getContext(), Old), Promises);
    F.setAttributes(It->second);
    return It->second != Old;
  }

private:
  DenseMap<std::tuple<AttributeList, uint32_t, uint32_t>, AttributeList> Lists;
};

} // namespace

bool validateModule(Module &M) {
  if (!isDeviceModule(M))
    return false;
  const DeviceModule Device(M);
  bool Changed = false;
  DenseSet<AttributeSet> Clean;
  for (Function &F : M) {
    const AttributeSet Attrs = F.getAttributes().getFnAttrs();
    if (!F.hasMetadata() && Clean.contains(Attrs))
      continue;
    SmallVector<RejectedStatement> Rejected;
    declaredBounds(F, Device, &Rejected);
    if (Rejected.empty())
      Clean.insert(Attrs);
    for (const auto &[Name, Why] : Rejected) {
      if (Why == RejectedStatement::Malformed)
        compat::warn(M.getContext(),
                     "ignoring malformed '" + Name + "' on function '" + F.getName() + "'");
      if (Name == attr::RequiredSize)
        F.setMetadata(Name, nullptr);
      else if (Name != attr::HiddenBytes)
        F.removeFnAttr(Name);
      Changed = true;
    }
  }
  return Changed;
}

bool foldModule(Module &M, LinkScope Scope, function_ref<void(Function &)> OnChange) {
  ModuleFacts Facts(M, Scope);
  return isDeviceModule(M) && foldModule(Facts, OnChange);
}

bool foldModule(ModuleFacts &Facts, function_ref<void(Function &)> OnChange) {
  bool Changed = false;
  SmallVector<const Function *> NewReaders;
  // A fold that removes a call, or that settles an address which is passed on, can let another
  // function fold further.
  for (bool Again = true; Again;) {
    Again = false;
    const CallGraph &Calls = Facts.calls();
    const BoundsAnalysis &Bounds = Facts.bounds();
    const std::vector<bool> Skipped = skippedNodes(Calls);
    for (NodeId N : Calls.functionNodes()) {
      Function &F = writable(Calls.function(N));
      const std::optional<LaunchBounds> Known = Bounds.bounds(N);
      if (F.isDeclaration() || Skipped[N] || !Known)
        continue;
      const FoldResult Result = foldFunction(F, *Known, Facts.device(), &Calls.flow());
      if (!Result.Changed)
        continue;
      LLVM_DEBUG(dbgs() << "folded " << F.getName() << '\n');
      ++NumFolded;
      Changed = true;
      Again |= Result.ChangedCalls || Calls.flow().abiPointersCrossCalls();
      if (Result.AddedHiddenReads)
        NewReaders.push_back(&F);
      if (OnChange)
        OnChange(F);
    }
    if (Changed)
      Facts.forget();
  }
  if (!NewReaders.empty())
    retractNoHiddenReads(Facts.calls(), NewReaders);
  return Changed;
}

bool foldKernel(Function &F) {
  if (!isKernel(F) || F.isDeclaration() || !isDeviceModule(*F.getParent()) ||
      F.hasFnAttribute(attr::Skip))
    return false;
  const DeviceModule Device(*F.getParent());
  const FoldResult Result = foldFunction(F, declaredBounds(F, Device), Device, nullptr);
  if (Result.AddedHiddenReads)
    retractUnused(F, {Input::ImplicitArgPtr});
  return Result.Changed;
}

bool narrowModule(Module &M) {
  if (!isDeviceModule(M))
    return false;
  const DeviceModule Device(M);
  bool Changed = false;
  for (Function *Kernel : kernelsOf(M)) {
    Changed |= narrowKernel(*Kernel, Device);
    Changed |= moveToHost(*Kernel, Device);
  }
  return Changed;
}

bool avoidFaults(ModuleFacts &Facts) {
  const CallGraph &Calls = Facts.calls();
  const std::vector<bool> Skipped = skippedNodes(Calls);
  return count_if(Calls.functionNodes(), [&](NodeId N) {
           return !Skipped[N] && !Calls.function(N)->hasOptNone() &&
                  avoidBackEndFaults(writable(Calls.function(N)));
         }) != 0;
}

bool annotateModule(Module &M, LinkScope Scope) {
  ModuleFacts Facts(M, Scope);
  return isDeviceModule(M) && annotateModule(Facts);
}

bool annotateModule(ModuleFacts &Facts) {
  const DeviceModule &Device = Facts.device();
  const CallGraph &Calls = Facts.calls();
  const BoundsAnalysis &Bounds = Facts.bounds();
  const NeedsAnalysis &Needed = Facts.needs();
  const std::vector<bool> Skipped = skippedNodes(Calls);
  NeedsWriter Writer;
  bool Changed = false;
  for (NodeId N : Calls.functionNodes()) {
    Function &F = writable(Calls.function(N));
    const Needs Found = Needed.needs(N);
    // The back end passes a callee only what the call site has not promised away.
    for (EdgeId E : Calls.graph().leaving(N, Direction::Backward))
      if (const CallBase *Site = Calls.site(E)) {
        const AttributeList Old = Site->getAttributes();
        if (!Skipped[N] && !F.isDeclaration())
          writable(Site).setAttributes(withoutUnknownPromises(F.getContext(), Old));
        retractUnused(writable(Site), Found.Certain);
        Changed |= Site->getAttributes() != Old;
      }
    if (Skipped[N] || !Device.hasExactBody(F)) {
      Changed |= retractUnused(F, Found.Certain);
      continue;
    }
    const Processor Cpu = Device.processor(F);
    Changed |= Writer.write(F, Found, Cpu);
    if (const std::optional<LaunchBounds> Known = Bounds.bounds(N))
      Changed |= writeBounds(F, *Known, Cpu);
  }
  return Changed;
}

} // namespace gridfold
