/// \file
/// In `for (i = id; i < n; i += stride)`, LLVM cannot count the iterations while the stride might
/// be 0 or overflow. A variant's facts let it count them, and it then vectorises the loop. That
/// costs every thread a division and a second loop for the remainder, and gains no wider access,
/// since a thread's elements lie a stride apart.
///
/// Soundness: the mark only turns an optimisation off.
#include "gridfold/Transform/StridedLoops.h"

#include "gridfold/Analysis/LaunchValues.h"

#include "llvm/Analysis/OptimizationRemarkEmitter.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;

namespace gridfold {

static bool isDivision(const SCEV *S) { return isa<SCEVUDivExpr>(S); }

static bool isThreadIndex(const SCEV *S) {
  const auto *Leaf = dyn_cast<SCEVUnknown>(S);
  const std::optional<IdRead> Id = Leaf ? LaunchValues::idOf(Leaf->getValue()) : std::nullopt;
  return Id && Id->Level == IdRead::WorkItem;
}

bool keepStridedLoopsScalar(Function &F, FunctionAnalysisManager &Analyses) {
  bool Changed = false;
  for (Loop *L : Analyses.getResult<LoopAnalysis>(F).getLoopsInPreorder()) {
    if (!L->isInnermost() || hasVectorizeTransformation(L) != TM_Unspecified)
      continue;
    const SCEV *Count = Analyses.getResult<ScalarEvolutionAnalysis>(F).getBackedgeTakenCount(L);
    if (isa<SCEVCouldNotCompute>(Count) || !SCEVExprContains(Count, isDivision) ||
        !SCEVExprContains(Count, isThreadIndex))
      continue;
    addStringMetadataToLoop(L, "llvm.loop.isvectorized", 1);
    OptimizationRemarkEmitter(&F, nullptr).emit([&] {
      return OptimizationRemark(RemarkPass, "StridedLoop", L->getStartLoc(), L->getHeader())
             << "StridedLoop in " << ore::NV("Function", &F);
    });
    Changed = true;
  }
  return Changed;
}

} // namespace gridfold
