// Written against release 0.1.0, and never to be brought up to date: it includes every header which
// that release installed, and uses them as they were.
#include "gridfold/Analysis/BoundsAnalysis.h"
#include "gridfold/Analysis/NeedsAnalysis.h"
#include "gridfold/Analysis/Reason.h"
#include "gridfold/Binary/CodeObject.h"
#include "gridfold/Device/CallGraph.h"
#include "gridfold/Device/DeviceModule.h"
#include "gridfold/Device/LaunchAttributes.h"
#include "gridfold/Device/LaunchValues.h"
#include "gridfold/Device/ModuleFile.h"
#include "gridfold/Device/NeedAttributes.h"
#include "gridfold/Device/PointerFlow.h"
#include "gridfold/Device/PointsTo.h"
#include "gridfold/Device/ValueRanges.h"
#include "gridfold/Diagnose/Diagnose.h"
#include "gridfold/Exchange/Exchange.h"
#include "gridfold/Facts/Facts.h"
#include "gridfold/Host/HostCode.h"
#include "gridfold/Model/Decisions.h"
#include "gridfold/Model/Inputs.h"
#include "gridfold/Model/Interval.h"
#include "gridfold/Model/KernelFigures.h"
#include "gridfold/Model/KernelNames.h"
#include "gridfold/Model/Lattice.h"
#include "gridfold/Model/Launch.h"
#include "gridfold/Model/LaunchBounds.h"
#include "gridfold/Model/Notes.h"
#include "gridfold/Model/Rules.h"
#include "gridfold/Model/VariantPlan.h"
#include "gridfold/Model/Verification.h"
#include "gridfold/Passes/Optimize.h"
#include "gridfold/Passes/Pipeline.h"
#include "gridfold/Passes/Stages.h"
#include "gridfold/Solver/Fixpoint.h"
#include "gridfold/Solver/Graph.h"
#include "gridfold/Spirv/Spirv.h"
#include "gridfold/Support/Error.h"
#include "gridfold/Support/Files.h"
#include "gridfold/Support/Isolated.h"
#include "gridfold/Support/JsonFields.h"
#include "gridfold/Support/JsonFile.h"
#include "gridfold/Support/RunPasses.h"
#include "gridfold/Support/Spelling.h"
#include "gridfold/Support/Survive.h"
#include "gridfold/Support/Workspace.h"
#include "gridfold/Target/AbiLayout.h"
#include "gridfold/Target/InputRules.h"
#include "gridfold/Target/Processor.h"
#include "gridfold/Transform/ApplyFacts.h"
#include "gridfold/Transform/CallTree.h"
#include "gridfold/Transform/Fold.h"
#include "gridfold/Transform/Narrow.h"
#include "gridfold/Transform/Variant.h"
#include "gridfold/Trial/Approximations.h"
#include "gridfold/Trial/Measure.h"
#include "gridfold/Trial/RangeUses.h"
#include "gridfold/Trial/TripCounts.h"

using namespace gridfold;

int main(int, char **Argv) {
  llvm::LLVMContext Context;
  const auto M = llvm::cantFail(readDeviceModule(Argv[1], "gfx90a", Context));
  const Facts Known = llvm::cantFail(readFacts(Argv[2]));
  std::vector<std::string> Warnings;
  const Launch Guard = planVariants(hintsFrom(Known, *M, Warnings)).front();

  ModuleDecisions Decided{"a.ll", "gfx90a", "", {}, {}, {}};
  Decided.Kernels.push_back(
      {"k", "", "", false, {}, {}, {{1, VariantDecision::Pays, Guard, "", {}, {}}}});
  Decided.Kernels.front().WhyLeftAlone = "the client says so";
  const auto Read = llvm::cantFail(
      llvm::json::parse<ModuleDecisions>(llvm::formatv("{0}", toJSON(Decided)).str()));
  const std::string &Why = Read.Kernels.front().WhyLeftAlone;
  llvm::outs() << Why << '\n' << agreeOnRoutes(Read).front().Guard.describe() << '\n';

  applyDecisions(*M, Read, 0);
  validateModule(*M);
  foldModule(*M, LinkScope::Open);
  optimizeModule(*M, 2, {LinkScope::Open, /*RunTrials=*/false, ""});
  const auto Figures =
      llvm::cantFail(compileKernels(*M, *createTargetMachine(*M, llvm::CodeGenOptLevel::Default)));
  const std::string Worse = whyWorse(Figures.back(), Figures.front());
  llvm::outs() << Figures.back().Name << ": " << Worse << '\n';

  llvm::outs() << toJSON(Verification()) << '\n';
  IsolatedTask Task([]() -> llvm::Expected<std::string> { return "from a task\n"; });
  llvm::outs() << llvm::cantFail(Task.wait());
}
