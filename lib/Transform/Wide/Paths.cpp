/// \file
/// Soundness: outside the regions, all lanes and all their neighbours run each instruction before
/// any runs the next, as in each of the original's waves. In a region, no neighbour stores to
/// what another touches, so the order of its copies cannot be seen.
///
/// A test at the start comes before any store, so the slow path can begin again. One in a loop
/// does so with the loop's counters moved on. Nothing was stored before that loop, and nothing but
/// the counters is carried round it. A load before it gives the same again: several waves of the
/// original read that one address, so a store to it would be a race. A test in a loop that only
/// reads comes before any store of its kernel or its pass, so the work until then leaves no trace.
#include "Paths.h"

#include "gridfold/Compat/LLVM.h"
#include "gridfold/Launch/GuardKind.h"
#include "gridfold/Transform/Widen.h"

#include "llvm/ADT/DepthFirstIterator.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/AMDGPUAddrSpace.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace gridfold {

static constexpr unsigned MaxRounds = 12;
static constexpr size_t MaxInputs = 96;

static bool stores(const BasicBlock *Block) { return any_of(*Block, IsaPred<StoreInst>); }

SmallSetVector<Instruction *, 32> addressingIn(Function &F) {
  SmallSetVector<Instruction *, 32> Found;
  const auto Add = [&](Value *V) {
    if (auto *I = dyn_cast_or_null<Instruction>(V); I && !isa<LoadInst, CmpInst>(I))
      Found.insert(I);
  };
  for (Instruction &I : instructions(F))
    Add(getLoadStorePointerOperand(&I));
  for (size_t Next = 0; Next < Found.size();)
    for_each(Found[Next++]->operand_values(), Add);
  return Found;
}

/// Whether one neighbour's \p Store leaves alone what another's \p Other touches.
static bool staysApart(StoreInst &Store, Instruction &Other, const Strides &Values) {
  const std::array Addresses{Store.getPointerOperand(), getLoadStorePointerOperand(&Other)};
  if (Addresses[0] == Addresses[1]) {
    const auto Bytes = [&](Instruction &I) {
      return I.getDataLayout().getTypeStoreSize(getLoadStoreType(&I)).getFixedValue();
    };
    // If neighbours shared the address, the last of them to store need not be in the last lane.
    return (&Store == &Other && Values.of(Store.getValueOperand()).IsUniform) ||
           std::max(Bytes(Store), Bytes(Other)) <=
               static_cast<uint64_t>(std::abs(Values.of(Addresses[0]).Stride.value_or(0)));
  }
  const std::array<const Value *, 2> Objects{getUnderlyingObject(Addresses[0]),
                                             getUnderlyingObject(Addresses[1])};
  const auto IsIn = [](unsigned Space) {
    return [=](const Value *V) { return V->getType()->getPointerAddressSpace() == Space; };
  };
  return fieldReadBy(Other) ||
         (any_of(Objects, IsIn(AMDGPUAS::LOCAL_ADDRESS)) &&
          any_of(Objects, IsIn(AMDGPUAS::GLOBAL_ADDRESS))) ||
         (Objects[0] != Objects[1] && all_of(Objects, isIdentifiedObject) &&
          none_of(Objects, IsIn(AMDGPUAS::LOCAL_ADDRESS)));
}

/// Whether nothing in them shows the order in which neighbours run them.
static bool hasNoOrder(ArrayRef<BasicBlock *> Blocks, const Strides &Values) {
  SmallVector<Instruction *> Effects;
  for (BasicBlock *Block : Blocks)
    for (Instruction &I : *Block)
      if (isa<LoadInst, StoreInst, FenceInst>(I) ||
          (isa<CallInst>(I) && cast<CallInst>(I).isConvergent()))
        Effects.push_back(&I);
  constexpr size_t MaxEffects = 64;
  return Effects.size() <= MaxEffects && all_of(Effects, IsaPred<LoadInst, StoreInst>) &&
         all_of(Effects, [&](Instruction *I) {
           return isa<LoadInst>(I) || all_of(Effects, [&](Instruction *Other) {
                    return staysApart(*cast<StoreInst>(I), *Other, Values);
                  });
         });
}

