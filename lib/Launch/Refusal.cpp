#include "gridfold/Launch/Refusal.h"

#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace gridfold {

std::string Refusal::text() const {
  const std::string Change = formatv(" {0} -> {1}", From, To);
  const std::string WhileWaiting = ", and its blocks may wait for each other";
  const std::string Elsewhere = "; `gridfold survey --facts-out` finds those in other files";
  // clang-format off
  switch (Why) {
  case Ground::None: return "";
  case Ground::AskedFor: return "it was asked to be";
  case Ground::Unoptimized: return "it is to be left alone";
  case Ground::NotLaunched: return "no launch of it was found in this file" + Elsewhere;
  case Ground::OnlyAddressTaken: return "this file hands out its address, and no launch that could get it was found here" + Elsewhere;
  case Ground::OnlyInGraphs: return "it is only added to graphs, which take the original without --fixed-graphs";
  case Ground::Missing: return "it or one of its variants is missing";
  case Ground::MeasuredSlower: return "`gridfold time` found it slower than the original";
  case Ground::LaunchesNotRead: return "the launches of this file are not read";
  case Ground::NotRecorded: return "it did not run in the recording";
  case Ground::NoneInObject: return "none was made when its file was compiled";
  case Ground::Replaceable: return "another file may replace it";
  case Ground::TrialFailed: return "a trial compile failed";
  case Ground::NoTrialProcessor: return "it uses built-ins that the processor of the trials lacks";
  case Ground::NoTrialLibraries: return "trials for SPIR-V need the device libraries";
  case Ground::MayWaitAnywhere: return "the GPU is not known" + WhileWaiting;
  case Ground::BreaksBounds: return "such a launch is impossible, or breaks the kernel's bounds";
  case Ground::SameGuard: return "another variant has the same guard";
  case Ground::WiderWillDo: return "it does not pay beside a variant for more launches";
  case Ground::Unreached: return "no launch can take it";
  case Ground::NoGain: return "it costs no less";
  case Ground::TooLarge: return "it grows too large";
  case Ground::Approximation: return "constants could change the result of an approximate math function";
  case Ground::UnknownFusion: return "gridfold cannot tell which of its multiplications are fused with additions";
  case Ground::BackEndFault: return "the compiler may get one of its operations wrong, and a copy might not";
  case Ground::DividesByZero: return "it would divide by zero, or may count the bits of one";
  case Ground::AlwaysTraps: return "it always traps";
  case Ground::NotPortable: return "its results could depend on how the SPIR-V is compiled";
  case Ground::CallsOutside: return "it calls a function that another file defines";
  case Ground::VgprSpills: return "VGPR spills" + Change;
  case Ground::Spills: return "spills" + Change;
  case Ground::Scratch: return "scratch bytes" + Change;
  case Ground::Occupancy: return "occupancy" + Change;
  case Ground::WeightedInstructions: return "loop-weighted instructions" + Change;
  case Ground::Cost: return "cost with scratch accesses" + Change;
  case Ground::ShortCost: return "cost of a short run" + Change;
  case Ground::NullCost: return "cost of a run with null pointers" + Change;
  case Ground::IdleCost: return "cost of a short run's last thread" + Change;
  case Ground::LargeCost: return "cost of a large run" + Change;
  case Ground::SmallGain: return "cost" + Change + " is too small a gain";
  case Ground::GainForSize: return "cost" + Change + " is too small a gain for so much code";
  case Ground::Instructions: return "instructions" + Change;
  case Ground::WavesWhileWaiting: return "occupancy" + Change + WhileWaiting;
  case Ground::LdsWhileWaiting: return "LDS bytes" + Change + WhileWaiting;
  case Ground::LdsBesideDynamic: return "LDS bytes" + Change + ", and a launch may add dynamic LDS";
  case Ground::CalleeRegisters: return "registers of its callees" + Change + ", which other kernels may be charged for";
  case Ground::CannotStart: return "it could not start with " + std::to_string(To) + " threads in a block";
  case Ground::WideSwitchedOff: return "--no-wide was given";
  case Ground::WidePortable: return "the GPU is not known";
  case Ground::WideLanes: return "it has a shuffle, a ballot or something else that shows which lane is which";
  case Ground::WideAtomic: return "it has an atomic operation, or a fence for other blocks";
  case Ground::WideVolatile: return "it has a volatile access";
  case Ground::WideAssembly: return "it has inline assembly";
  case Ground::WideCall: return "it calls a function that is not inlined, copies a large structure, or may trap";
  case Ground::WideLocalArray: return "it keeps a local variable in scratch";
  case Ground::WideSizes: return "it depends on more of its launch than the indices and the sizes";
  case Ground::WideBranch: return "neighbouring threads may take different ways around a loop or a store";
  case Ground::WideScatter: return "neighbouring threads may store to any addresses, and the order could then show";
  case Ground::WideBlock: return "no launch has a constant block of whole waves with an even size in x";
  case Ground::WideSmallGrid: return "its launches are too small to fill a GPU with fewer threads";
  case Ground::WideCooperative: return "it is launched cooperatively";
  case Ground::NothingWider: return "no access of neighbouring threads could be joined into one of up to 16 bytes";
  case Ground::Accesses: return "accesses to memory in one wide wave" + Change + " is too small a gain";
  case Ground::SlowCost: return "cost at a ragged edge" + Change;
  case Ground::UnevenCost: return "cost of a wide wave" + Change + " if only a part of it takes a branch";
  case Ground::PlainWillDo: return "it does not pay beside the plain variant";
  }
  // clang-format on
  llvm_unreachable("every ground has a wording");
}

template <> struct JsonFields<Refusal> {
  static void visit(auto &V, auto Visit) {
    Visit("ground", V.Why);
    Visit("from", V.From);
    Visit("to", V.To);
  }
};
GRIDFOLD_DEFINE_JSON(Refusal)

} // namespace gridfold
