/// \file
/// The pass plugin for `opt`, `clang -fpass-plugin` and lld. Clang hands `-mllvm` options on to a
/// linker that does not know ours, so the plugin is configured through the environment.

#include "gridfold/Compat/Passes.h"
#include "gridfold/Passes/Exchange.h"
#include "gridfold/Passes/Pipeline.h"

#include "llvm/Support/CommandLine.h"
#include "llvm/Support/Process.h"

using namespace llvm;
using namespace gridfold;

/// Clang gives this option when a translation unit becomes a code object by itself.
static LinkScope scopeOfThisCompile() {
  const cl::Option *Internalize = cl::getRegisteredOptions().lookup("amdgpu-internalize-symbols");
  return Internalize && static_cast<const cl::opt<bool> *>(Internalize)->getValue()
             ? LinkScope::WholeProgram
             : LinkScope::Open;
}

static void registerWith(PassBuilder &Builder) {
  PipelineOptions Options;
  Options.Scope = scopeOfThisCompile();
  Options.RunTrials = sys::Process::GetEnv("GRIDFOLD_TRIALS") != "0";
  Options.ExchangeSocket = sys::Process::GetEnv(ExchangeVariable).value_or("");
  Options.TrialDeadline = trialDeadline();
  registerPassNames(Builder);
  registerInDefaultPipelines(Builder, Options);
}

extern "C" PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "GridFold", GRIDFOLD_VERSION, registerWith};
}
