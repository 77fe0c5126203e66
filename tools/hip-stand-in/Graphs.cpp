/// \file
/// Graphs. Their nodes run one at a time, so a kernel's node is judged like any other launch.

#include "Runtime.h"
#include "gridfold/Launch/Widening.h"

using namespace llvm;
using namespace gridfold;

namespace {

struct MemsetParameters {
  char *To;
  unsigned ElementSize;
  size_t Height, Pitch;
  unsigned Value;
  size_t Width;

  hipError_t operator()() const {
    for (size_t Row = 0; Row < std::max<size_t>(Height, 1); ++Row)
      for (size_t Column = 0; Column < Width; ++Column)
        std::memcpy(To + Row * Pitch + Column * ElementSize, &Value, ElementSize);
    return hipSuccess;
  }
};

struct HostParameters {
  void (*Function)(void *);
  void *Data;
  hipError_t operator()() const { return Function(Data), hipSuccess; }
};

/// Null if its dependencies form a cycle.
std::unique_ptr<Graph> inOrder(const Graph &From) {
  auto Copy = std::make_unique<Graph>();
  DenseMap<const Node *, const Node *> Copies;
  for (size_t Before = SIZE_MAX; std::exchange(Before, Copy->size()) != Copy->size();) {
    for (const Node &N : From) {
      if (Copies.contains(&N) || !all_of(N.After, [&](auto *A) { return Copies.contains(A); }))
        continue;
      Node &Own = Copy->emplace_back(N);
      Own.Origin = &N;
      for (const Node *&Earlier : Own.After)
        Earlier = Copies[Earlier];
      Copies[&N] = &Own;
    }
  }
  return Copy->size() == From.size() ? std::move(Copy) : nullptr;
}

hipError_t run(const Node &N) {
  return !N.IsEnabled ? hipSuccess : N.Launch ? N.Launch->run() : N.Work ? N.Work() : hipSuccess;
}

/// Its node keeps the graph as it is now.
Node nodeFor(const Graph &Whole) {
  return {Node::Child, [Steps = std::shared_ptr(inOrder(Whole))] {
            if (!Steps)
              return hipErrorInvalidValue;
            for (const Node &N : *Steps)
              if (const hipError_t Status = run(N); Status != hipSuccess)
                return Status;
            return hipSuccess;
          }};
}

hipError_t add(Node **Added, Graph *To, const Node *const *After, size_t Count, Node New) {
  const auto State = runtime();
  if (!Added || !To || (Count != 0 && !After))
    return require(false);
  New.After.assign(After, After + Count);
  return answer(Added, &To->emplace_back(std::move(New)));
}

Node *copyOf(const Node *Origin, Graph *In) {
  if (!In)
    return nullptr;
  const auto Found = find_if(*In, [&](const Node &N) { return N.Origin == Origin; });
  return Found == In->end() ? nullptr : &*Found;
}

} // namespace

std::shared_ptr<KeptLaunch> KeptLaunch::of(const hipKernelNodeParams &Given) {
  const auto State = runtime();
  const Symbol *Kernel = State->kernel(Given.Handle);
  if (!Kernel)
    return nullptr;
  auto Kept = std::make_shared<KeptLaunch>(KeptLaunch{Given});
  const std::optional<std::vector<size_t>> Sizes = Kernel->Unit->argumentSizes(Kernel->Name);
  if (State->Judge && (!Sizes || (!Sizes->empty() && !Given.Arguments)))
    State->Judge->giveUp("the arguments of a kernel in a graph are not known one by one");
  for (const auto &[Index, Size] : enumerate(Sizes.value_or(std::vector<size_t>())))
    if (Given.Arguments)
      Kept->Bytes.emplace_back(static_cast<const char *>(Given.Arguments[Index]), Size);
  const size_t Before = isWideName(Kernel->Name) ? Widening::AskedWords : 0;
  Kept->Addresses.assign(Given.Arguments - Before, Given.Arguments);
  for (std::string &Each : Kept->Bytes)
    Kept->Addresses.push_back(Each.data());
  Kept->Parameters.Arguments = Kept->Addresses.data() + Before;
  return Kept;
}

