#include "gridfold/AMDGPU/ModuleFile.h"

#include "gridfold/AMDGPU/DeviceModule.h"
#include "gridfold/Compat/BackEnd.h"
#include "gridfold/Compat/LLVM.h"
#include "gridfold/Support/Error.h"
#include "gridfold/Support/Files.h"
#include "gridfold/Support/Isolated.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/BinaryFormat/Magic.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/IR/Verifier.h"
#include "llvm/IRReader/IRReader.h"

#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/SourceMgr.h"

using namespace llvm;

namespace gridfold {
namespace {

bool nestsTooDeeply(StringRef Text) {
  unsigned Depth = 0;
  for (size_t I = 0; I < Text.size(); ++I) {
    const char C = Text[I];
    if (C == '"' || C == ';')
      I = std::min(Text.find(C == '"' ? '"' : '\n', I + 1), Text.size());
    else if (C == '(' || C == '[' || C == '{' || C == '<')
      ++Depth;
    else if ((C == ')' || C == ']' || C == '}' || C == '>') && Depth != 0)
      --Depth;
    if (Depth > MaxTextNesting)
      return true;
  }
  return false;
}

Expected<std::unique_ptr<MemoryBuffer>> cleaned(std::unique_ptr<MemoryBuffer> File,
                                                StringRef Name) {
  if (identify_magic(File->getBuffer()) == file_magic::bitcode)
    return File;
  if (File->getBufferSize() == 0)
    return fileError(Name, "the file is empty");
  auto Text = normalizeText(std::move(File));
  if (Text && (*Text)->getBuffer().contains('\0'))
    return fileError(Name, "neither LLVM IR text nor bitcode");
  if (Text && nestsTooDeeply((*Text)->getBuffer()))
    return fileError(Name, "brackets nest more than " + Twine(MaxTextNesting) + " deep");
  return Text;
}

/// An LLVM need not understand the bitcode of a later one.
std::string whyTooNew(MemoryBufferRef Bytes) {
  const std::string Producer = expectedToOptional(getBitcodeProducerString(Bytes)).value_or("");
  StringRef Version = StringRef(Producer).drop_until(isDigit);
  unsigned Major = 0;
  if (Version.consumeInteger(10, Major) || Major <= LLVM_VERSION_MAJOR)
    return "";
  return formatv("it is bitcode of LLVM {0}, which this gridfold, built on LLVM {1}, cannot read; "
                 "give it machine code, or build gridfold for that compiler",
                 Major, LLVM_VERSION_MAJOR);
}

Expected<std::unique_ptr<Module>> parse(StringRef Name, MemoryBufferRef Bytes,
                                        LLVMContext &Context) {
  // Hand-made IR often leaves out the data layout, which decides the address space of an alloca.
  ParserCallbacks Callbacks;
  Callbacks.DataLayout = [](StringRef TripleName, StringRef Layout) {
    const Triple Target(TripleName.empty() ? StringRef(HsaTriple) : TripleName);
    return Layout.empty() && (Target.isAMDGCN() || Target.isSPIRV())
               ? std::optional(compat::dataLayoutOf(Target))
               : std::nullopt;
  };
  SMDiagnostic Problem;
  std::unique_ptr<Module> M;
  if (Error E = survive([&] { M = parseIR(Bytes, Problem, Context, Callbacks); }))
    return fileError(Name, "invalid IR: " + toString(std::move(E)));
  if (M)
    return M;
  if (const std::string Why = whyTooNew(Bytes); !Why.empty())
    return fileError(Name, Why + " (" + Problem.getMessage() + ")");
  if (identify_magic(Bytes.getBuffer()) == file_magic::bitcode)
    return fileError(Name, "truncated or invalid bitcode: " + Problem.getMessage());
  return makeError(formatv("{0}:{1}:{2}: {3}", Name, Problem.getLineNo(), Problem.getColumnNo() + 1,
                           Problem.getMessage()));
}

Error settleTarget(Module &M, StringRef Cpu) {
  if (M.getTargetTriple().empty() && Cpu.empty())
    return makeError("it names no target; give --mcpu to treat it as " + HsaTriple);
  // The back end would abort on a processor that contradicts the triple.
  const std::string InTriple = compat::cpuOfTriple(compat::tripleOf(M).str());
  if (!InTriple.empty() && !isKnownProcessor(InTriple))
    return makeError("unknown processor '" + InTriple + "' in its target");
  if (!InTriple.empty())
    Cpu = InTriple;
  // An LLVM before 23 knows the same target under its old name only.
  if (const Triple Own = compat::tripleOf(M); !Own.isAMDGCN() && Own.str().starts_with("amdgpu"))
    compat::setTriple(M, Triple("amdgcn-" + StringRef(Own.str()).split('-').second));
  if (M.getTargetTriple().empty())
    compat::setTriple(M, Triple(HsaTriple));
  if (!isDeviceModule(M))
    return makeError("its target is '" + compat::tripleOf(M).str() + "', not amdgcn");
  StringRef Checked;
  for (Function &F : M) {
    const StringRef Own = F.getFnAttribute(TargetCpuAttr).getValueAsString();
    if (Own.empty() && !Cpu.empty() && !F.isIntrinsic())
      F.addFnAttr(TargetCpuAttr, Cpu);
    if (Own.empty() || Own == std::exchange(Checked, Own))
      continue;
    if (!isKnownProcessor(Own) && !Own.starts_with("generic"))
      return makeError("unknown processor '" + Own + "' on function '" + F.getName() + "'");
  }
  return Error::success();
}

} // namespace

Error verify(const Module &M) {
  std::string Complaint;
  raw_string_ostream OS(Complaint);
  if (verifyModule(M, &OS))
    return makeError("the IR does not verify: " + StringRef(Complaint).trim());
  return Error::success();
}

Expected<std::unique_ptr<Module>> parseModule(std::unique_ptr<MemoryBuffer> File,
                                              LLVMContext &Context) {
  const std::string Name = File->getBufferIdentifier().str();
  auto Clean = cleaned(std::move(File), Name);
  return Clean ? parse(Name, **Clean, Context) : Clean.takeError();
}

Expected<std::unique_ptr<Module>> readModule(StringRef Path, LLVMContext &Context) {
  auto File = readFile(Path);
  return File ? parseModule(std::move(*File), Context) : File.takeError();
}

Expected<std::unique_ptr<Module>> readDeviceModule(StringRef Path, StringRef Cpu,
                                                   LLVMContext &Context) {
  auto File = readFile(Path);
  return File ? parseDeviceModule(std::move(*File), Cpu, Context) : File.takeError();
}

Expected<std::unique_ptr<Module>> parseDeviceModule(std::unique_ptr<MemoryBuffer> File,
                                                    StringRef Cpu, LLVMContext &Context) {
  const std::string Name = File->getBufferIdentifier().str();
  if (!Cpu.empty() && !isKnownProcessor(Cpu))
    return fileError(Name, "unknown processor '" + Cpu + "' in --mcpu");
  auto M = parseModule(std::move(File), Context);
  if (!M)
    return M;
  if (Error E = settleTarget(**M, Cpu))
    return fileError(Name, std::move(E));
  if (Error E = verify(**M))
    return fileError(Name, std::move(E));
  return M;
}

Error writeModule(const Module &M, StringRef Path, bool ForceText) {
  return writeFile(Path, [&](raw_ostream &OS) {
    if (ForceText || Path.ends_with(".ll"))
      M.print(OS, nullptr);
    else
      WriteBitcodeToFile(M, OS);
  });
}

} // namespace gridfold
