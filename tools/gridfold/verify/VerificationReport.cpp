#include "VerificationReport.h"

#include "gridfold/AMDGPU/CodeObject.h"
#include "gridfold/Launch/KernelNames.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FormatVariadic.h"

#include <csignal>

using namespace llvm;

namespace gridfold {
namespace {

StringRef nameOf(Sameness Verdict) {
  static constexpr std::array Names{"same", "undecided", "refused", "different"};
  return Names[static_cast<size_t>(Verdict)];
}

/// What the kernel that the host picked assumes.
std::string factsInUse(const KernelVerdict &Kernel, const BuildSummary &Build) {
  const std::string Guard = Build.Guards.lookup(withoutUnitTag(Kernel.Picked));
  return Guard.empty() ? "the kernel's own attributes" : Guard;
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

std::string describeSame(const KernelVerdict &K, bool RanMachineCode) {
  std::string Text;
  raw_string_ostream OS(Text);
  OS << formatv("{0} of {1} launches compared, {2} took a variant; ", K.LaunchesCompared,
                K.Launches, K.LaunchesToVariants);
  if (RanMachineCode)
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
  return any_of(Run.Kernels, std::mem_fn(&KernelVerdict::WasSampled));
}

} // namespace

Sameness VerificationReport::verdict() const {
  if (!WhyDifferent.empty())
    return Sameness::Different;
  Sameness Worst = Run.WhyUndecided.empty() ? Sameness::Same : Sameness::Undecided;
  for (const KernelVerdict &Kernel : Run.Kernels)
    Worst = std::max(Worst, Kernel.Verdict);
  return Worst;
}

bool VerificationReport::failedOnSample() const {
  return ProgramStatus == ChildProcess::SignalStatus + SIGABRT && isSampled(Run);
}

std::string VerificationReport::describeCoverage() const {
  uint64_t Launches = 0;
  StringSet<> Launched;
  for (const KernelVerdict &Kernel : Run.Kernels) {
    Launches += Kernel.LaunchesCompared;
    Launched.insert(Kernel.Name);
  }
  return formatv("with {0} launches compared and {1} of the program's {2} kernels reached; the "
                 "rest of the program was not checked",
                 Launches, Launched.size(), Build.Stock.size());
}

json::Value toJSON(const VerificationReport &Report) {
  json::Value Result = Report.Run;
  json::Object &Object = *Result.getAsObject();
  Object["verdict"] = nameOf(Report.verdict());
  Object["why_different"] = Report.WhyDifferent;
  Object["processor"] = gpuOf(Report.Build);
  Object["kernels_in_program"] = Report.Build.Stock.size();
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
      OS << describeSame(K, Report.RanMachineCode) << '\n';
    else
      OS << formatv("{0}\n{1,9}  in {2}\n{1,9}  assuming {3}\n", K.Why, "", K.Launch,
                    factsInUse(K, Report.Build));
    if (Report.RanMachineCode)
      for (const auto &[Name, Launches] : K.Taken)
        OS << formatv("{0,9}  {1} took {2}\n", "", Launches,
                      isVariantName(Name)
                          ? "the variant for " + Report.Build.Guards.lookup(withoutUnitTag(Name))
                          : "the original");
  }
  if (const auto [Before, After] = totalsOf(Report.Run); Report.RanMachineCode)
    OS << "In all: " << describeCounts(Before, After) << '\n';
  if (!Report.Run.WhyUndecided.empty())
    OS << "undecided  " << Report.Run.WhyUndecided << '\n';
  if (!Report.WhyDifferent.empty())
    OS << "different  " << Report.WhyDifferent << '\n';
  if (Report.ProgramStatus != 0)
    OS << "The program's own status was " << Report.ProgramStatus << ".\n";
  if (isSampled(Report.Run))
    OS << "Only a sample was run, so the program's own results are incomplete.\n";
  if (Report.failedOnSample())
    OS << "The program aborted " << Report.describeCoverage() << ".\n";
  OS << "Verdict: " << nameOf(Report.verdict()) << ". The "
     << (Report.RanMachineCode ? "machine code" : "code") << " for " << gpuOf(Report.Build)
     << (Report.RanMachineCode
             ? " was run on a CPU. The figures are counts, not timings.\n"
             : " was run. Operations are IR instructions on a CPU, not timings.\n");
}

Report reportOf(const VerificationReport &Verified) {
  Report Result{"verify"};
  const BuildSummary &Build = Verified.Build;
  for (const KernelVerdict &K : Verified.Run.Kernels) {
    ReportRow &Row = Result.Rows.emplace_back(ReportRow{K.Name, gpuOf(Build)});
    Row.Verdict = nameOf(K.Verdict);
    if (const auto After = Build.Folded.find(K.Picked.empty() ? K.Name : K.Picked);
        After != Build.Folded.end() && Build.Stock.contains(K.Name)) {
      Row.Before = atBlockSize(Build.Stock.at(K.Name), After->second.BlockSize);
      Row.After = After->second;
    }
    static constexpr std::array Levels{Severity::Note, Severity::Warning, Severity::Error,
                                       Severity::Error};
    Row.Notes.push_back({"finding", Row.Verdict, Levels[static_cast<size_t>(K.Verdict)],
                         K.Verdict == Sameness::Same ? describeSame(K, Verified.RanMachineCode)
                                                     : K.Why + ", in " + K.Launch + ", assuming " +
                                                           factsInUse(K, Verified.Build)});
  }
  if (!Verified.Run.WhyUndecided.empty())
    Result.Remarks.push_back("Undecided: " + Verified.Run.WhyUndecided);
  if (!Verified.WhyDifferent.empty())
    Result.Remarks.push_back("Different: " + Verified.WhyDifferent);
  if (isSampled(Verified.Run))
    Result.Remarks.emplace_back("Only a sample was run.");
  return Result;
}

} // namespace gridfold
