/// \file
/// Follows one thread of a known launch through its kernel, as far as constants decide its way.
/// Beside each 32-bit value goes the number that it would be with no limit on its size.

#include "Chains.h"
#include "gridfold/Diagnose/CodeFaults.h"
#include "gridfold/Diagnose/Rules.h"

#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/MemoryLocation.h"
#include "llvm/Analysis/PostDominators.h"
#include "llvm/IR/IntrinsicsAMDGPU.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/CheckedArithmetic.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace gridfold {
namespace {

struct State {
  Constant *Known = nullptr;
  std::optional<int64_t> Unlimited = {};
  /// Where the index that it comes from outgrew its bits, and to what.
  const Instruction *Cause = nullptr;
  int64_t Reached = 0;

  const ConstantInt *number() const { return dyn_cast_or_null<ConstantInt>(Known); }
};

State stateOf(Constant *C) {
  const auto *Number = dyn_cast_or_null<ConstantInt>(C);
  if (Number)
    return {C, Number->getValue().trySExtValue()};
  return {isa_and_nonnull<UndefValue>(C) ? nullptr : C};
}

class Walk {
public:
  Walk(const DeviceModule &M, Function &Kernel, const Launch &L)
      : Kernel(Kernel), L(L), Layout(M.layout()), Dominators(Kernel), Joins(Kernel),
        Loops(Dominators) {}

  std::optional<Note> run(const Dim3<uint32_t> &Which) {
    constexpr unsigned MaxSteps = 10000;
    Thread = Which;
    Values.clear();
    for (Argument &A : Kernel.args())
      Values[&A] = stateOf(argument(A, 0, A.getType()));
    BasicBlock *Block = &Kernel.getEntryBlock();
    for (unsigned Steps = 0; Block && Steps < MaxSteps; Block = leave(*Block))
      for (Instruction &I : make_range(Block->getFirstNonPHIIt(), Block->end())) {
        ++Steps;
        const std::optional<MemoryLocation> At = MemoryLocation::getOrNone(&I);
        if (const State Address = At ? Values.lookup(At->Ptr) : State(); Address.Cause)
          return rules::IndexOverflow.finding(
              formatv("it overflows a 32-bit index, which reaches {0} in the last block of a grid "
                      "of {1}",
                      Address.Reached, describeBox(L.Grid)),
              chainOf({}, Kernel, Address.Cause));
        const State Result = compute(I);
        Values[&I] = Result;
      }
    return std::nullopt;
  }

private:
  State of(Value *V) const {
    return isa<Constant>(V) ? stateOf(cast<Constant>(V)) : Values.lookup(V);
  }

  Constant *argument(const Argument &A, uint64_t Offset, Type *T) const {
    for (const ArgumentFact &Fact : L.Arguments)
      if (const uint64_t Within = Offset - Fact.Field.value_or(0);
          Fact.Index == A.getArgNo() && Fact.isExact() && T->isIntegerTy() && Within < Fact.Bytes &&
          T->getIntegerBitWidth() <= 8 * (Fact.Bytes - Within))
        return ConstantInt::get(
            T, APInt(64, Fact.Min).extractBits(T->getIntegerBitWidth(), 8 * Within));
    return nullptr;
  }

  Constant *load(LoadInst &Load) const {
    APInt Offset(Load.getDataLayout().getIndexSizeInBits(Load.getPointerAddressSpace()), 0);
    const Value *Base = Load.getPointerOperand()->stripAndAccumulateConstantOffsets(
        Load.getDataLayout(), Offset, /*AllowNonInbounds=*/true);
    if (const auto *A = dyn_cast<Argument>(Base); A && A->hasByRefAttr())
      return argument(*A, Offset.getZExtValue(), Load.getType());
    const bool IsPacket = match(Base, m_Intrinsic<Intrinsic::amdgcn_dispatch_ptr>());
    const AbiField *Field =
        IsPacket || match(Base, m_Intrinsic<Intrinsic::amdgcn_implicitarg_ptr>())
            ? Layout.fieldAt(IsPacket ? AbiBlock::Packet : AbiBlock::Hidden, Offset.getSExtValue())
            : nullptr;
    if (!Field || Offset != Field->Offset || !Load.getType()->isIntegerTy(8 * Field->Size) ||
        Field->What == Quantity::GridDims)
      return nullptr;
    const uint32_t Size = L.Block[Field->Dim].Min, Count = L.Grid[Field->Dim].Min;
    return ConstantInt::get(Load.getType(), Field->What == Quantity::GroupSize    ? Size
                                            : Field->What == Quantity::BlockCount ? Count
                                            : Field->What == Quantity::GridSize   ? Size * Count
                                                                                  : 0);
  }

