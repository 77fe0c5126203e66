#include "NewLaunch.h"

#include "gridfold/HIPHost/HipRuntime.h"

using namespace llvm;

namespace gridfold {
namespace {

constexpr uint64_t SizesAt = 1;
constexpr uint64_t AskedAt = SizesAt + 3;
constexpr uint64_t LongerAt = AskedAt + Widening::AskedWords;

Value *word(IRBuilderBase &B, Value *Array, uint64_t Index) {
  return B.CreateConstGEP1_64(B.getInt64Ty(), Array, Index);
}

/// Makes the launch take the longer array, which starts with the first \p Count of \p Arguments.
Value *lengthen(Value *Arguments, uint64_t Count, Value *Room, IRBuilderBase &B) {
  Value *Longer = word(B, Room, LongerAt);
  B.CreateMemMove(Longer, Align(8), Arguments, Align(8), 8 * Count);
  B.CreateStore(Longer, Room);
  return Longer;
}

SmallVector<Value *> storeSizes(ArrayRef<Value *> Sizes, Value *Room, IRBuilderBase &B) {
  SmallVector<Value *> Places;
  for (Value *Size : Sizes)
    B.CreateStore(Size, Places.emplace_back(word(B, Room, SizesAt + Places.size())));
  return Places;
}

} // namespace

RoomNeeded roomFor(ArrayRef<Route> Routes) {
  RoomNeeded Needed;
  for (const Route &R : Routes) {
    Needed.ForSizes |= R.Wide.Factor != 0;
    if (R.Wide.Factor != 0)
      Needed.Words = std::max(Needed.Words, LongerAt + R.Wide.Parameters + 1);
    if (!R.Passed.List.empty())
      Needed.Words = std::max(Needed.Words, LongerAt + R.Passed.After + 2 * R.Passed.List.size());
  }
  return Needed;
}

SmallVector<Value *> offerSizes(ArrayRef<Value *> Operands, Value *Room, IRBuilderBase &B) {
  return storeSizes({Operands[GridXY], Operands[BlockXY], Operands[BlockZ]}, Room, B);
}

void setSizes(const HostLaunch &Made, Value *Room, TestBuilder &B) {
  storeSizes({packSizes(B, Made.Grid), packSizes(B, Made.Block), Made.Block[2]}, Room, B);
}

// The guard has bounded the grid, so rounding it up does not wrap.
HostLaunch widenLaunch(const Widening &Wide, const HostLaunch &Asked, Value *Room, TestBuilder &B) {
  Value *Row = Asked.Grid[0];
  Value *Blocks = B.getInt32(Wide.Blocks);
  B.require(B.CreateIsNotNull(Asked.Arguments));
  // A partial block takes the slow path, which must not be most of a row.
  Value *IsWhole = B.CreateIsNull(B.CreateAnd(Row, Wide.Blocks - 1));
  B.require(B.CreateOr(IsWhole, B.CreateICmpUGE(Row, B.getInt32(Wide.Blocks * Widening::LongRow))));
  for (const auto &[Index, Size] : enumerate(concat<Value *const>(Asked.Grid, Asked.Block)))
    B.CreateStore(Size, B.CreateConstGEP1_64(B.getInt32Ty(), Room, 2 * AskedAt + Index));
  HostLaunch Made = Asked;
  Made.Arguments = lengthen(Asked.Arguments, Wide.Parameters, Room, B);
  B.CreateStore(word(B, Room, AskedAt), word(B, Made.Arguments, Wide.Parameters));
  Made.Grid[0] = B.CreateUDiv(B.CreateAdd(Row, B.getInt32(Wide.Blocks - 1)), Blocks);
  Made.Block = {B.getInt32(Wide.Threads), B.getInt32(1), B.getInt32(1)};
  return Made;
}

void passValues(const HostValues &Passed, const HostLaunch &Actual, Value *Room, TestBuilder &B) {
  auto Leaf = [&](const HostValue &V) -> Value * {
    if (V.Is != HostValue::Argument)
      return (V.Is == HostValue::Block ? Actual.Block : Actual.Grid)[V.Number];
    Value *Address = B.CreateLoad(B.getPtrTy(), word(B, Actual.Arguments, V.Number));
    Value *Field = B.CreatePtrAdd(Address, B.getInt64(V.Offset));
    return B.CreateFreeze(B.CreateAlignedLoad(B.getIntNTy(V.Bits), Field, Align(1)));
  };
  auto Require = [&](Value *Condition) { B.require(Condition); };
  if (Passed.List.empty() && Passed.Conditions.empty())
    return;
  B.require(B.CreateIsNotNull(Actual.Arguments));
  HostValueBuilder Values{B, Leaf, Require};
  for (const HostValue &Condition : Passed.Conditions)
    Values.build(Condition);
  for (const auto &[Index, V] : enumerate(Passed.List)) {
    Value *Place = word(B, Room, LongerAt + Passed.After + Passed.List.size() + Index);
    B.CreateStore(Values.build(V), Place);
    B.CreateStore(Place, word(B, Room, LongerAt + Passed.After + Index));
  }
  if (!Passed.List.empty())
    lengthen(Actual.Arguments, Passed.After, Room, B);
}

} // namespace gridfold
