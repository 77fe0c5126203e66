#include "gridfold/Variants/TripCounts.h"

#include "gridfold/Analysis/LaunchValues.h"
#include "gridfold/Compat/LLVM.h"
#include "gridfold/Launch/GuardKind.h"
#include "gridfold/Transform/MoveToHost.h"
#include "gridfold/Transform/Veil.h"
#include "gridfold/Transform/Widen.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/Analysis/TargetFolder.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IntrinsicsAMDGPU.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace gridfold {
namespace {

constexpr uint32_t TypicalBlockSize = 256;
constexpr uint32_t TypicalGroups = 64;
/// Iterations that are stepped through before the rest is extrapolated.
constexpr unsigned SimulatedTrips = 40;
constexpr unsigned MaxDepth = 24;

/// A value that is missing or null is unknown.
using Values = DenseMap<const Value *, Constant *>;

/// The loop ends when Condition has the value When.
struct Exit {
  Value *Condition;
  bool When;
};

using Blocks = SmallPtrSet<const BasicBlock *, 8>;

/// It leaves out those from a fast path to the \p Slow one.
SmallVector<Exit> exitsOf(const Loop &L, const Blocks &Slow) {
  SmallVector<BasicBlock *> Exiting;
  L.getExitingBlocks(Exiting);
  SmallVector<Exit> Exits;
  for (BasicBlock *Block : Exiting)
    if (Value *Condition = compat::branchCondition(*Block->getTerminator());
        Condition && (Slow.contains(Block) || none_of(successors(Block), [&](BasicBlock *To) {
                        return Slow.contains(To);
                      })))
      Exits.push_back({Condition, !L.contains(Block->getTerminator()->getSuccessor(0))});
  for (size_t Next = 0; Next < std::min<size_t>(Exits.size(), MaxDepth); ++Next) {
    const auto [Condition, When] = Exits[Next];
    Value *A = nullptr;
    Value *B = nullptr;
    if (When ? match(Condition, m_LogicalOr(m_Value(A), m_Value(B)))
             : match(Condition, m_LogicalAnd(m_Value(A), m_Value(B))))
      Exits.append({{A, When}, {B, When}});
    if (const auto *Test = dyn_cast<ICmpInst>(Condition);
        Test && Test->isEquality() && match(Test->getOperand(1), m_Zero()) &&
        match(Test->getOperand(0), m_Intrinsic<Intrinsic::amdgcn_ballot>(m_Value(A))))
      Exits.push_back({A, When != Test->isTrueWhenEqual()});
  }
  return Exits;
}

LaunchBounds boundsOf(const ExampleLaunch &Launch) {
  LaunchBounds Bounds{.Uniform = true, .Waves = {}, .Clusters = {ClusterDims::None, {}}};
  for (unsigned D = 0; D < NumDims; ++D) {
    Bounds.Shape[D] = Interval::exactly(Launch.Shape[D]);
    Bounds.Groups[D] = Interval::exactly(Launch.Groups[D]);
  }
  return Bounds;
}

/// Runs through the blocks once, in order, taking each loop at one of its iterations.
class Walk {
public:
  Walk(Function &F, const LoopInfo &Loops, const DeviceModule &M, const ExampleLaunch &Launch)
      : F(F), Loops(Loops), Launch(Launch), Slow(slowBlocksOf(F)),
        Abi(boundsOf(Launch), M.layout(), M.processor(F)) {
    Abi.learnLoads(F, PointerFlow(M, F));
    for (Argument &A : F.args())
      if (A.getType()->isIntegerTy())
        Known[&A] = ConstantInt::get(
            A.getContext(),
            APInt(64, Launch.valueOf(A.getArgNo())).zextOrTrunc(A.getType()->getIntegerBitWidth()));
    // With constants for its leaves, a value folds and adds no code.
    IRBuilder<TargetFolder> B(F.getContext(), TargetFolder(F.getDataLayout()));
    B.SetInsertPoint(&F.front(), F.front().begin());
    auto Leaf = [&](const HostValue &V) -> Value * {
      if (V.Is != HostValue::Argument)
        return B.getInt32((V.Is == HostValue::Block ? Launch.Shape : Launch.Groups)[V.Number]);
      Constant *Own = Known.lookup(F.getArg(V.Number));
      return Own ? Own : PoisonValue::get(B.getIntNTy(V.Bits));
    };
    const HostValues Passed = hostValuesOf(F);
    for (const auto &[Index, V] :
         enumerate(ArrayRef(Passed.List).take_front(F.arg_size() - Passed.After)))
      Known[F.getArg(Passed.After + Index)] =
          dyn_cast<ConstantInt>(HostValueBuilder{B, Leaf, [](Value *) {}}.build(V));
  }

