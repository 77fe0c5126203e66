#include "FlowBuilder.h"

#include "gridfold/Compat/LLVM.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicsAMDGPU.h"
#include "llvm/Support/AMDGPUAddrSpace.h"

using namespace llvm;

namespace gridfold {
namespace {

/// True if the result is one of the pointer operands, unchanged.
bool copiesPointer(const Instruction &I) {
  if (!I.getType()->isPointerTy())
    return false;
  if (const auto *Call = dyn_cast<IntrinsicInst>(&I))
    return Call->getIntrinsicID() == Intrinsic::launder_invariant_group ||
           Call->getIntrinsicID() == Intrinsic::amdgcn_readfirstlane ||
           compat::callsIntrinsic(I, "llvm.strip.invariant.group");
  if (isa<AddrSpaceCastInst, BitCastInst>(I))
    return keepsAddress(I.getOperand(0)->getType(), I.getType());
  return isa<PHINode, SelectInst, FreezeInst>(I);
}

bool isScalarOffset(const Instruction &I) {
  return isa<GetElementPtrInst>(I) && I.getType()->isPointerTy();
}

} // namespace

bool keepsAddress(const Type *From, const Type *To) {
  auto IsWide = [](const Type *T) {
    return T->isPointerTy() &&
           is_contained<unsigned>(
               {AMDGPUAS::FLAT_ADDRESS, AMDGPUAS::GLOBAL_ADDRESS, AMDGPUAS::CONSTANT_ADDRESS},
               T->getPointerAddressSpace());
  };
  return IsWide(From) && IsWide(To);
}

void FlowBuilder::runOnModule() {
  FollowsCalls = true;
  States.reserve(M.ir().size() * 2);
  seedGlobals();
  drainEscapes();
  for (const Function &F : M.ir()) {
    Seeding = &F;
    seed(F);
    // Pass on what this function has got so far, while it is still in the cache.
    for (const Argument &Parameter : F.args())
      passOnIfPending(Slot(&Parameter, false));
    while (!PendingHere.empty())
      passOnIfPending(PendingHere.pop_back_val());
  }
  Seeding = nullptr;
  drain();
}

void FlowBuilder::runOnFunction(const Function &F) {
  escape(objectId(TrackedObject::Function, &F), nullptr);
  seed(F);
  drain();
}

void FlowBuilder::seed(const Function &F) {
  for (const Instruction &I : instructions(F))
    if (const auto *Alloca = dyn_cast<AllocaInst>(&I))
      findStackSlot(*Alloca);
  for (const Instruction &I : instructions(F)) {
    if (I.getType()->isPointerTy())
      seedResult(I);
    // Any other pointer operand flows when it gets its set.
    for (const Use &U : I.operands()) {
      const auto *C = dyn_cast<Constant>(U.get());
      if (C && C->getType()->isPointerTy())
        flowInto(U);
      else if (C)
        escapeWithin(C, &I);
    }
  }
}

void FlowBuilder::seedResult(const Instruction &I) {
  if (copiesPointer(I) || isScalarOffset(I) || isa<LoadInst>(I))
    return;
  const auto *Call = dyn_cast<CallBase>(&I);
  if (!Call || Call->isInlineAsm())
    return add(&I, PointsTo::foreign());
  switch (Call->getIntrinsicID()) {
  case Intrinsic::not_intrinsic:
    return;
  case Intrinsic::amdgcn_dispatch_ptr:
    return add(&I, startOf(TrackedObject::Packet, nullptr));
  case Intrinsic::amdgcn_implicitarg_ptr:
    return add(&I, startOf(TrackedObject::Hidden, I.getFunction()));
  case Intrinsic::amdgcn_kernarg_segment_ptr:
    return add(&I, startOf(TrackedObject::Kernarg, I.getFunction()));
  default:
    return add(&I, PointsTo::foreign());
  }
}

/// Unoptimised code keeps each pointer in an alloca that is only loaded and stored whole.
void FlowBuilder::findStackSlot(const AllocaInst &Alloca) {
  const Type *Held = Alloca.getAllocatedType();
  if (!Held->isPointerTy())
    return;
  SmallVector<const Instruction *> Accesses;
  SmallVector<const Instruction *> Addresses{&Alloca};
  while (!Addresses.empty()) {
    for (const Use &U : Addresses.pop_back_val()->uses()) {
      const auto *User = cast<Instruction>(U.getUser());
      if (isa<AddrSpaceCastInst>(User))
        Addresses.push_back(User);
      else if (getLoadStorePointerOperand(User) && U.getOperandNo() + 1 == User->getNumOperands() &&
               User->getAccessType() == Held)
        Accesses.push_back(User);
      else if (!User->isLifetimeStartOrEnd())
        return;
    }
  }
  for (const Instruction *Access : Accesses) {
    StackSlotOf[Access] = &Alloca;
    if (isa<LoadInst>(Access))
      Receivers[&Alloca].insert(Access);
  }
}

void FlowBuilder::drainEscapes() {
  while (!PendingEscapes.empty())
    spreadEscape(PendingEscapes.pop_back_val());
}

void FlowBuilder::drain() {
  for (drainEscapes(); !PendingSlots.empty(); drainEscapes()) {
    const Slot S = PendingSlots.front();
    PendingSlots.pop_front();
    passOnIfPending(S);
  }
}

PointsTo FlowBuilder::setOf(const Value *V) {
  if (const auto *C = dyn_cast<Constant>(V))
    return evaluate(C);
  return States.lookup({V, false}).Set;
}

void FlowBuilder::add(Slot S, const PointsTo &Set) {
  SlotState &State = States[S];
  if (State.IsSaturated)
    return escape(Set, nullptr);
  PointsTo Joined = State.Set.join(Set);
  if (Joined == State.Set)
    return;
  if (Joined.places().size() > PointerFlow::MaxPlaces) {
    escape(Joined, nullptr);
    Joined = PointsTo::foreign();
    State.IsSaturated = true;
  }
  State.Set = std::move(Joined);
  if (std::exchange(State.IsPending, true))
    return;
  const auto *I = dyn_cast<Instruction>(S.getPointer());
  if (I && I->getFunction() == Seeding)
    PendingHere.push_back(S);
  else
    PendingSlots.push_back(S);
}

void FlowBuilder::passOnIfPending(Slot S) {
  const auto It = States.find(S);
  if (It == States.end() || !std::exchange(It->second.IsPending, false))
    return;
  const Value *V = S.getPointer();
  if (!S.getInt()) {
    for (const Use &U : V->uses())
      flowInto(U);
    return;
  }
  const auto *F = dyn_cast<Function>(V);
  if (F && Result.escapeOf(*F))
    escape(contentsOf(F), nullptr);
  for (const Instruction *Receiver : Receivers[V]) {
    if (F)
      passResult(*cast<CallBase>(Receiver), *F);
    else
      add(Receiver, contentsOf(V));
  }
}

void FlowBuilder::flowInto(const Use &U) {
  const auto &I = *cast<Instruction>(U.getUser());
  const auto *Call = dyn_cast<CallBase>(&I);
  if (Call && Call->isCallee(&U) && isa<Function>(U.get())) {
    if (Call->getIntrinsicID() == Intrinsic::not_intrinsic)
      connect(*Call, cast<Function>(U.get()));
    return;
  }

  const PointsTo Set = setOf(U.get());
  if (copiesPointer(I))
    return add(&I, Set);
  if (isScalarOffset(I))
    return add(&I, offsetBy(Set, cast<GetElementPtrInst>(I)));
  if (Call)
    return flowIntoCall(*Call, U, Set);
  if (isa<ReturnInst>(I))
    return add(Slot(I.getFunction(), true), Set);
  if (const AllocaInst *Alloca = StackSlotOf.lookup(&I)) {
    if (isa<StoreInst>(I) && U.getOperandNo() == 0)
      add(Slot(Alloca, true), Set);
    return;
  }
  if (isa<LoadInst>(I)) {
    const TypeSize Size = I.getDataLayout().getTypeStoreSize(I.getType());
    return read(I, Set, Size.isFixed() ? std::optional(Size.getFixedValue()) : std::nullopt);
  }
  // A comparison gives no way to make the pointer again, and a store to poison is undefined.
  if (!isa<ICmpInst>(I) && !isa_and_nonnull<PoisonValue>(getLoadStorePointerOperand(&I)))
    escape(Set, &I);
}

void FlowBuilder::flowIntoCall(const CallBase &Call, const Use &U, const PointsTo &Set) {
  if (Call.getIntrinsicID() != Intrinsic::not_intrinsic && isa<IntrinsicInst>(Call))
    return flowIntoIntrinsic(cast<IntrinsicInst>(Call), U, Set);
  const bool IsCallee = Call.isCallee(&U);
  if (!IsCallee && (Call.isInlineAsm() || !Call.isArgOperand(&U)))
    return escape(Set, &Call);
  if (const auto *Callee = dyn_cast<Function>(Call.getCalledOperand()))
    return passArgument(Call, U, Callee);

  if (IsCallee)
    Result.Callees[&Call] = Set;
  const PointsTo Callees = Result.Callees.lookup(&Call);
  auto Reach = [&](const Function *Callee) {
    IsCallee ? connect(Call, Callee) : passArgument(Call, U, Callee);
  };
  if (Callees.mayBeForeign() || Callees.mayBeNull())
    Reach(nullptr);
  for (const Pointee &P : Callees.places())
    Reach(objectAt(P).What == TrackedObject::Function ? cast<Function>(objectAt(P).Owner)
                                                      : nullptr);
}

void FlowBuilder::flowIntoIntrinsic(const IntrinsicInst &Call, const Use &U, const PointsTo &Set) {
  if (const auto *Copy = dyn_cast<MemTransferInst>(&Call); Copy && &U == &Copy->getRawSourceUse()) {
    const APInt Longest = Ranges.rangeAt(Copy->getLengthUse()).getUnsignedMax();
    return read(Call, Set,
                Longest.isIntN(31) ? std::optional(Longest.getZExtValue()) : std::nullopt);
  }
  // These neither read through the pointer nor pass it on.
  if (!is_contained<Intrinsic::ID>({Intrinsic::assume, Intrinsic::objectsize, Intrinsic::prefetch,
                                    Intrinsic::invariant_start, Intrinsic::amdgcn_is_shared,
                                    Intrinsic::amdgcn_is_private},
                                   Call.getIntrinsicID()))
    escape(Set, &Call);
}

bool FlowBuilder::canEnter(const CallBase &Call, const Function *Callee) const {
  return FollowsCalls && Callee && Callee->getFunctionType() == Call.getFunctionType() &&
         M.hasExactBody(*Callee);
}

/// \p Callee is null if it is not known.
void FlowBuilder::connect(const CallBase &Call, const Function *Callee) {
  for (const Use &U : Call.args())
    if (U->getType()->isPointerTy())
      passArgument(Call, U, Callee);
  if (canEnter(Call, Callee)) {
    if (Call.getType()->isPointerTy() && Receivers[Callee].insert(&Call))
      passResult(Call, *Callee);
    return;
  }
  if (Call.getType()->isPointerTy())
    add(&Call, PointsTo::foreign());
  if (!FollowsCalls || !Callee || Callee->isDeclaration())
    return;
  // Called with the wrong signature, it gets arguments that we have not followed. It still has no
  // other caller than this one, unless it returns a pointer to where we cannot follow.
  if (!M.hasExactBody(*Callee) || Callee->getReturnType()->isPointerTy())
    return escape(objectId(TrackedObject::Function, Callee), &Call);
  for (const Argument &Parameter : Callee->args())
    if (Parameter.getType()->isPointerTy())
      add(&Parameter, PointsTo::foreign());
}

void FlowBuilder::passArgument(const CallBase &Call, const Use &U, const Function *Callee) {
  const PointsTo Set = setOf(U.get());
  const unsigned Index = Call.getArgOperandNo(&U);
  if (!canEnter(Call, Callee) || Index >= Callee->arg_size())
    return escape(Set, &Call);
  const Argument *Parameter = Callee->getArg(Index);
  if (Call.isPassPointeeByValueArgument(Index) || Parameter->hasPassPointeeByValueCopyAttr()) {
    escape(Set, &Call);
    return add(Parameter, PointsTo::foreign());
  }
  noteCrossing(Set);
  add(Parameter, Set);
}

void FlowBuilder::passResult(const CallBase &Call, const Function &Callee) {
  const PointsTo Set = contentsOf(&Callee);
  noteCrossing(Set);
  // A function that returns its hidden pointer hands the answer for it to each caller, so that
  // one caller's reads are not charged to the others.
  auto IsHandedOver = [&](const Pointee &P) {
    return objectAt(P).What == TrackedObject::Hidden && objectAt(P).Owner == &Callee;
  };
  if (none_of(Set.places(), IsHandedOver))
    return add(&Call, Set);
  SmallVector<Pointee, 1> Places(Set.places());
  for (Pointee &P : Places)
    if (IsHandedOver(P))
      P.Object = objectId(TrackedObject::Hidden, Call.getFunction());
  add(&Call, PointsTo(std::move(Places)));
  if (Set.mayBeForeign() || Set.mayBeNull())
    add(&Call, PointsTo::foreign());
}

void FlowBuilder::noteCrossing(const PointsTo &Set) {
  Result.AbiPointersCrossCalls |= any_of(Set.places(), [&](const Pointee &P) {
    return objectAt(P).What == TrackedObject::Hidden || objectAt(P).What == TrackedObject::Packet;
  });
}

} // namespace gridfold
