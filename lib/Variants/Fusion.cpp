/// \file
/// Soundness: the back end fuses only while it selects instructions, and the instruction for a sum
/// has the sum's source line. If it is an addition, nothing was fused. If it is a fused one, the
/// operand that no longer feeds it is the product. Anything else is not understood, and the kernel
/// is not copied. An explicit `fma` and an operation without `contract` each have one result.
#include "gridfold/Variants/Fusion.h"

#include "gridfold/Transform/Veil.h"
#include "gridfold/Variants/Approximations.h"
#include "gridfold/Variants/Variant.h"

#include "llvm/CodeGen/MachineFunction.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/IR/DIBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicsAMDGPU.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace gridfold {
namespace {

/// A fused sum has the number of its product's operand.
constexpr char Unfused = '.';
constexpr char Unknown = '?';
constexpr StringLiteral FusedMark = "gridfold.fused";

bool isFma(const Value *V) {
  return match(V, m_CombineOr(m_Intrinsic<Intrinsic::fma>(), m_Intrinsic<Intrinsic::fmuladd>()));
}

/// An `fma` counts, since two of them can become one dot product.
bool isSum(const Instruction &I) {
  return (is_contained({Instruction::FAdd, Instruction::FSub}, I.getOpcode()) || isFma(&I)) &&
         !isFast(I);
}

bool isProduct(const Value *V) {
  const Value *Doubled = nullptr;
  return match(V, m_FMul(m_Value(), m_Value())) ||
         match(V, m_FAdd(m_Value(Doubled), m_Deferred(Doubled)));
}

/// The back end fuses through these.
bool passesProductOn(const Value *V) {
  return isa<UnaryOperator, FPExtInst, ExtractElementInst>(V) ||
         (isa<ShuffleVectorInst>(V) && isa<UndefValue>(cast<User>(V)->getOperand(1)));
}

Value *sourceOf(Value *V, bool *IsWidened = nullptr) {
  for (; passesProductOn(V); V = cast<User>(V)->getOperand(0))
    if (IsWidened && isa<FPExtInst>(V))
      *IsWidened = true;
  return V;
}

/// The code for a quotient or a function can end in a multiplication too.
bool mayEndInProduct(const Value *V) {
  const auto *I = dyn_cast<Instruction>(V);
  if (I && I->getOpcode() == Instruction::FDiv)
    return isApproximate(*I) || I->hasApproxFunc() || I->hasAllowReciprocal() ||
           I->getType()->getScalarSizeInBits() == 16;
  return isProduct(V) || (isa<IntrinsicInst>(V) && isApproximate(*I));
}

/// Two values whose product is \p V.
std::array<Value *, 2> factorsOf(IRBuilderBase &B, Instruction *V) {
  if (V->getOpcode() == Instruction::FMul)
    return {V->getOperand(0), V->getOperand(1)};
  if (V->getOpcode() == Instruction::FAdd)
    return {V->getOperand(0), ConstantFP::get(V->getType(), 2)};
  std::array<Value *, 2> Factors = factorsOf(B, cast<Instruction>(V->getOperand(0)));
  for (Value *&Factor : MutableArrayRef(Factors).take_front(isa<UnaryOperator>(V) ? 1 : 2)) {
    Instruction *Same = B.Insert(V->clone());
    Same->setOperand(0, std::exchange(Factor, Same));
  }
  return Factors;
}

Value *fused(Instruction &Sum, unsigned Side) {
  IRBuilder<> B(&Sum);
  B.setFastMathFlags(Sum.getFastMathFlags());
  auto [Left, Right] = factorsOf(B, cast<Instruction>(Sum.getOperand(Side)));
  Value *Addend = Sum.getOperand(1 - Side);
  if (Value *&Subtracted = Side == 0 ? Addend : Left; Sum.getOpcode() == Instruction::FSub)
    Subtracted = B.CreateFNeg(Subtracted);
  return B.CreateIntrinsic(Intrinsic::fma, Sum.getType(), {Left, Right, Addend});
}

/// `contract` also lets a reciprocal and a root, or two truncations, become one operation. Where
/// they already follow each other they keep it, and so do functions whose own code it shapes.
bool keepsContraction(Instruction &I) {
  if (isa<FPTruncInst>(I))
    return isa<FPTruncInst>(I.getOperand(0)) || any_of(I.users(), IsaPred<FPTruncInst>);
  const bool IsQuotient = I.getOpcode() == Instruction::FDiv;
  if (!IsQuotient && !match(&I, m_Intrinsic<Intrinsic::amdgcn_rcp>()))
    return isa<CallInst>(I) && !isFma(&I);
  auto *Root = dyn_cast<Instruction>(I.getOperand(IsQuotient ? 1 : 0));
  if (!Root || !match(Root, m_Sqrt(m_Value())) || !Root->hasAllowContract() ||
      (IsQuotient && !isa<Constant>(I.getOperand(0))) ||
      (!Root->hasOneUse() && I.getType()->getScalarSizeInBits() != 16))
    return false;
  // The root must neither be evaluated, nor come to be shared with an equal one.
  makeOpaque(Root->getOperandUse(0));
  return true;
}

/// A label is a line that no source file has.
constexpr unsigned FirstLabel = 1U << 30;

unsigned labelOf(const DebugLoc &Place) {
  return Place && Place.getLine() >= FirstLabel ? Place.getLine() : 0;
}

/// The scalar code that reads a kernel's arguments takes the line of its first instruction.
bool mayHaveBorrowedLabel(const MachineInstr &MI) {
  const StringRef Opcode = MI.getMF()->getSubtarget().getInstrInfo()->getName(MI.getOpcode());
  return labelOf(MI.getDebugLoc()) != 0 &&
         (MI.mayLoad() || (Opcode.starts_with("S_") && !Opcode.contains("_F")));
}

/// The labels of the instructions whose results \p MI reads, through any copies.
void addInputs(const MachineInstr &MI, SmallVectorImpl<unsigned> &Labels, unsigned Depth = 6) {
  const MachineRegisterInfo &Registers = MI.getMF()->getRegInfo();
  for (const MachineOperand &Operand : MI.explicit_uses()) {
    const MachineInstr *Source = Operand.isReg() && Operand.getReg().isVirtual()
                                     ? Registers.getUniqueVRegDef(Operand.getReg())
                                     : nullptr;
    if (Source && !Source->isTransient() && !mayHaveBorrowedLabel(*Source))
      Labels.push_back(labelOf(Source->getDebugLoc()));
    else if (Source && Depth != 0 && !(Source->isPHI() && Source->getParent() == MI.getParent()))
      addInputs(*Source, Labels, Depth - 1);
  }
}

} // namespace