  Constant *fold(Instruction &I) const {
    if (auto *Load = dyn_cast<LoadInst>(&I))
      return load(*Load);
    if (const auto *Call = dyn_cast<IntrinsicInst>(&I)) {
      if (const unsigned D = Call->getIntrinsicID() - Intrinsic::amdgcn_workitem_id_x; D < NumDims)
        return ConstantInt::get(I.getType(), Thread[D]);
      if (const unsigned D = Call->getIntrinsicID() - Intrinsic::amdgcn_workgroup_id_x; D < NumDims)
        return ConstantInt::get(I.getType(), L.Grid[D].Min - 1);
    }
    SmallVector<Constant *> Operands;
    for (Value *Operand : I.operand_values())
      Operands.push_back(of(Operand).Known);
    return !I.getType()->isIntegerTy() || is_contained(Operands, nullptr)
               ? nullptr
               : ConstantFoldInstOperands(&I, Operands, I.getDataLayout());
  }

  std::optional<int64_t> unlimited(const Instruction &I) const {
    const std::optional<int64_t> A = of(I.getOperand(0)).Unlimited;
    const std::optional<int64_t> B = of(I.getOperand(I.getNumOperands() - 1)).Unlimited;
    if (!A || !B || isa<TruncInst>(I))
      return isa<TruncInst>(I) ? A : std::nullopt;
    switch (I.getOpcode()) {
    case Instruction::Sub:
      return checkedSub(*A, *B);
    case Instruction::Mul:
      return checkedMul(*A, *B);
    case Instruction::Shl:
      return checkedMul(*A, int64_t{1} << (*B & 31));
    default:
      return checkedAdd(*A, *B);
    }
  }

  // A hash that is masked or reduced wraps on purpose, so other operations forget the cause.
  State compute(Instruction &I) const {
    if (auto *Select = dyn_cast<SelectInst>(&I)) {
      const ConstantInt *Condition = of(Select->getCondition()).number();
      return Condition ? of(Select->getOperand(Condition->isOne() ? 1 : 2)) : State();
    }
    State Result = stateOf(fold(I));
    if (!isa<OverflowingBinaryOperator, TruncInst, SExtInst, ZExtInst, GetElementPtrInst>(I) &&
        !match(&I, m_DisjointOr(m_Value(), m_Value())))
      return Result;
    const bool IsNarrow = I.getType()->isIntegerTy(32) && !isa<SExtInst, ZExtInst>(I);
    for (Value *Operand : I.operand_values()) {
      const State From = of(Operand);
      const bool Widens = !IsNarrow && Operand->getType()->isIntegerTy(32);
      const bool IsUnsigned = isa<ZExtInst>(I) && !I.hasNonNeg();
      if (IsNarrow ? !Result.Cause && From.Cause
          : Widens ? !isa<TruncInst>(I) &&
                         From.Unlimited > (IsUnsigned ? int64_t{UINT32_MAX} : INT32_MAX)
                   : From.Cause && !isa<TruncInst>(I))
        std::tie(Result.Cause, Result.Reached) =
            std::pair(From.Cause, Widens ? From.Unlimited.value_or(0) : From.Reached);
    }
    if (IsNarrow && Result.Known) {
      Result.Unlimited = unlimited(I);
      if (!Result.Cause && Result.Unlimited > INT32_MAX)
        Result.Cause = &I;
    }
    return Result;
  }

  /// What a loop adds to \p V in each pass, if that is a counter or its next value.
  const ConstantInt *stepOf(Value *V, const Loop &Around) const {
    for (PHINode &Phi : Around.getHeader()->phis())
      if (Value *Step = nullptr, *Next = Phi.getIncomingValueForBlock(Around.getLoopLatch());
          (V == &Phi || V == Next) && match(Next, m_c_Add(m_Specific(&Phi), m_Value(Step))) &&
          Around.isLoopInvariant(Step))
        return of(Step).number();
    return nullptr;
  }

