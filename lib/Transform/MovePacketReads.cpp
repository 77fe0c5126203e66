/// \file
/// Group sizes are read from the hidden arguments instead of the dispatch packet, where that frees
/// the dispatch pointer. The packet lives in host-coherent memory and takes two registers.
///
/// Soundness: from code object version 5 the runtime writes the same three sizes, in the same
/// order and width, to both places.

#include "Folder.h"

#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace gridfold {

void movePacketReads(Folder &Fold) {
  const LaunchValues &Values = Fold.values();
  if (!Values.hasLoads() || Values.layout().version() != AbiVersion::V5)
    return;
  SmallVector<LoadInst *> Loads;
  for (Instruction &I : instructions(Fold.function()))
    if (const AbiAddress *Address = Values.addressOf(&I);
        Address && Address->Block == AbiBlock::Packet)
      Loads.push_back(cast<LoadInst>(&I));

  auto SizeField = [&](AbiBlock Block, unsigned Dim) {
    return *Values.layout().find(Block, Quantity::GroupSize, Dim);
  };
  const int64_t First = SizeField(AbiBlock::Packet, 0).Offset;
  auto ReadsOnlySizes = [&](const LoadInst *Load) {
    const std::optional<AbiSlice> Slice = Values.sliceOf(Load);
    return Slice && Slice->Offset >= First &&
           Slice->Offset + Slice->Size <= SizeField(AbiBlock::Packet, NumDims - 1).end();
  };
  if (Loads.empty() || !all_of(Loads, ReadsOnlySizes) || !Fold.whyNoHiddenReads().empty())
    return;

  // Any other read, or a pointer that is passed on, would keep the packet in use.
  const PointerFlow Flow(Fold.module(), Fold.function());
  auto IsPacket = [&](const Pointee &P) {
    return Flow.objects()[P.Object].What == TrackedObject::Packet;
  };
  for (const auto &[Reader, Read] : Flow.abiReads())
    if (any_of(Read.From.places(), IsPacket) && !Values.addressOf(Reader))
      return;
  const auto *Packet = find_if(
      Flow.objects(), [](const TrackedObject &O) { return O.What == TrackedObject::Packet; });
  if (Packet == Flow.objects().end() || Packet->Escaped)
    return;

  for (LoadInst *Load : Loads) {
    IRBuilder<> B(Load);
    const int64_t Offset =
        Values.addressOf(Load)->Offsets.front() - First + SizeField(AbiBlock::Hidden, 0).Offset;
    auto *Moved = cast<LoadInst>(Fold.loadHidden(B, Load->getType(), Offset));
    Moved->copyMetadata(*Load, LLVMContext::MD_range);
    Fold.replace(*Load, Moved, "SizeFromHiddenArguments");
  }
}

} // namespace gridfold