  DenseMap<const Loop *, double> run(std::vector<const BasicBlock *> &Unreached) {
    DenseMap<const Loop *, double> Trips;
    for (BasicBlock *Block : ReversePostOrderTraversal<Function *>(&F)) {
      const bool IsLive =
          Block->isEntryBlock() || any_of(predecessors(Block), [&](BasicBlock *From) {
            return LiveEdges.contains({From, Block});
          });
      const Loop *L = Loops.isLoopHeader(Block) ? Loops.getLoopFor(Block) : nullptr;
      if (L)
        Trips[L] = 1;
      if (!IsLive) {
        Unreached.push_back(Block);
        continue;
      }
      for (PHINode &Phi : Block->phis())
        Known[&Phi] = liveIncoming(Phi);
      if (L)
        Trips[L] = simulate(*L);
      for (Instruction &I : make_range(Block->getFirstNonPHIIt(), Block->end()))
        Known[&I] = compute(I, [&](Value *V) { return valueOf(V); });
      markSuccessors(*Block, /*IsBeforeLoops=*/Trips.empty());
    }
    return Trips;
  }

private:
  Constant *valueOf(Value *V) const {
    return isa<Constant>(V) ? cast<Constant>(V) : Known.lookup(V);
  }

  uint32_t valueOf(IdRead Id) const {
    if (Launch.WorkItem == ExampleLaunch::Laziest && Id.Level == IdRead::WorkGroup)
      return Id.Dim == 0 ? 0 : 1;
    return Launch.WorkItem == ExampleLaunch::First ? 0 : Abi.rangeOf(Id).Max;
  }

  /// Where several edges may be taken, any of their values is as good an example as another.
  Constant *liveIncoming(PHINode &Phi) const {
    for (auto [From, V] : zip(Phi.blocks(), Phi.incoming_values()))
      if (LiveEdges.contains({From, Phi.getParent()}))
        return valueOf(V);
    return nullptr;
  }

  /// Whether only loads leave \p V unknown. A variant may know more of anything else, such as a
  /// floating-point argument, and so go another way than its original is guessed to.
  bool isUpToMemory(Value *V) const {
    SmallSetVector<Value *, MaxDepth> Sources;
    Sources.insert(V);
    for (size_t Next = 0; Next < Sources.size(); ++Next) {
      if (valueOf(Sources[Next]) || isa<LoadInst>(Sources[Next]))
        continue;
      auto *I = dyn_cast<Instruction>(Sources[Next]);
      if (!I || Sources.size() > MaxDepth)
        return false;
      Sources.insert(I->op_begin(), I->op_end());
    }
    return true;
  }

