/// \file
/// Soundness: see Paths.cpp for the order, and Strides.cpp for the values that are derived from the
/// first neighbour's. Every other instruction is copied as it is. Each access is one of the
/// original's, and LLVM's vectoriser joins only those that lie side by side.
///
/// Every branch outside a region is the same in all lanes, so all are on at each test. On the slow
/// path they then take the places of one of the original's waves after another.
#include "Rewrite.h"

#include "gridfold/Compat/LLVM.h"
#include "gridfold/Transform/Veil.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicsAMDGPU.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace gridfold {
namespace {

std::optional<IdRead> idReadAt(const Instruction &I) {
  return isa<CallInst>(I) ? LaunchValues::idOf(&I) : std::nullopt;
}

class Rewriter {
public:
  Rewriter(Narrower &N, Paths &Ways, const Widening &Wide, uint32_t WaveSize)
      : F(N.F), Ways(Ways), Wide(Wide), Shape(Ways.Shape), WaveSize(WaveSize), Maps(Wide.Factor),
        B(F.getContext()) {
    // These look at the code as it was.
    for (auto &[Condition, Test] : Ways.Tests) {
      noteOrdered(Condition);
      for (PHINode &Phi : Test.Resumed ? Test.Resumed->getHeader()->phis() : F.front().phis())
        Counters.insert({&Phi, {N.rangeAt(&Phi, Phi.getParent()->back()), Test.Resumed}});
    }
    ConvertsNarrowly = any_of(instructions(F), [](const Instruction &I) {
      return isa<FPToSIInst, FPToUIInst>(I) && I.getType()->getScalarSizeInBits() < 32;
    });
  }

  void run() {
    BasicBlock *Original = &F.front();
    B.SetInsertPoint(BasicBlock::Create(F.getContext(), "wide", &F, Original));
    Thread = B.CreateIntrinsic(B.getInt32Ty(), Intrinsic::amdgcn_workitem_id_x, {});
    Group = B.CreateIntrinsic(B.getInt32Ty(), Intrinsic::amdgcn_workgroup_id_x, {});
    FirstNeighbour = B.CreateShl(Thread, Log2_64(Wide.Factor));
    Slow = newBlock("slow");
    for (BasicBlock *Block : Ways.Order)
      if (!Ways.InRegions.contains(Block))
        prepare(*Block);
    for (auto &[Phi, Own] : Counters)
      Own.Advance = PHINode::Create(Phi->getType(), 2, "advance", Slow);
    emitTests(nullptr);
    B.CreateBr(Fast.lookup(Original));
    for (BasicBlock *Block : Ways.Order)
      if (!Ways.InRegions.contains(Block))
        emitBlock(*Block);
    emitSlowPath(*Original);
    removeUnreachableBlocks(F);
  }

private:
  struct Counter {
    ConstantRange Range;
    const Loop *Of;
    /// How far the fast path has moved it.
    PHINode *Advance = nullptr;
  };

  BasicBlock *newBlock(const Twine &Name = "") {
    return BasicBlock::Create(F.getContext(), Name, &F);
  }
  Value *valueOf(Value *V, uint64_t Neighbour) const {
    Value *Own = Maps[Neighbour].lookup(V);
    return Own ? Own : V;
  }
  uint64_t copiesOf(const Instruction &I) const {
    return Ways.Values.of(&I).Stride ? 1 : Wide.Factor;
  }

  /// For the thread of this \p Number among those of the original's that a wide block holds.
  Value *idFor(IdRead Id, Value *Number) {
    const auto Part = [&](uint64_t Below, uint64_t Size) {
      return B.CreateURem(B.CreateUDiv(Number, B.getInt32(Below)), B.getInt32(Size));
    };
    if (Id.Level == IdRead::WorkGroup)
      return B.CreateAdd(B.CreateMul(Group, B.getInt32(Wide.Blocks)),
                         Part(volume(Shape), Wide.Blocks));
    return Part(Id.Dim == 0 ? 1 : Shape[0] * (Id.Dim == 1 ? 1 : Shape[1]), Shape[Id.Dim]);
  }
  static bool moves(std::optional<IdRead> Id) {
    return Id && (Id->Level == IdRead::WorkItem || Id->Dim == 0);
  }

