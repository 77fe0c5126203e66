#include "gridfold/Variants/Measure.h"

#include "LoopCensus.h"
#include "gridfold/AMDGPU/CodeObject.h"
#include "gridfold/Compat/BackEnd.h"
#include "gridfold/Compat/LLVM.h"
#include "gridfold/Support/Error.h"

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

uint64_t weigh(const Frequencies &Runs, const LoopCensus &Census, unsigned ForScratch) {
  double Total = 0;
  for (const auto &[Name, Entered] : Runs.OfFunction)
    for (const LoopCensus::Count &C : Census.countsOf(Name))
      if (C.Block != LoopCensus::Cold && !Runs.Skipped.contains(C.Block))
        Total += (C.Instructions + (ForScratch - 1) * C.ScratchAccesses) *
                 compat::lookupOr(Runs.OfLoop, C.Loop, Entered);
  // JSON keeps integers exact up to here.
  constexpr double Largest = 0x1p53;
  return static_cast<uint64_t>(std::clamp(Total, 1.0, Largest));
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
  // For each request: its launch, the shortened one, that with null pointers, and the enlarged
  // ones.
  std::vector<std::vector<Frequencies>> AllRuns;
  for (const MeasureRequest &Request : Requests) {
    Function *Kernel = M.getFunction(Request.Kernel);
    if (!Kernel || Kernel->isDeclaration())
      return makeError("kernel '" + Request.Kernel + "' was optimised away");

    Sums.push_back(Watch ? Watch->sumsOf(*Kernel) : std::vector<unsigned>());
    std::vector<Frequencies> &Runs = AllRuns.emplace_back();
    Runs.push_back(estimateFrequencies(*Kernel, Request.Launch, Census));
    // What the first work-item of this one example skips, others may well run.
    Runs.front().Skipped.clear();
    for (const bool PassesNull : {false, true})
      Runs.push_back(estimateFrequencies(*Kernel, Request.Launch.shortened(PassesNull), Census));
    for (const ExampleLaunch &Large : Request.Launch.enlarged(*Kernel))
      Runs.push_back(Runs.front().OfLoop.empty() ? Runs.front()
                                                 : estimateFrequencies(*Kernel, Large, Census));
  }

  auto Kernels = emitAndRead(M, Machine, Census, Watch ? &*Watch : nullptr, Object);
  if (!Kernels)
    return Kernels.takeError();
  StringMap<const KernelFigures *> ByName;
  for (const KernelFigures &K : *Kernels)
    ByName[K.Name] = &K;
  std::vector<Measurement> Result;
  for (const auto &[Request, Runs, Labels] : zip_equal(Requests, AllRuns, Sums)) {
    const Frequencies &Run = Runs.front();
    const KernelFigures *K = ByName.lookup(Request.Kernel);
    if (!K)
      return makeError("the back end did not emit kernel '" + Request.Kernel + "'");
    KernelFigures Figures = atBlockSize(*K, volume(Request.Launch.Shape));
    Figures.WeightedInstructions = weigh(Run, Census, 1);
    Figures.Cost = weigh(Run, Census, ScratchCost);
    Figures.ShortCost = weigh(Runs[1], Census, ScratchCost);
    Figures.NullCost = weigh(Runs[2], Census, ScratchCost);
    for (const Frequencies &Large : drop_begin(Runs, 3))
      Figures.LargeCosts.push_back(weigh(Large, Census, ScratchCost));
    // A clang that is linked statically cannot count the instructions in the object.
    if (!compat::hasDisassembler())
      Figures.Instructions = countOnce(Run, Census);
    RegisterCounts Most = K->HasDynamicStack ? Census.MostRegisters : RegisterCounts();
    for (const std::string &Name : make_first_range(Run.OfFunction))
      raiseTo(Census.registersOf(Name), Most);
    Result.push_back({std::move(Figures), Most, Watch ? Watch->seen(Labels) : ""});
  }
  return Result;
}

} // namespace gridfold
