/// \file
/// Makes generated code tell the BlockWatch what it does, and notes the accesses that leave a
/// variable.

#include "Lowering.h"
#include "gridfold/Launch/KernelNames.h"

#include "llvm/Analysis/MemoryLocation.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicsAMDGPU.h"
#include "llvm/Support/AMDGPUAddrSpace.h"

using namespace llvm;

namespace gridfold {
namespace {

Access accessAt(const Site &S, uint64_t Bytes) {
  return {&S, IrEngine::get().thread(), Bytes, S.Writes, S.IsAtomic, S.IsIndirect};
}

// Generated code calls these.
/// With \p IsFault, the run can no longer say what the kernel should do.
void noteStray(const Site *S, const char *Object, uint64_t Size, int64_t Offset, uint64_t Bytes,
               uint64_t IsFault) {
  const Access A = accessAt(*S, Bytes);
  const auto Text = [&] { return describeStray(A, Offset, Object, Size); };
  IrEngine::get().Watch->report(faults::OutOfBounds, A, nullptr, Text);
  if (IsFault != 0 && currentRun().Fault.empty())
    currentRun().Fault = "it " + Text();
}

void checkFromVariable(const Site *S, uintptr_t Base, uintptr_t Address, uint64_t Bytes) {
  for (const auto &[Own, Name] : *IrEngine::get().Variables)
    if (Own.contains(Base) && !Own.holds(Address, Bytes))
      noteStray(S, Name.c_str(), Own.Size, static_cast<int64_t>(Address - Own.Begin), Bytes, 1);
}

void followLds(Site *S, uintptr_t Address, uint64_t Bytes, uint64_t IsAfter) {
  IrEngine &M = IrEngine::get();
  if (!S->InLds.holds(Address, Bytes)) {
    if (!M.Lds.contains(Address))
      return;
    const auto [Own, Name] = M.ldsAt(Address);
    if (!Own.holds(Address, Bytes))
      return noteStray(S, Name, Own.Size, static_cast<int64_t>(Address - Own.Begin), Bytes, 0);
    S->InLds = Own;
    M.Cached.push_back(S);
  }
  Access A = accessAt(*S, S->ElementBytes == 0 || IsAfter != 0 ? Bytes : S->ElementBytes);
  A.IsAtomic |= S->IsOrdered;
  for (uint64_t At = Address - M.Lds.Begin, End = At + Bytes; At < End; At += A.Bytes)
    IsAfter != 0 ? M.Watch->wroteLds(A, At) : M.Watch->readLds(A, At);
}

void checkUnknown(Site *S, uintptr_t Address, uint64_t Bytes, uintptr_t Base) {
  IrEngine &M = IrEngine::get();
  if (M.Lds.contains(Address) || Bytes == 0)
    return;
  const Region Fine = M.Stacks.contains(Address)
                          ? M.Stacks
                          : M.Watch->checkGlobal(accessAt(*S, Bytes), Address, 1, Base);
  if (S->Fine.Size == 0 && Fine.Size > Bytes)
    M.Cached.push_back(S);
  if (Fine.Size >= Bytes)
    S->Fine = {Fine.Begin, Fine.Size - Bytes + 1};
}

void noteCause(const Site *S, uint64_t Bytes, const Site *Cause, uintptr_t Address,
               uintptr_t Base) {
  Access A = accessAt(*S, Bytes);
  A.IsIndirect |= Cause->IsIndirect;
  if (Cause->ElementBytes == 0)
    return IrEngine::get().Watch->checkOverflow(A, Cause, Address, Base);
  A.Site = Cause;
  IrEngine::get().Watch->report(faults::OutOfBounds, A, nullptr, [&] {
    return ("indexes outside a local array of " + Twine(Cause->ElementBytes) +
            " bytes, and uses the result")
        .str();
  });
}

bool isBarrier(const Instruction *I) {
  return isa_and_nonnull<IntrinsicInst>(I) &&
         cast<IntrinsicInst>(I)->getIntrinsicID() == Intrinsic::amdgcn_s_barrier;
}

/// Waves that order their accesses by atomic operations on LDS do not race, but that is not
/// followed.
bool ordersByAtomics(const Function &F) {
  const auto Orders = [&](const Instruction &I) {
    if (const auto *Update = dyn_cast<AtomicRMWInst>(&I))
      return isStrongerThanMonotonic(Update->getOrdering());
    return isa<FenceInst>(I) && !isBarrier(I.getPrevNode()) && !isBarrier(I.getNextNode()) &&
           getAtomicSyncScopeID(&I) != F.getContext().getOrInsertSyncScopeID("wavefront");
  };
  return any_of(instructions(F), Orders) && any_of(instructions(F), [](const Instruction &I) {
           const std::optional<MemoryLocation> At =
               I.isAtomic() ? MemoryLocation::getOrNone(&I) : std::nullopt;
           return At && At->Ptr->getType()->getPointerAddressSpace() == AMDGPUAS::LOCAL_ADDRESS;
         });
}

/// In a function with a barrier: each block's last store, or access to LDS.
SmallPtrSet<const Instruction *, 8> lastAccesses(ArrayRef<Instruction *> Original) {
  SmallPtrSet<const Instruction *, 8> Found;
  SmallPtrSet<const BasicBlock *, 8> Seen;
  if (none_of(Original, isBarrier))
    return Found;
  for (const Instruction *I : reverse(Original)) {
    const std::optional<MemoryLocation> At = isa<MemIntrinsic>(I)
                                                 ? MemoryLocation::getForDest(cast<MemIntrinsic>(I))
                                                 : MemoryLocation::getOrNone(I);
    const unsigned Space =
        At ? At->Ptr->getType()->getPointerAddressSpace() : unsigned{AMDGPUAS::PRIVATE_ADDRESS};
    if ((isa<LoadInst>(I) ? Space == AMDGPUAS::LOCAL_ADDRESS
                          : Space != AMDGPUAS::PRIVATE_ADDRESS) &&
        Seen.insert(I->getParent()).second)
      Found.insert(I);
  }
  return Found;
}

class Watcher {
public:
  Watcher(Function &F, ArrayRef<Instruction *> Original, LoweredModule &Result)
      : Result(Result), IsOrdered(ordersByAtomics(F)), LastAccesses(lastAccesses(Original)) {
    for (Instruction *I : Original)
      if ((isa<LoadInst>(I) && !isDescription(getUnderlyingObject(I->getOperand(0)))) ||
          I->isAtomic() || (isa<CallBase>(I) && !isa<IntrinsicInst>(I)))
        FromMemory.insert(I);
    if (!isKernel(F))
      compat::insertAll(FromMemory, make_pointer_range(F.args()));
    for (size_t Next = 0; Next < FromMemory.size();)
      compat::insertAll(FromMemory, FromMemory[Next++]->users());
    if (Result.IsWatched)
      Causes = traceCauses(Original, [&](Instruction &I, uint64_t ArrayBytes) {
        Site &Own = siteFor(I, FromMemory.contains(&I));
        Own.ElementBytes = ArrayBytes;
        return &Own;
      });
  }

