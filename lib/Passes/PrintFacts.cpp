#include "gridfold/Analysis/BoundsAnalysis.h"

#include "gridfold/Analysis/NeedsAnalysis.h"
#include "gridfold/Passes/Stages.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace gridfold {

/// "kernel -> helper: helper uses it".
static void printReason(const Reason &R, raw_ostream &OS, const Function &Last) {
  for (const CallBase *Call : R.Calls)
    OS << Call->getFunction()->getName() << " -> ";
  OS << Last.getName() << ": " << R.Origin->getName() << ' ' << describe(R.Why);
  if (R.At)
    OS << " at" << *R.At;
  OS << '\n';
}

void printFacts(const Module &M, LinkScope Scope, raw_ostream &OS) {
  if (!isDeviceModule(M))
    return;
  const DeviceModule Device(M, Scope);
  const CallGraph Calls(Device);
  const BoundsAnalysis Bounds(Calls);
  const NeedsAnalysis Needed(Calls);
  for (const Function &F : M) {
    if (F.isDeclaration())
      continue;
    OS << F.getName() << ":\n";
    for (Input I : allInputs())
      if (const std::optional<Reason> R = Needed.whyNeeded(F, I))
        printReason(*R, OS << "  needs " << inputName(I) << ": ", *R->Origin);
    if (const std::optional<Reason> R = Needed.whyAgprs(F)) {
      const Needs Found = Needed.needs(F);
      OS << "  needs " << (Found.AnyAgprs ? "any" : utostr(Found.Agprs)) << " AGPRs: ";
      printReason(*R, OS, *R->Origin);
    }
    for (const BoundsPart &Part : boundsParts())
      if (const std::optional<Reason> R = Bounds.why(F, Part))
        printReason(*R, OS << "  " << Part.Name << " = " << Part.Show(Bounds.rawBounds(F)) << ": ",
                    F);
  }
}

} // namespace gridfold