  void markSuccessors(BasicBlock &Block, bool IsBeforeLoops) {
    Instruction *Branch = Block.getTerminator();
    Value *Condition = compat::branchCondition(*Branch);
    const Loop *L = Loops.getLoopFor(&Block);
    const auto Take = [&](bool First) {
      LiveEdges.insert({&Block, Branch->getSuccessor(First ? 0 : 1)});
    };
    const auto Enters = [&](unsigned Side) { return Slow.contains(Branch->getSuccessor(Side)); };
    const auto Joins = [&](unsigned Side) {
      const BasicBlock *To = Branch->getSuccessor(Side);
      return To->hasNPredecessorsOrMore(Loops.isLoopHeader(To) ? 3 : 2);
    };
    const auto Ends = [&](unsigned Side) {
      const Instruction &Next = Branch->getSuccessor(Side)->front();
      return isa<ReturnInst>(Next) ||
             (Enters(Side) && match(&Next, m_Intrinsic<Intrinsic::amdgcn_wave_barrier>()));
    };
    if (Condition && !Slow.contains(&Block) && Enters(0) != Enters(1))
      return Take(Enters(0) == Launch.IsRagged);
    // The middle iteration stays in its loop, but a later one leaves.
    if (Condition && !(L && L->isLoopExiting(&Block))) {
      const bool IsLazy = Launch.WorkItem == ExampleLaunch::Laziest;
      if (Launch.IsForWide && !IsLazy && Ends(0) != Ends(1))
        return Take(Ends(0) == (Launch.WorkItem == ExampleLaunch::Last));
      // The first work-item may lie on a border that does none of the others' work.
      if (IsBeforeLoops && Launch.WorkItem == ExampleLaunch::First && !Launch.PassesNull &&
          Ends(0) != Ends(1))
        return Take(!Ends(0));
      if (auto *Taken = dyn_cast_or_null<ConstantInt>(valueOf(Condition)))
        return Take(!Taken->isZero());
      // Where memory decides, an idle work-item skips what it may, such as a loop over no data.
      // A test that could skip all the rest is a bounds check, which few waves fail.
      if (IsLazy || (Launch.WorkItem == ExampleLaunch::Last && !Launch.IsForWide &&
                     Joins(0) != Joins(1) && Ends(0) == Ends(1) && isUpToMemory(Condition)))
        return Take(!Joins(1));
    }
    for (BasicBlock *To : successors(&Block))
      LiveEdges.insert({&Block, To});
  }

  /// Of a size and a remainder, a full group reads the first.
  Constant *sizesAt(const AbiAddress &Address, Type *T) const {
    const unsigned Bytes = T->getScalarSizeInBits() / 8;
    if (T->getScalarSizeInBits() % 8 != 0)
      return nullptr;
    SmallVector<Constant *> Sizes;
    for (unsigned At = 0; At < T->getPrimitiveSizeInBits() / 8; At += Bytes)
      Sizes.push_back(ConstantInt::get(
          T->getContext(), Abi.rangeOf({Address.Block, *min_element(Address.Offsets) + At, Bytes})
                               .getUnsignedMin()));
    return T->isVectorTy() ? ConstantVector::get(Sizes) : Sizes.front();
  }

  /// Stock's indices may be in a vector where a variant's are not. Poison stands for an element
  /// that is unknown.
  static Constant *computeElements(Instruction &I, function_ref<Constant *(Value *)> Operand) {
    if (isa<PHINode>(I) || I.mayReadOrWriteMemory())
      return nullptr;
    const auto Operands = map_to_vector(I.operand_values(), [&](Value *V) {
      Constant *Own = Operand(V);
      return Own ? Own : PoisonValue::get(V->getType());
    });
    return isa<FreezeInst>(I) ? Operands[0]
                              : ConstantFoldInstOperands(&I, Operands, I.getDataLayout());
  }

  Constant *compute(Instruction &I, function_ref<Constant *(Value *)> Operand) const {
    if (!I.getType()->isIntOrIntVectorTy())
      return nullptr;
    if (const AbiAddress *Address = Abi.addressOf(&I))
      return sizesAt(*Address, I.getType());
    if (I.getType()->isVectorTy())
      return computeElements(I, Operand);
    if (auto *Test = dyn_cast<ICmpInst>(&I);
        Launch.PassesNull && Test && Test->isEquality() &&
        isa<ConstantPointerNull>(Test->getOperand(1)) &&
        isa<Argument>(Test->getOperand(0)->stripPointerCasts()))
      return ConstantInt::getBool(I.getContext(), Test->isTrueWhenEqual());
    if (const std::optional<IdRead> Id = LaunchValues::idOf(&I))
      return ConstantInt::get(I.getType(), valueOf(*Id));
    if (match(&I, m_Intrinsic<Intrinsic::amdgcn_readfirstlane>()) || isa<FreezeInst>(I) ||
        isOpaque(I))
      return Operand(I.getOperand(0));
    // The first work-item stands for all.
    if (match(&I, m_Intrinsic<Intrinsic::amdgcn_ballot>()) && !Slow.empty()) {
      Constant *Own = Operand(I.getOperand(0));
      return Own ? ConstantInt::getSigned(I.getType(), Own->isNullValue() ? 0 : -1) : nullptr;
    }
    if (const std::optional<ArgumentFact> Read = fieldReadBy(I))
      if (const std::optional<APInt> Bits = bitsRead(*Read, Launch.Facts))
        return ConstantInt::get(I.getContext(), Bits->trunc(I.getType()->getIntegerBitWidth()));
    if (isa<PHINode, LoadInst>(I))
      return nullptr;
    SmallVector<Constant *, 4> Operands;
    for (Value *V : I.operand_values())
      if (!Operands.emplace_back(Operand(V)))
        return nullptr;
    if (match(&I, m_Intrinsic<Intrinsic::amdgcn_mul_u24>()))
      return ConstantFoldBinaryOpOperands(Instruction::Mul, Operands[0], Operands[1],
                                          I.getDataLayout());
    return dyn_cast_or_null<ConstantInt>(ConstantFoldInstOperands(&I, Operands, I.getDataLayout()));
  }

