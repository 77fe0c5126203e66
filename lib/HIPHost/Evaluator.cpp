#include "Evaluator.h"

#include "gridfold/Compat/LLVM.h"
#include "gridfold/HIPHost/HipRuntime.h"

#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace gridfold {
namespace {

// Past these a value is unknown. They bound the stack and the time whatever the input.
constexpr unsigned MaxDepth = 64;
constexpr unsigned MaxSteps = 2000;
constexpr unsigned MaxBranchesChecked = 32;

std::optional<unsigned> chosen(const Case &C, Value *Choice) {
  const auto *It = C.find(Choice);
  return It == C.end() ? std::nullopt : std::optional(It->second);
}

/// A value, and the constant that it equals whenever control enters \p Block.
std::pair<Value *, ConstantInt *> equalityOnEntry(BasicBlock &Block) {
  BasicBlock *From = Block.getSinglePredecessor();
  if (!From)
    return {};
  Instruction &Exit = *From->getTerminator();
  if (auto *Switch = dyn_cast<SwitchInst>(&Exit))
    return {Switch->getCondition(), Switch->findCaseDest(&Block)};
  const auto *Test = dyn_cast_or_null<ICmpInst>(compat::branchCondition(Exit));
  if (!Test || Test->getPredicate() !=
                   (Exit.getSuccessor(0) == &Block ? CmpInst::ICMP_EQ : CmpInst::ICMP_NE))
    return {};
  return {Test->getOperand(0), dyn_cast<ConstantInt>(Test->getOperand(1))};
}

} // namespace

Evaluator::FunctionFacts::FunctionFacts(Function &F)
    : Dominators(F), Loops(Dominators), Assumptions(F), Ranges(&Assumptions, &F.getDataLayout()),
      Callers(callsOf(&F)) {
  erase_if(Callers, [&](const CallBase *Call) { return Call->getFunction() == &F; });
  if (Loops.empty())
    return;
  const TargetLibraryInfoImpl LibraryImpl(compat::tripleOf(*F.getParent()));
  TargetLibraryInfo Library(LibraryImpl);
  ScalarEvolution Evolution(F, Library, Assumptions, Dominators, Loops);
  for (const Loop *L : Loops.getLoopsInPreorder())
    if (const unsigned Trips = Evolution.getSmallConstantMaxTripCount(L);
        Trips != 0 && Trips <= MaxAlternatives && L->getLoopLatch() && L->getLoopPredecessor())
      TripCounts[L->getHeader()] = Trips;
}

bool Evaluator::guesses(const Case &C) {
  return any_of(make_first_range(C), IsaPred<GlobalVariable>);
}

CallBase *Evaluator::callerOf(Function &F, const Case &C) {
  const ArrayRef<CallBase *> Callers = callersOf(F);
  const std::optional<unsigned> Index = Callers.size() == 1 ? 0 : chosen(C, &F);
  return Index ? Callers[*Index] : nullptr;
}

Evaluation Evaluator::evaluate(Value *V, const Case &C) {
  if (Depth == 0)
    StepsLeft = MaxSteps;
  if (!V || Depth == MaxDepth || StepsLeft == 0)
    return {};
  --StepsLeft;
  const SaveAndRestore Deeper(Depth, Depth + 1);
  const Evaluation Result = step(V, C);
  return isa_and_nonnull<UndefValue>(Result.Known) ? Evaluation{} : Result;
}

Evaluation Evaluator::step(Value *V, const Case &C) {
  if (auto *Known = dyn_cast<Constant>(V))
    return {Known};
  if (auto *Clamp = dyn_cast<MinMaxIntrinsic>(V); Clamp && ICmpInst::isLT(Clamp->getPredicate()))
    return chooseLimit(*Clamp, C);
  if (const std::optional<unsigned> Number = chosen(C, V))
    return {ConstantInt::get(V->getType(), *Number)};
  if (auto *Parameter = dyn_cast<Argument>(V)) {
    Function &F = *Parameter->getParent();
    if (CallBase *Call = callerOf(F, C))
      return evaluate(Call->getArgOperand(Parameter->getArgNo()), C);
    return callersOf(F).empty()
               ? Evaluation{}
               : Evaluation{nullptr, &F, static_cast<unsigned>(callersOf(F).size())};
  }
  if (auto *Phi = dyn_cast<PHINode>(V))
    return choosePhi(*Phi, C);
  if (auto *Select = dyn_cast<SelectInst>(V);
      Select && Select->getCondition()->getType()->isIntegerTy()) {
    const Evaluation Condition = evaluate(Select->getCondition(), C);
    if (!Condition.Known)
      return {nullptr, Select->getCondition(), 2};
    return evaluate(
        Condition.Known->isNullValue() ? Select->getFalseValue() : Select->getTrueValue(), C);
  }
  if (auto *Load = dyn_cast<LoadInst>(V))
    return load(*Load, 0, Load->getType(), C);
  // Two fields of a dim3 are stored apart, but loaded as one.
  Instruction *Whole = nullptr;
  uint64_t Shift = 0;
  if (match(V, m_Trunc(m_CombineOr(m_LShr(m_Instruction(Whole), m_ConstantInt(Shift)),
                                   m_Instruction(Whole)))) &&
      isa<LoadInst>(Whole) && V->getType()->isIntegerTy(32) && Shift % 32 == 0)
    return load(*cast<LoadInst>(Whole), static_cast<int64_t>(Shift / 8), V->getType(), C);
  auto *I = dyn_cast<Instruction>(V);
  return I ? fold(*I, C) : Evaluation{};
}

