/// \file
/// Takes the IR out of the code objects of two builds, and pairs it.

#include "Build.h"
#include "gridfold/AMDGPU/CodeObject.h"
#include "gridfold/AMDGPU/DeviceModule.h"
#include "gridfold/AMDGPU/LaunchAttributes.h"
#include "gridfold/AMDGPU/ModuleFile.h"
#include "gridfold/Compat/LLVM.h"
#include "gridfold/Emulator/Program.h"
#include "gridfold/Emulator/UnitHashes.h"
#include "gridfold/Passes/Optimize.h"
#include "gridfold/Support/Error.h"
#include "gridfold/Support/Files.h"
#include "gridfold/Variants/Measure.h"

#include "llvm/Object/ObjectFile.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/xxhash.h"
#include "llvm/Transforms/Utils/Cloning.h"

#include <list>

using namespace llvm;

namespace gridfold {
namespace {

struct DeviceCode {
  std::string Object;
  std::vector<KernelFigures> Kernels;
  LLVMContext Context;
  std::unique_ptr<Module> IR;
};

/// Leaves \p Code without IR if the object has none, or is for another processor.
Error readKeptIr(MemoryBufferRef Object, std::string &Processor, DeviceCode &Code) {
  auto Elf = object::ObjectFile::createELFObjectFile(Object);
  if (!Elf)
    return Elf.takeError();
  for (const object::SectionRef &Section : (*Elf)->sections()) {
    if (expectedToOptional(Section.getName()) != KeptIrSection)
      continue;
    if (Error E = readCodeObject(Object).moveInto(Code.Kernels); E || Code.Kernels.empty())
      return E;
    if (Processor.empty())
      Processor = Code.Kernels.front().Processor;
    const StringRef Bitcode = expectedToOptional(Section.getContents()).value_or("");
    if (Processor == Code.Kernels.front().Processor)
      return parseModule(MemoryBuffer::getMemBufferCopy(Bitcode), Code.Context).moveInto(Code.IR);
  }
  return Error::success();
}

Error addDeviceCode(StringRef Path, BuildSummary &Summary, bool FromSpirv,
                    std::list<DeviceCode> &All) {
  auto File = readFile(Path);
  if (!File)
    return File.takeError();
  // Clang embeds nothing in a program without kernels.
  if (!Path.ends_with(".o") && !(*File)->getBuffer().contains(".hip_fatbin"))
    return Error::success();
  return forEachCodeObject(**File, [&](MemoryBufferRef Object) -> Error {
    if (isSpirvBinary(Object.getBuffer()) != FromSpirv)
      return Error::success();
    DeviceCode &Code = All.emplace_back();
    Code.Object = Object.getBuffer();
    if (Error E = FromSpirv ? importSpirv(Object, Summary.FromSpirv.value_or(ImportOptions()),
                                          Code.Context)
                                  .moveInto(Code.IR)
                            : readKeptIr(*MemoryBuffer::getMemBufferCopy(Object.getBuffer()),
                                         Summary.Processor, Code))
      return E;
    if (!Code.IR || kernelsOf(*Code.IR).empty())
      All.pop_back();
    else if (FromSpirv)
      optimizeModule(*Code.IR, /*Level=*/3, {});
    return Error::success();
  });
}

/// IR only allows fusions. Those that the back end makes are written out, so that both builds round
/// here as they do on a GPU.
Error fuseAsBackEnd(Module &M, ArrayRef<std::string> Job) {
  const std::unique_ptr<Module> Copy = CloneModule(M);
  const DeviceModule Device(M);
  std::vector<MeasureRequest> Requests;
  for (const Function *Kernel : kernelsOf(M))
    Requests.push_back(
        {Kernel->getName().str(), ExampleLaunch::within(declaredBounds(*Kernel, Device))});
  const std::unique_ptr<TargetMachine> Machine = createTargetMachine(
      M, is_contained(Job, "-O3") ? CodeGenOptLevel::Aggressive : CodeGenOptLevel::Default);
  if (is_contained(Job, "-ffp-contract=fast") && is_contained(Job, "-emit-obj"))
    compat::letFuseFreely(*Machine);
  SmallString<0> Object;
  auto Measured = measureKernels(*Copy, *Machine, Requests, /*WatchesFusions=*/true, Object);
  if (!Measured)
    return Measured.takeError();
  for (auto [Kernel, Own] : zip_equal(kernelsOf(M), *Measured))
    markFusions(*Kernel, Own.Fused);
  for_each(M, pinFusion);
  return Error::success();
}

void takeOverNames(DeviceCode &Stock, const Module &Folded) {
  UnitHashes Own;
  UnitHashes Theirs;
  for (const GlobalValue &G : Stock.IR->global_values())
    Own.add(G.getName());
  for (const GlobalValue &G : Folded.global_values())
    Theirs.add(G.getName());
  for (GlobalValue &G : Stock.IR->global_values())
    G.setName(Own.nameIn(Theirs, G.getName().str()));
  for (KernelFigures &K : Stock.Kernels)
    K.Name = Own.nameIn(Theirs, K.Name);
}

} // namespace

Error pairDeviceCode(ArrayRef<std::string> StockFiles, const std::string &Program,
                     StringRef Directory, BuildSummary &Summary) {
  std::list<DeviceCode> AllStock;
  std::list<DeviceCode> AllFolded;
  for (const std::string &Path : StockFiles)
    if (Error E = addDeviceCode(Path, Summary, /*FromSpirv=*/false, AllStock))
      return E;
  if (Error E = addDeviceCode(Program, Summary, Summary.FromSpirv.has_value(), AllFolded))
    return E;
  if (AllStock.size() != AllFolded.size())
    return makeError(formatv("{0} code objects have kernels without gridfold, and {1} with it",
                             AllStock.size(), AllFolded.size()));
  for (auto [Stock, Folded] : zip_equal(AllStock, AllFolded)) {
    if (!Summary.IrJob.empty())
      if (Error E = joinErrors(fuseAsBackEnd(*Stock.IR, Summary.IrJob),
                               fuseAsBackEnd(*Folded.IR, Summary.IrJob)))
        return E;
    takeOverNames(Stock, *Folded.IR);
    shareLocalVariables(*Stock.IR, *Folded.IR);
    for (const KernelFigures &K : Stock.Kernels)
      Summary.Stock[K.Name] = K;
    for (const KernelFigures &K : Folded.Kernels)
      Summary.Folded[K.Name] = K;
    const std::string Stem = formatv("{0}/{1}", Directory, xxh3_64bits(Folded.Object));
    const std::string Figures = formatv("{0}", json::Value(Stock.Kernels));
    if (Error E = joinErrors(writeModule(*Stock.IR, Stem + ".stock.bc"),
                             writeModule(*Folded.IR, Stem + ".gridfold.bc")))
      return E;
    for (const std::pair<StringRef, StringRef> File : {std::pair{".json", StringRef(Figures)},
                                                       {".stock.co", Stock.Object},
                                                       {".gridfold.co", Folded.Object}})
      if (Error E = writeFile(Stem + File.first.str(), [&](raw_ostream &OS) { OS << File.second; }))
        return E;
  }
  return Error::success();
}

} // namespace gridfold