  /// The passes that lie between the one that is ending and the last.
  int64_t passesToSkip(const Loop &Around) const {
    auto *Test = Around.getLoopLatch() && Around.getExitingBlock() == Around.getLoopLatch()
                     ? Around.getLatchCmpInst()
                     : nullptr;
    if (!Test || !Around.isLoopInvariant(Test->getOperand(1)))
      return 0;
    const ConstantInt *Step = stepOf(Test->getOperand(0), Around);
    const std::optional<int64_t> Now = of(Test->getOperand(0)).Unlimited;
    const std::optional<int64_t> End = of(Test->getOperand(1)).Unlimited;
    if (!Step || Step->getBitWidth() > 64 || Step->getSExtValue() <= 0 || !Now || !End ||
        *Now < 0 || *End <= *Now)
      return 0;
    return (*End - *Now - 1) / Step->getSExtValue();
  }

  /// Returns the next block that the thread certainly gets to, with its phis set.
  BasicBlock *leave(BasicBlock &From) {
    Instruction &Exit = *From.getTerminator();
    if (Exit.getNumSuccessors() == 0)
      return nullptr;
    BasicBlock *To = From.getUniqueSuccessor();
    if (const ConstantInt *Choice = To ? nullptr : of(Exit.getOperand(0)).number())
      To = isa<SwitchInst>(Exit) ? cast<SwitchInst>(Exit).findCaseValue(Choice)->getCaseSuccessor()
                                 : Exit.getSuccessor(Choice->isOne() ? 0 : 1);
    if (!To)
      return skipFrom(From);
    const Loop *Around = Loops.getLoopFor(To);
    const int64_t Skipped =
        Loops.isLoopHeader(To) && Around->contains(&From) ? passesToSkip(*Around) : 0;
    SmallVector<std::pair<PHINode *, State>> Next;
    for (PHINode &Phi : To->phis()) {
      State Own = of(Phi.getIncomingValueForBlock(&From));
      if (Skipped != 0)
        Own = advance(Phi, Own, stepOf(&Phi, *Around), Skipped);
      Next.emplace_back(&Phi, Own);
    }
    for (const auto &[Phi, Own] : Next)
      Values[Phi] = Own;
    return To;
  }

  static State advance(PHINode &Phi, const State &Now, const ConstantInt *Step, int64_t Passes) {
    const std::optional<int64_t> Later =
        Step && Now.Unlimited && Step->getBitWidth() <= 64
            ? checkedMulAdd(Step->getSExtValue(), Passes, *Now.Unlimited)
            : std::nullopt;
    if (!Later)
      return {};
    return {ConstantInt::get(Phi.getContext(), APInt(64, *Later).trunc(Step->getBitWidth())), Later,
            Step->getBitWidth() == 32 && *Later > INT32_MAX ? &Phi : nullptr};
  }

  /// Data decides the way, so it goes on where the ways meet, and forgets what lies between.
  BasicBlock *skipFrom(BasicBlock &From) {
    const DomTreeNode *Join = Joins.getNode(&From)->getIDom();
    BasicBlock *To = Join ? Join->getBlock() : nullptr;
    SmallSetVector<BasicBlock *, 16> Between(succ_begin(&From), succ_end(&From));
    for (size_t Next = 0; To && Next < Between.size(); ++Next) {
      for (const Instruction &I : *Between[Next])
        Values.erase(&I);
      if (BasicBlock *Each = Between[Next]; Each != To)
        Between.insert(succ_begin(Each), succ_end(Each));
    }
    return To;
  }

  Function &Kernel;
  const Launch &L;
  AbiLayout Layout;
  DominatorTree Dominators;
  PostDominatorTree Joins;
  LoopInfo Loops;
  Dim3<uint32_t> Thread{};
  DenseMap<const Value *, State> Values;
};

} // namespace

std::optional<Note> findOverflow(const DeviceModule &M, const Function &Kernel, const Launch &L) {
  if (!isExact(L.Block) || !isExact(L.Grid))
    return std::nullopt;
  Walk Own(M, const_cast<Function &>(Kernel), L);
  // A bounds check may stop the last thread.
  const std::optional<Note> Last =
      Own.run({L.Block[0].Min - 1, L.Block[1].Min - 1, L.Block[2].Min - 1});
  return Last ? Last : Own.run({});
}

} // namespace gridfold