bool canPin(const Fusions &Seen) { return !StringRef(Seen).contains(Unknown); }

FusionWatch::FusionWatch(Module &M, bool FusesFreely) {
  DISubprogram *AnyScope = DIBuilder(M).createFunction(nullptr, "", "", nullptr, 0, nullptr, 0);
  auto SetLabel = [&](Instruction &I, unsigned Label) {
    DISubprogram *Own = I.getFunction()->getSubprogram();
    const DILocation *Old = I.getDebugLoc();
    I.setDebugLoc(
        Old ? DILocation::get(M.getContext(), Label, 0, Old->getScope(), Old->getInlinedAt())
            : DILocation::get(M.getContext(), Label, 0, Own ? Own : AnyScope));
  };
  unsigned Next = FirstLabel;
  // What the back end may merge into an operation shares its label.
  auto Label = [&](Value *V) -> unsigned {
    auto *Source = dyn_cast<Instruction>(V);
    while (Source && (passesProductOn(Source) || isa<FPTruncInst>(Source) ||
                      match(Source, m_FAbs(m_Value()))))
      Source = dyn_cast<Instruction>(Source->getOperand(0));
    if (!Source || (!isSum(*Source) && !mayEndInProduct(Source)))
      return 0;
    if (labelOf(Source->getDebugLoc()) == 0)
      SetLabel(*Source, Next++);
    return labelOf(Source->getDebugLoc());
  };
  for (Function &F : M) {
    for (Instruction &I : instructions(F)) {
      if (const unsigned Shared = Label(&I))
        SetLabel(I, Shared);
      if (!isSum(I))
        continue;
      Sum &Own = Sums[labelOf(I.getDebugLoc())];
      for (unsigned Side = 0; Side < 2 && !isFma(&I); ++Side) {
        Operand &Each = Own.Operands[Side];
        Value *Source = sourceOf(I.getOperand(Side), &Each.IsWidened);
        Each.Label = mayEndInProduct(Source) ? Label(Source) : 0;
        Each.IsProduct = isProduct(Source);
        const auto *Shuffle = dyn_cast<ShuffleVectorInst>(I.getOperand(Side));
        Each.IsSwapped = Shuffle && Shuffle->getShuffleMask().size() == 2 &&
                         !Shuffle->changesLength() && !Shuffle->isIdentity();
        Own.MayFuse |= Each.Label != 0 && (I.hasAllowContract() || FusesFreely || Each.IsWidened);
      }
      Own.IsFma = isFma(&I);
      Own.AddsItself = I.getOperand(0) == I.getOperand(1);
    }
  }
}

