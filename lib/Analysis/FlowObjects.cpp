#include "FlowBuilder.h"

#include "gridfold/Compat/LLVM.h"

#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/IR/GetElementPtrTypeIterator.h"

#include <numeric>

using namespace llvm;

namespace gridfold {
namespace {

/// The most entries of a table that one load is checked against.
constexpr uint64_t MaxTableEntries = 1 << 16;

bool holdsPointers(Type *Root) {
  SmallSetVector<Type *, 8> Types;
  Types.insert(Root);
  for (size_t Next = 0; Next < Types.size(); ++Next) {
    if (Types[Next]->isPointerTy())
      return true;
    compat::insertAll(Types, Types[Next]->subtypes());
  }
  return false;
}

bool isTable(const GlobalVariable &G) {
  return G.isConstant() && G.hasDefinitiveInitializer() && holdsPointers(G.getValueType());
}

/// What one index adds to an address: one of Deltas, plus any multiple of Step.
struct Displacement {
  SmallVector<int64_t> Deltas{0};
  uint32_t Step = 0;
};

Displacement displacementOf(const GetElementPtrInst &GEP, gep_type_iterator Indexed,
                            const Use &Index, ValueRanges &Ranges) {
  const DataLayout &DL = GEP.getDataLayout();
  if (StructType *Struct = Indexed.getStructTypeOrNull()) {
    const uint64_t Field = cast<ConstantInt>(Index.get())->getZExtValue();
    const TypeSize Offset = DL.getStructLayout(Struct)->getElementOffset(Field);
    return {{static_cast<int64_t>(Offset.getKnownMinValue())}, Offset.isScalable() ? 1U : 0U};
  }
  const TypeSize Size = Indexed.getSequentialElementStride(DL);
  if (Size.isScalable() || !isUInt<31>(Size.getFixedValue()))
    return {{0}, 1};
  const auto Scale = static_cast<uint32_t>(Size.getFixedValue());
  std::optional<SmallVector<int64_t>> Values = Ranges.enumerate(Index, PointsTo::MaxOffsets);
  if (Values && all_of(*Values, isInt<32>)) {
    for (int64_t &Value : *Values)
      Value *= Scale;
    return {std::move(*Values), 0};
  }
  // A product that may wrap keeps only the low zero bits of the element size.
  return {{0}, GEP.hasNoUnsignedSignedWrap() ? Scale : Scale & -Scale};
}

} // namespace

uint32_t FlowBuilder::objectId(TrackedObject::Kind What, const GlobalObject *Owner) {
  auto [It, IsNew] = Result.ObjectIds.try_emplace({Owner, What}, Result.Objects.size());
  if (IsNew)
    Result.Objects.push_back({What, Owner});
  return It->second;
}

PointsTo FlowBuilder::startOf(TrackedObject::Kind What, const GlobalObject *Owner) {
  return PointsTo({Pointee{objectId(What, Owner)}});
}

void FlowBuilder::seedGlobals() {
  for (const Function &F : M.ir()) {
    if (F.isDeclaration())
      continue;
    if (isEntry(F) || M.isVisibleOutside(F) || !M.hasExactBody(F))
      escape(objectId(TrackedObject::Function, &F), nullptr);
    for (const Use &PersonalityOrPrefix : F.operands())
      escapeWithin(cast<Constant>(PersonalityOrPrefix.get()), nullptr);
  }
  // A table in a section of its own can be found without naming it.
  for (const GlobalVariable &G : M.ir().globals())
    if (G.hasInitializer() && !(isTable(G) && G.hasLocalLinkage() && !G.hasSection()))
      escapeWithin(G.getInitializer(), nullptr);
  for (const GlobalAlias &Alias : M.ir().aliases())
    if (!Alias.hasLocalLinkage())
      escapeWithin(Alias.getAliasee(), nullptr);
  for (const GlobalIFunc &IFunc : M.ir().ifuncs())
    escapeWithin(IFunc.getResolver(), nullptr);
}

PointsTo FlowBuilder::evaluate(const Constant *C) {
  if (isa<ConstantPointerNull, UndefValue>(C))
    return PointsTo::null();
  const DataLayout &DL = M.ir().getDataLayout();
  int64_t Offset = 0;
  while (true) {
    const auto *Alias = dyn_cast<GlobalAlias>(C);
    const auto *GEP = dyn_cast<GEPOperator>(C);
    APInt Delta(DL.getIndexTypeSizeInBits(C->getType()), 0);
    if (Alias && !Alias->isWeakForLinker() && !Alias->isInterposable()) {
      C = Alias->getAliasee();
    } else if (GEP && GEP->accumulateConstantOffset(DL, Delta) && Delta.isSignedIntN(32)) {
      Offset += Delta.getSExtValue();
      C = cast<Constant>(GEP->getPointerOperand());
    } else if (isa<AddrSpaceCastOperator>(C) &&
               keepsAddress(C->getOperand(0)->getType(), C->getType())) {
      C = cast<Constant>(C->getOperand(0));
    } else {
      break;
    }
  }
  if (const auto *F = dyn_cast<Function>(C); F && Offset == 0)
    return startOf(TrackedObject::Function, F);
  if (const auto *G = dyn_cast<GlobalVariable>(C); G && isTable(*G))
    return PointsTo({Pointee{objectId(TrackedObject::Table, G)}.moved(Offset)});
  escapeWithin(C, nullptr);
  return PointsTo::foreign();
}

PointsTo FlowBuilder::offsetBy(const PointsTo &Base, const GetElementPtrInst &GEP) {
  bool IsForeign = Base.mayBeForeign() || Base.mayBeNull();
  SmallVector<Pointee, 1> Places;
  for (const Pointee &P : Base.places()) {
    if (objectAt(P).What != TrackedObject::Function || GEP.hasAllZeroIndices()) {
      Places.push_back(P);
    } else {
      escape(P.Object, &GEP);
      IsForeign = true;
    }
  }
  PointsTo Moved(std::move(Places));
  gep_type_iterator Indexed = gep_type_begin(GEP);
  for (const Use &Index : GEP.indices()) {
    if (Moved.places().empty())
      break;
    const Displacement By = displacementOf(GEP, Indexed++, Index, Ranges);
    SmallVector<Pointee, 1> Next;
    for (const Pointee &P : Moved.places())
      for (int64_t Delta : By.Deltas)
        Next.push_back(P.moved(Delta, By.Step));
    Moved = PointsTo(std::move(Next));
  }
  return IsForeign ? Moved.join(PointsTo::foreign()) : Moved;
}

void FlowBuilder::read(const Instruction &Reader, const PointsTo &From,
                       std::optional<uint64_t> Size) {
  const auto *Load = dyn_cast<LoadInst>(&Reader);
  PointsTo Loaded = From.mayBeForeign() || From.mayBeNull() ? PointsTo::foreign() : PointsTo();
  bool ReadsAbi = false;
  for (const Pointee &P : From.places()) {
    const TrackedObject::Kind What = objectAt(P).What;
    if (What == TrackedObject::Table && Load) {
      Loaded = Loaded.join(readTable(*Load, P));
      continue;
    }
    Loaded = Loaded.join(PointsTo::foreign());
    if (What == TrackedObject::Table || What == TrackedObject::Function)
      escape(P.Object, &Reader);
    else
      ReadsAbi = true;
  }
  if (ReadsAbi || Result.AbiReads.contains(&Reader)) {
    PointerFlow::Read &Entry = Result.AbiReads[&Reader];
    Entry = {Entry.From.join(From), Size};
  }
  if (Reader.getType()->isPointerTy())
    add(&Reader, Loaded);
}

PointsTo FlowBuilder::readTable(const LoadInst &Load, const Pointee &Place) {
  // LLVM's constant folder takes mutable constants, but only reads them.
  auto &Table = const_cast<GlobalVariable &>(*cast<GlobalVariable>(objectAt(Place).Owner));
  const DataLayout &DL = Load.getDataLayout();
  auto GiveUp = [&] {
    escape(Place.Object, &Load);
    return PointsTo::foreign();
  };
  const TypeSize LoadSize = DL.getTypeStoreSize(Load.getType());
  if (Load.isVolatile() || LoadSize.isScalable())
    return GiveUp();
  // A load outside the table, or at a misaligned offset, is undefined.
  const auto Last = static_cast<int64_t>(DL.getTypeAllocSize(Table.getValueType()).getFixedValue() -
                                         LoadSize.getFixedValue());
  const Align Aligned = std::min(Load.getAlign(), Table.getPointerAlignment(DL));
  if (Place.Offset < 0 || Place.Offset > Last ||
      (!Place.isExact() &&
       Last / std::max<uint64_t>(Place.Stride, Aligned.value()) > MaxTableEntries))
    return Place.isExact() ? PointsTo::null() : GiveUp();

  SmallVector<Pointee, 1> Places;
  PointsTo Flags;
  const int64_t Step = Place.isExact() ? Last + 1 : Place.Stride;
  for (int64_t Offset = Place.Offset; Offset <= Last; Offset += Step) {
    if (!Place.isExact() && !isAligned(Aligned, Offset))
      continue;
    const Constant *Entry =
        ConstantFoldLoadFromConst(Table.getInitializer(), Load.getType(), APInt(64, Offset), DL);
    if (!Entry)
      return GiveUp();
    if (!Entry->getType()->isPointerTy()) {
      escapeWithin(Entry, &Load);
      continue;
    }
    const PointsTo Set = evaluate(Entry);
    append_range(Places, Set.places());
    if (Set.places().empty())
      Flags = Flags.join(Set);
  }
  return PointsTo(std::move(Places)).join(Flags);
}

void FlowBuilder::escape(uint32_t Object, const Instruction *At) {
  TrackedObject &O = Result.Objects[Object];
  if (std::exchange(O.Escaped, true))
    return;
  O.EscapedAt = At;
  PendingEscapes.push_back(Object);
}

void FlowBuilder::escape(const PointsTo &Set, const Instruction *At) {
  for (const Pointee &P : Set.places())
    escape(P.Object, At);
}

void FlowBuilder::escapeWithin(const Constant *Root, const Instruction *At) {
  SmallVector<const Constant *> Pending{Root};
  while (!Pending.empty()) {
    const Constant *C = Pending.pop_back_val();
    if (isa<ConstantData>(C) || !EscapedConstants.insert(C).second)
      continue;
    if (const auto *F = dyn_cast<Function>(C)) {
      escape(objectId(TrackedObject::Function, F), At);
    } else if (const auto *G = dyn_cast<GlobalVariable>(C)) {
      if (isTable(*G))
        escape(objectId(TrackedObject::Table, G), At);
    } else if (const auto *Block = dyn_cast<BlockAddress>(C)) {
      Pending.push_back(Block->getFunction());
    } else {
      for (const Use &Operand : C->operands())
        Pending.push_back(cast<Constant>(Operand.get()));
    }
  }
}

void FlowBuilder::spreadEscape(uint32_t Object) {
  const TrackedObject O = Result.Objects[Object];
  if (O.What == TrackedObject::Table)
    return escapeWithin(cast<GlobalVariable>(O.Owner)->getInitializer(), O.EscapedAt);
  if (O.What != TrackedObject::Function || (!FollowsCalls && Object != 0))
    return;
  for (const Argument &Parameter : cast<Function>(O.Owner)->args())
    if (Parameter.getType()->isPointerTy())
      add(&Parameter, PointsTo::foreign());
  escape(contentsOf(O.Owner), nullptr);
}

} // namespace gridfold
