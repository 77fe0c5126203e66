#include "WidenCopies.h"

#include "gridfold/AMDGPU/DeviceModule.h"
#include "gridfold/Passes/Stages.h"
#include "gridfold/Transform/Veil.h"
#include "gridfold/Transform/Widen.h"

#include "llvm/Transforms/InstCombine/InstCombine.h"
#include "llvm/Transforms/Scalar/EarlyCSE.h"
#include "llvm/Transforms/Scalar/InferAlignment.h"
#include "llvm/Transforms/Scalar/SimplifyCFG.h"
#include "llvm/Transforms/Utils/LoopSimplify.h"
#include "llvm/Transforms/Vectorize/LoadStoreVectorizer.h"

using namespace llvm;

namespace gridfold {

template <typename... Passes> static void run(Function &F, FunctionAnalysisManager &Analyses) {
  Analyses.invalidate(F, PreservedAnalyses::none());
  FunctionPassManager All;
  (All.addPass(Passes()), ...);
  All.run(F, Analyses);
}

bool widenCopies(Module &M, ModuleAnalysisManager &Analyses) {
  auto &OfFunctions = Analyses.getResult<FunctionAnalysisManagerModuleProxy>(M).getManager();
  SmallVector<Function *> Asked = kernelsOf(M);
  erase_if(Asked, [](const Function *F) { return !awaitsWidening(*F); });
  for (Function *F : Asked) {
    run<InstCombinePass, SimplifyCFGPass>(*F, OfFunctions);
    foldKernel(*F);
    foldVeiled(*F);
    run<EarlyCSEPass, InstCombinePass, SimplifyCFGPass, LoopSimplifyPass>(*F, OfFunctions);
    const std::string Name = F->getName().str();
    OfFunctions.clear(*F, Name);
    widen(*F, DeviceModule(M));
    // Accesses are joined now, while neighbours' still stand together, and overlaps are read once.
    run<SimplifyCFGPass, InstCombinePass, EarlyCSEPass, InferAlignmentPass,
        LoadStoreVectorizerPass>(*M.getFunction(Name), OfFunctions);
  }
  return !Asked.empty();
}

} // namespace gridfold
