#include "Chains.h"

#include "gridfold/Launch/KernelNames.h"
#include "gridfold/Support/SourcePath.h"

#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/InstrTypes.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace gridfold {

namespace {

Frame makeFrame(StringRef Symbol, StringRef File, unsigned Line, unsigned Column) {
  Symbol.consume_front(OpenCLTwinPrefix);
  const std::string Name = functionName(Symbol);
  const bool IsLibrary = StringRef(Name).starts_with("__") || File.contains("/amd_detail/") ||
                         File.contains("__clang_");
  return {Name, printable(File.str()), Line, Column, IsLibrary};
}

void addFrames(const Instruction &I, std::vector<Frame> &Chain) {
  SmallVector<Frame> Inward;
  for (const DILocation *At = I.getDebugLoc(); At; At = At->getInlinedAt()) {
    const DISubprogram *Scope = At->getScope()->getSubprogram();
    const StringRef Name = !At->getInlinedAt()               ? I.getFunction()->getName()
                           : Scope->getLinkageName().empty() ? Scope->getName()
                                                             : Scope->getLinkageName();
    Inward.push_back(makeFrame(Name, sourcePath(*At->getScope()), At->getLine(), At->getColumn()));
  }
  if (Inward.empty())
    Inward.push_back(frameOf(*I.getFunction()));
  append_range(Chain, reverse(Inward));
}

} // namespace

Frame frameOf(const Function &F) {
  const DISubprogram *Scope = F.getSubprogram();
  return makeFrame(F.getName(), Scope ? sourcePath(*Scope) : "", Scope ? Scope->getLine() : 0, 0);
}

std::vector<Frame> chainOf(ArrayRef<const CallBase *> Calls, const Function &Last,
                           const Instruction *At) {
  std::vector<Frame> Chain;
  for (const CallBase *Call : Calls)
    addFrames(*Call, Chain);
  if (!At || At->getFunction() != &Last)
    Chain.push_back(frameOf(Last));
  if (At)
    addFrames(*At, Chain);
  // An OpenCL kernel and its twin are one function in the source.
  if (Chain.size() > 1 && Chain[0].Function == Chain[1].Function)
    Chain.erase(Chain.begin());
  return Chain;
}

Construct constructBehind(const Reason &Why, ArrayRef<Frame> Chain) {
  static constexpr Construct Assert{
      "`assert`", "build with -DNDEBUG, or call __builtin_trap() in place of assert"};
  static constexpr Construct Printf{"`printf`",
                                    "remove the call, or build with -mprintf-kind=buffered"};
  static constexpr auto ByPrefix = std::to_array<std::pair<StringLiteral, Construct>>({
      {"__assert", Assert},
      {"__ockl_fprintf", Assert},
      {"__ockl_printf", Printf},
      {"__ockl_dm_", {"`malloc` or `free`", "allocate on the host, and pass the memory in"}},
      {"__ockl_grid_", {"a grid-wide barrier"}},
      {"__ockl_multi_grid", {"a multi-grid barrier"}},
      {"__ockl_get_local_size", {"`blockDim`"}},
      {"__ockl_get_num_groups", {"`gridDim`"}},
      {"__asan_", {"AddressSanitizer", "build without the sanitizer"}},
  });
  for (const Frame &Step : Chain)
    for (const auto &[Prefix, Found] : ByPrefix)
      if (StringRef(Step.Function).starts_with(Prefix))
        return Found;
  if (const auto *Call = dyn_cast_or_null<CallBase>(Why.At); Call && Call->isInlineAsm())
    return {"inline assembly"};
  return {};
}

std::string describeEnd(const Reason &Why) {
  const auto *Intrinsic = dyn_cast_or_null<IntrinsicInst>(Why.At);
  if (Intrinsic && (Why.Why == Cause::Instruction || Why.Why == Cause::UnknownIntrinsic))
    return "calls " + Intrinsic->getCalledFunction()->getName().str() +
           (Why.Why == Cause::UnknownIntrinsic ? ", which gridfold does not know" : "");
  if (Why.Why == Cause::Instruction && isa_and_nonnull<AddrSpaceCastInst>(Why.At))
    return "makes a flat pointer to its stack or to LDS";
  return describe(Why.Why).str();
}

ModuleNotes notesFor(const DeviceModule &M) {
  ModuleNotes Notes;
  Notes.Source = M.ir().getSourceFileName();
  Notes.HasLines = !M.ir().debug_compile_units().empty();
  Notes.Processor = targetOf(M.ir());
  return Notes;
}

} // namespace gridfold
