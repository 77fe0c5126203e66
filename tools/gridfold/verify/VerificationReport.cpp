#include "VerificationReport.h"

#include "gridfold/AMDGPU/CodeObject.h"
#include "gridfold/Launch/KernelNames.h"
#include "gridfold/Launch/Widening.h"
#include "gridfold/Report/Table.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <csignal>
#include <set>

using namespace llvm;

namespace gridfold {
namespace {

StringRef nameOf(Sameness Verdict) {
  static constexpr std::array Names{"same", "undecided", "refused", "different"};
  return Names[static_cast<size_t>(Verdict)];
}

std::string variantTitle(StringRef Symbol) {
  return ((isWideName(Symbol) ? "wide variant " : "variant ") + Symbol.rsplit('.').second).str();
}

/// What the kernel that the host picked assumes.
std::string factsInUse(const KernelVerdict &Kernel, const BuildSummary &Build) {
  const std::string Guard = Build.Guards.lookup(withoutUnitTag(Kernel.Picked));
  return !Guard.empty()                 ? Guard
         : isVariantName(Kernel.Picked) ? "the guard of " + variantTitle(Kernel.Picked)
                                        : "the kernel's own attributes";
}

std::string titleOf(StringRef Symbol, const BuildSummary &Build) {
  const std::string Guard = Build.Guards.lookup(withoutUnitTag(Symbol));
  return !isVariantName(Symbol) ? "the original"
         : Guard.empty()        ? variantTitle(Symbol)
         : isWideName(Symbol)   ? "the wide variant for " + Guard
                                : "the variant for " + Guard;
}

std::string gpuOf(const BuildSummary &Build) {
  return Build.FromSpirv ? "amdgcnspirv as " + Build.Processor : Build.Processor;
}

std::string describeCounts(const Executed &Before, const Executed &After) {
  SmallVector<std::string> Classes;
  for (const auto &[Name, Old, New] : zip_equal(Executed::Names, Before.ByClass, After.ByClass))
    Classes.push_back(formatv("{0} {1} > {2}", Name, Old, New));
  return formatv("wave instructions {0} > {1} ({2})", Before.total(), After.total(),
                 join(Classes, ", "));
}

std::pair<Executed, Executed> totalsOf(const Verification &Run) {
  std::pair<Executed, Executed> All;
  for (const KernelVerdict &Kernel : Run.Kernels) {
    All.first += Kernel.Before;
    All.second += Kernel.After;
  }
  return All;
}

std::string describeSame(const KernelVerdict &K, const VerificationReport &Report) {
  std::string Text;
  raw_string_ostream OS(Text);
  const bool RanOnce = Report.WasBuilt && K.LaunchesToVariants != K.Launches;
  OS << formatv("{0} of {1} launches {2}, {3} took a variant; ", K.LaunchesCompared, K.Launches,
                RanOnce ? "ran" : "compared", K.LaunchesToVariants);
  if (Report.RanMachineCode)
    OS << describeCounts(K.Before, K.After);
  else
    OS << "operations " << K.OperationsBefore << " > " << K.OperationsAfter;
  if (K.LaunchesWithinTolerance != 0)
    OS << formatv("; {0} only within the tolerance for fast math, a relative {1:e0} for floats and "
                  "{2:e0} for doubles",
                  K.LaunchesWithinTolerance, FloatTolerance, DoubleTolerance);
  return Text;
}

bool isSampled(const Verification &Run) {
  return Run.StoppedAfterSample || any_of(Run.Kernels, std::mem_fn(&KernelVerdict::WasSampled));
}

std::vector<std::string> coverageLines(const RunCoverage &Ran) {
  constexpr size_t MaxNamed = 20;
  if (Ran.Kernels == 0)
    return {"The program has no kernels."};
  std::vector<std::string> Lines{formatv(
      "Coverage: {0} of {1} and {2} of {3} ran.", Ran.KernelsRun, counted(Ran.Kernels, "kernel"),
      Ran.Variants - Ran.NotRun.size(), counted(Ran.Variants, "variant"))};
  const SmallVector<StringRef> Named(ArrayRef(Ran.NotRun).take_front(MaxNamed));
  const StringMap<std::string> Short = shortNames(Named, /*MaxLength=*/80);
  for (const StringRef Symbol : Named)
    Lines.push_back("  not run: " + variantTitle(Symbol) + " of " +
                    printable(Short.lookup(sourceName(Symbol))));
  if (Ran.NotRun.size() > MaxNamed)
    Lines.push_back(formatv("  and {0} more, which --json lists", Ran.NotRun.size() - MaxNamed));
  return Lines;
}

std::string describe(const Finding &F) {
  return formatv("thread ({0:$[, ]}) of block ({1:$[, ]}) {2}",
                 make_range(F.Thread.begin(), F.Thread.end()),
                 make_range(F.Block.begin(), F.Block.end()), F.Text);
}

/// Each with what it is.
SmallVector<std::pair<StringRef, SourceLine>> otherLinesOf(const Finding &F) {
  SmallVector<std::pair<StringRef, SourceLine>> Lines{
      {F.Name == faults::IndexOverflow ? "the access" : "the other thread", F.Other},
      {"the allocation", F.AllocatedAt}};
  erase_if(Lines, [](const auto &Each) { return Each.second.Line == 0; });
  return Lines;
}

void printFindings(const KernelVerdict &K, raw_ostream &OS) {
  for (const Finding &F : K.Findings) {
    OS << formatv("{0}error: in {1}, {2} [{3}]\n", F.At.Line == 0 ? "" : F.At.text() + ": ",
                  functionName(K.Name), describe(F), F.Name);
    for (const auto &[What, Where] : otherLinesOf(F))
      OS << formatv("{0}: note: {1} is here\n", Where.text(), What);
    OS << "  in " << F.Launch
       << (F.At.Line == 0 ? "; build with -gline-tables-only to see the line" : "") << '\n';
  }
}

std::string verdictLine(const VerificationReport &Report) {
  const std::string Start =
      ("Verdict: " + nameOf(Report.verdict()) +
       (Report.findings() == 0
            ? ""
            : ", with " + counted(Report.findings(), "fault") + " in the program") +
       ". ")
          .str();
  if (Report.Ran.KernelsRun == 0)
    return Start + "No launch was compared.";
  return Start + (Report.RanMachineCode
                      ? "The machine code for " + gpuOf(Report.Build) +
                            " was run on a CPU. The figures are counts, not timings."
                      : "The code for " + gpuOf(Report.Build) +
                            " was run. Operations are IR instructions on a CPU, not timings.");
}

} // namespace

RunCoverage RunCoverage::of(const Verification &Run, StringRef Registered) {
  std::set<std::string> Kernels, Variants, Launched, Compared;
  for (const StringRef Symbol : split(Registered.rtrim('\n'), '\n'))
    if (!Symbol.empty())
      (isVariantName(Symbol) ? Variants : Kernels).insert(withoutUnitTag(Symbol));
  const size_t AllVariants = Variants.size();
  for (const KernelVerdict &Kernel : Run.Kernels) {
    Launched.insert(Kernel.Name);
    for (const TakenKernel &Taken : Kernel.Taken) {
      if (Taken.Compared == 0)
        continue;
      Compared.insert(Kernel.Name);
      Variants.erase(withoutUnitTag(Taken.Name));
    }
  }
  return {Kernels.size(),
          Launched.size(),
          Compared.size(),
          AllVariants,
          {Variants.begin(), Variants.end()}};
}

Sameness VerificationReport::verdict() const {
  if (!WhyDifferent.empty())
    return Sameness::Different;
  Sameness Worst = Run.WhyUndecided.empty() ? Sameness::Same : Sameness::Undecided;
  for (const KernelVerdict &Kernel : Run.Kernels)
    Worst = std::max(Worst, Kernel.Verdict);
  return Worst;
}

size_t VerificationReport::findings() const {
  size_t Count = 0;
  for (const KernelVerdict &Kernel : Run.Kernels)
    Count += Kernel.Findings.size();
  return Count;
}

bool VerificationReport::failedOnSample() const {
  return ProgramStatus == ChildProcess::SignalStatus + SIGABRT && isSampled(Run);
}

std::string VerificationReport::describeCoverage() const {
  uint64_t Launches = 0;
  for (const KernelVerdict &Kernel : Run.Kernels)
    Launches += Kernel.LaunchesCompared;
  return formatv("with {0} launches compared and {1} of the program's {2} kernels reached; the "
                 "rest of the program was not checked",
                 Launches, Ran.KernelsLaunched, Ran.Kernels);
}

json::Value toJSON(const VerificationReport &Report) {
  json::Value Result = Report.Run;
  json::Object &Object = *Result.getAsObject();
  Object["verdict"] = nameOf(Report.verdict());
  Object["findings"] = Report.findings();
  Object["why_different"] = Report.WhyDifferent;
  Object["processor"] = gpuOf(Report.Build);
  Object["kernels_in_program"] = Report.Ran.Kernels;
  Object["kernels_run"] = Report.Ran.KernelsRun;
  Object["variants_in_program"] = Report.Ran.Variants;
  Object["variants_run"] = Report.Ran.Variants - Report.Ran.NotRun.size();
  Object["variants_not_run"] = Report.Ran.NotRun;
  Object["program_status"] = Report.ProgramStatus;
  Object["sampled"] = isSampled(Report.Run);
  Object["engine"] = Report.RanMachineCode ? "machine" : "ir";
  auto AddCounts = [&](json::Object &To, const Executed &Before, const Executed &After) {
    if (Report.RanMachineCode)
      To["executed"] = json::Object{{"before", Before}, {"after", After}};
  };
  const auto [Before, After] = totalsOf(Report.Run);
  AddCounts(Object, Before, After);
  for (auto [Kernel, Item] : zip_equal(Report.Run.Kernels, *Object.getArray("kernels"))) {
    json::Object &Fields = *Item.getAsObject();
    Fields.erase("before");
    Fields.erase("after");
    AddCounts(Fields, Kernel.Before, Kernel.After);
    Fields["verdict"] = nameOf(Kernel.Verdict);
    Fields["demangled"] = displayName(Kernel.Name);
    Fields["facts"] = Kernel.Verdict == Sameness::Same ? "" : factsInUse(Kernel, Report.Build);
  }
  return Result;
}

void printVerification(const VerificationReport &Report, raw_ostream &OS) {
  OS << '\n';
  for (const KernelVerdict &K : Report.Run.Kernels) {
    OS << formatv("{0,-9}  {1}: ", nameOf(K.Verdict), functionName(K.Name));
    if (K.Verdict == Sameness::Same)
      OS << describeSame(K, Report) << '\n';
    else
      OS << formatv("{0}\n{1,9}  in {2}\n{1,9}  assuming {3}\n", K.Why, "", K.Launch,
                    factsInUse(K, Report.Build));
    if (Report.RanMachineCode)
      for (const TakenKernel &Taken : K.Taken)
        OS << formatv("{0,9}  {1} took {2}\n", "", Taken.Launches,
                      titleOf(Taken.Name, Report.Build));
  }
  if (const auto [Before, After] = totalsOf(Report.Run);
      Report.RanMachineCode && Before.total() != 0)
    OS << "In all: " << describeCounts(Before, After) << '\n';
  for (const KernelVerdict &K : Report.Run.Kernels)
    printFindings(K, OS);
  if (!Report.Run.WhyUndecided.empty())
    OS << "undecided  " << Report.Run.WhyUndecided << '\n';
  if (!Report.WhyDifferent.empty())
    OS << "different  " << Report.WhyDifferent << '\n';
  if (Report.ProgramStatus != 0)
    OS << "The program's own status was " << Report.ProgramStatus << ".\n";
  if (isSampled(Report.Run))
    OS << "Only a sample was run, so the program's own results are incomplete.\n";
  if (Report.Run.StoppedAfterSample)
    OS << "The program was stopped once every kernel had had its launches.\n";
  if (Report.failedOnSample())
    OS << "The program aborted " << Report.describeCoverage() << ".\n";
  OS << verdictLine(Report) << '\n' << join(coverageLines(Report.Ran), "\n") << '\n';
}

Report reportOf(const VerificationReport &Verified) {
  Report Result{"verify"};
  const BuildSummary &Build = Verified.Build;
  Result.Opening = {verdictLine(Verified)};
  for (const std::string &Why : {Verified.Run.WhyUndecided, Verified.WhyDifferent})
    if (!Why.empty())
      Result.Opening.push_back("Reason: " + Why + ".");
  append_range(Result.Opening, coverageLines(Verified.Ran));
  if (const auto [Before, After] = totalsOf(Verified.Run); Before.total() != 0)
    Result.Opening.push_back("In all: " + describeCounts(Before, After));
  for (const KernelVerdict &K : Verified.Run.Kernels) {
    ReportRow &Row = Result.Rows.emplace_back(ReportRow{K.Name, gpuOf(Build)});
    Row.Verdict = nameOf(K.Verdict);
    if (K.LaunchesCompared != 0)
      Row.Executed = {K.OperationsBefore, K.OperationsAfter};
    if (const auto After = Build.Folded.find(K.Picked.empty() ? K.Name : K.Picked);
        After != Build.Folded.end() && Build.Stock.contains(K.Name)) {
      Row.Before = atBlockSize(Build.Stock.at(K.Name), After->second.BlockSize);
      Row.After = After->second;
    }
    static constexpr std::array Levels{Severity::Note, Severity::Warning, Severity::Error,
                                       Severity::Error};
    Row.Notes.push_back({"finding", Row.Verdict, Levels[static_cast<size_t>(K.Verdict)],
                         K.Verdict == Sameness::Same ? describeSame(K, Verified)
                                                     : K.Why + ", in " + K.Launch + ", assuming " +
                                                           factsInUse(K, Verified.Build)});
    for (const Finding &F : K.Findings) {
      Note &Own = Row.Notes.emplace_back(
          Note{"finding", F.Name, Severity::Error, describe(F) + ", in " + F.Launch});
      Own.Chain = {{functionName(K.Name), F.At.File, F.At.Line}};
      for (const auto &[What, Where] : otherLinesOf(F))
        Own.Text += formatv("; {0} is at {1}", What, Where.text());
    }
  }
  if (isSampled(Verified.Run))
    Result.Remarks.emplace_back("Only a sample was run.");
  return Result;
}

} // namespace gridfold
