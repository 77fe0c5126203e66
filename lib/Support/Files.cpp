#include "gridfold/Support/Files.h"

#include "gridfold/Support/Error.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace gridfold {
namespace {

std::error_code writeAndFlush(raw_fd_ostream &OS, function_ref<void(raw_ostream &)> Write) {
  Write(OS);
  OS.flush();
  std::error_code EC = OS.error();
  OS.clear_error();
  return EC;
}

/// For standard output, pipes and devices, which cannot be replaced by a rename.
Error writeInPlace(StringRef Path, function_ref<void(raw_ostream &)> Write) {
  std::error_code EC;
  raw_fd_ostream OS(Path, EC);
  return errorCodeToError(EC ? EC : writeAndFlush(OS, Write));
}

Error writeAndRename(StringRef Path, function_ref<void(raw_ostream &)> Write) {
  // Replace what a symbolic link points to, not the link.
  SmallString<128> Target;
  if (sys::fs::real_path(Path, Target))
    Target = Path;
  SmallString<128> Model = sys::path::parent_path(Target);
  sys::path::append(Model, ".gridfold-%%%%%%%%");
  Expected<sys::fs::TempFile> Temp = sys::fs::TempFile::create(Model);
  if (!Temp)
    return Temp.takeError();
  raw_fd_ostream OS(Temp->FD, /*shouldClose=*/false);
  if (std::error_code EC = writeAndFlush(OS, Write))
    return joinErrors(errorCodeToError(EC), Temp->discard());
  return Temp->keep(Target);
}

} // namespace

StringRef inputName(StringRef Path) { return Path == "-" ? "<stdin>" : Path; }

Expected<std::unique_ptr<MemoryBuffer>> readFile(StringRef Path) {
  auto Buffer = MemoryBuffer::getFileOrSTDIN(Path);
  if (!Buffer)
    return fileError(inputName(Path), "cannot read: " + Buffer.getError().message());
  return std::move(*Buffer);
}

std::string contentsOrEmpty(StringRef Path) {
  auto File = expectedToOptional(readFile(Path));
  return File ? (*File)->getBuffer().str() : "";
}

std::vector<std::string> filesIn(StringRef Directory) {
  std::vector<std::string> Paths;
  std::error_code EC;
  for (sys::fs::directory_iterator It(Directory, EC), End; It != End && !EC; It.increment(EC))
    Paths.push_back(It->path());
  sort(Paths);
  return Paths;
}

Expected<std::unique_ptr<MemoryBuffer>> normalizeText(std::unique_ptr<MemoryBuffer> Text) {
  StringRef Rest = Text->getBuffer();
  std::string Converted;
  if (ArrayRef<char> Bytes(Rest.data(), Rest.size()); hasUTF16ByteOrderMark(Bytes)) {
    if (!convertUTF16ToUTF8String(Bytes, Converted))
      return fileError(Text->getBufferIdentifier(), "invalid UTF-16 text");
    Rest = Converted;
  }
  Rest.consume_front("\xEF\xBB\xBF");
  if (Rest.data() == Text->getBufferStart() && !Rest.contains('\r'))
    return Text;

  std::string Clean;
  Clean.reserve(Rest.size());
  for (size_t I = 0; I < Rest.size(); ++I) {
    if (Rest[I] != '\r')
      Clean += Rest[I];
    else if (!Rest.substr(I).starts_with("\r\n"))
      Clean += '\n';
  }
  return MemoryBuffer::getMemBufferCopy(Clean, Text->getBufferIdentifier());
}

Error writeFile(StringRef Path, function_ref<void(raw_ostream &)> Write) {
  bool InPlace = Path == "-" || (sys::fs::exists(Path) && !sys::fs::is_regular_file(Path));
  if (Error E = InPlace ? writeInPlace(Path, Write) : writeAndRename(Path, Write))
    return fileError(Path == "-" ? "<stdout>" : Path, "cannot write: " + toString(std::move(E)));
  return Error::success();
}

} // namespace gridfold
