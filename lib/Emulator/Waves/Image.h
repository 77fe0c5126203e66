/// \file
/// A code object as the runtime loads it: its segments in memory, and its relocations applied.
///
/// The program's own code object lies in DeviceMemory. Another build of it is loaded as its twin:
/// the twin's code uses the program's variables, and the program's addresses for its functions. So
/// both see the same state, and a stored address is the same in both.
#pragma once

#include "Decoder.h"
#include "gridfold/Emulator/UnitHashes.h"

#include "llvm/DebugInfo/DWARF/DWARFContext.h"
#include "llvm/Object/ELFObjectFile.h"

#include <map>

namespace gridfold::waves {

class Image {
public:
  struct Symbol {
    std::string Name;
    uint64_t Address = 0, Size = 0;
    enum Kind : uint8_t { Variable, Function, Kernel, Descriptor } Is = Variable;
    /// In a twin, the address of the program's symbol, if it has this one too.
    uint64_t Shared = 0;
    /// Of its bytes before relocation.
    uint64_t Hash = 0;
    std::vector<Instruction> Code = {};
  };

  /// \p TwinOf is null for the program's own.
  static llvm::Expected<std::unique_ptr<Image>>
  load(llvm::MemoryBufferRef Object, llvm::StringRef Cpu, const Isa &Set, const Image *TwinOf);
  const Isa &isa() const { return Reader.Set; }

  /// Every symbol here is named as the program names it.
  std::string programName(std::string Name) const {
    return Hashes.nameIn(ProgramHashes, std::move(Name));
  }
  const Symbol *find(llvm::StringRef Name) const { return ByName.lookup(Name); }
  auto symbols() const { return llvm::make_second_range(Symbols); }
  /// Null outside the image.
  uint8_t *bytesAt(uint64_t Address, size_t Size) const;

  /// Decodes all that the kernel at \p Entry may run, and returns it.
  std::vector<const Symbol *> prepare(uint64_t Entry);
  /// Null unless a decoded instruction starts there.
  const Instruction *instructionAt(uint64_t Address) const;
  SourceLine lineOf(const Instruction &I);

private:
  Image(llvm::StringRef Cpu, const Isa &Set) : Reader(Cpu, Set) {}
  llvm::Error loadSegments(const llvm::object::ELF64LEFile &File, bool IsTwin);
  llvm::Error loadSymbols(const llvm::object::ELF64LEObjectFile &Object);
  llvm::Error relocate(const llvm::object::ELF64LEObjectFile &Object);
  void pairWith(const Image &Program);
  const Symbol *symbolAt(uint64_t Address) const;
  /// The address under which both builds know that place.
  uint64_t shared(uint64_t Address) const;
  void decode(Symbol &Function) const;

  Decoder Reader;
  /// The object, if it has line tables, and those once they are needed.
  std::unique_ptr<llvm::MemoryBuffer> File;
  std::unique_ptr<llvm::object::ObjectFile> Parsed;
  std::unique_ptr<llvm::DWARFContext> Lines;
  uint64_t Base = 0;
  llvm::MutableArrayRef<uint8_t> Bytes;
  std::vector<uint8_t> Storage;
  std::map<uint64_t, Symbol> Symbols;
  llvm::StringMap<const Symbol *> ByName;
  UnitHashes Hashes, ProgramHashes;
  llvm::DenseMap<uint64_t, uint64_t> OwnFunctionOf;
};

} // namespace gridfold::waves
