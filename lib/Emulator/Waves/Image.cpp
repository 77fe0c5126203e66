#include "Image.h"

#include "gridfold/Emulator/DeviceMemory.h"
#include "gridfold/Support/Error.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/Support/xxhash.h"

using namespace llvm;
using namespace llvm::object;

namespace gridfold::waves {

Expected<std::unique_ptr<Image>> Image::load(MemoryBufferRef Object, StringRef Cpu, const Isa &Set,
                                             const Image *TwinOf) {
  auto Elf = ELF64LEObjectFile::create(Object);
  if (!Elf)
    return Elf.takeError();
  std::unique_ptr<Image> Loaded(new Image(Cpu, Set));
  if (Error E = Loaded->loadSegments(Elf->getELFFile(), TwinOf != nullptr))
    return E;
  if (Error E = Loaded->loadSymbols(*Elf))
    return E;
  if (Elf->hasDebugInfo())
    Loaded->File = MemoryBuffer::getMemBufferCopy(Object.getBuffer());
  if (TwinOf)
    Loaded->pairWith(*TwinOf);
  for (const Symbol &Each : Loaded->symbols())
    Loaded->ByName[Each.Name] = &Each;
  if (Error E = Loaded->relocate(*Elf))
    return E;
  return Loaded;
}

Error Image::loadSegments(const ELF64LEFile &File, bool IsTwin) {
  auto Headers = File.program_headers();
  if (!Headers)
    return Headers.takeError();
  auto Segments = make_filter_range(*Headers, [](auto &H) { return H.p_type == ELF::PT_LOAD; });
  uint64_t Size = 0;
  Align Alignment;
  for (const ELF64LE::Phdr &Segment : Segments) {
    Size = std::max<uint64_t>(Size, Segment.p_vaddr + Segment.p_memsz);
    Alignment = std::max(Alignment, assumeAligned(Segment.p_align));
  }
  if (IsTwin) {
    Storage.resize(Size);
    Bytes = Storage;
    Base = addressIn(Aperture::Image);
  } else if (void *Room = DeviceMemory::get().allocate(Size + Alignment.value())) {
    Base = alignAddr(Room, Alignment);
    Bytes = {bit_cast<uint8_t *>(Base), Size};
    std::ranges::fill(Bytes, 0);
  } else {
    return makeError("there is no room for the code object");
  }
  for (const ELF64LE::Phdr &Segment : Segments) {
    auto Contents = File.getSegmentContents(Segment);
    if (!Contents)
      return Contents.takeError();
    copy(Contents->take_front(Segment.p_memsz), Bytes.begin() + Segment.p_vaddr);
  }
  return Error::success();
}

Error Image::loadSymbols(const ELF64LEObjectFile &Object) {
  StringSet<> Kernels;
  for (const ELFSymbolRef Each :
       Object.symbols().empty() ? Object.getDynamicSymbolIterators() : Object.symbols()) {
    Expected<StringRef> Name = Each.getName();
    if (!Name)
      return Name.takeError();
    Symbol New{Name->str(), Base + cantFail(Each.getValue()), Each.getSize()};
    if (Each.getELFType() == ELF::STT_FUNC)
      New.Is = Symbol::Function;
    else if (Each.getELFType() != ELF::STT_OBJECT)
      continue;
    else if (Name->consume_back(".kd"))
      New.Is = Symbol::Descriptor, Kernels.insert(*Name);
    if (New.Size == 0 || New.Address - Base + New.Size > Bytes.size())
      continue;
    New.Hash = xxh3_64bits(Bytes.slice(New.Address - Base, New.Size));
    Symbols.emplace(New.Address, std::move(New));
  }
  for (Symbol &Each : make_second_range(Symbols)) {
    if (Kernels.contains(Each.Name))
      Each.Is = Symbol::Kernel;
    Hashes.add(Each.Name);
  }
  return Error::success();
}

void Image::pairWith(const Image &Program) {
  ProgramHashes = Program.Hashes;
  for (Symbol &Own : make_second_range(Symbols)) {
    Own.Name = programName(Own.Name);
    const Symbol *Theirs = Program.find(Own.Name);
    // A variable that starts with other contents is not the same variable, and that must show.
    if (!Theirs || Theirs->Is != Own.Is ||
        (Own.Is == Symbol::Variable && (Own.Size != Theirs->Size || Own.Hash != Theirs->Hash)))
      continue;
    if (Own.Is == Symbol::Function)
      OwnFunctionOf[Theirs->Address] = Own.Address;
    if (Own.Is == Symbol::Function || Own.Is == Symbol::Variable)
      Own.Shared = Theirs->Address;
  }
}

Error Image::relocate(const ELF64LEObjectFile &Object) {
  for (const SectionRef &Table :
       static_cast<const ObjectFile &>(Object).dynamic_relocation_sections()) {
    for (const ELFRelocationRef Entry : Table.relocations()) {
      uint64_t Value = Base + cantFail(Entry.getAddend());
      if (Entry.getType() == ELF::R_AMDGPU_ABS64) {
        const bool IsDefined =
            (cantFail(Entry.getSymbol()->getFlags()) & SymbolRef::SF_Undefined) == 0;
        Value = IsDefined ? Value + cantFail(Entry.getSymbol()->getValue()) : 0;
      } else if (Entry.getType() != ELF::R_AMDGPU_RELATIVE64) {
        return makeError("unsupported: a relocation of type " + Twine(Entry.getType()));
      }
      if (Entry.getOffset() + sizeof Value > Bytes.size())
        return makeError("a relocation lies outside the code object");
      support::endian::write64le(&Bytes[Entry.getOffset()], shared(Value));
    }
  }
  return Error::success();
}

const Image::Symbol *Image::symbolAt(uint64_t Address) const {
  const auto After = Symbols.upper_bound(Address);
  const Symbol *Last = After == Symbols.begin() ? nullptr : &std::prev(After)->second;
  return Last && Address - Last->Address < Last->Size ? Last : nullptr;
}

uint64_t Image::shared(uint64_t Address) const {
  const Symbol *Own = symbolAt(Address);
  if (!Own || Own->Shared == 0 || (Own->Is == Symbol::Function && Address != Own->Address))
    return Address;
  return Own->Shared + (Address - Own->Address);
}

// Code may compute an address outside a variable, as for table[i - 1], and still end up inside.
uint8_t *Image::bytesAt(uint64_t Address, size_t Size) const {
  if (const uint64_t Elsewhere = shared(Address); Elsewhere != Address)
    return bit_cast<uint8_t *>(Elsewhere);
  const uint64_t Offset = Address - Base;
  return Offset < Bytes.size() && Offset + Size <= Bytes.size() ? &Bytes[Offset] : nullptr;
}

// Code finds a symbol by taking the program counter and adding two literals to it.
void Image::decode(Symbol &Function) const {
  Function.Code =
      Reader.decode(Bytes.slice(Function.Address - Base, Function.Size), Function.Address);
  for (auto [Index, I] : enumerate(Function.Code)) {
    if (I.Name != "s_getpc_b64")
      continue;
    SmallVector<const Instruction *, 2> Steps;
    for (Instruction &Next : MutableArrayRef(Function.Code).drop_front(Index + 1).take_front(8)) {
      // RDNA 4 extends the counter from 48 bits, which an aperture's address would not survive.
      if (Next.Name == "s_sext_i32_i16" && Steps.empty() &&
          Next.Result.Index == I.Sources[0].Index + 1)
        Next.Run = [](Wave &, const Instruction &) {};
      else if (Next.Op && Steps.size() < 2)
        Steps.push_back(&Next);
    }
    if (Steps.size() != 2 || Steps[0]->Name != "s_add_u32" || Steps[1]->Name != "s_addc_u32")
      continue;
    const uint64_t Target =
        I.Address + sizeof I.Word + Make_64(Steps[1]->Sources[1].Bits, Steps[0]->Sources[1].Bits);
    I.Sources[1].Bits = shared(Target) - Target;
  }
}

std::vector<const Image::Symbol *> Image::prepare(uint64_t Entry) {
  const auto Kernel = Symbols.find(Entry);
  if (Kernel == Symbols.end() || Kernel->second.Is != Symbol::Kernel)
    return {};
  std::vector<const Symbol *> All;
  auto Add = [&](Symbol &Function) {
    if (Function.Code.empty())
      decode(Function);
    All.push_back(&Function);
  };
  Add(Kernel->second);
  if (any_of(All.front()->Code, [](const Instruction &I) { return I.Name == "s_swappc_b64"; }))
    for (Symbol &Each : make_second_range(Symbols))
      if (Each.Is == Symbol::Function)
        Add(Each);
  return All;
}

SourceLine Image::lineOf(const Instruction &I) {
  if (File && !Lines) {
    Parsed = cantFail(ObjectFile::createELFObjectFile(*File));
    Lines = DWARFContext::create(*Parsed);
  }
  return Lines ? SourceLine::of(*Lines, I.Address - Base) : SourceLine();
}

const Instruction *Image::instructionAt(uint64_t Address) const {
  if (Address - Base >= Bytes.size() && !isInAperture(Address))
    Address = OwnFunctionOf.lookup(Address);
  const Symbol *Function = symbolAt(Address);
  return Function ? waves::instructionAt(Function->Code, Address) : nullptr;
}

} // namespace gridfold::waves