  void prepare(BasicBlock &Block) {
    BasicBlock *Own = Fast[&Block] = newBlock(Block.getName());
    for (PHINode &Phi : Block.phis())
      for (const uint64_t J : seq(copiesOf(Phi)))
        Maps[J][&Phi] = PHINode::Create(Phi.getType(), 2, "", Own);
  }

  /// Gives the other neighbours what follows from the first one's value.
  void derive(Instruction &I) {
    const std::optional<int64_t> Stride = Ways.Values.of(&I).Stride;
    Value *First = valueOf(&I, 0);
    for (int64_t J = 1; Stride && J < static_cast<int64_t>(Wide.Factor); ++J)
      Maps[J][&I] = *Stride == 0 ? First
                    : I.getType()->isPointerTy()
                        ? B.CreatePtrAdd(First, B.getInt64(J * *Stride))
                        : B.CreateAdd(First, ConstantInt::getSigned(I.getType(), J * *Stride));
  }

  /// The back end takes more from the operations around it when it packs a narrow value: it rounds
  /// two floats at once, and takes the high bits of a conversion that is out of range for zero.
  bool mustStandApart(const Value *Stored) const {
    return !isa<Constant, LoadInst>(Stored) && Stored->getType()->getScalarSizeInBits() < 32 &&
           !Stored->getType()->isPtrOrPtrVectorTy() &&
           (Stored->getType()->isFPOrFPVectorTy() || isa<BitCastInst>(Stored) || ConvertsNarrowly);
  }

  /// With \p IsEarly, it runs where the original's might not.
  void emit(Instruction &I, bool IsEarly) {
    if (Maps.front().count(&I) != 0 || isa<AssumeInst>(I))
      return;
    for (Value *Operand : I.operand_values())
      if (auto *Part = dyn_cast<Instruction>(Operand); Part && IsEarly)
        emit(*Part, IsEarly);
    if (const std::optional<IdRead> Id = idReadAt(I); moves(Id)) {
      Maps.front()[&I] = idFor(Id.value_or(IdRead()), FirstNeighbour);
      return derive(I);
    }
    // A condition that is tested later is an ordinary value until then.
    const bool IsPending = Ways.Tests.contains(&I);
    for (const uint64_t J : seq(IsPending ? Wide.Factor : copiesOf(I))) {
      Instruction *Copy = B.Insert(I.clone());
      Copy->setDebugLoc(I.getDebugLoc());
      RemapInstruction(Copy, Maps[J], RF_NoModuleLevelChanges | RF_IgnoreMissingLocals);
      if (IsEarly) {
        Copy->dropPoisonGeneratingFlags();
        Copy->dropUBImplyingAttrsAndMetadata();
      }
      if (isa<StoreInst>(I) && mustStandApart(I.getOperand(0)))
        makeOpaque(Copy->getOperandUse(0));
      Maps[J][&I] = Copy;
    }
    if (!IsPending)
      derive(I);
  }

  void noteOrdered(Value *Condition) {
    auto *Compare = dyn_cast<ICmpInst>(Condition);
    if (!Compare && match(Condition, m_CombineOr(m_LogicalOp(), m_Not(m_Value()))))
      for_each(cast<User>(Condition)->operand_values(), [&](Value *V) { noteOrdered(V); });
    // The host has been asked for all that it will check.
    const size_t Before = Ways.Values.Needs.size();
    if (Compare && Compare->isRelational() &&
        all_of(Compare->operand_values(),
               [&](Value *V) {
                 return V->getType()->isIntegerTy() &&
                        Ways.Values.neverWraps(V, Compare->isSigned(), *Compare);
               }) &&
        Ways.Values.Needs.size() == Before)
      Ordered.insert(Compare);
    Ways.Values.Needs.resize(Before);
  }

