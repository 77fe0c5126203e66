/// \file
/// This names every back end, so it is apart from what the plugin links.

#include "Either.h"

#include "gridfold/Compat/LLVM.h"

#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;

namespace gridfold::compat {

const Target *anyTarget(const Triple &Name) {
  InitializeAllTargetInfos();
  InitializeAllTargets();
  InitializeAllTargetMCs();
  InitializeAllAsmPrinters();
  Triple Copy = Name;
  std::string Unused;
  return TargetRegistry::lookupTarget("", Copy, Unused);
}

std::string dataLayoutOf(const Triple &Name) {
  auto AskBackEnd = [](const auto &Of) {
    const auto *BackEnd = anyTarget(Of);
    return BackEnd ? createMachine(*BackEnd, Of)->createDataLayout().getStringRepresentation() : "";
  };
  return GRIDFOLD_EITHER(Name, It.computeDataLayout(), AskBackEnd(It));
}

} // namespace gridfold::compat
