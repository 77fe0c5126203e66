#include "gridfold/Variants/Measure.h"

#include "LoopCensus.h"
#include "gridfold/AMDGPU/CodeObject.h"
#include "gridfold/Compat/BackEnd.h"
#include "gridfold/Compat/LLVM.h"
#include "gridfold/Support/Error.h"
#include "gridfold/Transform/Widen.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/CodeGen/MachineFunctionPass.h"
#include "llvm/CodeGen/Passes.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/LegacyPassManager.h"

using namespace llvm;

namespace gridfold {
namespace {

class Observer : public MachineFunctionPass {
public:
  explicit Observer(std::function<void(MachineFunction &)> Look)
      : MachineFunctionPass(ID), Look(std::move(Look)) {}
  StringRef getPassName() const override { return "gridfold observer"; }
  void getAnalysisUsage(AnalysisUsage &Usage) const override {
    Usage.setPreservesAll();
    MachineFunctionPass::getAnalysisUsage(Usage);
  }
  bool runOnMachineFunction(MachineFunction &MF) override { return Look(MF), false; }

private:
  static inline char ID = 0;
  std::function<void(MachineFunction &)> Look;
};

/// Holds back each pass until the next comes. The last one frees the machine code, so the census
/// goes just before it.
struct WatchedPassManager : legacy::PassManager {
  explicit WatchedPassManager(FusionWatch *Watch) : Watch(Watch) {}
  void add(Pass *P) override {
    Pass *Previous = std::exchange(Last, P);
    if (!Previous)
      return;
    const bool EndsSelection = Previous->getPassID() == &FinalizeISelID;
    legacy::PassManager::add(Previous);
    if (Watch && EndsSelection)
      legacy::PassManager::add(new Observer([this](MachineFunction &MF) { Watch->look(MF); }));
  }
  void runWith(LoopCensus &Census, Module &M) {
    legacy::PassManager::add(new Observer([&](MachineFunction &MF) { Census.count(MF); }));
    add(nullptr);
    run(M);
  }
  FusionWatch *Watch;
  Pass *Last = nullptr;
};

/// For one request, how often each loop's body and each function runs.
struct Frequencies {
  DenseMap<LoopCensus::LoopId, double> OfLoop;
  SmallVector<std::pair<std::string, double>> OfFunction;
  /// The blocks that it certainly does not reach.
  DenseSet<LoopCensus::BlockId> Skipped;
  /// Those on the other path of a wide kernel.
  DenseSet<LoopCensus::BlockId> OffPath;
};

/// Callers before callees, except around a cycle.
SmallVector<Function *> callOrder(Function &Kernel) {
  SmallVector<Function *> Order;
  SmallPtrSet<Function *, 8> Seen{&Kernel};
  SmallVector<std::pair<Function *, inst_iterator>> Stack{{&Kernel, inst_begin(Kernel)}};
  while (!Stack.empty()) {
    auto &[F, Next] = Stack.back();
    if (Next == inst_end(F)) {
      Order.push_back(Stack.pop_back_val().first);
      continue;
    }
    const auto *Call = dyn_cast<CallBase>(&*Next++);
    Function *Callee = Call ? Call->getCalledFunction() : nullptr;
    if (Callee && !Callee->isDeclaration() && Seen.insert(Callee).second)
      Stack.emplace_back(Callee, inst_begin(Callee));
  }
  std::ranges::reverse(Order);
  return Order;
}

bool talksToHost(const Function *F) {
  return F && any_of(ArrayRef<StringRef>{"__ockl_hostcall", "__ockl_printf", "__ockl_fprintf"},
                     [&](StringRef Prefix) { return F->getName().starts_with(Prefix); });
}

/// The loops of printf and assert seldom run, but they nest so deeply that the least difference in
/// their guessed trip counts would outweigh the kernel's own work.
bool isPartOfPrinting(const Loop &L, const DominatorTree &Dominators) {
  return talksToHost(L.getHeader()->getParent()) || any_of(L.blocks(), [&](const BasicBlock *B) {
           return L.getLoopLatch() && Dominators.dominates(B, L.getLoopLatch()) &&
                  any_of(*B, [](const Instruction &I) {
                    return isa<CallBase>(I) && talksToHost(cast<CallBase>(I).getCalledFunction());
                  });
         });
}

Frequencies estimateFrequencies(Function &Kernel, ExampleLaunch Launch, LoopCensus &Census) {
  const DeviceModule M(*Kernel.getParent());
  Frequencies Result;
  DenseMap<const Function *, double> Calls{{&Kernel, 1}};
  for (Function *F : callOrder(Kernel)) {
    const double Entered = Calls.lookup(F);
    Result.OfFunction.emplace_back(LoopCensus::nameOf(*F), Entered);
    const DominatorTree Dominators(*F);
    const LoopInfo Loops(Dominators);
    Census.numberLoops(*F, Loops);
    std::vector<const BasicBlock *> Unreached;
    const auto Trips = estimateTripCounts(*F, Loops, M, Launch, Unreached);
    for (const BasicBlock *Block : Unreached)
      Result.Skipped.insert(Census.idOf(Block));
    const auto Slow = slowBlocksOf(*F);
    for (const BasicBlock &Block : *F)
      if (Launch.IsRagged ? !Slow.contains(&Block) && Result.Skipped.contains(Census.idOf(&Block))
                          : Slow.contains(&Block))
        Result.OffPath.insert(Census.idOf(&Block));
    Launch.Facts.clear();
    Launch.Largest.reset();
    Launch.PassesNull = false;
    auto TimesIn = [&](const Loop *L) {
      return L ? Result.OfLoop.lookup(Census.loopOf(L->getHeader())) : Entered;
    };
    for (const Loop *L : Loops.getLoopsInPreorder()) {
      const double Times =
          TimesIn(L->getParentLoop()) * (isPartOfPrinting(*L, Dominators) ? 1 : Trips.lookup(L));
      Result.OfLoop[Census.loopOf(L->getHeader())] = Times;
    }
    for (const Instruction &I : instructions(F))
      if (const auto *Call = dyn_cast<CallBase>(&I))
        Calls[Call->getCalledFunction()] += TimesIn(Loops.getLoopFor(I.getParent()));
  }
  return Result;
}

Expected<std::vector<KernelFigures>> emitAndRead(Module &M, TargetMachine &Machine,
                                                 LoopCensus &Census, FusionWatch *Watch,
                                                 SmallString<0> &Object) {
  raw_svector_ostream OS(Object);
  WatchedPassManager Passes(Watch);
  Passes.add(new TargetLibraryInfoWrapperPass(compat::tripleOf(M)));
  if (Machine.addPassesToEmitFile(Passes, OS, nullptr, CodeGenFileType::ObjectFile))
    return makeError("the back end cannot write an object");
  Passes.runWith(Census, M);
  return readOwnCodeObject({Object, "trial"});
}

enum : uint8_t { UsualRun, ShortRun, NullRun, IdleRun, FirstLarge };

std::vector<Frequencies> estimateRuns(Function &Kernel, const ExampleLaunch &Usual, bool IsRagged,
                                      LoopCensus &Census) {
  std::vector<ExampleLaunch> Launches(FirstLarge, Usual.shortened());
  Launches[UsualRun] = Usual;
  Launches[NullRun].PassesNull = true;
  Launches[IdleRun].WorkItem = ExampleLaunch::Last;
  append_range(Launches, Usual.enlarged(Kernel));
  std::vector<Frequencies> Runs;
  for (ExampleLaunch &Launch : Launches) {
    Launch.IsRagged = IsRagged;
    // Without loops, a large run adds nothing to the usual one.
    const bool IsUsual = Runs.size() >= FirstLarge && Runs.front().OfLoop.empty();
    Runs.push_back(IsUsual ? Runs.front() : estimateFrequencies(Kernel, Launch, Census));
    // What the first work-item of this one example skips, others may well run.
    Runs.front().Skipped = Runs.front().OffPath;
  }
  return Runs;
}

double sumOver(const Frequencies &Runs, const LoopCensus &Census,
               function_ref<unsigned(const LoopCensus::Count &)> Weight) {
  double Total = 0;
  for (const auto &[Name, Entered] : Runs.OfFunction)
    for (const LoopCensus::Count &C : Census.countsOf(Name))
      if (C.Block != LoopCensus::Cold && !Runs.Skipped.contains(C.Block))
        Total += Weight(C) * compat::lookupOr(Runs.OfLoop, C.Loop, Entered);
  return Total;
}

uint64_t countOnce(const Frequencies &Runs, const LoopCensus &Census) {
  uint64_t Total = 0;
  for (const std::string &Name : make_first_range(Runs.OfFunction))
    for (const LoopCensus::Count &C : Census.countsOf(Name))
      Total += C.Instructions;
  return Total;
}

} // namespace

std::unique_ptr<TargetMachine> createTargetMachine(const Module &M, CodeGenOptLevel Level) {
  return compat::createMachine(amdgcnTarget(), compat::tripleOf(M),
                               StringRef(targetOf(M)).split(':').first, "", Level);
}

Expected<std::vector<KernelFigures>> compileKernels(Module &M, TargetMachine &Machine) {
  LoopCensus Unused;
  SmallString<0> Object;
  return emitAndRead(M, Machine, Unused, nullptr, Object);
}

Expected<std::vector<Measurement>> measureKernels(Module &M, TargetMachine &Machine,
                                                  ArrayRef<MeasureRequest> Requests,
                                                  bool WatchesFusions, SmallString<0> &Object) {
  std::optional<FusionWatch> Watch;
  if (WatchesFusions)
    Watch.emplace(M, compat::fusesFreely(Machine));
  std::vector<std::vector<unsigned>> Sums;
  LoopCensus Census;
  struct Estimates {
    Widening Wide;
    std::vector<Frequencies> Fast;
    std::vector<Frequencies> Slow = {};
    std::optional<Frequencies> Laziest = {};
  };
  std::vector<Estimates> AllRuns;
  for (const MeasureRequest &Request : Requests) {
    Function *Kernel = M.getFunction(Request.Kernel);
    if (!Kernel || Kernel->isDeclaration())
      return makeError("kernel '" + Request.Kernel + "' was optimised away");

    Sums.push_back(Watch ? Watch->sumsOf(*Kernel) : std::vector<unsigned>());
    const Widening Wide = wideningOf(*Kernel);
    const ExampleLaunch Launch = Wide.Factor == 0 ? Request.Launch : Request.Launch.widened(Wide);
    AllRuns.push_back({Wide, estimateRuns(*Kernel, Launch, /*IsRagged=*/false, Census)});
    if (Launch.IsForWide && Wide.Factor == 0) {
      ExampleLaunch Large = Launch.enlarged(*Kernel).front();
      Large.WorkItem = ExampleLaunch::Laziest;
      AllRuns.back().Laziest = estimateFrequencies(*Kernel, Large, Census);
    }
    if (!AllRuns.back().Fast.front().OffPath.empty())
      AllRuns.back().Slow = estimateRuns(*Kernel, Launch, /*IsRagged=*/true, Census);
  }

  auto Kernels = emitAndRead(M, Machine, Census, Watch ? &*Watch : nullptr, Object);
  if (!Kernels)
    return Kernels.takeError();
  StringMap<const KernelFigures *> ByName;
  for (const KernelFigures &K : *Kernels)
    ByName[K.Name] = &K;
  std::vector<Measurement> Result;
  for (const auto &[Request, Runs, Labels] : zip_equal(Requests, AllRuns, Sums)) {
    const Frequencies &Run = Runs.Fast.front();
    const KernelFigures *K = ByName.lookup(Request.Kernel);
    if (!K)
      return makeError("the back end did not emit kernel '" + Request.Kernel + "'");
    const bool IsWide = Runs.Wide.Factor != 0;
    const auto Waves = static_cast<double>(IsWide ? Runs.Wide.wavesReplaced(K->WaveSize) : 1);
    const auto Weigh = [&](const Frequencies &Own, unsigned ForScratch = ScratchCost) {
      const double Total = sumOver(Own, Census, [&](const LoopCensus::Count &C) {
        return C.Instructions + (ForScratch - 1) * C.ScratchAccesses;
      });
      // JSON keeps integers exact up to here.
      constexpr double Largest = 0x1p53;
      return static_cast<uint64_t>(
          std::clamp(IsWide ? std::ceil(Total / Waves) : Total, 1.0, Largest));
    };
    KernelFigures Figures =
        atBlockSize(*K, IsWide ? Runs.Wide.Threads : volume(Request.Launch.Shape));
    // A clang that is linked statically cannot count the instructions in the object.
    if (!compat::hasDisassembler())
      Figures.Instructions = countOnce(Run, Census);
    RegisterCounts Most = K->HasDynamicStack ? Census.MostRegisters : RegisterCounts();
    for (const std::string &Name : make_first_range(Run.OfFunction))
      raiseTo(Census.registersOf(Name), Most);
    // A wide wave with nothing to do leaves through the slow path, if there can be such a wave.
    const bool MayIdle =
        !Runs.Slow.empty() && Weigh(Runs.Slow[IdleRun]) < Weigh(Runs.Slow[ShortRun]);
    const uint64_t IdleOfWide = MayIdle ? Weigh(Runs.Slow[IdleRun]) : 0;
    const auto Weighed = [&](ArrayRef<Frequencies> All) {
      KernelFigures Own = Figures;
      Own.WeightedInstructions = Weigh(All[UsualRun], 1);
      Own.Cost = Weigh(All[UsualRun]);
      Own.ShortCost = Weigh(All[ShortRun]);
      Own.NullCost = Weigh(All[NullRun]);
      Own.IdleCost = IsWide ? IdleOfWide : Weigh(All[IdleRun]);
      for (const Frequencies &Large : All.drop_front(FirstLarge))
        Own.LargeCosts.push_back(Weigh(Large));
      return Own;
    };
    Result.push_back({Weighed(Runs.Fast), Most, Watch ? Watch->seen(Labels) : "",
                      sumOver(Run, Census, std::mem_fn(&LoopCensus::Count::GlobalAccesses)) / Waves,
                      Runs.Slow.empty() ? std::nullopt : std::optional(Weighed(Runs.Slow)),
                      Runs.Laziest ? Weigh(*Runs.Laziest) : 0});
  }
  return Result;
}

} // namespace gridfold
