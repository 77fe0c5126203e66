/// \file
/// Runs a group's work-items one after another, each until it has to wait for others.

#include "IrEngine.h"
#include "gridfold/Launch/LaunchBounds.h"

// Boost's fiber class unwinds a stack that is dropped, which generated code cannot do.
#include <boost/context/detail/fcontext.hpp>

using namespace llvm;
namespace context = boost::context::detail;

namespace gridfold {
namespace {

struct WorkItem {
  enum Kind : uint8_t { Ready, AtWaveOperation, AtBarrier, Done };
  Kind State = Ready;
  context::fcontext_t Resume = nullptr;
  Registers Saved{};
  /// The calls that it is in, from the outermost, and then the operation at which it waits.
  SmallVector<uint32_t, 4> Sites;
  WaveOperation Operation = WaveOperation::Barrier;
  uint32_t Value = 0;
  uint32_t FromLane = 0;
  uint64_t Answer = 0;
};

struct Scheduler {
  IrEngine &M = IrEngine::get();
  const LoadedKernel *Kernel = nullptr;
  std::vector<WorkItem> Items;
  WorkItem *Running = nullptr;
  context::fcontext_t Return = nullptr;
};

Scheduler &scheduler() {
  static auto *const Only = new Scheduler;
  return *Only;
}

context::fcontext_t onStack(size_t Index, void (*Start)(context::transfer_t)) {
  // Stacks that start at the same offset in a page would compete for a few cache sets.
  const size_t Skew = Index % 64 * 192;
  return context::make_fcontext(IrEngine::get().Stacks.data() + (Index + 1) * StackSize - Skew,
                                StackSize / 2, Start);
}

void wait(WorkItem::Kind State) {
  Scheduler &S = scheduler();
  S.Running->State = State;
  S.Running->Saved = S.M.Now;
  S.Return = context::jump_fcontext(S.Return, nullptr).fctx;
}

void startWorkItem(context::transfer_t From) {
  Scheduler &S = scheduler();
  S.Return = From.fctx;
  S.Kernel->Entry(S.M.Now.Item[0], S.M.Now.Item[0] + 1);
  S.M.Watch->end(S.M.Now.Last, S.M.thread());
  wait(WorkItem::Done);
}

/// Lanes that are behind go first, so that those which a branch parted meet again after it.
bool answerEarliestOperation(MutableArrayRef<WorkItem> Wave) {
  const WorkItem *Earliest = nullptr;
  for (const WorkItem &Lane : Wave)
    if (Lane.State == WorkItem::AtWaveOperation && (!Earliest || Lane.Sites < Earliest->Sites))
      Earliest = &Lane;
  if (!Earliest)
    return false;
  scheduler().M.Watch->meetInWave();
  uint64_t Active = 0;
  uint64_t Ballot = 0;
  for (const auto &[Index, Lane] : enumerate(Wave)) {
    const bool IsHere = Lane.State == WorkItem::AtWaveOperation && Lane.Sites == Earliest->Sites;
    Active |= uint64_t{IsHere} << Index;
    Ballot |= uint64_t{IsHere && Lane.Value != 0} << Index;
  }
  for (const auto &[Index, Lane] : enumerate(Wave)) {
    if ((Active >> Index & 1) == 0)
      continue;
    const uint32_t From = Lane.Operation == WaveOperation::FirstLane
                              ? countr_zero(Active)
                              : Lane.FromLane % scheduler().Kernel->WaveSize;
    if (Lane.Operation == WaveOperation::Ballot)
      Lane.Answer = Ballot;
    else
      Lane.Answer = (Active >> From & 1) != 0 ? Wave[From].Value : 0;
    Lane.State = WorkItem::Ready;
  }
  return true;
}

void runWave(MutableArrayRef<WorkItem> Wave, bool Reversed) {
  Scheduler &S = scheduler();
  do {
    for (size_t Step = 0; Step < Wave.size(); ++Step) {
      WorkItem &Lane = Wave[Reversed ? Wave.size() - 1 - Step : Step];
      if (Lane.State != WorkItem::Ready)
        continue;
      S.Running = &Lane;
      S.M.Now = Lane.Saved;
      Lane.Resume = context::jump_fcontext(Lane.Resume, nullptr).fctx;
    }
  } while (answerEarliestOperation(Wave));
}

void runWithStacks(const Dim3<uint32_t> &Size, bool Reversed) {
  Scheduler &S = scheduler();
  const uint32_t WaveSize = S.Kernel->WaveSize;
  assert(volume(Size) <= MaxFlatSize &&
         "there is one stack for each work-item of the largest block");
  S.Items.assign(volume(Size), {});
  for (uint32_t Index = 0; Index < S.Items.size(); ++Index) {
    S.Items[Index].Resume = onStack(Index, startWorkItem);
    S.Items[Index].Saved = {{Index % Size[0], Index / Size[0] % Size[1], Index / Size[0] / Size[1]},
                            Index % WaveSize,
                            S.Kernel->Denied};
  }
  const size_t Waves = divideCeil(S.Items.size(), WaveSize);
  const bool LastFirst = Reversed || S.M.Launch->Checks.SwapsWaves;
  // A barrier opens when every work-item has reached one or has ended.
  for (bool IsWaiting = true; std::exchange(IsWaiting, false);) {
    for (size_t Step = 0; Step < Waves; ++Step) {
      const size_t First = (LastFirst ? Waves - 1 - Step : Step) * WaveSize;
      runWave(MutableArrayRef(S.Items).drop_front(First).take_front(WaveSize), Reversed);
    }
    S.M.Watch->openBarrier();
    for (WorkItem &Item : S.Items) {
      if (Item.State == WorkItem::AtBarrier) {
        Item.State = WorkItem::Ready;
        IsWaiting = true;
      }
    }
  }
}

void runInRows(const Dim3<uint32_t> &Size, bool Reversed) {
  Scheduler &S = scheduler();
  Reversed |= S.M.Launch->Checks.SwapsWaves;
  const uint32_t Rows = Size[1] * Size[2];
  for (uint32_t Step = 0; Step < Rows; ++Step) {
    const uint32_t Row = Reversed ? Rows - 1 - Step : Step;
    S.M.Now = {{0, Row % Size[1], Row / Size[1]}, 0, S.Kernel->Denied};
    if (!Reversed)
      S.Kernel->Entry(0, Size[0]);
    for (uint32_t X = Size[0]; Reversed && X != 0; --X)
      S.Kernel->Entry(X - 1, X);
  }
}

void runAllGroups() {
  Scheduler &S = scheduler();
  const Dispatch &Launch = *S.M.Launch;
  const GroupSample Sample(Launch);
  currentRun().WasSampled = Sample.isPartial();
  for (uint64_t Step = 0; Step < Sample.size(); ++Step) {
    const std::optional<GroupSample::Group> Next = Sample.at(Step);
    if (!Next)
      continue;
    const auto [Id, Size] = *Next;
    S.M.Group = Id;
    S.M.GroupSize = Size;
    S.M.Watch->begin(*Next, Step, Sample.size());
    S.M.FollowsLds = S.M.Watch->FollowsLds ? 1 : 0;
    for (unsigned D = 0; D < NumDims; ++D) {
      S.M.Cluster[D] = Id[D] / std::max(Launch.Cluster[D], 1U);
      S.M.GroupInCluster[D] = Id[D] % std::max(Launch.Cluster[D], 1U);
    }
    (S.Kernel->Synchronizes ? runWithStacks : runInRows)(Size, Launch.Reversed);
  }
}

} // namespace

void groupBarrier() {
  IrEngine &M = scheduler().M;
  M.Watch->arrive(std::exchange(M.Now.Last, nullptr), M.thread());
  wait(WorkItem::AtBarrier);
}

void enterCall(uint32_t Site) { scheduler().Running->Sites.push_back(Site); }
void leaveCall() { scheduler().Running->Sites.pop_back(); }

uint64_t waveOperation(uint32_t Site, uint32_t Operation, uint32_t Value, uint32_t FromLane) {
  WorkItem &Lane = *scheduler().Running;
  Lane.Sites.push_back(Site);
  Lane.Operation = static_cast<WaveOperation>(Operation);
  Lane.Value = Value;
  Lane.FromLane = FromLane;
  wait(WorkItem::AtWaveOperation);
  Lane.Sites.pop_back();
  return Lane.Answer;
}

void runGroups(const LoadedKernel &Kernel) {
  scheduler().Kernel = &Kernel;
  if (Kernel.Synchronizes)
    return runAllGroups();
  scheduler().Items.assign(1, {});
  scheduler().Running = scheduler().Items.data();
  // Even these need a stack with 32-bit addresses.
  context::jump_fcontext(onStack(0,
                                 [](context::transfer_t From) {
                                   runAllGroups();
                                   context::jump_fcontext(From.fctx, nullptr);
                                 }),
                         nullptr);
}

} // namespace gridfold
