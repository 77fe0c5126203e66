/// \file
/// Soundness: the host computes each value from the bytes and sizes that it gives the runtime, with
/// the kernel's own operations but none of their no-wrap flags. So it equals the kernel's wherever
/// that is not poison, and all uses of the kernel's are replaced together. The host takes the
/// variant only if each divisor d is between 1 and MaxHostDivisor. For such a d, the quotients
/// below are exact for every dividend (Granlund and Montgomery, "Division by Invariant Integers
/// using Multiplication", 1994, sections 4 and 5). The kernel's own arguments keep their offsets.
#include "gridfold/Transform/MoveToHost.h"

#include "Narrower.h"
#include "UniformValues.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicsAMDGPU.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace gridfold {
namespace {

constexpr StringLiteral OfferedAttr = "gridfold-offered-values";
constexpr StringLiteral TakenAttr = "gridfold-host-values";
constexpr StringLiteral MayAskAttr = "gridfold-may-ask";

/// Each takes a scalar register or two, and some of the host's time.
constexpr size_t MaxValues = 32;
/// HIP allows 4 KiB of arguments, and the hidden ones take 256 bytes.
constexpr uint64_t MaxOwnBytes = 4096 - 256 - MaxValues * sizeof(uint64_t);
/// Anything cheaper costs as much to load.
const unsigned MinCost = getenv("GF_COST") ? atoi(getenv("GF_COST")) : 3;

HostValues read(const Function &Kernel, StringRef Name) {
  return expectedToOptional(json::parse<HostValues>(Kernel.getFnAttribute(Name).getValueAsString()))
      .value_or(HostValues());
}

/// Code that finds the hidden arguments by counting past the others would miss them.
bool hasRoom(const Function &Kernel) {
  const ArgumentLayout Layout(Kernel);
  return Layout.Explicit.size() == Kernel.arg_size() && Layout.HiddenOffset <= MaxOwnBytes &&
         none_of(instructions(Kernel), [](const Instruction &I) {
           const auto *Call = dyn_cast<CallBase>(&I);
           return Call && Call->getIntrinsicID() == Intrinsic::amdgcn_kernarg_segment_ptr;
         });
}

Function &withParameters(Function &Old, ArrayRef<HostValue> Added) {
  SmallVector<Type *> Types(Old.getFunctionType()->params());
  for (const HostValue &V : Added)
    Types.push_back(Type::getIntNTy(Old.getContext(), V.Bits));
  Function &New = *Function::Create(FunctionType::get(Old.getReturnType(), Types, false),
                                    Old.getLinkage(), Old.getAddressSpace());
  Old.getParent()->getFunctionList().insert(Old.getIterator(), &New);
  New.copyAttributesFrom(&Old);
  New.copyMetadata(&Old, 0);
  New.takeName(&Old);
  New.splice(New.end(), &Old);
  for (auto [From, To] : zip(Old.args(), New.args())) {
    From.replaceAllUsesWith(&To);
    To.takeName(&From);
  }
  Old.replaceAllUsesWith(&New);
  Old.eraseFromParent();
  return New;
}

Value *highProduct(IRBuilder<> &B, Value *Left, Value *Right, bool IsSigned) {
  const unsigned Bits = Left->getType()->getIntegerBitWidth();
  Type *Wide = B.getIntNTy(2 * Bits);
  Value *WideLeft = B.CreateIntCast(Left, Wide, IsSigned);
  Value *Product = B.CreateMul(WideLeft, B.CreateIntCast(Right, Wide, IsSigned));
  return B.CreateTrunc(B.CreateLShr(Product, Bits), Left->getType());
}

class Mover {
public:
  Mover(Function &Kernel, const DeviceModule &M)
      : Passed(read(Kernel, OfferedAttr)), MayAsk(Kernel.hasFnAttribute(MayAskAttr)), N(Kernel),
        Uniform(findUniformValues(Kernel, M)) {
    Passed.After = Kernel.arg_size();
  }

  bool run() {
    for (Instruction &I : instructions(N.F))
      if (I.isIntDivRem() && !Uniform.contains(&I) && Uniform.contains(I.getOperand(1)))
        planDivision(I);
    for (Instruction &I : instructions(N.F))
      if (const auto It = Uniform.find(&I);
          It != Uniform.end() && costOnDevice(It->second) >= MinCost && isResult(I))
        planValue(I);
    if (N.Edits.empty())
      return false;
    New = &withParameters(N.F, Passed.List);
    New->removeFnAttr(OfferedAttr);
    New->addFnAttr(TakenAttr, formatv("{0}", toJSON(Passed)).str());
    applyEdits(N.Edits, *New);
    return true;
  }

private:
  /// Extensions stay, since they tell the back end which bits are zero.
  bool isResult(const Instruction &I) const {
    auto IsUsedOutside = [&](const Value *V) {
      return any_of(V->users(), [&](const User *U) { return !Uniform.contains(U); });
    };
    return !isa<ZExtInst, SExtInst>(I) &&
           (IsUsedOutside(&I) || any_of(I.users(), [&](const User *U) {
              return isa<ZExtInst, SExtInst>(U) && IsUsedOutside(U);
            }));
  }

