#include "TrialRun.h"

#include "gridfold/Support/Error.h"

#include "llvm/IR/DiagnosticHandler.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/IR/LLVMRemarkStreamer.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace gridfold {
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

} // namespace

TrialRun::TrialRun(Module &M, const RestOfCompile &Rest, ArrayRef<MeasureRequest> Requests,
                   function_ref<void()> Prepare)
    : Task([&]() -> Expected<std::string> {
        std::string Message;
        M.getContext().setDiagnosticHandler(std::make_unique<FirstError>(Message));
        M.getContext().setLLVMRemarkStreamer(nullptr);
        Prepare();
        Rest.Optimize();
        auto Figures = measureKernels(M, Rest.Level, Requests);
        if (!Message.empty())
          return joinErrors(makeError(StringRef(Message).trim()), Figures.takeError());
        if (!Figures)
          return Figures.takeError();
        return formatv("{0}", json::Value(*Figures)).str();
      }) {}

Expected<std::vector<KernelFigures>> TrialRun::figures() {
  Expected<std::string> Reply = Task.wait();
  if (!Reply)
    return Reply.takeError();
  return json::parse<std::vector<KernelFigures>>(*Reply);
}

} // namespace gridfold
