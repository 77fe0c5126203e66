#include "Inputs.h"

#include "gridfold/Diagnose/Diagnose.h"
#include "gridfold/Diagnose/Rules.h"
#include "gridfold/Launch/KernelNames.h"
#include "gridfold/Support/Error.h"
#include "gridfold/Support/Files.h"
#include "gridfold/Support/JsonFile.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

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

} // namespace

Report checkIR(Module &M, StringRef Input) {
  const DeviceModule Device(M);
  ModuleNotes Notes = checkModule(Device);
  addMemoryNotes(Device, Notes);
  Report Own;
  Own.add(Notes, Input);
  if (auto Figures = compileForFigures(M)) {
    StringMap<const KernelFigures *> ByName;
    for (const KernelFigures &K : *Figures)
      ByName[K.Name] = &K;
    for (ReportRow &Row : Own.Rows)
      if (const KernelFigures *K = ByName.lookup(Row.Name))
        Row.After = *K;
  } else {
    Own.Rows.front().Notes.push_back(rules::NotMeasured.finding(
        "the module's registers and LDS are not checked: " + toString(Figures.takeError())));
  }
  Own.addFigureNotes(/*HasReadIR=*/true);
  findBoundsWithoutSpills(M, Own);
  for (ReportRow &Row : Own.Rows) {
    erase_if(Row.Notes,
             [](const Note &N) { return N.Topic == ScratchTopic || N.Topic == AtomicTopic; });
    for (Note &N : Row.Notes)
      if (N.Chain.empty() && Notes.HasLines)
        N.Chain = {frameOf(*M.getFunction(Row.Name))};
  }
  return Own;
}

Expected<int> runCheck(const InspectArguments &Options) {
  auto Filter = KernelFilter::create(Options.Kernels, {});
  if (Error E = joinErrors(Filter.takeError(),
                           joinErrors(checkRuleNames(Options.Deny), checkRuleNames(Options.Allow))))
    return E;
  if (Options.Inputs.empty() && Options.Database.empty())
    return makeError("give the files to check, or -p and a compile_commands.json");
  Report Result{"check"};
  if (!Options.Database.empty()) {
    auto Whole = checkProject(Options);
    if (!Whole)
      return Whole.takeError();
    Result.append(std::move(*Whole));
  } else {
    Result.Remarks = {"Launches are checked only with -p, which reads the host code."};
  }
  for (const std::string &Path : Options.Inputs) {
    const StringRef Name = inputName(Path);
    if (is_contained({".hip", ".cu", ".cpp"}, sys::path::extension(Path)))
      return fileError(Path, "a source is checked through its command; give -p and a "
                             "compile_commands.json, or give its object");
    auto File = readFile(Path);
    if (!File)
      return File.takeError();
    auto OnModule = [&](Module &M) {
      Result.append(checkIR(M, Name));
      return Error::success();
    };
    auto OnCodeObject = [&](const std::vector<KernelFigures> &Kernels) {
      Report Own;
      for (const KernelFigures &K : Kernels)
        Own.Rows.push_back({K.Name, K.Processor, Name.str(), std::nullopt, K});
      Own.addFigureNotes(/*HasReadIR=*/false);
      Result.append(std::move(Own));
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
