/// \file
/// Chooses how many neighbours a thread gets, and moves the kernel from its launch to the wide one.
///
/// Soundness: the ids are computed anew, the block's sizes are constants, and the grid's come from
/// the host. A kernel that reads anything else about its launch is refused.
#include "gridfold/Transform/Widen.h"

#include "Rewrite.h"
#include "gridfold/AMDGPU/LaunchAttributes.h"
#include "gridfold/AMDGPU/NeedAttributes.h"
#include "gridfold/Transform/MoveToHost.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicsAMDGPU.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/AMDGPUAddrSpace.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace gridfold {
namespace {

constexpr StringLiteral AskedAttr = "gridfold-widen";
constexpr StringLiteral WideAttr = "gridfold-wide";
constexpr StringLiteral EdgesAttr = "gridfold-wide-edges";
constexpr StringLiteral RefusedAttr = "gridfold-not-wide";
/// The widest access that a thread can make.
constexpr uint64_t MaxBytes = 16;

template <typename T> T jsonIn(const Function &F, StringRef Name) {
  return F.hasFnAttribute(Name)
             ? cantFail(json::parse<T>(F.getFnAttribute(Name).getValueAsString()))
             : T();
}

/// Makes the kernel take its number of blocks in x from \p Count.
bool detachFromGrid(Function &F, Argument &Count, const LaunchBounds &Bounds,
                    const DeviceModule &M) {
  LaunchValues Abi(Bounds, M.layout(), M.processor(F));
  Abi.learnLoads(F, PointerFlow(M, F));
  SmallVector<Instruction *> Pending;
  for (Instruction &I : instructions(F))
    if (const auto *Call = dyn_cast<IntrinsicInst>(&I);
        Call && isAbiPointer(Call->getIntrinsicID()))
      Pending.push_back(&I);
  while (!Pending.empty()) {
    Instruction *I = Pending.pop_back_val();
    if (I->getType()->isPointerTy() && isa<IntrinsicInst, GetElementPtrInst>(I)) {
      for (User *U : I->users())
        Pending.push_back(cast<Instruction>(U));
      continue;
    }
    const AbiField *Field = isa<LoadInst>(I) ? Abi.fieldOf(I) : nullptr;
    if (!Field || !is_contained({Quantity::BlockCount, Quantity::GridSize}, Field->What))
      return false;
    IRBuilder<> B(I);
    Value *Blocks = Field->Dim == 0 ? cast<Value>(&Count) : B.Insert(I->clone());
    I->replaceAllUsesWith(B.CreateMul(
        Blocks, B.getInt32(Field->What == Quantity::GridSize ? Bounds.Shape[Field->Dim].Min : 1)));
  }
  return true;
}

/// As a choice, a clamp or a reflection has a condition that a wave can test. And the stride of an
/// `int` that was taken from a longer number shows only as a cast.
void spellOutIndices(Function &F) {
  for (Instruction *I : addressingIn(F)) {
    IRBuilder<> B(I);
    Value *V = nullptr;
    if (auto *Clamp = dyn_cast<MinMaxIntrinsic>(I)) {
      Value *Left = Clamp->getLHS();
      Value *Right = Clamp->getRHS();
      const auto Picks = CmpInst::getNonStrictPredicate(Clamp->getPredicate());
      I->replaceAllUsesWith(B.CreateSelect(B.CreateICmp(Picks, Left, Right), Left, Right));
    } else if (match(I, m_Intrinsic<Intrinsic::abs>(m_Value(V)))) {
      I->replaceAllUsesWith(B.CreateSelect(B.CreateIsNotNeg(V), V, B.CreateNeg(V)));
    } else if (I->getType()->isIntegerTy(64) &&
               match(I, m_AShr(m_Shl(m_Value(V), m_SpecificInt(32)), m_SpecificInt(32)))) {
      I->replaceAllUsesWith(B.CreateSExt(B.CreateTrunc(V, B.getInt32Ty()), I->getType()));
    }
  }
}

/// The back end gives LDS this alignment anyway, but only after accesses could have been joined.
void alignLds(Function &F) {
  for (GlobalVariable &G : F.getParent()->globals())
    if (G.getAddressSpace() == AMDGPUAS::LOCAL_ADDRESS && G.hasInitializer() &&
        F.getDataLayout().getTypeAllocSize(G.getValueType()) >= MaxBytes &&
        G.getName().ends_with(F.getName().substr(F.getName().find(VariantMarker))))
      G.setAlignment(std::max(G.getAlign().valueOrOne(), Align(MaxBytes)));
}

/// The last wide block of a row may hold blocks that the program did not ask for.
void skipBlocksPastGrid(Function &F, Argument &Count) {
  BasicBlock *First = &F.front();
  BasicBlock *End = BasicBlock::Create(F.getContext(), "", &F);
  ReturnInst::Create(F.getContext(), End);
  IRBuilder<> B(BasicBlock::Create(F.getContext(), "", &F, First));
  Value *Id = B.CreateIntrinsic(B.getInt32Ty(), Intrinsic::amdgcn_workgroup_id_x, {});
  B.CreateCondBr(B.CreateICmpULT(Id, &Count), First, End);
}

struct Analysis {
  Analysis(Function &F, const DeviceModule &M) : N(F), Host(HostSide::of(F, M)) {
    N.Host = Host ? &*Host : nullptr;
  }
  Narrower N;
  std::optional<HostSide> Host;
};

/// The address of each access whose neighbours lie close together, and the bytes between them.
SmallVector<std::pair<Value *, uint64_t>> closeAccesses(const Paths &Ways) {
  SmallVector<std::pair<Value *, uint64_t>> Found;
  for (BasicBlock *Block : Ways.Order)
    for (Instruction &I : *Block)
      if (Value *Address = getLoadStorePointerOperand(&I);
          Address && !Ways.InRegions.contains(Block))
        if (const uint64_t Bytes = std::abs(Ways.Values.of(Address).Stride.value_or(0));
            Bytes != 0 && Bytes <= MaxBytes)
          Found.emplace_back(Address, Bytes);
  return Found;
}

/// The most neighbours whose elements fit in one access. With more, the lanes' accesses would no
/// longer follow each other.
Refusal choose(Function &F, const DeviceModule &M, const Dim3<uint32_t> &Block, uint64_t Most,
               Widening &Wide) {
  Refusal Why = Ground::WideBlock;
  Analysis Own(F, M);
  for (uint64_t Factor = Most; Factor > 1 && !Why.empty(); Factor /= 2) {
    Wide = Widening::of(Block, Factor).value_or(Widening());
    if (Wide.Factor == 0 || (Wide.Blocks != 1 && worksAsBlock(F)))
      continue;
    const Paths Ways(Own.N, Wide, Block, F.front());
    const auto Close = closeAccesses(Ways);
    Why = Ways.WhyNot;
    if (Why.empty() &&
        (Close.empty() || *max_element(make_second_range(Close)) * Factor > MaxBytes))
      Why = Ground::NothingWider;
  }
  return Why;
}

void promiseWideLaunch(Function &F, LaunchBounds Bounds, const Widening &Wide,
                       const DeviceModule &M) {
  for (const StringRef Name : {attr::FlatSize, attr::MaxGroups, attr::MinGroups, attr::MaxShape})
    F.removeFnAttr(Name);
  F.setMetadata(attr::RequiredSize, nullptr);
  for (const Argument &Parameter : F.args())
    F.removeParamAttr(Parameter.getArgNo(), attr::Covered);
  retractUnused(F, {Input::WorkItemIdX, Input::WorkGroupIdX});
  Bounds.Flat = Interval::exactly(Wide.Threads);
  Bounds.Shape = {Bounds.Flat, Interval::exactly(1), Interval::exactly(1)};
  for (uint32_t *End : {&Bounds.Groups[0].Min, &Bounds.Groups[0].Max})
    *End = divideCeil(*End, Wide.Blocks);
  promiseBounds(F, Bounds, M.processor(F));
}

Refusal tryWidening(Function &F, const DeviceModule &M, uint64_t Most) {
  const LaunchBounds Bounds = declaredBounds(F, M);
  const Interval Row = Bounds.Groups[0];
  Argument &Count = *F.getArg(F.arg_size() - 1);
  Count.addAttr(Attribute::get(F.getContext(), Attribute::Range, toConstantRange(Row, 32)));
  if (const Refusal Why = whyNotWide(F); !Why.empty())
    return Why;
  // With clusters, the grid's shape is part of the program.
  if (M.processor(F).HasClusters || !isExact(Bounds.Shape) || !detachFromGrid(F, Count, Bounds, M))
    return Ground::WideSizes;
  spellOutIndices(F);
  alignLds(F);
  applyEdits({}, F);

  Widening Wide;
  if (const Refusal Why = choose(F, M, minima(Bounds.Shape), Most, Wide); !Why.empty())
    return Why;
  Wide.Parameters = Count.getArgNo();
  BasicBlock &First = F.front();
  if (Wide.Blocks > 1 && !(Row.isExact() && Row.Min % Wide.Blocks == 0))
    skipBlocksPastGrid(F, Count);
  for (bool Changed = true; Changed;) {
    Analysis Draft(F, M);
    Changed = dropPartialPromises(Paths(Draft.N, Wide, minima(Bounds.Shape), First));
  }
  Analysis Own(F, M);
  Paths Ways(Own.N, Wide, minima(Bounds.Shape), First);
  const auto IsChecked = [&](const HostValue &V) { return Own.Host && Own.Host->checks(V); };
  if (!Ways.WhyNot.empty() || !all_of(Ways.Values.Needs, IsChecked))
    return Ways.WhyNot.empty() ? Ground::NothingWider : Ways.WhyNot;
  for (const auto &[Address, Bytes] : closeAccesses(Ways))
    for_each(Ways.Values.alignmentOf(Address, Wide.Factor << countr_zero(Bytes)), IsChecked);
  if (Own.Host)
    Own.Host->save(F);
  if (const std::optional<Conditions> Edges = rareEdges(Ways, Wide))
    F.addFnAttr(EdgesAttr, formatv("{0}", json::Value(*Edges)).str());
  rewriteAsWide(Own.N, Ways, Wide, M.processor(F).WaveSize);
  promiseWideLaunch(F, Bounds, Wide, M);
  F.addFnAttr(WideAttr, formatv("{0}", toJSON(Wide)).str());
  return {};
}

} // namespace

