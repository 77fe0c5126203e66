#include "gridfold/Variants/Trial.h"

#include "Waiting.h"
#include "gridfold/AMDGPU/LaunchAttributes.h"
#include "gridfold/Launch/KernelNames.h"
#include "gridfold/Support/Error.h"
#include "gridfold/Support/Isolated.h"
#include "gridfold/Support/RunPasses.h"
#include "gridfold/Transform/BackEndFaults.h"
#include "gridfold/Transform/MoveToHost.h"
#include "gridfold/Transform/Veil.h"
#include "gridfold/Variants/RangeUses.h"
#include "gridfold/Variants/Variant.h"

#include "llvm/ADT/Statistic.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/IR/DiagnosticHandler.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/LLVMRemarkStreamer.h"
#include "llvm/Support/FormatVariadic.h"

#define DEBUG_TYPE "gridfold-variants"
// NOLINTNEXTLINE(bugprone-throwing-static-initialization)
STATISTIC(NumTrials, "Trial compiles");

using namespace llvm;

namespace gridfold {

template <> struct JsonFields<TrialResult> {
  static void visit(auto &V, auto Visit) {
    Visit("figures", V.Figures);
    Visit("callee_registers", V.CalleeRegisters);
    Visit("fusions", V.Fusions);
    Visit("was_abandoned", V.WasAbandoned);
    Visit("may_wait", V.MayWait);
    Visit("calls_outside", V.CallsOutside);
    Visit("divides_by_zero", V.DividesByZero);
    Visit("fragile", V.IsFragile);
    Visit("sizes", V.Uses.Sizes);
    Visit("unused", V.Uses.Unused);
    Visit("dimensions", V.Uses.Dimensions);
    Visit("fields", V.Uses.Fields);
    Visit("passed", V.Passed);
  }
};
GRIDFOLD_DEFINE_JSON(TrialResult)

namespace {

/// Keeps the trial's diagnostics from the compiler, which will see them again in the real run.
struct FirstError : DiagnosticHandler {
  explicit FirstError(std::string &Message) : Message(Message) {}
  bool handleDiagnostics(const DiagnosticInfo &Info) override {
    if (Info.getSeverity() == DS_Error && Message.empty()) {
      raw_string_ostream OS(Message);
      DiagnosticPrinterRawOStream Printer(OS);
      Info.print(Printer);
    }
    return true;
  }
  std::string &Message;
};

/// With more knowledge, a division may come to take one of the back end's short cuts.
bool isFragile(const Function &F) {
  return acquires(F) || any_of(instructions(F), [](const Instruction &I) {
           return isOpaque(I) || (I.isIntDivRem() && (!isa<Constant>(I.getOperand(1)) ||
                                                      I.getType()->getScalarSizeInBits() > 32));
         });
}

TrialResult inspect(const Function &Kernel) {
  TrialResult Result{};
  Result.WasAbandoned = wasAbandoned(Kernel);
  for (const Function *F : functionsBelow(Kernel)) {
    Result.CallsOutside |= F->isDeclaration() || F->isInterposable();
    Result.MayWait |= !F->isDeclaration() && mayWait(*F);
    Result.DividesByZero |= dividesByZero(*F);
    Result.IsFragile |= isFragile(*F);
  }
  Result.Uses = findRangeUses(Kernel);
  Result.Passed = hostValuesOf(Kernel);
  return Result;
}

/// Ruins \p M and its context. The originals of \p Growths may be those of another copy of it.
Expected<std::string> run(Module &M, const RestOfCompile &Rest, std::vector<Growth> Growths,
                          ArrayRef<MeasureRequest> Requests, bool KeepsAllKernels) {
  std::string Message;
  M.getContext().setDiagnosticHandler(std::make_unique<FirstError>(Message));
  M.getContext().setLLVMRemarkStreamer(nullptr);
  for (Growth &G : Growths)
    G.Original = M.getFunction(G.Original->getName());
  for (Function *Kernel : kernelsOf(M))
    Kernel->addFnAttr(attr::Skip);
  grow(M, Growths, Rest);
  StringSet<> Wanted;
  for (const MeasureRequest &Request : Requests)
    Wanted.insert(Request.Kernel);
  for (Function *Kernel : kernelsOf(M))
    if (!KeepsAllKernels && !Wanted.contains(Kernel->getName()) && Kernel->use_empty())
      Kernel->eraseFromParent();
  runPipeline("globaldce", M);
  Rest.Annotate(M);

  std::vector<TrialResult> Results;
  for (const MeasureRequest &Request : Requests) {
    const Function *Kernel = M.getFunction(Request.Kernel);
    Results.push_back(Kernel ? inspect(*Kernel) : TrialResult());
  }
  auto Measured = measureKernels(M, Rest.Level, Requests, Rest.FusesFreely);
  if (!Message.empty())
    return joinErrors(makeError(StringRef(Message).trim()), Measured.takeError());
  if (!Measured)
    return Measured.takeError();
  for (auto [Result, Own] : zip_equal(Results, *Measured)) {
    Result.Figures = Own.Figures;
    Result.CalleeRegisters = Own.CalleeRegisters;
    Result.Fusions = Own.Fused;
    // It recurses, or runs code that was not looked at.
    Result.MayWait |= Own.Figures.HasDynamicStack;
  }
  return formatv("{0}", json::Value(Results)).str();
}

} // namespace

Expected<std::vector<TrialResult>> runTrial(Module &M, const RestOfCompile &Rest,
                                            ArrayRef<Growth> Growths,
                                            ArrayRef<MeasureRequest> Requests,
                                            bool KeepsAllKernels) {
  if (Requests.empty())
    return std::vector<TrialResult>();
  ++NumTrials;
  auto RunOn = [&](Module &Copy) { return run(Copy, Rest, Growths, Requests, KeepsAllKernels); };
  auto RunHere = [&]() -> Expected<std::string> {
    SmallString<0> Bitcode;
    raw_svector_ostream OS(Bitcode);
    WriteBitcodeToFile(M, OS, /*ShouldPreserveUseListOrder=*/true);
    LLVMContext Context;
    auto Copy = parseBitcodeFile({Bitcode, M.getModuleIdentifier()}, Context);
    return Copy ? RunOn(**Copy) : Copy.takeError();
  };
  Expected<std::string> Reply =
      canForkSafely() ? IsolatedTask([&] { return RunOn(M); }, Rest.Deadline).wait() : RunHere();
  return Reply ? json::parse<std::vector<TrialResult>>(*Reply) : Reply.takeError();
}

} // namespace gridfold
