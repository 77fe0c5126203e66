/// \file
/// Runs a linked code object on the CPU, wave by wave. A kernel gets only what its
/// descriptor and its metadata ask for. Every other register and argument byte holds poison.
#pragma once

#include "gridfold/Emulator/Engine.h"

#include "llvm/Support/MemoryBufferRef.h"

namespace gridfold {

class MachineProgram final : public Engine {
public:
  /// With \p TwinOf, which is another build of the same source, it uses that one's variables.
  static llvm::Expected<std::unique_ptr<MachineProgram>>
  load(llvm::MemoryBufferRef Object, const MachineProgram *TwinOf = nullptr);
  ~MachineProgram() override;

  /// Enters its variables in \p Globals. One that is there already moves, with its contents.
  void exportVariables(GlobalAddresses &Globals) const;
  RunResult run(llvm::StringRef Kernel, const Dispatch &Launch) override;

private:
  MachineProgram();
  struct Loaded;
  std::unique_ptr<Loaded> Code;
};

} // namespace gridfold
