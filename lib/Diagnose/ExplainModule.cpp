#include "gridfold/Diagnose/Diagnose.h"

#include "Chains.h"
#include "Explain.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/OptimizationRemarkEmitter.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace gridfold {

namespace {

template <typename Remark> void remark(const Function &F, const Note &N) {
  Remark R(RemarkPass, N.Name, &F);
  R << ore::NV("Function", &F) << ": " << N.Name << ": " << N.Text;
  StringRef Separator = "; by way of ";
  for (const Frame &Step : N.Chain.size() > 1 ? ArrayRef(N.Chain) : ArrayRef<Frame>())
    R << std::exchange(Separator, " -> ")
      << ore::NV("Frame", Step.Function + (Step.Line == 0 ? "" : ":" + utostr(Step.Line)));
  OptimizationRemarkEmitter(&F, nullptr).emit(R);
}

} // namespace

ModuleNotes explainModule(const DeviceModule &M, FunctionFilter Wanted) {
  const CallGraph Calls(M);
  const BoundsAnalysis Bounds(Calls);
  const NeedsAnalysis Needed(Calls);
  ModuleNotes Result = notesFor(M);
  for (const Function &F : M.ir()) {
    if (F.isDeclaration() || !Wanted(F))
      continue;
    std::vector<Note> Notes;
    for (Input I : allInputs())
      if (std::optional<Note> N = explainNeed(F, I, Needed))
        Notes.push_back(std::move(*N));
    if (std::optional<Note> N = explainAgprs(F, Needed); N && M.processor(F).SharesAgprFile)
      Notes.push_back(std::move(*N));
    append_range(Notes, explainOmissions(F, Needed));
    append_range(Notes, explainBounds(F, Calls, Bounds));
    Result.Functions.push_back({F.getName().str(), std::move(Notes)});
  }
  return Result;
}

void remarkOnKernels(const DeviceModule &M) {
  if (!OptimizationRemarkEmitter::allowExtraAnalysis(M.ir().getContext(), RemarkPass))
    return;
  for (const auto &[Symbol, Notes] : explainModule(M, isKernel).Functions) {
    const Function &F = *M.ir().getFunction(Symbol);
    for (const Note &N : Notes) {
      if (N.Topic == "fact")
        remark<OptimizationRemark>(F, N);
      else if (N.Level == Severity::Detail)
        remark<OptimizationRemarkAnalysis>(F, N);
      else
        remark<OptimizationRemarkMissed>(F, N);
    }
  }
}

} // namespace gridfold