  /// \p V in the iteration of \p L whose header values are in \p Iteration.
  Constant *valueIn(const Loop &L, Values &Iteration, Value *V, unsigned Depth = 0) const {
    auto *I = dyn_cast<Instruction>(V);
    if (!I || !L.contains(I))
      return valueOf(V);
    if (const auto It = Iteration.find(I); It != Iteration.end())
      return It->second;
    if (Depth == MaxDepth)
      return nullptr;
    Constant *Result = compute(*I, [&](Value *Op) { return valueIn(L, Iteration, Op, Depth + 1); });
    return Iteration[I] = Result;
  }

  /// How far the two sides of an exit test are apart.
  std::optional<double> gapOf(const Loop &L, Values &Iteration, const Exit &Test) const {
    auto *Compare = dyn_cast<ICmpInst>(Test.Condition);
    if (!Compare)
      return std::nullopt;
    auto *A = dyn_cast_or_null<ConstantInt>(valueIn(L, Iteration, Compare->getOperand(0)));
    auto *B = dyn_cast_or_null<ConstantInt>(valueIn(L, Iteration, Compare->getOperand(1)));
    if (!A || !B)
      return std::nullopt;
    return (A->getValue() - B->getValue()).abs().roundToDouble();
  }

  /// The trips left if the sides of an exit test go on closing at the rate of the last step.
  double extrapolate(const Loop &L, Values &Previous, Values &Last, ArrayRef<Exit> Exits) const {
    std::optional<double> Fewest;
    for (const Exit &Test : Exits) {
      const std::optional<double> Before = gapOf(L, Previous, Test);
      const std::optional<double> After = gapOf(L, Last, Test);
      if (Before && After && *After < *Before)
        Fewest = std::min(Fewest.value_or(HUGE_VAL), std::ceil(*After / (*Before - *After)));
    }
    return Fewest ? SimulatedTrips + *Fewest : Launch.UnknownTrips;
  }

  double simulate(const Loop &L) {
    BasicBlock *Header = L.getHeader();
    const SmallVector<Exit> Exits = exitsOf(L, Slow);
    SmallVector<BasicBlock *> Latches;
    L.getLoopLatches(Latches);
    std::vector<Values> Iterations(1);
    for (PHINode &Phi : Header->phis())
      Iterations[0][&Phi] = Known.lookup(&Phi);
    auto Ends = [&](const Exit &Test) {
      return valueIn(L, Iterations.back(), Test.Condition) ==
             ConstantInt::getBool(F.getContext(), Test.When);
    };
    while (none_of(Exits, Ends) && Iterations.size() < SimulatedTrips) {
      Values Next;
      for (PHINode &Phi : Header->phis())
        Next[&Phi] = valueIn(L, Iterations.back(), Phi.getIncomingValueForBlock(Latches.front()));
      Iterations.push_back(std::move(Next));
    }
    // Only the first round of a slow path has the first work-item.
    const bool IsRounds = Slow.contains(Header) && L.isOutermost();
    for (PHINode &Phi : Header->phis())
      Known[&Phi] =
          Iterations[IsRounds || Launch.FollowsFirstPass ? 0 : Iterations.size() / 2].lookup(&Phi);
    if (IsRounds)
      return static_cast<double>(wideningOf(F).Factor);
    if (any_of(Exits, Ends))
      return static_cast<double>(Iterations.size());
    return extrapolate(L, Iterations[SimulatedTrips - 2], Iterations.back(), Exits);
  }

