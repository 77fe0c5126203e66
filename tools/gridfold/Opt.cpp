#include "Commands.h"
#include "gridfold/Device/ModuleFile.h"
#include "gridfold/Passes/Pipeline.h"
#include "gridfold/Support/Error.h"
#include "gridfold/Support/Files.h"
#include "gridfold/Trial/Measure.h"

#include "llvm/IR/DiagnosticHandler.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/Passes/StandardInstrumentations.h"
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

void optimizeWithLLVM(Module &M, const OptArguments &Arguments) {
  const std::unique_ptr<TargetMachine> Machine = createTargetMachine(M, CodeGenOptLevel::Default);
  PassInstrumentationCallbacks Callbacks;
  OptNoneInstrumentation OptNone(/*DebugLogging=*/false);
  OptNone.registerCallbacks(Callbacks);
  PipelineTuningOptions Tuning;
  Tuning.LoopVectorization = Tuning.SLPVectorization = Arguments.Level > 1;
  PassBuilder Builder(Machine.get(), Tuning, std::nullopt, &Callbacks);
  PipelineOptions Options;
  Options.RunTrials = !Arguments.NoTrials;
  registerInDefaultPipelines(Builder, Options);
  const std::array Levels{OptimizationLevel::O1, OptimizationLevel::O2, OptimizationLevel::O3};
  runPasses(Builder, Builder.buildPerModuleDefaultPipeline(Levels[Arguments.Level - 1]), M);
}

void optimizeAlone(Module &M) {
  PassBuilder Builder;
  ModulePassManager Passes;
  addGridfoldPasses(Passes);
  runPasses(Builder, std::move(Passes), M);
}

} // namespace

Expected<int> runOpt(const OptArguments &Arguments) {
  const StringRef Name = inputName(Arguments.Input);
  // Freeing a large module piece by piece takes longer than optimising it.
  auto *Context = new LLVMContext;
  BuryPointer(Context);
  Context->setDiagnosticHandler(std::make_unique<FileDiagnostics>(Name));
  auto Loaded = readDeviceModule(Arguments.Input, Arguments.Cpu, *Context);
  if (!Loaded)
    return Loaded.takeError();
  Module &M = *Loaded->release();

  if (Arguments.Level == 0)
    optimizeAlone(M);
  else
    optimizeWithLLVM(M, Arguments);
  if (Context->getDiagHandlerPtr()->HasErrors)
    return BadUsageOrInput;
  if (Error E = verify(M))
    return fileError(Name, "internal error: after optimisation " + toString(std::move(E)));
  const bool ToTerminal = Arguments.Output == "-" && outs().is_displayed();
  if (Error E = writeModule(M, Arguments.Output, Arguments.Text || ToTerminal))
    return E;
  return 0;
}

} // namespace gridfold
