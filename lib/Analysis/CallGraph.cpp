#include "gridfold/Analysis/CallGraph.h"

#include "gridfold/AMDGPU/InputRules.h"
#include "gridfold/Compat/LLVM.h"

#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace gridfold {

static PointerFlow::CallTargets targetsOf(const CallBase &Call, const PointerFlow &Flow) {
  if (Call.isInlineAsm())
    return {};
  const Intrinsic::ID ID = Call.getIntrinsicID();
  if (ID == Intrinsic::not_intrinsic)
    return Flow.targetsOf(Call);
  return {{}, callsThroughOperand(ID) || (isTrap(ID) && Call.hasFnAttr("trap-func-name"))};
}

CallGraph::CallGraph(const DeviceModule &M) : M(M), Flow(M) {
  Nodes.reserve(M.ir().size());
  for (const Function &F : M.ir()) {
    if (F.getIntrinsicID() != Intrinsic::not_intrinsic)
      continue;
    Nodes[&F] = Functions.size();
    Functions.push_back(&F);
  }

  std::vector<Edge> List;
  auto Connect = [&](NodeId From, NodeId To, const CallBase *Site) {
    List.push_back({From, To});
    Sites.push_back(Site);
  };
  for (NodeId N : functionNodes()) {
    const Function &F = *Functions[N];
    if (!isEntry(F) && (F.isDeclaration() || Flow.escapeOf(F)))
      Connect(UnknownCaller, N, nullptr);
    for (const Instruction &I : instructions(F)) {
      const auto *Call = dyn_cast<CallBase>(&I);
      if (!Call)
        continue;
      const PointerFlow::CallTargets Targets = targetsOf(*Call, Flow);
      for (const Function *Callee : Targets.Listed)
        Connect(N, compat::lookupOr(Nodes, Callee, UnknownCallee), Call);
      if (Targets.MayCallUnknown)
        Connect(N, UnknownCallee, Call);
    }
  }
  Edges = Graph(Functions.size(), std::move(List));
}

std::vector<bool> CallGraph::reachable(ArrayRef<NodeId> Roots, Direction D) const {
  std::vector<bool> Reached(Edges.size());
  SmallVector<NodeId> Pending(Roots);
  while (!Pending.empty()) {
    const NodeId N = Pending.pop_back_val();
    if (Reached[N])
      continue;
    Reached[N] = true;
    for (EdgeId E : Edges.leaving(N, D))
      Pending.push_back(Edges.head(E, D));
  }
  return Reached;
}

} // namespace gridfold
