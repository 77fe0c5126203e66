/// \file
/// The commands that write a module.
#include "Commands.h"

#include "gridfold/AMDGPU/CodeObject.h"
#include "gridfold/AMDGPU/ModuleFile.h"
#include "gridfold/Passes/Optimize.h"
#include "gridfold/Support/Error.h"
#include "gridfold/Support/Files.h"
#include "gridfold/Variants/ApplyFacts.h"

#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/Support/BuryPointer.h"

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

Error promiseFactsIn(StringRef Path, Module &M) {
  auto Known = readFacts(Path);
  if (!Known)
    return Known.takeError();
  for (const std::string &Warning : Known->Warnings)
    errs() << "gridfold: warning: " << Warning << '\n';
  std::vector<std::string> Warnings;
  Error E = promiseFacts(*Known, M, Warnings);
  for (const std::string &Warning : Warnings)
    errs() << "gridfold: warning: " << Path << ": " << Warning << '\n';
  return E ? fileError(Path, std::move(E)) : Error::success();
}

using Loader = function_ref<Expected<std::unique_ptr<Module>>(LLVMContext &)>;

Expected<int> optimizeAndWrite(const OptArguments &Arguments, Loader Load) {
  const StringRef Name = inputName(Arguments.Input);
  // Freeing a large module piece by piece takes longer than optimising it.
  auto *Context = new LLVMContext;
  BuryPointer(Context);
  Context->setDiagnosticHandler(std::make_unique<FileDiagnostics>(Name));
  auto Loaded = Load(*Context);
  if (!Loaded)
    return Loaded.takeError();
  Module &M = *Loaded->release();

  if (Error E = Arguments.Facts.empty() ? Error::success() : promiseFactsIn(Arguments.Facts, M))
    return E;
  PipelineOptions Options;
  Options.RunTrials = !Arguments.NoTrials;
  optimizeModule(M, Arguments.Level, Options);
  if (Context->getDiagHandlerPtr()->HasErrors)
    return BadUsageOrInput;
  if (Error E = verify(M))
    return fileError(Name, "internal error: after optimisation " + toString(std::move(E)));
  const bool ToTerminal = Arguments.Output == "-" && outs().is_displayed();
  if (Error E = writeModule(M, Arguments.Output, Arguments.Text || ToTerminal))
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
  return optimizeAndWrite(Arguments, [&](LLVMContext &Context) {
    return readDeviceModule(Arguments.Input, Arguments.Cpu, Context);
  });
}

Expected<int> runImport(const OptArguments &Arguments) {
  ImportOptions Options = Arguments.Import;
  Options.Cpu = Arguments.Cpu;
  return optimizeAndWrite(Arguments, [&](LLVMContext &Context) {
    auto File = readSpirv(Arguments.Input);
    return File ? importSpirv(**File, Options, Context) : File.takeError();
  });
}

} // namespace gridfold
