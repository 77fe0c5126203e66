/// \file
/// Gives a module's variables and functions their addresses.
///
/// A kernel may store any such address, and a later one may compare it. So what two builds have in
/// common has one address in both.

#include "Lowering.h"
#include "gridfold/Emulator/DeviceMemory.h"
#include "gridfold/Launch/KernelNames.h"
#include "gridfold/Support/Error.h"

#include "llvm/Support/AMDGPUAddrSpace.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/xxhash.h"

using namespace llvm;

namespace gridfold {
namespace {

constexpr size_t MaxDynamicLds = size_t{320} << 10;
/// So that an access just past one variable is not in the next.
constexpr size_t LdsGap = 256;

size_t sizeOf(const GlobalVariable &G) {
  return G.getValueType()->isSized() ? G.getDataLayout().getTypeAllocSize(G.getValueType()) : 0;
}

bool isLds(const GlobalVariable &G) { return G.getAddressSpace() == AMDGPUAS::LOCAL_ADDRESS; }

/// Empty for a variable that only this build has. The optimiser makes constants of its own, so
/// their names alone do not tell them apart.
std::string sharedName(const GlobalVariable &G) {
  if (G.getName().starts_with("llvm."))
    return "";
  if (!G.isConstant() || G.isExternallyInitialized())
    return G.hasLocalLinkage() ? "" : G.getName().str();
  std::string Contents;
  raw_string_ostream(Contents) << *G.getInitializer();
  return formatv("{0} {1}", G.getName(), xxh3_64bits(Contents));
}

} // namespace

// A variable in a function has that function's signature in its name.
std::string describeVariable(const GlobalVariable &G) {
  const std::string Name = displayName(G.getName());
  const size_t Scope = Name.rfind(")::");
  return "'" + (Scope == std::string::npos ? Name : Name.substr(Scope + 3)) + "'";
}

void shareLocalVariables(Module &One, Module &Other) {
  auto IsLocal = [](const GlobalVariable *G) {
    return G && G->hasLocalLinkage() && !G->isConstant() && !isLds(*G);
  };
  for (GlobalVariable &G : One.globals()) {
    GlobalVariable *Twin = Other.getNamedGlobal(G.getName());
    if (IsLocal(&G) && IsLocal(Twin) && sizeOf(G) == sizeOf(*Twin))
      for (GlobalVariable *Each : {&G, Twin})
        Each->setLinkage(GlobalValue::ExternalLinkage);
  }
}

Error placeGlobals(Module &M, GlobalAddresses &Globals, LoweredModule &Result) {
  MachineBuilder B(M.getContext());
  auto Export = [](GlobalValue &G, const Twine &Name) {
    G.setName(Name);
    G.setLinkage(GlobalValue::ExternalLinkage);
    G.setVisibility(GlobalValue::DefaultVisibility);
  };
  // One constant may name another, so all are named before any is replaced.
  SmallVector<std::pair<GlobalVariable *, std::string>> Variables;
  for (GlobalVariable &G : make_early_inc_range(M.globals()))
    if (G.hasAppendingLinkage())
      G.eraseFromParent();
    else
      Variables.emplace_back(&G, G.isDeclaration() || isLds(G) ? "" : sharedName(G));

  const Region Lds = IrEngine::get().Lds;
  // Dynamic LDS comes first, so that it is in the same place for every kernel.
  Result.LdsBytes = DynamicLdsAt + MaxDynamicLds;
  for (const auto &[G, Name] : Variables) {
    const size_t Size = sizeOf(*G);
    uintptr_t Address = 0;
    bool IsNew = false;
    G->setComdat(nullptr);
    if (isLds(*G)) {
      const Align Alignment = std::max(G->getAlign().valueOrOne(), Align(16));
      const size_t Offset =
          G->isDeclaration() ? DynamicLdsAt : alignTo(Result.LdsBytes + LdsGap, Alignment);
      Result.LdsBytes = std::max(Result.LdsBytes, Offset + Size);
      Address = Lds.Begin + Offset;
      if (!G->isDeclaration())
        Result.LdsVariables.emplace_back(Region{Address, Size}, describeVariable(*G));
    } else if (!Name.empty()) {
      void *&Shared = Globals[Name];
      IsNew = Shared == nullptr;
      // The address just past one variable must not be that of the next.
      if (IsNew)
        Shared = DeviceMemory::get().allocate(Size + 1);
      if (!Shared)
        return makeError("there is no room for " + describeVariable(*G));
      Address = reinterpret_cast<uintptr_t>(Shared);
      Result.Variables.emplace_back(Region{Address, Size}, describeVariable(*G));
    } else if (!G->isDeclaration()) {
      continue;
    }
    G->replaceAllUsesWith(B.addressOf(Address, G->getAddressSpace()));
    if (IsNew) {
      Export(*G, "initial." + Name);
      Result.NewGlobals.emplace_back(Name, Size);
    } else {
      G->eraseFromParent();
    }
  }

  // A function's address is that of a cell, which holds the code of the build that is running.
  static auto *const Cells = new std::deque<void *>;
  for (Function &F : M) {
    F.removeDeadConstantUsers();
    if (F.isDeclaration() || !F.hasAddressTaken())
      continue;
    Export(F, CodePrefix + F.getName().str());
    void *&Cell = Globals[F.getName()];
    if (!Cell)
      Cell = static_cast<void *>(&Cells->emplace_back());
    Result.Functions.push_back({F.getName().str(), static_cast<void **>(Cell)});
    F.replaceUsesWithIf(B.addressOf(Cell), [](const Use &U) {
      const auto *Call = dyn_cast<CallBase>(U.getUser());
      return !isa<GlobalAlias>(U.getUser()) && !(Call && Call->isCallee(&U));
    });
  }
  return Result.LdsBytes <= Lds.Size ? Error::success() : makeError("the module has too much LDS");
}

} // namespace gridfold