Evaluation Evaluator::choosePhi(PHINode &Phi, const Case &C) {
  BasicBlock *Block = Phi.getParent();
  FunctionFacts &F = factsOf(*Phi.getFunction());
  const std::optional<unsigned> Index = chosen(C, Block);
  if (!F.Loops.isLoopHeader(Block)) {
    if (!Index)
      return {nullptr, Block, Phi.getNumIncomingValues()};
    BasicBlock *From = cast<PHINode>(Block->front()).getIncomingBlock(*Index);
    return evaluate(Phi.getIncomingValueForBlock(From), C);
  }
  const unsigned Trips = F.TripCounts.lookup(Block);
  if (!Index)
    return Trips == 0 ? Evaluation{} : Evaluation{nullptr, Block, Trips};
  const Loop &L = *F.Loops.getLoopFor(Block);
  if (*Index == 0)
    return evaluate(Phi.getIncomingValueForBlock(L.getLoopPredecessor()), C);
  Case Earlier = C;
  Earlier[Block] = *Index - 1;
  return evaluate(Phi.getIncomingValueForBlock(L.getLoopLatch()), Earlier);
}

/// In min(n, 256) with an unknown n, the limit is one outcome, and the usual one.
Evaluation Evaluator::chooseLimit(MinMaxIntrinsic &Clamp, const Case &C) {
  const Evaluation Folded = fold(Clamp, C);
  if (Folded.Known || Folded.Choice)
    return Folded;
  Constant *Limit = evaluate(Clamp.getRHS(), C).Known;
  const std::optional<unsigned> Outcome = chosen(C, &Clamp);
  if (Limit && !Outcome)
    return {nullptr, &Clamp, 2};
  return {Outcome == 0U ? Limit : nullptr};
}

/// An unknown index into a small constant table can pick any of its entries.
Evaluation Evaluator::chooseIndex(GetElementPtrInst &GEP, Value *Index, const Case &C) {
  const auto *Table = dyn_cast_or_null<GlobalVariable>(evaluate(GEP.getPointerOperand(), C).Known);
  if (!Table || !Table->isConstant() || !Table->getValueType()->isArrayTy() ||
      !Index->getType()->isIntegerTy() || Index->getType()->getIntegerBitWidth() < 8)
    return {};
  const uint64_t Entries = Table->getValueType()->getArrayNumElements();
  return Entries <= MaxAlternatives ? Evaluation{nullptr, Index, static_cast<unsigned>(Entries)}
                                    : Evaluation{};
}

Evaluation Evaluator::fold(Instruction &I, const Case &C) {
  if (auto *Call = dyn_cast<CallBase>(&I))
    if (!Call->getCalledFunction() || !canConstantFoldCallTo(Call, Call->getCalledFunction()))
      return {};
  if (isa<AllocaInst, LandingPadInst>(I))
    return {};
  SmallVector<Constant *, 4> Operands;
  Evaluation Undecided;
  for (Value *Operand : I.operand_values()) {
    Evaluation Result = evaluate(Operand, C);
    if (auto *GEP = dyn_cast<GetElementPtrInst>(&I);
        GEP && !Result.Known && !Result.Choice && !C.contains(Operand))
      Result = chooseIndex(*GEP, Operand, C);
    if (!Result.Known && !Result.Choice)
      return {};
    if (!Result.Known && !Undecided.Choice)
      Undecided = Result;
    Operands.push_back(Result.Known);
  }
  return Undecided.Choice ? Undecided
                          : Evaluation{ConstantFoldInstOperands(&I, Operands, I.getDataLayout())};
}

ConstantRange Evaluator::rangeOf(ValueAt Use, const Case &C) {
  ConstantRange Range = ConstantRange::getFull(Use.V->getType()->getIntegerBitWidth());
  for (unsigned Frame = 0; Frame < MaxFrames; ++Frame) {
    Range = Range.intersectWith(factsOf(*Use.At->getFunction())
                                    .Ranges.getConstantRange(Use.V, Use.At, /*UndefAllowed=*/true));
    auto *Parameter = dyn_cast<Argument>(Use.V);
    CallBase *Call = Parameter ? callerOf(*Parameter->getParent(), C) : nullptr;
    if (!Call)
      break;
    Use = {Call->getArgOperand(Parameter->getArgNo()), Call};
  }
  return Range;
}