  void watch(Instruction &I) {
    MachineBuilder B(&I);
    if (isBarrier(&I) && Result.IsWatched)
      noteLast(siteFor(I, false), B);
    if (auto *Fill = dyn_cast<MemIntrinsic>(&I)) {
      Value *Length = B.CreateZExt(Fill->getLength(), B.getInt64Ty());
      if (auto *Copy = dyn_cast<MemTransferInst>(&I))
        watch(I, Copy->getRawSource(), Length, /*Writes=*/false);
      watch(I, Fill->getRawDest(), Length, /*Writes=*/true);
    } else if (const std::optional<MemoryLocation> At = MemoryLocation::getOrNone(&I)) {
      watch(I, const_cast<Value *>(At->Ptr), B.getInt64(At->Size.getValue()), !isa<LoadInst>(I));
    }
  }

private:
  /// Of the launch: its arguments, or its packet.
  static bool isDescription(const Value *Base) {
    return Base->getType()->getPointerAddressSpace() == AMDGPUAS::CONSTANT_ADDRESS &&
           (isa<IntrinsicInst>(Base) ||
            (isa<Argument>(Base) && cast<Argument>(Base)->hasByRefAttr()));
  }

  Site &siteFor(const Instruction &I, bool IsIndirect) {
    return Result.Sites.emplace_back(
        Site{Result.IsWatched ? SourceLine::of(I) : SourceLine(), IsIndirect});
  }
  static void noteLast(const Site &S, MachineBuilder &B) {
    B.CreateStore(B.addressOf(&S),
                  B.addressOf(static_cast<const void *>(&IrEngine::get().Now.Last)));
  }
  static Value *read(const auto &Field, MachineBuilder &B) {
    return B.CreateLoad(B.getInt64Ty(), B.addressOf(&Field));
  }
  static Value *isIn(const Region &Bytes, Value *Address, MachineBuilder &B) {
    return B.CreateICmpULT(B.CreateSub(Address, read(Bytes.Begin, B)), read(Bytes.Size, B));
  }

