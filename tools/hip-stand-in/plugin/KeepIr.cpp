/// \file
/// A pass plugin that leaves in each code object the IR that went to the back end. So the stand-in
/// can run what a real build made, whichever jobs the driver took to make it.

#include "gridfold/Compat/Passes.h"
#include "gridfold/Emulator/Verification.h"

#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;
using gridfold::KeptIrSection;

namespace {

/// It first drops what the modules of a link brought with them.
template <bool Keeps> struct KeepIr : gridfold::compat::PassBase<KeepIr<Keeps>> {
  static bool isRequired() { return true; }
  static PreservedAnalyses run(Module &M, ModuleAnalysisManager &) {
    if (!Triple(M.getTargetTriple()).isAMDGCN())
      return PreservedAnalyses::all();
    auto IsOurs = [](Constant *C) {
      return isa<GlobalVariable>(C) && cast<GlobalVariable>(C)->getSection() == KeptIrSection;
    };
    if (any_of(make_pointer_range(M.globals()), IsOurs))
      removeFromUsedLists(M, IsOurs);
    for (GlobalVariable &G : make_early_inc_range(M.globals()))
      if (IsOurs(&G))
        G.eraseFromParent();
    if (Keeps) {
      std::string Bitcode;
      raw_string_ostream OS(Bitcode);
      WriteBitcodeToFile(M, OS);
      Constant *Bytes = ConstantDataArray::getString(M.getContext(), Bitcode, /*AddNull=*/false);
      auto *Kept = new GlobalVariable(M, Bytes->getType(), /*isConstant=*/true,
                                      GlobalValue::PrivateLinkage, Bytes, "gridfold.ir");
      Kept->setSection(KeptIrSection);
      appendToCompilerUsed(M, Kept);
    }
    return PreservedAnalyses::none();
  }
};

/// A callback that is registered while the pipeline is being built comes after every other
/// plugin's.
void registerWith(PassBuilder &Builder) {
  auto Keep = [](ModulePassManager &Passes, auto...) { Passes.addPass(KeepIr<true>()); };
  Builder.registerPipelineStartEPCallback(
      [=, &Builder](auto &&...) { Builder.registerOptimizerLastEPCallback(Keep); });
  Builder.registerFullLinkTimeOptimizationEarlyEPCallback(
      [=, &Builder](ModulePassManager &Passes, auto) {
        Passes.addPass(KeepIr<false>());
        Builder.registerFullLinkTimeOptimizationLastEPCallback(Keep);
      });
}

} // namespace

extern "C" PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "GridFoldKeepIr", GRIDFOLD_VERSION, registerWith};
}