  /// True in a lane only if \p Condition is \p Wanted for all of its neighbours.
  Value *isForAll(Value *Condition, bool Wanted) {
    Value *L = nullptr;
    Value *R = nullptr;
    if (Value *Outcome = Outcomes.lookup(Condition))
      return Wanted ? Outcome : B.CreateNot(Outcome);
    if (match(Condition, m_Not(m_Value(L))))
      return isForAll(L, !Wanted);
    if (match(Condition, m_LogicalOp(m_Value(L), m_Value(R)))) {
      L = isForAll(L, Wanted);
      R = isForAll(R, Wanted);
      return match(Condition, m_LogicalAnd()) == Wanted ? B.CreateAnd(L, R) : B.CreateOr(L, R);
    }
    auto *Compare = dyn_cast<ICmpInst>(Condition);
    if (!Compare)
      return Wanted ? valueOf(Condition, 0) : B.CreateNot(valueOf(Condition, 0));
    const auto Holds = Wanted ? Compare->getPredicate() : Compare->getInversePredicate();
    L = Compare->getOperand(0);
    R = Compare->getOperand(1);
    const auto For = [&](uint64_t J) { return B.CreateICmp(Holds, valueOf(L, J), valueOf(R, J)); };
    const int64_t Rise =
        Ways.Values.of(L).Stride.value_or(0) - Ways.Values.of(R).Stride.value_or(0);
    if (Ordered.contains(Compare))
      return For((ICmpInst::isLT(Holds) || ICmpInst::isLE(Holds)) == (Rise > 0) ? Wide.Factor - 1
                                                                                : 0);
    if (Holds == CmpInst::ICMP_NE && Rise == 1 && L->getType()->isIntegerTy())
      return B.CreateICmpUGE(B.CreateSub(valueOf(R, 0), valueOf(L, 0)),
                             ConstantInt::get(L->getType(), Wide.Factor));
    if (Holds == CmpInst::ICMP_ULT && Rise > 0 && Ways.Values.of(R).isShared() &&
        L->getType()->isIntegerTy())
      return B.CreateICmpULT(
          valueOf(L, 0),
          B.CreateBinaryIntrinsic(Intrinsic::usub_sat, valueOf(R, 0),
                                  ConstantInt::get(R->getType(), Rise * (Wide.Factor - 1))));
    Value *All = For(0);
    for (const uint64_t J : seq<uint64_t>(1, Wide.Factor))
      All = B.CreateAnd(All, For(J));
    return All;
  }

  Value *lanesWith(Value *Condition) {
    return B.CreateIntrinsic(B.getIntNTy(WaveSize), Intrinsic::amdgcn_ballot, Condition);
  }
  Value *isInAllLanes(Value *Condition) {
    return B.CreateIsNull(lanesWith(B.CreateNot(Condition)));
  }

  /// For the kernel's start, or for a loop's \p Header. A test may rely on those before it, since
  /// the wave leaves if any fails.
  void emitTests(const BasicBlock *Header) {
    Value *Passes = nullptr;
    bool HasReturned = false;
    size_t Gates = count_if(make_second_range(Ways.Tests), std::mem_fn(&Paths::Test::IsGate));
    for (auto &[Condition, Test] : Ways.Tests) {
      if ((Test.At ? Test.At->getHeader() : nullptr) != Header)
        continue;
      // A wave with nothing to do should not pay for the other tests.
      if (!Header && Gates == 0 && !isa<Constant>(IsIdle) && !std::exchange(HasReturned, true))
        returnIfIdle();
      emit(*Condition, /*IsEarly=*/true);
      Value *Own = isForAll(Condition, Test.Must.value_or(true));
      Value *Outcome = Test.Must ? B.getInt1(*Test.Must) : isInAllLanes(Own);
      if (!Test.Must)
        Own = B.CreateOr(Outcome, isForAll(Condition, false));
      if (Test.IsGate)
        IsIdle = B.CreateOr(IsIdle, B.CreateAnd(Passes ? Passes : B.getTrue(),
                                                isForAll(Condition, Test.Must == false)));
      Passes = Passes ? B.CreateAnd(Passes, Own) : Own;
      Outcomes[Condition] = Outcome;
      for (ValueToValueMapTy &Map : Maps)
        Map[Condition] = Outcome;
      Gates -= Test.IsGate ? 1 : 0;
    }
    if (Passes)
      leaveUnless(Passes, Header);
  }

  void returnIfIdle() {
    BasicBlock *End = newBlock();
    BasicBlock *Next = newBlock();
    ReturnInst::Create(F.getContext(), End);
    B.CreateCondBr(isInAllLanes(IsIdle), End, Next);
    B.SetInsertPoint(Next);
  }

  void leaveUnless(Value *Passes, const BasicBlock *Header) {
    for (auto &[Phi, Own] : Counters) {
      Value *Start = Phi->getIncomingValueForBlock(Own.Of->getLoopPredecessor());
      Own.Advance->addIncoming(Own.Of->contains(Header)
                                   ? B.CreateSub(valueOf(Phi, 0), valueOf(Start, 0))
                                   : Constant::getNullValue(Phi->getType()),
                               B.GetInsertBlock());
    }
    BasicBlock *Next = newBlock();
    B.CreateCondBr(isInAllLanes(Passes), Next, Slow,
                   MDBuilder(F.getContext()).createLikelyBranchWeights());
    B.SetInsertPoint(Next);
  }