  void watch(Instruction &I, Value *Pointer, Value *Bytes, bool Writes) {
    auto *Object = const_cast<Value *>(getUnderlyingObjectAggressive(Pointer));
    if (isDescription(Object))
      return;
    Site &S = siteFor(I, FromMemory.contains(Pointer) || FromMemory.contains(Bytes));
    S.Writes = Writes;
    S.IsAtomic = I.isAtomic();
    S.IsOrdered = IsOrdered;
    if (isa<LoadInst>(I) && I.getType()->isVectorTy() &&
        I.getType()->getScalarSizeInBits() % 8 == 0)
      S.ElementBytes = I.getType()->getScalarSizeInBits() / 8;
    MachineBuilder B(&I);
    const unsigned Space = Pointer->getType()->getPointerAddressSpace();
    Value *Address = B.CreatePtrToInt(Pointer, B.getInt64Ty());
    // One of several that it may start from need not be known here.
    Value *Base = B.CreatePtrToInt(isa<Instruction>(Object) && !isa<AllocaInst>(Object)
                                       ? getUnderlyingObject(Pointer)
                                       : Object,
                                   B.getInt64Ty());
    const auto CallIf = [&](Instruction &Before, auto Test, auto *Callee,
                            ArrayRef<Value *> Operands) {
      MachineBuilder Own(&Before);
      Own.onlyIf(Test(Own));
      Own.callMachine(Callee, Own.getVoidTy(), Operands);
    };
    Value *Self = B.addressOf(&S);
    for (Value *Cause : Causes.lookup(&I))
      CallIf(I, [&](MachineBuilder &Own) { return Own.CreateIsNotNull(Cause); }, noteCause,
             {Self, Bytes, Cause, Address, Base});
    const bool IsChecked = checkVariable(I, *Object, Self, Base, Address, Bytes);
    if (!Result.IsWatched || Space == AMDGPUAS::PRIVATE_ADDRESS)
      return;
    if (B.SetInsertPoint(&I); LastAccesses.contains(&I))
      noteLast(S, B);
    if (!IsChecked && Space != AMDGPUAS::LOCAL_ADDRESS)
      CallIf(I,
             [&](MachineBuilder &Own) {
               return isa<Constant>(Bytes) ? Own.CreateNot(isIn(S.Fine, Address, Own))
                                           : Own.getTrue();
             },
             checkUnknown, {Self, Address, Bytes, Base});
    if (Space != AMDGPUAS::LOCAL_ADDRESS && Space != AMDGPUAS::FLAT_ADDRESS)
      return;
    const auto IsFollowed = [&](MachineBuilder &Own) {
      return Own.CreateIsNotNull(read(IrEngine::get().FollowsLds, Own));
    };
    if (!Writes || isa<AtomicRMWInst, AtomicCmpXchgInst>(I))
      CallIf(I, IsFollowed, followLds, {Self, Address, Bytes, B.getInt64(0)});
    if (Writes)
      CallIf(*I.getNextNode(), IsFollowed, followLds, {Self, Address, Bytes, B.getInt64(1)});
  }

  /// Returns whether \p Object is a variable of known size. Many programs read a little past an
  /// array in LDS and discard the value, so that is a Fault only in a traced run.
  bool checkVariable(Instruction &I, Value &Object, Value *Self, Value *Base, Value *Address,
                     Value *Bytes) const {
    const auto *Global = dyn_cast<GlobalVariable>(&Object);
    const auto *Local = dyn_cast<AllocaInst>(&Object);
    const bool IsLocal =
        Local || Object.getType()->getPointerAddressSpace() == AMDGPUAS::LOCAL_ADDRESS;
    if ((IsLocal && !Result.IsWatched) || (Global && Global->isDeclaration()) ||
        (Local && !Local->isStaticAlloca()) ||
        (isa<Argument>(Object) && isKernel(*I.getFunction())))
      return false;
    MachineBuilder B(&I);
    if (!Global && !Local) {
      B.onlyIf(isIn(IrEngine::get().AllVariables, Base, B));
      B.callMachine(checkFromVariable, B.getVoidTy(), {Self, Base, Address, Bytes});
      return false;
    }
    const DataLayout &DL = I.getDataLayout();
    Value *Room = B.getInt64(Global ? DL.getTypeAllocSize(Global->getValueType())
                                    : Local->getAllocationSize(DL).value_or(TypeSize::getZero()));
    Value *Offset = B.CreateSub(Address, Base);
    B.onlyIf(B.CreateOr(B.CreateICmpUGT(Bytes, Room),
                        B.CreateICmpUGT(Offset, B.CreateSub(Room, Bytes))));
    B.callMachine(noteStray, B.getVoidTy(),
                  {Self, B.text(Global ? describeVariable(*Global) : "a local array"), Room, Offset,
                   Bytes, B.getInt64(!IsLocal || Result.IsTraced ? 1 : 0)});
    return true;
  }

  LoweredModule &Result;
  bool IsOrdered;
  SmallPtrSet<const Instruction *, 8> LastAccesses;
  SmallSetVector<const Value *, 32> FromMemory;
  CausesByAccess Causes;
};

} // namespace

void addWatches(Function &F, ArrayRef<Instruction *> Original, LoweredModule &Result) {
  Watcher Own(F, Original, Result);
  for (Instruction *I : Original)
    Own.watch(*I);
}

} // namespace gridfold
