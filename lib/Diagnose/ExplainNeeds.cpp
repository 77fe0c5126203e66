#include "Explain.h"

#include "Chains.h"
#include "gridfold/AMDGPU/InputRules.h"
#include "gridfold/Compat/BackEnd.h"
#include "gridfold/Diagnose/Rules.h"
#include "gridfold/Launch/KernelNames.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace gridfold {

namespace {

struct Price {
  /// 0 for what costs one register at most.
  uint64_t Cost;
  StringRef What;
  StringRef Remedy;
};

Price priceOf(Input I) {
  switch (I) {
  case Input::HostcallPtr:
    return {90, "the hostcall buffer, so it will not launch without PCIe atomics",
            rules::Hostcall.Remedy};
  case Input::HeapPtr:
    return {70, "the device heap, which the runtime allocates at its first launch",
            "allocate on the host, and pass the memory in"};
  case Input::DefaultQueue:
  case Input::CompletionAction:
    return {40, "a queue for launches from the device", "launch from the host instead"};
  case Input::MultigridSyncArg:
    return {40, "the state of a cooperative launch", "end the kernel in place of the barrier"};
  case Input::QueuePtr:
    return {30, "the queue pointer",
            "gfx9 and later need none for traps, or for flat pointers to LDS and the stack"};
  case Input::DispatchPtr:
    return {25, "the dispatch packet, which is in host memory and takes two scalar registers",
            "use code object version 5 or later, or state the exact block shape"};
  case Input::ImplicitArgPtr:
    return {20, "the hidden arguments, up to 256 bytes on each launch",
            "an exact block shape and grid make the sizes constants; `gridfold cc` finds them in "
            "the host code"};
  case Input::FlatScratchInit:
    return {10, "flat access to its stack, which takes two scalar registers before gfx942",
            "inline the functions that take the address of a local variable"};
  case Input::DispatchId:
    return {0, "the dispatch id", ""};
  case Input::WholeWaveMode:
    return {0, "to run lanes that are not active", ""};
  case Input::LdsKernelId:
    return {0, "a table to find its LDS", ""};
  default:
    return {0, "a register for this id", ""};
  }
}

/// For a need that unseen code only might have.
StringRef remedyFor(Cause Why) {
  switch (Why) {
  case Cause::UnknownCallee:
    return "call the function directly, or through a constant table";
  case Cause::UnseenBody:
    return "link the function and the device libraries in, or explain the linked module";
  case Cause::HiddenPointerEscapes:
    return "read the hidden arguments at constant offsets, and do not store their address";
  case Cause::Sanitizer:
    return "build without the sanitizer";
  case Cause::Instrumented:
    return "build without the instrumentation or the stack protector";
  case Cause::UnknownIntrinsic:
    return "put the amdgpu-no-* attributes that hold on the function that calls it";
  default:
    return "";
  }
}

/// A function asks for a block's address only to read from it, and the read is what the user wrote.
/// Moves \p Why to the first such read, and says what it reads.
StringRef pointAtRead(Reason &Why, AbiBlock Block, const CallGraph &Calls) {
  for (const Instruction &I : instructions(Why.Origin)) {
    const auto *Load = dyn_cast<LoadInst>(&I);
    const std::optional<AbiAddress> Address =
        Load ? Calls.flow().abiAddressOf(*Load) : std::nullopt;
    if (!Address || Address->Block != Block || Address->Offsets.empty())
      continue;
    const AbiField *Field = Calls.module().layout().fieldAt(Block, Address->Offsets.front());
    if (!Field)
      continue;
    Why.At = Load;
    return Field->What == Quantity::GroupSize || Field->What == Quantity::Remainder
               ? "a read of the block's size"
               : "a read of the grid's size";
  }
  return "";
}

Note noteFor(StringRef Name, Price P, const Reason &Why, bool NeedsHostcall, StringRef Read = "") {
  Note N{"need", Name.str()};
  N.Level = P.Cost == 0 ? Severity::Detail : Severity::Note;
  N.Cost = P.Cost;
  N.Chain = chainOf(Why.Calls, *Why.Origin, Why.At);
  const bool IsGuess = !remedyFor(Why.Why).empty();
  Construct Source = IsGuess ? Construct() : constructBehind(Why, N.Chain);
  if (Source.Name.empty())
    Source.Name = Read;
  N.Text = "needs " + P.What.str() + "; " +
           (Source.Name.empty() ? "'" + N.Chain.back().Function + "' " + describeEnd(Why)
                                : "it comes from " + Source.Name.str());
  N.Remedy = IsGuess ? remedyFor(Why.Why) : Source.Remedy.empty() ? P.Remedy : Source.Remedy;
  // One cause can need many inputs. The dearest stands for the rest.
  if ((IsGuess || !Source.Remedy.empty()) && NeedsHostcall && Name != inputName(Input::HostcallPtr))
    N.Level = Severity::Detail;
  return N;
}

} // namespace

std::optional<Note> explainNeed(const Function &F, Input I, const NeedsAnalysis &Needed) {
  std::optional<Reason> Why = Needed.whyNeeded(F, I);
  if (!Why)
    return std::nullopt;
  StringRef Read;
  if (const auto *Call = dyn_cast_or_null<IntrinsicInst>(Why->At);
      Call && isAbiPointer(Call->getIntrinsicID()))
    Read = pointAtRead(*Why, I == Input::DispatchPtr ? AbiBlock::Packet : AbiBlock::Hidden,
                       Needed.calls());
  return noteFor(inputName(I), priceOf(I), *Why,
                 Needed.needs(F).inputs().contains(Input::HostcallPtr), Read);
}

std::optional<Note> explainAgprs(const Function &F, const NeedsAnalysis &Needed) {
  const std::optional<Reason> Why = Needed.whyAgprs(F);
  if (!Why)
    return std::nullopt;
  const Needs Found = Needed.needs(F);
  const std::string What =
      (Found.AnyAgprs ? "half of its registers" : utostr(Found.Agprs) + " registers") +
      " set aside as AGPRs";
  return noteFor("agprs", {Found.AnyAgprs ? 35U : 0U, What, ""}, *Why, /*NeedsHostcall=*/false);
}

std::vector<Note> explainOmissions(const Function &F, const NeedsAnalysis &Needed) {
  const Needs Found = Needed.needs(F);
  const Processor Cpu = Needed.calls().module().processor(F);
  std::vector<Note> Notes;
  auto Check = [&](StringRef Name, const Twine &Attribute, const Twine &Fact) {
    if (!compat::backEndReads(Attribute.str()))
      Notes.push_back({"omitted", Name.str(), Severity::Detail,
                       (Fact + ", but this LLVM's back end does not read " + Attribute).str(),
                       "use a later compiler"});
  };
  for (Input I : allInputs())
    if (!Found.inputs().contains(I) && (Cpu.HasClusters || !inputName(I).starts_with("cluster")))
      Check(inputName(I), UnusedPrefix + inputName(I), "it does not need this");
  if (Cpu.SharesAgprFile && !Found.AnyAgprs && Found.Agprs != 0)
    Check("agprs", "amdgpu-agpr-alloc", "it needs only " + Twine(Found.Agprs) + " AGPRs");
  return Notes;
}

} // namespace gridfold