  /// Whether the host passes all of \p Wanted.
  bool ask(ArrayRef<HostValue> Wanted) {
    for (const HostValue &V : Wanted)
      if (MayAsk && Passed.List.size() + Wanted.size() <= MaxValues &&
          !is_contained(Passed.List, V))
        Passed.List.push_back(V);
    return all_of(Wanted, [&](const HostValue &V) { return is_contained(Passed.List, V); });
  }

  Value *parameter(const HostValue &V) const {
    return New->getArg(Passed.After + (find(Passed.List, V) - Passed.List.begin()));
  }

  bool planValue(Instruction &I) {
    const HostValue V = Uniform.lookup(&I);
    if (!ask(V))
      return false;
    if (Moved.insert(&I).second)
      N.plan(I, "HostValue", [this, &I, V] { I.replaceAllUsesWith(parameter(V)); });
    return true;
  }

  void planDivision(Instruction &I) {
    const HostValue Divisor = Uniform.lookup(I.getOperand(1));
    const uint64_t Bits = Divisor.Bits;
    if (Bits < 32 || N.rangeAt(I.getOperand(1), I).getUnsignedMin().ugt(MaxHostDivisor))
      return;
    const bool IsSmall = N.fits(I.getOperand(0), I, Bits - 1);
    const bool IsSigned =
        !IsSmall && is_contained({Instruction::SDiv, Instruction::SRem}, I.getOpcode());
    const HostValue Log{HostValue::Log2, 32, 0, 0, {Divisor}};
    const HostValue AtMostOne{
        HostValue::MinMax, 32, CmpInst::ICMP_ULT, 0, {Log, {HostValue::Constant, 32, 1}}};
    std::vector<HostValue> Parts{
        {IsSigned ? HostValue::SignedMultiplier : HostValue::Multiplier, Bits, 0, 0, {Divisor}},
        IsSmall ? Log : HostValue{HostValue::Binary, 32, Instruction::Sub, 0, {Log, AtMostOne}}};
    if (!IsSmall && !IsSigned)
      Parts.push_back(AtMostOne);
    // A frozen divisor must be the same value in its other uses.
    if (!ask(Parts) ||
        (costOnDevice(Divisor) != 0 && !planValue(*cast<Instruction>(I.getOperand(1)))))
      return;
    N.plan(I, "HostDivision", [=, this, &I] {
      IRBuilder<> B(&I);
      auto Shift = [&](unsigned Part) { return B.CreateZExt(parameter(Parts[Part]), I.getType()); };
      Value *Dividend = B.CreateFreeze(I.getOperand(0));
      Value *High = highProduct(B, Dividend, parameter(Parts[0]), IsSigned);
      Value *Sum = B.CreateAdd(High, IsSmall || IsSigned
                                         ? Dividend
                                         : B.CreateLShr(B.CreateSub(Dividend, High), Shift(2)));
      Value *Result = IsSigned ? B.CreateAShr(Sum, Shift(1)) : B.CreateLShr(Sum, Shift(1));
      if (IsSigned)
        Result = B.CreateSub(Result, B.CreateAShr(Dividend, Bits - 1));
      if (is_contained({Instruction::URem, Instruction::SRem}, I.getOpcode()))
        Result = B.CreateSub(Dividend, B.CreateMul(Result, I.getOperand(1)));
      I.replaceAllUsesWith(Result);
    });
  }

  HostValues Passed;
  const bool MayAsk;
  Narrower N;
  const UniformValues Uniform;
  SmallPtrSet<const Instruction *, 8> Moved;
  Function *New = nullptr;
};

} // namespace

void offerHostValues(Function &Kernel, const HostValues &Values, bool MayAskForMore) {
  if (MayAskForMore || !Values.List.empty())
    Kernel.addFnAttr(OfferedAttr, formatv("{0}", toJSON(Values)).str());
  if (MayAskForMore && !getenv("GF_NOHOST"))
    Kernel.addFnAttr(MayAskAttr);
}

bool moveToHost(Function &Kernel, const DeviceModule &M) {
  return Kernel.hasFnAttribute(OfferedAttr) && hasRoom(Kernel) && Mover(Kernel, M).run();
}

HostValues hostValuesOf(const Function &Kernel) { return read(Kernel, TakenAttr); }

} // namespace gridfold
