#include "Inputs.h"

#include "gridfold/AMDGPU/Inputs.h"
#include "gridfold/AMDGPU/LaunchAttributes.h"
#include "gridfold/Diagnose/Diagnose.h"
#include "gridfold/Diagnose/Rules.h"
#include "gridfold/Launch/KernelNames.h"
#include "gridfold/Passes/Stages.h"
#include "gridfold/Report/BuildReport.h"
#include "gridfold/Support/Error.h"
#include "gridfold/Support/Files.h"
#include "gridfold/Support/JsonFile.h"
#include "gridfold/Variants/Decide.h"

#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace gridfold {

namespace {

bool needs(const FunctionNotes &F, StringRef Name) {
  return any_of(F.Notes, [&](const Note &N) { return N.Name == Name; });
}

/// What the IR asks for and gridfold's folds take away.
void addFreed(const ModuleNotes &Before, ModuleNotes &After) {
  for (auto [Old, New] : zip_equal(Before.Functions, After.Functions)) {
    for (const Note &Need : Old.Notes) {
      if (Need.Topic != "need" || needs(New, Need.Name))
        continue;
      const bool MayHaveMoved = Need.Name == inputName(Input::DispatchPtr) &&
                                needs(New, inputName(Input::ImplicitArgPtr));
      New.Notes.push_back(
          {"freed", Need.Name, Severity::Detail,
           (MayHaveMoved
                ? "gridfold reads from the hidden arguments the sizes that it does not know"
                : "gridfold folds away every use") +
               ("; without it, the kernel " + Need.Text),
           "", Need.Chain});
    }
  }
}

/// Marks the kernels that a build would leave alone after its trials, and says why.
StringMap<std::string> markDeclined(Module &M) {
  if (!canRunTrials(M) || !foldModule(*CloneModule(M), LinkScope::Open))
    return {};
  const std::unique_ptr<Module> Stock = CloneModule(M);
  runPipeline("default<O3>", *Stock, createTargetMachine(M, CodeGenOptLevel::Aggressive).get());
  const ModuleDecisions Decided =
      decideUnsupervised(*Stock, restOfCompile(M, OptimizationLevel::O3, {}), {});
  StringMap<std::string> Reasons;
  for (const KernelDecision &Kernel : Decided.Kernels)
    if (Decided.Failure.empty() && !Kernel.WhyLeftAlone.empty())
      Reasons[Kernel.Name] = Kernel.WhyLeftAlone.text();
  for (Function *Kernel : kernelsOf(M))
    if (Reasons.contains(sourceName(Kernel->getName())))
      Kernel->addFnAttr(attr::Skip);
  return Reasons;
}

Report explainIR(Module &M, StringRef Input, FunctionFilter Wanted) {
  ModuleNotes Findings = checkModule(DeviceModule(M));
  M.getContext().setDiagnosticHandlerCallBack([](const DiagnosticInfo *, void *) {});
  validateModule(M);
  const ModuleNotes Before = explainModule(DeviceModule(M), Wanted);
  auto Stock = compileForFigures(M);
  const StringMap<std::string> LeftAlone = markDeclined(M);
  foldModule(M, LinkScope::Open);
  ModuleNotes After = explainModule(DeviceModule(M), Wanted);
  addFreed(Before, After);
  addMemoryNotes(DeviceModule(M), After);
  for (FunctionNotes &F : After.Functions)
    if (const std::string Why = LeftAlone.lookup(sourceName(F.Symbol)); !Why.empty())
      F.Notes.push_back(
          {"variant", "left-alone", Severity::Note,
           "gridfold's rewrites are declined, and it is compiled as without them: " + Why});
  auto Folded = compileForFigures(M, [&] { annotateModule(M, LinkScope::Open); });

  Report Result;
  erase_if(Findings.Functions, [&](const FunctionNotes &F) {
    return M.getFunction(F.Symbol)->isDeclaration() || !Wanted(*M.getFunction(F.Symbol));
  });
  for (FunctionNotes &F : Findings.Functions)
    erase_if(F.Notes, [](const Note &N) { return N.Name == rules::Hostcall.Name; });
  Result.add(After, Input);
  Result.add(Findings, Input);
  StringMap<ReportRow *> Rows;
  for (ReportRow &Row : Result.Rows)
    Rows[Row.Name] = &Row;
  consumeError(Stock.takeError());
  if (!Folded)
    Result.Remarks.push_back(
        (Input + " has no figures: " + toString(Folded.takeError()) + ".").str());
  if (!Stock || !Folded)
    return Result;
  for (const ComparedKernel &Pair : compareKernels(*Stock, *Folded)) {
    ReportRow *Row = Pair.After ? Rows.lookup(Pair.After->Name) : nullptr;
    if (!Row)
      continue;
    Row->Before = Pair.Before;
    Row->After = Pair.After;
  }
  Result.addFigureNotes(/*HasReadIR=*/true);
  findBoundsWithoutSpills(M, Result);
  return Result;
}

} // namespace

Expected<int> runExplain(const InspectArguments &Options) {
  auto Filter = KernelFilter::create(Options.Kernels, {});
  if (!Filter)
    return Filter.takeError();
  auto Paths = expandReports(Options.Inputs);
  if (!Paths)
    return Paths.takeError();
  Report Result{"explain"};
  Summary Sum;
  for (const std::string &Path : *Paths) {
    auto File = readFile(Path);
    if (!File)
      return File.takeError();
    if (looksLikeJson((*File)->getBuffer())) {
      auto Saved = readSavedExplanation(std::move(*File), Sum);
      if (!Saved)
        return Saved.takeError();
      Result.append(std::move(*Saved));
      continue;
    }
    auto OnModule = [&](Module &M) {
      Result.append(explainIR(M, inputName(Path), [&](const Function &F) {
        return Options.Kernels.empty() ? isEntry(F) : Filter->allows(F.getName());
      }));
      return Error::success();
    };
    auto OnCodeObject = [](const std::vector<KernelFigures> &) {
      return makeError("machine code keeps no reasons; give IR (--cuda-device-only -emit-llvm) or "
                       "a report from `gridfold cc --report`, or use `gridfold check`");
    };
    if (Error E = visitDeviceCode(std::move(*File), Options, {OnModule, OnCodeObject}))
      return E;
  }
  if (Error E = Result.keepOnly(*Filter))
    return E;
  Result.sortByCost();
  if (Options.Kernels.empty())
    Result.Opening = Sum.lines();
  const bool ShowsAll = Options.All || !Options.Kernels.empty();
  if (Error E = publish(
          Options.Output, [&] { return Result; }, [&] { return toJSON(Result); },
          [&](raw_ostream &OS) { printExplanation(Result, ShowsAll, OS); }))
    return E;
  return 0;
}

} // namespace gridfold
