/// \file
/// Runs AMDGPU IR on the CPU, strictly: a read of an input that an attribute gave up, a value
/// outside its stated range, and a launch outside a function's bounds all stop the run. It shares
/// no analysis with the optimiser that it judges.
#pragma once

#include "gridfold/Emulator/Engine.h"
#include "gridfold/Emulator/Origins.h"

#include "llvm/ExecutionEngine/Orc/ThreadSafeModule.h"

namespace gridfold {

class Program final : public Engine {
public:
  /// \p Quick trades the speed of the code for the speed of loading it. Only with \p IsWatched can
  /// a run have findings.
  static llvm::Expected<std::unique_ptr<Program>> load(llvm::orc::ThreadSafeModule M,
                                                       GlobalAddresses &Globals, bool Quick = false,
                                                       bool IsWatched = false);
  ~Program() override;

  RunResult run(llvm::StringRef Kernel, const Dispatch &Launch) override;
  /// A much slower run, which also fills \p Stored, and notices more kinds of Fault.
  RunResult trace(llvm::StringRef Kernel, const Dispatch &Launch, Origins &Stored);

private:
  Program();
  struct Loaded;
  std::unique_ptr<Loaded> Code;
};

/// Lets two builds of one source share the file-local variables that both have kept.
void shareLocalVariables(llvm::Module &One, llvm::Module &Other);

} // namespace gridfold
