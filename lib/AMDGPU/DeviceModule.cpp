#include "gridfold/AMDGPU/DeviceModule.h"

#include "gridfold/Compat/BackEnd.h"
#include "gridfold/Compat/LLVM.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Constants.h"

using namespace llvm;

namespace gridfold {

static bool isShaderEntry(const Function &F) {
  return is_contained({CallingConv::AMDGPU_VS, CallingConv::AMDGPU_GS, CallingConv::AMDGPU_PS,
                       CallingConv::AMDGPU_CS, CallingConv::AMDGPU_HS, CallingConv::AMDGPU_ES,
                       CallingConv::AMDGPU_LS},
                      F.getCallingConv());
}

bool isDeviceModule(const Module &M) { return compat::tripleOf(M).isAMDGCN(); }

bool isKernel(const Function &F) {
  return F.getCallingConv() == CallingConv::AMDGPU_KERNEL ||
         F.getCallingConv() == CallingConv::SPIR_KERNEL;
}

bool isEntry(const Function &F) { return isKernel(F) || isShaderEntry(F); }

bool isGraphics(const Function &F) {
  return isShaderEntry(F) || compat::isWholeWave(F.getCallingConv()) ||
         is_contained({CallingConv::AMDGPU_Gfx, CallingConv::AMDGPU_CS_Chain,
                       CallingConv::AMDGPU_CS_ChainPreserve},
                      F.getCallingConv());
}

DeviceModule::DeviceModule(const Module &M, LinkScope Scope)
    : M(M), Scope(Scope), Version(codeObjectVersion(M)),
      IsOpenMP(M.getModuleFlag("openmp") != nullptr ||
               M.getModuleFlag("openmp-device") != nullptr) {}

AbiLayout DeviceModule::layout() const {
  return AbiLayout(compat::tripleOf(M).getOS() == Triple::AMDHSA ? Version : AbiVersion::Other);
}

Processor DeviceModule::processor(const Function &F) const {
  const Attribute Cpu = F.getFnAttribute(TargetCpuAttr);
  const Attribute Features = F.getFnAttribute(TargetFeaturesAttr);
  auto [It, IsNew] = Processors.try_emplace({Cpu.getRawPointer(), Features.getRawPointer()});
  if (IsNew)
    It->second = Processor::get(cpuOf(F), Features.getValueAsString());
  return It->second;
}

bool DeviceModule::hasExactBody(const Function &F) const {
  if (F.isDeclarationForLinker() || F.hasFnAttribute(Attribute::Naked))
    return false;
  // An entry's attributes stay with its body, whichever copy the linker takes. Another copy of an
  // ODR function computes the same, but may read an input that this copy has optimised away.
  return isEntry(F) || Scope == LinkScope::WholeProgram ||
         !(F.isWeakForLinker() || F.isInterposable());
}

bool DeviceModule::isVisibleOutside(const Function &F) const {
  // The back end keeps a sanitizer's run-time functions for the calls that are still to be added.
  return !F.hasLocalLinkage() &&
         (Scope == LinkScope::Open || isEntry(F) || F.isDeclaration() ||
          F.getName().starts_with("__asan_") || F.getName().starts_with("__sanitizer_"));
}

bool reachesOtherBlocks(const LLVMContext &Context, SyncScope::ID Scope) {
  SmallVector<StringRef> Names;
  Context.getSyncScopeNames(Names);
  return !is_contained({"singlethread", "wavefront", "workgroup"}, Names[Scope].split('-').first);
}

SmallVector<Function *> kernelsOf(Module &M) {
  return to_vector(make_filter_range(make_pointer_range(M), [](const Function *F) {
    return isKernel(*F) && !F->isDeclarationForLinker();
  }));
}

std::string cpuOf(const Function &F) {
  return F.hasFnAttribute(TargetCpuAttr)
             ? F.getFnAttribute(TargetCpuAttr).getValueAsString().str()
             : compat::cpuOfTriple(compat::tripleOf(*F.getParent()).str());
}

std::string targetId(StringRef Cpu, function_ref<std::optional<bool>(StringRef)> IsOn) {
  std::string Target = Cpu.str();
  for (const StringRef Feature : {"sramecc", "xnack"})
    if (const std::optional<bool> On = IsOn(Feature))
      Target += (":" + Feature + (*On ? "+" : "-")).str();
  return Target;
}

std::string targetOf(const Module &M) {
  auto Named = make_filter_range(M, [](const Function &F) { return !cpuOf(F).empty(); });
  auto It = find_if(Named, isKernel);
  if (It == Named.end())
    It = Named.begin();
  if (It == Named.end())
    return "";
  return targetId(cpuOf(*It), [&](StringRef Feature) -> std::optional<bool> {
    if (const auto *Flag =
            mdconst::dyn_extract_or_null<ConstantInt>(M.getModuleFlag(("amdgpu." + Feature).str())))
      return !Flag->isZero();
    for (StringRef Own : split(It->getFnAttribute(TargetFeaturesAttr).getValueAsString(), ','))
      if (Own.substr(1) == Feature)
        return Own.starts_with("+");
    return std::nullopt;
  });
}

} // namespace gridfold
