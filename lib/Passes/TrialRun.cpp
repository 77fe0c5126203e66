#include "TrialRun.h"

#include "gridfold/Support/Error.h"
#include "gridfold/Support/JsonFields.h"
#include "gridfold/Variants/Variant.h"

#include "llvm/IR/DiagnosticHandler.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/IR/LLVMRemarkStreamer.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace gridfold {

template <> struct JsonFields<TrialResult> {
  static void visit(auto &V, auto Visit) {
    Visit("figures", V.Figures);
    Visit("sizes", V.Uses.Sizes);
    Visit("unused", V.Uses.Unused);
    Visit("dimensions", V.Uses.Dimensions);
    Visit("was_abandoned", V.WasAbandoned);
    Visit("uses_module_state", V.UsesModuleState);
    Visit("approximated_arguments", V.Approximations.Arguments);
    Visit("approximated_launch", V.Approximations.Launch);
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

TrialRun::TrialRun(Module &M, const RestOfCompile &Rest, ArrayRef<MeasureRequest> Requests,
                   function_ref<void()> Prepare)
    : Task([&]() -> Expected<std::string> {
        std::string Message;
        M.getContext().setDiagnosticHandler(std::make_unique<FirstError>(Message));
        M.getContext().setLLVMRemarkStreamer(nullptr);
        Prepare();
        Rest.Optimize();
        std::vector<TrialResult> Results(Requests.size());
        for (auto [Request, Result] : zip_equal(Requests, Results))
          if (const Function *Kernel = M.getFunction(Request.Kernel))
            Result = {{},
                      findApproximationSources(*Kernel),
                      findRangeUses(*Kernel),
                      usesModuleState(*Kernel),
                      Kernel->hasFnAttribute(AbandonedAttr)};
        auto Figures = measureKernels(M, Rest.Level, Requests);
        if (!Message.empty())
          return joinErrors(makeError(StringRef(Message).trim()), Figures.takeError());
        if (!Figures)
          return Figures.takeError();
        for (auto [Measured, Result] : zip_equal(*Figures, Results))
          Result.Figures = Measured;
        return formatv("{0}", json::Value(Results)).str();
      }) {}

Expected<std::vector<TrialResult>> TrialRun::results() {
  Expected<std::string> Reply = Task.wait();
  if (!Reply)
    return Reply.takeError();
  return json::parse<std::vector<TrialResult>>(*Reply);
}

} // namespace gridfold
