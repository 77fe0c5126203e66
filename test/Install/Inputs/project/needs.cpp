// Another compiler's use of the analysis and the passes.
#include "gridfold/AMDGPU/ModuleFile.h"
#include "gridfold/Analysis/NeedsAnalysis.h"
#include "gridfold/Passes/Optimize.h"

int main(int, char **Argv) {
  llvm::LLVMContext Context;
  const auto M = llvm::cantFail(gridfold::readDeviceModule(Argv[1], "gfx90a", Context));
  auto Say = [&] {
    const gridfold::DeviceModule Device(*M);
    const gridfold::CallGraph Calls(Device);
    const gridfold::Needs Found = gridfold::NeedsAnalysis(Calls).needs(*M->getFunction(Argv[2]));
    llvm::outs() << (Found.inputs().contains(gridfold::Input::WorkItemIdZ) ? "needed " : "free ");
  };
  Say();
  gridfold::optimizeModule(*M, 0, {});
  Say();
}