  /// \p ValueFor gives what a phi of \p To gets from the current block, for one neighbour.
  BasicBlock *edgeTo(BasicBlock &To, function_ref<Value *(PHINode &, uint64_t)> ValueFor) {
    for (PHINode &Phi : To.phis())
      for (const uint64_t J : seq(copiesOf(Phi)))
        cast<PHINode>(Maps[J][&Phi])->addIncoming(ValueFor(Phi, J), B.GetInsertBlock());
    return Fast.lookup(&To);
  }

  /// For a value of the counter, whose range no longer shows in its loop.
  void assumeRange(Value *V, const Counter &Own) {
    B.CreateAssumption(B.CreateICmpULE(V, B.getInt(Own.Range.getUnsignedMax())));
  }

  void emitBlock(BasicBlock &Block) {
    B.SetInsertPoint(Fast.lookup(&Block));
    for (PHINode &Phi : Block.phis()) {
      derive(Phi);
      if (const auto *Own = Counters.find(&Phi); Own != Counters.end())
        assumeRange(valueOf(&Phi, 0), Own->second);
    }
    emitTests(&Block);
    for (Instruction &I : make_range(Block.getFirstNonPHIIt(), std::prev(Block.end())))
      emit(I, /*IsEarly=*/false);
    if (const auto Own = Ways.Regions.find(&Block); Own != Ways.Regions.end())
      return emitRegion(Block, Own->second);
    Instruction *Exit = B.Insert(Block.back().clone());
    for (Use &Operand : Exit->operands())
      if (isa<Instruction>(Operand))
        Operand = valueOf(Operand, 0);
    for (const unsigned Index : seq(Exit->getNumSuccessors()))
      Exit->setSuccessor(Index, edgeTo(*Exit->getSuccessor(Index), [&](PHINode &Phi, uint64_t J) {
                           return valueOf(Phi.getIncomingValueForBlock(&Block), J);
                         }));
  }

  void emitRegion(BasicBlock &Fork, const Paths::Region &Own) {
    DenseMap<std::pair<PHINode *, uint64_t>, Value *> Results;
    for (const uint64_t J : seq(Wide.Factor)) {
      ValueToValueMapTy &Map = Maps[J];
      BasicBlock *Start = newBlock();
      B.CreateBr(Start);
      Fork.back().clone()->insertInto(Start, Start->end());
      SmallVector<BasicBlock *> Copies{Start};
      for (BasicBlock *Block : Own.Blocks)
        Map[Block] = Copies.emplace_back(CloneBasicBlock(Block, Map, "", &F));
      BasicBlock *End = newBlock();
      Map[&Fork] = Start;
      Map[Own.Join] = End;
      remapInstructionsInBlocks(Copies, Map);
      for (BasicBlock *Block : Own.Blocks)
        for (Instruction &I : *Block)
          if (const std::optional<IdRead> Id = idReadAt(I); moves(Id))
            replaceId(*cast<Instruction>(Map[&I]), Id.value_or(IdRead()), J);
      B.SetInsertPoint(End);
      for (PHINode &Phi : Own.Join->phis()) {
        PHINode *Result = B.CreatePHI(Phi.getType(), 2);
        for (auto [From, V] : zip_equal(Phi.blocks(), Phi.incoming_values()))
          if (From == &Fork || Own.Blocks.contains(From))
            Result->addIncoming(valueOf(V, J), cast<BasicBlock>(Map[From]));
        Results[{&Phi, J}] = Result;
      }
    }
    B.CreateBr(
        edgeTo(*Own.Join, [&](PHINode &Phi, uint64_t J) { return Results.lookup({&Phi, J}); }));
  }

  void replaceId(Instruction &Read, IdRead Id, uint64_t Neighbour) {
    B.SetInsertPoint(&Read);
    Read.replaceAllUsesWith(idFor(Id, B.CreateAdd(FirstNeighbour, B.getInt32(Neighbour))));
  }

  Value *keepLanesTogether() {
    return B.CreateIntrinsic(B.getVoidTy(), Intrinsic::amdgcn_wave_barrier, {});
  }

