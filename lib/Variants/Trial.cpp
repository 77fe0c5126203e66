#include "gridfold/Variants/Trial.h"

#include "Waiting.h"
#include "gridfold/Launch/KernelNames.h"
#include "gridfold/Support/Error.h"
#include "gridfold/Transform/MoveToHost.h"
#include "gridfold/Variants/Approximations.h"
#include "gridfold/Variants/Digest.h"
#include "gridfold/Variants/RangeUses.h"
#include "gridfold/Variants/Variant.h"

#include "llvm/ADT/Statistic.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/IR/DiagnosticHandler.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/IR/LLVMRemarkStreamer.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Transforms/Utils/Cloning.h"

#define DEBUG_TYPE "gridfold-variants"
// NOLINTNEXTLINE(bugprone-throwing-static-initialization)
STATISTIC(NumTrials, "Trial compiles");

using namespace llvm;

namespace gridfold {

template <> struct JsonFields<TrialResult> {
  static void visit(auto &V, auto Visit) {
    Visit("figures", V.Figures);
    Visit("callee_registers", V.CalleeRegisters);
    Visit("constant_approximations", V.ConstantApproximations);
    Visit("was_abandoned", V.WasAbandoned);
    Visit("may_wait", V.MayWait);
    Visit("calls_outside", V.CallsOutside);
    Visit("uses_module_state", V.UsesModuleState);
    Visit("approximated_arguments", V.ApproximatedArguments);
    Visit("sizes", V.Uses.Sizes);
    Visit("unused", V.Uses.Unused);
    Visit("dimensions", V.Uses.Dimensions);
    Visit("fields", V.Uses.Fields);
    Visit("passed", V.Passed);
    Visit("digest", V.Digest);
  }
};
GRIDFOLD_DEFINE_JSON(TrialResult)

namespace {

constexpr StringLiteral SizeLimitAttr = "gridfold-size-limit";
constexpr StringLiteral AbandonedAttr = "gridfold-abandoned";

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

TrialResult inspect(const Function &Kernel) {
  TrialResult Result{};
  Result.WasAbandoned = Kernel.hasFnAttribute(AbandonedAttr);
  for (const Function *F : functionsBelow(Kernel)) {
    Result.CallsOutside |= F->isDeclaration() || F->isInterposable();
    Result.MayWait |= !F->isDeclaration() && mayWait(*F);
  }
  Result.UsesModuleState = usesModuleState(Kernel);
  Result.ApproximatedArguments = findApproximationSources(Kernel).Arguments;
  Result.Uses = findRangeUses(Kernel);
  Result.Passed = hostValuesOf(Kernel);
  return Result;
}

StringMap<std::string> digestsOf(Module &M) {
  ModuleSlotTracker Slots(&M, /*ShouldInitializeAllMetadata=*/false);
  StringMap<std::string> Digests;
  for (const Function *Kernel : kernelsOf(M))
    if (Kernel->use_empty() && !isVariantName(Kernel->getName()))
      Digests[Kernel->getName()] = digestOf(*Kernel, Slots);
  return Digests;
}

/// Ruins \p M and its context.
Expected<std::string> run(Module &M, const RestOfCompile &Rest, ArrayRef<MeasureRequest> Requests,
                          function_ref<void(Module &)> Prepare, ArrayRef<TrialResult> Earlier) {
  std::string Message;
  M.getContext().setDiagnosticHandler(std::make_unique<FirstError>(Message));
  M.getContext().setLLVMRemarkStreamer(nullptr);
  Prepare(M);
  const std::unique_ptr<Module> Unoptimized = CloneModule(M);
  Rest.Optimize(M);

  const StringMap<std::string> Digests = digestsOf(M);
  std::vector<TrialResult> Results(Requests.size());
  std::vector<MeasureRequest> New;
  std::vector<TrialResult *> NewResults;
  for (auto [Index, Request, Result] : enumerate(Requests, Results)) {
    if (Earlier.empty() || Earlier[Index].Digest.empty() ||
        Earlier[Index].Digest != Digests.lookup(Request.Kernel)) {
      New.push_back(Request);
      NewResults.push_back(&Result);
      continue;
    }
    Result = Earlier[Index];
    for (Module *Each : {&M, Unoptimized.get()})
      if (Function *Kernel = Each->getFunction(Request.Kernel); Kernel && Kernel->use_empty())
        Kernel->eraseFromParent();
  }

  const ConstantApproximations Constants = constantApproximations(*Unoptimized, Rest.Optimize);
  for (auto [Request, Result] : zip_equal(New, NewResults)) {
    if (const Function *Kernel = M.getFunction(Request.Kernel))
      *Result = inspect(*Kernel);
    Result->Digest = Digests.lookup(Request.Kernel);
    Result->ConstantApproximations = Constants.lookup(Request.Kernel);
  }
  std::vector<RegisterCounts> OfCallees;
  auto Figures = New.empty() ? std::vector<KernelFigures>()
                             : measureKernels(M, Rest.Level, New, &OfCallees, Rest.FusesFreely);
  if (!Message.empty())
    return joinErrors(makeError(StringRef(Message).trim()), Figures.takeError());
  if (!Figures)
    return Figures.takeError();
  for (auto [Result, Measured, Registers] : zip_equal(NewResults, *Figures, OfCallees)) {
    Result->Figures = Measured;
    Result->CalleeRegisters = Registers;
    // It recurses, or runs code that was not looked at.
    Result->MayWait |= Measured.HasDynamicStack;
  }
  return formatv("{0}", json::Value(Results)).str();
}

} // namespace

void limitSize(Function &Kernel, uint64_t Instructions) {
  Kernel.addFnAttr(SizeLimitAttr, std::to_string(Instructions));
}

bool abandonIfOversized(Function &F) {
  if (!F.hasFnAttribute(SizeLimitAttr) ||
      F.getInstructionCount() <= F.getFnAttributeAsParsedInteger(SizeLimitAttr))
    return false;
  F.dropAllReferences();
  ReturnInst::Create(F.getContext(), BasicBlock::Create(F.getContext(), "", &F));
  F.addFnAttr(AbandonedAttr);
  return true;
}

Trial::Trial(Module &M, const RestOfCompile &Rest, ArrayRef<MeasureRequest> Requests,
             function_ref<void(Module &)> Prepare, ArrayRef<TrialResult> Earlier) {
  ++NumTrials;
  if (canForkSafely()) {
    Task.emplace([&] { return run(M, Rest, Requests, Prepare, Earlier); }, Rest.Deadline);
    return;
  }
  SmallString<0> Bitcode;
  raw_svector_ostream OS(Bitcode);
  WriteBitcodeToFile(M, OS, /*ShouldPreserveUseListOrder=*/true);
  LLVMContext Context;
  auto Copy = parseBitcodeFile({Bitcode, M.getModuleIdentifier()}, Context);
  Failure = toString(Copy ? run(**Copy, Rest, Requests, Prepare, Earlier).moveInto(Reply)
                          : Copy.takeError());
}

Expected<std::vector<TrialResult>> Trial::results() {
  if (Error E = Task ? Task->wait().moveInto(Reply) : Error::success())
    return E;
  if (!Failure.empty())
    return makeError(Failure);
  return json::parse<std::vector<TrialResult>>(Reply);
}

} // namespace gridfold
