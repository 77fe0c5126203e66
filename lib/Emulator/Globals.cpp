/// \file
/// Gives a module's variables and functions their addresses, and notes accesses that leave them.
///
/// A kernel may store any such address, and a later one may compare it. So what two builds have in
/// common has one address in both.

#include "Lowering.h"
#include "gridfold/Emulator/DeviceMemory.h"
#include "gridfold/Launch/KernelNames.h"
#include "gridfold/Support/Error.h"

#include "llvm/Analysis/MemoryLocation.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Support/AMDGPUAddrSpace.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/xxhash.h"

using namespace llvm;

namespace gridfold {
namespace {

constexpr size_t MaxDynamicLds = size_t{320} << 10;

size_t sizeOf(const GlobalVariable &G) {
  return G.getValueType()->isSized() ? G.getDataLayout().getTypeAllocSize(G.getValueType()) : 0;
}

bool isLds(const GlobalVariable &G) { return G.getAddressSpace() == AMDGPUAS::LOCAL_ADDRESS; }

std::string describe(const GlobalVariable &G) { return "'" + displayName(G.getName()) + "'"; }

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

void noteStrayAccess(const char *Object, uint64_t ObjectSize, int64_t Offset, uint64_t Size,
                     uint64_t Writes) {
  if (std::string &First = currentRun().Fault; First.empty())
    First = formatv("it {0} {1} bytes at offset {2} of {3}, which has {4} bytes",
                    Writes != 0 ? "writes" : "reads", Size, Offset, Object, ObjectSize);
}

void checkAccessFrom(uintptr_t Base, uintptr_t Address, uint64_t Size, uint64_t Writes) {
  for (const auto &[Bytes, Name] : *IrEngine::get().Variables)
    if (Bytes.contains(Base) && !(Bytes.contains(Address) && Bytes.contains(Address + Size - 1)))
      noteStrayAccess(Name.c_str(), Bytes.Size, static_cast<int64_t>(Address - Bytes.Begin), Size,
                      Writes);
}

void checkAccess(Instruction &I, const MemoryLocation &Access, bool Writes, bool IsTraced) {
  auto *Pointer = const_cast<Value *>(Access.Ptr);
  auto *Base = const_cast<Value *>(getUnderlyingObjectAggressive(Pointer));
  const auto *Global = dyn_cast<GlobalVariable>(Base);
  const auto *Local = dyn_cast<AllocaInst>(Base);
  const bool IsLocal = Local || (Global && isLds(*Global));
  if (!Access.Size.hasValue() || (IsLocal && !IsTraced) || (Global && Global->isDeclaration()) ||
      (Local && !Local->isStaticAlloca()) || isa<IntrinsicInst>(Base) ||
      (isa<Argument>(Base) && isKernel(*I.getFunction())))
    return;
  MachineBuilder B(&I);
  auto Number = [&](Value *V) { return B.CreatePtrToInt(V, B.getInt64Ty()); };
  const uint64_t Size = Access.Size.getValue();
  if (!Global && !Local) {
    const Region &All = IrEngine::get().AllVariables;
    auto Read = [&](const auto &Field) {
      return B.CreateLoad(B.getInt64Ty(), B.addressOf(&Field));
    };
    B.onlyIf(B.CreateICmpULT(B.CreateSub(Number(Base), Read(All.Begin)), Read(All.Size)));
    B.callMachine(checkAccessFrom, B.getVoidTy(),
                  {Base, Pointer, B.getInt64(Size), B.getInt64(Writes)});
    return;
  }
  const uint64_t Room =
      Global ? sizeOf(*Global)
             : Local->getAllocationSize(I.getDataLayout()).value_or(TypeSize::getZero());
  Value *Offset = B.CreateSub(Number(Pointer), Number(Base));
  B.onlyIf(B.CreateICmpUGE(Offset, B.getInt64(Room < Size ? 0 : Room - Size + 1)));
  B.callMachine(noteStrayAccess, B.getVoidTy(),
                {B.text(Global ? describe(*Global) : "a local array"), B.getInt64(Room), Offset,
                 B.getInt64(Size), B.getInt64(Writes)});
}

} // namespace

void checkAccesses(Instruction &I, bool IsTraced) {
  if (const auto *Copy = dyn_cast<MemTransferInst>(&I))
    checkAccess(I, MemoryLocation::getForSource(Copy), /*Writes=*/false, IsTraced);
  if (const auto *Fill = dyn_cast<MemIntrinsic>(&I))
    checkAccess(I, MemoryLocation::getForDest(Fill), /*Writes=*/true, IsTraced);
  else if (const std::optional<MemoryLocation> Access = MemoryLocation::getOrNone(&I))
    checkAccess(I, *Access, !isa<LoadInst>(I), IsTraced);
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
  Result.LdsBytes = MaxDynamicLds;
  for (const auto &[G, Name] : Variables) {
    const size_t Size = sizeOf(*G);
    uintptr_t Address = 0;
    bool IsNew = false;
    G->setComdat(nullptr);
    if (isLds(*G)) {
      const Align Alignment = std::max(G->getAlign().valueOrOne(), Align(16));
      const size_t Offset = G->isDeclaration() ? 0 : alignTo(Result.LdsBytes, Alignment);
      Result.LdsBytes = std::max(Result.LdsBytes, Offset + Size);
      Address = Lds.Begin + Offset;
    } else if (!Name.empty()) {
      void *&Shared = Globals[Name];
      IsNew = Shared == nullptr;
      // The address just past one variable must not be that of the next.
      if (IsNew)
        Shared = DeviceMemory::get().allocate(Size + 1);
      if (!Shared)
        return makeError("there is no room for " + describe(*G));
      Address = reinterpret_cast<uintptr_t>(Shared);
      Result.Variables.emplace_back(Region{Address, Size}, describe(*G));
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
