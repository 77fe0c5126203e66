/// \file
/// The bits of scalar arguments and of the fields of structures, and how they relate to the grid.

#include "gridfold/Launch/GuardKind.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/ConstantRange.h"
#include "llvm/Support/AMDGPUAddrSpace.h"
#include "llvm/Support/FormatVariadic.h"

#include <charconv>

using namespace llvm;

namespace gridfold {
namespace {

constexpr StringLiteral FieldsAttr = "gridfold-fields";

/// 0 unless \p Parameter is a copy of the host's bytes that the kernel cannot write.
uint64_t structureBytes(const Argument &Parameter) {
  return Parameter.hasByRefAttr() &&
                 Parameter.getType()->getPointerAddressSpace() == AMDGPUAS::CONSTANT_ADDRESS
             ? Parameter.getParent()
                   ->getDataLayout()
                   .getTypeAllocSize(Parameter.getParamByRefType())
                   .getFixedValue()
             : 0;
}

/// A float has the fewest digits that give its bits, and always a point or an exponent.
std::string describeBits(const ArgumentFact &A) {
  if (!A.IsFloat || !A.isExact() || A.Bytes < 4)
    return describeValues(A.Min, A.Max);
  std::array<char, 32> Text{};
  if (A.Bytes == 4)
    std::to_chars(Text.begin(), Text.end(), std::bit_cast<float>(static_cast<uint32_t>(A.Min)));
  else
    std::to_chars(Text.begin(), Text.end(), std::bit_cast<double>(A.Min));
  return std::string(Text.data()) +
         (StringRef(Text.data()).ltrim("-0123456789").empty() ? ".0" : "");
}

struct ArgumentsGuard final : FieldGuard<std::vector<ArgumentFact>> {
  using FieldGuard::FieldGuard;

  void join(Launch &Into, const Launch &Other) const override {
    for (const ArgumentFact &A : std::exchange(Into.Arguments, {}))
      for (const ArgumentFact &B : Other.Arguments)
        if (A.place() == B.place() && A.Bytes == B.Bytes)
          Into.Arguments.push_back({A.Index, A.Bytes, std::min(A.Min, B.Min),
                                    std::max(A.Max, B.Max), std::min(A.Covered, B.Covered), A.Field,
                                    A.IsFloat || B.IsFloat});
  }

  bool meet(Launch &Into, const Launch &Other) const override {
    for (const ArgumentFact &B : Other.Arguments) {
      // Facts may cut a structure up in different ways, and then both hold.
      const auto A = find_if(Into.Arguments, [&](const ArgumentFact &Own) {
        return Own.place() == B.place() && (!B.Field || Own.Bytes == B.Bytes);
      });
      if (A == Into.Arguments.end()) {
        Into.Arguments.push_back(B);
        continue;
      }
      *A = {A->Index,
            A->Bytes,
            std::max(A->Min, B.Min),
            std::min(A->Max, B.Max),
            std::max(A->Covered, B.Covered),
            A->Field,
            A->IsFloat || B.IsFloat};
      if (A->Bytes != B.Bytes || A->Min > A->Max)
        return false;
    }
    Into.sortArguments();
    return true;
  }

  void describe(const Launch &Guard, std::vector<std::string> &Phrases) const override {
    for (const ArgumentFact &A : Guard.Arguments) {
      if (A.Min != 0 || A.Max != maxUIntN(std::clamp<uint64_t>(A.Bytes, 1, 8) * 8))
        Phrases.push_back(formatv("argument {0}{1} = {2}", A.Index,
                                  A.Field ? " at byte " + std::to_string(*A.Field) : "",
                                  describeBits(A)));
      if (A.Covered != Coverage::None)
        Phrases.push_back(formatv("the grid {0} argument {1}", coverageName(A.Covered), A.Index));
    }
  }

