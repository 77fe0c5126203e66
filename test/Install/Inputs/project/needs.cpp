// Another compiler's use of the analysis and the passes.
#include "gridfold/Analysis/ModuleFacts.h"
#include "gridfold/Passes/Optimize.h"

#include "llvm/IRReader/IRReader.h"
#include "llvm/Support/SourceMgr.h"

int main(int, char **Argv) {
  llvm::LLVMContext Context;
  llvm::SMDiagnostic Problem;
  const auto M = llvm::parseIRFile(Argv[1], Problem, Context);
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