// A phi starts as what reaches it first, and can only fall.
Paths::Paths(Narrower &N, const Widening &Wide, const Dim3<uint32_t> &Shape, BasicBlock &First)
    : Shape(Shape), Values(N, Wide), First(First), IsOneBlock(worksAsBlock(N.F)), Dominators(N.F),
      PostDominators(N.F), Loops(Dominators), Addressing(addressingIn(N.F)) {
  append_range(Order, ReversePostOrderTraversal<Function *>(&N.F));
  for (unsigned Round = 0; Round < MaxRounds; ++Round) {
    WhyNot = {};
    Tests.clear();
    Regions.clear();
    InRegions.clear();
    Joins.clear();
    Values.Needs.clear();
    AfterGates = &N.F.front();
    if (count_if(Order, [&](BasicBlock *Block) { return visit(*Block); }) != 0)
      continue;
    if (!WhyNot.empty() || all_of(make_second_range(Regions), [&](const Region &Own) {
          return hasNoOrder(Own.Blocks.getArrayRef(), Values);
        }))
      return;
    break;
  }
  WhyNot = Ground::WideBranch;
}

bool Paths::visitPhi(PHINode &Phi) {
  const auto Old = Values.Known.find(&Phi);
  std::optional<Spread> Own;
  if (Joins.contains(Phi.getParent()) || InRegions.contains(Phi.getParent()))
    Own = Spread();
  else if (Old != Values.Known.end())
    Own = Old->second;
  for (Value *V : Phi.operand_values())
    if (!isa<Instruction>(V) || Values.Known.contains(V))
      Own = Own ? Own->join(Values.of(V)) : Values.of(V);
  const bool Changed = Old == Values.Known.end() || Old->second != Own;
  Values.Known[&Phi] = Own.value_or(Spread());
  return Changed;
}

/// An index that is clamped, wrapped or reflected at an edge moves as usual in all the other waves.
Spread Paths::visitChoice(SelectInst &Choice) {
  Value *Condition = Choice.getCondition();
  const Spread IfTrue = Values.of(Choice.getTrueValue());
  const Spread IfFalse = Values.of(Choice.getFalseValue());
  if (Addressing.contains(&Choice) && !Values.of(Condition).IsUniform &&
      !InRegions.contains(Choice.getParent())) {
    if (IfTrue.moves() && IfTrue.Stride == IfFalse.Stride && !Values.of(Condition).isShared())
      addTest(Condition, std::nullopt);
    else if ((IfTrue.moves() && IfFalse.isShared()) || (IfFalse.moves() && IfTrue.isShared()))
      addTest(Condition, IfTrue.moves());
    else if (IfTrue.moves() && IfTrue.Stride == -IfFalse.Stride.value_or(0))
      addTest(Condition, IfTrue.Stride > 0);
  }
  if (const std::optional<bool> Must = Tests.lookup(dyn_cast<Instruction>(Condition)).Must)
    return *Must ? IfTrue : IfFalse;
  return Values.compute(Choice);
}

bool Paths::visit(BasicBlock &Block) {
  bool Changed = false;
  for (Instruction &I : Block) {
    if (auto *Phi = dyn_cast<PHINode>(&I)) {
      Changed |= visitPhi(*Phi);
      continue;
    }
    const Spread Own = isa<SelectInst>(I) ? visitChoice(cast<SelectInst>(I)) : Values.compute(I);
    Values.Known[&I] = Own;
    // Of several lanes that store to one address, another might win.
    if (auto *Store = dyn_cast<StoreInst>(&I);
        Store && !Values.isLinear(Store->getPointerOperand()) && WhyNot.empty())
      WhyNot = Ground::WideScatter;
  }
  Instruction &Exit = Block.back();
  Value *Condition = compat::branchCondition(Exit);
  const std::optional<bool> Passes = passGate(Block);
  if (Exit.getNumSuccessors() > 1 && !InRegions.contains(&Block) && !Values.of(&Exit).IsUniform &&
      !(Condition && addTest(Condition, Passes, Passes.has_value())))
    addRegion(Block);
  return Changed;
}