  Function &F;
  const LoopInfo &Loops;
  const ExampleLaunch &Launch;
  Blocks Slow;
  LaunchValues Abi;
  Values Known;
  DenseSet<std::pair<const BasicBlock *, const BasicBlock *>> LiveEdges;
};

} // namespace

ExampleLaunch ExampleLaunch::within(const LaunchBounds &Bounds, ArrayRef<ArgumentFact> Facts) {
  ExampleLaunch Launch{minima(Bounds.Shape), minima(Bounds.Groups), Facts};
  const uint32_t Flat = std::clamp(TypicalBlockSize, Bounds.Flat.Min, Bounds.Flat.Max);
  Launch.Shape[0] = std::clamp(Flat / (Launch.Shape[1] * Launch.Shape[2]), Bounds.Shape[0].Min,
                               Bounds.Shape[0].Max);
  Launch.Groups[0] = std::clamp(TypicalGroups, Bounds.Groups[0].Min, Bounds.Groups[0].Max);
  return Launch;
}

uint64_t ExampleLaunch::valueOf(unsigned Parameter) const {
  // Its product with one other size still fits in an int.
  constexpr uint64_t Huge = 1 << 24;
  const uint64_t Usual = Parameter == Largest ? Huge : Size;
  for (const ArgumentFact &Fact : Facts)
    if (Fact.Index == Parameter && !Fact.Field)
      return std::clamp(Fact.Covered == Coverage::None ? Usual : uint64_t{Shape[0]} * Groups[0],
                        Fact.Min, Fact.Max);
  return Usual;
}

ExampleLaunch ExampleLaunch::shortened() const { return {Shape, Groups, Facts, IsForWide, 5, 2}; }

ExampleLaunch ExampleLaunch::widened(const Widening &Wide) const {
  ExampleLaunch Own = *this;
  for (ArgumentFact &Fact : Own.Facts)
    if (Fact.Covered != Coverage::None)
      Fact.Min = Fact.Max = valueOf(Fact.Index);
  Own.Facts.push_back({Wide.Parameters, sizeof(uint32_t), Groups[0], Groups[0]});
  Own.Shape = {saturate32(Wide.Threads), 1, 1};
  Own.Groups[0] = divideCeil(Groups[0], Wide.Blocks);
  return Own;
}

std::vector<ExampleLaunch> ExampleLaunch::enlarged(const Function &Kernel) const {
  constexpr size_t MaxLaunches = 6;
  // The product of three such sizes still fits in an int.
  std::vector<ExampleLaunch> All{{Shape, Groups, Facts, IsForWide, 1200, 1200}};
  const HostValues Passed = hostValuesOf(Kernel);
  for (const Argument &A : Kernel.args()) {
    ExampleLaunch One = *this;
    One.Largest = A.getArgNo();
    if ((A.getType()->isIntegerTy(32) || A.getType()->isIntegerTy(64)) &&
        (Passed.List.empty() || A.getArgNo() < Passed.After) && All.size() < MaxLaunches &&
        One.valueOf(A.getArgNo()) != valueOf(A.getArgNo()))
      All.push_back(std::move(One));
  }
  All.push_back(All.front());
  All.back().FollowsFirstPass = true;
  return All;
}

Blocks slowBlocksOf(Function &F) {
  SmallVector<BasicBlock *> Below;
  for (BasicBlock &Block : F)
    if (any_of(Block, startsSlowPath))
      DominatorTree(F).getDescendants(&Block, Below);
  Blocks Slow(Below.begin(), Below.end());
  if (Slow.empty())
    return Slow;
  for (const BasicBlock *Block : post_order(&F))
    if (Slow.contains(Block->getSingleSuccessor()))
      Slow.insert(Block);
  // If no fast path is left, all of it counts.
  return Slow.contains(&F.front()) ? Blocks() : Slow;
}

DenseMap<const Loop *, double> estimateTripCounts(Function &F, const LoopInfo &Loops,
                                                  const DeviceModule &M,
                                                  const ExampleLaunch &Launch,
                                                  std::vector<const BasicBlock *> &Unreached) {
  return Walk(F, Loops, M, Launch).run(Unreached);
}

} // namespace gridfold
