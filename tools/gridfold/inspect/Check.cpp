#include "Inputs.h"

#include "gridfold/Diagnose/Diagnose.h"
#include "gridfold/Diagnose/Rules.h"
#include "gridfold/Launch/KernelNames.h"
#include "gridfold/Support/Error.h"
#include "gridfold/Support/Files.h"
#include "gridfold/Support/JsonFile.h"
#include "gridfold/Support/RunPasses.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace gridfold {

namespace {

constexpr StringLiteral EveryWarning = "warnings";

Error checkRuleNames(ArrayRef<std::string> Names) {
  const auto Known = map_to_vector(rules::All, [](const Rule *R) { return StringRef(R->Name); });
  for (const std::string &Name : Names)
    if (Name != EveryWarning && !is_contained(Known, Name))
      return makeError("there is no finding named '" + Name + "'; the names are " +
                       join(Known, ", ") + " and " + EveryWarning);
  return Error::success();
}

void addFigures(ReportRow &Row, const KernelFigures &K, bool IsFromIR) {
  Row.After = K;
  append_range(Row.Notes, IsFromIR ? explainFigures(K) : checkFigures(K));
}

void checkIR(Module &M, StringRef Input, Report &Into) {
  Report Own;
  Own.add(checkModule(DeviceModule(M)), Input);
  // Any optimised build runs this pass, and it decides how callees split their registers.
  auto Figures = compileForFigures(
      M, [&](TargetMachine &Machine) { runPipeline("amdgpu-attributor", M, &Machine); });
  if (Figures) {
    StringMap<const KernelFigures *> ByName;
    for (const KernelFigures &K : *Figures)
      ByName[K.Name] = &K;
    for (ReportRow &Row : Own.Rows)
      if (const KernelFigures *K = ByName.lookup(Row.Name))
        addFigures(Row, *K, /*IsFromIR=*/true);
  } else {
    Own.Rows.front().Notes.push_back(rules::NotMeasured.finding(
        "the module's registers and LDS are not checked: " + toString(Figures.takeError())));
  }
  Into.append(std::move(Own));
}

} // namespace

Expected<int> runCheck(const InspectArguments &Options) {
  auto Filter = KernelFilter::create(Options.Kernels, {});
  if (Error E = joinErrors(Filter.takeError(),
                           joinErrors(checkRuleNames(Options.Deny), checkRuleNames(Options.Allow))))
    return E;
  Report Result{"check"};
  for (const std::string &Path : Options.Inputs) {
    const StringRef Name = inputName(Path);
    auto File = readFile(Path);
    if (!File)
      return File.takeError();
    auto OnModule = [&](Module &M) {
      checkIR(M, Name, Result);
      return Error::success();
    };
    auto OnCodeObject = [&](const std::vector<KernelFigures> &Kernels) {
      for (const KernelFigures &K : Kernels)
        addFigures(Result.Rows.emplace_back(ReportRow{K.Name, K.Processor, Name.str()}), K,
                   /*IsFromIR=*/false);
      return Error::success();
    };
    if (Error E = visitDeviceCode(std::move(*File), Options, {OnModule, OnCodeObject}))
      return E;
  }
  if (Error E = Result.keepOnly(*Filter))
    return E;
  auto Lists = [](ArrayRef<std::string> Names, const Note &N) {
    return is_contained(Names, N.Name) ||
           (N.Level == Severity::Warning && is_contained(Names, EveryWarning));
  };
  for (ReportRow &Row : Result.Rows) {
    erase_if(Row.Notes, [&](const Note &N) {
      return Lists(Options.Allow, N) && !is_contained(Options.Deny, N.Name);
    });
    for (Note &N : Row.Notes)
      if (Lists(Options.Deny, N))
        N.Level = Severity::Error;
  }
  Result.sortByCost();
  if (Error E =
          Options.Sarif.empty() ? Error::success() : writeJson(Options.Sarif, toSarif(Result)))
    return E;
  if (Options.Sarif != "-")
    if (Error E = publish(
            Options.Output, [&] { return Result; }, [&] { return toJSON(Result); },
            [&](raw_ostream &OS) { printFindings(Result, OS); }))
      return E;
  return Result.count(Severity::Error) == 0 ? 0 : 1;
}

} // namespace gridfold