/// If \p Block ends in a gate: the value of its condition with which a thread goes on.
std::optional<bool> Paths::passGate(BasicBlock &Block) {
  if (&Block != AfterGates || Block.hasNPredecessorsOrMore(2) || stores(&Block))
    return std::nullopt;
  AfterGates = Block.getSingleSuccessor();
  for (const unsigned Side : seq(compat::branchCondition(Block.back()) ? 2 : 0)) {
    if (isa<ReturnInst>(Block.back().getSuccessor(Side)->front())) {
      AfterGates = Block.back().getSuccessor(1 - Side);
      return Side == 1;
    }
  }
  return std::nullopt;
}

// Only a condition that most waves will pass is worth a test.
bool Paths::addTest(Value *Condition, std::optional<bool> Must, bool IsGate) {
  auto *I = cast<Instruction>(Condition);
  if (IsOneBlock) {
    return Values.makeShared(I);
  }
  Inputs From;
  if (!I->getType()->isIntegerTy(1) || !comparesIndices(I) || !isKnownEarly(I, From) ||
      !From.Changes)
    return false;
  const Loop *At = From.Counted;
  for (const Loop *L : From.Sweeps)
    At = At && L->contains(At) ? At : L;
  const size_t Before = Values.Needs.size();
  if ((At && !At->contains(I)) || (!From.Sweeps.empty() && !allowSweeps(*At, From)) ||
      (From.Counted && !(From.Counted->contains(At) && canResume(*From.Counted)))) {
    Values.Needs.resize(Before);
    return false;
  }
  append_range(Values.Needs, From.Needs);
  Tests.insert({I, {At, From.Counted, Must, IsGate}});
  Values.Known[I] = {0, true};
  return true;
}

bool Paths::comparesIndices(Value *Condition, unsigned Depth) const {
  constexpr unsigned MaxDepth = 8;
  Value *A = nullptr;
  Value *B = nullptr;
  if (Values.of(Condition).isShared())
    return true;
  if (match(Condition, m_LogicalOp(m_Value(A), m_Value(B))) || match(Condition, m_Not(m_Value(A))))
    return Depth < MaxDepth && comparesIndices(A, Depth + 1) &&
           (!B || comparesIndices(B, Depth + 1));
  return isa<ICmpInst>(Condition) && all_of(cast<User>(Condition)->operand_values(), [&](Value *V) {
           return Values.of(V).Stride.has_value();
         });
}

/// Whether \p V can be computed where a test stands.
bool Paths::isKnownEarly(Value *V, Inputs &From) const {
  auto *I = dyn_cast<Instruction>(V);
  From.Changes |= isa<Argument, PHINode, LoadInst>(V);
  if (!I || !From.Seen.insert(V).second)
    return true;
  if (const auto Id = isa<CallInst>(I) ? LaunchValues::idOf(I) : std::nullopt) {
    From.Changes |= Id->Level == IdRead::WorkGroup;
    if (Id->Level == IdRead::WorkItem)
      From.Extent = std::min<int64_t>(From.Extent, Shape[Id->Dim]);
    return true;
  }
  if (isa<PHINode>(I)) {
    const Loop *L = Loops.getLoopFor(I->getParent());
    if (!L || L->getHeader() != I->getParent())
      return false;
    if (!Values.of(I).IsUniform || any_of(L->blocks(), stores))
      return is_contained<const Loop *>({nullptr, L}, std::exchange(From.Counted, L));
    From.Sweeps.push_back(L);
    return true;
  }
  if (isa<LoadInst>(I)) {
    const bool IsFirst = I->getParent() == &First && Values.of(I).IsUniform &&
                         std::none_of(First.begin(), I->getIterator(), IsaPred<StoreInst>);
    if (!IsFirst && !fieldReadBy(*I) && !Values.onHost(I))
      return false;
  } else if (!isSafeToSpeculativelyExecute(I)) {
    // The host divides only by a positive number.
    const HostValue *Divisor = I->isIntDivRem() ? Values.onHost(I->getOperand(1)) : nullptr;
    if (!Divisor || Divisor->Bits < 32)
      return false;
    From.Needs.push_back({HostValue::Log2, Divisor->Bits, 0, 0, {*Divisor}});
  }
  const size_t Sweeps = From.Sweeps.size();
  return From.Seen.size() <= MaxInputs &&
         all_of(I->operand_values(), [&](Value *Part) { return isKnownEarly(Part, From); }) &&
         (From.Sweeps.size() == Sweeps ||
          !is_contained({Instruction::Mul, Instruction::Shl}, I->getOpcode()));
}

