#include "UniformValues.h"

#include "gridfold/AMDGPU/LaunchAttributes.h"
#include "gridfold/Analysis/LaunchValues.h"
#include "gridfold/Launch/GuardKind.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace gridfold {
namespace {

/// The host computes a value at each launch, and shares nothing between its parts.
constexpr unsigned MaxParts = 32;

unsigned partsOf(const HostValue &V) {
  unsigned Parts = 1;
  for (const HostValue &Operand : V.Operands)
    Parts += partsOf(Operand);
  return Parts;
}

/// 0 unless the host has registers of that width.
uint64_t bitsOf(const Value &V) {
  const unsigned Bits = V.getType()->isIntegerTy() ? V.getType()->getIntegerBitWidth() : 0;
  return is_contained({8, 16, 32, 64}, Bits) ? Bits : 0;
}

std::optional<HostValue> fieldRead(const LoadInst &Load) {
  const std::optional<ArgumentFact> Read = fieldReadBy(Load);
  if (!Read)
    return std::nullopt;
  return HostValue{HostValue::Argument, bitsOf(Load), Read->Index, Read->Field.value_or(0)};
}

/// With clusters, the runtime gives these fields another meaning.
std::optional<HostValue> sizeRead(const Instruction &I, const LaunchValues &Abi) {
  const AbiField *Field = Abi.fieldOf(&I);
  if (!Field || !Abi.bounds().Uniform || Abi.processor().HasClusters ||
      !is_contained({Quantity::GroupSize, Quantity::BlockCount}, Field->What))
    return std::nullopt;
  return HostValue{Field->What == Quantity::GroupSize ? HostValue::Block : HostValue::Grid,
                   bitsOf(I), Field->Dim};
}

std::optional<HostValue> operation(const Instruction &I, const UniformValues &Known) {
  HostValue V{HostValue::Binary, bitsOf(I), I.getOpcode()};
  const auto *Choice = dyn_cast<MinMaxIntrinsic>(&I);
  if (Choice)
    V = {HostValue::MinMax, V.Bits, Choice->getPredicate()};
  else if (isa<ZExtInst, SExtInst, TruncInst, FreezeInst>(I))
    V.Is = HostValue::Cast;
  else if (!isa<BinaryOperator>(I))
    return std::nullopt;
  for (const Value *Operand : Choice ? Choice->args() : I.operands()) {
    if (const auto *C = dyn_cast<ConstantInt>(Operand); C && bitsOf(*C) != 0)
      V.Operands.push_back({HostValue::Constant, bitsOf(*C), C->getZExtValue()});
    else if (const auto It = Known.find(Operand); It != Known.end())
      V.Operands.push_back(It->second);
    else
      return std::nullopt;
  }
  if (isa<FreezeInst>(I))
    return V.Operands.front();
  const HostValue &Last = V.Operands.back();
  if (I.isIntDivRem() &&
      (V.Bits < 32 || (Last.Is == HostValue::Constant && Last.Number - 1 >= MaxHostDivisor)))
    return std::nullopt;
  return V;
}

} // namespace

UniformValues findUniformValues(Function &Kernel, const DeviceModule &M) {
  LaunchValues Abi(declaredBounds(Kernel, M), M.layout(), M.processor(Kernel));
  Abi.learnLoads(Kernel, PointerFlow(M, Kernel));
  UniformValues Known;
  for (const Argument &A : Kernel.args())
    if (bitsOf(A) != 0)
      Known[&A] = {HostValue::Argument, bitsOf(A), A.getArgNo()};
  for (const BasicBlock *Block : ReversePostOrderTraversal<Function *>(&Kernel)) {
    for (const Instruction &I : *Block) {
      if (bitsOf(I) == 0)
        continue;
      std::optional<HostValue> V = sizeRead(I, Abi);
      if (!V)
        V = isa<LoadInst>(I) ? fieldRead(cast<LoadInst>(I)) : operation(I, Known);
      if (V && partsOf(*V) <= MaxParts)
        Known[&I] = std::move(*V);
    }
  }
  return Known;
}

unsigned costOnDevice(const HostValue &V) {
  constexpr unsigned ByVariable = 20;
  constexpr unsigned ByConstant = 3;
  unsigned Cost = V.Is == HostValue::Binary || V.Is == HostValue::MinMax ? V.Bits / 64 + 1 : 0;
  if (V.Is == HostValue::Binary && Instruction::isIntDivRem(V.Number))
    Cost *= V.Operands.back().Is == HostValue::Constant ? ByConstant : ByVariable;
  for (const HostValue &Operand : V.Operands)
    Cost += costOnDevice(Operand);
  return Cost;
}

} // namespace gridfold
