#include "Audition.h"

#include "gridfold/Device/LaunchAttributes.h"
#include "gridfold/Transform/Fold.h"

#include "llvm/Analysis/OptimizationRemarkEmitter.h"

using namespace llvm;

namespace gridfold {

bool audition(Module &M, const RestOfCompile &Rest) {
  if (!isDeviceModule(M))
    return false;
  const DeviceModule Device(M);
  SmallVector<Function *> Kernels;
  std::vector<MeasureRequest> Requests;
  for (Function &F : M) {
    if (!isKernel(F) || F.isDeclarationForLinker() || !Device.processor(F).IsKnown)
      continue;
    Kernels.push_back(&F);
    Requests.push_back({F.getName().str(), ExampleLaunch::within(declaredBounds(F, Device))});
  }
  if (Kernels.empty())
    return false;
  TrialRun Stock(M, Rest, Requests, [&] {
    for (Function *F : Kernels)
      F->addFnAttr(attr::Skip);
  });
  TrialRun Folded(M, Rest, Requests, [] {});
  auto Before = Stock.figures();
  auto After = Folded.figures();
  if (!Before || !After) {
    consumeError(joinErrors(Before.takeError(), After.takeError()));
    return false;
  }
  for (auto [F, B, A] : zip_equal(Kernels, *Before, *After)) {
    const std::string Why = whyWorse(B, A);
    if (Why.empty())
      continue;
    F->addFnAttr(attr::Skip);
    OptimizationRemarkEmitter(F, nullptr).emit([&] {
      return OptimizationRemarkMissed(RemarkPass, "LeftAlone", F)
             << ore::NV("Function", F) << " is left alone: " << Why;
    });
  }
  return true;
}

} // namespace gridfold