bool Evaluator::mayTake(BasicBlock *From, BasicBlock *To, const Case &C) {
  Instruction *Exit = From->getTerminator();
  auto *Switch = dyn_cast<SwitchInst>(Exit);
  Value *Condition = Switch ? Switch->getCondition() : compat::branchCondition(*Exit);
  if (!Condition)
    return true;
  // Code after a loop sees the values of its last iteration. But a global may have been set in any
  // iteration, and an inner loop's values may come from an earlier round of the outer one.
  if (const Loop *L = factsOf(*From->getParent()).Loops.getLoopFor(From);
      L && !L->contains(To) && (guesses(C) || !L->isOutermost()))
    return true;
  auto *Value = dyn_cast_or_null<ConstantInt>(evaluate(Condition, C).Known);
  if (!Value)
    return true;
  return To == (Switch ? Switch->findCaseValue(Value)->getCaseSuccessor()
                       : Exit->getSuccessor(Value->isZero() ? 1 : 0));
}

bool Evaluator::mayEnter(BasicBlock *Block, const Case &C) {
  const FunctionFacts &F = factsOf(*Block->getParent());
  const DomTreeNode *Node = F.Dominators.getNode(Block);
  for (unsigned Checked = 0; Node && Node->getIDom() && Checked < MaxBranchesChecked;
       Node = Node->getIDom(), ++Checked) {
    BasicBlock *To = Node->getBlock();
    if (none_of(predecessors(To), [&](BasicBlock *From) {
          return !F.Dominators.dominates(To, From) && mayTake(From, To, C);
        }))
      return false;
  }
  return true;
}

bool Evaluator::mayRepeat(const Loop &L, unsigned Times, Case C) {
  // What the case has chosen inside the loop holds for one iteration only.
  C.remove_if([&](const auto &Choice) {
    const auto *I = dyn_cast<Instruction>(Choice.first);
    return L.contains(I ? I->getParent() : dyn_cast<BasicBlock>(Choice.first));
  });
  return all_of(seq(Times), [&](unsigned Iteration) {
    C[L.getHeader()] = Iteration;
    return mayEnter(L.getLoopLatch(), C) && mayTake(L.getLoopLatch(), L.getHeader(), C);
  });
}

Value *Evaluator::originOf(Value *V, const Case &C) {
  for (unsigned Frame = 0; Frame < MaxFrames; ++Frame) {
    Value *Source = nullptr;
    if (auto *Load = dyn_cast<LoadInst>(V); Load && Load->isSimple())
      Source = contentsOf({Load->getPointerOperand(), Load}, 0,
                          Load->getDataLayout().getTypeStoreSize(V->getType()), C)
                   .V;
    else if (auto *Parameter = dyn_cast<Argument>(V))
      if (CallBase *Call = callerOf(*Parameter->getParent(), C))
        Source = Call->getArgOperand(Parameter->getArgNo());
    auto *I = dyn_cast_or_null<Instruction>(Source);
    if (!Source || Source->getType() != V->getType() || (I && isInLoop(*I)))
      break;
    V = Source;
  }
  return V;
}

Case Evaluator::withTestedValues(Instruction &At, Case C) {
  Instruction *Here = &At;
  for (unsigned Frame = 0; Here && Frame < MaxFrames; ++Frame) {
    const FunctionFacts &F = factsOf(*Here->getFunction());
    const DomTreeNode *Node = F.Dominators.getNode(Here->getParent());
    for (unsigned Checked = 0; Node && Checked < MaxBranchesChecked;
         Node = Node->getIDom(), ++Checked) {
      const auto [Seen, Equal] = equalityOnEntry(*Node->getBlock());
      Value *Tested = Equal ? originOf(Seen, C) : nullptr;
      auto *I = dyn_cast_or_null<Instruction>(Tested);
      // A value that the case can work out needs no help, and one in a loop has many instances.
      if (!Equal || Equal->getValue().ugt(UINT_MAX) || isa<MinMaxIntrinsic>(Tested) ||
          (I && isInLoop(*I)))
        continue;
      if (const Evaluation Now = evaluate(Tested, C); !Now.Known && !Now.Choice)
        C[Tested] = Equal->getZExtValue();
    }
    Here = callerOf(*Here->getFunction(), C);
  }
  return C;
}

bool Evaluator::mayReach(Instruction &At, const Case &C) {
  for (const auto &[Choice, Index] : C) {
    auto *Block = dyn_cast<BasicBlock>(Choice);
    if (!Block)
      continue;
    if (const LoopInfo &Loops = factsOf(*Block->getParent()).Loops; Loops.isLoopHeader(Block)) {
      if (const Loop &L = *Loops.getLoopFor(Block); L.isOutermost() && !mayRepeat(L, Index, C))
        return false;
      continue;
    }
    BasicBlock *From = cast<PHINode>(Block->front()).getIncomingBlock(Index);
    if (!mayTake(From, Block, C) || !mayEnter(From, C))
      return false;
  }
  Instruction *Here = &At;
  for (unsigned Frame = 0; Here && Frame < MaxFrames; ++Frame) {
    if (!mayEnter(Here->getParent(), C))
      return false;
    Here = callerOf(*Here->getFunction(), C);
  }
  return true;
}

} // namespace gridfold
