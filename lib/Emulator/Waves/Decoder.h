/// \file
/// Turns machine code into Instructions. LLVM's disassembler prints each one, and the text is read
/// back: unlike the order of an MCInst's operands, it is documented and the same in every version.
#pragma once

#include "Wave.h"

#include "llvm/MC/MCContext.h"
#include "llvm/MC/MCDisassembler/MCDisassembler.h"
#include "llvm/MC/MCInstPrinter.h"
#include "llvm/Target/TargetMachine.h"

namespace gridfold::waves {

/// One line of assembly. An instruction is modelled only if all of its modifiers get taken.
struct Assembly {
  Assembly(llvm::StringRef Line, const Isa &Set);
  Assembly(const Assembly &) = delete;

  /// What follows the modifier's colon, if the modifier is there.
  std::optional<llvm::StringRef> take(llvm::StringRef Modifier);
  int32_t takeNumber(llvm::StringRef Modifier);
  /// A list such as [1,0,1], with \p Width bits for each item and the first item lowest.
  unsigned takeList(llvm::StringRef Modifier, unsigned Default, unsigned Width = 1);
  /// The next operand; an absent one after the last.
  Operand next() { return Taken < Operands.size() ? Operands[Taken++] : Operand(); }

  const Isa &Set;
  /// The usualName, without the suffix that names the encoding.
  std::string Spelling;
  llvm::StringRef Name;
  llvm::SmallVector<Operand, 5> Operands;
  size_t Taken = 0;
  llvm::SmallVector<std::pair<llvm::StringRef, llvm::StringRef>> Modifiers;
};

/// Each fills in \p I and returns true if the instruction is of its kind and is modelled.
bool bindScalar(Assembly &Text, Instruction &I);
bool bindVector(Assembly &Text, Instruction &I);
bool bindCrossLane(Assembly &Text, Instruction &I);
bool bindMatrix(Assembly &Text, Instruction &I);
bool bindMemory(Assembly &Text, Instruction &I);
/// Makes \p First, a vector instruction, run together with another.
void pair(Instruction &First, Instruction Second);
/// Null if the instruction has no DPP modifiers.
std::unique_ptr<LaneShuffle> takeShuffle(Assembly &Text);

class Decoder {
public:
  Decoder(llvm::StringRef Cpu, const Isa &Set);
  /// What is not modelled stops the run only if it is reached.
  std::vector<Instruction> decode(llvm::ArrayRef<uint8_t> Function, uint64_t Address) const;

  const Isa Set;

private:
  std::unique_ptr<llvm::TargetMachine> Machine;
  std::unique_ptr<llvm::MCContext> Context;
  std::unique_ptr<llvm::MCDisassembler> Disassembler;
  std::unique_ptr<llvm::MCInstPrinter> Printer;
};

/// Null unless one of \p Function's instructions starts there.
const Instruction *instructionAt(llvm::ArrayRef<Instruction> Function, uint64_t Address);

} // namespace gridfold::waves