  void test(const Launch &Guard, const HostLaunch &Actual, TestBuilder &B) const override {
    if (!Guard.Arguments.empty())
      B.require(B.CreateIsNotNull(Actual.Arguments));
    for (const ArgumentFact &A : Guard.Arguments) {
      Value *Address =
          B.CreateLoad(B.getPtrTy(), B.CreateConstGEP1_64(B.getPtrTy(), Actual.Arguments, A.Index));
      if (A.Field)
        Address = B.CreatePtrAdd(Address, B.getInt64(*A.Field));
      // An argument that the program never set must not make the branch undefined.
      Value *Bits =
          B.CreateFreeze(B.CreateAlignedLoad(B.getIntNTy(A.Bytes * 8), Address, Align(1)));
      B.requireWithin(Bits, A.Min, A.Max);
      if (A.Covered != Coverage::None)
        B.require(B.CreateICmp(A.Covered == Coverage::Equals ? CmpInst::ICMP_EQ : CmpInst::ICMP_ULE,
                               B.wide(Bits),
                               B.CreateMul(B.wide(Actual.Block[0]), B.wide(Actual.Grid[0]))));
    }
  }

  void assume(const Launch &Guard, Function &Kernel) const override {
    json::Array Fields;
    for (const ArgumentFact &Fact : Guard.Arguments) {
      if (fitsParameter(Fact, Kernel) && Fact.Field)
        Fields.push_back(Fact);
      else if (fitsParameter(Fact, Kernel))
        assumeOne(Fact, *Kernel.getArg(Fact.Index));
    }
    if (!Fields.empty())
      Kernel.addFnAttr(FieldsAttr, formatv("{0}", json::Value(std::move(Fields))).str());
  }