std::vector<unsigned> FusionWatch::sumsOf(const Function &Kernel) const {
  std::vector<unsigned> Labels;
  for (const Function *F : functionsBelow(Kernel))
    for (const Instruction &I : instructions(F))
      if (isSum(I))
        Labels.push_back(labelOf(I.getDebugLoc()));
  return Labels;
}

char FusionWatch::fateOf(const Sum &S, StringRef Opcode, ArrayRef<unsigned> Inputs) {
  if (Opcode.contains("_DOT"))
    return Unknown;
  const bool IsFused = Opcode.contains("_FMA");
  if (S.IsFma || (!IsFused && !Opcode.contains("_MAD") && !Opcode.contains("_MAC")))
    return Unfused;
  SmallVector<unsigned, 2> Gone;
  for (const auto &[Side, Each] : enumerate(S.Operands))
    if (Each.Label != 0 && !is_contained(Inputs, Each.Label))
      Gone.push_back(Side);
  // A `mad` rounds its product, but to the width of its sum.
  if (!IsFused)
    return any_of(Gone, [&](unsigned Side) { return S.Operands[Side].IsWidened; }) ? Unknown
                                                                                   : Unfused;
  if (S.AddsItself && S.Operands[0].IsProduct)
    return '0';
  // Both operands come from one product, which therefore still feeds it.
  if (const auto &[Left, Right] = S.Operands; Left.Label == Right.Label && Left.IsProduct &&
                                              Left.IsSwapped != Right.IsSwapped &&
                                              Opcode.contains("_PK_"))
    return Left.IsSwapped ? '1' : '0';
  // It multiplies by 1 for the sake of widening its operands.
  if (Gone.empty() && Opcode.contains("_MIX") &&
      (S.Operands[0].Label == 0 || S.Operands[0].Label != S.Operands[1].Label))
    return Unfused;
  return Gone.size() == 1 && S.Operands[Gone.front()].IsProduct
             ? static_cast<char>('0' + Gone.front())
             : Unknown;
}

