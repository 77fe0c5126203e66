#include "MachineCode.h"

#include "gridfold/AMDGPU/Processor.h"
#include "gridfold/Support/Error.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/MC/MCInst.h"
#include "llvm/MC/MCTargetOptions.h"

using namespace llvm;
using namespace llvm::object;

namespace gridfold {

/// Every instruction is a whole number of these.
constexpr uint64_t WordSize = 4;

MachineCode::MachineCode(StringRef Cpu, unsigned WaveSize)
    : Registers(amdgcnTarget().createMCRegInfo(Triple(HsaTriple))),
      AsmInfo(amdgcnTarget().createMCAsmInfo(*Registers, Triple(HsaTriple), MCTargetOptions())),
      Subtarget(amdgcnTarget().createMCSubtargetInfo(
          Triple(HsaTriple), Cpu, WaveSize == 64 ? "+wavefrontsize64" : "+wavefrontsize32")),
      Opcodes(amdgcnTarget().createMCInstrInfo()),
      Context(Triple(HsaTriple), AsmInfo.get(), Registers.get(), Subtarget.get()) {
  // LLVM aborts when asked to disassemble anything older.
  if (Processor::get(Cpu).Major >= 8)
    Disassembler.reset(amdgcnTarget().createMCDisassembler(*Subtarget, Context));
}

Error MachineCode::load(const ELF64LEFile &File, ArrayRef<ELF64LE::Shdr> Sections) {
  // A stripped code object keeps its kernels among the dynamic symbols.
  const auto *Table = find_if(Sections, [](const auto &S) { return S.sh_type == ELF::SHT_SYMTAB; });
  if (Table == Sections.end())
    Table = find_if(Sections, [](const auto &S) { return S.sh_type == ELF::SHT_DYNSYM; });
  if (Table == Sections.end())
    return makeError("the code object has no symbols");
  ELF64LE::SymRange All;
  StringRef Names;
  if (Error E = joinErrors(File.symbols(Table).moveInto(All),
                           File.getStringTableForSymtab(*Table).moveInto(Names)))
    return E;
  for (const ELF64LE::Sym &Symbol : All) {
    const bool IsFunction = Symbol.getType() == ELF::STT_FUNC;
    if ((!IsFunction && Symbol.getType() != ELF::STT_OBJECT) || Symbol.st_size == 0 ||
        Symbol.st_shndx >= Sections.size() ||
        Sections[Symbol.st_shndx].sh_type != ELF::SHT_PROGBITS)
      continue;
    const ELF64LE::Shdr &Section = Sections[Symbol.st_shndx];
    StringRef Name;
    ArrayRef<uint8_t> Contents;
    if (Error E = joinErrors(Symbol.getName(Names).moveInto(Name),
                             File.getSectionContents(Section).moveInto(Contents)))
      return E;
    const StringRef Bytes =
        toStringRef(Contents).substr(Symbol.st_value - Section.sh_addr, Symbol.st_size);
    if (Bytes.size() != Symbol.st_size)
      return makeError("symbol '" + Name + "' lies outside its section");
    const Place Start{Symbol.st_shndx, Symbol.st_value};
    Bodies[Start] = {Bytes, IsFunction, std::nullopt, {}};
    Symbols[Name] = Start;
  }
  return File.getHeader().e_type == ELF::ET_REL ? loadRelocations(File, Sections)
                                                : Error::success();
}

Error MachineCode::loadRelocations(const ELF64LEFile &File, ArrayRef<ELF64LE::Shdr> Sections) {
  for (const ELF64LE::Shdr *Header : make_pointer_range(Sections)) {
    if (Header->sh_type != ELF::SHT_RELA)
      continue;
    auto Entries = File.relas(*Header);
    if (!Entries)
      return Entries.takeError();
    auto SymbolTable = File.getSection(Header->sh_link);
    if (!SymbolTable)
      return SymbolTable.takeError();
    for (const ELF64LE::Rela &Entry : *Entries) {
      if (!is_contained({ELF::R_AMDGPU_REL32_LO, ELF::R_AMDGPU_REL64}, Entry.getType(false)))
        continue;
      auto Symbol = File.getRelocationSymbol(Entry, *SymbolTable);
      if (!Symbol)
        return Symbol.takeError();
      if (*Symbol)
        Relocations[{Header->sh_info, Entry.r_offset}] = {(*Symbol)->st_shndx,
                                                          (*Symbol)->st_value + Entry.r_addend};
    }
  }
  return Error::success();
}

StringRef MachineCode::bytesOf(StringRef Symbol) const {
  const auto It = Symbols.find(Symbol);
  return It == Symbols.end() ? StringRef() : Bodies.at(It->second).Bytes;
}

// A call takes the program counter and adds a literal to it.
void MachineCode::decode(Place Start, Body &Function) const {
  if (!Disassembler) {
    Function.Instructions = Function.Bytes.size() / WordSize;
    return;
  }
  // LLVM crashes on an instruction whose literal is cut off.
  const std::string Padded = Function.Bytes.str() + std::string(8 * WordSize, '\0');
  const ArrayRef<uint8_t> Bytes = arrayRefFromStringRef(Padded);
  uint64_t Count = 0;
  std::optional<uint64_t> Counter;
  for (uint64_t Offset = 0, Size = 0; Offset < Function.Bytes.size(); Offset += Size, ++Count) {
    const uint64_t Address = Start.second + Offset;
    MCInst Inst;
    if (Disassembler->getInstruction(Inst, Size, Bytes.drop_front(Offset), Address, nulls()) ==
        MCDisassembler::Fail) {
      Size = WordSize;
      continue;
    }
    const StringRef Name = Opcodes->getName(Inst.getOpcode());
    if (Name.starts_with("S_GETPC_B64")) {
      Counter = Address + Size;
    } else if (Counter && Size > WordSize && Name.starts_with("S_ADD_")) {
      const uint64_t Literal = Address + WordSize;
      const auto Relocated = Relocations.find({Start.first, Literal});
      const auto Delta = static_cast<int32_t>(support::endian::read32le(&Bytes[Offset + WordSize]));
      Function.Callees.push_back(
          Relocated == Relocations.end()
              ? Place{Start.first, *Counter + Delta}
              : Place{Relocated->second.first, Relocated->second.second - (Literal - *Counter)});
      Counter.reset();
    }
  }
  Function.Instructions = Count;
}

uint64_t MachineCode::countInstructions(StringRef Function) {
  uint64_t Total = 0;
  SmallSetVector<Place, 8> Reached;
  Reached.insert(Symbols.lookup(Function));
  for (size_t Next = 0; Next < Reached.size(); ++Next) {
    const auto It = Bodies.find(Reached[Next]);
    if (It == Bodies.end() || !It->second.IsFunction)
      continue;
    if (!It->second.Instructions)
      decode(It->first, It->second);
    Total += It->second.Instructions.value_or(0);
    Reached.insert_range(It->second.Callees);
  }
  return Total;
}

} // namespace gridfold
