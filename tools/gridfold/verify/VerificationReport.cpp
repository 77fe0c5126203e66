#include "VerificationReport.h"

#include "gridfold/Launch/KernelNames.h"

#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace gridfold {
namespace {

StringRef nameOf(Sameness Verdict) {
  static constexpr std::array Names{"same", "undecided", "different"};
  return Names[static_cast<size_t>(Verdict)];
}

/// What the kernel that the host picked assumes.
std::string factsInUse(const KernelVerdict &Kernel, ArrayRef<ModuleDecisions> Decisions) {
  for (const ModuleDecisions &Module : Decisions)
    for (const Route &R : agreeOnRoutes(Module))
      if (isVariantName(Kernel.Picked) && sourceName(Kernel.Picked) == R.Kernel &&
          StringRef(Kernel.Picked).ends_with("." + std::to_string(R.Slot)))
        return R.Guard.describe();
  return "the kernel's own attributes";
}

std::string describeSame(const KernelVerdict &K) {
  std::string Text;
  raw_string_ostream OS(Text);
  OS << formatv("{0} of {1} launches compared, {2} took a variant; operations {3} > {4}",
                K.LaunchesCompared, K.Launches, K.LaunchesToVariants, K.OperationsBefore,
                K.OperationsAfter);
  if (K.LaunchesWithinTolerance != 0)
    OS << formatv("; {0} only within a relative {1:e0} for floats and {2:e0} for doubles",
                  K.LaunchesWithinTolerance, FloatTolerance, DoubleTolerance);
  return Text;
}

bool isPartial(const Verification &Run) {
  return Run.RanOutOfTime || any_of(Run.Kernels, std::mem_fn(&KernelVerdict::WasSampled));
}

} // namespace

Sameness VerificationReport::verdict() const {
  Sameness Worst = Run.WhyUndecided.empty() ? Sameness::Same : Sameness::Undecided;
  for (const KernelVerdict &Kernel : Run.Kernels)
    Worst = std::max(Worst, Kernel.Verdict);
  return Worst;
}

json::Value toJSON(const VerificationReport &Report) {
  json::Value Result = Report.Run;
  json::Object &Object = *Result.getAsObject();
  Object["verdict"] = nameOf(Report.verdict());
  Object["program_status"] = Report.ProgramStatus;
  Object["sampled"] = isPartial(Report.Run);
  for (auto [Kernel, Item] : zip_equal(Report.Run.Kernels, *Object.getArray("kernels"))) {
    json::Object &Fields = *Item.getAsObject();
    Fields["verdict"] = nameOf(Kernel.Verdict);
    Fields["demangled"] = displayName(Kernel.Name);
    Fields["facts"] = Kernel.Verdict == Sameness::Same ? "" : factsInUse(Kernel, Report.Decisions);
  }
  return Result;
}

void printVerification(const VerificationReport &Report, raw_ostream &OS) {
  OS << '\n';
  for (const KernelVerdict &K : Report.Run.Kernels) {
    OS << formatv("{0,-9}  {1}: ", nameOf(K.Verdict), functionName(K.Name));
    if (K.Verdict != Sameness::Same) {
      OS << formatv("{0}\n{1,9}  in {2}\n{1,9}  assuming {3}\n", K.Why, "", K.Launch,
                    factsInUse(K, Report.Decisions));
      continue;
    }
    OS << describeSame(K);
    OS << '\n';
  }
  if (!Report.Run.WhyUndecided.empty())
    OS << "undecided  " << Report.Run.WhyUndecided << '\n';
  if (Report.Run.RanOutOfTime)
    OS << "The time ran out, so the program was stopped.\n";
  else if (Report.ProgramStatus != 0)
    OS << "The program's own status was " << Report.ProgramStatus << ".\n";
  if (isPartial(Report.Run))
    OS << "Only a sample was run, so the program's own results are incomplete.\n";
  OS << "Verdict: " << nameOf(Report.verdict())
     << ". Operations are IR instructions on a CPU, not timings.\n";
}

Report reportOf(const VerificationReport &Verified) {
  Report Result{"verify"};
  StringMap<const KernelDecision *> Decided;
  for (const ModuleDecisions &Module : Verified.Decisions)
    for (const KernelDecision &Kernel : Module.Kernels)
      Decided[Kernel.Name] = &Kernel;
  for (const KernelVerdict &K : Verified.Run.Kernels) {
    ReportRow &Row = Result.Rows.emplace_back(ReportRow{K.Name});
    Row.Verdict = nameOf(K.Verdict);
    if (const KernelDecision *Kernel = Decided.lookup(sourceName(K.Name));
        Kernel && Kernel->After) {
      const auto Taken = find_if(Kernel->Variants, [](const VariantDecision &V) {
        return V.Status == VariantDecision::Pays;
      });
      const bool TookVariant = K.LaunchesToVariants != 0 && Taken != Kernel->Variants.end();
      Row.Before = TookVariant ? Taken->Before : Kernel->Before;
      Row.After = TookVariant ? Taken->After : Kernel->After;
      Row.Processor = Kernel->After->Processor;
    }
    static constexpr std::array Levels{Severity::Note, Severity::Warning, Severity::Error};
    Row.Notes.push_back({"finding", Row.Verdict, Levels[static_cast<size_t>(K.Verdict)],
                         K.Verdict == Sameness::Same ? describeSame(K)
                                                     : K.Why + ", in " + K.Launch + ", assuming " +
                                                           factsInUse(K, Verified.Decisions)});
  }
  if (!Verified.Run.WhyUndecided.empty())
    Result.Remarks.push_back("Undecided: " + Verified.Run.WhyUndecided);
  if (isPartial(Verified.Run))
    Result.Remarks.emplace_back("Only a sample was run.");
  return Result;
}

} // namespace gridfold
