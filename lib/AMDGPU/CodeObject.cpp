#include "gridfold/AMDGPU/CodeObject.h"

#include "MachineCode.h"
#include "gridfold/AMDGPU/Processor.h"
#include "gridfold/Support/Error.h"
#include "gridfold/Support/Files.h"
#include "gridfold/Support/Isolated.h"

#include "llvm/BinaryFormat/Magic.h"
#include "llvm/BinaryFormat/MsgPackDocument.h"
#include "llvm/Support/AMDHSAKernelDescriptor.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace llvm::object;

namespace gridfold {
namespace {

/// A metadata node whose parts may be missing or of the wrong type.
class Node {
public:
  explicit Node(msgpack::DocNode Value) : Value(Value) {}

  Node operator[](StringRef Key) {
    if (!is(msgpack::Type::Map))
      return Node({});
    const auto It = Value.getMap().find(Key);
    return Node(It == Value.getMap().end() ? msgpack::DocNode() : It->second);
  }
  std::vector<Node> items() {
    std::vector<Node> Items;
    if (is(msgpack::Type::Array))
      for (msgpack::DocNode Item : Value.getArray())
        Items.emplace_back(Item);
    return Items;
  }
  std::string text() const {
    return is(msgpack::Type::String) ? json::fixUTF8(Value.getString()) : "";
  }
  uint64_t number(uint64_t Default = 0) const {
    if (is(msgpack::Type::Boolean))
      return Value.getBool() ? 1 : 0;
    if (is(msgpack::Type::Int))
      return saturate32(Value.getInt());
    return is(msgpack::Type::UInt) ? saturate32(Value.getUInt()) : Default;
  }

private:
  bool is(msgpack::Type Kind) const { return !Value.isEmpty() && Value.getKind() == Kind; }
  msgpack::DocNode Value;
};

/// A linked code object has one note for each object that went into it.
Expected<SmallVector<StringRef>> metadataNotes(const ELF64LEFile &File) {
  auto Sections = File.sections();
  if (!Sections)
    return Sections.takeError();
  SmallVector<StringRef> Notes;
  for (const ELF64LE::Shdr &Section : *Sections) {
    if (Section.sh_type != ELF::SHT_NOTE)
      continue;
    Error Broken = Error::success();
    for (const ELF64LE::Note &Note : File.notes(Section, Broken))
      if (Note.getName() == "AMDGPU" && Note.getType() == ELF::NT_AMDGPU_METADATA)
        Notes.push_back(Note.getDescAsStringRef(std::max<size_t>(Section.sh_addralign, 4)));
    if (Broken)
      return Broken;
  }
  if (Notes.empty())
    return makeError("the code object has no HSA metadata");
  return Notes;
}

void readServices(Node Kernel, StringRef Descriptor, KernelFigures &K) {
  for (Node Argument : Kernel[".args"].items()) {
    const std::string Kind = Argument[".value_kind"].text();
    StringRef Name = Kind;
    if (!Name.consume_front("hidden_"))
      continue;
    K.HasHiddenArguments = true;
    if (is_contained<StringRef>({HostcallService, "printf_buffer", "heap_v1", "multigrid_sync_arg",
                                 "default_queue", "completion_action", "queue_ptr"},
                                Name))
      K.Services.push_back(Name.str());
  }
  const uint16_t Properties =
      support::endian::read16le(Descriptor.data() + amdhsa::KERNEL_CODE_PROPERTIES_OFFSET);
  for (auto [Bit, Name] :
       {std::pair{amdhsa::KERNEL_CODE_PROPERTY_ENABLE_SGPR_DISPATCH_PTR, "dispatch_ptr"},
        std::pair{amdhsa::KERNEL_CODE_PROPERTY_ENABLE_SGPR_QUEUE_PTR, "queue_ptr"},
        std::pair{amdhsa::KERNEL_CODE_PROPERTY_ENABLE_SGPR_DISPATCH_ID, "dispatch_id"}})
    if ((Properties & Bit) != 0)
      K.Services.emplace_back(Name);
  sort(K.Services);
  K.Services.erase(unique(K.Services), K.Services.end());
}

KernelFigures readFigures(Node Kernel) {
  KernelFigures K;
  K.Name = Kernel[".name"].text();
  K.Vgprs = Kernel[".vgpr_count"].number();
  K.Agprs = Kernel[".agpr_count"].number();
  K.Sgprs = Kernel[".sgpr_count"].number();
  K.VgprSpills = Kernel[".vgpr_spill_count"].number();
  K.SgprSpills = Kernel[".sgpr_spill_count"].number();
  K.ScratchBytes = Kernel[".private_segment_fixed_size"].number();
  K.LdsBytes = Kernel[".group_segment_fixed_size"].number();
  K.ArgumentBytes = Kernel[".kernarg_segment_size"].number();
  K.MaxBlockSize = K.BlockSize = Kernel[".max_flat_workgroup_size"].number();
  K.HasDynamicStack = Kernel[".uses_dynamic_stack"].number() != 0;
  K.WaveSize = Kernel[".wavefront_size"].number();
  K.CuMode = Kernel[".workgroup_processor_mode"].number(1) == 0;
  for (const Node &Size : Kernel[".reqd_workgroup_size"].items())
    K.RequiredShape.push_back(Size.number());
  if (K.RequiredShape.size() == NumDims)
    K.BlockSize = K.RequiredShape[0] * K.RequiredShape[1] * K.RequiredShape[2];
  return K;
}

Error readNote(Node Root, const ELF64LEObjectFile &Object, std::vector<KernelFigures> &Into,
               std::map<bool, MachineCode> &ByWaveSize, bool CountsInstructions) {
  const std::string Target = Root["amdhsa.target"].text();
  if (Target.empty())
    return makeError("code object versions before 4 are not supported");
  // The triple before it has four parts, of which the last may be empty.
  StringRef Processor = Target;
  for (int Part = 0; Part < 4; ++Part)
    Processor = Processor.split('-').second;
  const StringRef Cpu = Processor.split(':').first;
  if (!isKnownProcessor(Cpu))
    return makeError("unknown processor '" + Cpu + "'");

  for (Node Kernel : Root["amdhsa.kernels"].items()) {
    KernelFigures K = readFigures(Kernel);
    K.Processor = Processor;
    auto [Code, IsNew] = ByWaveSize.try_emplace(K.WaveSize == 64, Cpu, K.WaveSize);
    if (Error E = IsNew ? Code->second.load(Object) : Error::success())
      return E;
    const std::string Symbol = Kernel[".symbol"].text();
    const StringRef Descriptor = Code->second.bytesOf(Symbol);
    if (Descriptor.size() < sizeof(amdhsa::kernel_descriptor_t))
      return makeError("kernel '" + K.Name + "' has no descriptor");
    readServices(Kernel, Descriptor, K);
    // Firmware that preloads arguments skips the code that would load them.
    const bool Preloads = gridfold::Processor::of(K).PreloadsArguments &&
                          Descriptor[amdhsa::KERNARG_PRELOAD_OFFSET] != 0;
    if (CountsInstructions)
      K.Instructions =
          Code->second.countInstructions(StringRef(Symbol).rsplit(".kd").first, Preloads ? 256 : 0);
    Into.push_back(atBlockSize(K, K.BlockSize));
  }
  return Error::success();
}

} // namespace

static Error forEachNote(MemoryBufferRef Bytes,
                         function_ref<Error(Node, const ELF64LEObjectFile &)> Visit) {
  if (identify_magic(Bytes.getBuffer()) == file_magic::bitcode)
    return makeError("its device code is not linked yet (-fgpu-rdc) and is still LLVM bitcode; "
                     "give the linked program");
  // The copy is aligned, which an entry of a bundle need not be.
  const std::unique_ptr<MemoryBuffer> Aligned = MemoryBuffer::getMemBufferCopy(Bytes.getBuffer());
  auto Any = ObjectFile::createELFObjectFile(*Aligned);
  if (!Any)
    return makeError("truncated or invalid code object: " + toString(Any.takeError()));
  const auto *Object = dyn_cast<ELF64LEObjectFile>(Any->get());
  if (!Object || Object->getELFFile().getHeader().e_machine != ELF::EM_AMDGPU)
    return makeError("not an AMDGPU code object");
  auto Notes = metadataNotes(Object->getELFFile());
  if (!Notes)
    return Notes.takeError();
  for (StringRef Note : *Notes) {
    msgpack::Document Document;
    if (!Document.readFromBlob(Note, /*Multi=*/false))
      return makeError("the code object's metadata is damaged");
    if (Error E = Visit(Node(Document.getRoot()), *Object))
      return E;
  }
  return Error::success();
}

Expected<std::vector<KernelFigures>> readOwnCodeObject(MemoryBufferRef Bytes,
                                                       bool CountsInstructions) {
  std::vector<KernelFigures> Kernels;
  std::map<bool, MachineCode> Code;
  if (Error E = forEachNote(Bytes, [&](Node Root, const ELF64LEObjectFile &Object) {
        return readNote(Root, Object, Kernels, Code, CountsInstructions);
      }))
    return E;
  return Kernels;
}

Expected<std::vector<KernelFigures>> readCodeObject(MemoryBufferRef Bytes) {
  if (!canForkSafely())
    return readOwnCodeObject(Bytes);
  // The reply tells the reader's own complaints, which are strings, from its death.
  Expected<std::string> Reply =
      IsolatedTask([&] {
        auto Kernels = readOwnCodeObject(Bytes);
        return formatv("{0}", Kernels ? json::Value(*Kernels)
                                      : json::fixUTF8(toString(Kernels.takeError())))
            .str();
      }).wait();
  if (!Reply)
    return makeError("the code object's machine code or metadata is damaged: " +
                     toString(Reply.takeError()));
  if (auto Complaint = expectedToOptional(json::parse<std::string>(*Reply)))
    return makeError(*Complaint);
  return json::parse<std::vector<KernelFigures>>(*Reply);
}

Expected<StringMap<std::vector<KernelArgument>>> readArguments(MemoryBufferRef Object) {
  StringMap<std::vector<KernelArgument>> All;
  if (Error E = forEachNote(Object, [&](Node Root, const ELF64LEObjectFile &) {
        for (Node Kernel : Root["amdhsa.kernels"].items()) {
          std::vector<KernelArgument> &Own = All[Kernel[".name"].text()] = {};
          for (Node Each : Kernel[".args"].items())
            Own.push_back(
                {Each[".value_kind"].text(), Each[".offset"].number(), Each[".size"].number()});
        }
        return Error::success();
      }))
    return E;
  return All;
}

static std::vector<ArgumentFact> scalarsIn(ArrayRef<KernelArgument> Arguments) {
  // No recording has room for more.
  constexpr uint64_t MaxOffset = 256;
  std::vector<ArgumentFact> Scalars, Fields;
  for (const auto &[Index, Argument] : enumerate(Arguments)) {
    if (Argument.Kind != "by_value")
      continue;
    if (is_contained({1U, 2U, 4U, 8U}, Argument.Size))
      Scalars.push_back({Index, Argument.Size});
    else
      for (uint64_t At = 0; At < std::min(Argument.Size, MaxOffset); At += Fields.back().Bytes)
        Fields.push_back(
            {Index, bit_floor(std::min<uint64_t>(4, Argument.Size - At)), 0, 0, {}, At});
  }
  append_range(Scalars, Fields);
  return Scalars;
}

Expected<ScalarArguments> readScalarArguments(StringRef Path) {
  auto File = readFile(Path);
  if (!File)
    return File.takeError();
  ScalarArguments All;
  const auto AddPart = [&](MemoryBufferRef Part) -> Error {
    StringMap<std::vector<KernelArgument>> Kernels;
    if (isContainer(Part.getBuffer()))
      if (Error E = readArguments(Part).moveInto(Kernels))
        return E;
    for (const auto &Kernel : Kernels) {
      const std::vector<ArgumentFact> Own = scalarsIn(Kernel.second);
      auto &Common = All.try_emplace(Kernel.first(), Own).first->second;
      erase_if(Common, [&](const auto &Scalar) { return !is_contained(Own, Scalar); });
    }
    return Error::success();
  };
  std::string Damage;
  if (Error E = survive([&] { Damage = toString(forEachCodeObject(**File, AddPart)); }))
    return E;
  if (!Damage.empty())
    return makeError(Damage);
  return All;
}

KernelFigures atBlockSize(KernelFigures K, uint64_t BlockSize) {
  const Processor Cpu = Processor::of(K);
  K.BlockSize = BlockSize;
  K.Occupancy = Cpu.occupancy(ResourceUse::of(K));
  return K;
}

} // namespace gridfold
