/// \file
/// A global access can take a scalar base and a 32-bit offset for each lane, where a 64-bit address
/// for each lane costs four or five instructions.
///
/// Soundness: the address is rewritten as base + wide terms + zext(narrow terms) + constant. Each
/// step of the split is an identity modulo 2^64, given the no-wrap flag that it asks for; if that
/// flag were false the address would be poison, and the access undefined. Each narrow term is shown
/// not to be negative, and their sum to be below 2^32, where the access runs. So the sum is the
/// same in 32 bits. The new offsets claim nothing about staying in bounds.
///
/// Where only the host can bound the terms, it checks their sum at each launch. If one of them may
/// be negative, it checks that the sum of their magnitudes is below 2^31. That much is then taken
/// from the base and added to the offset, which so lies in (0, 2^32).
#include "Magnitudes.h"

#include "gridfold/Compat/LLVM.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/AMDGPUAddrSpace.h"

using namespace llvm;

namespace gridfold {

using namespace PatternMatch;

namespace {

constexpr unsigned MaxSteps = 8;
/// With a magnitude below 2^31, thousands of such terms add up without wrapping.
constexpr uint64_t MaxScale = 1 << 20;
constexpr uint64_t Bias = uint64_t{1} << 31;

struct Term {
  Value *V;
  /// For a value of fewer than 64 bits: it counts as sign-extended, not zero-extended.
  bool IsSigned;
  uint64_t Scale;
};

struct Address {
  Value *Base = nullptr;
  SmallVector<Term, 2> Wide;
  SmallVector<Term, 2> Narrow;
  uint64_t Constant = 0;
  uint64_t MaxOffset = 0;
  /// What the terms that only the host can bound add to that.
  std::optional<HostValue> HostOffset;
  bool MayBeNegative = false;
};

class Splitter {
public:
  Splitter(Narrower &N, Instruction &Access, bool AsksHost)
      : N(N), Access(Access), AsksHost(AsksHost) {}

  std::optional<Address> split(Value *Pointer) {
    unsigned Steps = 0;
    for (; isa<GetElementPtrInst>(Pointer) && N.varies(Pointer) && Steps < MaxSteps; ++Steps) {
      auto &GEP = cast<GetElementPtrInst>(*Pointer);
      decltype(compat::parameterOf<2>(&GetElementPtrInst::collectOffset)) Indices;
      APInt Constant(64, 0);
      if (!GEP.collectOffset(GEP.getDataLayout(), 64, Indices, Constant))
        return std::nullopt;
      Result.Constant += Constant.getZExtValue();
      for (const auto &[Index, Scale] : Indices)
        if (Index->getType()->getIntegerBitWidth() > 64 ||
            !place({Index, true, Scale.getZExtValue()}, 0))
          return std::nullopt;
      Pointer = GEP.getPointerOperand();
    }
    Result.Base = Pointer;
    if (N.varies(Pointer) || Result.Narrow.empty() ||
        (Result.Narrow.size() == 1 && isNarrowAlready(Result.Narrow.front())))
      return std::nullopt;
    const uint64_t Limit = Result.MayBeNegative ? Bias - 1 : MaxU32;
    if (Result.HostOffset &&
        (Result.MaxOffset > Limit / 2 ||
         !N.Host->checks(hostAtMost(*Result.HostOffset, Limit - Result.MaxOffset))))
      return std::nullopt;
    return Result;
  }

private:
  bool isNarrowAlready(const Term &T) const {
    return T.Scale == 1 && isa<ZExtInst>(T.V) &&
           cast<ZExtInst>(T.V)->getParent() == Access.getParent();
  }

  /// It leaves most of the 32 bits to the terms that the host bounds.
  bool isSmall(const Term &T) const {
    return SaturatingMultiply(N.rangeAt(T.V, Access).getUnsignedMax().getLimitedValue(), T.Scale) <=
           MaxScale;
  }

  bool placeWhole(const Term &T) {
    const ConstantRange Range = N.rangeAt(T.V, Access);
    if (Range.isEmptySet() || (T.IsSigned && !Range.isAllNonNegative()))
      return false;
    const uint64_t Most =
        SaturatingMultiplyAdd(Range.getUnsignedMax().getZExtValue(), T.Scale, Result.MaxOffset);
    if (Most > MaxU32)
      return false;
    Result.MaxOffset = Most;
    Result.Narrow.push_back(T);
    return true;
  }

  bool placeByHost(const Term &T) {
    // A constant part fits in the instruction, and leaves an offset that other accesses share.
    if (T.IsSigned && (isa<SExtInst>(T.V) || match(T.V, m_NSWAdd(m_Value(), m_ConstantInt()))))
      return false;
    const std::optional<Magnitude> Size =
        T.Scale <= MaxScale ? magnitudeOf(N, T.V, Access) : std::nullopt;
    // The low word of a shorter value would be extended with zeros.
    if (!Size ||
        (!Size->IsNonNegative && (!T.IsSigned || T.V->getType()->getIntegerBitWidth() < 32)))
      return false;
    const HostValue Bytes = hostBinary(Instruction::Mul, Size->Most, hostConstant(T.Scale));
    Result.HostOffset =
        Result.HostOffset ? hostBinary(Instruction::Add, *Result.HostOffset, Bytes) : Bytes;
    Result.MayBeNegative |= !Size->IsNonNegative;
    Result.Narrow.push_back(T);
    return true;
  }

