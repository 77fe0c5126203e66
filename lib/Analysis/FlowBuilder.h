/// \file
/// Computes a PointerFlow. FlowBuilder.cpp moves sets through instructions; FlowObjects.cpp has
/// the objects, and what constants and escapes mean for them.
#pragma once

#include "gridfold/Analysis/PointerFlow.h"
#include "gridfold/Analysis/ValueRanges.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/IR/IntrinsicInst.h"

#include <deque>

namespace gridfold {

class FlowBuilder {
public:
  FlowBuilder(const DeviceModule &M, PointerFlow &Result) : M(M), Result(Result) {}

  void runOnModule();
  void runOnFunction(const llvm::Function &F);

private:
  /// A pointer value. With the flag set, what a stack slot holds or what a function returns.
  using Slot = llvm::PointerIntPair<const llvm::Value *, 1, bool>;
  struct SlotState {
    PointsTo Set;
    bool IsPending = false;
    bool IsSaturated = false;
  };

  // FlowBuilder.cpp
  void seed(const llvm::Function &F);
  void seedResult(const llvm::Instruction &I);
  void findStackSlot(const llvm::AllocaInst &Alloca);
  void drainEscapes();
  void drain();
  PointsTo setOf(const llvm::Value *V);
  PointsTo contentsOf(const llvm::Value *V) const { return States.lookup({V, true}).Set; }
  void add(Slot S, const PointsTo &Set);
  void add(const llvm::Value *V, const PointsTo &Set) { add(Slot(V, false), Set); }
  void passOnIfPending(Slot S);
  void flowInto(const llvm::Use &U);
  void flowIntoCall(const llvm::CallBase &Call, const llvm::Use &U, const PointsTo &Set);
  void flowIntoIntrinsic(const llvm::IntrinsicInst &Call, const llvm::Use &U, const PointsTo &Set);
  void connect(const llvm::CallBase &Call, const llvm::Function *Callee);
  void passArgument(const llvm::CallBase &Call, const llvm::Use &U, const llvm::Function *Callee);
  void passResult(const llvm::CallBase &Call, const llvm::Function &Callee);
  bool canEnter(const llvm::CallBase &Call, const llvm::Function *Callee) const;
  void noteCrossing(const PointsTo &Set);

  // FlowObjects.cpp
  uint32_t objectId(TrackedObject::Kind What, const llvm::GlobalObject *Owner);
  PointsTo startOf(TrackedObject::Kind What, const llvm::GlobalObject *Owner);
  const TrackedObject &objectAt(const Pointee &P) const { return Result.Objects[P.Object]; }
  void seedGlobals();
  PointsTo evaluate(const llvm::Constant *C);
  PointsTo offsetBy(const PointsTo &Base, const llvm::GetElementPtrInst &GEP);
  void read(const llvm::Instruction &Reader, const PointsTo &From, std::optional<uint64_t> Size);
  PointsTo readTable(const llvm::LoadInst &Load, const Pointee &Place);
  void escape(uint32_t Object, const llvm::Instruction *At);
  void escape(const PointsTo &Set, const llvm::Instruction *At);
  void escapeWithin(const llvm::Constant *C, const llvm::Instruction *At);
  void spreadEscape(uint32_t Object);

  const DeviceModule &M;
  PointerFlow &Result;
  bool FollowsCalls = false;
  ValueRanges Ranges;

  llvm::DenseMap<Slot, SlotState> States;
  std::deque<Slot> PendingSlots;
  /// The function that is being seeded, and those of its slots that are pending.
  const llvm::Function *Seeding = nullptr;
  llvm::SmallVector<Slot> PendingHere;
  llvm::SmallVector<uint32_t> PendingEscapes;
  llvm::DenseSet<const llvm::Constant *> EscapedConstants;
  /// The stack slot that a load or a store accesses.
  llvm::DenseMap<const llvm::Instruction *, const llvm::AllocaInst *> StackSlotOf;
  /// The loads of a stack slot, or the calls of a function that returns a pointer.
  llvm::DenseMap<const llvm::Value *, llvm::SmallSetVector<const llvm::Instruction *, 2>> Receivers;
};

/// True if a cast between these spaces keeps the address as it is.
bool keepsAddress(const llvm::Type *From, const llvm::Type *To);

} // namespace gridfold