void FusionWatch::look(const MachineFunction &MF) {
  const TargetInstrInfo &Target = *MF.getSubtarget().getInstrInfo();
  for (const MachineBasicBlock &Block : MF) {
    for (const MachineInstr &MI : Block) {
      const auto Found = Sums.find(labelOf(MI.getDebugLoc()));
      const StringRef Opcode = Found == Sums.end() ? "" : Target.getName(MI.getOpcode());
      if (none_of(ArrayRef<StringRef>{"_ADD_F", "_SUB_F", "_SUBREV_F", "_FMA", "_MAD_F", "_MAC_F",
                                      "_MAD_MIX", "_DOT2"},
                  [&](StringRef Part) { return Opcode.contains(Part); }))
        continue;
      SmallVector<unsigned> Inputs;
      addInputs(MI, Inputs);
      Sum &Own = Found->second;
      // The lanes of a vector have one label, and must fare alike.
      const char Fate = fateOf(Own, Opcode, Inputs);
      Own.Fate = Own.Fate == 0 || Own.Fate == Fate ? Fate : Unknown;
    }
  }
}

Fusions FusionWatch::seen(ArrayRef<unsigned> Labels) const {
  Fusions Seen;
  for (const unsigned Label : Labels) {
    const Sum &Own = Sums.find(Label)->second;
    Seen += Own.Fate != 0 ? Own.Fate : Own.MayFuse ? Unknown : Unfused;
  }
  return Seen;
}

void markFusions(Function &Kernel, const Fusions &Seen) {
  LLVMContext &Context = Kernel.getContext();
  StringRef Rest = Seen;
  for (const Function *F : functionsBelow(Kernel)) {
    for (Instruction &I : instructions(const_cast<Function &>(*F))) {
      if (!isSum(I))
        continue;
      const StringRef Fate = std::exchange(Rest, Rest.substr(1)).take_front();
      I.setMetadata(FusedMark, Fate == "0" || Fate == "1"
                                   ? MDNode::get(Context, MDString::get(Context, Fate))
                                   : nullptr);
    }
  }
}

void pinFusion(Function &F) {
  // All are built first, because a sum can be another's product.
  SmallVector<std::pair<Instruction *, Value *>> Replacements;
  for (Instruction &I : instructions(F))
    if (const MDNode *Mark = I.getMetadata(FusedMark))
      Replacements.emplace_back(
          &I, fused(I, cast<MDString>(Mark->getOperand(0))->getString() == "0" ? 0 : 1));
  for (const auto &[Sum, Fused] : Replacements) {
    Sum->replaceAllUsesWith(Fused);
    Sum->eraseFromParent();
  }
  for (Instruction &I : instructions(F))
    if (isa<FPMathOperator>(I) && !isFast(I) && I.hasAllowContract() && !keepsContraction(I))
      I.setHasAllowContract(false);
}

void keepUnfused(Function &F, bool FusesFreely) {
  for (Instruction &I : instructions(F)) {
    for (unsigned Side = 0; Side < 2 && isSum(I) && !isFma(&I); ++Side) {
      bool IsWidened = false;
      const Value *Source = sourceOf(I.getOperand(Side), &IsWidened);
      const bool IsGathered = isa<InsertElementInst, ShuffleVectorInst>(Source);
      if (mayEndInProduct(Source) ? FusesFreely || IsWidened : FusesFreely && IsGathered)
        makeOpaque(I.getOperandUse(Side));
    }
  }
}

bool hasLooseRounding(const Function &F) {
  auto Has = [&](auto Matches) {
    return any_of(instructions(F), [&](const Instruction &I) {
      return isa<FPMathOperator>(I) && !isFast(I) && Matches(I);
    });
  };
  auto MayFuse = [&](auto Matches) {
    return Has([&](const Instruction &I) { return I.hasAllowContract() && Matches(I); });
  };
  return Has([](const Instruction &I) {
           return (isApproximate(I) && (!isa<CallInst>(I) || isa<IntrinsicInst>(I))) ||
                  match(&I, m_Intrinsic<Intrinsic::fmuladd>());
         }) ||
         MayFuse([](const Instruction &I) { return match(&I, m_Sqrt(m_Value())); }) ||
         (MayFuse([](const Instruction &I) { return isProduct(&I); }) && MayFuse(isSum));
}

} // namespace gridfold