  bool place(const Term &T, unsigned Depth) {
    const unsigned Bits = T.V->getType()->getIntegerBitWidth();
    auto Extended = [&](const APInt &C) {
      return T.IsSigned ? static_cast<uint64_t>(C.getSExtValue()) : C.getZExtValue();
    };
    const APInt *C = nullptr;
    if (match(T.V, m_APInt(C))) {
      Result.Constant += Extended(*C) * T.Scale;
      return true;
    }
    if (!N.varies(T.V)) {
      Result.Wide.push_back(T);
      return true;
    }
    if ((!AsksHost || isSmall(T)) && placeWhole(T))
      return true;
    if (AsksHost && placeByHost(T))
      return true;
    auto *I = dyn_cast<Instruction>(T.V);
    if (!I || Depth == MaxSteps)
      return false;
    auto Part = [&](unsigned Index, uint64_t Factor) {
      return place({I->getOperand(Index), T.IsSigned, T.Scale * Factor}, Depth + 1);
    };
    if (isa<ZExtInst>(I) || (isa<SExtInst>(I) && (Bits == 64 || T.IsSigned)))
      return place({I->getOperand(0), isa<SExtInst>(I) || I->hasNonNeg(), T.Scale}, Depth + 1);
    if (match(I, m_DisjointOr(m_Value(), m_Value())))
      return Part(0, 1) && Part(1, 1);
    if (!isa<OverflowingBinaryOperator>(I) ||
        (Bits != 64 && !(T.IsSigned ? I->hasNoSignedWrap() : I->hasNoUnsignedWrap())))
      return false;
    if (I->getOpcode() == Instruction::Add || I->getOpcode() == Instruction::Sub)
      return Part(0, 1) && Part(1, I->getOpcode() == Instruction::Add ? 1 : UINT64_MAX);
    if (match(I, m_Mul(m_Value(), m_APInt(C))))
      return Part(0, Extended(*C));
    return match(I, m_Shl(m_Value(), m_APInt(C))) && C->ult(Bits) &&
           Part(0, uint64_t{1} << C->getZExtValue());
  }

  Narrower &N;
  Instruction &Access;
  bool AsksHost;
  Address Result;
};

Value *scaled(IRBuilder<> &B, Value *V, uint64_t Scale) {
  if (isPowerOf2_64(Scale) && Log2_64(Scale) < V->getType()->getIntegerBitWidth())
    return Scale == 1 ? V : B.CreateShl(V, Log2_64(Scale));
  return B.CreateMul(V, B.getInt(APInt(64, Scale).trunc(V->getType()->getIntegerBitWidth())));
}

// The back end matches the extension only in the access's own block.
Value *build(Narrower &N, const Address &A, Instruction &Access) {
  IRBuilder<> B(&Access);
  Value *Base = A.MayBeNegative ? B.CreatePtrAdd(A.Base, B.getInt64(0 - Bias)) : A.Base;
  for (const Term &T : A.Wide)
    Base =
        B.CreatePtrAdd(Base, scaled(B, B.CreateIntCast(T.V, B.getInt64Ty(), T.IsSigned), T.Scale));
  Value *Offset = nullptr;
  for (const Term &T : A.Narrow) {
    Value *Part = scaled(B, N.lowWord(T.V), T.Scale);
    Offset = Offset ? B.CreateAdd(Offset, Part) : Part;
  }
  if (A.MayBeNegative)
    Offset = B.CreateAdd(Offset, B.getInt32(Bias));
  Value *Pointer = B.CreatePtrAdd(Base, B.CreateZExt(Offset, B.getInt64Ty()));
  return A.Constant == 0 ? Pointer : B.CreatePtrAdd(Pointer, B.getInt64(A.Constant));
}

} // namespace

void narrowAddresses(Narrower &N) {
  for (Instruction &I : instructions(N.F)) {
    if (!isa<LoadInst, StoreInst, AtomicRMWInst, AtomicCmpXchgInst>(I))
      continue;
    Use &Pointer = I.getOperandUse(isa<StoreInst>(I) ? StoreInst::getPointerOperandIndex() : 0);
    const unsigned Space = Pointer->getType()->getPointerAddressSpace();
    if (Space != AMDGPUAS::GLOBAL_ADDRESS && Space != AMDGPUAS::CONSTANT_ADDRESS)
      continue;
    std::optional<Address> A = Splitter(N, I, /*AsksHost=*/false).split(Pointer);
    if (!A && N.Host)
      A = Splitter(N, I, /*AsksHost=*/true).split(Pointer);
    if (A)
      N.plan(I, "NarrowAddress", [&, A = std::move(*A)] { Pointer.set(build(N, A, I)); });
  }
}

} // namespace gridfold
