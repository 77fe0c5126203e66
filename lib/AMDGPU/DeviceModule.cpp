#include "gridfold/AMDGPU/DeviceModule.h"

#include "gridfold/Compat/LLVM.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"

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
    It->second = Processor::get(Cpu.getValueAsString(), Features.getValueAsString());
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

std::string targetOf(const Module &M) {
  auto Named =
      make_filter_range(M, [](const Function &F) { return F.hasFnAttribute(TargetCpuAttr); });
  auto It = find_if(Named, isKernel);
  if (It == Named.end())
    It = Named.begin();
  if (It == Named.end())
    return "";
  std::string Target = It->getFnAttribute(TargetCpuAttr).getValueAsString().str();
  for (StringRef Feature : split(It->getFnAttribute(TargetFeaturesAttr).getValueAsString(), ','))
    if (Feature.substr(1) == "sramecc" || Feature.substr(1) == "xnack")
      Target += (":" + Feature.substr(1) + Feature.take_front()).str();
  return Target;
}

} // namespace gridfold
