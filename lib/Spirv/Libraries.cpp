#include "Import.h"

#include "gridfold/AMDGPU/Processor.h"
#include "gridfold/Compat/BackEnd.h"
#include "gridfold/Compat/LLVM.h"
#include "gridfold/Support/Error.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/IR/Constants.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Linker/Linker.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/SourceMgr.h"

using namespace llvm;

namespace gridfold {

namespace {

std::vector<std::string> filesOf(ArrayRef<std::string> Libraries) {
  std::vector<std::string> Files;
  for (const std::string &Path : Libraries) {
    if (!sys::fs::is_directory(Path)) {
      Files.push_back(Path);
      continue;
    }
    // Each may use those after it. Later releases of ROCm have no hip.bc.
    if (sys::fs::exists(Path + "/hip.bc"))
      Files.push_back(Path + "/hip.bc");
    append_values(Files, Path + "/ocml.bc", Path + "/ockl.bc");
  }
  return Files;
}

/// The libraries ask these constants what they are compiled for. A named file may have set them.
void setControls(Module &M, const ImportOptions &Options) {
  const AMDGPU::IsaVersion Isa = AMDGPU::getIsaVersion(Options.Cpu);
  const bool Wave64 = Options.Wave64 || Processor::get(Options.Cpu).WaveSize == 64;
  const auto Controls = std::to_array<std::pair<StringLiteral, unsigned>>({
      {"__oclc_ISA_version", Isa.Major * 1000 + Isa.Minor * 100 + Isa.Stepping},
      {"__oclc_ABI_version", Options.CodeObjectVersion * 100},
      {"__oclc_wavefrontsize64", Wave64 ? 1U : 0U},
      {"__oclc_wavefrontsize_log2", Wave64 ? 6U : 5U},
      {"__oclc_correctly_rounded_sqrt32", 1},
      {"__oclc_daz_opt", 0},
      {"__oclc_finite_only_opt", 0},
      {"__oclc_unsafe_math_opt", 0},
  });
  for (const auto &[Name, Value] : Controls) {
    GlobalVariable *G = M.getGlobalVariable(Name);
    if (!G || !G->isDeclaration() || !G->getValueType()->isIntegerTy())
      continue;
    G->setInitializer(ConstantInt::get(G->getValueType(), Value));
    G->setConstant(true);
    G->setLinkage(GlobalValue::InternalLinkage);
  }
}

} // namespace

Error linkDeviceLibraries(Module &M, const ImportOptions &Options) {
  StringSet<> Own;
  for (const GlobalVariable &G : M.globals())
    if (!G.isDeclaration())
      Own.insert(G.getName());
  for (const std::string &Path : filesOf(Options.Libraries)) {
    SMDiagnostic Problem;
    std::unique_ptr<Module> Library = getLazyIRFileModule(Path, Problem, M.getContext());
    if (!Library)
      return fileError(Path, Problem.getMessage());
    if (!compat::tripleOf(*Library).isAMDGCN())
      return fileError(Path, "not a library for amdgcn");
    if (Error E = Library->materializeMetadata())
      return fileError(Path, std::move(E));
    if (NamedMDNode *Flags = Library->getModuleFlagsMetadata())
      Flags->eraseFromParent();
    compat::setTriple(*Library, compat::tripleOf(M));
    Library->setDataLayout(M.getDataLayout());
    if (Linker::linkModules(M, std::move(Library), Linker::LinkOnlyNeeded))
      return fileError(Path, "cannot be linked");
  }
  setControls(M, Options);
  for (GlobalVariable &G : M.globals())
    if (!G.isDeclaration() && !G.hasAppendingLinkage() && !Own.contains(G.getName()))
      G.setLinkage(GlobalValue::InternalLinkage);
  return Error::success();
}

} // namespace gridfold
