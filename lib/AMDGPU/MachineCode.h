/// \file
/// The instructions of a code object's functions.
#pragma once

#include "llvm/ADT/StringMap.h"
#include "llvm/MC/MCContext.h"
#include "llvm/MC/MCDisassembler/MCDisassembler.h"
#include "llvm/MC/MCInstrInfo.h"
#include "llvm/Object/ELFObjectFile.h"
#include "llvm/Target/TargetMachine.h"

#include <map>

namespace gridfold {

class MachineCode {
public:
  /// \p Cpu must be a known processor.
  MachineCode(llvm::StringRef Cpu, unsigned WaveSize);
  /// LLVM aborts on some damaged objects, so all of this belongs in an IsolatedTask.
  llvm::Error load(const llvm::object::ELFObjectFileBase &Object);

  /// The bytes of a function or of a kernel descriptor; empty if there is no such symbol.
  llvm::StringRef bytesOf(llvm::StringRef Symbol) const;
  /// In \p Function and in all whose address it computes, at any depth, each counted once. Its
  /// first \p Skipped bytes never run.
  uint64_t countInstructions(llvm::StringRef Function, uint64_t Skipped);

private:
  /// A section's index, and an address in it.
  using Place = std::pair<uint64_t, uint64_t>;
  struct Body {
    llvm::StringRef Bytes;
    bool IsFunction = false;
    std::optional<uint64_t> Instructions;
    llvm::SmallVector<Place> Callees;
  };
  llvm::Error loadRelocations(const llvm::object::SectionRef &Table);
  void decode(Place Start, Body &Function, uint64_t From) const;

  std::unique_ptr<llvm::TargetMachine> Machine;
  std::unique_ptr<llvm::MCContext> Context;
  std::unique_ptr<llvm::MCDisassembler> Disassembler;

  std::map<Place, Body> Bodies;
  llvm::StringMap<Place> Symbols;
  /// In a relocatable object, what the literal at each place will point to.
  std::map<Place, Place> Relocations;
};

} // namespace gridfold
