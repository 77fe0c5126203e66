#include "MachineCode.h"

#include "gridfold/AMDGPU/Processor.h"
#include "gridfold/Compat/LLVM.h"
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
    : Machine(compat::createMachine(amdgcnTarget(), Triple(HsaTriple), Cpu,
                                    WaveSize == 64 ? "+wavefrontsize64" : "+wavefrontsize32")),
      Context(compat::createMCContext(*Machine)) {
  // LLVM aborts when asked to disassemble anything older.
  if (Processor::get(Cpu).Major >= 8)
    Disassembler.reset(amdgcnTarget().createMCDisassembler(
        compat::deref(Machine->getMCSubtargetInfo()), *Context));
}

Error MachineCode::load(const ELFObjectFileBase &Object) {
  // A stripped code object keeps its kernels among the dynamic symbols.
  for (const ELFSymbolRef Symbol :
       Object.symbols().empty() ? Object.getDynamicSymbolIterators() : Object.symbols()) {
    const bool IsFunction = Symbol.getELFType() == ELF::STT_FUNC;
    if ((!IsFunction && Symbol.getELFType() != ELF::STT_OBJECT) || Symbol.getSize() == 0)
      continue;
    Expected<section_iterator> Section = Symbol.getSection();
    if (!Section)
      return Section.takeError();
    if (*Section == Object.section_end() || (*Section)->isBSS())
      continue;
    StringRef Name;
    StringRef Contents;
    if (Error E = joinErrors(Symbol.getName().moveInto(Name),
                             (*Section)->getContents().moveInto(Contents)))
      return E;
    const Place Start{(*Section)->getIndex(), cantFail(Symbol.getValue())};
    const StringRef Bytes =
        Contents.substr(Start.second - (*Section)->getAddress(), Symbol.getSize());
    if (Bytes.size() != Symbol.getSize())
      return makeError("symbol '" + Name + "' lies outside its section");
    Bodies[Start] = {Bytes, IsFunction, std::nullopt, {}};
    Symbols[Name] = Start;
  }
  for (const ELFSectionRef Section : Object.sections())
    if (Object.isRelocatableObject() && Section.getType() == ELF::SHT_RELA)
      if (Error E = loadRelocations(Section))
        return E;
  return Error::success();
}

Error MachineCode::loadRelocations(const SectionRef &Table) {
  Expected<section_iterator> Patched = Table.getRelocatedSection();
  if (!Patched)
    return Patched.takeError();
  for (const ELFRelocationRef Entry : Table.relocations()) {
    if (!is_contained({ELF::R_AMDGPU_REL32_LO, ELF::R_AMDGPU_REL64}, Entry.getType()) ||
        Entry.getSymbol() == Table.getObject()->symbol_end())
      continue;
    Expected<section_iterator> Section = Entry.getSymbol()->getSection();
    if (!Section)
      return Section.takeError();
    if (*Section != Table.getObject()->section_end())
      Relocations[{(*Patched)->getIndex(), Entry.getOffset()}] = {
          (*Section)->getIndex(),
          cantFail(Entry.getSymbol()->getValue()) + cantFail(Entry.getAddend())};
  }
  return Error::success();
}

StringRef MachineCode::bytesOf(StringRef Symbol) const {
  const auto It = Symbols.find(Symbol);
  return It == Symbols.end() ? StringRef() : Bodies.at(It->second).Bytes;
}

// A call takes the program counter and adds a literal to it.
void MachineCode::decode(Place Start, Body &Function, uint64_t From) const {
  if (!Disassembler) {
    Function.Instructions = Function.Bytes.size() / WordSize;
    return;
  }
  // LLVM crashes on an instruction whose literal is cut off.
  const std::string Padded = Function.Bytes.str() + std::string(8 * WordSize, '\0');
  const ArrayRef<uint8_t> Bytes = arrayRefFromStringRef(Padded);
  uint64_t Count = 0;
  std::optional<uint64_t> Counter;
  for (uint64_t Offset = From, Size = 0; Offset < Function.Bytes.size(); Offset += Size, ++Count) {
    const uint64_t Address = Start.second + Offset;
    MCInst Inst;
    if (Disassembler->getInstruction(Inst, Size, Bytes.drop_front(Offset), Address, nulls()) ==
        MCDisassembler::Fail) {
      Size = WordSize;
      continue;
    }
    const StringRef Name = Machine->getMCInstrInfo()->getName(Inst.getOpcode());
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

uint64_t MachineCode::countInstructions(StringRef Function, uint64_t Skipped) {
  uint64_t Total = 0;
  SmallSetVector<Place, 8> Reached;
  Reached.insert(Symbols.lookup(Function));
  for (size_t Next = 0; Next < Reached.size(); ++Next) {
    const auto It = Bodies.find(Reached[Next]);
    if (It == Bodies.end() || !It->second.IsFunction)
      continue;
    if (!It->second.Instructions)
      decode(It->first, It->second, Next == 0 ? Skipped : 0);
    Total += It->second.Instructions.value_or(0);
    Reached.insert(It->second.Callees.begin(), It->second.Callees.end());
  }
  return Total;
}

} // namespace gridfold
