#include "LocalNeeds.h"

#include "llvm/IR/InlineAsm.h"

using namespace llvm;

namespace gridfold {
namespace {

constexpr uint64_t MaxAgprs = 256;

/// For "a7" or "a[4:7]", the number of registers up to the last one named; else 0.
uint64_t agprsUpTo(StringRef Register) {
  if (!Register.consume_front("a"))
    return 0;
  if (Register.consume_front("[") && Register.consume_back("]"))
    Register = Register.substr(Register.find(':') + 1);
  uint32_t Last = 0;
  return Register.getAsInteger(10, Last) ? 0 : uint64_t{Last} + 1;
}

uint64_t agprsOfAssembly(const CallBase &Call) {
  const DataLayout &DL = Call.getDataLayout();
  uint64_t Outputs = 0;
  uint64_t Inputs = 0;
  uint64_t Named = 0;
  unsigned NextResult = 0;
  unsigned NextArgument = 0;
  for (const InlineAsm::ConstraintInfo &Constraint :
       cast<InlineAsm>(Call.getCalledOperand())->ParseConstraints()) {
    Type *Operand = nullptr;
    if (Constraint.hasArg())
      Operand = Call.getArgOperand(NextArgument++)->getType();
    else if (Constraint.Type == InlineAsm::isOutput)
      Operand = Call.getType()->isStructTy() ? Call.getType()->getStructElementType(NextResult++)
                                             : Call.getType();
    for (StringRef Code : Constraint.Codes)
      if (Code.consume_front("{") && Code.consume_back("}"))
        Named = std::max(Named, agprsUpTo(Code));
    if (!Operand || !Operand->isSized() || !is_contained(Constraint.Codes, "a"))
      continue;

    // A tuple of registers is aligned to its size. Inputs may reuse the outputs' registers,
    // unless an output is written early.
    const uint64_t Count =
        std::max<uint64_t>(divideCeil(DL.getTypeSizeInBits(Operand).getKnownMinValue(), 32), 1);
    const bool IsOutput = Constraint.Type == InlineAsm::isOutput;
    if (IsOutput)
      Outputs = alignTo(Outputs, Count) + Count;
    if (!IsOutput || Constraint.isEarlyClobber)
      Inputs = alignTo(Inputs, Count) + Count;
  }
  // The allocator may have to place the operands above every named register.
  return Named + std::max(Outputs, Inputs);
}

uint64_t agprsOfNamedRegister(const CallBase &Call) {
  const auto *Node = dyn_cast<MDNode>(cast<MetadataAsValue>(Call.getArgOperand(0))->getMetadata());
  if (!Node || Node->getNumOperands() == 0)
    return 0;
  const auto *Name = dyn_cast_or_null<MDString>(Node->getOperand(0));
  return Name ? agprsUpTo(Name->getString()) : 0;
}

} // namespace

uint16_t agprsNamedBy(const CallBase &Call) {
  if (Call.isInlineAsm())
    return std::min(agprsOfAssembly(Call), MaxAgprs);
  if (is_contained<Intrinsic::ID>(
          {Intrinsic::read_register, Intrinsic::read_volatile_register, Intrinsic::write_register},
          Call.getIntrinsicID()))
    return std::min(agprsOfNamedRegister(Call), MaxAgprs);
  return 0;
}

} // namespace gridfold
