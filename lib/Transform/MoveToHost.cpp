/// \file
/// Soundness: the host computes each value from the bytes and sizes that it gives the runtime, with
/// the kernel's own operations but none of their no-wrap flags. So it equals the kernel's wherever
/// that is not poison, and all uses of the kernel's are replaced together. The host takes the
/// variant only if each divisor d is between 1 and MaxHostDivisor. For such a d, the quotients
/// below are exact for every dividend (Granlund and Montgomery, "Division by Invariant Integers
/// using Multiplication", 1994, sections 4 and 5). The kernel's own arguments keep their offsets.
#include "gridfold/Transform/MoveToHost.h"

#include "Narrower.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicsAMDGPU.h"

using namespace llvm;

namespace gridfold {
namespace {

/// HIP allows 4 KiB of arguments, and the hidden ones take 256 bytes.
constexpr uint64_t MaxOwnBytes = 4096 - 256 - HostSide::MaxValues * sizeof(uint64_t);
/// Anything cheaper costs as much to load.
constexpr unsigned MinCost = 3;

Value *highProduct(IRBuilder<> &B, Value *Left, Value *Right, bool IsSigned) {
  const unsigned Bits = Left->getType()->getIntegerBitWidth();
  Type *Wide = B.getIntNTy(2 * Bits);
  Value *WideLeft = B.CreateIntCast(Left, Wide, IsSigned);
  Value *Product = B.CreateMul(WideLeft, B.CreateIntCast(Right, Wide, IsSigned));
  return B.CreateTrunc(B.CreateLShr(Product, Bits), Left->getType());
}

class Mover {
public:
  Mover(Function &Kernel, HostSide &Host) : Host(Host), Uniform(Host.Uniform), N(Kernel) {}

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
    Host.save(N.F);
    New = &withParameters(N.F, Host.Agreed.List);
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

  Value *parameter(const HostValue &V) const {
    const HostValues &Passed = Host.Agreed;
    return New->getArg(Passed.After + (find(Passed.List, V) - Passed.List.begin()));
  }

  bool planValue(Instruction &I) {
    const HostValue V = Uniform.lookup(&I);
    if (!Host.passes(V))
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
    // Parts of one width leave no gaps among the arguments, so that few loads fetch them all.
    const HostValue Log{HostValue::Log2, Bits, 0, 0, {Divisor}};
    const HostValue AtMostOne{
        HostValue::MinMax, Bits, CmpInst::ICMP_ULT, 0, {Log, {HostValue::Constant, Bits, 1}}};
    std::vector<HostValue> Parts{
        {IsSigned ? HostValue::SignedMultiplier : HostValue::Multiplier, Bits, 0, 0, {Divisor}},
        IsSmall ? Log : HostValue{HostValue::Binary, Bits, Instruction::Sub, 0, {Log, AtMostOne}}};
    if (!IsSmall && !IsSigned)
      Parts.push_back(AtMostOne);
    // A frozen divisor must be the same value in its other uses.
    if (!Host.passes(Parts) ||
        (costOnDevice(Divisor) != 0 && !planValue(*cast<Instruction>(I.getOperand(1)))))
      return;
    N.plan(I, "HostDivision", [=, this, &I] {
      IRBuilder<> B(&I);
      auto Shift = [&](unsigned Part) { return parameter(Parts[Part]); };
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

  HostSide &Host;
  const UniformValues &Uniform;
  Narrower N;
  SmallPtrSet<const Instruction *, 8> Moved;
  Function *New = nullptr;
};

} // namespace

// Code that finds the hidden arguments by counting past the others would miss them.
bool hasRoomForValues(const Function &Kernel) {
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

bool moveToHost(Function &Kernel, const DeviceModule &M) {
  std::optional<HostSide> Host = HostSide::of(Kernel, M);
  return Host && hasRoomForValues(Kernel) && Mover(Kernel, *Host).run();
}

} // namespace gridfold