hipError_t KeptLaunch::run() const {
  const hipLaunchConfig_t Launch{Parameters.Grid, Parameters.Block, Parameters.SharedBytes,
                                 nullptr};
  return launchNow(Launch, Parameters.Handle, Parameters.Arguments);
}

hipError_t gridfold::enqueue(hipStream_t Stream, Node Work) {
  const auto State = runtime();
  const auto Capture = State->Capturing.find(Stream);
  if (Capture == State->Capturing.end())
    return setLastError(isStream(Stream) ? run(Work) : hipErrorContextIsDestroyed);
  if (!Capture->second->empty())
    Work.After = {&Capture->second->back()};
  Capture->second->push_back(std::move(Work));
  return require(true);
}

// NOLINTBEGIN(readability-identifier-naming): these are HIP's names.
extern "C" {

hipError_t hipMemcpy(void *To, const void *From, size_t Bytes);

hipError_t hipGraphCreate(Graph **New) { return answer(New, New ? new Graph : nullptr); }
hipError_t hipGraphDestroy(Graph *Old) { return require(std::unique_ptr<Graph>(Old) != nullptr); }
GRIDFOLD_ALSO(hipGraphDestroy) hipGraphExecDestroy;

hipError_t hipGraphInstantiate(Graph **Copy, const Graph *From) {
  std::unique_ptr<Graph> Ordered = From && Copy ? inOrder(*From) : nullptr;
  return Ordered ? answer(Copy, Ordered.release()) : require(false);
}
GRIDFOLD_ALSO(hipGraphInstantiate) hipGraphInstantiateWithFlags, hipGraphClone;
hipError_t hipGraphUpload(const Graph *Steps) { return require(Steps != nullptr); }

hipError_t hipGraphLaunch(const Graph *Steps, hipStream_t Stream) {
  return Steps ? enqueue(Stream, nodeFor(*Steps)) : require(false);
}
hipError_t hipGraphLaunch_spt(const Graph *Steps, hipStream_t Stream) {
  return hipGraphLaunch(Steps, perThread(Stream));
}

/// The nodes go on being known by those from which they were instantiated.
hipError_t hipGraphExecUpdate(Graph *Steps, const Graph *From, const Node **Culprit, int *Result) {
  enum : uint8_t { Updated, TopologyChanged = 2, TypeChanged };
  const std::unique_ptr<Graph> New = From ? inOrder(*From) : nullptr;
  if (!Steps || !New || !Culprit || !Result)
    return require(false);
  *Culprit = nullptr;
  *Result = New->size() == Steps->size() ? Updated : TopologyChanged;
  for (const auto &[Old, Own] : zip(*Steps, *New))
    if (*Result == Updated && (Old.Is != Own.Is || Old.After.size() != Own.After.size()))
      std::tie(*Result, *Culprit) =
          std::pair(Old.Is != Own.Is ? TypeChanged : TopologyChanged, Own.Origin);
  if (*Result != Updated)
    return setLastError(hipErrorGraphExecUpdateFailure);
  for (auto [Old, Own] : zip(*Steps, *New))
    std::tie(Old.Work, Old.Launch) = std::tie(Own.Work, Own.Launch);
  return require(true);
}

hipError_t hipGraphAddKernelNode(Node **Added, Graph *To, const Node *const *After, size_t Count,
                                 const hipKernelNodeParams *Given) {
  const std::shared_ptr<KeptLaunch> Launch = Given ? KeptLaunch::of(*Given) : nullptr;
  return Launch ? add(Added, To, After, Count, {Node::Kernel, {}, Launch})
                : require(false, Given ? hipErrorInvalidDeviceFunction : hipErrorInvalidValue);
}
hipError_t hipGraphAddMemcpyNode(Node **Added, Graph *To, const Node *const *After, size_t Count,
                                 const Copy3D *Given) {
  return Given ? add(Added, To, After, Count, {Node::Memcpy, [C = *Given] { return copy3D(C); }})
               : require(false);
}
hipError_t hipGraphAddMemcpyNode1D(Node **Added, Graph *To, const Node *const *After, size_t Count,
                                   void *Target, const void *Source, size_t Bytes) {
  return add(Added, To, After, Count,
             {Node::Memcpy, [=] { return hipMemcpy(Target, Source, Bytes); }});
}
hipError_t hipGraphAddMemsetNode(Node **Added, Graph *To, const Node *const *After, size_t Count,
                                 const MemsetParameters *Given) {
  return Given && is_contained({1U, 2U, 4U}, Given->ElementSize)
             ? add(Added, To, After, Count, {Node::Memset, *Given})
             : require(false);
}
hipError_t hipGraphAddHostNode(Node **Added, Graph *To, const Node *const *After, size_t Count,
                               const HostParameters *Given) {
  return Given ? add(Added, To, After, Count, {Node::Host, *Given}) : require(false);
}
hipError_t hipGraphAddChildGraphNode(Node **Added, Graph *To, const Node *const *After,
                                     size_t Count, const Graph *Child) {
  return Child ? add(Added, To, After, Count, nodeFor(*Child)) : require(false);
}
hipError_t hipGraphAddEmptyNode(Node **Added, Graph *To, const Node *const *After, size_t Count) {
  return add(Added, To, After, Count, {Node::Empty});
}

hipError_t hipGraphAddDependencies(const Graph *In, const Node *const *From, Node *const *To,
                                   size_t Count) {
  for (size_t Edge = 0; In && From && To && Edge < Count; ++Edge)
    To[Edge]->After.push_back(From[Edge]);
  return require(In && (Count == 0 || (From && To)));
}

hipError_t hipGraphGetNodes(Graph *In, Node **Nodes, size_t *Count) {
  if (!In || !Count)
    return require(false);
  auto Next = In->begin();
  for (Node *&Each : MutableArrayRef(Nodes, Nodes ? *Count : 0))
    Each = Next == In->end() ? nullptr : &*Next++;
  return answer(Count, Nodes ? std::min(*Count, In->size()) : In->size());
}
hipError_t hipGraphNodeGetType(const Node *N, int *Type) {
  return N ? answer(Type, N->Is) : require(false);
}
hipError_t hipGraphNodeFindInClone(Node **Found, const Node *Origin, Graph *Clone) {
  Node *Copy = copyOf(Origin, Clone);
  return Copy ? answer(Found, Copy) : require(false);
}
hipError_t hipGraphNodeSetEnabled(Graph *Steps, const Node *Origin, unsigned IsEnabled) {
  Node *Copy = copyOf(Origin, Steps);
  return answer(Copy ? &Copy->IsEnabled : nullptr, IsEnabled != 0);
}

hipError_t hipGraphKernelNodeGetParams(const Node *N, hipKernelNodeParams *To) {
  return N && N->Launch ? answer(To, N->Launch->Parameters) : require(false);
}
hipError_t hipGraphKernelNodeSetParams(Node *N, const hipKernelNodeParams *Given) {
  const std::shared_ptr<KeptLaunch> Launch = Given ? KeptLaunch::of(*Given) : nullptr;
  return N && N->Launch && Launch ? answer(&N->Launch, Launch) : require(false);
}
hipError_t hipGraphExecKernelNodeSetParams(Graph *Steps, const Node *Origin,
                                           const hipKernelNodeParams *Given) {
  return hipGraphKernelNodeSetParams(copyOf(Origin, Steps), Given);
}
hipError_t hipGraphExecChildGraphNodeSetParams(Graph *Steps, const Node *Origin,
                                               const Graph *Child) {
  Node *Copy = copyOf(Origin, Steps);
  return Copy && Copy->Is == Node::Child && Child ? answer(&Copy->Work, nodeFor(*Child).Work)
                                                  : require(false);
}
}
// NOLINTEND(readability-identifier-naming)