void askForWidening(Function &Kernel, uint64_t Factor) {
  Kernel.addFnAttr(AskedAttr, std::to_string(Factor));
}

bool awaitsWidening(const Function &F) { return F.hasFnAttribute(AskedAttr); }

void widen(Function &Kernel, const DeviceModule &M) {
  const uint64_t Most = Kernel.getFnAttributeAsParsedInteger(AskedAttr);
  Kernel.removeFnAttr(AskedAttr);
  const bool Fits = hasRoomForValues(Kernel);
  Function &F = withParameters(Kernel, HostValue{HostValue::Grid, 32});
  offerHostValues(F, hostValuesOf(F), /*MayAskForMore=*/false);
  const Refusal Why = Fits ? tryWidening(F, M, Most) : Ground::WideSizes;
  if (Why.empty())
    return;
  F.dropAllReferences();
  ReturnInst::Create(F.getContext(), BasicBlock::Create(F.getContext(), "", &F));
  F.addFnAttr(RefusedAttr, formatv("{0}", toJSON(Why)).str());
}

Widening wideningOf(const Function &Kernel) { return jsonIn<Widening>(Kernel, WideAttr); }

Refusal whyNotWidened(const Function &Kernel) { return jsonIn<Refusal>(Kernel, RefusedAttr); }

std::optional<Conditions> rareEdgesOf(const Function &Kernel) {
  return jsonIn<std::optional<Conditions>>(Kernel, EdgesAttr);
}

bool startsSlowPath(const Instruction &I) {
  return isa<CallInst>(I) && cast<CallInst>(I).hasFnAttr(SlowPathAttr);
}

} // namespace gridfold
