/// \file
/// Finds the code objects inside bundles and host files.

#include "gridfold/AMDGPU/CodeObject.h"
#include "gridfold/Support/Error.h"
#include "gridfold/Support/Files.h"

#include "llvm/BinaryFormat/Magic.h"
#include "llvm/Object/Archive.h"
#include "llvm/Object/ELFObjectFile.h"

#include "llvm/Object/OffloadBundle.h"
#include "llvm/Support/DataExtractor.h"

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

Expected<uint64_t> visitCompressedBundle(StringRef Bytes, Visitor Visit) {
  auto Header = CompressedOffloadBundle::CompressedBundleHeader::tryParse(Bytes);
  if (!Header)
    return Header.takeError();
  // The smallest header, in the version that has no length.
  constexpr uint64_t MinLength = 32;
  const uint64_t Length = Header->FileSize.value_or(Bytes.size());
  if (Length > Bytes.size() || Length < MinLength)
    return makeError("truncated compressed offload bundle");
  if (Header->UncompressedFileSize > MaxUncompressedSize)
    return makeError("a compressed offload bundle unpacks to more than 4 GiB");
  auto Plain = CompressedOffloadBundle::decompress(
      *MemoryBuffer::getMemBuffer(Bytes.take_front(Length), "", /*RequiresNullTerminator=*/false));
  if (!Plain)
    return Plain.takeError();
  if (Error E = visitPlainBundle((*Plain)->getBuffer(), Visit).takeError())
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

/// The new driver's images, each with a header and one entry. LLVM's reader believes their offsets.
Error visitOffloadImages(StringRef Bytes, Visitor Visit) {
  constexpr uint64_t SizeOffset = 8;
  constexpr uint64_t ImageInEntry = 24;
  while (!(Bytes = Bytes.ltrim('\0')).empty()) {
    const DataExtractor Data(Bytes, /*IsLittleEndian=*/true, 8);
    uint64_t At = SizeOffset;
    const uint64_t Length = Data.getU64(&At);
    At = Data.getU64(&At) + ImageInEntry;
    const uint64_t Offset = Data.getU64(&At);
    const uint64_t Size = Data.getU64(&At);
    if (identify_magic(Bytes) != file_magic::offload_binary || Size == 0 || Length > Bytes.size() ||
        Offset > Length || Size > Length - Offset)
      return makeError("truncated or invalid offload image");
    // The target's name is among the strings before the image.
    if (Bytes.take_front(Offset).contains(AmdTarget))
      if (Error E = Visit({Bytes.substr(Offset, Size), "image"}))
        return E;
    Bytes = Bytes.drop_front(Length);
  }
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