  void emitSlowPath(BasicBlock &Original) {
    B.SetInsertPoint(Slow);
    cast<CallInst>(keepLanesTogether())->addFnAttr(Attribute::get(F.getContext(), SlowPathAttr));
    Value *Lane = B.CreateAnd(Thread, WaveSize - 1);
    Value *Start = B.CreateOr(
        B.CreateAnd(FirstNeighbour, 0 - WaveSize * static_cast<uint32_t>(Wide.Factor)), Lane);
    BasicBlock *Round = newBlock("round");
    BasicBlock *Next = newBlock("next");
    BasicBlock *End = newBlock();
    Value *Last = B.getInt32(WaveSize * (Wide.Factor - 1));
    if (isa<Constant>(IsIdle)) {
      B.CreateBr(Round);
    } else {
      // The rounds end with that of the last lane that has work.
      Value *Busy = lanesWith(B.CreateNot(IsIdle));
      Value *Above = B.CreateBinaryIntrinsic(Intrinsic::ctlz, Busy, B.getTrue());
      Value *Lanes = B.CreateXor(B.CreateTrunc(Above, B.getInt32Ty()), WaveSize - 1);
      Last = B.CreateAnd(B.CreateShl(Lanes, Log2_64(Wide.Factor)), Last);
      B.CreateCondBr(B.CreateIsNull(Busy), End, Round);
    }
    B.SetInsertPoint(Round);
    PHINode *Passed = B.CreatePHI(B.getInt32Ty(), 2);
    // Otherwise the back end keeps a counter for each address.
    Value *Number = B.CreateOr(Start, B.CreateAnd(opaque(B, Passed), WaveSize * (Wide.Factor - 1)));
    for (BasicBlock *Block : Ways.Order) {
      for (Instruction &I : *Block)
        if (const std::optional<IdRead> Id = idReadAt(I); moves(Id))
          I.replaceAllUsesWith(idFor(Id.value_or(IdRead()), Number));
      if (isa<ReturnInst>(Block->back())) {
        Block->back().eraseFromParent();
        IRBuilder<>(Block).CreateBr(Next);
      }
    }
    B.CreateBr(&Original);
    for (auto &[Phi, Own] : Counters) {
      BasicBlock *Before = Own.Of->getLoopPredecessor();
      B.SetInsertPoint(Before->getTerminator());
      Value *Resumed = B.CreateAdd(Phi->getIncomingValueForBlock(Before), Own.Advance);
      assumeRange(Resumed, Own);
      Phi->setIncomingValueForBlock(Before, Resumed);
    }

    B.SetInsertPoint(Next);
    // No lane may start its next round before the others have finished this one.
    keepLanesTogether();
    Value *More = B.CreateAdd(Passed, B.getInt32(WaveSize));
    Passed->addIncoming(B.getInt32(0), Slow);
    Passed->addIncoming(More, Next);
    MDNode *Rolled = MDNode::getDistinct(
        F.getContext(),
        {nullptr,
         MDNode::get(F.getContext(), MDString::get(F.getContext(), "llvm.loop.unroll.disable"))});
    Rolled->replaceOperandWith(0, Rolled);
    B.CreateCondBr(B.CreateICmpULT(Passed, Last), Round, End)
        ->setMetadata(LLVMContext::MD_loop, Rolled);
    ReturnInst::Create(F.getContext(), End);
  }

  Function &F;
  Paths &Ways;
  const Widening &Wide;
  Dim3<uint32_t> Shape;
  uint32_t WaveSize;
  /// For each neighbour, its copy of each of the original's values.
  std::vector<ValueToValueMapTy> Maps;
  DenseMap<const BasicBlock *, BasicBlock *> Fast;
  DenseMap<const Value *, Value *> Outcomes;
  /// The comparisons that change at most once from the first neighbour to the last.
  SmallPtrSet<const Value *, 8> Ordered;
  MapVector<PHINode *, Counter> Counters;
  bool ConvertsNarrowly = false;
  IRBuilder<> B;
  Value *Thread = nullptr;
  Value *Group = nullptr;
  Value *FirstNeighbour = nullptr;
  /// True in a lane only if none of its neighbours has anything to do.
  Value *IsIdle = B.getFalse();
  BasicBlock *Slow = nullptr;
};

} // namespace

void rewriteAsWide(Narrower &N, Paths &Ways, const Widening &Wide, uint32_t WaveSize) {
  Rewriter(N, Ways, Wide, WaveSize).run();
}

} // namespace gridfold
