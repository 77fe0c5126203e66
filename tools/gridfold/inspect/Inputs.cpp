#include "Inputs.h"

#include "gridfold/AMDGPU/CodeObject.h"
#include "gridfold/AMDGPU/DeviceModule.h"
#include "gridfold/AMDGPU/ModuleFile.h"
#include "gridfold/Compat/LLVM.h"
#include "gridfold/Passes/Optimize.h"
#include "gridfold/Passes/Stages.h"
#include "gridfold/Support/Error.h"
#include "gridfold/Support/Isolated.h"
#include "gridfold/Support/RunPasses.h"
#include "gridfold/Variants/Decide.h"
#include "gridfold/Variants/Measure.h"

#include "llvm/BinaryFormat/Magic.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace gridfold {

namespace {

/// A kernel that exceeds a limit still gets its figures, which is how it is reported.
struct BackEndErrors : DiagnosticHandler {
  bool handleDiagnostics(const DiagnosticInfo &Info) override {
    if (Info.getSeverity() == DS_Error && Info.getKind() != DK_ResourceLimit &&
        Info.getKind() != DK_StackSize && First.empty()) {
      raw_string_ostream OS(First);
      DiagnosticPrinterRawOStream Printer(OS);
      Info.print(Printer);
    }
    return true;
  }

  std::string First;
};

Error visitPart(std::unique_ptr<MemoryBuffer> Part, const InspectArguments &Options,
                const InputVisitor &Visitor) {
  LLVMContext Context;
  if (isSpirvBinary(Part->getBuffer())) {
    auto M = importSpirv(*Part, Options.Import, Context);
    if (!M)
      return M.takeError();
    // SPIR-V comes from clang unoptimised, and whoever finishes it will optimise it.
    optimizeModule(**M, /*Level=*/3, {});
    return Visitor.OnModule(**M);
  }
  auto M = parseDeviceModule(std::move(Part), Options.Import.Cpu, Context);
  if (!M)
    return M.takeError();
  for (Function *Kernel : kernelsOf(**M))
    if (const auto Offer = decisionOn(*Kernel); Offer && Offer->Status != VariantDecision::Pays)
      Kernel->deleteBody();
  return Visitor.OnModule(**M);
}

} // namespace

Error visitDeviceCode(std::unique_ptr<MemoryBuffer> File, const InspectArguments &Options,
                      const InputVisitor &Visitor) {
  if (!isContainer(File->getBuffer()))
    return visitPart(std::move(File), Options, Visitor);
  const StringRef Name = File->getBufferIdentifier();
  // The IR's reader names the file itself.
  Error InModule = Error::success();
  Error E = forEachCodeObject(*File, [&](MemoryBufferRef Part) -> Error {
    if (isContainer(Part.getBuffer()) || Part.getBufferSize() == 0) {
      auto Kernels = readCodeObject(Part);
      if (!Kernels)
        return Kernels.takeError();
      erase_if(*Kernels, std::mem_fn(&KernelFigures::isStub));
      return Visitor.OnCodeObject(std::move(*Kernels));
    }
    if (!InModule)
      InModule =
          visitPart(MemoryBuffer::getMemBufferCopy(Part.getBuffer(), Name), Options, Visitor);
    return Error::success();
  });
  return joinErrors(std::move(InModule), E ? fileError(Name, std::move(E)) : Error::success());
}

Expected<std::vector<KernelFigures>> compileForFigures(Module &M, function_ref<void()> Prepare) {
  const SmallVector<Function *> Kernels = kernelsOf(M);
  if (Kernels.empty())
    return std::vector<KernelFigures>();
  if (!DeviceModule(M).processor(*Kernels.front()).IsKnown)
    return makeError("it names no processor");
  if (compat::tripleOf(M).getOS() != Triple::AMDHSA)
    return makeError("its target is '" + compat::tripleOf(M).str() +
                     "', and gridfold reads figures only from the code objects of " + HsaTriple);
  IsolatedTask Task([&]() -> Expected<std::string> {
    auto Handler = std::make_unique<BackEndErrors>();
    const std::string &Complaint = Handler->First;
    M.getContext().setDiagnosticHandler(std::move(Handler));
    validateModule(M);
    const auto Machine = createTargetMachine(
        M, Kernels.front()->hasOptNone() ? CodeGenOptLevel::None : CodeGenOptLevel::Aggressive);
    Prepare();
    // Any optimised build runs this pass, and it decides how callees split their registers.
    runPipeline("amdgpu-attributor", M, Machine.get());
    auto Figures = compileKernels(M, *Machine);
    if (!Complaint.empty())
      return joinErrors(makeError(Complaint), Figures.takeError());
    if (!Figures)
      return Figures.takeError();
    return formatv("{0}", json::Value(*Figures)).str();
  });
  Expected<std::string> Reply = Task.wait();
  if (!Reply)
    return makeError("the back end fails: " +
                     StringRef(toString(Reply.takeError())).split('\n').first);
  return json::parse<std::vector<KernelFigures>>(*Reply);
}

} // namespace gridfold