  static void assumeOne(const ArgumentFact &Fact, Argument &Parameter) {
    Type *T = Parameter.getType();
    const unsigned Bits = T->getPrimitiveSizeInBits();
    if (Fact.isExact())
      return Parameter.replaceAllUsesWith(
          ConstantExpr::getBitCast(ConstantInt::get(T->getContext(), APInt(Bits, Fact.Min)), T));
    if (Fact.Covered != Coverage::None)
      Parameter.addAttr(Attribute::get(T->getContext(), CoveredAttr, coverageName(Fact.Covered)));
    const ConstantRange Range =
        ConstantRange::getNonEmpty(APInt(Bits, Fact.Min), APInt(Bits, Fact.Max) + 1);
    // The back end would copy a narrower one's range to the whole word that it loads.
    if (T->isIntegerTy() && Bits >= 32 && !Range.isFullSet() &&
        !Parameter.hasAttribute(Attribute::Range))
      Parameter.addAttr(Attribute::get(T->getContext(), Attribute::Range, Range));
  }
};

constexpr ArgumentsGuard Arguments{"arguments", &Launch::Arguments};

} // namespace

const GuardKind &argumentsGuard() { return Arguments; }

bool fitsParameter(const ArgumentFact &Fact, const Function &Kernel) {
  if (Fact.Index >= Kernel.arg_size())
    return false;
  if (Fact.Field)
    return Fact.Covered == Coverage::None &&
           *Fact.Field + Fact.Bytes <= structureBytes(*Kernel.getArg(Fact.Index));
  Type *T = Kernel.getArg(Fact.Index)->getType();
  // Between two floating-point values' bits lie values that have nothing to do with either.
  if (!T->isIntegerTy() && !(T->isFloatingPointTy() && Fact.isExact()))
    return false;
  return Kernel.getDataLayout().getTypeStoreSize(T) == Fact.Bytes &&
         isUIntN(T->getPrimitiveSizeInBits(), Fact.Max);
}

void fitToParameters(Launch &Guard, const Function &Kernel) {
  // The host passes a small structure as a number, and the device one with a single field.
  for (ArgumentFact &A : Guard.Arguments)
    if (A.isExact() && A.Field.value_or(0) == 0 && !fitsParameter(A, Kernel))
      A.Field = A.Field ? std::nullopt : std::optional<uint64_t>(0);
  erase_if(Guard.Arguments, [&](const ArgumentFact &A) { return !fitsParameter(A, Kernel); });
  for (ArgumentFact &A : Guard.Arguments)
    if (!A.Field)
      A.IsFloat = Kernel.getArg(A.Index)->getType()->isFloatingPointTy();
}

std::optional<ArgumentFact> fieldReadBy(const Value &V) {
  const auto *Load = dyn_cast<LoadInst>(&V);
  if (!Load || !Load->isSimple())
    return std::nullopt;
  const DataLayout &DL = Load->getDataLayout();
  int64_t Offset = 0;
  const auto *Whole =
      dyn_cast<Argument>(GetPointerBaseWithConstantOffset(Load->getPointerOperand(), Offset, DL));
  const uint64_t Bytes = DL.getTypeStoreSize(Load->getType());
  if (!Whole || Offset < 0 || Offset + Bytes > structureBytes(*Whole))
    return std::nullopt;
  return ArgumentFact{Whole->getArgNo(), Bytes, 0, 0, Coverage::None, Offset};
}

std::optional<APInt> bitsRead(const ArgumentFact &Read, ArrayRef<ArgumentFact> Facts) {
  if (Read.Bytes == 0 || Read.Bytes > sizeof(uint64_t))
    return std::nullopt;
  APInt Bits(Read.Bytes * 8, 0);
  for (uint64_t At = 0; At < Read.Bytes; ++At) {
    const uint64_t Offset = Read.Field.value_or(0) + At;
    const ArgumentFact Byte{Read.Index, 1, 0, 0, Coverage::None, Offset};
    const ArgumentFact *Fact =
        find_if(Facts, [&](const ArgumentFact &A) { return A.isExact() && A.holds(Byte); });
    if (Fact == Facts.end())
      return std::nullopt;
    Bits.insertBits(Fact->Min >> (Offset - Fact->Field.value_or(0)) * 8 & 0xff, At * 8, 8);
  }
  return Bits;
}

std::vector<ArgumentFact> promisedFields(const Function &Kernel) {
  if (!Kernel.hasFnAttribute(FieldsAttr))
    return {};
  const StringRef Text = Kernel.getFnAttribute(FieldsAttr).getValueAsString();
  return expectedToOptional(json::parse<std::vector<ArgumentFact>>(Text))
      .value_or(std::vector<ArgumentFact>());
}

StringRef coverageName(Coverage C) {
  static constexpr std::array Names{"", "covers", "equals"};
  return Names[static_cast<size_t>(C)];
}

Coverage coverageNamed(StringRef Name) {
  for (Coverage C : {Coverage::Covers, Coverage::Equals})
    if (Name == coverageName(C))
      return C;
  return Coverage::None;
}

json::Value toJSON(const Coverage &V) { return coverageName(V); }

bool fromJSON(const json::Value &J, Coverage &V, json::Path P) {
  V = coverageNamed(J.getAsString().value_or(""));
  if (J.getAsString() == coverageName(V))
    return true;
  P.report("expected a relation to the grid");
  return false;
}

template <> struct JsonFields<ArgumentFact> {
  static void visit(auto &V, auto Visit) {
    Visit("index", V.Index);
    Visit("bytes", V.Bytes);
    Visit("min", V.Min);
    Visit("max", V.Max);
    Visit("grid", V.Covered);
    Visit("offset", V.Field);
    Visit("float", V.IsFloat);
  }
};

json::Value toJSON(const ArgumentFact &V) {
  json::Object Object = fieldsToJSON(V);
  if (!V.Field)
    Object.erase("offset");
  if (!V.IsFloat)
    Object.erase("float");
  return Object;
}

bool fromJSON(const json::Value &J, ArgumentFact &V, json::Path P) {
  return fieldsFromJSON(J, V, P);
}

} // namespace gridfold
