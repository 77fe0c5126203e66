#include "gridfold/Variants/Digest.h"

#include "gridfold/AMDGPU/LaunchAttributes.h"
#include "gridfold/Variants/Variant.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/ConstantRange.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Support/SHA1.h"

using namespace llvm;

namespace gridfold {

std::string digestOf(const Function &Kernel, ModuleSlotTracker &Slots) {
  if (functionsBelow(Kernel).size() > 1)
    return "";
  std::string Text;
  raw_string_ostream OS(Text);
  Kernel.getAttributes().removeFnAttribute(Kernel.getContext(), attr::Skip).print(OS);
  for (const Instruction &I : instructions(Kernel)) {
    if (const auto *Call = dyn_cast<CallBase>(&I)) {
      if (!isa<IntrinsicInst>(Call) && !Call->isInlineAsm())
        return "";
      Call->getAttributes().print(OS);
    }
    if (const MDNode *Range = I.getMetadata(LLVMContext::MD_range))
      OS << getConstantRangeFromMetadata(*Range);
  }
  // Each call of print walks over all of the module's functions, so there is only this one.
  Kernel.Value::print(OS, Slots);
  // The numbers of attributes and metadata depend on the other functions.
  SHA1 Digest;
  for (StringRef Rest = Text; !Rest.empty(); Rest = Rest.drop_while(isDigit)) {
    const StringRef Part = Rest.take_front(std::min(Rest.find_first_of("#!"), Rest.size()) + 1);
    Digest.update(Part);
    Rest = Rest.substr(Part.size());
  }
  return toHex(Digest.final());
}

} // namespace gridfold
