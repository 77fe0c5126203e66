#include "ProjectLinks.h"

#include "gridfold/AMDGPU/ModuleFile.h"
#include "gridfold/Compat/Passes.h"
#include "gridfold/Support/Error.h"
#include "gridfold/Support/RunPasses.h"
#include "gridfold/Variants/Decide.h"
#include "gridfold/Variants/Measure.h"

#include "llvm/IRReader/IRReader.h"
#include "llvm/Linker/Linker.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Transforms/IPO/Internalize.h"

using namespace llvm;

namespace gridfold {

static bool isKernelSymbol(const GlobalValue &G) {
  return isa<Function>(G) && isKernel(cast<Function>(G));
}

/// As lld does it.
static void optimizeLinked(Module &M, unsigned Level) {
  prepareLink(M);
  internalizeModule(
      M, [](const GlobalValue &G) { return isKernelSymbol(G) || !G.hasHiddenVisibility(); });
  const auto Machine = createTargetMachine(M, static_cast<CodeGenOptLevel>(Level));
  PipelineTuningOptions Tuning;
  Tuning.LoopVectorization = Tuning.SLPVectorization = Level > 1;
  PassBuilder Builder = compat::passBuilder(M.getContext(), Machine.get(), Tuning);
  runPasses(Builder, Builder.buildLTODefaultPipeline(optimizationLevel(Level), nullptr), M);
}

Error keepForLink(const CommandLine &Job, StringRef Bitcode, const Project &Whole,
                  std::vector<LinkInput> &Into) {
  SmallString<128> Path;
  sys::fs::createUniquePath(Whole.Space->path("%%%%%%%%%%%%.bc"), Path, /*MakeAbsolute=*/false);
  Into.push_back({Path.str().str(), processorOf(Job), optimizationLevelOf(Job)});
  return errorCodeToError(sys::fs::rename(Bitcode, Path));
}

void ProjectLinks::add(const CompileCommand &Command, const LinkInput &Input) {
  Files.push_back({absolutePath(Command, Command.File), Input});
  LLVMContext Context;
  SMDiagnostic Ignored;
  // The file's own link reports one that cannot be read.
  if (const std::unique_ptr<Module> M = getLazyIRFileModule(Input.Path, Ignored, Context))
    for (const GlobalValue &G : M->global_values())
      if (!G.isDeclarationForLinker() && !G.hasLocalLinkage())
        Definitions[G.getName()].push_back(&Files.back());
}

// Several programs of a project may each define a name. The nearest file is the likeliest partner.
Error ProjectLinks::resolve(Module &M, StringRef Source, StringRef Processor) const {
  const auto Nearness = [&](const Definition &D) {
    const StringRef Own = sys::path::parent_path(Source);
    const StringRef Other = sys::path::parent_path(D.Source);
    const auto Start = sys::path::begin(Own);
    return std::pair(
        std::mismatch(Start, sys::path::end(Own), sys::path::begin(Other), sys::path::end(Other))
                .first -
            Start,
        -static_cast<int64_t>(Other.size()));
  };
  for (StringSet<> Asked;;) {
    const Definition *Best = nullptr;
    for (const GlobalValue &G : M.global_values()) {
      const auto Found = Definitions.find(G.getName());
      if (Best || !G.isDeclarationForLinker() || isKernelSymbol(G) || Found == Definitions.end() ||
          !Asked.insert(G.getName()).second)
        continue;
      for (const Definition *D : Found->second)
        if (D->Input.Processor == Processor && (!Best || Nearness(*D) > Nearness(*Best)))
          Best = D;
    }
    if (!Best)
      return Error::success();
    auto Other = readModule(Best->Input.Path, M.getContext());
    if (!Other)
      return Other.takeError();
    for (Function *Kernel : kernelsOf(**Other)) {
      Kernel->deleteBody();
      Kernel->setComdat(nullptr);
    }
    if (Linker::linkModules(M, std::move(*Other), Linker::LinkOnlyNeeded))
      return fileError(Source, "its device code does not link with that of " + Best->Source);
  }
}

Error ProjectLinks::link(const CompileCommand &Command, const LinkInput &Input,
                         function_ref<void(Module &)> Visit) const {
  LLVMContext Context;
  Context.setDiagnosticHandlerCallBack([](const DiagnosticInfo *, void *) {});
  auto M = readDeviceModule(Input.Path, "", Context);
  if (!M || kernelsOf(**M).empty())
    return M.takeError();
  if (Error E = resolve(**M, absolutePath(Command, Command.File), Input.Processor))
    return E;
  optimizeLinked(**M, Input.Level);
  Visit(**M);
  return Error::success();
}

template <> struct JsonFields<LinkInput> {
  static void visit(auto &V, auto Visit) {
    Visit("path", V.Path);
    Visit("processor", V.Processor);
    Visit("level", V.Level);
  }
};
GRIDFOLD_DEFINE_JSON(LinkInput)

} // namespace gridfold