// The edge moves with the counter. If that goes further than a block is long, many waves would meet
// it, and would have worked in vain until then.
bool Paths::allowSweeps(const Loop &Innermost, Inputs &From) {
  const auto IsShort = [&](const Loop *L) {
    const ICmpInst *End = L->getLatchCmpInst();
    return End && L->contains(&Innermost) &&
           Values.isWithin(End->getOperand(L->isLoopInvariant(End->getOperand(0)) ? 0 : 1),
                           -From.Extent, From.Extent + 1);
  };
  df_iterator_default_set<BasicBlock *> Seen;
  if (From.Counted)
    Seen.insert(From.Counted->getHeader());
  return none_of(Seen, stores) &&
         none_of(inverse_depth_first_ext(Innermost.getHeader(), Seen), stores) &&
         all_of(From.Sweeps, IsShort);
}

bool Paths::canResume(const Loop &L) const {
  const auto IsCounter = [&](PHINode &Phi) {
    Value *Step = nullptr;
    return Phi.getType()->isIntegerTy() &&
           match(Phi.getIncomingValueForBlock(L.getLoopLatch()),
                 m_c_Add(m_Specific(&Phi), m_Value(Step))) &&
           L.isLoopInvariant(Step) && Values.of(Step).IsUniform;
  };
  const auto CanRepeat = [&](BasicBlock *Block) {
    return !stores(Block) && all_of(*Block, [&](const Instruction &I) {
      return !isa<LoadInst>(I) || (Values.of(&I).IsUniform && !InRegions.contains(Block)) ||
             fieldReadBy(I);
    });
  };
  return L.isOutermost() && L.getLoopLatch() && L.getLoopPredecessor() &&
         all_of(L.getHeader()->phis(), IsCounter) && any_of(L.blocks(), stores) &&
         all_of(inverse_depth_first(L.getLoopPredecessor()), CanRepeat);
}

void Paths::addRegion(BasicBlock &Fork) {
  const DomTreeNode *After = PostDominators.getNode(&Fork)->getIDom();
  Region &Own = Regions[&Fork];
  Own.Join = After ? After->getBlock() : nullptr;
  const auto Reach = [&](BasicBlock *From) {
    for (BasicBlock *To : successors(From))
      if (To != Own.Join)
        Own.Blocks.insert(To);
  };
  Reach(&Fork);
  for (size_t Next = 0; Next < Own.Blocks.size();)
    Reach(Own.Blocks[Next++]);
  bool IsSimple = Own.Join && !Loops.isLoopHeader(Own.Join) &&
                  Loops.getLoopFor(Own.Join) == Loops.getLoopFor(&Fork);
  for (BasicBlock *Block : Own.Blocks) {
    IsSimple &= Dominators.properlyDominates(&Fork, Block) &&
                Loops.getLoopFor(Block) == Loops.getLoopFor(&Fork);
    InRegions.insert(Block);
  }
  Joins.insert(Own.Join);
  if (!IsSimple && WhyNot.empty())
    WhyNot = Ground::WideBranch;
}

} // namespace gridfold
