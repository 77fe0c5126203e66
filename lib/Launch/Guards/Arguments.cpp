/// \file
/// The bits of scalar arguments, and how they relate to the grid.

#include "gridfold/Launch/GuardKind.h"

#include "llvm/IR/ConstantRange.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace gridfold {
namespace {

struct ArgumentsGuard final : FieldGuard<std::vector<ArgumentFact>> {
  using FieldGuard::FieldGuard;

  void join(Launch &Into, const Launch &Other) const override {
    for (const ArgumentFact &A : std::exchange(Into.Arguments, {}))
      for (const ArgumentFact &B : Other.Arguments)
        if (A.Index == B.Index && A.Bytes == B.Bytes)
          Into.Arguments.push_back({A.Index, A.Bytes, std::min(A.Min, B.Min),
                                    std::max(A.Max, B.Max), std::min(A.Covered, B.Covered)});
  }

  bool meet(Launch &Into, const Launch &Other) const override {
    for (const ArgumentFact &B : Other.Arguments) {
      const auto A =
          find_if(Into.Arguments, [&](const ArgumentFact &Own) { return Own.Index == B.Index; });
      if (A == Into.Arguments.end()) {
        Into.Arguments.push_back(B);
        continue;
      }
      *A = {A->Index, A->Bytes, std::max(A->Min, B.Min), std::min(A->Max, B.Max),
            std::max(A->Covered, B.Covered)};
      if (A->Bytes != B.Bytes || A->Min > A->Max)
        return false;
    }
    Into.sortArguments();
    return true;
  }

  void describe(const Launch &Guard, std::vector<std::string> &Phrases) const override {
    for (const ArgumentFact &A : Guard.Arguments) {
      if (A.Min != 0 || A.Max != maxUIntN(std::clamp<uint64_t>(A.Bytes, 1, 8) * 8))
        Phrases.push_back(formatv("argument {0} = {1}", A.Index, describeValues(A.Min, A.Max)));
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
    for (const ArgumentFact &Fact : Guard.Arguments)
      if (fitsParameter(Fact, Kernel))
        assumeOne(Fact, *Kernel.getArg(Fact.Index));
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
    if (T->isIntegerTy() && !Range.isFullSet() && !Parameter.hasAttribute(Attribute::Range))
      Parameter.addAttr(Attribute::get(T->getContext(), Attribute::Range, Range));
  }
};

constexpr ArgumentsGuard Arguments{"arguments", &Launch::Arguments};

} // namespace

const GuardKind &argumentsGuard() { return Arguments; }

bool fitsParameter(const ArgumentFact &Fact, const Function &Kernel) {
  if (Fact.Index >= Kernel.arg_size())
    return false;
  Type *T = Kernel.getArg(Fact.Index)->getType();
  // Between two floating-point values' bits lie values that have nothing to do with either.
  if (!T->isIntegerTy() && !(T->isFloatingPointTy() && Fact.isExact()))
    return false;
  return Kernel.getDataLayout().getTypeStoreSize(T) == Fact.Bytes &&
         isUIntN(T->getPrimitiveSizeInBits(), Fact.Max);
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
  }
};
GRIDFOLD_DEFINE_JSON(ArgumentFact)

} // namespace gridfold
