/// \file
/// Finds the code objects inside bundles and host files.
///
/// Archives, ELF files and offload images go to LLVM's readers. Bundles are read here, because
/// before LLVM 21 their only reader is inside clang.

#include "gridfold/AMDGPU/CodeObject.h"
#include "gridfold/Support/Error.h"
#include "gridfold/Support/Files.h"
#include "gridfold/Support/Isolated.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/BinaryFormat/Magic.h"
#include "llvm/Object/Archive.h"
#include "llvm/Object/ELFObjectFile.h"
#include "llvm/Object/OffloadBinary.h"
#include "llvm/Support/Compression.h"
#include "llvm/Support/DataExtractor.h"
#include "llvm/Support/xxhash.h"

using namespace llvm;
using namespace llvm::object;

namespace gridfold {
namespace {

using Visitor = function_ref<Error(MemoryBufferRef)>;

constexpr StringLiteral BundleMagic = "__CLANG_OFFLOAD_BUNDLE__";
constexpr StringLiteral AmdTarget = "-amd-amdhsa";
constexpr uint64_t MaxUncompressedSize = uint64_t{4} << 30;

/// Returns the bundle's length. A bundle lists its entries as an offset, a size and a target name.
Expected<uint64_t> visitPlainBundle(StringRef Bytes, Visitor Visit) {
  if (!Bytes.starts_with(BundleMagic))
    return makeError("the device code is not an offload bundle");
  DataExtractor Data(Bytes, /*IsLittleEndian=*/true, 8);
  DataExtractor::Cursor At(BundleMagic.size());
  uint64_t End = 0;
  for (uint64_t Left = Data.getU64(At); At && Left != 0; --Left) {
    const uint64_t Offset = Data.getU64(At);
    const uint64_t Size = Data.getU64(At);
    const StringRef Target = Data.getBytes(At, Data.getU64(At));
    if (!At)
      break;
    if (Offset > Bytes.size() || Size > Bytes.size() - Offset)
      return makeError("truncated offload bundle: '" + Target + "' ends past the end of the file");
    End = std::max(End, Offset + Size);
    if (!Target.contains(AmdTarget))
      continue;
    if (Error E = Visit({Bytes.substr(Offset, Size), Target}))
      return E;
  }
  if (!At)
    return makeError("truncated offload bundle: " + toString(At.takeError()));
  return std::max(End, At.tell());
}

/// The header has a version, a method, its own length (from version 2), the unpacked length and a
/// hash. Lengths have 32 bits before version 3.
Expected<uint64_t> visitCompressedBundle(StringRef Bytes, Visitor Visit) {
  DataExtractor Data(Bytes, /*IsLittleEndian=*/true, 8);
  DataExtractor::Cursor At(StringRef("CCOB").size());
  const uint16_t Version = Data.getU16(At);
  const auto Method = Data.getU16(At) == 0 ? compression::Format::Zlib : compression::Format::Zstd;
  const uint64_t Length = Version < 2 ? Bytes.size() : Data.getUnsigned(At, Version < 3 ? 4 : 8);
  const uint64_t Unpacked = Data.getUnsigned(At, Version < 3 ? 4 : 8);
  Data.skip(At, sizeof(uint64_t));
  if (Version > 3)
    return joinErrors(
        makeError("a compressed offload bundle has the unknown version " + Twine(Version)),
        At.takeError());
  if (errorToBool(At.takeError()) || Length > Bytes.size() || Length < At.tell())
    return makeError("truncated compressed offload bundle");
  if (Unpacked > MaxUncompressedSize)
    return makeError("a compressed offload bundle unpacks to more than 4 GiB");
  if (const char *Why = compression::getReasonIfUnsupported(Method))
    return makeError(Why);
  SmallVector<uint8_t, 0> Plain;
  if (Error E = compression::decompress(
          Method, arrayRefFromStringRef(Bytes.slice(At.tell(), Length)), Plain, Unpacked))
    return E;
  if (Error E = visitPlainBundle(toStringRef(Plain), Visit).takeError())
    return E;
  return Length;
}

/// A linker puts the bundles of several objects one after another, with zeros between them.
Error visitBundles(StringRef Bytes, Visitor Visit) {
  while (!(Bytes = Bytes.ltrim('\0')).empty()) {
    Expected<uint64_t> Length = identify_magic(Bytes) == file_magic::offload_bundle_compressed
                                    ? visitCompressedBundle(Bytes, Visit)
                                    : visitPlainBundle(Bytes, Visit);
    if (!Length)
      return Length.takeError();
    Bytes = Bytes.drop_front(*Length);
  }
  return Error::success();
}

/// What the new offload driver embeds.
Error visitOffloadImages(StringRef Bytes, Visitor Visit) {
  SmallVector<OffloadFile> Images;
  if (Error E = extractOffloadBinaries({Bytes, "image"}, Images))
    return makeError("truncated or invalid offload image: " + toString(std::move(E)));
  for (const OffloadFile &Image : Images)
    if (Image.getBinary()->getTriple().contains(AmdTarget))
      if (Error E = Visit({Image.getBinary()->getImage(), "image"}))
        return E;
  return Error::success();
}

Error visitElf(MemoryBufferRef File, Visitor Visit) {
  // A member of an archive need not be aligned.
  const std::unique_ptr<MemoryBuffer> Aligned =
      isAddrAligned(Align(8), File.getBufferStart())
          ? MemoryBuffer::getMemBuffer(File, /*RequiresNullTerminator=*/false)
          : MemoryBuffer::getMemBufferCopy(File.getBuffer());
  auto Object = ObjectFile::createELFObjectFile(*Aligned);
  if (!Object)
    return makeError("truncated or invalid ELF file: " + toString(Object.takeError()));
  if (cast<ELFObjectFileBase>(**Object).getEMachine() == ELF::EM_AMDGPU)
    return Visit(File);
  for (const SectionRef &Section : (*Object)->sections()) {
    Expected<StringRef> Name = Section.getName();
    if (!Name)
      return Name.takeError();
    // With -fgpu-rdc, each driver has its own place for the bitcode that is yet to be linked.
    const bool HasImages = *Name == ".llvm.offloading";
    const bool IsUnlinked = Name->starts_with(BundleMagic) && Name->contains(AmdTarget);
    if (*Name != ".hip_fatbin" && !IsUnlinked && !HasImages)
      continue;
    Expected<StringRef> Bytes = Section.getContents();
    if (!Bytes)
      return Bytes.takeError();
    if (Error E = HasImages    ? visitOffloadImages(*Bytes, Visit)
                  : IsUnlinked ? Visit({*Bytes, *Name})
                               : visitBundles(*Bytes, Visit))
      return E;
  }
  return Error::success();
}

Error visitArchive(MemoryBufferRef File, Visitor Visit) {
  auto Members = Archive::create(File);
  if (!Members)
    return Members.takeError();
  Error Broken = Error::success();
  for (const Archive::Child &Member : (*Members)->children(Broken)) {
    Expected<MemoryBufferRef> Bytes = Member.getMemoryBufferRef();
    if (!Bytes)
      return Bytes.takeError();
    // LLVM believes the size in a member's header.
    if (!(*Members)->isThin() &&
        Bytes->getBufferSize() > static_cast<size_t>(File.getBufferEnd() - Bytes->getBufferStart()))
      return joinErrors(makeError("truncated archive"), std::move(Broken));
    if (identify_magic(Bytes->getBuffer()) == file_magic::elf_relocatable)
      if (Error E = visitElf(*Bytes, Visit))
        return E;
  }
  return Broken;
}

} // namespace

static Error visitFile(MemoryBufferRef File, Visitor Visit) {
  if (File.getBuffer().starts_with(ELF::ElfMagic))
    return visitElf(File, Visit);
  switch (identify_magic(File.getBuffer())) {
  case file_magic::offload_bundle:
  case file_magic::offload_bundle_compressed:
    return visitBundles(File.getBuffer(), Visit);
  case file_magic::archive:
    return visitArchive(File, Visit);
  case file_magic::bitcode:
    return makeError("this is LLVM bitcode; compile it to a code object first");
  default:
    return makeError("not a code object, an offload bundle, or a host file that embeds one");
  }
}

bool isContainer(StringRef Bytes) {
  return Bytes.starts_with(ELF::ElfMagic) ||
         is_contained({file_magic::offload_bundle, file_magic::offload_bundle_compressed,
                       file_magic::archive},
                      file_magic::Impl(identify_magic(Bytes)));
}

Error forEachCodeObject(MemoryBufferRef File, Visitor Visit) {
  // LLVM's readers believe the offsets in a file. If all that they point to can be read, go on.
  IsolatedTask Probe([&]() -> Expected<std::string> {
    uint64_t Hash = 0;
    consumeError(visitFile(File, [&](MemoryBufferRef Object) {
      Hash ^= xxh3_64bits(Object.getBuffer());
      return Error::success();
    }));
    return utostr(Hash);
  });
  if (Error E = Probe.wait().takeError())
    return makeError("the file is damaged: " + toString(std::move(E)));
  bool FoundAny = false;
  Error E = visitFile(File, [&](MemoryBufferRef Object) {
    FoundAny = true;
    return Visit(Object);
  });
  if (E || FoundAny)
    return E;
  return makeError("it has no AMDGPU code object");
}

Expected<std::vector<KernelFigures>> readKernels(StringRef Path) {
  auto File = readFile(Path);
  if (!File)
    return File.takeError();
  std::vector<KernelFigures> Kernels;
  bool HasSpirv = false;
  Error E = forEachCodeObject(**File, [&](MemoryBufferRef Object) -> Error {
    if (identify_magic(Object.getBuffer()) == file_magic::spirv_object) {
      HasSpirv = true;
      return Error::success();
    }
    auto More = readCodeObject(Object);
    if (More)
      append_range(Kernels, *More);
    return More.takeError();
  });
  if (E)
    return fileError(inputName(Path), std::move(E));
  if (HasSpirv && Kernels.empty())
    return fileError(inputName(Path),
                     "its device code is SPIR-V, which has no figures until it is imported");
  return Kernels;
}

} // namespace gridfold
