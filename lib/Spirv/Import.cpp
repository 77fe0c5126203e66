#include "Import.h"

#include "Words.h"
#include "gridfold/AMDGPU/LaunchAttributes.h"
#include "gridfold/AMDGPU/ModuleFile.h"
#include "gridfold/Launch/KernelNames.h"
#include "gridfold/Support/ChildProcess.h"
#include "gridfold/Support/Error.h"
#include "gridfold/Support/Files.h"
#include "gridfold/Support/RunPasses.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/Program.h"

using namespace llvm;

namespace gridfold {

namespace {

Expected<std::unique_ptr<MemoryBuffer>> translate(StringRef Bytes, StringRef Given) {
  constexpr unsigned MaxSeconds = 600;
  Expected<std::string> Translator = findTranslator(Given);
  if (!Translator)
    return Translator.takeError();
  std::array<SmallString<128>, 3> Paths;
  std::array<FileRemover, 3> Removers;
  for (auto [Path, Remover] : zip_equal(Paths, Removers)) {
    if (std::error_code EC = sys::fs::createTemporaryFile("gridfold", "tmp", Path))
      return makeError("cannot make a temporary file: " + EC.message());
    Remover.setFile(Path);
  }
  const auto &[Input, Output, Log] = Paths;
  if (Error E = writeFile(Input, [&](raw_ostream &OS) { OS << Bytes; }))
    return E;
  // This environment keeps the scope and the ordering of each atomic.
  const int Status = runProgram({.Command = {*Translator, "-r", "--spirv-target-env=SPV-IR",
                                             Input.str().str(), "-o", Output.str().str()},
                                 .Errors = Log.str().str(),
                                 .OutputToErrors = true,
                                 .MaxSeconds = MaxSeconds});
  if (Status == 0)
    return readFile(Output);
  const std::string Said = StringRef(contentsOrEmpty(Log)).trim().split('\n').first.str();
  return makeError("the translator rejects it: " +
                   (Said.empty() ? "status " + std::to_string(Status) : printable(Said)));
}

Error restoreFacts(Module &M, ArrayRef<EntryPoint> Entries) {
  const DeviceModule Device(M);
  for (const EntryPoint &Entry : Entries) {
    Function *Kernel = M.getFunction(Entry.Name);
    if (!Kernel || !isKernel(*Kernel))
      return makeError("the translator lost the kernel '" + printable(Entry.Name) + "'");
    if (Entry.LocalSize)
      setSizes(*Kernel, attr::RequiredSize, *Entry.LocalSize);
    if (Error E = Entry.Facts.applyTo(*Kernel))
      return E;
    if (Error E = checkStatedBounds(*Kernel, Device))
      return E;
  }
  if (Entries.empty() || !all_of(Entries, [](const EntryPoint &E) { return E.Facts.Contracts; }))
    return Error::success();
  for (Function &F : M)
    for (Instruction &I : instructions(F))
      if (is_contained({Instruction::FAdd, Instruction::FSub, Instruction::FMul}, I.getOpcode()))
        I.setHasAllowContract(true);
  return Error::success();
}

/// A SPIR-V module becomes a code object by itself, as a HIP source does.
void finishForProcessor(Module &M, const ImportOptions &Options) {
  for (Function &F : M) {
    if (!F.isIntrinsic() && !Options.Cpu.empty())
      F.addFnAttr(TargetCpuAttr, Options.Cpu);
    if (!F.isIntrinsic() && Options.Wave64) {
      const StringRef Features = F.getFnAttribute(TargetFeaturesAttr).getValueAsString();
      F.addFnAttr(TargetFeaturesAttr,
                  (Features + (Features.empty() ? "" : ",") + "+wavefrontsize64").str());
    }
    if (!F.isDeclaration() && !isKernel(F))
      F.setLinkage(GlobalValue::InternalLinkage);
    F.setComdat(nullptr);
  }
  // The runtime looks kernels and variables up by name, whether or not the module uses them.
  for (GlobalValue &G : M.global_values())
    if (G.hasLinkOnceODRLinkage())
      G.setLinkage(GlobalValue::WeakODRLinkage);
  runPipeline("globaldce", M);
}

Expected<std::unique_ptr<Module>> import(MemoryBufferRef File, const ImportOptions &Options,
                                         LLVMContext &Context) {
  if (!Options.Cpu.empty() && !isKnownProcessor(Options.Cpu))
    return makeError("unknown processor '" + Options.Cpu + "' in --mcpu");
  auto Binary = SpirvModule::read(File.getBuffer());
  if (!Binary)
    return Binary.takeError();
  auto Bitcode = translate(Binary->bytes(), Options.Translator);
  if (!Bitcode)
    return Bitcode.takeError();
  auto Spir = parseModule(
      MemoryBuffer::getMemBufferCopy((*Bitcode)->getBuffer(), "the translator's output"), Context);
  if (!Spir)
    return Spir;
  auto Result = retarget(**Spir);
  if (!Result)
    return Result;
  Module &M = **Result;
  M.setModuleIdentifier(File.getBufferIdentifier());
  M.setSourceFileName(File.getBufferIdentifier());
  M.addModuleFlag(Module::Error, CodeObjectVersionFlag, Options.CodeObjectVersion * 100);
  M.setPICLevel(PICLevel::BigPIC);
  if (Error E = lowerBuiltins(M))
    return E;
  if (Error E = restoreFacts(M, Binary->Entries))
    return E;
  if (Error E = verify(M))
    return E;
  if (Error E = linkDeviceLibraries(M, Options))
    return E;
  finishForProcessor(M, Options);
  return Result;
}

} // namespace

Expected<std::unique_ptr<Module>> importSpirv(MemoryBufferRef File, const ImportOptions &Options,
                                              LLVMContext &Context) {
  auto M = import(File, Options, Context);
  if (!M)
    return fileError(File.getBufferIdentifier(), M.takeError());
  return M;
}

// Earlier translators cannot read what LLVM 22 writes.
Expected<std::string> findTranslator(StringRef Given) {
  if (!Given.empty()) {
    if (auto Path = sys::findProgramByName(Given); Path && sys::fs::can_execute(*Path))
      return *Path;
    return makeError("the translator '" + Given + "' cannot be run");
  }
  for (StringRef Name :
       {"llvm-spirv-19", "llvm-spirv-20", "llvm-spirv-21", "llvm-spirv-22", "llvm-spirv"})
    if (auto Path = sys::findProgramByName(Name))
      return *Path;
  return makeError("reading SPIR-V needs the Khronos translator, version 19 or later; install "
                   "conda-forge's llvm-spirv-19, and put it on PATH or name it with --translator");
}

} // namespace gridfold
