#include "gridfold/Analysis/PointerFlow.h"

#include "FlowBuilder.h"

#include "llvm/ADT/SetVector.h"

using namespace llvm;

namespace gridfold {

/// The functions in `!callees` metadata, if there is any and it is well formed.
static std::optional<SmallVector<const Function *, 1>> promisedCallees(const CallBase &Call) {
  const MDNode *Node = Call.getMetadata(LLVMContext::MD_callees);
  if (!Node || Node->getNumOperands() == 0)
    return std::nullopt;
  SmallVector<const Function *, 1> Callees;
  for (const MDOperand &Operand : Node->operands()) {
    const auto *F = mdconst::dyn_extract_or_null<Function>(Operand);
    if (!F)
      return std::nullopt;
    Callees.push_back(F);
  }
  return Callees;
}

PointerFlow::PointerFlow(const DeviceModule &M) { FlowBuilder(M, *this).runOnModule(); }

PointerFlow::PointerFlow(const DeviceModule &M, const Function &F) {
  FlowBuilder(M, *this).runOnFunction(F);
}

const TrackedObject *PointerFlow::escapeOf(const Function &F) const {
  const auto It = ObjectIds.find({&F, TrackedObject::Function});
  return It != ObjectIds.end() && Objects[It->second].Escaped ? &Objects[It->second] : nullptr;
}

PointerFlow::CallTargets PointerFlow::targetsOf(const CallBase &Call) const {
  if (const auto *F = dyn_cast<Function>(Call.getCalledOperand()))
    return {{F}, false};
  const PointsTo Set = Callees.lookup(&Call);
  // A call that has nothing to call is undefined, but we draw no conclusion from that.
  CallTargets Targets{{}, Set.mayBeForeign() || (Set.mayBeNull() && Set.places().empty())};
  for (const Pointee &P : Set.places()) {
    if (Objects[P.Object].What == TrackedObject::Function)
      Targets.Listed.push_back(cast<Function>(Objects[P.Object].Owner));
    else
      Targets.MayCallUnknown = true;
  }
  if (Targets.MayCallUnknown)
    if (auto Promised = promisedCallees(Call))
      return {std::move(*Promised), false};
  return Targets;
}

std::optional<AbiAddress> PointerFlow::abiAddressOf(const LoadInst &Load) const {
  const auto It = AbiReads.find(&Load);
  if (It == AbiReads.end() || It->second.From.mayBeForeign() || It->second.From.mayBeNull())
    return std::nullopt;
  const ArrayRef<Pointee> Places = It->second.From.places();
  const TrackedObject::Kind Kind = Objects[Places.front().Object].What;
  if (Kind != TrackedObject::Packet && Kind != TrackedObject::Hidden)
    return std::nullopt;
  SmallSetVector<int64_t, 2> Offsets;
  for (const Pointee &P : Places) {
    if (!P.isExact() || Objects[P.Object].What != Kind)
      return std::nullopt;
    Offsets.insert(P.Offset);
  }
  return AbiAddress{Kind == TrackedObject::Packet ? AbiBlock::Packet : AbiBlock::Hidden,
                    Offsets.takeVector()};
}

} // namespace gridfold
