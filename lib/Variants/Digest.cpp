#include "gridfold/Variants/Digest.h"

#include "gridfold/AMDGPU/LaunchAttributes.h"
#include "gridfold/Variants/Variant.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/ConstantRange.h"
#include "llvm/IR/GetElementPtrTypeIterator.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Support/AMDGPUAddrSpace.h"
#include "llvm/Support/SHA1.h"
#include "llvm/Transforms/Utils/GlobalStatus.h"

using namespace llvm;

namespace gridfold {

/// Its bytes are all that a kernel can learn from it.
static bool isOnlyData(const GlobalVariable &G) {
  GlobalStatus Uses;
  return G.isConstant() && G.hasDefinitiveInitializer() && !GlobalStatus::analyzeGlobal(&G, Uses) &&
         !Uses.IsCompared;
}

/// With what its text names but does not spell out.
static void describe(const Function &F, ModuleSlotTracker &Slots, raw_ostream &OS) {
  F.getAttributes().removeFnAttribute(F.getContext(), attr::Skip).print(OS);
  for (const Instruction &I : instructions(F)) {
    if (const auto *Call = dyn_cast<CallBase>(&I))
      Call->getAttributes().print(OS);
    if (const MDNode *Range = I.getMetadata(LLVMContext::MD_range))
      OS << getConstantRangeFromMetadata(*Range);
    if (const auto *Operation = dyn_cast<FPMathOperator>(&I))
      OS << Operation->getFPAccuracy();
    if (const auto *Address = dyn_cast<GetElementPtrInst>(&I))
      for (auto Step = gep_type_begin(Address); Step != gep_type_end(Address); ++Step)
        OS << *Step.getIndexedType();
  }
  F.Value::print(OS, Slots);
}

std::string digestOf(const Function &Kernel, ModuleSlotTracker &Slots) {
  std::string Text;
  raw_string_ostream OS(Text);
  for (const GlobalVariable *G : variablesBelow(Kernel)) {
    if (G->getAddressSpace() != AMDGPUAS::LOCAL_ADDRESS && !isOnlyData(*G))
      return "";
    G->Value::print(OS, Slots);
  }
  for (const Function *F : functionsBelow(Kernel)) {
    if (F != &Kernel && (F->isDeclaration() || F->isInterposable() || F->hasAddressTaken()))
      return "";
    describe(*F, Slots, OS);
  }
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
