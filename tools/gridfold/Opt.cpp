/// \file
/// The commands that write a module.
#include "Commands.h"

#include "gridfold/AMDGPU/CodeObject.h"
#include "gridfold/AMDGPU/LaunchAttributes.h"
#include "gridfold/AMDGPU/ModuleFile.h"
#include "gridfold/Launch/KernelNames.h"
#include "gridfold/Launch/Refusal.h"
#include "gridfold/Passes/Optimize.h"
#include "gridfold/Passes/Stages.h"
#include "gridfold/Support/Error.h"
#include "gridfold/Support/Files.h"
#include "gridfold/Support/Isolated.h"
#include "gridfold/Variants/ApplyFacts.h"
#include "gridfold/Variants/Decide.h"
#include "gridfold/Variants/Variant.h"

#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"

using namespace llvm;

namespace gridfold {

namespace {

/// Prints LLVM's warnings and errors with the file's name.
struct FileDiagnostics : DiagnosticHandler {
  explicit FileDiagnostics(StringRef File) : File(File) {}

  bool handleDiagnostics(const DiagnosticInfo &Info) override {
    if (Info.getSeverity() == DS_Error || Info.getSeverity() == DS_Warning) {
      DiagnosticPrinterRawOStream Printer(errs());
      errs() << "gridfold: " << LLVMContext::getDiagnosticMessagePrefix(Info.getSeverity()) << ": "
             << File << ": ";
      Info.print(Printer);
      errs() << '\n';
    }
    return true;
  }

  StringRef File;
};

Expected<Promises> readPromises(StringRef Path, Module &M) {
  auto Known = readFacts(Path);
  if (!Known)
    return Known.takeError();
  for (const std::string &Warning : Known->Warnings)
    errs() << "gridfold: warning: " << Warning << '\n';
  std::vector<std::string> Warnings;
  auto ByKernel = promisesIn(*Known, M, Warnings);
  for (const std::string &Warning : Warnings)
    errs() << "gridfold: warning: " << Path << ": " << Warning << '\n';
  return ByKernel ? std::move(ByKernel) : fileError(Path, ByKernel.takeError());
}

void optimizeWithPromises(const OptArguments &Arguments, const PipelineOptions &Options,
                          Module &M) {
  auto PromiseInPlace = [&](Module &Subject) {
    for (Function *Kernel : kernelsOf(Subject))
      if (const auto Own = Options.Promised.find(Kernel->getName());
          Own != Options.Promised.end() && !Kernel->hasFnAttribute(attr::Skip))
        assumeLaunches(*Kernel, Own->second.Bounds, Own->second.Arguments);
  };
  const bool HasTrials = Arguments.Level != 0 && Options.RunTrials && canRunTrials(M);
  if (!HasTrials && !Options.Promised.empty()) {
    for (Function *Kernel : kernelsWithNewConstants(M, PromiseInPlace))
      leaveAlone(*Kernel, Ground::Approximation);
    PromiseInPlace(M);
  }
  optimizeModule(M, Arguments.Level, Options);
  for (const Function *Kernel : kernelsOf(M))
    if (const StringRef Why = Kernel->getFnAttribute(attr::Skip).getValueAsString();
        !Why.empty() && Options.Promised.contains(Kernel->getName()))
      errs() << "gridfold: warning: " << Arguments.Facts << ": kernel '"
             << functionName(Kernel->getName()) << "' is left alone: " << Why << '\n';
}

using Loader =
    function_ref<Expected<std::unique_ptr<Module>>(std::unique_ptr<MemoryBuffer>, LLVMContext &)>;

/// The bytes of the output. There are none if LLVM has printed an error.
Expected<std::string> optimize(const OptArguments &Arguments, Module &M) {
  PipelineOptions Options;
  Options.RunTrials = !Arguments.NoTrials;
  if (Error E = Arguments.Facts.empty()
                    ? Error::success()
                    : readPromises(Arguments.Facts, M).moveInto(Options.Promised))
    return E;
  optimizeWithPromises(Arguments, Options, M);
  std::string Bytes;
  if (M.getContext().getDiagHandlerPtr()->HasErrors)
    return Bytes;
  if (Error E = verify(M))
    return fileError(inputName(Arguments.Input),
                     "internal error: after optimisation " + toString(std::move(E)));
  raw_string_ostream OS(Bytes);
  if (Arguments.Text || Arguments.Output.ends_with(".ll") ||
      (Arguments.Output == "-" && outs().is_displayed()))
    M.print(OS, nullptr);
  else
    WriteBitcodeToFile(M, OS);
  return Bytes;
}

/// All the work is one task, in which a large module is read only once and is never freed.
Expected<int> optimizeAndWrite(const OptArguments &Arguments,
                               Expected<std::unique_ptr<MemoryBuffer>> File, Loader Load) {
  if (!File)
    return File.takeError();
  LLVMContext Context;
  Context.setDiagnosticHandler(std::make_unique<FileDiagnostics>(inputName(Arguments.Input)));
  const auto Work = [&]() -> Expected<std::string> {
    auto M = Load(std::move(*File), Context);
    return M ? optimize(Arguments, *M->release()) : M.takeError();
  };
  Expected<std::string> Bytes = IsolatedTask(Work, std::nullopt, /*KeepsStreams=*/true).wait();
  if (!Bytes) {
    // If the task died of its input, reading that by itself says so.
    Error Damage = Load(std::move(*File), Context).takeError();
    if (Damage)
      consumeError(Bytes.takeError());
    return Damage ? std::move(Damage) : Bytes.takeError();
  }
  if (Bytes->empty())
    return BadUsageOrInput;
  if (Error E = writeFile(Arguments.Output, [&](raw_ostream &OS) { OS << *Bytes; }))
    return E;
  return 0;
}

/// The file itself, or the one SPIR-V module that it embeds.
Expected<std::unique_ptr<MemoryBuffer>> readSpirv(StringRef Path) {
  auto File = readFile(Path);
  if (!File || !isContainer((*File)->getBuffer()))
    return File;
  std::vector<std::unique_ptr<MemoryBuffer>> Found;
  if (Error E = forEachCodeObject(**File, [&](MemoryBufferRef Part) {
        if (isSpirvBinary(Part.getBuffer()))
          Found.push_back(MemoryBuffer::getMemBufferCopy(Part.getBuffer(), inputName(Path)));
        return Error::success();
      }))
    return fileError(inputName(Path), std::move(E));
  if (Found.size() != 1)
    return fileError(inputName(Path),
                     "it embeds " + Twine(Found.size()) + " SPIR-V modules, and not one");
  return std::move(Found.front());
}

} // namespace

Expected<int> runOpt(const OptArguments &Arguments) {
  return optimizeAndWrite(Arguments, readFile(Arguments.Input), [&](auto File, auto &Context) {
    return parseDeviceModule(std::move(File), Arguments.Cpu, Context);
  });
}

Expected<int> runImport(const OptArguments &Arguments) {
  ImportOptions Options = Arguments.Import;
  Options.Cpu = Arguments.Cpu;
  return optimizeAndWrite(Arguments, readSpirv(Arguments.Input), [&](auto File, auto &Context) {
    return importSpirv(*File, Options, Context);
  });
}

} // namespace gridfold
