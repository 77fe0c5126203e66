/// \file
/// The front end knows nothing of a variant, so it cannot place a warning about one, nor apply the
/// file's pragmas to it. Whatever there is to say of the code is said of the original.

#include "QuietVariants.h"

#include "gridfold/AMDGPU/DeviceModule.h"
#include "gridfold/Launch/KernelNames.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/IR/DiagnosticHandler.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"

using namespace llvm;

namespace gridfold {
namespace {

const Function *subjectOf(const DiagnosticInfo &Info) {
  if (const auto *Remark = dyn_cast<DiagnosticInfoOptimizationBase>(&Info))
    return &Remark->getFunction();
  if (const auto *Unsupported = dyn_cast<DiagnosticInfoUnsupported>(&Info))
    return &Unsupported->getFunction();
  if (const auto *Limit = dyn_cast<DiagnosticInfoResourceLimit>(&Info))
    return &Limit->getFunction();
  return nullptr;
}

class Filter : public DiagnosticHandler {
public:
  explicit Filter(std::unique_ptr<DiagnosticHandler> Wrapped) : Next(std::move(Wrapped)) {
    HasErrors = Next->HasErrors;
  }

  bool handleDiagnostics(const DiagnosticInfo &Info) override {
    return (Info.getSeverity() != DS_Error && comesFromVariant(Info)) ||
           Next->handleDiagnostics(Info);
  }
  bool isAnalysisRemarkEnabled(StringRef Pass) const override {
    return Next->isAnalysisRemarkEnabled(Pass);
  }
  bool isMissedOptRemarkEnabled(StringRef Pass) const override {
    return Next->isMissedOptRemarkEnabled(Pass);
  }
  bool isPassedOptRemarkEnabled(StringRef Pass) const override {
    return Next->isPassedOptRemarkEnabled(Pass);
  }
  bool isAnyRemarkEnabled() const override { return Next->isAnyRemarkEnabled(); }

private:
  bool comesFromVariant(const DiagnosticInfo &Info) {
    const auto *Remark = dyn_cast<DiagnosticInfoOptimizationBase>(&Info);
    if (Remark && Remark->getPassName() == StringRef(RemarkPass))
      return false;
    if (const Function *Subject = subjectOf(Info))
      return isVariantName(Subject->getName());
    // The others name no function, but a variant's has the text and the place of its original's.
    std::string Text;
    raw_string_ostream OS(Text);
    DiagnosticPrinterRawOStream Printer(OS);
    Info.print(Printer);
    if (const auto *Call = dyn_cast<DiagnosticInfoDontCall>(&Info))
      OS << Call->getLocCookie();
    if (const auto *Assembly = dyn_cast<DiagnosticInfoSrcMgr>(&Info))
      OS << Assembly->getLocCookie();
    return isVariantName(Text) || !Seen.insert(Text).second;
  }

  std::unique_ptr<DiagnosticHandler> Next;
  StringSet<> Seen;
};

} // namespace

void quietVariants(LLVMContext &Context) {
  Context.setDiagnosticHandler(std::make_unique<Filter>(Context.getDiagnosticHandler()),
                               /*RespectFilters=*/true);
}

} // namespace gridfold
