#include "Commands.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/PrettyStackTrace.h"

using namespace llvm;
using namespace gridfold;

int main(int Argc, char **Argv) {
  const InitLLVM Init(Argc, Argv);
  setBugReportMsg("This is a bug in gridfold. Please report it with the input.\n");
  const Installation Own(
      sys::fs::getMainExecutable(Argv[0], reinterpret_cast<void *>(&runCommandLine)));
  Expected<int> Status = runCommandLine({Argv + 1, Argv + Argc}, Own);
  if (Status)
    return *Status;
  errs() << "gridfold: error: " << toString(Status.takeError()) << '\n';
  return BadUsageOrInput;
}
